//! Where temporaries live, once there are several launches and many work-items.

use base::{Name, Span};
use ir::kernel::{Axis, Kernel, Layout, Space};
use ir::notation::Match;
use ir::step::{AssignmentToSubst, DimTags, RenameTemporary, SetTemporaryAddressSpace, TagArrayAxes};

use super::launch::{Launch, unplaced};
use super::{only_if, statements};
use crate::draft::{Draft, Stop, Tried};
use crate::rewrite::{expand_temporaries, listed};
use crate::survey::{Survey, Task, Touch};

/// The buffers that WebGPU promises to one launch. A scalar in global memory takes one.
const MAX_BUFFERS: usize = 8;

/// Lets work-items compute scalars for themselves, as long as some launch has too many buffers.
pub fn save_buffers(draft: &mut Draft) -> Tried {
    loop {
        let survey = draft.survey()?;
        let is_global = |name: &Name| {
            survey.scheduled.kernel.variable(name).is_some_and(|it| it.space() == Space::Global)
        };
        let buffers = |(_, tasks): (Vec<Name>, Vec<&Task>)| {
            let mut names = Vec::new();
            for name in tasks.iter().flat_map(|task| &task.touches).map(|it| it.variable).filter(is_global) {
                names.extend((!names.contains(&name)).then_some(name));
            }
            names
        };
        let is_formula = |name: &Name| {
            let writers = Vec::from_iter(
                survey.tasks.iter().filter(|task| task.writes().any(|it| it.variable == *name)),
            );
            let is_scalar = |touch: &Touch| touch.is_temporary && touch.axes.is_empty();
            matches!(writers[..], [only] if only.loops.is_empty() && only.touches.iter().all(is_scalar))
        };
        let crowded = unplaced(&survey).into_iter().map(buffers).filter(|names| names.len() > MAX_BUFFERS);
        let Some(name) = crowded.flatten().find(is_formula) else { return Ok(()) };
        let reason =
            format!("Compute `{name}` where it is used: a launch may have only {MAX_BUFFERS} buffers.");
        draft.take(AssignmentToSubst::new(name), reason)?;
        only_if(draft.kernel().variable(&name).is_none())?;
    }
}

/// Gives each work-item its own copy of what a parallel loop fills anew, and makes global what work-items share.
pub fn place_temporaries(draft: &mut Draft) -> Tried {
    let survey = draft.survey()?;
    let mut shared: Vec<Name> = Vec::new();
    for (host, tasks) in unplaced(&survey) {
        let launch = Launch::new(draft, &survey, tasks, &host)?;
        let loops: Vec<Name> = launch.parallel.iter().map(|level| level.iname).collect();
        for touch in launch.touches().filter(|it| it.is_write && it.is_temporary && !launch.is_serial()) {
            let (name, mut links) = (touch.variable, launch.links.iter());
            if links.any(|it| {
                it.variable == name && it.is_reuse && it.carrier.is_some_and(|it| loops.contains(&it))
            }) {
                _ = draft.attempt(|draft| keep_apart(draft, &launch, name, &loops));
            } else if !shared.contains(&name) && must_be_global(draft, &survey, &launch, name) {
                shared.push(name);
            }
        }
    }
    if shared.is_empty() {
        return Ok(());
    }
    let reason = format!("Only global memory can hand {} from one work-item to another.", listed(&shared));
    draft.take(SetTemporaryAddressSpace::new(shared, Some(Space::Global)), reason)
}

fn must_be_global(draft: &Draft, survey: &Survey, launch: &Launch, name: Name) -> bool {
    let Some(variable) = draft.kernel().variable(&name) else { return false };
    let uses = |task: &&Task| task.touches.iter().any(|touch| touch.variable == name);
    let is_elsewhere =
        survey.tasks.iter().filter(uses).count() > launch.tasks.iter().copied().filter(uses).count();
    // One whose length is a size is there already.
    variable.constant_shape().is_some() && (is_elsewhere || !variable.axes.is_empty())
}

/// A temporary that is private is each work-item's own already.
fn keep_apart(draft: &mut Draft, launch: &Launch, name: Name, loops: &[Name]) -> Tried {
    let survey = draft.survey()?;
    let variable = survey.scheduled.kernel.variable(&name).ok_or(Stop)?;
    let uses = |task: &&Task| task.touches.iter().any(|touch| touch.variable == name);
    let users: Vec<&Task> = launch.tasks.iter().copied().filter(uses).collect();
    if variable.space() == Space::Private || !survey.task(users[0].id).is_some_and(|it| uses(&it)) {
        Ok(())
    } else if variable.axes.is_empty() {
        let within = Match::ids(&statements(draft, launch.survey, &users));
        let step = RenameTemporary::new(name, draft.kernel().fresh_name(&name), within);
        draft.take(step, format!("Rename: this nest's `{name}` can then be each work-item's own."))
    } else {
        expand_temporaries(draft, users[0].id, loops, &|users| users.iter().all(uses))
    }
}

/// Expansion makes the new axes of an array its fastest. This makes them its slowest, so that each copy is in one piece.
pub fn keep_rows(draft: &mut Draft, unexpanded: &Kernel) {
    for old in unexpanded.variables.iter().filter(|variable| !variable.axes.is_empty()) {
        let Some(new) = draft.kernel().variable(&old.name).filter(|it| it.axes.len() > old.axes.len()) else {
            continue;
        };
        let tag = |axis: &Axis| match axis.layout {
            Layout::Nested { level, .. } => {
                Some(format!("N{}", (level as usize + old.axes.len()) % new.axes.len()).as_str().into())
            }
            _ => None,
        };
        let Some(tags) = new.axes.iter().map(tag).collect() else { continue };
        let step = TagArrayAxes::new(old.name, DimTags { tags, span: Span::NONE });
        _ = draft
            .take(step, format!("Keep each copy of `{}` in one piece, as the rows beside it are.", old.name));
    }
}
