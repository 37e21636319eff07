//! `fix_parameters`.

use base::sets::{Aff, Basic, Constraint};
use base::{Diagnostic, Name, Result, Span};

use crate::kernel::{Expr, Kernel};
use crate::notation::{Match, Named};
use crate::rewrite::renaming::substitute;
use crate::step::names::matching;
use crate::step::{Call, Declared, Dict, Intent, Spanned, Transform};
use crate::typed;

parameters! {
    pub struct FixParameters {
        kernel: Kernel,
        *,
        within: Option<Spanned<Match>> = None,
        **value_dict: Dict<Named, Spanned<Expr>>,
    }
}

impl Declared for FixParameters {
    const NAME: &str = "lp.fix_parameters";
    const HELP: &str = "Replaces value arguments by constants of the same types. A loop needs a constant \
        length before it can be unrolled or put on a local axis.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < m}", "y[i] = sum(k, a[i, k])")
knl = lp.fix_parameters(knl, m=4)
knl = lp.tag_inames(knl, {"k": "unr"})"#;
}

impl Transform for FixParameters {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        if let Some(within) = &self.within
            && matching(&kernel, within)?.len() < kernel.statements.len()
        {
            return Err(Diagnostic::error(within.span, "a parameter is fixed in all statements or in none")
                .hint("leave out `within`"));
        }
        for (name, value) in &self.value_dict.0 {
            let has_it = |kernel: &Kernel| kernel.variable(&name.name).is_some();
            if !kernel.callees.iter().any(has_it) && is_stray(&kernel, &name.name) {
                call.report(Diagnostic::warning(
                    name.span,
                    format!("the kernel has no `{}` to fix", name.name),
                ));
                continue;
            }
            let is_size = kernel.is_index(&name.name)
                && kernel.variable(&name.name).is_some_and(|size| size.dtype.is_some());
            if !is_size || value.as_int().is_none() {
                // No assumption can record this value for the steps before, so they computed something else.
                call.intends(Intent::Defines);
            }
            match (has_it(&kernel), kernel.callees.iter().position(has_it)) {
                (false, Some(at)) => fix(&mut kernel.callees[at], name, value)?,
                _ => fix(&mut kernel, name, value)?,
            }
        }
        Ok(kernel)
    }
}

/// Whether a name is neither the kernel's nor a slip for one of its own. Programs fix the same sizes in every kernel.
pub(super) fn is_stray(kernel: &Kernel, name: &Name) -> bool {
    let values = kernel.variables.iter().filter(|variable| variable.is_value());
    !kernel.is_taken(name) && base::nearest(name, values.map(|variable| &variable.name)).is_none()
}

/// The value of an integer stays among the assumptions, so that earlier steps are judged and run with it.
pub(super) fn fix(kernel: &mut Kernel, Named { name, span }: &Named, value: &Spanned<Expr>) -> Result<()> {
    let Some(variable) = kernel.variable(name).filter(|variable| variable.is_value()) else {
        let known =
            kernel.variables.iter().filter(|variable| variable.is_value()).map(|variable| &variable.name);
        return Err(Diagnostic::unknown(*span, "value argument", name, known));
    };
    let mut constant = value.value.with_constants(&|_| false).at(Span::NONE);
    if !kernel.free_names(&constant).is_empty() {
        return Err(Diagnostic::error(value.span, format!("`{name}` must be fixed to a number")));
    }
    let mut fact = Basic::default();
    if let Some(dtype) = &variable.dtype {
        if let Some(scalar) = dtype.as_scalar().filter(|scalar| scalar.is_integer()) {
            let Some(number) = constant.as_int().filter(|&number| scalar.holds(number.into())) else {
                return Err(Diagnostic::error(
                    value.span,
                    format!("`{name}` is an integer of type {dtype}, and this is not"),
                ));
            };
            // The steps before a renaming know it by its first name.
            let first = Some(variable.first_name()).filter(|it| !kernel.has_name(it));
            fact = first.into_iter().chain([name]).map(|it| Constraint::eq(Aff::var(it), number)).collect();
        }
        constant = typed::as_stored(kernel, &constant, dtype)?;
    }
    if kernel.assumptions.and(&fact).is_empty()? {
        return Err(Diagnostic::error(
            value.span,
            format!("this contradicts the assumptions: {}", kernel.assumptions),
        ));
    }
    kernel.variables.retain(|variable| variable.name != *name);
    substitute(kernel, &|other| (other == name).then(|| constant.clone()))
        .map_err(|error| error.or_at(value.span))?;
    kernel.assumptions = kernel.assumptions.and(&fact);
    Ok(())
}
