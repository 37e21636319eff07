//! The search for steps: which make sense, what they would do, and which can be left out. It knows no text.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod hardware;
mod history;
mod moves;
pub mod nest;
pub mod search;
mod trial;

pub use history::History;
pub use moves::{Focus, Knobs, Move, Offer, offers};
pub use trial::{Trial, try_steps};
