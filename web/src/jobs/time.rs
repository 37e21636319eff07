//! Timing the steps of a script, or its candidates for tuning, against each other.

use std::cell::RefCell;
use std::rc::Rc;

use loopscope_core::Document;
use loopscope_core::host::{Arrays, Contest, Engine, Request, RunSizes, Timed};
use loopscope_core::tune::{Candidate, candidates};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, document};
use crate::runner::{Adapter, Choice, Runner};

const SAMPLES: usize = 9;

/// All that decides the times of a script's steps, or of its candidates.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub source: String,
    pub is_tuning: bool,
    pub request: Request,
    pub choice: Choice,
}

impl Setting {
    fn contest(&self) -> Result<Contest> {
        if !self.is_tuning {
            return Ok(self.as_it_stands());
        }
        let script = document(&self.source);
        let all = candidates(&script)?;
        Ok(self.among(all.len(), move |at| all[at].document(&script)))
    }

    /// The contest with no candidate but the script itself.
    fn as_it_stands(&self) -> Contest {
        let document = document(&self.source);
        match self.is_tuning {
            true => self.among(1, move |_| document.clone()),
            false => Contest::of_steps(&document, self.request.clone()),
        }
    }

    fn among(&self, count: usize, evaluate: impl Fn(usize) -> Document + 'static) -> Contest {
        let request = self.request.clone().known_to(&document(&self.source));
        Contest::of_candidates(count, evaluate, None, request, Arrays::new())
    }

    /// What would run it, if nothing makes it fall back to the CPU.
    fn engine(&self) -> Engine {
        if self.choice == Choice::Cpu { Engine::Processor } else { Engine::Driver }
    }
}

/// The largest sizes at which the script as it stands is timed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LargestSizes(pub Setting);

impl Job for LargestSizes {
    const NAME: &str = "largest-sizes";
    const LANE: Lane = Lane::Analysis;
    type Output = RunSizes;

    async fn run(self) -> Result<RunSizes> {
        self.0.as_it_stands().largest_sizes(self.0.engine())
    }
}

/// The sizes at which to time.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TimingSizes(pub Setting);

impl Job for TimingSizes {
    const NAME: &str = "timing-sizes";
    const LANE: Lane = Lane::Run;
    type Output = RunSizes;

    async fn run(self) -> Result<RunSizes> {
        let contest = self.0.contest()?;
        if let Some(run) = contest.example()
            && let Ok(runner) = Runner::choose(&run, self.0.choice).await
        {
            return contest.sizes_for(&runner).await;
        }
        contest.largest_sizes(self.0.engine())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidates(pub String);

impl Job for Candidates {
    const NAME: &str = "candidates";
    const LANE: Lane = Lane::Run;
    type Output = Vec<Candidate>;

    async fn run(self) -> Result<Self::Output> {
        candidates(&document(&self.0))
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Time {
    pub setting: Setting,
    pub sizes: RunSizes,
    /// The number of a step or a candidate.
    pub entrant: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lap {
    pub adapter: Adapter,
    pub timed: Timed,
}

impl Time {
    /// It is kept from one entrant to the next, with the results that its baseline has given.
    fn contest(&self) -> Result<Rc<Contest>> {
        thread_local!(static LAST: RefCell<Option<(Setting, RunSizes, Rc<Contest>)>> = const { RefCell::new(None) });
        let known =
            LAST.take().filter(|(setting, sizes, _)| (setting, sizes) == (&self.setting, &self.sizes));
        let contest = match known {
            Some((.., contest)) => contest,
            None => Rc::new(self.setting.contest()?.at(&self.sizes)),
        };
        LAST.set(Some((self.setting.clone(), self.sizes.clone(), contest.clone())));
        Ok(contest)
    }
}

impl Job for Time {
    const NAME: &str = "time";
    const LANE: Lane = Lane::Run;
    type Output = Lap;

    async fn run(self) -> Result<Lap> {
        let contest = self.contest()?;
        let run = contest.entrant(self.entrant)?;
        let runner = Runner::choose(&run, self.setting.choice).await?;
        Ok(Lap { timed: contest.time(&run, &runner, SAMPLES).await?, adapter: runner.adapter })
    }
}
