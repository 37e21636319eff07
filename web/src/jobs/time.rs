//! Timing the steps of a script against each other.

use loopscope_core::device::Timing;
use loopscope_core::host::{Arrays, Request, Run, timing_sizes};
use loopscope_core::view::scalar_arguments;
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, Subject, document};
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

/// Times one step, without checking its outputs. Values for arguments that the step lacks are ignored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Time {
    pub subject: Subject,
    pub request: Request,
    pub choice: Choice,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Timed {
    pub adapter: Adapter,
    pub sizes: Vec<(String, i64)>,
    pub timing: Timing,
}

impl Job for Time {
    const NAME: &str = "time";
    const LANE: Lane = Lane::Run;
    type Output = Timed;

    async fn run(self) -> Result<Timed> {
        let Self { subject: Subject { source, step }, mut request, choice } = self;
        let scalars = scalar_arguments(&document(&source), step);
        request.params.retain(|name, _| scalars.contains(name));
        let run = Run::new(&source, Some(step), &request, Arrays::new())?;
        let runner = Runner::choose(&run, choice).await?;
        Ok(Timed { timing: runner.bench(&run).await?, adapter: runner.adapter, sizes: run.sizes() })
    }
}
