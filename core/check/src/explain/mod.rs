//! Telling the user what a step has changed, and what would make it legal.

mod hint;
mod layout;
mod visit;
mod witness;

pub use layout::of_overlap;
pub use visit::{Visit, opening, sizes};
pub use witness::{Story, doubt, of_differences, of_flip, of_race};
