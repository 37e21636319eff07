//! Calls that stay calls. In loopy every subroutine is a kernel, which transformations name. So it is here, if it takes
//! just the arrays that are passed. Any other is inlined.

use base::{Name, Result, Span};
use ir::kernel::{Expr, ExprKind, Scalar};

use super::FortranReader;
use super::calls::Actuals;
use super::scope::{Entity, Routine};
use super::survey::MAX_CALLS;
use super::value::{Value, difference, has_positions, moved, position};
use crate::import::builder::SymbolId;
use crate::import::nest::{SourceNest, Visibility};

/// What a callee writes, and what it only reads.
type Passed = (Vec<(SymbolId, Expr)>, Vec<Expr>);

impl FortranReader<'_> {
    /// Says whether the call has been added.
    pub(super) fn link(&mut self, routine: Routine, actuals: &Actuals, span: Span) -> Result<bool> {
        let unit = &self.file.units[routine.unit];
        let is_plain = routine.host.is_none() && self.file.surveys[routine.unit].jumps.is_empty();
        let has_room = self.active.len() < MAX_CALLS && !self.active.contains(&routine.unit);
        let Some(name) = unit.name.filter(|_| self.links && is_plain && has_room && !self.team.is_at_work())
        else {
            return Ok(false);
        };
        let mut values = Vec::new();
        for dummy in &unit.dummies {
            let Some(Entity::Data(value)) = actuals.get(&dummy.key).map(|it| &it.entity) else {
                return Ok(false);
            };
            values.push((dummy.spelling, Value { place: value.place, ..self.read(value, span)? }));
        }
        let mut new = Vec::new();
        if self.callees.iter().all(|nest| nest.name != Some(name.spelling)) {
            new = Self::kernels(self.file, routine.unit, self.reading, &self.active).unwrap_or_default();
        }
        let callee = new.iter().chain(&self.callees).find(|nest| nest.name == Some(name.spelling));
        let passed = callee.and_then(|callee| self.passed_to(callee, &values, routine.unit));
        let Some((targets, inputs)) = passed else { return Ok(false) };
        new.retain(|nest| self.callees.iter().all(|other| other.name != nest.name));
        self.callees.extend(new);
        self.builder.call(targets, Expr::call(&name.spelling, inputs), span).map(|()| true)
    }

    /// `None` unless the callee has no other arguments, and each has the very type and shape of its value.
    fn passed_to(&self, callee: &SourceNest, values: &[(Name, Value)], unit: usize) -> Option<Passed> {
        let parameters =
            Vec::from_iter(callee.variables.iter().filter(|it| it.visibility != Visibility::Scratch));
        let given =
            |name: &Name| values.iter().find(|(dummy, _)| dummy == name).map(|(_, value)| value.expr.clone());
        let (mut targets, mut inputs) = (Vec::new(), Vec::new());
        for (parameter, (dummy, value)) in parameters.iter().zip(values) {
            let is_alike = parameter.name == *dummy && parameter.dtype == Some(value.dtype);
            (is_alike && parameter.shape.len() == value.axes.len()).then_some(())?;
            for (length, axis) in parameter.shape.iter().zip(&value.axes) {
                (difference(&length.as_ref()?.substitute(&given).ok()?, axis.extent.as_ref()?)? == 0)
                    .then_some(())?;
            }
            let is_written = self.file.surveys[unit].written.contains(dummy.to_ascii_lowercase().as_str());
            let is_alone = values.iter().filter(|(_, other)| other.place == value.place).count() == 1;
            match (value.axes.is_empty(), is_written) {
                (true, false) if value.dtype != Scalar::I32 || self.is_size(&value.expr) => {
                    inputs.push(value.fixed())
                }
                (false, false) if value.place.is_some() => inputs.push(self.sliced(value)?),
                (false, true) if is_alone => targets.push((value.place?, self.sliced(value)?)),
                _ => return None,
            }
        }
        (parameters.len() == values.len() && !targets.is_empty() && callee.parallel.is_empty())
            .then_some((targets, inputs))
    }

    /// Whether it is affine in counters and sizes alone.
    fn is_size(&self, integer: &Expr) -> bool {
        let is_affine = integer.to_aff().is_some_and(|it| !self.held.iter().any(|name| it.mentions(name)));
        is_affine && self.builder.is_index(integer)
    }

    /// A section as `a[i, 0:n]`.
    fn sliced(&self, section: &Value) -> Option<Expr> {
        let (mut axes, mut slices) = (section.axes.iter().enumerate(), Vec::new());
        for subscript in section.subscripts() {
            let start = Some(moved(subscript, &[]).simplified()).filter(|it| self.is_size(it))?;
            if !has_positions(subscript) {
                slices.push(start);
                continue;
            }
            let (at, axis) = axes.next()?;
            let extent =
                axis.extent.clone().filter(|it| self.is_size(it) && it.as_int().is_none_or(|it| it > 0))?;
            let is_dense = difference(&(subscript.clone() - position(at)), &start) == Some(0);
            // A negative constant would count from the end.
            (is_dense && start.as_int().is_none_or(|it| it >= 0)).then_some(())?;
            let stop = Some((start.clone() + extent).simplified());
            slices.push(ExprKind::Slice { start: Some(start), stop, step: None }.into());
        }
        axes.next().is_none().then_some(Expr::element(*section.expr.variable()?, slices))
    }
}
