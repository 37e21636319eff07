//! From a planned launch to steps, each of which leaves a kernel that is right.

use base::Name;
use base::sets::Aff;
use ir::kernel::{Kernel, Tag};
use ir::notation::Match;
use ir::schedule::{launches_in, statements_in};
use ir::step::{
    AddBarrier, AffineMapInames, Condition, DuplicateInames, RenameTemporary, SplitIname, TagInames, Tags,
};

use super::plan::Job;
use super::share::Axis;
use crate::draft::{Draft, Stop, Tried};
use crate::rewrite::listed;
use crate::survey::{Survey, Task};

/// Takes only the job's cuts.
pub fn cut(draft: &mut Draft, job: &Job) -> Tried {
    draft.tactic("Part the statements that threads can share only in different ways.", |draft| {
        job.cuts.iter().try_for_each(|(depth, ids)| detach(draft, &[], ids, *depth))
    })
}

pub fn launch(draft: &mut Draft, job: &Job) -> Tried {
    let mut job = named(draft, job)?;
    let purpose = match job.slope {
        Some(_) => "No loop here is parallel, but threads can share each diagonal.".to_owned(),
        None => format!(
            "Share {} among the threads.",
            listed(&Vec::from_iter(job.axes.iter().map(|it| it.iname)))
        ),
    };
    draft.tactic(purpose, |draft| {
        for (depth, ids) in &job.cuts {
            detach(draft, &job.axes, ids, *depth)?;
        }
        detach(draft, &job.axes, &job.ids, job.depth)?;
        if let Some(slope) = job.slope {
            wavefront(draft, &job, slope)?;
            job = named(draft, &Job { depth: job.depth + 1, ..job.clone() })?;
        }
        let job = &job;
        own_temporaries(draft, job)?;
        fence(draft, job)?;
        job.axes
            .iter()
            .enumerate()
            .try_for_each(|(at, axis)| spread(draft, job, axis, job.axes.len() - 1 - at))
    })
}

/// The job with the names that its loops have now. An earlier launch may have left it with copies of common loops.
fn named(draft: &mut Draft, job: &Job) -> Tried<Job> {
    let (survey, mut job) = (draft.survey()?, job.clone());
    for axis in &mut job.axes {
        axis.iname = survey.task(job.hottest).and_then(|task| task.loops.get(axis.depth)).ok_or(Stop)?.iname;
    }
    Ok(job)
}

/// Replaces the job's two outer loops by one over diagonals and one along each.
fn wavefront(draft: &mut Draft, job: &Job, slope: i64) -> Tried {
    let survey = draft.survey()?;
    let Some([outer, inner, ..]) = survey.task(job.hottest).and_then(|task| task.loops.get(job.depth..))
    else {
        return Err(Stop);
    };
    let (old, new) =
        ([outer.iname, inner.iname], [draft.kernel().fresh_name("wave"), draft.name(outer.iname, "along")]);
    let values = [Aff::var(old[0]) * slope + Aff::var(old[1]), Aff::var(old[0])];
    let equations =
        new.iter().zip(&values).map(|(iname, value)| Condition::equation(&Aff::var(iname), value));
    let reason = format!("Skew: an iteration of {} needs only those of earlier diagonals.", listed(&old));
    draft.take(AffineMapInames::new(old, new, equations.collect::<Vec<_>>()), reason)
}

/// Gives these statements loops of their own from this depth on, and sole use of the inames of `axes`. The others get the copies.
fn detach(draft: &mut Draft, axes: &[Axis], ids: &[Name], depth: usize) -> Tried {
    let survey = draft.survey()?;
    let (own, others): (Vec<&Task>, Vec<&Task>) =
        survey.tasks.iter().partition(|task| ids.contains(&task.id));
    let is_axis = |iname: Name| axes.iter().any(|axis| axis.iname == iname);
    let mut shared: Vec<Name> = Vec::new();
    for level in own.iter().flat_map(|task| task.loops.iter().skip(depth)) {
        let is_shared =
            |task: &&Task| task.is_in(level) || is_axis(level.iname) && task.level(level.iname).is_some();
        if !level.tag.is_lane() && !shared.contains(&level.iname) && others.iter().any(is_shared) {
            shared.push(level.iname);
        }
    }
    let is_stranger = |task: &&Task| shared.iter().any(|iname| task.level(*iname).is_some());
    let strangers: Vec<Name> = others.into_iter().filter(is_stranger).map(|task| task.id).collect();
    if strangers.is_empty() {
        return Ok(());
    }
    let reason =
        format!("Distribute {}: its statements need different loops on the threads.", listed(&shared));
    draft.take(
        DuplicateInames { within: Some(Match::ids(&strangers)), ..DuplicateInames::new(shared) },
        reason,
    )
}

/// A temporary is either private to each group or in global memory, so other nests must not share the name of one.
fn own_temporaries(draft: &mut Draft, job: &Job) -> Tried {
    let survey = draft.survey()?;
    for name in &job.private {
        let uses = |task: &&Task| task.touches.iter().any(|touch| touch.variable == *name);
        let (own, others): (Vec<&Task>, Vec<&Task>) =
            survey.tasks.iter().filter(uses).partition(|task| job.ids.contains(&task.id));
        let is_scalar = draft.kernel().variable(name).is_some_and(|it| it.axes.is_empty());
        let depth = job.depth;
        // A scalar that each other nest sets for itself stays private everywhere.
        let is_loose = |task: &&Task| task.loops.len() <= depth && !task.is_placed;
        if !others.is_empty() && (!is_scalar || others.iter().any(is_loose)) {
            let (new, ids) = (draft.name(*name, "own"), Vec::from_iter(own.iter().map(|task| task.id)));
            let reason =
                format!("Rename: each group needs a `{name}` of its own here, and other nests do not.");
            draft.take(RenameTemporary::new(*name, new, Match::ids(&ids)), reason)?;
        }
    }
    Ok(())
}

