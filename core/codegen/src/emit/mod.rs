//! Spelling a lowered program in a target's language.

pub(crate) mod fold;
pub(crate) mod prepare;
mod text;
pub(crate) mod unaligned;

use base::{Diagnostic, Result, Span, budget};
use ir::Target;
use serde::{Deserialize, Serialize};

use crate::lower::Program;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Code {
    /// The whole program, for people to read. It compiles as it stands.
    pub text: String,
    /// For each line of `text`, the place in the script that it came from, if any.
    pub lines: Vec<Span>,
    /// For each launch, the name of its function in `text`.
    pub entries: Vec<String>,
    /// The functions, tables and types that `text` declares at file scope, but for its helpers.
    pub globals: Vec<String>,
    /// For each launch, the types of its scalars as `text` spells them.
    pub scalar_types: Vec<Vec<String>>,
    /// WGSL only: types that WebGPU lacks have been narrowed to 32 bits, and the text says so.
    pub narrowed: bool,
    pub notes: Vec<Diagnostic>,
}

/// In WGSL a launch's bindings are `@group(0) @binding(0…)` in order, and its scalars, if it has any, are one
/// uniform struct at the next binding. Launches reuse binding numbers under different names.
/// A buffer that is not written is `read`. A bool in a buffer or uniform is a `u32` in WGSL and a byte elsewhere.
/// On every target a struct has its natural C layout, and a complex number or vector is aligned to its size.
pub fn emit(program: &Program) -> Result<Code> {
    if program.target == Target::Wasm {
        // A module has no text, and needs the run's sizes: see `WasmModule`.
        let entries = program.launches.iter().map(|launch| launch.name.to_string()).collect();
        return Ok(Code { entries, ..Code::default() });
    }
    budget::stage("writing this kernel's code", || text::print(program))
}
