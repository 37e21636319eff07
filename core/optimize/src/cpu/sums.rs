//! Partial sums, for a loop in which each addition waits for the one before.

use base::Name;
use base::sets::Aff;
use ir::kernel::{Expr, Tag};
use ir::notation::Match;
use ir::step::{AsReduction, SplitIname, SplitRange, SplitReductionOutward};

use crate::draft::{Draft, Stop, Tried};
use crate::goal::Processor;
use crate::survey::{Level, Survey, Task, Touch};

/// A loop is hot if it has this share of all that the kernel runs.
const HOT: f64 = 0.05;
/// The cycles that an addition takes.
const LATENCY: f64 = 4.0;
/// An outer loop needs this many iterations to be tiled.
const LONG: f64 = 16.0;

/// An innermost loop along memory, whose iterations only updates tie together.
struct Chains {
    level: Level,
    /// The updates, and the target of the first.
    ids: Vec<Name>,
    target: Touch,
    /// Their order shows in the result.
    is_float: bool,
    /// The loop's first value, and the one after its last.
    range: [Aff; 2],
    /// The lanes of a vector, and how many vectors hold partial results.
    lanes: i64,
    vectors: i64,
}

pub fn optimize(draft: &mut Draft, processor: Processor) {
    let may_reassociate = draft.goal.may_reassociate;
    // A compiler regroups integers by itself.
    if !may_reassociate && processor.has_compiler {
        return;
    }
    for chains in hot_chains(draft, processor) {
        if if chains.is_float { may_reassociate } else { !processor.has_compiler } {
            let purpose = format!(
                "Each update of `{}` waits for the one before. Partial results would not wait for each other.",
                chains.target.expr
            );
            _ = draft.tactic(purpose, |draft| chains.spread(draft));
        }
    }
}

/// Names the sums that the other strategies have left waiting, if their order must be kept.
pub fn advise(draft: &mut Draft, processor: Processor) {
    if draft.goal.may_reassociate {
        return;
    }
    for Chains { target, level, .. } in hot_chains(draft, processor).into_iter().filter(|it| it.is_float) {
        draft.note(format!(
            "`{}` is no vector loop, since each update of `{}` needs the one before. `--reassociate` allows \
             partial results, which round differently.",
            level.iname, target.expr
        ));
    }
}

fn hot_chains(draft: &mut Draft, processor: Processor) -> Vec<Chains> {
    let Ok(survey) = draft.survey() else { return Vec::new() };
    let total: f64 = survey.tasks.iter().map(Task::runs).sum();
    let found = survey.tasks.iter().filter_map(|task| {
        let tasks = survey.inside(task.loops.last()?);
        let is_hot = tasks[0].id == task.id && task.runs() * tasks.len() as f64 > HOT * total;
        is_hot.then(|| draft.study(|_| Chains::new(&survey, &tasks, processor)).ok())?
    });
    found.collect()
}

impl Chains {
    fn new(survey: &Survey, tasks: &[&Task], processor: Processor) -> Tried<Self> {
        let level = *tasks[0].loops.last().ok_or(Stop)?;
        let iname = level.iname;
        let is_along = |touch: &Touch| touch.stride(iname).is_some_and(|stride| stride.abs() <= 1);
        let is_open = |task: &&Task| {
            task.is_plain() && task.loops.len() == tasks[0].loops.len() && task.touches.iter().all(is_along)
        };
        let updates: Vec<(&Task, &Touch)> =
            tasks.iter().filter_map(|task| Some((*task, steady_target(task, iname)?))).collect();
        let &(first, target) = updates.first().ok_or(Stop)?;
        let users = survey.tasks.iter().filter(|task| task.level(iname).is_some());
        if !tasks.iter().all(is_open) || users.count() > tasks.len() || suits_tiles(survey, first, target)? {
            return Err(Stop);
        }
        let links = survey.links(tasks)?;
        let mut carried = links.iter().filter(|link| link.carrier == Some(iname) && !link.is_reuse);
        if !carried
            .all(|link| link.is_update && updates.iter().any(|(task, _)| link.ends() == [task.index; 2]))
        {
            return Err(Stop);
        }

        let touches = tasks.iter().flat_map(|task| &task.touches);
        let widest = touches.map(|touch| touch.bytes).max().unwrap_or(1);
        let lanes = (i64::from(processor.vector_bytes) / widest).clamp(2, 16);
        // The partial results are added up one by one, and so are the terms beyond the last block.
        let cycles = |vectors: &i64| {
            let block = (lanes * vectors) as f64;
            LATENCY * (level.trips / block + 1.5 * block)
        };
        let counts = [1, 2, 4]
            .into_iter()
            .filter(|it| it * updates.len() as i64 <= i64::from(processor.registers) / 2);
        let vectors = counts.min_by(|a, b| cycles(a).total_cmp(&cycles(b))).ok_or(Stop)?;
        if 2.0 * cycles(&vectors) > LATENCY * level.trips {
            return Err(Stop);
        }
        let is_float =
            |task: &Task| task.effect.stores[0].1.dtype.element().is_none_or(|it| it.real().is_float());
        Ok(Self {
            level,
            ids: updates.iter().map(|(task, _)| task.id).collect(),
            target: target.clone(),
            is_float: updates.iter().any(|(task, _)| is_float(task)),
            range: range(survey, first, iname).ok_or(Stop)?,
            lanes,
            vectors,
        })
    }

