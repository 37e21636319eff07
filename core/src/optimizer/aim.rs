//! What the user asks of the optimiser.

use base::Result;
use ir::data::Arrays;
use optimize::{Goal, Machine, Processor};
use serde::{Deserialize, Serialize};

use crate::Document;
use crate::host::{Request, RunSizes, check_names, gather};

/// The models of a CPU, by the names that users know them by.
pub const PROCESSORS: [(&str, Processor); 5] = [
    ("avx512", Processor::AVX512),
    ("avx2", Processor::AVX2),
    ("neon", Processor::NEON),
    ("sse2", Processor::SSE2),
    ("wasm", Processor::WASM),
];

pub fn processor_named(name: &str) -> Option<Processor> {
    PROCESSORS.iter().find(|(other, _)| *other == name).map(|(_, model)| *model)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    pub machine: Machine,
    /// Its sizes come before those that the script gives.
    pub request: Request,
    /// Whether floating-point sums and products may be regrouped.
    pub may_reassociate: bool,
}

impl Aim {
    pub(super) fn goal(&self, document: &Document, step: usize) -> Result<Goal> {
        let scheduled = document.scheduled(step)?;
        check_names(document, &scheduled, self.request.params.keys())?;
        let (sizes, ..) = gather(document, &scheduled, &self.request, Arrays::new())?;
        Ok(Goal { machine: self.machine, sizes, may_reassociate: self.may_reassociate })
    }
}

pub fn sizes(goal: &Goal) -> RunSizes {
    goal.sizes.iter().map(|(name, &size)| (name.to_string(), size)).collect()
}

/// It says all that the steps depend on, so that they can be found again.
pub fn heading(goal: &Goal) -> String {
    let machine = match goal.machine {
        Machine::Gpu => "a GPU".to_owned(),
        Machine::Cpu(processor @ Processor { threads, .. }) => {
            let model = PROCESSORS.iter().find(|(_, model)| Processor { threads, ..*model } == processor);
            let cores = if threads == 1 { "one core".to_owned() } else { format!("{threads} cores") };
            format!("{cores} of a CPU{}", model.map(|(name, _)| format!(" ({name})")).unwrap_or_default())
        }
    };
    let sizes = if goal.sizes.is_empty() { "large sizes".to_owned() } else { sizes(goal).to_string() };
    let rounding = if goal.may_reassociate { " Sums and products may be regrouped." } else { "" };
    format!("Optimised for {machine}, with {sizes}.{rounding}")
}
