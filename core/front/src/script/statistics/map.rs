//! `ToCountMap`.

use std::rc::Rc;

use base::sorting::Sorting;
use base::{Diagnostic, Result, Span};
use ir::kernel::BinaryOp;
use ir::notation::TextBuilder;

use super::count::{Count, Sizes};
use super::key::{Field, Key};
use crate::script::Value;
use crate::script::arguments::Arguments;
use crate::script::behaviour::Behaviour;
use crate::script::budget::{Budget, check_string};
use crate::script::evaluator::Evaluator;
use crate::script::format::show;
use crate::script::operators::{binary, truth};

/// What becomes of an entry, if anything does.
type Change<'a> = &'a dyn Fn(&mut Evaluator, &Key, &Value) -> Result<Option<(Key, Value)>>;

#[derive(Default)]
pub struct CountMap {
    /// Each value is a [`Count`] or a number.
    pub entries: Vec<(Key, Value)>,
    /// Those of the kernel that was counted, if one was.
    sizes: Option<Rc<Sizes>>,
}

impl CountMap {
    pub fn of(sizes: Rc<Sizes>) -> Self {
        Self { entries: Vec::new(), sizes: Some(sizes) }
    }

    /// From a script's dict.
    pub fn given(dict: Option<&Value>, budget: &Budget) -> Result<Self> {
        let mut map = Self::default();
        for (key, value) in dict.map_or(Ok(Vec::new()), Value::entries)? {
            if value.downcast::<Count>().is_none() {
                value.number()?;
            }
            map.add(Key::of(&key)?.clone(), value, budget)?;
        }
        Ok(map)
    }

    pub fn at(self, span: Span) -> Result<Value> {
        Ok(Value::behaving(self, span))
    }

    fn add(&mut self, key: Key, value: Value, budget: &Budget) -> Result<()> {
        budget.spend(8 + self.entries.len() / 4, value.span)?;
        match self.entries.iter_mut().find(|(own, _)| *own == key) {
            Some((_, sum)) => *sum = binary(BinaryOp::Add, sum, &value, value.span, budget)?,
            None => self.entries.push((key, value)),
        }
        Ok(())
    }

    /// The entries as `change` gives them, with those of one key added up.
    fn changed(&self, evaluator: &mut Evaluator, change: Change) -> Result<Self> {
        let mut map = Self { entries: Vec::new(), sizes: self.sizes.clone() };
        for (key, value) in &self.entries {
            if let Some((key, value)) = change(evaluator, key, value)? {
                map.add(key, value, &evaluator.budget)?;
            }
        }
        Ok(map)
    }

    fn sum(&self, span: Span, budget: &Budget) -> Result<Value> {
        let count = |sizes| Value::behaving(Count { formula: Default::default(), sizes }, span);
        let zero = self.sizes.clone().map_or(Value::integer(0, span), count);
        budget.spend(8 * self.entries.len(), span)?;
        self.entries.iter().try_fold(zero, |sum, (_, value)| binary(BinaryOp::Add, &sum, value, span, budget))
    }

    fn pairs(&self, span: Span) -> Vec<(Value, Value)> {
        self.entries.iter().map(|(key, value)| (Value::behaving(key.clone(), span), value.clone())).collect()
    }
}

