//! Quasi-affine expressions: sums of variables and of floored quotients by constants.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

use super::{common_factor, gcd, linear};
use crate::{Name, budget};

/// The most terms in one quotient, counting those of the quotients inside it.
const MAX_QUOTIENT_SIZE: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Var(Name),
    /// `floor(numerator / divisor)`, with a divisor of at least 2.
    Floor(Arc<Aff>, i64),
}

impl Atom {
    fn key(&self) -> u32 {
        match self {
            Atom::Var(name) => name.key(),
            Atom::Floor(numerator, divisor) => {
                let sum = numerator.key.rotate_left(13) ^ numerator.constant as u32;
                (sum ^ (*divisor as u32).rotate_left(21)).wrapping_mul(0x9E37_79B1)
            }
        }
    }

    pub(super) fn any_var(&self, test: &impl Fn(&Name) -> bool) -> bool {
        match self {
            Atom::Var(name) => test(name),
            Atom::Floor(numerator, _) => numerator.any_var(test),
        }
    }
}

/// Terms are sorted and have no zero coefficient, so equal sums compare equal.
///
/// Arithmetic never wraps or panics. A result that overflows is marked, and every query that meets
/// the mark gives up with [`super::TooHard`].
#[derive(Clone, Debug, Default, Eq, PartialOrd, Ord)]
pub struct Aff {
    /// Sets are copied far more often than changed, so copies share their terms. A constant has `None`.
    terms: Option<Arc<[(Atom, i64)]>>,
    constant: i64,
    overflowed: bool,
    /// A linear hash of the terms, so that parallel sums have one key and opposite sums opposite keys.
    key: u32,
}

impl PartialEq for Aff {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.key, self.constant, self.overflowed) == (other.key, other.constant, other.overflowed)
            && self.terms == other.terms
    }
}

impl Hash for Aff {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.key, self.constant).hash(state);
    }
}

fn key_of(terms: &[(Atom, i64)]) -> u32 {
    terms.iter().fold(0, |key, (atom, factor)| key.wrapping_add(atom.key().wrapping_mul(*factor as u32)))
}

impl Aff {
    pub(super) const OVERFLOWED: Aff = Aff { terms: None, constant: 0, overflowed: true, key: 0 };

    fn new(terms: Vec<(Atom, i64)>, constant: i64) -> Self {
        budget::spend(1 + terms.len() / 2);
        let key = key_of(&terms);
        Self { terms: (!terms.is_empty()).then(|| terms.into()), constant, overflowed: false, key }
    }

    pub fn var(name: impl Into<Name>) -> Self {
        Atom::Var(name.into()).into()
    }

    pub fn terms(&self) -> &[(Atom, i64)] {
        self.terms.as_deref().unwrap_or_default()
    }

    pub fn constant(&self) -> i64 {
        self.constant
    }

