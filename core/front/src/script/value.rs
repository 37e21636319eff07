//! The values of a script.

use std::any::Any;
use std::rc::Rc;

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::Dtype;
use ir::notation::{Named, Text};
use ir::step::Names;

use super::array::NumpyArray;

use super::collection::Collection;
use super::kernels::Made;
use crate::python::ast::{Class, Number};

/// Every reader fails with an error at the value's span that says what would be accepted.
#[derive(Clone, Debug)]
pub struct Value {
    pub span: Span,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    None,
    Ellipsis,
    Auto,
    Number(Number),
    String(Text),
    /// A pymbolic expression, spelled in the kernel language.
    Symbolic(Text),
    Collection(Rc<Collection>),
    Slice([Option<i64>; 3]),
    Dtype(Dtype),
    Array(Rc<NumpyArray>),
    Kernel(Made),
    /// A module, or something in one, under the module's usual alias: `np.random.rand`. A built-in has no dot.
    Path(Name),
    /// An index into the evaluator's functions.
    Function(usize),
    Method(Rc<Value>, Name),
    Object(&'static str, Rc<dyn Any>),
    Unknown(Rc<Unknown>),
}

/// A value that we could not compute.
#[derive(Clone, Debug)]
pub(super) struct Unknown {
    pub error: Diagnostic,
    /// The error is where it belongs, however far the value travels.
    pub is_placed: bool,
    /// It stands where a kernel was meant.
    pub is_kernel: bool,
    /// The steps of the kernels that went into it.
    pub steps: Vec<usize>,
}

impl Unknown {
    pub fn new(error: Diagnostic) -> Self {
        Self { error, is_placed: false, is_kernel: false, steps: Vec::new() }
    }

    /// The error for needing this value at `span`.
    pub fn needed_at(&self, span: Span) -> Diagnostic {
        let origin = self.error.span;
        if self.is_placed || span.join(origin) == span {
            return self.error.clone();
        }
        let moved = self.error.clone().at(span);
        if moved.related.is_empty() { moved.label(origin, "the value comes from here") } else { moved }
    }

    pub fn at(self, span: Span) -> Value {
        Kind::Unknown(Rc::new(self)).at(span)
    }
}

impl Kind {
    pub fn at(self, span: Span) -> Value {
        Value { kind: self, span }
    }
}

/// The error for Python that is valid, but outside our subset.
pub(super) fn unevaluated(span: Span, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(span, format!("loopscope does not evaluate {what}"))
        .hint("write out the value that the kernel needs")
}

impl Value {
    pub fn is_none(&self) -> bool {
        matches!(self.kind, Kind::None)
    }

    pub fn int(&self) -> Result<i64> {
        let whole = self.as_number().and_then(Number::as_int).ok_or_else(|| self.expected("an integer"))?;
        i64::try_from(whole).map_err(|_| Diagnostic::error(self.span, "this integer does not fit in 64 bits"))
    }

    pub fn bool(&self) -> Result<bool> {
        match self.as_number().and_then(Number::as_int) {
            Some(whole) => Ok(whole != 0),
            None if self.is_none() => Ok(false),
            None => Err(self.expected("`True` or `False`")),
        }
    }

    /// A string; also what `isl.BasicSet(…)`, `isl.BasicMap(…)` and their kin wrap.
    pub fn text(&self) -> Result<Text> {
        match &self.kind {
            Kind::String(text) | Kind::Symbolic(text) => Ok(text.clone()),
            _ => Err(self.expected("a string")),
        }
    }

    /// A name in a string, or that of one of loopy's classes.
    pub fn name(&self) -> Result<Named> {
        self.read()
    }

    /// Names in one string, split at commas, or in a list, tuple or set.
    pub fn names(&self) -> Result<Vec<Named>> {
        Ok(self.read::<Names>()?.items)
    }

    /// The items of a list, tuple, set or range; the keys of a dict. A string is not accepted.
    pub fn items(&self) -> Result<Vec<Value>> {
        self.collection().map(Collection::items).ok_or_else(|| self.expected("a list"))
    }

    /// The entries of a dict, or a list of pairs.
    pub fn entries(&self) -> Result<Vec<(Value, Value)>> {
        let collection = self.collection().ok_or_else(|| self.expected("a dict"))?;
        if collection.class == Class::Dict {
            return Ok(collection.entries());
        }
        let pair = |item: Value| match item.items().as_deref() {
            Ok([key, value]) => Ok((key.clone(), value.clone())),
            _ => Err(item.expected("a pair")),
        };
        collection.items().into_iter().map(pair).collect()
    }

