//! The arrays of a run, as the interpreter and the devices both see them.

mod array;
mod parts;
mod placement;

pub use array::{Array, Arrays, Preview, element_name, element_texts, indices_at};
pub use parts::Part;
pub use placement::Placement;
