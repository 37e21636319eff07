//! Calls of the functions under `lp.` and `ls.`.

use base::{Cause, Diagnostic, Result, Span, budget};
use ir::kernel::Kernel;
use ir::notation::Match;
use ir::step::{Argument, CallKind, Function, GROUPS, Given, Record, Spanned};

use super::arguments::Arguments;
use super::binding::BoundCall;
use super::evaluator::Evaluator;
use super::kernels::Made;
use super::support::{self, Support};
use super::value::{Kind, Unknown};
use super::{Value, choose, described, foreign, printing, spelling, statistics};

fn functions() -> impl Iterator<Item = &'static Function> {
    GROUPS.iter().flat_map(|(_, functions)| *functions)
}

/// A function by its name alone. `ls.` reaches loopy's functions too.
fn find(module: &str, name: &str) -> Option<&'static Function> {
    functions().find(|function| {
        let own = function.name.strip_suffix(name).and_then(|rest| rest.strip_suffix('.'));
        own.is_some_and(|own| own == module || own == "lp")
    })
}

/// A function by its whole name.
pub fn named(name: &str) -> Option<&'static Function> {
    functions().find(|function| function.name == name)
}

pub fn record(record: Record, span: Span) -> Value {
    Value::object(bare(record.invocation().name()), record, span)
}

fn bare(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, bare)| bare)
}

/// Whether loopy has this name.
pub fn knows(name: &str) -> bool {
    find("lp", name).is_some() || support::of(name).is_some() || described().any(|it| it.is("lp", name))
}

pub fn is_step(name: &str) -> bool {
    find("ls", name).is_some_and(|function| matches!(function.kind, CallKind::Step(_)))
}

impl Evaluator<'_> {
    pub fn call_loopy(
        &mut self,
        module: &str,
        name: &str,
        callee: Span,
        arguments: Arguments,
    ) -> Result<Value> {
        let span = arguments.span;
        if choose::NAME.split_once('.') == Some((module, name)) {
            return choose::call(&arguments).or_else(|error| self.fail(error, false, Vec::new(), span));
        }
        if let Some(function) = foreign::FUNCTIONS.iter().find(|it| it.is(module, name)) {
            let result = self
                .budget
                .count_reading(span)
                .and_then(|()| self.extensions(span))
                .and_then(|it| (it.foreign)(self, function.name, &arguments));
            return result.or_else(|error| self.fail(error.or_at(span), true, Vec::new(), span));
        }
        if statistics::has(name) {
            return self.count(name, &arguments);
        }
        let function = find(module, name);
        let support = if function.is_none() { support::of(name) } else { None };
        match support {
            Some(Support::Consumes) => return self.consume(name, &arguments),
            Some(Support::Ignored) => return Ok(Value::object("a setting that loopscope ignores", (), span)),
            Some(Support::Spelling) => return spelling::spell(name, &arguments),
            Some(Support::Reflects) => return self.reflect_on_kernel(name, &arguments),
            _ => {}
        }
        let is_step = function.is_none_or(|function| matches!(function.kind, CallKind::Step(_)));
        let steps: Vec<usize> = arguments.all().flat_map(Value::steps).collect();
        // The first failure in a chain of steps is the one to report.
        let failed =
            arguments.all().filter(|value| value.stands_for_kernel()).find_map(|value| value.known().err());
        let result = match (failed, function) {
            (Some(error), _) => Err(error),
            (None, Some(function)) => self.call_library(function, &arguments),
            (None, None) => Err(lacking(module, name, support, callee)),
        };
        let is_kernel = is_step && (function.is_some() || arguments.all().any(Value::stands_for_kernel));
        result.or_else(|error| self.fail(error.or_at(span), is_kernel, steps, span))
    }

    fn call_library(&mut self, function: &'static Function, arguments: &Arguments) -> Result<Value> {
        let (call, span) = (BoundCall::new(function, arguments)?, arguments.span);
        let (kernels, given) = (call.kernels()?, |name: &str| call.given(name));
        budget::part(|| {
            budget::check()?;
            match function.kind {
                CallKind::Step(bind) => {
                    let (step, callees) = (bind(&given)?, callees_meant(&kernels, &given));
                    if callees.is_empty() {
                        let made = self.take_step(step, function.name, arguments, kernels)?;
                        return Ok(Kind::Kernel(made).at(span));
                    }
                    let mut made = kernels[0].value.clone();
                    for callee in callees {
                        let part = Spanned::new(Made { callee: Some(callee), ..made }, kernels.span);
                        made = self.take_step(step.clone(), function.name, arguments, vec![part].into())?;
                    }
                    Ok(Kind::Kernel(Made { callee: None, ..made }).at(span))
                }
                CallKind::Query(bind) => {
                    let made =
                        kernels.first().ok_or_else(|| Diagnostic::internal("a query takes no kernel"))?;
                    let (answer, notes) = bind(&given)?.ask(made.kernel(), span)?;
                    self.read(made.step);
                    self.notes.extend(notes);
                    Value::answer(&answer, span)
                }
                CallKind::Record(bind) => Ok(record(bind(&given, span)?, span)),
            }
        })
    }

    fn reflect_on_kernel(&mut self, name: &str, arguments: &Arguments) -> Result<Value> {
        let steps: Vec<usize> = arguments.all().flat_map(Value::steps).collect();
        let is_step = name == "map_instructions";
        steps.iter().filter(|_| !is_step).for_each(|step| self.read(*step));
        match self.reflect(None, name, arguments) {
            Err(error) if !self.is_raising => {
                self.fail(error.or_at(arguments.span), is_step, steps, arguments.span)
            }
            result => result,
        }
    }

    /// The result of a call that failed, unless a `try` is there to catch the failure.
    pub fn fail(
        &mut self,
        error: Diagnostic,
        is_kernel: bool,
        steps: Vec<usize>,
        span: Span,
    ) -> Result<Value> {
        if is_kernel && self.doubt.is_none() {
            if self.is_catching && error.cause == Cause::Script {
                self.is_raising = true;
                return Err(error);
            }
            self.budget.spend(self.faults.len(), span)?;
            if !self.faults.contains(&error) {
                self.faults.push(error.clone());
            }
        }
        Ok(Unknown { error, is_placed: true, is_kernel, steps }.at(span))
    }

    fn consume(&mut self, name: &str, arguments: &Arguments) -> Result<Value> {
        arguments.all().flat_map(Value::steps).for_each(|step| self.read(step));
        let mut kernels = arguments.all().filter(|value| value.stands_for_kernel());
        let shown = match name {
            "auto_test_vs_ref" => arguments.keyword("test_prog").or(kernels.last()),
            "generate_code" | "generate_code_v2" | "generate_body" | "generate_header" => kernels.next(),
            _ => None,
        };
        shown.into_iter().for_each(|kernel| self.show(kernel, arguments.span));
        if name == "auto_test_vs_ref"
            && let Some(step) = arguments.all().flat_map(Value::steps).last()
            && let Some(Ok(entries)) = arguments.optional(5, "parameters").map(Value::entries)
        {
            let named: Vec<_> =
                entries.into_iter().filter_map(|(key, value)| Some((key.name().ok()?, value))).collect();
            self.launch(step, &named, arguments.span);
        }
        Ok(printing::generated(name, shown, arguments.span))
    }
}

