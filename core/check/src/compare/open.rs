//! Orders that matter but that the script left open. A step that settles one defines the kernel.

use base::Name;
use base::sets::{Basic, Set, Solved};
use ir::kernel::{Action, Kernel};

use super::{Contrast, Flip};
use crate::flow::unwritten;
use crate::model::{Model, conflicts};

/// Why the accesses to a variable that have changed places had no order, if there are such and none had.
pub fn open_order(contrast: &Contrast, variable: &Name) -> Solved<Option<String>> {
    let (before, mut found) = (contrast.before, None);
    for (a, b) in conflicts(before.uses(variable)).filter(|(a, b)| !before.may_swap(a, b)) {
        let (firsts, seconds) = (contrast.statement_twins(a), contrast.statement_twins(b));
        for twins in firsts.iter().flat_map(|x| seconds.iter().map(move |y| [x, y])) {
            for flip in contrast.reversals([a, b], twins, |_, _| Basic::default())? {
                let Some(open) = openness(contrast, &flip) else { return Ok(None) };
                found = Some(format!("{open}, and the order matters for `{variable}`."));
            }
        }
    }
    Ok(found)
}

/// Why nothing had fixed the order of these pairs, if nothing had.
fn openness(Contrast { before, after, .. }: &Contrast, flip: &Flip) -> Option<String> {
    let (first, second) = (flip.first.site, flip.second.site);
    let Some(depth) = flip.carrier else {
        let is_fixed = before.kernel().depends_on(&second.statement, &first.statement.id)
            || first.statement.priority > second.statement.priority;
        return (!is_fixed)
            .then(|| format!("No dependency ordered `{}` and `{}`", first.root(), second.root()));
    };
    let carrier = &first.place.loops[depth];
    let mut barriers = before.barriers.iter().filter(|barrier| barrier.written.is_some());
    let holds_barrier =
        depth < first.place.hosts().len() || barriers.any(|barrier| barrier.place.loops.contains(carrier));
    let spreads_barrier = parallel_barrier_loops(&after.written) > parallel_barrier_loops(&before.written);
    let is_parallel_now = [first, second].iter().zip(&flip.twins).all(|(site, twin)| {
        site.point.iter().filter(|(_, value)| value.mentions(&carrier.iname)).any(|(name, _)| {
            let twin = twin.site;
            twin.coordinate(name).is_some_and(|value| twin.place.axes().any(|axis| value.mentions(axis)))
        })
    });
    (holds_barrier && spreads_barrier && is_parallel_now).then(|| {
        format!("The loop `{}` holds a barrier, so it was written to run in parallel", carrier.iname)
    })
}

fn parallel_barrier_loops(kernel: &Kernel) -> usize {
    let barriers = kernel.statements.iter().filter(|it| matches!(it.action, Action::Barrier(_)));
    barriers.flat_map(|it| &it.inames).filter(|iname| kernel.tag(iname).is_hardware()).count()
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
