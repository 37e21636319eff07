//! Lets a GPU's tile work past the edge of its loops, so that its inner loop has no guards.
//!
//! An iteration outside the edge would write a register, or an element of local memory, that nothing reads. It may as
//! well run, on whatever its operands hold.

use std::borrow::Cow;

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Name, Result};
use ir::Target;
use ir::kernel::{Access, Expr, Kernel, Space, Statement, Tag};
use ir::schedule::{Scheduled, launches_in, statements_in};
use ir::typed::{Effect, Term, TermKind};

pub fn allow(scheduled: &Scheduled, target: Target) -> Result<Cow<'_, Scheduled>> {
    let (kernel, mut widened) = (&scheduled.kernel, Cow::Borrowed(scheduled));
    for (_, launch) in launches_in(&scheduled.body).into_iter().filter(|_| target.abilities().has_groups) {
        let (inside, known) =
            (statements_in(&launch.body), launch.grid.and(&kernel.assumptions.clone().into()));
        for &at in inside.iter().filter(|&&at| is_tile_work(kernel, &scheduled.effects[at])) {
            if let Some(domain) = wider(kernel, &kernel.statements[at], &inside, &known)? {
                widened.to_mut().kernel.statements[at].domain = domain;
            }
        }
    }
    Ok(widened)
}

/// Whether a statement moves values between registers and local memory, and no value can make it fail.
fn is_tile_work(kernel: &Kernel, effect: &Effect) -> bool {
    let ([(place, value)], []) = (&effect.stores[..], &effect.predicates[..]) else { return false };
    let space = |name: &Name| kernel.variable(name).map(|variable| variable.space());
    let touches = |wanted: Space| {
        space(&place.variable) == Some(wanted)
            || value
                .any(&|term| matches!(term.kind(), TermKind::Load(it) if space(&it.variable) == Some(wanted)))
    };
    let is_float = |term: &Term| term.dtype.element().is_some_and(|scalar| scalar.is_float());
    let truncates =
        |term: &Term| matches!(term.kind(), TermKind::Cast(it) if is_float(it) && !is_float(term));
    touches(Space::Local) && touches(Space::Private) && !touches(Space::Global) && !value.any(&truncates)
}

/// The statement's domain without the edges past which it writes only what none of the statements `inside` reads.
fn wider(kernel: &Kernel, statement: &Statement, inside: &[usize], known: &Set) -> Result<Option<Set>> {
    let is_size = |name: &Name| kernel.variable(name).is_some_and(|variable| variable.is_value());
    let is_edge = |constraint: &Constraint| {
        let names = constraint.aff.vars();
        names.iter().any(|name| matches!(kernel.tag(name), Tag::Local(_)))
            && names
                .iter()
                .all(|name| kernel.tag(name).is_hardware() || kernel.tag(name).is_lane() || is_size(name))
    };
    let has_lanes = statement.inames.iter().any(|iname| kernel.tag(iname).is_lane());
    let ([domain], true) = (statement.domain.pieces(), has_lanes) else { return Ok(None) };
    let accesses = kernel.accesses(statement)?;
    let Some(write) = accesses.iter().find(|access| access.is_write) else { return Ok(None) };
    let mut reads = Vec::new();
    for user in inside.iter().map(|&at| &kernel.statements[at]) {
        if user.domain.mentions(&write.variable) {
            return Ok(None);
        }
        reads.extend(
            kernel.accesses(user)?.into_iter().filter(|it| it.variable == write.variable && !it.is_write),
        );
    }

    let mut kept = domain.clone();
    for edge in domain.constraints().iter().filter(|it| is_edge(it) && known.implies(it) != Ok(true)) {
        let others: Basic = kept.constraints().iter().filter(|it| *it != edge).cloned().collect();
        let runs = known.and(&others.clone().into());
        let is_unread = |past: Constraint| {
            let added = runs.clone().with(past);
            reads.iter().all(|read| are_apart(kernel, write, &added, read))
        };
        if accesses.iter().all(|access| is_inside(kernel, access, &runs)) && edge.negations().all(is_unread) {
            kept = others;
        }
    }
    Ok((kept != *domain).then(|| kept.into()))
}

/// Whether no iteration of a read, at any time, meets an element that `write` has in the iterations `added`.
fn are_apart(kernel: &Kernel, write: &Access, added: &Set, read: &Access) -> bool {
    let is_private = kernel.variable(&write.variable).is_some_and(|it| it.space() == Space::Private);
    let is_same = |name: &Name| match kernel.tag(name) {
        Tag::Group(_) => true,
        Tag::Local(_) => is_private,
        _ => kernel.variable(name).is_some_and(|variable| variable.is_value()),
    };
    let theirs = |name: &Name| (!is_same(name)).then(|| Aff::var(Name::new(format!("{name}'"))));
    let indices = |access: &Access| -> Option<Vec<Aff>> {
        let plain =
            |index: &Expr| index.to_aff().filter(|aff| aff.vars().iter().all(|it| kernel.is_index(it)));
        access.expr.as_element()?.1.iter().map(plain).collect()
    };
    let (Some(own), Some(other)) = (indices(write), indices(read)) else { return false };
    let same: Basic = own.iter().zip(&other).map(|(a, b)| Constraint::eq(a, b.substitute(&theirs))).collect();
    Set::overlap(&[added, &read.domain.substitute(&theirs), &same.into()]) == Ok(false)
}

fn is_inside(kernel: &Kernel, access: &Access, runs: &Set) -> bool {
    let axes = kernel.variable(&access.variable).map_or(&[][..], |variable| &variable.axes);
    let Some((_, indices)) = access.expr.as_element() else { return false };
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
