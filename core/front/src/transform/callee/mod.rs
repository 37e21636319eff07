//! Kernels that call kernels, and kernels made out of kernels.

mod fuse_kernels;
mod inline;
mod merge;
mod pack_and_unpack;
mod rename_callable;
#[cfg(test)]
mod tests;
mod to_batched;

use base::{Diagnostic, Result};
use ir::kernel::Kernel;

use crate::script::{Function, Value};

pub const FUNCTIONS: &[Function] = &[
    merge::MERGE,
    inline::INLINE_CALLABLE_KERNEL,
    rename_callable::RENAME_CALLABLE,
    pack_and_unpack::PACK_AND_UNPACK_ARGS_FOR_CALL,
    fuse_kernels::FUSE_KERNELS,
    to_batched::TO_BATCHED,
];

/// The merged kernel that an argument names.
fn find_callee<'k>(kernel: &'k Kernel, name: &Value) -> Result<&'k Kernel> {
    let named = name.name()?;
    kernel.callees.iter().find(|callee| callee.name == named.name).ok_or_else(|| {
        let error = Diagnostic::unknown(
            named.span,
            "callee",
            &named.name,
            kernel.callees.iter().map(|callee| &callee.name),
        );
        if kernel.callees.is_empty() {
            error.hint("join it to its caller first, with `lp.merge`")
        } else {
            error
        }
    })
}
