//! The order of iterations in a loop tree.
//!
//! This is the order of the text and the loops, as if all work-items ran in lockstep. Where a kernel
//! has no race, any two accesses that conflict do run in this order.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Name, Prime};
use ir::kernel::Tag;
use ir::schedule::{Node, group_var, local_var};

/// Where in the loop tree something stands.
#[derive(Clone)]
pub struct TreePlace {
    /// Nodes are numbered in the order of the text.
    pub position: usize,
    /// Outermost first, those of the host included.
    pub loops: Vec<Enclosing>,
    /// The launches before its own, and the loops that the host runs around it.
    pub launch: usize,
    host_depth: usize,
    pub groups: Vec<Name>,
    pub items: Vec<Name>,
    pub grid: Set,
    /// The barriers before it in the text.
    pub barriers: usize,
}

#[derive(Clone, PartialEq)]
pub struct Enclosing {
    pub position: usize,
    pub iname: Name,
    pub tag: Tag,
}

pub struct Barrier {
    pub place: TreePlace,
    /// Its statement, if the script wrote it. Then it orders global memory too.
    pub written: Option<usize>,
}

/// One of the disjoint ways in which an iteration can run before another.
pub struct Precedence {
    /// The depth of the loop that is further on. With none, the text decides.
    pub carrier: Option<usize>,
    pub when: Basic,
}

impl TreePlace {
    /// The place after the whole kernel.
    pub fn last() -> Self {
        let (loops, groups, items) = Default::default();
        let grid = Set::universe();
        Self { position: usize::MAX, loops, launch: 0, host_depth: 0, groups, items, grid, barriers: 0 }
    }

    pub fn hosts(&self) -> &[Enclosing] {
        &self.loops[..self.host_depth]
    }

    /// The loops around both.
    pub fn shared(&self, other: &TreePlace) -> &[Enclosing] {
        &self.loops
            [..self.loops.iter().zip(&other.loops).take_while(|(a, b)| a.position == b.position).count()]
    }

    pub fn axes(&self) -> impl Iterator<Item = &Name> {
        self.groups.iter().chain(&self.items)
    }
}

/// The place of each `wanted` statement, by its index, and the barriers.
pub fn places(body: &[Node], wanted: &dyn Fn(usize) -> bool) -> (Vec<(usize, TreePlace)>, Vec<Barrier>) {
    let here = TreePlace { position: 0, ..TreePlace::last() };
    let mut walk = Walk { wanted, here, launches: 0, statements: Vec::new(), barriers: Vec::new() };
    walk.nodes(body);
    (walk.statements, walk.barriers)
}

struct Walk<'a> {
    wanted: &'a dyn Fn(usize) -> bool,
    here: TreePlace,
    launches: usize,
    statements: Vec<(usize, TreePlace)>,
    barriers: Vec<Barrier>,
}

impl Walk<'_> {
    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            let here = &mut self.here;
            here.position += 1;
            match node {
                Node::Statement(index) if (self.wanted)(*index) => {
                    self.statements.push((*index, here.clone()))
                }
                Node::Statement(_) => {}
                Node::Barrier { written, .. } => {
                    self.barriers.push(Barrier { place: here.clone(), written: *written });
                    here.barriers += 1;
                }
                Node::Loop(inner) => {
                    here.loops.push(Enclosing {
                        position: here.position,
                        iname: inner.iname,
                        tag: inner.tag,
                    });
                    self.nodes(&inner.body);
                    self.here.loops.pop();
                }
                // Statements and barriers stand only in launches, so nothing here needs undoing.
                Node::Launch(launch) => {
                    (here.launch, here.host_depth) = (self.launches, here.loops.len());
                    here.groups = (0..launch.groups.len()).map(group_var).collect();
                    here.items = (0..launch.local.len()).map(local_var).collect();
                    here.grid = launch.grid.clone();
                    self.launches += 1;
                    self.nodes(&launch.body);
                }
            }
        }
    }
}

/// The ways in which an iteration at `first` runs before one at `second`, the most distant first.
/// Each place comes with the prime of its variables.
pub fn levels((first, a): (&TreePlace, Prime), (second, b): (&TreePlace, Prime)) -> Vec<Precedence> {
    let (mut levels, mut equal) = (Vec::new(), Basic::default());
    for (depth, enclosing) in first.shared(second).iter().enumerate() {
        let [x, y] = [a, b].map(|prime| Aff::var(enclosing.iname.primed(prime)));
        levels.push(Precedence { carrier: Some(depth), when: equal.clone().with(Constraint::lt(&x, &y)) });
        equal = equal.with(Constraint::eq(x, y));
    }
    levels.extend((first.position < second.position).then_some(Precedence { carrier: None, when: equal }));
    levels
}
