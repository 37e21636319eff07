//! How repeated runs are timed, whatever runs them.

use base::sorting::Sorting;
use serde::{Deserialize, Serialize};

/// A batch lasts at least this many seconds, a hundred steps of a browser's coarsened timer.
const BATCH_SECONDS: f64 = 0.01;
const MAX_REPEATS: u32 = 1024;
/// Sampling stops early, though never before three samples, once it has taken this many seconds.
const BUDGET_SECONDS: f64 = 3.0;
/// Times that are closer than this share tie, however steady each was.
const LEAST_NOISE: f64 = 0.02;

/// Warms a device up with ever larger batches until one is long enough to time, then takes samples.
/// The caller runs each batch: `while let Some(n) = bench.next_batch() { bench.record(run(n)) }`.
pub struct Bench {
    wanted: usize,
    repeats: u32,
    /// Batches of the present size that were long enough. The first is warm-up.
    batches: Vec<f64>,
}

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

impl Timing {
    /// Whether the medians differ by no more than the noise of either.
    pub fn ties_with(&self, other: &Timing) -> bool {
        let noise = |timing: &Timing| timing.spread.max(LEAST_NOISE) * timing.median;
        (self.median - other.median).abs() <= noise(self).max(noise(other))
    }
}

impl Bench {
    pub fn new(samples: usize) -> Self {
        Self { wanted: samples.max(1), repeats: 1, batches: Vec::new() }
    }

    /// How many runs the next batch has. `None` when there are samples enough.
    pub fn next_batch(&self) -> Option<u32> {
        let spent = self.batches.len() > 3 && self.batches.iter().sum::<f64>() > BUDGET_SECONDS;
        (self.batches.len() <= self.wanted && !spent).then_some(self.repeats)
    }

    /// Takes the seconds that the whole batch lasted.
    pub fn record(&mut self, seconds: f64) {
        // The very first run may include a driver's compilation, so the second batch can still grow.
        if self.batches.len() < 2 && seconds < BATCH_SECONDS && self.repeats < MAX_REPEATS {
            self.repeats *= 4;
            self.batches.clear();
        } else {
            self.batches.push(seconds);
        }
    }

    /// `None` before the first sample.
    pub fn timing(&self) -> Option<Timing> {
        let mut runs: Vec<f64> =
            self.batches.iter().skip(1).map(|batch| batch / f64::from(self.repeats)).collect();
        runs.order_by(f64::total_cmp);
        let last = runs.len().checked_sub(1)?;
        let median = runs[last / 2].midpoint(runs[last.div_ceil(2)]);
        let spread = (runs[last - last / 4] - runs[last / 4]) / median.max(f64::MIN_POSITIVE);
        Some(Timing {
            median,
            min: runs[0],
            max: runs[last],
            spread,
            samples: runs.len(),
            repeats: self.repeats,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timing(mut run: impl FnMut(u32) -> f64) -> Timing {
        let mut bench = Bench::new(9);
        while let Some(repeats) = bench.next_batch() {
            bench.record(run(repeats));
        }
        bench.timing().unwrap()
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
}
