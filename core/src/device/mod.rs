//! What the shells need to put a run on a device.

mod bench;
mod standalone;
mod work;

use base::{Diagnostic, Result};
pub use bench::{Bench, Timing};
pub use codegen::plan::{Binding, Buffer, Dispatch, Launch, Limits, Plan, beyond_device, device_fault};
pub use interpret::npy;
pub use standalone::standalone;
pub use work::Work;
pub(crate) use work::flops;

use crate::host::Run;

/// Fails if one of the step's accesses is proved to be out of bounds.
pub fn admit(run: &Run) -> Result<()> {
    run.document().check_bounds(run.step())?.into_iter().find(Diagnostic::is_error).map_or(Ok(()), Err)
}
