//! Reductions that a step has made of a chain of updates.
//!
//! `s = s + sum(k, x)` stores what `s = s + x` in the loop `k` does, but for rounding, if nothing else touches that
//! element while the sum is made. So the later kernel is given the earlier one's updates back, in the place and the
//! iterations of the reduction's terms. Whether those are the right ones is then an ordinary proof.

use std::sync::Arc;

use base::sets::{Set, Solved};
use ir::kernel::{Action, Origin, Role, Statement};
use ir::schedule::Scheduled;
use ir::typed::{Effect, Term, TermKind};

use crate::flow::unwritten;
use crate::model::{CellAccess, Model, Operator, Site, Update};
use crate::prove::Rounding;
use crate::safety::is_inside;

/// The statements of a reduction whose result goes straight into an update.
struct Chain<'a> {
    model: &'a Model,
    start: &'a Site,
    term: &'a Site,
    /// The write of the update that takes the result.
    total: &'a CellAccess,
}

/// The later kernel with such reductions undone, if it has any, and why that is not exact.
pub fn undone(
    before: &Model,
    after: &Model,
    scheduled: &Scheduled,
) -> Solved<Option<(Scheduled, Option<Rounding>)>> {
    let mut found: Option<(Scheduled, Option<Rounding>)> = None;
    for total in after.accesses.iter().filter(|it| it.is_write) {
        let site = after.site(total);
        let (Some(chain), [old]) = (Chain::new(after, total), before.sites_of(site.root())) else { continue };
        let old = &before.sites[*old];
        let (Some(start), Some(term), Some(last)) = (chain.start.index, chain.term.index, site.index) else {
            continue;
        };
        let Some(update) = old.update.as_ref().filter(|update| chain.has_terms_of(old, update)) else {
            continue;
        };
        if !chain.is_undisturbed()? || !chain.may_always_store()? {
            continue;
        }
        let (kernel, rounding) = found.get_or_insert_with(|| (scheduled.clone(), None));
        let own = &chain.term.statement;
        kernel.kernel.statements[term] = Statement {
            action: old.statement.action.clone(),
            predicates: old.statement.predicates.clone(),
            domain: own.domain.and(&site.statement.domain),
            role: old.statement.role,
            origin: Origin { root: *site.root(), ..scheduled.kernel.statements[term].origin.clone() },
            ..own.clone()
        };
        kernel.effects[term] = old.effect.clone();
        for gone in [start, last] {
            let statement = &mut kernel.kernel.statements[gone];
            (statement.action, statement.predicates) = (Action::Nop, Vec::new());
            kernel.effects[gone] =
                Arc::new(Effect { predicates: Vec::new(), stores: Vec::new(), atomic: false });
        }
        let is_float = Operator::Sum.rounds(&chain.term.effect.stores[0].1.dtype);
        let is_extreme = matches!(update.operator, Operator::Min | Operator::Max);
        let kind = if is_extreme { Rounding::Extreme } else { Rounding::Algebra };
        *rounding = rounding.or(is_float.then_some(kind));
    }
    Ok(found)
}

impl<'a> Chain<'a> {
    fn new(model: &'a Model, total: &'a CellAccess) -> Option<Self> {
        let site = model.site(total);
        let update = site.update.as_ref().filter(|it| !it.is_choice)?;
        let [(result, _)] = &update.operands[..] else { return None };
        let TermKind::Load(place) = result.kind() else { return None };
        let accumulator = model.kernel().variable(&place.variable)?;
        (model.is_hidden(&accumulator.name) && accumulator.axes.is_empty() && place.path.is_empty())
            .then_some(())?;
        let mut users: Vec<usize> = model.uses(&accumulator.name).map(|it| it.site).collect();
        users.dedup();
        let [start, term, last] = users[..] else { return None };
        let [start, term] = [start, term].map(|at| &model.sites[at]);
        let is_enclosed = |other: &Site| {
            other.place.launch == site.place.launch
                && other.place.shared(&site.place).len() == site.place.loops.len()
        };
        let own = term.update.as_ref()?;
        (last == total.site
            && term.statement.role == Role::Accumulate
            && own.operator == update.operator
            && own.operands.iter().all(|(it, _)| it.dtype == result.dtype)
            && term.effect.predicates == site.effect.predicates
            && is_enclosed(start)
            && is_enclosed(term))
        .then_some(Self { model, start, term, total })
    }

