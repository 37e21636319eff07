//! Integer sets: Presburger arithmetic without quantifiers.
//!
//! A set is a condition on named integer variables. It has no fixed list of dimensions: sizes and
//! loop variables are alike, a variable that is not mentioned is free, and a relation is a set over
//! two groups of names. Strides and `exists` become floored quotients, so negation stays simple.

mod aff;
mod basic;
mod budget;
mod constraint;
mod omega;
mod problem;
mod project;
mod set;
mod solve_for;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::Name;

pub use aff::{Aff, Atom};
pub use basic::{Basic, Bounds};
pub use budget::{Solved, TooHard};
pub use constraint::Constraint;
pub use set::Set;

pub use crate::budget::with_budget;

pub type Point = BTreeMap<Name, i64>;

/// The greatest common divisor, which is never negative. No coefficient is `i64::MIN`.
fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// `a * x + b * y`, unless it or its negation overflows.
fn linear(a: i64, x: i64, b: i64, y: i64) -> Option<i64> {
    a.checked_mul(x)?.checked_add(b.checked_mul(y)?).filter(|&sum| sum != i64::MIN)
}

/// The integer nearest to `a / b`.
fn nearest_quotient(a: i64, b: i64) -> i64 {
    let rest = a.rem_euclid(b);
    a.div_euclid(b) + if rest > b.abs() - rest { b.signum() } else { 0 }
}

/// How many values a bound with coefficient `own` can exceed by at an integer point outside the dark
/// shadow, where `opposite` is the largest coefficient on the other side.
fn splinter_count(own: i64, opposite: i64) -> i64 {
    own - 1 - (own - 1) / opposite
}
