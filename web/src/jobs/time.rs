//! Timing the steps of a script, or its candidates for tuning, against each other.

use loopscope_core::device::Timing;
use loopscope_core::host::{Arrays, Outcome, Request, Run, timing_sizes};
use loopscope_core::tune::{Candidate, candidates, screen};
use loopscope_core::view::scalar_arguments;
use loopscope_core::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

use super::run::check;
use super::{Job, Lane, Result, document};
use crate::runner::{Adapter, Choice, Runner};

/// The operations of a timed run. On a GPU the first step is a single work-item, which is slow.
const CPU_OPERATIONS: u64 = 1_500_000_000;
const GPU_OPERATIONS: u64 = 200_000_000;

/// The sizes at which a script's steps are timed when the user sets none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TimingSizes(pub String, pub Choice);

impl Job for TimingSizes {
    const NAME: &str = "timing-sizes";
    const LANE: Lane = Lane::Code;
    type Output = Vec<(String, i64)>;

    async fn run(self) -> Result<Self::Output> {
        timing_sizes(&document(&self.0), if self.1 == Choice::Cpu { CPU_OPERATIONS } else { GPU_OPERATIONS })
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidates(pub String);

impl Job for Candidates {
    const NAME: &str = "candidates";
    const LANE: Lane = Lane::Code;
    type Output = Vec<Candidate>;

    async fn run(self) -> Result<Self::Output> {
        candidates(&self.0)
    }
}

/// Values for arguments that the step lacks are ignored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Time {
    pub source: String,
    /// A step is timed whatever it computes. `None` is the whole script, which is timed only if it is right.
    pub step: Option<usize>,
    pub request: Request,
    pub choice: Choice,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Timed {
    pub adapter: Adapter,
    pub sizes: Vec<(String, i64)>,
    pub timing: Timing,
    pub is_checked: bool,
}

impl Job for Time {
    const NAME: &str = "time";
    const LANE: Lane = Lane::Run;
    type Output = Timed;

    async fn run(self) -> Result<Timed> {
        let Self { source, step, mut request, choice } = self;
        let document = document(&source);
        let scalars = scalar_arguments(&document, step.map_or_else(|| document.last_step(), Ok)?);
        request.params.retain(|name, _| scalars.contains(name));
        let run = Run::new(&source, step, &request, Arrays::new())?;
        let runner = Runner::choose(&run, choice).await?;
        let is_checked = step.is_none() && is_shown_right(&runner, &run).await?;
        Ok(Timed {
            timing: runner.bench(&run).await?,
            adapter: runner.adapter,
            sizes: run.sizes(),
            is_checked,
        })
    }
}

/// Fails if it is shown wrong.
async fn is_shown_right(runner: &Runner, run: &Run) -> Result<bool> {
    let checked = check(runner, run, None, screen(run.document())?).await?;
    if let Some(fault) = checked.watched.into_iter().flatten().next() {
        return Err(fault);
    }
    match checked.comparison.outcome {
        Outcome::Mismatch => Err(Diagnostic::error(Span::default(), checked.comparison.summary)),
        outcome => Ok(outcome == Outcome::Match),
    }
}
