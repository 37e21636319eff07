//! Which clock to believe. A device's timer leaves out the cost of reaching the device, but some count in the
//! wrong unit: Apple's OpenCL gives ticks of 125/3 ns as nanoseconds. So each is checked against the wall clock.

use std::time::Instant;

use super::Result;

/// The least share of the wall clock's time that a timer must count. The rest may go on reaching the device.
const LEAST: f64 = 0.25;
/// The greatest share, which allows for clocks that drift.
const MOST: f64 = 1.05;

/// Whether a device's timer and the wall clock can both be right about the same work.
pub fn agree(device: f64, wall: f64) -> bool {
    (wall * LEAST..=wall * MOST).contains(&device)
}

/// Times batches on one device.
#[derive(Default)]
pub struct Stopwatch {
    /// The timer has agreed before, so a batch on which the wall clock runs ahead was only held up on the host.
    has_agreed: bool,
}

impl Stopwatch {
    /// For a single run, which may be too short beside the cost of starting it to show that a timer is slow.
    pub fn trusting() -> Self {
        Self { has_agreed: true }
    }

    /// The seconds that `work` reports if they can be believed, or else those that it takes.
    pub fn time(&mut self, work: impl FnOnce() -> Result<Option<f64>>) -> Result<f64> {
        let start = Instant::now();
        let device = work()?;
        Ok(self.choose(device, start.elapsed().as_secs_f64()))
    }

    pub fn choose(&mut self, device: Option<f64>, wall: f64) -> f64 {
        self.has_agreed |= device.is_some_and(|device| agree(device, wall));
        device.filter(|&device| self.has_agreed && device > 0.0 && device <= wall * MOST).unwrap_or(wall)
    }
}
