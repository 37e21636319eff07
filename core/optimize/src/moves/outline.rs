//! How the loops of a schedule nest, with each hardware axis as the loop that the script put on it.

use base::Name;
use base::sets::Aff;
use ir::kernel::{Kernel, Tag};
use ir::schedule::{Node, Scheduled, statements_in};

/// A loop, or else a launch, a statement, a barrier or the whole.
pub struct Branch {
    pub iname: Option<Name>,
    /// All that run in it, as indices into the scheduled kernel's statements.
    pub statements: Vec<usize>,
    pub children: Vec<Branch>,
}

impl Branch {
    /// An unrolled loop of one iteration leaves no loop, so it is left out unless its iname is `kept`.
    pub fn outline(written: &Kernel, scheduled: &Scheduled, kept: Name) -> Self {
        let vanishes =
            |iname: Name, tag| tag == Tag::Unroll && iname != kept && length(written, iname) == Some(1);
        Self::around(None, branches(scheduled, &scheduled.body, &vanishes))
    }

    fn around(iname: Option<Name>, children: Vec<Branch>) -> Self {
        let statements = children.iter().flat_map(|child| &child.statements).copied().collect();
        Self { iname, statements, children }
    }

    /// The branch that holds the loop of `iname` around a statement, and that loop.
    pub fn find(&self, iname: Name, statement: usize) -> Option<(&Self, &Self)> {
        let child = self.children.iter().find(|child| child.statements.contains(&statement))?;
        if child.iname == Some(iname) { Some((self, child)) } else { child.find(iname, statement) }
    }

    pub fn depth(&self) -> usize {
        1 + self.children.iter().map(Self::depth).max().unwrap_or(0)
    }
}

fn branches(scheduled: &Scheduled, nodes: &[Node], vanishes: &dyn Fn(Name, Tag) -> bool) -> Vec<Branch> {
    let of = |node: &Node| {
        let children = branches(scheduled, node.body(), vanishes);
        match node {
            Node::Launch(launch) => {
                let inames =
                    launch.axes().rev().filter_map(|(var, tag)| scheduled.iname_on(launch, var, tag));
                let on_axes =
                    inames.fold(children, |inside, (iname, _)| vec![Branch::around(Some(iname), inside)]);
                vec![Branch::around(None, on_axes)]
            }
            Node::Loop(nest) if vanishes(nest.iname, nest.tag) => children,
            Node::Loop(nest) => vec![Branch::around(Some(nest.iname), children)],
            Node::Statement(_) | Node::Barrier { .. } => {
                vec![Branch { iname: None, statements: statements_in(std::slice::from_ref(node)), children }]
            }
        }
    };
    nodes.iter().flat_map(of).collect()
}

/// How many values an iname takes, if a constant bounds them.
pub fn length(kernel: &Kernel, iname: Name) -> Option<i64> {
    let range = kernel.range_of(&[iname], &[]).ok()??.and(&kernel.assumptions.clone().into());
    let value = Aff::var(iname);
    range.max(&value).ok()??.checked_sub(range.min(&value).ok()??)?.checked_add(1)
}
