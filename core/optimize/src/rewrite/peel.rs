//! Cutting a loop down to the range that all iterations of a tile have in common.

use base::Name;
use base::sets::{Aff, Basic, Constraint};
use ir::kernel::Expr;
use ir::step::SplitRange;

use super::listed;
use crate::draft::{Draft, Stop, Tried};
use crate::survey::Task;

/// Leaves in the loop `iname` of the statement `kept` only what every iteration of the short loops `tile` around it
/// runs. Says whether there was anything to cut.
pub fn peel(draft: &mut Draft, kept: Name, iname: Name, tile: &[Name]) -> Tried<bool> {
    let survey = draft.survey()?;
    let task = survey.task(kept).ok_or(Stop)?;
    let [domain] = task.domain.pieces() else { return Ok(false) };
    let leans = |it: &&Constraint| it.aff.mentions(&iname) && tile.iter().any(|own| it.aff.mentions(own));
    let outer = task.loops.iter().map(|level| level.iname).take_while(|own| *own != iname);
    let outer: Vec<Name> = outer.filter(|own| !tile.contains(own)).collect();
    let mut common = Basic::default();
    for constraint in domain.constraints().iter().filter(leans).flat_map(Constraint::inequalities) {
        if let Some(worst) = at_worst(task, constraint.aff, &|own| own != iname && !outer.contains(&own))? {
            common = common.with(Constraint::ge(worst, 0));
        }
    }

    let bounds = common.bounds(&iname);
    let heads = bounds.lower.iter().map(|first| (first.clone(), true));
    let cuts: Vec<(Aff, bool)> =
        heads.chain(bounds.upper.iter().map(|last| (last.clone() + 1, false))).collect();
    for (at, rest_first) in &cuts {
        let (ending, part) = if *rest_first { ("head", "start") } else { ("tail", "end") };
        let reason =
            format!("Peel the {part} of `{iname}`, so that all of {} share its range.", listed(tile));
        let new_iname = Some(draft.name(iname, ending).into());
        let step =
            SplitRange { new_iname, rest_first: *rest_first, ..SplitRange::new(iname, Expr::from(at)) };
        draft.take(step, reason)?;
    }
    Ok(!cuts.is_empty())
}

/// The least of `value` over the task's loops that are `swept`. `None` if one of them has no fixed end.
fn at_worst(task: &Task, mut value: Aff, swept: &dyn Fn(Name) -> bool) -> Tried<Option<Aff>> {
    for iname in task.loops.iter().map(|level| level.iname).filter(|iname| swept(*iname)) {
        if !value.mentions(&iname) {
            continue;
        }
        let var = Aff::var(iname);
        let end =
            if value.coefficient(&iname) > 0 { task.domain.min(&var)? } else { task.domain.max(&var)? };
        let Some(end) = end else { return Ok(None) };
        value = value.substitute(&|name| (*name == iname).then(|| end.into()));
    }
    Ok(Some(value))
}
