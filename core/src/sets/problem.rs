//! A conjunction flattened for the solver: a column for each variable and for each quotient.

use super::omega::{Column, Row, Solver};
use super::{Aff, Atom, Constraint, Point, Solved, TooHard};
use crate::Name;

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
        for constraint in constraints {
            let row = problem.row(constraint)?;
            problem.rows.push(row);
        }
        Ok(problem)
    }

    /// The row for `constraint`, which does not become part of the problem.
    pub fn row(&mut self, constraint: &'a Constraint) -> Solved<Row> {
        Ok(self.flatten(&constraint.aff)?.equality(constraint.is_equality))
    }

    fn flatten(&mut self, aff: &'a Aff) -> Solved<Row> {
        if aff.overflowed() {
            return Err(TooHard);
        }
        for (atom, _) in aff.terms() {
            if let Atom::Floor(numerator, divisor) = atom
                && self.atoms.iter().all(|(known, _)| *known != atom)
            {
                self.define_quotient(atom, numerator, *divisor)?;
            }
        }
        let start = self.solver.start_row();
        for (atom, coefficient) in aff.terms() {
            let column = self.column(atom);
            self.solver.push_term(column, *coefficient);
        }
        Ok(self.solver.finish_row(start, aff.constant()))
    }

    fn column(&mut self, atom: &'a Atom) -> Column {
        if let Some((_, column)) = self.atoms.iter().find(|(known, _)| *known == atom) {
            return *column;
        }
        let column = self.solver.new_column();
        self.atoms.push((atom, column));
        column
    }

    fn define_quotient(&mut self, atom: &'a Atom, numerator: &'a Aff, divisor: i64) -> Solved<()> {
        let numerator = self.flatten(numerator)?;
        let column = self.column(atom);
        let quotient = self.solver.variable(column);
        let remainder = self.solver.combine(1, numerator, -divisor, quotient)?;
        let limit = self.solver.at_most(remainder, divisor - 1)?;
        self.rows.extend([remainder, limit]);
        Ok(())
    }

    fn solve(&mut self, extra: &[Row]) -> Solved<Option<Vec<i64>>> {
        self.solver.solve(&self.rows, extra)
    }

    pub fn is_feasible(&mut self, extra: &[Row]) -> Solved<bool> {
        Ok(self.solve(extra)?.is_some())
    }

    /// Whether `row` follows from the problem and `extra`.
    pub fn implies(&mut self, extra: &[Row], row: Row) -> Solved<bool> {
        let below = self.solver.at_most(row, -1)?;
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

    /// A point with the variables of `small` as near to zero as they can be, in that order.
    pub fn sample(mut self, small: &[Name]) -> Solved<Option<Point>> {
        let Some(mut values) = self.solve(&[])? else { return Ok(None) };
        for name in small {
            let found = self.atoms.iter().find(|(atom, _)| matches!(atom, Atom::Var(var) if var == name));
            let Some(&(_, column)) = found else { continue };
            let variable = self.solver.variable(column);
            let mut least = 0;
            while least < values[column].abs() {
                let radius = least + (values[column].abs() - 1 - least) / 2;
                let within = [variable.shifted(radius)?, self.solver.at_most(variable, radius)?];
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
            Atom::Var(name) => Some((name.clone(), values[*column])),
            Atom::Floor(..) => None,
        });
        Ok(Some(named.collect()))
    }

    pub fn minimum(mut self, objective: &'a Aff) -> Solved<Minimum> {
        let objective = self.flatten(objective)?;
        let column = self.solver.new_column();
        let variable = self.solver.variable(column);
        self.rows.push(self.solver.combine(1, objective, -1, variable)?.equality(true));
        let Some(values) = self.solve(&[])? else { return Ok(Minimum::Empty) };
        // An integer set that has a point is unbounded in the same directions as its real relaxation.
        let Some(mut low) = self.solver.relaxed_minimum(&self.rows, column)? else {
            return Ok(Minimum::Unbounded);
        };
        let (mut high, mut trial) = (values[column], low);
        while low < high {
            let limit = self.solver.at_most(variable, trial)?;
            match self.solve(&[limit])? {
                Some(values) => high = values[column],
                None => low = trial + 1,
            }
            trial = low.midpoint(high).min(high - 1);
        }
        Ok(Minimum::At(high))
    }
}

/// The order is that of the values, so the minimum over a union is the least of its pieces'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Minimum {
    Unbounded,
    At(i64),
    Empty,
}
