//! Following a run from outside: its statement instances, accesses and barriers.

use base::{Name, Span};
use ir::kernel::{Statement, Variable};
use ir::typed::{Place, Term, TermKind};

use crate::resolved::{AXES, Resolved};

/// Is told what a run does, in order.
pub trait Observer {
    /// A statement's domain holds, and its predicates are about to be evaluated.
    fn instance(&mut self, _: &ObservedInstance) {}
    fn access(&mut self, instance: &ObservedInstance, access: &ObservedAccess);
    fn launch(&mut self) {}
    /// The work-items of a group meet. They order their accesses to local memory, and to global if `global`.
    fn barrier(&mut self, _global: bool) {}
}

/// One iteration of one statement.
pub struct ObservedInstance<'a> {
    pub(super) resolved: &'a Resolved<'a>,
    pub(super) counters: &'a [i64],
    /// An index into the scheduled kernel's statements.
    pub statement: usize,
}

pub struct ObservedAccess<'a> {
    /// An index into the scheduled kernel's variables.
    pub variable: usize,
    pub indices: &'a [i64],
    /// The scalars touched. Those of a private or local variable are reused by later work-items or groups.
    pub cells: std::ops::Range<usize>,
    pub is_write: bool,
    pub span: Span,
}

impl ObservedInstance<'_> {
    pub fn source(&self) -> &Statement {
        &self.resolved.scheduled.kernel.statements[self.statement]
    }

    pub fn variable(&self, access: &ObservedAccess) -> &Variable {
        &self.resolved.scheduled.kernel.variables[access.variable]
    }

    /// Whether the access is to the target of an atomic statement. Its other reads are ordinary.
    pub fn is_atomic(&self, access: &ObservedAccess) -> bool {
        let effect = &self.resolved.scheduled.effects[self.statement];
        let Some((target, _)) = effect.stores.last().filter(|_| effect.atomic) else { return false };
        let reads_target = |(_, value): &(Place, Term)| {
            value.any(&|term| matches!(term.kind(), TermKind::Load(read) if read == target && read.span == access.span))
        };
        self.variable(access).name == target.variable
            && (access.is_write || effect.stores.iter().any(reads_target))
    }

    /// The value of a size, or of a loop or hardware axis around the statement.
    pub fn value(&self, name: &Name) -> Option<i64> {
        let counter = self.resolved.counters.iter().position(|counter| counter == name);
        counter.map(|counter| self.counters[counter]).or_else(|| (self.resolved.sizes)(name))
    }

    /// The work-group's position and the work-item's within it.
    pub fn work_item(&self) -> ([i64; AXES], [i64; AXES]) {
        (
            std::array::from_fn(|axis| self.counters[axis]),
            std::array::from_fn(|axis| self.counters[AXES + axis]),
        )
    }

    /// Its inames as the script knows them, with their values.
    pub fn coordinates(&self) -> Vec<(Name, i64)> {
        let coordinates = self.resolved.scheduled.coordinates[self.statement].iter();
        coordinates.filter_map(|(name, aff)| Some((*name, aff.eval(&|name| self.value(name))?))).collect()
    }
}

/// An iteration as messages give it: `i=2, j=0`.
pub fn listed(coordinates: &[(Name, i64)]) -> String {
    coordinates.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
}
