//! The one policy of a checked run: its sizes and inputs, its baseline, what counts as a match, how it is timed and
//! which of several runs wins. A shell supplies only an [`Executor`], and shows what comes back.

mod check;
mod checked;
mod contest;
mod executor;
mod faults;
mod ladder;
mod request;
mod run;
mod search;
mod sizes;
mod standard;
#[cfg(test)]
pub(crate) mod tests;
mod timing;

pub use self::check::Effort;
pub use checked::{Basis, Checked, Smaller, Standing, Verified};
pub use contest::{Contest, Timed};
pub use executor::{Engine, Execution, Executor};
pub use faults::Exposure;
pub use interpret::{Outcome, OutputComparison, ReferenceValues, RunComparison, Worst};
pub use ir::data::{Array, Arrays, Preview};
pub use ir::kernel::{Dtype, Field, Scalar, Struct};
pub use request::Request;
pub(crate) use request::{check_names, gather};
pub use run::Run;
pub use search::{Attempt, Findings, Search, Variant};
pub use sizes::RunSizes;
pub use timing::{Ranking, Timing, steady_seconds, time_batches};
