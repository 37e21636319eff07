//! Proving that two kernels give each argument the same value, as a term over their inputs.
//!
//! A proof is a set of *claims*, each that two statements store equal values in iterations that some relation
//! pairs. A claim is checked by comparing the two statements' terms down to their loads, and following each load to
//! the write that it sees. That write is covered by a claim, or else is looked through. It has run earlier, so the
//! claims hold together by induction on the order of execution. Where a relation comes from does not matter, since a
//! wrong one can only fail.
//!
//! A variable is *settled* if its accesses correspond, touch the same cells and keep their dependences. Loads that
//! correspond then see writes that correspond, and need not be followed. That is far cheaper, and also serves where
//! an index depends on data.

mod branches;
mod cancel;
mod claims;
mod constants;
mod counters;
mod folds;
mod loads;
mod recurrence;
mod rescaling;
mod sums;
mod terms;
mod unfollowed;
mod value;

use std::collections::BTreeMap;
use std::rc::Rc;

use base::Name;
use base::sets::{Point, Set, Solved};
use base::sorting::Sorting;
use ir::kernel::{Dtype, ReduceOp, Role};
use ir::typed::{Index, Place, Term, TermKind};
use rustc_hash::FxHashMap;

use self::claims::Claims;
use self::unfollowed::WritePair;
use self::value::Scope;
use crate::compare::Contrast;
use crate::flow::Flow;
use crate::model::{CellAccess, Instance, Model, Operator};

pub use self::value::{Shape, Value};

/// Which floating-point sums and products may be regrouped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Licence {
    /// Those of reductions and atomic updates.
    Declared,
    Any,
    /// Any, by a step that takes factors out of a sum. A product may then move between floats of different sizes.
    Factors,
    /// Any, by a step that sums exponentials while their maximum is still being found.
    Rescaling,
}

/// Why a proof holds only up to rounding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Reduction,
    /// The updates of this variable.
    Atomic(Name),
    Algebra,
    /// A minimum or maximum of floats has become a reduction, which starts from an infinity.
    Extreme,
    /// A sum of exponentials is rescaled as their maximum grows.
    Rescaling,
    /// A sum has moved to a matrix unit, or from one.
    Unit,
}

/// What runs of the two kernels show. It steers the guessing of relations, and proves nothing.
pub trait Guide {
    /// Whether the two writes surely store different values in the iterations that `point` gives them.
    fn differ(&self, writes: [&Instance; 2], point: &Point) -> bool;
}

/// How to go about one proof.
pub struct Approach<'c> {
    /// The variables that are not taken as settled.
    pub open: Vec<Name>,
    /// The variables that race, and so have no values to compare.
    pub waived: &'c [&'c Name],
    pub licence: Licence,
    /// The second kernel may give a value to what the first leaves unwritten.
    pub refines: bool,
    /// With none, only iterations with equal origins are paired, and no algebra is tried.
    pub guide: Option<&'c dyn Guide>,
}

/// Two values that are not proved equal.
#[derive(Clone)]
pub struct Doubt<'a> {
    pub values: [Value<'a>; 2],
    /// Where, in terms of the sizes and of the iterations that led to them.
    pub set: Set,
    pub gap: Gap<'a>,
}

#[derive(Clone, Copy)]
pub enum Gap<'a> {
    /// They come from other writes, or other elements of the input.
    Sources,
    Operations,
    /// The terms of a reduction whose order matters come in another.
    Order(ReduceOp),
    /// This access cannot be followed.
    Opaque(&'a CellAccess),
}

pub type Doubts<'a> = Vec<Doubt<'a>>;

/// The flows into an access from all writes, or from those that are no updates with some operator.
type FlowKey = (*const CellAccess, Option<Operator>);

pub struct Prover<'c, 'a> {
    contrast: &'c Contrast<'a>,
    approach: Approach<'c>,
    claims: Claims<'a>,
    flows: FxHashMap<FlowKey, Option<Rc<[Flow<'a>]>>>,
    /// The settled variables that the next try follows.
    wanted: Vec<Name>,
    /// The variables that are neither settled nor followed.
    unfollowed: BTreeMap<Name, Vec<WritePair<'a>>>,
    depth: usize,
    pub rounding: Option<Rounding>,
}

impl<'c, 'a> Prover<'c, 'a> {
    pub fn new(contrast: &'c Contrast<'a>, approach: Approach<'c>) -> Self {
        let (claims, flows, wanted, unfollowed) = Default::default();
        Self { contrast, approach, claims, flows, wanted, unfollowed, depth: 0, rounding: None }
    }

