//! Python's built-in functions, and the few of its standard library that scripts use.

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::BinaryOp;
use ir::notation::TextBuilder;

use super::arguments::Arguments;
use super::budget::{MAX_ITEMS, check_items};
use super::collection::Collection;
use super::evaluator::{Callable, Evaluator};
use super::number::real_function;
use super::operators::{binary, iterate, order, range, truth};
use super::value::{Kind, Unknown, unevaluated};
use super::{Value, format};
use crate::python::ast::{Class, Number};

pub fn is_builtin(name: &str) -> bool {
    let all = "abs all any bool chr complex dict divmod enumerate eval exec filter float format frozenset getattr globals hasattr \
               input int isinstance iter len list locals map max min next open ord pow print range repr reversed round set \
               sorted str sum tuple type vars zip";
    all.split(' ').any(|known| known == name)
}

impl Evaluator<'_> {
    pub fn call_builtin(&mut self, name: &str, mut arguments: Arguments) -> Result<Value> {
        let span = arguments.span;
        let class = match name {
            "list" | "iter" => Class::List,
            "tuple" => Class::Tuple,
            "set" | "frozenset" => Class::Set,
            "dict" | "OrderedDict" | "constantdict" | "Map" | "immutabledict" | "pmap" => Class::Dict,
            "print" => {
                arguments.positional.iter().for_each(|value| self.show(value, span));
                self.print(&arguments);
                return Ok(Kind::None.at(span));
            }
            "locals" | "vars" | "globals" if arguments.positional.is_empty() => {
                return Ok(self.variables(name == "globals", span));
            }
            "getattr" => {
                return self.attribute(
                    arguments.get(0)?,
                    &Name::new(arguments.get(1)?.text()?.as_str()),
                    span,
                );
            }
            "copy" | "deepcopy" if arguments.get(0)?.collection().is_none() => {
                return arguments.get(0).cloned();
            }
            "isinstance" => return self.reflect(None, name, &arguments),
            "next" => return self.next(&arguments),
            "fromkeys" => {
                let (dict, value) = (Collection::empty(Class::Dict), arguments.positional.get(1));
                for key in iterate(arguments.get(0)?, &self.budget)? {
                    dict.add(key, Some(value.cloned().unwrap_or(Kind::None.at(span))), &self.budget)?;
                }
                return Ok(dict.at(span));
            }
            "partial" => {
                let function = arguments.get(0)?.clone();
                arguments.positional.remove(0);
                return Ok(self.define(Callable::Partial(function, arguments), span));
            }
            _ => {
                let result =
                    self.sequence(name, &arguments).transpose().map(|items| Ok(Value::list(items?, span)));
                let result = result
                    .or_else(|| self.fold(name, &arguments).transpose())
                    .or_else(|| convert(name, &arguments).transpose());
                return result.unwrap_or_else(|| Err(unevaluated(span, format_args!("`{name}`"))));
            }
        };
        let collection = Collection::empty(class);
        collection.update(&arguments, &self.budget)?;
        Ok(collection.at(span))
    }

    /// Iterators are lists here, so this takes the first item off one.
    fn next(&self, arguments: &Arguments) -> Result<Value> {
        let (iterator, span) = (arguments.get(0)?, arguments.span);
        let list = iterator.collection().filter(|it| it.class == Class::List);
        let list = list.ok_or_else(|| iterator.expected("an iterator"))?;
        if let Some(doubt) = &self.doubt {
            list.lost.get_or_init(|| Unknown::new(doubt.clone()).into());
            return Err(doubt.clone());
        }
        match arguments.positional.get(1) {
            Some(default) if list.len() == 0 => Ok(default.clone()),
            _ => list.delete(&Value::integer(0, span), &self.budget),
        }
    }

    /// The functions that give a sequence. It is a list where Python's is lazy.
    fn sequence(&mut self, name: &str, arguments: &Arguments) -> Result<Option<Vec<Value>>> {
        let span = arguments.span;
        let items = |index: usize| iterate(arguments.get(index)?, &self.budget);
        let lists = |from: usize| (from..arguments.positional.len()).map(items).collect::<Result<Vec<_>>>();
        let tuples = |rows: Vec<Vec<Value>>| rows.into_iter().map(|row| Value::tuple(row, span)).collect();
        Ok(Some(match name {
            "range" => {
                let (start, stop, step) =
                    match arguments.positional.iter().map(Value::int).collect::<Result<Vec<_>>>()?[..] {
                        [stop] => (0, stop, 1),
                        [start, stop] => (start, stop, 1),
                        [start, stop, step] if step != 0 => (start, stop, step),
                        _ => {
                            return Err(Diagnostic::error(
                                span,
                                "`range` takes a start, a stop and a step that is not zero",
                            ));
                        }
                    };
                let count = (i128::from(stop) - i128::from(start)) / i128::from(step);
                check_items(count.clamp(0, u32::MAX.into()) as usize, span)?;
                range(start, stop, step).map(|value| Value::integer(value, span)).collect()
            }
            "enumerate" => {
                let start = i128::from(arguments.optional(1, "start").map_or(Ok(0), Value::int)?);
                tuples(
                    items(0)?
                        .into_iter()
                        .zip(start..)
                        .map(|(item, index)| vec![Value::integer(index, span), item])
                        .collect(),
                )
            }
            "zip" => tuples(transpose(&lists(0)?)),
            "chain" => lists(0)?.concat(),
            "reversed" => items(0)?.into_iter().rev().collect(),
            "product" => {
                let (lists, times) = (lists(0)?, arguments.keyword("repeat").map_or(Ok(1), Value::int)?);
                let mut rows = vec![Vec::new()];
                for list in lists
                    .iter()
                    .cycle()
                    .take(lists.len().saturating_mul(times.clamp(0, MAX_ITEMS as i64) as usize))
                {
                    let count = rows.len().saturating_mul(list.len());
                    check_items(count, span)?;
                    self.budget
                        .spend(1 + count.saturating_mul(2 * rows.first().map_or(0, Vec::len) + 2), span)?;
                    rows = rows
                        .iter()
                        .flat_map(|row| {
                            list.iter().map(move |item| [row, std::slice::from_ref(item)].concat())
                        })
                        .collect();
                }
                tuples(rows)
            }
            "combinations" | "permutations" => {
                let items = items(0)?;
                let length = arguments.optional(1, "r").map_or(Ok(items.len() as i64), Value::int)?;
                let rows = self.selections(items.len(), length, name == "permutations", span)?;
                tuples(rows.iter().map(|row| row.iter().map(|&at| items[at].clone()).collect()).collect())
            }
            "map" => {
                let rows = transpose(&lists(1)?);
                rows.into_iter()
                    .map(|row| self.call(arguments.get(0)?, Arguments::new(row, span)))
                    .collect::<Result<_>>()?
            }
            "filter" => {
                let mut kept = Vec::new();
                for (key, item) in self.keyed(items(1)?, arguments.optional(0, ""))? {
                    kept.extend(truth(&key)?.then_some(item));
                }
                kept
            }
            "sorted" => self.sorted(items(0)?, arguments, false)?,
            _ => return Ok(None),
        }))
    }

    /// The ways to pick `length` different places out of `count`.
    fn selections(&self, count: usize, length: i64, any_order: bool, span: Span) -> Result<Vec<Vec<usize>>> {
        let length = usize::try_from(length).map_err(|_| Diagnostic::error(span, "`r` is negative"))?;
        let mut rows = if length <= count { vec![Vec::new()] } else { return Ok(Vec::new()) };
        for left in (0..length).rev() {
            for row in std::mem::take(&mut rows) {
                self.budget.spend(count * (1 + row.len()), span)?;
                let places =
                    if any_order { 0..count } else { row.last().map_or(0, |at| at + 1)..count - left };
                rows.extend(places.filter(|at| !row.contains(at)).map(|at| [&row[..], &[at]].concat()));
                check_items(rows.len(), span)?;
            }
        }
        Ok(rows)
    }

    fn keyed(&mut self, items: Vec<Value>, function: Option<&Value>) -> Result<Vec<(Value, Value)>> {
        let mut key = |item: &Value| {
            function.map_or(Ok(item.clone()), |function| {
                self.call(function, Arguments::new(vec![item.clone()], function.span))
            })
        };
        items.into_iter().map(|item| Ok((key(&item)?, item))).collect()
    }

    /// A stable sort by insertion, since a comparison may fail.
    pub fn sorted(
        &mut self,
        items: Vec<Value>,
        arguments: &Arguments,
        descending: bool,
    ) -> Result<Vec<Value>> {
        let descending = arguments.keyword("reverse").map_or(Ok(descending), truth)?;
        let mut sorted: Vec<(Value, Value)> = Vec::new();
        for (key, item) in self.keyed(items, arguments.keyword("key"))? {
            let mut place = sorted.len();
            while place > 0
                && order(&sorted[place - 1].0, &key, 0, &self.budget)
                    .map(|order| if descending { order.is_lt() } else { order.is_gt() })?
            {
                place -= 1;
            }
            sorted.insert(place, (key, item));
        }
        Ok(sorted.into_iter().map(|(_, item)| item).collect())
    }

    /// The functions that make one value of several.
    fn fold(&mut self, name: &str, arguments: &Arguments) -> Result<Option<Value>> {
        let span = arguments.span;
        let items = |index: usize| iterate(arguments.get(index)?, &self.budget);
        let apply = |op| binary(op, arguments.get(0)?, arguments.get(1)?, span, &self.budget);
        let empty = || Diagnostic::error(span, format!("`{name}` is given nothing"));
        Ok(Some(match name {
            "sum" | "prod" => {
                let (op, neutral) = if name == "sum" { (BinaryOp::Add, 0) } else { (BinaryOp::Mul, 1) };
                let start = arguments.optional(1, "start").cloned().unwrap_or(Value::integer(neutral, span));
                items(0)?.iter().try_fold(start, |total, item| {
                    self.budget.spend(total.weight(), span)?;
                    binary(op, &total, item, span, &self.budget)
                })?
            }
            "any" | "all" => {
                let truths = items(0)?.iter().map(truth).collect::<Result<Vec<_>>>()?;
                Value::boolean(
                    if name == "any" { truths.contains(&true) } else { !truths.contains(&false) },
                    span,
                )
            }
            "min" | "max" => {
                let items =
                    if arguments.positional.len() == 1 { items(0)? } else { arguments.positional.clone() };
                let best = self.sorted(items, arguments, name == "max")?.into_iter().next();
                best.or_else(|| arguments.keyword("default").cloned()).ok_or_else(empty)?
            }
            "reduce" => {
                let mut items = arguments.positional.get(2).cloned().into_iter().chain(items(1)?);
                let first = items.next().ok_or_else(empty)?;
                items.try_fold(first, |total, item| {
                    self.call(arguments.get(0)?, Arguments::new(vec![total, item], span))
                })?
            }
            "pow" if arguments.positional.len() == 2 => apply(BinaryOp::Pow)?,
            "divmod" => Value::tuple(vec![apply(BinaryOp::FloorDiv)?, apply(BinaryOp::Mod)?], span),
            _ => return Ok(None),
        }))
    }
}

