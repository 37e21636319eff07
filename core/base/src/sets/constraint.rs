//! One equation or inequality.

use super::Aff;
use crate::Name;

/// `aff = 0` or `aff >= 0`, divided through by the common factor.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constraint {
    pub aff: Aff,
    pub is_equality: bool,
}

impl Constraint {
    pub fn eq(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        Self::new(a.into() - b, true)
    }

    pub fn ge(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        Self::new(a.into() - b, false)
    }

    pub fn le(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        Self::ge(b, a)
    }

    pub fn gt(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        Self::new(a.into() - b - 1, false)
    }

    pub fn lt(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        Self::gt(b, a)
    }

    pub(super) fn new(aff: Aff, is_equality: bool) -> Self {
        let Some(&(_, first)) = aff.terms().first() else {
            let constraint = Self { aff, is_equality };
            return constraint.truth().map_or(constraint, Self::constant);
        };
        let common = aff.content();
        if is_equality && common != 1 && aff.constant() % common != 0 {
            return Self::constant(false);
        }
        Self { aff: aff.divided(if is_equality { common * first.signum() } else { common }), is_equality }
    }

    pub(super) fn constant(truth: bool) -> Self {
        Self { aff: Aff::from(if truth { 0 } else { -1 }), is_equality: false }
    }

    /// Whether the constraint holds, if it has no variables.
    pub fn truth(&self) -> Option<bool> {
        self.aff.as_constant().map(|value| self.accepts(value))
    }

    /// `None` if a variable has no value.
    pub fn holds(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<bool> {
        self.aff.eval(value).map(|value| self.accepts(value))
    }

    fn accepts(&self, value: i64) -> bool {
        value == 0 || (value > 0 && !self.is_equality)
    }

    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        self.substituted(with).unwrap_or_else(|| self.clone())
    }

    /// The result of [`Self::substitute`], or `None` if it replaces nothing.
    pub(super) fn substituted(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Option<Self> {
        Some(Self::new(self.aff.substituted(with)?, self.is_equality))
    }

    pub fn renamed(&self, to: &impl Fn(&Name) -> Name) -> Self {
        Self::new(self.aff.renamed(to), self.is_equality)
    }

    /// `Some((aff, m))` if this says just that `aff` is a multiple of `m`.
    pub fn as_congruence(&self) -> Option<(Aff, i64)> {
        self.aff.quotients().find_map(|(numerator, divisor, coefficient)| {
            let sign = coefficient.signum();
            let remainder = numerator.modulo(divisor).combine(1, &self.aff, sign).as_constant()?;
            let exact =
                if self.is_equality { (0..divisor).contains(&remainder) } else { sign > 0 && remainder == 0 };
            exact.then(|| (numerator.clone() - remainder, divisor))
        })
    }

    /// The one or two inequalities that together say the same.
    pub fn inequalities(&self) -> impl Iterator<Item = Constraint> + use<> {
        let below = self.is_equality.then(|| Self::le(&self.aff, 0));
        [Self::ge(&self.aff, 0)].into_iter().chain(below)
    }

    /// The one or two disjoint ways in which this can fail.
    pub fn negations(&self) -> impl Iterator<Item = Constraint> + use<> {
        self.inequalities().map(|half| Self::lt(half.aff, 0))
    }

    /// Whether this implies `other` because the two differ in their constants only.
    #[inline]
    pub(super) fn plainly_implies(&self, other: &Constraint) -> bool {
        if !self.aff.may_align(&other.aff) {
            return false;
        }
        let (own, theirs) = (self.aff.constant(), other.aff.constant());
        if other.is_equality {
            return self == other && !self.aff.overflowed();
        }
        (own <= theirs && self.aff.is_parallel(&other.aff))
            || (self.is_equality && -own <= theirs && self.aff.is_opposite(&other.aff))
    }

    /// Whether this contradicts `other` because the two differ in sign and constants only.
    #[inline]
    pub(super) fn plainly_contradicts(&self, other: &Constraint) -> bool {
        if !self.aff.may_align(&other.aff) {
            return false;
        }
        let (own, theirs) = (self.aff.constant(), other.aff.constant());
        let apart = (self.is_equality && theirs < own) || (other.is_equality && own < theirs);
        (own < -theirs && self.aff.is_opposite(&other.aff)) || (apart && self.aff.is_parallel(&other.aff))
    }
}
