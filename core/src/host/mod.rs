//! The host's side of a run: sizes, inputs, reference values and the comparison with them.

mod array;
mod baseline;
mod check;
mod compare;
mod faults;
mod inputs;
mod parts;
mod placement;
mod ranges;
mod request;
mod run;
mod setup;
mod sizes;
mod standard;
#[cfg(test)]
pub(crate) mod tests;
mod timing;
mod uses;

pub use crate::kernel::{Dtype, Field, Scalar, Struct};
pub(crate) use array::element_name;
pub use array::{Array, Arrays, Preview};
pub use check::{Basis, Checked, Effort, Executor, Smaller};
pub use compare::{Comparison, Outcome, OutputComparison, Reference, Worst};
pub use faults::Exposed;
pub(crate) use parts::Part;
pub(crate) use placement::Placement;
pub use request::Request;
pub use run::Run;
pub(crate) use setup::Setup;
pub(crate) use sizes::choose as choose_sizes;
pub use standard::Standard;
pub use timing::{common_timing_sizes, safe_timing_sizes, timing_sizes};
