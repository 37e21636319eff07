//! Reductions, scans and values that cross launches.

mod accumulator;
mod double_buffer;
mod realize;
mod save_and_reload;
mod scan;
mod tree;

pub use accumulator::EXTREMES;
pub use realize::realize;

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[
    realize::REALIZE_REDUCTION,
    realize::PREPROCESS_KERNEL,
    realize::PREPROCESS_PROGRAM,
    save_and_reload::SAVE_AND_RELOAD_TEMPORARIES,
    double_buffer::DOUBLE_BUFFER,
];
