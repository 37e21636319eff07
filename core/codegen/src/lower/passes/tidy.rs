//! Making lowered code read well: no dead stores, no empty blocks, and one `if` for neighbours that share it.

use std::collections::BTreeSet;

use base::Name;
use base::sorting::Gathering;
use ir::kernel::{BinaryOp, UnaryOp};
use ir::typed::{Term, TermKind};

use crate::program::Stmt;
use crate::terms::integer::test;

/// `is_temporary` tells the variables whose values end with the launch. Gives the names that are still read.
pub fn tidy(body: &mut Vec<Stmt>, is_temporary: &dyn Fn(&Name) -> bool) -> BTreeSet<Name> {
    let read = loop {
        let (made, read) = survey(body, is_temporary);
        if !prune(body, &made.difference(&read).copied().gather()) {
            break read;
        }
    };
    join_ifs(body);
    flatten_ifs(body);
    read
}

/// The temporaries and constants that get a value, and the names that are read other than to set themselves.
fn survey(body: &[Stmt], is_temporary: &dyn Fn(&Name) -> bool) -> (BTreeSet<Name>, BTreeSet<Name>) {
    let (mut made, mut read) = (BTreeSet::new(), BTreeSet::new());
    Stmt::walk(body, &mut |stmt| {
        let stored = stmt.stored().map(|(place, _)| place.variable);
        let own = stmt.binds().or(stored.filter(is_temporary));
        // An update that gives the old value reads its place.
        read.extend(stmt.binds().and(stored));
        made.extend(own);
        for term in stmt.terms() {
            term.walk(&mut |node| read.extend(node.name_read().filter(|name| own != Some(*name))));
        }
    });
    (made, read)
}

/// Returns whether anything was removed.
fn prune(body: &mut Vec<Stmt>, dead: &BTreeSet<Name>) -> bool {
    let (before, mut inside) = (body.len(), false);
    body.retain_mut(|stmt| {
        stmt.blocks_mut().for_each(|block| inside |= prune(block, dead));
        let is_empty = |block: &[Stmt]| block.iter().all(|stmt| matches!(stmt, Stmt::Comment(_)));
        if let Stmt::Atomic { result, .. } | Stmt::Fetch { result, .. } = stmt {
            inside |= result.take_if(|name| dead.contains(name)).is_some();
        }
        match stmt {
            Stmt::Store { place, .. } | Stmt::Atomic { place, .. } | Stmt::Fetch { place, .. } => {
                !dead.contains(&place.variable)
            }
            Stmt::Let { name, .. } | Stmt::Declare { name, .. } | Stmt::Shuffle { name, .. } => {
                !dead.contains(name)
            }
            Stmt::For { start, end, body, .. } => {
                !is_empty(body) && start.as_int().zip(end.as_int()).is_none_or(|(start, end)| start < end)
            }
            Stmt::If { then, otherwise, .. } => !is_empty(then) || !is_empty(otherwise),
            Stmt::Copy { .. } | Stmt::Await { .. } | Stmt::Barrier { .. } | Stmt::Comment(_) => true,
            Stmt::Unit { .. } => true,
        }
    });
    inside || body.len() < before
}

/// Joins neighbouring `if`s with equal or opposite conditions, unless the first may change the condition.
fn join_ifs(body: &mut Vec<Stmt>) {
    body.dedup_by(|second, first| {
        let (
            Stmt::If { condition, then, otherwise, .. },
            Stmt::If { condition: next, then: more, otherwise: other, .. },
        ) = (first, second)
        else {
            return false;
        };
        let is_opposite =
            matches!(next.kind(), TermKind::Unary(UnaryOp::Not, negated) if negated == condition);
        if !(next == condition || is_opposite) || changes(then, condition) || changes(otherwise, condition) {
            return false;
        }
        let (more, other) = if is_opposite { (other, more) } else { (more, other) };
        then.append(more);
        otherwise.append(other);
        true
    });
    body.iter_mut().flat_map(Stmt::blocks_mut).for_each(join_ifs);
}

fn changes(body: &[Stmt], condition: &Term) -> bool {
    let mut changed = false;
    if condition.has_load() {
        Stmt::walk(body, &mut |stmt| {
            changed |= stmt.stored().is_some_and(|(place, _)| condition.loads(&place.variable))
        });
    }
    changed
}

/// Writes an `if` that holds only another as one.
fn flatten_ifs(body: &mut [Stmt]) {
    for stmt in body {
        stmt.blocks_mut().for_each(|block| flatten_ifs(block));
        if let Stmt::If { condition, then, otherwise, .. } = stmt
            && let ([Stmt::If { condition: inner, then: body, otherwise: inner_else, .. }], []) =
                (then.as_mut_slice(), otherwise.as_slice())
            && inner_else.is_empty()
        {
            *condition = both(condition.clone(), inner);
            *then = std::mem::take(body);
        }
    }
}

/// `first and second`, grouped from the left so that it needs no parentheses.
fn both(first: Term, second: &Term) -> Term {
    match second.kind() {
        TermKind::Binary(BinaryOp::And, left, right) => both(both(first, left), right),
        _ => test(BinaryOp::And, first, second.clone()),
    }
}
