//! Reductions, scans and values that cross launches.

mod double_buffer;
mod realize;
mod save_and_reload;

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[
    realize::REALIZE_REDUCTION,
    realize::PREPROCESS_KERNEL,
    realize::PREPROCESS_PROGRAM,
    save_and_reload::SAVE_AND_RELOAD_TEMPORARIES,
    double_buffer::DOUBLE_BUFFER,
];
