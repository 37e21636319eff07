//! One step of a script, with sizes and inputs.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::baseline::baseline_sizes;
use super::inputs::Inputs;
use super::setup::{Setup, arguments, constant, is_output};
use super::sizes::{self, Lengths, Values, is_synthetic, lengths_of, prime_from, size_names};
use super::{Array, Arrays, Dtype, Placement, Reference, Scalar};
use crate::diagnostic::Result;
use crate::interpret::{Bounded, Flow, Plain, Program, Races};
use crate::kernel::{BinaryOp, Expr, ExprKind, Variable};
use crate::schedule::Scheduled;
use crate::typed::{Math, TermKind};
use crate::{Diagnostic, Document, Name, Span, Target};

/// Sizes that nobody gives start from the first of these at which the kernel is quick. Each is past a common tile size.
const DEFAULT_SIZES: [i64; 7] = [1031, 263, 67, 37, 19, 11, 5];
/// The most operations of a run whose sizes nobody gives.
const DEFAULT_COST: u64 = 1_000_000;

/// What the user chooses for a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Values of sizes and other scalar arguments.
    pub params: BTreeMap<String, f64>,
    pub seed: u64,
}

pub struct Run {
    document: Rc<Document>,
    step: usize,
    seed: u64,
    setup: Setup,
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
        let document = Rc::new(Document::with_types(source, &types));
        let step = step.map_or_else(|| document.last_step(), Ok)?;
        let scheduled = document.scheduled(step)?;
        if let Some(error) = document.check_bounds(step)?.into_iter().find(Diagnostic::is_error) {
            return Err(error);
        }
        check_names(&document, request.params.keys().chain(given.keys()))?;
        let (values, lengths, given) = gather(&document, &scheduled, request, given)?;
        let at_size = |start: i64| {
            let mut values = values.clone();
            sizes::choose(&scheduled, &mut values, &lengths, &|_, rank| prime_from(start, rank));
            values
        };
        let mut chosen = at_size(DEFAULT_SIZES[0]);
        for start in &DEFAULT_SIZES[1..] {
            let smaller = at_size(*start);
            if smaller == chosen || cost_at(&document, step, &chosen) <= DEFAULT_COST {
                break;
            }
            chosen = smaller;
        }
        let setup = Setup::new(scheduled, chosen, given, request.seed)?;
        Ok(Run { document, step, seed: request.seed, setup })
    }

    /// The script, with the types that it leaves open taken from the given inputs.
    pub fn document(&self) -> &Document {
        &self.document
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

    pub(crate) fn scheduled(&self) -> &Rc<Scheduled> {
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
        let output = |(variable, scalars): (&Variable, Vec<u64>)| {
            let Array { dtype, shape, .. } = self.inputs().get(variable.name.as_str())?;
            Some((
                variable.name.to_string(),
                Array::from_scalars(dtype.clone(), shape.clone(), scalars.into_iter()),
            ))
        };
        Ok(self.setup.run(Plain, None)?.into_iter().filter_map(output).collect())
    }

    /// Runs this step in the interpreter and reports races, and reads that see another write than on the baseline.
    pub fn watch(&self) -> Result<Vec<Diagnostic>> {
        let mut races = Races::default();
        self.setup.run(Plain, Some(&mut races))?;
        let (baseline, mut flow) = (self.baseline()?, Flow::default());
        if !Rc::ptr_eq(&baseline.scheduled, self.scheduled()) {
            baseline.run(Plain, Some(&mut flow))?;
            flow.start_comparing();
            self.setup.run(Plain, Some(&mut flow))?;
        }
        Ok(races.found.into_iter().chain(flow.found).collect())
    }

    /// Runs the baseline with error bounds for a target's accuracy. `None` is the interpreter's accuracy.
    pub fn reference(&self, target: Option<Target>) -> Result<Reference> {
        let baseline = self.baseline()?;
        let results = baseline.run(Bounded(target), None)?;
        Ok(Reference {
            outputs: self.setup.expectations(&baseline, &results),
            is_narrowed: target == Some(Target::Wgsl),
        })
    }

    /// An estimate of the operations that the reference takes.
    pub fn cost(&self) -> u64 {
        cost_at(&self.document, self.step, &self.setup.values)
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
        let kept = self.inputs().iter().filter(is_kept).map(|(name, array)| (name.clone(), array.clone()));
        Some(self.with(Setup::new(scheduled.clone(), values, kept.collect(), self.seed).ok()?))
    }

    /// The same run on small whole numbers, whose sums are exact in any order, so that a dropped term shows.
    /// `None` if it would tell nothing new. Join its comparison to this run's with [`super::Comparison::and`].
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
        (inputs != *self.inputs()).then(|| {
            self.with(Setup { scheduled: scheduled.clone(), values: self.setup.values.clone(), inputs })
        })
    }

    fn with(&self, setup: Setup) -> Run {
        Run { document: self.document.clone(), step: self.step, seed: self.seed, setup }
    }

    fn baseline(&self) -> Result<Setup> {
        self.setup.on_baseline(baseline_of(&self.document, self.step)?, self.seed)
    }
}

