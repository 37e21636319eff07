//! Priorities that the nesting does not follow. Only a later priority may override one in silence.

use base::{Diagnostic, Name, Result};

use super::nesting::pairs;
use crate::kernel::{Action, BarrierKind, Iname, Kernel, Priority, Statement, Tag};

/// Each statement's inames must be sorted already.
pub fn account_for(kernel: &Kernel, notes: &mut Vec<Diagnostic>) -> Result<()> {
    // A step that copies a loop copies its priorities, which then still come from one line.
    for same_line in kernel.priorities.chunk_by(|a, b| a.span == b.span) {
        let named: Vec<Vec<&Iname>> = same_line.iter().map(|priority| inames(kernel, priority)).collect();
        let nested: Vec<(&Iname, &Iname)> = named
            .iter()
            .flat_map(|inames| pairs(inames))
            .filter(|(outer, inner)| {
                outer.name != inner.name && holding(kernel, outer, inner).next().is_some()
            })
            .map(|(outer, inner)| (*outer, *inner))
            .collect();
        let span = same_line[0].span;
        let is_earlier = |iname: &Iname| iname.span.start <= span.start;
        let is_reversed = |&&(outer, inner): &&(&Iname, &Iname)| {
            holding(kernel, outer, inner).any(|it| depth(it, &inner.name) < depth(it, &outer.name))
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
            .find(|(outer, inner)| inner.tag.is_hardware() && is_earlier(inner) && !is_on_host(kernel, outer))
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

fn holding<'a>(kernel: &'a Kernel, a: &'a Iname, b: &'a Iname) -> impl Iterator<Item = &'a Statement> {
    kernel.statements.iter().filter(|it| it.inames.contains(&a.name) && it.inames.contains(&b.name))
}

fn depth(statement: &Statement, iname: &Name) -> Option<usize> {
    statement.inames.iter().position(|other| other == iname)
}

/// A loop around a global barrier does lie outside the hardware axes.
fn is_on_host(kernel: &Kernel, iname: &Iname) -> bool {
    holding(kernel, iname, iname).any(|statement| statement.action == Action::Barrier(BarrierKind::Global))
}
