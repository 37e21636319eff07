//! What is settled before a grammar runs: brackets, line breaks and limits.

use base::budget::Size;
use base::{Cause, Diagnostic, Result, Span};

use super::Text;
use crate::kernel::Expr;

/// The longest statement, domain or match expression, in bytes.
const MAX_BYTES: usize = 50_000;
/// The deepest that brackets, quantifiers and blocks may nest.
pub const MAX_NESTING: usize = 32;
/// The most operands and operators in a row, with no brackets around some of them.
const MAX_RUN: usize = 2_000;
/// The most levels of operations in one expression. Each term of a long sum is a level.
const MAX_DEPTH: u32 = 300;
/// The most operands and operations in one expression.
const MAX_NODES: u32 = 10_000;

pub fn past_limit(span: Span, message: String) -> Diagnostic {
    Diagnostic::error(span, message).because(Cause::Limit).hint("split it into smaller parts")
}

/// The bytes outside comments, with their offsets.
fn code(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut in_comment = false;
    text.bytes().enumerate().filter(move |&(_, byte)| {
        in_comment = byte == b'#' || (in_comment && byte != b'\n');
        !in_comment
    })
}

/// Checks that brackets match, and that a recursive parser can take the text.
pub fn check_nesting(text: &Text) -> Result<()> {
    if text.as_str().len() > MAX_BYTES {
        return Err(past_limit(text.span(), format!("this is longer than {MAX_BYTES} bytes")));
    }
    let quantifiers = text.as_str().matches("exists").count();
    let at_byte = |at: usize| text.span_of(at..at + 1);
    let too_deep = |span| Err(past_limit(span, format!("this nests more than {MAX_NESTING} deep")));
    if quantifiers > MAX_NESTING {
        return Err(past_limit(text.span(), format!("this has more than {MAX_NESTING} of `exists`")));
    }
    let mut open: Vec<(usize, u8)> = Vec::new();
    for (at, byte) in code(text.as_str()) {
        let opener = match byte {
            b'(' | b'[' | b'{' if open.len() == MAX_NESTING => return too_deep(at_byte(at)),
            b'(' | b'[' | b'{' => {
                open.push((at, byte));
                continue;
            }
            b')' => b'(',
            b']' => b'[',
            b'}' => b'{',
            _ => continue,
        };
        let closer = char::from(byte);
        match open.pop() {
            Some((_, found)) if found == opener => {}
            Some((start, found)) => {
                let message = format!("this `{}` is not closed before the `{closer}`", char::from(found));
                return Err(
                    Diagnostic::error(at_byte(start), message).label(at_byte(at), "this closes another")
                );
            }
            None => return Err(Diagnostic::error(at_byte(at), format!("this `{closer}` closes nothing"))),
        }
    }
    open.pop().map_or(Ok(()), |(at, byte)| {
        Err(Diagnostic::error(at_byte(at), format!("this `{}` is never closed", char::from(byte))))
    })
}

/// The lines that hold code, without trailing comments. A line goes on inside brackets, and after a
/// backslash or an arithmetic operator.
pub fn logical_lines(text: &Text) -> Vec<Text> {
    let mut lines = Vec::new();
    let mut line: Option<(usize, usize)> = None;
    let (mut depth, mut goes_on) = (0usize, false);
    for (at, byte) in code(text.as_str()) {
        if byte == b'\n' && depth == 0 && !goes_on {
            lines.extend(line.take());
        } else if !byte.is_ascii_whitespace() {
            depth =
                (depth + usize::from(b"([{".contains(&byte))).saturating_sub(b")]}".contains(&byte).into());
            goes_on = b"\\+-*/=".contains(&byte);
            line = Some((line.map_or(at, |(start, _)| start), at + 1));
        }
    }
    lines.into_iter().chain(line).map(|(start, end)| text.slice(start..end)).collect()
}

pub fn check_run(length: usize, span: Span) -> Result<()> {
    if length > MAX_RUN {
        return Err(past_limit(
            span,
            format!("this has more than {MAX_RUN} operands and operators in a row"),
        ));
    }
    Ok(())
}

/// Stops a reader that is inside more operands than any expression within the limits has. Brackets and `+` signs make
/// operands that are no levels.
pub fn check_descent(operands: u32, place: impl FnOnce() -> Span) -> Result<()> {
    if operands > 2 * (MAX_DEPTH + MAX_NESTING as u32 + 1) { Err(too_deep(place())) } else { Ok(()) }
}

/// Passes an expression that later stages can walk by recursion.
pub fn bounded(expr: Expr) -> Result<Expr> {
    match expr.size() {
        Size { terms, .. } if terms > MAX_NODES => {
            Err(past_limit(expr.span, format!("this expression has over {MAX_NODES} terms")))
        }
        Size { depth, .. } if depth > MAX_DEPTH => Err(too_deep(expr.span)),
        _ => Ok(expr),
    }
}

fn too_deep(span: Span) -> Diagnostic {
    let message = format!(
        "this expression has over {MAX_DEPTH} levels of operations; each term of a long sum is a level"
    );
    past_limit(span, message)
}
