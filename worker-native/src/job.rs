//! One script on one device, in a form that can be handed to another process.

use std::fmt;
use std::path::PathBuf;

use loopscope_core::device::npy;
use loopscope_core::host::{Arrays, Checked, Effort, Outcome, Request, Run, Standing, Verified};
use loopscope_core::{Cause, Diagnostic, Document, SourceText, Span};
use pollster::block_on;
use serde::{Deserialize, Serialize};

use crate::backend::{Backend, Runner};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DeviceJob {
    pub source: SourceText,
    /// An index. The last step by default.
    pub step: Option<usize>,
    pub request: Request,
    pub inputs: Vec<PathBuf>,
    pub backend: Backend,
    pub device: Option<String>,
    pub narrow: bool,
    /// Check the run in the interpreter, however long that takes.
    pub full_size: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobStatus {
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
pub struct JobReport {
    pub status: JobStatus,
    pub message: String,
    pub hint: Option<String>,
    /// `None` unless outputs were compared.
    pub checked: Option<Verified>,
}

impl DeviceJob {
    /// Runs it in this process.
    pub fn report(&self) -> JobReport {
        let verify = || {
            let run = self.run()?;
            let runner = Runner::open(self.backend, self.device.as_deref(), self.narrow)?;
            match self.full_size {
                true => block_on(run.verify(&runner, Effort::Full)),
                false => block_on(run.verify_in_time(&runner)),
            }
        };
        verify().map_or_else(JobReport::from, |verified| JobReport {
            status: verified.checked.comparison.outcome.into(),
            message: verified.checked.explanation(),
            hint: hint(&verified.checked).map(str::to_owned),
            checked: Some(verified),
        })
    }

    pub fn run(&self) -> Result<Run, Diagnostic> {
        Run::new(&Document::of(&self.source), self.step, &self.request, read_inputs(&self.inputs)?)
    }
}

fn hint(checked: &Checked) -> Option<&'static str> {
    match checked.standing() {
        Standing::Unchecked => Some("`--full-size` checks it, however long that takes"),
        _ if checked.faults.is_empty() => None,
        _ => Some(
            "the fault is the script's; `loopscope check` says how to mend it, or to accept a change that you meant",
        ),
    }
}

pub fn read_inputs(paths: &[PathBuf]) -> Result<Arrays, Diagnostic> {
    let mut arrays = Arrays::new();
    for path in paths {
        let unread =
            |error| Diagnostic::error(Span::default(), format!("cannot read {}: {error}", path.display()));
        let bytes = std::fs::read(path).map_err(unread)?;
        arrays.extend(npy::read(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes)?);
    }
    Ok(arrays)
}

impl JobReport {
    pub fn new(status: JobStatus, message: String) -> Self {
        Self { status, message, hint: None, checked: None }
    }

    pub fn warnings(&self) -> &[String] {
        self.checked.as_ref().map_or(&[], |checked| &checked.warnings)
    }

    /// The outputs match, though the kernel is known to be wrong.
    pub fn is_lucky(&self) -> bool {
        self.checked.as_ref().is_some_and(|it| it.checked.standing() == Standing::Lucky)
    }

    /// The status for people.
    pub fn headline(&self) -> String {
        let standing = self.checked.as_ref().map(|it| it.checked.standing());
        standing.map_or(self.status.to_string(), |standing| standing.to_string().to_lowercase())
    }

    /// What two reports share if they show one fault. Numbers are left out, since they vary with the script.
    pub fn symptom(&self) -> (JobStatus, String) {
        let mut lines = self.message.lines();
        let (headline, detail) = (lines.next(), lines.find(|line| line.contains("error")));
        let words = headline.into_iter().chain(detail).flat_map(str::chars).filter(|it| !it.is_ascii_digit());
        (self.status, if self.status == JobStatus::Mismatch { String::new() } else { words.collect() })
    }
}

impl From<Diagnostic> for JobReport {
    fn from(error: Diagnostic) -> Self {
        let status = if error.cause == Cause::Target { JobStatus::Skipped } else { JobStatus::Error };
        Self { hint: error.hint.clone(), ..Self::new(status, error.message.clone()) }
    }
}

impl JobStatus {
    pub fn is_failure(self) -> bool {
        self >= Self::Mismatch
    }
}

impl From<Outcome> for JobStatus {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Match => Self::Match,
            Outcome::Inconclusive => Self::Inconclusive,
            Outcome::Mismatch => Self::Mismatch,
        }
    }
}

impl fmt::Display for JobStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
