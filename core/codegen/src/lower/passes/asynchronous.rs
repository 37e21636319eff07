//! Makes asynchronous copies of the stores that are waited for, where the target has one of their size.

use base::{Diagnostic, Name};
use ir::Target;
use ir::typed::{Place, Term, TermKind};

use crate::layout::Bulk;
use crate::lower::copies::synchronous;
use crate::program::{Allocation, Routine, Sharing, Stmt};

pub fn start_copies(routine: &mut Routine, target: Target, notes: &mut Vec<Diagnostic>) {
    let is_copy = |value: &Term| {
        let Bulk { bytes, alignment } = Bulk::of(&value.dtype, target);
        let TermKind::Load(source) = value.kind() else { return false };
        // A message is waited for, and put together from two words.
        let is_source = |it: &Allocation| it.name == source.variable && it.sharing != Sharing::Message;
        matches!(bytes, 4 | 8 | 16) && alignment == bytes && routine.bindings.iter().any(is_source)
    };
    for tile in routine.temporaries.iter().filter(|it| it.sharing == Sharing::Awaited) {
        if !convert(&mut routine.body, tile.name, &is_copy) {
            let reason = "none moves 4, 8 or 16 aligned bytes from global memory unchanged";
            notes.push(synchronous(tile, reason));
        }
    }
}

/// Returns whether there was any copy.
fn convert(block: &mut Vec<Stmt>, tile: Name, is_copy: &dyn Fn(&Term) -> bool) -> bool {
    let mut found = false;
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| found |= convert(inner, tile, is_copy));
        let (parts, span) = match &stmt {
            Stmt::Store { place, value, span } if place.variable == tile => (parts(place, value), *span),
            _ => (Vec::new(), stmt.span()),
        };
        if parts.is_empty() || !parts.iter().all(|(_, value)| is_copy(value)) {
            block.push(stmt);
            continue;
        }
        found = true;
        block.extend(parts.into_iter().map(|(place, value)| Stmt::Copy { place, value, span }));
    }
    found
}

/// A vector whose source is not aligned is loaded lane by lane, and can be copied so.
fn parts(place: &Place, value: &Term) -> Vec<(Place, Term)> {
    match value.kind() {
        TermKind::Vector(lanes) if lanes.len() > 1 => {
            let lane = |at| Place { path: [&place.path[..], &[at]].concat(), ..place.clone() };
            lanes.iter().enumerate().map(|(at, value)| (lane(at), value.clone())).collect()
        }
        _ => vec![(place.clone(), value.clone())],
    }
}
