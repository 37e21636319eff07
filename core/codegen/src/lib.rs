//! Lowering, the emitters that spell its result, and plans for devices. It knows nothing of scripts or verdicts.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

pub mod element;
pub mod emit;
pub mod lower;
pub mod plan;
mod wasm;

pub use emit::Code;
pub use wasm::WasmModule;
