//! How long an operation that takes its time may stay in flight: the iterations until something conflicts with it.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Name, Result};
use ir::kernel::{Access, Expr, Kernel, Space, Tag};
use ir::step::Pipeline;

/// An access to local or global memory, and the statement that makes it.
pub type Use = (usize, Access);

/// The accesses of these statements to memory that the work-items of a group share.
pub fn shared_uses(kernel: &Kernel, statements: &[usize]) -> Result<Vec<Use>> {
    let mut uses = Vec::new();
    let is_shared = |name: &Name| kernel.variable(name).is_some_and(|it| it.space() != Space::Private);
    for &at in statements {
        let statement = &kernel.statements[at];
        // Every work-item reads a bound, in order to learn whether it is in the domain at all.
        let bound = |variable| {
            let (expr, inames) = (Expr::var(variable), statement.inames.clone());
            Access { variable, expr, is_write: false, inames, domain: Set::universe() }
        };
        let all =
            kernel.accesses(statement)?.into_iter().chain(statement.domain.vars().into_iter().map(bound));
        uses.extend(all.filter(|access| is_shared(&access.variable)).map(|access| (at, access)));
    }
    Ok(uses)
}

/// Whether the two would conflict if they met at an element.
pub fn may_clash(first: &Access, second: &Access) -> bool {
    first.variable == second.variable && (first.is_write || second.is_write)
}

/// The least `d` such that, for some sizes, one of `from` in an iteration of `iname` may conflict with one of `to`,
/// by any work-item of the group, `d` values of `iname` later. It is at most [`Pipeline::MAX_BUFFERS`]. All the
/// accesses must be in that loop.
pub fn least_distance(kernel: &Kernel, from: &[Use], to: &[Use], iname: &Name) -> i64 {
    let conflict_at = |distance: &i64| {
        let meets = |first: &Use| {
            let mut clashing = to.iter().filter(|second| may_clash(&first.1, &second.1));
            clashing.any(|second| may_meet(kernel, first, second, iname, *distance))
        };
        from.iter().any(meets)
    };
    (0..Pipeline::MAX_BUFFERS).find(conflict_at).unwrap_or(Pipeline::MAX_BUFFERS)
}

/// In doubt, they may. An access does not meet itself in one iteration of all its loops.
fn may_meet(kernel: &Kernel, (at, first): &Use, (other, second): &Use, iname: &Name, distance: i64) -> bool {
    let around = first.inames.split(|name| name == iname).next().unwrap_or_default();
    let is_same = |name: &Name| match kernel.variable(name) {
        Some(variable) => variable.is_value(),
        None => around.contains(name) && !matches!(kernel.tag(name), Tag::Local(_)),
    };
    let theirs = |name: &Name| match name {
        _ if name == iname => Some(Aff::var(name) + distance),
        _ => (!is_same(name)).then(|| Aff::var(Name::new(format!("{name}'")))),
    };
    let mut both: Basic = kernel.assumptions.clone();
    if let (Some((_, a)), Some((_, b))) = (first.expr.as_element(), second.expr.as_element()) {
        let plain =
            |index: &Expr| index.to_aff().filter(|aff| aff.vars().iter().all(|it| kernel.is_index(it)));
        for (a, b) in a.iter().zip(b).filter_map(|(a, b)| plain(a).zip(plain(b))) {
            both = both.with(Constraint::eq(a, b.substitute(&theirs)));
        }
    }
    let later = second.domain.substitute(&theirs);
    let overlaps = |more: Basic| Set::overlap(&[&first.domain, &later, &more.into()]) != Ok(false);
    if distance > 0 || at != other || first.expr != second.expr || first.is_write != second.is_write {
        return overlaps(both);
    }
    let mut own = first.inames.iter().filter(|name| *name != iname && !is_same(name)).map(Aff::var);
    own.any(|mine| overlaps(both.clone().with(Constraint::lt(&mine, mine.substitute(&theirs)))))
}
