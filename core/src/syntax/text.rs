//! Strings that remember where each of their bytes was written.

use std::ops::Range;

use crate::Span;

/// Cloning is cheap. Escapes, concatenation and formatting all keep the map back to the script.
#[derive(Clone, Debug)]
pub struct Text {}

impl Text {
    /// A string of which every byte points at the whole of `span`.
    pub fn synthetic(text: &str, span: Span) -> Text {
        todo!()
    }
    pub fn as_str(&self) -> &str {
        todo!()
    }
    /// Where these bytes of the string stand in the script.
    pub fn span_of(&self, range: Range<usize>) -> Span {
        todo!()
    }
    pub fn span(&self) -> Span {
        todo!()
    }
    pub fn slice(&self, range: Range<usize>) -> Text {
        todo!()
    }
    pub fn trim(&self) -> Text {
        todo!()
    }
    /// The parts between separators, trimmed, without the empty ones.
    pub fn fields(&self, separator: char) -> Vec<Text> {
        todo!()
    }
}
