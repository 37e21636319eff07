//! One statement: flat indices, its predicates and its stores.

use super::Lowering;
use super::formula::{Facts, to_aff};
use super::integer::{Sum, add, folded, int, math, times, truth};
use super::program::Stmt;
use crate::diagnostic::Result;
use crate::kernel::{BinaryOp, Dtype, Expr, Space};
use crate::sets::{Aff, Atom, Basic};
use crate::typed::{Index, Math, Place, Term, TermKind};
use crate::{Diagnostic, Name};

impl Lowering<'_> {
    pub(super) fn statement(&self, at: usize, known: &Basic) -> Result<Vec<Stmt>> {
        let (effect, span) = (&self.scheduled.effects[at], self.scheduled.kernel.statements[at].span);
        let flattener = Flattener {
            facts: self.facts(known),
            unproved: self.unproved.get(at).map_or(&[], Vec::as_slice),
        };
        let flat = |(place, value): &(Place, Term)| Ok((flattener.place(place)?, flattener.term(value)?));
        let mut stores: Vec<(Place, Term)> = effect.stores.iter().map(flat).collect::<Result<_>>()?;
        let condition = factor_condition(&mut stores);

        let mut body = Vec::new();
        match stores.as_slice() {
            [(place, value)] if effect.atomic && self.is_shared(&place.variable) => {
                let old = self.fresh("old");
                body.push(Stmt::Atomic {
                    value: with_old(value, place, &old),
                    place: place.clone(),
                    old,
                    span,
                });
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
                        let name = self.fresh("next");
                        body.push(Stmt::Let { name: name.clone(), value: term.clone(), span });
                        Term::new(TermKind::Var(name), term.dtype.clone(), term.span)
                    };
                    later.push(Stmt::Store { place: place.map(&mut early), value: early(value), span });
                }
                body.extend(later);
            }
        }
        let body = Stmt::when(condition, body, span);
        effect.predicates.iter().try_rfold(body, |body, predicate| {
            Ok(Stmt::when(flattener.term(predicate)?, body, predicate.span.or(span)))
        })
    }

    /// Whether work-items that run at the same time can reach the variable.
    fn is_shared(&self, name: &Name) -> bool {
        !self.target.is_cpu()
            && self.scheduled.kernel.variable(name).is_some_and(|variable| variable.space() != Space::Private)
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

fn with_old(value: &Term, place: &Place, old: &Name) -> Term {
    match value.kind() {
        TermKind::Load(loaded) if loaded == place => {
            Term::new(TermKind::Var(old.clone()), value.dtype.clone(), value.span)
        }
        _ => value.map(&mut |child| with_old(child, place, old)),
    }
}

/// The offset as one affine function, if the strides are constants and any quotients and remainders cancel.
fn affine_offset(strides: &[Expr], indices: &[Term]) -> Option<Aff> {
    let add = |sum: Aff, (stride, index): (&Expr, _)| Some(sum + to_aff(index)? * stride.as_int()?);
    let offset = strides.iter().zip(indices).try_fold(Aff::default(), add)?;
    offset.terms().iter().all(|(atom, _)| matches!(atom, Atom::Var(_))).then_some(offset)
}

struct Flattener<'a> {
    facts: Facts<'a>,
    /// The variables whose indices are to be clamped.
    unproved: &'a [Name],
}

impl Flattener<'_> {
    fn term(&self, term: &Term) -> Result<Term> {
        if let TermKind::Load(place) = term.kind() {
            return Ok(Term::new(TermKind::Load(self.place(place)?), term.dtype.clone(), term.span));
        }
        let mut failure = None;
        let mapped = term.map(&mut |child| {
            self.term(child).unwrap_or_else(|error| (failure = Some(error), child.clone()).1)
        });
        if let Some(error) = failure {
            return Err(error);
        }
        Ok(match mapped.kind() {
            TermKind::Binary(op @ (BinaryOp::FloorDiv | BinaryOp::Mod), left, right)
                if term.dtype == Dtype::I32 =>
            {
                self.facts.division(*op, left.clone(), right.clone())
            }
            _ => mapped,
        })
    }

    fn index(&self, term: &Term) -> Result<Term> {
        to_aff(term).map_or_else(|| self.term(term).map(folded), |aff| self.facts.aff(&aff))
    }

    fn place(&self, place: &Place) -> Result<Place> {
        let variable = self.facts.kernel.find_variable(&place.variable, place.span)?;
        let layout = variable
            .strides()
            .ok_or_else(|| Diagnostic::internal(format!("`{}` has no shape", variable.name)))?;
        let is_table = variable.table().is_some();
        let mut offset = match &place.index {
            Index::Axes(indices) if indices.is_empty() && variable.space() == Space::Private && !is_table => {
                return Ok(place.clone());
            }
            Index::Axes(indices) if let Some(offset) = affine_offset(&layout.strides, indices) => {
                self.facts.aff(&offset)?
            }
            Index::Axes(indices) => {
                let part = |(stride, index)| Ok(times(&self.facts.formula(stride)?, &self.index(index)?));
                let parts: Vec<Term> = layout.strides.iter().zip(indices).map(part).collect::<Result<_>>()?;
                parts.iter().fold(Sum::default(), |sum, part| sum.plus(part, 1)).term()
            }
            Index::Flat(index) | Index::Lane { vector: index, .. } => self.index(index)?,
        };
        if let Some(start) = &variable.offset {
            offset = add(&offset, &self.facts.formula(start)?);
        }
        if self.unproved.contains(&variable.name) {
            let last = add(&self.facts.formula(&layout.size)?, &int(-1));
            offset = math(Math::Max, math(Math::Min, offset, last), int(0));
        }
        Ok(Place { index: Index::Flat(offset), ..place.clone() })
    }
}
