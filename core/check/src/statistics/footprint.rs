//! Which elements of an array are touched.

use base::sets::{Aff, Constraint, Set, Solved};
use base::{Name, Result};
use ir::kernel::{Expr, Kernel, Variable, piecewise};

use super::data_bound;

/// The names that stand for an array's indices: `i0`, `i1` and so on, unless the kernel has those.
pub fn axes(kernel: &Kernel, variable: &Variable) -> Vec<Name> {
    (0..variable.axes.len()).map(|axis| kernel.fresh_name(&format!("i{axis}"))).collect()
}

/// The values of [`axes`] that `element` takes as `inames` go over `domain`. `None` unless that is quasi-affine.
pub fn elements(
    kernel: &Kernel,
    element: &Expr,
    axes: &[Name],
    inames: &[Name],
    domain: &Set,
) -> Result<Option<Set>> {
    let Some((_, indices)) = element.as_element().filter(|_| data_bound(kernel, domain).is_none()) else {
        return Ok(None);
    };
    let mut touched = domain.clone();
    for (index, axis) in indices.iter().zip(axes) {
        let Some(cases) = piecewise(index, domain, &|name| kernel.is_index(name)) else { return Ok(None) };
        let case =
            |all: Set, (case, value): (Set, Aff)| all.or(&case.with(Constraint::eq(Aff::var(axis), value)));
        touched = touched.and(&cases.into_iter().fold(Set::empty(), case));
    }
    Ok(Some(touched.project_out(inames)?))
}

/// The union, in as few pieces as can be found.
pub fn joined(kernel: &Kernel, all: &Set, more: &Set) -> Solved<Set> {
    if more.is_subset(all)? { Ok(all.clone()) } else { all.or(more).gist(&kernel.assumptions) }
}
