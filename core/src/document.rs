//! A script and all that follows from it. The page and the command line start here.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::analysis::Findings;
use crate::diagnostic::Result;
use crate::emit::{Code, Target, emit};
use crate::kernel::{Dtype, Kernel};
use crate::lower::lower;
use crate::schedule::{Scheduled, schedule};
use crate::script::{self, Script};
use crate::{Diagnostic, Name, Span, budget, typed};

/// An evaluated script. Steps count from 0, and each is scheduled when it is first needed.
pub struct Document {
    pub(crate) script: Script,
    /// The types of the last step's variables, which every step takes.
    types: Vec<(Name, Dtype)>,
    diagnostics: Vec<Diagnostic>,
    scheduled: Vec<OnceCell<Result<Rc<Scheduled>>>>,
    pub(crate) findings: Vec<Findings>,
}

/// One call in the ancestry of the script's kernel.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct StepInfo {
    pub function: String,
    pub title: String,
    pub span: Span,
    pub parents: Vec<usize>,
}

impl Document {
    pub fn new(source: &str) -> Self {
        Self::with_types(source, &[])
    }

    /// Arguments whose types the script leaves open take them from `inputs`.
    pub(crate) fn with_types(source: &str, inputs: &[(Name, Dtype)]) -> Self {
        let script = script::evaluate(source);
        let mut diagnostics = script.diagnostics.clone();
        let mut types = Vec::new();
        if let Some(last) = script.steps.last() {
            let mut kernel = Kernel::clone(&last.kernel);
            let given = script
                .given_arrays
                .iter()
                .filter_map(|(name, dtype, _)| Some((name.clone(), dtype.clone()?)));
            give_types(&mut kernel, &inputs.iter().cloned().chain(given).collect::<Vec<_>>(), false);
            let open = types_in(&kernel);
            // A failure here recurs when the step is scheduled, and is reported then.
            let inferred = budget::stage("finding this kernel's types", || {
                crate::transform::callee::inline_all(&mut kernel)?;
                typed::infer(&mut kernel, true, &mut diagnostics)
            });
            types = if inferred.is_ok() { types_in(&kernel) } else { open };
        }
        let scheduled = script.steps.iter().map(|_| OnceCell::new()).collect();
        let findings = script.steps.iter().map(|_| Findings::default()).collect();
        Self { script, types, diagnostics, scheduled, findings }
    }

    /// The errors, warnings and notes of evaluating the script. After an error, the steps before it remain.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The statements of the script that feed no kernel.
    pub fn passed_over(&self) -> &[Span] {
        &self.script.passed_over
    }

    pub fn steps(&self) -> Vec<StepInfo> {
        let info = |step: &script::Step| StepInfo {
            function: step.function.to_owned(),
            title: step.title.clone(),
            span: step.span,
            parents: step.parents.clone(),
        };
        self.script.steps.iter().map(info).collect()
    }

    /// The step that makes the script's kernel, or the first error on the way to it.
    pub fn last_step(&self) -> Result<usize> {
        if let Some(error) = self.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            return Err(error.clone());
        }
        let none = || {
            Diagnostic::error(Span::NONE, "this script makes no kernel")
                .hint("assign one with `knl = lp.make_kernel(…)`")
        };
        self.script.steps.len().checked_sub(1).ok_or_else(none)
    }

    /// The code for a step. It computes no verdicts.
    pub fn generate(&self, step: usize, target: Target) -> Result<Code> {
        let scheduled = self.scheduled(step)?;
        let mut code = lower(&scheduled, target)
            .and_then(|program| emit(&program))
            .map_err(|error| error.or_at(self.script.steps[step].span))?;
        code.notes.splice(0..0, scheduled.notes.iter().cloned());
        Ok(code)
    }

    pub(crate) fn scheduled(&self, step: usize) -> Result<Rc<Scheduled>> {
        let (Some(cell), Some(made)) = (self.scheduled.get(step), self.script.steps.get(step)) else {
            return Err(Diagnostic::error(
                Span::NONE,
                format!("the script has only {} steps", self.scheduled.len()),
            ));
        };
        let work = || {
            let mut kernel = Kernel::clone(&made.kernel);
            give_types(&mut kernel, &self.types, true);
            let scheduled = schedule(&kernel)?;
            budget::hold(scheduled.kernel.weight());
            Ok(Rc::new(scheduled))
        };
        cell.get_or_init(|| self.for_step(step, "scheduling this kernel", work)).clone()
    }

    /// Runs a stage whose result is kept for each step. The first and the last have a whole budget each,
    /// and the others share one.
    pub(crate) fn for_step<T>(
        &self,
        step: usize,
        doing: &'static str,
        job: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let steps = &self.script.steps;
        let among = if step == 0 || step + 1 == steps.len() { 1 } else { steps.len() };
        budget::shared_stage(doing, among, job).map_err(|error| error.or_at(steps[step].span))
    }

    /// Runs a stage that answers one question about a step.
    pub(crate) fn about_step<T>(
        &self,
        step: usize,
        doing: &'static str,
        job: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let span = self.script.steps.get(step).map_or(Span::NONE, |step| step.span);
        budget::stage(doing, job).map_err(|error| error.or_at(span))
    }
}

fn types_in(kernel: &Kernel) -> Vec<(Name, Dtype)> {
    kernel
        .variables
        .iter()
        .filter_map(|variable| Some((variable.name.clone(), variable.dtype.clone()?)))
        .collect()
}

fn give_types(kernel: &mut Kernel, types: &[(Name, Dtype)], temporaries_too: bool) {
    for (name, dtype) in types {
        if let Some(variable) =
            kernel.variable_mut(name).filter(|variable| temporaries_too || variable.temporary().is_none())
        {
            variable.dtype.get_or_insert_with(|| dtype.clone());
        }
    }
}
