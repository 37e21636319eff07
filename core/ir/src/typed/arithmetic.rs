//! What each operation gives on numbers. Constant folding and the interpreter both ask here.
//!
//! An integer is held in an `i64`, extended as its type's sign says; a uint64 is held by its bits.

use std::cmp::Ordering;
use std::f64::consts::PI;

use super::Math;
use crate::kernel::{BinaryOp, Scalar};

impl BinaryOp {
    /// Arithmetic on integers of type `scalar`. It wraps, division by zero gives 0, and shift counts are
    /// taken modulo the width.
    #[inline]
    pub fn wrapping(self, scalar: Scalar, a: i64, b: i64) -> i64 {
        let count = || b as u32 % scalar.bits();
        scalar.wrap(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::FloorDiv | Self::Mod if b == 0 => 0,
            Self::FloorDiv if scalar == Scalar::U64 => (a as u64 / b as u64) as i64,
            Self::Mod if scalar == Scalar::U64 => (a as u64 % b as u64) as i64,
            Self::FloorDiv => floor_quotient(a, b),
            Self::Mod => a.wrapping_sub(floor_quotient(a, b).wrapping_mul(b)),
            Self::Pow => integer_power(scalar.exact(a), b),
            Self::Shl => a << count(),
            Self::Shr => (scalar.exact(a) >> count()) as i64,
            Self::BitAnd | Self::And => a & b,
            Self::BitOr | Self::Or => a | b,
            Self::BitXor => a ^ b,
            _ => i64::from(self.holds(Some(scalar.exact(a).cmp(&scalar.exact(b))))),
        })
    }

    /// Whether a comparison holds of operands in this order. NaN has no order.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match order {
            Some(Ordering::Less) => matches!(self, Self::Lt | Self::Le | Self::Ne),
            Some(Ordering::Equal) => matches!(self, Self::Le | Self::Ge | Self::Eq),
            Some(Ordering::Greater) => matches!(self, Self::Gt | Self::Ge | Self::Ne),
            None => self == Self::Ne,
        }
    }

    #[inline]
    pub fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::FloorDiv => (a / b).floor(),
            Self::Mod => {
                let rest = libm::fmod(a, b);
                if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
            }
            _ => libm::pow(a, b),
        }
    }
}

fn floor_quotient(a: i64, b: i64) -> i64 {
    a.wrapping_div(b) - i64::from(a.wrapping_rem(b) != 0 && (a < 0) != (b < 0))
}

/// A negative power is truncated towards zero.
fn integer_power(base: i128, exponent: i64) -> i64 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let (mut result, mut base, mut rest) = (1i64, base as i64, exponent.unsigned_abs());
    while rest > 0 {
        if rest % 2 == 1 {
            result = result.wrapping_mul(base);
        }
        (base, rest) = (base.wrapping_mul(base), rest / 2);
    }
    result
}

impl Math {
    /// A function of integers of type `scalar`. Arguments that it does not take are ignored.
    pub fn on_integers(self, scalar: Scalar, args: [i64; 3]) -> i64 {
        let [a, b, c] = args.map(|arg| scalar.exact(arg));
        scalar.wrap(match self {
            Self::Abs => a.abs(),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Clamp => a.max(b).min(c),
            Self::Quotient => a.checked_div(b).unwrap_or(0),
            _ => a.checked_rem(b).unwrap_or(0),
        } as i64)
    }

    /// A function of floats, in double precision. An integer or truth value comes as a float, and
    /// arguments that it does not take are ignored.
    pub fn on_floats(self, [x, y, z]: [f64; 3]) -> f64 {
        match self {
            Self::Abs => x.abs(),
            Self::Min => x.min(y),
            Self::Max => x.max(y),
            Self::Clamp => x.max(y).min(z),
            Self::Real | Self::Conj => x,
            Self::Imag => 0.0,
            Self::Sqrt => x.sqrt(),
            Self::Exp => libm::exp(x),
            Self::Log => libm::log(x),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tan => libm::tan(x),
            Self::Sinh => libm::sinh(x),
            Self::Cosh => libm::cosh(x),
            Self::Tanh => libm::tanh(x),
            Self::Rsqrt => 1.0 / x.sqrt(),
            Self::Cbrt => libm::cbrt(x),
            Self::Exp2 => libm::exp2(x),
            Self::Exp10 => libm::exp10(x),
            Self::Expm1 => libm::expm1(x),
            Self::Log2 => libm::log2(x),
            Self::Log10 => libm::log10(x),
            Self::Log1p => libm::log1p(x),
            Self::Logb if x == 0.0 => f64::NEG_INFINITY,
            Self::Logb if !x.is_finite() => x.abs(),
            Self::Logb | Self::Ilogb => f64::from(libm::ilogb(x)),
            Self::Asin => libm::asin(x),
            Self::Acos => libm::acos(x),
            Self::Atan => libm::atan(x),
            Self::Atan2 => libm::atan2(x, y),
            Self::Asinh => libm::asinh(x),
            Self::Acosh => libm::acosh(x),
            Self::Atanh => libm::atanh(x),
            Self::Sinpi => sinpi(x),
            Self::Cospi => cospi(x),
            Self::Tanpi => sinpi(x) / cospi(x),
            Self::Asinpi => libm::asin(x) / PI,
            Self::Acospi => libm::acos(x) / PI,
            Self::Atanpi => libm::atan(x) / PI,
            Self::Atan2pi => libm::atan2(x, y) / PI,
            Self::Erf => libm::erf(x),
            Self::Erfc => libm::erfc(x),
            Self::Tgamma => libm::tgamma(x),
            Self::Lgamma => libm::lgamma(x),
            Self::Hypot => libm::hypot(x, y),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Trunc => x.trunc(),
            Self::Round => x.round(),
            Self::Rint => x.round_ties_even(),
            Self::Fmod | Self::Remainder => libm::fmod(x, y),
            Self::Quotient => (x / y).trunc(),
            Self::Copysign => x.copysign(y),
            Self::Sign => f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
            Self::Fma => libm::fma(x, y, z),
            Self::Dot => x * y,
            Self::Ldexp => libm::ldexp(x, y as i32),
            Self::FrexpFraction => libm::frexp(x).0,
            Self::FrexpExponent => f64::from(libm::frexp(x).1),
            Self::ModfFraction => libm::modf(x).0,
            Self::IsNan => f64::from(x.is_nan()),
            Self::IsInf => f64::from(x.is_infinite()),
            Self::IsFinite => f64::from(x.is_finite()),
        }
    }
}

/// The argument is reduced exactly before π enters, so the result is accurate near every zero.
fn sinpi(x: f64) -> f64 {
    let whole = x.round();
    let sine = libm::sin(PI * (x - whole));
    if whole % 2.0 == 0.0 { sine } else { -sine }
}

fn cospi(x: f64) -> f64 {
    let turn = (x - 2.0 * (x / 2.0).round()).abs();
    if turn < 0.25 { libm::cos(PI * turn) } else { sinpi(0.5 - turn) }
}
