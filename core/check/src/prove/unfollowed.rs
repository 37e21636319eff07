//! Arrays whose reads cannot be followed to their writes, as when an index or a loop bound depends on data.
//!
//! Such an array is compared as a whole. If both kernels make equal writes in one order, it goes through the same
//! states. Two reads are then equal if they take one element, and stand in the same place among those writes.

use base::Name;
use base::sets::{Set, Solved};
use ir::kernel::Space;

use super::value::{Scope, Value};
use super::{Doubts, Gap, Prover, doubt, iterations};
use crate::model::{CellAccess, Instance, data_in};

/// A write of each kernel, in the same loops and iterations, though maybe not by the same statement.
pub type WritePair<'a> = [&'a CellAccess; 2];

impl<'a> Prover<'_, 'a> {
    /// The writes of a variable in pairs, if it cannot be followed and they can be paired.
    pub(super) fn write_pairs(&self, variable: &Name) -> Solved<Option<Vec<WritePair<'a>>>> {
        let models = [0, 1].map(|side| self.model(side));
        let [ours, theirs] = models.map(|model| {
            let mut writes: Vec<&CellAccess> = model.uses(variable).filter(|it| it.is_write).collect();
            writes.dedup_by_key(|it| (it.site, it.number));
            writes
        });
        let is_plain = |it: &&CellAccess| it.space == Space::Global && it.ordinal.1.is_none();
        if ours.is_empty()
            || ours.len() != theirs.len()
            || !ours.iter().chain(&theirs).all(is_plain)
            || !self.contrast.is_declared_alike(variable)
        {
            return Ok(None);
        }
        let can_follow = models.iter().all(|model| model.obstacle(variable).is_none())
            && ours.iter().chain(&theirs).all(|it| it.domain == it.extent)
            && (ours[0].radices == theirs[0].radices
                || self.contrast.comparable_cells(ours[0], theirs[0])?.is_some());
        if can_follow {
            return Ok(None);
        }
        let pairs: Vec<WritePair> = ours.into_iter().zip(theirs).map(Into::into).collect();
        let context = Set::from(self.contrast.context.clone());
        for pair in &pairs {
            let [old, new] = [0, 1].map(|side| &models[side].site(pair[side]).statement.inames);
            let [ours, theirs] = [0, 1].map(|side| iterations(models[side], pair[side]).and(&context));
            if old != new || !ours.is_subset(&theirs)? || !theirs.is_subset(&ours)? {
                return Ok(None);
            }
        }
        Ok(Some(pairs))
    }

    pub(super) fn is_unfollowed(&self, variable: &Name) -> bool {
        self.unfollowed.contains_key(variable)
    }

    /// Each write stores what its partner does, at the same element and in the same place among the others.
    pub(super) fn unfollowed_writes(&mut self) -> Solved<Doubts<'a>> {
        let mut doubts = Vec::new();
        for pair in self.unfollowed.values().flatten().copied().collect::<Vec<_>>() {
            let (mut scope, prime) = Scope::of(self.contrast.context.clone().into()).fresh()?;
            let values = [0, 1].map(|side| {
                Value::stored(side, self.model(side), self.model(side).instance(pair[side], prime))
            });
            scope.set = scope.set.and(&values[0].at.set(&iterations(self.model(0), pair[0])));
            scope.shares_bounds = true;
            doubts.extend(self.displaced(&values[0], &values[1], &scope)?);
            doubts.extend(self.unequal_bounds(&values, &scope)?);
            doubts.extend(self.unequal_effects(&values, &scope)?);
        }
        Ok(doubts)
    }

    /// `None` unless one of the two is a load of such an array, and the other cannot be followed either.
    pub(super) fn unequal_unfollowed(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        let read = |value: &Value<'a>| {
            let access = self.accesses(value).next().filter(|it| self.is_unfollowed(&it.variable))?;
            let is_one = self.accesses(value).all(|it| it.variable == access.variable);
            is_one.then(|| Value { at: Instance { access, ..value.at }, ..value.clone() })
        };
        match (read(a), read(b)) {
            (Some(x), Some(y)) => {
                let places = x.load().zip(y.load()).filter(|(ours, theirs)| ours.path == theirs.path);
                let Some((ours, theirs)) = places.filter(|_| x.at.access.variable == y.at.access.variable)
                else {
                    return Ok(Some(doubt(a, b, scope, Gap::Opaque(x.at.access))));
                };
                let displaced = self.displaced(&x, &y, scope)?;
                Ok(Some([displaced, self.unequal_indices([(&x, ours), (&y, theirs)], scope)?].concat()))
            }
            (Some(_), None) => self.with_source_of(a, b, scope),
            (None, Some(_)) => self.with_source_of(b, a, scope),
            (None, None) => Ok(None),
        }
    }

    /// Compares a load that cannot be followed with what the other value comes from.
    fn with_source_of(
        &mut self,
        load: &Value<'a>,
        other: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        if other.is_stored() && other.visits() == 0 {
            return self.unequal(load, &other.unfolded(self.model(other.side)), scope).map(Some);
        }
        if other.load().is_none() {
            return Ok(None);
        }
        self.sources(other, scope, None)?.ok().map(|cases| self.unequal_cases(&cases, load)).transpose()
    }

    /// A doubt if some write comes before one of the two accesses, and its partner does not before the other.
    fn displaced(&self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<Doubts<'a>> {
        let (_, prime) = scope.fresh()?;
        for pair in &self.unfollowed[&a.at.access.variable] {
            let [ours, theirs] = [a, b].map(|it| self.model(it.side).instance(pair[it.side], prime));
            let model = self.model(a.side);
            let runs = iterations(model, ours.access);
            let runs = ours.set(&runs.project_out(&data_in(model.kernel(), &runs))?);
            // With several cases of a subscript, the cell of one says nothing of the others.
            let is_only_case = |it: &Instance| it.access.domain == it.site.domain;
            let meets = match is_only_case(&ours) && is_only_case(&a.at) {
                true => ours.same_cell(&a.at).into(),
                false => Set::universe(),
            };
            let not_before =
                |write: &Instance, access: &Instance| access.before(write).or(&access.simultaneous(write));
            for [one, other] in [
                [ours.before(&a.at), not_before(&theirs, &b.at)],
                [not_before(&ours, &a.at), theirs.before(&b.at)],
            ] {
                if Set::overlap(&[&meets, &one, &other, &runs, &scope.set])? {
                    return Ok(doubt(a, b, scope, Gap::Opaque(a.at.access)));
                }
            }
        }
        Ok(Vec::new())
    }
}
