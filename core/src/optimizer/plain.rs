//! The kernel before a script's own steps, from which the optimiser has the most room.

use std::sync::Arc;

use base::Result;
use check::Version;
use ir::kernel::{Kernel, Variable};
use ir::step::AddDtypes;

use crate::view::switches;
use crate::{Document, Switch};

/// The baseline, with the steps after it that leave its loops alone, such as those that give it types.
pub fn as_first_written(document: &Document, present: &Arc<Version>) -> Result<Arc<Version>> {
    let loops = |kernel: &Kernel| Vec::from_iter(kernel.inames.iter().map(|iname| (iname.name, iname.tag)));
    let baseline = document.version(present.baseline())?;
    let mut ancestry = std::iter::successors(Some(present), |version| version.parents.first());
    let plain = ancestry.find(|version| loops(version.form.written()) == loops(baseline.form.written()));
    Ok(plain.unwrap_or(baseline).clone())
}

impl Document {
    /// The script with the steps switched off that reshape its loops, if it has any and can do without them.
    pub fn without_own_steps(&self) -> Option<String> {
        let (source, last) = (self.source(), self.last_step().ok()?);
        let first = as_first_written(self, self.version(last).ok()?).ok()?;
        let is_own = |Switch { span, is_on }: &Switch| {
            let mut held =
                self.script.steps.iter().filter(|it| (span.start..span.end).contains(&it.span.start));
            *is_on && span.start >= first.span.end && !held.any(|it| it.step.get::<AddDtypes>().is_some())
        };
        let flips = switches(self).into_iter().filter(is_own).map(|switch| switch.flip(source));
        let plain = self.edited(&crate::Edit::from_iter(flips).apply(source));
        let shorter = plain.last_sound_step().ok().filter(|step| *step < last)?;
        let (old, new) = (self.scheduled(last).ok()?, plain.scheduled(shorter).ok()?);
        let keeps_type =
            |it: &Variable| old.kernel.variable(&it.name).is_none_or(|old| old.dtype == it.dtype);
        new.kernel.variables.iter().all(keeps_type).then(|| plain.source().to_owned())
    }
}
