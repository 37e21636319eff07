//! Timing the steps of a script, or its candidates for tuning, against each other.

use std::cell::OnceCell;
use std::rc::Rc;

use base::{Diagnostic, Name, Result, Span};
use interpret::Outcome;
use ir::data::Arrays;
use serde::{Deserialize, Serialize};

use super::ladder::{Rung, ladder};
use super::standard::Standard;
use super::{Effort, Engine, Executor, Request, Run, RunSizes, Timing};
use crate::Document;

/// The most operations of a timed run whose sizes nobody gives.
const TIMED_COST: u64 = 1_500_000_000;
/// The same behind a driver where every step is timed, since the first is a single work-item.
const ONE_ITEM_COST: u64 = 200_000_000;
/// A run of fewer operations than this is quick on any device.
const FEW_OPERATIONS: u64 = 100_000;
/// A system resets a GPU that is busy for two seconds. A run that takes longer than this is not made larger.
const LONG_ENOUGH_SECONDS: f64 = 0.06;

/// Entrants that are timed at the same sizes. A shell times them one by one, so that it can show progress and stop:
/// [`Self::sizes_for`] its device, then [`Self::at`] those sizes each [`Self::entrant`] is given to [`Self::time`],
/// and a [`Ranking`](super::Ranking) of the times names the winner.
pub struct Contest {
    entrants: Entrants,
    request: Request,
    given: Arrays,
    /// What every candidate is compared with: the baseline of the first that can run.
    standard: OnceCell<Option<Rc<Standard>>>,
}

