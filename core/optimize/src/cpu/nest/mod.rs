//! The order and the tiles of each hot nest. A model ranks plans, and the best whose steps are proved is taken.

mod body;
mod cost;
mod crossing;
mod operations;
mod options;
mod plan;
mod reasons;
mod steps;
mod traffic;

use std::rc::Rc;

use base::Name;
use ir::kernel::{Role, Tag};

use self::body::Body;
use self::cost::Model;
use self::options::{Weighed, options};
use self::plan::Part;
use crate::draft::{Draft, Stop, Tried};
use crate::goal::Processor;
use crate::survey::{Link, Survey, Task};

/// A plan must take less than this share of the time of its nest as written, and of one that a compiler vectorises,
/// where the model's errors would more often be losses.
const GAINS: [f64; 2] = [0.8, 0.65];
/// It must also save this share of the whole kernel's time.
const WORTH: f64 = 0.04;
/// The most plans of one kind that may fail for a nest, and of all kinds.
const MAX_TRIES: [usize; 2] = [2, 14];
/// The cycles for an iteration of a statement that earlier steps have tagged.
const TUNED: f64 = 0.2;
/// The plans that a search may choose from.
const CHOICES: usize = 6;

/// An innermost loop, by its first statement.
struct Innermost {
    id: Name,
    cycles: f64,
    is_settled: bool,
}

pub fn optimize(draft: &mut Draft, processor: Processor) {
    let mut known: Vec<Innermost> = Vec::new();
    let Ok(survey) = draft.survey() else { return };
    let tuned: f64 =
        survey.tasks.iter().filter(|task| !task.is_plain()).map(|task| TUNED * task.runs()).sum();
    let mut is_cut = true;
    // What a plan peels off is not looked at again: it is small, and its steps would bury those that matter.
    while !std::mem::take(&mut is_cut) || draft.study(|draft| weigh_new(draft, processor, &mut known)).is_ok()
    {
        let total = known.iter().fold(tuned, |total, it| total + it.cycles);
        let open = known.iter_mut().filter(|it| !it.is_settled && it.cycles > WORTH * total);
        let Some(hottest) = open.reduce(|a, b| if b.cycles > a.cycles { b } else { a }) else { return };
        let id = hottest.id;
        match draft.study(|draft| improve(draft, processor, id, total)) {
            Ok(Some(cycles)) => (hottest.cycles, hottest.is_settled) = (cycles, true),
            Ok(None) => {
                known.retain(|it| it.id != id);
                is_cut = true;
            }
            Err(Stop) => hottest.is_settled = true,
        }
    }
}

/// The statements of each innermost loop that no step has given a tag.
fn innermost(survey: &Survey) -> Vec<Vec<&Task>> {
    let bodies = survey.tasks.iter().filter_map(|task| {
        let tasks = survey.inside(task.loops.last()?);
        let is_open =
            |it: &&Task| it.is_plain() && it.role != Role::Staging && it.loops.len() == task.loops.len();
        (tasks[0].id == task.id && tasks.iter().all(is_open)).then_some(tasks)
    });
    bodies.collect()
}

fn weigh_new(draft: &mut Draft, processor: Processor, known: &mut Vec<Innermost>) -> Tried {
    let survey = draft.survey()?;
    for tasks in innermost(&survey) {
        if known.iter().all(|it| it.id != tasks[0].id) {
            let body = Body::new(draft, &survey, &tasks, processor.threads);
            let cycles = body.map_or(0.0, |body| Model::new(&body, processor).as_written());
            known.push(Innermost { id: tasks[0].id, cycles, is_settled: false });
        }
    }
    Ok(())
}

/// Gives the loop's new cycles, or `None` if it has been cut into others.
fn improve(draft: &mut Draft, processor: Processor, id: Name, total: f64) -> Tried<Option<f64>> {
    let survey = draft.survey()?;
    let tasks = innermost(&survey).into_iter().find(|tasks| tasks[0].id == id).ok_or(Stop)?;
    let body = Body::new(draft, &survey, &tasks, processor.threads)?;
    let mut cuttable =
        (body.whole..body.loops.len()).rev().take(if processor.threads > 1 { 2 } else { 1 }).rev();
    if cuttable.any(|depth| crossing::cut(draft, &body, depth).is_ok()) {
        return Ok(None);
    }

    let model = Model::new(&body, processor);
    let (written, mut options) = (model.as_written(), options(&model));
    let gain = GAINS[usize::from(model.is_vectorised())];
    options.plans.retain(|it| it.cycles < gain * written && written - it.cycles > WORTH * total);
    // In a wavefront, a panel would be one array for all the tiles that the threads are to share.
    let outermost = &tasks[0].loops[0];
    if processor.threads > 1 && draft.is_pinned(outermost.iname) && survey.obstacle(outermost)?.is_some() {
        options.plans.retain(|it| it.plan.packed.is_empty());
    }
    let pick = draft.choose(options.plans.len().min(CHOICES));
    let taken = take_first(draft, &body, options.plans.get(pick..).unwrap_or_default());
    let cycles = taken.map_or(written, |it| it.cycles);
    // Where there are vectors already, only what would have been far better is missed.
    let has_vectors = taken
        .map_or_else(|| model.is_vectorised(), |it| it.plan.vector().is_some() || model.is_plain(&it.plan));
    let is_missed = |(best, _, part): &&(f64, Rc<Link>, Part)| match has_vectors {
        true => part.tag != Tag::Vec && *best < cycles / 2.0,
        false => *best < gain * written,
    };
    if let Some((_, link, part)) = options.forbidden.as_ref().filter(is_missed) {
        draft.note(reasons::refusal(&body, link, *part));
    }
    Ok(Some(cycles))
}

/// Takes the steps of the first plan for which they are all proved.
fn take_first<'a>(draft: &mut Draft, body: &Body, plans: &'a [Weighed]) -> Option<&'a Weighed> {
    let mut failed: Vec<&Weighed> = Vec::new();
    for option in plans {
        // Plans that are alike tend to fail alike, so simpler ones must get their turn.
        let kind = |it: &Weighed| (it.plan.packed.len(), it.plan.sequential().len());
        let alike = failed.iter().filter(|it| kind(it) == kind(option)).count();
        if alike < MAX_TRIES[0]
            && failed.len() < MAX_TRIES[1]
            && failed.iter().all(|it| it.outline != option.outline)
        {
            let purpose = reasons::purpose(body, &option.plan);
            if draft.tactic(purpose, |draft| steps::take(draft, body, &option.plan)).is_ok() {
                return Some(option);
            }
            failed.push(option);
        }
    }
    None
}
