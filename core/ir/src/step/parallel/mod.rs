//! Reductions, scans and values that cross launches.

mod double_buffer;
mod realize;
mod save_and_reload;

pub use double_buffer::*;
pub use realize::*;
pub use save_and_reload::*;

use crate::step::Function;

pub(super) const PARALLEL: &[Function] = &[
    Function::step::<RealizeReduction>(),
    Function::step::<PreprocessKernel>(),
    realize::PREPROCESS_PROGRAM,
    Function::step::<SaveAndReloadTemporaries>(),
    Function::step::<DoubleBuffer>(),
];
