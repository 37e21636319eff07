//! Counting points as a formula in the sizes, by summing over one variable after another.
//!
//! A variable's range is split into chambers, in each of which one lower and one upper bound rule, and the sum
//! over it is Faulhaber's. Throughout, no quotient holds a variable that is still to be summed. Where a bound
//! would bring one, the other variables in it are first split by their residues. That is costly, so the digits
//! of a tiled loop are put together again before anything is summed.

use super::budget::{query, spend};
use super::{
    Aff, Basic, Constraint, Formula, QuasiPolynomial, Set, Solved, TooHard, gcd, nearest_quotient, project,
};
use crate::Name;

/// The most cases into which one variable is split by its residue.
const MAX_RESIDUES: i64 = 1024;
/// The same, where that only makes the formula plainer.
const MAX_COLOURS: i64 = 4;

impl Set {
    /// How many values `vars` take together, as a function of the other variables. Each must be bounded.
    pub fn formula(&self, vars: &[Name]) -> Solved<Formula> {
        query(|| {
            let (mut counted, mut open, mut total) = (Set::empty(), Vec::new(), Formula::default());
            for piece in self.pieces() {
                let piece = Set::from(piece.clone());
                for part in by_colour(piece.subtract(&counted)?.pieces().to_vec(), vars)? {
                    let (vars, region) = project::unfolded(&without_quotients(&part, vars), vars);
                    open.push(Sum { region, vars, weight: 1.into() });
                }
                counted = counted.or(&piece);
            }
            while let Some(mut sum) = open.pop() {
                spend(64)?;
                sum.region = without_quotients(&sum.region, &sum.vars).tidied().gist(&Basic::default())?;
                if sum.region.is_contradiction() {
                    continue;
                } else if sum.vars.is_empty() {
                    total.add(sum.region, &sum.weight)?;
                } else if let Some(simpler) = sum.by_equation()?.or_else(|| sum.untiled()) {
                    open.push(simpler);
                } else {
                    sum.split(&mut open)?;
                }
            }
            Ok(total)
        })
    }
}

/// The sum of `weight` over the values of `vars` in `region`.
struct Sum {
    region: Basic,
    vars: Vec<Name>,
    weight: QuasiPolynomial,
}

impl Sum {
    /// With `value` for `var`, which is gone unless the value holds it.
    fn with(&self, var: &Name, value: &Aff) -> Solved<Sum> {
        let vars = if value.mentions(var) { self.vars.clone() } else { self.vars_but(var) };
        Ok(Sum {
            region: replaced(&self.region, var, value),
            vars,
            weight: self.weight.substitute(var, value)?,
        })
    }

    fn vars_but(&self, var: &Name) -> Vec<Name> {
        self.vars.iter().copied().filter(|other| other != var).collect()
    }

    /// Eliminates a variable by an equation, or brings one nearer to that by a step of Euclid's algorithm.
    fn by_equation(&self) -> Solved<Option<Sum>> {
        let equations = self.region.constraints().iter().filter(|it| it.is_equality);
        let terms =
            equations.flat_map(|it| self.vars.iter().map(|var| (&it.aff, var, it.aff.coefficient(var))));
        let Some((equation, var, pivot)) = terms.filter(|term| term.2 != 0).min_by_key(|term| term.2.abs())
        else {
            return Ok(None);
        };
        let others = self.vars_but(var);
        let value = if others.iter().all(|other| equation.coefficient(other) % pivot == 0) {
            // What is left of the equation then says that this quotient is whole.
            equation.combine(-pivot.signum(), &Aff::var(var), pivot.abs()).floor_div(pivot.abs())
        } else {
            let step =
                |sum, other| sum - Aff::var(other) * nearest_quotient(equation.coefficient(other), pivot);
            others.iter().fold(Aff::var(var), step)
        };
        self.with(var, &value).map(Some)
    }

    /// Drops a variable that only numbers the tiles of another, as `t` does in `0 <= i - 16*t < 16`, and as it
    /// does in `0 <= i < 16` once `16*t + i` is taken for `i`.
    fn untiled(&self) -> Option<Sum> {
        let all = self.region.constraints();
        let free: Vec<&Name> = self.vars.iter().filter(|var| !self.weight.mentions(var)).collect();
        for (at, low) in all.iter().enumerate().filter(|(_, low)| !low.is_equality) {
            let Some(high) = all[..at].iter().find(|high| high.aff.is_opposite(&low.aff)) else { continue };
            let width = (low.aff.clone() + &high.aff + 1).as_constant()?;
            let rest: Basic = all.iter().filter(|it| *it != low && *it != high).cloned().collect();
            for &tile in &free {
                let mut shears = vec![(tile, Aff::var(tile))];
                for &point in free.iter().filter(|point| **point != tile && low.aff.mentions(point)) {
                    for both in rest.constraints().iter().filter(|it| it.aff.mentions(point)) {
                        let stride = both.aff.coefficient(tile) / both.aff.coefficient(point);
                        shears.extend(
                            (stride != 0).then(|| (point, Aff::var(point) - Aff::var(tile) * stride)),
                        );
                    }
                }
                for (point, value) in shears {
                    let offset = low.aff.substitute(&|name| (name == point).then(|| value.clone()));
                    let sign = offset.coefficient(tile).signum();
                    if offset.coefficient(tile).abs() != width {
                        continue;
                    }
                    let number = (offset - Aff::var(tile) * (sign * width)).floor_div(width) * -sign;
                    let region = replaced(&replaced(&rest, point, &value), tile, &number);
                    let region = without_quotients(&region, &self.vars);
                    if !region.constraints().iter().any(|it| quotient_of(&it.aff, &self.vars).is_some()) {
                        return Some(Sum { region, vars: self.vars_but(tile), weight: self.weight.clone() });
                    }
                }
            }
        }
        None
    }

