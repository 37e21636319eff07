//! Declares each private scalar where it is first set, if that will do, instead of at the top.

use std::collections::BTreeSet;

use base::Name;
use base::sorting::Gathering;
use ir::kernel::Space;
use ir::typed::{Index, Place, Term};

use crate::program::{Home, Routine, Stmt};

pub fn declare_late(routine: &mut Routine) {
    let scalars = routine.temporaries.iter().filter(|it| it.space == Space::Private && it.length.is_none());
    let mut scopes = Scopes { late: scalars.map(|scalar| scalar.name).gather(), open: BTreeSet::new() };
    if scopes.late.is_empty() {
        return;
    }
    scopes.visit(&mut routine.body, &mut Scopes::strike_early_uses);
    scopes.visit(&mut routine.body, &mut |_, stmt, is_first| {
        if let (Stmt::Store { place, value, span }, true) = (&*stmt, is_first) {
            *stmt = Stmt::Declare { name: place.variable, value: value.clone(), span: *span };
        }
    });
    for temporary in routine.temporaries.iter_mut().filter(|it| scopes.late.contains(&it.name)) {
        temporary.home = Home::Block;
    }
}

struct Scopes {
    /// Every use of one of these follows a store to the whole of it, in the store's block or within.
    late: BTreeSet<Name>,
    /// Those of `late` that the open blocks have set.
    open: BTreeSet<Name>,
}

impl Scopes {
    /// Visits each statement with whether it is the store that would declare its variable.
    fn visit(&mut self, block: &mut [Stmt], visit: &mut dyn FnMut(&mut Self, &mut Stmt, bool)) {
        let mut opened = Vec::new();
        for stmt in block {
            let first = match stmt {
                Stmt::Store { place, .. } if is_whole(place) && self.is_unset(&place.variable) => {
                    Some(place.variable)
                }
                _ => None,
            };
            visit(self, stmt, first.is_some());
            self.open.extend(first);
            opened.extend(first);
            stmt.blocks_mut().for_each(|inner| self.visit(inner, visit));
        }
        opened.iter().for_each(|name| _ = self.open.remove(name));
    }

    fn is_unset(&self, name: &Name) -> bool {
        self.late.contains(name) && !self.open.contains(name)
    }

    fn strike_early_uses(&mut self, stmt: &mut Stmt, is_first: bool) {
        let mut require = |name: Name| {
            if self.is_unset(&name) {
                self.late.remove(&name);
            }
        };
        for term in stmt.terms() {
            term.walk(&mut |part: &Term| part.name_read().into_iter().for_each(&mut require));
        }
        if let (Some((place, _)), false) = (stmt.stored(), is_first) {
            require(place.variable);
        }
    }
}

fn is_whole(place: &Place) -> bool {
    place.path.is_empty() && !matches!(place.index, Index::Lane { .. })
}
