//! The error of a rounding to 16 bits.
//!
//! Every target rounds to the nearest, so the reference is rounded too. A unit in the last place would hide a
//! thousand times the error of the arithmetic before it.

use ir::kernel::{Precision, Scalar};

use super::{Accuracy, Bounded, Estimate, fits, in_range};

impl Bounded {
    /// A sum stays one, since more updates may follow.
    pub(super) fn widened(&self, from: Scalar, operand: &Estimate) -> Estimate {
        let lost = self.flushed(from, operand.value(), operand.error());
        Estimate { inherited: operand.inherited + lost, ..*operand }
    }

    /// Rounding keeps order, so a device's result lies between those of the ends of the operand's interval. Mostly
    /// the two are the same, and the result is exact.
    pub(super) fn rounded(&self, from: Scalar, to: Scalar, operand: &Estimate) -> Estimate {
        let (middle, reach) = (operand.value(), self.error_as(from, operand));
        let [low, value, high] = [middle - reach, middle, middle + reach].map(|end| to.round(end));
        let is_sure = reach.is_finite() && (low == high || value.is_nan());
        let error = if is_sure { 0.0 } else { (high - value).max(value - low) };
        // Online softmax rounds another multiple of an exponential, so that rounding counts in full.
        let [epsilon, smallest, _] = limits(to);
        let error =
            if operand.rescales { reach + epsilon * (middle.abs() + reach + smallest) } else { error };
        in_range(Accuracy::of(Scalar::F32, self.0), value, error + self.flushed(to, value, error))
            .times([operand; 2])
    }

    /// In another order of the updates, other partial results are rounded. So each rounding counts in full, as
    /// those of any sum do.
    pub(super) fn updated(&self, from: Scalar, to: Scalar, operand: &Estimate) -> Estimate {
        let [epsilon, smallest, largest] = limits(to);
        let (value, error) = (to.round(operand.value()), self.error_as(from, operand));
        let is_sum = operand.chain > 0.0;
        let size = if is_sum { operand.magnitude } else { operand.value().abs() };
        if size.is_nan() || size + error > largest {
            let sure = self.rounded(from, to, operand);
            return if value.is_finite() { Estimate::new(value, f64::INFINITY) } else { sure };
        }
        let (least, lost) = (epsilon * smallest, self.flushed(to, value, error));
        if !is_sum {
            let is_exact = error == 0.0 && value == operand.value();
            return Estimate::new(
                value,
                lost + if is_exact { 0.0 } else { error + epsilon * (size + error) + least },
            );
        }
        let unit = libm::ldexp(1.0, operand.grain.into());
        let rounds = error > 0.0 || size * epsilon > 2.0 * unit || unit < least;
        let chain = (1.0 + f64::from(operand.chain)) * epsilon + f64::from(operand.chain);
        Estimate {
            bits: value.to_bits(),
            inherited: operand.inherited + lost + if rounds { least } else { 0.0 },
            chain: (chain as f32).next_up(),
            rounds,
            ..*operand
        }
    }

    /// A target that narrows float64 has already rounded the operand.
    fn error_as(&self, from: Scalar, operand: &Estimate) -> f64 {
        let (accuracy, value) = (Accuracy::of(from, self.0), operand.value());
        let is_held = !value.is_finite() || fits(accuracy, value);
        operand.error_within(accuracy) + if is_held { 0.0 } else { accuracy.ulps(1.0, value) }
    }

    /// What a shader may lose, since it need not keep the subnormal numbers of its own 16-bit type.
    fn flushed(&self, half: Scalar, value: f64, error: f64) -> f64 {
        let smallest = limits(half)[1];
        let may_flush = self.0.is_some_and(|target| target.abilities().promises.has_shader_functions);
        if may_flush && value.abs() - error < smallest { smallest.min(value.abs() + error) } else { 0.0 }
    }
}

fn limits(half: Scalar) -> [f64; 3] {
    half.precision().unwrap_or(Precision::Half).limits()
}
