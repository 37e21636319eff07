//! Carrying out a plan: distribution, other loop orders, and global barriers.

use base::Name;
use ir::kernel::Kernel;
use ir::notation::Match;
use ir::step::{AddBarrier, DuplicateInames, InlineCallableKernel, PrioritizeLoops, Reorder};

use super::launch::{can_expand, open_links, own_loops, unplaced};
use super::plan::{Plan, Planner, Progress, Way};
use super::statements;
use super::storage::keep_rows;
use crate::draft::{Draft, Tried};
use crate::rewrite::{expand_temporaries, listed};
use crate::survey::Task;

/// How often the plan is made anew, after loops have been rearranged.
const ROUNDS: usize = 8;

/// Makes one launch of each part of the kernel that work-items can share.
pub fn into_launches(draft: &mut Draft) {
    for callee in Vec::from_iter(draft.kernel().callees.iter().map(|callee| callee.name)) {
        let reason = format!("Inline `{callee}`, so that steps can name its loops.");
        _ = draft.take(InlineCallableKernel::new(callee), reason);
    }
    let mut progress = Progress { settled: Vec::new(), waves: Vec::new(), may_distribute: true };
    for _ in 0..ROUNDS {
        if !round(draft, &mut progress).unwrap_or(false) {
            break;
        }
    }
}

/// Plans, and takes the first of these that the plan needs: distribution, other loop orders, barriers.
/// Says whether to plan again.
fn round(draft: &mut Draft, progress: &mut Progress) -> Tried<bool> {
    let survey = draft.survey()?;
    let sequences: Vec<Vec<Plan>> = draft.study(|draft| {
        let planner = Planner { draft, survey: &survey, progress };
        unplaced(&survey).iter().map(|(host, tasks)| planner.sequence(tasks, host)).collect()
    })?;
    let before = draft.kernel().clone();
    let purpose = "Give loops of their own to statements that need different launches.";
    let parted =
        draft.tactic(purpose, |draft| sequences.iter().try_for_each(|it| distribute(draft, it, &[])));
    if parted.is_err() {
        return Ok(std::mem::take(&mut progress.may_distribute));
    } else if !draft.kernel().is_same_as(&before) {
        return Ok(true);
    }
    let count = progress.settled.len();
    sequences.iter().flatten().for_each(|plan| rearrange(draft, plan, progress));
    if progress.settled.len() > count {
        return Ok(true);
    }
    let purpose = "End a launch wherever work-items need one another's results.";
    draft.tactic(purpose, |draft| sequences.iter().try_for_each(|plans| add_barriers(draft, plans)))?;
    sequences.iter().for_each(|plans| explain(draft, plans, &progress.waves));
    Ok(false)
}

fn ids(draft: &Draft, plan: &Plan) -> Vec<Name> {
    statements(draft, plan.launch.survey, &plan.launch.tasks)
}

/// Leaves no loop shared by two of the plans, but for the host's. `renamed` has the copies of those.
fn distribute(draft: &mut Draft, plans: &[Plan], renamed: &[(Name, Name)]) -> Tried {
    let current =
        |iname: &Name| renamed.iter().fold(*iname, |now, (old, new)| if now == *old { *new } else { now });
    let unexpanded = draft.kernel().clone();
    for (at, plan) in plans.iter().enumerate() {
        expand(draft, plan, &plans[at + 1..], &current)?;
    }
    keep_rows(draft, &unexpanded);
    for (at, plan) in plans.iter().enumerate().rev() {
        let (kernel, own) = (draft.kernel().clone(), ids(draft, plan));
        let earlier: Vec<Name> = plans[..at].iter().flat_map(|other| ids(draft, other)).collect();
        let awaits = |id: &Name| {
            kernel.statement(id).is_some_and(|it| own.iter().any(|own| kernel.depends_on(it, own)))
        };
        let overtaking: Vec<Name> = earlier.iter().copied().filter(awaits).collect();
        let result = plan.launch.result();
        if !overtaking.is_empty() {
            let reason = format!("Reorder: these feed later iterations of `{result} = …`, so they go first.");
            draft.take(Reorder::new(Match::ids(&overtaking), Match::ids(&own)), reason)?;
        }

        let host: Vec<Name> = plan.launch.host.iter().map(current).collect();
        let others = inames(&kernel, &earlier);
        let mut shared = inames(&kernel, &own);
        shared.retain(|iname| others.contains(iname) && !host.contains(iname));
        let mut renamed = renamed.to_vec();
        if !shared.is_empty() {
            let reason = format!(
                "Distribute: `{result} = …` gets its own {}, and so its own launch.",
                listed(&shared)
            );
            let within = Some(Match::ids(&own));
            draft.take(DuplicateInames { within, ..DuplicateInames::new(&shared[..]) }, reason)?;
            renamed.extend(inames(&kernel, &own).into_iter().zip(inames(draft.kernel(), &own)));
        }
        // A loop that has yet to move outward cannot be shared out inside.
        if let Way::Host(level, body) = &plan.way
            && own_loops(plan.launch.main, &plan.launch.host).next().is_some_and(|it| it.entry == level.entry)
        {
            distribute(draft, body, &renamed)?;
        }
    }
    Ok(())
}

/// The loops of these statements and of their reductions.
fn inames(kernel: &Kernel, ids: &[Name]) -> Vec<Name> {
    let mut found = Vec::new();
    for iname in ids.iter().filter_map(|id| kernel.statement(id)).flat_map(|it| kernel.all_inames(it)) {
        found.extend((!found.contains(&iname)).then_some(iname));
    }
    found
}

