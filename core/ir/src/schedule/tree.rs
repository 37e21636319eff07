//! The scheduled kernel, which lowering, analysis and the interpreter all start from.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use base::sets::{Aff, Set};
use base::sorting::Sorting;
use base::{Diagnostic, Name, Span, budget};

use super::chain::Chain;
use super::effects::EffectCosts;
use crate::kernel::{Kernel, Role, Tag};
use crate::typed::Effect;

#[derive(Clone, Debug)]
pub struct Scheduled {
    /// The kernel made plain. It has no rules, reductions or callees. Every variable has a type and the
    /// lengths of all its axes; an unknown length has become an int32 value argument, `a.len0`. Every
    /// temporary has an address space; a private one has a copy for each lane, and those that share
    /// storage are one array.
    ///
    /// Inames on hardware axes have been replaced by [`group_var`] and [`local_var`], in domains and origins
    /// too. A statement's `inames` are the variables around it: host loops, all its launch's axes, loops.
    /// A statement whose domain leaves an axis free runs at every position of the launch's `grid`.
    pub kernel: Kernel,
    /// For each of the kernel's statements.
    pub effects: Vec<Arc<Effect>>,
    pub(super) effect_costs: EffectCosts,
    /// For each statement, its inames as the script knows them, in terms of the variables around it.
    pub coordinates: Vec<Vec<(Name, Aff)>>,
    /// The value arguments that stand for unknown lengths, each with its array and axis.
    pub data_lengths: BTreeMap<Name, (Name, usize)>,
    /// Launches, and loops that the host runs around launches. Each assignment occurs once in the tree.
    pub body: Vec<Node>,
    /// Launches that a device may run as one, with the same result.
    pub chain: Option<Chain>,
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub enum Node {
    Launch(Launch),
    Loop(Loop),
    /// An index into the kernel's statements. It runs if its domain holds at this point of the loops.
    Statement(usize),
    /// A barrier for the work-items of one group, all of which reach it. It orders local memory, and
    /// global memory as well if the script wrote it, in which case `written` is that statement.
    Barrier {
        written: Option<usize>,
        /// Only shuffled temporaries need it, and so only the work-items of each subgroup need wait for each other.
        is_narrow: bool,
        span: Span,
    },
}

/// Runs upwards through every value at which some statement inside may run.
#[derive(Clone, Debug)]
pub struct Loop {
    pub iname: Name,
    pub tag: Tag,
    pub slabs: (u32, u32),
    pub body: Vec<Node>,
    pub span: Span,
}

/// Private temporaries last for one work-item of a launch, and local ones for one group.
#[derive(Clone, Debug)]
pub struct Launch {
    pub name: Name,
    pub groups: Vec<GroupAxis>,
    /// The size of a work-group along each axis.
    pub local: Vec<u32>,
    /// The positions that run: a condition on the axes' variables, value arguments and host loops.
    pub grid: Set,
    pub body: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct GroupAxis {
    /// The number of groups: the largest of the least of each list, or none if that is negative.
    pub extent: Vec<Vec<Aff>>,
    pub slabs: (u32, u32),
}

/// Whichever stage asks first must not pay for these, so they are made in a stage of their own.
static AXES: LazyLock<[[Name; 3]; 2]> = LazyLock::new(|| {
    budget::in_parts("naming the axes", || {
        [["g.0", "g.1", "g.2"], ["l.0", "l.1", "l.2"]].map(|it| it.map(Name::new))
    })
});

/// The variable that counts work-groups along an axis, from 0: `g.0`.
pub fn group_var(axis: usize) -> Name {
    AXES[0][axis]
}

/// The variable that counts a group's work-items along an axis, from 0: `l.0`.
pub fn local_var(axis: usize) -> Name {
    AXES[1][axis]
}

impl Scheduled {
    /// The iname on one of a launch's [axes](Launch::axes), and its value at position 0. The script's own statements
    /// count before fetches.
    pub fn iname_on(&self, launch: &Launch, var: Name, tag: Tag) -> Option<(Name, Aff)> {
        let mut statements = statements_in(&launch.body);
        statements.order_by_key(|&index| self.kernel.statements[index].role == Role::Staging);
        let mut coordinates = statements.iter().flat_map(|&index| &self.coordinates[index]);
        let (iname, value) = coordinates.find(|(iname, _)| self.kernel.tag(iname) == tag)?;
        Some((*iname, value.clone() - Aff::var(var)))
    }
}

impl Launch {
    /// The variable and the tag of each axis, in the order of loops: groups outside work-items, and axis 0 inside.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (Name, Tag)> {
        let groups = (0..self.groups.len()).rev().map(|axis| (group_var(axis), Tag::Group(axis as u8)));
        groups.chain((0..self.local.len()).rev().map(|axis| (local_var(axis), Tag::Local(axis as u8))))
    }
}

impl Node {
    pub fn body(&self) -> &[Node] {
        match self {
            Node::Launch(Launch { body, .. }) | Node::Loop(Loop { body, .. }) => body,
            Node::Statement(_) | Node::Barrier { .. } => &[],
        }
    }

    pub fn has_barrier(&self) -> bool {
        matches!(self, Node::Barrier { .. }) || self.body().iter().any(Node::has_barrier)
    }
}

/// The statements in these nodes in their order, with the barriers that the script wrote.
pub fn statements_in(nodes: &[Node]) -> Vec<usize> {
    let of = |node: &Node| match node {
        Node::Statement(at) | Node::Barrier { written: Some(at), .. } => vec![*at],
        _ => statements_in(node.body()),
    };
    nodes.iter().flat_map(of).collect()
}

/// Each launch, with the host's loops around it.
pub fn launches_in(nodes: &[Node]) -> Vec<(Vec<Name>, &Launch)> {
    let mut launches = Vec::new();
    for node in nodes {
        match node {
            Node::Launch(launch) => launches.push((Vec::new(), launch)),
            Node::Loop(host) => {
                let inside = launches_in(&host.body).into_iter();
                launches.extend(inside.map(|(loops, launch)| ([vec![host.iname], loops].concat(), launch)));
            }
            _ => {}
        }
    }
    launches
}

/// Visits each launch, with the host's loops around it.
pub(super) fn each_launch<E>(
    nodes: &mut [Node],
    around: &[Name],
    visit: &mut impl FnMut(&[Name], &mut Launch) -> Result<(), E>,
) -> Result<(), E> {
    nodes.iter_mut().try_for_each(|node| match node {
        Node::Launch(launch) => visit(around, launch),
        Node::Loop(host) => {
            each_launch(&mut host.body, &[around, std::slice::from_ref(&host.iname)].concat(), visit)
        }
        _ => Ok(()),
    })
}
