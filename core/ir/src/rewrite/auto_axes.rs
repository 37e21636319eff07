//! Choosing local axes for the inames that are tagged `l.auto`.

use base::sets::{Aff, Basic, Constraint};
use base::sorting::Sorting;
use base::{Name, Result};

use super::extent::{Extent, extent};
use super::sites::all_ids;
use super::split::{Split, split};
use crate::kernel::{
    Action, BarrierKind, Expr, Iname, Kernel, Reindexing, Role, Space, Statement, Tag, VariableKind,
};

/// What an unknown size counts as when strides are compared.
pub const TYPICAL_SIZE: i64 = 1000;

/// Settles every `l.auto`. An iname that finds no axis becomes a sequential loop.
pub fn assign_auto_axes(kernel: &mut Kernel) -> Result<()> {
    if kernel.inames.iter().all(|iname| iname.tag != Tag::AutoLocal) {
        return Ok(());
    }
    for at in 0..kernel.statements.len() {
        let inames = kernel.statements[at].inames.iter().copied();
        let automatic: Vec<Name> = inames.filter(|iname| kernel.tag(iname) == Tag::AutoLocal).collect();
        if automatic.is_empty() {
            continue;
        }
        let statement = kernel.statements[at].clone();
        let axes =
            if can_be_shared(kernel, &statement)? { free_axes(kernel, &statement)? } else { Vec::new() };
        let loops = by_stride(kernel, &statement, &automatic)?;
        untag(kernel, |iname| automatic.contains(iname));
        let is_alone = |other: &Statement| {
            other.id == statement.id || !automatic.iter().any(|it| other.inames.contains(it))
        };
        match digits(&loops, &axes).filter(|_| kernel.statements.iter().all(is_alone)) {
            Some(digits) => spread(kernel, &digits, &axes, &statement)?,
            None => pair(kernel, &loops, &axes, &statement)?,
        }
    }
    untag(kernel, |_| true);
    Ok(())
}

/// Settles `l.auto` at once if the kernel has local axes already, so that later steps can name the result.
pub fn assign_known_axes(kernel: &mut Kernel) -> Result<()> {
    let has_axes = kernel.inames.iter().any(|iname| matches!(iname.tag, Tag::Local(_)));
    if has_axes { assign_auto_axes(kernel) } else { Ok(()) }
}

fn untag(kernel: &mut Kernel, chosen: impl Fn(&Name) -> bool) {
    for iname in kernel.inames.iter_mut().filter(|iname| iname.tag == Tag::AutoLocal && chosen(&iname.name)) {
        iname.tag = Tag::None;
    }
}

struct LocalAxis {
    axis: u8,
    size: i64,
}

type Loop = (Name, Option<Extent>);

fn length((_, extent): &Loop) -> Option<i64> {
    extent.as_ref()?.length.as_constant()
}

