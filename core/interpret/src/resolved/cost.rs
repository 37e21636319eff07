//! Estimating how much work a run is, without running it.

use super::formula::{CounterRange, hull};
use super::{AXES, Resolved, ResolvedLoop, ResolvedNode};

/// The iterations assumed of a loop whose bounds are data.
const DATA_DEPENDENT_ITERATIONS: i64 = 8;

impl Resolved<'_> {
    /// The operations of a run, supposing that the middle iteration of each loop is typical.
    pub fn cost(&self) -> u64 {
        let cells = self.memories.iter().map(|memory| memory.placement.size as f64 * memory.width as f64);
        (cells.sum::<f64>() + self.cost_of(&self.body, &mut vec![0; self.counters.len()])) as u64
    }

    /// The most work-groups along one axis of a launch, at the ends and the middle of the host's loops.
    pub fn most_groups(&self) -> i64 {
        (0..3)
            .map(|share| most_groups(&self.body, &mut vec![0; self.counters.len()], share))
            .fold(0, i64::max)
    }

    fn cost_of(&self, nodes: &[ResolvedNode], counters: &mut [i64]) -> f64 {
        let cost = |node: &ResolvedNode| match node {
            ResolvedNode::Barrier { .. } => 1.0,
            ResolvedNode::Statement(at) => 1.0 + self.statements[*at].instructions.len() as f64,
            ResolvedNode::Loop(inner) => {
                let (first, last) = typical_range(inner, counters);
                counters[inner.counter] = first.midpoint(last);
                (last as f64 - first as f64 + 1.0) * self.cost_of(&inner.body, counters)
            }
            ResolvedNode::Launch(launch) => {
                let groups = launch.group_counts(counters);
                counters[..AXES].copy_from_slice(&groups.map(|count| (count - 1) / 2));
                let items = groups.iter().map(|&count| count as f64).product::<f64>() * launch.items() as f64;
                items * self.cost_of(&launch.body, counters)
            }
        };
        nodes.iter().map(cost).sum()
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
