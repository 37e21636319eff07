//! `fix_parameters`.

use crate::diagnostic::Result;
use crate::kernel::{Expr, ExprKind, Kernel};
use crate::script::{Body, Call, Function, Named, Value};
use crate::sets::{Aff, Constraint};
use crate::{Diagnostic, Name};

pub const FIX_PARAMETERS: Function = Function {
    name: "lp.fix_parameters",
    parameters: "kernel, *, within=None, **value_dict",
    help: "Replaces value arguments by constants. A loop needs a constant length before it can be unrolled or put \
           on a local axis.",
    example: r#"knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < m}", "y[i] = sum(k, a[i, k])")
knl = lp.fix_parameters(knl, m=4)
knl = lp.tag_inames(knl, {"k": "unr"})"#,
    body: Body::Step(fix_parameters),
};

fn fix_parameters(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    if let Some(within) = call.optional("within")?
        && crate::transform::matching(&kernel, &within)?.len() < kernel.statements.len()
    {
        return Err(Diagnostic::error(within.span, "a parameter is fixed in all statements or in none")
            .hint("leave out `within`"));
    }
    for (name, value) in call.keywords()? {
        let is_size = kernel.is_index(&name.name)
            && kernel.variable(&name.name).is_some_and(|size| size.dtype.is_some());
        if !is_size || value.expr()?.as_int().is_none() {
            // No assumption can record this value for the steps before, so they computed something else.
            call.defines();
        }
        let has_it = |kernel: &Kernel| kernel.variable(&name.name).is_some();
        match (has_it(&kernel), kernel.callees.iter().position(has_it)) {
            (false, Some(at)) => fix(&mut kernel.callees[at], &name, &value)?,
            _ => fix(&mut kernel, &name, &value)?,
        }
    }
    Ok(kernel)
}

/// The value of an integer stays among the assumptions, so that earlier steps are judged and run with it.
pub(super) fn fix(kernel: &mut Kernel, Named { name, span }: &Named, value: &Value) -> Result<()> {
    let Some(variable) = kernel.variable(name).filter(|variable| variable.is_value()) else {
        let known =
            kernel.variables.iter().filter(|variable| variable.is_value()).map(|variable| &variable.name);
        return Err(Diagnostic::unknown(*span, "value argument", name, known));
    };
    let mut constant = value.expr()?.at(crate::Span::NONE);
    if !kernel.free_names(&constant).is_empty() {
        return Err(Diagnostic::error(value.span, format!("`{name}` must be fixed to a number")));
    }
    match (&variable.dtype, kernel.is_index(name), constant.as_int()) {
        (Some(dtype), false, _) => constant = ExprKind::Cast(dtype.clone(), constant).into(),
        (Some(_), true, None) => {
            return Err(Diagnostic::error(value.span, format!("`{name}` is an integer, and this is not")));
        }
        (Some(_), true, Some(number)) => {
            let known = kernel.assumptions.clone().with(Constraint::eq(Aff::var(name), number));
            if known.is_empty()? {
                return Err(Diagnostic::error(
                    value.span,
                    format!("this contradicts the assumptions: {}", kernel.assumptions),
                ));
            }
            let rest = kernel.assumptions.substitute(&|other| (other == name).then(|| number.into()));
            kernel.assumptions = rest.with(Constraint::eq(Aff::var(name), number));
        }
        (None, ..) => {}
    }
    kernel.variables.retain(|variable| variable.name != *name);
    substitute(kernel, name, &constant).map_err(|error| error.or_at(value.span))
}

fn substitute(kernel: &mut Kernel, name: &Name, constant: &Expr) -> Result<()> {
    let with = |other: &Name| (other == name).then(|| constant.clone());
    for statement in &mut kernel.statements {
        statement.substitute(&with)?;
        statement.domain = statement.domain.gist(&kernel.assumptions)?;
    }
    for rule in kernel.rules.iter_mut().filter(|rule| !rule.parameters.contains(name)) {
        rule.body = rule.body.substitute(&with)?;
    }
    for expr in kernel.variables.iter_mut().flat_map(|variable| variable.exprs_mut()) {
        let fixed = expr.substitute(&with)?;
        *expr = fixed.eval(&|_| None).map_or_else(|| fixed.simplified(), Expr::int);
    }
    for range in kernel.inames.iter_mut().filter_map(|iname| iname.spare_range.as_mut()) {
        *range = range.substitute(&|other| with(other)?.to_aff());
    }
    Ok(())
}
