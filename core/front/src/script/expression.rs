//! Evaluating expressions.

use std::rc::Rc;

use base::{Cause, Diagnostic, Name, Result, Span};
use ir::kernel::BinaryOp;
use ir::notation::{Named, Text, TextBuilder};

use super::arguments::Arguments;
use super::array::NumpyArray;
use super::budget::{MAX_ITEMS, check_items, check_string};
use super::collection::{Collection, is_mutator};
use super::evaluator::Evaluator;
use super::operators::{binary, compare, iterate, subscript, truth, unary};
use super::value::{Kind, Unknown, unevaluated};
use super::{Value, dtypes, format, library, modules, strings};
use crate::python::ast::{CallArgument, Class, Clause, DisplayItem, Piece, PyComparison, PyExpr, PyExprKind};

impl<'a> Evaluator<'a> {
    /// Fails only if the script must stop. Any other failure gives an unknown.
    pub fn value(&mut self, expr: &'a PyExpr) -> Result<Value> {
        let result = self.nested(expr.span, |this| this.compute(expr));
        self.settle(result, expr.span, !matches!(*expr.kind, PyExprKind::Name(_)))
    }

    /// Turns a failure into an unknown, and charges for a result that `is_new`.
    pub fn settle(&mut self, result: Result<Value>, span: Span, is_new: bool) -> Result<Value> {
        match result {
            Ok(value) => {
                self.budget.spend(if is_new { value.weight() } else { 0 }, span)?;
                Ok(Value { span, ..value })
            }
            Err(error) if self.is_raising => Err(error),
            Err(error) => {
                // Work may have been done up to a limit of size before the limit was met.
                let wasted = if error.cause == Cause::Limit && error.span == span { MAX_ITEMS } else { 0 };
                self.budget.spend(error.message.len() + wasted, span)?;
                Ok(Unknown::new(error).at(span))
            }
        }
    }

    /// Each arm is a call of its own, which keeps this frame small for recursion.
    fn compute(&mut self, expr: &'a PyExpr) -> Result<Value> {
        let span = expr.span;
        match &*expr.kind {
            PyExprKind::None => Ok(Kind::None.at(span)),
            PyExprKind::Ellipsis => Ok(Kind::Ellipsis.at(span)),
            PyExprKind::Number(number) => Ok(Kind::Number(*number).at(span)),
            PyExprKind::String(pieces) => self.string(pieces, span).map(|text| Kind::String(text).at(span)),
            PyExprKind::Name(name) => self.look_up(name, span),
            PyExprKind::Collection(class, entries) => self.collect(*class, span, |this, into| {
                entries.iter().try_for_each(|entry| this.entry(entry, into))
            }),
            PyExprKind::Comprehension(class, entry, clauses) => self.scoped(Some(self.scope), |this| {
                this.collect(*class, span, |this, into| this.comprehend(entry, clauses, into))
            }),
            PyExprKind::Unary(op, operand) => {
                self.value(operand).and_then(|operand| unary(*op, &operand, span, &self.budget))
            }
            PyExprKind::Binary(op, left, right) => self.binary(*op, left, right, span),
            PyExprKind::Compare(first, links) => self.chain(first, links, span),
            PyExprKind::If { condition, then, otherwise } => self
                .value(condition)
                .and_then(|condition| self.value(if truth(&condition)? { then } else { otherwise })),
            PyExprKind::Lambda(def) => self.closure(def, &[], span),
            PyExprKind::Walrus(target, source) => {
                self.value(source).and_then(|value| self.store(target, value.clone()).map(|()| value))
            }
            PyExprKind::Call(callee, arguments) => self.invoke(callee, arguments, span),
            PyExprKind::Attribute(holder, name) => {
                self.value(holder).and_then(|holder| self.attribute(&holder, name, span))
            }
            PyExprKind::Subscript(holder, index) => self.element(holder, index, span),
            PyExprKind::Slice(parts) => self.slice(parts, span),
            PyExprKind::Starred(..) => Err(Diagnostic::error(span, "nothing can be unpacked here")),
            PyExprKind::Opaque(what) => Err(unevaluated(span, what)),
        }
    }

    fn string(&mut self, pieces: &'a [Piece], span: Span) -> Result<Text> {
        if let [Piece::Literal(text)] = pieces
            && !text.as_str().is_empty()
        {
            return Ok(text.clone());
        }
        let mut out = TextBuilder::default();
        for piece in pieces {
            match piece {
                Piece::Literal(text) => out.push(text),
                Piece::Field { value, repr, spec } => {
                    format::field(&self.value(value)?, *repr, self.string(spec, span)?.as_str(), &mut out)?
                }
            }
            check_string(out.bytes(), span)?;
        }
        Ok(out.finish(span))
    }

    fn collect(
        &mut self,
        class: Class,
        span: Span,
        fill: impl FnOnce(&mut Self, &Collection) -> Result<()>,
    ) -> Result<Value> {
        let collection = Collection::empty(class);
        fill(self, &collection)?;
        Ok(collection.at(span))
    }

