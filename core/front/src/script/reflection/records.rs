//! The attributes and methods of declarations, statements and rules.

use std::collections::BTreeSet;

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, ExprKind};
use ir::step::{Argument, Assignees, CallKind, Datum, DatumKind, Names, Record, Takes};

use super::{by_name, has, name_set, set};
use crate::script::arguments::Arguments;
use crate::script::evaluator::Evaluator;
use crate::script::value::{Kind, unevaluated};
use crate::script::{Value, library, pymbolic};

pub const METHODS: &str = "copy tagged with_transformed_expressions assignee_var_names read_dependency_names \
    write_dependency_names dependency_names reduction_inames";

/// What was given for the parameter of this name, or else its default.
fn given(record: &Record, name: &str) -> Option<Datum> {
    let call = record.invocation();
    let parameter = call.signature().into_iter().find(|parameter| parameter.name == name)?;
    let written = call.written().into_iter().find(|(key, _)| *key == name).map(|(_, datum)| datum);
    written.or_else(|| if let Takes::Optional(default) = parameter.takes { Some(default()) } else { None })
}

/// The same as a `T`, unless it is `None`.
fn read<T: Argument>(record: &Record, name: &str) -> Result<Option<T>> {
    given(record, name).map_or(Ok(None), |datum| Option::read(&datum))
}

fn names(record: &Record, name: &str) -> Result<Vec<Name>> {
    Ok(read::<Names>(record, name)?.iter().flat_map(Names::iter).collect())
}

fn exprs(record: &Record, name: &str) -> Result<Vec<Expr>> {
    Ok(read(record, name)?.unwrap_or_default())
}

fn assignees(record: &Record) -> Result<Vec<Expr>> {
    Ok(read(record, "assignee")?.or(read(record, "assignees")?).map_or(Vec::new(), |Assignees(all)| all))
}

/// A parameter, in the form in which loopy keeps it.
pub fn attribute(record: &Record, name: &str, span: Span) -> Result<Option<Value>> {
    let is_statement = given(record, "within_inames").is_some();
    let expr = |expr: &Expr| pymbolic::of(expr, span);
    let dependencies =
        || Ok::<_, Diagnostic>([names(record, "depends_on")?, names(record, "happens_after")?].concat());
    match name {
        "assignees" if is_statement => {
            return Ok(Some(Value::tuple(assignees(record)?.iter().map(expr).collect(), span)));
        }
        "assignee_name" => {
            return Ok(assignees(record)?.first().and_then(Expr::variable).map(|it| Value::string(it, span)));
        }
        "address_space" if given(record, "is_input").is_some() => {
            return Ok(Some(Value::string("global", span)));
        }
        "read_only" => {
            return Ok(
                given(record, "initializer").map(|it| Value::boolean(it.kind != DatumKind::None, span))
            );
        }
        _ => {}
    }
    let Some(datum) = given(record, name) else { return Ok(None) };
    let value = Value::answer(&datum, span)?;
    let items = || value.items().unwrap_or_default();
    let symbolic =
        |item: Value| if item.as_str().is_some() { item.read().map(|it| expr(&it)) } else { Ok(item) };
    Ok(Some(match name {
        "assignee" | "expression" | "offset" => symbolic(value)?,
        "shape" | "strides" if value.collection().is_some() => {
            Value::tuple(items().into_iter().map(symbolic).collect::<Result<_>>()?, span)
        }
        "depends_on" => name_set(dependencies()?, span),
        "happens_after" => by_name(dependencies()?.into_iter().map(|id| (id, Kind::None.at(span))), span),
        "within_inames" | "tags" | "groups" | "conflicts_with_groups" => name_set(names(record, name)?, span),
        "predicates" => set(exprs(record, name)?.iter().map(expr), span),
        "no_sync_with" => {
            set(items().iter().map(|pair| Value::tuple(pair.items().unwrap_or_default(), span)), span)
        }
        "arguments" | "dim_names" if !value.is_none() => {
            Value::tuple(names(record, name)?.iter().map(|it| Value::string(it, span)).collect(), span)
        }
        "address_space" if value.is_none() => Kind::Auto.at(span),
        _ => value,
    }))
}

pub fn call(evaluator: &mut Evaluator, record: &Record, name: &str, arguments: &Arguments) -> Result<Value> {
    let span = arguments.span;
    let with = |keywords: Vec<(&str, Value)>| {
        let keywords = keywords.into_iter().map(|(key, value)| (Name::new(key).into(), value)).collect();
        copy(record, &Arguments { positional: Vec::new(), keywords, span })
    };
    match name {
        "copy" => copy(record, arguments),
        "tagged" => {
            let more = arguments.get(0)?.names()?.into_iter().map(|named| named.name);
            with(vec![("tags", name_set(names(record, "tags")?.into_iter().chain(more), span))])
        }
        "with_transformed_expressions" => {
            let mut changed = Vec::new();
            for key in ["assignee", "assignees", "expression", "predicates"]
                .into_iter()
                .filter(|key| given(record, key).is_some())
            {
                let Some(old) = attribute(record, key, span)? else { continue };
                let function = arguments.optional(1, "assignee_f").filter(|_| key.starts_with("assignee"));
                let function = function.map_or_else(|| arguments.required(0, "f"), Ok)?;
                let mut apply = |part| evaluator.call(function, Arguments::new(vec![part], span));
                changed.push((
                    key,
                    match old.items() {
                        Ok(parts) => Value::tuple(parts.into_iter().map(apply).collect::<Result<_>>()?, span),
                        Err(_) => apply(old)?,
                    },
                ));
            }
            with(changed)
        }
        _ => names_used(record, name, span),
    }
}

/// The methods that list names in a statement.
fn names_used(record: &Record, method: &str, span: Span) -> Result<Value> {
    let targets = assignees(record)?;
    let written = targets.iter().filter_map(Expr::variable).copied();
    if method == "assignee_var_names" {
        return Ok(Value::tuple(written.map(|name| Value::string(&name, span)).collect(), span));
    }
    let mut parts = Vec::from_iter(targets.iter().flat_map(Expr::children).cloned());
    if method != "write_dependency_names" {
        parts.extend([exprs(record, "expression")?, exprs(record, "predicates")?].concat());
    }
    let (mut used, mut reduced) = (Vec::new(), BTreeSet::new());
    for part in &parts {
        part.walk(&mut |node| match node.kind() {
            ExprKind::Reduce(reduction) => reduced.extend(reduction.inames.iter().copied()),
            _ => used.extend(node.variable().copied()),
        });
    }
    used.retain(|name| !reduced.contains(name));
    Ok(match method {
        "reduction_inames" => name_set(reduced, span),
        "read_dependency_names" => name_set(used, span),
        _ => name_set(written.chain(used), span),
    })
}

/// `record.copy(key=value)`.
fn copy(record: &Record, arguments: &Arguments) -> Result<Value> {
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
    // Each of these says what the others do, in another way.
    let is_replaced = |key: &str| {
        let group =
            ["order strides dim_tags", "depends_on happens_after"].into_iter().find(|group| has(group, key));
        group.is_some_and(|group| arguments.keywords.iter().any(|(given, _)| has(group, &given.name)))
    };
    let mut written = call.written();
    written.retain(|(key, _)| !is_replaced(key));
    let given = |name: &str| {
        let old = || written.iter().find(|(key, _)| *key == name).map(|(_, datum)| datum.clone());
        arguments.keyword(name).map(Value::datum).or_else(old).unwrap_or(DatumKind::Omitted.into())
    };
    Ok(library::record(bind(&given, span)?, span))
}
