//! What a load sees: its counterpart's write, an input, or a write that dataflow analysis finds.

use std::rc::Rc;

use base::sets::{Set, Solved};
use ir::kernel::Dtype;
use ir::typed::Place;

use super::counters::apart;
use super::value::{Scope, Shape, Value};
use super::{Doubts, Gap, Prover, doubt};
use crate::flow::{Conditional, Flow, last_writes};
use crate::model::primes::WRITER;
use crate::model::{CellAccess, Instance, Operator, data_in, unequal};

/// A value case by case, or the access that keeps it from being followed.
pub type Sources<'a> = Result<Vec<(Value<'a>, Scope<'a>)>, &'a CellAccess>;

impl<'a> Prover<'_, 'a> {
    /// At least one of the two is a load.
    pub(super) fn unequal_loads(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        if let (Some(ours), Some(theirs)) = (a.load(), b.load()) {
            if scope.has_hole([(a, ours), (b, theirs)]) && ours.path == theirs.path {
                return Ok(Vec::new());
            }
            if let Some([x, y]) = self.as_twins(a, b, scope)? {
                return self.unequal_indices([(&x, ours), (&y, theirs)], scope);
            }
            if let Some(doubts) = self.unequal_rescaled(a, b, scope)? {
                return Ok(doubts);
            }
            let rounding = self.rounding;
            match self.unequal_folds(a, b, scope)? {
                Some(doubts) if doubts.is_empty() || self.approach.guide.is_none() => return Ok(doubts),
                _ => self.rounding = rounding,
            }
        }
        if [a, b].iter().any(|it| it.load().is_some_and(|place| self.is_in_parts(it, place))) {
            let members =
                if let Dtype::Struct(record) = &a.dtype { record.fields.len() } else { a.dtype.lanes() };
            let mut doubts = Vec::new();
            for at in 0..members {
                doubts.extend(self.unequal(&a.field(at), &b.field(at), scope)?);
            }
            return Ok(doubts);
        }
        if [a, b].iter().any(|it| self.accesses(it).any(|it| self.approach.waived.contains(&&it.variable))) {
            return Ok(Vec::new());
        }
        if let Some(doubts) = self.unequal_unfollowed(a, b, scope)? {
            return Ok(doubts);
        }
        let (load, other) = if a.load().is_some() { (a, b) } else { (b, a) };
        match self.sources(load, scope, None)? {
            Ok(cases) => self.unequal_cases(&cases, other),
            Err(access) => Ok(doubt(a, b, scope, Gap::Opaque(access))),
        }
    }

    /// The accesses that a value may be, if it is a load.
    pub(super) fn accesses(&self, load: &Value) -> impl Iterator<Item = &'a CellAccess> + use<'a> {
        let of = |place| self.model(load.side).accesses_of(load.at.access.site, place);
        load.load().map(of).unwrap_or_default().into_iter()
    }

    /// Whether it is a whole struct or vector whose fields are written one by one.
    fn is_in_parts(&self, load: &Value, place: &Place) -> bool {
        place.path.is_empty() && self.accesses(load).any(|access| access.ordinal.1.is_some())
    }

    /// The two at their accesses, if they are corresponding loads of a settled variable.
    fn as_twins(&self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<Option<[Value<'a>; 2]>> {
        let [ours, theirs] = [a, b].map(|it| self.accesses(it).collect::<Vec<_>>());
        let is_twin = |x: &&CellAccess| {
            theirs.iter().any(|y| (x.variable, x.ordinal, x.is_write) == (y.variable, y.ordinal, y.is_write))
        };
        // Which of several subscripts a load is does not matter if they are all evaluated together.
        let are_twins = a.side != b.side
            && ours.iter().all(|it| self.is_settled(&it.variable))
            && if subscripts(&ours).len() == 1 && subscripts(&theirs).len() == 1 {
                ours.iter().any(is_twin)
            } else {
                ours.len() == theirs.len() && ours.iter().all(is_twin)
            }
            && a.load().map(|it| &it.path) == b.load().map(|it| &it.path);
        // If the cell is known in some cases only, its indices are compared in all.
        let least_known = |all: &[&'a CellAccess]| all.iter().copied().min_by_key(|it| it.has_known_cell());
        let Some((x, y)) = least_known(&ours).zip(least_known(&theirs)).filter(|_| are_twins) else {
            return Ok(None);
        };
        let at = |value: &Value<'a>, access| Value { at: Instance { access, ..value.at }, ..value.clone() };
        Ok(self.are_tied(a, b, scope)?.then(|| [at(a, x), at(b, y)]))
    }

    pub(super) fn are_tied(&self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<bool> {
        Ok(scope.ties.contains(&[a.frame(), b.frame()])
            || (self.may_pair([&a.at, &b.at])
                && scope.set.is_subset(&self.pairing([&a.at, &b.at]).into())?))
    }

    /// What a load sees. With an operator, that is the last write which is no update with it.
    pub(super) fn sources(
        &mut self,
        load: &Value<'a>,
        scope: &Scope<'a>,
        past: Option<Operator>,
    ) -> Solved<Sources<'a>> {
        let Some(place) = load.load() else { return Ok(Ok(vec![(load.clone(), scope.clone())])) };
        let accesses: Vec<&CellAccess> = self.accesses(load).collect();
        let (mut cases, mut left) = (Vec::new(), scope.clone());
        if accesses.is_empty() || self.is_in_parts(load, place) {
            return Ok(Err(load.at.access));
        }
        // A load is evaluated only where one of its subscripts is, so the rest of the scope does not matter.
        let subscripts = subscripts(&accesses);
        for (at, subscript) in subscripts.iter().enumerate() {
            for &access in *subscript {
                let read = Instance { access, ..load.at };
                if let Err(obstacle) = self.follow(load, read, &left, past, &mut cases)? {
                    return Ok(Err(obstacle));
                }
            }
            if at + 1 < subscripts.len() {
                let done = subscript.iter().fold(Set::empty(), |all, it| all.or(&load.at.set(&it.domain)));
                left.set = left.set.subtract(&done)?;
            }
        }
        Ok(Ok(cases))
    }

    fn follow(
        &mut self,
        load: &Value<'a>,
        read: Instance<'a>,
        scope: &Scope<'a>,
        past: Option<Operator>,
        cases: &mut Vec<(Value<'a>, Scope<'a>)>,
    ) -> Solved<Result<(), &'a CellAccess>> {
        let (model, access) = (self.model(load.side), read.access);
        let (Some(place), reads) = (load.load(), [&load.reads[..], &[read]].concat()) else {
            return Ok(Err(access));
        };
        let first = if model.is_scratch(access) { Shape::Unwritten } else { Shape::Input(place.clone()) };
        let unwritten = Value { at: read, shape: first, reads, ..load.clone() };
        if self.contrast.is_never_written(&access.variable) {
            let is_everywhere = access.domain == read.site.domain;
            let scope =
                if is_everywhere { Some(scope.clone()) } else { scope.within(&read.set(&access.domain))? };
            cases.extend(scope.map(|scope| (unwritten, scope)));
            return Ok(Ok(()));
        }
        self.want(&access.variable);
        let is_hidden = self.contrast.is_folded(&access.variable) && self.approach.guide.is_none();
        if let Some(obstacle) = model
            .obstacle(&access.variable)
            .or((is_hidden || self.is_settled(&access.variable) || self.is_unfollowed(&access.variable))
                .then_some(access))
        {
            return Ok(Err(obstacle));
        }
        let Some(flows) = self.flows(load.side, access, past)? else { return Ok(Err(access)) };
        for flow in flows.iter() {
            if !self.may_share_bounds(load, &flow.pairs, scope) {
                return Ok(Err(access));
            }
            let Some(write) = flow.write else {
                cases.extend(scope.within(&read.set(&flow.pairs))?.map(|scope| (unwritten.clone(), scope)));
                continue;
            };
            let (site, target) = (model.site(write), &model.store(write).0);
            let Some(path) = place.path.strip_prefix(&target.path[..]) else { return Ok(Err(write)) };
            // A write of the reader's own iteration needs no variables of its own.
            let is_alongside = flow.is_near
                && site.place.shared(&read.site.place).len() == site.place.loops.len()
                && site.statement.inames.iter().all(|it| read.site.statement.inames.contains(it))
                && site.statement.inames.len() == site.place.loops.len() + site.place.axes().count();
            let (scope, prime) = if is_alongside { (scope.clone(), read.prime) } else { scope.fresh()? };
            let at = model.instance(write, prime);
            let (shape, is_near) = (Shape::Stored(path.to_vec()), load.is_near && flow.is_near);
            let scope = scope.within(&at.in_place_of(WRITER, &read.set(&flow.pairs)))?;
            cases.extend(scope.map(|scope| (Value { at, shape, is_near, ..unwritten.clone() }, scope)));
        }
        Ok(Ok(()))
    }

    pub(super) fn flows(
        &mut self,
        side: usize,
        read: &'a CellAccess,
        past: Option<Operator>,
    ) -> Solved<Option<Rc<[Flow<'a>]>>> {
        let key = (std::ptr::from_ref(read), past);
        if let Some(known) = self.flows.get(&key) {
            return Ok(known.clone());
        }
        let counts = |write: &CellAccess| past.is_none() || write.update != past;
        let found =
            last_writes(self.model(side), read, Conditional::Rewrites, &counts, &self.contrast.context)?;
        Ok(self.flows.entry(key).or_insert(found.map(Rc::from)).clone())
    }

    /// A loop bound that is loaded from memory is one variable in the sets of both kernels. That is right within
    /// corresponding iterations, once the statements that set it are claimed to be equal.
    pub(super) fn may_share_bounds(&mut self, load: &Value<'a>, set: &Set, scope: &Scope<'a>) -> bool {
        let mut bounds = data_in(self.model(load.side).kernel(), set);
        bounds.retain(|name| *name == name.bare() && self.model(load.side).is_written(name));
        bounds.is_empty()
            || (load.is_near && scope.shares_bounds && bounds.iter().all(|it| self.claim_setter(it)))
    }

    /// A value as far as it can be followed without passing a statement twice: an operation, where that can be.
    pub(super) fn opened(
        &mut self,
        value: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Vec<(Value<'a>, Scope<'a>)>> {
        let cases = match &value.shape {
            Shape::Stored(_) if value.visits() == 0 => {
                vec![(value.unfolded(self.model(value.side)), scope.clone())]
            }
            Shape::Term(_)
                if value.load().is_some()
                    && let Ok(cases) = self.sources(value, scope, None)? =>
            {
                cases
            }
            _ => return Ok(vec![(value.clone(), scope.clone())]),
        };
        let mut found = Vec::new();
        for (value, scope) in cases {
            found.extend(self.opened(&value, &scope)?);
        }
        Ok(found)
    }

    pub(super) fn unequal_inputs(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        let (Shape::Input(ours), Shape::Input(theirs)) = (&a.shape, &b.shape) else {
            return Ok(doubt(a, b, scope, Gap::Operations));
        };
        let (x, y) = (a.at.access, b.at.access);
        let [p, q] = [a, b].map(|it| self.model(it.side).holder(&it.at.access.variable));
        let [p, q] = [p, q].map(|it| {
            it.and_then(|it| Some((it.table()?, it.axes.iter().map(|it| &it.length).collect::<Vec<_>>())))
        });
        if p != q
            || (p.is_none() && x.variable != y.variable)
            || (x.rank - x.radices.len(), &ours.path) != (y.rank - y.radices.len(), &theirs.path)
        {
            return Ok(self.by_constants(a, b, scope)?.unwrap_or_else(|| doubt(a, b, scope, Gap::Sources)));
        }
        let Some([p, q]) = self.known_cells(x, y)? else {
            return self.unequal_indices([(a, ours), (b, theirs)], scope);
        };
        let indices = p[..p.len() + x.rank - x.cell.len()].iter().flatten().zip(q.iter().flatten());
        apart(a, b, scope, &unequal(indices.map(|(p, q)| (a.at.aff(p), b.at.aff(q)))), Gap::Sources)
    }

    /// A kernel that reads what nothing has written has no meaning there. That is news only if it does so whatever
    /// the data, at sizes that leave no loop empty.
    pub(super) fn unequal_unwritten(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        if let Some(doubts) = self.by_branches(a, b, scope)? {
            return Ok(doubts);
        }
        match (&a.shape, &b.shape) {
            (Shape::Unwritten, Shape::Unwritten) => Ok(Vec::new()),
            (Shape::Unwritten, _) if self.approach.refines && a.side < b.side => match scope.facts.is_empty()
            {
                true => apart(a, b, scope, &self.model(0).sizes_from(1).into(), Gap::Sources),
                false => Ok(Vec::new()),
            },
            (Shape::Stored(_), _) | (_, Shape::Stored(_)) => self.unequal_stored(a, b, scope),
            _ => Ok(doubt(a, b, scope, Gap::Sources)),
        }
    }
}

/// Accesses by their subscripts, without those that are evaluated just where the one before is.
fn subscripts<'s, 'a>(accesses: &'s [&'a CellAccess]) -> Vec<&'s [&'a CellAccess]> {
    let mut subscripts: Vec<&[&CellAccess]> = accesses.chunk_by(|a, b| a.number == b.number).collect();
    subscripts.dedup_by(|a, b| a.iter().map(|it| &it.domain).eq(b.iter().map(|it| &it.domain)));
    subscripts
}
