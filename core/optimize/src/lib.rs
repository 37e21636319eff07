//! The search for steps: which make sense, what they would do, and which can be left out. It knows no text.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod hardware;
pub mod nest;
pub mod search;
