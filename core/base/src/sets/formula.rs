//! Counts as functions of the sizes.

use std::cmp::Reverse;

use super::budget::{query, spend};
use super::{Aff, Atom, Basic, QuasiPolynomial, Set, Solved};
use crate::Name;
use crate::sorting::Sorting;

/// The most values of a size, or of a remainder, that are tried in turn to simplify a formula.
const FEW: i64 = 32;

/// A sum of quasi-polynomials, each of which counts only where its condition holds. The conditions may overlap,
/// so that adding is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    pub(super) terms: Vec<(Basic, QuasiPolynomial)>,
}

/// A formula's polynomial in one region of the sizes.
pub(super) type Case = (Set, QuasiPolynomial);

impl From<QuasiPolynomial> for Formula {
    fn from(polynomial: QuasiPolynomial) -> Self {
        Self { terms: Vec::from_iter((!polynomial.is_zero()).then(|| (Basic::default(), polynomial))) }
    }
}

impl From<i128> for Formula {
    fn from(number: i128) -> Self {
        QuasiPolynomial::from(number).into()
    }
}

impl Formula {
    pub(super) fn add(&mut self, condition: Basic, term: &QuasiPolynomial) -> Solved<()> {
        spend(self.terms.len())?;
        let (condition, sum) = match self.terms.iter().position(|(own, _)| *own == condition) {
            Some(at) => self.terms.swap_remove(at),
            None => (condition, 0.into()),
        };
        let sum = sum.plus(term, 1)?;
        self.terms.extend((!sum.is_zero() && !condition.is_contradiction()).then_some((condition, sum)));
        Ok(())
    }

    /// `self + factor * other`.
    pub fn plus(mut self, other: &Self, factor: i128) -> Solved<Self> {
        for (condition, term) in &other.terms {
            self.add(condition.clone(), &term.times(&factor.into())?)?;
        }
        Ok(self)
    }

    pub fn times(&self, other: &Self) -> Solved<Self> {
        query(|| {
            let mut product = Self::default();
            for (own, left) in &self.terms {
                for (theirs, right) in &other.terms {
                    product.add(own.and(theirs), &left.times(right)?)?;
                }
            }
            Ok(product)
        })
    }

    /// The sizes that it mentions, in the order of their names.
    pub fn vars(&self) -> Vec<Name> {
        let mut vars = Vec::new();
        for (condition, term) in &self.terms {
            condition.constraints().iter().for_each(|it| it.aff.collect_vars(&mut vars));
            term.collect_vars(&mut vars);
        }
        vars.order_by(Ord::cmp);
        vars
    }

