//! Running a step, and comparing its outputs with the interpreter's on the baseline.

use loopscope_core::Diagnostic;
use loopscope_core::device::{Work, admit};
use loopscope_core::host::{Arrays, Comparison, Request, Run};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, Subject};
use crate::runner::{Adapter, Choice, Runner};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Execute {
    pub subject: Subject,
    pub request: Request,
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
    /// The sizes of the comparison, if `sizes` would have taken the interpreter too long.
    pub checked_at: Option<Vec<(String, i64)>>,
    pub comparison: Comparison,
    pub watched: Option<Vec<Diagnostic>>,
}

impl Job for Execute {
    const NAME: &str = "execute";
    const LANE: Lane = Lane::Run;
    type Output = Report;

    async fn run(self) -> Result<Report> {
        let run = prepare(&self.subject, &self.request)?;
        admit(&run)?;
        let runner = Runner::choose(&run, self.choice).await?;
        let (outputs, seconds) = runner.time(&run).await?;

        let smaller = if run.cost() > Run::QUICK { run.smaller(Run::QUICK) } else { None };
        let (checked, outputs) = match &smaller {
            Some(smaller) => (smaller, runner.outputs(smaller).await?),
            None => (&run, outputs),
        };
        let mut comparison = checked.reference(Some(runner.target()))?.compare(&outputs);
        if let Some(whole) = checked.on_whole_numbers() {
            let outputs = runner.outputs(&whole).await?;
            comparison = comparison.and(whole.reference(Some(runner.target()))?.compare(&outputs));
        }
        Ok(Report {
            adapter: runner.adapter,
            sizes: run.sizes(),
            seconds,
            flops: Work::of(&run).map(|work| work.flops),
            checked_at: smaller.as_ref().map(Run::sizes),
            comparison,
            watched: self.watch.then(|| checked.watch()).transpose()?,
        })
    }
}

/// The sizes that a run takes when the user sets none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sizes(pub Subject);

impl Job for Sizes {
    const NAME: &str = "sizes";
    const LANE: Lane = Lane::Analysis;
    type Output = Vec<(String, i64)>;

    async fn run(self) -> Result<Self::Output> {
        Ok(prepare(&self.0, &Request::default())?.sizes())
    }
}

fn prepare(subject: &Subject, request: &Request) -> Result<Run> {
    Run::new(&subject.source, Some(subject.step), request, Arrays::new())
}
