//! Joins the lanes of a vector that are loaded or stored one by one, at neighbouring elements of an array of scalars.
//!
//! [`super::widen`] takes an access apart when it cannot prove it aligned, but some targets need no alignment.

use std::collections::BTreeSet;

use base::Name;
use base::sorting::Gathering;
use ir::kernel::{Dtype, Scalar};
use ir::typed::{Index, Place, Term, TermKind};

use crate::program::{Allocation, Home, LiteralTable, Routine, Sharing, Stmt};
use crate::terms::fold::made;
use crate::terms::integer::Sum;

pub fn join(routine: &mut Routine, tables: &[LiteralTable]) {
    let has_address = |it: &Allocation| {
        it.home != Home::Registers
            && it.sharing != Sharing::Message
            && it.dtype.as_scalar().is_some_and(|scalar| scalar != Scalar::Bool)
    };
    let all = routine.allocations().cloned().chain(tables.iter().map(LiteralTable::allocation));
    Joiner { arrays: all.filter(has_address).map(|array| array.name).gather() }.block(&mut routine.body);
}

struct Joiner {
    /// Those that a vector can be laid over.
    arrays: BTreeSet<Name>,
}

impl Joiner {
    fn block(&self, block: &mut Vec<Stmt>) {
        let mut rest = std::mem::replace(block, Vec::with_capacity(block.len())).into_iter();
        loop {
            let joined = self.store(rest.as_slice());
            let taken = joined.as_ref().and_then(Stmt::stored).map_or(1, |(_, vector)| vector.dtype.lanes());
            let Some(mut stmt) = joined.or(rest.nth(taken - 1)) else { return };
            stmt.revise(&mut |term| self.term(term));
            stmt.blocks_mut().for_each(|inner| self.block(inner));
            block.push(stmt);
        }
    }

    fn term(&self, term: &Term) -> Option<Term> {
        let revised = term.revised(&mut |child| self.term(child));
        self.load(revised.as_ref().unwrap_or(term)).or(revised)
    }

    /// One load, if the term is a vector whose lanes are loads of successive elements.
    #[inline(never)]
    fn load(&self, term: &Term) -> Option<Term> {
        let TermKind::Vector(lanes) = term.kind() else { return None };
        let places =
            lanes.iter().map(|lane| if let TermKind::Load(place) = lane.kind() { Some(place) } else { None });
        let first = self.first_of_run(&places.collect::<Option<Vec<_>>>()?)?;
        Some(made(TermKind::Load(first.clone()), term.dtype.clone()))
    }

    /// One store, if a block starts by storing each lane of a vector to successive elements.
    fn store(&self, block: &[Stmt]) -> Option<Stmt> {
        let (first, vector, _) = lane_stored(block.first()?)?;
        let places = block.get(..vector.dtype.lanes())?.iter().enumerate().map(|(at, stmt)| {
            lane_stored(stmt)
                .filter(|(_, other, lane)| *other == vector && *lane == at)
                .map(|(place, ..)| place)
        });
        let moves = first.index.terms().iter().any(|index| index.loads(&first.variable));
        let first = self.first_of_run(&places.collect::<Option<Vec<_>>>()?).filter(|_| !moves)?;
        Some(Stmt::Store { place: first.clone(), value: vector.clone(), span: block[0].span() })
    }

    fn first_of_run<'a>(&self, places: &[&'a Place]) -> Option<&'a Place> {
        let [first @ Place { index: Index::Flat(start), .. }, _, ..] = places else { return None };
        let follows = |(at, place): (usize, &&Place)| {
            let Index::Flat(index) = &place.index else { return false };
            let distance = Sum::of(index).plus(start, -1).as_constant();
            place.variable == first.variable && place.path.is_empty() && distance == Some(at as i32)
        };
        (self.arrays.contains(&first.variable) && places.iter().enumerate().all(follows)).then_some(first)
    }
}

/// The place, the vector and the lane, if a statement stores one lane of a constant.
fn lane_stored(stmt: &Stmt) -> Option<(&Place, &Term, usize)> {
    let Stmt::Store { place, value, .. } = stmt else { return None };
    let TermKind::Field(vector, lane) = value.kind() else { return None };
    let is_constant = matches!((vector.kind(), &vector.dtype), (TermKind::Var(_), Dtype::Vector(..)));
    is_constant.then_some((place, vector, *lane))
}
