//! Polynomials in the sizes, as strides are.

use std::collections::BTreeMap;

use base::budget;
use base::sets::{Aff, Atom, Constraint, Set};
use base::sorting::Sorting;
use ir::kernel::{BinaryOp, Expr, ExprKind};

/// Each product of sorted factors, with its coefficient. Arithmetic gives `None` if it overflows.
#[derive(Clone, Default)]
pub struct Polynomial(BTreeMap<Vec<Atom>, i64>);

impl Polynomial {
    pub fn constant(value: i64) -> Self {
        Self([(Vec::new(), value)].into())
    }

    pub fn of(expr: &Expr) -> Option<Self> {
        if let Some(aff) = expr.to_aff() {
            let terms = aff.terms().iter().map(|(atom, factor)| (vec![atom.clone()], *factor));
            return Some(Self(terms.chain([(Vec::new(), aff.constant())]).collect()));
        }
        match expr.kind() {
            ExprKind::Binary(BinaryOp::Add, a, b) => Self::of(a)?.plus(&Self::of(b)?, 1),
            ExprKind::Binary(BinaryOp::Sub, a, b) => Self::of(a)?.plus(&Self::of(b)?, -1),
            ExprKind::Binary(BinaryOp::Mul, a, b) => Self::of(a)?.times(&Self::of(b)?),
            _ => None,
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
        *sum = sum.checked_add(coefficient)?;
        Some(())
    }

    /// Whether it is proved not to be negative on `context`: it is affine and the solver says so, or it is
    /// `least * p + (x - least) * p + q` for a factor `x` with a least value, and `p` and `least * p + q` are.
    pub fn is_natural(&self, context: &Set) -> bool {
        let terms = || self.0.iter().filter(|(_, coefficient)| **coefficient != 0);
        let mut factors: Vec<&Atom> = terms().filter(|(it, _)| it.len() > 1).flat_map(|(it, _)| it).collect();
        if factors.is_empty() {
            let term = |product: &[Atom]| product.first().map_or(Aff::from(1), |atom| atom.clone().into());
            let sum = terms().fold(Aff::default(), |sum, (product, factor)| sum + term(product) * *factor);
            return context.implies(&Constraint::ge(sum, 0)) == Ok(true);
        }
        factors.order_by(Ord::cmp);
        factors.dedup();
        factors.into_iter().any(|factor| {
            let (mut multiple, mut rest) = (Self::default(), Self::default());
            for (product, coefficient) in terms() {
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
