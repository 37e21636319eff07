//! The values that an iname takes along a hardware axis.

use base::sets::{Aff, Basic, Set};
use base::{Cause, Diagnostic, Name, Result, Span};

use super::shadow::shadow_of;
use crate::kernel::{Kernel, Variable};

/// The most work-items in a group. Devices allow fewer, and say so when the kernel is run.
pub const MAX_GROUP_SIZE: i64 = 1 << 16;

/// What each piece of the domain says of `iname` in terms of the value arguments and `outer`.
pub fn shadows(kernel: &Kernel, iname: &Name, domain: &Set, outer: &[Name]) -> Result<Vec<Basic>> {
    let mut shadows = Vec::new();
    for piece in domain.pieces() {
        let shadow = shadow_of(piece, iname, &|name| {
            outer.contains(name) || kernel.variable(name).is_some_and(Variable::is_value)
        })?;
        if !shadows.contains(&shadow) {
            shadows.push(shadow);
        }
    }
    Ok(shadows)
}

/// Lower bounds of `iname` that hold in all of `domain`, the constant one first.
pub fn bases(iname: &Name, domain: &Set, shadows: &[Basic]) -> Result<Vec<Aff>> {
    let mut bases: Vec<Aff> = domain.min(&Aff::var(iname))?.map(Aff::from).into_iter().collect();
    for bound in shadows.iter().flat_map(|shadow| shadow.bounds(iname).lower) {
        if bound.as_constant().is_none()
            && let Some(slack) = domain.min(&(Aff::var(iname) - &bound))?
        {
            bases.push(bound + slack.min(0));
        }
    }
    Ok(bases)
}

/// The first value of a local iname, in terms of value arguments and `outer`, and how many values it spans.
pub fn local_range(kernel: &Kernel, iname: &Name, domain: &Set, outer: &[Name]) -> Result<(Aff, i64)> {
    let (value, domain) = (Aff::var(iname), &domain.and(&kernel.assumptions.clone().into()));
    let span = kernel.iname(iname).map_or(Span::NONE, |iname| iname.span);
    let mut ranges = Vec::new();
    if let (Some(low), Some(high)) = (domain.min(&value)?, domain.max(&value)?) {
        ranges.push((Aff::from(low), high.saturating_sub(low)));
    } else if domain.is_empty()? {
        return Ok((0.into(), 1));
    }
    if ranges.first().is_none_or(|(_, last)| *last >= 256) {
        for base in bases(iname, domain, &shadows(kernel, iname, domain, outer)?)? {
            ranges.extend(domain.max(&(value.clone() - &base))?.map(|last| (base, last)));
        }
    }
    let hint = format!(
        "split it first: `lp.split_iname(knl, \"{iname}\", 64, outer_tag=\"g.0\", inner_tag=\"l.0\")`"
    );
    match ranges.into_iter().min_by_key(|(_, last)| *last) {
        Some((base, last)) if last < MAX_GROUP_SIZE => Ok((base, last + 1)),
        Some(_) => Err(Diagnostic::error(
            span,
            format!("`{iname}` needs over {MAX_GROUP_SIZE} work-items in a group"),
        )
        .because(Cause::Limit)
        .hint(hint)),
        None => Err(Diagnostic::error(
            span,
            format!("`{iname}` is a local axis, so its length must have a constant bound"),
        )
        .because(Cause::Incomplete)
        .hint(hint)),
    }
}
