//! Threads: each nest that is worth a launch gets one, with its work-groups on the loops that share out best.

mod plan;
mod share;
mod steps;

use base::Name;

use self::plan::{Job, Planner};
use crate::draft::{Draft, Tried};
use crate::goal::Processor;
use crate::survey::{Survey, Task};

/// The work that is left for this phase, whatever the others have spent.
const RESERVE: i64 = 40_000_000;
/// A launch must save this share of the time that the kernel will take.
const WORTH: f64 = 0.02;
/// A nest that stays on one thread gets a note if it has this share of the kernel's work.
const HOT: f64 = 0.2;
/// The most launches that may fail.
const MAX_FAILURES: usize = 4;

/// Distributes the nests whose statements are parallel in different loops, before tiles tie them together.
pub fn prepare(draft: &mut Draft, processor: Processor) {
    if processor.threads > 1 {
        _ = draft.study(|draft| {
            let plan = Planner::new(&*draft.survey()?, processor).whole()?;
            plan.jobs
                .iter()
                .filter(|job| job.saving > WORTH * plan.cycles)
                .for_each(|job| _ = steps::cut(draft, job));
            Ok(())
        });
    }
}

pub fn optimize(draft: &mut Draft, processor: Processor) {
    if processor.threads > 1 {
        draft.reserve(RESERVE);
        _ = draft.survey().and_then(|survey| launch_all(draft, &survey, processor));
    }
}

/// Every plan is made from the first survey, since launches leave its dependences as they are.
fn launch_all(draft: &mut Draft, survey: &Survey, processor: Processor) -> Tried {
    let mut planner = Planner::new(survey, processor);
    let mut placed: Vec<Name> = Vec::new();
    while planner.refused.len() < MAX_FAILURES {
        let plan = draft.study(|_| planner.whole())?;
        let is_open = |job: &&Job| job.ids.iter().all(|id| !placed.contains(id));
        let open = plan.jobs.iter().filter(|job| job.saving > WORTH * plan.cycles).filter(is_open);
        let failed = open.collect::<Vec<_>>().into_iter().find(|job| {
            let is_taken = steps::launch(draft, job).is_ok();
            placed.extend(job.ids.iter().filter(|_| is_taken));
            !is_taken
        });
        let Some(job) = failed else { break };
        planner.refused.push((job.ids[0], job.axes[job.axes.len() - 1].iname));
    }
    draft.study(|draft| explain(draft, survey, &planner, &placed))
}

/// Names the dependence that keeps the hottest statement on one thread, if it matters.
fn explain(draft: &mut Draft, survey: &Survey, planner: &Planner, placed: &[Name]) -> Tried {
    let total = planner.work(&Vec::from_iter(&survey.tasks));
    let serial = survey.tasks.iter().filter(|task| !task.is_placed && !placed.contains(&task.id));
    let work = |task: &Task| planner.work(&[task]);
    let hottest = serial.reduce(|a, b| if work(b) > work(a) { b } else { a });
    let Some(task) = hottest.filter(|task| work(task) > HOT * total) else { return Ok(()) };
    let Some(level) = task.loops.first() else { return Ok(()) };
    let note = match survey.obstacle(level)? {
        Some(link) => format!("`{}` stays on one thread: {link}.", level.iname),
        None if work(task) < 4.0 * share::LAUNCH => {
            format!(
                "`{}` stays on one thread: at these sizes, starting others would take longer.",
                level.iname
            )
        }
        None => return Ok(()),
    };
    draft.note(note);
    Ok(())
}
