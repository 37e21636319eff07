//! Tests that take a script through several crates.

mod budget;
mod depth;
mod edits;
mod export;
mod hints;
mod import;
mod layers;
mod plans;
mod printing;
mod sources;
mod statistics;
mod steps;
mod types;
mod verdicts;
