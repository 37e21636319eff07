//! Keeps in registers each private array whose indices are all constants.

use std::collections::BTreeMap;

use base::sorting::Gathering;
use ir::typed::Index;

use crate::program::{Home, Routine, Stmt};
use crate::terms::fold::int_of;

/// A longer array stays in memory, however it is indexed.
const MAX_LENGTH: u32 = 256;

pub fn assign(routine: &mut Routine) {
    let short =
        routine.temporaries.iter_mut().filter(|temporary| temporary.length.unwrap_or(1) <= MAX_LENGTH);
    let mut candidates: BTreeMap<_, _> = short.map(|temporary| (temporary.name, temporary)).gather();
    Stmt::walk_places(&routine.body, &mut |place, _, _| {
        let Some(temporary) = candidates.get(&place.variable) else { return };
        let within = |term, length: usize| int_of(term).is_some_and(|at| (0..length as i128).contains(&at));
        let length = temporary.length.unwrap_or(1) as usize;
        let is_fixed = match &place.index {
            Index::Axes(_) => true,
            Index::Flat(index) => within(index, length),
            Index::Lane { vector, lane } => within(vector, length) && within(lane, temporary.dtype.lanes()),
        };
        if !is_fixed {
            candidates.remove(&place.variable);
        }
    });
    candidates.into_values().for_each(|temporary| temporary.home = Home::Registers);
}
