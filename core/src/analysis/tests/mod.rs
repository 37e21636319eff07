//! Verdicts on whole scripts. Every witness is replayed in the interpreter.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod oracle;
mod random_scripts;
mod scratch;
