//! Dependences, verdicts and bounds. `docs/verdicts.md` says what they mean.

mod access;
mod compare;
mod dependences;
mod flow;
mod fusion;
mod hint;
mod json;
mod model;
mod open;
mod order;
mod overlap;
mod polynomial;
mod race;
mod report;
mod safety;
#[cfg(test)]
mod tests;
mod values;
mod verdict;
mod witness;

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) use fusion::fusion_blocker;
pub use report::*;
pub(crate) use safety::unproved_accesses;

use crate::diagnostic::Result;
use crate::lower::lower;
use crate::sets::{Solved, with_budget};
use crate::sorting::Sorting;
use crate::{Cause, Diagnostic, Document, Target, budget};
use model::Model;
use verdict::State;

/// The most set work for one verdict, one table of dependences or one check of bounds.
const MAX_STEP_WORK: u64 = 30_000_000;

/// What analysis has found out about one step, each part when it is first needed.
#[derive(Default)]
pub(crate) struct Findings {
    model: OnceCell<Result<Model>>,
    state: OnceCell<State>,
}

impl Document {
    /// A verdict for every step, and all diagnostics.
    pub fn check(&self) -> Report {
        let states: Vec<&State> = (0..self.findings.len()).map(|step| self.state(step)).collect();
        let mut report = Report { steps: Vec::new(), diagnostics: self.diagnostics().to_vec() };
        for (step, state) in states.iter().enumerate() {
            let is_mended = states.last().is_some_and(|last| !last.broken.contains(&step));
            let repaired = state.judgement.verdict == Verdict::Changes && is_mended;
            report.steps.push(Judgement { repaired, ..state.judgement.clone() });
            report.diagnostics.extend(state.diagnostic.clone().filter(|_| !repaired));
        }
        if let Ok(last) = self.last_step() {
            let found = self.final_diagnostics(last).unwrap_or_else(|error| vec![error]);
            for diagnostic in found.into_iter().map(|found| found.or_at(self.script.steps[last].span)) {
                if !report.diagnostics.contains(&diagnostic) {
                    report.diagnostics.push(diagnostic);
                }
            }
        } else if report.diagnostics.iter().all(|diagnostic| !diagnostic.is_error()) {
            report.diagnostics.extend(self.last_step().err());
        }
        report.diagnostics.order_by_key(|diagnostic| diagnostic.span.start);
        report
    }

    /// What is wrong with a kernel itself, whatever steps led to it.
    fn final_diagnostics(&self, step: usize) -> Result<Vec<Diagnostic>> {
        let scheduled = self.scheduled(step)?;
        let mut found = scheduled.notes.clone();
        found.extend(lower(&scheduled, Target::OpenCl).err().filter(|error| error.cause != Cause::Target));
        found.extend(self.check_bounds(step)?);
        if !scheduled.kernel.has_output() {
            let message =
                "this kernel writes no argument, so it has no result that a step could keep or change";
            let warning = Diagnostic::warning(scheduled.kernel.span, message);
            found.push(
                warning.hint("a temporary ends with the kernel; store the result in an array argument"),
            );
        }
        if let Ok(model) = self.model(step) {
            found.extend(self.analyse(step, || Ok(safety::unwritten_reads(model))).unwrap_or_else(|error| {
                vec![Diagnostic::warning(
                    error.span,
                    "the kernel is too large to check that its temporaries are written before they are read",
                )]
            }));
        }
        Ok(found)
    }

    /// An error for each access that is proved out of bounds, and a warning for each that may be.
    pub(crate) fn check_bounds(&self, step: usize) -> Result<Vec<Diagnostic>> {
        self.scheduled(step)?;
        Ok(match self.model(step).and_then(|model| self.analyse(step, || Ok(safety::bounds(model)))) {
            Ok(found) => found,
            Err(error) => {
                vec![Diagnostic::warning(error.span, "the indices are too intricate to check their bounds")]
            }
        })
    }

    pub fn dependences(&self, step: usize) -> Result<Dependences> {
        let model = self.model(step)?;
        self.analyse(step, || dependences::table(model))
    }

    /// The direct dependences between iterations at small sizes, at most `limit` of them.
    pub fn arrows(&self, step: usize, sizes: &[(String, i64)], limit: usize) -> Result<Vec<Arrow>> {
        let model = self.model(step)?;
        self.analyse(step, || dependences::arrows(model, sizes, limit))
    }

    pub(crate) fn judgement(&self, step: usize) -> &Judgement {
        &self.state(step).judgement
    }

    /// The step that says what `step` should compute.
    pub fn baseline(&self, step: usize) -> usize {
        let mut declared = step.min(self.findings.len().saturating_sub(1));
        while let Some(parent) = self.continues(declared) {
            declared = parent;
        }
        // Only an order that matters can be settled later, so a kernel with no dependences needs no verdicts.
        let is_plain = |model| self.analyse(declared, || open::has_no_open_order(model)) == Ok(true);
        if declared == step || step >= self.findings.len() || self.model(declared).is_ok_and(is_plain) {
            return declared;
        }
        self.state(step).judgement.baseline
    }

    /// The step whose meaning this one is meant to keep.
    fn continues(&self, step: usize) -> Option<usize> {
        self.script.steps.get(step).filter(|step| !step.defines)?.parents.first().copied()
    }

    fn analyse<T>(&self, step: usize, job: impl FnOnce() -> Solved<T>) -> Result<T> {
        self.about_step(step, "analysing this kernel", || Ok(with_budget(MAX_STEP_WORK, job)?))
    }

    fn model(&self, step: usize) -> Result<&Model> {
        let scheduled = self.scheduled(step)?;
        let made = &self.script.steps[step];
        let build = || {
            self.for_step(step, "finding what this kernel reads and writes", || {
                budget::hold(scheduled.kernel.weight());
                Ok(with_budget(MAX_STEP_WORK, || Model::new(scheduled, Rc::clone(&made.kernel)))?)
            })
        };
        self.findings[step].model.get_or_init(build).as_ref().map_err(Diagnostic::clone)
    }

    fn state(&self, step: usize) -> &State {
        if let Some(state) = self.findings[step].state.get() {
            return state;
        }
        // Judging in order keeps the stack shallow, however long the script.
        for earlier in 0..step {
            self.findings[earlier].state.get_or_init(|| verdict::judge(self, earlier));
        }
        self.findings[step].state.get_or_init(|| verdict::judge(self, step))
    }
}
