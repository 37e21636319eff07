//! Lets a GPU's register tile compute past the edge of its loops, so that its inner loop has no guards.
//!
//! A lane that lies outside has an accumulator of its own, which nothing stores. It may as well be updated, from
//! whatever local memory holds.

use std::borrow::Cow;

use base::sets::{Basic, Constraint, Set};
use base::{Name, Result};
use ir::Target;
use ir::kernel::{Access, Expr, Kernel, Space, Statement, Tag};
use ir::schedule::{Scheduled, launches_in, statements_in};
use ir::typed::{Effect, Term, TermKind};

pub fn allow(scheduled: &Scheduled, target: Target) -> Result<Cow<'_, Scheduled>> {
    let (kernel, mut widened) = (&scheduled.kernel, Cow::Borrowed(scheduled));
    for (_, launch) in launches_in(&scheduled.body).into_iter().filter(|_| target.abilities().has_groups) {
        for at in statements_in(&launch.body) {
            if let Some(accumulator) = accumulator(kernel, &scheduled.effects[at])
                && let Some(domain) = wider(kernel, &kernel.statements[at], accumulator, &launch.grid)?
            {
                widened.to_mut().kernel.statements[at].domain = domain;
            }
        }
    }
    Ok(widened)
}

/// The private array that a statement writes, if it reads local memory and no global, and no value can make it fail.
fn accumulator(kernel: &Kernel, effect: &Effect) -> Option<Name> {
    let ([(place, value)], []) = (&effect.stores[..], &effect.predicates[..]) else { return None };
    let space = |name: &Name| kernel.variable(name).map(|variable| variable.space());
    let (mut is_safe, mut is_staged) = (space(&place.variable) == Some(Space::Private), false);
    let is_float = |term: &Term| term.dtype.element().is_some_and(|scalar| scalar.is_float());
    value.walk(&mut |term| match term.kind() {
        TermKind::Load(load) => {
            is_staged |= space(&load.variable) == Some(Space::Local);
            is_safe &= space(&load.variable) != Some(Space::Global);
        }
        TermKind::Cast(operand) => is_safe &= is_float(term) || !is_float(operand),
        _ => {}
    });
    (is_safe && is_staged).then_some(place.variable)
}

/// The statement's domain without the constraints that only tell which elements of `accumulator` are in use.
fn wider(kernel: &Kernel, statement: &Statement, accumulator: Name, grid: &Set) -> Result<Option<Set>> {
    let ([domain], Some((_, indices))) = (statement.domain.pieces(), statement.targets()[0].as_element())
    else {
        return Ok(None);
    };
    let is_index = |name: &Name| indices.iter().any(|index| index.as_var() == Some(name));
    let is_fixed = |name: &Name| {
        kernel.tag(name).is_hardware() || kernel.variable(name).is_some_and(|variable| variable.is_value())
    };
    let is_edge = |constraint: &Constraint| {
        let names = constraint.aff.vars();
        names.iter().any(|name| matches!(kernel.tag(name), Tag::Group(_) | Tag::Local(_)))
            && names.iter().any(|name| kernel.tag(name).is_lane())
            && names.iter().all(|name| is_index(name) || is_fixed(name))
    };
    if !domain.constraints().iter().any(is_edge) {
        return Ok(None);
    }

    let known = grid.and(&kernel.assumptions.clone().into());
    let mut edges: Vec<&Constraint> = domain.constraints().iter().filter(|it| is_edge(it)).collect();
    for user in &kernel.statements {
        for access in kernel.accesses(user)?.iter().filter(|access| access.variable == accumulator) {
            let runs = access.domain.and(&known);
            edges.retain(|edge| access.expr == statement.targets()[0] && runs.implies(edge) == Ok(true));
        }
    }
    let kept: Basic = domain.constraints().iter().filter(|it| !edges.contains(it)).cloned().collect();
    let runs = known.and(&kept.clone().into());
    let stays_inside = kernel.accesses(statement)?.iter().all(|access| is_inside(kernel, access, &runs));
    Ok(stays_inside.then(|| kept.into()))
}

fn is_inside(kernel: &Kernel, access: &Access, runs: &Set) -> bool {
    let axes = kernel.variable(&access.variable).map_or(&[][..], |variable| &variable.axes);
    let Some((_, indices)) = access.expr.as_element() else { return axes.is_empty() };
    indices.iter().zip(axes).all(|(index, axis)| {
        let (Some(index), Some(length)) = (index.to_aff(), axis.length.as_ref().and_then(Expr::to_aff))
        else {
            return false;
        };
        [Constraint::ge(&index, 0), Constraint::lt(&index, length)]
            .iter()
            .all(|it| runs.implies(it) == Ok(true))
    })
}
