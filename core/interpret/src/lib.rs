//! The reference interpreter. It runs a scheduled kernel, and shares neither loop bounds nor printing with the
//! back ends, so that it can judge them: loops run over a range that is merely wide enough, and each statement
//! asks its own domain whether it runs.
//!
//! `program` and `code` resolve names once, `machine` runs the result, and an [`Arithmetic`] says what a number is.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod accuracy;
pub mod baseline;
mod bounded;
mod code;
mod compare;
mod cost;
mod formula;
pub mod inputs;
mod machine;
pub mod npy;
mod observer;
mod operation;
mod program;
mod ranges;
pub mod setup;
pub mod sizes;
mod uses;
mod watch;

pub use bounded::{Bounded, Estimate};
pub use compare::{Comparison, Outcome, OutputComparison, Reference, Worst};
pub use machine::{Machine, Order};
pub use observer::{Access, Instance, Observer};
pub use operation::{Arithmetic, Plain};
pub use program::Program;
pub use setup::Setup;
pub use watch::{Flow, Races};
