//! Timing the optimiser's other options on a device, for as long as the user allows.

use base::{Cause, Diagnostic, Result, Span};
use ir::data::Arrays;
use optimize::Advice;

use super::{Contest, Engine, Executor, Request, Run, Timed};
use crate::Document;

const SAMPLES: usize = 5;
/// About how often a slow kernel runs while it is checked and timed.
const RUNS: f64 = 6.0;
/// How much slower an operation may become once the arrays outgrow the caches.
const CACHE_PENALTY: f64 = 4.0;
/// A system resets a GPU that is busy for two seconds.
const LONGEST_ON_A_DRIVER: f64 = 1.0;
/// The share of the time that may go to the references, and the share for the kernel as it was.
const SHARE: f64 = 0.25;
/// The operations in a second of a baseline that is compiled for the CPU, at the least.
const COMPILED_SPEED: f64 = 5e8;
/// A check that takes less time than this is made in the interpreter alone.
const COMPILED_CHECK_SECONDS: f64 = 3.0;

/// The script that some picks lead to.
pub struct Variant {
    pub document: Document,
    pub advice: Advice,
}

pub struct Attempt {
    /// The option that was taken at each of the optimiser's decisions. The kernel as it was has none.
    pub picks: Option<Vec<usize>>,
    /// Why it is left out, if it is.
    pub timed: Result<Timed>,
}

/// The model's favourite is the first attempt.
pub struct Findings {
    pub attempts: Vec<Attempt>,
    pub winner: usize,
    /// The winner's, unless that is the kernel as it was.
    pub advice: Option<Advice>,
}

/// What a shell supplies.
pub struct Search<'a, D> {
    pub device: &'a D,
    pub seconds: f64,
    /// The seconds since the search began.
    pub clock: &'a dyn Fn() -> f64,
    /// It hears of each attempt when that is over.
    pub progress: &'a dyn Fn(&Attempt),
}

/// A search that is under way.
struct Race<'a, D> {
    search: &'a Search<'a, D>,
    contest: Contest,
    attempts: Vec<Attempt>,
    /// The attempt that would win now.
    best: Option<usize>,
}

impl<D: Executor> Search<'_, D> {
    /// Changes one decision at a time from the best picks so far. No run can be cut short, so none is begun that is
    /// likely to end too late, but for the favourite's. Fails if no candidate matched.
    pub async fn run(
        &self,
        original: &Document,
        request: Request,
        variant: impl Fn(&[usize]) -> Result<Variant>,
    ) -> Result<Findings> {
        let Variant { document, mut advice } = variant(&[])?;
        let both = [document.clone(), original.clone()];
        let contest = Contest::of_candidates(2, move |at| both[at].clone(), None, request, Arrays::new());
        let sizes = contest.sizes_for(self.device).await?;
        let mut race = Race { search: self, contest: contest.at(&sizes), attempts: Vec::new(), best: None };
        race.enter(Some(Vec::new()), race.time(&document).await);
        // Nothing has been spent on the references a second time, so later attempts are quicker than the first.
        let mut lap = (self.clock)() / 2.0;
        if !is_same(&document, original) && (self.clock)() < self.seconds {
            race.enter(None, race.time_if_quick(original).await);
        }

        let (mut picks, mut tried, mut seen) =
            (Vec::new(), vec![Vec::new()], vec![document, original.clone()]);
        let mut lead = race.attempts[0].timed.is_ok().then_some(0);
        while let Some(next) = neighbour(&picks, &advice.decisions, &tried) {
            let start = (self.clock)();
            if start + lap > self.seconds {
                break;
            }
            tried.push(next.clone());
            let Ok(new) = variant(&next) else { continue };
            if seen.iter().any(|old| is_same(old, &new.document)) {
                continue;
            }
            let at = race.enter(Some(next.clone()), race.time(&new.document).await);
            // It may beat the kernel as it was, and yet tie with a lead whose times were unsteady.
            if race.best == Some(at) || race.beats(at, lead) {
                (lead, picks, advice) = (Some(at), next, new.advice);
            }
            seen.push(new.document);
            lap = (self.clock)() - start;
        }
        let Race { mut attempts, best, .. } = race;
        let Some(winner) = best else {
            return Err(attempts
                .swap_remove(0)
                .timed
                .err()
                .unwrap_or_else(|| Diagnostic::internal("no winner")));
        };
        Ok(Findings { advice: attempts[winner].picks.is_some().then_some(advice), attempts, winner })
    }
}

