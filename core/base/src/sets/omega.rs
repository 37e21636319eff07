//! Finds an integer solution of linear constraints, or shows that there is none.
//!
//! It takes the exact steps of the Omega test (Pugh, 1991): equations go by changes of variable, and inequalities by
//! Fourier-Motzkin elimination. That settles most systems. Where a step would be inexact or would multiply the
//! rows, [`super::branch`] takes what is left.

use std::ops::Range;

use super::branch::integer_point;
use super::budget::spend;
use super::rows::{Column, Matrix, Row};
use super::simplex::{Optimum, Tableau};
use super::{Solved, TooHard, Usage, linear};

/// An elimination may add rows only while there are at most this many afterwards.
const MAX_GROWN_ROWS: i64 = 24;

/// The rows that remain, or `None` once they are known to contradict each other.
type System = Option<Vec<Row>>;

/// A system whose equations are used up, so that many extensions of it can share that work.
#[derive(Clone, Default)]
pub(super) struct Reduced {
    inequalities: Vec<Row>,
    /// The equations that have eliminated a column each, in order. Its coefficient is 1 or -1.
    substitutions: Vec<(Row, Column)>,
}

pub(super) struct Solver {
    pub matrix: Matrix,
    /// Elimination has not sufficed for some question so far.
    pub has_branched: bool,
    /// Each eliminated column, with the part of `retired` that held it. Values are found in reverse.
    trail: Vec<(Column, Range<usize>)>,
    retired: Vec<Row>,
    /// Room for [`Self::survey`] and [`Self::take`], which run at every step.
    usage: Vec<Usage>,
    taken: Vec<(Row, i64)>,
}

impl Solver {
    pub fn new() -> Self {
        let (trail, retired, usage, taken) = Default::default();
        Self { matrix: Matrix::new(), has_branched: false, trail, retired, usage, taken }
    }

    /// A value for each column that satisfies `rows` and `extra`.
    pub fn solve(&mut self, rows: &[Row], extra: &[Row]) -> Solved<Option<Vec<i64>>> {
        let mark = self.matrix.mark();
        let solution = self.system(rows, extra).and_then(|system| self.search(system));
        self.matrix.forget(mark);
        solution
    }

    pub fn is_feasible(&mut self, rows: &[Row], extra: &[Row]) -> Solved<bool> {
        let mark = self.matrix.mark();
        let answer = self.system(rows, extra).and_then(|system| self.decide(system));
        self.matrix.forget(mark);
        answer
    }

    pub fn is_solvable(&mut self, system: &Reduced) -> Solved<bool> {
        self.decide(Some(system.inequalities.clone()))
    }

    /// As [`Self::reduce`], where no values are wanted.
    fn decide(&mut self, mut system: System) -> Solved<bool> {
        while let Some(mut rows) = system {
            if let Some((unit, column)) = self.unit_equation(&rows) {
                system = self.substitute(rows, unit, column)?;
                continue;
            }
            self.survey(&rows)?;
            // A column that is bounded on one side only can satisfy all its rows, whatever the others are.
            let count = rows.len();
            rows.retain(|row| {
                self.matrix.terms(*row).iter().all(|&(column, _)| self.usage[column].pairs() > 0)
            });
            system = match self.cheapest(rows.len()) {
                _ if rows.len() < count => Some(rows),
                None => return Ok(true),
                Some((_, false)) => return Ok(self.branch(&rows)?.is_some()),
                Some((column, true)) => self.eliminate(rows, column)?,
            };
        }
        Ok(false)
    }

    /// `base` with further rows, or `None` if they plainly contradict it.
    pub fn extended(&mut self, base: &Reduced, extra: &[Row]) -> Solved<Option<Reduced>> {
        let (mut rows, mut substitutions) =
            (Vec::with_capacity(base.inequalities.len() + extra.len() + 8), base.substitutions.clone());
        rows.extend_from_slice(&base.inequalities);
        for is_equality in [true, false] {
            for row in extra.iter().filter(|row| row.is_equality == is_equality) {
                let row = self.rewritten(*row, &substitutions)?;
                if !self.matrix.insert(&mut rows, row)? {
                    return Ok(None);
                }
            }
            while let Some((unit, column)) = self.unit_equation(&rows) {
                substitutions.push((unit, column));
                let Some(rest) = self.substitute(rows, unit, column)? else { return Ok(None) };
                rows = rest;
            }
        }
        Ok(Some(Reduced { inequalities: rows, substitutions }))
    }

