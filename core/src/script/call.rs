//! Library functions: their one description, and a call's bound arguments.

use super::{Named, Value};
use crate::diagnostic::Result;
use crate::kernel::Kernel;
use crate::{Diagnostic, Span};

/// One function under `lp.` or `ls.`. This feeds the evaluator, the reference page, completion and hover help.
pub struct Function {
    /// With its module: `lp.split_iname`.
    pub name: &'static str,
    /// The parameters as Python would list them, with loopy's names and defaults, `*` and `**keywords` too.
    /// Arguments are bound by it. A default is only shown: the function itself supplies it.
    pub parameters: &'static str,
    /// A few sentences of Markdown. The first stands alone.
    pub help: &'static str,
    /// A whole script that uses the function. Tests run it.
    pub example: &'static str,
    pub body: Body,
}

pub enum Body {
    /// Makes or transforms a kernel, so the call is a step.
    Step(fn(&mut Call) -> Result<Kernel>),
    Value(fn(&mut Call) -> Result<Value>),
}

pub struct Call {
    pub span: Span,
}

impl Call {
    /// A copy of the kernel that is the first argument. Its step becomes a parent of this one.
    pub fn kernel(&mut self) -> Result<Kernel> {
        todo!()
    }
    /// A copy of the kernel that `value` holds. Its step becomes a parent of this one.
    pub fn kernel_in(&mut self, value: &Value) -> Result<Kernel> {
        todo!()
    }
    /// An argument that must be given.
    pub fn get(&self, parameter: &str) -> Result<Value> {
        todo!()
    }
    /// An argument that is given and is not `None`.
    pub fn optional(&self, parameter: &str) -> Result<Option<Value>> {
        todo!()
    }
    /// Whether an argument is given at all, even as `None`.
    pub fn has(&self, parameter: &str) -> bool {
        todo!()
    }
    pub fn flag(&self, parameter: &str, default: bool) -> Result<bool> {
        todo!()
    }
    /// The arguments that `**keywords` took.
    pub fn keywords(&self) -> Result<Vec<(Named, Value)>> {
        todo!()
    }
    /// Adds a note or a warning.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        todo!()
    }
    /// Says that this step asks for another computation, and so becomes the baseline.
    pub fn defines(&mut self) {
        todo!()
    }
}
