//! How the work-groups of a launch are dealt out to the threads of a CPU.

use base::Name;
use base::sets::{Basic, Constraint};
use ir::kernel::{Dialect, Tag};
use ir::schedule::{Launch, statements_in};

use super::Lowering;
use crate::program::Dealing;

impl Lowering<'_> {
    /// `None` unless the target has threads and the launch has groups. `host` are the loops around the launch.
    pub(super) fn dealing(&self, launch: &Launch, host: &[Name]) -> Option<Dealing> {
        if self.target.abilities().dialect != Some(Dialect::C) || launch.groups.is_empty() {
            return None;
        }
        let statements =
            statements_in(&launch.body).into_iter().map(|at| &self.scheduled.kernel.statements[at]);
        let mut pieces = statements.flat_map(|statement| statement.domain.pieces());
        Some(match pieces.all(|piece| piece.constraints().iter().all(|it| self.is_even(it, piece, host))) {
            true => Dealing::Blocks,
            false if host.is_empty() => Dealing::OnDemand,
            false => Dealing::InTurn,
        })
    }

    /// Whether a constraint leaves all groups about the same work: it may cut off the last tile, but makes no triangle.
    fn is_even(&self, constraint: &Constraint, piece: &Basic, host: &[Name]) -> bool {
        let (kernel, names) = (&self.scheduled.kernel, constraint.aff.vars());
        let is_group = |name: &Name| matches!(kernel.tag(name), Tag::Group(_));
        let is_short = |name: &Name| piece.bounds(name).upper.iter().any(|last| last.as_constant().is_some());
        let is_from_data = |name: &Name| kernel.variable(name).is_some_and(|it| !it.is_value());
        let Some(group) = names.iter().find(|name| is_group(name)) else {
            return !names.iter().any(is_from_data);
        };
        names.iter().filter(|name| *name != group).all(|name| match kernel.iname(name) {
            None => !is_from_data(name),
            // The grid ends where its groups do, but it may start before them.
            Some(_) if host.contains(name) => {
                constraint.aff.coefficient(group) < 0 && !constraint.is_equality
            }
            Some(iname) => matches!(iname.tag, Tag::Local(_)) || !is_group(name) && is_short(name),
        })
    }
}
