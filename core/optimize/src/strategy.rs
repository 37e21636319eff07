//! The optimiser: from a kernel and a goal to proved steps, each with its reason.

use std::sync::Arc;

use base::Result;
use check::Version;

use crate::advice::Advice;
use crate::bounds::rule_out_faults;
use crate::draft::Draft;
use crate::goal::{Goal, Machine};
use crate::{cpu, gpu};

/// The steps that the model of the machine favours after `start`.
///
/// Where it had several options, `picks` says which to take at each decision in turn. The first is the favourite, and is
/// taken once `picks` has run out. Work is bounded by a count, so the same input always gives the same advice.
pub fn optimize(start: &Arc<Version>, goal: &Goal, picks: &[usize]) -> Result<Advice> {
    let mut draft = Draft::new(start, goal, picks)?;
    rule_out_faults(&mut draft, start)?;
    match goal.machine {
        Machine::Cpu(processor) => cpu::optimize(&mut draft, processor),
        Machine::Gpu => gpu::optimize(&mut draft),
    }
    Ok(draft.into_advice())
}
