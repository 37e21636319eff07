//! What the shells need to put a run on a device.

mod standalone;
mod work;

pub use codegen::{Dispatch, EntryPoint, Features, Limits, Plan, Subgroups, beyond_device, device_fault};
pub use interpret::npy;
pub use standalone::standalone;
pub use work::Work;
pub(crate) use work::flops;
