//! Counts and footprints, which stand for isl's piecewise quasi-polynomials and sets.

use std::rc::Rc;

use base::sets::{Basic, Formula, Notation, Set};
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::BinaryOp;

use crate::script::Value;
use crate::script::arguments::Arguments;
use crate::script::behaviour::Behaviour;
use crate::script::budget::{Budget, limit};
use crate::script::evaluator::Evaluator;

/// The sizes of a kernel that is counted, and what it assumes of them.
pub struct Sizes {
    pub names: Vec<Name>,
    pub assumptions: Basic,
}

#[derive(Clone)]
pub struct Count {
    pub formula: Formula,
    pub sizes: Rc<Sizes>,
}

pub struct Footprint {
    pub axes: Vec<Name>,
    pub elements: Set,
    pub sizes: Rc<Sizes>,
}

fn listed(names: &[Name]) -> String {
    format!("[{}]", names.iter().map(Name::as_str).collect::<Vec<_>>().join(", "))
}

impl Sizes {
    /// `[m, n] -> { body }`.
    fn around(&self, body: &str) -> String {
        let head = if self.names.is_empty() { String::new() } else { listed(&self.names) + " -> " };
        format!("{head}{{ {body} }}")
    }

    /// Those of a count that two kernels have a part in.
    fn with(self: &Rc<Self>, other: &Rc<Self>) -> Rc<Self> {
        let more = other.names.iter().filter(|name| !self.names.contains(name));
        let names = self.names.iter().chain(more).copied().collect();
        Rc::new(Self { names, assumptions: self.assumptions.and(&other.assumptions) })
    }
}

impl Count {
    /// Its value at the sizes in a dict.
    pub fn at(&self, given: Option<&Value>, span: Span) -> Result<Value> {
        let (needed, mut values) =
            ([self.formula.vars(), self.sizes.assumptions.vars()].concat(), Vec::new());
        for (key, value) in given.map_or(Ok(Vec::new()), Value::entries)? {
            let name = key.name()?.name;
            values.extend(needed.contains(&name).then(|| value.int().map(|it| (name, it))).transpose()?);
        }
        let value = |name: &Name| values.iter().find(|(own, _)| own == name).map(|(_, value)| *value);
        if let Some(missing) = self.formula.vars().into_iter().find(|name| value(name).is_none()) {
            return Err(Diagnostic::error(span, format!("this count needs a value for `{missing}`")));
        }
        // A size that has been fixed lives on in the assumptions, and no longer bears on the count.
        let open = |name: &Name| value(name).filter(|_| self.sizes.names.contains(name));
        if let Some(broken) =
            self.sizes.assumptions.constraints().iter().find(|it| it.holds(&open) == Some(false))
        {
            return Err(Diagnostic::error(
                span,
                format!("the kernel assumes {broken}, which these sizes break"),
            ));
        }
        let count =
            self.formula.value(&value).ok_or_else(|| limit(span, "this count does not fit in 128 bits"))?;
        Ok(Value::integer(count, span))
    }
}

impl Behaviour for Count {
    fn description(&self) -> &'static str {
        "a count"
    }

    fn attribute(&self, name: &str, span: Span) -> Option<Value> {
        (name == "pwqpolynomial").then(|| Value::behaving(self.clone(), span))
    }

    fn call(&self, _: &mut Evaluator, method: &str, arguments: &Arguments) -> Result<Value> {
        match method {
            "eval_with_dict" => self.at(arguments.optional(0, "value_dict"), arguments.span),
            _ => Err(self.lacks(&format!("the method `{method}`"), arguments.span)),
        }
    }

    fn text(&self, repr: bool, _: Span) -> Result<String> {
        let text = self.sizes.around(&self.formula.text(&self.sizes.assumptions, Notation::Isl));
        Ok(if repr { format!("GuardedPwQPolynomial(\"{text}\")") } else { text })
    }

    fn combine(&self, op: BinaryOp, other: &Value, budget: &Budget) -> Result<Value> {
        let (formula, sizes) = match (other.downcast::<Count>(), other.behaviour()) {
            (Some(other), _) => (other.formula.clone(), self.sizes.with(&other.sizes)),
            (_, Some(map)) if other.behaving_dict().is_some() => {
                return map.combine(op, &Value::behaving(self.clone(), other.span), budget);
            }
            _ => (i128::from(other.int()?).into(), self.sizes.clone()),
        };
        let formula = match op {
            BinaryOp::Add => formula.plus(&self.formula, 1)?,
            BinaryOp::Mul => formula.times(&self.formula)?,
            _ => return Err(self.lacks(&format!("`{}`", op.python().0), other.span)),
        };
        Ok(Value::behaving(Count { formula, sizes }, other.span))
    }
}

impl Footprint {
    pub fn count(&self, span: Span) -> Result<Value> {
        Ok(Value::behaving(
            Count { formula: self.elements.formula(&self.axes)?, sizes: self.sizes.clone() },
            span,
        ))
    }
}

impl Behaviour for Footprint {
    fn description(&self) -> &'static str {
        "a footprint"
    }

    fn call(&self, _: &mut Evaluator, method: &str, arguments: &Arguments) -> Result<Value> {
        match method {
            "card" => self.count(arguments.span),
            _ => Err(self.lacks(&format!("the method `{method}`"), arguments.span)),
        }
    }

    fn text(&self, repr: bool, _: Span) -> Result<String> {
        let text =
            self.sizes.around(&format!("{} : {}", listed(&self.axes), self.elements.text(Notation::Isl)));
        Ok(if repr { format!("Set(\"{text}\")") } else { text })
    }
}
