//! Eliminating variables from a conjunction, with the result again free of quantifiers.
//!
//! The steps are those of the Omega test. A quotient of the variables that stay counts as one more
//! such variable, which makes most eliminations exact without splitting.

use super::budget::spend;
use super::set::MAX_PIECES;
use super::{Aff, Atom, Basic, Constraint, Solved, TooHard, Usage, common_factor, nearest_quotient};
use crate::Name;

/// With more constraints than this, an elimination that adds some is followed by a search for redundant ones.
const PRUNE_ABOVE: usize = 16;

/// Conjunctions whose union is the exact projection. None is empty or has a redundant constraint.
pub(super) fn project(basic: &Basic, vars: &[Name]) -> Solved<Vec<Basic>> {
    let (eliminator, start) = Eliminator::new(basic, vars);
    let (mut open, mut done) = (vec![start], Vec::new());
    while let Some(piece) = open.pop() {
        match eliminator.reduce(piece)? {
            (piece, Some(_)) if piece.is_empty()? => {}
            (piece, Some(var)) => open.extend(eliminator.eliminate_exactly(&piece, var)?),
            (piece, None) => done.push(piece.gist(&Basic::default())?),
        }
        if open.len() + done.len() > MAX_PIECES {
            return Err(TooHard);
        }
    }
    done.retain(|piece| !piece.is_contradiction());
    Ok(done)
}

pub(super) fn shadow(basic: &Basic, vars: &[Name]) -> Solved<Basic> {
    let (eliminator, mut piece) = Eliminator::new(basic, vars);
    loop {
        match eliminator.reduce(piece)? {
            (reduced, Some(var)) => piece = fourier_motzkin(&reduced, var, real)?,
            (reduced, None) => return Ok(reduced),
        }
    }
}

/// The same points with a variable for each quotient of `vars`, and `vars` with those.
pub(super) fn unfolded(basic: &Basic, vars: &[Name]) -> (Vec<Name>, Basic) {
    let (Eliminator { vars }, flat) = Eliminator::new(basic, vars);
    (vars, flat)
}

/// The variables to eliminate. None of them occurs inside a quotient.
struct Eliminator {
    vars: Vec<Name>,
}

impl Eliminator {
    /// Gives each quotient of `vars` a variable of its own, to be eliminated with them.
    fn new(basic: &Basic, vars: &[Name]) -> (Self, Basic) {
        let mut quotients = Vec::new();
        let unfold = |c: &Constraint| Constraint::new(unfold(&c.aff, vars, &mut quotients), c.is_equality);
        let mut flat: Basic = basic.constraints().iter().map(unfold).collect();
        let mut vars = vars.to_vec();
        for (numerator, divisor, name) in quotients {
            let remainder = numerator - Aff::var(name) * divisor;
            flat = flat.with(Constraint::ge(&remainder, 0)).with(Constraint::lt(remainder, divisor));
            vars.push(name);
        }
        (Self { vars }, flat)
    }

    /// Takes every step that is plainly exact. Returns the best variable to go next, if any is left.
    fn reduce(&self, mut piece: Basic) -> Solved<(Basic, Option<&Name>)> {
        loop {
            spend(8 * piece.constraints().len())?;
            if piece.constraints().iter().any(|constraint| constraint.aff.overflowed()) {
                return Err(TooHard);
            }
            // Tidying takes quadratic time, so it waits until the equations at hand are used up.
            if !piece.constraints().iter().any(|c| c.is_equality && self.own_terms(&c.aff).next().is_some()) {
                piece = piece.tidied();
            }
            if let Some(simpler) = self.use_equation(&piece) {
                piece = simpler;
                continue;
            }
            match self.cheapest(&piece) {
                Some((var, true)) => piece = fourier_motzkin(&piece, var, real)?,
                best => return Ok((piece, best.map(|(var, _)| var))),
            }
        }
    }