    fn rewritten(&mut self, mut row: Row, substitutions: &[(Row, Column)]) -> Solved<Row> {
        for &(equation, column) in substitutions {
            let own = self.matrix.coefficient(row, column);
            if own != 0 {
                let times = -own * self.matrix.coefficient(equation, column);
                row = self.matrix.combine(1, row, times, equation)?.equality(row.is_equality);
            }
        }
        Ok(row)
    }

    /// A tableau with a sum for each inequality, in order, from which the equations have been eliminated.
    pub fn tableau(&mut self, rows: &[Row]) -> Solved<Tableau> {
        let (equations, mut inequalities): (Vec<Row>, Vec<Row>) =
            rows.iter().partition(|row| row.is_equality);
        let mark = self.matrix.mark();
        let solved = self.extended(&Reduced::default(), &equations)?.ok_or(TooHard)?;
        for row in &mut inequalities {
            let rewritten = self.rewritten(*row, &solved.substitutions)?;
            *row = self.matrix.tightened(rewritten);
        }
        let (columns, bands) = self.matrix.bands(&inequalities, false)?;
        self.matrix.forget(mark);
        Ok(Tableau::new(columns.len(), &bands))
    }

    /// A lower bound on `column` that is finite whenever the real minimum is. The rows have a solution.
    pub fn relaxed_minimum(&mut self, rows: &[Row], column: Column) -> Solved<Option<i64>> {
        let mut system = self.system(rows, &[])?;
        while let Some(rows) = system {
            self.survey(&rows)?.usage[column] = Usage::default();
            system = match (self.pivot(&rows, Some(column)), self.cheapest(rows.len())) {
                (Some((equation, other, _)), _) => self.substitute(rows, equation, other)?,
                (None, Some((other, true))) => self.eliminate(rows, other)?,
                (None, _) => {
                    let (columns, bands) = self.matrix.bands(&rows, true)?;
                    let Ok(unknown) = columns.binary_search(&column) else { return Ok(None) };
                    let mut tableau = Tableau::new(columns.len(), &bands);
                    tableau.is_feasible()?;
                    let Optimum::At(least) = tableau.optimum(unknown, -1)? else { return Ok(None) };
                    return least.ceil().map(Some);
                }
            };
        }
        Err(TooHard)
    }

    fn search(&mut self, system: System) -> Solved<Option<Vec<i64>>> {
        self.trail.clear();
        self.retired.clear();
        let Some(mut values) = self.reduce(system)? else { return Ok(None) };
        for (column, rows) in self.trail.iter().rev() {
            values[*column] = self.choose(*column, &self.retired[rows.clone()], &values)?;
        }
        Ok(Some(values))
    }

    /// Eliminates columns, and solves for those that are left.
    fn reduce(&mut self, mut system: System) -> Solved<Option<Vec<i64>>> {
        while let Some(rows) = system {
            system = if let Some((unit, column)) = self.unit_equation(&rows) {
                self.record(column, &[unit]);
                self.substitute(rows, unit, column)?
            } else {
                match self.survey(&rows)?.cheapest(rows.len()) {
                    None => return Ok(Some(vec![0; self.matrix.columns])),
                    Some((_, false)) => return self.branch(&rows),
                    Some((column, true)) => {
                        self.record(column, &rows);
                        self.eliminate(rows, column)?
                    }
                }
            };
        }
        Ok(None)
    }

    fn branch(&mut self, rows: &[Row]) -> Solved<Option<Vec<i64>>> {
        self.has_branched = true;
        let (columns, bands) = self.matrix.bands(rows, true)?;
        let Some(point) = integer_point(columns.len(), &bands)? else { return Ok(None) };
        let mut values = vec![0; self.matrix.columns];
        columns.into_iter().zip(point).for_each(|(column, value)| values[column] = value);
        Ok(Some(values))
    }

    /// The value nearest zero that `rows` allow for `column`, given the other columns.
    fn choose(&self, column: Column, rows: &[Row], values: &[i64]) -> Solved<i64> {
        let (mut low, mut high) = (i64::MIN, i64::MAX);
        for row in rows {
            let (mut rest, mut own) = (row.constant, 0);
            for &(other, coefficient) in self.matrix.terms(*row) {
                if other == column {
                    own = coefficient;
                } else {
                    rest = linear(1, rest, coefficient, values[other]).ok_or(TooHard)?;
                }
            }
            let limit = -own.signum() * rest.div_euclid(own.abs());
            if own > 0 || row.is_equality {
                low = low.max(limit);
            }
            if own < 0 || row.is_equality {
                high = high.min(limit);
            }
        }
        (low <= high).then(|| 0.clamp(low, high)).ok_or(TooHard)
    }

