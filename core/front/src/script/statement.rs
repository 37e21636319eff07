//! Running statements.
//!
//! Where control depends on an unknown, the code runs once *in doubt*: all that it assigns or changes
//! becomes unknown in turn, and the rest of the script goes on.

use std::rc::Rc;

use base::{Diagnostic, Result, Span};
use ir::kernel::BinaryOp;

use super::budget::limit;
use super::evaluator::{Assigned, Callable, Closure, Evaluator};
use super::operators::{binary, iterate, truth};
use super::subject::Fate;
use super::value::{Kind, Unknown, unevaluated};
use super::{Value, format, modules};
use crate::python::ast::{Class, Def, PyExpr, PyExprKind, PyStmt, PyStmtKind, Suite};

pub enum Control {
    Next,
    Break,
    Continue,
    Return(Option<Assigned>),
    /// Whether the loop goes on depends on an unknown.
    Doubt(Box<Diagnostic>),
}

impl<'a> Evaluator<'a> {
    pub fn block(&mut self, block: &'a [PyStmt]) -> Result<Control> {
        let (outer, mut first) = (self.statement, Control::Next);
        for statement in block {
            self.need(statement.span, outer);
            self.statement = statement.span;
            let flow = self.nested(statement.span, |this| this.execute(statement));
            self.statement = outer;
            match flow? {
                Control::Next => {}
                flow if self.doubt.is_none() => return Ok(flow),
                Control::Return(None) => {}
                flow if matches!(first, Control::Return(_)) => drop(flow),
                flow => first = flow,
            }
        }
        Ok(first)
    }

    fn execute(&mut self, statement: &'a PyStmt) -> Result<Control> {
        let span = statement.span;
        match &statement.kind {
            PyStmtKind::Assign { targets, value } => self.assignment(targets, value)?,
            PyStmtKind::Update { target, op, value } => self.update(target, *op, value)?,
            PyStmtKind::Import(names) => {
                for (name, path) in names {
                    // An import holds even in doubt, as under `try`, since nothing else could be meant.
                    let doubt = self.doubt.take();
                    if *name == *"*" {
                        self.starred.push(path)
                    } else {
                        self.assign(name, modules::resolve(path, span), span)
                    }
                    self.doubt = doubt;
                }
            }
            PyStmtKind::If { branches, otherwise } => return self.branch(branches, otherwise),
            PyStmtKind::Loop { target, source, body, otherwise } => {
                return self.repeat(target.as_ref(), source, body, otherwise);
            }
            PyStmtKind::With { managers, body } => return self.with(managers, body),
            PyStmtKind::Try { body, handlers, otherwise, finally } => {
                return self.attempt(body, handlers, otherwise, finally);
            }
            PyStmtKind::Def { function, decorators } => {
                let value = self.closure(function, decorators, span)?;
                self.assign(&function.name, value, span);
            }
            PyStmtKind::Class { name, is_tag: true } => {
                self.assign(name, modules::resolve(&format!("{}.{name}", modules::OWN_TAGS), span), span)
            }
            PyStmtKind::Class { name, .. } => {
                let error = unevaluated(span, "classes")
                    .hint("no Python of a script's runs inside the compiler; write a function as a rule or a kernel");
                self.assign(name, Unknown::new(error).at(span), span)
            }
            PyStmtKind::Match(body) => {
                return self.in_doubt(unevaluated(span, "`match`"), |this| this.block(body));
            }
            PyStmtKind::Return(None) => return Ok(Control::Return(None)),
            PyStmtKind::Return(Some(value)) => {
                return Ok(Control::Return(Some(Assigned { value: self.value(value)?, statement: span })));
            }
            PyStmtKind::Raise if self.doubt.is_none() => {
                self.is_raising = true;
                return Err(Diagnostic::error(span, "the script raises an exception here"));
            }
            PyStmtKind::Break => return Ok(Control::Break),
            PyStmtKind::Continue => return Ok(Control::Continue),
            PyStmtKind::Outer(names) => self.scopes[self.scope].outer.extend(names.iter().cloned()),
            PyStmtKind::Delete(target) => self.change(target, None)?,
            PyStmtKind::Raise | PyStmtKind::Idle => {}
        }
        Ok(Control::Next)
    }

