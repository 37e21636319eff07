//! Running a step, and comparing its outputs with the interpreter's on the baseline.

use loopscope_core::Diagnostic;
use loopscope_core::device::{Work, npy};
use loopscope_core::host::{Arrays, Comparison, Request, Run};
use serde::{Deserialize, Serialize};

use super::{File, Job, Lane, Result, Subject};
use crate::runner::{Adapter, Choice, Runner};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Execute {
    pub subject: Subject,
    pub request: Request,
    /// The user's `.npy` and `.npz` files.
    pub inputs: Vec<File>,
    pub choice: Choice,
    /// Whether the interpreter also looks for races and reordered accesses, which settles an `unknown`.
    pub watch: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub adapter: Adapter,
    pub sizes: Vec<(String, i64)>,
    pub seconds: f64,
    /// The floating-point operations of one run, if they can be counted.
    pub flops: Option<f64>,
    pub checked: Checked,
}

#[derive(Serialize, Deserialize)]
pub struct Checked {
    /// The sizes of the comparison, if those of the run would have taken the interpreter too long.
    pub at: Option<Vec<(String, i64)>>,
    pub comparison: Comparison,
    pub watched: Option<Vec<Diagnostic>>,
}

impl Execute {
    pub(super) fn prepare(&self) -> Result<Run> {
        let mut given = Arrays::new();
        for file in &self.inputs {
            given.extend(npy::read(&file.name, &file.bytes)?);
        }
        Run::new(&self.subject.source, Some(self.subject.step), &self.request, given)
    }
}

impl Job for Execute {
    const NAME: &str = "execute";
    const LANE: Lane = Lane::Run;
    type Output = Report;

    async fn run(self) -> Result<Report> {
        let run = self.prepare()?;
        let runner = Runner::choose(&run, self.choice).await?;
        let (outputs, seconds) = runner.time(&run).await?;
        Ok(Report {
            checked: check(&runner, &run, Some(outputs), self.watch).await?,
            adapter: runner.adapter,
            sizes: run.sizes(),
            seconds,
            flops: Work::of(&run).map(|work| work.flops),
        })
    }
}

/// `outputs` are those of `run`, if it has been made already.
pub(super) async fn check(
    runner: &Runner,
    run: &Run,
    outputs: Option<Arrays>,
    watch: bool,
) -> Result<Checked> {
    let smaller = if run.cost() > Run::QUICK { run.smaller(Run::QUICK) } else { None };
    let run = smaller.as_ref().unwrap_or(run);
    if run.cost() > Run::SLOW {
        return Ok(Checked { at: None, comparison: Comparison::not_made(), watched: None });
    }
    let outputs = match outputs.filter(|_| smaller.is_none()) {
        Some(outputs) => outputs,
        None => runner.outputs(run).await?,
    };
    let mut comparison = run.reference(Some(runner.target()))?.compare(&outputs);
    if let Some(whole) = run.on_whole_numbers() {
        let outputs = runner.outputs(&whole).await?;
        comparison = comparison.and(whole.reference(Some(runner.target()))?.compare(&outputs));
    }
    let watched = watch.then(|| run.watch()).transpose()?;
    Ok(Checked { at: smaller.as_ref().map(Run::sizes), comparison, watched })
}

/// The sizes that a run takes when the user sets none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sizes(pub Subject);

impl Job for Sizes {
    const NAME: &str = "sizes";
    const LANE: Lane = Lane::Analysis;
    type Output = Vec<(String, i64)>;

    async fn run(self) -> Result<Self::Output> {
        Ok(Run::new(&self.0.source, Some(self.0.step), &Request::default(), Arrays::new())?.sizes())
    }
}
