//! The declarations of a kernel's variables, as values that a script can read and copy with changes.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Kernel, Variable};
use ir::step::{Argument, CallKind, DatumKind, Declarer, Record, Takes};

use super::arguments::Arguments;
use super::value::{Kind, unevaluated};
use super::{Value, library};

/// `args`, `arg_dict` or `temporary_variables`.
pub fn of_kernel(kernel: &Kernel, attribute: &str, span: Span) -> Result<Value> {
    let is_listed = |it: &&Variable| it.temporary().is_some() == (attribute == "temporary_variables");
    let entry =
        |it: &Variable| Ok((Value::string(&it.name, span), Value::answer(&Declarer::of(it).write(), span)?));
    let entries: Vec<(Value, Value)> =
        kernel.variables.iter().filter(is_listed).map(entry).collect::<Result<_>>()?;
    Ok(match attribute {
        "args" => Value::list(entries.into_iter().map(|(_, record)| record).collect(), span),
        _ => Value::dict(entries, span),
    })
}

impl Value {
    pub(super) fn as_record(&self) -> Option<&Record> {
        if let Kind::Object(_, object) = &self.kind { object.downcast_ref() } else { None }
    }
}

/// What was given for the parameter of this name, or else its default.
pub fn attribute(record: &Record, name: &Name, span: Span) -> Option<Value> {
    let call = record.invocation();
    let parameter = call.signature().into_iter().find(|parameter| name == parameter.name)?;
    let given = call.written().into_iter().find(|(key, _)| name == *key).map(|(_, datum)| datum);
    let default = || if let Takes::Optional(default) = parameter.takes { Some(default()) } else { None };
    Value::answer(&given.or_else(default)?, span).ok()
}

/// `record.copy(key=value)`.
pub fn copy(record: &Record, arguments: &Arguments) -> Result<Value> {
    let (call, span) = (record.invocation(), arguments.span);
    let Some(CallKind::Record(bind)) = library::named(call.name()).map(|function| &function.kind) else {
        return Err(unevaluated(span, "this copy"));
    };
    if let Some(value) = arguments.positional.first() {
        return Err(Diagnostic::error(value.span, "`copy` takes its arguments by name"));
    }
    let names: Vec<&str> =
        call.signature().iter().map(|it| it.name).filter(|name| !name.is_empty()).collect();
    if let Some((key, _)) = arguments.keywords.iter().find(|(key, _)| !names.contains(&key.name.as_str())) {
        return Err(Diagnostic::unknown(key.span, "parameter", &key.name, names));
    }
    // The tags stand for the whole of the old layout, which either of these replaces.
    let is_laid_out_anew = ["order", "strides"].iter().any(|key| arguments.keyword(key).is_some());
    let mut written = call.written();
    written.retain(|(key, _)| !is_laid_out_anew || *key != "dim_tags");
    let given = |name: &str| {
        let old = || written.iter().find(|(key, _)| *key == name).map(|(_, datum)| datum.clone());
        arguments.keyword(name).map(Value::datum).or_else(old).unwrap_or(DatumKind::Omitted.into())
    };
    Ok(library::record(bind(&given, span)?, span))
}
