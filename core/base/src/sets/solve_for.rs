//! Reading a function off a relation.

use super::budget::query;
use super::{Aff, Basic, Constraint, Set, Solved};
use crate::Name;
use crate::sorting::Sorting;

impl Set {
    /// `var` as one quasi-affine function of the variables other than `var` and `others`, if the set fixes it so.
    pub fn solve_for(&self, var: &Name, others: &[Name]) -> Solved<Option<Aff>> {
        let mut unknowns: Vec<Name> = others.iter().filter(|other| *other != var).cloned().collect();
        unknowns.retain(|other| self.mentions(other));
        unknowns.insert(0, *var);
        query(|| {
            let mut set = self.clone();
            // A middle digit, such as `b` in `x = 16*a + 4*b + c`, shows only once another is known.
            while let Some((index, value)) = set.first_solved(&unknowns)? {
                if index == 0 {
                    return Ok(Some(value));
                }
                let solved = unknowns.remove(index);
                set = set.substitute(&|name| (*name == solved).then(|| value.clone()));
            }
            Ok(None)
        })
    }

    fn first_solved(&self, unknowns: &[Name]) -> Solved<Option<(usize, Aff)>> {
        for (index, var) in unknowns.iter().enumerate() {
            let others: Vec<Name> = unknowns.iter().filter(|other| *other != var).cloned().collect();
            let mut candidates: Vec<Aff> = Vec::new();
            for piece in self.pieces() {
                candidates.extend(guesses(&piece.shadow(&others)?, var));
            }
            candidates.order_by_key(|value| (value.quotients().count(), value.size()));
            for value in candidates {
                if self.implies(&Constraint::eq(Aff::var(var), &value))? {
                    return Ok(Some((index, value)));
                }
            }
        }
        Ok(None)
    }
}

/// The bounds on `var`, and the first value above each lower bound that a congruence allows.
fn guesses(piece: &Basic, var: &Name) -> Vec<Aff> {
    let bounds = piece.bounds(var);
    let mut guesses = bounds.upper;
    for (multiple, modulus) in piece.constraints().iter().filter_map(Constraint::as_congruence) {
        let sign = multiple.coefficient(var);
        let residue = Aff::var(var) - multiple * sign;
        if sign.abs() == 1 && !residue.mentions(var) {
            guesses.extend(bounds.lower.iter().map(|low| (residue.clone() - low).modulo(modulus) + low));
        }
    }
    guesses.extend(bounds.lower);
    guesses
}
