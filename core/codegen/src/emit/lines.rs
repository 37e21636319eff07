//! Indented lines, each with the place in the script that it came from.

use base::{Span, budget};

const WIDTH: usize = 100;

#[derive(Default)]
pub(super) struct Lines {
    text: String,
    spans: Vec<Span>,
    depth: usize,
    /// Where the next lines come from.
    pub span: Span,
    /// What goes before the indentation.
    pub prefix: &'static str,
}

impl Lines {
    /// A long line of code continues on further lines.
    pub fn line(&mut self, text: impl AsRef<str>) {
        let (mut rest, mut depth) = (text.as_ref(), self.depth);
        while let Some(at) = break_point(rest, WIDTH.saturating_sub(2 * depth).max(WIDTH / 2)) {
            self.put(depth, &rest[..at]);
            (rest, depth) = (&rest[at + 1..], self.depth + 2);
        }
        self.put(depth, rest);
    }

    pub fn verbatim(&mut self, text: &str) {
        text.lines().for_each(|line| self.put(0, line));
    }

    pub fn open(&mut self, text: impl AsRef<str>) {
        self.line(text);
        self.depth += 1;
    }

    pub fn close(&mut self, text: &str) {
        self.depth -= 1;
        self.line(text);
    }

    /// Closes one block and opens the next, as `} else {` does.
    pub fn reopen(&mut self, text: &str) {
        self.close(text);
        self.depth += 1;
    }

    /// Ends a paragraph, if one has begun.
    pub fn blank(&mut self) {
        if !(self.text.is_empty() || self.text.ends_with("\n\n") || self.text.ends_with("{\n")) {
            self.text.push('\n');
            self.spans.push(Span::NONE);
        }
    }

    pub fn append(&mut self, other: Lines) {
        self.blank();
        self.text += &other.text;
        self.spans.extend(other.spans);
    }

    pub fn finish(self) -> (String, Vec<Span>) {
        (self.text, self.spans)
    }

    fn put(&mut self, depth: usize, text: &str) {
        budget::hold(2 * (text.len() + 2 * depth) + 16);
        if !budget::affords(text.len() / 2) {
            return;
        }
        self.text += self.prefix;
        self.text.extend(std::iter::repeat_n("  ", depth));
        self.text += text;
        self.text.push('\n');
        self.spans.push(self.span);
    }
}

/// The space at which to break a line that is too long: the last of the least nested and loosest that fit.
fn break_point(line: &str, width: usize) -> Option<usize> {
    if line.len() <= width || line.starts_with("//") {
        return None;
    }
    let (mut nesting, mut best) = (0, None);
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            _ if at > width && best.is_some() => break,
            b'(' => nesting += 1,
            b')' => nesting -= 1,
            // An index is broken only as a last resort.
            b'[' => nesting += 10,
            b']' => nesting -= 10,
            b' ' if at >= width / 8 => {
                let tightness = match line[at + 1..].split(' ').next() {
                    _ if line[..at].ends_with([',', ';']) => 0,
                    _ if is_assignment(&line[..at]) => {
                        if line.len() - at < width - 4 {
                            0
                        } else {
                            5
                        }
                    }
                    Some("?" | ":") => 1,
                    Some("||" | "&&") => 2,
                    Some("+" | "-") => 3,
                    Some("*" | "/") => 4,
                    _ => continue,
                };
                if best.is_none_or(|(rank, _)| (nesting, tightness) <= rank) {
                    best = Some(((nesting, tightness), at));
                }
            }
            _ => {}
        }
    }
    best.map(|(_, at)| at)
}

/// Whether text ends in an assignment's operator.
fn is_assignment(text: &str) -> bool {
    text.ends_with('=') && !["==", "!=", "<=", ">="].iter().any(|comparison| text.ends_with(comparison))
}
