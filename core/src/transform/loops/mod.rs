//! Transformations of loops, fusion included.

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[];
