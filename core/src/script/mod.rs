//! Evaluating a bounded subset of Python, to find the kernel and the steps that made it.

mod call;
mod value;

use std::rc::Rc;

pub use call::{Body, Call, Function};
pub use value::{Named, Value};

use crate::kernel::{Dtype, Expr, Kernel};
use crate::{Diagnostic, Name, Span};

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The subject's ancestry in the order of evaluation, so the subject is last. If a call fails, these
    /// are the steps that led up to it.
    pub steps: Vec<Step>,
    pub diagnostics: Vec<Diagnostic>,
    /// The statements that feed no kernel.
    pub passed_over: Vec<Span>,
    /// The literals that `knl(queue, n=…)` or `auto_test_vs_ref(…, parameters=…)` gives for arguments.
    pub given_values: Vec<(Name, Expr)>,
    /// The types and shapes of the host arrays that `knl(queue, a=…)` passes, as far as they are plain.
    pub given_arrays: Vec<(Name, Option<Dtype>, Option<Vec<i64>>)>,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// As [`Function::name`].
    pub function: &'static str,
    /// The call.
    pub span: Span,
    /// The call in short, with its arguments' values and without the kernel: `split_iname("i", 16)`.
    pub title: String,
    /// Indices of earlier steps. A step with none creates a kernel.
    pub parents: Vec<usize>,
    pub defines: bool,
    pub kernel: Rc<Kernel>,
}

/// Spans are byte offsets into `source` exactly as given.
pub fn evaluate(source: &str) -> Script {
    todo!()
}
