//! Fusion of neighbouring nests that stream through the same large arrays, so that those come from memory once.

mod group;
mod steps;

use base::{Name, quoted};

use self::group::Group;
use crate::draft::{Draft, Tried};
use crate::goal::Processor;
use crate::survey::{Level, Survey, Task};

pub fn optimize(draft: &mut Draft, processor: Processor) {
    // Each nest that has been tried as the first of a group, by its first statement and its depth.
    let mut seen: Vec<(Name, usize)> = Vec::new();
    while let Ok(survey) = draft.survey() {
        let Some((task, depth)) = next_start(draft, &survey, &seen) else { return };
        seen.push((task.id, depth));
        let _ = draft.study(|draft| fuse_from(draft, processor, &survey, task, depth));
    }
}

/// The first statement of an outermost nest that has not been tried, with the number of loops around that nest.
fn next_start<'a>(draft: &Draft, survey: &'a Survey, seen: &[(Name, usize)]) -> Option<(&'a Task, usize)> {
    let is_open =
        |task: &&Task| task.is_plain() && !task.loops.iter().any(|level| draft.is_pinned(level.iname));
    let earlier = std::iter::once(None).chain(survey.tasks.iter().map(Some));
    survey.tasks.iter().zip(earlier).filter(|(task, _)| is_open(task)).find_map(|(task, before)| {
        let is_entered = |level: &&Level| before.is_some_and(|before| before.is_in(level));
        let mut depths = task.loops.iter().take_while(is_entered).count()..task.loops.len();
        Some((task, depths.find(|depth| !seen.contains(&(task.id, *depth)))?))
    })
}

fn fuse_from(draft: &mut Draft, processor: Processor, survey: &Survey, first: &Task, depth: usize) -> Tried {
    let parts = survey.parts(depth.checked_sub(1).map(|outer| &first.loops[outer]));
    let parts = Vec::from_iter(parts.into_iter().skip_while(|part| part[0].id != first.id));
    let group = Group::gather(draft, survey, processor, &parts, depth)?;
    let purpose = format!(
        "{} nests pass through {}, more than the cache holds. One pass can serve them all.",
        group.streams.len(),
        quoted(&group.shared)
    );
    draft.tactic(purpose, |draft| steps::take(draft, survey, &group, processor))
}
