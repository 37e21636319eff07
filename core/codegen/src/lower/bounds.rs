//! The bounds of a loop, from the domains of the statements in it.

use base::sets::{Aff, Atom, Basic, Bounds, Constraint, Set};
use base::{Cause, Diagnostic, Name, Result};
use ir::rewrite::shadow::shadow_of;
use ir::schedule::{Loop, Node, statements_in};
use ir::typed::{Math, Term};
use rustc_hash::FxHashSet;

use super::Lowering;
use super::formula::Facts;
use crate::terms::integer::{int, math};

/// The longest loop that may run through some idle iterations for the sake of constant bounds.
const SHORT_LOOP: i64 = 16;

/// `iname` takes `count` values from `first`.
pub fn between(iname: &Name, first: &Aff, count: i64) -> Basic {
    [Constraint::ge(Aff::var(iname), first), Constraint::lt(Aff::var(iname), first.clone() + count)]
        .into_iter()
        .collect()
}

pub struct LoopRange {
    /// The loop covers each of these. There are several only if no one pair of bounds holds them all.
    parts: Vec<Bounds>,
    step: i64,
    /// What holds of the variable inside the loop.
    pub holds: Basic,
}

impl Lowering<'_> {
    /// `None` if nothing in the loop can run.
    pub(super) fn range(
        &self,
        node: &Node,
        inner: &Loop,
        scope: &[Name],
        known: &Basic,
    ) -> Result<Option<LoopRange>> {
        let (iname, visible) = (&inner.iname, self.visible(node, scope));
        let statements = statements_in(&inner.body);
        let pieces = statements.iter().flat_map(|&at| self.scheduled.kernel.statements[at].domain.pieces());
        let (mut seen, mut cast, mut shadows) =
            (FxHashSet::default(), FxHashSet::default(), Vec::<Basic>::new());
        for piece in pieces.filter(|piece| seen.insert(*piece)) {
            let shadow = shadow_of(piece, iname, &visible)?;
            if cast.insert(shadow.clone()) {
                let shadow = shadow.gist(known)?;
                let is_empty =
                    shadow.constraints().iter().any(|constraint| constraint.truth() == Some(false));
                shadows.extend((!is_empty && !shadows.contains(&shadow)).then_some(shadow));
            }
        }
        let hull = match shadows.as_slice() {
            [] => return Ok(None),
            [only] => only.clone(),
            several => several.iter().cloned().collect::<Set>().hull(known)?.gist(known)?,
        };
        let is_bounded = |bounds: &Bounds| !bounds.lower.is_empty() && !bounds.upper.is_empty();
        let mut range = LoopRange::of(&hull, iname);
        if !is_bounded(&range.parts[0]) {
            range = LoopRange {
                parts: shadows.iter().map(|shadow| shadow.bounds(iname)).collect(),
                step: 1,
                holds: LoopRange::plain(&hull, iname),
            };
        }
        if !range.parts.iter().all(is_bounded) {
            if statements.iter().all(|&at| {
                self.scheduled.kernel.statements[at].domain.and(&known.clone().into()).is_empty() == Ok(true)
            }) {
                return Ok(None);
            }
            let error = Diagnostic::error(
                inner.span,
                format!("the loop `{iname}` has no lower or no upper bound where it starts"),
            );
            return Err(match node.has_barrier() {
                true => error.hint(
                    "it holds a barrier, so its bounds must be the same for all the work-items of a group",
                ),
                false => error.hint("bound it on both sides in its domain"),
            }
            .because(Cause::Incomplete));
        }
        Ok(Some(range))
    }
}

impl LoopRange {
    /// The constraints that [`Basic::bounds`] solves.
    fn plain(set: &Basic, iname: &Name) -> Basic {
        set.constraints().iter().filter(|it| LoopRange::is_bound(it, iname)).cloned().collect()
    }

    /// Whether a constraint has the variable, and in no quotient.
    pub fn is_bound(constraint: &Constraint, iname: &Name) -> bool {
        let coefficient = constraint.aff.coefficient(iname);
        coefficient != 0 && !(constraint.aff.clone() - Aff::var(iname) * coefficient).mentions(iname)
    }

    /// Whether the loop takes just the values of which [`Self::holds`] holds, one after another.
    pub fn is_interval(&self) -> bool {
        self.step == 1 && self.parts.len() == 1
    }

    /// The part of an interval that lies within more bounds. Each end is simplified by itself, so that it stays
    /// within the interval's even where the part is empty.
    pub fn narrowed(&self, iname: &Name, bounds: &Basic, known: &Basic) -> Result<LoopRange> {
        let all = self.holds.and(bounds);
        let side = |sign: i64| {
            let halves = all.constraints().iter().flat_map(Constraint::inequalities);
            halves.filter(|it| it.aff.coefficient(iname).signum() == sign).collect::<Basic>().gist(known)
        };
        Ok(LoopRange { parts: vec![side(1)?.and(&side(-1)?).bounds(iname)], step: 1, holds: all })
    }

