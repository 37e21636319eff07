//! Values that bring their own methods and operators. A program that never makes one does not link those.

use std::any::Any;

use base::{Diagnostic, Result, Span};
use ir::kernel::BinaryOp;

use super::Value;
use super::arguments::Arguments;
use super::budget::Budget;
use super::evaluator::Evaluator;
use super::value::{Kind, unevaluated};

/// What is not implemented is not evaluated.
pub trait Behaviour: Any {
    /// What messages call it: "a count".
    fn description(&self) -> &'static str;

    /// Any other name is taken for a method's.
    fn attribute(&self, _name: &str, _span: Span) -> Option<Value> {
        None
    }

    fn call(&self, _: &mut Evaluator, method: &str, arguments: &Arguments) -> Result<Value> {
        Err(self.lacks(&format!("the method `{method}`"), arguments.span))
    }

    fn text(&self, _repr: bool, span: Span) -> Result<String> {
        Err(self.lacks("the text", span))
    }

    fn equals(&self, other: &Value) -> Result<bool> {
        Err(self.lacks("a comparison", other.span))
    }

    /// With itself on either side.
    fn combine(&self, op: BinaryOp, other: &Value, _: &Budget) -> Result<Value> {
        Err(self.lacks(&format!("`{}`", op.python().0), other.span))
    }

    /// The dict that stands for it in a subscript, a loop, a condition, `in` and `len`.
    fn as_dict(&self, _span: Span) -> Option<Value> {
        None
    }

    fn lacks(&self, what: &str, span: Span) -> Diagnostic {
        unevaluated(span, format_args!("{what} of {}", self.description()))
    }
}

impl Value {
    pub(super) fn behaving(object: impl Behaviour, span: Span) -> Value {
        Value::object(object.description(), Box::new(object) as Box<dyn Behaviour>, span)
    }

    pub(super) fn behaviour(&self) -> Option<&dyn Behaviour> {
        let Kind::Object(_, object) = &self.kind else { return None };
        object.downcast_ref::<Box<dyn Behaviour>>().map(|object| &**object)
    }

    pub(super) fn downcast<T: Behaviour>(&self) -> Option<&T> {
        (self.behaviour()? as &dyn Any).downcast_ref()
    }

    pub(super) fn behaving_dict(&self) -> Option<Value> {
        self.behaviour()?.as_dict(self.span)
    }
}
