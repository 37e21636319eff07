//! A script and all that follows from it. The page and the command line start here.

mod json;
mod verdicts;

use std::sync::Arc;

use base::{Diagnostic, Name, Result, Span, budget};
use check::{Form, Version};
use codegen::Code;
use codegen::emit::emit;
use codegen::lower::lower;
use front::script::{self, Script};
use ir::kernel::{Dtype, Kernel};
use ir::schedule::Scheduled;
use ir::{Target, typed};

/// An evaluated script. Steps count from 0, and each is scheduled when it is first needed.
pub struct Document {
    pub(crate) script: Script,
    diagnostics: Vec<Diagnostic>,
    versions: Vec<Arc<Version>>,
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
            let given =
                script.given_arrays.iter().filter_map(|(name, dtype, _)| Some((*name, dtype.clone()?)));
            let mut given: Vec<_> = inputs.iter().cloned().chain(given).collect();
            given.retain(|(name, _)| kernel.variable(name).is_some_and(|it| it.temporary().is_none()));
            kernel.give_types(&given);
            let open = types_in(&kernel);
            // A failure here recurs when the step is scheduled, and is reported then.
            let inferred = budget::stage("finding this kernel's types", || {
                ir::rewrite::inline::inline_all(&mut kernel)?;
                typed::infer(&mut kernel, true, &mut diagnostics)
            });
            types = if inferred.is_ok() { types_in(&kernel) } else { open };
        }
        let mut versions: Vec<Arc<Version>> = Vec::new();
        for (number, step) in script.steps.iter().enumerate() {
            let parents = step.parents.iter().map(|&parent| versions[parent].clone()).collect();
            let form = Arc::new(Form::new(step.kernel.clone(), types.clone()));
            versions.push(Arc::new(Version::new(number, step.span, step.defines, parents, form)));
        }
        Self { script, diagnostics, versions }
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
        let info = |step: &script::StepRecord| StepInfo {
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

    /// A script for real loopy that computes what this step does.
    pub fn export_for_loopy(&self, step: usize) -> Result<String> {
        self.at(step, |form| front::export::for_loopy(form.scheduled()?))
    }

    pub(crate) fn scheduled(&self, step: usize) -> Result<Arc<Scheduled>> {
        self.at(step, |form| form.scheduled().cloned())
    }

    pub(crate) fn version(&self, step: usize) -> Result<&Arc<Version>> {
        let count = self.versions.len();
        let none = || Diagnostic::error(Span::NONE, format!("the script has only {count} steps"));
        self.versions.get(step).ok_or_else(none)
    }

    /// Asks something of a step's kernel. An error with no place of its own is placed at the step.
    fn at<T>(&self, step: usize, question: impl FnOnce(&Form) -> Result<T>) -> Result<T> {
        let version = self.version(step)?;
        question(&version.form).map_err(|error| error.or_at(version.span))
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
    kernel.variables.iter().filter_map(|variable| Some((variable.name, variable.dtype.clone()?))).collect()
}
