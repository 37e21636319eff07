//! Footprints: the part of a table that some uses touch within one iteration of the loops around them.

use base::sets::{Aff, Basic, Constraint, Set};
use base::sorting::Gathering;
use base::{Diagnostic, Name, Result};

use super::placement::{Consumers, Surroundings};
use super::uses::RuleUse;
use crate::kernel::{Expr, Former, Kernel, Statement, piecewise};
use crate::rewrite::extent::{Extent, concerning, extent};

pub struct Footprint {
    pub placement: Surroundings,
    axes: Vec<Coverage>,
    /// The indices touched, as [`Former::axis`], given the outer inames and what the staging statement reads.
    touched: Set,
}

/// What the uses cover along one axis of the table.
enum Coverage {
    /// They all have this index, which the sweep does not change.
    Same(Expr),
    /// An extent of length 1 needs no axis in the storage either.
    Range(Extent),
}

impl Footprint {
    /// The footprint inside the loops `asked`, or inside loops of our choosing.
    pub fn of(consumers: &Consumers, asked: Option<&[Name]>) -> Result<Footprint> {
        let footprint = Self::at(consumers, consumers.place(asked.unwrap_or(&[]), asked.is_none())?);
        if asked.is_some() || footprint.as_ref().is_ok_and(Footprint::is_constant) {
            return footprint;
        }
        // A window such as `i <= k < i + 4` is small only inside the loop that moves it.
        let mut moving = consumers.scope();
        let linked = consumers.linked_to(&consumers.sweep.iter().cloned().gather());
        moving.retain(|iname| linked.contains(iname));
        match consumers.place(&moving, true).and_then(|placement| Self::at(consumers, placement)) {
            Ok(window) if window.is_constant() => Ok(window),
            _ => footprint,
        }
    }

    fn at(consumers: &Consumers, placement: Surroundings) -> Result<Footprint> {
        let Consumers { kernel, source, uses, sweep } = *consumers;
        let same = |axis: usize, index: &Expr| {
            let steady = kernel.free_names(index).iter().all(|name| !sweep.contains(name));
            (steady && uses.iter().all(|it| it.indices.get(axis) == Some(index))).then(|| index.clone())
        };
        let first = uses.iter().take(1).flat_map(|first| first.indices.iter().enumerate());
        let same: Vec<Option<Expr>> = first.map(|(axis, index)| same(axis, index)).collect();
        let varying: Vec<usize> = (0..same.len()).filter(|&axis| same[axis].is_none()).collect();
        let mut touched =
            touched(kernel, uses.iter(), &varying, &placement).map_err(|error| error.or_at(source.span))?;
        let foreign: Vec<Name> =
            placement.outer.iter().filter(|it| !consumers.scope().contains(it)).cloned().collect();
        for iname in foreign.chunks(1) {
            touched = touched.and(&concerning(
                &kernel.range_of(iname, &placement.outer)?.unwrap_or_else(Set::universe),
                iname,
            ));
        }

        let given: Vec<Name> = placement.outer.iter().chain(&placement.read).cloned().collect();
        let mut axes = Vec::new();
        for (axis, same) in same.into_iter().enumerate() {
            let unbounded = || {
                let message = format!(
                    "the sizes do not bound how much of `{}` the sweep covers along axis {axis}",
                    source.name
                );
                Diagnostic::error(source.span, message)
                    .hint("split the swept loop, and sweep only its inner part")
            };
            axes.push(match same {
                Some(index) => Coverage::Same(index),
                None => Coverage::Range(
                    extent(kernel, &touched, &Former::axis(axis), &given)?.ok_or_else(unbounded)?,
                ),
            });
        }
        Ok(Footprint { placement, axes, touched })
    }

    fn is_constant(&self) -> bool {
        self.stored().all(|(_, extent)| extent.length.as_constant().is_some())
    }

    /// The axes of the table that the storage has too.
    pub fn stored(&self) -> impl Iterator<Item = (usize, &Extent)> {
        self.axes.iter().enumerate().filter_map(|(axis, reach)| match reach {
            Coverage::Range(extent) if extent.length.as_constant() != Some(1) => Some((axis, extent)),
            _ => None,
        })
    }

    pub fn lengths(&self) -> Vec<Expr> {
        self.stored().map(|(_, extent)| Expr::from(&extent.length)).collect()
    }

    /// Where the storage holds the table's entry `indices`.
    pub fn position(&self, indices: &[Expr]) -> Vec<Expr> {
        let offset = |index: &Expr, base: &Aff| match base.as_constant() {
            Some(0) => index.simplified(),
            _ => (index.clone() - Expr::from(base)).at(index.span).simplified(),
        };
        self.stored().filter_map(|(axis, extent)| Some(offset(indices.get(axis)?, &extent.base))).collect()
    }

    /// The table's indices for the position `inames` of the storage.
    pub fn indices(&self, inames: &[Name]) -> Vec<Expr> {
        let index = |(axis, reach): (usize, &Coverage)| match reach {
            Coverage::Same(index) => index.clone(),
            Coverage::Range(extent) => Expr::from(&self.index(axis, extent, inames)),
        };
        self.axes.iter().enumerate().map(index).collect()
    }

    fn index(&self, axis: usize, extent: &Extent, inames: &[Name]) -> Aff {
        let iname = self.stored().zip(inames).find(|((stored, _), _)| *stored == axis);
        iname.map_or(Aff::from(0), |(_, iname)| Aff::var(iname)) + &extent.base
    }

    /// The positions `inames` of the storage that are used.
    pub fn domain(&self, kernel: &Kernel, inames: &[Name]) -> Result<Set> {
        self.positions(kernel, &self.touched, inames)
    }