    fn assignment(&mut self, targets: &'a [PyExpr], source: &'a PyExpr) -> Result<()> {
        let steps = self.steps.len();
        let value = self.value(source)?;
        if let (PyExprKind::Call(callee, _), Kind::Kernel(made), []) = (&*source.kind, &value.kind, targets)
            && made.step >= steps
            && self.steps[made.step].record.span == source.span
            && !self.steps[made.step].record.parents.is_empty()
        {
            let warning =
                Diagnostic::warning(callee.span, "the result of this transformation is thrown away");
            self.steps[made.step].usage = Fate::ThrownAway;
            self.notes.push(warning.hint("a transformation returns a new kernel: write `knl = …`"));
        }
        targets.iter().try_for_each(|target| self.store(target, value.clone()))
    }

    fn update(&mut self, target: &'a PyExpr, op: BinaryOp, source: &'a PyExpr) -> Result<()> {
        let (old, operand) = (self.value(target)?, self.value(source)?);
        let class = old.collection().map(|collection| collection.class);
        if matches!(
            (class, op),
            (Some(Class::List), BinaryOp::Add) | (Some(Class::Set | Class::Dict), BinaryOp::BitOr)
        ) {
            self.mutate(target, &old, |this| {
                old.collection().map_or(Ok(()), |collection| collection.extend(&operand, &this.budget))
            });
            return Ok(());
        }
        let result = binary(op, &old, &operand, self.statement, &self.budget);
        let result = self.settle(result, self.statement, true)?;
        self.store(target, result)
    }

    /// Assigns to a name, an element, or several of them.
    pub fn store(&mut self, target: &'a PyExpr, value: Value) -> Result<()> {
        match &*target.kind {
            PyExprKind::Name(name) => self.assign(name, value, target.span),
            PyExprKind::Starred(_, inner) => self.store(inner, value)?,
            PyExprKind::Collection(_, targets) => {
                let starred =
                    targets.iter().position(|(target, _)| matches!(*target.kind, PyExprKind::Starred(..)));
                let items = self.unpack(&value, targets.len(), starred);
                let items =
                    items.unwrap_or_else(|error| vec![Unknown::new(error).at(value.span); targets.len()]);
                targets.iter().zip(items).try_for_each(|((target, _), item)| self.store(target, item))?;
            }
            _ => self.change(target, Some(value))?,
        }
        Ok(())
    }

    fn unpack(&self, value: &Value, count: usize, starred: Option<usize>) -> Result<Vec<Value>> {
        let mut items = iterate(value, &self.budget)?;
        if let Some(place) = starred.filter(|_| items.len() + 1 >= count) {
            let rest = items.drain(place..place + items.len() + 1 - count).collect();
            items.insert(place, Value::list(rest, value.span));
        }
        if items.len() != count {
            return Err(Diagnostic::error(
                value.span,
                format!("expected {count} values to unpack, found {}", items.len()),
            ));
        }
        Ok(items)
    }

    /// Sets an element, or deletes it if there is no value.
    fn change(&mut self, target: &'a PyExpr, value: Option<Value>) -> Result<()> {
        let PyExprKind::Subscript(holder, index) = &*target.kind else { return Ok(()) };
        let (container, index) = (self.value(holder)?, self.value(index)?);
        self.mutate(holder, &container, |this| match (&container.kind, value) {
            (Kind::Collection(collection), Some(value)) => collection.set(index, value, &this.budget),
            (Kind::Collection(collection), None) => collection.delete(&index, &this.budget).map(drop),
            (Kind::Array(array), Some(value))
                if array.numbers.borrow().is_some() && matches!(*holder.kind, PyExprKind::Name(_)) =>
            {
                array.store(&index, &value, &this.budget)
            }
            _ => Err(unevaluated(target.span, "this assignment")),
        });
        Ok(())
    }

