//! Footprints that a script spells out, such as `a[i, :]` or `f(i, j)`.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result};

use super::uses::{RuleUse, Staged};
use crate::kernel::{Expr, ExprKind, Kernel};
use crate::rewrite::extent::concerning;

/// Indices that run through a part of a table as their own swept variables run through `range`.
pub struct Pattern {
    indices: Vec<Expr>,
    range: Set,
    pub swept: Vec<Name>,
    /// The inames of the kernel that the indices use and that are not swept.
    outer: Vec<Name>,
}

impl Pattern {
    pub fn new(kernel: &Kernel, source: &Staged, indices: &[Expr], sweep: &[Name]) -> Result<Pattern> {
        let indices: Vec<Expr> =
            indices.iter().map(|index| up_to_date(kernel, index)).collect::<Result<_>>()?;
        let mut inames: Vec<Name> = indices.iter().flat_map(|index| kernel.free_names(index)).collect();
        inames.retain(|name| kernel.iname(name).is_some());
        let (swept, outer): (Vec<Name>, Vec<Name>) =
            inames.iter().cloned().partition(|iname| sweep.contains(iname));
        let range = if swept.is_empty() { None } else { kernel.range_of(&inames, &[])? };

        // The pattern's sweep is independent of that of any use, so its variables get names of their own.
        let twin = |name: &Name| swept.contains(name).then(|| Name::new(format!("{name}'")));
        let range = range.map_or_else(Set::universe, |range| concerning(&range, &swept));
        let mut pattern = Pattern {
            indices: Vec::new(),
            range: range.substitute(&|name| twin(name).map(Aff::var)),
            swept: swept.iter().filter_map(twin).collect(),
            outer,
        };
        for (axis, index) in indices.iter().enumerate() {
            let index = index.substitute(&|name| twin(name).map(Expr::var))?;
            let length = kernel.variable(&source.name).and_then(|array| array.axes.get(axis)?.length.clone());
            let index = pattern.unsliced(index, axis, length)?;
            pattern.indices.push(index);
        }
        Ok(pattern)
    }

    /// A slice becomes one more swept variable.
    fn unsliced(&mut self, index: Expr, axis: usize, length: Option<Expr>) -> Result<Expr> {
        let ExprKind::Slice { start, stop, step } = index.kind() else { return Ok(index) };
        let start = start.as_ref().map_or(Some(0.into()), Expr::to_aff);
        let stop = stop.clone().or(length).and_then(|stop| stop.to_aff());
        let (Some(start), Some(stop), None) = (start, stop, step) else {
            return Err(Diagnostic::error(index.span, "this slice needs known, affine ends and no step"));
        };
        let name = Name::new(format!("slice.{axis}"));
        let position = Aff::var(name);
        self.range =
            self.range.clone().with(Constraint::ge(&position, start)).with(Constraint::lt(&position, stop));
        self.swept.push(name);
        Ok(Expr::var(name))
    }

    /// A use in the same place as `model` that runs through the whole pattern, if the pattern has a meaning there.
    pub fn beside(&self, model: &RuleUse) -> Option<RuleUse> {
        let fits = self.outer.iter().all(|iname| model.inames.contains(iname));
        fits.then(|| RuleUse {
            indices: self.indices.clone(),
            domain: model.domain.and(&self.range),
            ..model.clone()
        })
    }
}

/// Whether the patterns hold all that a use touches.
pub fn covers(patterns: &[Pattern], used: &RuleUse) -> Result<bool> {
    let axes: Vec<usize> = (0..used.indices.len()).collect();
    let Ok(touched) = used.reach(&axes) else { return Ok(false) };
    let mut held = Set::empty();
    for pattern in patterns {
        if let Some(twin) = pattern.beside(used) {
            held = held.or(&twin.reach(&axes)?.project_out(&pattern.swept)?);
        }
    }
    Ok(touched.is_subset(&held)?)
}

/// The index with each iname that an earlier step replaced written in today's inames.
fn up_to_date(kernel: &Kernel, index: &Expr) -> Result<Expr> {
    let mut coordinates: Vec<(Name, Expr)> = Vec::new();
    for statement in &kernel.statements {
        coordinates.extend_from_slice(&statement.origin.point);
        for expr in statement.exprs() {
            kernel.expand_rules(expr)?.walk(&mut |node| {
                if let ExprKind::Reduce(reduction) = node.kind() {
                    coordinates.extend_from_slice(&reduction.origin.point);
                }
            });
        }
    }
    let today = |name: &Name| {
        let found = coordinates.iter().find(|(first, _)| first == name && !kernel.has_name(name));
        found.map(|(_, value)| value.clone())
    };
    let index = index.substitute(&today)?;
    for name in kernel.free_names(&index).iter().filter(|name| !kernel.has_name(name)) {
        kernel.find_iname(name, index.span)?;
    }
    Ok(index)
}
