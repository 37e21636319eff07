//! The claims that two statements store equal values, and the guessing of which iterations do.

use base::sets::{Aff, Basic, Constraint, Lattice, Set, Solved};
use base::{Name, Prime};
use ir::kernel::{Dtype, Role};
use ir::typed::{Term, TermKind};
use rustc_hash::FxHashMap;

use super::value::{Scope, Shape, Value};
use super::{Doubt, Doubts, Gap, Prover, doubt, dtype_of, inhabited, iterations, place_of};
use crate::model::primes::{FIRST, FIRST_TWIN};
use crate::model::{CellAccess, Instance, data_in};

/// The most guesses for one pair of statements, and how often each is narrowed before it is given up.
const MAX_GUESSES: usize = 8;
const MAX_NARROWINGS: usize = 3;
/// How often one copy is looked through on the way to a value, as along a shift register.
const MAX_COPIES: usize = 8;
const MAX_UNROLLED: usize = 32;
/// Sizes and counters from here up, where they can be, so that two values do not agree by being first.
const ORDINARY: [i64; 2] = [5, 2];

#[derive(Default)]
pub struct Claims<'a> {
    all: Vec<Claim<'a>>,
    /// Their indices, by the site and the subscript of each write.
    by_writes: FxHashMap<[(usize, usize); 2], Vec<usize>>,
    /// Those that the proof uses, and that have not been checked since they last grew.
    unchecked: Vec<usize>,
    pub has_withdrawn: bool,
}

struct Claim<'a> {
    writes: [&'a CellAccess; 2],
    /// Over the sizes and the two iterations, under [`FIRST`] and [`FIRST_TWIN`]. With none, origins pair them.
    guess: Option<Lattice>,
    /// Where it has failed.
    exceptions: Vec<Set>,
    is_withdrawn: bool,
    is_used: bool,
}

impl<'a> Claims<'a> {
    pub fn restart(&mut self) {
        self.all.iter_mut().for_each(|claim| claim.is_used = false);
        (self.unchecked, self.has_withdrawn) = (Vec::new(), false);
    }

    fn about(&self, writes: [&CellAccess; 2]) -> Vec<usize> {
        self.by_writes.get(&writes.map(|it| (it.site, it.number))).cloned().unwrap_or_default()
    }

