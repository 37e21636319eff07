//! Scalar renaming.

use base::{Diagnostic, Result};

use crate::kernel::{Expr, Kernel, Variable, VariableKind};
use crate::notation::{Match, Named};
use crate::step::names::{matching, unused};
use crate::step::{Call, Declared, Names, Transform};

parameters! {
    pub struct RenameTemporary {
        kernel: Kernel,
        name: Named,
        new_name: Named,
        within: Match,
    }
}

impl Declared for RenameTemporary {
    const NAME: &str = "ls.rename_temporary";
    const HELP: &str = "Gives the statements that `within` matches a temporary of their own, of the same type \
        and shape. Nests that only reuse a name then no longer depend on each other, and one of them can \
        privatise it.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}",
    ["<> t = 2*x[i]", "y[i] = t*t", "t = x[j] + 1 {id=set}", "z[j] = t*t {id=use, inames=j}"],
    seq_dependencies=True)
knl = ls.rename_temporary(knl, "t", "u", within="id:set or id:use")
"#;
}

impl Transform for RenameTemporary {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let Named { name: old, span } = self.name;
        Names { items: vec![self.name], span }.temporaries(&kernel)?;
        let (name, ids) = (unused(&kernel, &self.new_name)?, matching(&kernel, &self.within)?);
        let (mut is_used, mut is_left) = (false, false);
        for at in 0..kernel.statements.len() {
            let mut statement = kernel.statements[at].clone();
            if !statement.writes(&old) && !kernel.reads(&statement).contains(&old) {
                continue;
            }
            if !ids.contains(&statement.id) {
                is_left = true;
                continue;
            }
            for expr in statement.exprs_mut() {
                *expr = kernel.expand_rules(expr)?;
            }
            statement.substitute(&|own| (*own == old).then(|| Expr::var(name)))?;
            (kernel.statements[at], is_used) = (statement, true);
        }
        if !is_used {
            return Err(Diagnostic::error(
                self.within.text().span(),
                format!("nothing that this matches uses `{old}`"),
            ));
        }
        let mut new = Variable { name, former: Vec::new(), ..kernel.find_variable(&old, span)?.clone() };
        if let VariableKind::Temporary(temporary) = &mut new.kind {
            temporary.storage = None;
        }
        kernel.variables.retain(|it| is_left || it.name != old);
        kernel.variables.push(new);
        Ok(kernel)
    }
}