    /// `None` if a size that matters has no value, or the arithmetic leaves 128 bits.
    pub fn value(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<i128> {
        self.terms.iter().try_fold(0_i128, |sum, (condition, term)| {
            sum.checked_add(if condition.contains(value)? { term.value(value)? } else { 0 })
        })
    }

    /// Disjoint regions that cover `context`, as few as can be found. That of large sizes is first, and
    /// that of zero last.
    pub(super) fn cases(&self, context: &Basic) -> Solved<Vec<Case>> {
        query(|| {
            let mut cases: Vec<Case> = vec![(context.clone().into(), 0.into())];
            for (condition, term) in &self.terms {
                let condition = Set::from(condition.clone());
                for (region, sum) in std::mem::take(&mut cases) {
                    include(&mut cases, region.subtract(&condition)?, sum.clone())?;
                    include(&mut cases, region.and(&condition).pruned()?, sum.plus(term, 1)?)?;
                }
            }
            for (region, sum) in std::mem::take(&mut cases) {
                let sum = simplified(sum, &region)?;
                include(&mut cases, region, sum)?;
            }
            let vars = self.vars();
            cases.order_by_key(|(region, sum)| {
                let unbounded = vars.iter().filter(|var| region.max(&Aff::var(*var)) == Ok(None)).count();
                let is_thin = |piece: &Basic| piece.constraints().iter().any(|it| it.is_equality);
                (sum.is_zero(), Reverse(unbounded), region.pieces().iter().all(is_thin))
            });
            absorb(&mut cases)?;
            cases.into_iter().map(|(region, sum)| Ok((region.gist(context)?, sum))).collect()
        })
    }
}

fn include(cases: &mut Vec<Case>, region: Set, sum: QuasiPolynomial) -> Solved<()> {
    match cases.iter_mut().find(|(_, own)| *own == sum) {
        _ if region.pieces().is_empty() => {}
        Some((own, _)) => *own = own.or(&region).gist(&Basic::default())?,
        None => cases.push((region, sum)),
    }
    Ok(())
}

/// Hands each piece of a region to an earlier case, if that one's polynomial is right there too.
fn absorb(cases: &mut Vec<Case>) -> Solved<()> {
    for (region, sum) in std::mem::take(cases) {
        let mut kept = Set::empty();
        for piece in region.pieces() {
            let (piece, mut home) = (Set::from(piece.clone()), &mut kept);
            for (earlier, own) in cases.iter_mut() {
                if vanishes(&own.clone().plus(&sum, -1)?, &piece)? {
                    home = earlier;
                    break;
                }
            }
            *home = home.or(&piece);
        }
        include(cases, kept, sum)?;
    }
    Ok(())
}

/// Whether the polynomial is zero all over a region that is thin in some direction. In doubt, it is not.
fn vanishes(polynomial: &QuasiPolynomial, region: &Set) -> Solved<bool> {
    if polynomial.is_zero() || region.is_empty()? {
        return Ok(true);
    }
    let mut vars = Vec::new();
    polynomial.collect_vars(&mut vars);
    for var in &vars {
        let values = match range(region, &Aff::var(var))? {
            Some((first, last)) if last.abs_diff(first) < FEW as u64 => {
                (first..=last).map(Aff::from).collect()
            }
            _ => Vec::from_iter(region.solve_for(var, &[])?),
        };
        for value in &values {
            let slice = region.substitute(&|name| (name == var).then(|| value.clone()));
            if !vanishes(&polynomial.substitute(var, value)?, &slice)? {
                return Ok(false);
            }
        }
        if !values.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn range(region: &Set, aff: &Aff) -> Solved<Option<(i64, i64)>> {
    Ok(region.min(aff)?.zip(region.max(aff)?))
}

/// The same function on `region`, without the quotients that it can do without.
fn simplified(mut polynomial: QuasiPolynomial, region: &Set) -> Solved<QuasiPolynomial> {
    let mut kept = vec![Aff::default()];
    for atom in polynomial.clone().atoms() {
        let Atom::Floor(top, divisor) = atom else { continue };
        let with = |value: QuasiPolynomial| {
            polynomial.composed(&|own| Ok(if own == atom { value.clone() } else { own.into() }))
        };
        let fixed = |aff: Aff| Ok(range(region, &aff)?.filter(|(low, high)| low == high).map(|(low, _)| low));
        let beside = |other: &Aff| Ok(fixed(Aff::from(atom.clone()) - other)?.map(|gap| other.clone() + gap));
        if let Some(same) = kept.iter().map(beside).find_map(Solved::transpose) {
            polynomial = with(QuasiPolynomial::affine(&same?)?)?;
            continue;
        } else if let Some(remainder) = fixed(top.modulo(*divisor))? {
            polynomial =
                with(QuasiPolynomial::affine(&(Aff::clone(top) - remainder))?.over((*divisor).into())?)?;
            continue;
        } else if *divisor <= FEW {
            // Hermite's identity: the quotients of `n`, `n + 1`, … `n + d - 1` by `d` add up to `n`.
            let others = (1..*divisor).map(|step| (Aff::clone(top) + step).floor_div(*divisor));
            let other = with(QuasiPolynomial::affine(&others.fold(Aff::clone(top), |rest, it| rest - it))?)?;
            if other.terms.len() < polynomial.terms.len() {
                polynomial = other;
            }
        }
        kept.push(atom.clone().into());
    }
    Ok(polynomial)
}