    /// Whether the value was lost to overflow. The terms and the constant then mean nothing.
    pub fn overflowed(&self) -> bool {
        self.overflowed
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.terms().is_empty() && !self.overflowed).then_some(self.constant)
    }

    pub fn as_var(&self) -> Option<&Name> {
        match self.terms() {
            [(Atom::Var(name), 1)] if self.constant == 0 => Some(name),
            _ => None,
        }
    }

    /// The coefficient of `name` outside any quotient.
    pub fn coefficient(&self, name: &Name) -> i64 {
        let term = self.terms().iter().find(|(atom, _)| matches!(atom, Atom::Var(var) if var == name));
        term.map_or(0, |(_, coefficient)| *coefficient)
    }

    /// Whether `name` occurs, inside a quotient or not.
    pub fn mentions(&self, name: &Name) -> bool {
        self.any_var(&|var| var == name)
    }

    pub(super) fn any_var(&self, test: &impl Fn(&Name) -> bool) -> bool {
        self.terms().iter().any(|(atom, _)| atom.any_var(test))
    }

    pub(super) fn quotients(&self) -> impl Iterator<Item = (&Aff, i64, i64)> {
        self.terms().iter().filter_map(|(atom, coefficient)| match atom {
            Atom::Var(_) => None,
            Atom::Floor(numerator, divisor) => Some((&**numerator, *divisor, *coefficient)),
        })
    }

    /// The variables, each once.
    pub fn vars(&self) -> Vec<Name> {
        let mut vars = Vec::new();
        self.collect_vars(&mut vars);
        vars
    }

    pub(super) fn collect_vars(&self, vars: &mut Vec<Name>) {
        for (atom, _) in self.terms() {
            match atom {
                Atom::Var(name) if vars.contains(name) => {}
                Atom::Var(name) => vars.push(*name),
                Atom::Floor(numerator, _) => numerator.collect_vars(vars),
            }
        }
    }

    /// `floor(self / divisor)` for a positive divisor, with whole multiples moved out of the quotient.
    pub fn floor_div(&self, divisor: i64) -> Self {
        if self.overflowed || divisor < 1 {
            return Self::OVERFLOWED;
        }
        let (whole, terms) = self.terms().iter().cloned().partition(|(_, factor)| factor % divisor == 0);
        let whole = Self::new(whole, self.constant).divided(divisor);
        let rest = Self::new(terms, self.constant.rem_euclid(divisor));
        if rest.terms().is_empty() {
            return whole;
        }
        if rest.size() > MAX_QUOTIENT_SIZE {
            return Self::OVERFLOWED;
        }
        let common = gcd(rest.content(), divisor);
        whole + Atom::Floor(Arc::new(rest.divided(common)), divisor / common)
    }

    pub fn ceil_div(&self, divisor: i64) -> Self {
        (self.clone() + divisor - 1).floor_div(divisor)
    }

    /// `self - divisor * floor(self / divisor)`.
    pub fn modulo(&self, divisor: i64) -> Self {
        self.combine(1, &self.floor_div(divisor), divisor.saturating_neg())
    }

    /// The numerator and divisor with which this is one floored quotient, if it has just one.
    pub fn as_quotient(&self) -> Option<(Aff, i64)> {
        let mut quotients = self.terms().iter().filter(|(atom, _)| matches!(atom, Atom::Floor(..)));
        let (Some((Atom::Floor(numerator, divisor), 1)), None) = (quotients.next(), quotients.next()) else {
            return None;
        };
        Some(((self.clone() - numerator.floor_div(*divisor)) * *divisor + &**numerator, *divisor))
    }

    /// Replaces variables all at once; `None` keeps one.
    pub fn substitute(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Self {
        self.substituted(with).unwrap_or_else(|| self.clone())
    }

    /// The result of [`Self::substitute`], or `None` if it replaces nothing.
    pub(super) fn substituted(&self, with: &dyn Fn(&Name) -> Option<Aff>) -> Option<Self> {
        self.replace_atoms(&mut |atom| match atom {
            Atom::Var(name) => with(name),
            Atom::Floor(numerator, divisor) => Some(numerator.substituted(with)?.floor_div(*divisor)),
        })
    }

    /// As [`Self::substitute`] with variables for values, and quicker.
    pub fn renamed(&self, to: &impl Fn(&Name) -> Name) -> Self {
        if !self.any_var(&|name| to(name) != *name) {
            return self.clone();
        }
        budget::spend(1 + self.terms().len() / 2);
        let mut is_plain = true;
        let renamed = self.terms().iter().map(|(atom, factor)| match atom {
            Atom::Var(name) => (Atom::Var(to(name)), *factor),
            Atom::Floor(numerator, divisor) => {
                let new = numerator.renamed(to);
                is_plain &= new.size() == numerator.size() && !new.overflowed;
                (Atom::Floor(Arc::new(new), *divisor), *factor)
            }
        });
        let mut terms: Arc<[(Atom, i64)]> = renamed.collect();
        Arc::make_mut(&mut terms).sort_unstable();
        // Where two variables get one name, their terms must be added up.
        if !is_plain || terms.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return self.substitute(&|name| Some(Aff::var(to(name))));
        }
        Self { key: key_of(&terms), terms: Some(terms), ..*self }
    }

    pub(super) fn replace_atoms(&self, with: &mut impl FnMut(&Atom) -> Option<Aff>) -> Option<Self> {
        let own = self.terms();
        let (first, value) = own.iter().enumerate().find_map(|(at, (atom, _))| Some((at, with(atom)?)))?;
        let (mut terms, mut constant) = (Vec::with_capacity(own.len() + 4), Some(self.constant));
        terms.extend_from_slice(&own[..first]);
        let values = [Some(value)].into_iter().chain(own[first + 1..].iter().map(|(atom, _)| with(atom)));
        for ((atom, factor), value) in own[first..].iter().zip(values) {
            constant = constant.and_then(|constant| match &value {
                None => add_term(&mut terms, atom, 1, *factor).map(|()| constant),
                Some(value) => {
                    value
                        .terms()
                        .iter()
                        .try_for_each(|(atom, own)| add_term(&mut terms, atom, *own, *factor))?;
                    linear(1, constant, *factor, value.constant).filter(|_| !value.overflowed)
                }
            });
        }
        Some(constant.map_or(Self::OVERFLOWED, |constant| Self::new(terms, constant)))
    }

    pub fn eval(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<i64> {
        let start = (!self.overflowed).then_some(self.constant)?;
        self.terms().iter().try_fold(start, |sum, (atom, coefficient)| {
            let atom = match atom {
                Atom::Var(name) => value(name)?,
                Atom::Floor(numerator, divisor) => numerator.eval(value)?.div_euclid(*divisor),
            };
            linear(1, sum, *coefficient, atom)
        })
    }

    /// `a * self + b * other`.
    pub(super) fn combine(&self, a: i64, other: &Aff, b: i64) -> Self {
        self.checked_combine(a, other, b).unwrap_or(Self::OVERFLOWED)
    }

    fn checked_combine(&self, a: i64, other: &Aff, b: i64) -> Option<Self> {
        if self.overflowed || other.overflowed {
            return None;
        }
        let mut terms = Vec::with_capacity(self.terms().len() + other.terms().len());
        let (mut left, mut right) = (self.terms(), other.terms());
        loop {
            let (order, atom) = match (left.first(), right.first()) {
                (None, None) => break,
                (Some((atom, _)), None) => (Ordering::Less, atom),
                (None, Some((atom, _))) => (Ordering::Greater, atom),
                (Some((x, _)), Some((y, _))) => match x.cmp(y) {
                    Ordering::Greater => (Ordering::Greater, y),
                    order => (order, x),
                },
            };
            let x = if order.is_le() { left.split_off_first()?.1 } else { 0 };
            let y = if order.is_ge() { right.split_off_first()?.1 } else { 0 };
            let coefficient = linear(a, x, b, y)?;
            if coefficient != 0 {
                terms.push((atom.clone(), coefficient));
            }
        }
        Some(Self::new(terms, linear(a, self.constant, b, other.constant)?))
    }

    /// The greatest common divisor of the coefficients.
    pub(super) fn content(&self) -> i64 {
        common_factor(self.terms().iter().map(|(_, coefficient)| *coefficient))
    }

    /// Divides by a factor of every coefficient, rounding the constant down.
    pub(super) fn divided(mut self, factor: i64) -> Self {
        if factor == 1 {
            return self;
        }
        self.terms_mut().iter_mut().for_each(|(_, coefficient)| *coefficient /= factor);
        self.constant = self.constant.div_euclid(factor);
        self.key = key_of(self.terms());
        self
    }

    fn terms_mut(&mut self) -> &mut [(Atom, i64)] {
        self.terms.as_mut().map(Arc::make_mut).unwrap_or_default()
    }

    /// False only if the two are neither parallel nor opposite.
    #[inline]
    pub(super) fn may_align(&self, other: &Aff) -> bool {
        self.key == other.key || self.key == other.key.wrapping_neg()
    }

    /// Whether `self + other` is a constant.
    pub(super) fn is_opposite(&self, other: &Aff) -> bool {
        self.key == other.key.wrapping_neg()
            && self.terms().len() == other.terms().len()
            && !(self.overflowed || other.overflowed)
            && self.terms().iter().zip(other.terms()).all(|((x, a), (y, b))| *a == -b && x == y)
    }

    /// `self - other`, if that is a constant.
    pub fn offset_from(&self, other: &Aff) -> Option<i64> {
        self.constant.checked_sub(other.constant).filter(|_| self.is_parallel(other))
    }

    /// Whether `self - other` is a constant.
    pub(super) fn is_parallel(&self, other: &Aff) -> bool {
        self.key == other.key && !(self.overflowed || other.overflowed) && self.terms == other.terms
    }

    pub(super) fn size(&self) -> usize {
        self.terms().len() + self.quotients().map(|(numerator, ..)| numerator.size()).sum::<usize>()
    }

    fn plus(mut self, other: Aff, sign: i64) -> Self {
        match other.as_constant().and_then(|constant| linear(1, self.constant, sign, constant)) {
            Some(constant) if !self.overflowed => {
                self.constant = constant;
                self
            }
            _ => self.combine(1, &other, sign),
        }
    }
}