    pub fn dtype(&self) -> Result<Dtype> {
        super::dtypes::read(self)
    }

    pub fn kernel(&self) -> Result<&Made> {
        if let Kind::Kernel(made) = &self.kind { Ok(made) } else { Err(self.expected("a kernel")) }
    }

    /// The error for finding this value where `wanted` belongs. For an unknown it gives the reason.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        match (self.known(), &self.kind) {
            (Err(error), _) => error,
            (_, Kind::Path(path)) => super::modules::not_a_value(path, self.span),
            _ => Diagnostic::error(self.span, format!("expected {wanted}, found {}", self.description())),
        }
    }

    /// `class` names it in messages.
    pub fn object<T: 'static>(class: &'static str, object: T, span: Span) -> Value {
        Kind::Object(class, Rc::new(object)).at(span)
    }

    pub fn string(text: &str, span: Span) -> Value {
        Kind::String(Text::synthetic(text, span)).at(span)
    }

    pub fn list(items: Vec<Value>, span: Span) -> Value {
        Collection::new(Class::List, items, Vec::new()).at(span)
    }

    pub fn dict(entries: Vec<(Value, Value)>, span: Span) -> Value {
        let (keys, values) = entries.into_iter().unzip();
        Collection::new(Class::Dict, keys, values).at(span)
    }

    pub(super) fn tuple(items: Vec<Value>, span: Span) -> Value {
        Collection::new(Class::Tuple, items, Vec::new()).at(span)
    }

    pub fn integer(value: impl TryInto<i128>, span: Span) -> Value {
        Kind::Number(Number::Int(value.try_into().unwrap_or(i128::MAX))).at(span)
    }

    pub(super) fn boolean(value: bool, span: Span) -> Value {
        Kind::Number(Number::Bool(value)).at(span)
    }

    pub(super) fn as_unknown(&self) -> Option<Rc<Unknown>> {
        match &self.kind {
            Kind::Unknown(unknown) => Some(unknown.clone()),
            Kind::Collection(collection) => collection.lost.get().cloned(),
            _ => None,
        }
    }

    pub(super) fn known(&self) -> Result<&Value> {
        self.as_unknown().map_or(Ok(self), |unknown| Err(unknown.needed_at(self.span)))
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Kind::String(text) = &self.kind { Some(text.as_str()) } else { None }
    }

    /// A Python number or a numpy scalar.
    pub(super) fn as_number(&self) -> Option<Number> {
        match &self.kind {
            Kind::Number(number) => Some(*number),
            Kind::Array(array) => array.as_scalar(),
            _ => None,
        }
    }

    pub(super) fn number(&self) -> Result<Number> {
        self.as_number().ok_or_else(|| self.expected("a number"))
    }

    pub(super) fn collection(&self) -> Option<&Collection> {
        match &self.kind {
            Kind::Collection(collection) if collection.lost.get().is_none() => Some(collection),
            _ => None,
        }
    }

    /// The work of making or copying it.
    pub(super) fn weight(&self) -> usize {
        match &self.kind {
            Kind::String(text) | Kind::Symbolic(text) => text.as_str().len(),
            Kind::Path(path) => path.len(),
            Kind::Collection(collection) => 2 * collection.len(),
            Kind::Array(array) => array.weight(),
            _ => 0,
        }
    }

    pub(super) fn description(&self) -> &'static str {
        match &self.kind {
            Kind::None => "`None`",
            Kind::Ellipsis => "`...`",
            Kind::Auto => "`lp.auto`",
            Kind::Number(Number::Bool(_)) => "a Boolean",
            Kind::Number(Number::Int(_)) => "an integer",
            Kind::Number(Number::Float(_)) => "a float",
            Kind::Number(Number::Complex(..)) => "a complex number",
            Kind::String(_) => "a string",
            Kind::Symbolic(_) => "an expression",
            Kind::Collection(collection) => match collection.class {
                Class::Tuple => "a tuple",
                Class::List => "a list",
                Class::Set => "a set",
                Class::Dict => "a dict",
            },
            Kind::Slice(_) => "a slice",
            Kind::Dtype(_) => "a dtype",
            Kind::Array(_) => "a numpy array",
            Kind::Kernel(_) => "a kernel",
            Kind::Path(_) | Kind::Function(_) | Kind::Method(..) => "a function",
            Kind::Object(class, _) => class,
            Kind::Unknown(_) => "an unknown value",
        }
    }
}
