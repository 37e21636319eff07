//! Transformations of statements and their order.

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[];
