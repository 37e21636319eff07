//! A script as step values, which can be played again after a change in its middle.

use std::sync::Arc;

use base::{Name, Result};
use check::Version;
use ir::step::{RenameIname, Step};

use crate::trial::{Trial, try_steps, version_after};

/// Each step with the version that it made, at the place that is that version's number.
pub struct History(Vec<(Step, Arc<Version>)>);

impl FromIterator<(Step, Arc<Version>)> for History {
    fn from_iter<I: IntoIterator<Item = (Step, Arc<Version>)>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

impl History {
    /// Puts `steps` directly after the version `after`. Fails if one of them is refused.
    pub fn inserting(&self, after: &Arc<Version>, steps: &[Step]) -> Result<Trial> {
        let added = try_steps(after, steps)?;
        let mut stand_ins = self.versions_before(after.number);
        stand_ins.push(added.last().unwrap_or(after).clone());
        let mut refusal = None;
        while stand_ins.len() < self.0.len() && refusal.is_none() {
            refusal = self.replay_next(&mut stand_ins, added.len()).err();
        }
        Ok(Trial { added, later: stand_ins.split_off(after.number + 1), refusal })
    }

    /// Whether a step that follows `after` is refused once this iname has another name.
    pub fn needs(&self, after: &Arc<Version>, iname: Name) -> bool {
        let is_missed = || {
            let other = after.form.written().fresh_name(&format!("former_{iname}"));
            let renamed = self.inserting(after, &[RenameIname::new(iname, other).into()]);
            renamed.map_or(true, |trial| trial.refusal.is_some())
        };
        after.number + 1 < self.0.len() && is_missed()
    }

    /// The steps that are `dropped`, and those that are then refused, in their order. A step that creates
    /// a kernel stays, since nothing could stand in for it.
    pub fn lost_with(&self, dropped: impl Fn(&Version) -> bool) -> Vec<&Version> {
        let (mut stand_ins, mut lost) = (Vec::new(), Vec::new());
        for (_, version) in &self.0 {
            let Some(parent) = version.parents.first() else {
                stand_ins.push(version.clone());
                continue;
            };
            if dropped(version) || self.replay_next(&mut stand_ins, 0).is_err() {
                stand_ins.push(stand_ins[parent.number].clone());
                lost.push(&**version);
            }
        }
        lost
    }

    fn versions_before(&self, number: usize) -> Vec<Arc<Version>> {
        self.0.iter().take(number).map(|(_, version)| version.clone()).collect()
    }

    /// Plays the first step that has no stand-in on those of its parents. It comes `delay` places later than it did.
    fn replay_next(&self, stand_ins: &mut Vec<Arc<Version>>, delay: usize) -> Result<()> {
        let (step, old) = &self.0[stand_ins.len()];
        let parents: Vec<_> = old.parents.iter().map(|parent| stand_ins[parent.number].clone()).collect();
        let is_untouched =
            parents.iter().zip(&old.parents).all(|(new, old)| Arc::ptr_eq(&new.form, &old.form));
        let number = old.number + delay;
        stand_ins.push(match is_untouched {
            true => Arc::new(Version::new(number, old.span, old.intent, parents, old.form.clone())),
            false => version_after(step, parents, number, old.span, old.form.types())?,
        });
        Ok(())
    }
}
