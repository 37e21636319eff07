//! Running kernels on probes, and comparing the bits that they leave.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use base::{Cause, Name, Result};
use interpret::{BaselineResults, Bounded, Inputs, ItemOrder, PROBES, Plain, Setup, arguments, sizes};
use ir::data::{Array, Part, element_name, indices_at};
use ir::schedule::Scheduled;

use super::races::{Conflicts, Forgiving, other_orders, overlap};

/// Values for a kernel's first two sizes, with the kinds of probe to run at them. Tiles are at most 4 long.
const TRIALS: [([i64; 2], &[u64]); 4] =
    [([0, 2], &[0]), ([1, 1], &[2]), ([3, 5], &[1, 2, 3]), ([6, 3], &[4, 5, 0])];
/// The most numbers in the arguments of a trial, and the most operations in any run.
const MAX_NUMBERS: u64 = 20_000;
const FUEL: u64 = 2_000_000;

/// By how much two results may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allowance {
    Exact,
    /// By the interpreter's bounds on the errors of floats, which are zero where every operation is exact.
    Rounding,
}

impl Allowance {
    pub fn rounding_if(rounds: bool) -> Self {
        if rounds { Self::Rounding } else { Self::Exact }
    }

    /// For two runs of one kernel that take its work-items in different orders.
    pub fn between_orders(kernel: &Scheduled) -> Self {
        Self::rounding_if(kernel.effects.iter().any(|it| it.atomic) && !other_orders(kernel).is_empty())
    }
}

pub struct Logbook {
    seed: u64,
    /// They serve every step until one changes the arguments or the assumptions.
    probes: Vec<Setup>,
    done: Vec<Rc<Ran>>,
}

/// One kernel's run on one input.
pub struct Ran {
    pub setup: Setup,
    /// An error is an access out of bounds, a read of what is unwritten, or a conversion that has no value.
    pub outputs: Result<BaselineResults>,
    /// Why it has no one result: two accesses that nothing orders, two elements with one address, or an order of
    /// work-items or lanes that gives another.
    pub race: Option<String>,
}

/// An element that two runs leave with different values.
pub struct Mismatch {
    pub variable: Name,
    pub element: String,
    /// In the earlier kernel, and in the later.
    pub values: [String; 2],
}

impl Logbook {
    pub fn new(seed: u64) -> Self {
        Self { seed, probes: Vec::new(), done: Vec::new() }
    }

    /// The kernel at several sizes on several probes. Where rounding is allowed, small whole numbers are among them.
    pub fn trials(&mut self, kernel: &Arc<Scheduled>, allowance: Allowance) -> Vec<Setup> {
        let suits = |setup: &Setup| {
            let [old, new] = [&setup.scheduled.kernel, &kernel.kernel];
            old.assumptions == new.assumptions && arguments(old).eq(arguments(new))
        };
        if !self.probes.first().is_some_and(suits) {
            self.probes = probes(kernel, self.seed);
        }
        let whole = self.probes.last().filter(|_| allowance == Allowance::Rounding);
        let all = self.probes.iter().cloned().chain(whole.map(|setup| on_whole_numbers(setup, self.seed)));
        all.map(|setup| Setup { scheduled: kernel.clone(), ..setup }).collect()
    }

    /// The runs of those trials that are small enough.
    pub fn all(&mut self, kernel: &Arc<Scheduled>) -> Vec<Rc<Ran>> {
        self.trials(kernel, Allowance::Exact).into_iter().filter_map(|setup| self.run(setup)).collect()
    }

    /// The runs of an earlier kernel and of a later on the later's inputs, or `None` if either is too long.
    /// `probe` seeds the arguments that only the earlier has.
    pub fn both(
        &mut self,
        earlier: &Arc<Scheduled>,
        later: Setup,
        probe: u64,
    ) -> Result<Option<[Rc<Ran>; 2]>, String> {
        let carried = later.on_baseline(earlier.clone(), probe);
        let carried =
            carried.map_err(|error| format!("the earlier kernel takes no such input: {}", error.message))?;
        Ok(self.run(carried).zip(self.run(later)).map(Into::into))
    }

