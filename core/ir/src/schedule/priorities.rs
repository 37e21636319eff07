//! Priorities that the nesting does not follow. Only a later priority may override one in silence.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Result};

use crate::kernel::{Action, BarrierKind, Iname, Kernel, Priority, Statement, Tag};

/// For each iname, the statements that run in it, in their order.
pub type Members = BTreeMap<Name, Vec<usize>>;

/// Each statement's inames must be sorted already.
pub fn account_for(kernel: &Kernel, members: &Members, notes: &mut Vec<Diagnostic>) -> Result<()> {
    let holding = |a: &Iname, b: &Iname| {
        let (in_one, other) = (members.get(&a.name).into_iter().flatten(), b.name);
        in_one.map(|&at| &kernel.statements[at]).filter(move |it| it.inames.contains(&other))
    };
    // A loop around a global barrier does lie outside the hardware axes.
    let is_on_host =
        |iname: &Iname| holding(iname, iname).any(|it| it.action == Action::Barrier(BarrierKind::Global));
    // A step that copies a loop copies its priorities, which then still come from one line.
    for same_line in kernel.priorities.chunk_by(|a, b| a.given == b.given) {
        let named: Vec<Vec<&Iname>> = same_line.iter().map(|priority| inames(kernel, priority)).collect();
        let nested: Vec<(&Iname, &Iname)> = named
            .iter()
            .flat_map(|inames| pairs(inames))
            .filter(|(outer, inner)| outer.name != inner.name && holding(outer, inner).next().is_some())
            .map(|(outer, inner)| (*outer, *inner))
            .collect();
        let Priority { given, span, .. } = same_line[same_line.len() - 1].clone();
        let is_earlier = |iname: &Iname| given.contains(&(iname.name, iname.tag));
        let is_reversed = |&&(outer, inner): &&(&Iname, &Iname)| {
            holding(outer, inner).any(|it| depth(it, &inner.name) < depth(it, &outer.name))
        };
        let reversed = || nested.iter().filter(is_reversed).filter(|(outer, _)| !outer.tag.is_hardware());

        let is_vec = |(outer, inner): &&(&Iname, &Iname)| {
            outer.tag == Tag::Vec && inner.tag != Tag::Vec && !inner.tag.is_hardware()
        };
        if let Some((outer, inner)) = reversed().find(is_vec) {
            let (name, other) = (&outer.name, &inner.name);
            let message =
                format!("`{name}` cannot go outside `{other}`, since a loop tagged vec is innermost");
            let refusal = Diagnostic::error(span, message)
                .label(outer.span, "it is tagged here")
                .hint(format!("put `{name}` last in the priority, or tag it `unr` or `ilp`"));
            // The priority held when it was given, if the tag came later.
            if is_earlier(outer) {
                return Err(refusal);
            }
            notes.push(refusal.softened());
        } else if let Some((outer, inner)) = reversed()
            .find(|(outer, inner)| inner.tag.is_hardware() && is_earlier(inner) && !is_on_host(outer))
        {
            let (name, other, tag) = (&outer.name, &inner.name, inner.tag);
            let message =
                format!("`{name}` stays inside `{other}`, which is the axis {tag} and so is no loop");
            notes.push(
                Diagnostic::warning(span, message).hint(format!("leave `{other}` out of the priority")),
            );
        } else if nested.iter().all(|(outer, inner)| outer.tag.is_hardware() && inner.tag.is_hardware())
            && named.iter().flatten().all(|iname| is_earlier(iname))
            && named.iter().any(|inames| inames.len() > 1)
        {
            let message = "this priority has no effect, since no statement runs in two of its loops";
            let hint =
                "a priority nests loops; it orders neither hardware axes nor loops that follow one another";
            notes.push(Diagnostic::warning(span, message).hint(hint));
        }
    }
    Ok(())
}

fn inames<'a>(kernel: &'a Kernel, priority: &Priority) -> Vec<&'a Iname> {
    priority.inames.iter().filter_map(|name| kernel.iname(name)).collect()
}

fn depth(statement: &Statement, iname: &Name) -> Option<usize> {
    statement.inames.iter().position(|other| other == iname)
}

pub(super) fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items
        .iter()
        .enumerate()
        .flat_map(move |(at, outer)| items[at + 1..].iter().map(move |inner| (outer, inner)))
}