impl<D: Executor> Race<'_, D> {
    fn enter(&mut self, picks: Option<Vec<usize>>, timed: Result<Timed>) -> usize {
        let at = self.attempts.len();
        self.attempts.push(Attempt { picks, timed });
        (self.search.progress)(&self.attempts[at]);
        if self.beats(at, self.best) {
            self.best = Some(at);
        }
        at
    }

    /// A tie goes to the earlier, and so in the end to the favourite.
    fn beats(&self, new: usize, old: Option<usize>) -> bool {
        let timing = |at: usize| self.attempts[at].timed.as_ref().ok().map(|timed| &timed.timing);
        timing(new).is_some_and(|new| {
            old.and_then(timing).is_none_or(|old| new.median < old.median && !new.ties_with(old))
        })
    }

    /// Where the references would take too much of the time, it is checked at smaller sizes.
    async fn time(&self, document: &Document) -> Result<Timed> {
        let (run, device) = (self.contest.run_of(document)?, self.search.device);
        let seconds = SHARE * self.search.seconds;
        let speed = if seconds < COMPILED_CHECK_SECONDS {
            Run::QUICK as f64 / COMPILED_CHECK_SECONDS
        } else {
            COMPILED_SPEED
        };
        let most = (seconds * speed) as u64;
        let Some(smaller) = (run.cost() > most).then(|| run.smaller(most)).flatten() else {
            return self.contest.time(&run, device, SAMPLES).await;
        };
        let checked_only_at =
            Some(self.contest.vet(&smaller, device).await?.unwrap_or_else(|| smaller.sizes()));
        Ok(Timed { timing: device.time(&run, SAMPLES).await?, sizes: run.sizes(), checked_only_at })
    }

    /// A plain kernel may take a thousand times as long as the favourite, which a small run of it foretells.
    async fn time_if_quick(&self, document: &Document) -> Result<Timed> {
        let (run, device) = (self.contest.run_of(document)?, self.search.device);
        let small = device.engine().quick() / 10;
        if let Some(probe) = (run.cost() > small).then(|| run.smaller(small)).flatten() {
            let foretold =
                device.time(&probe, 1).await?.median * run.cost() as f64 / probe.cost().max(1) as f64;
            let mut allowed = SHARE * self.search.seconds / RUNS / CACHE_PENALTY;
            if device.engine() == Engine::Driver {
                allowed = allowed.min(LONGEST_ON_A_DRIVER);
            }
            let favourite = self.attempts[0].timed.as_ref().map_or(0.0, |timed| timed.timing.median);
            if foretold > allowed.max(2.0 * favourite) {
                return Err(Diagnostic::error(Span::NONE, "it would take too long").because(Cause::Limit));
            }
        }
        self.time(document).await
    }
}

fn is_same(a: &Document, b: &Document) -> bool {
    let last = |document: &Document| document.script.steps.last().map(|step| step.kernel.clone());
    last(a) == last(b)
}

/// Picks that differ from `picks` in one decision. Each decision has its second option tried before any has its third.
fn neighbour(picks: &[usize], decisions: &[usize], tried: &[Vec<usize>]) -> Option<Vec<usize>> {
    let changed = |at: usize, option: usize| {
        let mut new = picks.to_vec();
        new.resize(new.len().max(at + 1), 0);
        new[at] = option;
        while new.pop_if(|last| *last == 0).is_some() {}
        new
    };
    let options = decisions.iter().enumerate().flat_map(|(at, &count)| (0..count).map(move |it| (at, it)));
    let tries =
        |at: usize, option: usize| tried.iter().filter(|it| *it.get(at).unwrap_or(&0) == option).count();
    let untried = options.filter(|&(at, option)| !tried.contains(&changed(at, option)));
    untried.min_by_key(|&(at, option)| (tries(at, option), option)).map(|(at, option)| changed(at, option))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_decision_gets_its_second_option_first_and_a_gain_is_kept() {
        let (mut picks, mut tried) = (Vec::new(), vec![Vec::new()]);
        while let Some(next) = neighbour(&picks, &[3, 1, 2], &tried) {
            if next == [1] {
                picks = next.clone();
            }
            tried.push(next);
        }
        assert_eq!(tried, [vec![], vec![1], vec![1, 0, 1], vec![2]]);
    }
}
