//! Hardware axes: the size of each launch, and each iname's place along its axis.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Cause, Diagnostic, Name, Result, Span};

use super::tree::{GroupAxis, Launch, Node, each_launch, group_var, local_var, statements_in};
use crate::kernel::{Expr, Iname, Kernel, Space, Statement, Tag};
use crate::rewrite::axis_range::{MAX_GROUP_SIZE, bases, local_range, shadows};

/// How one launch uses the hardware.
pub struct Axes {
    pub groups: Vec<GroupAxis>,
    pub local: Vec<u32>,
    /// Each hardware iname's value at position 0 of its axis.
    pub bases: Vec<(Name, Aff)>,
}

/// Sizes every launch, and puts positions in place of hardware inames. Returns each statement's coordinates.
pub fn place(kernel: &mut Kernel, body: &mut [Node]) -> Result<Vec<Vec<(Name, Aff)>>> {
    let identity =
        |statement: &Statement| statement.inames.iter().map(|iname| (*iname, Aff::var(iname))).collect();
    let mut coordinates: Vec<Vec<(Name, Aff)>> = kernel.statements.iter().map(identity).collect();
    let mut positions: Vec<Iname> = Vec::new();
    each_launch(body, &[], &mut |host, launch| -> Result<()> {
        let axes = measure(kernel, host, launch)?;
        let groups = (0..axes.groups.len())
            .map(|axis| Iname::new(group_var(axis), Tag::Group(axis as u8), Span::NONE));
        let own: Vec<Iname> = groups
            .chain(
                (0..axes.local.len())
                    .map(|axis| Iname::new(local_var(axis), Tag::Local(axis as u8), Span::NONE)),
            )
            .collect();
        let mut statements = std::mem::take(&mut kernel.statements);
        for at in statements_in(&launch.body) {
            onto_axes(kernel, &mut statements[at], &mut coordinates[at], &axes, &own, host)?;
        }
        kernel.statements = statements;
        launch.grid = grid(&axes);
        (launch.groups, launch.local) = (axes.groups, axes.local);
        let new: Vec<Iname> = own.into_iter().filter(|position| !positions.contains(position)).collect();
        positions.extend(new);
        Ok(())
    })?;
    kernel.inames.extend(positions);
    Ok(coordinates)
}

fn onto_axes(
    kernel: &Kernel,
    statement: &mut Statement,
    coordinates: &mut [(Name, Aff)],
    axes: &Axes,
    positions: &[Iname],
    host: &[Name],
) -> Result<()> {
    for position in positions
        .iter()
        .filter(|position| runs_at_first_only(kernel, statement, position.tag))
        .collect::<Vec<_>>()
    {
        statement.domain = statement.domain.clone().with(Constraint::eq(Aff::var(position.name), 0));
    }
    let value = |iname: &Name| {
        let (_, base) = axes.bases.iter().find(|(name, _)| name == iname)?;
        Some(Aff::var(positions.iter().find(|position| position.tag == kernel.tag(iname))?.name) + base)
    };
    // The base of a local iname may depend on a group iname.
    let value = |iname: &Name| Some(value(iname)?.substitute(&value));
    if statement.inames.iter().any(|iname| kernel.tag(iname).is_hardware()) {
        statement.substitute(&|iname| Some(kernel.as_iname(Expr::from(&value(iname)?))))?;
        coordinates.iter_mut().for_each(|(_, coordinate)| *coordinate = coordinate.substitute(&value));
    }
    let loops =
        statement.inames.iter().filter(|iname| !kernel.tag(iname).is_hardware() && !host.contains(iname));
    statement.inames =
        host.iter().chain(positions.iter().map(|position| &position.name)).chain(loops).cloned().collect();
    Ok(())
}

/// A statement with no iname on an axis runs at every position if each has its own copy of what it
/// writes, and otherwise only at the first.
fn runs_at_first_only(kernel: &Kernel, statement: &Statement, axis: Tag) -> bool {
    let shared = if matches!(axis, Tag::Group(_)) { Space::Global } else { Space::Local };
    let mut written = statement.targets().iter().filter_map(|target| kernel.variable(target.variable()?));
    statement.inames.iter().all(|iname| kernel.tag(iname) != axis)
        && written.any(|variable| variable.space() >= shared)
}

pub fn grid(axes: &Axes) -> Set {
    let below = |var: Name, limits: &[Aff]| -> Set {
        let limits = limits.iter().map(|limit| Constraint::lt(Aff::var(var), limit));
        [Constraint::ge(Aff::var(var), 0)].into_iter().chain(limits).collect::<Basic>().into()
    };
    let groups = axes.groups.iter().enumerate().map(|(at, axis)| {
        axis.extent.iter().fold(Set::empty(), |all, limits| all.or(&below(group_var(at), limits)))
    });
    let items =
        axes.local.iter().enumerate().map(|(at, size)| below(local_var(at), &[i64::from(*size).into()]));
    groups.chain(items).fold(Set::universe(), |all, axis| all.and(&axis))
}

