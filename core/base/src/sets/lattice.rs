//! The integer affine hull of points (Granger, 1991).

use super::{Aff, Basic, Constraint, Point, Set, Solved, advance, gcd};
use crate::Name;

/// The least set that holds some points and is described by equations and congruences.
#[derive(Clone, Debug)]
pub struct Lattice {
    vars: Vec<Name>,
    /// The first point. With none, the lattice is empty.
    origin: Option<Vec<i64>>,
    /// For each variable, the generator whose first entry other than zero is there. They are in Hermite normal form.
    generators: Vec<Option<Vec<i64>>>,
}

impl Lattice {
    pub fn new(vars: Vec<Name>) -> Self {
        Self { generators: vec![None; vars.len()], vars, origin: None }
    }

    /// Grows to hold `point`, in which a variable with no value is 0. On failure it stays as it was.
    pub fn add(&mut self, point: &Point) -> Solved<()> {
        let mut step: Vec<i64> = self.vars.iter().map(|var| point.get(var).copied().unwrap_or(0)).collect();
        let Some(origin) = &self.origin else {
            self.origin = Some(step);
            return Ok(());
        };
        advance(&mut step, -1, origin)?;
        let mut generators = self.generators.clone();
        for at in 0..generators.len() {
            let (earlier, rest) = generators.split_at_mut(at);
            if rest[0].is_none() && step[at] == 0 {
                continue;
            }
            let own = rest[0].get_or_insert_with(|| vec![0; step.len()]);
            while step[at] != 0 {
                let times = own[at] / step[at];
                advance(own, -times, &step)?;
                std::mem::swap(own, &mut step);
            }
            if own[at] < 0 {
                own.iter_mut().for_each(|entry| *entry = -*entry);
            }
            for other in earlier.iter_mut().flatten() {
                let times = other[at].div_euclid(own[at]);
                advance(other, -times, own)?;
            }
        }
        self.generators = generators;
        Ok(())
    }

    /// Grows to hold every point of `set`.
    pub fn cover(&mut self, set: &Set) -> Solved<()> {
        for piece in set.pieces() {
            while let Some(point) = self.point_outside(piece)? {
                self.add(&point)?;
            }
        }
        Ok(())
    }

    fn point_outside(&self, piece: &Basic) -> Solved<Option<Point>> {
        for failure in self.constraints().constraints().iter().flat_map(Constraint::negations) {
            if let Some(point) = Set::from(piece.clone()).with(failure).sample(&[])? {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }

    /// Its equations and congruences. Each equation gives a variable in terms of earlier ones.
    pub fn constraints(&self) -> Basic {
        let Some(origin) = &self.origin else { return Basic::contradiction() };
        // The part of each coordinate that the generators so far leave unexplained, as a fraction.
        let mut rests: Vec<(Aff, i64)> =
            self.vars.iter().zip(origin).map(|(var, value)| (Aff::var(var) - *value, 1)).collect();
        let mut constraints = Basic::default();
        for (at, generator) in self.generators.iter().enumerate() {
            let (rest, denominator) = rests[at].clone();
            let Some(generator) = generator else {
                constraints = constraints.with(Constraint::eq(rest, 0));
                continue;
            };
            let overflowed = || Basic::default().with(Constraint::ge(Aff::OVERFLOWED, 0));
            let Some(modulus) = denominator.checked_mul(generator[at]) else { return overflowed() };
            constraints = constraints.with(Constraint::eq(rest.modulo(modulus), 0));
            for (later, &entry) in rests.iter_mut().zip(generator).skip(at + 1).filter(|(_, it)| **it != 0) {
                let Some(below) = later.1.checked_mul(modulus) else { return overflowed() };
                let above = later.0.clone() * modulus - rest.clone() * entry * later.1;
                let common = gcd(gcd(above.content(), above.constant()), below);
                *later = (above.divided(common), below / common);
            }
        }
        constraints
    }
}
