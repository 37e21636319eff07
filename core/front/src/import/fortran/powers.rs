//! `**`. A real number's whole power is the products that libgcc forms, in its order, and not what `pow` gives.

use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::FortranReader;
use super::intrinsics::math;
use super::operators::{arithmetic, compare};
use super::value::{Axis, Value, conforming};

/// The most terms in a power that is written out as products.
const MAX_TERMS: u64 = 200;

fn product(left: &Value, right: &Value) -> Value {
    arithmetic(BinaryOp::Mul, left, right)
}

impl FortranReader<'_> {
    pub(super) fn power(&mut self, base: &Value, exponent: &Value, span: Span) -> Result<Value> {
        let count = exponent.expr.as_int();
        let is_short =
            |count: i64| count.unsigned_abs().saturating_mul(base.expr.size().terms.into()) <= MAX_TERMS;
        let is_exact = base.as_real().is_some_and(|it| [1.0, 2.0, 0.5].contains(&it.abs()));
        Ok(match count {
            _ if base.is_literal() && exponent.is_literal() => arithmetic(BinaryOp::Pow, base, exponent),
            _ if (count == Some(2) || exponent.as_real() == Some(2.0)) && is_short(2) => {
                let base = base.to(base.meet(exponent).0);
                product(&base, &base)
            }
            _ if !exponent.is_integer() || !base.dtype.is_float() || is_exact => {
                arithmetic(BinaryOp::Pow, base, exponent)
            }
            Some(count) if is_short(count) => written_out(base, count),
            _ => self.by_squaring(base, &exponent.to(Scalar::I32).with_axes(exponent.axes.clone()), span)?,
        })
    }

    /// A loop over the bits of the exponent.
    fn by_squaring(&mut self, base: &Value, exponent: &Value, span: Span) -> Result<Value> {
        let (axes, whole) = (conforming(&[base, exponent], span)?, |value| Value::whole(value, Scalar::I32));
        let result = self.temporary("power", base.dtype, &axes, span)?;
        self.sweep(&axes, span, &mut |this, at| {
            let (power, square) = (result.at(at), this.copy("square", &base.at(at), None, span)?);
            let count = Value::data(this.steadied(exponent.at(at).expr, "exponent", span)?, Scalar::I32);
            let size = math("abs", std::slice::from_ref(&count));
            let odd = arithmetic(BinaryOp::BitOr, &size, &whole(1)).to(base.dtype);
            let bits = Expr::call("ilogb", vec![odd.expr]) + Expr::int(1);
            let bits = count
                .expr
                .as_int()
                .map_or(bits, |it| Expr::int(u64::BITS - it.unsigned_abs().leading_zeros()));
            this.store(&power, &whole(1), span)?;
            let (so_far, factor) = (this.read(&power, span)?, this.read(&square, span)?);
            this.sweep(&[Axis::of(bits)], span, &mut |this, bit| {
                let shifted = arithmetic(BinaryOp::Shr, &size, &Value::data(bit[0].clone(), Scalar::I32));
                let is_set =
                    compare(BinaryOp::Ne, &arithmetic(BinaryOp::BitAnd, &shifted, &whole(1)), &whole(0));
                this.when(Some(is_set), span, &mut |this| {
                    this.store(&power, &product(&so_far, &factor), span)
                })?;
                this.store(&square, &product(&factor, &factor), span)
            })?;
            let inverse = arithmetic(BinaryOp::Div, &whole(1), &so_far);
            this.when(Some(compare(BinaryOp::Lt, &count, &whole(0))), span, &mut |this| {
                this.store(&power, &inverse, span)
            })
        })?;
        self.read(&result, span)
    }
}

fn written_out(base: &Value, count: i64) -> Value {
    let (one, mut square, mut result) = (Value::whole(1, Scalar::I32).to(base.dtype), base.clone(), None);
    for bit in 0..u64::BITS - count.unsigned_abs().leading_zeros() {
        square = if bit > 0 { product(&square, &square) } else { square };
        if count.unsigned_abs() >> bit & 1 == 1 {
            result = Some(result.map_or_else(|| square.clone(), |result| product(&result, &square)));
        }
    }
    let result = result.unwrap_or_else(|| one.clone());
    if count < 0 { arithmetic(BinaryOp::Div, &one, &result) } else { result }
}
