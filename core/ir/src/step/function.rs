//! The functions that scripts call: their descriptions, and their calls as values.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use base::{Diagnostic, Result, Span};

use super::{Call, Datum, DatumKind, Given, Make, Parameter, Parameters, Spanned, Step};
use crate::kernel::Kernel;

/// This feeds the evaluator, the reference page, completion and hover help.
pub struct Function {
    /// With its module, as in `lp.split_iname`. A kernel's method has none.
    pub name: &'static str,
    /// A few sentences of Markdown. The first stands alone.
    pub help: &'static str,
    /// A whole script that uses the function. Tests run it.
    pub example: &'static str,
    pub parameters: fn() -> Vec<Parameter>,
    pub kind: CallKind,
}

/// What a call is, and how its arguments are bound.
pub enum CallKind {
    /// It makes or transforms a kernel.
    Step(fn(&Given) -> Result<Step>),
    /// It asks something about a kernel.
    Query(fn(&Given) -> Result<Box<dyn Question>>),
    /// It describes a part of a kernel, for a step to take. The span is that of the call.
    Record(fn(&Given, Span) -> Result<Record>),
}

/// A struct that holds the arguments of a function.
pub trait Declared: Parameters + Clone + Debug + Send + Sync + 'static {
    const NAME: &'static str;
    const HELP: &'static str;
    const EXAMPLE: &'static str;
}

impl Function {
    pub const fn step<T: Make>() -> Self {
        Self::new::<T>(CallKind::Step(|given| T::bind(given).map(Step::from)))
    }

    pub(super) const fn query<T: Query>() -> Self {
        Self::new::<T>(CallKind::Query(|given| Ok(Box::new(T::bind(given)?))))
    }

    pub(super) const fn record<T: Declared>() -> Self {
        Self::new::<T>(CallKind::Record(|given, span| Ok(Record { call: Arc::new(T::bind(given)?), span })))
    }

    const fn new<T: Declared>(kind: CallKind) -> Self {
        Self { name: T::NAME, help: T::HELP, example: T::EXAMPLE, parameters: T::parameters, kind }
    }
}

/// A function with its arguments, whichever function it is.
pub trait Invocation: Any + Debug + Send + Sync {
    /// As [`Function::name`].
    fn name(&self) -> &'static str;

    fn signature(&self) -> Vec<Parameter>;

    /// The arguments that differ from their defaults, under the names of their parameters.
    fn written(&self) -> Vec<(&'static str, Datum)>;
}

impl<T: Declared> Invocation for T {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn signature(&self) -> Vec<Parameter> {
        T::parameters()
    }

    fn written(&self) -> Vec<(&'static str, Datum)> {
        let mut written = Vec::new();
        self.arguments(&mut written);
        written
    }
}

/// Equality ignores where the arguments were written.
impl PartialEq for dyn Invocation {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.written() == other.written()
    }
}

pub trait Query: Declared {
    fn answer(&self, kernel: &Kernel, call: &mut Call) -> Result<Datum>;
}

/// A query with its arguments.
pub trait Question {
    /// The answer, and notes on it. `span` is the place of the call.
    fn ask(&self, kernel: &Kernel, span: Span) -> Result<(Datum, Vec<Diagnostic>)>;
}

impl<T: Query> Question for T {
    fn ask(&self, kernel: &Kernel, span: Span) -> Result<(Datum, Vec<Diagnostic>)> {
        let mut call = Call::new(span);
        Ok((self.answer(kernel, &mut call)?, call.notes))
    }
}

/// A call such as `GlobalArg(…)`, which only describes something.
#[derive(Clone, Debug)]
pub struct Record {
    call: Arc<dyn Invocation>,
    span: Span,
}

impl Record {
    pub fn invocation(&self) -> &dyn Invocation {
        &*self.call
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.invocation() == other.invocation()
    }
}

impl Datum {
    pub(super) fn of_record(record: &impl Declared) -> Self {
        DatumKind::Record(Record { call: Arc::new(record.clone()), span: Span::NONE }).into()
    }

    /// The record that this is, if that is a `T`, with the place of its call.
    pub(super) fn record<T: Declared>(&self) -> Option<Spanned<T>> {
        let DatumKind::Record(Record { call, span }) = &self.kind else { return None };
        Some(Spanned { value: (&**call as &dyn Any).downcast_ref::<T>()?.clone(), span: *span })
    }
}
