//! Finds vectors that are loaded or stored lane by lane, at neighbouring elements of an array of scalars.
//!
//! Lowering takes an access apart when it cannot prove it aligned, but OpenCL and WebAssembly need no alignment.

use ir::kernel::Dtype;
use ir::typed::{Index, Place, Term, TermKind};

use super::fold::lanes_of;
use crate::lower::{Stmt, Sum};

/// The first element, if these lanes are loads of successive ones.
pub fn load(lanes: &[Term]) -> Option<&Place> {
    let places =
        lanes.iter().map(|lane| if let TermKind::Load(place) = lane.kind() { Some(place) } else { None });
    first_of_run(&places.collect::<Option<Vec<_>>>()?)
}

/// The first element and the vector, if a block starts by storing each of its lanes to successive elements.
pub fn store(block: &[Stmt]) -> Option<(&Place, &Term)> {
    fn lane_stored(stmt: &Stmt) -> Option<(&Place, &Term, usize)> {
        let Stmt::Store { place, value, .. } = stmt else { return None };
        let TermKind::Field(vector, lane) = value.kind() else { return None };
        let is_constant = matches!((vector.kind(), &vector.dtype), (TermKind::Var(_), Dtype::Vector(..)));
        is_constant.then_some((place, vector, *lane))
    }
    let (first, vector, _) = lane_stored(block.first()?)?;
    let places = block.get(..lanes_of(&vector.dtype))?.iter().enumerate().map(|(at, stmt)| {
        lane_stored(stmt).filter(|(_, other, lane)| *other == vector && *lane == at).map(|(place, ..)| place)
    });
    let moves = first.index.terms().iter().any(|index| index.loads(&first.variable));
    Some((first_of_run(&places.collect::<Option<Vec<_>>>()?).filter(|_| !moves)?, vector))
}

fn first_of_run<'a>(places: &[&'a Place]) -> Option<&'a Place> {
    let [first @ Place { index: Index::Flat(start), .. }, _, ..] = places else { return None };
    let follows = |(at, place): (usize, &&Place)| {
        let Index::Flat(index) = &place.index else { return false };
        let distance = Sum::of(index).plus(start, -1).term().as_int();
        place.variable == first.variable && place.path.is_empty() && distance == Some(at as i64)
    };
    places.iter().enumerate().all(follows).then_some(first)
}
