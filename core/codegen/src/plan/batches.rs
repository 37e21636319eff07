//! How many dispatches go to a GPU at a time. A system resets a GPU that one submission holds for about 2 s.

use std::collections::BTreeMap;

use base::Name;
use ir::typed::{Interval, Known};

use super::{Dispatch, Plan};
use crate::program::Stmt;

/// The statements that a batch may run one after another, which take a slow GPU some tens of milliseconds.
const BATCH_STEPS: u64 = 1 << 20;
const BATCH_SECONDS: f64 = 0.02;
const BATCH_DISPATCHES: u64 = 256;
/// The work-items that even a small GPU runs side by side.
const LANES: u64 = 256;

impl Plan {
    /// The dispatches of `repeats` runs, in order, as indices into [`Plan::dispatches`]. A long dispatch has a
    /// batch to itself. If one run is known to take these `seconds`, a fast device gets longer batches.
    pub fn batches(&self, repeats: u32, seconds: Option<f64>) -> impl Iterator<Item = Vec<usize>> + '_ {
        let whole = self.dispatches.iter().map(|dispatch| self.weight(dispatch)).fold(0, u64::saturating_add);
        let paced = seconds.map_or(0, |seconds| (BATCH_SECONDS / seconds) as u64).saturating_mul(whole);
        let mut waiting = (0..repeats).flat_map(|_| 0..self.dispatches.len()).peekable();
        std::iter::from_fn(move || {
            let mut batch = vec![waiting.next()?];
            let (mut total, mut count) = (self.weight(&self.dispatches[batch[0]]), 1);
            while let Some(next) = waiting.next_if(|&next| {
                (total, count) = (total.saturating_add(self.weight(&self.dispatches[next])), count + 1);
                total <= BATCH_STEPS.max(paced) && count <= BATCH_DISPATCHES
            }) {
                batch.push(next);
            }
            Some(batch)
        })
    }

    fn weight(&self, dispatch: &Dispatch) -> u64 {
        let launch = &self.launches[dispatch.launch];
        let counts = dispatch.groups.into_iter().chain(launch.local);
        let items = counts.fold(1, |items: u64, count| items.saturating_mul(count.into()));
        launch.steps.saturating_mul(items.div_ceil(LANES)).max(BATCH_STEPS / BATCH_DISPATCHES)
    }
}

/// The most statements that a work-item runs. A loop whose bounds are data counts as very long.
pub(super) fn steps(body: &[Stmt], known: Known, loops: &mut BTreeMap<Name, Interval>) -> u64 {
    let of = |stmt: &Stmt| match stmt {
        Stmt::For { var, start, end, step, body, .. } => {
            let [first, last] = [start, end]
                .map(|bound| bound.range(&|name| loops.get(name).copied().or_else(|| known(name))));
            let (first, last) = (first.unwrap_or_default().0, last.unwrap_or_default().1);
            loops.insert(*var, (first, last.max(first)));
            let turns = ((last - first).max(0) as u64).div_ceil((*step).into());
            turns.saturating_mul(steps(body, known, loops))
        }
        Stmt::If { then, otherwise, .. } => steps(then, known, loops).max(steps(otherwise, known, loops)),
        _ => 1,
    };
    body.iter().map(of).fold(0, u64::saturating_add)
}
