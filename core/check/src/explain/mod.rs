//! Telling the user what a step has changed, and what would make it legal.

mod hint;
mod layout;
mod occurrence;
mod sight;
mod skew;
mod value;
mod witness;

pub use layout::of_overlap;
pub use occurrence::{Occurrence, opening, sizes};
pub use sight::Difference;
pub use value::{of_agreement, of_counterexample, of_doubt, of_values};
pub use witness::{Story, doubt, of_differences, of_flip, of_race};
