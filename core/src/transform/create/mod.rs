//! Making kernels, and settling their types, sizes and assumptions.

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[];