    fn spread(&self, draft: &mut Draft) -> Tried {
        let (lanes, vectors, iname) = (self.lanes, self.vectors, self.level.iname);
        let (block, [first, end]) = (lanes * vectors, &self.range);
        let (from, to) = (first.ceil_div(block) * block, end.floor_div(block) * block);
        if to != *end {
            let reason = format!("Leave what is beyond the last whole block of {block} to a plain loop.");
            draft.take(SplitRange::new(iname, Expr::from(&to)), reason)?;
        }
        if from != *first {
            let new_iname = Some(draft.name(iname, "head").into());
            let cut = SplitRange { new_iname, rest_first: true, ..SplitRange::new(iname, Expr::from(&from)) };
            draft.take(
                cut,
                format!("Leave what comes before the first whole block of {block} to a plain loop."),
            )?;
        }
        let reason =
            format!("As a reduction over `{iname}`, `{}` may take its terms in any order.", self.target.expr);
        draft.take(AsReduction { within: Some(Match::ids(&self.ids)), ..AsReduction::new(iname) }, reason)?;

        let [outer, lane] = ["outer", "lane"].map(|ending| draft.name(iname, ending));
        let split = |old: Name, length: i64, [outer, inner]: [Name; 2], inner_tag: Tag| SplitIname {
            outer_iname: Some(outer.into()),
            inner_iname: Some(inner.into()),
            inner_tag,
            ..SplitIname::new(old, length)
        };
        draft.take(split(iname, lanes, [outer, lane], Tag::Vec), format!("A vector holds {lanes} terms."))?;
        let mut apart = vec![lane];
        if vectors > 1 {
            let parts = ["block", "vector"].map(|ending| draft.name(iname, ending));
            let reason =
                format!("With {vectors} vectors, one is updated while another's result is still to come.");
            draft.take(split(outer, vectors, parts, Tag::Ilp), reason)?;
            apart.insert(0, parts[1]);
        }
        let reason =
            format!("Each of the {block} lanes keeps a result of its own, and they are combined once.");
        draft.take(SplitReductionOutward::new(apart), reason)
    }
}

/// The element that a task reads and writes all through a loop.
fn steady_target(task: &Task, iname: Name) -> Option<&Touch> {
    let target = task.writes().next().filter(|it| !it.varies_with(iname) && task.effect.stores.len() == 1)?;
    task.touches.iter().any(|it| !it.is_write && it.expr == target.expr).then_some(target)
}

/// Whether outer loops give independent chains that also share their loads, or lie side by side in memory.
fn suits_tiles(survey: &Survey, task: &Task, target: &Touch) -> Tried<bool> {
    let Some((inner, outer)) = task.loops.split_last() else { return Ok(false) };
    let mut apart = Vec::new();
    for level in outer.iter().filter(|level| level.trips >= LONG) {
        if target.varies_with(level.iname) || survey.obstacle(level)?.is_none() {
            apart.push(level);
        }
    }
    let mut operands = task.touches.iter().filter(|touch| touch.varies_with(inner.iname));
    if !apart.is_empty() && operands.all(|touch| apart.iter().any(|level| !touch.varies_with(level.iname))) {
        return Ok(true);
    }
    apart.retain(|level| task.touches.iter().all(|touch| matches!(touch.stride(level.iname), Some(0 | 1))));
    Ok(apart.iter().any(|level| survey.obstacle(level).is_ok_and(|it| it.is_none())))
}

/// The first value of a task's innermost loop and the one after its last, if each has one formula.
fn range(survey: &Survey, task: &Task, iname: Name) -> Option<[Aff; 2]> {
    let kernel = &survey.scheduled.kernel;
    let domain = kernel.statements[task.index].domain.gist(&kernel.assumptions).ok()?;
    let [piece] = domain.pieces() else { return None };
    let bounds = piece.bounds(&iname);
    let ([first], [last]) = (&bounds.lower[..], &bounds.upper[..]) else { return None };
    Some([first.clone(), last.clone() + 1])
}
