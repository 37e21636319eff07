//! Time tiles for a loop that sweeps over the same data again and again, and wavefronts of tiles for threads.
//!
//! The nests of a sweep are skewed and shifted until no dependence points backwards along a dimension. Tiles over those
//! dimensions may then run outside the time loop. This is Wolf and Lam's permutable band (PLDI 1991).

mod slant;
mod steps;
mod sweep;
mod tiles;

use base::Name;

use self::sweep::Sweep;
use self::tiles::Model;
use super::data::in_units;
use crate::draft::{Draft, Stop, Tried};
use crate::goal::Processor;
use crate::survey::{Level, Survey};

/// How many tilings a search may choose from.
const CHOICES: usize = 4;

pub fn optimize(draft: &mut Draft, processor: Processor) {
    let mut seen: Vec<Name> = Vec::new();
    while let Ok(survey) = draft.survey() {
        let open = survey.tasks.iter().filter(|task| !task.loops.iter().any(|it| draft.is_pinned(it.iname)));
        let Some(time) = open.flat_map(|task| &task.loops).find(|level| !seen.contains(&level.iname)) else {
            return;
        };
        seen.push(time.iname);
        let _ = draft.study(|draft| tile(draft, processor, &survey, time));
    }
}

fn tile(draft: &mut Draft, processor: Processor, survey: &Survey, time: &Level) -> Tried {
    let sweep = Sweep::new(survey, time).ok_or(Stop)?;
    let model = Model::new(survey, &sweep, processor)?;
    let (slants, obstacle) = slant::slants(survey, &sweep)?;
    let plans = model.plans(&slants);
    if plans.is_empty() {
        if let Some(link) = obstacle.filter(|_| sweep.is_pure) {
            draft.note(format!("`{}` is not tiled with the loops inside it: {link}.", time.iname));
        }
        return Err(Stop);
    }
    let plan = &plans[draft.choose(plans.len().min(CHOICES))];
    let purpose = match plan.is_wavefront {
        true => "Tiles along a diagonal do not need each other, so threads can share them.".into(),
        false => format!(
            "Each `{}` sweeps through {}. Take several steps on one piece while it is in the cache.",
            time.iname,
            in_units(sweep.bytes)
        ),
    };
    draft.tactic(purpose, |draft| steps::take(draft, &sweep, &slants, plan))
}