    /// `None` if the run is too long.
    pub fn run(&mut self, setup: Setup) -> Option<Rc<Ran>> {
        let is_same = |ran: &&Rc<Ran>| {
            Arc::ptr_eq(&ran.setup.scheduled, &setup.scheduled)
                && ran.setup.values == setup.values
                && **ran.setup.inputs == **setup.inputs
        };
        let ran = self.done.iter().find(is_same).cloned().unwrap_or_else(|| {
            self.done.push(Rc::new(Ran::new(Setup { fuel: FUEL, ..setup })));
            self.done[self.done.len() - 1].clone()
        });
        Some(ran).filter(|ran| !ran.outputs.as_ref().is_err_and(|error| error.cause == Cause::Limit))
    }
}

fn probes(kernel: &Arc<Scheduled>, seed: u64) -> Vec<Setup> {
    let mut setups = Vec::new();
    for (wishes, kinds) in TRIALS {
        let mut values = sizes::SizeValues::new();
        sizes::choose(kernel, &mut values, &Vec::new(), &|_, rank| wishes[rank % 2]);
        let numbered = Setup::probes(kernel.clone(), values);
        let probe = |kind: &u64| numbered(seed * PROBES + kind).ok();
        setups.extend(kinds.iter().filter_map(probe).filter(|setup| setup.numbers() <= MAX_NUMBERS));
    }
    setups
}

fn on_whole_numbers(setup: &Setup, seed: u64) -> Setup {
    let maker = Inputs::new(&setup.scheduled, &setup.values, seed);
    let whole = |(name, array): (&String, &Array)| (name.clone(), maker.whole(&Name::new(name), array));
    setup.with_inputs(setup.inputs.iter().map(whole).collect())
}

impl Ran {
    fn new(setup: Setup) -> Self {
        let (orders, mut conflicts) =
            (other_orders(&setup.scheduled), Conflicts::new(&setup.scheduled, None));
        let outputs = setup.run(Plain, if orders.is_empty() { None } else { Some(&mut conflicts) });
        let outputs = outputs.map(|all| all.into_iter().map(|(it, bits)| (it.name, exactly(bits))).collect());
        let mut ran = Ran { race: conflicts.found().or_else(|| overlap(&setup)), outputs, setup };
        if ran.race.is_none() && ran.outputs.is_ok() {
            ran.race = orders.into_iter().find_map(|order| {
                let found = match ran.changes_in(order, Allowance::between_orders(&ran.setup.scheduled)) {
                    Ok(changes) => changes.first()?.to_string(),
                    Err(fault) => fault.message.clone(),
                };
                Some(format!("in the order {order:?}, {found}"))
            });
        }
        ran
    }

    /// What changes if work-items or lanes are taken in another order.
    pub fn changes_in(&self, order: ItemOrder, allowance: Allowance) -> Result<Vec<Mismatch>> {
        let arrays = self.setup.interpret(order)?;
        let outputs =
            arrays.iter().map(|(name, array)| (Name::new(name), exactly(array.scalars()))).collect();
        if self.outputs.as_ref().map_err(Clone::clone)? == &outputs {
            return Ok(Vec::new());
        }
        let other = Ran { setup: self.setup.clone(), outputs: Ok(outputs), race: None };
        Ok(other.mismatches(self, allowance))
    }