/// Makes a launch of just the job's statements, with the loops around them on the host.
fn fence(draft: &mut Draft, job: &Job) -> Tried {
    let survey = draft.survey()?;
    let (host, [before, after]) = neighbours(&survey, job)?;
    let around = survey.task(job.ids[0]).and_then(|task| task.loops.get(..job.depth)).ok_or(Stop)?;
    let around: Vec<Name> = around.iter().map(|level| level.iname).collect();
    if !before.is_empty() {
        barrier(
            draft,
            &before,
            &job.ids,
            &around,
            "A barrier: all before it is done when the threads start.",
        )?;
    }
    if !after.is_empty() {
        barrier(draft, &job.ids, &after, &around, "A barrier: what follows waits for all the threads.")?;
    }
    if let Some(inner) = around.last().filter(|_| host < job.depth && before.is_empty() && after.is_empty()) {
        let reason =
            format!("A barrier: each iteration of `{inner}` waits for all threads of the one before.");
        barrier(draft, &job.ids, &[], &around, &reason)?;
    }
    let (host, others) = neighbours(&*draft.survey()?, job)?;
    (host == job.depth && others.iter().all(Vec::is_empty)).then_some(()).ok_or(Stop)
}

/// How many loops are around the job's launch, and the other statements in it that share all the job's outer loops: those
/// before the job, and those after it.
fn neighbours(survey: &Survey, job: &Job) -> Tried<(usize, [Vec<Name>; 2])> {
    let first = survey.task(job.ids[0]).ok_or(Stop)?;
    let launches = launches_in(&survey.scheduled.body).into_iter();
    let mut launches = launches.map(|(host, launch)| (host.len(), statements_in(&launch.body)));
    let (host, members) = launches.find(|(_, members)| members.contains(&first.index)).ok_or(Stop)?;
    let is_beside = |task: &&Task| {
        members.contains(&task.index) && first.loops.iter().take(job.depth).all(|level| task.is_in(level))
    };
    let ids: Vec<Name> = survey.tasks.iter().filter(is_beside).map(|task| task.id).collect();
    let start = ids.iter().position(|id| job.ids.contains(id)).ok_or(Stop)?;
    let after = ids[start..].iter().filter(|id| !job.ids.contains(id)).copied().collect();
    Ok((host, [ids[..start].to_vec(), after]))
}

/// It names only the last of `before` and the first of `after`, as far as dependencies order them.
fn barrier(draft: &mut Draft, before: &[Name], after: &[Name], around: &[Name], reason: &str) -> Tried {
    let kernel = draft.kernel().clone();
    let follows = |later: &Name, earlier: &Name| {
        kernel.statement(later).is_some_and(|it| kernel.depends_on(it, earlier))
    };
    let last = before.iter().filter(|id| !before.iter().any(|other| other != *id && follows(other, id)));
    let first = after.iter().filter(|id| !after.iter().any(|other| other != *id && follows(id, other)));
    let (last, first): (Vec<Name>, Vec<Name>) = (last.copied().collect(), first.copied().collect());
    let is_implied =
        !first.is_empty() && shared_loops(&kernel, &[&last[..], &first].concat()) == around.len();
    let step = AddBarrier {
        insn_before: Some(Match::ids(&last)),
        insn_after: (!first.is_empty()).then(|| Match::ids(&first)),
        within_inames: (!is_implied).then(|| around.into()),
        ..AddBarrier::new()
    };
    draft.take(step, reason)
}

fn shared_loops(kernel: &Kernel, ids: &[Name]) -> usize {
    let runs_in = |id: &Name, iname: &Name| kernel.statement(id).is_some_and(|it| it.inames.contains(iname));
    kernel.inames.iter().filter(|iname| ids.iter().all(|id| runs_in(id, &iname.name))).count()
}

fn spread(draft: &mut Draft, job: &Job, axis: &Axis, number: usize) -> Tried {
    let (Axis { iname, strip, .. }, tag) = (*axis, Tag::Group(number as u8));
    if strip > 1 {
        let reason = match axis.is_hoisted {
            true => format!(
                "Each group takes a strip of {strip} of `{iname}` through the outer loops, with no barrier."
            ),
            false => format!(
                "Each group takes {strip} of `{iname}`, so no two threads write one line of the cache."
            ),
        };
        let (outer, inner) = (draft.name(iname, "group"), draft.name(iname, "own"));
        let names = SplitIname {
            outer_iname: Some(outer.into()),
            inner_iname: Some(inner.into()),
            ..SplitIname::new(iname, strip)
        };
        return draft.take(SplitIname { outer_tag: tag, ..names }, reason);
    }
    let reason = match (job.axes.len() - number, job.private.is_empty()) {
        (2, _) => format!(
            "`{}` has too few iterations for all the threads, so `{iname}` is shared too.",
            job.axes[0].iname
        ),
        (_, true) => format!("No iteration of `{iname}` needs another, so each is a work-group."),
        (_, false) => format!(
            "With a {} of its own, each iteration of `{iname}` is a work-group.",
            listed(&job.private)
        ),
    };
    draft.take(TagInames::new([(iname, tag)].into_iter().collect::<Tags>()), reason)
}
