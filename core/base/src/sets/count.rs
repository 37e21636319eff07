//! Counting points.
//!
//! Variables that no constraint links are counted apart and multiplied. Linked ones are counted slice by slice
//! along the shortest, so a tiled nest of billions of iterations takes a few slices for each tile's edge.

use super::budget::spend;
use super::{Aff, Basic, Constraint, Set, Solved};
use crate::{Name, Prime};

/// What a slice is charged beyond its queries.
const SLICE_WORK: usize = 64;

impl Set {
    /// The number of points, over the variables that the set mentions. It is infinite if one has no bound.
    pub fn count(&self) -> Solved<f64> {
        PointCounter { takes_all: true, unbounded: f64::INFINITY }.set(self)
    }

    /// [`Self::count`] in a time that does not grow with the set, supposing that each middle slice is typical
    /// and that a variable with no bound takes `unbounded` values. It is exact for a box.
    pub fn estimate(&self, unbounded: f64) -> Solved<f64> {
        PointCounter { takes_all: false, unbounded }.set(self)
    }

    /// The most values that the first of `vars` spans while all variables but `vars` are fixed.
    /// `None` if there is no such limit, or no point.
    pub fn span(&self, vars: &[Name]) -> Solved<Option<i64>> {
        let Some(first) = vars.first() else { return Ok(Some(1)) };
        let other = |name: &Name| if vars.contains(name) { name.primed(Prime::new(1)) } else { *name };
        let distance = Aff::var(other(first)) - Aff::var(first);
        Ok(self.and(&self.renamed(&other)).max(&distance)?.map(|most| most.saturating_add(1)))
    }

    /// The most points of a nest over `vars`, outermost first, if every loop takes its [`Self::span`].
    pub fn most_points(&self, vars: &[Name]) -> Solved<f64> {
        if self.is_empty()? {
            return Ok(0.0);
        }
        let span = |depth| Ok(self.span(&vars[depth..])?.map_or(f64::INFINITY, |span| span as f64));
        (0..vars.len()).map(span).product()
    }
}

struct PointCounter {
    takes_all: bool,
    unbounded: f64,
}

impl PointCounter {
    fn set(&self, set: &Set) -> Solved<f64> {
        let (mut counted, mut total) = (Set::empty(), 0.0);
        for piece in set.pieces() {
            let piece = Set::from(piece.clone());
            for part in piece.subtract(&counted)?.pieces() {
                total += self.inhabited(part)?;
            }
            counted = counted.or(&piece);
        }
        Ok(total)
    }

    fn inhabited(&self, basic: &Basic) -> Solved<f64> {
        spend(SLICE_WORK)?;
        let mut parts: Vec<Basic> = Vec::new();
        for constraint in basic.constraints() {
            let vars = constraint.aff.vars();
            let linked = parts.extract_if(.., |part| vars.iter().any(|var| part.mentions(var)));
            let joined = linked.fold(Basic::default().with(constraint.clone()), |all, part| all.and(&part));
            parts.push(joined);
        }
        parts.iter().map(|part| self.linked(part)).product()
    }

    fn linked(&self, basic: &Basic) -> Solved<f64> {
        let (set, vars) = (Set::from(basic.clone()), basic.vars());
        let slice = |var: &Name, value: i64| basic.substitute(&|name| (name == var).then(|| value.into()));
        let mut ranges = Vec::new();
        for var in &vars {
            ranges.extend(set.min(&Aff::var(var))?.zip(set.max(&Aff::var(var))?).map(|range| (var, range)));
        }
        let shortest = ranges.into_iter().min_by_key(|(_, (first, last))| last.abs_diff(*first));
        let Some((var, (first, last))) = shortest else {
            return Ok(self.unbounded.powi(vars.len() as i32));
        };
        let length = last.abs_diff(first) as f64 + 1.0;
        let is_bound = |it: &Constraint| it.aff.terms().len() == 1 && it.aff.coefficient(var) != 0;
        if basic.constraints().iter().all(is_bound) {
            return Ok(length);
        }
        if !self.takes_all {
            let middle = set.with(Constraint::ge(Aff::var(var), first.midpoint(last))).min(&Aff::var(var))?;
            return Ok(length * self.inhabited(&slice(var, middle.unwrap_or(last)))?);
        }
        let points = |value| {
            let slice = slice(var, value);
            if slice.is_empty()? { Ok(0.0) } else { self.inhabited(&slice) }
        };
        (first..=last).map(points).sum()
    }
}
