//! Scalar and array expansion.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result, Span};

use super::extent::extent;
use super::sites::{check_reshapable, reindex_variable};
use crate::kernel::{Access, Axis, Expr, Kernel, Layout};

/// Gives a temporary one more axis, after its own, for each of `inames`. All its uses must be inside them.
pub fn privatize(kernel: &mut Kernel, temporary: &Name, inames: &[Name], span: Span) -> Result<()> {
    if inames.is_empty() {
        return Ok(());
    }
    check_reshapable(kernel, temporary, span)?;
    let accesses = accesses_to(kernel, temporary)?;
    let mut domains: Vec<&Set> = accesses.iter().map(|access| &access.domain).collect();
    domains.dedup();
    let range = domains.into_iter().fold(Set::empty(), |range, domain| range.or(domain));
    let (mut lengths, mut added) = (Vec::new(), Vec::new());
    for iname in inames {
        if let Some(outside) = accesses.iter().find(|access| !access.inames.contains(iname)) {
            let message = format!(
                "`{temporary}` is also used outside `{iname}`, so each iteration cannot have its own"
            );
            return Err(Diagnostic::error(span, message)
                .label(outside.expr.span, format!("this is outside `{iname}`")));
        }
        let extent = extent(kernel, &range, iname, &[])?.ok_or_else(|| {
            Diagnostic::error(
                span,
                format!("the sizes do not bound `{iname}`, so the copies of `{temporary}` cannot be counted"),
            )
        })?;
        lengths.push(Expr::from(&extent.length));
        added.push(Expr::from(&(Aff::var(iname) - extent.base)));
    }
    reindex_variable(kernel, temporary, inames, &|indices| [indices, &added].concat())?;
    if let Some(variable) = kernel.variable_mut(temporary) {
        let new = Axis::packed(lengths.into_iter().map(Some).collect(), false);
        for axis in &mut variable.axes {
            match &mut axis.layout {
                Layout::Nested { level, .. } => *level += new.len() as u32,
                Layout::Stride(stride) => {
                    *stride = new
                        .iter()
                        .filter_map(|it| it.length.clone())
                        .fold(stride.clone(), |a, b| a * b)
                        .simplified();
                }
                Layout::Vec | Layout::Sep => {}
            }
        }
        variable.axes.extend(new);
        variable.former.clear();
    }
    Ok(())
}

pub fn accesses_to(kernel: &Kernel, variable: &Name) -> Result<Vec<Access>> {
    let mut all = Vec::new();
    for statement in &kernel.statements {
        if statement.writes(variable) || kernel.reads(statement).contains(variable) {
            all.extend(kernel.accesses(statement)?.into_iter().filter(|access| access.variable == *variable));
        }
    }
    Ok(all)
}
