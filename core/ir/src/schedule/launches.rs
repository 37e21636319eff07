//! The global barriers that the option `insert_gbarriers` asks for.

use base::sets::Set;
use base::{Name, Result, budget};

use crate::kernel::{Access, Action, BarrierKind, Kernel, Role, Space, Statement};

/// Puts a barrier before each statement that follows another's access to global memory from a different work-item. The
/// checker still finds any race that is left, such as one between the iterations of a loop.
pub fn divide(kernel: &mut Kernel) -> Result<()> {
    let mut pending: Vec<Name> = kernel.statements.iter().map(|statement| statement.id).collect();
    let mut done: Vec<(Name, Vec<Access>)> = Vec::new();
    // A barrier that serves one statement may serve those after it, so the earliest go first.
    while let Some(next) = pending.iter().position(|id| is_ready(kernel, id, &pending)) {
        budget::check()?;
        let id = pending.remove(next);
        let Some(at) = kernel.statements.place(&id) else { continue };
        let later = &kernel.statements[at];
        let mut accesses = kernel.accesses(later)?;
        accesses.retain(|it| kernel.variable(&it.variable).is_some_and(|it| it.space() == Space::Global));
        let awaited = done.iter().filter_map(|(id, theirs)| {
            let earlier = kernel.statement(id)?;
            let crosses = crosses(kernel, (earlier, theirs), (later, &accesses));
            (crosses && kernel.depends_on(later, id) && !are_parted(kernel, earlier, later))
                .then_some(earlier)
        });
        if let Some(barrier) = barrier(kernel, &Vec::from_iter(awaited), later)? {
            kernel.statements[at].depend_on(&barrier.id);
            kernel.statements.insert(at, barrier);
        }
        done.push((id, accesses));
    }
    Ok(())
}

fn is_ready(kernel: &Kernel, id: &Name, pending: &[Name]) -> bool {
    budget::spend(pending.len());
    kernel.statement(id).is_none_or(|statement| statement.depends_on.iter().all(|it| !pending.contains(it)))
}

/// Whether two work-items may meet in one element, with one of them writing. In doubt, they may.
fn crosses(kernel: &Kernel, first: (&Statement, &[Access]), second: (&Statement, &[Access])) -> bool {
    let is_parallel = |iname: &&Name| kernel.tag(iname).is_hardware();
    let axes = Vec::from_iter(first.0.inames.iter().chain(&second.0.inames).filter(is_parallel));
    let tells_apart = |access: &Access, axis: &Name| {
        access.expr.children().iter().filter_map(|index| index.to_aff()).any(|index| index.mentions(axis))
    };
    let conflict = |a: &Access, b: &Access| {
        a.variable == b.variable
            && (a.is_write || b.is_write)
            && axes.iter().any(|axis| a.expr != b.expr || !tells_apart(a, axis))
    };
    first.1.iter().any(|a| budget::affords(second.1.len()) && second.1.iter().any(|b| conflict(a, b)))
}

fn are_parted(kernel: &Kernel, earlier: &Statement, later: &Statement) -> bool {
    let mut barriers =
        kernel.statements.iter().filter(|it| it.action == Action::Barrier(BarrierKind::Global));
    barriers.any(|barrier| kernel.depends_on(later, &barrier.id) && kernel.depends_on(barrier, &earlier.id))
}

/// One after all of `earlier`, in the sequential loops that they share with `later`.
fn barrier(kernel: &Kernel, earlier: &[&Statement], later: &Statement) -> Result<Option<Statement>> {
    if earlier.is_empty() {
        return Ok(None);
    }
    let mut inames = later.inames.clone();
    inames.retain(|iname| {
        !kernel.tag(iname).is_hardware()
            && !kernel.tag(iname).is_lane()
            && earlier.iter().all(|it| it.inames.contains(iname))
    });
    let domain = if inames.is_empty() { None } else { kernel.range_around(&inames)? };
    let (id, action) = (kernel.fresh_id("g_barrier"), Action::Barrier(BarrierKind::Global));
    let barrier =
        Statement::new(id, action, inames, domain.unwrap_or(Set::universe()), Role::Written, later.span);
    Ok(Some(Statement { depends_on: earlier.iter().map(|it| it.id).collect(), ..barrier }))
}
