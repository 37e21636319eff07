//! The part of a caller's array that a callee sees as a whole array.

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Diagnostic, Name, Result};

use crate::kernel::{BinaryOp, Expr, ExprKind, Former, Kernel, Statement, Variable};

pub struct View {
    pub element: Expr,
    pub axes: Vec<Sweep>,
}

/// The values of a swept iname: `first`, `first + step` and so on.
pub struct Sweep {
    iname: Name,
    first: Aff,
    step: i64,
    length: Option<Aff>,
}

impl View {
    /// Anything but a sub-array is a view of one element.
    pub fn new(caller: &Kernel, call: &Statement, actual: &Expr) -> Result<Self> {
        let ExprKind::SubArray { swept, domain, element } = actual.kind() else {
            return Ok(Self { element: actual.clone(), axes: Vec::new() });
        };
        let context = call.domain.hull(&caller.assumptions)?.and(&caller.assumptions);
        let hull = domain.hull(&context)?;
        let axes = swept.iter().map(|iname| {
            Sweep::of(iname, swept, &hull, &context)?.ok_or_else(|| {
                Diagnostic::error(
                    actual.span,
                    format!("this sub-array has no one first element along `{iname}`"),
                )
                .hint("give the iname a single lower bound")
            })
        });
        let view = Self { element: element.clone(), axes: axes.collect::<Result<_>>()? };
        if view.has_holes(domain, &hull, &call.domain.and(&context.into()))? {
            return Err(Diagnostic::error(
                actual.span,
                "the elements of this sub-array are not evenly spaced",
            )
            .hint(
                "sweep an iname that has no gaps, and put the spacing in the subscript: `[k]: a[3*k + 1]`",
            ));
        }
        Ok(view)
    }

    /// Whether `domain` lacks some of the evenly spaced points that lie within its bounds.
    fn has_holes(&self, domain: &Set, hull: &Basic, context: &Set) -> Result<bool> {
        let is_bound =
            |constraint: &&Constraint| self.axes.iter().all(|axis| !is_in_quotient(constraint, &axis.iname));
        let bounds: Basic = hull.constraints().iter().filter(is_bound).cloned().collect();
        let on_step =
            |axis: &Sweep| Constraint::eq((Aff::var(axis.iname) - &axis.first).modulo(axis.step), 0);
        let even = Set::from(self.axes.iter().map(on_step).fold(bounds, Basic::with));
        // Where the sub-array is empty it has no holes, whatever its bounds say.
        let swept: Vec<Name> = self.axes.iter().map(|axis| axis.iname).collect();
        Ok(!even.and(context).and(&domain.project_out(&swept)?).is_subset(domain)?)
    }

    /// Whether the two hold the same elements in the same places.
    pub fn is_same_as(&self, other: &View) -> Result<bool> {
        let indices: Vec<Expr> = (0..self.axes.len()).map(|axis| Expr::var(Former::axis(axis))).collect();
        let element =
            |view: &View| Ok::<_, Diagnostic>(view.element(&indices, &[])?.map(&mut Expr::simplified));
        let lengths = |view: &View| Vec::from_iter(view.axes.iter().map(|axis| axis.length.clone()));
        Ok(lengths(self) == lengths(other) && element(self)? == element(other)?)
    }

    /// Refuses a parameter that is certainly longer than the view.
    pub fn check_fits(&self, parameter: &Variable, lengths: &[Option<Expr>]) -> Result<()> {
        let wanted: Vec<Option<i64>> =
            lengths.iter().map(|length| length.as_ref()?.eval(&|_| None)).collect();
        let given: Vec<Option<i64>> =
            self.axes.iter().map(|axis| axis.length.as_ref()?.as_constant()).collect();
        let total = |lengths: &[Option<i64>]| {
            lengths.iter().try_fold(1i64, |product, length| product.checked_mul((*length)?))
        };
        let pairs: Vec<_> = match wanted.len() == given.len() {
            true => wanted.into_iter().zip(given).collect(),
            false => vec![(total(&wanted), total(&given))],
        };
        match pairs
            .into_iter()
            .filter_map(|(wanted, given)| wanted.zip(given))
            .find(|(wanted, given)| wanted > given)
        {
            Some((wanted, given)) => {
                let message =
                    format!("the callee's `{}` has {wanted} elements where this has {given}", parameter.name);
                Err(Diagnostic::error(self.element.span, message).label(parameter.span, "the parameter"))
            }
            None => Ok(()),
        }
    }

