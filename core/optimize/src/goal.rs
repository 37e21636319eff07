//! What a kernel is optimised for.

use base::sets::Point;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Goal {
    pub machine: Machine,
    /// The sizes that matter most. The steps hold for all sizes, and those that are not given are taken to be large.
    pub sizes: Point,
    /// Whether floating-point sums and products may be regrouped.
    pub may_reassociate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Machine {
    Cpu(Processor),
    /// Any GPU that keeps WebGPU's promises.
    Gpu,
}

/// The model of a CPU. There are only a few, so that a script does not depend on the details of one computer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Processor {
    pub threads: u32,
    pub vector_bytes: u32,
    /// How many vectors, or floats, fit in its registers.
    pub registers: u32,
    /// The bytes of one core's first and second cache.
    pub caches: [u32; 2],
    /// Whether a compiler stands between the code and the processor, and vectorises plain loops by itself.
    pub has_compiler: bool,
}

impl Processor {
    pub const AVX512: Self =
        Self { threads: 1, vector_bytes: 64, registers: 32, caches: [32 << 10, 1 << 20], has_compiler: true };
    pub const AVX2: Self =
        Self { vector_bytes: 32, registers: 16, caches: [32 << 10, 512 << 10], ..Self::AVX512 };
    pub const NEON: Self = Self { vector_bytes: 16, caches: [64 << 10, 1 << 20], ..Self::AVX512 };
    pub const SSE2: Self = Self { vector_bytes: 16, ..Self::AVX2 };
    /// WebAssembly in a browser.
    pub const WASM: Self = Self { has_compiler: false, ..Self::SSE2 };
}