    /// The positions `inames` of the storage that `uses` write.
    pub fn written(&self, kernel: &Kernel, uses: &[RuleUse], inames: &[Name]) -> Result<Set> {
        let varying: Vec<usize> =
            (0..self.axes.len()).filter(|&axis| matches!(self.axes[axis], Coverage::Range(_))).collect();
        let written = touched(kernel, uses.iter().filter(|it| it.is_write), &varying, &self.placement)?;
        self.positions(kernel, &written, inames)
    }

    fn positions(&self, kernel: &Kernel, set: &Set, inames: &[Name]) -> Result<Set> {
        let index = |name: &Name| {
            self.axes.iter().enumerate().find_map(|(axis, reach)| match reach {
                Coverage::Range(extent) if *name == Former::axis(axis) => {
                    Some(self.index(axis, extent, inames))
                }
                _ => None,
            })
        };
        Ok(set.substitute(&index).gist(&kernel.assumptions)?)
    }

    /// Simplifies the domain of a statement that fills the positions `inames` of the storage. A domain of
    /// several pieces is rounded up to one where the extra reads are harmless or `bounding_box` allows them.
    pub fn round_up(
        &self,
        kernel: &Kernel,
        fill: &mut Statement,
        inames: &[Name],
        bounding_box: bool,
    ) -> Result<()> {
        let is_written = |name: &Name| kernel.statements.iter().any(|statement| statement.writes(name));
        if fill.domain.pieces().len() < 2 || (!bounding_box && self.placement.read.iter().any(is_written)) {
            return Ok(());
        }
        let Some(in_bounds) = in_bounds(kernel, fill)? else { return Ok(()) };
        // The box must not grow into iterations of the outer loops that fill nothing.
        let around = fill.domain.project_out(inames)?.hull(&kernel.assumptions)?;
        let mut hull = around.and(&fill.domain.hull(&kernel.assumptions)?).and(&in_bounds);
        for ((_, extent), iname) in self.stored().zip(inames) {
            hull = hull
                .with(Constraint::ge(Aff::var(iname), 0))
                .with(Constraint::lt(Aff::var(iname), &extent.length));
        }
        let bounded = |iname: &Name| {
            let bounds = hull.bounds(iname);
            !bounds.lower.is_empty() && !bounds.upper.is_empty()
        };
        let assumed = fill.domain.and(&kernel.assumptions.clone().into());
        if self.placement.outer.iter().all(bounded) && assumed.is_subset(&hull.clone().into())? {
            fill.domain = hull.gist(&kernel.assumptions)?.into();
        }
        Ok(())
    }
}

/// The indices that `uses` have along the axes `varying`.
fn touched<'a>(
    kernel: &Kernel,
    uses: impl Iterator<Item = &'a RuleUse>,
    varying: &[usize],
    placement: &Surroundings,
) -> Result<Set> {
    let axes: Vec<Name> = varying.iter().map(|&axis| Former::axis(axis)).collect();
    let is_size = |name: &Name| kernel.variable(name).is_some_and(|variable| variable.is_value());
    let mut shapes: Vec<Set> = Vec::new();
    for used in uses {
        let all = used.reach(varying)?;
        let mut others = all.vars();
        others.retain(|name| {
            !(axes.contains(name)
                || is_size(name)
                || placement.outer.contains(name)
                || placement.read.contains(name))
        });
        let shape = all.project_out(&others)?;
        if !shapes.contains(&shape) {
            shapes.push(shape);
        }
    }
    Ok(shapes.iter().fold(Set::empty(), |union, shape| union.or(shape)))
}

impl RuleUse {
    /// Its iterations, each with its indices along `axes` as [`Former::axis`].
    pub fn reach(&self, axes: &[usize]) -> Result<Set> {
        let mut all = self.domain.clone();
        for (axis, index) in self.indices.iter().enumerate().filter(|(axis, _)| axes.contains(axis)) {
            let cases = piecewise(index, &self.domain, &|_| true).ok_or_else(|| {
                Diagnostic::error(
                    base::Span::NONE,
                    format!("the index `{index}` is not affine, so what it covers is not known"),
                )
                .label(self.span, "it is used here")
                .hint("sweep only loops that this index does not depend on")
            })?;
            let case =
                |(case, value): (Set, Aff)| case.with(Constraint::eq(Aff::var(Former::axis(axis)), value));
            all = all.and(&cases.into_iter().map(case).fold(Set::empty(), |union, case| union.or(&case)));
        }
        Ok(all)
    }
}

/// Where all that a statement reads lies within its arrays. `None` if that cannot be said.
pub fn in_bounds(kernel: &Kernel, statement: &Statement) -> Result<Option<Basic>> {
    let mut constraints = Vec::new();
    for access in kernel.accesses(statement)?.iter().filter(|access| !access.is_write) {
        let (Some((_, indices)), Some(variable)) =
            (access.expr.as_element(), kernel.variable(&access.variable))
        else {
            return Ok(None);
        };
        for (index, axis) in indices.iter().zip(&variable.axes) {
            let known = |name: &Name| {
                kernel.is_index(name) && (kernel.iname(name).is_none() || statement.inames.contains(name))
            };
            let index = index.to_aff().filter(|index| index.vars().iter().all(known));
            let Some((index, length)) = index.zip(axis.length.as_ref().and_then(Expr::to_aff)) else {
                return Ok(None);
            };
            constraints.extend([Constraint::ge(&index, 0), Constraint::lt(index, length)]);
        }
    }
    Ok(Some(constraints.into_iter().collect()))
}
