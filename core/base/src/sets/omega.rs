//! Finds an integer solution of linear constraints, or shows that there is none.
//!
//! This is the Omega test (Pugh, 1991): equations go by changes of variable, and inequalities by
//! Fourier-Motzkin elimination, with the dark shadow and splinters where that is not exact.

use std::ops::Range;

use super::budget::spend;
use super::{Solved, TooHard, gcd, linear, nearest_quotient, splinter_count};

/// How deeply case splits may nest, which bounds the stack.
const MAX_DEPTH: usize = 64;

pub(super) type Column = usize;

/// `terms + constant`, which is zero or at least zero. The terms lie in the solver, sorted by column.
#[derive(Clone, Copy)]
pub(super) struct Row {
    start: usize,
    end: usize,
    constant: i64,
    /// A linear hash of the terms, so that opposite rows have opposite keys.
    key: i64,
    pub is_equality: bool,
}

impl Row {
    pub fn equality(self, is_equality: bool) -> Row {
        Row { is_equality, ..self }
    }

    pub fn shifted(self, by: i64) -> Solved<Row> {
        Ok(Row { constant: linear(1, self.constant, 1, by).ok_or(TooHard)?, ..self })
    }
}

/// How the inequalities bound one column from below (index 0) and from above (index 1).
#[derive(Clone, Copy, Default)]
struct Usage {
    bounds: [i64; 2],
    /// The bounds whose coefficient is not 1.
    scaled: [i64; 2],
    largest: i64,
}

/// The rows that remain, or `None` once they are known to contradict each other.
type System = Option<Vec<Row>>;

/// A system whose equations are used up, so that many extensions of it can share that work.
#[derive(Clone, Default)]
pub(super) struct Reduced {
    inequalities: Vec<Row>,
    /// The equations that have eliminated a column each, in order. Its coefficient is 1 or -1.
    substitutions: Vec<(Row, Column)>,
}

/// How many terms and columns a solver had.
pub(super) struct Mark(usize, usize);

pub(super) struct Solver {
    /// The terms of all rows. A row never changes, so a copy of a system shares them.
    terms: Vec<(Column, i64)>,
    columns: usize,
    /// Each eliminated column, with the part of `retired` that held it. Values are found in reverse.
    trail: Vec<(Column, Range<usize>)>,
    retired: Vec<Row>,
    usage: Vec<Usage>,
}

impl Solver {
    pub fn new() -> Self {
        let (trail, retired) = (Vec::with_capacity(16), Vec::with_capacity(64));
        Self { terms: Vec::with_capacity(256), columns: 0, trail, retired, usage: Vec::new() }
    }

    /// A value for each column that satisfies `rows` and `extra`.
    pub fn solve(&mut self, rows: &[Row], extra: &[Row]) -> Solved<Option<Vec<i64>>> {
        let mark = self.mark();
        let solution = self.system(rows, extra).and_then(|system| self.search(system, 0));
        self.forget(mark);
        solution
    }

    pub fn is_solvable(&mut self, system: &Reduced) -> Solved<bool> {
        Ok(self.search(Some(system.inequalities.clone()), 0)?.is_some())
    }