/// Adds `a * b * atom` to sorted terms, unless that overflows.
fn add_term(terms: &mut Vec<(Atom, i64)>, atom: &Atom, a: i64, b: i64) -> Option<()> {
    let after = terms.iter().rposition(|(own, _)| own <= atom).map_or(0, |at| at + 1);
    match terms[..after].last_mut().filter(|(own, _)| own == atom) {
        None => terms.insert(after, (atom.clone(), linear(a, b, 0, 0)?)),
        Some((_, sum)) => {
            *sum = linear(a, b, 1, *sum)?;
            terms.retain(|(_, coefficient)| *coefficient != 0);
        }
    }
    Some(())
}

impl From<i64> for Aff {
    fn from(constant: i64) -> Self {
        if constant == i64::MIN { Self::OVERFLOWED } else { Self { constant, ..Self::default() } }
    }
}

impl From<Atom> for Aff {
    fn from(atom: Atom) -> Self {
        Self { key: atom.key(), terms: Some(Arc::new([(atom, 1)])), ..Self::default() }
    }
}

impl From<&Aff> for Aff {
    fn from(aff: &Aff) -> Self {
        aff.clone()
    }
}

impl<T: Into<Aff>> Add<T> for Aff {
    type Output = Aff;
    fn add(self, other: T) -> Aff {
        self.plus(other.into(), 1)
    }
}

impl<T: Into<Aff>> Sub<T> for Aff {
    type Output = Aff;
    fn sub(self, other: T) -> Aff {
        self.plus(other.into(), -1)
    }
}

impl Mul<i64> for Aff {
    type Output = Aff;
    fn mul(mut self, factor: i64) -> Aff {
        match factor {
            0 => self.terms = None,
            1 => return self,
            _ => {}
        }
        let Some(constant) = linear(factor, self.constant, 0, 0) else { return Self::OVERFLOWED };
        (self.constant, self.key) = (constant, self.key.wrapping_mul(factor as u32));
        for (_, number) in self.terms_mut() {
            match linear(factor, *number, 0, 0) {
                Some(product) => *number = product,
                None => return Self::OVERFLOWED,
            }
        }
        self
    }
}

impl Neg for Aff {
    type Output = Aff;
    fn neg(self) -> Aff {
        self * -1
    }
}
