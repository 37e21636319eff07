//! Takes predicates out of the way of vectors and registers. One on the sizes goes outside the loops that share it,
//! and one on data becomes a choice between values.

use std::sync::Arc;

use base::Result;
use base::sets::{Basic, Constraint};
use ir::kernel::{BinaryOp, Dtype, Kernel, Space, Statement};
use ir::schedule::{Node, Scheduled};
use ir::typed::{Effect, Index, Place, Term, TermKind};

use super::is_lane;
use super::touches::each_load;
use crate::lower::Lowering;
use crate::lower::flatten::Wrap;
use crate::lower::formula::to_aff;
use crate::lower::nest::Around;
use crate::program::Stmt;
use crate::terms::fold::made;

impl Lowering<'_> {
    /// The nest under a test of the sizes, if all its statements have one that is still to be made.
    pub(in crate::lower) fn under_predicate(
        &self,
        node: &Node,
        around: &Around,
        known: &Basic,
    ) -> Result<Option<Vec<Stmt>>> {
        let Node::Loop(nest) = node else { return Ok(None) };
        let members = self.members(nest).unwrap_or_default();
        let is_shared = |predicate: &&Term| {
            is_fixed(&self.scheduled.kernel, predicate)
                && !self.has_passed(predicate)
                && members.iter().all(|member| self.effects[member.at].predicates.contains(predicate))
        };
        let predicate =
            members.first().and_then(|first| self.effects[first.at].predicates.iter().find(is_shared));
        let Some(predicate) = predicate else { return Ok(None) };
        self.tiles.passed.borrow_mut().push(predicate.clone());
        let body = self.nodes(std::slice::from_ref(node), around, known)?;
        self.tiles.passed.borrow_mut().pop();
        let condition = self.flattener(None, known).term(predicate, Wrap::Formulas)?;
        Ok(Some(Stmt::when(condition, body, predicate.span.or(nest.span))))
    }

    pub(in crate::lower) fn has_passed(&self, predicate: &Term) -> bool {
        self.tiles.passed.borrow().contains(predicate)
    }
}

/// The effect of each statement. In lanes, `if c: x = y` becomes `x = y if c else x` where that does no harm.
pub fn with_choices(Scheduled { kernel, effects, .. }: &Scheduled) -> Vec<Arc<Effect>> {
    let each = kernel.statements.iter().zip(effects);
    each.map(|(statement, effect)| as_choice(kernel, statement, effect).map_or(effect.clone(), Arc::new))
        .collect()
}

/// Whether a predicate has one value for a whole launch, as a test of the sizes does.
fn is_fixed(kernel: &Kernel, predicate: &Term) -> bool {
    !predicate.any(&|part| {
        part.name_read().is_some_and(|name| kernel.variable(&name).is_none_or(|it| !it.is_value()))
    })
}

fn as_choice(kernel: &Kernel, statement: &Statement, effect: &Effect) -> Option<Effect> {
    let [(place, value)] = effect.stores.as_slice() else { return None };
    let has_lanes = statement.inames.iter().any(|iname| is_lane(kernel.tag(iname)));
    let fixed = effect.predicates.iter().take_while(|it| is_fixed(kernel, it)).count();
    let (predicates, varying) = effect.predicates.split_at(fixed);
    let both = |a, b| made(TermKind::Binary(BinaryOp::And, a, b), Dtype::BOOL);
    let condition = varying.iter().cloned().reduce(both)?;
    let is_possible = has_lanes && !effect.atomic && value.dtype.as_scalar().is_some();
    if !is_possible || !compares(&condition, place) && !is_private_element(kernel, statement, place) {
        return None;
    }
    let otherwise = made(TermKind::Load(place.clone()), value.dtype.clone());
    let choice = Term::new(
        TermKind::If { condition, then: value.clone(), otherwise },
        value.dtype.clone(),
        value.span,
    );
    Some(Effect { predicates: predicates.to_vec(), stores: vec![(place.clone(), choice)], atomic: false })
}

/// Whether a condition compares what the place holds. The place then exists, and any data might have it stored to,
/// so a thread that used it meanwhile would race with the kernel as it is written.
fn compares(condition: &Term, place: &Place) -> bool {
    let mut is_loaded = false;
    each_load(condition, true, &mut |loaded, _, is_certain| is_loaded |= is_certain && loaded == place);
    is_loaded && matches!(condition.kind(), TermKind::Binary(op, ..) if op.is_comparison())
}

/// Whether the place lies within a private variable at every point of the statement's domain.
fn is_private_element(kernel: &Kernel, statement: &Statement, place: &Place) -> bool {
    let variable = kernel.variable(&place.variable).filter(|it| it.space() == Space::Private);
    let (Some(shape), Index::Axes(indices)) = (variable.and_then(|it| it.constant_shape()), &place.index)
    else {
        return false;
    };
    indices.iter().zip(shape).all(|(index, length)| {
        let sides = to_aff(index).map(|it| [Constraint::ge(&it, 0), Constraint::lt(&it, length)]);
        sides.is_some_and(|sides| sides.iter().all(|side| statement.domain.implies(side) == Ok(true)))
    })
}
