//! Transformations of arguments and their layout.

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[];
