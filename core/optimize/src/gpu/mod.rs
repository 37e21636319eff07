//! The strategy for a GPU.

use crate::draft::Draft;

pub fn optimize(_draft: &mut Draft) {}
