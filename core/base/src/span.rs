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

/// How one edit has moved the text around it. It keeps the order of places.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    /// The bytes that were replaced.
    replaced: Span,
    /// Where their replacement ends.
    end: u32,
}

impl Shift {
    /// The smallest edit of one stretch that turns `old` into `new`.
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        Self { replaced: Span::new(head, old.len() - tail), end: (new.len() - tail) as u32 }
    }

    /// Where a span now lies, unless the edit has taken one of its ends.
    pub fn of(self, span: Span) -> Option<Span> {
        let Span { start, end } = self.replaced;
        let moved = |offset: u32| match offset.checked_sub(end) {
            _ if offset <= start => Some(offset),
            past => Some(self.end + past?).filter(|&moved| moved > start),
        };
        Some(Span { start: moved(span.start)?, end: moved(span.end)? })
    }

    /// Moves each of the spans, and fails as [`Shift::of`] does.
    pub fn apply<'a>(self, spans: impl IntoIterator<Item = &'a mut Span>) -> Option<()> {
        spans.into_iter().try_for_each(|span| self.of(*span).map(|moved| *span = moved))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_moves_what_follows_an_edit_and_loses_what_it_cuts() {
        let longer = Shift::between("ab cd ef", "ab xyz! ef");
        assert_eq!(longer.of(Span::new(0, 2)), Some(Span::new(0, 2)));
        assert_eq!(longer.of(Span::new(6, 8)), Some(Span::new(8, 10)));
        assert_eq!(longer.of(Span::new(3, 5)), Some(Span::new(3, 7)));
        assert_eq!(longer.of(Span::new(4, 8)), None);
        // The two ends of what is deleted would fall together.
        assert_eq!(Shift::between("ab cd!ef", "ab ef").of(Span::new(6, 8)), None);
    }
}
