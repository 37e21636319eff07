//! A conjunction flattened for the solver: a column for each variable and for each quotient.

use super::branch::{Probed, probe};
use super::omega::{Reduced, Solver};
use super::rows::{Column, Row};
use super::{Aff, Atom, Basic, Constraint, Point, Set, Solved, TooHard};
use crate::sorting::Gathering;
use crate::{Name, budget};

/// It is flattened once and can then be asked many questions, each with further rows of its own.
pub(super) struct Problem<'a> {
    solver: Solver,
    /// What each column stands for.
    atoms: Vec<(&'a Atom, Column)>,
    rows: Vec<Row>,
}

impl<'a> Problem<'a> {
    pub fn new(constraints: impl IntoIterator<Item = &'a Constraint>) -> Solved<Self> {
        let (atoms, rows) = (Vec::with_capacity(16), Vec::with_capacity(32));
        let mut problem = Self { solver: Solver::new(), atoms, rows };
        problem.add(constraints)?;
        Ok(problem)
    }

    fn add(&mut self, constraints: impl IntoIterator<Item = &'a Constraint>) -> Solved<()> {
        for constraint in constraints {
            let row = self.row(constraint)?;
            self.rows.push(row);
        }
        Ok(())
    }

    /// The row for `constraint`, which does not become part of the problem.
    pub fn row(&mut self, constraint: &'a Constraint) -> Solved<Row> {
        Ok(self.flatten(&constraint.aff)?.equality(constraint.is_equality))
    }

    fn flatten(&mut self, aff: &'a Aff) -> Solved<Row> {
        if aff.overflowed() {
            return Err(TooHard);
        }
        if !budget::affords(1 + aff.terms().len() * self.atoms.len() / 8) {
            return Err(TooHard);
        }
        for (atom, _) in aff.terms() {
            if let Atom::Floor(numerator, divisor) = atom
                && self.atoms.iter().all(|(known, _)| *known != atom)
            {
                self.define_quotient(atom, numerator, *divisor)?;
            }
        }
        let start = self.solver.matrix.start_row();
        for (atom, coefficient) in aff.terms() {
            let column = self.column(atom);
            self.solver.matrix.push_term(column, *coefficient);
        }
        Ok(self.solver.matrix.finish_row(start, aff.constant()))
    }

    fn column(&mut self, atom: &'a Atom) -> Column {
        if let Some((_, column)) = self.atoms.iter().find(|(known, _)| *known == atom) {
            return *column;
        }
        let column = self.solver.matrix.new_column();
        self.atoms.push((atom, column));
        column
    }

    fn define_quotient(&mut self, atom: &'a Atom, numerator: &'a Aff, divisor: i64) -> Solved<()> {
        let numerator = self.flatten(numerator)?;
        let column = self.column(atom);
        let quotient = self.solver.matrix.variable(column);
        let remainder = self.solver.matrix.combine(1, numerator, -divisor, quotient)?;
        let limit = self.solver.matrix.at_most(remainder, divisor - 1)?;
        self.rows.extend([remainder, limit]);
        Ok(())
    }

    fn solve(&mut self, extra: &[Row]) -> Solved<Option<Vec<i64>>> {
        self.solver.solve(&self.rows, extra)
    }

    pub fn is_feasible(&mut self, extra: &[Row]) -> Solved<bool> {
        self.solver.is_feasible(&self.rows, extra)
    }

