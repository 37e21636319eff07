//! The languages inside a script's strings: domains, statements and match expressions.

mod attributes;
mod domain;
mod expr;
mod matches;
mod named;
mod scan;
mod statements;
#[cfg(test)]
mod tests;
mod text;

pub use attributes::{Attributes, Selector};
pub use domain::{Domain, parse_condition, parse_domain, parse_map};
pub use expr::{Departure, parse_expr, parse_exprs, tuple_items};
pub use matches::{Match, glob, parse_match};
pub use named::{Named, identifier};
pub use statements::{Instruction, Listing, parse_targets};
pub use text::{Text, TextBuilder};

use base::{Diagnostic, Name, Result, Span, budget};
use pest::iterators::{Pair, Pairs};
use pest::{Parser, RuleType};

/// Parses all of `text`. `what` names the language in an error, and `example` shows it.
fn parse<'t, P: Parser<R>, R: RuleType>(
    rule: R,
    text: &'t Text,
    what: &str,
    example: &str,
) -> Result<Pairs<'t, R>> {
    scan::check_nesting(text)?;
    budget::spend(16 * text.as_str().len());
    budget::check()?;
    P::parse(rule, text.as_str()).map_err(|error| {
        let (pest::error::InputLocation::Pos(at) | pest::error::InputLocation::Span((at, _))) =
            error.location;
        unexpected(text, at, what, example)
    })
}

fn unexpected(text: &Text, at: usize, what: &str, example: &str) -> Diagnostic {
    let rest = text.as_str()[at..].trim_start();
    let at = text.as_str().len() - rest.len();
    let Some(first) = rest.chars().next() else {
        return Diagnostic::error(text.trim().span(), format!("this {what} ends too early"))
            .hint(format!("write it like `{example}`"));
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let length =
        if is_word(first) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
    let hint = match first {
        _ if !first.is_ascii() => {
            format!("names and operators are ASCII, and this is U+{:04X}", u32::from(first))
        }
        '&' | '|' | '!' if what != "domain" => "the logical operators are `and`, `or` and `not`".to_owned(),
        '?' => "a conditional is `a if condition else b`".to_owned(),
        ';' => "put each on a line of its own, with no semicolon".to_owned(),
        _ => format!("write it like `{example}`"),
    };
    let message = format!("`{}` is unexpected at this point of the {what}", &rest[..length]);
    Diagnostic::error(text.span_of(at..at + length), message).hint(hint)
}

/// The bytes of a pair, without the white space that pest takes in after a repetition.
fn range<R: RuleType>(pair: &Pair<R>) -> std::ops::Range<usize> {
    let start = pair.as_span().start();
    start..start + pair.as_str().trim_end().len()
}

fn span<R: RuleType>(text: &Text, pair: &Pair<R>) -> Span {
    text.span_of(range(pair))
}

fn named<R: RuleType>(text: &Text, pair: &Pair<R>) -> Named {
    Named { name: Name::new(pair.as_str()), span: span(text, pair) }
}

/// The next part of a rule, which the grammar promises.
fn next<'t, R: RuleType>(pairs: &mut impl Iterator<Item = Pair<'t, R>>) -> Result<Pair<'t, R>> {
    pairs.next().ok_or_else(|| Diagnostic::internal("a grammar rule lacks a part"))
}
