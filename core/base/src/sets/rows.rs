//! The linear constraints that the solver works on.

use super::budget::spend;
use super::simplex::Band;
use super::{Solved, TooHard, common_factor, linear, nearest_quotient};

pub(super) type Column = usize;

/// `terms + constant`, which is zero or at least zero. The terms lie in a [`Matrix`], sorted by column.
#[derive(Clone, Copy)]
pub(super) struct Row {
    start: usize,
    end: usize,
    pub constant: i64,
    /// A linear hash of the terms, so that opposite rows have opposite keys.
    key: i32,
    /// The columns that it holds, modulo 64.
    columns: u64,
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

/// How many terms and columns a matrix had.
pub(super) struct Checkpoint(usize, usize);

/// The terms of all rows. A row never changes, so a copy of a system shares them.
pub(super) struct Matrix {
    terms: Vec<(Column, i64)>,
    pub columns: usize,
}

impl Matrix {
    pub fn new() -> Self {
        Self { terms: Vec::with_capacity(256), columns: 0 }
    }

    pub fn mark(&self) -> Checkpoint {
        Checkpoint(self.terms.len(), self.columns)
    }

    /// Drops the rows and columns that were made since the mark.
    pub fn forget(&mut self, Checkpoint(terms, columns): Checkpoint) {
        self.terms.truncate(terms);
        self.columns = columns;
    }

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
        let (mut key, mut columns) = (0_i32, 0);
        for &(column, coefficient) in &self.terms[start..] {
            let weight = (column as i32 + 1).wrapping_mul(0x4F6C_DD1D);
            key = key.wrapping_add((weight ^ (weight >> 13)).wrapping_mul(coefficient as i32));
            columns |= 1 << (column % 64);
        }
        Row { start, end: self.terms.len(), constant, key, columns, is_equality: false }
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

    /// An inequality in lowest terms.
    pub fn tightened(&mut self, row: Row) -> Row {
        let common = self.content(row);
        if common > 1 { self.divided(row, common) } else { row }
    }

    fn content(&self, row: Row) -> i64 {
        common_factor(self.terms(row).iter().map(|(_, coefficient)| *coefficient))
    }

    pub fn terms(&self, row: Row) -> &[(Column, i64)] {
        &self.terms[row.start..row.end]
    }

    #[inline]
    pub fn coefficient(&self, row: Row, column: Column) -> i64 {
        if row.columns & (1 << (column % 64)) == 0 {
            return 0;
        }
        for &(other, coefficient) in self.terms(row) {
            if other >= column {
                return if other == column { coefficient } else { 0 };
            }
        }
        0
    }

    /// Whether the terms of `x` are `sign` times those of `y`.
    pub fn is_multiple(&self, x: Row, sign: i64, y: Row) -> bool {
        x.key == y.key.wrapping_mul(sign as i32)
            && self.terms(x).iter().copied().eq(self.terms(y).iter().map(|&(column, a)| (column, sign * a)))
    }

    /// An equation that trades `column` for a new one, in which `equation` has smaller coefficients.
    pub fn euclid(&mut self, equation: Row, column: Column) -> Row {
        let (pivot, start) = (self.coefficient(equation, column), self.start_row());
        for index in equation.start..equation.end {
            let (other, coefficient) = self.terms[index];
            self.push_term(other, nearest_quotient(coefficient, pivot));
        }
        let fresh = self.new_column();
        self.push_term(fresh, -1);
        self.finish_row(start, nearest_quotient(equation.constant, pivot)).equality(true)
    }

    /// The columns that `rows` hold, in order, and a band over them for each row. With `joins_opposites`, two
    /// inequalities that bound one sum and leave it some value share a band.
    pub fn bands(&self, rows: &[Row], joins_opposites: bool) -> Solved<(Vec<Column>, Vec<Band>)> {
        let mut is_held = vec![false; self.columns];
        rows.iter().flat_map(|row| self.terms(*row)).for_each(|(column, _)| is_held[*column] = true);
        let columns: Vec<Column> = (0..self.columns).filter(|&column| is_held[column]).collect();
        spend(rows.len().saturating_mul(4 + columns.len() / 4 + rows.len() / 16))?;
        let (mut firsts, mut bands): (Vec<Row>, Vec<Band>) = Default::default();
        for &row in rows {
            let is_opposite = |other: &Row| {
                self.is_multiple(*other, -1, row)
                    && -other.constant <= row.constant
                    && !(other.is_equality || row.is_equality)
            };
            if joins_opposites && let Some(at) = firsts.iter().position(is_opposite) {
                let high = &mut bands[at].limits[1];
                *high = Some(row.constant.min(high.unwrap_or(i64::MAX)));
                continue;
            }
            let coefficients = columns.iter().map(|&column| self.coefficient(row, column)).collect();
            let limits = [Some(-row.constant), row.is_equality.then_some(-row.constant)];
            bands.push(Band { coefficients, limits });
            firsts.push(row);
        }
        Ok((columns, bands))
    }

    /// Adds a row in lowest terms, unless a parallel one implies it. Returns false on a contradiction.
    pub fn insert(&mut self, rows: &mut Vec<Row>, row: Row) -> Solved<bool> {
        spend(2 + rows.len() / 8)?;
        let common = self.content(row);
        if common == 0 {
            return Ok(row.constant == 0 || (row.constant > 0 && !row.is_equality));
        }
        if row.is_equality && common != 1 && row.constant % common != 0 {
            return Ok(false);
        }
        let mut row = if common == 1 { row } else { self.divided(row, common) };
        let mut weaker = None;
        for (index, old) in rows.iter().enumerate() {
            if old.columns != row.columns || old.is_equality || row.is_equality {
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
