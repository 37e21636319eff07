//! Finds the private scalars that can be declared where they are first set, instead of at the top.

use std::collections::BTreeSet;

use base::Name;
use ir::kernel::Space;
use ir::typed::{Index, Place};

use crate::emit::prepare::visit_reads;
use crate::lower::{Launch, Stmt};

#[derive(Default)]
pub(super) struct Scopes {
    /// Every use of one of these follows a store to the whole of it, in the store's block or within.
    late: BTreeSet<Name>,
    /// Those of `late` that are declared in the open blocks.
    open: Vec<Name>,
}

impl Scopes {
    pub fn of(launch: &Launch) -> Self {
        let scalars =
            launch.temporaries.iter().filter(|it| it.space == Space::Private && it.length.is_none());
        let mut scopes = Self { late: scalars.map(|memory| memory.name).collect(), open: Vec::new() };
        scopes.check(&launch.body);
        scopes
    }

    pub fn is_late(&self, name: &Name) -> bool {
        self.late.contains(name)
    }

    /// Whether a store to `place` here is also its declaration.
    pub fn declares(&mut self, place: &Place) -> bool {
        let whole = place.path.is_empty() && !matches!(place.index, Index::Lane { .. });
        let first = whole && self.is_late(&place.variable) && !self.open.contains(&place.variable);
        if first {
            self.open.push(place.variable);
        }
        first
    }

    /// Starts a block, and gives what [`Self::leave`] needs to end it.
    pub fn enter(&self) -> usize {
        self.open.len()
    }

    pub fn leave(&mut self, entered: usize) {
        self.open.truncate(entered);
    }

    fn check(&mut self, block: &[Stmt]) {
        let entered = self.enter();
        for stmt in block {
            for term in stmt.terms() {
                visit_reads(term, &mut |name| self.require(name));
            }
            if let Stmt::Store { place, .. } = stmt
                && !self.declares(place)
            {
                self.require(&place.variable);
            }
            stmt.blocks().into_iter().for_each(|inner| self.check(inner));
        }
        self.leave(entered);
    }

    fn require(&mut self, name: &Name) {
        if self.is_late(name) && !self.open.contains(name) {
            self.late.remove(name);
        }
    }
}
