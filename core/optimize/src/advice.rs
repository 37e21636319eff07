//! The optimiser: from a kernel and a goal to proved steps, each with its reason.

use std::sync::Arc;

use base::Result;
use check::Version;
use ir::step::Step;

use crate::draft::Draft;
use crate::goal::{Goal, Machine};
use crate::{cpu, gpu};

pub struct Advice {
    pub entries: Vec<Entry>,
    /// How many options there were at each decision that was made on the way.
    pub decisions: Vec<usize>,
    /// The kernel after the last step.
    pub last: Arc<Version>,
}

pub enum Entry {
    Tactic(Tactic),
    /// Why a step that one would expect is missing.
    Note(String),
}

/// Steps that pay only together.
pub struct Tactic {
    /// What they are for. It is also the nudge for a learner, so it gives the idea away and not the steps.
    pub purpose: String,
    /// Each is `preserves`, and has its reason.
    pub steps: Vec<(Step, String)>,
}

/// The steps that the model of the machine favours after `start`.
///
/// Where it had several options, `picks` says which to take at each decision in turn. The first is the favourite, and is
/// taken once `picks` has run out. Work is bounded by a count, so the same input always gives the same advice.
pub fn optimize(start: &Arc<Version>, goal: &Goal, picks: &[usize]) -> Result<Advice> {
    let mut draft = Draft::new(start, goal, picks)?;
    match goal.machine {
        Machine::Cpu(processor) => cpu::optimize(&mut draft, processor),
        Machine::Gpu => gpu::optimize(&mut draft),
    }
    Ok(draft.into_advice())
}
