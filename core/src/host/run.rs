//! One step of a script, with sizes and inputs.

use std::rc::Rc;
use std::sync::Arc;

use base::{Diagnostic, Name, Result};
use codegen::plan::Workload;
use interpret::baseline::baseline_sizes;
use interpret::inputs::Inputs;
use interpret::setup::{Setup, arguments, is_output};
use interpret::sizes::{self, Lengths, Values, is_synthetic, prime_from, size_names};
use interpret::{Order, Program};
use ir::data::{Array, Arrays, Placement};
use ir::kernel::{BinaryOp, Dtype, Variable};
use ir::schedule::Scheduled;
use ir::typed::{Math, TermKind};

use super::request::{Request, check_names, gather, offered_type};
use super::standard::{Standard, baseline_of};
use crate::Document;

/// Sizes that nobody gives start from the first of these at which the kernel is quick. Each is past a common tile size.
const DEFAULT_SIZES: [i64; 7] = [1031, 263, 67, 37, 19, 11, 5];
/// The most operations of a run whose sizes nobody gives.
const DEFAULT_COST: u64 = 1_000_000;
/// The work-groups that every device allows along an axis.
const PORTABLE_GROUPS: i64 = 65_535;

#[derive(Clone)]
pub struct Run {
    pub(super) document: Rc<Document>,
    pub(super) step: usize,
    pub(super) seed: u64,
    pub(super) setup: Setup,
    /// What it is compared with, if that is not its own script's baseline.
    pub(super) standard: Option<Rc<Standard>>,
    /// Nobody gave it a size or an input.
    is_free: bool,
}

impl Run {
    /// About as many operations as the reference does in a second.
    pub const QUICK: u64 = 20_000_000;
    /// More than anyone waits for unless they ask to.
    pub const SLOW: u64 = 30 * Self::QUICK;

    /// Prepares a step, by default the last. Arguments that are not `given` are made from the seed.
    pub fn new(source: &str, step: Option<usize>, request: &Request, given: Arrays) -> Result<Run> {
        let types: Vec<(Name, Dtype)> =
            given.iter().map(|(name, array)| (Name::new(name), offered_type(array))).collect();
        let document = Rc::new(Document::new(source).with_types(&types));
        let step = step.map_or_else(|| document.last_step(), Ok)?;
        let scheduled = document.scheduled(step)?;
        if let Some(error) = document.check_bounds(step)?.into_iter().find(Diagnostic::is_error) {
            return Err(error);
        }
        check_names(&document, request.params.keys().chain(given.keys()))?;
        let (values, lengths, given) = gather(&document, &scheduled, request, given)?;
        let is_free = values.is_empty() && given.is_empty();
        let at_size = |start: i64| {
            let mut values = values.clone();
            sizes::choose(&scheduled, &mut values, &lengths, &|_, rank| prime_from(start, rank));
            values
        };
        let mut chosen = at_size(DEFAULT_SIZES[0]);
        for start in &DEFAULT_SIZES[1..] {
            let smaller = at_size(*start);
            if smaller == chosen
                || cost_at(&document, step, &chosen) <= DEFAULT_COST && fits_any_device(&scheduled, &chosen)
            {
                break;
            }
            chosen = smaller;
        }
        let setup = Setup::new(scheduled, chosen, given, request.seed)?;
        let run = Run { document, step, seed: request.seed, setup, standard: None, is_free };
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

    /// The integer arguments that bound loops or give shapes, with their values.
    pub fn sizes(&self) -> Vec<(String, i64)> {
        let names = size_names(&self.scheduled().kernel).into_iter().filter(|name| !is_synthetic(name));
        names.filter_map(|name| Some((name.to_string(), self.value(&name)?))).collect()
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
        self.setup.interpret(Order::Forwards)
    }

    /// An estimate of the operations that the reference takes.
    pub fn cost(&self) -> u64 {
        cost_at(&self.document, self.step, &self.setup.values)
    }

    /// This run, or a smaller one if it costs more than `budget` and nobody asked for its sizes.
    pub fn within(self, budget: u64) -> Run {
        (self.is_free && self.cost() > budget).then(|| self.smaller(budget)).flatten().unwrap_or(self)
    }

    /// The same run at smaller sizes, with seeded inputs: at a cost of at most `budget`, or else as cheap as the
    /// assumptions allow. `None` if no sizes are cheaper.
    pub fn smaller(&self, budget: u64) -> Option<Run> {
        let scheduled = self.scheduled();
        let names = size_names(&scheduled.kernel);
        let mut limit = names.iter().filter_map(|name| self.value(name)).max()?;
        let (mut cheapest, mut cost) = (None, self.cost());
        while limit > 1 && (cost > budget || cheapest.is_none()) {
            limit = limit * 3 / 4;
            let wished = |name: &Name, rank| self.value(name).unwrap_or(limit).min(prime_from(limit, rank));
            let mut values = Values::new();
            sizes::choose(scheduled, &mut values, &Lengths::new(), &wished);
            let reduced = cost_at(&self.document, self.step, &values);
            if reduced < cost {
                (cheapest, cost) = (Some(values), reduced);
            }
        }
        let values = cheapest?;
        // An integer may index an array that has now shrunk, so only other scalars keep their values.
        let is_kept = |(_, array): &(&String, &Array)| array.shape.is_empty() && array.as_integer().is_none();
        let kept =
            self.setup.scalars.iter().filter(is_kept).map(|(name, array)| (name.clone(), array.clone()));
        Some(self.with(Setup::new(scheduled.clone(), values, kept.collect(), self.seed).ok()?))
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
        let inputs: Arrays = self.inputs().iter().map(replace).collect();
        (inputs != *self.inputs()).then(|| self.with(self.setup.with_inputs(inputs)))
    }

    pub(super) fn with(&self, setup: Setup) -> Run {
        Run { setup, ..self.clone() }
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

/// Whether no launch has more groups along an axis than some device allows.
pub(super) fn fits_any_device(scheduled: &Scheduled, values: &Values) -> bool {
    Program::new(scheduled, &|name| values.get(name).copied())
        .map_or(true, |it| it.most_groups() <= PORTABLE_GROUPS)
}

pub(super) fn cost_at(document: &Document, step: usize, values: &Values) -> u64 {
    let cost = || {
        let baseline = document.scheduled(baseline_of(document, step))?;
        let values = baseline_sizes(&baseline, &document.scheduled(step)?.kernel, values);
        Result::<u64>::Ok(Program::new(&baseline, &|name| values.get(name).copied())?.cost())
    };
    cost().unwrap_or(u64::MAX)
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
