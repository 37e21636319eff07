//! The grammars: Python scripts, and inside their strings loopy's domains, statements and matches.

mod damage;
pub mod loopy;
pub mod python;
mod text;

pub use damage::explained;
pub use text::{Text, TextBuilder};
