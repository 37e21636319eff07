//! Keeps in registers the elements that the lanes of a nest use in every iteration of its other loops.
//!
//! They are copied to a private array before the nest, and back after it. Its indices are constants once the lanes
//! are unrolled, so compilers make registers of it. No element is copied that the nest would not have touched.

use base::sets::{Aff, Atom, Basic, Constraint, Set};
use base::{Name, Result, Span};
use ir::kernel::{Dtype, Space, Tag};
use ir::schedule::Loop;
use ir::typed::{Index, Place, Term, TermKind};

use super::touches::Touch;
use super::{Ends, Member, is_lane};
use crate::lower::bounds::between;
use crate::lower::nest::Around;
use crate::lower::{Lowering, unroll, vectorize};
use crate::program::{Allocation, Stmt};
use crate::terms::fold::made;
use crate::terms::integer::{Sum, int, var};

/// The most elements that one access may hold. No processor has registers for more.
const MAX_ELEMENTS: i64 = 1024;

/// An element of the kernel's, in terms of lanes, and the place that stands for it.
pub(super) struct Held {
    variable: Name,
    element: Vec<Aff>,
    register: Place,
}

/// An access whose elements can be held.
struct Holder<'a> {
    touch: &'a Touch<'a>,
    /// The lanes in its indices, outermost first.
    lanes: Vec<(&'a Loop, Ends)>,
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
        let Some(members) = self.members(nest).filter(|it| !is_lane(nest.tag) && has_lanes(it)) else {
            return lower();
        };
        let (touches, outer) = (self.touches(&members), self.tiles.held.borrow().len());
        let (mut before, mut after, mut runs) = (Vec::new(), Vec::new(), None);
        let is_analysable = self.is_analysable(&touches);
        for touch in touches.iter().filter(|it| is_analysable && self.is_worth_holding(it, &touches)) {
            let Some(holder) = self.holder(touch, &touches, within, known) else { continue };
            if !holder
                .runs
                .vars()
                .iter()
                .all(|it| around.names.contains(it) || self.variables.space(it).is_some())
            {
                continue;
            }
            let (place, register) = (self.memory(&holder, known)?, self.new_register(&holder));
            before.extend(self.copied(&holder, &register, &place)?);
            if touch.is_store {
                after.extend(self.copied(&holder, &place, &register)?);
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

    /// A compiler sees for itself that an array is only read, and that a private one has only constant indices.
    fn is_worth_holding(&self, touch: &Touch, touches: &[Touch]) -> bool {
        let (kernel, name) = (&self.scheduled.kernel, &touch.place.variable);
        let is_written = touches.iter().any(|it| it.is_store && it.place.variable == *name);
        let is_fixed = |at: usize| {
            let member = [Member { at, loops: Vec::new() }];
            let mut indices = Vec::new();
            for touch in self.touches(&member).iter().filter(|it| it.place.variable == *name) {
                indices.extend(touch.place.index.terms().into_iter().cloned());
            }
            let varies = |part: &Term| part.name_read().is_some_and(|it| !is_lane(kernel.tag(&it)));
            !indices.iter().any(|index| index.any(&varies))
        };
        touch.is_certain
            && !touch.place.index.terms().is_empty()
            && (is_written || !self.target.abilities().optimizes)
            && self.register(touch.place).is_none()
            && (self.variables.space(name) != Some(Space::Private)
                || self.tiles.has_versions.get()
                || !(0..kernel.statements.len()).all(is_fixed))
    }

    /// An access can be held if
    /// - its element is the same in all iterations, and differs from lane to lane;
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
        if member.counters().iter().any(is_used) || !element.iter().all(is_linear) {
            return None;
        }
        let lanes = member.lanes().filter(|it| is_used(&it.iname));
        let lanes: Vec<_> =
            lanes.map(|it| Some((it, self.ends(member, &it.iname)?))).collect::<Option<_>>()?;
        let inside = known.and(within);
        let is_compatible = |other: &Touch| {
            if !other.place.path.is_empty() || other.dtype.as_scalar().is_none() {
                return false;
            }
            if other.element != touch.element {
                return !touch.is_store && !other.is_store || !self.may_meet([touch, other], &inside, None);
            }
            let stays = |(lane, (least, greatest)): &(&Loop, Ends)| {
                let ends = self.ends(other.member, &lane.iname);
                other.member.lanes().any(|it| it.iname == lane.iname)
                    && ends.is_some_and(|(first, last)| *least <= first && last <= *greatest)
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
            tile = tile.and(&spanned(lane, self.ends(member, &lane.iname)?));
        }
        let is_full = domain.constraints().iter().all(|it| tile.implies(it) == Ok(true));
        is_full.then(|| Set::from(rest).project_out(&member.counters()).ok()?.gist(known).ok())?
    }

    /// The holder's own place, with a flat index.
    fn memory(&self, Holder { touch, lanes, .. }: &Holder, known: &Basic) -> Result<Place> {
        let domain: Basic = self.constraints(touch.member).iter().cloned().collect();
        let inside =
            lanes.iter().fold(known.and(&domain), |all, (lane, ends)| all.and(&spanned(lane, *ends)));
        self.flattener(Some(touch.member.at), &inside).place(touch.place)
    }

    /// Declares an array with an element for each of the holder's lanes, and gives that element.
    fn new_register(&self, Holder { touch, lanes, .. }: &Holder) -> Place {
        let mut registers = self.tiles.registers.borrow_mut();
        let name = Name::new(format!("{}_held.{}", touch.place.variable, registers.len()));
        let length = (!lanes.is_empty()).then(|| elements(lanes) as u32);
        registers.push(Allocation { length, ..Allocation::new(name, Space::Private, touch.dtype.clone()) });
        let position = lanes.iter().fold(int(0), |outer, (lane, (least, greatest))| {
            let start = Sum::default().plus(&outer, (greatest - least + 1) as i32);
            start.plus(&var(&lane.iname), 1).plus(&int(*least), -1).term()
        });
        Place::new(name, if lanes.is_empty() { Index::Axes(Vec::new()) } else { Index::Flat(position) })
    }

    /// Copies one place to another in each of the holder's lanes.
    fn copied(&self, Holder { touch, lanes, .. }: &Holder, to: &Place, from: &Place) -> Result<Vec<Stmt>> {
        let (dtype, span): (&Dtype, Span) =
            (touch.dtype, self.scheduled.kernel.statements[touch.member.at].span);
        let value = made(TermKind::Load(from.clone()), dtype.clone());
        let mut body = vec![Stmt::Store { place: to.clone(), value, span }];
        for (Loop { iname, tag, span, .. }, (least, greatest)) in lanes.iter().rev() {
            let (first, count) = (int(*least), greatest - least + 1);
            let vectors = (*tag == Tag::Vec).then(|| vectorize::lanes(self, &body, iname, &first, count));
            body = vectors
                .flatten()
                .map_or_else(|| unroll::copies(self, &body, iname, &first, count, *span), Ok)?;
        }
        Ok(body)
    }
}

fn spanned(lane: &Loop, (least, greatest): Ends) -> Basic {
    between(&lane.iname, &least.into(), greatest - least + 1)
}

fn elements(lanes: &[(&Loop, Ends)]) -> i64 {
    lanes.iter().fold(1, |count, (_, (least, greatest))| count.saturating_mul(greatest - least + 1))
}
