//! How far each target may be from the true result of one operation on exact operands.

use ir::kernel::{BinaryOp, Precision, Scalar};
use ir::typed::{Complex, Math};
use ir::{Promises, Target};

use super::ComplexFunction;

/// The precision of one type on one target. No target is the interpreter.
#[derive(Clone, Copy)]
pub struct Accuracy {
    promises: Promises,
    /// The relative size of a unit in the last place. It is twice the error of rounding to nearest, since WGSL
    /// may round either way and the reference for float64 is rounded too.
    pub epsilon: f64,
    /// Numbers below this may be flushed to zero.
    pub smallest: f64,
    pub largest: f64,
}

impl Accuracy {
    /// A target that lacks the type has the precision of the one that it computes in.
    #[inline]
    pub fn of(scalar: Scalar, target: Option<Target>) -> Self {
        let held = target.map_or(scalar, |target| target.held_as(scalar));
        let [epsilon, smallest, largest] = held.precision().unwrap_or(Precision::Double).limits();
        let promises = target.map_or(Promises::IEEE, |target| target.abilities().promises);
        Self { promises, epsilon, smallest, largest }
    }

    /// Whether NaN and the infinities are results that can be relied on.
    pub fn has_special_values(self) -> bool {
        self.promises.has_special_values
    }

    pub fn quotient(self, divisor: f64, result: f64) -> f64 {
        if self.promises.has_shader_functions && divisor.abs() > 1.0 / self.smallest {
            return f64::INFINITY;
        }
        self.ulps(self.promises.quotient_ulps, result)
    }

    /// A whole power may be multiplied out, and WGSL's others go through `log2` and `exp2`.
    pub fn power(self, base: f64, exponent: f64, result: f64) -> f64 {
        let products = if exponent.fract() == 0.0 { exponent.abs() } else { 0.0 };
        let through_log = match self.promises.has_shader_functions && base != 0.0 {
            true => exponent.abs() * (4.0 + 6.0 * libm::log2(base.abs()).abs()),
            false => 0.0,
        };
        self.ulps(17.0 + products + through_log, result)
    }

    pub fn function(self, function: Math, [x, y, _]: [f64; 3], result: f64) -> f64 {
        let promised = f64::from(function.function().ulps);
        match function {
            Math::Ldexp | Math::Fmod | Math::Remainder if result.abs() < self.smallest => self.smallest,
            _ if promised == 0.0 => 0.0,
            // The product may be rounded before the sum.
            Math::Fma => self.ulps(1.0, result) + self.ulps(1.0, x * y),
            _ if self.promises.has_shader_functions => self.on_wgsl(function, x, result),
            // No standard bounds it near its zeros.
            Math::Lgamma => self.ulps(promised, 1.0 + result.abs()),
            _ => self.ulps(promised + 1.0, result),
        }
    }

    /// WGSL's own promises, carried through the stand-ins in codegen's `helpers.wgsl`.
    fn on_wgsl(self, function: Math, x: f64, result: f64) -> f64 {
        let relative = |ulps: f64| self.ulps(ulps, result);
        let angle = self.ulps(if x.abs() < 8192.0 { 1e-3 } else { 2.0 }, x);
        match function {
            Math::Sqrt | Math::Rsqrt => relative(5.0),
            Math::Exp | Math::Exp2 => relative(4.0 + 2.0 * x.abs()),
            Math::Exp10 => relative(4.0 + 10.0 * x.abs()),
            Math::Expm1 | Math::Sinh | Math::Cosh => relative(16.0 + 2.0 * x.abs()),
            Math::Log | Math::Log2 | Math::Log10 => relative(5.0) + self.ulps(4.0, 1.0),
            Math::Sin | Math::Cos => relative(6.0) + angle,
            Math::Tan => relative(16.0) + angle * (1.0 + result * result),
            Math::Erfc => relative(64.0 + 4.0 * x * x),
            Math::Tgamma => relative(128.0),
            Math::Lgamma => self.ulps(128.0, 1.0 + result.abs()),
            _ => relative(24.0),
        }
    }

    /// A bound on the magnitude of the error. The parts are made of several real functions.
    pub fn complex(self, function: ComplexFunction, [a, b, c, d]: [f64; 4], result: Complex) -> f64 {
        let (z, w) = (Complex::new(a, b), Complex::new(c, d));
        let relative = |ulps: f64| self.ulps(ulps, result.abs());
        match function {
            ComplexFunction::Binary(BinaryOp::Div) | ComplexFunction::Math(Math::Sqrt) => relative(16.0),
            ComplexFunction::Binary(_) if z.abs() == 0.0 => 0.0,
            ComplexFunction::Binary(_) => relative(32.0 + 24.0 * w.abs() * (1.0 + z.apply(Math::Log).abs())),
            ComplexFunction::Math(Math::Log) => relative(24.0) + self.ulps(16.0, 1.0),
            ComplexFunction::Math(_) => relative(48.0 + 4.0 * z.abs()),
        }
    }

    #[inline]
    pub fn ulps(self, count: f64, of: f64) -> f64 {
        count * self.epsilon * of.abs() + self.smallest
    }
}
