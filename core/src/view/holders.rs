//! Which lane of a warp holds which element: the one that writes it or, if none does, the one that reads it.

use std::collections::BTreeMap;

use optimize::hardware::WARP;

use super::trace::{Touch, Trace};

/// For each variable, positions with their lanes. `position` leaves out the accesses that are not drawn.
pub fn holders(trace: &Trace, position: &dyn Fn(&Touch) -> Option<usize>) -> Vec<Vec<(usize, usize)>> {
    // The lanes that read each element and those that write it, as bits.
    let mut users = BTreeMap::<(usize, usize), [u32; 2]>::new();
    for visit in &trace.visits {
        for touch in trace.touches(visit) {
            let Some(position) = position(touch) else { continue };
            let lanes = users.entry((touch.variable, position)).or_default();
            lanes[usize::from(touch.is_write)] |= 1 << (visit.place.item % WARP);
        }
    }
    let mut holders = vec![Vec::new(); trace.kernel().variables.len()];
    for ((variable, position), [readers, writers]) in users {
        let lanes = if writers == 0 { readers } else { writers };
        holders[variable].extend(lanes.is_power_of_two().then(|| (position, lanes.ilog2() as usize)));
    }
    holders
}
