//! The stretch of integers that a variable covers.

use base::sets::{Aff, Atom, Basic, Bounds, Constraint, Set};
use base::{Name, Result};

use crate::kernel::Kernel;

/// The integers from `base` up to but not including `base + length`.
#[derive(Clone, Debug, PartialEq)]
pub struct Extent {
    pub base: Aff,
    /// A function of the value arguments alone.
    pub length: Aff,
}

/// A short extent that holds every value of `var` in `set`, with a base that may move with the inames
/// `given`. A constant length is preferred. `None` if the value arguments do not bound the length.
pub fn extent(kernel: &Kernel, set: &Set, var: &Name, given: &[Name]) -> Result<Option<Extent>> {
    let bounds = bounds_of(kernel, set, var, given)?;
    let mut found = pairs(kernel, &bounds);
    let constant = found.iter().filter_map(|extent| Some((extent.length.as_constant()?, extent)));
    if let Some((length, best)) = constant.min_by_key(|(length, extent)| (*length, extent.base.terms().len()))
    {
        return Ok(Some(Extent { base: best.base.clone(), length: length.max(1).into() }));
    }
    // Bounds with quotients may lie a bounded distance apart although they differ by no constant.
    let set = set.and(&kernel.assumptions.clone().into());
    if set.is_empty()? {
        return Ok(Some(Extent { base: 0.into(), length: 1.into() }));
    }
    for anchor in bounds.lower.iter().chain(&bounds.upper) {
        let distance = Aff::var(var) - anchor;
        if let Some(high) = set.max(&distance)?
            && let Some(low) = set.min(&distance)?
        {
            return Ok(Some(Extent { base: anchor.clone() + low, length: Aff::from(high) - low + 1 }));
        }
    }
    if found.is_empty() && !given.is_empty() {
        found = pairs(kernel, &bounds_of(kernel, &set, var, &[])?);
    }
    Ok(found.into_iter().min_by_key(|extent| extent.base.terms().len() + extent.length.terms().len()))
}

/// Bounds that hold of `var` all over `set`, in terms of the value arguments and the inames `given`.
pub fn bounds_of(kernel: &Kernel, set: &Set, var: &Name, given: &[Name]) -> Result<Bounds> {
    let mut others = set.vars();
    others.retain(|name| name != var && !given.contains(name) && !is_size(kernel, name));
    let shadows: Vec<Basic> = set
        .pieces()
        .iter()
        .map(|piece| piece.shadow(&others).map(|shadow| without_quotients(&shadow, var)))
        .collect::<Result<_, _>>()?;
    Ok(match shadows.as_slice() {
        [only] => only.bounds(var),
        _ => {
            let union = shadows.into_iter().fold(Set::empty(), |union, shadow| union.or(&shadow.into()));
            union.hull(&kernel.assumptions)?.bounds(var)
        }
    })
}

/// Multiplies out the constraints that hold `var` in one quotient only, such as `var // 6 < n`.
fn without_quotients(basic: &Basic, var: &Name) -> Basic {
    let rewritten = |constraint: &Constraint| {
        let holds_var =
            |(atom, _): &&(Atom, i64)| matches!(atom, Atom::Floor(inner, _) if inner.mentions(var));
        let (Atom::Floor(inner, divisor), sign @ (1 | -1)) = constraint.aff.terms().iter().find(holds_var)?
        else {
            return None;
        };
        let rest = constraint.aff.clone() - inner.floor_div(*divisor) * *sign;
        let slack = if *sign < 0 { divisor - 1 } else { 0 };
        let plain = Aff::from(&**inner) * *sign + rest.clone() * *divisor + slack;
        (!constraint.is_equality && !rest.mentions(var)).then(|| Constraint::ge(plain, 0))
    };
    basic.constraints().iter().map(|constraint| rewritten(constraint).unwrap_or(constraint.clone())).collect()
}

fn is_size(kernel: &Kernel, name: &Name) -> bool {
    kernel.variable(name).is_some_and(|variable| variable.is_value())
}

fn pairs(kernel: &Kernel, bounds: &Bounds) -> Vec<Extent> {
    let all = bounds.lower.iter().flat_map(|low| {
        bounds.upper.iter().map(move |high| Extent { base: low.clone(), length: high.clone() - low + 1 })
    });
    all.filter(|extent| extent.length.vars().iter().all(|name| is_size(kernel, name))).collect()
}

/// What `set` says of `vars`, without what it says of the other variables alone.
pub fn concerning(set: &Set, vars: &[Name]) -> Set {
    let [only] = set.pieces() else { return set.clone() };
    let kept =
        only.constraints().iter().filter(|constraint| vars.iter().any(|var| constraint.aff.mentions(var)));
    kept.cloned().collect::<Basic>().into()
}
