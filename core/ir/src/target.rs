//! The languages that a kernel can be generated in.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    OpenCl,
    C,
    Wgsl,
    Cuda,
    Wasm,
}

impl Target {
    pub const ALL: [Target; 5] = [Target::OpenCl, Target::C, Target::Wgsl, Target::Cuda, Target::Wasm];

    /// Whether work-groups and work-items become loops.
    pub fn is_cpu(self) -> bool {
        matches!(self, Target::C | Target::Wasm)
    }
}
