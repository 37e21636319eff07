//! Where launches and barriers happen.

use base::Name;
use base::sets::{Set, Solved};
use ir::kernel::Kernel;
use ir::schedule::{Launch, Node, statements_in};

/// A launch, or a barrier in one.
pub struct Meeting<'k> {
    pub is_launch: bool,
    pub launch: &'k Launch,
    /// The sequential loops around it.
    pub loops: Vec<Name>,
    /// What the innermost of them holds.
    body: &'k [Node],
}

pub fn meetings(body: &[Node]) -> Vec<Meeting<'_>> {
    let mut found = Vec::new();
    collect(body, None, &[], body, &mut found);
    found
}

fn collect<'k>(
    nodes: &'k [Node],
    launch: Option<&'k Launch>,
    loops: &[Name],
    body: &'k [Node],
    found: &mut Vec<Meeting<'k>>,
) {
    for node in nodes {
        let meeting = |is_launch, launch| Meeting { is_launch, launch, loops: loops.to_vec(), body };
        match node {
            Node::Launch(inner) => {
                found.push(meeting(true, inner));
                collect(&inner.body, Some(inner), loops, body, found);
            }
            Node::Loop(inner) => {
                collect(&inner.body, launch, &[loops, &[inner.iname]].concat(), &inner.body, found);
            }
            Node::Barrier { .. } => found.extend(launch.map(|launch| meeting(false, launch))),
            Node::Statement(_) => {}
        }
    }
}

impl Meeting<'_> {
    /// The values of its loops, and of the variables `kept`, at which some statement in the innermost loop runs.
    pub fn iterations(&self, kernel: &Kernel, kept: &[Name]) -> Solved<Set> {
        if self.loops.is_empty() {
            return Ok(Set::universe());
        }
        let mut all = Set::empty();
        for statement in statements_in(self.body).into_iter().map(|at| &kernel.statements[at]) {
            let mut inner = statement.inames.clone();
            inner.retain(|iname| !self.loops.contains(iname) && !kept.contains(iname));
            all = super::footprint::joined(kernel, &all, &statement.domain.project_out(&inner)?)?;
        }
        Ok(all)
    }
}
