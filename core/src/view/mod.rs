//! What the page draws of a step, and what it offers to do to it, as plain data.

mod arrows;
mod cache;
mod counts;
mod holders;
mod iterations;
mod loop_tree;
mod memory;
mod menu;
#[cfg(test)]
mod tests;
mod tiles;
mod trace;
mod window;

use front::edit::Switch;

use crate::Document;
use crate::lesson::end_of_given_code;

pub use cache::CacheShape;
pub use counts::{ArrayBytes, CountedSteps, Counts, Figure};
pub use iterations::IterationSpace;
pub use loop_tree::{LoopTree, NodeKind, TreeArray, TreeNode};
pub use memory::MemoryUse;
#[cfg(test)]
pub(crate) use menu::after_clicks;
pub use menu::{Forecast, Menu, Proposal};
pub use optimize::{Focus, Knobs};
pub use trace::Wishes;

/// The switches of a script's steps. Those that a lesson gives are not the student's to switch.
pub fn switches(document: &Document) -> Vec<Switch> {
    let source = document.source();
    let (mut all, divider) = (front::edit::switches(source, &document.script), end_of_given_code(document));
    all.retain(|switch| divider.is_none_or(|divider| switch.span.start > divider.start));
    all
}

/// The names of the scalar arguments that a run of the step can be given.
pub fn scalar_arguments(document: &Document, step: usize) -> Vec<String> {
    let Ok(scheduled) = document.scheduled(step) else { return Vec::new() };
    let scalars = scheduled.kernel.variables.iter().filter(|variable| variable.is_value());
    scalars.map(|variable| variable.name.to_string()).collect()
}
