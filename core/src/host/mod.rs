//! The host's side of a run: sizes, inputs, reference values and the comparison with them.

mod array;
mod compare;
mod placement;
mod run;

pub use crate::kernel::{Dtype, Field, Scalar, Struct};
pub use array::{Array, Arrays, Preview};
pub use compare::{Comparison, Outcome, OutputComparison, Reference, Worst};
pub(crate) use placement::Placement;
pub use run::{Request, Run};
