//! Places in a script.

use serde::{Deserialize, Serialize};

/// A range of bytes in the script. The default is no place at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NONE: Span = Span { start: 0, end: 0 };

    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    /// This span, or `other` if this one is no place.
    pub fn or(self, other: Span) -> Span {
        if self.is_none() { other } else { self }
    }

    /// The smallest span that holds both.
    pub fn join(self, other: Span) -> Span {
        let (a, b) = (self.or(other), other.or(self));
        Span { start: a.start.min(b.start), end: a.end.max(b.end) }
    }

    /// The bytes of the lines that it touches, without the last line break.
    pub fn whole_lines(self, source: &str) -> std::ops::Range<usize> {
        let [start, end] = [self.start, self.end].map(|offset| source.floor_char_boundary(offset as usize));
        let first = source[..start].rfind(['\r', '\n']).map_or(0, |before| before + 1);
        first..source[end..].find(['\r', '\n']).map_or(source.len(), |rest| end + rest)
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(self, source: &str) -> usize {
        1 + source.bytes().take(self.start as usize).filter(|&byte| byte == b'\n').count()
    }
}