enum Entrants {
    /// Each is timed whatever it computes.
    Steps(Document),
    /// One step of each script, by default the last. There may be hundreds, so none is kept evaluated.
    Candidates { count: usize, evaluate: Box<dyn Fn(usize) -> Document>, step: Option<usize> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timed {
    pub timing: Timing,
    pub sizes: RunSizes,
    /// The sizes at which a candidate matched, if the timed run was too large to check.
    pub checked_only_at: Option<RunSizes>,
}

impl Contest {
    pub fn of_steps(document: &Document, request: Request) -> Self {
        let entrants = Entrants::Steps(document.clone());
        Self { entrants, request, given: Arrays::new(), standard: OnceCell::new() }
    }

    /// `evaluate` gives the script of a candidate, by its number below `count`.
    pub fn of_candidates(
        count: usize,
        evaluate: impl Fn(usize) -> Document + 'static,
        step: Option<usize>,
        request: Request,
        given: Arrays,
    ) -> Self {
        let entrants = Entrants::Candidates { count, evaluate: Box::new(evaluate), step };
        Self { entrants, request, given, standard: OnceCell::new() }
    }

    /// The same contest, with these sizes for those that its request leaves open.
    pub fn at(self, sizes: &RunSizes) -> Self {
        Self { request: self.request.or_at(sizes), standard: OnceCell::new(), ..self }
    }

    /// The run of a step or a candidate, by its number.
    pub fn entrant(&self, number: usize) -> Result<Run> {
        self.entrant_with(number, &self.request)
    }

    /// The run of a candidate that was not known at the start.
    pub(super) fn run_of(&self, document: &Document) -> Result<Run> {
        Run::new(document, None, &self.request, self.given.clone())
    }

    /// The run that stands for all: that of the last step, or of the first candidate that can run.
    pub fn example(&self) -> Option<Run> {
        match &self.entrants {
            Entrants::Steps(document) => self.entrant(document.last_step().ok()?).ok(),
            Entrants::Candidates { count, .. } => (0..*count).find_map(|at| self.entrant(at).ok()),
        }
    }

    /// The sizes on a device that is fast enough for them.
    pub fn largest_sizes(&self, engine: Engine) -> Result<RunSizes> {
        Ok(self.ladder(engine)?.pop().unwrap_or_default().sizes)
    }

    /// Sizes that suit every entrant. Unless the processor runs them, they grow from small runs while those are short.
    pub async fn sizes_for(&self, device: &impl Executor) -> Result<RunSizes> {
        let mut rungs = self.ladder(device.engine())?;
        let largest = rungs.pop().unwrap_or_default();
        rungs.retain(|rung| rung.cost >= FEW_OPERATIONS && device.engine() != Engine::Processor);
        for Rung { sizes, .. } in rungs {
            if self.is_long_at(&sizes, device).await {
                return Ok(sizes);
            }
        }
        Ok(largest.sizes)
    }

    /// Times an entrant's run. A candidate fails, with the reason, unless it has no error and was checked and matched.
    pub async fn time(&self, run: &Run, device: &impl Executor, samples: usize) -> Result<Timed> {
        let checked_only_at = match self.entrants {
            Entrants::Steps(_) => None,
            Entrants::Candidates { .. } => self.vet(run, device).await?,
        };
        Ok(Timed { timing: device.time(run, samples).await?, sizes: run.sizes(), checked_only_at })
    }

    fn entrant_with(&self, number: usize, request: &Request) -> Result<Run> {
        match &self.entrants {
            Entrants::Steps(document) => {
                // The steps differ in their arguments, as where one fixes a size.
                let (scheduled, mut request) = (document.scheduled(number)?, request.clone());
                request.params.retain(|name, _| {
                    scheduled.kernel.variable(&Name::new(name)).is_some_and(|it| it.is_value())
                });
                Run::new(document, Some(number), &request, self.given.clone())
            }
            Entrants::Candidates { evaluate, step, .. } => {
                Run::new(&evaluate(number), *step, request, self.given.clone())
            }
        }
    }

    fn ladder(&self, engine: Engine) -> Result<Vec<Rung>> {
        match &self.entrants {
            // Given inputs have their sizes already.
            _ if !self.given.is_empty() => Ok(Vec::new()),
            Entrants::Steps(document) => {
                let most = if engine == Engine::Driver { ONE_ITEM_COST } else { TIMED_COST };
                ladder(std::iter::once(document.clone()), &self.request, most)
            }
            Entrants::Candidates { count, evaluate, .. } => {
                ladder((0..*count).map(&**evaluate), &self.request, TIMED_COST)
            }
        }
    }

    /// Whether the first or the last step takes long, or the first candidate that the device can run.
    async fn is_long_at(&self, sizes: &RunSizes, device: &impl Executor) -> bool {
        let request = self.request.clone().or_at(sizes);
        let is_long = async |number: usize| {
            let timing = device.time(&self.entrant_with(number, &request).ok()?, 1).await.ok()?;
            Some(timing.median > LONG_ENOUGH_SECONDS)
        };
        match &self.entrants {
            Entrants::Steps(document) => {
                is_long(0).await == Some(true)
                    || is_long(document.last_step().unwrap_or(0)).await == Some(true)
            }
            Entrants::Candidates { count, .. } => {
                for number in 0..*count {
                    if let Some(found) = is_long(number).await {
                        return found;
                    }
                }
                false
            }
        }
    }

    /// Gives the sizes at which the candidate matched, if they are not its own.
    pub(super) async fn vet(&self, run: &Run, device: &impl Executor) -> Result<Option<RunSizes>> {
        if let Some(error) = run.document().verdicts().diagnostics.into_iter().find(Diagnostic::is_error) {
            return Err(error);
        }
        let standard = self.standard.get_or_init(|| self.example().map(|first| Standard::of(&first)));
        let run = standard.as_ref().map_or_else(|| Ok(run.clone()), |standard| run.against(standard))?;
        let mut checked = run.verify(device, Effort::Usual).await?.checked;
        if let Some(fault) = checked.faults.pop() {
            return Err(fault);
        }
        match (checked.comparison.outcome, checked.matched_only_at()) {
            (Outcome::Match, _) => Ok(None),
            (_, Some(smaller)) => Ok(Some(smaller.clone())),
            _ => Err(Diagnostic::error(Span::NONE, checked.comparison.summary)),
        }
    }
}
