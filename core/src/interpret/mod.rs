//! The reference interpreter. It runs a scheduled kernel, and shares neither loop bounds nor printing with the
//! back ends, so that it can judge them: loops run over a range that is merely wide enough, and each statement
//! asks its own domain whether it runs.
//!
//! `program` and `code` resolve names once, `machine` runs the result, and an [`Arithmetic`] says what a number is.

mod accuracy;
mod bounded;
mod code;
mod cost;
mod formula;
mod machine;
mod observer;
mod operation;
mod program;
mod watch;

pub use bounded::{Bounded, Estimate};
pub use machine::{Machine, Order};
pub use observer::{Access, Instance, Observer};
pub use operation::{Arithmetic, Plain};
pub use program::Program;
pub use watch::{Flow, Races};
