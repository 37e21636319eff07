//! Integer sets: Presburger arithmetic without quantifiers.
//!
//! A set is a condition on named integer variables. It has no fixed list of dimensions: sizes and
//! loop variables are alike, a variable that is not mentioned is free, and a relation is a set over
//! two groups of names. Strides and `exists` become floored quotients, so negation stays simple.

mod aff;
mod basic;
mod basis;
mod branch;
mod budget;
mod constraint;
mod count;
mod formula;
mod formula_text;
mod lattice;
mod omega;
mod polynomial;
mod print;
mod problem;
mod project;
mod rows;
mod set;
mod simplex;
mod solve_for;
mod summation;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::Name;

pub use aff::{Aff, Atom};
pub use basic::{Basic, Bounds};
pub use budget::{Solved, TooHard};
pub use constraint::Constraint;
pub use formula::Formula;
pub use formula_text::Notation;
pub use lattice::Lattice;
pub use polynomial::QuasiPolynomial;
pub use set::Set;

pub use crate::budget::with_budget;

pub type Point = BTreeMap<Name, i64>;

/// How some inequalities bound one variable from below (index 0) and from above (index 1).
#[derive(Clone, Copy, Default)]
struct Usage {
    bounds: [i64; 2],
    /// The bounds whose coefficient is not 1.
    scaled: [i64; 2],
    largest: i64,
}

impl Usage {
    #[inline]
    fn add(&mut self, coefficient: i64) {
        let side = usize::from(coefficient < 0);
        self.bounds[side] += 1;
        if coefficient.abs() > 1 {
            self.scaled[side] += 1;
            self.largest = self.largest.max(coefficient.abs());
        }
    }

    fn is_used(&self) -> bool {
        self.bounds != [0, 0]
    }

    fn pairs(&self) -> i64 {
        self.bounds[0] * self.bounds[1]
    }

    /// The pairs of bounds that may have a real number between them but no integer.
    fn scaled_pairs(&self) -> i64 {
        self.scaled[0] * self.scaled[1]
    }

    /// How many more inequalities there are once the variable is eliminated.
    fn growth(&self) -> i64 {
        self.pairs() - self.bounds[0] - self.bounds[1]
    }
}

/// The items with each replaced by what `new` gives for it, or `None` if it gives nothing for any.
fn replaced<T: Clone, All: FromIterator<T>>(items: &[T], new: impl Fn(&T) -> Option<T>) -> Option<All> {
    let (at, first) = items.iter().enumerate().find_map(|(at, item)| Some((at, new(item)?)))?;
    let rest = items[at + 1..].iter().map(|item| new(item).unwrap_or_else(|| item.clone()));
    Some(items[..at].iter().cloned().chain([first]).chain(rest).collect())
}

/// The greatest common divisor, which is never negative. No coefficient is `i64::MIN`.
fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// The greatest common divisor of all the numbers, or 0 if there are none.
pub fn common_factor(numbers: impl Iterator<Item = i64>) -> i64 {
    let mut common = 0;
    for number in numbers {
        common = if number.abs() == 1 { 1 } else { gcd(number, common) };
        if common == 1 {
            break;
        }
    }
    common
}

/// `a * x + b * y`, unless it or its negation overflows.
fn linear(a: i64, x: i64, b: i64, y: i64) -> Option<i64> {
    a.checked_mul(x)?.checked_add(b.checked_mul(y)?).filter(|&sum| sum != i64::MIN)
}

/// Adds `times * direction` to `vector`.
fn advance(vector: &mut [i64], times: i64, direction: &[i64]) -> Solved<()> {
    budget::spend(1 + vector.len() / 8)?;
    for (entry, step) in vector.iter_mut().zip(direction) {
        *entry = linear(1, *entry, times, *step).ok_or(TooHard)?;
    }
    Ok(())
}

/// The integer nearest to `a / b`.
fn nearest_quotient(a: i64, b: i64) -> i64 {
    let rest = a.rem_euclid(b);
    a.div_euclid(b) + if rest > b.abs() - rest { b.signum() } else { 0 }
}
