//! Slices and whole arrays in calls, which become sub-arrays.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result};

use crate::kernel::{Action, Expr, ExprKind, Iname, Kernel, Tag};

/// Rewrites `a[i, :]` and a bare `a` as `[s]: a[i, s]` where a callee takes or gives them, and refuses
/// them anywhere else.
pub fn to_sub_arrays(kernel: &mut Kernel) -> Result<()> {
    for at in 0..kernel.statements.len() {
        let mut action = kernel.statements[at].action.clone();
        if let Action::Assign { targets, value, .. } = &mut action
            && matches!(value.kind(), ExprKind::Call { function, .. } if kernel.rule(function).is_none())
        {
            for target in targets {
                *target = sub_array(kernel, target)?;
            }
            *value = value.try_map(&mut |arg| sub_array(kernel, arg))?;
            kernel.statements[at].action = action;
        }
    }
    for expr in kernel.statements.iter().flat_map(|statement| statement.exprs()) {
        check_elements(kernel, &kernel.expand_rules(expr)?)?;
    }
    Ok(())
}

fn sub_array(kernel: &mut Kernel, expr: &Expr) -> Result<Expr> {
    let Some((variable, indices)) =
        expr.as_element().and_then(|(name, indices)| Some((kernel.variable(name)?.clone(), indices)))
    else {
        return Ok(expr.clone());
    };
    let whole = Expr::new(ExprKind::Slice { start: None, stop: None, step: None }, expr.span);
    let mut indices = if indices.is_empty() { vec![whole; variable.axes.len()] } else { indices.to_vec() };
    let (mut swept, mut domain) = (Vec::new(), Set::universe());
    for (index, axis) in indices.iter_mut().zip(&variable.axes) {
        if matches!(index.kind(), ExprKind::Slice { .. }) {
            let iname = kernel.fresh_name("i");
            kernel.inames.push(Iname::new(iname, Tag::None, index.span));
            let (position, range) = sweep(index, axis.length.as_ref(), &iname)?;
            (*index, domain) = (Expr::from(&position).at(index.span), domain.and(&range));
            swept.push(iname);
        }
    }
    if swept.is_empty() {
        return Ok(expr.clone());
    }
    let element = Expr::element(variable.name, indices).at(expr.span);
    Ok(Expr::new(ExprKind::SubArray { swept, domain, element }, expr.span))
}

/// The index that a slice takes as `iname` counts from 0, and the range of `iname`. As in Python, a
/// negative constant counts from the end.
fn sweep(slice: &Expr, length: Option<&Expr>, iname: &Name) -> Result<(Aff, Set)> {
    let ExprKind::Slice { start, stop, step } = slice.kind() else {
        return Err(Diagnostic::internal("no slice"));
    };
    let refuse = |message: &str| Diagnostic::error(slice.span, message);
    let length = || {
        length.and_then(Expr::to_aff).ok_or_else(|| {
            refuse("this needs the length of the axis")
                .hint("declare the array's `shape`, or write a sub-array: `[j]: a[i, j]`")
        })
    };
    let end = |end: &Expr| match end.as_int() {
        Some(back @ ..0) => Ok(length()? + back),
        _ => end.to_aff().ok_or_else(|| refuse("the ends of a slice must be affine")),
    };
    let step = step.as_ref().map_or(Some(1), Expr::as_int).filter(|&step| step != 0);
    let step = step.ok_or_else(|| refuse("the step of a slice must be a constant other than zero"))?;
    let start = match start {
        Some(start) => end(start)?,
        None if step > 0 => 0.into(),
        None => length()? - 1,
    };
    let stop = match stop {
        Some(stop) => end(stop)?,
        None if step > 0 => length()?,
        None => (-1).into(),
    };
    let position = start + Aff::var(iname) * step;
    let before_stop =
        if step > 0 { Constraint::lt(&position, stop) } else { Constraint::gt(&position, stop) };
    Ok((position, Set::from(Constraint::ge(Aff::var(iname), 0)).with(before_stop)))
}

fn check_elements(kernel: &Kernel, expr: &Expr) -> Result<()> {
    let message = match expr.kind() {
        ExprKind::Slice { .. } => {
            "a slice can only be passed to a callee kernel, or take its result".to_owned()
        }
        ExprKind::Var(name) if kernel.variable(name).is_some_and(|variable| !variable.axes.is_empty()) => {
            format!("`{name}` is an array, so it needs a subscript here")
        }
        _ => return expr.children().into_iter().try_for_each(|child| check_elements(kernel, child)),
    };
    Err(Diagnostic::error(expr.span, message)
        .hint("a statement works on one element at a time, as in `b[i] = a[i]`"))
}