    /// The variable that is cheapest to eliminate, and whether its real shadow is plainly exact.
    fn cheapest(&self, piece: &Basic) -> Option<(&Name, bool)> {
        let mut usages = vec![Usage::default(); self.vars.len()];
        for (atom, coefficient) in piece.constraints().iter().flat_map(|c| c.aff.terms()) {
            let Atom::Var(name) = atom else { continue };
            if let Some(at) = self.vars.iter().position(|var| var == name) {
                usages[at].add(*coefficient);
            }
        }
        let costs = self.vars.iter().zip(usages).filter(|(_, usage)| usage.is_used()).map(|(var, usage)| {
            let doubts = if usage.scaled_pairs() == 0 { (0, 0) } else { self.doubts(piece, var) };
            (var, doubts, usage.growth())
        });
        let (var, (_, inexact), _) = costs.min_by_key(|&(_, doubts, growth)| (doubts, growth))?;
        Some((var, inexact == 0))
    }

    /// The pairs of bounds on `var` that need splinters, and those that are not plainly exact.
    fn doubts(&self, piece: &Basic, var: &Name) -> (usize, usize) {
        let (lower, upper) = (side(piece, var, 1), side(piece, var, -1));
        let (mut splintered, mut inexact) = (0, 0);
        for (low, high) in lower.iter().flat_map(|low| upper.iter().map(move |high| (low, high))) {
            if low.size > 1 && high.size > 1 && dark(low, high).truth() != Some(true) {
                inexact += 1;
                splintered += usize::from(!self.rounds(low) && !self.rounds(high));
            }
        }
        (splintered, inexact)
    }

    fn own_terms<'a>(&'a self, aff: &'a Aff) -> impl Iterator<Item = (&'a Name, i64)> {
        aff.terms().iter().filter_map(|(atom, coefficient)| match atom {
            Atom::Var(name) if self.vars.contains(name) => Some((name, *coefficient)),
            _ => None,
        })
    }

    /// Eliminates a variable by an equation, or brings an equation nearer to that by a step of Euclid's algorithm.
    fn use_equation(&self, piece: &Basic) -> Option<Basic> {
        let equations = piece.constraints().iter().filter(|constraint| constraint.is_equality);
        let terms = equations.flat_map(|c| self.own_terms(&c.aff).map(move |term| (&c.aff, term)));
        let (equation, (var, pivot)) = terms.min_by_key(|(_, (_, coefficient))| coefficient.abs())?;
        let others = || self.own_terms(equation).filter(|(other, _)| *other != var);
        if others().any(|(_, coefficient)| coefficient % pivot != 0) {
            let step =
                |sum, (other, coefficient)| sum - Aff::var(other) * nearest_quotient(coefficient, pivot);
            let shifted: Aff = others().fold(Aff::var(var), step);
            return Some(piece.substitute(&|name| (name == var).then(|| shifted.clone())));
        }
        let cancelled = piece.constraints().iter().map(|c| match c.aff.coefficient(var) {
            0 => c.clone(),
            own => {
                Constraint::new(c.aff.combine(pivot.abs(), equation, -own * pivot.signum()), c.is_equality)
            }
        });
        let divisible = Constraint::eq((equation.clone() * -pivot.signum()).modulo(pivot.abs()), 0);
        Some(cancelled.chain([divisible]).collect())
    }

    /// Whether the bound gets a coefficient of 1 by taking a quotient of the variables that stay only.
    fn rounds(&self, bound: &Bound) -> bool {
        common_factor(self.own_terms(bound.aff).map(|(_, coefficient)| coefficient)) == bound.size
    }

    fn rounded(&self, bound: &Bound) -> Option<Aff> {
        self.rounds(bound).then(|| bound.aff.floor_div(bound.size))
    }

    fn eliminate_exactly(&self, piece: &Basic, var: &Name) -> Solved<Vec<Basic>> {
        let shadow = fourier_motzkin(piece, var, real)?;
        let mut needs_splinters = false;
        let exact = fourier_motzkin(piece, var, |low, high| {
            if low.size == 1 || high.size == 1 || shadow.implies(&dark(low, high)) == Ok(true) {
                real(low, high)
            } else if let Some(aff) = self.rounded(high) {
                real(low, &Bound { aff: &aff, size: 1 })
            } else if let Some(aff) = self.rounded(low) {
                real(&Bound { aff: &aff, size: 1 }, high)
            } else {
                needs_splinters = true;
                dark(low, high)
            }
        })?;
        if !needs_splinters {
            return Ok(vec![exact]);
        }
        let splinters = |sign: i64| {
            let opposite = side(piece, var, -sign).iter().map(|bound| bound.size).fold(1, i64::max);
            let bounds = side(piece, var, sign).into_iter();
            (bounds.map(|bound| (bound.aff, splinter_count(bound.size, opposite))).collect(), Some(&exact))
        };
        let slabs = piece.constraints().iter().filter_map(|c| {
            self.own_terms(&c.aff).next()?;
            let other = piece.constraints().iter().find(|other| other.aff.is_opposite(&c.aff))?;
            Some((vec![(&c.aff, (c.aff.clone() + &other.aff + 1).as_constant()?)], None))
        });
        let total =
            |cases: &[(&Aff, i64)]| cases.iter().map(|(_, count)| *count).fold(0, i64::saturating_add);
        let choices = slabs.chain([splinters(1), splinters(-1)]);
        let (cases, rest) = choices.min_by_key(|(cases, _)| total(cases)).ok_or(TooHard)?;
        if total(&cases) > MAX_PIECES as i64 {
            return Err(TooHard);
        }
        let cases =
            cases.into_iter().flat_map(|(aff, count)| (0..count).map(move |at| Constraint::eq(aff, at)));
        Ok(cases.map(|case| piece.clone().with(case)).chain(rest.cloned()).collect())
    }
}

