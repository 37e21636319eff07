//! The order of iterations in a loop tree.
//!
//! This is the order of the text and the loops, as if all work-items ran in lockstep. Where a kernel
//! has no race, any two accesses that conflict do run in this order.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set};
use ir::kernel::Tag;
use ir::schedule::{Node, group_var, local_var};

use crate::model::{Instance, tagged};

/// Where in the loop tree something stands.
#[derive(Clone, PartialEq)]
pub struct Place {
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
}

#[derive(Clone, PartialEq)]
pub struct Enclosing {
    pub position: usize,
    pub iname: Name,
    pub tag: Tag,
}

pub struct Barrier {
    pub place: Place,
    /// The script wrote it, so it orders global memory too.
    pub written: bool,
}

/// One of the disjoint ways in which an iteration can run before another.
pub struct Level {
    /// The depth of the loop that is further on. With none, the text decides.
    pub carrier: Option<usize>,
    pub when: Basic,
}

impl Place {
    /// The place after the whole kernel.
    pub fn last() -> Self {
        let (loops, groups, items) = Default::default();
        Self { position: usize::MAX, loops, launch: 0, host_depth: 0, groups, items, grid: Set::universe() }
    }

    pub fn hosts(&self) -> &[Enclosing] {
        &self.loops[..self.host_depth]
    }

    /// The loops around both.
    pub fn shared(&self, other: &Place) -> &[Enclosing] {
        &self.loops
            [..self.loops.iter().zip(&other.loops).take_while(|(a, b)| a.position == b.position).count()]
    }

    pub fn axes(&self) -> impl Iterator<Item = &Name> {
        self.groups.iter().chain(&self.items)
    }
}

/// The place of each statement, by its index, and the barriers.
pub fn places(body: &[Node]) -> (Vec<(usize, Place)>, Vec<Barrier>) {
    let mut walk = Walk::default();
    walk.nodes(body, &Place::last());
    (walk.statements, walk.barriers)
}

#[derive(Default)]
struct Walk {
    nodes: usize,
    launches: usize,
    statements: Vec<(usize, Place)>,
    barriers: Vec<Barrier>,
}

impl Walk {
    fn nodes(&mut self, nodes: &[Node], around: &Place) {
        for node in nodes {
            self.nodes += 1;
            let mut place = Place { position: self.nodes, ..around.clone() };
            match node {
                Node::Statement(index) => self.statements.push((*index, place)),
                Node::Barrier { written, .. } => {
                    self.barriers.push(Barrier { place, written: written.is_some() })
                }
                Node::Loop(inner) => {
                    place.loops.push(Enclosing { position: self.nodes, iname: inner.iname, tag: inner.tag });
                    self.nodes(&inner.body, &place);
                }
                Node::Launch(launch) => {
                    (place.launch, place.host_depth) = (self.launches, place.loops.len());
                    place.groups = (0..launch.groups.len()).map(group_var).collect();
                    place.items = (0..launch.local.len()).map(local_var).collect();
                    place.grid = launch.grid.clone();
                    self.launches += 1;
                    self.nodes(&launch.body, &place);
                }
            }
        }
    }
}

/// The ways in which an iteration at `first` runs before one at `second`, the most distant first.
/// Each place comes with the tag of its variables.
pub fn levels((first, a): (&Place, &str), (second, b): (&Place, &str)) -> Vec<Level> {
    let (mut levels, mut equal) = (Vec::new(), Basic::default());
    for (depth, enclosing) in first.shared(second).iter().enumerate() {
        let [x, y] = [a, b].map(|tag| Aff::var(tagged(&enclosing.iname, tag)));
        levels.push(Level { carrier: Some(depth), when: equal.clone().with(Constraint::lt(&x, &y)) });
        equal = equal.with(Constraint::eq(x, y));
    }
    levels.extend((first.position < second.position).then_some(Level { carrier: None, when: equal }));
    levels
}

impl Instance<'_> {
    pub fn levels(&self, later: &Instance) -> Vec<Level> {
        levels((&self.site.place, self.tag), (&later.site.place, later.tag))
    }

    pub fn before(&self, later: &Instance) -> Set {
        self.levels(later).into_iter().map(|level| level.when).collect()
    }

    /// Where the two are one statement in one iteration of its loops, though maybe not in one work-item.
    pub fn simultaneous(&self, other: &Instance) -> Set {
        if self.site.place.position != other.site.place.position {
            return Set::empty();
        }
        self.agree(other, self.site.place.loops.iter().map(|enclosing| &enclosing.iname)).into()
    }

    pub fn agree<'a>(&self, other: &Instance, names: impl IntoIterator<Item = &'a Name>) -> Basic {
        names.into_iter().map(|name| Constraint::eq(self.var(name), other.var(name))).collect()
    }

    pub fn differ<'a>(&self, other: &Instance, names: impl IntoIterator<Item = &'a Name>) -> Set {
        unequal(names.into_iter().map(|name| (self.var(name), other.var(name))))
    }

    /// Where the two run in the same launch, in the same iteration of the host's loops.
    pub fn same_launch(&self, other: &Instance) -> Set {
        if self.site.place.launch != other.site.place.launch {
            return Set::empty();
        }
        self.agree(other, self.site.place.hosts().iter().map(|host| &host.iname)).into()
    }
}

/// Where some pair differs.
pub fn unequal(pairs: impl IntoIterator<Item = (Aff, Aff)>) -> Set {
    pairs
        .into_iter()
        .flat_map(|(a, b)| Constraint::eq(a, b).negations())
        .map(|c| Basic::default().with(c))
        .collect()
}