/// Whether each field that a keyword names has one of the values listed for it.
fn passes(key: &Key, filters: &Arguments) -> Result<bool> {
    for (name, allowed) in &filters.keywords {
        let Some(own) = key.field(&name.name) else { return Ok(false) };
        let is_one = allowed.collection().is_none_or(|it| it.class == crate::python::ast::Class::Dict);
        let allowed = if is_one { vec![allowed.clone()] } else { allowed.items()? };
        let allowed =
            allowed.iter().map(|value| Field::read(&name.name, value)).collect::<Result<Vec<_>>>()?;
        if !allowed.contains(own) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A line for each entry, in the order of their text.
pub fn lines(entries: &[(Value, Value)]) -> Result<String> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for (key, value) in entries {
        let mut line = TextBuilder::default();
        show(key, false, 0, &mut line)?;
        line.push_synthetic(": ", key.span);
        show(value, false, 0, &mut line)?;
        bytes += line.bytes();
        check_string(bytes, key.span)?;
        lines.push(line.finish(key.span).as_str().to_owned());
    }
    lines.order_by(Ord::cmp);
    Ok(lines.join("\n"))
}

impl Behaviour for CountMap {
    fn description(&self) -> &'static str {
        "a count map"
    }

    fn attribute(&self, name: &str, span: Span) -> Option<Value> {
        self.as_dict(span).filter(|_| name == "count_map")
    }

    fn call(&self, evaluator: &mut Evaluator, method: &str, arguments: &Arguments) -> Result<Value> {
        let span = arguments.span;
        let weight: usize = arguments.all().map(Value::weight).sum();
        evaluator.budget.spend(self.entries.len().saturating_mul(4 + weight), span)?;
        let kept =
            |is_kept: bool, key: &Key, value: &Value| Ok(is_kept.then(|| (key.clone(), value.clone())));
        match method {
            "get" | "items" | "keys" | "values" => {
                let dict = Value::dict(self.pairs(span), span);
                return evaluator.call_method(&dict, method, arguments);
            }
            "sum" => return self.sum(span, &evaluator.budget),
            "eval_and_sum" => {
                let sum = self.sum(span, &evaluator.budget)?;
                return sum
                    .downcast::<Count>()
                    .map_or(Ok(sum.clone()), |it| it.at(arguments.optional(0, "params"), span));
            }
            "copy" => match arguments.optional(0, "count_map") {
                Some(dict) => {
                    Ok(Self { sizes: self.sizes.clone(), ..Self::given(Some(dict), &evaluator.budget)? })
                }
                None => self.changed(evaluator, &|_, key, value| kept(true, key, value)),
            },
            "filter_by" => {
                self.changed(evaluator, &|_, key, value| kept(passes(key, arguments)?, key, value))
            }
            "filter_by_func" => self.changed(evaluator, &|evaluator, key, value| {
                let test = arguments.keyword("func").map_or_else(|| arguments.get(0), Ok)?;
                let given = Arguments::new(vec![Value::behaving(key.clone(), span)], span);
                kept(truth(&evaluator.call(test, given)?)?, key, value)
            }),
            "group_by" => self.changed(evaluator, &|_, key, value| {
                Ok(Some((key.keeping(&arguments.positional)?, value.clone())))
            }),
            "with_set_attributes" => {
                self.changed(evaluator, &|_, key, value| Ok(Some((key.changed(arguments)?, value.clone()))))
            }
            "to_bytes" => self.changed(evaluator, &|evaluator, key, value| {
                let Some(Field::Dtype(dtype)) = key.field("dtype") else {
                    let error = Diagnostic::error(span, "a key of this map has no `dtype`");
                    return Err(error.hint("call `to_bytes` before `group_by`"));
                };
                let bytes = Value::integer(dtype.bytes(), span);
                Ok(Some((key.clone(), binary(BinaryOp::Mul, value, &bytes, span, &evaluator.budget)?)))
            }),
            _ => Err(self.lacks(&format!("the method `{method}`"), span)),
        }?
        .at(span)
    }

    fn text(&self, repr: bool, span: Span) -> Result<String> {
        if !repr {
            return lines(&self.pairs(span));
        }
        let mut text = TextBuilder::default();
        show(&Value::dict(self.pairs(span), span), true, 0, &mut text)?;
        Ok(text.finish(span).as_str().to_owned())
    }

    fn combine(&self, op: BinaryOp, other: &Value, budget: &Budget) -> Result<Value> {
        let (span, mut map) = (other.span, Self { entries: self.entries.clone(), sizes: self.sizes.clone() });
        budget.spend(8 * self.entries.len(), span)?;
        match (op, other.downcast::<Self>()) {
            (BinaryOp::Add, Some(other)) => {
                other
                    .entries
                    .iter()
                    .try_for_each(|(key, value)| map.add(key.clone(), value.clone(), budget))?;
            }
            // Python's `sum` starts from it.
            (BinaryOp::Add, None) if other.int() == Ok(0) => {}
            (BinaryOp::Mul, None) if other.as_number().is_some() || other.downcast::<Count>().is_some() => {
                for (_, value) in &mut map.entries {
                    *value = binary(op, value, other, span, budget)?;
                }
            }
            _ => return Err(self.lacks(&format!("`{}` with {}", op.python().0, other.description()), span)),
        }
        map.at(span)
    }

    fn as_dict(&self, span: Span) -> Option<Value> {
        base::budget::spend(16 * self.entries.len());
        Some(Value::dict(self.pairs(span), span))
    }
}
