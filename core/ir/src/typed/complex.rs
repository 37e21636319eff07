//! Complex numbers in double precision.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Math;
use crate::kernel::BinaryOp;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Complex {
    pub re: f64,
    pub im: f64,
}

impl Complex {
    pub fn new(re: f64, im: f64) -> Self {
        Self { re, im }
    }

    pub fn abs(self) -> f64 {
        libm::hypot(self.re, self.im)
    }

    /// The result of `+`, `-`, `*`, `/` or `**`.
    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        match op {
            BinaryOp::Add => self + other,
            BinaryOp::Sub => self - other,
            BinaryOp::Mul => self * other,
            BinaryOp::Div => self / other,
            _ if other.im == 0.0 && f64::from(other.re as i32) == other.re => self.powi(other.re as i32),
            _ if self == Self::default() => self,
            _ => (other * self.apply(Math::Log)).apply(Math::Exp),
        }
    }

    fn powi(self, exponent: i32) -> Self {
        let one = Self::new(1.0, 0.0);
        let (mut result, mut base, mut rest) = (one, self, exponent.unsigned_abs());
        while rest > 0 {
            if rest % 2 == 1 {
                result = result * base;
            }
            (base, rest) = (base * base, rest / 2);
        }
        if exponent < 0 { one / result } else { result }
    }

    /// A function of one complex number, on its principal branch. A real result has no imaginary part.
    pub fn apply(self, function: Math) -> Self {
        use libm::{cos, cosh, sin, sinh};
        let Self { re, im } = self;
        match function {
            Math::Abs => Self::new(self.abs(), 0.0),
            Math::Real => Self::new(re, 0.0),
            Math::Imag => Self::new(im, 0.0),
            Math::Conj => Self::new(re, -im),
            Math::Sqrt => self.sqrt(),
            Math::Exp => Self::new(libm::exp(re) * cos(im), libm::exp(re) * sin(im)),
            Math::Log => Self::new(libm::log(self.abs()), libm::atan2(im, re)),
            Math::Sin => Self::new(sin(re) * cosh(im), cos(re) * sinh(im)),
            Math::Cos => Self::new(cos(re) * cosh(im), -sin(re) * sinh(im)),
            Math::Tan => self.apply(Math::Sin) / self.apply(Math::Cos),
            Math::Sinh => Self::new(sinh(re) * cos(im), cosh(re) * sin(im)),
            Math::Cosh => Self::new(cosh(re) * cos(im), sinh(re) * sin(im)),
            Math::Tanh => self.apply(Math::Sinh) / self.apply(Math::Cosh),
            _ => Self::new(f64::NAN, f64::NAN),
        }
    }

    /// The larger part comes from a sum and the smaller from a quotient, so nothing cancels.
    fn sqrt(self) -> Self {
        let large = ((self.re.abs() + self.abs()) / 2.0).sqrt();
        let small = if large == 0.0 { 0.0 } else { self.im.abs() / (2.0 * large) };
        let (re, im) = if self.re >= 0.0 { (large, small) } else { (small, large) };
        Self::new(re, im.copysign(self.im))
    }
}

impl Add for Complex {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl Sub for Complex {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl Neg for Complex {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.re, -self.im)
    }
}

impl Mul for Complex {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

impl Div for Complex {
    type Output = Self;
    /// Smith's method (1962), which does not overflow where the quotient does not.
    fn div(self, other: Self) -> Self {
        if other.re.abs() < other.im.abs() {
            return Self::new(self.im, -self.re) / Self::new(other.im, -other.re);
        }
        let ratio = if other.im == 0.0 { 0.0 } else { other.im / other.re };
        let scale = other.re + other.im * ratio;
        Self::new((self.re + self.im * ratio) / scale, (self.im - self.re * ratio) / scale)
    }
}