    /// A congruence such as `(r + c) % 2 == 1` becomes a step, from the first value that satisfies it.
    fn of(hull: &Basic, iname: &Name) -> LoopRange {
        let holds = LoopRange::plain(hull, iname);
        let mut bounds = holds.bounds(iname);
        let stride = hull.constraints().iter().find_map(|constraint| {
            let (multiple, modulus) = constraint.as_congruence()?;
            let inverse = (1..modulus.min(1 << 12))
                .find(|inverse| (multiple.coefficient(iname) % modulus * inverse).rem_euclid(modulus) == 1)?;
            let residue = (Aff::var(iname) * multiple.coefficient(iname) - multiple) * inverse;
            (!residue.mentions(iname) && modulus <= i64::from(i32::MAX))
                .then_some((constraint, residue, modulus))
        });
        let Some((congruence, residue, step)) = stride else {
            return LoopRange { parts: vec![bounds], step: 1, holds };
        };
        for lower in &mut bounds.lower {
            *lower = lower.clone() + (residue.clone() - &*lower).modulo(step);
        }
        LoopRange { parts: vec![bounds], step, holds: holds.with(congruence.clone()) }
    }

    /// The same loop through every value, as the host runs it.
    pub fn without_step(self, iname: &Name) -> LoopRange {
        LoopRange { step: 1, holds: LoopRange::plain(&self.holds, iname), ..self }
    }

    pub fn step(&self) -> u32 {
        self.step as u32
    }

    /// The loop's one value and a count of 1, if its bounds are equal.
    pub fn only_value(&self) -> Option<(Aff, i64)> {
        let [Bounds { lower, upper }] = self.parts.as_slice() else { return None };
        (lower.len() == 1 && lower == upper).then(|| (lower[0].clone(), 1))
    }

    /// A first value and the least constant count that cover the loop, if there are such.
    pub fn constant_span(&self, iname: &Name, known: &Basic) -> Result<Option<(Aff, i64)>> {
        let [Bounds { lower, upper }] = self.parts.as_slice() else { return Ok(None) };
        if let ([first], [last]) = (lower.as_slice(), upper.as_slice())
            && let Some(distance) = (last.clone() - first).as_constant()
        {
            return Ok(Some((first.clone(), distance.saturating_add(1))));
        }
        let (all, value) = (Set::from(known.and(&self.holds)), Aff::var(iname));
        let mut spans = Vec::new();
        for first in all
            .min(&value)?
            .map(Aff::from)
            .into_iter()
            .chain(lower.iter().filter(|lower| lower.as_constant().is_none()).cloned())
        {
            spans.extend(
                all.max(&(value.clone() - &first))?.map(|distance| (first, distance.saturating_add(1))),
            );
        }
        Ok(spans.into_iter().min_by_key(|(_, count)| *count))
    }

    /// Whether some bound has a quotient of a variable that passes `test`.
    pub fn divides(&self, test: &dyn Fn(&Name) -> bool) -> bool {
        let mut atoms =
            self.parts.iter().flat_map(|part| part.lower.iter().chain(&part.upper)).flat_map(Aff::terms);
        atoms.any(|(atom, _)| matches!(atom, Atom::Floor(numerator, _) if numerator.vars().iter().any(test)))
    }

    /// The same loop between constant bounds, if they are close.
    pub fn boxed(&self, iname: &Name, known: &Basic) -> Result<Option<LoopRange>> {
        let span = self
            .constant_span(iname, known)?
            .filter(|(first, count)| first.as_constant().is_some() && *count <= SHORT_LOOP);
        Ok(span.map(|(first, count)| LoopRange::of(&between(iname, &first, count), iname)))
    }

    /// What holds once `before` iterations are taken from the start and `after` from the end.
    pub fn inside(&self, iname: &Name, before: i64, after: i64) -> Basic {
        let shifted = |by: i64| self.holds.substitute(&|name| (name == iname).then(|| Aff::var(iname) + by));
        shifted(-before).and(&shifted(after))
    }

    /// The first value, and the one after the last.
    pub fn terms(&self, facts: Facts) -> Result<(Term, Term)> {
        let is_natural = |aff: &Aff| aff.as_constant().is_some_and(|value| value >= 0);
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        let from_zero = self.step == 1 && self.parts.iter().all(|part| part.lower.iter().any(is_natural));
        let term = |aff: &Aff| if from_zero { facts.count(aff) } else { facts.aff(aff) };
        for Bounds { lower, upper } in &self.parts {
            starts.push(extreme(Math::Max, lower.iter().map(term))?);
            ends.push(extreme(Math::Min, upper.iter().map(|last| term(&(last.clone() + 1))))?);
        }
        Ok((extreme(Math::Min, starts.into_iter().map(Ok))?, extreme(Math::Max, ends.into_iter().map(Ok))?))
    }
}

/// The least or greatest of some terms, or 0 if there are none.
pub fn extreme(which: Math, terms: impl Iterator<Item = Result<Term>>) -> Result<Term> {
    let mut distinct = Vec::new();
    for term in terms {
        let term = term?;
        distinct.extend((!distinct.contains(&term)).then_some(term));
    }
    Ok(distinct.into_iter().reduce(|a, b| math(which, a, b)).unwrap_or_else(|| int(0)))
}
