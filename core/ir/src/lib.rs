//! Kernels, their types, the steps that rewrite them, and the scheduler. It knows nothing of Python.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod build;
pub mod data;
pub mod kernel;
pub mod notation;
pub mod rewrite;
pub mod schedule;
pub mod step;
pub mod tally;
mod target;
pub mod typed;
mod validate;

pub use target::{Abilities, AtomicOp, Promises, Target};
pub use validate::validate;