    /// Changes `container`, which `holder` names. If the change fails or is in doubt, the contents are lost.
    pub fn mutate<T>(
        &mut self,
        holder: &PyExpr,
        container: &Value,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<T> {
        let mut root = holder;
        while let PyExprKind::Subscript(inner, _) | PyExprKind::Attribute(inner, _) = &*root.kind {
            root = inner;
        }
        let root = if let PyExprKind::Name(name) = &*root.kind { self.binding(name).cloned() } else { None };
        if let Some(root) = &root {
            self.need(root.statement, self.statement);
        }
        let error = match self.doubt.clone().map_or_else(|| change(self), Err) {
            Ok(result) => return Some(result),
            Err(error) => error,
        };
        // A part of an array is a view of it, so the whole is lost too.
        for value in root.iter().map(|root| &root.value).chain([container]) {
            if let Kind::Array(array) = &value.kind {
                array.numbers.take();
            }
        }
        if let Kind::Collection(collection) = &container.kind {
            collection.lost.get_or_init(|| Rc::new(Unknown::new(error)));
        }
        None
    }

    fn in_doubt(
        &mut self,
        reason: Diagnostic,
        work: impl FnOnce(&mut Self) -> Result<Control>,
    ) -> Result<Control> {
        let outer = self.doubt.clone();
        self.doubt.get_or_insert_with(|| reason.clone());
        let flow = work(self);
        self.doubt = outer;
        Ok(match flow? {
            // A bare `return` is taken for a guard that lets the script go on.
            Control::Next | Control::Return(None) => Control::Next,
            Control::Return(Some(Assigned { value, statement })) => {
                let unknown =
                    Unknown { is_placed: true, is_kernel: value.stands_for_kernel(), ..Unknown::new(reason) };
                Control::Return(Some(Assigned { value: unknown.at(value.span), statement }))
            }
            _ => Control::Doubt(Box::new(reason)),
        })
    }

    fn branch(&mut self, branches: &'a [(PyExpr, Suite)], otherwise: &'a Suite) -> Result<Control> {
        for (index, (condition, body)) in branches.iter().enumerate() {
            let holds = truth(&self.value(condition)?);
            match self.doubt.clone().map_or(holds, Err) {
                Ok(true) => return self.block(body),
                Ok(false) => {}
                Err(reason) => {
                    let mut flow = Control::Next;
                    for body in branches[index..].iter().map(|(_, body)| body).chain([otherwise]) {
                        let next = self.in_doubt(reason.clone(), |this| this.block(body))?;
                        if !matches!(next, Control::Next) && !matches!(flow, Control::Return(_)) {
                            flow = next;
                        }
                    }
                    return Ok(flow);
                }
            }
        }
        self.block(otherwise)
    }

    fn repeat(
        &mut self,
        target: Option<&'a PyExpr>,
        source: &'a PyExpr,
        body: &'a Suite,
        otherwise: &'a Suite,
    ) -> Result<Control> {
        let (start, end) = (self.budget.spent(), self.budget.end_of_loop());
        let mut items = match target {
            Some(_) => iterate(&self.value(source)?, &self.budget).map(Vec::into_iter),
            None => Ok(Vec::new().into_iter()),
        };
        let reason = loop {
            let next = match (&mut items, target, &self.doubt) {
                (_, _, Some(doubt)) => Err(doubt.clone()),
                (Err(error), ..) => Err(error.clone()),
                _ if self.budget.spent() > end => Err(limit(
                    self.statement,
                    format!("this loop runs too long: it may do {} units of work", end - start),
                )),
                (Ok(items), Some(target), _) => {
                    Ok(items.next().map(|item| self.store(target, item)).transpose()?.is_some())
                }
                (Ok(_), None, _) => truth(&self.value(source)?),
            };
            match next {
                Ok(true) => {}
                Ok(false) => return self.block(otherwise),
                Err(reason) => break reason,
            }
            match self.block(body)? {
                Control::Next | Control::Continue => {}
                Control::Break => return Ok(Control::Next),
                Control::Doubt(reason) => break *reason,
                flow @ Control::Return(_) => return Ok(flow),
            }
        };
        let flow = self.in_doubt(reason.clone(), |this| {
            target.map_or(Ok(()), |target| this.store(target, Unknown::new(reason).at(target.span)))?;
            this.block(otherwise)?;
            this.block(body)
        })?;
        Ok(if matches!(flow, Control::Doubt(_)) { Control::Next } else { flow })
    }

    fn with(&mut self, managers: &'a [(PyExpr, Option<PyExpr>)], body: &'a Suite) -> Result<Control> {
        let mut expects_error = false;
        for (manager, target) in managers {
            if let PyExprKind::Call(callee, _) = &*manager.kind {
                expects_error |= matches!(&*callee.kind, PyExprKind::Attribute(_, name) | PyExprKind::Name(name) if *name == *"raises");
            }
            let value = self.value(manager)?;
            target.as_ref().map_or(Ok(()), |target| self.store(target, value))?;
        }
        if expects_error { Ok(self.catching(body)?.unwrap_or(Control::Next)) } else { self.block(body) }
    }

    fn attempt(
        &mut self,
        body: &'a Suite,
        handlers: &'a [Suite],
        otherwise: &'a Suite,
        finally: &'a Suite,
    ) -> Result<Control> {
        let flow = match handlers.first() {
            None => self.block(body)?,
            Some(handler) => match self.catching(body)? {
                Some(Control::Next) => self.block(otherwise)?,
                Some(flow) => flow,
                None => self.block(handler)?,
            },
        };
        self.block(finally).map(|last| if matches!(last, Control::Next) { flow } else { last })
    }

    /// Gives `None` if an exception ends the block. It is shown as a warning, since loopy might not raise it.
    fn catching(&mut self, body: &'a Suite) -> Result<Option<Control>> {
        let outer = std::mem::replace(&mut self.is_catching, true);
        let flow = self.block(body);
        self.is_catching = outer;
        match flow {
            Err(error) if std::mem::take(&mut self.is_raising) => {
                self.notes.push(error.softened().label(self.statement, "caught here"));
                Ok(None)
            }
            flow => flow.map(Some),
        }
    }

    /// Of decorators only `pytest.mark.parametrize` has an effect: its first case gives defaults.
    pub fn closure(&mut self, def: &'a Def, decorators: &'a [PyExpr], span: Span) -> Result<Value> {
        let defaults = def
            .parameters
            .iter()
            .map(|parameter| parameter.default.as_ref().map(|default| self.value(default)).transpose());
        let mut defaults = defaults.collect::<Result<Vec<_>>>()?;
        for decorator in decorators {
            let PyExprKind::Call(callee, arguments) = &*decorator.kind else { continue };
            let (PyExprKind::Attribute(_, name), [names, cases, ..]) = (&*callee.kind, &arguments[..]) else {
                continue;
            };
            if *name != *"parametrize" {
                continue;
            }
            let (names, cases) =
                (self.value(&names.value)?.names().unwrap_or_default(), self.value(&cases.value)?);
            let Some(case) = iterate(&cases, &self.budget).unwrap_or_default().into_iter().next() else {
                continue;
            };
            self.notes.push(Diagnostic::note(
                decorator.span,
                format!("the first case is taken: {}", format::brief(&case)),
            ));
            for (named, value) in
                names.iter().zip(if names.len() == 1 { vec![case] } else { case.items().unwrap_or_default() })
            {
                if let Some(index) = def.parameters.iter().position(|parameter| parameter.name == named.name)
                {
                    defaults[index] = Some(value);
                }
            }
        }
        self.budget.spend(4 * defaults.len(), span)?;
        let closure = Closure {
            def,
            defaults,
            scope: self.scope,
            statement: self.statement,
            was_called: false,
            is_running: false,
        };
        Ok(self.define(Callable::Def(closure), span))
    }
}
