//! Orders that matter but that the script left open. A step that settles one defines the kernel.

use std::collections::BTreeSet;

use base::Name;
use base::sets::{Aff, Basic, Constraint, Set, Solved};

use super::{Contrast, Difference, Flip};
use crate::flow::unwritten;
use crate::model::{Model, conflicts};

/// What the step settles, if all its `differences` come from orders that were open.
pub fn settled<'a>(comparison: &Contrast<'a>, differences: &[Difference<'a>]) -> Solved<Option<String>> {
    let before = comparison.before;
    let mut variables = BTreeSet::new();
    for (sight, _) in
        differences.iter().filter_map(|difference| difference.old.as_ref().or(difference.new.as_ref()))
    {
        variables.insert(&sight.last_read().access.variable);
    }
    let mut reason = None;
    for variable in variables {
        let mut olds = differences.iter().filter_map(|difference| difference.old.as_ref());
        if olds.any(|(sight, _)| sight.is_unwritten(before) && sight.last_read().access.variable == *variable)
        {
            reason = Some(format!(
                "Until now `{variable}` was read before it was written, so the kernel had no meaning."
            ));
            continue;
        }
        let mut found = None;
        for (a, b) in conflicts(before.uses(variable)).filter(|(a, b)| !before.commute(a, b)) {
            let (Some(x), Some(y)) = (comparison.statement_twin(a), comparison.statement_twin(b)) else {
                continue;
            };
            for flip in comparison.reversals([a, b], [x, y], |_, _| Basic::default())? {
                let Some(open) = openness(before, &flip)? else { return Ok(None) };
                found = Some(format!("{open}, and the order matters for `{variable}`."));
            }
        }
        let Some(found) = found else { return Ok(None) };
        reason = Some(found);
    }
    Ok(reason)
}

/// Why nothing had fixed the order of these pairs, if nothing had.
fn openness(before: &Model, flip: &Flip) -> Solved<Option<String>> {
    let (first, second) = (flip.first.site, flip.second.site);
    let Some(depth) = flip.carrier else {
        let is_fixed = before.kernel().depends_on(&second.statement, &first.statement.id)
            || first.statement.priority > second.statement.priority;
        return Ok(
            (!is_fixed).then(|| format!("No dependency ordered `{}` and `{}`", first.root(), second.root()))
        );
    };
    let carrier = &first.place.loops[depth];
    let mut barriers = before.barriers.iter().filter(|barrier| barrier.written);
    let holds_barrier =
        depth < first.place.hosts().len() || barriers.any(|barrier| barrier.place.loops.contains(carrier));
    let twin = flip.twins[0].site;
    let is_parallel_now =
        first.point.iter().filter(|(_, value)| value.mentions(&carrier.iname)).any(|(name, _)| {
            twin.coordinate(name).is_some_and(|value| twin.place.axes().any(|axis| value.mentions(axis)))
        });
    if holds_barrier && is_parallel_now {
        return Ok(Some(format!(
            "The loop `{}` holds a barrier, so it was written to run in parallel",
            carrier.iname
        )));
    }

    // Another nesting reverses a pair if it may put first a loop along which the pair runs backwards.
    let (mut shared, operands) = (Vec::new(), before.operands(first));
    for ((name, own), operands) in first.point.iter().zip(&operands) {
        let Some(theirs) = second.coordinate(name) else { continue };
        let distance = flip.second.aff(theirs) - flip.first.aff(own);
        shared.push(Coordinate {
            operands,
            is_plain: own.as_var().is_some() && operands.len() == 1,
            distance,
        });
    }
    let others = shared.iter().filter(|inner| !inner.operands.contains(&carrier.iname));
    let reversible = others.map(|inner| {
        let outside =
            shared.iter().filter(|outer| !std::ptr::eq(*outer, inner) && is_nested(before, outer, inner));
        outside
            .map(|outer| Constraint::eq(&outer.distance, 0))
            .chain([Constraint::lt(&inner.distance, 0)])
            .collect()
    });
    let is_open = flip.pairs.is_subset(&reversible.collect::<Set>())?;
    Ok(is_open.then(|| "No `for` block or priority said how these loops nest".into()))
}

/// A first iname that two statements share.
struct Coordinate<'a> {
    operands: &'a BTreeSet<Name>,
    /// It is still one loop.
    is_plain: bool,
    distance: Aff,
}

/// Whether a `for` block or a priority puts the loops of one first iname outside those of another.
fn is_nested(model: &Model, outer: &Coordinate, inner: &Coordinate) -> bool {
    let kernel = &model.written;
    let is_mixed = !(outer.is_plain && inner.is_plain);
    kernel.nestings.iter().chain(kernel.priorities.iter().map(|priority| &priority.inames)).any(|nest| {
        let places = |of: &Coordinate| {
            (0..nest.len()).filter(|&at| of.operands.contains(&nest[at])).collect::<Vec<_>>()
        };
        places(outer).iter().any(|x| places(inner).iter().any(|y| x < y || (is_mixed && x != y)))
    })
}

/// Whether each cell is written once at most, is read only after that write, and cannot race.
pub fn has_no_open_order(model: &Model) -> Solved<bool> {
    for variable in model.variables().filter(|variable| !model.is_hidden(variable)) {
        for (a, b) in conflicts(model.sampled(model.uses(variable))).filter(|(a, b)| !model.commute(a, b)) {
            let [first, second] = model.pair(a, b);
            let apart = match a.site == b.site {
                true => first.differ(&second, &first.site.statement.inames),
                false => Set::universe(),
            };
            if Set::overlap(&[&first.same_cell(&second).into(), &first.extent(), &second.extent(), &apart])? {
                return Ok(false);
            }
        }
        let mut reads = model.uses(variable).filter(|access| !access.is_write && model.is_scratch(access));
        if reads.any(|read| unwritten(model, read).and_then(|set| set.is_empty()) != Ok(true)) {
            return Ok(false);
        }
    }
    Ok(true)
}