/// The callees in which a step's match finds statements, if it finds none in the kernel that is launched.
fn callees_meant(kernels: &[Spanned<Made>], given: &Given) -> Vec<usize> {
    let [made] = kernels else { return Vec::new() };
    let mut patterns = ["within", "insn_match"]
        .into_iter()
        .filter(|_| made.callee.is_none() && !made.unit.callees.is_empty());
    let Some(pattern) = patterns.find_map(|name| Match::read(&given(name)).ok()) else { return Vec::new() };
    let finds = |kernel: &Kernel| !pattern.accepted(kernel).is_empty();
    (0..made.unit.callees.len()).filter(|&at| !finds(&made.unit) && finds(&made.unit.callees[at])).collect()
}

fn lacking(module: &str, name: &str, support: Option<Support>, span: Span) -> Diagnostic {
    match support {
        Some(Support::Lacks(reason)) => {
            Diagnostic::error(span, format!("loopscope does not have loopy's `{name}`")).hint(reason)
        }
        Some(Support::Class) => Diagnostic::error(span, format!("a script cannot make a `{name}` itself"))
            .hint("the class serves only in `isinstance`, `except` and annotations"),
        _ if find("ls", name).is_some() || described().any(|it| it.is("ls", name)) => {
            Diagnostic::error(span, format!("`{name}` is not loopy's")).hint(format!("write `ls.{name}`"))
        }
        _ => {
            let ours =
                functions().map(|function| function.name).chain(described().map(|it| it.name)).map(bare);
            let error = Diagnostic::unknown(span, "function", name, ours.chain(support::names()));
            error.with(|it| it.message = it.message.replace(" `", &format!(" `{module}.")))
        }
    }
}