    /// `base` with further rows, or `None` if they plainly contradict it.
    pub fn extended(&mut self, base: &Reduced, extra: &[Row]) -> Solved<Option<Reduced>> {
        let Reduced { inequalities: mut rows, mut substitutions } = base.clone();
        for is_equality in [true, false] {
            for mut row in extra.iter().copied().filter(|row| row.is_equality == is_equality) {
                for &(equation, column) in &substitutions {
                    let own = self.coefficient(row, column);
                    if own != 0 {
                        row = self.combine(1, row, -own * self.coefficient(equation, column), equation)?;
                    }
                }
                if !self.insert(&mut rows, row.equality(is_equality))? {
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

    pub fn mark(&self) -> Mark {
        Mark(self.terms.len(), self.columns)
    }

    /// Drops the rows and columns that were made since the mark.
    pub fn forget(&mut self, Mark(terms, columns): Mark) {
        self.terms.truncate(terms);
        self.columns = columns;
    }

    /// A lower bound on `column` that is finite whenever the real minimum is. The rows have a solution.
    pub fn relaxed_minimum(&mut self, rows: &[Row], column: Column) -> Solved<Option<i64>> {
        let mut system = self.system(rows, &[])?;
        while let Some(rows) = system {
            system = if let Some((equation, other, _)) = self.pivot(&rows, Some(column)) {
                self.substitute(rows, equation, other)?
            } else if let Some((other, _)) = self.cheapest(&rows, Some(column))? {
                self.eliminate(rows, other, false)?
            } else {
                let bounds = rows.iter().map(|row| (row, self.coefficient(*row, column)));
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
                match self.cheapest(&rows, None)? {
                    None => return Ok(Some(vec![0; self.columns])),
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
            rows.iter().copied().filter(|row| self.coefficient(*row, column) != 0).collect();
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
            let sized = bounds.iter().map(|row| (*row, sign * self.coefficient(*row, column)));
            let opposite = sized.clone().map(|(_, size)| -size).fold(1, i64::max);
            sized
                .filter(|(_, size)| *size > 0)
                .map(|(row, size)| (row, splinter_count(size, opposite)))
                .collect()
        };
        let slabs = rows.iter().filter_map(|row| {
            let other = rows.iter().find(|other| self.is_multiple(*row, -1, **other))?;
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
            for &(other, coefficient) in self.terms(*row) {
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
            if self.coefficient(*row, column) != 0 {
                self.retired.push(*row);
            }
        }
        self.trail.push((column, start..self.retired.len()));
    }

    /// An equation by which to eliminate a column, if `rows` have any equation.
    fn unit_equation(&mut self, rows: &[Row]) -> Option<(Row, Column)> {
        let (equation, column, coefficient) = self.pivot(rows, None)?;
        Some((if coefficient.abs() == 1 { equation } else { self.euclid(equation, column) }, column))
    }

    /// The term of an equation that has the least coefficient.
    fn pivot(&self, rows: &[Row], except: Option<Column>) -> Option<(Row, Column, i64)> {
        let mut best: Option<(Row, Column, i64)> = None;
        for row in rows.iter().filter(|row| row.is_equality) {
            for &(column, coefficient) in self.terms(*row) {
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

    /// An equation that trades `column` for a new one, in which `equation` has smaller coefficients.
    fn euclid(&mut self, equation: Row, column: Column) -> Row {
        let (pivot, start) = (self.coefficient(equation, column), self.start_row());
        for index in equation.start..equation.end {
            let (other, coefficient) = self.terms[index];
            self.push_term(other, nearest_quotient(coefficient, pivot));
        }
        let fresh = self.new_column();
        self.push_term(fresh, -1);
        self.finish_row(start, nearest_quotient(equation.constant, pivot)).equality(true)
    }

    fn substitute(&mut self, mut rows: Vec<Row>, equation: Row, column: Column) -> Solved<System> {
        let pivot = self.coefficient(equation, column);
        for (row, coefficient) in self.take(&mut rows, column)? {
            let new = self.combine(pivot.abs(), row, -pivot.signum() * coefficient, equation)?;
            if !self.insert(&mut rows, new.equality(row.is_equality))? {
                return Ok(None);
            }
        }
        Ok(Some(rows))
    }

    /// The column that is cheapest to eliminate, and whether its real shadow is sure to be exact.
    fn cheapest(&mut self, rows: &[Row], except: Option<Column>) -> Solved<Option<(Column, bool)>> {
        spend(self.columns)?;
        self.usage.clear();
        self.usage.resize(self.columns, Usage::default());
        for row in rows {
            for &(column, coefficient) in &self.terms[row.start..row.end] {
                let (usage, side) = (&mut self.usage[column], usize::from(coefficient < 0));
                usage.bounds[side] += 1;
                if coefficient.abs() > 1 {
                    usage.scaled[side] += 1;
                    usage.largest = usage.largest.max(coefficient.abs());
                }
            }
        }
        let mut best = None;
        for (column, Usage { bounds: [lower, upper], scaled, largest }) in self.usage.iter().enumerate() {
            if lower + upper > 0 && Some(column) != except {
                let cost = (scaled[0] * scaled[1], lower * upper - lower - upper, *largest, column);
                best = Some(best.map_or(cost, |best| cost.min(best)));
            }
        }
        Ok(best.map(|(inexact, .., column)| (column, inexact == 0)))
    }

    /// The real shadow, or the dark one, above each point of which there is sure to be an integer.
    fn eliminate(&mut self, mut rows: Vec<Row>, column: Column, dark: bool) -> Solved<System> {
        let bounds = self.take(&mut rows, column)?;
        for &(lower, a) in bounds.iter().filter(|(_, coefficient)| *coefficient > 0) {
            for &(upper, b) in bounds.iter().filter(|(_, coefficient)| *coefficient < 0) {
                let margin = if dark { linear(a - 1, b + 1, 0, 0).ok_or(TooHard)? } else { 0 };
                let new = self.combine(-b, lower, a, upper)?.shifted(margin)?;
                if !self.insert(&mut rows, new)? {
                    return Ok(None);
                }
            }
        }
        Ok(Some(rows))
    }

    /// Removes the rows that hold `column`, and returns them with its coefficient.
    fn take(&self, rows: &mut Vec<Row>, column: Column) -> Solved<Vec<(Row, i64)>> {
        spend(rows.len())?;
        let mut taken = Vec::with_capacity(8);
        rows.retain(|row| {
            let coefficient = self.coefficient(*row, column);
            if coefficient != 0 {
                taken.push((*row, coefficient));
            }
            coefficient == 0
        });
        Ok(taken)
    }

    fn system(&mut self, rows: &[Row], extra: &[Row]) -> Solved<System> {
        let mut system = Vec::with_capacity(rows.len() + extra.len() + 8);
        for row in rows.iter().chain(extra) {
            if !self.insert(&mut system, *row)? {
                return Ok(None);
            }
        }
        Ok(Some(system))
    }

    /// Adds a row in lowest terms, unless a parallel one implies it. Returns false on a contradiction.
    fn insert(&mut self, rows: &mut Vec<Row>, row: Row) -> Solved<bool> {
        spend(2 + rows.len() / 8)?;
        let mut common = 0;
        for &(_, coefficient) in self.terms(row) {
            common = gcd(coefficient, common);
            if common == 1 {
                break;
            }
        }
        if common == 0 {
            return Ok(row.constant == 0 || (row.constant > 0 && !row.is_equality));
        }
        if row.is_equality && row.constant % common != 0 {
            return Ok(false);
        }
        let mut row = if common == 1 { row } else { self.divided(row, common) };
        let (mut weaker, opposite_key) = (None, row.key.wrapping_neg());
        for (index, old) in rows.iter().enumerate() {
            if (old.key != row.key && old.key != opposite_key) || old.is_equality || row.is_equality {
                continue;
            }
            if self.is_multiple(*old, 1, row) {
                if old.constant <= row.constant {
                    return Ok(true);
                }
                weaker = Some(index);
            } else if old.constant <= -row.constant && self.is_multiple(*old, -1, row) {
                if old.constant < -row.constant {
                    return Ok(false);
                }
                row.is_equality = true;
            }
        }
        match weaker {
            Some(index) => rows[index] = row,
            None => rows.push(row),
        }
        Ok(true)
    }
}

/// Building rows.
impl Solver {
    pub fn new_column(&mut self) -> Column {
        self.columns += 1;
        self.columns - 1
    }

    pub fn start_row(&self) -> usize {
        self.terms.len()
    }

    pub fn push_term(&mut self, column: Column, coefficient: i64) {
        if coefficient != 0 {
            self.terms.push((column, coefficient));
        }
    }

    /// The inequality made of the terms pushed since `start`.
    pub fn finish_row(&mut self, start: usize, constant: i64) -> Row {
        self.terms[start..].sort_unstable();
        self.sorted_row(start, constant)
    }

    fn sorted_row(&self, start: usize, constant: i64) -> Row {
        let mut key = 0_i64;
        for &(column, coefficient) in &self.terms[start..] {
            let weight = (column as i64 + 1).wrapping_mul(0x2545_F491_4F6C_DD1D);
            key = key.wrapping_add((weight ^ (weight >> 29)).wrapping_mul(coefficient));
        }
        Row { start, end: self.terms.len(), constant, key, is_equality: false }
    }

    /// `column >= 0`.
    pub fn variable(&mut self, column: Column) -> Row {
        self.push_term(column, 1);
        self.sorted_row(self.terms.len() - 1, 0)
    }

    /// `row <= limit`.
    pub fn at_most(&mut self, row: Row, limit: i64) -> Solved<Row> {
        self.combine(-1, row, 0, row)?.shifted(limit)
    }

    /// `a * x + b * y >= 0`.
    pub fn combine(&mut self, a: i64, x: Row, b: i64, y: Row) -> Solved<Row> {
        let (start, mut i, mut j) = (self.start_row(), x.start, y.start);
        while i < x.end || j < y.end {
            let left = if i < x.end { self.terms[i] } else { (Column::MAX, 0) };
            let right = if j < y.end { self.terms[j] } else { (Column::MAX, 0) };
            let (from_left, from_right) = (left.0 <= right.0, right.0 <= left.0);
            let sum = linear(a, if from_left { left.1 } else { 0 }, b, if from_right { right.1 } else { 0 });
            self.push_term(if from_left { left.0 } else { right.0 }, sum.ok_or(TooHard)?);
            i += usize::from(from_left);
            j += usize::from(from_right);
        }
        Ok(self.sorted_row(start, linear(a, x.constant, b, y.constant).ok_or(TooHard)?))
    }

    fn divided(&mut self, row: Row, factor: i64) -> Row {
        let start = self.start_row();
        self.terms.extend_from_within(row.start..row.end);
        self.terms[start..].iter_mut().for_each(|(_, coefficient)| *coefficient /= factor);
        self.sorted_row(start, row.constant.div_euclid(factor)).equality(row.is_equality)
    }

    fn terms(&self, row: Row) -> &[(Column, i64)] {
        &self.terms[row.start..row.end]
    }

    fn coefficient(&self, row: Row, column: Column) -> i64 {
        for &(other, coefficient) in self.terms(row) {
            if other >= column {
                return if other == column { coefficient } else { 0 };
            }
        }
        0
    }

    /// Whether the terms of `x` are `sign` times those of `y`.
    fn is_multiple(&self, x: Row, sign: i64, y: Row) -> bool {
        x.key == y.key.wrapping_mul(sign)
            && self.terms(x).iter().copied().eq(self.terms(y).iter().map(|&(column, a)| (column, sign * a)))
    }
}