    /// Whether `row` follows from the problem and `extra`.
    pub fn implies(&mut self, extra: &[Row], row: Row) -> Solved<bool> {
        let below = self.solver.matrix.at_most(row, -1)?;
        let above = row.is_equality.then(|| row.equality(false).shifted(-1)).transpose()?;
        for failure in [below].into_iter().chain(above) {
            self.rows.push(failure);
            let feasible = self.is_feasible(extra);
            self.rows.pop();
            if feasible? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Which of `rows` remain when each in turn is dropped if the problem and the others imply it. They have a
    /// solution, and their equations come last. Unless it is `exact`, a row may remain that only a search would drop.
    pub fn needed(&mut self, rows: &[Row], exact: bool) -> Solved<Vec<bool>> {
        let (mut needed, mut others) = (vec![true; rows.len()], Vec::with_capacity(rows.len()));
        let mut shared = None;
        for (at, &row) in rows.iter().enumerate() {
            // Elimination is quicker for as long as it suffices. After that, the questions share a tableau.
            if shared.is_none() && !row.is_equality && (self.solver.has_branched || !exact) {
                let tableau = shared.insert(self.solver.tableau(&[rows, &self.rows].concat())?);
                for dropped in (0..at).filter(|&it| !needed[it]) {
                    tableau.limit(tableau.unknowns() + dropped, [None; 2])?;
                }
            }
            let mut is_needed = |failure| match failure {
                Probed::Empty => Ok(false),
                Probed::Open if exact => {
                    others.clear();
                    others.extend((0..rows.len()).filter(|&it| it != at && needed[it]).map(|it| rows[it]));
                    Ok(!self.implies(&others, row)?)
                }
                _ => Ok(true),
            };
            let Some(tableau) = shared.as_mut().filter(|_| !row.is_equality) else {
                needed[at] = is_needed(Probed::Open)?;
                continue;
            };
            let sum = tableau.unknowns() + at;
            let limits @ [low, _] = tableau.limits(sum);
            tableau.limit(sum, [None, low.map(|low| low - 1)])?;
            needed[at] = is_needed(probe(tableau, exact)?)?;
            tableau.limit(sum, if needed[at] { limits } else { [None; 2] })?;
        }
        Ok(needed)
    }

    /// A point with the variables of `small` as near to zero as they can be, in that order.
    pub fn sample(mut self, small: &[Name]) -> Solved<Option<Point>> {
        let Some(mut values) = self.solve(&[])? else { return Ok(None) };
        for name in small {
            let found = self.atoms.iter().find(|(atom, _)| matches!(atom, Atom::Var(var) if var == name));
            let Some(&(_, column)) = found else { continue };
            let variable = self.solver.matrix.variable(column);
            let mut least = 0;
            while least < values[column].abs() {
                let radius = least + (values[column].abs() - 1 - least) / 2;
                let within = [variable.shifted(radius)?, self.solver.matrix.at_most(variable, radius)?];
                match self.solve(&within)? {
                    Some(nearer) => values = nearer,
                    None => least = radius + 1,
                }
            }
            if values[column] < 0 {
                values = self.solve(&[variable.shifted(-least)?.equality(true)])?.unwrap_or(values);
            }
            self.rows.push(variable.shifted(-values[column])?.equality(true));
        }
        let named = self.atoms.iter().filter_map(|(atom, column)| match atom {
            Atom::Var(name) => Some((*name, values[*column])),
            Atom::Floor(..) => None,
        });
        Ok(Some(named.gather()))
    }

    pub fn minimum(mut self, objective: &'a Aff) -> Solved<Minimum> {
        let objective = self.flatten(objective)?;
        let column = self.solver.matrix.new_column();
        let variable = self.solver.matrix.variable(column);
        self.rows.push(self.solver.matrix.combine(1, objective, -1, variable)?.equality(true));
        let Some(values) = self.solve(&[])? else { return Ok(Minimum::Empty) };
        // An integer set that has a point is unbounded in the same directions as its real relaxation.
        let Some(mut low) = self.solver.relaxed_minimum(&self.rows, column)? else {
            return Ok(Minimum::Unbounded);
        };
        let (mut high, mut trial) = (values[column], low);
        while low < high {
            let limit = self.solver.matrix.at_most(variable, trial)?;
            match self.solve(&[limit])? {
                Some(values) => high = values[column],
                None => low = trial + 1,
            }
            trial = low.midpoint(high).min(high - 1);
        }
        Ok(Minimum::At(high))
    }
}

/// Finds the ways to choose a piece of each set so that all have a point in common, up to `limit` of them.
/// A choice that fails is dropped with all its extensions, and extensions share the work on its equations.
pub(super) fn meetings<'a>(sets: &[&'a Set], limit: usize) -> Solved<Vec<Vec<&'a Basic>>> {
    let mut search = Search { problem: Problem::new([])?, chosen: Vec::new(), found: Vec::new(), limit };
    if sets.iter().all(|set| !set.pieces().is_empty()) {
        search.choose(&Reduced::default(), sets)?;
    }
    Ok(search.found)
}

struct Search<'a> {
    problem: Problem<'a>,
    chosen: Vec<&'a Basic>,
    found: Vec<Vec<&'a Basic>>,
    limit: usize,
}

impl<'a> Search<'a> {
    fn choose(&mut self, system: &Reduced, sets: &[&'a Set]) -> Solved<()> {
        let Some((set, rest)) = sets.split_first() else {
            self.found.push(self.chosen.clone());
            return Ok(());
        };
        let branches = |set: &&Set| set.pieces().len() > 1;
        let is_worth_solving = rest.is_empty() || (branches(set) && rest.iter().any(branches));
        for piece in set.pieces() {
            if self.found.len() == self.limit {
                break;
            }
            let (mark, atoms) = (self.problem.solver.matrix.mark(), self.problem.atoms.len());
            self.problem.rows.clear();
            self.problem.add(piece.constraints())?;
            if let Some(system) = self.problem.solver.extended(system, &self.problem.rows)?
                && (!is_worth_solving || self.problem.solver.is_solvable(&system)?)
            {
                self.chosen.push(piece);
                self.choose(&system, rest)?;
                self.chosen.pop();
            }
            self.problem.solver.matrix.forget(mark);
            self.problem.atoms.truncate(atoms);
        }
        Ok(())
    }
}

/// The order is that of the values, so the minimum over a union is the least of its pieces'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Minimum {
    Unbounded,
    At(i64),
    Empty,
}