    /// What keeps the kernels from being proved equal. With a guide it learns from that, and [`Self::may_retry`]
    /// says whether another try could end otherwise.
    pub fn doubts(&mut self) -> Solved<Doubts<'a>> {
        let mut wanted = std::mem::take(&mut self.wanted);
        // To follow the temporaries is often enough, and far cheaper.
        let is_temporary = |name: &Name| self.model(0).holder(name).is_none_or(|it| it.temporary().is_some());
        if wanted.iter().any(is_temporary) {
            wanted.retain(is_temporary);
        }
        self.approach.open.extend(wanted);
        self.rounding = None;
        self.claims.restart();
        for variable in self.approach.open.clone() {
            if !self.approach.waived.contains(&&variable) && !self.is_unfollowed(&variable) {
                let pairs = self.write_pairs(&variable)?;
                self.unfollowed.extend(pairs.map(|pairs| (variable, pairs)));
            }
        }
        let mut doubts = self.paired_writes()?;
        doubts.extend(inhabited(self.unfollowed_writes()?)?);
        doubts.extend(inhabited(self.outputs()?)?);
        if doubts.is_empty() || self.approach.guide.is_none() {
            doubts.extend(self.check_claims()?);
        }
        Ok(doubts)
    }

    /// Goes on with a guide, and with what it has found out so far.
    pub fn guided_by(&mut self, guide: &'c dyn Guide) {
        (self.approach.guide, self.claims) = (Some(guide), Claims::default());
    }

    pub fn may_retry(&self) -> bool {
        self.claims.has_withdrawn || !self.wanted.is_empty()
    }

    /// Notes that to settle this variable has not been enough.
    fn want(&mut self, variable: &Name) {
        let can_follow = (0..2).all(|side| self.model(side).obstacle(variable).is_none());
        if self.is_settled(variable) && !self.wanted.contains(variable) && can_follow {
            self.wanted.push(*variable);
        }
    }

