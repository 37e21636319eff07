//! The built-in functions.

/// Arguments have the result's type unless a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Math {
    /// Of a signed integer, a float, or a complex number, which gives its real type.
    Abs,
    /// Of integers or floats.
    Min,
    Max,
    Clamp,
    /// Of a complex number. `Real` and `Imag` give its real type.
    Real,
    Imag,
    Conj,
    /// Of a float or a complex number.
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Sinh,
    Cosh,
    Tanh,
    Rsqrt,
    Cbrt,
    Exp2,
    Exp10,
    Expm1,
    Log2,
    Log10,
    Log1p,
    Logb,
    Asin,
    Acos,
    Atan,
    Atan2,
    Asinh,
    Acosh,
    Atanh,
    Sinpi,
    Cospi,
    Tanpi,
    Asinpi,
    Acospi,
    Atanpi,
    Atan2pi,
    Erf,
    Erfc,
    Tgamma,
    Lgamma,
    Hypot,
    Floor,
    Ceil,
    Trunc,
    /// Halves go away from zero.
    Round,
    /// Halves go to the even neighbour.
    Rint,
    Fmod,
    Copysign,
    Sign,
    Fma,
    /// The exponent is int32.
    Ldexp,
    /// The two results of `frexp`. The exponent is int32.
    FrexpFraction,
    FrexpExponent,
    /// The fractional result of `modf`; the other is `Trunc`.
    ModfFraction,
    /// These give int32.
    Ilogb,
    /// These give bool.
    IsNan,
    IsInf,
    IsFinite,
    /// Of two float vectors, giving a scalar.
    Dot,
    /// C's `/` and `%` on integers. Lowering uses them where both operands are proved not to be negative
    /// and the divisor not to be zero.
    Quotient,
    Remainder,
}
