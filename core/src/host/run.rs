//! One step of a script, with sizes and inputs.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result};
use codegen::Workload;
use interpret::{Inputs, ItemOrder, Setup, arguments, is_output};
use ir::data::{Array, Arrays, Placement};
use ir::kernel::{BinaryOp, Dtype, Variable};
use ir::schedule::Scheduled;
use ir::typed::{Math, TermKind};

use super::request::{Request, check_names, gather, offered_type};
use super::sizes::{RunSizes, Scales, Weighed, settable};
use super::standard::Standard;
use crate::Document;

#[derive(Clone)]
pub struct Run {
    pub(super) document: Document,
    pub(super) step: usize,
    pub(super) seed: u64,
    pub(super) setup: Setup,
    /// What it is compared with, if that is not its own script's baseline.
    pub(super) standard: Option<Rc<Standard>>,
    /// Nobody gave it a size or an input.
    pub(super) is_free: bool,
    cost: u64,
    /// What [`Run::watch_briefly`] found, which both its warnings and its check ask for.
    pub(super) watched: OnceCell<Result<Option<Vec<Diagnostic>>>>,
}

impl Run {
    /// About as many operations as the reference does in a second.
    pub(crate) const QUICK: u64 = 20_000_000;
    /// More than anyone waits for unless they ask to.
    pub(crate) const SLOW: u64 = 30 * Self::QUICK;

    /// Prepares a step, by default the last. Arguments that are not `given` are made from the seed.
    /// A step that is proved to leave an array has no run.
    pub fn new(document: &Document, step: Option<usize>, request: &Request, given: Arrays) -> Result<Run> {
        let types: Vec<(Name, Dtype)> =
            given.iter().map(|(name, array)| (Name::new(name), offered_type(array))).collect();
        let document = document.with_types(&types);
        let step = step.map_or_else(|| document.last_step(), Ok)?;
        let scheduled = document.scheduled(step)?;
        if let Some(error) = document.check_bounds(step)?.into_iter().find(Diagnostic::is_error) {
            return Err(error);
        }
        check_names(&document, &scheduled, request.params.keys().chain(given.keys()))?;
        let (settled, lengths, given) = gather(&document, &scheduled, request, given)?;
        let is_free = settled.is_empty() && given.is_empty();
        let Weighed { values, cost } =
            Scales { document: &document, step, scheduled: &scheduled }.complete(&settled, &lengths);
        let (setup, seed) = (Setup::new(scheduled, values, given, request.seed)?, request.seed);
        let run =
            Run { document, step, seed, setup, standard: None, is_free, cost, watched: OnceCell::new() };
        run.check_strides()?;
        Ok(run)
    }

    /// A proof takes the caller's word that a stride which is an argument keeps an output's elements apart.
    fn check_strides(&self) -> Result<()> {
        let kernel = &self.scheduled().kernel;
        for output in arguments(kernel).filter(|variable| is_output(kernel, variable)) {
            if self.placement(output)?.overlaps() && self.known_change().is_none() {
                let message =
                    format!("with this run's strides, elements of `{}` share an address", output.name);
                return Err(Diagnostic::error(output.span, message)
                    .hint("give each stride at least the span of the axes inside it"));
            }
        }
        Ok(())
    }

    /// The same run, in which the interpreter gives up well past `cost` operations. An estimate of the cost
    /// cannot know the loops that data bound.
    pub(super) fn expected_within(&self, cost: u64) -> Run {
        self.with(Setup { fuel: cost.saturating_mul(4), ..self.setup.clone() })
    }

    /// The script, with the types that it leaves open taken from the given inputs.
    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub fn step(&self) -> usize {
        self.step
    }

    pub fn sizes(&self) -> RunSizes {
        settable(self.scheduled()).filter_map(|name| Some((name.to_string(), self.value(&name)?))).collect()
    }

    /// Every argument of the scheduled kernel as the run begins: arrays, outputs too, and scalars, `a.len0` too.
    pub fn inputs(&self) -> &Arrays {
        &self.setup.inputs
    }

