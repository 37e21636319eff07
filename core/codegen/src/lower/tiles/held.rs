//! Keeps in registers the elements that a nest with lanes uses again and again: in every iteration of its other
//! loops, or, if it has none, in several lanes.
//!
//! They are copied to a private array before the nest, and back after it. Its indices are constants once the lanes
//! are unrolled, so compilers make registers of it. No element is copied that the nest would not have touched.

use base::sets::{Aff, Atom, Basic, Constraint, Set};
use base::{Name, Result};
use ir::kernel::{Space, Tag};
use ir::schedule::Loop;
use ir::typed::{Index, Place, Term, TermKind};
use rustc_hash::FxHashMap;

use super::touches::Touch;
use super::{Extent, Member, is_lane};
use crate::lower::bounds::between;
use crate::lower::nest::{Around, keeps_a_loop};
use crate::lower::{Lowering, unroll, vectorize};
use crate::program::{Allocation, Stmt};
use crate::terms::fold::made;

/// The most elements that one access may hold. No processor has registers for more.
const MAX_ELEMENTS: i64 = 1024;

/// An element of the kernel's, in terms of lanes, and the place that stands for it.
pub(super) struct Held {
    variable: Name,
    element: Vec<Aff>,
    register: Place,
}

/// What the whole kernel does with a variable.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    touches: usize,
    /// Some index of it is no constant once the lanes are unrolled.
    is_indexed: bool,
}

/// An access whose elements can be held.
struct Holder<'a> {
    touch: &'a Touch<'a>,
    /// The lanes in its indices, outermost first.
    lanes: Vec<(&'a Loop, Extent)>,
    /// Where the nest runs it at all, which is wherever the nest runs anything.
    runs: Set,
}

