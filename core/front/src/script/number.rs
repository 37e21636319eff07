//! Python's arithmetic, with integers of 128 bits.

use std::cmp::Ordering;
use std::fmt;

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, NumberClass, Scalar};

use super::budget::limit;
use super::value::unevaluated;
use crate::python::ast::Number;

impl Number {
    pub(super) fn as_int(self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn parts(self) -> (f64, f64) {
        match self {
            Self::Bool(value) => (value.into(), 0.0),
            Self::Int(value) => (value as f64, 0.0),
            Self::Float(value) => (value, 0.0),
            Self::Complex(real, imaginary) => (real, imaginary),
        }
    }

    pub(super) fn real(self) -> f64 {
        self.parts().0
    }

    pub(super) fn is_true(self) -> bool {
        self.parts() != (0.0, 0.0)
    }

    pub(super) fn order(self, other: Number) -> Option<Ordering> {
        match (self.as_int(), other.as_int()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => self.parts().partial_cmp(&other.parts()),
        }
    }

    /// The type that numpy gives it.
    pub(super) fn scalar(self) -> Scalar {
        match self {
            Self::Bool(_) => Scalar::Bool,
            Self::Int(_) => Scalar::I64,
            Self::Float(_) => Scalar::F64,
            Self::Complex(..) => Scalar::C128,
        }
    }

    /// Converts as numpy's `astype` does.
    pub(super) fn cast(self, scalar: Scalar) -> Number {
        let (real, imaginary) = self.parts();
        let (whole, spare) = (self.as_int().unwrap_or(real as i128), 128 - 8 * scalar.bytes());
        match scalar.class() {
            NumberClass::Truth => Self::Bool(self.is_true()),
            NumberClass::Signed => Self::Int(whole << spare >> spare),
            NumberClass::Unsigned => Self::Int(((whole as u128) << spare >> spare) as i128),
            NumberClass::Float(_) => Self::Float(scalar.round(real)),
            NumberClass::Complex(_) => Self::Complex(scalar.round(real), scalar.round(imaginary)),
        }
    }

    pub(super) fn literal(self) -> Expr {
        let real = |value| Expr::from(ExprKind::Real { value, single: false });
        match self {
            Self::Bool(value) => ExprKind::Bool(value).into(),
            Self::Int(value) => Expr::int(value),
            Self::Float(value) => real(value),
            Self::Complex(value, imaginary) => real(value) + ExprKind::Imaginary(imaginary).into(),
        }
    }

    /// The inverse of [`Self::literal`].
    pub(super) fn of(literal: &Expr) -> Option<Number> {
        Some(match literal.kind() {
            ExprKind::Bool(value) => Self::Bool(*value),
            ExprKind::Int(value) => Self::Int(*value),
            ExprKind::Real { value, .. } | ExprKind::Imaginary(value) => Self::Float(*value),
            ExprKind::Binary(_, real, imaginary) => {
                Self::Complex(Self::of(real)?.real(), Self::of(imaginary)?.real())
            }
            _ => return None,
        })
    }

    pub(super) fn apply(self, op: BinaryOp, other: Number, span: Span) -> Result<Number> {
        use BinaryOp::*;
        if matches!(op, Div | FloorDiv | Mod) && !other.is_true() {
            return Err(Diagnostic::error(span, "this divides by zero"));
        }
        if let (Some(a), Some(b)) = (self.as_int(), other.as_int())
            && op != Div
            && (op != Pow || b >= 0)
        {
            return whole(op, a, b)
                .map(Self::Int)
                .ok_or_else(|| limit(span, "this integer does not fit in 128 bits"));
        }
        let ((a, ai), (b, bi)) = (self.parts(), other.parts());
        let is_complex = self.scalar().is_complex() || other.scalar().is_complex();
        Ok(match (op, is_complex) {
            (Add, false) => Self::Float(a + b),
            (Sub, false) => Self::Float(a - b),
            (Mul, false) => Self::Float(a * b),
            (Div, false) => Self::Float(a / b),
            (FloorDiv, false) => Self::Float((a / b).floor()),
            (Mod, false) => {
                Self::Float(if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b })
            }
            (Pow, false) if a >= 0.0 || b.fract() == 0.0 => Self::Float(libm::pow(a, b)),
            (Add, true) => Self::Complex(a + b, ai + bi),
            (Sub, true) => Self::Complex(a - b, ai - bi),
            (Mul, true) => Self::Complex(a * b - ai * bi, a * bi + ai * b),
            (Div, true) => {
                Self::Complex((a * b + ai * bi) / (b * b + bi * bi), (ai * b - a * bi) / (b * b + bi * bi))
            }
            _ => return Err(unevaluated(span, format_args!("`{}` on these numbers", op.python().0))),
        })
    }
}

fn whole(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    let rounds_down = || Some(a.checked_rem(b)? != 0 && (a < 0) != (b < 0));
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::FloorDiv => Some(a.checked_div(b)? - i128::from(rounds_down()?)),
        BinaryOp::Mod => Some(a.checked_rem(b)? + if rounds_down()? { b } else { 0 }),
        BinaryOp::Pow => a.checked_pow(b.try_into().ok()?),
        BinaryOp::Shl => a.checked_mul(2_i128.checked_pow(b.try_into().ok()?)?),
        BinaryOp::Shr => a.checked_shr(b.min(127).try_into().ok()?),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        _ => None,
    }
}

/// As Python's `repr`.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let float = |value: f64| with_python_exponent(&format!("{value:?}").to_lowercase());
        let part = |value: f64| float(value).trim_end_matches(".0").to_owned();
        match *self {
            Self::Bool(value) => f.write_str(if value { "True" } else { "False" }),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => f.write_str(&float(value)),
            Self::Complex(0.0, imaginary) => write!(f, "{}j", part(imaginary)),
            Self::Complex(real, imaginary) => {
                write!(f, "({}{}{}j)", part(real), if imaginary < 0.0 { "" } else { "+" }, part(imaginary))
            }
        }
    }
}

/// Python writes an exponent with a sign and at least two digits.
pub fn with_python_exponent(number: &str) -> String {
    match number.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => number.to_owned(),
    }
}

/// A function that `math` and numpy both have.
pub fn real_function(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "sqrt" => libm::sqrt,
        "exp" => libm::exp,
        "log" => libm::log,
        "log2" => libm::log2,
        "log10" => libm::log10,
        "sin" => libm::sin,
        "cos" => libm::cos,
        "tan" => libm::tan,
        "tanh" => libm::tanh,
        "floor" => libm::floor,
        "ceil" => libm::ceil,
        "fabs" => libm::fabs,
        _ => return None,
    })
}