    /// The caller's element for the callee's `indices` into an array of `lengths`. If the two have different
    /// numbers of axes, elements correspond in row-major order.
    pub fn element(&self, indices: &[Expr], lengths: &[Option<Expr>]) -> Result<Expr> {
        let reshaped = if indices.len() == self.axes.len() {
            Some(indices.to_vec())
        } else {
            self.reshape(indices, lengths)
        };
        let indices = reshaped.ok_or_else(|| {
            let message = format!(
                "this has {} axes and the callee uses {}, of lengths that are not known",
                self.axes.len(),
                indices.len()
            );
            Diagnostic::error(self.element.span, message)
        })?;
        let value = |name: &Name| {
            let (axis, index) = self.axes.iter().zip(&indices).find(|(axis, _)| axis.iname == *name)?;
            let distance = if axis.step == 1 { index.clone() } else { Expr::int(axis.step) * index.clone() };
            Some(if axis.first == Aff::from(0) { distance } else { Expr::from(&axis.first) + distance })
        };
        let element = self.element.substitute(&value)?;
        Ok(if self.axes.is_empty() { element } else { element.map(&mut Expr::simplified) })
    }

    fn reshape(&self, indices: &[Expr], lengths: &[Option<Expr>]) -> Option<Vec<Expr>> {
        let mut flat = indices.first().cloned().unwrap_or_else(|| Expr::int(0));
        for (index, length) in indices.iter().zip(lengths).skip(1) {
            flat = (flat * length.clone()? + index.clone()).simplified();
        }
        let mut spread = Vec::new();
        for axis in self.axes.iter().skip(1).rev() {
            let length = Expr::from(axis.length.as_ref()?);
            spread.insert(0, Expr::binary(BinaryOp::Mod, flat.clone(), length.clone()));
            flat = Expr::binary(BinaryOp::FloorDiv, flat, length);
        }
        spread.insert(0, flat);
        Some(spread)
    }
}

impl Sweep {
    fn of(iname: &Name, swept: &[Name], hull: &Basic, context: &Basic) -> Result<Option<Sweep>> {
        let others: Vec<Name> = swept.iter().filter(|other| *other != iname).cloned().collect();
        let range = hull.shadow(&others)?;
        let mut bounds = range.bounds(iname);
        if bounds.lower.len() > 1 || bounds.upper.len() > 1 {
            bounds = range.gist(context)?.bounds(iname);
        }
        let [lowest] = bounds.lower.as_slice() else { return Ok(None) };
        // With `iname + offset` a multiple of the step, the first value is the next such from the lower bound
        // on.
        let spacing =
            hull.constraints().iter().filter_map(Constraint::as_congruence).find_map(|(aff, step)| {
                let sign = [1, -1].into_iter().find(|sign| (aff.coefficient(iname) - sign) % step == 0)?;
                let offset = (aff.clone() - Aff::var(iname) * aff.coefficient(iname)) * sign;
                swept.iter().all(|any| !offset.mentions(any)).then_some((offset, step))
            });
        let (offset, step) = spacing.unwrap_or((0.into(), 1));
        let first = lowest.clone() + (-offset - lowest).modulo(step);
        let last = bounds.upper.first().filter(|_| bounds.upper.len() == 1);
        let length = last.map(|last| (last.clone() - &first).floor_div(step) + 1);
        Ok(Some(Sweep { iname: *iname, first, step, length }))
    }

    /// The callee's index, as a function of the iname.
    pub fn index(&self) -> Aff {
        (Aff::var(self.iname) - &self.first).floor_div(self.step)
    }
}

fn is_in_quotient(constraint: &Constraint, iname: &Name) -> bool {
    (constraint.aff.clone() - Aff::var(iname) * constraint.aff.coefficient(iname)).mentions(iname)
}
