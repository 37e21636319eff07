//! The reference interpreter. It runs a scheduled kernel, and shares neither loop bounds nor printing with the
//! back ends, so that it can judge them: loops run over a range that is merely wide enough, and each statement
//! asks its own domain whether it runs.
//!
//! A [`Setup`] is a kernel with its `inputs`. To run it, `resolved` looks every name up once, `machine` steps through
//! the result, and `arithmetic` says what a number is. `watch` follows a run, and `comparison` judges its outputs.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod arithmetic;
mod comparison;
mod inputs;
mod machine;
pub mod npy;
mod resolved;
mod setup;
mod watch;

pub use arithmetic::{Arithmetic, Bounded, ComplexFunction, Estimate, Plain, ScalarOp};
pub use comparison::{
    BaselineResults, Outcome, OutputComparison, ReferenceValues, RunComparison, Worst, baseline_sizes,
    relatives,
};
pub use inputs::{Inputs, PROBES, sizes};
pub use machine::{ItemOrder, Machine, ObservedAccess, ObservedInstance, Observer};
pub use resolved::{Resolved, updates_half};
pub use setup::{Setup, Written, arguments, conform, constant, is_output};
pub use watch::{FlowWatch, RaceWatch};
