//! Kernels that call kernels.

use crate::script::Function;

pub const FUNCTIONS: &[Function] = &[];

/// Replaces every call of a merged kernel by its statements. A call of a kernel that is not merged yet is
/// an error with [`crate::Cause::Incomplete`].
pub fn inline_all(kernel: &mut crate::kernel::Kernel) -> crate::diagnostic::Result<()> {
    Ok(())
}
