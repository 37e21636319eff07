//! The formats of floating-point numbers, with their bits and their rounding.

use super::Scalar;

/// An `f64` holds every value of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// IEEE 754's binary16.
    Half,
    /// bfloat16, which is the upper half of a float32.
    Brain,
    Single,
    Double,
}

impl Precision {
    #[inline]
    pub fn float(self) -> Scalar {
        match self {
            Self::Half => Scalar::F16,
            Self::Brain => Scalar::BF16,
            Self::Single => Scalar::F32,
            Self::Double => Scalar::F64,
        }
    }

    /// The bits of the nearest number in this format. A tie goes to the even one.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Half => HALF.encode(value),
            Self::Brain => BRAIN.encode(value),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Half => HALF.decode(bits),
            Self::Brain => BRAIN.decode(bits),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// The gap between 1 and the next number, the least normal number, and the greatest number.
    #[inline]
    pub fn limits(self) -> [f64; 3] {
        match self {
            Self::Half => const { HALF.limits() },
            Self::Brain => const { BRAIN.limits() },
            Self::Single => [f32::EPSILON, f32::MIN_POSITIVE, f32::MAX].map(f64::from),
            Self::Double => [f64::EPSILON, f64::MIN_POSITIVE, f64::MAX],
        }
    }

    /// The shortest text that gives the number back in this format.
    pub fn text(self, value: f64) -> String {
        match self {
            Self::Half | Self::Brain => {
                let bits = self.encode(value);
                let held = self.decode(bits);
                let mut shortened = (0..5).filter_map(|digits| format!("{held:.digits$e}").parse().ok());
                Self::Double.text(shortened.find(|short| self.encode(*short) == bits).unwrap_or(held))
            }
            Self::Single => format!("{:?}", value as f32),
            Self::Double => format!("{value:?}"),
        }
    }
}

/// A format of 16 bits: the sign, the exponent plus `bias`, and `fraction` bits more.
#[derive(Clone, Copy)]
struct Format {
    fraction: i32,
    bias: i32,
}

const HALF: Format = Format { fraction: 10, bias: 15 };
const BRAIN: Format = Format { fraction: 7, bias: 127 };
const SIGN: u64 = 0x8000;

impl Format {
    const fn infinity(self) -> u64 {
        (2 * self.bias as u64 + 1) << self.fraction
    }

    const fn limits(self) -> [f64; 3] {
        [two_to(-self.fraction), two_to(1 - self.bias), self.decode(self.infinity() - 1)]
    }

    fn encode(self, value: f64) -> u64 {
        let sign = if value.is_sign_negative() { SIGN } else { 0 };
        if value.is_nan() {
            return sign | self.infinity() | 1 << (self.fraction - 1);
        }
        let size = value.abs().min(two_to(self.bias + 1));
        let exponent = ((size.to_bits() >> 52) as i32 - 1023).max(1 - self.bias);
        let units = (size * two_to(self.fraction - exponent)).round_ties_even() as u64;
        // The leading bit of a normal number, and any carry from rounding, add to the exponent.
        sign | ((((exponent + self.bias - 1) as u64) << self.fraction) + units)
    }

    const fn decode(self, bits: u64) -> f64 {
        let rest = bits & (SIGN - 1);
        let size = if rest < self.infinity() {
            let scale = (rest >> self.fraction).saturating_sub(1);
            (rest - (scale << self.fraction)) as f64 * two_to(scale as i32 + 1 - self.bias - self.fraction)
        } else if rest == self.infinity() {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & SIGN == 0 { size } else { -size }
    }
}

const fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::Precision::{Brain, Half};
    use super::*;

    #[test]
    fn known_numbers_have_their_bits() {
        let known = [(1.0, 0x3c00), (-2.0, 0xc000), (0.1, 0x2e66), (65504.0, 0x7bff), (two_to(-24), 1)];
        for (value, bits) in known {
            assert_eq!(Half.encode(value), bits, "{value}");
        }
        assert_eq!(Half.limits(), [1.0 / 1024.0, 1.0 / 16384.0, 65504.0]);
        assert_eq!([0.1, 65504.0, 1.0 / 3.0].map(|value| Half.text(value)), ["0.1", "65500.0", "0.3333"]);
        for bits in 0..=u16::MAX {
            let single = f64::from(f32::from_bits(u32::from(bits) << 16));
            assert!(single == Brain.decode(bits.into()) || single.is_nan(), "{bits:#x}");
        }
    }

    #[test]
    fn every_number_goes_to_the_nearest_and_a_tie_to_the_even() {
        for (precision, format) in [(Half, HALF), (Brain, BRAIN)] {
            for bits in 0..format.infinity() {
                let (low, high) = (precision.decode(bits), precision.decode(bits + 1));
                let middle = (low + high.min(two_to(format.bias + 1))) / 2.0;
                let found =
                    [low, middle.next_down(), middle, middle.next_up()].map(|it| precision.encode(it));
                assert_eq!(found, [bits, bits, bits + bits % 2, bits + 1], "{precision:?} {bits:#x}");
                assert_eq!(precision.encode(-low), SIGN | bits);
            }
            assert_eq!(precision.decode(precision.encode(-1e300)), f64::NEG_INFINITY);
            assert!(precision.decode(precision.encode(f64::NAN)).is_nan());
        }
    }
}
