//! Reading C, within limits that keep the parser's recursion shallow.

use base::{Cause, Diagnostic, Result, Span};
use pest::Parser;
use pest::error::InputLocation;

const MAX_BYTES: usize = 32 << 10;
const MAX_BRACKETS: usize = 24;
/// Loops, `if`s and `?` in all, since they nest without brackets.
const MAX_CONTROL: usize = 100;
/// The characters of operators between two semicolons.
const MAX_OPERATORS: usize = 200;

#[derive(pest_derive::Parser)]
#[grammar = "import/c/c.pest"]
struct CGrammar;

pub type CPair<'t> = pest::iterators::Pair<'t, Rule>;

pub fn span(pair: &CPair) -> Span {
    let start = pair.as_span().start();
    Span::new(start, start + pair.as_str().trim_end().len())
}

/// The first part of `pair` that is a `rule`.
pub fn part<'t>(pair: &CPair<'t>, rule: Rule) -> Result<CPair<'t>> {
    parts(pair, rule).next().ok_or_else(|| Diagnostic::internal("a grammar rule lacks a part"))
}

pub fn parts<'t>(pair: &CPair<'t>, rule: Rule) -> impl Iterator<Item = CPair<'t>> + use<'t> {
    pair.clone().into_inner().filter(move |inner| inner.as_rule() == rule)
}

/// The source with a space for each byte of a comment, so that spans still hold.
pub fn without_comments(source: &str) -> Result<String> {
    if source.len() > MAX_BYTES {
        return Err(too_much(Span::NONE, format!("{} KiB", MAX_BYTES >> 10)));
    }
    let (mut text, mut rest) = (String::new(), source);
    while let Some(start) =
        rest.match_indices('/').map(|(at, _)| at).find(|at| rest[at + 1..].starts_with(['/', '*']))
    {
        let comment = &rest[start..];
        let length = if comment.starts_with("//") {
            Some(comment.find('\n').unwrap_or(comment.len()))
        } else {
            comment[2..].find("*/").map(|end| end + 4)
        };
        let at = text.len() + start;
        let length =
            length.ok_or_else(|| Diagnostic::error(Span::new(at, at + 2), "this comment is never closed"))?;
        text.extend([&rest[..start], &" ".repeat(length)]);
        rest = &comment[length..];
    }
    Ok(text + rest)
}

pub fn file(text: &str) -> Result<pest::iterators::Pairs<'_, Rule>> {
    check_limits(text)?;
    CGrammar::parse(Rule::file, text).map_err(|error| {
        let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
        let rest = text[at..].trim_start();
        let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let Some(first) = rest.chars().next() else {
            return Diagnostic::error(Span::NONE, "the C ends too early");
        };
        let (start, found) = (text.len() - rest.len(), &rest[..word.len().max(first.len_utf8())]);
        let message = match found {
            "while" | "do" | "switch" | "break" | "continue" | "goto" => {
                format!("`{found}` has no place in an affine loop nest")
            }
            _ => format!("`{found}` is unexpected here"),
        };
        Diagnostic::error(Span::new(start, start + found.len()), message).hint(
            "a nest is made of counted `for` loops, `if`, declarations and assignments to arrays and scalars",
        )
    })
}

fn check_limits(text: &str) -> Result<()> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    if words.filter(|word| matches!(*word, "for" | "if")).count() + text.matches('?').count() > MAX_CONTROL {
        return Err(too_much(Span::NONE, format!("{MAX_CONTROL} loops and conditions")));
    }
    let (mut brackets, mut operators, mut in_directive) = (0usize, 0, false);
    for (at, byte) in text.bytes().enumerate() {
        in_directive = byte == b'#' || in_directive && !matches!(byte, b'\n' | b'\r');
        match byte {
            _ if in_directive => {}
            b'(' | b'[' | b'{' => {
                (brackets, operators) = (brackets + 1, operators + usize::from(byte == b'('))
            }
            b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
            b';' => operators = 0,
            _ => operators += usize::from(b"+-*/%&|^<>=!~".contains(&byte)),
        }
        if brackets > MAX_BRACKETS {
            return Err(too_much(Span::new(at, at + 1), format!("{MAX_BRACKETS} levels of brackets")));
        } else if operators > MAX_OPERATORS {
            return Err(too_much(Span::new(at, at + 1), format!("{MAX_OPERATORS} operators in a statement")));
        }
    }
    Ok(())
}

fn too_much(span: Span, limit: String) -> Diagnostic {
    Diagnostic::error(span, format!("the C to import may have at most {limit}")).because(Cause::Limit)
}
