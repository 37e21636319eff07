//! Marks that a web page or an editor leaves in copied text, and that explain an error better than its parser can.

use base::{Cause, Diagnostic, Span};

/// The error, or in its place one that names an HTML entity or an invisible character on its lines.
///
/// An entity can hide a quote or a bracket, so after an error of syntax the lines that follow count too.
pub fn explained(source: &str, error: Diagnostic, is_syntax: bool) -> Diagnostic {
    if error.cause != Cause::Script || error.span.is_none() {
        return error;
    }
    let lines = error.span.whole_lines(source);
    let end = if is_syntax { source.len() } else { lines.end };
    let mut in_comment = false;
    for (at, c) in source[lines.start..end].char_indices().map(|(at, c)| (lines.start + at, c)) {
        in_comment = c == '#' || (in_comment && c != '\n');
        let (length, message, hint) = if in_comment {
            continue;
        } else if let Some((entity, meant)) = entity(&source[at..]) {
            let message = format!("`{entity}` is HTML's way to write `{meant}`");
            (
                entity.len(),
                message,
                format!("replace it with `{meant}`, or copy the script from the page as it is shown"),
            )
        } else if let Some(name) = invisible(c).filter(|_| at > 0 && at < lines.end) {
            let message = format!("there is an invisible character here: {name} (U+{:04X})", u32::from(c));
            (c.len_utf8(), message, "delete it".to_owned())
        } else {
            continue;
        };
        return Diagnostic::error(Span::new(at, at + length), message)
            .hint(hint)
            .with(|it| it.severity = error.severity);
    }
    error
}

/// The entity that `text` starts with, and its character.
fn entity(text: &str) -> Option<(&str, char)> {
    let length = text.strip_prefix('&')?.bytes().take(9).position(|byte| byte == b';')?;
    let meant = match &text[1..=length] {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => ' ',
        other => {
            let digits = other.strip_prefix('#')?;
            let (digits, radix) = digits.strip_prefix(['x', 'X']).map_or((digits, 10), |hex| (hex, 16));
            char::from_u32(u32::from_str_radix(digits, radix).ok()?).filter(|c| !c.is_control())?
        }
    };
    Some((&text[..length + 2], meant))
}

fn invisible(c: char) -> Option<&'static str> {
    Some(match c {
        '\u{200b}' => "a zero-width space",
        '\u{200c}' => "a zero-width non-joiner",
        '\u{200d}' => "a zero-width joiner",
        '\u{2060}' => "a word joiner",
        '\u{feff}' => "a byte-order mark",
        '\u{ad}' => "a soft hyphen",
        '\u{200e}' | '\u{200f}' | '\u{61c}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            "a mark of the direction of text"
        }
        '\u{2061}'..='\u{2064}' => "an invisible operator",
        '\u{fe00}'..='\u{fe0f}' => "a variation selector",
        '\u{a0}' => return None,
        _ if c.is_whitespace() && !c.is_ascii() => "a special space",
        _ if c.is_control() && !c.is_ascii_whitespace() => "a control character",
        _ => return None,
    })
}
