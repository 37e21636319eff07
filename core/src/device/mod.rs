//! What a device needs for a run: code, buffers of bytes, and a list of dispatches.

mod batches;
mod bench;
mod element;
mod faults;
#[cfg(feature = "gpu")]
mod gpu;
mod limits;
#[cfg(feature = "gpu")]
mod loop_watch;
pub mod npy;
mod plan;
mod standalone;
mod tables;
mod work;

pub use bench::{Bench, Timing};
pub(crate) use element::Element;
#[cfg(feature = "gpu")]
pub use gpu::{Gpu, Loaded};
pub use limits::Limits;
pub use plan::{Binding, Buffer, Dispatch, Launch, Plan};
pub use standalone::standalone;
pub use work::Work;
pub(crate) use work::flops;

use crate::diagnostic::Result;
use crate::host::Run;
use crate::{Cause, Diagnostic, Span};

/// Fails if one of the step's accesses is proved to be out of bounds.
pub fn admit(run: &Run) -> Result<()> {
    run.document().check_bounds(run.step())?.into_iter().find(Diagnostic::is_error).map_or(Ok(()), Err)
}

/// The error for a back end that is absent, or that cannot express or hold the kernel.
pub fn beyond_device(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::NONE, message).because(Cause::Target)
}

/// The error for a compiler or driver that fails on a sound kernel. The fault is its own or loopscope's.
pub fn device_fault(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::NONE, message).because(Cause::Internal)
}
