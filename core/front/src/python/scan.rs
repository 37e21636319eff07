//! Splitting code into logical lines, and checking their brackets and quotes before they are parsed.

use base::{Diagnostic, Result};
use ir::notation::Text;

use super::{LogicalLine, MAX_NESTING, too_deep};

/// The lines up to the first that is malformed, and what is wrong with that one.
pub fn lines(code: &Text) -> (Vec<LogicalLine>, Option<Diagnostic>) {
    let source = code.as_str();
    let mut lines = Vec::new();
    let mut at = 0;
    while at < source.len() {
        let rest = source[at..].trim_start_matches([' ', '\t', '\x0c']);
        let start = source.len() - rest.len();
        // `%` and `!` start a notebook's magic and shell lines.
        if rest.is_empty() || rest.starts_with(['\n', '#', '%', '!']) {
            at = end_of_line(source, start) + 1;
            continue;
        }
        let indent = source[at..start]
            .bytes()
            .fold(0, |column, byte| if byte == b'\t' { column / 8 * 8 + 8 } else { column + 1 });
        match line(&code.slice(start..source.len()), false) {
            Ok(line) => {
                at = start + line.masked.len() + 1;
                lines.push(LogicalLine { indent, ..line });
            }
            Err(error) => return (lines, Some(error)),
        }
    }
    (lines, None)
}

/// The logical line that `code` starts with. In the field of an f-string, a line break does not end it.
pub fn line(code: &Text, in_field: bool) -> Result<LogicalLine> {
    let source = code.as_str();
    let mut masked = String::new();
    let mut open: Vec<usize> = Vec::new();
    while let Some(c) = source[masked.len()..].chars().next() {
        let at = masked.len();
        let span = || code.span_of(at..at + c.len_utf8());
        let (fill, end) = match c {
            '\n' if open.is_empty() && !in_field => break,
            '#' => (' ', end_of_line(source, at)),
            '\\' if source[at + 1..end_of_line(source, at)].trim().is_empty() => {
                (' ', source.len().min(end_of_line(source, at) + 1))
            }
            '"' | '\'' => {
                let end = end_of_string(code, at, 0)?;
                masked.extend(["\"", &"_".repeat(end - at - 2), "\""]);
                continue;
            }
            '(' | '[' | '{' if open.len() == MAX_NESTING => {
                return Err(too_deep(span(), "brackets are nested", MAX_NESTING));
            }
            '(' | '[' | '{' => {
                open.push(at);
                (c, at + 1)
            }
            ')' | ']' | '}' => {
                check_closing(code, open.pop(), at)?;
                (c, at + 1)
            }
            _ if c.is_whitespace() => (' ', at + c.len_utf8()),
            _ if c.is_ascii_graphic() => (c, at + 1),
            _ if c.is_alphanumeric() => ('_', at + c.len_utf8()),
            _ => return Err(stray(c, span())),
        };
        masked.extend(std::iter::repeat_n(fill, end - at));
    }
    if let Some(&at) = open.last() {
        return Err(Diagnostic::error(
            code.span_of(at..at + 1),
            format!("this `{}` is never closed", &source[at..=at]),
        ));
    }
    Ok(LogicalLine { text: code.slice(0..masked.len()), masked, indent: 0 })
}

fn end_of_line(source: &str, from: usize) -> usize {
    source[from..].find('\n').map_or(source.len(), |length| from + length)
}

fn check_closing(code: &Text, opening: Option<usize>, at: usize) -> Result<()> {
    let bracket = |at: usize| &code.as_str()[at..=at];
    let error = |message: String| Diagnostic::error(code.span_of(at..at + 1), message);
    match opening {
        None => Err(error(format!("this `{}` closes nothing", bracket(at)))),
        Some(opening) if matches!((bracket(opening), bracket(at)), ("(", ")") | ("[", "]") | ("{", "}")) => {
            Ok(())
        }
        Some(opening) => {
            Err(error(format!("this `{}` does not match the open `{}`", bracket(at), bracket(opening)))
                .label(code.span_of(opening..opening + 1), "opened here"))
        }
    }
}

fn stray(c: char, span: base::Span) -> Diagnostic {
    let error =
        Diagnostic::error(span, format!("the character {c:?} (U+{:04X}) is not Python", u32::from(c)));
    match c {
        '“' | '”' | '‘' | '’' => error.hint("replace the curly quotes with straight ones"),
        '−' | '–' | '—' => error.hint("replace it with `-`"),
        '…' => error.hint("replace it with three full stops"),
        _ => error,
    }
}

/// The quotes that open the string at the start of `rest`.
pub fn quotes(rest: &str) -> &str {
    &rest[..if rest.starts_with("\"\"\"") || rest.starts_with("'''") { 3 } else { 1 }]
}

/// The offset after the string whose first quote is at `start`, within `depth` f-strings.
pub fn end_of_string(code: &Text, start: usize, depth: usize) -> Result<usize> {
    let (source, bytes) = (code.as_str(), code.as_str().as_bytes());
    let quotes = quotes(&source[start..]);
    let span = || code.span_of(start..start + quotes.len());
    if depth > MAX_F_STRINGS {
        return Err(too_deep(span(), "f-strings are nested", MAX_F_STRINGS));
    }
    let prefix = &source[source[..start].trim_end_matches(char::is_alphabetic).len()..start];
    let is_formatted = ["f", "fr", "rf"].iter().any(|known| prefix.eq_ignore_ascii_case(known));
    let (mut at, mut braces) = (start + quotes.len(), 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            // Since Python 3.12 a field may hold strings in the same quotes as the f-string.
            b'"' | b'\'' if braces > 0 => at = end_of_string(code, at, depth + 1)? - 1,
            _ if bytes[at..].starts_with(quotes.as_bytes()) => return Ok(at + quotes.len()),
            b'\\' if bytes.get(at + 1) != Some(&b'{') => at += 1,
            b'\n' if quotes.len() == 1 => break,
            b'{' if braces == 0 && bytes.get(at + 1) == Some(&b'{') => at += 1,
            b'{' if is_formatted => braces += 1,
            b'}' if braces > 0 => braces -= 1,
            _ => {}
        }
        at += 1;
    }
    let error = Diagnostic::error(span(), "this string is never closed");
    Err(match (depth + braces, quotes.len()) {
        (1.., _) => error.hint("in an f-string, write `{{` for a plain brace"),
        (_, 1) => error.hint("a string of several lines needs triple quotes"),
        _ => error,
    })
}

/// The deepest nesting of strings in the fields of f-strings.
const MAX_F_STRINGS: usize = 4;
