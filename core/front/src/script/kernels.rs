//! Kernels as values: their attributes, their methods and the steps that made them.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use base::{Diagnostic, Name, Result, Span, budget};
use ir::kernel::{Dtype, Kernel};
use ir::notation::Named;
use ir::rewrite::inline::reaches;
use ir::step::{Applied, Declared, Spanned, Step, StepInput, WithEntrypoints, WithKernel};

use super::arguments::Arguments;
use super::budget::{MAX_STEPS, limit};
use super::collection::Collection;
use super::evaluator::Evaluator;
use super::subject::Fate;
use super::value::{Kind, Unknown, unevaluated};
use super::{StepRecord, Value, format};
use crate::python::ast::Class;

/// The result of a step, or one of the callees in it.
#[derive(Clone, Debug)]
pub struct Made {
    pub step: usize,
    pub unit: Arc<Kernel>,
    /// An index into the unit's callees.
    pub callee: Option<usize>,
    /// loopy would have it as a `LoopKernel`, and not as a `TranslationUnit`.
    pub is_part: bool,
}

/// A step of any kernel, be it the subject or not.
pub struct Tracked {
    pub record: StepRecord,
    pub reports: Vec<Diagnostic>,
    pub statement: Span,
    /// The first name that its kernel was assigned to.
    pub name: Option<Named>,
    pub usage: Fate,
}

/// A call that runs a kernel, with the arguments that it names.
pub struct KernelRun {
    pub step: usize,
    pub arguments: Vec<(Name, Value)>,
}

impl Value {
    pub(super) fn stands_for_kernel(&self) -> bool {
        matches!(&self.kind, Kind::Kernel(_))
            || matches!(&self.kind, Kind::Unknown(unknown) if unknown.is_kernel)
    }

    /// The steps of the kernels that it is, that went into it, or that are among its first items.
    pub(super) fn steps(&self) -> Vec<usize> {
        const LOOKED_AT: usize = 16;
        let own = |value: &Value| match &value.kind {
            Kind::Kernel(made) => vec![made.step],
            Kind::Unknown(unknown) => unknown.steps.iter().take(LOOKED_AT).copied().collect(),
            _ => Vec::new(),
        };
        match &self.kind {
            Kind::Collection(collection) => {
                collection.items.borrow().iter().take(LOOKED_AT).flat_map(own).collect()
            }
            Kind::Method(receiver, _) => own(receiver),
            _ => own(self),
        }
    }
}

impl Made {
    pub fn kernel(&self) -> &Kernel {
        self.callee.map_or(&self.unit, |index| &self.unit.callees[index])
    }

    /// `unit["name"]`.
    pub fn select(&self, name: &Value) -> Result<Value> {
        let Named { name, span } = name.name()?;
        let callee = self.unit.callees.iter().position(|callee| callee.name == name);
        if callee.is_none() && self.unit.name != name {
            let known = [&*self.unit].into_iter().chain(&self.unit.callees).map(|kernel| &kernel.name);
            let error = Diagnostic::unknown(span, "kernel", &name, known);
            return Ok(Unknown { error, is_placed: true, is_kernel: true, steps: vec![self.step] }.at(span));
        }
        Ok(Kind::Kernel(Made { callee, is_part: true, ..self.clone() }).at(span))
    }

