//! Affine formulas and conditions, with sizes filled in and names resolved to counters.

/// Arithmetic wraps, which can only give an index out of bounds or a range that the fuel does not cover.
#[derive(Clone, Debug, Default)]
pub struct ResolvedAff {
    pub constant: i64,
    /// A counter and its coefficient.
    pub terms: Vec<(usize, i64)>,
    /// A numerator, its positive divisor, and the coefficient of their floored quotient.
    pub floors: Vec<(ResolvedAff, i64, i64)>,
}

/// Formulas that are all zero, where the flag is set, or else not negative.
#[derive(Clone, Debug, Default)]
pub struct Conjunction(pub Vec<(ResolvedAff, bool)>);

/// A scalar in memory that a condition depends on. Its counter is filled before the condition is asked.
#[derive(Clone, Copy, Debug)]
pub struct LoadedBound {
    pub counter: usize,
    pub memory: usize,
}

#[derive(Clone, Debug, Default)]
pub struct ResolvedSet {
    pub data: Vec<LoadedBound>,
    pub pieces: Vec<Conjunction>,
}

/// The values of a loop's counter at which one piece of one statement's domain may hold.
#[derive(Clone, Debug)]
pub struct CounterRange {
    pub data: Vec<LoadedBound>,
    pub guard: Conjunction,
    pub lower: Vec<ResolvedAff>,
    pub upper: Vec<ResolvedAff>,
}

impl ResolvedAff {
    #[inline]
    pub fn at(&self, counters: &[i64]) -> i64 {
        let mut sum = self.constant;
        for &(counter, coefficient) in self.terms.as_slice() {
            sum = sum.wrapping_add(counters[counter].wrapping_mul(coefficient));
        }
        for (numerator, divisor, coefficient) in self.floors.as_slice() {
            sum = sum.wrapping_add(numerator.at(counters).div_euclid(*divisor).wrapping_mul(*coefficient));
        }
        sum
    }
}

impl Conjunction {
    #[inline]
    pub fn holds(&self, counters: &[i64]) -> bool {
        self.0.iter().all(|(formula, is_equality)| {
            let value = formula.at(counters);
            value == 0 || value > 0 && !is_equality
        })
    }
}

impl ResolvedSet {
    #[inline]
    pub fn holds(&self, counters: &[i64]) -> bool {
        self.pieces.iter().any(|piece| piece.holds(counters))
    }
}

impl CounterRange {
    /// The first and last value, if there are any.
    pub fn at(&self, counters: &[i64]) -> Option<(i64, i64)> {
        let first = self.lower.iter().map(|bound| bound.at(counters)).max()?;
        let last = self.upper.iter().map(|bound| bound.at(counters)).min()?;
        (first <= last && self.guard.holds(counters)).then_some((first, last))
    }
}

/// The least range that holds both.
pub fn hull(a: (i64, i64), b: (i64, i64)) -> (i64, i64) {
    (a.0.min(b.0), a.1.max(b.1))
}
