//! A script and all that follows from it. The page and the command line start here.

mod equivalence;
mod hints;
mod json;
mod printed;
mod reuse;
mod source;
mod types;
mod verdicts;

use std::sync::{Arc, OnceLock};

use base::{Diagnostic, Name, Result, Shift, Span, budget};
use check::{Form, Report, Version};
use codegen::Code;
use front::script::choose::Pick;
use front::script::{self, Extensions, Script};
use ir::Target;
use ir::kernel::Dtype;
use ir::schedule::Scheduled;
use optimize::History;

use self::reuse::Results;
use self::types::Types;

pub use equivalence::{Compared, Remark, compare_sources};
pub use printed::Printed;
pub use source::{SourceText, script_from};
pub(crate) use verdicts::faults;

/// An evaluated script. Steps count from 0. Each result is found when it is first needed, and copies share it.
#[derive(Clone)]
pub struct Document {
    source: Arc<str>,
    pub(crate) script: Arc<Script>,
    diagnostics: Vec<Diagnostic>,
    results: Results,
    report: Arc<OnceLock<Report>>,
    generator: fn(&Scheduled, Target) -> Result<Code>,
}

/// One call in the ancestry of the script's kernel.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct StepInfo {
    pub function: String,
    pub title: String,
    pub span: Span,
    pub parents: Vec<usize>,
}

static EXTENSIONS: Extensions = Extensions::all(check::statistics::tallies);

/// An empty script.
impl Default for Document {
    fn default() -> Self {
        Self {
            script: Arc::new(Script::extended(&EXTENSIONS)),
            generator: codegen::generate_drop_in,
            ..Self::lean()
        }
    }
}

impl Document {
    pub fn new(source: &str) -> Self {
        Self::default().edited(source)
    }

    /// For C or Fortran, every span is a place in that text.
    pub fn of(SourceText { text, import }: &SourceText) -> Self {
        let (Some(import), empty) = (import, Self::default()) else { return Self::new(text) };
        empty.followed_by(text.as_str().into(), Arc::new(empty.script.importing(text, import)), &[])
    }

    /// An empty script, whose edits do without the large parts of the library. A program that makes no other document
    /// does not link them.
    pub fn lean() -> Self {
        let (source, script, results, report) = Default::default();
        Self { source, script, diagnostics: Vec::new(), results, report, generator: codegen::generate }
    }

    /// Whether it stems from [`Document::lean`] and needs what that lacks.
    pub fn is_too_lean(&self) -> bool {
        self.script.lacks_extensions
    }

    /// The same as [`Document::new`], but it keeps every result of this document that the edit does not reach.
    pub fn edited(&self, source: &str) -> Self {
        self.followed_by(source.into(), Arc::new(self.script.edited(source)), &[])
    }

    /// The same script, in which calls of `ls.choose` give these values.
    pub(crate) fn picking(&self, picks: &[Pick]) -> Self {
        self.followed_by(self.source.clone(), Arc::new(self.script.picking(&self.source, picks)), &[])
    }

    /// The same script, in which arguments whose types it leaves open take them from `inputs`.
    pub(crate) fn with_types(&self, inputs: &[(Name, Dtype)]) -> Self {
        self.followed_by(self.source.clone(), self.script.clone(), inputs)
    }

    fn followed_by(&self, source: Arc<str>, script: Arc<Script>, inputs: &[(Name, Dtype)]) -> Self {
        let mut diagnostics = script.diagnostics.clone();
        let types = Types::of(&script, inputs, &mut diagnostics);
        let results = self.results.carried_to(&script, &types, Shift::between(&self.source, &source));
        Self { source, script, diagnostics, results, report: Arc::default(), generator: self.generator }
    }

    pub fn source(&self) -> &str {
        &self.source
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
        let generate = |form: &Form| {
            let scheduled = form.scheduled()?;
            let mut code = (self.generator)(scheduled, target)?;
            code.notes.splice(0..0, scheduled.notes.iter().cloned());
            Ok(code)
        };
        self.at(step, |form| self.results.products[step].code(target).get_or_init(|| generate(form)).clone())
    }

    /// A script for real loopy that computes what this step does.
    pub fn export_for_loopy(&self, step: usize) -> Result<String> {
        self.at(step, |form| front::export::for_loopy(form.scheduled()?))
    }

    pub(crate) fn scheduled(&self, step: usize) -> Result<Arc<Scheduled>> {
        self.at(step, |form| form.scheduled().cloned())
    }

    pub(crate) fn version(&self, step: usize) -> Result<&Arc<Version>> {
        let count = self.results.versions.len();
        let none = || Diagnostic::error(Span::NONE, format!("the script has only {count} steps"));
        self.results.versions.get(step).ok_or_else(none)
    }

    /// The steps as values, on which others can be tried.
    pub(crate) fn history(&self) -> History {
        self.script
            .steps
            .iter()
            .map(|record| record.step.clone())
            .zip(self.results.versions.clone())
            .collect()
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
