//! Estimating how much work a run is, without running it.

use super::formula::{Reach, hull};
use super::program::{AXES, Node, Program};

/// The iterations assumed of a loop whose bounds are data.
const DATA_DEPENDENT_ITERATIONS: i64 = 8;

impl Program<'_> {
    /// The operations of a run, supposing that the middle iteration of each loop is typical.
    pub fn cost(&self) -> u64 {
        let cells = self.memories.iter().map(|memory| memory.placement.size as f64 * memory.width as f64);
        (cells.sum::<f64>() + self.cost_of(&self.body, &mut vec![0; self.counters.len()])) as u64
    }

    fn cost_of(&self, nodes: &[Node], counters: &mut [i64]) -> f64 {
        let cost = |node: &Node| match node {
            Node::Barrier { .. } => 1.0,
            Node::Statement(at) => 1.0 + self.statements[*at].instructions.len() as f64,
            Node::Loop(inner) => {
                let typical = |reach: &Reach| match reach.data.as_slice() {
                    [] => Reach { guard: Default::default(), ..reach.clone() }.at(counters),
                    _ => Some((1, DATA_DEPENDENT_ITERATIONS)),
                };
                let (first, last) = inner.reaches.iter().filter_map(typical).reduce(hull).unwrap_or_default();
                counters[inner.counter] = first.midpoint(last);
                (last as f64 - first as f64 + 1.0) * self.cost_of(&inner.body, counters)
            }
            Node::Launch(launch) => {
                let groups = launch.group_counts(counters);
                counters[..AXES].copy_from_slice(&groups.map(|count| (count - 1) / 2));
                let items = groups.iter().map(|&count| count as f64).product::<f64>() * launch.items() as f64;
                items * self.cost_of(&launch.body, counters)
            }
        };
        nodes.iter().map(cost).sum()
    }
}
