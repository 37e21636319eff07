//! What is wrong with one kernel whatever its values are: races, and elements that share an address.

use base::Name;
use base::sets::Solved;
use ir::kernel::Kernel;

use crate::decide::Unproved;
use crate::explain::{self, Story};
use crate::overlap::{Overlap, overlaps};
use crate::race::{Race, races};
use crate::refute::{Collision, collision};
use crate::revision::{Revision, Whole};

/// A variable that races or overlaps, or may.
#[derive(Clone, Copy, PartialEq)]
pub struct Hazard {
    pub variable: Name,
    pub is_race: bool,
    pub is_sure: bool,
}

#[derive(Default)]
pub struct Hazards {
    pub all: Vec<Hazard>,
    /// Of the first that is sure and was not `known`.
    pub story: Option<Story>,
    /// Of the first that is not sure.
    pub doubt: Option<Unproved>,
}

/// What is known of a kernel's past.
#[derive(Default)]
pub struct Past<'a> {
    /// From a kernel that has no hazards. Then only what has changed since is looked at.
    pub cleared: Option<&'a Revision<'a>>,
    pub previous: Option<&'a Whole<'a>>,
    pub known: &'a [Hazard],
    /// The kernels, as they were created, that it descends from.
    pub roots: Vec<&'a Kernel>,
}

pub fn hazards(whole: &Whole, past: &Past) -> Solved<Hazards> {
    let mut found = Hazards::default();
    // A race that is found in the region is found again in the whole, whose sizes its witness needs.
    let races = match past.cleared {
        Some(revision) if races(revision.region_after()?)?.is_empty() => Vec::new(),
        _ => races(whole.model()?)?,
    };
    // While anything else races, a run cannot show that the order of atomic updates is to blame.
    let are_all_atomic = races.iter().all(Race::is_atomic);
    for races in races.chunk_by(|a, b| a.write.access.variable == b.write.access.variable) {
        let (model, Race { write, other, .. }) = (whole.model()?, &races[0]);
        let shown = races
            .iter()
            .filter(|it| are_all_atomic || !it.is_atomic())
            .find_map(|race| Some((race, confirmed(whole, race)?)));
        let hazard = Hazard { variable: write.access.variable, is_race: true, is_sure: shown.is_some() };
        match shown {
            Some((race, seen)) if found.story.is_none() && !past.known.contains(&hazard) => {
                found.story =
                    Some(explain::of_race(model, past.previous.and_then(|it| it.model().ok()), race, seen));
            }
            Some(_) => {}
            None => {
                _ = found.doubt.get_or_insert_with(|| {
                    Unproved::new(explain::doubt(model, write.access, Some(other.access)))
                })
            }
        }
        found.all.push(hazard);
    }
    let cleared = past.cleared.map(|it| it.before.scheduled()).transpose()?.map(|it| &it.kernel);
    for Overlap { variable, pair } in overlaps(&past.roots, &whole.scheduled()?.kernel, cleared)? {
        let hazard = Hazard { variable: *variable.first_name(), is_race: false, is_sure: pair.is_some() };
        match pair {
            Some(pair) if found.story.is_none() && !past.known.contains(&hazard) => {
                found.story = Some(explain::of_overlap(whole.model()?, variable, &pair)?);
            }
            Some(_) => {}
            None => {
                let reason =
                    format!("The strides of `{}` are not proved to keep its elements apart.", variable.name);
                found.doubt.get_or_insert(Unproved::new((reason, variable.span)));
            }
        }
        found.all.push(hazard);
    }
    Ok(found)
}

/// `Some` if the race does happen, with the run that shows it if it depends on data. In a kernel that is too large
/// to run, a condition on data is taken to hold for some input.
fn confirmed(whole: &Whole, race: &Race) -> Option<Option<Collision>> {
    if race.is_sure() {
        return Some(None);
    }
    match collision(whole.scheduled().ok()?, whole.model().ok()?, race) {
        Ok(seen) => seen.map(Some),
        Err(_) => race.is_exact().then_some(None),
    }
}
