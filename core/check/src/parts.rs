//! Statements that a step has cut in parts.
//!
//! A proof pairs each statement with one other. So the earlier kernel is cut as the later one is, but in place: a
//! statement becomes neighbours in the same loops, whose domains partition its own. Wherever the cut lies, that is
//! the same program, so nothing that the later kernel says of it needs to be true.

use std::sync::Arc;

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set, Solved};
use ir::kernel::{Origin, Statement};
use ir::schedule::{Launch, Loop, Node, Scheduled};

use crate::model::primes::FIRST_TWIN;

/// The earlier kernel, with a statement for each part that the later has cut from one of its own.
pub fn cut_alike(before: &Arc<Scheduled>, after: &Scheduled) -> Solved<Arc<Scheduled>> {
    let (mut cut, old) = (before.clone(), &before.kernel.statements);
    let place = |root: Name| old.iter().position(|it| it.origin.root == root);
    for part in after.kernel.statements.iter().filter(|it| !it.targets().is_empty()) {
        let mut wholes =
            std::iter::successors(Origin::cut_from(part.origin.root), |it| Origin::cut_from(*it));
        let Some(at) = wholes.find_map(place).filter(|_| place(part.origin.root).is_none()) else { continue };
        let whole = &cut.kernel.statements[at];
        let is_steady = |set: &Set| {
            set.vars()
                .iter()
                .all(|name| cut.kernel.is_index(name) || whole.domain.mentions(name) && !whole.writes(name))
        };
        let Some(taken) = iterations_in(whole, part)?.filter(is_steady) else { continue };
        let known = &cut.kernel.assumptions;
        let left = whole.domain.subtract(&taken)?.gist(known)?;
        let taken = whole.domain.and(&taken).gist(known)?;
        let origin = Origin { root: part.origin.root, ..whole.origin.clone() };
        let copy = Statement { domain: taken, origin, ..whole.clone() };

        let cut = Arc::make_mut(&mut cut);
        cut.kernel.statements[at].domain = left;
        insert_after(&mut cut.body, at, cut.kernel.statements.len());
        cut.kernel.statements.push(copy);
        cut.effects.push(cut.effects[at].clone());
        cut.coordinates.push(cut.coordinates[at].clone());
    }
    Ok(cut)
}

/// Where an iteration of `whole` has the origin of one of `part`.
fn iterations_in(whole: &Statement, part: &Statement) -> Solved<Option<Set>> {
    let point = |it: &Statement| {
        it.origin.point.iter().map(|(_, value)| value.to_aff()).collect::<Option<Vec<Aff>>>()
    };
    let Some((ours, theirs)) = point(whole).zip(point(part)) else { return Ok(None) };
    let depth = |name: &Name| part.inames.iter().position(|it| it == name);
    // Right after the cut, the part's loops are those of the whole under other names.
    let alike = |name: &Name| *depth(name).and_then(|at| whole.inames.get(at)).unwrap_or(name);
    if whole.inames.len() == part.inames.len()
        && theirs.iter().map(|it| it.renamed(&alike)).eq(ours.iter().cloned())
    {
        return Ok(Some(part.domain.renamed(&alike)));
    }
    let apart = |name: &Name| depth(name).map_or(*name, |_| name.primed(FIRST_TWIN));
    let same: Basic = ours.iter().zip(&theirs).map(|(a, b)| Constraint::eq(a, b.renamed(&apart))).collect();
    let own = Vec::from_iter(part.inames.iter().map(apart));
    part.domain.renamed(&apart).and(&same.into()).project_out(&own).map(Some)
}

fn insert_after(nodes: &mut Vec<Node>, statement: usize, new: usize) {
    if let Some(at) = nodes.iter().position(|node| matches!(node, Node::Statement(own) if *own == statement))
    {
        return nodes.insert(at + 1, Node::Statement(new));
    }
    for node in nodes {
        if let Node::Launch(Launch { body, .. }) | Node::Loop(Loop { body, .. }) = node {
            insert_after(body, statement, new);
        }
    }
}
