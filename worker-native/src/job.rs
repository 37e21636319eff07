//! One script on one device, judged against the interpreter.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use loopscope_core::device::{admit, npy};
use loopscope_core::host::{self, Arrays, Effort, Executor, Outcome, Request, Run};
use loopscope_core::{Cause, Diagnostic, Span, Target};
use serde::{Deserialize, Serialize};

use crate::backend::{Backend, Execution, Runner};

/// How many times a device's budget one cell may cost, where the device runs machine code and where it interprets.
const COMPILED_PATIENCE: u64 = 200;
const INTERPRETED_PATIENCE: u64 = 5;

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
    /// Check the run in the interpreter, however long that takes.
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
    /// The sizes of the run that was made.
    pub sizes: Sizes,
    /// The sizes are smaller than those asked for, at which the device would be too slow.
    pub reduced: bool,
    pub seconds: f64,
    /// From the device's compiler.
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub result: host::Checked,
}

impl Job {
    /// Runs it in this process.
    pub fn report(&self) -> Report {
        let check = || {
            let run = self.run()?;
            admit(&run)?;
            let runner = Runner::open(self.backend, self.device.as_deref(), self.narrow)?;
            match self.full_size {
                true => verify(&runner, &run, Effort::Full),
                false => verify_in_time(&runner, &run.within(runner.budget())),
            }
        };
        check().map_or_else(Report::from, |checked| Report {
            status: checked.result.comparison.outcome.into(),
            message: describe(&checked.result),
            hint: is_unchecked(&checked.result)
                .then(|| "`--full-size` checks it, however long that takes".to_owned()),
            checked: Some(checked),
        })
    }

    pub fn run(&self) -> Result<Run, Diagnostic> {
        Run::new(&self.script, self.step, &self.request, read_inputs(&self.inputs)?)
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

pub fn sizes(run: &Run) -> Sizes {
    run.sizes().into_iter().collect()
}

impl Executor for Runner {
    fn target(&self) -> Option<Target> {
        self.target()
    }
    fn budget(&self) -> u64 {
        self.budget()
    }
    async fn outputs(&self, run: &Run) -> Result<Arrays, Diagnostic> {
        Ok(self.execute(run)?.outputs)
    }
    async fn on_cpu(&self, run: &Run) -> Result<Arrays, Diagnostic> {
        Ok(Runner::open(Backend::C, None, false)?.execute(run)?.outputs)
    }
    fn is_cpu(&self) -> bool {
        self.target() == Some(Target::C)
            && Runner::open(Backend::C, None, false).is_ok_and(|it| it.name() == self.name())
    }
}

/// Makes the run and checks it.
pub fn verify(runner: &Runner, run: &Run, effort: Effort) -> Result<Checked, Diagnostic> {
    let Execution { outputs, warnings, seconds } = runner.execute(run)?;
    let result = pollster::block_on(run.check(&outputs, runner, effort))?;
    Ok(Checked { device: runner.name(), sizes: sizes(run), reduced: false, seconds, warnings, result })
}

/// A run that would outlast a cell's time is not made, and so is no match.
fn verify_in_time(runner: &Runner, run: &Run) -> Result<Checked, Diagnostic> {
    let interprets = matches!(runner.target(), None | Some(Target::Wasm)) || runner.budget() < Run::QUICK;
    let most = runner.budget() * if interprets { INTERPRETED_PATIENCE } else { COMPILED_PATIENCE };
    if run.cost() <= most || run.smaller(runner.budget()).is_none() {
        return verify(runner, run, Effort::Usual);
    }
    let start = Instant::now();
    let result = pollster::block_on(run.check_smaller(runner))?;
    let sizes = result.smaller.as_ref().map_or_else(|| sizes(run), |it| it.sizes.iter().cloned().collect());
    let seconds = start.elapsed().as_secs_f64();
    Ok(Checked { device: runner.name(), sizes, reduced: true, seconds, warnings: Vec::new(), result })
}

fn is_unchecked(checked: &host::Checked) -> bool {
    checked.basis == host::Basis::Nothing && checked.comparison.outcome == Outcome::Inconclusive
}

/// The outcome in sentences. A match says what makes it luck.
pub fn describe(checked: &host::Checked) -> String {
    let summary = &checked.comparison.summary;
    match checked.faults.first().filter(|_| checked.is_lucky()) {
        Some(fault) => format!("{summary} That is luck: {}", fault.message),
        None => summary.clone(),
    }
}

impl Report {
    pub fn new(status: Status, message: String) -> Self {
        Self { status, message, hint: None, checked: None }
    }

    pub fn warnings(&self) -> &[String] {
        self.checked.as_ref().map_or(&[], |checked| &checked.warnings)
    }

    /// The outputs match, though the kernel is known to be wrong.
    pub fn is_lucky(&self) -> bool {
        self.checked.as_ref().is_some_and(|it| it.result.is_lucky())
    }

    /// The status for people.
    pub fn headline(&self) -> String {
        self.checked.as_ref().map_or(self.status.to_string(), |it| it.result.headline().to_lowercase())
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
