//! What the checker says of a script.

use base::sorting::Sorting;
use base::{Diagnostic, Result};
use check::{Arrow, Dependences, Form, Hint, Judgement, Report, Verdict, Version};

use super::Document;
use super::hints::Hints;

impl Document {
    /// A verdict for every step, with the hints that have been found to work, and all diagnostics.
    pub fn check(&self) -> Report {
        self.report
            .get_or_init(|| {
                let mut hints = Hints::new(self);
                self.report(|faulty| hints.for_step(faulty))
            })
            .clone()
    }

    /// The same without those hints, each of which costs the check of another script.
    pub fn verdicts(&self) -> Report {
        self.report(|_| Vec::new())
    }

    /// As [`Document::last_step`], but an error of the checker's counts too. One of bounds does not, since the
    /// optimiser may rule out the sizes at which it happens, and refuses the kernel if it cannot.
    pub fn last_sound_step(&self) -> Result<usize> {
        let step = self.last_step()?;
        let bounds = self.check_bounds(step).unwrap_or_default();
        let is_grave = |found: &Diagnostic| found.is_error() && !bounds.contains(found);
        self.verdicts().diagnostics.into_iter().find(is_grave).map_or(Ok(step), Err)
    }

    /// `hints` is asked about each step that is an error, in their order.
    fn report(&self, mut hints: impl FnMut(&Version) -> Vec<Hint>) -> Report {
        let mut report = Report { steps: Vec::new(), diagnostics: self.diagnostics().to_vec() };
        let versions = &self.results.versions;
        for version in versions {
            let mut judgement = version.judgement_before(versions.last().unwrap_or(version));
            // What keeps the last step from being scheduled is an error, and is reported below.
            let is_told = judgement.verdict == Verdict::Pending && version.number + 1 == versions.len();
            if let Some(found) = version.diagnostic().filter(|_| !judgement.repaired && !is_told) {
                if judgement.verdict == Verdict::Changes {
                    judgement.hints = hints(version);
                }
                let hint = judgement.advice().or(found.hint.clone());
                report.diagnostics.push(found.clone().with(|found| found.hint = hint));
            }
            report.steps.push(judgement);
        }
        match self.last_step().and_then(|last| self.version(last)) {
            Ok(last) => self.add_faults(last, &mut report.diagnostics),
            Err(error) if !report.diagnostics.iter().any(Diagnostic::is_error) => {
                report.diagnostics.push(error)
            }
            Err(_) => {}
        }
        report.diagnostics.order_by_key(|diagnostic| diagnostic.span.start);
        report
    }

    fn add_faults(&self, last: &Version, diagnostics: &mut Vec<Diagnostic>) {
        let find = || faults(&last.form).unwrap_or_else(|error| vec![error]);
        for found in self.results.products[last.number].faults.get_or_init(find) {
            let found = found.clone().or_at(last.span);
            if !diagnostics.contains(&found) {
                diagnostics.push(found);
            }
        }
    }

    /// An error for each access that is proved out of bounds, and a warning for each that may be.
    pub(crate) fn check_bounds(&self, step: usize) -> Result<Vec<Diagnostic>> {
        self.scheduled(step)?;
        let version = self.version(step)?;
        Ok(version.form.bounds().iter().map(|found| found.clone().or_at(version.span)).collect())
    }

    pub fn dependences(&self, step: usize) -> Result<Dependences> {
        self.at(step, Form::dependences)
    }

    /// The direct dependences between iterations at small sizes, at most `limit` of them.
    pub fn arrows(&self, step: usize, sizes: &[(String, i64)], limit: usize) -> Result<Vec<Arrow>> {
        self.at(step, |form| form.arrows(sizes, limit))
    }

    pub(crate) fn judgement(&self, step: usize) -> &Judgement {
        self.results.versions[step].judgement()
    }

    /// The step that says what `step` should compute.
    pub fn baseline(&self, step: usize) -> usize {
        self.results
            .versions
            .get(step)
            .or(self.results.versions.last())
            .map_or(0, |version| version.baseline())
    }
}

/// What is wrong with a kernel itself, whatever steps led to it.
pub(crate) fn faults(form: &Form) -> Result<Vec<Diagnostic>> {
    let scheduled = form.scheduled()?;
    let mut found = scheduled.notes.clone();
    found.extend(codegen::try_lowering(scheduled).err());
    found.extend_from_slice(form.bounds());
    if !scheduled.kernel.has_output() {
        let message = "this kernel writes no argument, so it has no result that a step could keep or change";
        let warning = Diagnostic::warning(scheduled.kernel.span, message);
        found.push(warning.hint("a temporary ends with the kernel; store the result in an array argument"));
    }
    found.extend(form.unwritten_reads());
    Ok(found)
}
