//! Typing the unary and binary operators.

use std::cmp::Ordering;

use base::Span;

use super::check::{Checker, Purpose, Typing, integer_literal, refuse};
use super::promote::{Freedom, Operand, common};
use super::{Math, Term, TermKind};
use crate::kernel::{BinaryOp, Dtype, Expr, Scalar, UnaryOp};

impl Checker<'_> {
    pub fn unary(&mut self, op: UnaryOp, operand: &Expr, span: Span) -> Typing<Operand> {
        if op == UnaryOp::Not {
            return Ok(Term::folded(TermKind::Unary(op, self.condition(operand)?), Dtype::BOOL, span).into());
        }
        let operand = self.operand(operand)?;
        if let Some(value) = operand.literal() {
            return integer_literal(if op == UnaryOp::Neg { -value } else { !value }, span);
        }
        let scalar = operand.element()?;
        if op == UnaryOp::BitNot {
            require_integer(&operand)?;
        }
        let (op, scalar) = match (op, scalar) {
            (UnaryOp::BitNot, Scalar::Bool) => (UnaryOp::Not, scalar),
            (_, Scalar::Bool) => (op, Scalar::I32),
            _ => (op, self.computed_in(scalar)),
        };
        let dtype = operand.term.dtype.with_element(scalar);
        Ok(result(TermKind::Unary(op, operand.convert(&dtype)?), dtype, operand.freedom, span))
    }

    pub fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, span: Span) -> Typing<Operand> {
        let span = span.or(left.span.join(right.span));
        if let BinaryOp::And | BinaryOp::Or = op {
            let kind = TermKind::Binary(op, self.condition(left)?, self.condition(right)?);
            return Ok(Term::folded(kind, Dtype::BOOL, span).into());
        }
        let purpose = if op.is_comparison() { Purpose::Other } else { self.purpose };
        let (a, b) = self
            .with_purpose(purpose, |checker| Typing::Ok((checker.operand(left)?, checker.operand(right)?)))?;
        self.combine(op, &a, &b, span)
    }

    pub fn combine(&mut self, op: BinaryOp, a: &Operand, b: &Operand, span: Span) -> Typing<Operand> {
        a.element().and(b.element())?;
        if let Some(value) = a.literal().zip(b.literal()).and_then(|(a, b)| exactly(op, a, b)) {
            return integer_literal(value, span);
        }
        match op {
            _ if op.is_comparison() => comparison(op, a, b, span),
            BinaryOp::Shl | BinaryOp::Shr => self.shift(op, a, b, span),
            BinaryOp::Div => self.quotient(a, b, span),
            BinaryOp::Pow => self.power(a, b, span),
            _ => self.arithmetic(op, a, b, span),
        }
    }

    /// Narrow integers and floats keep their type in inference, but are computed in 32 bits, as in C.
    pub fn computed_in(&self, scalar: Scalar) -> Scalar {
        if self.purpose == Purpose::Inference { scalar } else { scalar.widened() }
    }

    /// The type in which an operation that keeps narrow integers is computed.
    pub fn without_halves(&self, dtype: Dtype) -> Dtype {
        dtype
            .as_scalar()
            .filter(|scalar| scalar.is_half())
            .map_or(dtype, |half| self.computed_in(half).into())
    }

    fn arithmetic(&mut self, op: BinaryOp, a: &Operand, b: &Operand, span: Span) -> Typing<Operand> {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, FloorDiv, Mod, Mul, Sub};
        let on_bits = matches!(op, BitAnd | BitOr | BitXor);
        if on_bits {
            require_integer(a).and(require_integer(b))?;
        }
        let (dtype, freedom) = common(&[a, b])?;
        let promoted = dtype.element().unwrap_or(Scalar::I32);
        let of_integers = !a.element()?.real().is_float() && !b.element()?.real().is_float();
        let wants_integer = !matches!(op, Add | Sub | Mul)
            || matches!(self.purpose, Purpose::Store(target) if target.is_integer());
        let scalar = match promoted {
            // No integer holds both a uint64 and a signed one, and a float would lose the low bits.
            Scalar::F64 if of_integers && wants_integer => Scalar::U64,
            _ => self.computed_in(promoted),
        };
        self.note_departures(op, a, b, scalar, span);
        let dtype = dtype.with_element(scalar);
        let (left, right) = (a.convert(&dtype)?, b.convert(&dtype)?);
        match op {
            FloorDiv | Mod if scalar.is_complex() => {
                Err(refuse(span, "`//` and `%` do not take complex numbers", None))
            }
            FloorDiv if scalar.is_float() => {
                let quotient =
                    Term::folded(TermKind::Binary(BinaryOp::Div, left, right), dtype.clone(), span);
                Ok(result(TermKind::Math(Math::Floor, vec![quotient]), dtype, freedom, span))
            }
            _ if on_bits && promoted == Scalar::Bool => {
                let op = if op == BitAnd {
                    BinaryOp::And
                } else if op == BitOr {
                    BinaryOp::Or
                } else {
                    BinaryOp::Ne
                };
                Ok(result(TermKind::Binary(op, a.term.clone(), b.term.clone()), Dtype::BOOL, freedom, span))
            }
            _ => Ok(result(TermKind::Binary(op, left, right), dtype, freedom, span)),
        }
    }

    fn note_departures(&mut self, op: BinaryOp, a: &Operand, b: &Operand, scalar: Scalar, span: Span) {
        let has_literal = a.literal().or(b.literal()).is_some();
        let may_wrap = op == BinaryOp::Sub || self.purpose == Purpose::Inference;
        if has_literal && scalar.is_unsigned() && scalar.bytes() >= 4 && may_wrap {
            let theirs = scalar.promote(Scalar::I32);
            self.note(
                span,
                &format!(
                    "this is {scalar}, and wraps; in loopy the literal makes it {theirs}",
                    scalar = scalar.name(),
                    theirs = theirs.name()
                ),
            );
        }
        let is_wide = |operand: &Operand| operand.freedom == Freedom::Real { wide: true };
        let is_double = |operand: &Operand| {
            operand.freedom == Freedom::Fixed && operand.term.dtype.element() == Some(Scalar::F64)
        };
        if self.purpose == Purpose::Store(Scalar::F32)
            && (is_wide(a) && is_double(b) || is_wide(b) && is_double(a))
        {
            self.note(span, "the literal is float64, like the value beside it; loopy would round it to the target's float32");
        }
    }

    /// The result has the type of what is shifted, unless that is a literal.
    fn shift(&mut self, op: BinaryOp, a: &Operand, b: &Operand, span: Span) -> Typing<Operand> {
        require_integer(a).and(require_integer(b))?;
        let (joint, _) = common(&[a, b])?;
        let scalar = joint.element().filter(|scalar| a.literal().is_some() && scalar.is_integer());
        let dtype = joint.with_element(self.computed_in(scalar.unwrap_or(a.element()?)));
        let count = b.convert(&joint.with_element(Scalar::U32))?;
        Ok(Term::folded(TermKind::Binary(op, a.convert(&dtype)?, count), dtype, span).into())
    }

    fn quotient(&mut self, a: &Operand, b: &Operand, span: Span) -> Typing<Operand> {
        let (dtype, freedom) = common(&[a, b])?;
        let divide = |dtype: Dtype| {
            let kind = TermKind::Binary(BinaryOp::Div, a.convert(&dtype)?, b.convert(&dtype)?);
            Typing::Ok(Term::folded(kind, dtype, span))
        };
        if a.element()?.real().is_float() || b.element()?.real().is_float() {
            return Ok(Operand { term: divide(self.without_halves(dtype))?, freedom });
        }
        Ok(self.free_real(divide(dtype.with_element(Scalar::F64))?, true))
    }

    /// A whole exponent stays an integer, so that a negative base has a power.
    fn power(&mut self, base: &Operand, exponent: &Operand, span: Span) -> Typing<Operand> {
        let (dtype, freedom) = common(&[base, exponent])?;
        let scalar = self.computed_in(dtype.element().unwrap_or(Scalar::I32));
        let dtype = dtype.with_element(scalar);
        let whole = exponent
            .term
            .as_number()
            .filter(|value| value.im == 0.0 && f64::from(value.re as i32) == value.re);
        let exponent = match (whole, exponent.term.dtype.as_scalar()) {
            (Some(value), _) => Term::number(value, Scalar::I32, exponent.term.span),
            (_, Some(own)) if own.widened() == Scalar::I32 => exponent.convert(&Dtype::I32)?,
            _ => exponent.convert(&dtype)?,
        };
        Ok(result(TermKind::Binary(BinaryOp::Pow, base.convert(&dtype)?, exponent), dtype, freedom, span))
    }
}

