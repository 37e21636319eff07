//! Conjunctions of constraints.

use std::cmp::Reverse;

use super::budget::query;
use super::problem::Problem;
use super::{Aff, Constraint, Solved, project, replaced};
use crate::Name;
use crate::budget::{self, Held};
use crate::sorting::Sorting;

/// A conjunction of constraints, in the order in which they were added. The default holds everywhere.
///
/// None occurs twice or is constant, except that a plain contradiction is the one constraint `-1 >= 0`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Basic {
    constraints: Vec<Constraint>,
    held: Held,
}

/// What a conjunction says of one variable: it is at least every `lower` and at most every `upper`.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub lower: Vec<Aff>,
    pub upper: Vec<Aff>,
}

impl FromIterator<Constraint> for Basic {
    fn from_iter<I: IntoIterator<Item = Constraint>>(items: I) -> Self {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        Self::joined(Vec::with_capacity(most.unwrap_or(least)), items)
    }
}

impl Basic {
    fn of(constraints: Vec<Constraint>) -> Self {
        Self { held: Held::new(64 + constraints.iter().map(weight).sum::<usize>()), constraints }
    }

    /// `kept` are the constraints of a conjunction that is no contradiction.
    fn joined(mut kept: Vec<Constraint>, more: impl Iterator<Item = Constraint>) -> Self {
        let mut compared = 0;
        for constraint in more {
            compared += kept.len();
            match constraint.truth() {
                Some(false) => return Self::contradiction(),
                None if !kept.contains(&constraint) => kept.push(constraint),
                _ => {}
            }
        }
        budget::spend(compared / 4);
        Self::of(kept)
    }

    pub(super) fn contradiction() -> Self {
        Self::of(vec![Constraint::constant(false)])
    }

    pub(super) fn is_contradiction(&self) -> bool {
        self.constraints.first().is_some_and(|first| first.truth().is_some())
    }

    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    pub fn with(mut self, constraint: Constraint) -> Self {
        budget::spend(self.constraints.len() / 4);
        match constraint.truth() {
            Some(false) => return Self::contradiction(),
            None if !self.is_contradiction() && !self.constraints.contains(&constraint) => {
                self.held.grow(weight(&constraint));
                self.constraints.push(constraint);
            }
            _ => {}
        }
        self
    }

    pub fn and(&self, other: &Basic) -> Basic {
        if self.is_contradiction() {
            return Self::contradiction();
        }
        let mut constraints = Vec::with_capacity(self.constraints.len() + other.constraints.len());
        constraints.extend_from_slice(&self.constraints);
        Self::joined(constraints, other.constraints.iter().cloned())
    }

    /// The variables, each once.
    pub fn vars(&self) -> Vec<Name> {
        let mut vars = Vec::new();
        self.constraints.iter().for_each(|constraint| constraint.aff.collect_vars(&mut vars));
        vars
    }

