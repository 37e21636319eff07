//! Index-set splitting around a pivot, as in elimination and in shortest paths.
//!
//! There a loop is sequential only because of the one iteration in which it meets a loop of the host.

use base::Name;
use base::sets::Aff;
use ir::kernel::Expr;
use ir::step::SplitRange;

use super::launch::{Launch, START, iterations, launch_time};
use crate::draft::{Draft, Tried};
use crate::survey::{Distance, Level, Link};

/// Each cut triples the statements.
const MAX_CUTS: usize = 2;

pub struct Pivots {
    /// Loops, outermost first, each with the host's loop at whose value it is cut.
    cuts: Vec<(Level, Name)>,
    /// About how many nanoseconds all the parts take.
    pub time: f64,
}

impl Pivots {
    pub fn find(launch: &Launch) -> Option<Self> {
        let cut = |level: &Level| {
            let carried =
                || launch.links.iter().filter(|link| link.carrier == Some(level.iname) && !link.is_reuse);
            let meets = |link: &Link, pivot: Name| {
                [&link.source, &link.sink]
                    .iter()
                    .any(|end| link.range(&(end.var(level.iname) - end.var(pivot))) == Distance::ZERO)
            };
            let pivot = launch.host.iter().find(|pivot| carried().all(|link| meets(link, **pivot)))?;
            let is_needed = carried().next().is_some() && launch.tasks.iter().all(|task| task.is_in(level));
            is_needed.then_some((*level, *pivot))
        };
        let cuts: Vec<(Level, Name)> = launch.serial.iter().filter_map(cut).take(MAX_CUTS).collect();
        let chain = iterations(&launch.serial) / iterations(cuts.iter().map(|(level, _)| level));
        let parts = 3.0_f64.powi(cuts.len() as i32);
        let time = launch_time(launch.runs(), parts * chain) + (parts - 1.0) * START;
        (!cuts.is_empty()).then_some(Self { cuts, time })
    }

    /// Inner loops go first, since a cut copies the loops inside it.
    pub fn apply(&self, draft: &mut Draft) -> Tried {
        for &(Level { iname, .. }, pivot) in self.cuts.iter().rev() {
            let parts = [
                (
                    "after",
                    1,
                    format!(
                        "Cut `{iname}` after `{pivot}`: its dependences all start or end at `{iname} = {pivot}`."
                    ),
                ),
                (
                    "pivot",
                    0,
                    format!("With that iteration by itself, what is left of `{iname}` is parallel."),
                ),
            ];
            for (ending, past, reason) in parts {
                let (new_iname, at) =
                    (Some(draft.name(iname, ending).into()), Expr::from(&(Aff::var(pivot) + past)));
                draft.take(SplitRange { new_iname, ..SplitRange::new(iname, at) }, reason)?;
            }
        }
        Ok(())
    }
}
