//! The state of a running script: its variables, its functions and the kernels that it has made.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::Dtype;
use ir::notation::Named;

use super::arguments::{Arguments, ParameterList};
use super::budget::{Budget, EXPRESSION, MAX_DEPTH, limit};
use super::choose::Pick;
use super::derived::Modules;
use super::extensions::Extensions;
use super::journal::Recorder;
use super::kernels::{KernelRun, Tracked};
use super::printing::Output;
use super::statement::Control;
use super::value::{Kind, Unknown};
use super::{Value, builtins, library, modules};
use crate::python::ast::{Def, Suite};

pub struct Evaluator<'a> {
    pub budget: Budget,
    /// The module's scope comes first. They are kept to the end, since a function may refer to any of them.
    pub scopes: Vec<Scope>,
    pub scope: usize,
    functions: Vec<Callable<'a>>,
    /// The modules of `from … import *`.
    pub starred: Vec<&'a str>,
    pub structs: Vec<Dtype>,
    pub steps: Vec<Tracked>,
    pub launches: Vec<KernelRun>,
    /// The kernel that was last run or printed, unless `knl` has been assigned since.
    pub shown: Option<Assigned>,
    pub choices: BTreeMap<Span, Vec<Span>>,
    pub picks: &'a [Pick],
    pub recorder: Recorder<'a>,
    pub modules: &'a Modules,
    pub extensions: Option<&'static Extensions>,
    pub lacks_extensions: bool,
    /// Calls of the library that failed, whether or not their results were used.
    pub faults: Vec<Diagnostic>,
    pub notes: Vec<Diagnostic>,
    pub output: Output,
    /// The statement that is running.
    pub statement: Span,
    /// For each statement, those that it has taken values from or been run by.
    pub needs: BTreeMap<Span, BTreeSet<Span>>,
    /// Set while we run code that the real script might not. What it assigns becomes unknown for this reason.
    pub doubt: Option<Diagnostic>,
    /// Inside a `try`, where a failed step raises an exception and does not become an unknown.
    pub is_catching: bool,
    /// The error that is on its way up is an exception, not the failure of one expression.
    pub is_raising: bool,
    depth: usize,
}

#[derive(Default)]
pub struct Scope {
    names: BTreeMap<Name, Assigned>,
    parent: Option<usize>,
    /// The names declared `global` or `nonlocal`.
    pub outer: Vec<Name>,
    /// The last kernel that was assigned to `knl`.
    named: Option<Assigned>,
    /// The last kernel that was assigned to any name, or that a function left behind.
    last: Option<Assigned>,
}

#[derive(Clone)]
pub struct Assigned {
    pub value: Value,
    pub statement: Span,
}

#[derive(Clone)]
pub enum Callable<'a> {
    Def(Closure<'a>),
    Partial(Value, Arguments),
}

#[derive(Clone)]
pub struct Closure<'a> {
    pub def: &'a Def,
    /// One for each parameter.
    pub defaults: Vec<Option<Value>>,
    pub scope: usize,
    pub statement: Span,
    pub was_called: bool,
    pub is_running: bool,
}

impl Scope {
    pub fn subject(&self) -> Option<&Assigned> {
        self.named.as_ref().or(self.last.as_ref())
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(modules: &'a Modules, extensions: Option<&'static Extensions>) -> Self {
        Self {
            budget: Budget::default(),
            scopes: vec![Scope::default()],
            scope: 0,
            functions: Vec::new(),
            starred: Vec::new(),
            structs: Vec::new(),
            steps: Vec::new(),
            launches: Vec::new(),
            shown: None,
            choices: BTreeMap::new(),
            picks: &[],
            recorder: Recorder::default(),
            modules,
            extensions,
            lacks_extensions: false,
            faults: Vec::new(),
            notes: Vec::new(),
            output: Output::default(),
            statement: Span::NONE,
            needs: BTreeMap::new(),
            doubt: None,
            is_catching: false,
            is_raising: false,
            depth: 0,
        }
    }

    /// Runs the module and then, if it has no `knl`, a function that it defines and never calls.
    pub fn run(&mut self, module: &'a Suite) -> Result<()> {
        for statement in module {
            let Control::Next = self.block(std::slice::from_ref(statement))? else { break };
            self.recorder.end_statement();
        }
        if self.scopes[0].named.is_some() {
            return Ok(());
        }
        let mut idle = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            if let Callable::Def(closure @ Closure { scope: 0, was_called: false, .. }) = function {
                let is_entry = closure.def.name.starts_with("test") || closure.def.name == *"main";
                idle.extend((is_entry || self.scopes[0].last.is_none()).then_some((is_entry, index)));
            }
        }
        idle.order_by(Ord::cmp);
        let before = self.scopes[0].last.take();
        while let Some((_, index)) = idle.pop().filter(|_| self.scopes[0].last.is_none()) {
            self.enter(index)?;
        }
        self.scopes[0].last = self.scopes[0].last.take().or(before);
        Ok(())
    }