    /// The attributes that most scripts use. The extensions have the others.
    pub fn attribute(&self, name: &Name, span: Span) -> Option<Value> {
        let part = |callee| Kind::Kernel(Made { callee, is_part: true, ..self.clone() }).at(span);
        Some(match name.as_str() {
            "default_entrypoint" | "subkernel" => part(self.callee),
            "name" => Value::string(&self.kernel().name, span),
            "index_dtype" => {
                let mut sizes = self.kernel().variables.iter().filter(|variable| variable.has_default_type);
                Kind::Dtype(sizes.find_map(|size| size.dtype.clone()).unwrap_or(Dtype::I32)).at(span)
            }
            "callables_table" => {
                let callees =
                    self.unit.callees.iter().enumerate().map(|(at, callee)| (callee.name, Some(at)));
                let all = [(self.unit.name, None)].into_iter().chain(callees);
                Value::dict(
                    all.map(|(name, callee)| (Value::string(&name, span), part(callee))).collect(),
                    span,
                )
            }
            "copy" | "with_kernel" | "with_entrypoints" | "executor" | "all_inames" | "tagged"
            | "without_tags" | "stringify" => {
                Kind::Method(Rc::new(Kind::Kernel(self.clone()).at(span)), *name).at(span)
            }
            _ => return None,
        })
    }
}

/// Whether this keyword of `copy` replaces something that a kernel does not hold here.
pub fn has_no_effect(key: &str) -> bool {
    let all = "target options silenced_warnings entrypoints tags state linearization applied_iname_rewrites preambles \
               preamble_generators";
    all.split(' ').any(|known| known == key)
}

/// The result of a call that only consumes a kernel.
pub fn consumed(span: Span, what: &str) -> Value {
    Unknown::new(unevaluated(span, format_args!("the result of {what}"))).at(span)
}

