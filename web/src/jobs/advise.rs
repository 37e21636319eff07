//! Asking the optimiser for all its steps, or for a nudge.

use std::cell::RefCell;

use loopscope_core::host::{Executor, Request};
use loopscope_core::optimizer::{Aim, Machine, NextStep, Processor, Suggestion, Tutor};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, document};
use crate::runner::{Caveat, Choice, Runner};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Advise {
    pub source: String,
    pub request: Request,
    pub choice: Choice,
    pub may_reassociate: bool,
    pub is_nudge: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Counsel {
    /// What has come of it, and for which device.
    pub summary: String,
    /// The script with all the steps, if there are any and they were asked for.
    pub script: Option<String>,
    /// How many steps that has gained.
    pub added: usize,
    pub next: Option<NextStep>,
    /// Why there are no steps. Otherwise the script has these.
    pub notes: Vec<String>,
    /// If there are none, the script without its own steps, which may be in their way.
    pub plain: Option<String>,
}

impl Job for Advise {
    const NAME: &str = "advise";
    /// Its worker has the device, and is soon ended when nobody waits for it.
    const LANE: Lane = Lane::Run;
    type Output = Counsel;

    async fn run(self) -> Result<Counsel> {
        thread_local!(static TUTOR: RefCell<Tutor> = RefCell::default());
        let document = document(&self.source);
        let runner = Runner::for_step(&document, document.last_step()?, self.choice).await?;
        let (machine, device) = match runner.adapter.caveat {
            _ if !runner.is_cpu() => (Machine::Gpu, "the GPU"),
            Some(Caveat::WideTypes) => {
                (Machine::Cpu(Processor::WASM), "the CPU (WebGPU lacks one of its types)")
            }
            Some(_) => (Machine::Cpu(Processor::WASM), "the CPU (there is no WebGPU here)"),
            None => (Machine::Cpu(Processor::WASM), "the CPU"),
        };
        let aim =
            Aim { machine, request: self.request.known_to(&document), may_reassociate: self.may_reassociate };
        let nothing = |notes| Counsel {
            summary: format!("The optimiser finds no step that would make this kernel faster on {device}."),
            notes,
            plain: document.without_own_steps(),
            ..Counsel::default()
        };
        if self.is_nudge {
            return Ok(match TUTOR.with_borrow_mut(|tutor| tutor.suggest(&document, &aim))? {
                Suggestion { next: None, notes } => nothing(notes),
                Suggestion { next, .. } => {
                    Counsel { summary: format!("This is for {device}."), next, ..Counsel::default() }
                }
            });
        }
        let optimized = document.optimized(&aim)?;
        let added = optimized.tactics.iter().map(|tactic| tactic.steps.len()).sum();
        let summary = match added {
            0 => return Ok(nothing(optimized.notes)),
            1 => format!("Added 1 step for {device}."),
            _ => format!("Added {added} steps for {device}."),
        };
        Ok(Counsel { summary, script: Some(optimized.script), added, ..Counsel::default() })
    }
}