impl Lowering<'_> {
    /// The register that stands for a place here, if one does.
    pub(in crate::lower) fn register(&self, place: &Place) -> Option<Place> {
        let held = self.tiles.held.borrow();
        let is_it =
            |it: &&Held| it.variable == place.variable && self.element(place).as_ref() == Some(&it.element);
        held.iter().find(is_it).map(|it| Place { span: place.span, ..it.register.clone() })
    }

    /// What `lower` makes of the iterations of a loop at which `within` holds, with registers for what they reuse.
    pub(in crate::lower) fn holding(
        &self,
        nest: &Loop,
        within: &Basic,
        around: &Around,
        known: &Basic,
        lower: &dyn Fn() -> Result<Vec<Stmt>>,
    ) -> Result<Vec<Stmt>> {
        let has_lanes = |members: &Vec<Member>| members.iter().any(|it| it.lanes().next().is_some());
        let is_around_loops = is_lane(nest.tag) && keeps_a_loop(&nest.body);
        let Some(members) = self.members(nest).filter(|it| !is_around_loops && has_lanes(it)) else {
            return lower();
        };
        let (touches, outer) = (self.touches(&members), self.tiles.held.borrow().len());
        let (mut before, mut after, mut runs) = (Vec::new(), Vec::new(), None);
        let is_analysable = self.is_analysable(&touches);
        let is_in_scope = |name: &Name| around.names.contains(name) || self.variables.space(name).is_some();
        for touch in touches.iter().filter(|it| is_analysable && self.is_worth_holding(it, &touches)) {
            let holder = self.holder(touch, &touches, within, known);
            let Some(holder) = holder.filter(|it| it.runs.vars().iter().all(is_in_scope)) else { continue };
            let (place, register) = (self.memory(&holder, known)?, self.new_register(&holder, known)?);
            let is_set_first = self.is_set_first(touch, &touches);
            if !is_set_first {
                before.extend(self.copied(&holder, &register, &place, known)?);
            }
            if touch.is_store && !(is_set_first && self.is_used_only_as(touch, &touches)) {
                after.extend(self.copied(&holder, &place, &register, known)?);
            }
            let (variable, element) = (place.variable, touch.element.clone().unwrap_or_default());
            self.tiles.held.borrow_mut().push(Held { variable, element, register });
            runs = Some(holder.runs);
        }
        let body = lower();
        self.tiles.held.borrow_mut().truncate(outer);
        let Some(runs) = runs else { return body };
        self.guarded(self.facts(known).any_of(&runs)?, known, nest.span, [before, body?, after].concat())
    }

    /// Whether every other access with a holder's indices follows its store, in the same iteration.
    fn is_set_first(&self, holder: &Touch, touches: &[Touch]) -> bool {
        let domain = |touch: &Touch| &self.scheduled.kernel.statements[touch.member.at].domain;
        let mut same = touches
            .iter()
            .filter(|it| it.place.variable == holder.place.variable && it.element == holder.element);
        let follows = |it: &Touch| it.member.at != holder.member.at && domain(it) == domain(holder);
        holder.is_store && same.next().is_some_and(|first| std::ptr::eq(first, holder)) && same.all(follows)
    }

    /// Whether a variable is private, and the kernel touches it only in this nest, with a holder's indices.
    fn is_used_only_as(&self, holder: &Touch, touches: &[Touch]) -> bool {
        let name = &holder.place.variable;
        let alike = touches.iter().filter(|it| it.place.variable == *name && it.element == holder.element);
        self.private_use(name).is_some_and(|all| all.touches == alike.count())
    }

    /// `None` unless the variable is private.
    fn private_use(&self, name: &Name) -> Option<Use> {
        let survey = || {
            let all: Vec<_> = (0..self.effects.len()).map(|at| Member { at, loops: Vec::new() }).collect();
            let varies =
                |part: &Term| part.name_read().is_some_and(|it| !is_lane(self.scheduled.kernel.tag(&it)));
            let mut uses = FxHashMap::<Name, Use>::default();
            for Touch { place, .. } in self.touches(&all) {
                let own = uses.entry(place.variable).or_default();
                own.touches += 1;
                own.is_indexed |= place.index.terms().iter().any(|index| index.any(&varies));
            }
            uses
        };
        let is_private = self.variables.space(name) == Some(Space::Private);
        is_private.then(|| self.tiles.uses.get_or_init(survey).get(name).copied())?
    }

    /// Whether the access stays at its elements, and no compiler would see to that by itself.
    fn is_worth_holding(&self, touch: &Touch, touches: &[Touch]) -> bool {
        let (name, counters) = (&touch.place.variable, touch.member.counters());
        let Some(element) = touch.element.as_ref().filter(|it| touch.is_certain && !it.is_empty()) else {
            return false;
        };
        let is_used = |name: &Name| element.iter().any(|index| index.mentions(name));
        let is_written = touches.iter().any(|it| it.is_store && it.place.variable == *name);
        let is_reused = match counters.is_empty() {
            true => is_written && touch.member.lanes().any(|it| it.tag == Tag::Ilp && !is_used(&it.iname)),
            false => (is_written || !self.target.abilities().optimizes) && !counters.iter().any(is_used),
        };
        // An edge would index a private array by a loop's variable, and so keep all of it in memory.
        let is_in_registers =
            || !self.tiles.has_versions.get() && self.private_use(name).is_some_and(|it| !it.is_indexed);
        is_reused && self.register(touch.place).is_none() && !is_in_registers()
    }

    /// An access that stays at its elements can be held if
    /// - they differ from one value to another of each lane in its indices;
    /// - it happens in all its lanes whenever the nest runs anything;
    /// - the accesses with the same indices stay within those lanes, and store only if it does;
    /// - no other access meets it, unless both are loads.
    fn holder<'a>(
        &self,
        touch: &'a Touch,
        touches: &[Touch],
        within: &Basic,
        known: &Basic,
    ) -> Option<Holder<'a>> {
        let (member, element) = (touch.member, touch.element.as_ref()?);
        let is_used = |name: &Name| element.iter().any(|index| index.mentions(name));
        let is_linear = |index: &Aff| index.terms().iter().all(|(atom, _)| matches!(atom, Atom::Var(_)));
        if !element.iter().all(is_linear) {
            return None;
        }
        let lanes = member.lanes().filter(|it| is_used(&it.iname));
        let lanes: Vec<_> =
            lanes.map(|it| Some((it, self.extent(member, &it.iname)?))).collect::<Option<_>>()?;
        let inside = known.and(within);
        let is_compatible = |other: &Touch| {
            if other.element.is_none() || !other.place.path.is_empty() || other.dtype.as_scalar().is_none() {
                return false;
            }
            if other.element != touch.element {
                return !touch.is_store && !other.is_store || !self.may_meet([touch, other], &inside, None);
            }
            let stays = |(lane, (first, count)): &(&Loop, Extent)| {
                let is_within = |(own_first, own_count): Extent| {
                    (own_first - first)
                        .as_constant()
                        .is_some_and(|past| past >= 0 && past + own_count <= *count)
                };
                other.member.lanes().any(|it| it.iname == lane.iname)
                    && self.extent(other.member, &lane.iname).is_some_and(is_within)
            };
            (touch.is_store || !other.is_store) && lanes.iter().all(stays)
        };
        let is_possible = elements(&lanes) <= MAX_ELEMENTS
            && touches.iter().filter(|it| it.place.variable == touch.place.variable).all(is_compatible)
            && !lanes.iter().any(|(lane, _)| self.may_meet([touch, touch], &inside, Some(&lane.iname)));
        let runs = is_possible.then(|| self.runs_in_full(member, within, known))??;
        let is_covered = |at: usize| {
            let domain = self.scheduled.kernel.statements[at].domain.and(&inside.clone().into());
            at == member.at || domain.is_subset(&runs) == Ok(true)
        };
        let mut statements: Vec<usize> = touches.iter().map(|it| it.member.at).collect();
        statements.dedup();
        statements.into_iter().all(is_covered).then_some(Holder { touch, lanes, runs })
    }

    /// Where a nest runs a statement at all, provided that it then runs it in all its lanes.
    fn runs_in_full(&self, member: &Member, within: &Basic, known: &Basic) -> Option<Set> {
        let [domain] = self.scheduled.kernel.statements[member.at].domain.pieces() else { return None };
        let has_lane = |it: &Constraint| member.lanes().any(|lane| it.aff.mentions(&lane.iname));
        let rest: Basic = domain.constraints().iter().filter(|it| !has_lane(it)).cloned().collect();
        let rest = rest.and(within);
        let mut tile = known.and(&rest);
        for lane in member.lanes() {
            tile = tile.and(&spanned(lane, &self.extent(member, &lane.iname)?));
        }
        let is_full = domain.constraints().iter().all(|it| tile.implies(it) == Ok(true));
        is_full.then(|| Set::from(rest).project_out(&member.counters()).ok()?.gist(known).ok())?
    }

    /// The holder's own place, with a flat index.
    fn memory(&self, Holder { touch, lanes, .. }: &Holder, known: &Basic) -> Result<Place> {
        let domain: Basic = self.constraints(touch.member).iter().cloned().collect();
        let inside =
            lanes.iter().fold(known.and(&domain), |all, (lane, extent)| all.and(&spanned(lane, extent)));
        self.flattener(Some(touch.member.at), &inside).place(touch.place)
    }

    /// Declares an array with an element for each of the holder's lanes, and gives that element.
    fn new_register(&self, Holder { touch, lanes, .. }: &Holder, known: &Basic) -> Result<Place> {
        let mut registers = self.tiles.registers.borrow_mut();
        let name = Name::new(format!("{}_held.{}", touch.place.variable, registers.len()));
        let length = (!lanes.is_empty()).then(|| elements(lanes) as u32);
        registers.push(Allocation { length, ..Allocation::new(name, Space::Private, touch.dtype.clone()) });
        let position = lanes.iter().fold(Aff::default(), |outer, (lane, (first, count))| {
            outer * *count + Aff::var(lane.iname) - first
        });
        let position = self.facts(known).aff(&position)?;
        Ok(Place::new(name, if lanes.is_empty() { Index::Axes(Vec::new()) } else { Index::Flat(position) }))
    }

    /// Copies one place to another in each of the holder's lanes.
    fn copied(&self, holder: &Holder, to: &Place, from: &Place, known: &Basic) -> Result<Vec<Stmt>> {
        let span = self.scheduled.kernel.statements[holder.touch.member.at].span;
        let value = made(TermKind::Load(from.clone()), holder.touch.dtype.clone());
        let mut body = vec![Stmt::Store { place: to.clone(), value, span }];
        for (Loop { iname, tag, span, .. }, (first, count)) in holder.lanes.iter().rev() {
            let first = self.facts(known).aff(first)?;
            body = match tag {
                Tag::Vec if let Some(vectors) = vectorize::lanes(self, &body, iname, &first, *count) => {
                    vectors
                }
                _ => unroll::copies(self, &body, iname, &first, *count, *span)?,
            };
        }
        Ok(body)
    }
}

fn spanned(lane: &Loop, (first, count): &Extent) -> Basic {
    between(&lane.iname, first, *count)
}

fn elements(lanes: &[(&Loop, Extent)]) -> i64 {
    lanes.iter().fold(1, |elements, (_, (_, count))| elements.saturating_mul(*count))
}