    fn model(&self, side: usize) -> &'a Model {
        [self.contrast.before, self.contrast.after][side]
    }

    pub fn is_settled(&self, variable: &Name) -> bool {
        !self.approach.open.contains(variable) && !self.contrast.is_folded(variable)
    }

    /// Each statement that writes a settled variable runs when its counterpart does, and stores the same. A first try
    /// asks that of the script's other statements too: a run can fail on a value that no output uses.
    fn paired_writes(&mut self) -> Solved<Doubts<'a>> {
        let (before, after) = (self.contrast.before, self.contrast.after);
        let mut doubts = Vec::new();
        let mut writes: Vec<&CellAccess> = before.accesses.iter().filter(|it| it.is_write).collect();
        writes.retain(|it| {
            !self.contrast.is_folded(&it.variable)
                && !self.approach.waived.contains(&&it.variable)
                && !self.is_unfollowed(&it.variable)
        });
        // One case stands for a subscript. If any has an unknown cell, the indices must be compared.
        writes.order_by_key(|it| (it.site, it.number, it.has_known_cell()));
        writes.dedup_by_key(|it| (it.site, it.number));
        for old in writes {
            let (site, is_settled) = (before.site(old), self.is_settled(&old.variable));
            let is_asked = self.approach.guide.is_none()
                && self.approach.refines
                && site.statement.role != Role::Staging;
            let twin = self.contrast.twins(old).min_by_key(|it| it.has_known_cell());
            // A step that moves the statement's own reads of its target leaves the write with no twin.
            let own = self.contrast.statement_twins(old).first();
            let own =
                own.filter(|it| site.effect.stores.len() == 1 && it.variable == old.variable && !is_settled);
            let Some(new) = twin.or(own).filter(|_| is_settled || is_asked) else { continue };
            if !is_settled && !site.is_conditional {
                self.claim_by_origins([old, new]);
                continue;
            }
            let (scope, [a, b]) = self.paired([old, new])?;
            let values = [Value::stored(0, before, a), Value::stored(1, after, b)];
            let found = inhabited(
                [self.unequal_bounds(&values, &scope)?, self.unequal_effects(&values, &scope)?].concat(),
            )?;
            if !found.is_empty() {
                self.want(&old.variable);
            }
            doubts.extend(found);
        }
        Ok(doubts)
    }

    /// Each element of an argument that is not settled ends with the same value.
    fn outputs(&mut self) -> Solved<Doubts<'a>> {
        let (mut doubts, mut seen) = (Vec::new(), Vec::new());
        for side in 0..2 {
            let model = self.model(side);
            for output in model.accesses.iter().filter(|it| model.site(it).is_output()) {
                let name = &output.variable;
                let is_written = (0..2).any(|side| self.model(side).is_written(name));
                if !is_written
                    || self.is_settled(name)
                    || self.is_unfollowed(name)
                    || self.approach.waived.contains(&name)
                    || seen.contains(&name)
                {
                    continue;
                }
                seen.push(name);
                let (scope, prime) = Scope::of(self.contrast.context.clone().into()).fresh()?;
                let element = |side: usize| {
                    let model = self.model(side);
                    let own = model
                        .accesses
                        .iter()
                        .rfind(|it| model.site(it).is_output() && it.variable == *name)?;
                    let load = TermKind::Load(place_of(model, own));
                    Some(Value::new(
                        side,
                        model.instance(own, prime),
                        Term::new(load, dtype_of(model, own)?, own.expr.span),
                    ))
                };
                match [element(0), element(1)] {
                    [Some(a), Some(b)] if !self.contrast.has_same_radices(a.at.access, b.at.access)? => {
                        doubts.extend(doubt(&a, &b, &scope, Gap::Operations));
                    }
                    [Some(a), Some(b)] => doubts.extend(self.unequal(&a, &b, &scope)?),
                    // A kernel that lacks an argument leaves it as it was.
                    [Some(only), None] | [None, Some(only)] => {
                        let cases = self
                            .sources(&only, &scope, None)?
                            .unwrap_or_else(|_| vec![(only.clone(), scope)]);
                        let written = cases.iter().filter(|(it, _)| !matches!(it.shape, Shape::Input(_)));
                        doubts.extend(written.flat_map(|(it, scope)| doubt(it, it, scope, Gap::Operations)));
                    }
                    [None, None] => {}
                }
            }
        }
        Ok(doubts)
    }

    /// Whether two sites' iterations are paired by their origins, as the settling of a variable supposes.
    fn may_pair(&self, [old, new]: [&Instance; 2]) -> bool {
        self.contrast.counterpart(old.access.site) == Some(new.access.site)
    }
}

fn doubt<'a>(a: &Value<'a>, b: &Value<'a>, scope: &Scope, gap: Gap<'a>) -> Doubts<'a> {
    vec![Doubt { values: [a.clone(), b.clone()], set: scope.set.clone(), gap }]
}

fn inhabited(doubts: Doubts) -> Solved<Doubts> {
    let pruned = doubts.into_iter().map(|doubt| Ok(Doubt { set: doubt.set.pruned()?, ..doubt }));
    pruned
        .filter(|doubt: &Solved<Doubt>| !doubt.as_ref().is_ok_and(|it| it.set.pieces().is_empty()))
        .collect()
}

/// The place of an access that no term holds: an output, or a loop bound.
fn place_of(model: &Model, access: &CellAccess) -> Place {
    let name = model.holder(&access.variable).map_or(access.variable, |holder| holder.name);
    Place { written: Some(access.expr.clone()), ..Place::new(name, Index::Axes(Vec::new())) }
}

fn dtype_of(model: &Model, access: &CellAccess) -> Option<Dtype> {
    model.holder(&access.variable)?.dtype.clone()
}

/// The iterations in which a site's affine predicates hold.
fn iterations(model: &Model, write: &CellAccess) -> Set {
    let site = model.site(write);
    if site.effect.predicates.is_empty() {
        return site.domain.clone();
    }
    let cases = model.accesses_at(write.site).iter().filter(|it| it.number == write.number);
    cases.fold(Set::empty(), |all, case| all.or(&case.domain))
}
