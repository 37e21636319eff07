//! Reductions, scans and values that cross launches.

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[];
