//! Quasi-polynomials: rational polynomials in variables and in floored quotients of them.

use super::budget::spend;
use super::{Aff, Atom, Solved, TooHard};
use crate::Name;
use crate::sorting::Sorting;

/// In lowest terms, so that equal polynomials in the same atoms compare equal. Overflow is [`TooHard`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuasiPolynomial {
    /// Sorted products, each of sorted atoms, with numerators that are not zero.
    pub(super) terms: Vec<(Vec<Atom>, i128)>,
    pub(super) denominator: i128,
}

impl From<i128> for QuasiPolynomial {
    fn from(number: i128) -> Self {
        Self { terms: Vec::from_iter((number != 0).then(|| (Vec::new(), number))), denominator: 1 }
    }
}

impl From<&Atom> for QuasiPolynomial {
    fn from(atom: &Atom) -> Self {
        Self { terms: vec![(vec![atom.clone()], 1)], denominator: 1 }
    }
}

impl QuasiPolynomial {
    pub fn affine(aff: &Aff) -> Solved<Self> {
        if aff.overflowed() {
            return Err(TooHard);
        }
        let mut sum = Self::from(i128::from(aff.constant()));
        for (atom, factor) in aff.terms() {
            let factor = i128::from(*factor);
            sum = match atom {
                // `floor(-n/4)` is `-floor((n + 3)/4)`, and terms cancel only if one spelling is used.
                Atom::Floor(top, divisor) if top.terms().first().is_some_and(|(_, first)| *first < 0) => {
                    sum.plus(&Self::affine(&(-Aff::clone(top)).ceil_div(*divisor))?, -factor)?
                }
                _ => sum.plus(&atom.into(), factor)?,
            };
        }
        Ok(sum)
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn as_integer(&self) -> Option<i128> {
        self.value(&|_| None)
    }

    /// Each once.
    pub(super) fn atoms(&self) -> Vec<&Atom> {
        let mut atoms = Vec::new();
        for atom in self.terms.iter().flat_map(|(product, _)| product) {
            atoms.extend((!atoms.contains(&atom)).then_some(atom));
        }
        atoms
    }

    pub(super) fn collect_vars(&self, vars: &mut Vec<Name>) {
        self.atoms().into_iter().for_each(|atom| Aff::from(atom.clone()).collect_vars(vars));
    }

    pub fn mentions(&self, name: &Name) -> bool {
        self.terms.iter().flat_map(|(product, _)| product).any(|atom| atom.any_var(&|var| var == name))
    }

    /// `self + factor * other`.
    pub fn plus(mut self, other: &Self, factor: i128) -> Solved<Self> {
        let common = gcd(self.denominator, other.denominator);
        let (scale, factor) = (other.denominator / common, product(factor, self.denominator / common)?);
        for (_, number) in &mut self.terms {
            *number = product(*number, scale)?;
        }
        self.denominator = product(self.denominator, scale)?;
        for (atoms, number) in &other.terms {
            self.add(atoms.clone(), product(*number, factor)?)?;
        }
        self.over(1)
    }

    pub fn times(&self, other: &Self) -> Solved<Self> {
        let mut result = Self::from(0);
        for (left, a) in &self.terms {
            for (right, b) in &other.terms {
                let mut atoms = [&left[..], right].concat();
                atoms.order_by(Ord::cmp);
                result.add(atoms, product(*a, *b)?)?;
            }
        }
        result.over(product(self.denominator, other.denominator)?)
    }

    /// The exact quotient by a positive number.
    pub(super) fn over(mut self, divisor: i128) -> Solved<Self> {
        spend(1 + self.terms.len())?;
        let denominator = product(self.denominator, divisor)?;
        let common = self.terms.iter().fold(denominator, |common, (_, number)| gcd(common, *number));
        self.terms.iter_mut().for_each(|(_, number)| *number /= common);
        Ok(Self { denominator: denominator / common, ..self })
    }

    fn add(&mut self, atoms: Vec<Atom>, number: i128) -> Solved<()> {
        spend(8 + 2 * atoms.len() + self.terms.len() / 16)?;
        match self.terms.binary_search_by(|(own, _)| own.cmp(&atoms)) {
            Ok(at) => match self.terms[at].1.checked_add(number).filter(|sum| *sum != i128::MIN) {
                Some(0) => drop(self.terms.remove(at)),
                sum => self.terms[at].1 = sum.ok_or(TooHard)?,
            },
            Err(at) if number != 0 => self.terms.insert(at, (atoms, number)),
            Err(_) => {}
        }
        Ok(())
    }

    /// With `value` in place of each atom.
    pub(super) fn composed(&self, value: &dyn Fn(&Atom) -> Solved<Self>) -> Solved<Self> {
        let mut sum = Self::from(0);
        for (atoms, number) in &self.terms {
            let term = atoms.iter().try_fold(Self::from(1), |term, atom| term.times(&value(atom)?))?;
            sum = sum.plus(&term, *number)?;
        }
        sum.over(self.denominator)
    }

    pub fn substitute(&self, var: &Name, value: &Aff) -> Solved<Self> {
        if !self.mentions(var) {
            return Ok(self.clone());
        }
        let with = |name: &Name| (name == var).then(|| value.clone());
        self.composed(&|atom| Self::affine(&Aff::from(atom.clone()).substitute(&with)))
    }

    /// The sum as `var`, which is in no quotient, goes from `first` to `last`. That is not below `first - 1`.
    pub(super) fn summed(&self, var: &Name, first: &Aff, last: &Aff) -> Solved<Self> {
        let ends = [Self::affine(first)?, Self::affine(&(last.clone() + 1))?];
        let (mut powers, mut power_sums, mut total) = (ends.clone(), Vec::<Self>::new(), Self::from(0));
        for (atoms, number) in &self.terms {
            let mut others = atoms.clone();
            others.retain(|atom| *atom != Atom::Var(*var));
            let degree = atoms.len() - others.len();
            // Summing `(v + 1)^(k + 1) - v^(k + 1)` telescopes, which gives each power's sum from the lower ones.
            while power_sums.len() <= degree {
                let count = power_sums.len() as i128 + 1;
                let (mut sum, mut binomial) = (powers[1].clone().plus(&powers[0], -1)?, 1);
                for (lower, at) in power_sums.iter().zip(0..) {
                    sum = sum.plus(lower, -binomial)?;
                    binomial = product(binomial, count - at)? / (at + 1);
                }
                power_sums.push(sum.over(count)?);
                powers = [powers[0].times(&ends[0])?, powers[1].times(&ends[1])?];
            }
            let rest = Self { terms: vec![(others, 1)], denominator: 1 };
            total = total.plus(&rest.times(&power_sums[degree])?, *number)?;
        }
        total.over(self.denominator)
    }

    /// The numerator of its value. `None` if a variable has none, or it overflows.
    fn numerator(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<i128> {
        self.terms.iter().try_fold(0_i128, |sum, (atoms, number)| {
            let factor =
                |term: i128, atom: &Atom| term.checked_mul(Aff::from(atom.clone()).eval(value)?.into());
            sum.checked_add(atoms.iter().try_fold(*number, factor)?)
        })
    }

    /// `None` if a variable has no value, or the result overflows or is not whole.
    pub fn value(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<i128> {
        self.numerator(value).filter(|top| top % self.denominator == 0).map(|top| top / self.denominator)
    }
}

fn product(a: i128, b: i128) -> Solved<i128> {
    a.checked_mul(b).filter(|product| *product != i128::MIN).ok_or(TooHard)
}

pub(super) fn gcd(a: i128, b: i128) -> i128 {
    if a == 1 || b == 0 { a.abs() } else { gcd(b, a % b) }
}