    /// The arguments that the kernel writes.
    pub fn output_names(&self) -> Vec<String> {
        let kernel = &self.scheduled().kernel;
        arguments(kernel)
            .filter(|variable| is_output(kernel, variable))
            .map(|variable| variable.name.to_string())
            .collect()
    }

    pub(crate) fn scheduled(&self) -> &Arc<Scheduled> {
        &self.setup.scheduled
    }

    /// The value of an integer argument.
    pub(crate) fn value(&self, name: &Name) -> Option<i64> {
        self.setup.value(name)
    }

    pub(crate) fn placement(&self, variable: &Variable) -> Result<Placement> {
        Placement::of(variable, &|name| self.value(name))
    }

    /// Runs this step in the interpreter, in its declared types, and gives the arguments that it writes.
    pub fn interpret(&self) -> Result<Arrays> {
        self.setup.interpret(ItemOrder::Forwards)
    }

    /// An estimate of the operations that the reference takes.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// The same run at smaller sizes, with seeded inputs: at a cost of at most `budget`, or else as cheap as the
    /// assumptions allow. `None` if no sizes are cheaper.
    pub fn smaller(&self, budget: u64) -> Option<Run> {
        let scheduled = self.scheduled();
        let full = Weighed { values: self.setup.values.clone(), cost: self.cost };
        let Weighed { values, cost } =
            Scales { document: &self.document, step: self.step, scheduled }.reduce(&full, budget)?;
        // An integer may index an array that has now shrunk, so only other scalars keep their values.
        let is_kept = |(_, array): &(&String, &Array)| array.shape.is_empty() && array.as_integer().is_none();
        let kept =
            self.setup.scalars.iter().filter(is_kept).map(|(name, array)| (name.clone(), array.clone()));
        Some(Run { cost, ..self.with(Setup::new(scheduled.clone(), values, kept.gather(), self.seed).ok()?) })
    }

    /// The same run on small whole numbers, whose sums are exact in any order, so that a dropped term shows.
    /// `None` if it would tell nothing new.
    pub fn on_whole_numbers(&self) -> Option<Run> {
        let scheduled = self.scheduled();
        if !accumulates(scheduled) {
            return None;
        }
        let seeded = Inputs::new(scheduled, &self.setup.values, self.seed);
        let replace = |(name, array): (&String, &Array)| {
            let variable = Name::new(name);
            (
                name.clone(),
                if seeded.needs_its_floats(&variable) {
                    array.clone()
                } else {
                    seeded.whole(&variable, array)
                },
            )
        };
        let inputs: Arrays = self.inputs().iter().map(replace).gather();
        (inputs != *self.inputs()).then(|| self.with(self.setup.with_inputs(inputs)))
    }

    /// A run of the same cost.
    pub(super) fn with(&self, setup: Setup) -> Run {
        Run { setup, watched: OnceCell::new(), ..self.clone() }
    }
}

impl Workload for Run {
    fn scheduled(&self) -> &Scheduled {
        self.scheduled()
    }
    fn value(&self, name: &Name) -> Option<i64> {
        self.value(name)
    }
    fn inputs(&self) -> &Arrays {
        self.inputs()
    }
    fn output_names(&self) -> Vec<String> {
        self.output_names()
    }
    fn unproved_accesses(&self) -> Vec<Vec<Name>> {
        check::unproved_accesses(self.scheduled())
    }
}

/// Whether some statement adds floats to its own target, which is where error bounds grow with the sizes.
fn accumulates(scheduled: &Scheduled) -> bool {
    scheduled.effects.iter().flat_map(|effect| &effect.stores).any(|(place, value)| {
        matches!(
            value.kind(),
            TermKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) | TermKind::Math(Math::Fma, _)
        ) && value.dtype.element().is_some_and(|scalar| scalar.real().is_float())
            && value
                .any(&|term| matches!(term.kind(), TermKind::Load(read) if read.variable == place.variable))
    })
}
