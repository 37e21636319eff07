//! The user's documents, and the rules that keep their text safe. Nothing here knows the DOM.

mod archive;
mod desk;
mod document;
mod shelf;

pub use archive::Imported;
pub use desk::{Desk, Meeting, Status};
pub use document::{Document, Origin};
pub use shelf::{Entry, Shelf, Storage};
