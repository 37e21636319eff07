//! A nest that scatters updates, as in `c[i + j] += a[i]*b[j]`, becomes one that gathers those of each element.

use base::sets::Aff;
use base::{Name, quoted};
use ir::step::{AffineMapInames, Condition};

use crate::draft::{Draft, Stop, Tried};
use crate::survey::{Level, Survey, Task};

/// A shorter loop fills no register tile.
const LONG: f64 = 32.0;

pub fn optimize(draft: &mut Draft) {
    let Ok(survey) = draft.survey() else { return };
    for task in survey.tasks.iter().filter(|task| task.is_plain()) {
        let _ = gather(draft, &survey, task);
    }
}

/// Each sum of two loops becomes a loop, and the shorter of them runs inside it. If that was the inner one, it runs
/// backwards, so an element gets its updates in the order that it had.
fn gather(draft: &mut Draft, survey: &Survey, task: &Task) -> Tried {
    let write = task.writes().next().ok_or(Stop)?;
    let pairs = Vec::from_iter(write.axes.iter().filter_map(|(index, _)| summands(task, index.as_ref()?)));
    let is_update = task.touches.iter().any(|it| !it.is_write && it.expr == write.expr);
    let is_alone = pairs.iter().flatten().all(|level| survey.inside(level).len() == 1);
    if !is_update || !is_alone || !pairs.iter().flatten().any(|level| level.trips >= LONG) {
        return Err(Stop);
    }
    let mut changes: Vec<(Level, Name, Aff)> = Vec::new();
    for [outer, inner] in pairs {
        let (sum, kept) = (Aff::var(outer.iname) + Aff::var(inner.iname), Aff::var(outer.iname));
        changes.push((outer, draft.name(outer.iname, &format!("plus_{}", inner.iname)), sum));
        changes.push(match inner.trips <= outer.trips {
            true => (inner, draft.name(inner.iname, "down"), Aff::var(inner.iname) * -1),
            false => (inner, draft.name(outer.iname, "term"), kept),
        });
    }
    let in_order =
        || task.loops.iter().filter_map(|level| changes.iter().find(|it| it.0.entry == level.entry));
    let (old, new): (Vec<Name>, Vec<Name>) = in_order().map(|(level, new, _)| (level.iname, *new)).unzip();
    let equations = in_order().map(|(_, new, value)| Condition::equation(&Aff::var(*new), value));
    let step = AffineMapInames::new(&old[..], &new[..], Vec::from_iter(equations));
    let reason = format!(
        "Skew {}, so that the inner loops keep to one element of `{}`.",
        quoted(&old),
        write.variable
    );
    let purpose =
        format!("Many iterations update each `{}`. Gather them, so that it is stored once.", write.expr);
    draft.tactic(purpose, |draft| draft.take(step, reason))
}

/// The outer and the inner loop, if an index is the sum of just two.
fn summands(task: &Task, index: &Aff) -> Option<[Level; 2]> {
    let loops = Vec::from_iter(task.loops.iter().copied().filter(|level| index.mentions(&level.iname)));
    let is_summand = |level: &Level| index.coefficient(&level.iname) == 1 && level.trips > 1.0;
    <[Level; 2]>::try_from(loops).ok().filter(|pair| pair.iter().all(is_summand))
}
