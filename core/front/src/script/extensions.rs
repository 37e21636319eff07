//! The parts of the library that are large and that few scripts call.
//!
//! The evaluator reaches them only through these pointers, so a program that never makes an [`Extensions`] does not
//! link them. That keeps small what the page must download before it shows code.

use base::{Cause, Diagnostic, Result, Span};

use super::arguments::Arguments;
use super::evaluator::Evaluator;
use super::statistics::{self, Counter};
use super::{Value, foreign};

#[derive(Debug)]
pub struct Extensions {
    /// Calls one of [`foreign::FUNCTIONS`] by its whole name.
    pub(super) foreign: fn(&mut Evaluator, &'static str, &Arguments) -> Result<Value>,
    /// Calls a function or class of `loopy.statistics` by its bare name.
    pub(super) statistics: fn(&mut Evaluator, &str, &Arguments, Counter) -> Result<Value>,
    pub(super) counter: Counter,
}

impl Extensions {
    pub const fn all(counter: Counter) -> Self {
        Self { foreign: foreign::call, statistics: statistics::call, counter }
    }
}

impl Evaluator<'_> {
    /// For the call at `span`. Without them it fails, and the script is marked as one that needs them.
    pub fn extensions(&mut self, span: Span) -> Result<&'static Extensions> {
        self.lacks_extensions |= self.extensions.is_none();
        let lacking =
            || Diagnostic::error(span, "this part of the library is not loaded").because(Cause::Internal);
        self.extensions.ok_or_else(lacking)
    }
}
