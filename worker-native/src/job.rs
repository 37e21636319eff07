//! One script on one device, judged against the interpreter.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use loopscope_core::device::{admit, npy};
use loopscope_core::host::{Arrays, Comparison, Outcome, Request, Run};
use loopscope_core::{Cause, Diagnostic, Span};
use serde::{Deserialize, Serialize};

use crate::backend::{Backend, Runner};

pub type Sizes = BTreeMap<String, i64>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub script: String,
    /// An index. The last step by default.
    pub step: Option<usize>,
    pub request: Request,
    pub inputs: Vec<PathBuf>,
    pub backend: Backend,
    pub device: Option<String>,
    pub narrow: bool,
    /// Keep the sizes, however long the interpreter takes.
    pub full_size: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Match,
    Inconclusive,
    /// The back end is absent or cannot express the kernel.
    Skipped,
    Mismatch,
    Error,
    Crash,
    Timeout,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub status: Status,
    pub message: String,
    pub hint: Option<String>,
    /// `None` unless outputs were compared.
    pub checked: Option<Checked>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Checked {
    pub device: String,
    /// The sizes of the run that was compared.
    pub sizes: Sizes,
    /// The sizes are smaller than those asked for, at which the interpreter would be too slow.
    pub reduced: bool,
    pub seconds: f64,
    /// From the device's compiler.
    pub warnings: Vec<String>,
    pub comparison: Comparison,
}

impl Job {
    /// Runs it in this process.
    pub fn report(&self) -> Report {
        let check = || {
            let run = self.run()?;
            admit(&run)?;
            let runner = Runner::open(self.backend, self.device.as_deref(), self.narrow)?;
            verify(&runner, &run, if self.full_size { u64::MAX } else { runner.budget() })
        };
        check().map_or_else(Report::from, |checked| Report {
            status: checked.comparison.outcome.into(),
            message: checked.comparison.summary.clone(),
            hint: None,
            checked: Some(checked),
        })
    }

    pub fn run(&self) -> Result<Run, Diagnostic> {
        Run::new(&self.script, self.step, &self.request, read_inputs(&self.inputs)?)
    }
}

fn read_inputs(paths: &[PathBuf]) -> Result<Arrays, Diagnostic> {
    let mut arrays = Arrays::new();
    for path in paths {
        let unread =
            |error| Diagnostic::error(Span::default(), format!("cannot read {}: {error}", path.display()));
        let bytes = std::fs::read(path).map_err(unread)?;
        arrays.extend(npy::read(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes)?);
    }
    Ok(arrays)
}

pub fn sizes(run: &Run) -> Sizes {
    run.sizes().into_iter().collect()
}

/// Compares a back end with the reference, at smaller sizes if that would cost more than `budget`.
pub fn verify(runner: &Runner, run: &Run, budget: u64) -> Result<Checked, Diagnostic> {
    let smaller = (run.cost() > budget).then(|| run.smaller(budget)).flatten();
    let run = smaller.as_ref().unwrap_or(run);
    let execution = runner.execute(run)?;
    let comparison = if run.cost() > budget.max(Run::SLOW) {
        Comparison::not_made()
    } else {
        compare(runner, run, &execution.outputs)?
    };
    Ok(Checked {
        device: runner.name(),
        sizes: sizes(run),
        reduced: smaller.is_some(),
        seconds: execution.seconds,
        warnings: execution.warnings,
        comparison,
    })
}

fn compare(runner: &Runner, run: &Run, outputs: &Arrays) -> Result<Comparison, Diagnostic> {
    let comparison = run.reference(runner.target())?.compare(outputs);
    match (comparison.outcome != Outcome::Mismatch).then(|| run.on_whole_numbers()).flatten() {
        Some(whole) => {
            Ok(comparison.and(whole.reference(runner.target())?.compare(&runner.execute(&whole)?.outputs)))
        }
        None => Ok(comparison),
    }
}

impl Report {
    pub fn new(status: Status, message: String) -> Self {
        Self { status, message, hint: None, checked: None }
    }

    pub fn warnings(&self) -> &[String] {
        self.checked.as_ref().map_or(&[], |checked| &checked.warnings)
    }

    /// What two reports share if they show one fault. Numbers are left out, since they vary with the script.
    pub fn symptom(&self) -> (Status, String) {
        let mut lines = self.message.lines();
        let (headline, detail) = (lines.next(), lines.find(|line| line.contains("error")));
        let words = headline.into_iter().chain(detail).flat_map(str::chars).filter(|it| !it.is_ascii_digit());
        (self.status, if self.status == Status::Mismatch { String::new() } else { words.collect() })
    }
}

impl From<Diagnostic> for Report {
    fn from(error: Diagnostic) -> Self {
        let status = if error.cause == Cause::Target { Status::Skipped } else { Status::Error };
        Self { hint: error.hint.clone(), ..Self::new(status, error.message.clone()) }
    }
}

impl Status {
    pub fn is_failure(self) -> bool {
        self >= Self::Mismatch
    }
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Match => Self::Match,
            Outcome::Inconclusive => Self::Inconclusive,
            Outcome::Mismatch => Self::Mismatch,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
