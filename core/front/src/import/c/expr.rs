//! C's expressions, and the places in memory that they name.

use base::{Diagnostic, Result, Span, budget};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::operators::operator;
use super::parse::{CPair, CSyntax, Rule, part, parts, too_much};
use super::value::{CValue, named_type};
use super::{CReader, Meaning};
use crate::import::builder::{SymbolId, not_affine};

/// The most terms in an expression once its divisions are spelt out, which repeats their operands.
const MAX_TERMS: u32 = 2000;

/// A scalar or an element. As the value of a pointer, it is the element that the pointer points to.
#[derive(Clone)]
pub struct CPlace {
    pub id: SymbolId,
    pub indices: Vec<Expr>,
}

impl CReader<'_> {
    pub(super) fn expr(&mut self, pair: CPair) -> Result<CValue> {
        self.evaluate(&CSyntax::of(pair))
    }

    /// A bound or a length.
    pub(super) fn index(&mut self, pair: CPair) -> Result<Expr> {
        let span = self.span(&pair);
        Ok(self.expr(pair)?.index.ok_or_else(|| not_affine(span, "it depends on data"))?.at(span))
    }

    fn evaluate(&mut self, syntax: &CSyntax) -> Result<CValue> {
        let span = self.span_of(syntax);
        let value = match syntax {
            CSyntax::Primary(pair) => match pair.as_rule() {
                Rule::number => CValue::literal(pair.as_str(), span)?,
                Rule::call => self.call(pair)?,
                Rule::address => return Err(hidden_array(span)),
                _ => self.load(pair)?,
            },
            CSyntax::Prefix(prefix, operand) => {
                let operand = self.evaluate(operand)?;
                match parts(prefix, Rule::type_name).next() {
                    Some(name) => self.convert(operand, named_type(&name, self.span(&name))?),
                    None => self.unary(prefix.as_str(), operand, span)?,
                }
            }
            CSyntax::Infix(left, infix, right) => {
                let left = self.evaluate(left)?;
                match operator(infix.as_str()) {
                    Some(op @ (BinaryOp::And | BinaryOp::Or)) => {
                        let right = self.evaluate_if(&left, op == BinaryOp::And, right)?;
                        self.binary(op, left, right, span)?
                    }
                    Some(op) => self.evaluate(right).and_then(|right| self.binary(op, left, right, span))?,
                    None => {
                        let then = self.evaluate_if(&left, true, &CSyntax::of(part(infix, Rule::expr)?))?;
                        let otherwise = self.evaluate_if(&left, false, right)?;
                        self.choose(left, then, otherwise)
                    }
                }
            }
        };
        if [&value.expr].into_iter().chain(&value.index).any(|expr| expr.size().terms > MAX_TERMS) {
            return Err(too_much(span, format!("{MAX_TERMS} terms in an expression")));
        }
        budget::check().map(|()| value)
    }

    /// An operand that is evaluated only where `condition` has this truth value.
    fn evaluate_if(&mut self, condition: &CValue, holds: bool, syntax: &CSyntax) -> Result<CValue> {
        let outside = self.builder.suppose(&condition.expr, holds);
        let value = self.evaluate(syntax);
        self.builder.restore(outside);
        value
    }

    fn span_of(&self, syntax: &CSyntax) -> Span {
        match syntax {
            CSyntax::Primary(pair) => self.span(pair),
            CSyntax::Prefix(prefix, operand) => self.span(prefix).join(self.span_of(operand)),
            CSyntax::Infix(left, _, right) => self.span_of(left).join(self.span_of(right)),
        }
    }

    fn load(&mut self, pair: &CPair) -> Result<CValue> {
        if pair.as_rule() == Rule::place
            && parts(pair, Rule::expr).next().is_none()
            && let Meaning::Value(value) = self.resolve(&part(pair, Rule::name)?)?
        {
            return Ok(value);
        }
        let place = self.place(pair)?;
        self.read(&place, self.span(pair))
    }

    pub(super) fn read(&mut self, place: &CPlace, span: Span) -> Result<CValue> {
        let (stored, dtype) =
            (self.builder.load(place.id, place.indices.clone(), span)?, self.builder.dtype(place.id));
        let Some(known) = self.builder.value_of(place.id) else { return Ok(CValue::data(stored, dtype)) };
        // The script computes an index as an `int`, in which only an affine one is sure to fit.
        let is_small = self.builder.is_affine(&known);
        let value = self.convert(CValue::of_index(known, Scalar::I32), dtype);
        Ok(if is_small || dtype == Some(Scalar::I32) { value } else { CValue { expr: stored, ..value } })
    }

    /// Takes `a[i][j]`, `s` or `*p`.
    pub(super) fn place(&mut self, pair: &CPair) -> Result<CPlace> {
        let span = self.span(pair);
        if pair.as_rule() == Rule::pointee {
            let inner = part(pair, Rule::expr).map(CSyntax::of);
            return self.pointer(&inner.or_else(|_| part(pair, Rule::place).map(CSyntax::Primary))?);
        }
        let subscripts =
            parts(pair, Rule::expr).map(|it| self.subscript(&CSyntax::of(it.clone()), self.span(&it)));
        let mut subscripts = subscripts.collect::<Result<Vec<_>>>()?.into_iter();
        match self.resolve(&part(pair, Rule::name)?)? {
            Meaning::Variable(id) => Ok(CPlace { id, indices: subscripts.collect() }),
            Meaning::Pointer(first) => {
                let mut place =
                    first.moved(BinaryOp::Add, subscripts.next().ok_or_else(|| hidden_array(span))?);
                place.indices.extend(subscripts);
                Ok(place)
            }
            Meaning::Value(_) => Err(Diagnostic::error(span, "this is no array")),
        }
    }

    /// One that has wrapped is outside its array, as it would be if it were negative.
    fn subscript(&mut self, syntax: &CSyntax, span: Span) -> Result<Expr> {
        let value = self.evaluate(syntax)?;
        if value.dtype.is_some_and(Scalar::is_float) {
            return Err(Diagnostic::error(span, "a subscript must be an integer"));
        }
        Ok(value.index.unwrap_or(value.expr).at(span))
    }

    /// Takes `a`, `a[i]`, `&a[i][j]`, and these with offsets.
    pub(super) fn pointer(&mut self, syntax: &CSyntax) -> Result<CPlace> {
        let span = self.span_of(syntax);
        match syntax {
            CSyntax::Primary(pair) if pair.as_rule() == Rule::address => {
                Some(self.place(&part(pair, Rule::place)?)?).filter(|it| !it.indices.is_empty())
            }
            CSyntax::Primary(pair) if pair.as_rule() == Rule::place => {
                match self.resolve(&part(pair, Rule::name)?)? {
                    Meaning::Pointer(first) if parts(pair, Rule::expr).next().is_none() => Some(first),
                    _ => {
                        let mut row = self.place(pair)?;
                        row.indices.push(Expr::int(0).at(span));
                        Some(row)
                    }
                }
            }
            CSyntax::Infix(base, infix, offset) if infix.as_rule() == Rule::additive => {
                let (base, offset) = (self.pointer(base)?, self.subscript(offset, span)?);
                operator(infix.as_str()).map(|op| base.moved(op, offset))
            }
            _ => None,
        }
        .ok_or_else(|| hidden_array(span))
    }
}

impl CPlace {
    fn moved(mut self, op: BinaryOp, offset: Expr) -> Self {
        if let Some(last) = self.indices.last_mut() {
            let span = offset.span;
            let is_first = op == BinaryOp::Add && last.as_int() == Some(0);
            *last =
                if is_first { offset } else { Expr::binary(op, last.clone(), offset).at(span).simplified() };
        }
        self
    }
}

pub fn hidden_array(span: Span) -> Diagnostic {
    not_affine(span, "a pointer hides which element is meant")
        .hint("a pointer may be set once, where it is declared, to a place in an array that counters and sizes give")
}