impl Evaluator<'_> {
    /// Applies a step to `kernels` and records it. `function` is the name by which it was called.
    pub fn take_step(
        &mut self,
        step: Step,
        function: &'static str,
        arguments: &Arguments,
        kernels: Spanned<Vec<Spanned<Made>>>,
    ) -> Result<Made> {
        let span = arguments.span;
        if self.steps.len() == MAX_STEPS {
            return Err(limit(span, format!("the script has more than {MAX_STEPS} steps")));
        }
        let mut parents: Vec<usize> = Vec::new();
        let input = |made: &Spanned<Made>| {
            let parent = parents.iter().position(|&step| step == made.step).unwrap_or_else(|| {
                parents.push(made.step);
                parents.len() - 1
            });
            StepInput { parent, callee: made.callee.map(|_| made.kernel().name), span: made.span }
        };
        let step = step.on(Spanned::new(kernels.iter().map(input).collect(), kernels.span));
        let wholes: Vec<&Kernel> = parents.iter().map(|&parent| &*self.steps[parent].record.kernel).collect();
        let Applied { kernel, intent, notes } = self.recorder.apply(|| step.apply(&wholes, span))?;
        budget::keep(kernel.weight());
        budget::check()?;

        let (unit, title) = (Arc::new(kernel), title(function, arguments));
        self.steps.push(Tracked {
            record: StepRecord { step, function, span, title, parents, intent, kernel: unit.clone() },
            reports: notes,
            statement: self.statement,
            name: None,
            usage: Fate::None,
        });
        let (callee, is_part) =
            if let [only] = &kernels[..] { (only.callee, only.is_part) } else { (None, false) };
        Ok(Made { step: self.steps.len() - 1, unit, callee, is_part })
    }

    /// These steps and all that led to them.
    pub fn ancestry(&self, steps: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(steps));
        while let Some(step) = pending.pop() {
            if found.insert(step) {
                pending.extend(&self.steps[step].record.parents);
            }
        }
        found
    }

    pub fn launch(&mut self, step: usize, keywords: &[(Named, Value)], span: Span) -> Value {
        let arguments = keywords.iter().map(|(key, value)| (key.name, value.clone())).collect();
        self.launches.push(KernelRun { step, arguments });
        consumed(span, "running a kernel")
    }

    pub fn call_kernel_method(&mut self, made: &Made, name: &str, arguments: &Arguments) -> Result<Value> {
        let span = arguments.span;
        let result = match name {
            "all_inames" => {
                let names = made.kernel().inames.iter().map(|iname| Value::string(&iname.name, span));
                return Ok(Collection::new(Class::Set, names.collect(), Vec::new()).at(span));
            }
            "with_kernel" => {
                budget::part(|| budget::check().and_then(|()| self.with_kernel(made, arguments)))
            }
            "with_entrypoints" => self.with_entrypoints(made, arguments),
            "executor" => match arguments.optional(1, "entrypoint") {
                Some(entry) => self.with_entrypoints(made, &Arguments::new(vec![entry.clone()], span)),
                None => Ok(made.clone()),
            },
            // A kernel prints as its text does.
            "tagged" | "without_tags" | "stringify" => Ok(made.clone()),
            "copy" if arguments.keywords.iter().all(|(key, _)| has_no_effect(&key.name)) => Ok(made.clone()),
            "copy" => self
                .reflect(Some(&Kind::Kernel(made.clone()).at(span)), name, arguments)
                .and_then(|it| it.kernel().cloned()),
            _ => return self.reflect(Some(&Kind::Kernel(made.clone()).at(span)), name, arguments),
        };
        match result {
            Ok(made) => Ok(Kind::Kernel(made).at(span)),
            Err(error) => {
                let steps = arguments.all().flat_map(Value::steps).chain([made.step]).collect();
                self.fail(error.or_at(span), true, steps, span)
            }
        }
    }

    fn with_kernel(&mut self, unit: &Made, arguments: &Arguments) -> Result<Made> {
        let part = arguments.get(0)?.kernel()?;
        let mut kernels = [&*part.unit].into_iter().chain(&part.unit.callees);
        if kernels.any(|it| it.name == unit.unit.name) && self.ancestry([part.step]).contains(&unit.step) {
            return Ok(Made { callee: None, is_part: false, ..part.clone() });
        }
        let kernels = vec![Made { callee: None, ..unit.clone() }.into(), part.clone().into()];
        self.take_step(WithKernel::new().into(), WithKernel::NAME, arguments, kernels.into())
    }

    /// `unit["name"]`. A kernel that the unit never calls becomes the one that is launched. As a callee it would have no
    /// bearing on any output, so every step on it would preserve them.
    pub fn select(&mut self, unit: &Made, name: &Value, span: Span) -> Result<Value> {
        let part = unit.select(name)?;
        let is_idle = |it: &Made| {
            it.callee.is_some() && !it.kernel().is_function && !reaches(&it.unit, &it.kernel().name)
        };
        if !part.kernel().is_ok_and(is_idle) {
            return Ok(part);
        }
        let entry = self.with_entrypoints(unit, &Arguments::new(vec![name.clone()], span))?;
        self.read(entry.step);
        Ok(Kind::Kernel(Made { is_part: true, ..entry }).at(span))
    }

    /// Of several, the one that is launched already stays so.
    fn with_entrypoints(&mut self, made: &Made, arguments: &Arguments) -> Result<Made> {
        let (unit, names) = (
            Made { callee: None, is_part: false, ..made.clone() },
            arguments.required(0, "entrypoints")?.names()?,
        );
        match names.first().filter(|_| names.iter().all(|named| named.name != unit.unit.name)) {
            Some(entry) => {
                let step = WithEntrypoints::new(*entry).into();
                self.take_step(step, WithEntrypoints::NAME, arguments, vec![unit.into()].into())
            }
            None => Ok(unit),
        }
    }
}

pub fn title(function: &str, arguments: &Arguments) -> String {
    const SHOWN: usize = 12;
    let is_subject = |index: usize, value: &Value| index == 0 && matches!(value.kind, Kind::Kernel(_));
    let positional =
        arguments.positional.iter().enumerate().filter(|(index, value)| !is_subject(*index, value));
    let keywords = arguments.keywords.iter().filter(|(_, value)| !matches!(value.kind, Kind::Kernel(_)));
    let shown = positional
        .map(|(_, value)| format::brief(value))
        .chain(keywords.map(|(key, value)| format!("{}={}", key.name, format::brief(value))));
    format!("{}({})", function.trim_start_matches("lp."), shown.take(SHOWN).collect::<Vec<_>>().join(", "))
}
