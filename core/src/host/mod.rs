//! The host's side of a run: sizes, inputs, reference values and the comparison with them.

mod array;
mod baseline;
mod compare;
mod inputs;
mod parts;
mod placement;
mod ranges;
mod run;
mod setup;
mod sizes;
#[cfg(test)]
mod tests;
mod timing;
mod uses;

pub use crate::kernel::{Dtype, Field, Scalar, Struct};
pub(crate) use array::element_name;
pub use array::{Array, Arrays, Preview};
pub use compare::{Comparison, Outcome, OutputComparison, Reference, Worst};
pub(crate) use parts::Part;
pub(crate) use placement::Placement;
pub use run::{Request, Run};
pub(crate) use setup::Setup;
pub(crate) use sizes::choose as choose_sizes;
pub use timing::timing_sizes;
