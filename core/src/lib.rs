//! The loopscope compiler. `docs/architecture.md` describes its stages.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod analysis;
mod budget;
pub mod device;
mod diagnostic;
mod document;
mod emit;
mod export;
pub mod host;
mod import;
mod interpret;
mod kernel;
pub mod lesson;
pub mod link;
mod lower;
mod name;
mod random;
pub mod reference;
mod schedule;
mod script;
mod sets;
mod sorting;
mod syntax;
mod transform;
pub mod tune;
mod typed;
pub mod view;

pub use diagnostic::{Cause, Details, Diagnostic, Label, Severity, Span};
pub use document::{Document, StepInfo};
pub use emit::{Code, Target, WasmModule};
pub use import::script_from_c;
pub use name::Name;
