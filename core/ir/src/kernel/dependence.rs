//! The kinds of dependence between two accesses.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DependenceKind {
    Flow,
    Anti,
    Output,
}

impl fmt::Display for DependenceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl DependenceKind {
    pub fn between(source_writes: bool, sink_writes: bool) -> Option<Self> {
        match (source_writes, sink_writes) {
            (true, false) => Some(Self::Flow),
            (false, true) => Some(Self::Anti),
            (true, true) => Some(Self::Output),
            (false, false) => None,
        }
    }
}
