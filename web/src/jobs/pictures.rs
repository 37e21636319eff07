//! Jobs for the pictures. Their settings and outputs are JSON, which the page only passes on to `web/js/pictures`.

use loopscope_core::device::device_fault;
use loopscope_core::view::{CacheShape, CountedSteps, IterationSpace, MemoryUse, Wishes};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, document};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub source: String,
    pub part: Part,
    pub settings: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Iterations(usize),
    Memory(usize),
    /// The totals of every step.
    Figures,
    /// The exact counts of every step, with the formulas of one.
    Counts(usize),
}

#[derive(Deserialize)]
struct Settings {
    sizes: Wishes,
    cache: CacheShape,
}

impl Job for Picture {
    const NAME: &str = "picture";
    const LANE: Lane = Lane::Views;
    type Output = String;

    async fn run(self) -> Result<String> {
        let fault = |error: serde_json::Error| device_fault(error.to_string());
        let Settings { sizes, cache } = serde_json::from_str(&self.settings).map_err(fault)?;
        let document = document(&self.source);
        match self.part {
            Part::Iterations(step) => serde_json::to_string(&IterationSpace::new(&document, step, &sizes)?),
            Part::Memory(step) => serde_json::to_string(&MemoryUse::new(&document, step, &sizes, cache)?),
            Part::Counts(step) => serde_json::to_string(&CountedSteps::new(&document, step, &sizes)?),
            Part::Figures => {
                serde_json::to_string(&(document.steps(), MemoryUse::of_steps(&document, &sizes, cache)))
            }
        }
        .map_err(fault)
    }
}