/// Work-items cannot share the filling of a temporary of which each, or each lane, has its own.
fn can_be_shared(kernel: &Kernel, statement: &Statement) -> Result<bool> {
    let tagged = |test: fn(Tag) -> bool| statement.inames.iter().filter(move |iname| test(kernel.tag(iname)));
    for access in kernel.accesses(statement)? {
        let Some(temporary) = kernel.variable(&access.variable).and_then(|variable| variable.temporary())
        else {
            continue;
        };
        let names = kernel.free_names(&access.expr);
        let is_own = temporary.space == Some(Space::Private)
            || tagged(|tag| matches!(tag, Tag::Local(_)) || tag.is_lane())
                .any(|iname| !names.contains(iname));
        if is_own
            && statement.role == Role::Staging
            && tagged(|tag| tag == Tag::AutoLocal).any(|it| names.contains(it))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The local axes of the statement's launch that it does not use yet.
fn free_axes(kernel: &Kernel, statement: &Statement) -> Result<Vec<LocalAxis>> {
    let launch = |statement: &Statement| -> Vec<bool> {
        let barriers =
            kernel.statements.iter().filter(|it| it.action == Action::Barrier(BarrierKind::Global));
        barriers.map(|barrier| kernel.depends_on(statement, &barrier.id)).collect()
    };
    let (own_launch, own) = (launch(statement), kernel.all_inames(statement));
    let peers = kernel.statements.iter().filter(|other| launch(other) == own_launch);
    let in_launch: Vec<Name> = peers.flat_map(|other| kernel.all_inames(other)).collect();
    let mut axes = Vec::new();
    for axis in (0..3).filter(|&axis| own.iter().all(|iname| kernel.tag(iname) != Tag::Local(axis))) {
        let mut size = None;
        for iname in
            kernel.inames.iter().filter(|it| it.tag == Tag::Local(axis) && in_launch.contains(&it.name))
        {
            size = size.max(length(&measured(kernel, &iname.name)?));
        }
        axes.extend(size.map(|size| LocalAxis { axis, size }));
    }
    Ok(axes)
}

fn measured(kernel: &Kernel, iname: &Name) -> Result<Loop> {
    let range = kernel.range_of(std::slice::from_ref(iname), &[])?;
    Ok((*iname, range.map_or(Ok(None), |range| extent(kernel, &range, iname, &[]))?))
}

/// The inames, with the one that takes the smallest steps through an argument first. Neighbouring
/// work-items then touch neighbouring memory.
fn by_stride(kernel: &Kernel, statement: &Statement, inames: &[Name]) -> Result<Vec<Loop>> {
    let accesses = kernel.accesses(statement)?;
    let size = |name: &Name| match kernel.variable(name)?.kind {
        VariableKind::Value { approximately } => approximately.or(Some(TYPICAL_SIZE)),
        _ => None,
    };
    let stride = |expr: &Expr, iname: &Name| {
        let (array, indices) = expr.as_element()?;
        let strides = kernel.variable(array).filter(|array| array.temporary().is_none())?.strides()?.strides;
        let step = |(index, stride): (&Expr, &Expr)| {
            index.to_aff()?.coefficient(iname).checked_mul(stride.eval(&size)?)
        };
        let total = indices.iter().zip(&strides).filter_map(step).fold(0, i64::saturating_add);
        (total != 0).then_some(total.unsigned_abs())
    };
    let mut inames: Vec<&Name> = inames.iter().rev().collect();
    inames.order_by_key(|iname| {
        accesses.iter().filter_map(|it| stride(&it.expr, iname)).min().unwrap_or(u64::MAX)
    });
    inames.into_iter().map(|iname| measured(kernel, iname)).collect()
}

/// Gives each axis one iname, which is split if it is longer than the axis.
fn pair(kernel: &mut Kernel, loops: &[Loop], axes: &[LocalAxis], statement: &Statement) -> Result<()> {
    for (each, axis) in loops.iter().zip(axes) {
        if length(each).is_none_or(|length| length > axis.size) {
            let mut plan = Split::plain(kernel, &each.0, statement.span);
            plan.inner.tag = Tag::Local(axis.axis);
            split(kernel, plan, axis.size, &all_ids(kernel))?;
        } else if let Some(iname) = kernel.iname_mut(&each.0) {
            iname.tag = Tag::Local(axis.axis);
        }
    }
    Ok(())
}

/// The loops as digits of one count, fastest first, if pairing them with the axes would leave an axis or
/// half of a row idle. The slowest may have no constant length.
fn digits<'a>(loops: &'a [Loop], axes: &[LocalAxis]) -> Option<Vec<(&'a Name, &'a Extent)>> {
    let (_, faster) = loops.split_last()?;
    let is_short = length(&loops[0])
        .is_some_and(|row| loops.len() > 1 && axes.first().is_some_and(|it| 2 * row <= it.size));
    let wanted = (loops.len() < axes.len() || is_short) && faster.iter().all(|each| length(each).is_some());
    wanted.then(|| loops.iter().map(|(name, extent)| Some((name, extent.as_ref()?))).collect())?
}

/// Deals the iterations, counted in one sequence, to all the work-items of the group in turn.
fn spread(
    kernel: &mut Kernel,
    digits: &[(&Name, &Extent)],
    axes: &[LocalAxis],
    statement: &Statement,
) -> Result<()> {
    let stem = digits.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join("_and_");
    let (mut new, mut constraints) = (Vec::new(), Basic::default());
    let (mut count, mut items) = (Aff::from(0), 1i64);
    for axis in axes {
        let suffix = if axes.len() == 1 { String::new() } else { format!("_{}", axis.axis) };
        let iname = Iname::new(
            kernel.fresh_name(&format!("{stem}_inner{suffix}")),
            Tag::Local(axis.axis),
            statement.span,
        );
        let position = Aff::var(iname.name);
        constraints =
            constraints.with(Constraint::ge(&position, 0)).with(Constraint::lt(&position, axis.size));
        count = count + position * items;
        items = items.saturating_mul(axis.size);
        new.insert(0, iname);
    }
    let total =
        digits.iter().try_fold(1i64, |total, (_, extent)| total.checked_mul(extent.length.as_constant()?));
    if total.is_none_or(|total| total > items) {
        let round = Iname::new(kernel.fresh_name(&format!("{stem}_outer")), Tag::None, statement.span);
        count = count + Aff::var(round.name) * items;
        new.insert(0, round);
    }
    let mut old = Vec::new();
    for (at, (name, extent)) in digits.iter().enumerate() {
        let radix = extent.length.as_constant().filter(|_| at + 1 < digits.len());
        let digit = radix.map_or(count.clone(), |radix| count.modulo(radix));
        old.push((*(*name), Expr::from(&(digit + &extent.base))));
        count = count.floor_div(radix.unwrap_or(1));
    }
    kernel.reindex(&Reindexing { old, new, constraints: constraints.into(), span: statement.span }, &|_| true)
}
