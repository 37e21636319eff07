//! Library functions: their one description, and a call's bound arguments.

use base::budget::{self, Held};
use base::{Diagnostic, Result, Span};
use ir::kernel::Kernel;
use ir::notation::Named;

use super::Value;
use super::arguments::{Arguments, Bound, Signature};
use super::kernels::Made;
use super::value::Kind;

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
    signature: Signature<'static>,
    bound: Bound,
    /// The kernels that the function has read.
    pub(super) parents: Vec<Made>,
    pub(super) reports: Vec<Diagnostic>,
    pub(super) is_definition: bool,
    pub(super) may_do_nothing: bool,
    /// The memory of the kernels that it has read, and of a working copy of each.
    copies: Held,
}

impl Call {
    pub(super) fn new(function: &Function, arguments: &Arguments) -> Result<Self> {
        let signature = Signature::parse(function.name, function.parameters);
        let bound = signature.bind(arguments)?;
        Ok(Self {
            span: arguments.span,
            signature,
            bound,
            parents: Vec::new(),
            reports: Vec::new(),
            is_definition: false,
            may_do_nothing: false,
            copies: Held::default(),
        })
    }

    /// A copy of the kernel that is the first argument. Its step becomes a parent of this one.
    pub fn kernel(&mut self) -> Result<Kernel> {
        let first = self.get(self.signature.parameters.first().map_or("kernel", |(name, _)| name))?;
        self.kernel_in(&first)
    }

    /// A copy of the kernel that `value` holds. Its step becomes a parent of this one.
    pub fn kernel_in(&mut self, value: &Value) -> Result<Kernel> {
        let Kind::Kernel(made) = &value.kind else { return Err(value.expected("a kernel")) };
        self.copies.grow(2 * made.kernel().weight());
        budget::check()?;
        self.parents.push(made.clone());
        Ok(made.kernel().clone())
    }

    /// An argument that must be given.
    pub fn get(&self, parameter: &str) -> Result<Value> {
        self.given(parameter).ok_or_else(|| self.signature.missing(parameter, self.span))?.known().cloned()
    }

    /// An argument that is given and is not `None`.
    pub fn optional(&self, parameter: &str) -> Result<Option<Value>> {
        self.given(parameter).filter(|value| !value.is_none()).map(|value| value.known().cloned()).transpose()
    }

    /// Whether an argument is given at all, even as `None`.
    pub fn has(&self, parameter: &str) -> bool {
        self.given(parameter).is_some()
    }

    pub fn flag(&self, parameter: &str, default: bool) -> Result<bool> {
        self.optional(parameter)?.map_or(Ok(default), |value| value.bool())
    }

    /// The arguments that `**keywords` took. One that is unknown fails when it is read.
    pub fn keywords(&self) -> Result<Vec<(Named, Value)>> {
        Ok(self.bound.keywords.clone())
    }

    /// Adds a note or a warning.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.reports.push(diagnostic.or_at(self.span));
    }

    /// Says that this step asks for another computation, and so becomes the baseline.
    pub fn defines(&mut self) {
        self.is_definition = true;
    }

    /// As [`Call::kernel`], for a step that scripts call in case it is needed. It gets no warning if it has no effect.
    pub fn kernel_to_tidy(&mut self) -> Result<Kernel> {
        self.may_do_nothing = true;
        self.kernel()
    }

    fn given(&self, parameter: &str) -> Option<&Value> {
        match self.signature.parameters.iter().position(|(name, _)| *name == parameter) {
            Some(index) => self.bound.values[index].as_ref(),
            None => {
                self.bound.keywords.iter().find(|(key, _)| key.name == *parameter).map(|(_, value)| value)
            }
        }
    }
}
