//! Which elements the statements of a nest touch, and whether two of their accesses can meet.

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set};
use ir::kernel::{BinaryOp, Dtype, Layout};
use ir::typed::{Index, Place, Term, TermKind};

use super::Member;
use crate::lower::Lowering;
use crate::lower::formula::to_aff;

/// A nest with more accesses to one variable is not analysed, since they are compared in pairs.
const MAX_TOUCHES: usize = 64;

/// One access of a statement.
pub(super) struct Touch<'a> {
    pub member: &'a Member<'a>,
    pub place: &'a Place,
    pub dtype: &'a Dtype,
    /// `None` unless different values of it are sure to be different memory.
    pub element: Option<Vec<Aff>>,
    pub is_store: bool,
    /// It happens at every point of its statement's domain.
    pub is_certain: bool,
}

/// Visits the loads in a term, each with whether it is evaluated whenever the term is.
pub fn each_load<'t>(term: &'t Term, is_certain: bool, visit: &mut dyn FnMut(&'t Place, &'t Dtype, bool)) {
    if let TermKind::Load(place) = term.kind() {
        visit(place, &term.dtype, is_certain);
    }
    let is_lazy =
        matches!(term.kind(), TermKind::If { .. } | TermKind::Binary(BinaryOp::And | BinaryOp::Or, ..));
    for (at, child) in term.children().into_iter().enumerate() {
        each_load(child, is_certain && (at == 0 || !is_lazy), visit);
    }
}

fn primed(name: &Name) -> Name {
    Name::new(format!("{name}.again"))
}

impl Lowering<'_> {
    pub(super) fn touches<'a>(&'a self, members: &'a [Member<'a>]) -> Vec<Touch<'a>> {
        let mut touches = Vec::new();
        for member in members {
            let effect = &self.effects[member.at];
            let mut note = |place: &'a Place, dtype, is_certain, is_store| {
                let element = self.element(place).filter(|_| !effect.atomic && !self.doubts(member, place));
                touches.push(Touch { member, place, dtype, element, is_store, is_certain });
            };
            let is_certain = effect.predicates.iter().all(|it| self.has_passed(it));
            for (place, value) in &effect.stores {
                note(place, &value.dtype, is_certain, true);
            }
            let stored =
                effect.stores.iter().flat_map(|(it, value)| it.index.terms().into_iter().chain([value]));
            for term in stored.chain(&effect.predicates) {
                each_load(term, is_certain, &mut |place, dtype, is_certain| {
                    note(place, dtype, is_certain, false)
                });
            }
        }
        touches
    }

    /// Whether a run tests the access. It must then stay where it is, so that the first fault does.
    fn doubts(&self, member: &Member, place: &Place) -> bool {
        self.run.as_ref().is_some_and(|run| run.doubts(member.at, &place.variable))
    }

    /// The indices of a place. As a proof does, this takes the caller's word that strides keep an output's elements
    /// apart, but nothing holds a temporary's to that.
    pub(super) fn element(&self, place: &Place) -> Option<Vec<Aff>> {
        let variable = self.scheduled.kernel.variable(&place.variable)?;
        let has_strides = variable.axes.iter().any(|axis| matches!(axis.layout, Layout::Stride(_)));
        let is_by_axes = matches!(place.index, Index::Axes(_)) || variable.axes.len() == 1 && !has_strides;
        let indices = place.index.terms().into_iter().map(to_aff).collect::<Option<_>>();
        indices.filter(|_| is_by_axes && !(has_strides && variable.temporary().is_some()))
    }

    /// Whether two accesses may touch one element in one run of their nest, at values of the nest's variables at
    /// which `within` holds. With `apart`, only at different values of that variable.
    pub(super) fn may_meet(&self, [a, b]: [&Touch; 2], within: &Basic, apart: Option<&Name>) -> bool {
        let (Some(first), Some(second)) = (&a.element, &b.element) else { return true };
        let again = |name: &Name| {
            if b.member.loops.iter().any(|it| it.iname == *name) { primed(name) } else { *name }
        };
        let domain = |touch: &Touch| {
            self.scheduled.kernel.statements[touch.member.at].domain.and(&within.clone().into())
        };
        let same: Basic =
            first.iter().zip(second).map(|(x, y)| Constraint::eq(x, y.renamed(&again))).collect();
        let differing = apart.map_or(Set::universe(), |name| {
            let ways = Constraint::eq(Aff::var(name), Aff::var(primed(name))).negations();
            ways.map(|way| Basic::default().with(way)).collect()
        });
        Set::overlap(&[&same.into(), &domain(a), &domain(b).renamed(&again), &differing]) != Ok(false)
    }

    /// Whether the nest changes nothing that its statements' domains read, and is small enough to analyse.
    pub(super) fn is_analysable(&self, touches: &[Touch]) -> bool {
        touches.iter().filter(|it| it.is_store).all(|store| {
            let name = &store.place.variable;
            touches.iter().filter(|it| it.place.variable == *name).count() <= MAX_TOUCHES
                && touches
                    .iter()
                    .all(|it| !self.scheduled.kernel.statements[it.member.at].domain.mentions(name))
        })
    }

    /// Whether a lane lies around all the statements of a nest, and its iterations may run one after another.
    pub(super) fn are_independent(&self, members: &[Member], lane: &Name, known: &Basic) -> bool {
        let touches = self.touches(members);
        let is_alone = |store: &Touch| {
            let mut others = touches.iter().filter(|it| it.place.variable == store.place.variable);
            others.all(|other| !self.may_meet([store, other], known, Some(lane)))
        };
        members.iter().all(|member| member.lanes().any(|it| it.iname == *lane))
            && !touches.iter().any(|it| self.doubts(it.member, it.place))
            && self.is_analysable(&touches)
            && touches.iter().filter(|it| it.is_store).all(is_alone)
    }
}
