//! Looking into kernels: their parts as values that a script can read, test, copy with changes and put back.
//!
//! The evaluator reaches all of this through [`super::Extensions`].

mod classes;
mod expressions;
mod kernel;
mod names;
mod queries;
mod records;

use std::rc::Rc;

use base::{Name, Result, Span, budget};

use super::Value;
use super::arguments::Arguments;
use super::collection::Collection;
use super::evaluator::Evaluator;
use super::value::{Kind, Unknown, unevaluated};
use crate::python::ast::Class;

pub fn attribute(holder: &Value, name: &str, span: Span) -> Result<Value> {
    let (found, methods) = match &holder.kind {
        Kind::Kernel(made) => (budget::part(|| kernel::attribute(made, name, span))?, kernel::METHODS),
        Kind::Symbolic(_) => (expressions::attribute(holder, name, span)?, expressions::METHODS),
        _ if let Some(record) = holder.as_record() => {
            (records::attribute(record, name, span)?, records::METHODS)
        }
        _ => (kernel::of_iname(holder, name, span), ""),
    };
    let method =
        || has(methods, name).then(|| Kind::Method(Rc::new(holder.clone()), Name::new(name)).at(span));
    Ok(found.or_else(method).unwrap_or_else(|| {
        let error = unevaluated(span, format_args!("the attribute `{name}` of {}", holder.description()));
        Unknown { steps: holder.steps(), ..Unknown::new(error) }.at(span)
    }))
}

pub fn call(
    evaluator: &mut Evaluator,
    receiver: Option<&Value>,
    name: &str,
    arguments: &Arguments,
) -> Result<Value> {
    match receiver.map(|receiver| (receiver, &receiver.kind)) {
        None if name == "isinstance" => classes::is_instance(arguments),
        None if name == "map_instructions" => kernel::map_instructions(evaluator, arguments),
        None => budget::part(|| queries::call(name, arguments)),
        Some((_, Kind::Kernel(made))) if name == "copy" => kernel::copy(evaluator, made, arguments),
        Some((_, Kind::Kernel(made))) => budget::part(|| kernel::call(made, name, arguments)),
        Some((receiver, _)) => match receiver.as_record() {
            Some(record) => records::call(evaluator, record, name, arguments),
            None => expressions::call(receiver, name, arguments),
        },
    }
}

/// Whether `name` is among these, which have spaces between them.
fn has(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// A set of items that are distinct.
fn set(items: impl IntoIterator<Item = Value>, span: Span) -> Value {
    Collection::new(Class::Set, Vec::from_iter(items), Vec::new()).at(span)
}

/// A set of strings.
fn name_set(names: impl IntoIterator<Item = Name>, span: Span) -> Value {
    let mut seen = std::collections::BTreeSet::new();
    set(names.into_iter().filter(|name| seen.insert(*name)).map(|name| Value::string(&name, span)), span)
}

/// A dict whose keys are strings.
fn by_name(entries: impl IntoIterator<Item = (Name, Value)>, span: Span) -> Value {
    Value::dict(entries.into_iter().map(|(name, value)| (Value::string(&name, span), value)).collect(), span)
}