fn unfold(aff: &Aff, vars: &[Name], quotients: &mut Vec<(Aff, i64, Name)>) -> Aff {
    let unfolded = aff.replace_atoms(&mut |atom| {
        let Atom::Floor(numerator, divisor) = atom else { return None };
        if !numerator.any_var(&|name| vars.contains(name)) {
            return None;
        }
        let numerator = unfold(numerator, vars, quotients);
        if let Some((.., name)) = quotients.iter().find(|(top, by, _)| *top == numerator && by == divisor) {
            return Some(Aff::var(name));
        }
        let name = Name::new(format!("/{}", quotients.len()));
        quotients.push((numerator, *divisor, name));
        Some(Aff::var(name))
    });
    unfolded.unwrap_or_else(|| aff.clone())
}

/// `aff >= 0`, in which the variable being eliminated has a coefficient of this size.
struct Bound<'a> {
    aff: &'a Aff,
    size: i64,
}

/// The lower bounds on `var` for a sign of 1, and the upper bounds for -1.
fn side<'a>(piece: &'a Basic, var: &Name, sign: i64) -> Vec<Bound<'a>> {
    let all = piece.constraints().iter().map(|c| Bound { aff: &c.aff, size: sign * c.aff.coefficient(var) });
    all.filter(|bound| bound.size > 0).collect()
}

/// There is a real number between the bounds.
fn real(low: &Bound, high: &Bound) -> Constraint {
    Constraint::ge(low.aff.combine(high.size, high.aff, low.size), 0)
}

/// The bounds are so far apart that there must be an integer between them.
fn dark(low: &Bound, high: &Bound) -> Constraint {
    Constraint::ge(low.aff.combine(high.size, high.aff, low.size), Aff::from(low.size - 1) * (high.size - 1))
}

fn fourier_motzkin(
    piece: &Basic,
    var: &Name,
    mut join: impl FnMut(&Bound, &Bound) -> Constraint,
) -> Solved<Basic> {
    let (lower, upper) = (side(piece, var, 1), side(piece, var, -1));
    let mut result: Basic =
        piece.constraints().iter().filter(|c| c.aff.coefficient(var) == 0).cloned().collect();
    for low in &lower {
        spend(upper.len() * (8 + result.constraints().len()))?;
        result = upper.iter().fold(result, |result, high| result.with(join(low, high)));
    }
    if result.constraints().len() > piece.constraints().len().max(PRUNE_ABOVE) {
        return result.tidied().without_implied(&Basic::default(), false);
    }
    Ok(result)
}

/// How many values a bound with coefficient `own` can exceed by at an integer point outside the dark
/// shadow, where `opposite` is the largest coefficient on the other side.
fn splinter_count(own: i64, opposite: i64) -> i64 {
    own - 1 - (own - 1) / opposite
}