/// Expands the temporaries that a plan hands to later ones within an iteration of the loops that they share.
fn expand(draft: &mut Draft, plan: &Plan, later: &[Plan], current: &dyn Fn(&Name) -> Name) -> Tried {
    let launch = &plan.launch;
    for writer in launch.tasks.iter().filter(|task| task.writes().any(|touch| touch.is_temporary)) {
        let is_reader = |task: &&&Task| {
            writer.writes().any(|own| task.touches.iter().any(|it| it.variable == own.variable))
        };
        for reader in later.iter().flat_map(|other| &other.launch.tasks).filter(is_reader) {
            let shared: Vec<Name> = own_loops(writer, &launch.host)
                .filter(|it| reader.is_in(it))
                .map(|it| current(&it.iname))
                .collect();
            let links = open_links(launch.survey, &[writer, reader], &launch.host)?;
            if !shared.is_empty() && links.iter().any(|link| can_expand(launch.survey, link, &launch.host)) {
                let has = |users: &[&Task], task: &Task| users.iter().any(|user| user.id == task.id);
                expand_temporaries(draft, writer.id, &shared, &|users| {
                    has(users, writer) && has(users, reader)
                })?;
            }
        }
    }
    Ok(())
}

/// Takes the steps that a plan needs before its barriers.
fn rearrange(draft: &mut Draft, plan: &Plan, progress: &mut Progress) {
    let launch = &plan.launch;
    match &plan.way {
        Way::Whole => return,
        Way::Cuts(pivots) => {
            _ = draft.tactic("Set apart the one iteration that all the others touch.", |draft| {
                pivots.apply(draft)
            });
        }
        Way::Waves(waves) => {
            let purpose = "Run the nest in waves of iterations that do not need one another.";
            if let (Ok(wave), Some((iname, link))) =
                (draft.tactic(purpose, |draft| waves.apply(draft)), &launch.obstacle)
            {
                progress.waves.push(wave);
                draft.note(format!("`{iname}` is not parallel as it stands: {link}."));
            }
        }
        Way::Copy(snapshot) => {
            _ = draft.tactic("Keep the old values that the nest overwrites.", |draft| {
                snapshot.apply(draft, launch)
            });
        }
        Way::Host(level, body) => {
            let outer = own_loops(launch.main, &launch.host).take_while(|it| it.entry != level.entry);
            let order: Vec<Name> = [level].into_iter().chain(outer).map(|it| it.iname).collect();
            if order.len() == 1 {
                return body.iter().for_each(|inner| rearrange(draft, inner, progress));
            }
            let reason =
                format!("Interchange: with `{}` outermost, more loops inside it are parallel.", level.iname);
            _ = draft.tactic("Move the sequential loop out to the host.", |draft| {
                expand_temporaries(draft, launch.main.id, &order[1..], &|_| true)?;
                draft.take(PrioritizeLoops::new(&order[..]), reason)
            });
        }
    }
    progress.settled.push(launch.main.id);
}

fn add_barriers(draft: &mut Draft, plans: &[Plan]) -> Tried {
    for (at, plan) in plans.iter().enumerate() {
        match (&plan.way, plans.get(at + 1)) {
            (Way::Host(level, body), _) => {
                add_barriers(draft, body)?;
                if let [only @ Plan { way: Way::Whole, .. }] = &body[..] {
                    let within_inames = Some(only.launch.host.clone().into());
                    let step = AddBarrier {
                        insn_before: Some(ends(draft, only, true)),
                        within_inames,
                        ..AddBarrier::new()
                    };
                    let iname = level.iname;
                    draft.take(step, format!("Each iteration of `{iname}` is a launch of its own."))?;
                }
            }
            (_, Some(next @ Plan { way: Way::Whole, .. })) => {
                let (insn_before, insn_after) =
                    (Some(ends(draft, plan, true)), Some(ends(draft, next, false)));
                let result = next.launch.result();
                let reason = format!(
                    "Start a new launch for `{result}`, since groups cannot wait for one another within one."
                );
                draft.take(AddBarrier { insn_before, insn_after, ..AddBarrier::new() }, reason)?;
            }
            // A loop with a barrier in it ends the launch before it.
            _ => {}
        }
    }
    Ok(())
}

/// The statements of a plan that none of its others follows, or that follow none.
fn ends(draft: &Draft, plan: &Plan, are_last: bool) -> Match {
    let (kernel, all) = (draft.kernel(), ids(draft, plan));
    let follows = |later: &Name, earlier: &Name| {
        kernel.statement(later).is_some_and(|it| it.depends_on.contains(earlier))
    };
    let is_end = |id: &Name| !all.iter().any(|it| if are_last { follows(it, id) } else { follows(id, it) });
    Match::ids(&Vec::from_iter(all.iter().copied().filter(is_end)))
}

fn explain(draft: &mut Draft, plans: &[Plan], waves: &[Name]) {
    for plan in plans {
        let Way::Host(_, body) = &plan.way else { continue };
        if let Some((iname, link)) = plan.launch.obstacle.as_ref().filter(|(iname, _)| !waves.contains(iname))
        {
            draft.note(format!("`{iname}` stays sequential, on the host: {link}."));
        }
        explain(draft, body, waves);
    }
}
