//! Finds an integer solution of linear constraints, or shows that there is none.
//!
//! This is the Omega test (Pugh, 1991): equations go by changes of variable, and inequalities by
//! Fourier-Motzkin elimination, with the dark shadow and splinters where that is not exact.

use std::ops::Range;

use super::budget::spend;
use super::rows::{Column, Matrix, Row};
use super::{Solved, TooHard, Usage, linear, splinter_count};

/// How deeply case splits may nest, which bounds the stack.
const MAX_DEPTH: usize = 64;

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
        Self { matrix: Matrix::new(), trail, retired, usage, taken }
    }

    /// A value for each column that satisfies `rows` and `extra`.
    pub fn solve(&mut self, rows: &[Row], extra: &[Row]) -> Solved<Option<Vec<i64>>> {
        let mark = self.matrix.mark();
        let solution = self.system(rows, extra).and_then(|system| self.search(system, 0));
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
            system = match self.cheapest(None) {
                _ if rows.len() < count => Some(rows),
                None => return Ok(true),
                Some((column, false)) => return Ok(self.split(rows, column, 1)?.is_some()),
                Some((column, true)) => self.eliminate(rows, column, false)?,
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
            for mut row in extra.iter().copied().filter(|row| row.is_equality == is_equality) {
                for &(equation, column) in &substitutions {
                    let own = self.matrix.coefficient(row, column);
                    if own != 0 {
                        row = self.matrix.combine(
                            1,
                            row,
                            -own * self.matrix.coefficient(equation, column),
                            equation,
                        )?;
                    }
                }
                if !self.matrix.insert(&mut rows, row.equality(is_equality))? {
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

    /// A lower bound on `column` that is finite whenever the real minimum is. The rows have a solution.
    pub fn relaxed_minimum(&mut self, rows: &[Row], column: Column) -> Solved<Option<i64>> {
        let mut system = self.system(rows, &[])?;
        while let Some(rows) = system {
            system = if let Some((equation, other, _)) = self.pivot(&rows, Some(column)) {
                self.substitute(rows, equation, other)?
            } else if let Some((other, _)) = self.survey(&rows)?.cheapest(Some(column)) {
                self.eliminate(rows, other, false)?
            } else {
                let bounds = rows.iter().map(|row| (row, self.matrix.coefficient(*row, column)));
                let lower = bounds.filter(|(row, sign)| row.is_equality || *sign > 0);
                return Ok(lower.map(|(row, sign)| -sign * row.constant).max());
            };
        }
        Err(TooHard)
    }

    fn search(&mut self, system: System, depth: usize) -> Solved<Option<Vec<i64>>> {
        let (trail, retired) = (self.trail.len(), self.retired.len());
        let mut solution = self.reduce(system, depth);
        if let Ok(Some(values)) = &mut solution {
            for (column, rows) in self.trail[trail..].iter().rev() {
                values[*column] =
                    self.choose(*column, &self.retired[rows.clone()], values)?.ok_or(TooHard)?;
            }
        }
        self.trail.truncate(trail);
        self.retired.truncate(retired);
        solution
    }

    /// Eliminates columns, and solves for those that cannot be eliminated exactly.
    fn reduce(&mut self, mut system: System, depth: usize) -> Solved<Option<Vec<i64>>> {
        while let Some(rows) = system {
            system = if let Some((unit, column)) = self.unit_equation(&rows) {
                self.record(column, &[unit]);
                self.substitute(rows, unit, column)?
            } else {
                match self.survey(&rows)?.cheapest(None) {
                    None => return Ok(Some(vec![0; self.matrix.columns])),
                    Some((column, false)) => return self.split(rows, column, depth + 1),
                    Some((column, true)) => {
                        self.record(column, &rows);
                        self.eliminate(rows, column, false)?
                    }
                }
            };
        }
        Ok(None)
    }

    fn split(&mut self, rows: Vec<Row>, column: Column, depth: usize) -> Solved<Option<Vec<i64>>> {
        if depth > MAX_DEPTH {
            return Err(TooHard);
        }
        let bounds: Vec<Row> =
            rows.iter().copied().filter(|row| self.matrix.coefficient(*row, column) != 0).collect();
        for dark in [false, true] {
            let shadow = self.eliminate(rows.clone(), column, dark)?;
            match self.search(shadow, depth)? {
                None if !dark => return Ok(None),
                None => {}
                Some(mut values) => {
                    if let Some(value) = self.choose(column, &bounds, &values)? {
                        values[column] = value;
                        return Ok(Some(values));
                    }
                }
            }
        }
        for (row, count) in self.splinters(&rows, &bounds, column) {
            for excess in 0..count {
                let system = self.system(&rows, &[row.shifted(-excess)?.equality(true)])?;
                if let Some(values) = self.search(system, depth)? {
                    return Ok(Some(values));
                }
            }
        }
        Ok(None)
    }

    /// Rows with counts, such that at every solution outside the dark shadow some row is below its count.
    fn splinters(&self, rows: &[Row], bounds: &[Row], column: Column) -> Vec<(Row, i64)> {
        let side = |sign: i64| -> Vec<(Row, i64)> {
            let sized = bounds.iter().map(|row| (*row, sign * self.matrix.coefficient(*row, column)));
            let opposite = sized.clone().map(|(_, size)| -size).fold(1, i64::max);
            sized
                .filter(|(_, size)| *size > 0)
                .map(|(row, size)| (row, splinter_count(size, opposite)))
                .collect()
        };
        let slabs = rows.iter().filter_map(|row| {
            let other = rows.iter().find(|other| self.matrix.is_multiple(*row, -1, **other))?;
            Some(vec![(*row, row.constant.saturating_add(other.constant).saturating_add(1))])
        });
        let total =
            |cases: &Vec<(Row, i64)>| cases.iter().map(|(_, count)| *count).fold(0, i64::saturating_add);
        [side(1), side(-1)].into_iter().chain(slabs).min_by_key(total).unwrap_or_default()
    }

    /// The value nearest zero that `rows` allow for `column`, given the other columns.
    fn choose(&self, column: Column, rows: &[Row], values: &[i64]) -> Solved<Option<i64>> {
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
        Ok((low <= high).then(|| 0.clamp(low, high)))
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
    fn survey(&mut self, rows: &[Row]) -> Solved<&Self> {
        spend(self.matrix.columns)?;
        self.usage.clear();
        self.usage.resize(self.matrix.columns, Usage::default());
        for &(column, coefficient) in rows.iter().flat_map(|row| self.matrix.terms(*row)) {
            self.usage[column].add(coefficient);
        }
        Ok(self)
    }

    /// The surveyed column that is cheapest to eliminate, and whether its real shadow is sure to be exact.
    fn cheapest(&self, except: Option<Column>) -> Option<(Column, bool)> {
        let used =
            self.usage.iter().zip(0..).filter(|(usage, column)| usage.is_used() && Some(*column) != except);
        let costs = used.map(|(usage, column)| (usage.scaled_pairs(), usage.growth(), usage.largest, column));
        costs.min().map(|(inexact, .., column)| (column, inexact == 0))
    }

    /// The real shadow, or the dark one, above each point of which there is sure to be an integer.
    fn eliminate(&mut self, mut rows: Vec<Row>, column: Column, dark: bool) -> Solved<System> {
        self.take(&mut rows, column)?;
        for &(lower, a) in self.taken.iter().filter(|(_, coefficient)| *coefficient > 0) {
            for &(upper, b) in self.taken.iter().filter(|(_, coefficient)| *coefficient < 0) {
                let margin = if dark { linear(a - 1, b + 1, 0, 0).ok_or(TooHard)? } else { 0 };
                let new = self.matrix.combine(-b, lower, a, upper)?.shifted(margin)?;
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