    /// Where this run's results differ from those of an earlier kernel, in the elements of each. Neither may have faulted.
    pub fn mismatches(&self, earlier: &Ran, allowance: Allowance) -> Vec<Mismatch> {
        let [before, after] =
            [earlier, self].map(|ran| ran.outputs.as_ref().expect("a fault leaves no results"));
        let compare = |before: &BaselineResults, after: &BaselineResults| {
            let mut found = unequal((&self.setup, after), (&earlier.setup, before));
            found.iter_mut().for_each(|mismatch| mismatch.values.reverse());
            // An output that the later kernel has lost or narrowed shows only from the earlier's side.
            let types = |ran: &Ran| Vec::from_iter(ran.setup.inputs.values().map(|it| it.dtype.clone()));
            if !found.is_empty() || !before.keys().eq(after.keys()) || types(earlier) != types(self) {
                found.extend(unequal((&earlier.setup, before), (&self.setup, after)));
            }
            found
        };
        match compare(before, after) {
            found if found.is_empty() || allowance == Allowance::Exact => found,
            _ => compare(&earlier.with_bounds(before), &self.with_bounds(after)),
        }
    }

    /// Its results, each with a bound on its error. They have none if the run that finds the bounds faults.
    fn with_bounds(&self, results: &BaselineResults) -> BaselineResults {
        let mut results = results.clone();
        for (variable, estimates) in self.setup.run(Bounded(None), None).into_iter().flatten() {
            let scalars = results.get_mut(&variable.name).into_iter().flatten();
            scalars.zip(estimates).for_each(|((_, bound), estimate)| *bound = estimate.error());
        }
        results
    }

    /// The run without its fault, if that is a conversion that has no value. It does harm only if an output uses it.
    pub fn past_conversions(self: Rc<Self>) -> Rc<Self> {
        let Some(Ok(all)) = self.outputs.is_err().then(|| self.setup.run(Forgiving, None)) else {
            return self;
        };
        let outputs = Ok(all.into_iter().map(|(it, bits)| (it.name, exactly(bits))).collect());
        Rc::new(Self { setup: self.setup.clone(), outputs, race: self.race.clone() })
    }

    /// Its race or its fault.
    pub fn failure(&self) -> Option<&str> {
        self.race.as_deref().or(self.outputs.as_ref().err().map(|fault| fault.message.as_str()))
    }

    /// A finding, with the sizes of the run that made it.
    pub fn tells(&self, finding: &str) -> String {
        format!("at {:?}, {finding}", self.setup.values)
    }
}

fn exactly(scalars: impl IntoIterator<Item = u64>) -> Vec<(u64, f64)> {
    scalars.into_iter().map(|bits| (bits, 0.0)).collect()
}

/// The elements of one run's outputs for which another has other values, its own first. An element that the other
/// kernel does not have must be left as it was.
fn unequal(own: (&Setup, &BaselineResults), other: (&Setup, &BaselineResults)) -> Vec<Mismatch> {
    let mut found = Vec::new();
    for expected in own.0.expectations(other.0, other.1) {
        let (name, parts) = (&expected.name, expected.dtype.parts());
        let both = own.1[name.as_str()].iter().zip(&expected.scalars).zip(own.0.inputs[name].scalars());
        for (at, ((&ours, theirs), input)) in both.enumerate() {
            let (theirs, part) = (theirs.unwrap_or((input, 0.0)), &parts[at % parts.len()]);
            if !is_near(part, ours, theirs) {
                let element =
                    element_name(name, &indices_at(&expected.shape, at / parts.len())) + &part.suffix;
                found.push(Mismatch {
                    variable: Name::new(name),
                    element,
                    values: [ours, theirs].map(|(bits, _)| part.text(bits)),
                });
            }
        }
    }
    found
}

/// Two NaNs are equal, and so are the two zeros. Each value is within its bound of a reference value, and those two
/// are within the bounds of each other.
fn is_near(part: &Part, (a, a_bound): (u64, f64), (b, b_bound): (u64, f64)) -> bool {
    let (x, y, margin) = (part.number(a), part.number(b), 2.0 * (a_bound + b_bound));
    a == b
        || margin == f64::INFINITY
        || part.scalar.is_float() && (x == y || (x - y).abs() <= margin || x.is_nan() && y.is_nan())
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was {} and is {}", self.element, self.values[0], self.values[1])
    }
}