fn transpose(lists: &[Vec<Value>]) -> Vec<Vec<Value>> {
    let length = lists.iter().map(Vec::len).min().unwrap_or(0);
    (0..length).map(|index| lists.iter().map(|list| list[index].clone()).collect()).collect()
}

/// The functions of one number or string.
fn convert(name: &str, arguments: &Arguments) -> Result<Option<Value>> {
    let (span, value) = (arguments.span, arguments.get(0)?.known()?);
    let second = arguments.positional.get(1);
    let invalid =
        || Diagnostic::error(value.span, format!("`{name}` does not take {}", format::brief(value)));
    let whole = |real: f64| if real.is_finite() { Ok(Number::Int(real as i128)) } else { Err(invalid()) };
    let number = match (name, value.as_str(), second) {
        ("str" | "repr" | "format", ..) => {
            let (mut out, spec) =
                (TextBuilder::default(), second.and_then(Value::as_str).unwrap_or_default());
            format::field(value, name == "repr", spec, &mut out)?;
            return Ok(Some(Kind::String(out.finish(span)).at(span)));
        }
        ("chr", ..) => {
            let letter = u32::try_from(value.int()?).ok().and_then(char::from_u32).ok_or_else(invalid)?;
            return Ok(Some(Value::string(&letter.to_string(), span)));
        }
        ("complex", None, _) => Number::Complex(
            value.number()?.real(),
            second.map_or(Ok(value.number()?.parts().1), |part| part.number().map(Number::real))?,
        ),
        ("round", None, Some(digits)) => {
            let digits = usize::try_from(digits.int()?.min(32)).map_err(|_| invalid())?;
            format!("{:.digits$}", value.number()?.real())
                .parse()
                .map(Number::Float)
                .map_err(|_| invalid())?
        }
        ("log", None, Some(base)) => {
            Number::Float(libm::log(value.number()?.real()) / libm::log(base.number()?.real()))
        }
        (_, _, Some(_)) => return Ok(None),
        ("len", Some(text), _) => Number::Int(text.chars().count() as i128),
        ("len", ..) => Number::Int(match &value.kind {
            Kind::Array(array) => array.length(value.span)?,
            _ if let Some(dict) = value.behaving_dict() => dict.items()?.len(),
            _ => value.collection().ok_or_else(|| value.expected("a list"))?.len(),
        } as i128),
        ("ord", Some(text), _) => Number::Int(u32::from(text.chars().next().ok_or_else(invalid)?).into()),
        ("bool", ..) => Number::Bool(truth(value)?),
        ("int", Some(text), _) => Number::Int(text.trim().parse().map_err(|_| invalid())?),
        ("float", Some(text), _) => Number::Float(text.trim().parse().map_err(|_| invalid())?),
        ("float", ..) => Number::Float(value.number()?.real()),
        ("int" | "round" | "floor" | "ceil", ..) => match value.number()? {
            Number::Float(real) if name == "round" => whole(real.round_ties_even())?,
            Number::Float(real) => whole(real_function(name).map_or(real, |round| round(real)))?,
            other => Number::Int(other.as_int().ok_or_else(invalid)?),
        },
        ("abs", ..) => match value.number()? {
            Number::Int(whole) => Number::Int(whole.saturating_abs()),
            other => Number::Float(libm::hypot(other.parts().0, other.parts().1)),
        },
        ("factorial", ..) => (1..=value.int()?).try_fold(Number::Int(1), |total, factor| {
            total.apply(BinaryOp::Mul, Number::Int(factor.into()), span)
        })?,
        _ => match real_function(name) {
            Some(function) => Number::Float(function(value.number()?.real())),
            None => return Ok(None),
        },
    };
    Ok(Some(Kind::Number(number).at(span)))
}
