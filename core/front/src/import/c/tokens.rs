//! C's words, numbers and operators, without the comments and blanks between them.

use std::ops::Range;

use base::{Cause, Diagnostic, Name, Result, Span};

const OPERATORS: &str = "<<= >>= ... ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ## ->";

/// The tokens of a pragma stand between these two.
pub const PRAGMA: Word = "#pragma";
pub const END_OF_PRAGMA: Word = "#end";
/// A token that starts so marks code which a missing header may change. The rest of it says why.
pub const DOUBT: Word = "#?";

pub type Word = &'static str;

#[derive(Clone, Copy, Default)]
pub struct CToken {
    pub text: Word,
    /// In the user's source. What a header or a macro brings has the place of the `#include` or of the use.
    pub span: Span,
    pub starts_line: bool,
    /// A blank or a comment comes before it.
    pub is_spaced: bool,
    pub is_included: bool,
    /// It names a macro within that macro's own replacement, and so is never replaced.
    pub is_painted: bool,
    /// The macro that stands for just this whole number.
    pub named: Option<Word>,
}

pub fn word(text: &str) -> Word {
    Name::new(text).as_str()
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && !text.ends_with(['"', '\''])
}

pub fn too_much(span: Span, most: usize, things: &str) -> Diagnostic {
    Diagnostic::error(span, format!("the C to import may have at most {most} {things}")).because(Cause::Limit)
}

pub fn tokens(source: &str) -> Result<Vec<CToken>> {
    let (joined, gaps) = without_splices(source);
    let origin = |at: usize| at + gaps[gaps.partition_point(|(start, _)| *start <= at) - 1].1;
    let (mut all, mut end) = (Vec::new(), 0);
    for (range, starts_line) in ranges(&joined) {
        let (text, start) = (&joined[range.clone()], origin(range.start));
        if text.starts_with("/*") {
            return Err(Diagnostic::error(Span::new(start, start + 1), "this comment is never closed"));
        }
        let (span, is_spaced) = (Span::new(start, origin(range.end - 1) + 1), range.start > end);
        all.push(CToken { text: word(text), span, starts_line, is_spaced, ..CToken::default() });
        end = range.end;
    }
    Ok(all)
}

/// The text with each line that ends in a backslash joined to the next, and how much is missing from each place on.
fn without_splices(source: &str) -> (String, Vec<(usize, usize)>) {
    let (mut joined, mut gaps, mut rest) = (String::new(), vec![(0, 0)], source);
    while let Some((before, after)) = rest.split_once('\\') {
        joined += before;
        let end = after.trim_start_matches([' ', '\t', '\u{a0}']);
        match end.strip_prefix("\r\n").or(end.strip_prefix(['\n', '\r'])) {
            Some(next) => {
                gaps.push((joined.len(), source.len() - next.len() - joined.len()));
                rest = next;
            }
            None => {
                joined.push('\\');
                rest = after;
            }
        }
    }
    (joined + rest, gaps)
}

/// Where each token lies, and whether it starts a line. A comment that is never closed is the last token.
pub fn ranges(source: &str) -> impl Iterator<Item = (Range<usize>, bool)> {
    let (mut at, mut starts_line) = (0, true);
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (at, &source[at..]);
            let first = rest.chars().next()?;
            if first.is_whitespace() || first == '\u{feff}' && starts_line || first == '\u{1a}' {
                (at, starts_line) = (at + first.len_utf8(), starts_line || matches!(first, '\n' | '\r'));
            } else if rest.starts_with("//") || starts_line && rest.starts_with("```") {
                at += rest.find(['\n', '\r']).unwrap_or(rest.len());
            } else if let Some(length) = rest.strip_prefix("/*").and_then(|comment| comment.find("*/")) {
                at += length + 4;
            } else {
                at += if rest.starts_with("/*") { rest.len() } else { token_length(rest, first) };
                return Some((start..at, std::mem::take(&mut starts_line)));
            }
        }
    })
}

fn token_length(rest: &str, first: char) -> usize {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let is_number = rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
    let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
    let end = if is_number {
        let is_exponent = |before, c| matches!((before, c), ('e' | 'E' | 'p' | 'P', '+' | '-'));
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
    } else if matches!(first, '(' | ')' | '[' | ']' | ',' | ';') {
        return 1;
    } else {
        return OPERATORS.split(' ').find(|it| rest.starts_with(it)).map_or(first.len_utf8(), str::len);
    };
    end.map_or(rest.len(), |(_, (at, _))| at)
}
