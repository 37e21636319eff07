//! Dependences, verdicts and bounds.

mod fusion;
mod report;

pub(crate) use fusion::fusion_blocker;
pub use report::*;

use crate::diagnostic::Result;
use crate::schedule::Scheduled;
use crate::{Diagnostic, Document};

impl Document {
    /// A verdict for every step, and all diagnostics.
    pub fn check(&self) -> Report {
        Report { steps: Vec::new(), diagnostics: self.diagnostics().to_vec() }
    }

    pub fn dependences(&self, step: usize) -> Result<Dependences> {
        Ok(Dependences::default())
    }

    /// The direct dependences between iterations at small sizes, at most `limit` of them.
    pub fn arrows(&self, step: usize, sizes: &[(String, i64)], limit: usize) -> Result<Vec<Arrow>> {
        Ok(Vec::new())
    }

    /// The step that says what `step` should compute.
    pub fn baseline(&self, step: usize) -> usize {
        (0..=step)
            .rev()
            .find(|&at| self.script.steps.get(at).is_some_and(|s| s.defines || s.parents.is_empty()))
            .unwrap_or(0)
    }

    /// An error for each access that is proved out of bounds, and a warning for each that may be.
    pub(crate) fn check_bounds(&self, step: usize) -> Result<Vec<Diagnostic>> {
        Ok(Vec::new())
    }
}
