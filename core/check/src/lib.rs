//! Dependences, verdicts and bounds. `docs/verdicts.md` says what they mean.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod chains;
mod compare;
mod decide;
mod dependences;
mod equivalence;
mod explain;
mod flow;
mod form;
mod hazard;
mod model;
mod ordering;
mod overlap;
mod parts;
mod polynomial;
mod prove;
mod race;
mod refute;
mod remedy;
mod report;
mod revision;
mod safety;
pub mod statistics;
#[cfg(test)]
mod tests;
mod verdict;
mod version;

pub use equivalence::equivalence;
pub use form::Form;
pub use ordering::{End, Ordering};
pub use remedy::{Amendment, Remedy};
pub use report::*;
pub use safety::unproved_accesses;
pub use version::Version;
