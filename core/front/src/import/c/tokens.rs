//! C's words, numbers and operators, without the comments and blanks between them.

use base::{Diagnostic, Result, Span};

const OPERATORS: [&str; 21] = [
    "<<=", ">>=", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=",
    "&=", "|=", "^=", "##",
];

#[derive(Clone, Copy)]
pub struct CToken<'s> {
    pub text: &'s str,
    pub span: Span,
    pub starts_line: bool,
}

/// They end after the first error.
pub fn tokens(source: &str) -> impl Iterator<Item = Result<CToken<'_>>> {
    let (mut at, mut starts_line) = (0, true);
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (at, &source[at..]);
            let first = rest.chars().next()?;
            if let Some(length) = splice(rest) {
                at += length;
            } else if first.is_whitespace() || first == '\u{feff}' {
                (at, starts_line) = (at + first.len_utf8(), starts_line || matches!(first, '\n' | '\r'));
            } else if rest.starts_with("//") {
                at += line_length(rest);
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let Some(end) = comment.find("*/") else {
                    at = source.len();
                    let place = Span::new(start, start + 2);
                    return Some(Err(Diagnostic::error(place, "this comment is never closed")));
                };
                at += end + 4;
            } else {
                at += token_length(rest, first);
                let (text, span) = (&source[start..at], Span::new(start, at));
                return Some(Ok(CToken { text, span, starts_line: std::mem::take(&mut starts_line) }));
            }
        }
    })
}

/// The length of a backslash and the line break after it.
fn splice(rest: &str) -> Option<usize> {
    ["\\\r\n", "\\\n", "\\\r"].into_iter().find(|splice| rest.starts_with(splice)).map(str::len)
}

fn line_length(rest: &str) -> usize {
    let mut at = 0;
    while let Some(next) = rest[at..].chars().next().filter(|next| !matches!(next, '\n' | '\r')) {
        at += splice(&rest[at..]).unwrap_or(next.len_utf8());
    }
    at
}

fn token_length(rest: &str, first: char) -> usize {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_number = rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
    let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
    let end = if is_number {
        let is_exponent = |before, c| matches!((before, c), ('e' | 'E', '+' | '-'));
        pairs.find(|&(before, (_, c))| !is_letter(c) && c != '.' && !is_exponent(before, c))
    } else if is_letter(first) {
        pairs.find(|&(_, (_, c))| !is_letter(c))
    } else if matches!(first, '"' | '\'') {
        let mut is_escaped = false;
        pairs.find(|&(before, (at, c))| {
            let is_closed = at > 1 && before == first && !is_escaped;
            is_escaped = before == '\\' && !is_escaped;
            is_closed || matches!(c, '\n' | '\r')
        })
    } else {
        return OPERATORS.into_iter().find(|it| rest.starts_with(it)).map_or(first.len_utf8(), str::len);
    };
    end.map_or(rest.len(), |(_, (at, _))| at)
}
