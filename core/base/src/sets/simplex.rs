//! Linear programming in exact arithmetic.
//!
//! This is the simplex method with bounded variables (Dutertre and de Moura, 2006). A question changes only bounds,
//! so the next one starts from the basis at which the last one ended. Bland's rule keeps it from cycling.

use super::budget::spend;
use super::{Solved, TooHard, common_factor, gcd, linear};

/// The least and the greatest value that are allowed.
pub(super) type Limits = [Option<i64>; 2];

/// Limits on a sum, which has a coefficient for each unknown.
#[derive(Clone)]
pub(super) struct Band {
    pub coefficients: Vec<i64>,
    pub limits: Limits,
}

/// The unknowns are numbered first, and then the sum of each band.
pub(super) type Quantity = usize;

#[derive(Clone, Copy)]
pub(super) struct Fraction {
    numerator: i128,
    /// It is positive.
    denominator: i64,
}

impl Fraction {
    pub fn is_whole(self) -> bool {
        self.denominator == 1 || self.numerator % i128::from(self.denominator) == 0
    }

    pub fn floor(self) -> Solved<i64> {
        narrowed(self.numerator.div_euclid(self.denominator.into()))
    }

    pub fn ceil(self) -> Solved<i64> {
        Ok(self.floor()? + i64::from(!self.is_whole()))
    }

    /// Whether it is nearer to its ceiling than to its floor.
    pub fn rounds_up(self) -> bool {
        2 * self.numerator.rem_euclid(self.denominator.into()) > self.denominator.into()
    }

    /// The numerator of `self - whole`.
    fn excess(self, whole: i64) -> i128 {
        self.numerator - i128::from(whole) * i128::from(self.denominator)
    }
}

/// A number whose neighbours and their negations fit in 64 bits too.
fn narrowed(number: i128) -> Solved<i64> {
    i64::try_from(number).ok().filter(|it| it.unsigned_abs() < i64::MAX.unsigned_abs()).ok_or(TooHard)
}

pub(super) enum Optimum {
    At(Fraction),
    /// A direction, with a whole number for each unknown, in which no limit is ever met.
    Along(Vec<i64>),
}

#[derive(Clone, Copy)]
enum Position {
    Row(usize),
    Column(usize),
}

/// Each row gives a basic quantity in terms of the others, which have a column each. Those always have whole
/// values within their limits.
pub(super) struct Tableau {
    /// The rows, one after another. They are over the denominators of their values.
    entries: Vec<i64>,
    rows: Vec<(Quantity, Fraction)>,
    columns: Vec<(Quantity, i64)>,
    positions: Vec<Position>,
    limits: Vec<Limits>,
}

impl Tableau {
    pub fn new(unknowns: usize, bands: &[Band]) -> Self {
        let zero = Fraction { numerator: 0, denominator: 1 };
        Self {
            entries: bands.iter().flat_map(|band| &band.coefficients).copied().collect(),
            rows: (unknowns..unknowns + bands.len()).map(|sum| (sum, zero)).collect(),
            columns: (0..unknowns).map(|unknown| (unknown, 0)).collect(),
            positions: (0..unknowns)
                .map(Position::Column)
                .chain((0..bands.len()).map(Position::Row))
                .collect(),
            limits: (0..unknowns).map(|_| [None; 2]).chain(bands.iter().map(|band| band.limits)).collect(),
        }
    }

    pub fn unknowns(&self) -> usize {
        self.columns.len()
    }

    pub fn value(&self, quantity: Quantity) -> Fraction {
        match self.positions[quantity] {
            Position::Row(row) => self.rows[row].1,
            Position::Column(column) => Fraction { numerator: self.columns[column].1.into(), denominator: 1 },
        }
    }

    pub fn limits(&self, quantity: Quantity) -> Limits {
        self.limits[quantity]
    }

    /// The new limits must leave some value.
    pub fn limit(&mut self, quantity: Quantity, limits: Limits) -> Solved<()> {
        self.limits[quantity] = limits;
        let Position::Column(column) = self.positions[quantity] else { return Ok(()) };
        let value = self.columns[column].1;
        let allowed = value.max(limits[0].unwrap_or(value)).min(limits[1].unwrap_or(i64::MAX));
        if allowed == value { Ok(()) } else { self.shift(column, allowed) }
    }

    /// Moves to a rational point within all limits, if there is one.
    pub fn is_feasible(&mut self) -> Solved<bool> {
        loop {
            spend(1 + self.rows.len() / 4)?;
            let violations = self.rows.iter().enumerate().filter_map(|(row, &(quantity, value))| {
                let [low, high] = self.limits[quantity];
                let below = low.filter(|low| value.excess(*low) < 0).map(|low| (quantity, row, low, 1));
                below.or(high.filter(|high| value.excess(*high) > 0).map(|high| (quantity, row, high, -1)))
            });
            let Some((_, row, limit, sign)) = violations.min() else { return Ok(true) };
            let Some((column, _)) = self.lever(Position::Row(row), sign) else { return Ok(false) };
            self.pivot(row, column, limit)?;
        }
    }

    /// Moves from a feasible point to one at which `sign * quantity` is greatest.
    pub fn optimum(&mut self, quantity: Quantity, sign: i64) -> Solved<Optimum> {
        while let Some((column, direction)) = self.lever(self.positions[quantity], sign) {
            match self.first_limit(column, direction)? {
                Some((Position::Row(row), limit)) => self.pivot(row, column, limit)?,
                Some((Position::Column(_), limit)) => self.shift(column, limit)?,
                None => return Ok(Optimum::Along(self.ray(column, direction)?)),
            }
        }
        Ok(Optimum::At(self.value(quantity)))
    }