    fn add(&mut self, writes: [&'a CellAccess; 2], guess: Option<Lattice>) -> usize {
        self.by_writes.entry(writes.map(|it| (it.site, it.number))).or_default().push(self.all.len());
        self.all.push(Claim { writes, guess, exceptions: Vec::new(), is_withdrawn: false, is_used: false });
        self.all.len() - 1
    }

    fn by_origins(&mut self, writes: [&'a CellAccess; 2]) -> Option<usize> {
        let known = self.about(writes).into_iter().find(|&at| self.all[at].guess.is_none());
        Some(known.unwrap_or_else(|| self.add(writes, None))).filter(|&at| !self.all[at].is_withdrawn)
    }

    fn rely_on(&mut self, at: usize) {
        if !std::mem::replace(&mut self.all[at].is_used, true) && !self.unchecked.contains(&at) {
            self.unchecked.push(at);
        }
    }
}

impl<'a> Prover<'_, 'a> {
    /// At least one of the two is what a write has stored.
    pub(super) fn unequal_stored(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        let is_passed = |it: &Value| it.is_stored() && it.visits() == 0 && self.is_transparent(it, scope);
        // What one copy loads in both kernels may be settled, and then cannot be followed in either alone.
        if a.side != b.side && is_passed(a) && is_passed(b) && self.may_pair([&a.at, &b.at]) {
            return self.unequal(&a.unfolded(self.model(a.side)), &b.unfolded(self.model(b.side)), scope);
        }
        for (value, other) in [(a, b), (b, a)] {
            if is_passed(value) {
                return self.unequal(&value.unfolded(self.model(value.side)), other, scope);
            }
        }
        let mut scope = scope.clone();
        if let (Shape::Stored(ours), Shape::Stored(theirs)) = (&a.shape, &b.shape) {
            let is_worth_opening = ours == theirs && self.cover(a, b, &mut scope)?;
            if scope.set.pieces().is_empty() {
                return Ok(Vec::new());
            }
            if ours == theirs && !is_worth_opening {
                return Ok(doubt(a, b, &scope, Gap::Sources));
            }
        }
        let (value, other) = if a.is_stored() { (a, b) } else { (b, a) };
        let limit = match other.kind() {
            _ if self.approach.guide.is_none() || value.is_conditional() => 1,
            _ if self.is_copy(value) => MAX_COPIES,
            // Each unfolding uses up an operation of the other, as where a loop has been unrolled into one sum.
            Some(TermKind::Binary(..) | TermKind::Math(..)) => MAX_UNROLLED,
            _ => 1,
        };
        if value.visits() > limit {
            return Ok(doubt(a, b, &scope, Gap::Sources));
        }
        let doubts = self.unequal(&value.unfolded(self.model(value.side)), other, &scope)?;
        // That they come from different places says more than where their terms part.
        let gap = |inner: Gap<'a>| if other.term().is_none() { Gap::Sources } else { inner };
        Ok(doubts
            .into_iter()
            .map(|it| Doubt { values: [a.clone(), b.clone()], gap: gap(it.gap), ..it })
            .collect())
    }

    /// Whether a statement is looked through the first time that it is met, and no claim is made of it.
    fn is_transparent(&self, stored: &Value, scope: &Scope) -> bool {
        let (site, value) = (stored.at.site, &self.model(stored.side).store(stored.at.access).1);
        // What is known may settle a write's condition. What it would leave in place may then be of no use, and differ.
        let is_partial = stored.is_conditional()
            && !scope.facts.is_empty()
            && self.model(stored.side).is_scratch(stored.at.access);
        match self.approach.guide {
            _ if is_partial || site.statement.role == Role::Staging && self.is_copy(stored) => true,
            // A run cannot tell which truth values are equal by chance.
            Some(_) => {
                !stored.is_conditional()
                    && (self.is_copy(stored) || !value.has_load() || value.dtype == Dtype::BOOL)
            }
            // A step that changes what a precomputation writes may also change what its iterations stand for.
            None => {
                site.statement.role == Role::Staging
                    || self.model(1 - stored.side).sites_of(site.root()).is_empty()
            }
        }
    }

    pub(super) fn is_copy(&self, stored: &Value) -> bool {
        let (_, value) = self.model(stored.side).store(stored.at.access);
        !stored.is_conditional() && matches!(value.kind(), TermKind::Load(_))
    }

    /// Takes from the scope what claims cover, and says whether the two may be equal in the rest.
    fn cover(&mut self, a: &Value<'a>, b: &Value<'a>, scope: &mut Scope<'a>) -> Solved<bool> {
        let (ends, writes) = ([&a.at, &b.at], [a.at.access, b.at.access]);
        let is_guided = self.approach.guide.is_some();
        if a.side == b.side {
            if (writes[0].site, writes[0].number) == (writes[1].site, writes[1].number) {
                scope.set = scope.set.subtract(&a.at.agree(&b.at, &a.at.site.statement.inames).into())?;
            }
            return Ok(is_guided && a.visits() + b.visits() == 0);
        }
        if self.may_pair(ends) && writes[0].ordinal.1 == writes[1].ordinal.1 {
            let pairing = Set::from(self.pairing(ends));
            // Kernels that share no steps may share some names of counters.
            let is_whole = self.approach.refines
                || ends.iter().all(|it| it.site.point.len() == a.at.coordinates(&b.at).len());
            let is_likely = is_whole
                && (!is_guided || (scope.set.is_subset(&pairing)? && !self.differ(ends, &scope.set)?));
            if is_likely && self.claim_by_origins(writes) {
                scope.set = scope.set.subtract(&pairing)?;
            }
        }
        if !is_guided || writes.iter().any(|write| write.domain != write.extent) {
            return Ok(is_guided);
        }
        let mut rest = Set::empty();
        for piece in scope.set.pieces() {
            let uncovered = self.uncovered(ends, piece.clone().into())?;
            if uncovered.pieces().is_empty() {
                continue;
            }
            if self.differ(ends, &uncovered)? {
                // A run takes no notice of what is supposed of the data.
                return Ok(!scope.facts.is_empty());
            }
            self.guess(ends, &uncovered)?;
            rest = rest.or(&self.uncovered(ends, uncovered)?);
        }
        scope.set = rest;
        Ok(true)
    }

    /// The part of a set that no guess covers.
    fn uncovered(&mut self, ends: [&Instance<'a>; 2], mut set: Set) -> Solved<Set> {
        let actual = |name: &Name| match name.prime() {
            FIRST => name.bare().primed(ends[0].prime),
            FIRST_TWIN => name.bare().primed(ends[1].prime),
            _ => *name,
        };
        for at in self.claims.about(ends.map(|it| it.access)) {
            let claim = &self.claims.all[at];
            let Some(guess) = claim.guess.as_ref().filter(|_| !claim.is_withdrawn) else { continue };
            let lattice = Set::from(guess.constraints()).renamed(&actual);
            let (exceptions, is_whole) = (claim.exceptions.iter(), set.is_subset(&lattice)?);
            if !is_whole && !Set::overlap(&[&set, &lattice])? {
                continue;
            }
            let mut rest = if is_whole { Set::empty() } else { set.subtract(&lattice)? };
            for exception in exceptions {
                rest = rest.or(&Set::intersection(&[&set, &lattice, &exception.renamed(&actual)])?);
            }
            self.claims.rely_on(at);
            set = rest;
        }
        Ok(set)
    }

    /// Widens a guess to the affine hull of itself and of these pairs, or makes a new one.
    fn guess(&mut self, ends: [&Instance<'a>; 2], pairs: &Set) -> Solved<()> {
        let writes = ends.map(|it| it.access);
        let named = self.named(writes);
        let equal = |side: usize| ends[side].agree(&named[side], &ends[side].site.statement.inames);
        let pairs = pairs.and(&equal(0).and(&equal(1)).into());
        let known = self.claims.about(writes);
        if known.len() >= MAX_GUESSES {
            return Ok(());
        }
        for at in known {
            let Claim { guess: Some(old), is_withdrawn, exceptions, .. } = &self.claims.all[at] else {
                continue;
            };
            if *is_withdrawn || !exceptions.is_empty() {
                // What has failed is not guessed again.
                if pairs.is_subset(&old.constraints().into())? {
                    return Ok(());
                }
                if *is_withdrawn {
                    continue;
                }
            }
            let mut wider = old.clone();
            wider.cover(&pairs)?;
            if !self.differ(
                [&named[0], &named[1]],
                &self.claimed(writes, &wider).subtract(&old.constraints().into())?,
            )? {
                let claim = &mut self.claims.all[at];
                (claim.guess, claim.is_used) = (Some(wider), false);
                return Ok(());
            }
        }
        let mut guess = Lattice::new([self.contrast.sizes(), named[0].vars(), named[1].vars()].concat());
        guess.cover(&pairs)?;
        self.claims.add(writes, Some(guess));
        Ok(())
    }

    fn named(&self, writes: [&'a CellAccess; 2]) -> [Instance<'a>; 2] {
        [self.model(0).instance(writes[0], FIRST), self.model(1).instance(writes[1], FIRST_TWIN)]
    }

    /// The pairs of iterations that a guess is about.
    fn claimed(&self, writes: [&'a CellAccess; 2], guess: &Lattice) -> Set {
        let named = self.named(writes);
        let [ours, theirs] = [0, 1].map(|side| named[side].set(&iterations(self.model(side), writes[side])));
        ours.and(&theirs).and(&guess.constraints().and(&self.contrast.context).into())
    }

    /// Whether runs show that the two differ, at an ordinary point of the set.
    fn differ(&self, ends: [&Instance<'a>; 2], set: &Set) -> Solved<bool> {
        let (sizes, counters) = (self.contrast.sizes(), ends[0].vars());
        let mut set = set.clone();
        for (names, least) in [&sizes, &counters].into_iter().zip(ORDINARY) {
            for (rank, name) in (0..).zip(names) {
                // Counters that are equal would hide a transposition.
                let narrower = set.clone().with(Constraint::ge(Aff::var(name), least + rank % 3));
                set = Some(narrower.pruned()?).filter(|it| !it.pieces().is_empty()).unwrap_or(set);
            }
        }
        let point = set.sample(&[sizes, counters, ends[1].vars()].concat())?;
        Ok(point.zip(self.approach.guide).is_some_and(|(point, guide)| guide.differ(ends, &point)))
    }

    /// Where origins pair two iterations. A statement that a step has left as it was keeps its very iterations, even
    /// if several have one origin.
    pub(super) fn pairing(&self, [old, new]: [&Instance; 2]) -> Basic {
        match self.contrast.has_same_iterations(old.site, new.site) {
            true => old.agree(new, &old.site.statement.inames),
            false => old.same_point(new),
        }
    }

    /// All the iterations of two writes that origins pair.
    pub(super) fn paired(&self, writes: [&'a CellAccess; 2]) -> Solved<(Scope<'a>, [Instance<'a>; 2])> {
        let sites = [0, 1].map(|side| self.model(side).site(writes[side]));
        let (scope, first) = Scope::of(self.contrast.context.clone().into()).fresh()?;
        let (mut scope, second) = if self.contrast.has_same_iterations(sites[0], sites[1]) {
            (scope, first)
        } else {
            scope.fresh()?
        };
        let ends = [self.model(0).instance(writes[0], first), self.model(1).instance(writes[1], second)];
        let [ours, theirs] = [0, 1].map(|side| ends[side].set(&iterations(self.model(side), writes[side])));
        let both = if ours == theirs { ours } else { ours.and(&theirs) };
        scope.set = scope.set.and(&self.pairing([&ends[0], &ends[1]]).into()).and(&both);
        scope.ties.push(ends.map(|it| (it.access.site, it.prime)));
        scope.shares_bounds = true;
        Ok((scope, ends))
    }

    /// Claims that the one statement which sets a loop bound sets it alike in both kernels.
    pub(super) fn claim_setter(&mut self, bound: &Name) -> bool {
        let setters = |side: usize| self.model(side).uses(bound).filter(|it| it.is_write).collect::<Vec<_>>();
        let ([old], [new]) = (&setters(0)[..], &setters(1)[..]) else { return false };
        if self.contrast.counterpart(old.site) != Some(new.site) {
            return false;
        }
        self.is_settled(bound) || self.claim_by_origins([old, new])
    }

    /// Relies on the claim that two writes are equal where their origins are, unless that has failed.
    pub(super) fn claim_by_origins(&mut self, writes: [&'a CellAccess; 2]) -> bool {
        self.claims.by_origins(writes).map(|at| self.claims.rely_on(at)).is_some()
    }

    /// The loop bounds that two statements load from memory are equal.
    pub(super) fn unequal_bounds(
        &mut self,
        values: &[Value<'a>; 2],
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        let bounds = values.each_ref().map(|it| data_in(self.model(it.side).kernel(), &it.at.site.domain));
        let mut doubts = Vec::new();
        for name in bounds[0].iter().chain(bounds[1].iter().filter(|it| !bounds[0].contains(it))) {
            let load = |value: &Value<'a>| {
                let model = self.model(value.side);
                let read = model.accesses_at(value.at.access.site).iter().find(|it| it.variable == *name)?;
                Some(value.with(&Term::new(
                    TermKind::Load(place_of(model, read)),
                    dtype_of(model, read)?,
                    read.expr.span,
                )))
            };
            match values.each_ref().map(load) {
                [Some(a), Some(b)] => doubts.extend(self.unequal(&a, &b, scope)?),
                _ => doubts.extend(doubt(&values[0], &values[1], scope, Gap::Opaque(values[0].at.access))),
            }
        }
        Ok(doubts)
    }

    /// Checks the claims that are relied on, and those that they rely on. The first guess to fail ends it.
    pub(super) fn check_claims(&mut self) -> Solved<Doubts<'a>> {
        let mut doubts = Vec::new();
        while !self.claims.unchecked.is_empty() && !self.claims.has_withdrawn {
            let at = self.claims.unchecked.remove(0);
            let Claim { writes, guess, exceptions, .. } = &self.claims.all[at];
            let (mut scope, mut ends) = self.paired(*writes)?;
            if let Some(guess) = guess {
                let (inner, first) = Scope::of(Set::empty()).fresh()?;
                let (inner, second) = inner.fresh()?;
                let claimed = self.claimed(*writes, guess);
                let claimed = exceptions.iter().try_fold(claimed, |set, it| set.subtract(it))?;
                scope = inner.on(reprimed(&claimed, [FIRST, FIRST_TWIN], [first, second]));
                (ends[0].prime, ends[1].prime) = (first, second);
            }
            let values = [0, 1].map(|side| Value::stored(side, self.model(side), ends[side]));
            let [a, b] = values.each_ref().map(|it| it.unfolded(self.model(it.side)));
            let found =
                inhabited([self.unequal_bounds(&values, &scope)?, self.unequal(&a, &b, &scope)?].concat())?;
            if !found.is_empty() && self.approach.guide.is_some() {
                // The claim may hold once more variables are followed.
                if !self.wanted.is_empty() {
                    return Ok(found);
                }
                let failed = found
                    .iter()
                    .try_fold(Set::empty(), |all, it| scope.shadow(&it.set).map(|it| all.or(&it)))?;
                let claim = &mut self.claims.all[at];
                claim.exceptions.push(reprimed(&failed, ends.map(|it| it.prime), [FIRST, FIRST_TWIN]));
                claim.is_withdrawn = claim.guess.is_none() || claim.exceptions.len() > MAX_NARROWINGS;
                self.claims.has_withdrawn = true;
            }
            doubts.extend(found);
        }
        Ok(doubts)
    }
}

fn reprimed(set: &Set, old: [Prime; 2], new: [Prime; 2]) -> Set {
    set.renamed(&|name| {
        old.iter().position(|it| *it == name.prime()).map_or(*name, |at| name.bare().primed(new[at]))
    })
}
