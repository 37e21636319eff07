//! The generators of names and ids that a kernel does not have yet.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use base::{Name, Result, Span};

use crate::script::Value;
use crate::script::arguments::Arguments;
use crate::script::behaviour::Behaviour;
use crate::script::evaluator::Evaluator;
use crate::script::value::Kind;

/// The names that are taken.
pub struct Generator(RefCell<BTreeSet<Name>>);

impl Generator {
    pub fn new(taken: impl Iterator<Item = Name>) -> Self {
        let mut names = BTreeSet::new();
        names.extend(taken);
        Self(names.into())
    }

    /// As a function of the name to start from.
    pub fn at(self, span: Span) -> Value {
        Kind::Method(Rc::new(Value::behaving(self, span)), Name::new("generate")).at(span)
    }

    /// `based_on` is the name to start from.
    pub fn fresh(&self, based_on: Option<&Value>, default: &str, span: Span) -> Result<Value> {
        let stem = based_on.map(Value::name).transpose()?.map_or(default, |named| named.name.as_str());
        let name = Name::fresh(stem, |name| self.0.borrow().contains(name));
        self.0.borrow_mut().insert(name);
        Ok(Value::string(&name, span))
    }
}

impl Behaviour for Generator {
    fn description(&self) -> &'static str {
        "a generator of names"
    }

    fn call(&self, evaluator: &mut Evaluator, _: &str, arguments: &Arguments) -> Result<Value> {
        evaluator.budget.spend(self.0.borrow().len(), arguments.span)?;
        self.fresh(arguments.optional(0, "based_on"), "id", arguments.span)
    }
}
