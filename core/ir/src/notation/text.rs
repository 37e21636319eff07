//! Strings that remember where each of their bytes was written.

use std::ops::Range;
use std::sync::Arc;

use base::Span;

/// Cloning is cheap. Escapes, concatenation and formatting all keep the map back to the script.
#[derive(Clone, Debug)]
pub struct Text {
    whole: Arc<TextBuilder>,
    range: Range<usize>,
}

/// A [`Text`] that is still growing.
#[derive(Debug, Default)]
pub struct TextBuilder {
    string: String,
    /// In order. Each runs up to the start of the next.
    runs: Vec<Stretch>,
}

#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: usize,
    span: Span,
    /// The script holds these very bytes at `span`. Otherwise each byte stands for all of it.
    verbatim: bool,
}

impl Text {
    /// A string of which every byte points at the whole of `span`.
    pub fn synthetic(text: &str, span: Span) -> Text {
        let mut builder = TextBuilder::default();
        builder.push_synthetic(text, span);
        builder.finish(span)
    }

    pub fn as_str(&self) -> &str {
        &self.whole.string[self.range.clone()]
    }

    /// Where these bytes of the string stand in the script. If they were put together from places that
    /// are out of order, this is the place of the first of them.
    pub fn span_of(&self, range: Range<usize>) -> Span {
        let start = (self.range.start + range.start).min(self.range.end);
        let end = (self.range.start + range.end).clamp(start, self.range.end);
        let first = self.whole.place(start..end);
        if end == start {
            return first;
        }
        let last = self.whole.place(end - 1..end);
        if last.end > first.start { Span { start: first.start, end: last.end } } else { first }
    }

    /// As [`Text::span_of`], for a place that was found by reading this string alone. No place stays none.
    pub fn place_of(&self, span: Span) -> Span {
        if span.is_none() { span } else { self.span_of(span.start as usize..span.end as usize) }
    }

    pub fn span(&self) -> Span {
        self.span_of(0..self.range.len())
    }

    pub fn slice(&self, range: Range<usize>) -> Text {
        let range = self.range.start + range.start..self.range.start + range.end;
        Text { whole: self.whole.clone(), range }
    }

    /// The slice that `part` is, which must be borrowed from [`Text::as_str`].
    pub fn part(&self, part: &str) -> Text {
        let start = part.as_ptr().addr() - self.as_str().as_ptr().addr();
        self.slice(start..start + part.len())
    }

    pub fn trim(&self) -> Text {
        self.part(self.as_str().trim())
    }

    /// The parts between separators, trimmed, without the empty ones.
    pub fn fields(&self, separator: char) -> Vec<Text> {
        let parts = self.as_str().split(separator).map(str::trim);
        parts.filter(|part| !part.is_empty()).map(|part| self.part(part)).collect()
    }
}

/// A string that no script spells.
impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::synthetic(text, Span::NONE)
    }
}

/// Equality ignores where the bytes were written.
impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl TextBuilder {
    pub fn bytes(&self) -> usize {
        self.string.len()
    }

    /// Appends bytes that stand in the script at `offset`.
    pub fn push_verbatim(&mut self, text: &str, offset: usize) {
        self.push_run(text, Span::new(offset, offset + text.len()), true);
    }

    /// Appends bytes that all come of `span`.
    pub fn push_synthetic(&mut self, text: &str, span: Span) {
        self.push_run(text, span, false);
    }

    pub fn push(&mut self, text: &Text) {
        let mut start = text.range.start;
        while start < text.range.end {
            let index = text.whole.run_at(start);
            let end = text.whole.end_of(index).min(text.range.end);
            let verbatim = text.whole.runs[index].verbatim;
            self.push_run(&text.whole.string[start..end], text.whole.place(start..end), verbatim);
            start = end;
        }
    }

    /// An empty string points at `span`.
    pub fn finish(mut self, span: Span) -> Text {
        if self.runs.is_empty() {
            self.runs.push(Stretch { start: 0, span, verbatim: false });
        }
        Text { range: 0..self.string.len(), whole: Arc::new(self) }
    }

    fn push_run(&mut self, text: &str, span: Span, verbatim: bool) {
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.verbatim && verbatim && last.span.end == span.start => {
                last.span.end = span.end
            }
            _ => self.runs.push(Stretch { start: self.string.len(), span, verbatim }),
        }
        self.string.push_str(text);
    }

    fn run_at(&self, offset: usize) -> usize {
        self.runs.partition_point(|run| run.start <= offset) - 1
    }

    fn end_of(&self, index: usize) -> usize {
        self.runs.get(index + 1).map_or(self.string.len(), |next| next.start)
    }

    /// The place of as much of `range` as lies in the run of its first byte.
    fn place(&self, range: Range<usize>) -> Span {
        let index = self.run_at(range.start);
        let run = self.runs[index];
        if !run.verbatim {
            return run.span;
        }
        let shift = |offset: usize| run.span.start as usize + offset - run.start;
        Span::new(shift(range.start), shift(range.end.min(self.end_of(index))))
    }
}
