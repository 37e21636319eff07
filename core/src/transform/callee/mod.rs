//! Kernels that call kernels, and kernels made out of kernels.

mod binding;
mod fuse_kernels;
mod inline;
mod merge;
mod pack_and_unpack;
mod random;
mod rename_callable;
mod renaming;
#[cfg(test)]
mod tests;
mod to_batched;

pub use inline::inline_all;
pub use random::is_generator;
pub use renaming::substitute;

use crate::diagnostic::Result;
use crate::kernel::{ExprKind, Kernel, Statement};
use crate::script::{Function, Value};
use crate::{Diagnostic, Name};

pub const FUNCTIONS: &[Function] = &[
    merge::MERGE,
    inline::INLINE_CALLABLE_KERNEL,
    rename_callable::RENAME_CALLABLE,
    pack_and_unpack::PACK_AND_UNPACK_ARGS_FOR_CALL,
    fuse_kernels::FUSE_KERNELS,
    to_batched::TO_BATCHED,
];

/// The function that is a statement's whole value.
fn called(statement: &Statement) -> Option<&Name> {
    match statement.value()?.kind() {
        ExprKind::Call { function, .. } => Some(function),
        _ => None,
    }
}

fn calls(kernel: &Kernel, function: &Name) -> bool {
    kernel.statements.iter().any(|statement| called(statement) == Some(function))
}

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

/// Changes the kernel and each of its callees.
fn in_every_kernel(kernel: &mut Kernel, change: &dyn Fn(&mut Kernel) -> Result<()>) -> Result<()> {
    change(kernel)?;
    kernel.callees.iter_mut().try_for_each(change)
}
