//! C's operators in the kernel language.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar, UnaryOp};

use super::CReader;
use super::value::{CValue, InSingle, promoted};
use crate::import::builder::{choice, truncating};

pub fn operator(symbol: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    let same = [Add, Sub, Mul, Div, Mod, Shl, Shr, BitAnd, BitOr, BitXor, Eq, Ne, Lt, Le, Gt, Ge];
    same.into_iter().find(|op| op.python().0 == symbol)
}

impl CReader<'_> {
    /// The value as a cast or an assignment converts it. To an open type, only an integer needs converting.
    pub(super) fn convert(&mut self, value: CValue, to: Option<Scalar>) -> CValue {
        let Some(to) = to else {
            let expr =
                if value.is_integer() { CValue::real(1.0, false).expr * value.expr } else { value.expr };
            return CValue::data(expr, None);
        };
        let (expr, from) = (value.cast(to), value.dtype.map_or(0, Scalar::bytes));
        match to {
            _ if value.dtype == Some(to) => value,
            Scalar::F64 => {
                CValue { single: value.as_single().map(InSingle::Exactly), ..CValue::data(expr, Some(to)) }
            }
            Scalar::F32 => CValue::data(expr, Some(to)),
            Scalar::Bool => self.truth(value),
            _ if value.dtype == Some(Scalar::Bool) => {
                CValue::integer(expr, to, value.index.map(|it| Expr::select(it, Expr::int(1), Expr::int(0))))
            }
            // Only a wider type can tell a value that has wrapped from a negative one.
            _ if to.bytes() > from => CValue::integer(expr, to, self.exact(&value)),
            // An `int` has its index as its value.
            Scalar::I32 => {
                let is_trusted = |it: &Expr| self.is_address && self.builder.is_of_sizes(it);
                let is_kept = |it: &Expr| it.as_int().is_some() || is_trusted(it) || self.fits(it);
                CValue::integer(expr, to, value.index.filter(is_kept))
            }
            _ => CValue::integer(expr, to, value.index),
        }
    }

    /// Its index, if that is surely its value, and is so too when it is computed as an `int`.
    pub(super) fn exact(&mut self, value: &CValue) -> Option<Expr> {
        let (index, dtype) = (value.index.clone()?, value.dtype?);
        let is_exact = match dtype {
            Scalar::I32 | Scalar::Bool => true,
            _ => self.fits(&index) && (dtype.is_signed() || self.builder.is_natural(&index)),
        };
        is_exact.then_some(index)
    }

    /// Whether an index stays within the range of an `int`.
    pub(super) fn fits(&self, index: &Expr) -> bool {
        let is_trusted = self.is_address && self.builder.is_of_sizes(index);
        if is_trusted { self.builder.is_affine(index) } else { self.builder.is_within(index, Scalar::I32) }
    }

    /// Whether a number is other than zero.
    pub(super) fn truth(&mut self, value: CValue) -> CValue {
        if value.dtype == Some(Scalar::Bool) {
            return value;
        }
        let (index, differs) = (self.exact(&value), |it| Expr::binary(BinaryOp::Ne, it, Expr::int(0)));
        let expr =
            value.dtype.filter(|it| it.is_float()).map_or(value.expr.clone(), |dtype| value.cast(dtype));
        CValue::integer(differs(expr), Scalar::Bool, index.map(differs))
    }

    pub(super) fn unary(&mut self, symbol: &str, operand: CValue, span: Span) -> Result<CValue> {
        let operand = if operand.is_integer() { self.promote(operand) } else { operand };
        let negated = |expr: &Expr| Expr::unary(UnaryOp::Neg, expr.clone());
        let index = operand.index.as_ref().map(negated);
        Ok(match (symbol, operand.expr.kind(), operand.dtype) {
            ("+", ..) => operand,
            ("-", ExprKind::Real { value, single }, Some(_)) => CValue::real(-value, *single),
            ("-", _, Some(dtype)) if operand.is_integer() => {
                CValue::integer(negated(&operand.expr), dtype, index)
            }
            ("-", ..) => CValue::data(negated(&operand.expr), operand.dtype),
            _ => {
                let (dtype, index) = (integer_type(&operand, span)?, index.map(|index| index - Expr::int(1)));
                CValue::integer(Expr::unary(UnaryOp::BitNot, operand.expr), dtype, index)
            }
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: CValue, right: CValue, span: Span) -> Result<CValue> {
        use BinaryOp::*;
        let joined = |(left, right)| Expr::binary(op, left, right);
        if !matches!(op, Add | Sub | Mul | Div) && !op.is_comparison() {
            integer_type(&left, span).and(integer_type(&right, span))?;
        }
        if matches!(op, Shl | Shr) {
            let (left, count) = (self.promote(left), self.convert(right, Some(Scalar::I32)));
            let index = if op == Shl { left.index.clone() } else { self.exact(&left) };
            let index = index.zip(count.index).map(joined).filter(|index| index.to_aff().is_some());
            return Ok(CValue::integer(
                joined((left.expr.clone(), count.expr)),
                integer_type(&left, span)?,
                index,
            ));
        }
        let (dtype, a, b) = left.meet(&right);
        let Some(dtype) = dtype.filter(|dtype| dtype.is_integer()) else {
            let single =
                left.as_single().zip(right.as_single()).map(joined).filter(|_| dtype == Some(Scalar::F64));
            return Ok(match op.is_comparison() {
                true => CValue::data(single.unwrap_or_else(|| joined((a, b))), Some(Scalar::Bool)),
                false => {
                    CValue { single: single.map(InSingle::Rounded), ..CValue::data(joined((a, b)), dtype) }
                }
            });
        };
        let operands = [left, right].map(|operand| (operand.dtype, self.convert(operand, Some(dtype))));
        let [(_, left), (_, right)] = &operands;
        Ok(match op {
            Add | Sub | Mul => CValue::integer(
                joined((a, b)),
                dtype,
                left.index.clone().zip(right.index.clone()).map(joined),
            ),
            BitAnd => {
                let index = masked(left, right).or_else(|| masked(right, left));
                let fits = [left, right].iter().all(|it| {
                    it.index.as_ref().is_some_and(|index| dtype == Scalar::I32 || self.fits(index))
                });
                CValue::integer(joined((a, b)), dtype, index.filter(|_| fits))
            }
            BitOr | BitXor => {
                let constants =
                    self.exact(left).zip(self.exact(right)).and_then(|(a, b)| a.as_int().zip(b.as_int()));
                let folded = constants.map(|(a, b)| Expr::int(if op == BitOr { a | b } else { a ^ b }));
                CValue::integer(joined((a, b)), dtype, folded)
            }
            Div | Mod => {
                let naturals = operands.each_ref().map(|(own, operand)| {
                    let is_unsigned = dtype.is_unsigned() || own.is_some_and(|own| !own.is_signed());
                    is_unsigned || self.exact(operand).is_some_and(|index| self.builder.is_natural(&index))
                });
                let index =
                    self.exact(left).zip(self.exact(right)).map(|(a, b)| truncating(op, a, b, naturals));
                CValue::integer(truncating(op, a, b, naturals), dtype, index)
            }
            _ => CValue::integer(
                joined((a, b)),
                Scalar::Bool,
                self.exact(left).zip(self.exact(right)).map(joined),
            ),
        })
    }

    pub(super) fn choose(&mut self, condition: CValue, then: CValue, otherwise: CValue) -> CValue {
        let (dtype, a, b) = then.meet(&otherwise);
        let Some(dtype) = dtype.filter(|dtype| dtype.is_integer()) else {
            return CValue::data(Expr::select(condition.expr, a, b), dtype);
        };
        let [then, otherwise] = [then, otherwise].map(|arm| self.convert(arm, Some(dtype)).index);
        let index = condition.index.zip(then.zip(otherwise)).map(|(test, (a, b))| choice(test, a, b));
        CValue::integer(choice(condition.expr, a, b), dtype, index)
    }

    fn promote(&mut self, value: CValue) -> CValue {
        let to = value.dtype.map(promoted);
        self.convert(value, to)
    }
}

fn integer_type(operand: &CValue, span: Span) -> Result<Scalar> {
    operand.dtype.filter(|_| operand.is_integer()).ok_or_else(|| {
        Diagnostic::error(span, "this operator takes integers").hint("declare the types of its operands")
    })
}

/// `n & 3` and `n & ~3` as a remainder and what it leaves, which they are in two's complement.
fn masked(value: &CValue, mask: &CValue) -> Option<Expr> {
    let (value, mask) = (value.index.clone()?, mask.index.as_ref()?.as_int()?);
    let modulus = if mask < 0 { mask.unsigned_abs() } else { mask.unsigned_abs() + 1 };
    let remainder = Expr::binary(BinaryOp::Mod, value.clone(), Expr::int(modulus));
    modulus.is_power_of_two().then(|| if mask < 0 { value - remainder } else { remainder })
}