    /// Calls a function with an unknown for each argument that has no default.
    fn enter(&mut self, index: usize) -> Result<()> {
        let Callable::Def(closure) = &self.functions[index] else { return Ok(()) };
        let mut arguments = Arguments::new(Vec::new(), closure.statement);
        for (parameter, _) in closure
            .def
            .parameters
            .iter()
            .zip(&closure.defaults)
            .filter(|(parameter, default)| parameter.stars == 0 && default.is_none())
        {
            let error = Diagnostic::error(
                parameter.span,
                format!("`{}` has no value, since nothing calls `{}`", parameter.name, closure.def.name),
            );
            let value = Unknown::new(error.hint("give the parameter a default, or call the function"))
                .at(parameter.span);
            arguments.keywords.push((Named { name: parameter.name, span: parameter.span }, value));
        }
        self.statement = closure.statement;
        self.call_function(index, arguments).map(drop)
    }

    /// Runs `work` one level deeper, which is where depth and most work are counted.
    pub fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.spend(EXPRESSION, span)?;
        if self.depth == MAX_DEPTH {
            return Err(limit(span, format!("calls and expressions are nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Runs `work` in a new scope inside `parent`.
    pub fn scoped<T>(&mut self, parent: Option<usize>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope { parent, ..Scope::default() });
        let outer = std::mem::replace(&mut self.scope, self.scopes.len() - 1);
        let result = work(self);
        self.scope = outer;
        result
    }

    pub fn need(&mut self, statement: Span, source: Span) {
        self.needs.entry(statement).or_default().insert(source);
    }

    fn visible(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |scope| self.scopes[*scope].parent)
    }

    pub fn binding(&self, name: &str) -> Option<&Assigned> {
        self.visible(self.scope).find_map(|scope| self.scopes[scope].names.get(name))
    }

    pub fn look_up(&mut self, name: &str, span: Span) -> Result<Value> {
        if let Some(Assigned { value, statement }) = self.binding(name).cloned() {
            self.need(self.statement, statement);
            return Ok(value);
        }
        if let Some(module) = self.starred.iter().rev().find(|module| modules::exports(module, name)) {
            return Ok(modules::resolve(&format!("{module}.{name}"), span));
        }
        match name {
            "__name__" => Ok(Value::string("__main__", span)),
            "Ellipsis" => Ok(Kind::Ellipsis.at(span)),
            _ if builtins::is_builtin(name)
                || modules::ALIASES.iter().any(|(full, alias)| name == *full || name == *alias) =>
            {
                Ok(modules::resolve(name, span))
            }
            _ => {
                let own = self.visible(self.scope).flat_map(|scope| self.scopes[scope].names.keys());
                let known: Vec<&str> = own.map(Name::as_str).chain(["lp", "np", "ls"]).collect();
                self.budget.spend(
                    known
                        .iter()
                        .map(|other| other.len().saturating_mul(name.len()) / 8 + 1)
                        .fold(0, usize::saturating_add),
                    span,
                )?;
                let error = Diagnostic::unknown(span, "variable", name, known).with(|it| it.hint = None);
                Err(if library::knows(name) { error.hint(format!("write `lp.{name}`")) } else { error })
            }
        }
    }

    /// `locals()` or `globals()`.
    pub fn variables(&mut self, global: bool, span: Span) -> Value {
        let names = self.scopes[if global { 0 } else { self.scope }].names.clone();
        names.values().for_each(|binding| self.need(self.statement, binding.statement));
        Value::dict(
            names.into_iter().map(|(name, binding)| (Value::string(&name, span), binding.value)).collect(),
            span,
        )
    }

    /// Binds a name, and notes whether this makes a new subject.
    pub fn assign(&mut self, name: &Name, mut value: Value, span: Span) {
        let is_outer = self.scopes[self.scope].outer.contains(name);
        let owner =
            self.visible(self.scope).skip(1).find(|scope| self.scopes[*scope].names.contains_key(name));
        let scope = &mut self.scopes[if is_outer { owner.unwrap_or(0) } else { self.scope }];
        let old = scope.names.get(name).map(|old| old.value.clone()).filter(Value::stands_for_kernel);
        if let Some(doubt) = &self.doubt {
            let error = doubt.clone().label(span, "so it is not known what is assigned here");
            let steps = old.as_ref().map_or(Vec::new(), Value::steps);
            value = Unknown { error, is_placed: true, is_kernel: value.stands_for_kernel(), steps }.at(span);
        }
        // An unknown is taken for a kernel if it replaces the kernel that it was made from, or is the first `knl`.
        if let Some(unknown) = value.as_unknown().filter(|unknown| !unknown.is_kernel)
            && (old.is_some() && !unknown.steps.is_empty()
                || *name == *"knl" && scope.subject().is_none() && self.shown.is_none())
        {
            let error = unknown.needed_at(value.span);
            value = Unknown { error, is_kernel: true, is_placed: true, ..Rc::unwrap_or_clone(unknown) }
                .at(value.span);
        }
        let binding = Assigned { value, statement: self.statement };
        if binding.value.stands_for_kernel() {
            scope.last = Some(binding.clone());
            if *name == *"knl" {
                scope.named = Some(binding.clone());
            }
        }
        scope.names.insert(*name, binding.clone());
        if binding.value.stands_for_kernel() {
            self.follow(Named { name: *name, span }, old.as_ref(), &binding);
        }
    }

    pub fn define(&mut self, function: Callable<'a>, span: Span) -> Value {
        self.functions.push(function);
        Kind::Function(self.functions.len() - 1).at(span)
    }

    pub fn call_function(&mut self, index: usize, mut arguments: Arguments) -> Result<Value> {
        let span = arguments.span;
        let closure = match self.functions[index].clone() {
            Callable::Def(closure) => closure,
            Callable::Partial(function, mut fixed) => {
                fixed.keywords.retain(|(key, _)| arguments.keyword(&key.name).is_none());
                arguments.positional.splice(0..0, fixed.positional);
                arguments.keywords.extend(fixed.keywords);
                self.budget.spend(2 * arguments.all().count(), span)?;
                return self.nested(span, |this| this.call(&function, arguments));
            }
        };
        // In doubt both branches of every `if` run, so recursion would never end.
        if let Some(doubt) = self.doubt.as_ref().filter(|_| closure.is_running) {
            return Err(doubt.clone());
        }
        let names = self.bind(&closure, &arguments)?;
        self.mark(index, true);
        let (flow, subject) = self.scoped(Some(closure.scope), |this| {
            this.scopes[this.scope].names = names;
            let caller = std::mem::replace(&mut this.statement, closure.statement);
            let flow = this.nested(span, |this| this.block(&closure.def.body));
            this.statement = caller;
            (flow, this.scopes[this.scope].subject().cloned())
        });
        self.mark(index, closure.is_running);
        let result = match flow? {
            Control::Return(Some(result)) => result,
            _ => Assigned { value: Kind::None.at(span), statement: closure.statement },
        };
        self.need(self.statement, result.statement);
        if let Some(left) = Some(result.clone())
            .filter(|result| result.value.stands_for_kernel())
            .or(subject)
            .filter(|_| self.doubt.is_none())
        {
            self.need(left.statement, self.statement);
            self.scopes[self.scope].last = Some(left);
        }
        Ok(result.value)
    }

    fn mark(&mut self, index: usize, is_running: bool) {
        if let Callable::Def(closure) = &mut self.functions[index] {
            (closure.was_called, closure.is_running) = (true, is_running);
        }
    }

    fn bind(&self, closure: &Closure, arguments: &Arguments) -> Result<BTreeMap<Name, Assigned>> {
        let Def { name, parameters, .. } = closure.def;
        self.budget.spend(parameters.len() * (4 + arguments.keywords.len()), arguments.span)?;
        let signature = ParameterList {
            function: name,
            parameters: parameters
                .iter()
                .map(|parameter| (parameter.name.as_str(), parameter.stars))
                .collect(),
        };
        let bound = signature.bind(arguments)?;
        let keywords = bound.keywords_as_dict(arguments.span);
        let mut names = BTreeMap::new();
        for ((parameter, given), default) in parameters.iter().zip(bound.values).zip(&closure.defaults) {
            let value = match given.or_else(|| default.clone()) {
                Some(value) => value,
                None if parameter.stars > 0 => keywords.clone(),
                None => return Err(signature.missing(&parameter.name, arguments.span)),
            };
            names.insert(parameter.name, Assigned { value, statement: self.statement });
        }
        Ok(names)
    }
}
