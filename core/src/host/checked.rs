//! What is said of a run once it has been checked.

use std::fmt;

use base::Diagnostic;
use interpret::{Outcome, RunComparison};
use serde::{Deserialize, Serialize};

use super::RunSizes;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// Its outputs are always those of the run itself.
    pub comparison: RunComparison,
    pub basis: Basis,
    /// A run on seeded inputs that the interpreter checked, where the run itself was too large for it.
    pub smaller: Option<Smaller>,
    /// What shows the kernel to be wrong, whatever its outputs were.
    pub faults: Vec<Diagnostic>,
    /// A verdict is open, and the interpreter settled it for these inputs.
    pub watched: bool,
}

/// What the run's own outputs were compared with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Interpreter,
    Compiled,
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Smaller {
    pub sizes: RunSizes,
    pub outcome: Outcome,
}

/// An [`Outcome`] as people are told it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Match,
    /// The outputs match, though the kernel is known to be wrong.
    Lucky,
    Mismatch,
    Inconclusive,
    /// The run is too large for any reference.
    Unchecked,
}

/// A run that a device made, and its check.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verified {
    pub device: String,
    /// The sizes of the run that was made.
    pub sizes: RunSizes,
    /// The device would be too slow at the sizes that were asked for, so that run was not made.
    pub reduced: bool,
    /// `None` if no smaller run could be made either.
    pub seconds: Option<f64>,
    /// From the device's compiler.
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub checked: Checked,
}

impl Checked {
    pub fn standing(&self) -> Standing {
        match self.comparison.outcome {
            Outcome::Match if self.faults.is_empty() => Standing::Match,
            Outcome::Match => Standing::Lucky,
            Outcome::Mismatch => Standing::Mismatch,
            Outcome::Inconclusive if self.basis == Basis::Nothing => Standing::Unchecked,
            Outcome::Inconclusive => Standing::Inconclusive,
        }
    }

    /// The outcome in sentences. A match says what makes it luck, and a mismatch what in the script accounts for it.
    pub fn explanation(&self) -> String {
        let summary = &self.comparison.summary;
        match (self.faults.first(), self.standing()) {
            (Some(fault), Standing::Lucky) => format!("{summary} That is luck: {}", fault.message),
            (Some(fault), Standing::Mismatch) => {
                format!("{summary} The script accounts for that: {}", fault.message)
            }
            _ => summary.clone(),
        }
    }

    /// The outputs are wrong, and nothing that is known of the kernel accounts for it.
    pub fn is_unexplained(&self) -> bool {
        self.standing() == Standing::Mismatch && self.faults.is_empty()
    }

    /// The sizes of a smaller run that matched, if the run itself was too large to check.
    pub(super) fn matched_only_at(&self) -> Option<&RunSizes> {
        let smaller = self.smaller.as_ref().filter(|it| it.outcome == Outcome::Match)?;
        (self.standing() == Standing::Unchecked).then_some(&smaller.sizes)
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Match => "Match",
            Self::Lucky => "Match, by luck",
            Self::Mismatch => "Mismatch",
            Self::Inconclusive => "Inconclusive",
            Self::Unchecked => "Unchecked",
        })
    }
}
