//! `assume`.

use base::sets::Basic;
use base::{Diagnostic, Result, Span};

use crate::kernel::{Dtype, Kernel};
use crate::notation::Text;
use crate::step::{Argument, Call, Condition, Datum, Declared, Transform};

parameters! {
    pub struct Assume {
        kernel: Kernel,
        assumptions: Assumptions,
    }
}

impl Declared for Assume {
    const NAME: &str = "lp.assume";
    const HELP: &str = "Promises something about the sizes, so that guards and remainder loops can go. \
        Verdicts hold only for sizes that keep the promise.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]")
knl = lp.assume(knl, "n >= 4 and n mod 4 = 0")
knl = lp.split_iname(knl, "i", 4)"#;
}

impl Transform for Assume {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let more = self.assumptions.conjunction()?;
        let sizes: Vec<_> =
            kernel.variables.iter().filter(|variable| variable.is_value()).map(|size| size.name).collect();
        let fixed = kernel.assumptions.vars();
        if let Some(name) = more.vars().iter().find(|name| !sizes.contains(name) && !fixed.contains(name)) {
            return Err(Diagnostic::unknown(self.assumptions.span, "value argument", name, &sizes));
        }
        for variable in kernel.variables.iter_mut().filter(|variable| more.mentions(&variable.name)) {
            variable.dtype.get_or_insert(Dtype::I32);
        }
        if kernel.assumptions.and(&more).is_empty()? {
            return Err(Diagnostic::error(
                self.assumptions.span,
                format!("this contradicts what is assumed already: {}", kernel.assumptions),
            ));
        }
        kernel.assumptions = kernel.assumptions.and(&more);
        Ok(kernel)
    }
}

#[derive(Clone, Debug)]
pub struct Assumptions {
    pub condition: Condition,
    pub span: Span,
}

impl From<Condition> for Assumptions {
    fn from(condition: Condition) -> Self {
        Self { condition, span: Span::NONE }
    }
}

impl Argument for Assumptions {
    fn read(datum: &Datum) -> Result<Self> {
        Ok(Self { condition: Condition::parse(&Text::read(datum)?)?, span: datum.span })
    }

    fn write(&self) -> Datum {
        self.condition.write()
    }
}

impl Assumptions {
    pub(super) fn conjunction(&self) -> Result<Basic> {
        let mut set = self.condition.set().clone();
        if set.is_empty()? {
            return Err(Diagnostic::error(self.span, "no sizes satisfy these assumptions"));
        }
        if set.pieces().len() > 1 {
            set = set.gist(&Basic::default())?;
        }
        match set.pieces() {
            [only] => Ok(only.clone()),
            _ => Err(Diagnostic::error(self.span, "assumptions cannot have alternatives")
                .hint("join conditions with `and` only, and use no `or` or `!=`")),
        }
    }
}
