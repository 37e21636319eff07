//! Trying steps on a version. Nothing is changed, so a try is undone by dropping what it gives.

use std::sync::Arc;

use base::{Diagnostic, Name, Result, Span, budget};
use check::{Form, Judgement, Verdict, Version};
use ir::kernel::{Dtype, Kernel};
use ir::step::Step;

/// What a script would be with some more steps.
pub struct Trial {
    /// One for each new step.
    pub added: Vec<Arc<Version>>,
    /// The steps that follow them, as far as those still apply.
    pub later: Vec<Arc<Version>>,
    /// Why the next of those does not.
    pub refusal: Option<Diagnostic>,
}

/// The version after each of `steps`, or the first refusal. None is scheduled or judged until it is asked.
pub fn try_steps(start: &Arc<Version>, steps: &[Step]) -> Result<Vec<Arc<Version>>> {
    let mut last = start.clone();
    let next = |step| {
        last = version_after(step, vec![last.clone()], last.number + 1, Span::NONE, start.form.types())?;
        Ok(last.clone())
    };
    steps.iter().map(next).collect()
}

/// `types` are for the variables that the new kernel leaves open.
pub(crate) fn version_after(
    step: &Step,
    parents: Vec<Arc<Version>>,
    number: usize,
    span: Span,
    types: &[(Name, Dtype)],
) -> Result<Arc<Version>> {
    let kernels: Vec<&Kernel> = parents.iter().map(|parent| &**parent.form.written()).collect();
    let applied = budget::stage("this step", || step.apply(&kernels, span))?;
    let form = Form::new(Arc::new(applied.kernel), types.to_vec());
    Ok(Arc::new(Version::new(number, span, applied.intent, parents, Arc::new(form))))
}

impl Trial {
    /// The version that the script would end with.
    pub fn last(&self) -> Option<&Arc<Version>> {
        self.later.last().or(self.added.last())
    }

    /// The gravest verdict on the new steps. Among equals it is that of the last.
    pub fn judgement(&self) -> Option<Judgement> {
        let gravest = self.added.iter().max_by_key(|version| gravity(version.judgement().verdict))?;
        Some(gravest.judgement_before(self.last()?))
    }
}

/// `pending` counts for nothing, since the step that completes it is judged in its place.
fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Pending | Verdict::Preserves => 0,
        Verdict::Defines => 1,
        Verdict::Unknown => 2,
        Verdict::Changes => 3,
    }
}