/// Only the precision of a computed value stays free: its sign is no longer known.
pub fn result(kind: TermKind, dtype: Dtype, freedom: Freedom, span: Span) -> Operand {
    let freedom = if let Freedom::Real { .. } = freedom { freedom } else { Freedom::Fixed };
    Operand { term: Term::folded(kind, dtype, span), freedom }
}

fn require_integer(operand: &Operand) -> Typing<()> {
    if !operand.element()?.real().is_float() {
        return Ok(());
    }
    let message = format!("bit operators take integers, and this is {}", operand.settled().dtype);
    Err(refuse(operand.term.span, &message, Some("for a power write `**`; for truth values, `and` and `or`")))
}

/// Integer literals are combined as in Python, with no wrapping.
fn exactly(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    let count = || u32::try_from(b).ok();
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::Pow => a.checked_pow(count()?),
        BinaryOp::Shl => a.checked_mul(2i128.checked_pow(count()?)?),
        _ if op.is_comparison() => None,
        _ => op.on_integers(a.try_into().ok()?, b.try_into().ok()?).map(i128::from),
    }
}

fn comparison(op: BinaryOp, a: &Operand, b: &Operand, span: Span) -> Typing<Operand> {
    let (dtype, freedom) = common(&[a, b])?;
    let Some(scalar) = dtype.as_scalar() else {
        return Err(refuse(
            span,
            "vectors cannot be compared",
            Some("compare their lanes, as in `v.x < w.x`"),
        ));
    };
    if scalar.is_complex() && !matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
        return Err(refuse(
            span,
            "complex numbers have no order",
            Some("compare `abs(…)` or `real(…)` of them"),
        ));
    }
    if let Some(term) = mixed_sign_comparison(op, a, b, span) {
        return Ok(term.into());
    }
    let is_single = freedom == Freedom::Real { wide: false };
    let dtype = Dtype::from(if is_single { scalar.with_precision(false) } else { scalar.widened() });
    Ok(Term::folded(TermKind::Binary(op, a.convert(&dtype)?, b.convert(&dtype)?), Dtype::BOOL, span).into())
}