/// An axis is as long as the longest iname on it. One that nothing uses has length 1.
pub fn measure(kernel: &Kernel, host: &[Name], launch: &Launch) -> Result<Axes> {
    let statements: Vec<&Statement> =
        statements_in(&launch.body).into_iter().map(|at| &kernel.statements[at]).collect();
    for statement in &statements {
        refuse_shared_axis(kernel, statement)?;
    }
    let mut axes = Axes { groups: Vec::new(), local: Vec::new(), bases: Vec::new() };
    for iname in kernel.inames.iter().filter(|iname| iname.tag.is_hardware()) {
        let users: Vec<&Statement> =
            statements.iter().copied().filter(|statement| statement.inames.contains(&iname.name)).collect();
        let Some(first) = users.first() else { continue };
        let domain = users.iter().fold(Set::empty(), |all, user| all.or(&user.domain));
        let base = match iname.tag {
            Tag::Local(axis) => {
                let is_shared_group = |other: &&Name| {
                    matches!(kernel.tag(other), Tag::Group(_))
                        && users.iter().all(|user| user.inames.contains(other))
                };
                let outer: Vec<Name> =
                    first.inames.iter().filter(is_shared_group).chain(host).cloned().collect();
                let (base, length) = local_range(kernel, &iname.name, &domain, &outer)?;
                let size = grown(&mut axes.local, axis, 1);
                *size = (*size).max(length as u32);
                base
            }
            Tag::Group(axis) => {
                let (base, extent) = group_range(kernel, iname, &domain, host)?;
                let axis = grown(&mut axes.groups, axis, GroupAxis { extent: Vec::new(), slabs: (0, 0) });
                axis.extent.extend(extent);
                axis.slabs = (axis.slabs.0.max(iname.slabs.0), axis.slabs.1.max(iname.slabs.1));
                base
            }
            _ => continue,
        };
        axes.bases.push((iname.name, base));
    }
    for (at, axis) in axes.groups.iter_mut().enumerate() {
        if axis.extent.is_empty()
            || statements.iter().any(|statement| runs_at_first_only(kernel, statement, Tag::Group(at as u8)))
        {
            axis.extent.push(vec![1.into()]);
        }
        drop_smaller(&mut axis.extent, &kernel.assumptions)?;
    }
    if axes.local.iter().map(|&size| i64::from(size)).product::<i64>() > MAX_GROUP_SIZE {
        return Err(Diagnostic::error(
            Span::NONE,
            format!("a work-group would have over {MAX_GROUP_SIZE} work-items"),
        )
        .because(Cause::Limit));
    }
    Ok(axes)
}

fn grown<T: Clone>(axes: &mut Vec<T>, axis: u8, unused: T) -> &mut T {
    axes.resize(axes.len().max(usize::from(axis) + 1), unused);
    &mut axes[usize::from(axis)]
}

fn refuse_shared_axis(kernel: &Kernel, statement: &Statement) -> Result<()> {
    let hardware: Vec<&Iname> = statement
        .inames
        .iter()
        .filter_map(|name| kernel.iname(name))
        .filter(|iname| iname.tag.is_hardware())
        .collect();
    for (at, second) in hardware.iter().enumerate() {
        if let Some(first) = hardware[..at].iter().find(|first| first.tag == second.tag) {
            let message = format!(
                "`{}` and `{}` are both tagged {}, but a statement runs in both",
                first.name, second.name, first.tag
            );
            let error = Diagnostic::error(first.span.max(second.span), message)
                .label(statement.span, "this statement");
            return Err(error.because(Cause::Incomplete).hint("give one of them another axis"));
        }
    }
    Ok(())
}

fn group_range(kernel: &Kernel, iname: &Iname, domain: &Set, host: &[Name]) -> Result<(Aff, Vec<Vec<Aff>>)> {
    let name = &iname.name;
    let shadows = shadows(kernel, name, domain, host)?;
    let unbounded = || {
        let message = format!("`{name}` is a group axis, so its bounds must be known before the launch");
        Diagnostic::error(iname.span, message)
            .because(Cause::Incomplete)
            .hint("they may depend on value arguments, but not on data")
    };
    let domain = &domain.and(&kernel.assumptions.clone().into());
    let base = match domain.min(&Aff::var(name))? {
        Some(first) => first.into(),
        None if domain.is_empty()? => return Ok((0.into(), Vec::new())),
        None => bases(name, domain, &shadows)?.into_iter().next().ok_or_else(unbounded)?,
    };
    let mut extent = Vec::new();
    for shadow in shadows {
        let upper = shadow
            .constraints()
            .iter()
            .filter(|constraint| constraint.is_equality || constraint.aff.coefficient(name) < 0);
        let upper: Basic = upper.filter(|constraint| constraint.as_congruence().is_none()).cloned().collect();
        let upper = upper.gist(&kernel.assumptions)?.bounds(name).upper;
        if upper.is_empty() {
            return Err(unbounded());
        }
        extent.push(upper.into_iter().map(|last| last - &base + 1).collect());
    }
    Ok((base, extent))
}

/// Drops each list whose least member never exceeds that of another.
fn drop_smaller(extent: &mut Vec<Vec<Aff>>, known: &Basic) -> Result<()> {
    for at in (0..extent.len()).rev() {
        let at_most = |small: &Aff, large: &Aff| {
            small == large || known.implies(&Constraint::le(small, large)) == Ok(true)
        };
        let covers =
            |other: &Vec<Aff>| other.iter().all(|large| extent[at].iter().any(|small| at_most(small, large)));
        if extent.iter().enumerate().any(|(index, other)| index != at && covers(other)) {
            extent.remove(at);
        }
    }
    Ok(())
}
