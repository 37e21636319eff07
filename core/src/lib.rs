//! The loopscope compiler, as the page, the command line and the JavaScript API see it.
//! `docs/architecture.md` describes the crates beneath it.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod device;
mod document;
pub mod host;
pub mod lesson;
pub mod link;
pub mod optimizer;
pub mod reference;
pub mod shrink;
mod stack;
#[cfg(test)]
mod tests;
pub mod tune;
pub mod view;

pub use base::{Cause, Details, Diagnostic, Label, Name, Result, Severity, Span};
pub use check;
pub use codegen::{Code, WasmModule};
pub use document::{Compared, Document, Printed, Remark, SourceText, StepInfo, compare_sources, script_from};
pub use front::MAX_SCRIPT_BYTES;
pub use front::edit::{Edit, Switch};
pub use front::import::{Header, Import, Include, Language};
pub use ir::Target;
pub use stack::STACK_BYTES;