    /// How fast the quantity at `position` moves with a column, over the denominator of its value.
    fn rate(&self, position: Position, column: usize) -> i64 {
        match position {
            Position::Row(row) => self.entries[row * self.columns.len() + column],
            Position::Column(own) => i64::from(own == column),
        }
    }

    /// A column, and a direction in which it has room to move, that move `position` in the direction `sign`.
    fn lever(&self, position: Position, sign: i64) -> Option<(usize, i64)> {
        let levers = self.columns.iter().enumerate().filter_map(|(column, &(quantity, value))| {
            let direction = sign * self.rate(position, column).signum();
            let has_room = direction != 0 && self.limits[quantity][usize::from(direction > 0)] != Some(value);
            has_room.then_some((quantity, column, direction))
        });
        levers.min().map(|(_, column, direction)| (column, direction))
    }

    /// What first meets a limit as the column moves, and that limit.
    fn first_limit(&self, column: usize, direction: i64) -> Solved<Option<(Position, i64)>> {
        spend(1 + self.positions.len() / 4)?;
        let (mut first, mut distance) = (None, (1, 0));
        for (quantity, &position) in self.positions.iter().enumerate() {
            let rate = direction * self.rate(position, column);
            let Some(limit) = self.limits[quantity][usize::from(rate > 0)].filter(|_| rate != 0) else {
                continue;
            };
            let own = (self.value(quantity).excess(limit).abs(), i128::from(rate.abs()));
            if own.0.checked_mul(distance.1).ok_or(TooHard)? < own.1.checked_mul(distance.0).ok_or(TooHard)? {
                (first, distance) = (Some((position, limit)), own);
            }
        }
        Ok(first)
    }

    fn ray(&self, column: usize, direction: i64) -> Solved<Vec<i64>> {
        let rates = || {
            (0..self.unknowns()).map(|unknown| {
                let (above, below) =
                    (self.rate(self.positions[unknown], column), self.value(unknown).denominator);
                let common = gcd(above, below);
                (direction * above / common, below / common)
            })
        };
        let multiple = rates().try_fold(1, |all, (_, below)| (below / gcd(all, below)).checked_mul(all));
        rates()
            .map(|(above, below)| linear(above, multiple? / below, 0, 0))
            .collect::<Option<_>>()
            .ok_or(TooHard)
    }

    fn shift(&mut self, column: usize, value: i64) -> Solved<()> {
        spend(1 + self.rows.len() / 4)?;
        self.columns[column].1 = value;
        for row in 0..self.rows.len() {
            if self.rate(Position::Row(row), column) != 0 {
                self.evaluate(row)?;
            }
        }
        Ok(())
    }

    /// Makes the column's quantity basic, in place of the row's, which takes `value`.
    fn pivot(&mut self, row: usize, column: usize, value: i64) -> Solved<()> {
        let width = self.columns.len();
        let ((leaving, old), (entering, _)) = (self.rows[row], self.columns[column]);
        let own = &mut self.entries[row * width..][..width];
        let (sign, denominator) = (own[column].signum(), own[column].abs());
        own[column] = -old.denominator;
        own.iter_mut().for_each(|entry| *entry *= -sign);
        let terms: Vec<(usize, i64)> = own.iter().copied().enumerate().filter(|(_, it)| *it != 0).collect();
        (self.rows[row], self.columns[column]) =
            ((entering, Fraction { denominator, ..old }), (leaving, value));
        (self.positions[entering], self.positions[leaving]) = (Position::Row(row), Position::Column(column));
        for other in 0..self.rows.len() {
            let entries = &mut self.entries[other * width..][..width];
            if entries[column] == 0 {
                continue;
            }
            if other != row {
                let below = &mut self.rows[other].1.denominator;
                substitute((entries, below), column, (&terms, denominator)).ok_or(TooHard)?;
            }
            self.evaluate(other)?;
        }
        Ok(())
    }

    fn evaluate(&mut self, row: usize) -> Solved<()> {
        let width = self.columns.len();
        spend(2 + width / 3)?;
        let mut sum = 0_i128;
        for (&entry, &(_, value)) in self.entries[row * width..][..width].iter().zip(&self.columns) {
            if entry != 0 {
                sum = sum.checked_add(i128::from(entry) * i128::from(value)).ok_or(TooHard)?;
            }
        }
        // This leaves room to subtract any product of two 64-bit numbers.
        self.rows[row].1.numerator = if sum.unsigned_abs() < 1 << 125 { sum } else { return Err(TooHard) };
        Ok(())
    }
}

/// Puts a sum in place of one column of a row, each over its denominator, and brings the row to lowest terms.
fn substitute(
    (entries, denominator): (&mut [i64], &mut i64),
    column: usize,
    (terms, below): (&[(usize, i64)], i64),
) -> Option<()> {
    let own = std::mem::take(&mut entries[column]);
    let common = if below == 1 { 1 } else { gcd(own, below) };
    let (scale, times) = (below / common, own / common);
    if scale != 1 {
        for entry in entries.iter_mut().chain([&mut *denominator]) {
            *entry = linear(scale, *entry, 0, 0)?;
        }
    }
    for &(at, coefficient) in terms {
        entries[at] = linear(1, entries[at], times, coefficient)?;
    }
    let common =
        common_factor([*denominator].into_iter().chain(entries.iter().copied().filter(|it| *it != 0)));
    if common != 1 {
        entries.iter_mut().chain([denominator]).filter(|it| **it != 0).for_each(|entry| *entry /= common);
    }
    Some(())
}
