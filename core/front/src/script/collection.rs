//! Tuples, lists, sets and dicts, and their methods. Sets keep the order of insertion.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use base::{Diagnostic, Result, Span};
use ir::kernel::BinaryOp;

use super::Value;
use super::arguments::Arguments;
use super::budget::{Budget, check_items};
use super::format::brief;
use super::operators::{equal, iterate, position};
use super::value::{Kind, Unknown, unevaluated};
use crate::python::ast::Class;

#[derive(Debug)]
pub struct Collection {
    pub class: Class,
    /// A dict's keys.
    pub items: RefCell<Vec<Value>>,
    /// Empty but for a dict.
    values: RefCell<Vec<Value>>,
    /// Set once it has been changed in a way that we could not follow.
    pub lost: OnceCell<Rc<Unknown>>,
}

/// The methods that change their receiver.
pub fn is_mutator(method: &str) -> bool {
    let all = "append extend insert pop popitem remove discard clear sort reverse add update setdefault difference_update \
               intersection_update fill set put resize";
    all.split(' ').any(|name| name == method)
}

impl Collection {
    pub fn new(class: Class, items: Vec<Value>, values: Vec<Value>) -> Self {
        Self { class, items: items.into(), values: values.into(), lost: OnceCell::new() }
    }

    pub fn empty(class: Class) -> Self {
        Self::new(class, Vec::new(), Vec::new())
    }

    pub fn at(self, span: Span) -> Value {
        Kind::Collection(Rc::new(self)).at(span)
    }

    pub fn copy(&self) -> Self {
        Self::new(self.class, self.items(), self.values())
    }

    pub fn len(&self) -> usize {
        self.items.borrow().len()
    }

    pub fn items(&self) -> Vec<Value> {
        self.items.borrow().clone()
    }

    pub fn values(&self) -> Vec<Value> {
        self.values.borrow().clone()
    }

    pub fn entries(&self) -> Vec<(Value, Value)> {
        self.items().into_iter().zip(self.values()).collect()
    }

