//! How repeated runs are timed, whatever runs them, and how times are ranked.

use base::Result;
use base::sorting::Sorting;
use serde::{Deserialize, Serialize};

/// A batch lasts at least this many seconds, a hundred steps of a browser's coarsened timer.
const BATCH_SECONDS: f64 = 0.01;
const MAX_REPEATS: u32 = 1024;
/// Sampling stops early, though never before three samples, once it has taken this many seconds.
const BUDGET_SECONDS: f64 = 3.0;
const FEW_SAMPLES: usize = 3;
/// A run that takes longer than this is timed by its first repeat, by when a browser has optimised it.
const SLOW_SECONDS: f64 = 0.25;
/// A run that takes longer than this is not repeated just to be timed.
const LONG_SECONDS: f64 = 4.0;
/// Times that are closer than this share tie, however steady each was.
const LEAST_NOISE: f64 = 0.02;

/// Seconds for one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
    pub samples: usize,
    /// The runs in each sample.
    pub repeats: u32,
}

/// Warms a device up with ever larger batches until one is long enough to time, then takes samples.
/// `batch` repeats the run so many times, and gives the seconds that they all took.
pub async fn time_batches(samples: usize, mut batch: impl AsyncFnMut(u32) -> Result<f64>) -> Result<Timing> {
    // The batches of the present size that were long enough. The first is warm-up.
    let (mut repeats, mut batches) = (1, Vec::new());
    let is_spent =
        |batches: &[f64]| batches.len() > FEW_SAMPLES && batches.iter().sum::<f64>() > BUDGET_SECONDS;
    while batches.len() <= samples.max(1) && !is_spent(&batches) {
        let seconds = batch(repeats).await?;
        // The very first run may include a driver's compilation, so the second batch can still grow.
        if batches.len() < 2 && seconds < BATCH_SECONDS && repeats < MAX_REPEATS {
            repeats *= 4;
            batches.clear();
        } else {
            batches.push(seconds);
        }
    }
    let mut runs: Vec<f64> = batches[1..].iter().map(|batch| batch / f64::from(repeats)).collect();
    runs.order_by(f64::total_cmp);
    let last = runs.len() - 1;
    let median = runs[last / 2].midpoint(runs[last.div_ceil(2)]);
    let spread = (runs[last - last / 4] - runs[last / 4]) / median.max(f64::MIN_POSITIVE);
    Ok(Timing { median, min: runs[0], max: runs[last], spread, samples: runs.len(), repeats })
}

/// A fair time for a run that took `first` seconds from cold, at the price of a short wait.
pub async fn steady_seconds(first: f64, mut batch: impl AsyncFnMut(u32) -> Result<f64>) -> Result<f64> {
    match first {
        LONG_SECONDS.. => Ok(first),
        SLOW_SECONDS.. => batch(1).await,
        _ => Ok(time_batches(FEW_SAMPLES, batch).await?.median),
    }
}

impl Timing {
    /// Whether the medians differ by no more than the noise of either.
    pub fn ties_with(&self, other: &Timing) -> bool {
        let noise = |timing: &Timing| timing.spread.max(LEAST_NOISE) * timing.median;
        (self.median - other.median).abs() <= noise(self).max(noise(other))
    }
}

/// How the entrants of a contest finished, by their numbers.
#[derive(Debug, PartialEq)]
pub struct Ranking {
    /// Those that were timed, fastest first. The first is the winner.
    pub order: Vec<usize>,
    /// The others that are within the noise of the winner.
    pub ties: Vec<usize>,
}

impl Ranking {
    /// An entrant that was left out has no timing.
    pub fn of<'a>(timings: impl IntoIterator<Item = Option<&'a Timing>>) -> Self {
        let mut timed: Vec<(usize, &Timing)> =
            timings.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?))).collect();
        timed.order_by(|a, b| a.1.median.total_cmp(&b.1.median));
        let ties = timed.iter().skip(1).filter(|(_, timing)| timing.ties_with(timed[0].1));
        Self { order: timed.iter().map(|&(at, _)| at).collect(), ties: ties.map(|&(at, _)| at).collect() }
    }

    pub fn winner(&self) -> Option<usize> {
        self.order.first().copied()
    }

    /// Whether the entrant shares the first place with another.
    pub fn is_tied(&self, entrant: usize) -> bool {
        self.ties.contains(&entrant) || !self.ties.is_empty() && self.winner() == Some(entrant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::tests::now;

    fn timing(mut run: impl FnMut(u32) -> f64) -> Timing {
        now(time_batches(9, async |repeats| Ok(run(repeats)))).unwrap()
    }

    #[test]
    fn a_slow_first_run_is_left_out_and_short_runs_are_batched() {
        let mut compiling = 2.0;
        let timing = timing(|repeats| std::mem::take(&mut compiling) + f64::from(repeats) / 4096.0);
        assert_eq!((timing.median, timing.max, timing.spread), (1.0 / 4096.0, 1.0 / 4096.0, 0.0));
        assert_eq!((timing.samples, timing.repeats), (9, 64));
    }

    #[test]
    fn a_slow_kernel_gets_three_samples() {
        let timing = timing(|_| 5.0);
        assert_eq!((timing.median, timing.samples, timing.repeats), (5.0, 3, 1));
    }

    #[test]
    fn a_difference_within_the_noise_is_a_tie() {
        let timing =
            |median, spread| Timing { median, min: median, max: median, spread, samples: 9, repeats: 1 };
        let [slow, near, best] = [timing(0.25, 0.06), timing(0.1856, 0.06), timing(0.1851, 0.06)];
        let close = Ranking::of([Some(&slow), None, Some(&near), Some(&best)]);
        assert_eq!(close, Ranking { order: vec![3, 2, 0], ties: vec![2] });
        assert_eq!([0, 1, 2, 3].map(|at| close.is_tied(at)), [false, false, true, true]);
        let clear = Ranking::of([Some(&timing(0.2, 0.01)), Some(&timing(0.19, 0.01))]);
        assert_eq!((clear.winner(), clear.is_tied(1)), (Some(1), false));
        assert_eq!(Ranking::of([None]).winner(), None);
    }
}