    fn entry(&mut self, (item, value): &'a DisplayItem, into: &Collection) -> Result<()> {
        if let PyExprKind::Starred(_, more) = &*item.kind {
            return into.extend(&self.value(more)?, &self.budget);
        }
        into.add(self.value(item)?, value.as_ref().map(|value| self.value(value)).transpose()?, &self.budget)
    }

    fn comprehend(&mut self, entry: &'a DisplayItem, clauses: &'a [Clause], into: &Collection) -> Result<()> {
        let Some((clause, rest)) = clauses.split_first() else { return self.entry(entry, into) };
        self.nested(entry.0.span, |this| match clause {
            Clause::If(condition) if truth(&this.value(condition)?)? => this.comprehend(entry, rest, into),
            Clause::If(_) => Ok(()),
            Clause::For(target, source) => {
                iterate(&this.value(source)?, &this.budget)?.into_iter().try_for_each(|item| {
                    this.store(target, item)?;
                    this.comprehend(entry, rest, into)
                })
            }
        })
    }

    fn binary(&mut self, op: BinaryOp, left: &'a PyExpr, right: &'a PyExpr, span: Span) -> Result<Value> {
        let left = self.value(left)?;
        match op {
            BinaryOp::And | BinaryOp::Or if truth(&left)? == (op == BinaryOp::Or) => Ok(left),
            BinaryOp::And | BinaryOp::Or => self.value(right),
            _ => binary(op, &left, &self.value(right)?, span, &self.budget),
        }
    }

    fn chain(&mut self, first: &'a PyExpr, links: &'a [(PyComparison, PyExpr)], span: Span) -> Result<Value> {
        let mut left = self.value(first)?;
        for (comparison, right) in links {
            let right = self.value(right)?;
            if !compare(*comparison, &left, &right, &self.budget)? {
                return Ok(Value::boolean(false, span));
            }
            left = right;
        }
        Ok(Value::boolean(true, span))
    }

    fn element(&mut self, holder: &'a PyExpr, index: &'a PyExpr, span: Span) -> Result<Value> {
        let (holder, index) = (self.value(holder)?, self.value(index)?);
        match &holder.kind {
            _ if holder.as_unknown().is_some() => Ok(holder),
            Kind::Kernel(unit) => self.select(unit, &index, span),
            _ => subscript(&holder, &index, span, &self.budget),
        }
    }

    fn slice(&mut self, parts: &'a [Option<PyExpr>; 3], span: Span) -> Result<Value> {
        let mut slice = [None; 3];
        for (bound, part) in slice.iter_mut().zip(parts) {
            let value = part.as_ref().map(|part| self.value(part)).transpose()?;
            *bound = value.filter(|value| !value.is_none()).map(|value| value.int()).transpose()?;
        }
        if slice[2] == Some(0) {
            return Err(Diagnostic::error(span, "the step of a slice cannot be zero"));
        }
        Ok(Kind::Slice(slice).at(span))
    }

    pub fn attribute(&mut self, holder: &Value, name: &Name, span: Span) -> Result<Value> {
        let method = || Some(Kind::Method(Rc::new(holder.clone()), *name).at(span));
        let found = match &holder.kind {
            Kind::Unknown(_) => Some(holder.clone()),
            Kind::Path(path) => Some(modules::resolve(&format!("{path}.{name}"), span)),
            Kind::Dtype(dtype) => dtypes::attribute(dtype, name, span),
            Kind::Array(array) => array.attribute(name, span).or_else(method),
            Kind::Kernel(made) if let Some(found) = made.attribute(name, span) => Some(found),
            Kind::String(_) | Kind::Collection(_) => method(),
            _ if let Some(object) = holder.behaviour() => object.attribute(name, span).or_else(method),
            Kind::Kernel(_) | Kind::Symbolic(_) | Kind::Object(..) => {
                return (self.extensions(span)?.attribute)(holder, name, span);
            }
            _ => None,
        };
        found.ok_or_else(|| {
            unevaluated(span, format_args!("the attribute `{name}` of {}", holder.description()))
        })
    }

    fn invoke(&mut self, callee: &'a PyExpr, arguments: &'a [CallArgument], span: Span) -> Result<Value> {
        let function = self.value(callee)?;
        if matches!(&function.kind, Kind::Path(path) if *path == *super::choose::NAME) {
            return self.choose(&function, arguments, span);
        }
        let arguments = self.arguments(arguments, span);
        match &function.kind {
            Kind::Method(receiver, name) if is_mutator(name) => {
                let result = self.mutate(callee, receiver, |this| this.call(&function, arguments?));
                result.ok_or_else(|| receiver.known().err().unwrap_or_else(|| unevaluated(span, "this call")))
            }
            // Whatever its result is called, a step that cannot be found is a step that fails.
            Kind::Unknown(unknown) if !unknown.is_placed && names_a_step(callee) => {
                let steps = arguments?.all().flat_map(Value::steps).collect();
                self.fail(unknown.needed_at(callee.span), true, steps, span)
            }
            _ => self.call(&function, arguments?),
        }
    }

