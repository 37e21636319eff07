//! Lowering, the emitters that spell its result, and plans for devices. It knows nothing of scripts or verdicts.
//!
//! `lower` makes a `Program` for one target and settles everything in it. `emit` spells that as text. `plan` adds the
//! buffers and dispatches of one run, and `wasm` spells a plan as a module, which needs the run's sizes.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod emit;
mod features;
mod layout;
mod library;
mod lower;
mod plan;
mod program;
mod terms;
mod wasm;

pub use emit::Code;
pub use features::{Features, Subgroups};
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

/// The same, but the C of an imported function replaces that function, or else has a note on why not. A program that
/// imports nothing need not link this.
pub fn generate_drop_in(scheduled: &ir::schedule::Scheduled, target: ir::Target) -> base::Result<Code> {
    let fitted = scheduled.kernel.heading.as_deref().filter(|_| target == ir::Target::C).map(|heading| {
        let heading = heading.as_ref().map_err(|why| lower::drop_in::lost(scheduled.kernel.name, why))?;
        lower::drop_in::fit(scheduled, heading)
    });
    if let Some(Ok((fitted, drop_in))) = &fitted {
        return emit::emit_drop_in(&lower::lower(fitted, target)?, drop_in);
    }
    let mut code = generate(scheduled, target)?;
    code.notes.extend(fitted.and_then(Result::err));
    Ok(code)
}