    /// The modulus by which `other` must be split before the bounds of `var` hold it in no quotient.
    fn modulus(&self, var: &Name, other: &Name) -> i64 {
        self.region.constraints().iter().fold(1, |modulus: i64, it| {
            let own = it.aff.coefficient(var).abs().max(1);
            let needed = own / gcd(own, it.aff.coefficient(other));
            (modulus / gcd(modulus, needed)).saturating_mul(needed)
        })
    }

    /// Sums over the variable that gives the fewest cases, or prepares for that.
    fn split(&self, open: &mut Vec<Sum>) -> Solved<()> {
        spend(self.vars.len().pow(2) * self.region.constraints().len() / 4)?;
        let cost = |var: &&Name| {
            let residues =
                self.vars.iter().map(|other| self.modulus(var, other)).fold(1, i64::saturating_mul);
            let bounds = self.region.bounds(var);
            let quotients = bounds.lower.iter().chain(&bounds.upper).flat_map(Aff::quotients).count();
            (residues, bounds.lower.len() * bounds.upper.len(), quotients)
        };
        let var = self.vars.iter().min_by_key(cost).ok_or(TooHard)?;
        let mut moduli = self.vars.iter().map(|other| (other, self.modulus(var, other)));
        match moduli.find(|(_, modulus)| *modulus > 1) {
            Some((_, modulus)) if modulus > MAX_RESIDUES => return Err(TooHard),
            Some((other, modulus)) => {
                for residue in 0..modulus {
                    open.push(self.with(other, &(Aff::var(other) * modulus + residue))?);
                }
            }
            None => self.sum_over(var, open)?,
        }
        Ok(())
    }

    fn sum_over(&self, var: &Name, open: &mut Vec<Sum>) -> Solved<()> {
        let bounds = self.region.bounds(var);
        if bounds.lower.is_empty() || bounds.upper.is_empty() {
            return Err(TooHard);
        }
        let outer: Basic =
            self.region.constraints().iter().filter(|it| !it.aff.mentions(var)).cloned().collect();
        // Of bounds that tie, the first rules.
        let rules = |all: &[Aff], at: usize, sign: i64| -> Basic {
            let beats =
                |(other, aff)| Constraint::ge(all[at].combine(sign, aff, -sign), i64::from(other < at));
            all.iter().enumerate().map(beats).collect()
        };
        for (low, first) in bounds.lower.iter().enumerate() {
            for (high, last) in bounds.upper.iter().enumerate() {
                let chamber = rules(&bounds.lower, low, 1).and(&rules(&bounds.upper, high, -1));
                let region = outer.and(&chamber).with(Constraint::le(first, last));
                if !region.is_empty()? {
                    let weight = self.weight.summed(var, first, last)?;
                    open.push(Sum { region, vars: self.vars_but(var), weight });
                }
            }
        }
        Ok(())
    }
}

/// Regions with as many points, in which no congruence with a small modulus links two of `vars`. A chessboard's
/// black cells then count as two boxes, and not as a slanted shape with many chambers.
fn by_colour(mut open: Vec<Basic>, vars: &[Name]) -> Solved<Vec<Basic>> {
    let mut done = Vec::new();
    while let Some(region) = open.pop() {
        spend(64 + region.constraints().len())?;
        let linked = region.constraints().iter().filter_map(Constraint::as_congruence).find_map(
            |(multiple, modulus)| {
                let mut held = vars.iter().filter(|var| multiple.coefficient(var) % modulus != 0);
                held.nth(1).filter(|_| modulus <= MAX_COLOURS).map(|var| (var, modulus))
            },
        );
        match linked {
            Some((var, modulus)) => {
                open.extend(
                    (0..modulus).map(|colour| replaced(&region, var, &(Aff::var(var) * modulus + colour))),
                );
            }
            None => done.push(region),
        }
    }
    Ok(done)
}

fn replaced(region: &Basic, var: &Name, value: &Aff) -> Basic {
    region.substitute(&|name| (name == var).then(|| value.clone()))
}

fn quotient_of<'a>(aff: &'a Aff, vars: &[Name]) -> Option<(&'a Aff, i64, i64)> {
    aff.quotients().find(|(top, ..)| top.any_var(&|name| vars.contains(name)))
}

/// The same region with `i <= floor(n/4)` as `4*i <= n`. A quotient of `vars` goes before any other.
fn without_quotients(region: &Basic, vars: &[Name]) -> Basic {
    let cleared = |constraint: &Constraint| {
        let mut constraint = constraint.clone();
        while let Some((top, divisor, sign @ (1 | -1))) =
            quotient_of(&constraint.aff, vars).or_else(|| constraint.aff.quotients().next())
            && !constraint.is_equality
        {
            let rest = constraint.aff.combine(1, &top.floor_div(divisor), -sign);
            let slack = if sign < 0 { divisor - 1 } else { 0 };
            constraint = Constraint::ge(rest.combine(divisor, top, sign) + slack, 0);
        }
        constraint
    };
    region.constraints().iter().map(cleared).collect()
}
