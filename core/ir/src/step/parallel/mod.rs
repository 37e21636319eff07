//! Reductions, scans and values that cross launches.

mod buffers;
mod chain;
mod double_buffer;
mod matrix_unit;
mod pipeline;
mod realize;
mod save_and_reload;
mod subgroups;

pub use chain::*;
pub use double_buffer::*;
pub use matrix_unit::*;
pub use pipeline::*;
pub use realize::*;
pub use save_and_reload::*;
pub use subgroups::*;

use crate::step::Function;

pub(super) const PARALLEL: &[Function] = &[
    Function::step::<RealizeReduction>(),
    Function::step::<PreprocessKernel>(),
    realize::PREPROCESS_PROGRAM,
    Function::step::<UseSubgroups>(),
    Function::step::<ChainLaunches>(),
    Function::step::<SaveAndReloadTemporaries>(),
    Function::step::<DoubleBuffer>(),
    Function::step::<Pipeline>(),
    Function::step::<UseMatrixUnit>(),
];
