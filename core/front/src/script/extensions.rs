//! The parts of the library that are large and that few scripts call.
//!
//! The evaluator reaches them only through these pointers, so a program that never makes an [`Extensions`] does not
//! link them. That keeps small what the page must download before it shows code.

use base::{Cause, Diagnostic, Result, Span};

use super::arguments::Arguments;
use super::evaluator::Evaluator;
use super::statistics::{self, Counter};
use super::{Value, foreign, reflection};

#[derive(Debug)]
pub struct Extensions {
    /// Calls one of [`foreign::FUNCTIONS`] by its whole name.
    pub(super) foreign: fn(&mut Evaluator, &'static str, &Arguments) -> Result<Value>,
    /// Calls a function or class of `loopy.statistics` by its bare name.
    pub(super) statistics: fn(&mut Evaluator, &str, &Arguments, Counter) -> Result<Value>,
    pub(super) counter: Counter,
    /// Reads an attribute of a kernel or of one of its parts.
    pub(super) attribute: fn(&Value, &str, Span) -> Result<Value>,
    /// Calls a method of such a value, or else one of the functions that look into one.
    pub(super) reflect: fn(&mut Evaluator, Option<&Value>, &str, &Arguments) -> Result<Value>,
}

impl Extensions {
    pub const fn all(counter: Counter) -> Self {
        Self {
            foreign: foreign::call,
            statistics: statistics::call,
            counter,
            attribute: reflection::attribute,
            reflect: reflection::call,
        }
    }
}

impl Evaluator<'_> {
    pub fn reflect(&mut self, receiver: Option<&Value>, name: &str, arguments: &Arguments) -> Result<Value> {
        (self.extensions(arguments.span)?.reflect)(self, receiver, name, arguments)
    }

    /// For the call at `span`. Without them it fails, and the script is marked as one that needs them.
    pub fn extensions(&mut self, span: Span) -> Result<&'static Extensions> {
        self.lacks_extensions |= self.extensions.is_none();
        let lacking =
            || Diagnostic::error(span, "this part of the library is not loaded").because(Cause::Internal);
        self.extensions.ok_or_else(lacking)
    }
}
