//! The host's side of a run: sizes, inputs, reference values and the comparison with them.

mod check;
mod faults;
mod request;
mod run;
mod standard;
#[cfg(test)]
pub(crate) mod tests;
mod timing;

pub use self::check::{Basis, Checked, Effort, Executor, Smaller};
pub use faults::Exposed;
pub use interpret::{Comparison, Outcome, OutputComparison, Reference, Worst};
pub use ir::data::{Array, Arrays, Preview};
pub use ir::kernel::{Dtype, Field, Scalar, Struct};
pub use request::Request;
pub use run::Run;
pub use standard::Standard;
pub use timing::{common_timing_sizes, safe_timing_sizes, timing_sizes};