    /// Whether a statement of the earlier kernel, if it ran as the terms do, would take just those into that target.
    fn has_terms_of(&self, old: &Site, update: &Update) -> bool {
        let site = self.model.site(self.total);
        let (Some(total), Some(own)) = (&site.update, &self.term.update) else { return false };
        let tests = &old.effect.predicates[..old.effect.predicates.len() - usize::from(update.is_choice)];
        let Some(guards) = tests.strip_prefix(&site.effect.predicates[..]) else { return false };
        let mut operands = own.operands.clone();
        if !guards.is_empty() {
            let [(guarded, false)] = &own.operands[..] else { return false };
            let TermKind::If { condition, then, otherwise } = guarded.kind() else { return false };
            if !is_conjunction(condition, guards) || !is_neutral(update.operator, otherwise) {
                return false;
            }
            operands = update.operator.operands(then);
        }
        operands.iter_mut().for_each(|(_, is_subtracted)| *is_subtracted ^= total.operands[0].1);
        let [ours, theirs] =
            [site, old].map(|it| (&it.effect.stores[0].0, &it.effect.stores[0].1.dtype, it.effect.atomic));
        (total.operator, &operands) == (update.operator, &update.operands)
            && ours == theirs
            && old.statement.inames.iter().all(|iname| self.term.statement.inames.contains(iname))
    }

    /// Whether nothing between the start of the reduction and the update depends on the update, or the reverse.
    fn is_undisturbed(&self) -> Solved<bool> {
        let (model, site) = (self.model, self.model.site(self.total));
        let between = self.start.place.position..site.place.position;
        for own in model.accesses_at(self.total.site).iter().filter(|it| !model.is_hidden(&it.variable)) {
            if own.variable == self.total.variable && own.update.is_none() {
                return Ok(false);
            }
            let others =
                model.uses(&own.variable).filter(|it| between.contains(&model.site(it).place.position));
            for other in others.filter(|it| it.is_write || own.is_write) {
                let [a, b] = model.pair(own, other);
                let together = a.agree(&b, site.place.loops.iter().map(|it| &it.iname));
                if Set::overlap(&[&together.into(), &a.meets(&b)])? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether the update does no harm where the reduction has no terms.
    fn may_always_store(&self) -> Solved<bool> {
        let (model, site) = (self.model, self.model.site(self.total));
        let is_guarded =
            |it: &Update| it.operands.iter().any(|(it, _)| matches!(it.kind(), TermKind::If { .. }));
        let mut inner = self.term.statement.inames.clone();
        inner.retain(|iname| !site.statement.inames.contains(iname));
        if !self.term.update.as_ref().is_some_and(is_guarded)
            && site.domain.is_subset(&self.term.domain.project_out(&inner)?)?
        {
            return Ok(true);
        }
        for access in model.accesses_at(self.total.site).iter().filter(|it| !model.is_hidden(&it.variable)) {
            let may_be_unwritten = !access.is_write && model.is_scratch(access);
            if !is_inside(model, access) || (may_be_unwritten && !unwritten(model, access)?.is_empty()?) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Whether the condition is these, joined from the left.
fn is_conjunction(condition: &Term, parts: &[Term]) -> bool {
    match (parts, Operator::of(condition)) {
        ([only], _) => only == condition,
        ([rest @ .., last], Some((Operator::And, [(left, _), (right, _)]))) => {
            *last == right && is_conjunction(&left, rest)
        }
        _ => false,
    }
}

fn is_neutral(operator: Operator, term: &Term) -> bool {
    match (operator, term.kind()) {
        (Operator::Min, TermKind::Float(value)) => *value == f64::INFINITY,
        (Operator::Max, TermKind::Float(value)) => *value == f64::NEG_INFINITY,
        _ => operator.ignores(term),
    }
}
