//! From the loop tree to one lowered program, which the emitters only spell.

mod program;

pub use program::{Buffer, Hint, Host, Launch, Memory, Program, Stmt, Table};

use crate::Target;
use crate::diagnostic::Result;
use crate::schedule::Scheduled;

/// With `guarded`, an index that is not proved to be in bounds is clamped, so that the code is safe to run.
pub fn lower(scheduled: &Scheduled, target: Target, guarded: bool) -> Result<Program> {
    todo!()
}