    fn record(&mut self, column: Column, rows: &[Row]) {
        let start = self.retired.len();
        for row in rows {
            if self.matrix.coefficient(*row, column) != 0 {
                self.retired.push(*row);
            }
        }
        self.trail.push((column, start..self.retired.len()));
    }

    /// An equation by which to eliminate a column, if `rows` have any equation.
    fn unit_equation(&mut self, rows: &[Row]) -> Option<(Row, Column)> {
        let (equation, column, coefficient) = self.pivot(rows, None)?;
        Some((if coefficient.abs() == 1 { equation } else { self.matrix.euclid(equation, column) }, column))
    }

    /// The term of an equation that has the least coefficient.
    fn pivot(&self, rows: &[Row], except: Option<Column>) -> Option<(Row, Column, i64)> {
        let mut best: Option<(Row, Column, i64)> = None;
        for row in rows.iter().filter(|row| row.is_equality) {
            for &(column, coefficient) in self.matrix.terms(*row) {
                if Some(column) != except && best.is_none_or(|(.., least)| coefficient.abs() < least.abs()) {
                    best = Some((*row, column, coefficient));
                }
            }
            if best.is_some_and(|(.., least)| least.abs() == 1) {
                break;
            }
        }
        best
    }

    fn substitute(&mut self, mut rows: Vec<Row>, equation: Row, column: Column) -> Solved<System> {
        let pivot = self.matrix.coefficient(equation, column);
        self.take(&mut rows, column)?;
        for &(row, coefficient) in &self.taken {
            let new = self.matrix.combine(pivot.abs(), row, -pivot.signum() * coefficient, equation)?;
            if !self.matrix.insert(&mut rows, new.equality(row.is_equality))? {
                return Ok(None);
            }
        }
        Ok(Some(rows))
    }

    /// Notes how the rows bound each column.
    fn survey(&mut self, rows: &[Row]) -> Solved<&mut Self> {
        spend(self.matrix.columns)?;
        self.usage.clear();
        self.usage.resize(self.matrix.columns, Usage::default());
        for &(column, coefficient) in rows.iter().flat_map(|row| self.matrix.terms(*row)) {
            self.usage[column].add(coefficient);
        }
        Ok(self)
    }

    /// The surveyed column that is cheapest to eliminate from so many rows, and whether that is exact and cheap.
    fn cheapest(&self, rows: usize) -> Option<(Column, bool)> {
        let used = self.usage.iter().zip(0..).filter(|(usage, _)| usage.is_used());
        let costs = used.map(|(usage, column)| (usage.scaled_pairs(), usage.growth(), usage.largest, column));
        let (inexact, growth, _, column) = costs.min()?;
        Some((column, inexact == 0 && (growth <= 0 || rows as i64 + growth <= MAX_GROWN_ROWS)))
    }

    fn eliminate(&mut self, mut rows: Vec<Row>, column: Column) -> Solved<System> {
        self.take(&mut rows, column)?;
        for &(lower, a) in self.taken.iter().filter(|(_, coefficient)| *coefficient > 0) {
            for &(upper, b) in self.taken.iter().filter(|(_, coefficient)| *coefficient < 0) {
                let new = self.matrix.combine(-b, lower, a, upper)?;
                if !self.matrix.insert(&mut rows, new)? {
                    return Ok(None);
                }
            }
        }
        Ok(Some(rows))
    }

    /// Moves the rows that hold `column` to `taken`, each with its coefficient.
    fn take(&mut self, rows: &mut Vec<Row>, column: Column) -> Solved<()> {
        spend(rows.len())?;
        self.taken.clear();
        rows.retain(|row| {
            let coefficient = self.matrix.coefficient(*row, column);
            if coefficient != 0 {
                self.taken.push((*row, coefficient));
            }
            coefficient == 0
        });
        Ok(())
    }

    fn system(&mut self, rows: &[Row], extra: &[Row]) -> Solved<System> {
        let mut system = Vec::with_capacity(rows.len() + extra.len() + 8);
        for row in rows.iter().chain(extra) {
            if !self.matrix.insert(&mut system, *row)? {
                return Ok(None);
            }
        }
        Ok(Some(system))
    }
}
