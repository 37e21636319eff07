//! Dependences, verdicts and bounds. `docs/verdicts.md` says what they mean.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod access;
mod compare;
mod dependences;
mod flow;
mod form;
mod hint;
mod model;
mod open;
mod order;
mod overlap;
mod polynomial;
mod race;
mod report;
mod safety;
mod values;
mod verdict;
mod version;
mod witness;

pub use form::Form;
pub use report::*;
pub use safety::unproved_accesses;
pub use version::Version;
