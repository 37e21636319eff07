//! The search for steps: which make sense, what they would do, and which can be left out. It knows no text.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod advice;
mod bounds;
mod cpu;
mod draft;
mod goal;
mod gpu;
pub mod hardware;
mod history;
mod moves;
pub mod nest;
mod rewrite;
pub mod search;
mod strategy;
mod survey;
mod trial;

pub use advice::{Advice, Entry, Tactic};
pub use goal::{Goal, Machine, Processor};
pub use history::History;
pub use moves::{Focus, Knobs, Move, Offer, offers};
pub use strategy::optimize;
pub use trial::{Trial, try_steps};
