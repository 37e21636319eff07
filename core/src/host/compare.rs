//! Judging a back end's outputs against the reference.

use serde::{Deserialize, Serialize};

use super::{Arrays, Preview};

/// The baseline's outputs, each with the error that a correct back end may have.
pub struct Reference {}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Match,
    Inconclusive,
    Mismatch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub outcome: Outcome,
    /// The outcome in a sentence or two, with the worst element of a mismatch.
    pub summary: String,
    pub outputs: Vec<OutputComparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputComparison {
    /// The output's name, type, shape and first values.
    pub got: Preview,
    /// The reference's first values.
    pub expected: Vec<String>,
    pub elements: usize,
    pub mismatched: usize,
    pub inconclusive: usize,
    /// The element that is furthest from the reference, relative to its bound. `None` if all are equal.
    pub worst: Option<Worst>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worst {
    /// As a script would write it: `c[3, 5]`.
    pub element: String,
    pub got: String,
    pub expected: String,
    /// The distance in units of the last place, if both are finite floats.
    pub ulps: Option<f64>,
    /// The largest difference that rounding explains.
    pub bound: f64,
}

impl Reference {
    pub fn compare(&self, outputs: &Arrays) -> Comparison {
        todo!()
    }
}

impl Comparison {
    /// This comparison, unless that of the run on whole numbers found a mismatch that it missed.
    pub fn and(self, on_whole_numbers: Comparison) -> Comparison {
        todo!()
    }
}
