//! Loop distribution, with the scalar expansion that it needs.

use base::Name;
use base::sets::Aff;
use ir::notation::Match;
use ir::step::{DuplicateInames, PrivatizeTemporariesWithInames, RenameTemporary};

use super::listed;
use crate::draft::{Draft, Stop, Tried};
use crate::goal::Machine;
use crate::survey::{Survey, Task};

/// Leaves the loops `inames` to the statements in `inner`, and gives all others copies. `kept` is one of the former.
pub fn distribute(draft: &mut Draft, kept: Name, inames: &[Name], inner: Name) -> Tried {
    let survey = draft.survey()?;
    let is_stranger =
        |task: &&Task| task.level(inner).is_none() && inames.iter().any(|it| task.level(*it).is_some());
    let strangers: Vec<&Task> = survey.tasks.iter().filter(is_stranger).collect();
    let Some(first) = strangers.first().and_then(|task| task.writes().next()) else { return Ok(()) };
    let ids: Vec<Name> = strangers.iter().map(|task| task.id).collect();
    expand_temporaries(draft, kept, inames, &|users| users.iter().any(|user| ids.contains(&user.id)))?;

    let shared = inames.iter().filter(|it| strangers.iter().any(|task| task.level(**it).is_some()));
    let shared: Vec<Name> = shared.copied().collect();
    let within = if ids.len() > 2 { Match::outside(inner) } else { Match::ids(&ids) };
    let others = if ids.len() > 1 { " and the rest get" } else { " gets" };
    let reason = format!(
        "Distribute: `{} = …`{others} a separate {}, so that `{inner}` can move outward.",
        first.variable,
        listed(&shared)
    );
    draft.take(DuplicateInames { within: Some(within), ..DuplicateInames::new(shared) }, reason)
}

/// Gives the iterations of `inames` copies of the temporaries that they fill anew around the statement `kept`.
/// `is_needed` is asked of the statements that share one's values.
pub fn expand_temporaries(
    draft: &mut Draft,
    kept: Name,
    inames: &[Name],
    is_needed: &dyn Fn(&[&Task]) -> bool,
) -> Tried {
    expand(draft, kept, inames, &|users, _| is_needed(users))
}

/// The scheduler gives lanes their copies of a temporary by itself, unless another nest uses it too. This expands those.
pub fn expand_for_lanes(draft: &mut Draft, kept: Name, lanes: &[Name]) -> Tried {
    expand(draft, kept, lanes, &|_, is_used_elsewhere| is_used_elsewhere)
}

fn expand(
    draft: &mut Draft,
    kept: Name,
    inames: &[Name],
    is_needed: &dyn Fn(&[&Task], bool) -> bool,
) -> Tried {
    let survey = draft.survey()?;
    let task = survey.task(kept).ok_or(Stop)?;
    let mut wanted: Vec<(Vec<Name>, Vec<Name>)> = Vec::new();
    for (variable, reusing) in reuses(&survey, task, inames)? {
        let uses = |task: &&Task| task.touches.iter().any(|touch| touch.variable == variable);
        let home = reusing.last().and_then(|iname| task.level(*iname)).ok_or(Stop)?;
        let (users, elsewhere): (Vec<&Task>, Vec<&Task>) =
            survey.tasks.iter().filter(uses).partition(|user| user.is_in(home));
        if !is_needed(&users, !elsewhere.is_empty()) {
            continue;
        }
        let mut name = variable;
        if !elsewhere.is_empty() {
            name = draft.kernel().fresh_name(&variable);
            let ids: Vec<Name> = users.iter().map(|user| user.id).collect();
            let reason = format!("Rename: this nest's `{variable}` has nothing to do with the others'.");
            let is_entered_once = elsewhere.iter().all(|user| user.level(home.iname).is_none());
            let within = if is_entered_once { Match::inside(home.iname) } else { Match::ids(&ids) };
            draft.take(RenameTemporary::new(variable, name, within), reason)?;
        }
        match wanted.iter_mut().find(|(loops, _)| *loops == reusing) {
            Some((_, names)) => names.push(name),
            None => wanted.push((reusing, vec![name])),
        }
    }
    for (loops, names) in wanted {
        // Copies along two long loops take as much memory as the data, which only a GPU's many work-items repay.
        let long = loops.iter().filter(|iname| task.domain.max(&Aff::var(**iname)) == Ok(None));
        if long.count() > 1 && draft.goal.machine != Machine::Gpu {
            return Err(Stop);
        }
        // The step lays its axes out in alphabetical order, and the innermost loop must get the last.
        for run in loops.chunk_by(|a, b| a.as_str() < b.as_str()) {
            let only_var_names = Some(names.clone().into());
            let reason =
                format!("Expand: each iteration of {} gets its own {}.", listed(run), listed(&names));
            let step = PrivatizeTemporariesWithInames::new(run);
            draft.take(PrivatizeTemporariesWithInames { only_var_names, ..step }, reason)?;
        }
    }
    Ok(())
}

/// The temporaries that some of `inames` fill anew in each iteration, each with those loops, outermost first.
fn reuses(survey: &Survey, task: &Task, inames: &[Name]) -> Tried<Vec<(Name, Vec<Name>)>> {
    let levels: Vec<_> = task.loops.iter().filter(|level| inames.contains(&level.iname)).collect();
    let inside = survey.inside(levels.first().ok_or(Stop)?);
    if !inside.iter().flat_map(|task| task.writes()).any(|touch| touch.is_temporary) {
        return Ok(Vec::new());
    }
    let (links, mut found) = (survey.links(&inside)?, Vec::<(Name, Vec<Name>)>::new());
    for level in levels {
        for link in links.iter().filter(|link| link.is_reuse && link.carrier == Some(level.iname)) {
            match found.iter_mut().find(|(variable, _)| *variable == link.variable) {
                Some((_, loops)) if loops.contains(&level.iname) => {}
                Some((_, loops)) => loops.push(level.iname),
                None => found.push((link.variable, vec![level.iname])),
            }
        }
    }
    Ok(found)
}
