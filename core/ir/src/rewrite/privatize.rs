//! Scalar and array expansion.

use base::sets::{Aff, Set};
use base::{Diagnostic, Name, Result, Span};

use super::extent::extent;
use super::sites::{check_reshapable, reindex_in};
use crate::kernel::{Access, Axis, Expr, Kernel, Layout};

/// Gives a temporary one more axis, after its own, for each of `inames`. Loops that use it in turn share an
/// axis.
pub fn privatize(kernel: &mut Kernel, temporary: &Name, inames: &[Name], span: Span) -> Result<()> {
    if inames.is_empty() {
        return Ok(());
    }
    check_reshapable(kernel, temporary, span)?;
    let turns = turns(kernel, temporary, inames)?;
    refuse_uses_outside(&turns, temporary, inames, span)?;
    let mut lengths: Vec<Expr> = Vec::new();
    let mut positions: Vec<Vec<Expr>> = Vec::new();
    for turn in &turns {
        let mut domains: Vec<&Set> = turn.accesses.iter().map(|access| &access.domain).collect();
        domains.dedup();
        let range = domains.into_iter().fold(Set::empty(), |range, domain| range.or(domain));
        let mut position = Vec::new();
        for (axis, iname) in turn.inames.iter().enumerate() {
            let extent = extent(kernel, &range, iname, &[])?.ok_or_else(|| {
                Diagnostic::error(
                    span,
                    format!(
                        "the sizes do not bound `{iname}`, so the copies of `{temporary}` cannot be counted"
                    ),
                )
            })?;
            match lengths.get_mut(axis) {
                Some(length) => *length = length.clone().longer(Expr::from(&extent.length)),
                None => lengths.push(Expr::from(&extent.length)),
            }
            position.push(Expr::from(&(Aff::var(iname) - extent.base)));
        }
        positions.push(position);
    }
    for (turn, mut position) in turns.iter().zip(positions) {
        position.resize(lengths.len(), Expr::int(0));
        reindex_in(kernel, &turn.ids, temporary, inames, &|indices| [indices, &position].concat())?;
    }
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

/// The uses of a temporary that lie inside the same ones of the chosen loops.
struct Turn {
    inames: Vec<Name>,
    ids: Vec<Name>,
    accesses: Vec<Access>,
}

fn turns(kernel: &Kernel, temporary: &Name, chosen: &[Name]) -> Result<Vec<Turn>> {
    let mut turns: Vec<Turn> = Vec::new();
    for (id, access) in accesses_by_statement(kernel, temporary)? {
        let inames: Vec<Name> =
            chosen.iter().filter(|iname| access.inames.contains(iname)).copied().collect();
        match turns.iter_mut().find(|turn| turn.inames == inames) {
            Some(turn) => {
                turn.ids.push(id);
                turn.accesses.push(access);
            }
            None => turns.push(Turn { inames, ids: vec![id], accesses: vec![access] }),
        }
    }
    Ok(turns)
}

/// No value can pass from one turn to another, so each must write its own, in loops and statements of its
/// own.
fn refuse_uses_outside(turns: &[Turn], temporary: &Name, chosen: &[Name], span: Span) -> Result<()> {
    for turn in turns {
        let Some(iname) = chosen.iter().find(|iname| !turn.inames.contains(iname)) else { continue };
        let is_entangled = |other: &Turn| {
            turn.inames.iter().all(|iname| other.inames.contains(iname))
                || turn.ids.iter().any(|id| other.ids.contains(id))
        };
        let is_apart = turns.iter().all(|other| other.inames == turn.inames || !is_entangled(other));
        if !is_apart || turn.inames.is_empty() || turn.accesses.iter().all(|access| !access.is_write) {
            let message = format!(
                "`{temporary}` is also used outside `{iname}`, so each iteration cannot have its own"
            );
            return Err(Diagnostic::error(span, message)
                .label(turn.accesses[0].expr.span, format!("this is outside `{iname}`")));
        }
    }
    Ok(())
}

pub fn accesses_to(kernel: &Kernel, variable: &Name) -> Result<Vec<Access>> {
    Ok(accesses_by_statement(kernel, variable)?.into_iter().map(|(_, access)| access).collect())
}

fn accesses_by_statement(kernel: &Kernel, variable: &Name) -> Result<Vec<(Name, Access)>> {
    let mut all = Vec::new();
    for statement in &kernel.statements {
        if statement.writes(variable) || kernel.reads(statement).contains(variable) {
            let own = kernel.accesses(statement)?.into_iter().filter(|access| access.variable == *variable);
            all.extend(own.map(|access| (statement.id, access)));
        }
    }
    Ok(all)
}
