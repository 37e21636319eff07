//! One statement: its predicates and its stores.

use base::sets::Basic;
use base::{Name, Result};
use ir::kernel::{Dialect, Space};
use ir::schedule::group_var;
use ir::typed::{Place, Term, TermKind};

use super::Lowering;
use super::fault_tests::Tester;
use super::flatten::Wrap;
use crate::program::Stmt;
use crate::terms::integer::truth;

impl Lowering<'_> {
    pub(super) fn statement(&self, at: usize, known: &Basic) -> Result<Vec<Stmt>> {
        let (effect, span) = (&self.effects[at], self.scheduled.kernel.statements[at].span);
        let flattener = self.flattener(Some(at), known);
        let tester = Tester::new(self, &flattener, at);
        let flat = |(place, value): &(Place, Term)| {
            Ok((flattener.place(place)?, flattener.term(value, Wrap::Formulas)?))
        };
        let mut stores: Vec<(Place, Term)> = effect.stores.iter().map(flat).collect::<Result<_>>()?;
        let condition = factor_condition(&mut stores);

        let mut body = Vec::new();
        match stores.as_slice() {
            [holder @ .., (place, value)] if effect.atomic && self.is_shared(&place.variable) => {
                let result = holder.first().map(|_| self.next_value());
                let update = with_old(value, place, Stmt::old());
                body.push(Stmt::Atomic { value: update, place: place.clone(), result, span });
                for ((holder, old), name) in holder.iter().zip(result) {
                    body.push(Stmt::Store { place: holder.clone(), value: with_old(old, place, name), span });
                }
            }
            _ => {
                // All the values are those from before the first store.
                let is_stale = |at: usize, term: &Term| {
                    stores[..at].iter().any(|(place, _)| term.loads(&place.variable))
                };
                let mut later = Vec::new();
                for (at, (place, value)) in stores.iter().enumerate() {
                    let mut early = |term: &Term| {
                        if !is_stale(at, term) {
                            return term.clone();
                        }
                        let name = self.next_value();
                        body.push(Stmt::Let { name, value: term.clone(), span });
                        Term::new(TermKind::Var(name), term.dtype.clone(), term.span)
                    };
                    later.push(Stmt::Store { place: place.map(&mut early), value: early(value), span });
                }
                body.extend(later);
            }
        }
        let mut tests = tester.as_ref().map_or(Ok(Vec::new()), |tester| tester.stores(effect))?;
        tests.extend(Stmt::when(condition, body, span));
        effect.predicates.iter().filter(|it| !self.has_passed(it)).try_rfold(tests, |body, predicate| {
            let mut tests = tester.as_ref().map_or(Ok(Vec::new()), |tester| tester.term(predicate))?;
            tests.extend(Stmt::when(
                flattener.term(predicate, Wrap::Formulas)?,
                body,
                predicate.span.or(span),
            ));
            Ok(tests)
        })
    }

    /// Names a value that waits to be stored. An outline has no other constants.
    pub(super) fn next_value(&self) -> Name {
        self.numbering.fresh("next")
    }

    /// Whether work-items that run at the same time can reach the variable.
    fn is_shared(&self, name: &Name) -> bool {
        let can = self.target.abilities();
        match self.variables.space(name) {
            Some(Space::Global) if can.dialect == Some(Dialect::C) => {
                self.grid.vars().contains(&group_var(0))
            }
            Some(Space::Global | Space::Local) => can.has_groups,
            Some(Space::Private) | None => false,
        }
    }
}

/// Several stores that all keep their old values unless one condition holds, as in argmax, become
/// plain stores under that condition.
fn factor_condition(stores: &mut Vec<(Place, Term)>) -> Term {
    let conditional = |(place, value): &(Place, Term)| match value.kind() {
        TermKind::If { condition, then, otherwise } if matches!(otherwise.kind(), TermKind::Load(old) if old == place) => {
            Some((condition.clone(), (place.clone(), then.clone())))
        }
        _ => None,
    };
    let parts: Option<(Vec<Term>, Vec<_>)> = stores.iter().map(conditional).collect();
    match parts {
        Some((conditions, plain))
            if plain.len() > 1 && conditions.iter().all(|other| *other == conditions[0]) =>
        {
            *stores = plain;
            conditions[0].clone()
        }
        _ => truth(true),
    }
}

fn with_old(value: &Term, place: &Place, name: Name) -> Term {
    match value.kind() {
        TermKind::Load(loaded) if loaded == place => {
            Term::new(TermKind::Var(name), value.dtype.clone(), value.span)
        }
        _ => value.map(&mut |child| with_old(child, place, name)),
    }
}
