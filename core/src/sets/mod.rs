//! Integer sets: Presburger arithmetic without quantifiers.
//!
//! A set is a condition on named integer variables. It has no fixed list of dimensions: sizes and
//! loop variables are alike, a variable that is not mentioned is free, and a relation is a set over
//! two groups of names. Strides and `exists` become floored quotients, so negation stays simple.

mod aff;

use std::collections::BTreeMap;
use std::fmt;

pub use aff::{Aff, Atom};

use crate::{Diagnostic, Name};

/// A query ran out of its work budget, or a coefficient overflowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooHard;

pub type Solved<T> = Result<T, TooHard>;
pub type Point = BTreeMap<Name, i64>;

impl From<TooHard> for Diagnostic {
    fn from(_: TooHard) -> Self {
        todo!()
    }
}

/// Runs `job` with `work` units for all its queries together. Calls nest. Each query also has a cap of its own.
pub fn with_budget<T>(work: u64, job: impl FnOnce() -> T) -> T {
    todo!()
}

/// `aff = 0` or `aff >= 0`, divided through by the common factor.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constraint {
    pub aff: Aff,
    pub is_equality: bool,
}

impl Constraint {
    pub fn eq(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        todo!()
    }
    pub fn ge(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        todo!()
    }
    pub fn le(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        todo!()
    }
    pub fn gt(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        todo!()
    }
    pub fn lt(a: impl Into<Aff>, b: impl Into<Aff>) -> Self {
        todo!()
    }
    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        todo!()
    }
    /// `Some((aff, m))` if this says just that `aff` is a multiple of `m`.
    pub fn as_congruence(&self) -> Option<(Aff, i64)> {
        todo!()
    }
}

/// A conjunction of constraints, in the order in which they were added. The default holds everywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Basic {
    constraints: Vec<Constraint>,
}

/// What a conjunction says of one variable: it is at least every `lower` and at most every `upper`.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub lower: Vec<Aff>,
    pub upper: Vec<Aff>,
}

impl FromIterator<Constraint> for Basic {
    fn from_iter<I: IntoIterator<Item = Constraint>>(items: I) -> Self {
        todo!()
    }
}

impl Basic {
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }
    pub fn with(self, constraint: Constraint) -> Self {
        todo!()
    }
    pub fn and(&self, other: &Basic) -> Basic {
        todo!()
    }
    pub fn vars(&self) -> Vec<Name> {
        todo!()
    }
    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        todo!()
    }
    pub fn is_empty(&self) -> Solved<bool> {
        todo!()
    }
    pub fn implies(&self, constraint: &Constraint) -> Solved<bool> {
        todo!()
    }
    /// The constraints that are still needed where `context` holds; none of them is redundant.
    pub fn gist(&self, context: &Basic) -> Solved<Basic> {
        todo!()
    }
    /// A conjunction without `vars` that contains the projection: the real shadow, tightened to integers.
    /// It is exact in the common cases and never splits.
    pub fn shadow(&self, vars: &[Name]) -> Solved<Basic> {
        todo!()
    }
    /// Solves for `var` the constraints that hold it outside quotients only. Others are passed over.
    pub fn bounds(&self, var: &str) -> Bounds {
        todo!()
    }
}

/// A union of conjunctions, which may overlap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Set {
    pieces: Vec<Basic>,
}

impl From<Basic> for Set {
    fn from(basic: Basic) -> Self {
        todo!()
    }
}
impl From<Constraint> for Set {
    fn from(constraint: Constraint) -> Self {
        todo!()
    }
}

impl Set {
    pub fn universe() -> Self {
        todo!()
    }
    pub fn empty() -> Self {
        todo!()
    }
    pub fn pieces(&self) -> &[Basic] {
        &self.pieces
    }
    pub fn with(self, constraint: Constraint) -> Self {
        todo!()
    }
    pub fn and(&self, other: &Set) -> Set {
        todo!()
    }
    pub fn or(&self, other: &Set) -> Set {
        todo!()
    }
    pub fn vars(&self) -> Vec<Name> {
        todo!()
    }
    pub fn mentions(&self, name: &str) -> bool {
        todo!()
    }
    /// Replaces variables all at once; `None` keeps one.
    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        todo!()
    }
    /// `None` if a variable has no value.
    pub fn contains(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<bool> {
        todo!()
    }

    pub fn is_empty(&self) -> Solved<bool> {
        todo!()
    }
    pub fn is_subset(&self, other: &Set) -> Solved<bool> {
        todo!()
    }
    pub fn implies(&self, constraint: &Constraint) -> Solved<bool> {
        todo!()
    }
    pub fn subtract(&self, other: &Set) -> Solved<Set> {
        todo!()
    }
    /// A point of the set, with the variables of `small` as near to zero as they can be, in that order.
    pub fn sample(&self, small: &[Name]) -> Solved<Option<Point>> {
        todo!()
    }
    /// The exact projection: where some value of `vars` satisfies this set.
    pub fn project_out(&self, vars: &[Name]) -> Solved<Set> {
        todo!()
    }
    /// A simpler set that agrees with this one where `context` holds. Pieces are merged where they can be.
    pub fn gist(&self, context: &Basic) -> Solved<Set> {
        todo!()
    }
    /// One conjunction that contains the set where `context` holds, made of the pieces' own
    /// constraints, each loosened by a constant if it must be.
    pub fn hull(&self, context: &Basic) -> Solved<Basic> {
        todo!()
    }
    /// The least value of `aff`; `None` if it has no lower bound or the set is empty.
    pub fn min(&self, aff: &Aff) -> Solved<Option<i64>> {
        todo!()
    }
    pub fn max(&self, aff: &Aff) -> Solved<Option<i64>> {
        todo!()
    }
    /// `var` as one quasi-affine function of the variables other than `var` and `others`, if the set fixes it so.
    pub fn solve_for(&self, var: &Name, others: &[Name]) -> Solved<Option<Aff>> {
        todo!()
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}