    pub fn mentions(&self, name: &Name) -> bool {
        self.constraints.iter().any(|constraint| constraint.aff.mentions(name))
    }

    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        self.substituted(with).unwrap_or_else(|| self.clone())
    }

    /// The result of [`Self::substitute`], or `None` if it replaces nothing.
    pub(super) fn substituted(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Option<Self> {
        replaced(&self.constraints, |constraint| constraint.substituted(with))
    }

    pub fn renamed(&self, to: &impl Fn(&Name) -> Name) -> Self {
        self.constraints.iter().map(|constraint| constraint.renamed(to)).collect()
    }

    /// `None` if a variable that matters has no value.
    pub fn contains(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<bool> {
        let mut answer = Some(true);
        for constraint in &self.constraints {
            match constraint.holds(value) {
                Some(true) => {}
                Some(false) => return Some(false),
                None => answer = None,
            }
        }
        answer
    }

    pub fn is_empty(&self) -> Solved<bool> {
        self.is_disjoint(&Basic::default())
    }

    pub fn is_disjoint(&self, other: &Basic) -> Solved<bool> {
        query(|| Ok(!Problem::new(self.constraints.iter().chain(&other.constraints))?.is_feasible(&[])?))
    }

    pub fn implies(&self, constraint: &Constraint) -> Solved<bool> {
        if self.plainly_implies(constraint) {
            return Ok(true);
        }
        query(|| {
            let mut problem = Problem::new(&self.constraints)?;
            let row = problem.row(constraint)?;
            problem.implies(&[], row)
        })
    }

    pub(super) fn plainly_implies(&self, constraint: &Constraint) -> bool {
        constraint.truth() == Some(true) || self.constraints.iter().any(|own| own.plainly_implies(constraint))
    }

    pub(super) fn plainly_contradicts(&self, constraint: &Constraint) -> bool {
        self.constraints.iter().any(|own| own.plainly_contradicts(constraint))
    }

    /// The constraints that are still needed where `context` holds; none of them is redundant.
    /// If the two have no point in common, the result is a contradiction.
    pub fn gist(&self, context: &Basic) -> Solved<Basic> {
        self.without_implied(context, true)
    }

    /// As [`Self::gist`], but unless it is `exact` only rational arithmetic is asked what is redundant.
    pub(super) fn without_implied(&self, context: &Basic, exact: bool) -> Solved<Basic> {
        let open: Vec<&Constraint> =
            self.constraints.iter().filter(|c| !context.plainly_implies(c)).collect();
        if open.is_empty() {
            return Ok(Basic::default());
        }
        query(|| {
            let mut problem = Problem::new(&context.constraints)?;
            // Of constraints that imply each other, the shortest and then the earliest is to stay.
            let mut trials: Vec<usize> = (0..open.len()).collect();
            trials.order_by_key(|&index| Reverse((!open[index].is_equality, open[index].aff.size(), index)));
            let rows = open.iter().map(|constraint| problem.row(constraint)).collect::<Solved<Vec<_>>>()?;
            if !problem.is_feasible(&rows)? {
                return Ok(Self::contradiction());
            }
            let rows: Vec<_> = trials.iter().map(|&index| rows[index]).collect();
            let needed = problem.needed(&rows, exact)?;
            let mut kept: Vec<usize> =
                (0..rows.len()).filter(|&at| needed[at]).map(|at| trials[at]).collect();
            kept.sort_unstable();
            Ok(Self::of(kept.into_iter().map(|index| open[index].clone()).collect()))
        })
    }

    /// A conjunction without `vars` that contains the projection: the real shadow, tightened to integers.
    /// It is exact in the common cases and never splits.
    pub fn shadow(&self, vars: &[Name]) -> Solved<Basic> {
        query(|| project::shadow(self, vars))
    }

    /// Solves for `var` the constraints that hold it outside quotients only. Others are passed over.
    pub fn bounds(&self, var: &Name) -> Bounds {
        let mut bounds = Bounds::default();
        for Constraint { aff, is_equality } in &self.constraints {
            let coefficient = aff.coefficient(var);
            if coefficient == 0 || aff.quotients().any(|(numerator, ..)| numerator.mentions(var)) {
                continue;
            }
            let limit = aff.combine(-coefficient.signum(), &Aff::var(var), coefficient.abs());
            if coefficient > 0 || *is_equality {
                bounds.lower.push(limit.ceil_div(coefficient.abs()));
            }
            if coefficient < 0 || *is_equality {
                bounds.upper.push(limit.floor_div(coefficient.abs()));
            }
        }
        bounds
    }

    /// The same set, with only the tighter of two parallel constraints and with opposite ones that meet as an equation.
    pub(super) fn tidied(self) -> Basic {
        budget::spend(self.constraints.len().pow(2) / 2);
        let mut kept: Vec<Constraint> = Vec::with_capacity(self.constraints.len());
        for mut new in self.constraints {
            if !kept.iter().any(|old| old.aff.may_align(&new.aff)) {
                kept.push(new);
                continue;
            }
            if kept.iter().any(|old| old.plainly_contradicts(&new)) {
                return Self::contradiction();
            }
            if kept.iter().any(|old| old.plainly_implies(&new)) {
                continue;
            }
            if kept
                .iter()
                .any(|old| old.aff.constant() == -new.aff.constant() && old.aff.is_opposite(&new.aff))
            {
                new = Constraint::eq(new.aff, 0);
            }
            let place = kept.iter().position(|old| new.plainly_implies(old)).unwrap_or(kept.len());
            kept.retain(|old| !new.plainly_implies(old));
            kept.insert(place, new);
        }
        Self::of(kept)
    }
}

/// About the bytes of a constraint, whose terms are mostly shared with its copies.
fn weight(constraint: &Constraint) -> usize {
    56 + 16 * constraint.aff.terms().len()
}
