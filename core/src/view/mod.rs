//! What the page draws of a step, as plain data.

mod arrows;
pub(crate) mod hardware;
mod iterations;
mod loop_tree;
mod memory;
pub(crate) mod nest;
#[cfg(test)]
mod tests;
mod tiles;
mod trace;
mod window;

pub use hardware::CacheShape;
pub use iterations::IterationSpace;
pub use loop_tree::{LoopTree, NodeKind, Storage, TreeNode};
pub use memory::MemoryUse;
pub use trace::Wishes;
mod actions;
mod switches;

#[cfg(test)]
pub(crate) use actions::after_clicks;
pub use actions::{Choices, Edit, Forecast, Part, Proposal, proposals};
pub use switches::{Switch, switches};

use crate::Document;

/// The names of the scalar arguments that a run of the step can be given.
pub fn scalar_arguments(document: &Document, step: usize) -> Vec<String> {
    let Ok(scheduled) = document.scheduled(step) else { return Vec::new() };
    let scalars = scheduled.kernel.variables.iter().filter(|variable| variable.is_value());
    scalars.map(|variable| variable.name.to_string()).collect()
}
