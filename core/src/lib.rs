//! The loopscope compiler. `docs/architecture.md` describes its stages.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod diagnostic;
mod name;
mod sets;

pub use diagnostic::{Cause, Diagnostic, Label, Severity, Span};
pub use name::Name;
