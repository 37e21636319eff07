//! Reading C, within limits that keep the parser's recursion shallow.

use base::{Cause, Diagnostic, Result, Span};
use ir::notation::Text;
use pest::Parser;
use pest::error::InputLocation;
use pest::iterators::Pairs;
use pest::pratt_parser::{Assoc, Op, PrattParser};

pub const MAX_BRACKETS: usize = 24;
/// Loops, `if`s and `?` in all, since they nest without brackets.
const MAX_CONTROL: usize = 100;
/// The characters of operators between two semicolons.
const MAX_OPERATORS: usize = 200;

#[derive(pest_derive::Parser)]
#[grammar = "import/c/c.pest"]
struct CGrammar;

pub type CPair<'t> = pest::iterators::Pair<'t, Rule>;

/// An expression whose operators have their operands.
pub enum CSyntax<'t> {
    Primary(CPair<'t>),
    Prefix(CPair<'t>, Box<CSyntax<'t>>),
    Infix(Box<CSyntax<'t>>, CPair<'t>, Box<CSyntax<'t>>),
}

impl<'t> CSyntax<'t> {
    pub fn of(expr: CPair<'t>) -> Self {
        use Rule::{
            additive, and, bit_and, bit_or, bit_xor, cast, choice, equality, multiplicative, or, relation,
            shift, sign,
        };
        let levels = [or, and, bit_or, bit_xor, bit_and, equality, relation, shift, additive, multiplicative];
        let lowest = PrattParser::new().op(Op::infix(choice, Assoc::Right));
        let pratt = levels.into_iter().fold(lowest, |pratt, level| pratt.op(Op::infix(level, Assoc::Left)));
        pratt
            .op(Op::prefix(sign) | Op::prefix(cast))
            .map_primary(|primary| {
                if primary.as_rule() == Rule::expr { Self::of(primary) } else { Self::Primary(primary) }
            })
            .map_prefix(|prefix, operand| Self::Prefix(prefix, Box::new(operand)))
            .map_infix(|left, infix, right| Self::Infix(Box::new(left), infix, Box::new(right)))
            .parse(expr.into_inner())
    }
}

/// The first part of `pair` that is a `rule`.
pub fn part<'t>(pair: &CPair<'t>, rule: Rule) -> Result<CPair<'t>> {
    parts(pair, rule).next().ok_or_else(|| Diagnostic::internal("a grammar rule lacks a part"))
}

pub fn parts<'t>(pair: &CPair<'t>, rule: Rule) -> impl Iterator<Item = CPair<'t>> + use<'t> {
    pair.clone().into_inner().filter(move |inner| inner.as_rule() == rule)
}

/// Every `rule` in `pair`, at any depth.
pub fn within<'t>(pair: &CPair<'t>, rule: Rule) -> impl Iterator<Item = CPair<'t>> + use<'t> {
    Pairs::single(pair.clone()).flatten().filter(move |inner| inner.as_rule() == rule)
}

pub fn file(text: &Text) -> Result<Pairs<'_, Rule>> {
    check_limits(text)?;
    parse(Rule::file, text)
}

/// Fails at the first thing that is not understood in the body of a function.
pub fn check_body(body: &Text) -> Result<()> {
    parse(Rule::block, body).map(drop)
}

fn parse(rule: Rule, text: &Text) -> Result<Pairs<'_, Rule>> {
    CGrammar::parse(rule, text.as_str()).map_err(|error| {
        let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
        let Some(found) = text.as_str()[at..].split(' ').find(|token| !token.is_empty()) else {
            return Diagnostic::error(Span::NONE, "the C ends too early");
        };
        let message = match found {
            "do" | "switch" | "goto" => format!("`{found}` has no place in an affine loop nest"),
            _ => format!("`{found}` is unexpected here"),
        };
        Diagnostic::error(text.part(found).span(), message)
            .hint("a nest is made of counted loops, `if`, declarations and assignments to arrays and scalars")
    })
}

fn check_limits(text: &Text) -> Result<()> {
    let (mut control, mut brackets, mut operators) = (0, 0usize, 0);
    for token in text.as_str().split(' ') {
        match token {
            "for" | "while" | "if" | "?" => control += 1,
            "(" => (brackets, operators) = (brackets + 1, operators + 1),
            "[" | "{" => brackets += 1,
            ")" | "]" | "}" => brackets = brackets.saturating_sub(1),
            ";" => operators = 0,
            _ if token.starts_with(|c| "+-*/%&|^<>=!~".contains(c)) => operators += token.len(),
            _ => {}
        }
        let limits = [
            (control, MAX_CONTROL, "loops and conditions"),
            (brackets, MAX_BRACKETS, "levels of brackets"),
            (operators, MAX_OPERATORS, "operators in a statement"),
        ];
        if let Some((_, most, things)) = limits.into_iter().find(|(count, most, _)| count > most) {
            return Err(too_much(text.part(token).span(), format!("{most} {things}")));
        }
    }
    Ok(())
}

pub fn too_much(span: Span, limit: String) -> Diagnostic {
    Diagnostic::error(span, format!("the C to import may have at most {limit}")).because(Cause::Limit)
}
