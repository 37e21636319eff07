//! Changes to the text of a script. They are data, and are made nowhere else.

mod cuts;
mod insert;
mod reword;
mod switch;

use std::ops::Range;

use base::Span;
use base::sorting::Sorting;
use serde::{Deserialize, Serialize};

use crate::script::choose::Pick;

pub use cuts::{line_cuts, numbers, unwrap_call};
pub use insert::{Insertion, Opening};
pub use reword::{mark_atomic, replace_call};
pub use switch::{Switch, switches};

/// Ranges of a script, each with the text that takes its place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edit(Vec<(Span, String)>);

impl Edit {
    fn replace(span: Span, text: impl Into<String>) -> Self {
        Self(vec![(span, text.into())])
    }

    pub fn delete(span: Span) -> Self {
        Self::replace(span, "")
    }

    /// Deletes the lines that a span touches.
    pub fn delete_lines(source: &str, span: Span) -> Self {
        let lines = span.whole_lines(source);
        Self::delete(Span::new(lines.start, next_line(source, lines.end)))
    }

    /// Deletes the lines below a span.
    pub fn delete_below(source: &str, span: Span) -> Self {
        Self::delete(Span::new(next_line(source, span.whole_lines(source).end), source.len()))
    }

    /// Puts a whole number in the place of one of [`numbers`].
    pub fn set_number(span: Span, value: i64) -> Self {
        Self::replace(span, value.to_string())
    }

    /// Moves each picked value to the front of its call, and the first value to where it was.
    pub fn picking(source: &str, picks: &[Pick]) -> Self {
        let swaps = picks.iter().filter(|pick| pick.first != pick.chosen);
        let moves = swaps.flat_map(|&Pick { first, chosen }| [(first, chosen), (chosen, first)]);
        Self(moves.map(|(place, value)| (place, text_at(source, value).to_owned())).collect())
    }

    /// Ends a script with a comment, after a blank line.
    pub fn comment(source: &str, remark: &str) -> Self {
        let lines = remark.lines().flat_map(|line| line.split('\r')).map(|line| format!("\n# {line}"));
        Self::replace(
            Span::new(source.trim_end().len(), source.len()),
            format!("\n{}", String::from_iter(lines)),
        )
    }

    /// The script after the edit. Deletions may overlap.
    pub fn apply(&self, source: &str) -> String {
        let mut parts: Vec<_> = self.0.iter().collect();
        parts.order_by_key(|(span, _)| *span);
        let (mut edited, mut done) = (String::new(), 0);
        for (span, text) in parts {
            let replaced = bytes(source, *span);
            edited.extend([&source[done..replaced.start.max(done)], text]);
            done = replaced.end.max(done);
        }
        edited + &source[done..]
    }
}

/// Several edits of one script, made at once.
impl FromIterator<Edit> for Edit {
    fn from_iter<I: IntoIterator<Item = Edit>>(edits: I) -> Self {
        Self(edits.into_iter().flat_map(|edit| edit.0).collect())
    }
}

/// The bytes of a span. Those of a span that was meant for another text are wrong, but can be sliced.
fn bytes(source: &str, span: Span) -> Range<usize> {
    source.floor_char_boundary(span.start as usize)..source.floor_char_boundary(span.end as usize)
}

fn text_at(source: &str, span: Span) -> &str {
    &source[bytes(source, span)]
}

/// Each line without its line break, and its place.
fn lines(source: &str) -> impl Iterator<Item = (&str, Span)> {
    source.lines().map(move |line| (line, span_in(source, line)))
}

/// The place of `part`, which is a slice of `source`.
fn span_in(source: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - source.as_ptr().addr();
    Span::new(start, start + part.len())
}

/// Where the line starts that follows the one which ends at `end`.
fn next_line(source: &str, end: usize) -> usize {
    source.len().min(end + if source[end..].starts_with("\r\n") { 2 } else { 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_apply_in_any_order_and_deletions_may_overlap() {
        let source = "é = 16\r\nb = 2\r\nc = 3";
        let second = Edit::delete_lines(source, Span::new(9, 10));
        let all = [second.clone(), Edit::delete(Span::new(11, 12)), Edit::set_number(Span::new(5, 7), 4)];
        assert_eq!(Edit::from_iter(all).apply(source), "é = 4\r\nc = 3");
        assert_eq!(Edit::delete_below(source, Span::new(0, 2)).apply(source), "é = 16\r\n");
        assert_eq!(second.apply("éééé"), "éééé");
    }

    #[test]
    fn every_line_of_a_remark_is_a_comment() {
        assert_eq!(Edit::comment("k = 1\n", "a\r\nb\rc").apply("k = 1\n"), "k = 1\n\n# a\n# b\n# c");
    }
}
