//! Timing the steps of a script, or its candidates for tuning, against each other.

use std::cell::RefCell;
use std::rc::Rc;

use loopscope_core::device::Timing;
use loopscope_core::host::{Arrays, Request, Run, Standard, common_timing_sizes, safe_timing_sizes};
use loopscope_core::tune::{Candidate, candidates, standard, vet};
use loopscope_core::view::scalar_arguments;
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, document};
use crate::runner::{Adapter, Choice, Runner};

/// The most operations of a timed run. On a GPU the first step is a single work-item, which is slow.
const CPU_OPERATIONS: u64 = 1_500_000_000;
const GPU_OPERATIONS: u64 = 200_000_000;
const BENCH_SAMPLES: usize = 9;

/// All that decides the times of a script's steps, or of its candidates.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub source: String,
    pub is_tuning: bool,
    pub request: Request,
    pub choice: Choice,
}

impl Setting {
    fn sources(&self) -> Result<Vec<String>> {
        if !self.is_tuning {
            return Ok(vec![self.source.clone()]);
        }
        Ok(candidates(&self.source)?.into_iter().map(|candidate| candidate.source).collect())
    }

    fn largest_sizes(&self, sources: &[String]) -> Result<Vec<(String, i64)>> {
        let budget = if self.choice == Choice::Cpu { CPU_OPERATIONS } else { GPU_OPERATIONS };
        common_timing_sizes(&sources.iter().map(String::as_str).collect::<Vec<_>>(), &self.request, budget)
    }

    /// Values for arguments that the step lacks are ignored.
    fn request_for(&self, source: &str, step: Option<usize>) -> Result<Request> {
        let (document, mut request) = (document(source), self.request.clone());
        let scalars = scalar_arguments(&document, step.map_or_else(|| document.last_step(), Ok)?);
        request.params.retain(|name, _| scalars.contains(name));
        Ok(request)
    }

    fn prepare(&self, source: &str, step: Option<usize>) -> Result<Run> {
        Run::new(source, step, &self.request_for(source, step)?, Arrays::new())
    }

    /// It is kept from one candidate to the next, with the results that it has given.
    fn standard(&self) -> Result<Option<Rc<Standard>>> {
        thread_local!(static LAST: RefCell<Option<(Setting, Option<Rc<Standard>>)>> = const { RefCell::new(None) });
        if let Some((_, known)) = LAST.with_borrow(|last| last.clone().filter(|(setting, _)| setting == self))
        {
            return Ok(known);
        }
        let made = standard(&candidates(&self.source)?, |source| self.prepare(source, None));
        LAST.set(Some((self.clone(), made.clone())));
        Ok(made)
    }
}

/// The largest sizes at which the script as it stands is timed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LargestSizes(pub Setting);

impl Job for LargestSizes {
    const NAME: &str = "largest-sizes";
    const LANE: Lane = Lane::Analysis;
    type Output = Vec<(String, i64)>;

    async fn run(self) -> Result<Self::Output> {
        self.0.largest_sizes(std::slice::from_ref(&self.0.source))
    }
}

/// The sizes at which to time. They suit every candidate, and on a GPU they grow from small runs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TimingSizes(pub Setting);

impl Job for TimingSizes {
    const NAME: &str = "timing-sizes";
    const LANE: Lane = Lane::Run;
    type Output = Vec<(String, i64)>;

    async fn run(self) -> Result<Self::Output> {
        let (setting, sources) = (&self.0, self.0.sources()?);
        let is_on_gpu =
            async |run: Run| Runner::choose(&run, setting.choice).await.is_ok_and(|it| it.is_gpu());
        match sources.iter().find_map(|source| setting.prepare(source, None).ok()) {
            Some(run) if !is_on_gpu(run.clone()).await => {
                Setting { choice: Choice::Cpu, ..setting.clone() }.largest_sizes(&sources)
            }
            Some(run) => {
                let seconds = async |run: &Run| {
                    Ok(Runner::choose(run, setting.choice).await?.bench(run, 1).await?.median)
                };
                let steps: &[Option<usize>] = if setting.is_tuning { &[None] } else { &[Some(0), None] };
                let mut request = setting.request.clone();
                let scalars = [0, run.step()].map(|step| scalar_arguments(run.document(), step)).concat();
                request.params.retain(|name, _| scalars.contains(name));
                let sources: Vec<&str> = sources.iter().map(String::as_str).collect();
                safe_timing_sizes(&sources, steps, &request, GPU_OPERATIONS, seconds).await
            }
            None => setting.largest_sizes(&sources),
        }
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

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Time {
    pub setting: Setting,
    pub source: String,
    /// A step is timed whatever it computes. `None` is a candidate, which is timed only if it is right.
    pub step: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Timed {
    pub adapter: Adapter,
    pub sizes: Vec<(String, i64)>,
    pub timing: Timing,
    /// The sizes at which a candidate matched, if the timed run was too large to check.
    pub checked_only_at: Option<Vec<(String, i64)>>,
}

impl Job for Time {
    const NAME: &str = "time";
    const LANE: Lane = Lane::Run;
    type Output = Timed;

    async fn run(self) -> Result<Timed> {
        let run = self.setting.prepare(&self.source, self.step)?;
        let runner = Runner::choose(&run, self.setting.choice).await?;
        let mut checked_only_at = None;
        if self.step.is_none() {
            let standard = self.setting.standard()?.unwrap_or_else(|| Standard::of(&run));
            let checked = vet(&run, &standard, &runner).await?;
            checked_only_at =
                checked.smaller.clone().filter(|_| checked.matches_when_smaller()).map(|it| it.sizes);
        }
        let timing = runner.bench(&run, BENCH_SAMPLES).await?;
        Ok(Timed { timing, adapter: runner.adapter, sizes: run.sizes(), checked_only_at })
    }
}
