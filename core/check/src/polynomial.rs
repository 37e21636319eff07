//! Polynomials in sizes and counters, as strides and flat subscripts are.

use std::collections::BTreeMap;

use base::budget;
use base::sets::{Aff, Atom, Constraint, Set};
use base::sorting::{Gathering, Sorting};
use ir::kernel::{BinaryOp, Expr, ExprKind};

/// Each product of sorted factors, with its coefficient. Arithmetic gives `None` if it overflows.
#[derive(Clone, Default)]
pub struct Polynomial(BTreeMap<Vec<Atom>, i64>);

impl Polynomial {
    pub fn constant(value: i64) -> Self {
        Self([(Vec::new(), value)].into())
    }

    pub fn affine(aff: &Aff) -> Option<Self> {
        let terms = aff.terms().iter().map(|(atom, factor)| (vec![atom.clone()], *factor));
        (!aff.overflowed()).then(|| Self(terms.chain([(Vec::new(), aff.constant())]).gather()))
    }

    pub fn of(expr: &Expr) -> Option<Self> {
        if let Some(aff) = expr.to_aff() {
            return Self::affine(&aff);
        }
        match expr.kind() {
            ExprKind::Binary(BinaryOp::Add, a, b) => Self::of(a)?.plus(&Self::of(b)?, 1),
            ExprKind::Binary(BinaryOp::Sub, a, b) => Self::of(a)?.plus(&Self::of(b)?, -1),
            ExprKind::Binary(BinaryOp::Mul, a, b) => Self::of(a)?.times(&Self::of(b)?),
            _ => None,
        }
    }

    fn terms(&self) -> impl Iterator<Item = (&Vec<Atom>, &i64)> {
        self.0.iter().filter(|(_, coefficient)| **coefficient != 0)
    }

    pub fn as_aff(&self) -> Option<Aff> {
        self.terms().try_fold(Aff::default(), |sum, (product, coefficient)| match &product[..] {
            [] => Some(sum + *coefficient),
            [atom] => Some(sum + Aff::from(atom.clone()) * *coefficient),
            _ => None,
        })
    }

    /// The coefficients of the terms that are not affine.
    pub fn product_coefficients(&self) -> impl Iterator<Item = i64> {
        self.terms().filter(|(product, _)| product.len() > 1).map(|(_, coefficient)| *coefficient)
    }

    /// A quotient and a remainder, of which no term is a multiple of the divisor's first.
    pub fn divided(mut self, divisor: &Aff) -> Option<(Self, Self)> {
        let ((first, size), mut quotient) = (divisor.terms().first()?, Self::default());
        let divisor = Self::affine(divisor)?;
        loop {
            let part = self.terms().find_map(|(product, coefficient)| {
                let at = product.iter().position(|atom| atom == first).filter(|_| coefficient % size == 0)?;
                Some(Self([([&product[..at], &product[at + 1..]].concat(), coefficient / size)].into()))
            });
            let Some(part) = part else { return Some((quotient, self)) };
            (self, quotient) = (self.plus(&part.times(&divisor)?, -1)?, quotient.plus(&part, 1)?);
        }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, other: &Self, factor: i64) -> Option<Self> {
        for (product, coefficient) in &other.0 {
            self.add(product.clone(), coefficient.checked_mul(factor)?)?;
        }
        Some(self)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut result = Self::default();
        for ((a, x), (b, y)) in self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)))
        {
            let mut product = [a.as_slice(), b].concat();
            product.order_by(Ord::cmp);
            result.add(product, x.checked_mul(*y)?)?;
        }
        Some(result)
    }

    fn add(&mut self, product: Vec<Atom>, coefficient: i64) -> Option<()> {
        budget::affords(64 + 8 * product.len()).then_some(())?;
        let sum = self.0.entry(product).or_default();
        *sum = sum.checked_add(coefficient).filter(|sum| *sum != i64::MIN)?;
        Some(())
    }

    /// Whether it is proved not to be negative on `context`: it is affine and the solver says so, or it is
    /// `least * p + (x - least) * p + q` for a factor `x` with a least value, and `p` and `least * p + q` are.
    pub fn is_natural(&self, context: &Set) -> bool {
        if let Some(sum) = self.as_aff() {
            return context.implies(&Constraint::ge(sum, 0)) == Ok(true);
        }
        let mut factors: Vec<&Atom> =
            self.terms().filter(|(it, _)| it.len() > 1).flat_map(|(it, _)| it).collect();
        factors.order_by(Ord::cmp);
        factors.dedup();
        factors.into_iter().any(|factor| {
            let (mut multiple, mut rest) = (Self::default(), Self::default());
            for (product, coefficient) in self.terms() {
                let mut product = product.clone();
                let place = product.iter().position(|own| own == factor);
                let part =
                    if place.map(|at| product.remove(at)).is_some() { &mut multiple } else { &mut rest };
                part.0.insert(product, *coefficient);
            }
            let Ok(Some(least)) = context.min(&factor.clone().into()) else { return false };
            multiple.is_natural(context)
                && rest.plus(&multiple, least).is_some_and(|it| it.is_natural(context))
        })
    }
}
