//! Tests that take a script through several crates.

mod batches;
mod budget;
mod edits;
mod export;
mod import;
mod steps;
mod types;
mod verdicts;
