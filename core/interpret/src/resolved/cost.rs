//! Estimating how much work a run is, without running it.

use base::sets::{Aff, Set};
use ir::schedule::{launches_in, statements_in};

use super::formula::{CounterRange, hull};
use super::{Resolved, ResolvedLoop, ResolvedNode};

/// The iterations assumed of a loop whose bounds are data.
const DATA_DEPENDENT_ITERATIONS: i64 = 8;

impl Resolved<'_> {
    /// The operations of a run, supposing that the middle iteration of each loop is typical.
    pub fn cost(&self) -> u64 {
        let cells = self.memories.iter().map(|memory| memory.placement.size as f64 * memory.width as f64);
        let mut cost: f64 = cells.sum();
        for (_, launch) in launches_in(&self.scheduled.body) {
            for at in statements_in(&launch.body) {
                cost +=
                    self.iterations(at, &launch.grid) * (1 + self.statements[at].instructions.len()) as f64;
            }
        }
        cost as u64
    }

    /// A domain that is too intricate to count is left to the machine's fuel.
    fn iterations(&self, statement: usize, grid: &Set) -> f64 {
        let statement = &self.scheduled.kernel.statements[statement];
        let domain = statement.domain.and(grid).substitute(&|name| (self.sizes)(name).map(Aff::from));
        let mut data = domain.vars();
        data.retain(|name| !statement.inames.contains(name));
        domain.project_out(&data).and_then(|it| it.estimate(DATA_DEPENDENT_ITERATIONS as f64)).unwrap_or(0.0)
    }

    /// The most work-groups along one axis of a launch, at the ends and the middle of the host's loops.
    pub fn most_groups(&self) -> i64 {
        (0..3)
            .map(|share| most_groups(&self.body, &mut vec![0; self.counters.len()], share))
            .fold(0, i64::max)
    }
}

fn typical_range(inner: &ResolvedLoop, counters: &[i64]) -> (i64, i64) {
    let typical = |reach: &CounterRange| match reach.data.as_slice() {
        [] => CounterRange { guard: Default::default(), ..reach.clone() }.at(counters),
        _ => Some((1, DATA_DEPENDENT_ITERATIONS)),
    };
    inner.reaches.iter().filter_map(typical).reduce(hull).unwrap_or_default()
}

/// `share` says how far each loop has got, in halves.
fn most_groups(nodes: &[ResolvedNode], counters: &mut [i64], share: usize) -> i64 {
    let most = |node: &ResolvedNode| match node {
        ResolvedNode::Launch(launch) => launch.group_counts(counters).into_iter().max(),
        ResolvedNode::Loop(host) => {
            let (first, last) = typical_range(host, counters);
            counters[host.counter] = [first, first.midpoint(last), last][share];
            Some(most_groups(&host.body, counters, share))
        }
        _ => None,
    };
    nodes.iter().filter_map(most).max().unwrap_or(0)
}
