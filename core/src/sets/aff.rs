//! Quasi-affine expressions: sums of variables and of floored quotients by constants.

use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

use crate::Name;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Var(Name),
    /// `floor(numerator / divisor)`, with a divisor of at least 2.
    Floor(Rc<Aff>, i64),
}

/// Terms are sorted and have no zero coefficient, so equal sums compare equal.
///
/// Arithmetic never wraps or panics. A result that overflows is marked, and every query that meets
/// the mark gives up with [`super::TooHard`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Aff {
    terms: Vec<(Atom, i64)>,
    constant: i64,
    overflowed: bool,
}

impl Aff {
    pub fn var(name: impl Into<Name>) -> Self {
        todo!()
    }
    pub fn terms(&self) -> &[(Atom, i64)] {
        &self.terms
    }
    pub fn constant(&self) -> i64 {
        self.constant
    }
    pub fn as_constant(&self) -> Option<i64> {
        todo!()
    }
    pub fn as_var(&self) -> Option<&Name> {
        todo!()
    }
    /// The coefficient of `name` outside any quotient.
    pub fn coefficient(&self, name: &str) -> i64 {
        todo!()
    }
    /// Whether `name` occurs, inside a quotient or not.
    pub fn mentions(&self, name: &str) -> bool {
        todo!()
    }
    pub fn vars(&self) -> Vec<Name> {
        todo!()
    }
    /// `floor(self / divisor)` for a positive divisor, with whole multiples moved out of the quotient.
    pub fn floor_div(&self, divisor: i64) -> Self {
        todo!()
    }
    pub fn ceil_div(&self, divisor: i64) -> Self {
        todo!()
    }
    /// `self - divisor * floor(self / divisor)`.
    pub fn modulo(&self, divisor: i64) -> Self {
        todo!()
    }
    /// Replaces variables all at once; `None` keeps one.
    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        todo!()
    }
    pub fn eval(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<i64> {
        todo!()
    }
}

impl From<i64> for Aff {
    fn from(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }
}
impl<T: Into<Aff>> Add<T> for Aff {
    type Output = Aff;
    fn add(self, other: T) -> Aff {
        todo!()
    }
}
impl<T: Into<Aff>> Sub<T> for Aff {
    type Output = Aff;
    fn sub(self, other: T) -> Aff {
        todo!()
    }
}
impl Mul<i64> for Aff {
    type Output = Aff;
    fn mul(self, factor: i64) -> Aff {
        todo!()
    }
}
impl Neg for Aff {
    type Output = Aff;
    fn neg(self) -> Aff {
        todo!()
    }
}
impl From<&Aff> for Aff {
    fn from(aff: &Aff) -> Self {
        aff.clone()
    }
}
impl fmt::Display for Aff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}
