//! Evaluating a bounded subset of Python, to find the kernel and the steps that made it.
//!
//! Nothing stops at a value that cannot be computed. It becomes an unknown that carries the reason, and
//! the reason is reported if the unknown reaches the script's kernel.

mod arguments;
mod array;
mod behaviour;
mod binding;
mod budget;
mod builtins;
pub mod choose;
mod collection;
mod datum;
mod derived;
mod described;
mod dtypes;
mod evaluator;
mod expression;
mod extensions;
mod foreign;
mod format;
mod fortran;
mod journal;
mod kernels;
mod library;
mod loop_orders;
mod modules;
mod number;
mod numpy;
mod operators;
mod outcome;
mod printing;
mod pymbolic;
mod reflection;
mod spelling;
mod statement;
mod statistics;
mod strings;
mod subject;
pub mod support;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Diagnostic, Name, Span};
use choose::Pick;
use ir::kernel::{Dtype, Expr, Kernel};
use ir::step::{Intent, Step};
use journal::{Journal, Recorder};
use value::Value;

use crate::damage::explained;
use crate::import::Import;
use crate::python::{self, ast::Suite};

pub use described::{Described, described};
pub use extensions::Extensions;
pub use printing::{MAX_PRINTED_BYTES, MAX_PRINTS, Output, PrintedPart};

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The subject's ancestry in the order of evaluation, so the subject is last. If a call fails, these
    /// are the steps that led up to it.
    pub steps: Vec<StepRecord>,
    pub diagnostics: Vec<Diagnostic>,
    /// The statements that feed no kernel.
    pub passed_over: Vec<Span>,
    /// The statements of the form `x = f(x, …)` that are not alone in their blocks, so that each could be left out.
    pub updates: Vec<Span>,
    /// The literals that `knl(queue, n=…)` or `auto_test_vs_ref(…, parameters=…)` gives for arguments.
    pub given_values: Vec<(Name, Expr)>,
    /// The types and shapes of the host arrays that `knl(queue, a=…)` passes, as far as they are plain.
    pub given_arrays: Vec<(Name, Option<Dtype>, Option<Vec<i64>>)>,
    /// Each call of `ls.choose` that ran, with the places of its values.
    pub choices: BTreeMap<Span, Vec<Span>>,
    pub output: Output,
    /// It calls a part of the library that it was evaluated without, so none of this is to be believed.
    pub lacks_extensions: bool,
    extensions: Option<&'static Extensions>,
    journal: Journal,
}

impl Script {
    /// An empty script, whose edits may call the whole library.
    pub fn extended(extensions: &'static Extensions) -> Script {
        Script { extensions: Some(extensions), ..Script::default() }
    }

    /// The same as [`evaluate`], but the steps before the first statement that differs are not applied again.
    pub fn edited(&self, source: &str) -> Script {
        self.run(source, python::parse(source), &[], &self.journal)
    }

    /// The script `source`, as it would be with these values at the front of their calls of `ls.choose`.
    pub fn picking(&self, source: &str, picks: &[Pick]) -> Script {
        self.run_once(source, python::parse(source), picks)
    }

    /// The script that holds a source in another language. Its spans are places in `source`.
    pub fn importing(&self, source: &str, import: &Import) -> Script {
        self.run_once(source, python::parse_text(&import.script(source)), &[])
    }

    /// No journal is left, since the text alone does not say what was applied.
    fn run_once(&self, source: &str, parsed: Parsed, picks: &[Pick]) -> Script {
        Script { journal: Journal::default(), ..self.run(source, parsed, picks, &Journal::default()) }
    }

    fn run(&self, source: &str, (module, syntax_error): Parsed, picks: &[Pick], earlier: &Journal) -> Script {
        let (module, modules) = (Arc::new(module), derived::Modules::default());
        let mut evaluator = evaluator::Evaluator::new(&modules, self.extensions);
        (evaluator.picks, evaluator.recorder) = (picks, Recorder::new(earlier, source, &module));
        let syntax_error = syntax_error.map(|error| explained(source, error, true));
        let mut script = base::budget::in_parts("the script, up to this step,", || {
            let stopped = evaluator.run(&module).err();
            let journal = std::mem::take(&mut evaluator.recorder).close(source, module.clone());
            Script { journal, ..evaluator.finish(&module, stopped.or(syntax_error)) }
        });
        for error in script.diagnostics.iter_mut().filter(|found| found.is_error()) {
            *error = explained(source, error.clone(), false);
        }
        script
    }
}

type Parsed = (Suite, Option<Diagnostic>);

/// A step as a script took it.
#[derive(Clone, Debug)]
pub struct StepRecord {
    /// Applied to the kernels of `parents`, it gives `kernel`.
    pub step: Step,
    /// The name by which the script called it, with its module. A few steps have an older name too.
    pub function: &'static str,
    /// The call.
    pub span: Span,
    /// The call in short, with its arguments' values and without the kernel: `split_iname("i", 16)`.
    pub title: String,
    /// Indices of earlier steps. A step with none creates a kernel.
    pub parents: Vec<usize>,
    pub intent: Intent,
    pub kernel: Arc<Kernel>,
}

/// Without [`Extensions`]. Spans are byte offsets into `source` exactly as given.
pub fn evaluate(source: &str) -> Script {
    Script::default().edited(source)
}
