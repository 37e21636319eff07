//! What the optimiser has to say.

use std::sync::Arc;

use check::Version;
use ir::step::Step;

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
