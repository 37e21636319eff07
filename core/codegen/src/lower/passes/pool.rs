//! Lays a routine's local memory out in one pool, if there is more than a function may declare.

use std::cmp::Reverse;

use base::sorting::Sorting;
use ir::Target;
use ir::kernel::{Space, Swizzle};

use crate::layout::Bulk;
use crate::program::{Allocation, Home, Routine};

pub fn gather(routine: &mut Routine, most: usize, target: Target) {
    let mut local: Vec<_> = routine.temporaries.iter_mut().filter(|it| it.space == Space::Local).collect();
    // The compiler may leave a gap before each swizzled array.
    let granule = if local.iter().any(|it| it.swizzle.is_some()) { Swizzle::ALIGNMENT } else { 1 };
    if local.iter().map(|it| it.bytes(target).next_multiple_of(granule)).sum::<usize>() <= most {
        return;
    }
    let alignment = |array: &Allocation| match array.swizzle {
        Some(_) => Swizzle::ALIGNMENT,
        None => Bulk::of(&array.dtype, target).alignment.max(Swizzle::CHUNK),
    };
    local.order_by_key(|array| Reverse(alignment(array)));
    let mut free: usize = 0;
    for array in local {
        let start = free.next_multiple_of(alignment(array));
        (array.home, free) = (Home::Pool(start), start + array.bytes(target));
    }
}
