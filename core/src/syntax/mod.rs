//! The grammars: Python scripts, and inside their strings loopy's domains, statements and matches.

pub mod loopy;
pub mod python;
mod text;

pub use text::{Text, TextBuilder};
