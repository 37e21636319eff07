//! String literals, and the `{…}` templates of f-strings and `str.format`.

use base::{Diagnostic, Result};
use ir::notation::{Text, TextBuilder};

use super::ast::Piece;
use super::{LogicalLine, ParseNode, Rule, child, expression, scan, too_deep};

pub enum Template {
    Literal(Text),
    /// `{source!r:spec}`.
    Field {
        source: Text,
        repr: bool,
        spec: Text,
    },
}

/// The pieces of one literal. `depth` is that of the expression around it.
pub(super) fn literal(line: &LogicalLine, node: &ParseNode, depth: usize) -> Result<Vec<Piece>> {
    let (prefix, _) = node.as_str().split_once('"').unwrap_or_default();
    let (text, prefix) = (line.text(node), prefix.to_ascii_lowercase());
    let quotes = scan::quotes(&text.as_str()[prefix.len()..]).len();
    let body = text.slice(prefix.len() + quotes..text.as_str().len() - quotes);
    let raw = prefix.contains('r');
    if prefix.contains('f') {
        return formatted(&body, raw, depth, 0);
    }
    Ok(vec![Piece::Literal(if raw { body } else { unescape(&body) })])
}

fn formatted(body: &Text, raw: bool, depth: usize, specs: usize) -> Result<Vec<Piece>> {
    if specs > 2 {
        return Err(too_deep(body.span(), "format specifications are nested", 2));
    }
    let mut pieces = Vec::new();
    for part in template(body)? {
        match part {
            Template::Literal(text) => pieces.push(Piece::Literal(if raw { text } else { unescape(&text) })),
            Template::Field { mut source, mut repr, spec } => {
                if let Some(shown) = source.as_str().trim_end().strip_suffix('=') {
                    pieces.push(Piece::Literal(source.clone()));
                    repr |= spec.as_str().is_empty();
                    source = source.part(shown);
                }
                let line = scan::line(&source, true)?;
                let mut parsed = line
                    .parse(Rule::field)
                    .map_err(|error| error.hint("in an f-string, write `{{` and `}}` for plain braces"))?;
                let value = expression::read(&line, child(&mut parsed)?, depth + 1)?;
                pieces.push(Piece::Field { value, repr, spec: formatted(&spec, raw, depth, specs + 1)? });
            }
        }
    }
    Ok(pieces)
}

/// Splits text at its fields, and halves its doubled braces.
pub fn template(text: &Text) -> Result<Vec<Template>> {
    let source = text.as_str();
    let mut parts = Vec::new();
    let mut at = 0;
    while let Some(brace) = source[at..].find(['{', '}']).map(|length| at + length) {
        let doubled = source.as_bytes().get(brace + 1) == source.as_bytes().get(brace);
        parts.push(Template::Literal(text.slice(at..brace + usize::from(doubled))));
        at = if doubled {
            brace + 2
        } else {
            let (part, end) = field(text, brace)?;
            parts.push(part);
            end
        };
    }
    if at < source.len() || parts.is_empty() {
        parts.push(Template::Literal(text.slice(at..source.len())));
    }
    Ok(parts)
}

/// The field that opens at `start`, and the offset after it.
fn field(text: &Text, start: usize) -> Result<(Template, usize)> {
    let bytes = text.as_str().as_bytes();
    let (mut at, mut depth, mut colon) = (start + 1, 0, None);
    while let Some(&byte) = bytes.get(at).filter(|_| bytes[start] == b'{') {
        match byte {
            b'"' | b'\'' if colon.is_none() => at = scan::end_of_string(text, at, 1)? - 1,
            b'}' if depth == 0 => {
                let source = &text.as_str()[start + 1..colon.unwrap_or(at)];
                let plain = ["!r", "!s", "!a"].iter().find_map(|conversion| source.strip_suffix(conversion));
                let repr = plain.is_some() && !source.ends_with('s');
                let spec = text.slice(colon.map_or(at, |colon| colon + 1)..at);
                return Ok((
                    Template::Field { source: text.part(plain.unwrap_or(source)), repr, spec },
                    at + 1,
                ));
            }
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b':' if depth == 0 => colon = colon.or(Some(at)),
            _ => {}
        }
        at += 1;
    }
    Err(Diagnostic::error(text.span_of(start..start + 1), "this brace has no partner")
        .hint("in a format string, write `{{` and `}}` for plain braces"))
}

fn unescape(text: &Text) -> Text {
    let source = text.as_str();
    if !source.contains('\\') {
        return text.clone();
    }
    let mut result = TextBuilder::default();
    let mut at = 0;
    while let Some(slash) = source[at..].find('\\').map(|length| at + length) {
        result.push(&text.slice(at..slash));
        let (meaning, length) = escape(&source[slash + 1..]).unwrap_or((Some('\\'), 0));
        at = slash + 1 + length;
        result.push_synthetic(&String::from_iter(meaning), text.span_of(slash..at));
    }
    result.push(&text.slice(at..source.len()));
    result.finish(text.span())
}

/// What the escape after a backslash stands for, and its length.
fn escape(rest: &str) -> Option<(Option<char>, usize)> {
    let coded = |digits: std::ops::Range<usize>, radix: u32| {
        let code = u32::from_str_radix(rest.get(digits.clone())?, radix).ok()?;
        Some((Some(char::from_u32(code)?), digits.end))
    };
    match rest.chars().next()? {
        '\n' => Some((None, 1)),
        'x' => coded(1..3, 16),
        'u' => coded(1..5, 16),
        'U' => coded(1..9, 16),
        '0'..='7' => coded(0..rest.chars().take(3).take_while(|c| c.is_digit(8)).count(), 8),
        c => Some(("\\'\"\x07\x08\x0c\n\r\t\x0b".chars().nth("\\'\"abfnrtv".find(c)?), 1)),
    }
}
