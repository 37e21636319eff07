//! From a kernel to a loop tree: the one order in which its iterations run.

mod tree;

pub use tree::{GroupAxis, Launch, Loop, Node, Scheduled, group_var, local_var};

use crate::diagnostic::Result;
use crate::kernel::Kernel;

pub fn schedule(kernel: &Kernel) -> Result<Scheduled> {
    todo!()
}
