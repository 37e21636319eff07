//! The built-in functions: one table of their names, signatures and accuracy.

use crate::kernel::Scalar;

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

/// What a function takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// This many floats. Integers are converted.
    Floats(usize),
    /// One float or complex number.
    Analytic,
    /// This many integers or floats.
    Ordered(usize),
    /// The magnitude, a part or the conjugate of any number.
    Part,
    /// A float, giving this type.
    Query(Scalar),
    /// A float and an integer.
    Scale,
    Dot,
}

impl Signature {
    pub fn arity(self) -> usize {
        match self {
            Self::Floats(count) | Self::Ordered(count) => count,
            Self::Analytic | Self::Part | Self::Query(_) => 1,
            Self::Scale | Self::Dot => 2,
        }
    }
}

pub struct MathRow {
    pub math: Math,
    /// What scripts call it. The first is its name in messages.
    pub names: &'static [&'static str],
    pub signature: Signature,
    /// The error that OpenCL allows, in units of the last place. It covers CUDA's and the usual C libraries'.
    pub ulps: u8,
}

const fn row(math: Math, names: &'static [&'static str], signature: Signature, ulps: u8) -> MathRow {
    MathRow { math, names, signature, ulps }
}

pub const FUNCTIONS: &[MathRow] = {
    use Signature::{Analytic, Floats, Ordered, Part, Query, Scale};
    &[
        row(Math::Abs, &["abs", "fabs", "absolute"], Part, 0),
        row(Math::Min, &["minimum", "min", "fmin"], Ordered(2), 0),
        row(Math::Max, &["maximum", "max", "fmax"], Ordered(2), 0),
        row(Math::Clamp, &["clamp", "clip"], Ordered(3), 0),
        row(Math::Real, &["real"], Part, 0),
        row(Math::Imag, &["imag"], Part, 0),
        row(Math::Conj, &["conj", "conjugate"], Part, 0),
        row(Math::Sqrt, &["sqrt"], Analytic, 3),
        row(Math::Exp, &["exp"], Analytic, 3),
        row(Math::Log, &["log"], Analytic, 3),
        row(Math::Sin, &["sin"], Analytic, 4),
        row(Math::Cos, &["cos"], Analytic, 4),
        row(Math::Tan, &["tan"], Analytic, 5),
        row(Math::Sinh, &["sinh"], Analytic, 4),
        row(Math::Cosh, &["cosh"], Analytic, 4),
        row(Math::Tanh, &["tanh"], Analytic, 5),
        row(Math::Rsqrt, &["rsqrt"], Floats(1), 3),
        row(Math::Cbrt, &["cbrt"], Floats(1), 4),
        row(Math::Exp2, &["exp2"], Floats(1), 3),
        row(Math::Exp10, &["exp10"], Floats(1), 3),
        row(Math::Expm1, &["expm1"], Floats(1), 3),
        row(Math::Log2, &["log2"], Floats(1), 3),
        row(Math::Log10, &["log10"], Floats(1), 3),
        row(Math::Log1p, &["log1p"], Floats(1), 2),
        row(Math::Logb, &["logb"], Floats(1), 0),
        row(Math::Asin, &["asin", "arcsin"], Floats(1), 4),
        row(Math::Acos, &["acos", "arccos"], Floats(1), 4),
        row(Math::Atan, &["atan", "arctan"], Floats(1), 5),
        row(Math::Atan2, &["atan2", "arctan2"], Floats(2), 6),
        row(Math::Asinh, &["asinh", "arcsinh"], Floats(1), 4),
        row(Math::Acosh, &["acosh", "arccosh"], Floats(1), 5),
        row(Math::Atanh, &["atanh", "arctanh"], Floats(1), 5),
        row(Math::Sinpi, &["sinpi"], Floats(1), 4),
        row(Math::Cospi, &["cospi"], Floats(1), 4),
        row(Math::Tanpi, &["tanpi"], Floats(1), 6),
        row(Math::Asinpi, &["asinpi"], Floats(1), 5),
        row(Math::Acospi, &["acospi"], Floats(1), 5),
        row(Math::Atanpi, &["atanpi"], Floats(1), 5),
        row(Math::Atan2pi, &["atan2pi"], Floats(2), 6),
        row(Math::Erf, &["erf"], Floats(1), 16),
        row(Math::Erfc, &["erfc"], Floats(1), 16),
        row(Math::Tgamma, &["tgamma"], Floats(1), 16),
        row(Math::Lgamma, &["lgamma"], Floats(1), 16),
        row(Math::Hypot, &["hypot"], Floats(2), 4),
        row(Math::Floor, &["floor"], Floats(1), 0),
        row(Math::Ceil, &["ceil"], Floats(1), 0),
        row(Math::Trunc, &["trunc"], Floats(1), 0),
        row(Math::Round, &["round"], Floats(1), 0),
        row(Math::Rint, &["rint"], Floats(1), 0),
        row(Math::Fmod, &["fmod"], Floats(2), 0),
        row(Math::Copysign, &["copysign"], Floats(2), 0),
        row(Math::Sign, &["sign"], Floats(1), 0),
        row(Math::Fma, &["fma", "mad"], Floats(3), 1),
        row(Math::Ldexp, &["ldexp"], Scale, 0),
        row(Math::FrexpFraction, &[], Floats(1), 0),
        row(Math::FrexpExponent, &[], Query(Scalar::I32), 0),
        row(Math::ModfFraction, &[], Floats(1), 0),
        row(Math::Ilogb, &["ilogb"], Query(Scalar::I32), 0),
        row(Math::IsNan, &["isnan"], Query(Scalar::Bool), 0),
        row(Math::IsInf, &["isinf"], Query(Scalar::Bool), 0),
        row(Math::IsFinite, &["isfinite"], Query(Scalar::Bool), 0),
        row(Math::Dot, &["dot"], Signature::Dot, 0),
        row(Math::Quotient, &[], Ordered(2), 0),
        row(Math::Remainder, &[], Ordered(2), 0),
    ]
};

impl Math {
    pub fn named(name: &str) -> Option<Math> {
        FUNCTIONS.iter().find(|function| function.names.contains(&name)).map(|function| function.math)
    }

    /// Whether it takes floats and gives an integer or a truth value.
    pub fn gives_integer(self) -> bool {
        matches!(self.function().signature, Signature::Query(_))
    }

    /// The table lists the functions in the order of their declaration.
    pub fn function(self) -> &'static MathRow {
        &FUNCTIONS[self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_functions_is_in_the_order_of_their_declaration() {
        assert!(FUNCTIONS.iter().enumerate().all(|(at, function)| function.math as usize == at));
        assert_eq!(Math::Remainder as usize + 1, FUNCTIONS.len());
    }
}
