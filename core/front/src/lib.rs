//! Reading and writing scripts, and importing C. It knows nothing of verdicts or targets.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod damage;
pub mod edit;
pub mod export;
pub mod import;
pub mod print;
mod python;
pub mod script;

pub use python::MAX_SCRIPT_BYTES;