/// Compares a signed integer with an unsigned one that is as wide, exactly and with no wider type.
fn mixed_sign_comparison(op: BinaryOp, a: &Operand, b: &Operand, span: Span) -> Option<Term> {
    let signed_first = a.term.dtype.as_scalar()?.is_signed();
    let (signed, unsigned) = if signed_first { (&a.term, &b.term) } else { (&b.term, &a.term) };
    let (from, to) = (signed.dtype.as_scalar()?, unsigned.dtype.as_scalar()?);
    if !(from.is_signed() && to.is_unsigned() && to.bytes() >= from.bytes().max(4) && may_repeat(signed)) {
        return None;
    }
    let test = |op, a: Term, b: Term| Term::folded(TermKind::Binary(op, a, b), Dtype::BOOL, span);
    let if_negative = op.holds(Some(if signed_first { Ordering::Less } else { Ordering::Greater }));
    let (sign_test, join) =
        if if_negative { (BinaryOp::Lt, BinaryOp::Or) } else { (BinaryOp::Ge, BinaryOp::And) };
    let sign = test(sign_test, signed.cast(&from.widened().into()), Term::whole(0, from.widened(), span));
    Some(test(join, sign, test(op, a.term.cast(&unsigned.dtype), b.term.cast(&unsigned.dtype))))
}

/// Whether a term may be written twice. One with no truth value in it holds no such repetition
/// itself, so the size of the result stays linear.
fn may_repeat(term: &Term) -> bool {
    !term.any(&|part| part.dtype == Dtype::BOOL)
}

/// The quotient of two integers as an integer, computed with no float, which a target may lack.
pub fn truncated_quotient(value: &Operand, dtype: &Dtype) -> Option<Term> {
    let TermKind::Binary(BinaryOp::Div, left, right) = value.term.kind() else { return None };
    let integer = |term: &Term| match term.kind() {
        TermKind::Cast(inner) if inner.dtype.as_scalar()?.is_integer() => Some(Operand::from(inner.clone())),
        TermKind::Float(value) if value.fract() == 0.0 => integer_literal(*value as i128, term.span).ok(),
        _ => None,
    };
    let (a, b, span) = (integer(left)?, integer(right)?, value.term.span);
    let scalar = common(&[&a, &b]).ok()?.0.as_scalar()?.widened();
    if !(dtype.as_scalar()?.is_integer() && scalar.is_integer() && may_repeat(&value.term)) {
        return None;
    }
    let (a, b) = (a.term.cast(&scalar.into()), b.term.cast(&scalar.into()));
    let node = |kind| Term::folded(kind, scalar.into(), span);
    let floor = |a: Term| node(TermKind::Binary(BinaryOp::FloorDiv, a, b.clone()));
    if scalar.is_unsigned() {
        return Some(floor(a).cast(dtype));
    }
    let negated = |term: Term| node(TermKind::Unary(UnaryOp::Neg, term));
    let signs = match b.as_int() {
        Some(1..) => a.clone(),
        _ => node(TermKind::Binary(BinaryOp::BitXor, a.clone(), b.clone())),
    };
    let condition =
        Term::folded(TermKind::Binary(BinaryOp::Ge, signs, Term::whole(0, scalar, span)), Dtype::BOOL, span);
    Some(
        node(TermKind::If { condition, then: floor(a.clone()), otherwise: negated(floor(negated(a))) })
            .cast(dtype),
    )
}
