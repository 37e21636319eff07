//! What every stage of the compiler stands on. It knows nothing of kernels.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod budget;
mod diagnostic;
mod name;
pub mod random;
pub mod sets;
pub mod sorting;
mod span;
mod spelling;

pub use diagnostic::{Cause, Details, Diagnostic, Label, Result, Severity, quoted};
pub use name::{Name, Prime};
pub use span::{Shift, Span};
pub use spelling::nearest;