    /// `depth` is that of the comparison which this search is part of.
    pub fn find(&self, item: &Value, depth: usize, budget: &Budget) -> Result<Option<usize>> {
        item.known()?;
        for (index, other) in self.items.borrow().iter().enumerate() {
            if equal(item, other, depth, budget)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The place of `collection[key]`.
    fn place(&self, key: &Value, budget: &Budget) -> Result<usize> {
        match self.class {
            Class::Dict | Class::Set => self.find(key, 0, budget)?.ok_or_else(|| absent(key)),
            _ => position(key, self.len()),
        }
    }

    fn slots(&self) -> &RefCell<Vec<Value>> {
        if self.class == Class::Dict { &self.values } else { &self.items }
    }

    pub fn get(&self, key: &Value, budget: &Budget) -> Result<Value> {
        let place = self.place(key, budget)?;
        Ok(self.slots().borrow()[place].clone())
    }

    pub fn set(&self, key: Value, value: Value, budget: &Budget) -> Result<()> {
        if self.class == Class::Dict {
            return self.add(key, Some(value), budget);
        }
        let place = position(&key, self.len())?;
        self.items.borrow_mut()[place] = value;
        Ok(())
    }

    pub fn delete(&self, key: &Value, budget: &Budget) -> Result<Value> {
        let place = self.place(key, budget)?;
        let item = self.items.borrow_mut().remove(place);
        Ok(if self.class == Class::Dict { self.values.borrow_mut().remove(place) } else { item })
    }

    /// Appends an item, or sets a dict's entry.
    pub fn add(&self, item: Value, value: Option<Value>, budget: &Budget) -> Result<()> {
        check_items(self.len() + 1, item.span)?;
        let found =
            if matches!(self.class, Class::Set | Class::Dict) { self.find(&item, 0, budget)? } else { None };
        match (found, value) {
            (Some(place), Some(value)) => self.values.borrow_mut()[place] = value,
            (Some(_), None) => {}
            (None, value) => {
                self.items.borrow_mut().push(item);
                self.values.borrow_mut().extend(value);
            }
        }
        Ok(())
    }

    pub fn extend(&self, more: &Value, budget: &Budget) -> Result<()> {
        if self.class == Class::Dict {
            budget.spend(more.weight(), more.span)?;
            return more
                .entries()?
                .into_iter()
                .try_for_each(|(key, value)| self.add(key, Some(value), budget));
        }
        iterate(more, budget)?.into_iter().try_for_each(|item| self.add(item, None, budget))
    }

    /// As `dict.update` and `set.update`.
    pub fn update(&self, arguments: &Arguments, budget: &Budget) -> Result<()> {
        arguments.positional.iter().try_for_each(|more| self.extend(more, budget))?;
        let mut keywords = arguments.keywords.iter().filter(|_| self.class == Class::Dict);
        keywords.try_for_each(|(key, value)| {
            self.add(Value::string(&key.name, key.span), Some(value.clone()), budget)
        })
    }

    /// Concatenation, and the algebra of sets.
    pub fn combine(&self, op: BinaryOp, other: &Value, span: Span, budget: &Budget) -> Result<Value> {
        if op == BinaryOp::Add || op == BinaryOp::BitOr {
            let result = self.copy();
            result.extend(other, budget)?;
            return Ok(result.at(span));
        }
        let (other, result) =
            (Self::new(Class::List, iterate(other, budget)?, Vec::new()), Self::empty(Class::Set));
        for item in self.items() {
            if other.find(&item, 0, budget)?.is_some() == (op == BinaryOp::BitAnd) {
                result.items.borrow_mut().push(item);
            }
        }
        Ok(result.at(span))
    }

    fn combine_all(&self, op: BinaryOp, others: &Arguments, budget: &Budget) -> Result<Value> {
        others.positional.iter().try_fold(self.copy().at(others.span), |so_far, other| {
            budget.spend(so_far.weight(), others.span)?;
            so_far.collection().unwrap_or(self).combine(op, other, others.span, budget)
        })
    }

    pub fn is_within(&self, whole: &Collection, budget: &Budget) -> Result<bool> {
        self.items
            .borrow()
            .iter()
            .try_fold(true, |so_far, item| Ok(so_far && whole.find(item, 0, budget)?.is_some()))
    }

    pub fn call(&self, method: &str, arguments: &Arguments, budget: &Budget) -> Result<Value> {
        use Class::*;
        let (span, first) = (arguments.span, arguments.get(0));
        let none = Kind::None.at(span);
        let default = || arguments.positional.get(1).unwrap_or(&none).clone();
        let is_absent = || Ok::<_, Diagnostic>(self.find(arguments.get(0)?, 0, budget)?.is_none());
        match (self.class, method) {
            (_, "copy") => return Ok(self.copy().at(span)),
            (Dict, "keys") => return Ok(Self::new(Set, self.items(), Vec::new()).at(span)),
            (Dict, "values") => return Ok(Value::list(self.values(), span)),
            (Dict, "items") => {
                let pairs =
                    self.entries().into_iter().map(|(key, value)| Value::tuple(vec![key, value], span));
                return Ok(Value::list(pairs.collect(), span));
            }
            (Dict, "get" | "pop" | "setdefault") if is_absent()? => {
                if method == "setdefault" {
                    self.add(first?.clone(), Some(default()), budget)?;
                }
                return Ok(default());
            }
            (Dict, "get" | "setdefault") => return self.get(first?, budget),
            (Dict | List, "pop") => return self.delete(first.unwrap_or(&Value::integer(-1, span)), budget),
            (List | Tuple, "index") => return self.index(first?, budget),
            (Set, "union") => return self.combine_all(BinaryOp::BitOr, arguments, budget),
            (Set, "intersection") => return self.combine_all(BinaryOp::BitAnd, arguments, budget),
            (Set, "difference") => return self.combine_all(BinaryOp::Sub, arguments, budget),
            (Set, "issubset") => {
                let whole = Self::new(List, iterate(first?, budget)?, Vec::new());
                return Ok(Value::boolean(self.is_within(&whole, budget)?, span));
            }
            (List, "append") | (Set, "add") => self.add(first?.clone(), None, budget)?,
            (List, "extend") | (Set | Dict, "update") => self.update(arguments, budget)?,
            (List, "insert") => {
                let (index, length) = (first?.int()?, self.len() as i64);
                self.add(arguments.get(1)?.clone(), None, budget)?;
                let place = if index < 0 { index + length } else { index }.clamp(0, length);
                self.items.borrow_mut()[place as usize..].rotate_right(1);
            }
            (List, "remove") => drop(self.delete(&self.index(first?, budget)?, budget)?),
            (Set, "discard") if is_absent()? => {}
            (Set, "remove" | "discard") => drop(self.delete(first?, budget)?),
            (List, "reverse") => self.items.borrow_mut().reverse(),
            (List | Set | Dict, "clear") => drop((self.items.take(), self.values.take())),
            _ => return Err(unevaluated(span, format_args!("the method `{method}`"))),
        }
        Ok(none)
    }

    fn index(&self, item: &Value, budget: &Budget) -> Result<Value> {
        Ok(Value::integer(self.find(item, 0, budget)?.ok_or_else(|| absent(item))?, item.span))
    }
}

fn absent(key: &Value) -> Diagnostic {
    Diagnostic::error(key.span, format!("there is no entry {}", brief(key)))
}

/// A loop can nest collections deeper than the stack would let them be dropped recursively.
impl Drop for Collection {
    fn drop(&mut self) {
        let mut pending = self.items.take();
        pending.append(self.values.get_mut());
        while let Some(value) = pending.pop() {
            match value.kind {
                Kind::Method(receiver, _) => pending.extend(Rc::into_inner(receiver)),
                Kind::Collection(inner) => {
                    if let Some(mut inner) = Rc::into_inner(inner) {
                        pending.append(inner.items.get_mut());
                        pending.append(inner.values.get_mut());
                    }
                }
                _ => {}
            }
        }
    }
}
