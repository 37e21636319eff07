//! The strategy for a CPU.

use crate::draft::Draft;
use crate::goal::Processor;

pub fn optimize(_draft: &mut Draft, _processor: Processor) {}