    /// Tuning picks a value by its place, so it needs the place of each.
    fn choose(&mut self, function: &Value, values: &'a [CallArgument], call: Span) -> Result<Value> {
        if let Some(starred) = values.iter().find(|it| matches!(*it.value.kind, PyExprKind::Starred(..))) {
            return Err(Diagnostic::error(starred.value.span, "`ls.choose` needs its values written out"));
        }
        self.choices.insert(call, values.iter().map(|argument| argument.value.span).collect());
        let mut arguments = self.arguments(values, call)?;
        let picked = values.iter().position(|it| self.picks.iter().any(|pick| pick.chosen == it.value.span));
        if let Some(picked) = picked.filter(|&picked| picked < arguments.positional.len()) {
            arguments.positional.swap(0, picked);
        }
        self.call(function, arguments)
    }

    fn arguments(&mut self, written: &'a [CallArgument], span: Span) -> Result<Arguments> {
        let mut arguments = Arguments::new(Vec::new(), span);
        for CallArgument { keyword, value } in written {
            match (keyword, &*value.kind) {
                (Some((name, span)), _) => {
                    arguments.keywords.push((Named { name: *name, span: *span }, self.value(value)?))
                }
                (None, PyExprKind::Starred(1, items)) => {
                    arguments.positional.extend(iterate(&self.value(items)?, &self.budget)?)
                }
                (None, PyExprKind::Starred(_, entries)) => {
                    for (key, value) in self.value(entries)?.entries()? {
                        self.budget.spend(2 + arguments.keywords.len(), span)?;
                        arguments.keywords.push((key.name()?, value));
                    }
                }
                (None, _) => arguments.positional.push(self.value(value)?),
            }
            check_items(arguments.positional.len(), span)?;
        }
        Ok(arguments)
    }

    /// A failure is an unknown that remembers the kernels among the arguments.
    pub fn call(&mut self, function: &Value, arguments: Arguments) -> Result<Value> {
        let span = arguments.span;
        let steps: Vec<usize> =
            [function].into_iter().chain(arguments.all()).flat_map(Value::steps).collect();
        match self.dispatch(function, arguments) {
            Err(error) if !self.is_raising && !steps.is_empty() => {
                Ok(Unknown { steps, ..Unknown::new(error) }.at(span))
            }
            result => result,
        }
    }

    fn dispatch(&mut self, function: &Value, arguments: Arguments) -> Result<Value> {
        let span = arguments.span;
        if let (Kind::Kernel(made), Some(entry)) = (&function.kind, arguments.keyword("entrypoint")) {
            let unit = self.call_kernel_method(
                made,
                "with_entrypoints",
                &Arguments::new(vec![entry.clone()], span),
            )?;
            let keywords =
                arguments.keywords.iter().filter(|(key, _)| key.name != *"entrypoint").cloned().collect();
            return self.dispatch(&unit, Arguments { keywords, ..arguments });
        }
        self.show(function, span);
        match &function.kind {
            Kind::Function(index) => self.call_function(*index, arguments),
            Kind::Path(path) => self.call_path(path, function.span, arguments),
            Kind::Method(receiver, name) => self.call_method(receiver.known()?, name, &arguments),
            Kind::Kernel(made) => Ok(self.launch(made.step, &arguments.keywords, span)),
            Kind::Dtype(dtype) => {
                Ok(NumpyArray::of(arguments.get(0)?, 0, &self.budget)?.cast(Some(dtype.clone())).at(span))
            }
            Kind::Symbolic(_) => strings::applied(function, ["(", ")"], arguments.positional, span),
            Kind::Unknown(unknown) if unknown.is_placed => {
                Ok(Unknown { is_kernel: false, ..Unknown::clone(unknown) }.at(span))
            }
            _ => Err(function.expected("a function")),
        }
    }

    pub fn call_method(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Result<Value> {
        match &receiver.kind {
            Kind::String(text) => strings::call(text, name, arguments, &self.budget),
            Kind::Collection(list) if name == "sort" && list.class == Class::List => {
                list.items.replace(self.sorted(list.items(), arguments, false)?);
                Ok(Kind::None.at(arguments.span))
            }
            Kind::Collection(collection) => collection.call(name, arguments, &self.budget),
            Kind::Array(array) => self
                .budget
                .spend(receiver.weight(), arguments.span)
                .and_then(|()| array.call(name, arguments)),
            Kind::Kernel(made) => self.call_kernel_method(made, name, arguments),
            _ if let Some(object) = receiver.behaviour() => object.call(self, name, arguments),
            Kind::Symbolic(_) | Kind::Object(..) => self.reflect(Some(receiver), name, arguments),
            _ => Err(receiver.expected("something with methods")),
        }
    }
}

/// Whether this is `split_iname`, `module.split_iname` or the like.
fn names_a_step(callee: &PyExpr) -> bool {
    matches!(&*callee.kind, PyExprKind::Name(name) | PyExprKind::Attribute(_, name) if library::is_step(name))
}
