//! Fortran's operators on single elements. Constants are folded in their own precision, as gfortran folds them.

use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar, UnaryOp};

use super::FortranReader;
use super::value::{CHARACTER, Value, difference, is_leaf};
use crate::import::builder::{both, either, negation, truncating};
use crate::import::words::refuse;

/// The most terms in an operand that is written several times.
const MAX_REPEATED: u32 = 40;

pub fn negated(value: &Value) -> Value {
    let minus = |expr: &Expr| Expr::unary(UnaryOp::Neg, expr.clone());
    match (value.as_real(), value.expr.as_int()) {
        (Some(real), _) => Value::real(-real, value.dtype),
        (_, Some(whole)) => Value::whole(whole.wrapping_neg(), value.dtype),
        _ => Value::known(minus(&value.expr), value.dtype, value.index.as_ref().map(minus)),
    }
}

pub fn not(value: &Value) -> Value {
    match value.as_truth() {
        Some(truth) => Value::truth(!truth),
        None => Value::known(negation(&value.expr), Scalar::Bool, value.index.as_ref().map(negation)),
    }
}

/// Only the one that is chosen is evaluated.
pub fn choose(condition: &Value, then: &Value, otherwise: &Value) -> Value {
    let (dtype, a, b) = then.meet(otherwise);
    let index = condition.index.clone().zip(then.index.clone().zip(otherwise.index.clone()));
    match condition.as_truth() {
        Some(truth) => if truth { then } else { otherwise }.to(dtype),
        None => {
            let index = index.map(|(condition, (a, b))| Expr::select(condition, a, b));
            Value::known(Expr::select(condition.expr.clone(), a, b), dtype, index)
        }
    }
}

pub fn compare(op: BinaryOp, left: &Value, right: &Value) -> Value {
    let (dtype, a, b) = left.meet(right);
    let indices = left.index.clone().zip(right.index.clone());
    let is_exact = |(a, b): &(Expr, Expr)| dtype != Scalar::I64 || is_leaf(a) && is_leaf(b);
    let reals = left.to(dtype).as_real().zip(right.to(dtype).as_real());
    let order = indices.as_ref().and_then(|(a, b)| difference(a, b)).map(|it| it.cmp(&0));
    match order.or(reals.and_then(|(a, b)| a.partial_cmp(&b))) {
        Some(order) => Value::truth(op.holds(Some(order))),
        None => Value::known(
            Expr::binary(op, a, b),
            Scalar::Bool,
            indices.filter(is_exact).map(|(a, b)| Expr::binary(op, a, b)),
        ),
    }
}

/// `.and.` or `.or.`.
pub fn connect(op: BinaryOp, left: &Value, right: &Value) -> Value {
    let join = if op == BinaryOp::And { both } else { either };
    let joined = Value::data(join(&left.expr, &right.expr), Scalar::Bool);
    let is_index = left.index.is_some() && right.index.is_some() || joined.as_truth().is_some();
    Value { index: is_index.then(|| joined.expr.clone()), ..joined }
}

/// An operator that means in the script what it does in Fortran.
pub fn arithmetic(op: BinaryOp, left: &Value, right: &Value) -> Value {
    let (dtype, a, b) = left.meet(right);
    if let Some((a, b)) = left.to(dtype).as_real().zip(right.to(dtype).as_real())
        && dtype.round(op.on_floats(a, b)).is_finite()
    {
        return Value::real(op.on_floats(a, b), dtype);
    }
    if let Some((a, b)) = left.expr.as_int().zip(right.expr.as_int()) {
        return Value::whole(dtype.wrap(op.wrapping(dtype, a, b)), dtype);
    }
    let is_followed = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Mod);
    let indices = left.index.clone().zip(right.index.clone()).filter(|_| is_followed);
    Value::known(Expr::binary(op, a, b), dtype, indices.map(|(a, b)| Expr::binary(op, a, b)))
}

impl FortranReader<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value, span: Span) -> Result<Value> {
        use BinaryOp::{And, Div, Eq, Mod, Ne, Or, Pow};
        let both_are = |dtype| left.dtype == dtype && right.dtype == dtype;
        let are_numbers = left.is_number() && right.is_number();
        Ok(match op {
            And | Or if both_are(Scalar::Bool) => connect(op, left, right),
            Eq | Ne if both_are(Scalar::Bool) => {
                let differ =
                    Value::data(Expr::binary(op, left.expr.clone(), right.expr.clone()), Scalar::Bool);
                match right.as_truth() {
                    Some(truth) if truth == (op == Eq) => left.clone(),
                    Some(_) => not(left),
                    None => differ,
                }
            }
            _ if op.is_comparison() && (are_numbers || both_are(CHARACTER)) => {
                self.note_default(op, left, right);
                compare(op, left, right)
            }
            And | Or => return refuse(span, "this operator takes logical values"),
            _ if !are_numbers => return refuse(span, "this operator takes numbers"),
            Div | Mod if left.is_integer() && right.is_integer() => {
                let (left, right) =
                    (self.short(left, "dividend", span)?, self.short(right, "divisor", span)?);
                self.truncated(op, &left, &right)
            }
            Pow => self.power(left, right, span)?,
            _ => arithmetic(op, left, right),
        })
    }

    /// The same value, in a form that can be written several times.
    pub(super) fn short(&mut self, value: &Value, spelling: &str, span: Span) -> Result<Value> {
        if value.expr.size().terms <= MAX_REPEATED || !value.axes.is_empty() {
            return Ok(value.clone());
        }
        let copy = self.copy(spelling, &Value { index: None, ..value.clone() }, None, span)?;
        self.read(&copy, span)
    }

    /// The quotient of two integers, or their remainder.
    fn truncated(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Value {
        let (dtype, a, b) = left.meet(right);
        let divide = if op == BinaryOp::Div { i64::checked_div } else { i64::checked_rem };
        if let Some(result) = left.expr.as_int().zip(right.expr.as_int()).and_then(|(a, b)| divide(a, b)) {
            return Value::whole(result, dtype);
        }
        let naturals =
            [left, right].map(|it| it.index.as_ref().is_some_and(|index| self.builder.is_natural(index)));
        let indices = left.index.clone().zip(right.index.clone());
        let indices = indices.filter(|(a, b)| dtype != Scalar::I64 || is_leaf(a) && is_leaf(b));
        Value::known(
            truncating(op, a, b, naturals),
            dtype,
            indices.map(|(a, b)| truncating(op, a, b, naturals)),
        )
    }

    /// Unless the user sets it, a character is the letter that it is first compared with. An integer that is compared
    /// with 1 and bounds nothing is 1, as the strides of BLAS are.
    pub(super) fn note_default(&mut self, op: BinaryOp, variable: &Value, literal: &Value) {
        let Some((name, value)) = variable.expr.as_var().zip(literal.expr.as_int()) else { return };
        let spelling = Name::new(name.split('.').next().unwrap_or_default());
        let is_stride = value == 1
            && !self.file.surveys[self.root].bounding.contains(spelling.to_ascii_lowercase().as_str());
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) && (variable.dtype == CHARACTER || is_stride) {
            self.defaults.entry(spelling).or_insert(value);
        }
    }
}
