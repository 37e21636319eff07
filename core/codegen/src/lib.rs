//! Lowering, the emitters that spell its result, and plans for devices. It knows nothing of scripts or verdicts.
//!
//! `lower` makes a `Program` for one target and settles everything in it. `emit` spells that as text. `plan` adds the
//! buffers and dispatches of one run, and `wasm` spells a plan as a module, which needs the run's sizes.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod emit;
mod layout;
mod library;
mod lower;
mod plan;
mod program;
mod terms;
mod wasm;

pub use emit::Code;
pub use layout::Element;
pub use lower::try_lowering;
pub use plan::{
    BufferUse, DeviceBuffer, Dispatch, EntryPoint, Limits, LoopWatch, Plan, Workload, WrittenArray,
    beyond_device, device_fault,
};
pub use wasm::WasmModule;

/// The code that people read, which suits all sizes and checks nothing.
pub fn generate(scheduled: &ir::schedule::Scheduled, target: ir::Target) -> base::Result<Code> {
    emit::emit(&lower::lower(scheduled, target)?)
}
