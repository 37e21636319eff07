//! Transformations that move values into new storage, or out of it.

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[];
