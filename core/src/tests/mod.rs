//! Tests that take a script through several crates.

mod budget;
mod edits;
mod export;
mod import;
mod plans;
mod steps;
mod types;
mod verdicts;