/// A baseline that is incomplete cannot run, so the first step after it that can stands in.
fn baseline_of(document: &Document, step: usize) -> Result<Rc<Scheduled>> {
    let (baseline, mut lineage) = (document.baseline(step), vec![step]);
    while let Some(&parent) = lineage
        .last()
        .and_then(|&at| document.script.steps[at].parents.first())
        .filter(|&&parent| parent >= baseline)
    {
        lineage.push(parent);
    }
    lineage
        .into_iter()
        .rev()
        .find_map(|at| document.scheduled(at).ok())
        .map_or_else(|| document.scheduled(step), Ok)
}

pub(super) fn cost_at(document: &Document, step: usize, values: &Values) -> u64 {
    let cost = || {
        let baseline = baseline_of(document, step)?;
        let values = baseline_sizes(&baseline, &document.scheduled(step)?.kernel, values);
        Result::<u64>::Ok(Program::new(&baseline, &|name| values.get(name).copied())?.cost())
    };
    cost().unwrap_or(u64::MAX)
}

/// numpy saves a Python integer as int64, which would needlessly widen a size.
fn offered_type(array: &Array) -> Dtype {
    let is_small = array.as_integer().is_some_and(|value| i32::try_from(value).is_ok());
    if is_small && array.dtype == Scalar::I64.into() { Dtype::I32 } else { array.dtype.clone() }
}

/// A name that only another step has is no mistake.
fn check_names<'a>(document: &Document, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let kernels = document.script.steps.iter().flat_map(|step| arguments(&step.kernel));
    let known: std::collections::BTreeSet<&str> = kernels.map(|variable| variable.name.as_str()).collect();
    match names.find(|name| !known.contains(name.as_str()) && !is_synthetic(name)) {
        Some(name) => Err(Diagnostic::unknown(Span::NONE, "argument", name, known)),
        None => Ok(()),
    }
}

/// The integers and arrays that the request, the inputs and the script settle, in that order of authority,
/// and the lengths that the inputs' axes must have.
fn gather(
    document: &Document,
    scheduled: &Scheduled,
    request: &Request,
    mut given: Arrays,
) -> Result<(Values, Lengths, Arrays)> {
    let kernel = &scheduled.kernel;
    let value_named = |name: &str| kernel.variable(name).filter(|variable| variable.is_value());
    for (name, &value) in &request.params {
        let Some(variable) = kernel.variable(name) else {
            sizes::check_assumptions(kernel, &Values::from([(Name::new(name), value as i64)]))?;
            continue;
        };
        if !variable.axes.is_empty() {
            return Err(Diagnostic::error(
                variable.span,
                format!("`{name}` is an array, so one number cannot be its value"),
            ));
        }
        let is_whole = value.fract() == 0.0 && value.abs() < 2f64.powi(63);
        let literal =
            if is_whole { Expr::int(value as i64) } else { ExprKind::Real { value, single: false }.into() };
        given.insert(name.clone(), constant(kernel, variable, &literal)?);
    }
    let integers = |given: &Arrays| -> Values {
        let integer = |(name, array): (&String, &Array)| {
            Some((
                value_named(name).filter(|variable| kernel.is_index(&variable.name))?.name.clone(),
                array.as_integer()?,
            ))
        };
        given.iter().filter_map(integer).collect()
    };
    let shaped = given.iter().filter_map(|(name, array)| {
        Some(lengths_of(kernel.variable(name)?, array.shape.iter().map(|&length| length as i64)))
    });
    let lengths: Lengths = shaped.flatten().collect();
    let mut values = integers(&given);
    sizes::solve(kernel, &mut values, &lengths);

    for (name, literal) in &document.script.given_values {
        if let Some(variable) =
            value_named(name).filter(|_| !values.contains_key(name) && !given.contains_key(name.as_str()))
        {
            given.insert(name.to_string(), constant(kernel, variable, literal)?);
        }
    }
    values.extend(integers(&given));
    sizes::solve(kernel, &mut values, &lengths);
    let passed = document
        .script
        .given_arrays
        .iter()
        .filter_map(|(name, _, shape)| Some(lengths_of(kernel.variable(name)?, shape.clone()?)));
    sizes::solve(kernel, &mut values, &passed.flatten().collect());
    Ok((values, lengths, given))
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
