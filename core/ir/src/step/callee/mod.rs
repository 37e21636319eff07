//! Kernels that call kernels, and kernels made out of kernels.

mod fuse_kernels;
mod inline;
mod merge;
mod pack_and_unpack;
mod register;
mod rename_callable;
mod to_batched;
mod with_kernel;

pub use fuse_kernels::*;
pub use inline::*;
pub use merge::*;
pub use pack_and_unpack::*;
pub use register::*;
pub use rename_callable::*;
pub use to_batched::*;
pub use with_kernel::*;

use crate::kernel::Kernel;
use base::{Diagnostic, Result};

use crate::notation::Named;
use crate::step::Function;

pub(super) const CALLEES: &[Function] = &[
    Function::step::<Merge>(),
    Function::step::<RegisterCallable>(),
    Function::step::<InlineCallableKernel>(),
    Function::step::<RenameCallable>(),
    Function::step::<PackAndUnpackArgsForCall>(),
    Function::step::<FuseKernels>(),
    Function::step::<ToBatched>(),
];

/// The merged kernel that an argument names.
pub(super) fn find_callee<'k>(kernel: &'k Kernel, named: &Named) -> Result<&'k Kernel> {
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
