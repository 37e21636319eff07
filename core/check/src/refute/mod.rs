//! Running two kernels at small sizes, to find inputs on which they differ.

mod formula;
mod race;
mod sizes;
mod traced;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use base::sets::{Basic, Point, Set};
use base::{Cause, Diagnostic, Name, Result, Span, budget};
use interpret::sizes::SizeValues;
use interpret::{
    Arithmetic, Bounded, Estimate, PROBES, Plain, Resolved, Setup, Written, arguments, is_output, relatives,
};
use ir::data::{Part, element_name, indices_at};
use ir::kernel::{ReduceOp, Variable};
use ir::schedule::Scheduled;

pub use self::race::{Collision, collision};
use self::traced::{Fingerprints, Trace, TracedCell};
use crate::model::Instance;
use crate::prove::{Guide, Licence};
use crate::report::{Counterexample, Derivation, Divergence, Values};

/// The most operations in one run, and in all the runs for one verdict.
const MAX_RUN: u64 = 1_000_000;
const MAX_RUNS: u64 = 25_000_000;
/// What a run costs before its first operation.
const SETUP: u64 = 10_000;
/// How many sizes get more inputs before a verdict is given up, and how many of each kind.
const MAX_REVISITED: usize = 5;
const MORE_ROUNDS: u64 = 6;

/// Elements with their values, as text.
type NamedInputs = Vec<(String, String)>;

/// The runs of two kernels for one verdict.
pub struct Runs {
    kernels: [Arc<Scheduled>; 2],
    context: Basic,
    licence: Licence,
    /// A fault of the first kernel alone is a difference too.
    is_symmetric: bool,
    ledger: RefCell<Ledger>,
}

#[derive(Default)]
struct Ledger {
    spent: u64,
    tried: Vec<SizeValues>,
    /// The number of the first probe that has not been used.
    probes: u64,
    agreed: Vec<Values>,
    has_skipped: bool,
    has_mended: bool,
    fingerprints: BTreeMap<SizeValues, Option<[Fingerprints; 2]>>,
}

/// One scalar of an argument, as the two runs leave it. A kernel that lacks it leaves the other's input.
struct Output<'s, Cell> {
    variable: &'s Variable,
    shape: &'s [usize],
    position: usize,
    ends: [(Part, Cell); 2],
}

impl Runs {
    pub fn new(kernels: [Arc<Scheduled>; 2], context: Basic, licence: Licence, is_symmetric: bool) -> Self {
        Self { kernels, context, licence, is_symmetric, ledger: RefCell::default() }
    }

    /// The sizes at which all inputs gave the same outputs.
    pub fn agreed(&self) -> Vec<Values> {
        self.ledger.borrow().agreed.clone()
    }

    /// Whether some sizes that it was given were too large to run.
    pub fn has_skipped(&self) -> bool {
        self.ledger.borrow().has_skipped
    }

    /// Whether the second kernel has run to its end on inputs that brought the first to a fault.
    pub fn has_mended(&self) -> bool {
        self.ledger.borrow().has_mended
    }

    /// Tries the least sizes of each set, and sizes a little above those.
    pub fn within<'s>(&self, sets: impl Iterator<Item = &'s Set>) -> Option<Counterexample> {
        self.among(|| self.leads(sets))
    }

    /// Tries the smallest sizes, or else sizes about each constant in the loop bounds.
    pub fn on_ladder(&self, is_far: bool) -> Option<Counterexample> {
        let mut found = self.among(|| if is_far { self.about_constants() } else { self.smallest() })?;
        while let Some(smaller) = self.among(|| self.below(&found.sizes)) {
            found = smaller;
        }
        Some(found)
    }

    /// Tries many more inputs at the first sizes that have agreed, since a tie or a flag may be needed at one place.
    pub fn on_more_inputs(&self) -> Option<Counterexample> {
        let mut sizes = self.ledger.borrow().tried.clone();
        sizes.retain(|it| it.values().all(|size| *size > 0));
        searched(|| sizes.into_iter().take(MAX_REVISITED).find_map(|it| self.at(it, MORE_ROUNDS)))
    }

    fn among(&self, sizes: impl FnOnce() -> Vec<SizeValues>) -> Option<Counterexample> {
        let untried = |sizes: SizeValues| {
            (!self.ledger.borrow().tried.contains(&sizes)).then_some(())?;
            self.ledger.borrow_mut().tried.push(sizes.clone());
            self.at(sizes, 1)
        };
        searched(|| sizes().into_iter().find_map(untried))
    }

    /// Runs each kind of probe `rounds` times. No two calls have the same values.
    fn at(&self, sizes: SizeValues, rounds: u64) -> Option<Counterexample> {
        let (mut agrees, mut shown, first) = (false, Values::new(), self.ledger.borrow().probes);
        self.ledger.borrow_mut().probes += rounds * PROBES;
        let on = self.setups(&sizes);
        for probe in first..first + rounds * PROBES {
            let Some(setups) = on(probe) else { break };
            shown = self.shown(&setups);
            let (inputs, divergence) = match setups.each_ref().map(|it| it.run(Plain, None)) {
                [Err(error), _] | [_, Err(error)] if error.cause == Cause::Limit => return None,
                [Ok(first), Ok(second)] => {
                    let outputs = outputs(&setups, [first, second], [&Plain; 2]);
                    let Some(found) =
                        outputs.iter().any(|it| differ(&it.ends)).then(|| self.traced(&setups)).flatten()
                    else {
                        agrees = true;
                        continue;
                    };
                    found
                }
                [Ok(_), Err(fault)] => (Vec::new(), faulted([None, Some(fault)])),
                [Err(fault), Ok(_)] if self.is_symmetric => (Vec::new(), faulted([Some(fault), None])),
                [Err(_), Ok(_)] => {
                    self.ledger.borrow_mut().has_mended = true;
                    continue;
                }
                _ => continue,
            };
            return Some(Counterexample { sizes: shown, probe, inputs, divergence });
        }
        let agreed = &mut self.ledger.borrow_mut().agreed;
        agreed.extend((agrees && !agreed.contains(&shown)).then_some(shown));
        None
    }

    /// Gives both kernels with the inputs of a probe, if the budget allows their runs.
    fn setups(&self, sizes: &SizeValues) -> impl Fn(u64) -> Option<[Setup; 2]> {
        let (probes, costs) =
            (Setup::probes(self.kernels[1].clone(), sizes.clone()), <[OnceCell<_>; 2]>::default());
        move |probe| {
            let mut ledger = self.ledger.borrow_mut();
            let mut afford = |side: usize, setup: Result<Setup>| {
                let cost = costs[side].get_or_init(|| cost(setup.as_ref().map_err(Clone::clone)?));
                let is_too_large = cost.as_ref().map_or_else(
                    |it| it.cause == Cause::Limit,
                    |it| *it > MAX_RUN || ledger.spent + it > MAX_RUNS,
                );
                ledger.has_skipped |= is_too_large;
                ledger.spent += cost.as_ref().ok().filter(|_| !is_too_large)? + SETUP;
                Some(Setup { fuel: 4 * MAX_RUN, ..setup.ok()? })
            };
            let later = afford(1, probes(probe))?;
            Some([afford(0, later.on_baseline(self.kernels[0].clone(), probe))?, later])
        }
    }

    /// The first difference that no licence excuses, with the inputs that it comes from.
    fn traced(&self, setups: &[Setup; 2]) -> Option<(NamedInputs, Divergence)> {
        let traces = setups.each_ref().map(|setup| Trace::new(setup, self.licence, true));
        let [first, second] =
            [0, 1].map(|side| setups[side].run(&traces[side], Some(&mut &traces[side])).ok());
        let outputs = outputs(setups, [first?, second?], [&&traces[0], &&traces[1]]);
        // Residues know nothing of exponentials.
        let mut temporaries =
            self.kernels.iter().flat_map(|it| &it.kernel.variables).filter_map(Variable::temporary);
        let rescales = temporaries.any(|it| it.accumulator == Some(ReduceOp::RescaledSum));
        let near = if self.licence != Licence::Declared || rescales {
            within_bounds(setups).unwrap_or_default()
        } else {
            Vec::new()
        };
        let is_real = |(at, Output { ends: [(p, x), (q, y)], .. }): &(usize, &Output<TracedCell>)| {
            let is_regrouped = x.has_residue_of(p.scalar, y, q.scalar) || near.get(*at) == Some(&true);
            differ(&[(p.clone(), x.bits), (q.clone(), y.bits)])
                && !(is_regrouped
                    && (x.roundings == y.roundings
                        || self.licence == Licence::Factors && x.least_precision() <= y.least_precision()))
        };
        let (_, Output { variable, shape, position, ends }) = outputs.iter().enumerate().find(is_real)?;
        let width = variable.dtype.as_ref().map_or(1, |dtype| dtype.parts().len());
        let element = element_name(&variable.name, &indices_at(shape, position / width)) + &ends[0].0.suffix;
        let (sides, inputs) = formula::derivations(&traces, ends);
        Some((inputs, Divergence { element, sides }))
    }
}

impl Guide for Runs {
    fn differ(&self, writes: [&Instance; 2], point: &Point) -> bool {
        let differ = || {
            let sizes = self.completed(point, &|_| 1);
            if !self.ledger.borrow().fingerprints.contains_key(&sizes) {
                let run = |setup: &Setup| {
                    let trace = Trace::new(setup, Licence::Any, false);
                    setup.run(&trace, Some(&mut &trace)).ok()?;
                    Some(trace.into_fingerprints())
                };
                let found =
                    self.setups(&sizes)(0).and_then(|[first, second]| Some([run(&first)?, run(&second)?]));
                self.ledger.borrow_mut().fingerprints.insert(sizes.clone(), found);
            }
            let ledger = self.ledger.borrow();
            let stored = |side: usize| {
                let (index, write) = (writes[side].site.index?, writes[side]);
                let inames = &self.kernels[side].kernel.statements[index].inames;
                let iteration = inames.iter().map(|name| point.get(&name.primed(write.prime)).copied());
                ledger.fingerprints.get(&sizes)?.as_ref()?[side]
                    .get(&(index, iteration.collect::<Option<_>>()?))
            };
            let (ours, theirs) = (stored(0)?, stored(1)?);
            Some(!ours.iter().any(|it| theirs.contains(it)))
        };
        budget::stage("running two kernels", || Ok(differ())) == Ok(Some(true))
    }
}

/// The budget for sets may be spent by now, and a run needs a little of one.
fn searched(search: impl FnOnce() -> Option<Counterexample>) -> Option<Counterexample> {
    budget::stage("looking for a counterexample", || Ok(search())).ok().flatten()
}

fn cost(setup: &Setup) -> Result<u64> {
    Ok(Resolved::new(&setup.scheduled, &|name: &Name| setup.value(name))?.cost())
}

/// For each output, whether rounding could make the two runs differ by as much as they do.
fn within_bounds(setups: &[Setup; 2]) -> Option<Vec<bool>> {
    let [first, second] = setups.each_ref().map(|it| it.run(Bounded(None), None).ok());
    let is_near = |Output { ends: [(p, x), (q, y)], .. }: &Output<Estimate>| {
        let error = x.error() + y.error();
        error.is_infinite()
            || (p.scalar.is_float()
                && q.scalar.is_float()
                && (p.number(x.bits) - q.number(y.bits)).abs() <= error)
    };
    Some(outputs(setups, [first?, second?], [&Bounded(None); 2]).iter().map(is_near).collect())
}

/// The two zeros count as equal, and so do all NaNs.
fn differ([(p, x), (q, y)]: &[(Part, u64); 2]) -> bool {
    let (a, b) = (p.number(*x), q.number(*y));
    match p.scalar.is_float() || q.scalar.is_float() {
        true => a != b && !(a.is_nan() && b.is_nan()),
        false => p.scalar.exact(*x as i64) != q.scalar.exact(*y as i64),
    }
}

/// Every scalar of the arguments that either run has written.
fn outputs<'s, A: Arithmetic>(
    setups: &'s [Setup; 2],
    written: [Written<A::Cell>; 2],
    arithmetic: [&A; 2],
) -> Vec<Output<'s, A::Cell>> {
    let kernels = setups.each_ref().map(|it| &it.scheduled.kernel);
    let inputs = |side: usize, variable: &Variable| -> Vec<A::Cell> {
        let place = kernels[side].variables.place(&variable.name).unwrap_or_default();
        let scalars = setups[side].inputs.get(variable.name.as_str()).into_iter().flat_map(|it| it.scalars());
        scalars.enumerate().map(|(position, bits)| arithmetic[side].given(place, position, bits)).collect()
    };
    let ends = |side: usize, variable: &Variable| {
        let own = written[side].iter().find(|(it, _)| it.name == variable.name);
        own.map_or_else(|| inputs(side, variable), |(_, cells)| cells.clone())
    };
    let parts = |variable: &Variable| variable.dtype.as_ref().map(|it| it.parts()).unwrap_or_default();
    let mut found = Vec::new();
    for (side, other) in [(0, 1), (1, 0)] {
        for variable in arguments(kernels[side]).filter(|it| is_output(kernels[side], it)) {
            let Some(array) = setups[side].inputs.get(variable.name.as_str()) else { continue };
            let (own, held) = (parts(variable), ends(side, variable));
            let mut theirs: Vec<_> =
                own.iter().cloned().cycle().zip(array.scalars().map(A::exactly)).collect();
            for relative in relatives(kernels[other], variable) {
                let (their_parts, cells) = (parts(relative), ends(other, relative));
                for (to, from) in setups[side].shared(variable, &setups[other], relative) {
                    for (at, part) in their_parts.iter().enumerate().take(own.len()) {
                        theirs[to * own.len() + at] = (part.clone(), cells[from * their_parts.len() + at]);
                    }
                }
            }
            for (position, (cell, theirs)) in held.into_iter().zip(theirs).enumerate() {
                let mut ends = [(own[position % own.len()].clone(), cell), theirs];
                ends.rotate_left(side);
                found.push(Output { variable, shape: &array.shape, position, ends });
            }
        }
    }
    found
}

/// One run has come to a fault, and the other to its end.
fn faulted(faults: [Option<Diagnostic>; 2]) -> Divergence {
    let side = |fault: Option<Diagnostic>| match fault {
        Some(fault) => {
            Derivation { formula: fault.message.clone(), value: Divergence::FAULT.into(), span: fault.span }
        }
        None => {
            Derivation { formula: "it runs to its end".into(), value: "no error".into(), span: Span::NONE }
        }
    };
    Divergence { element: "the run".into(), sides: faults.map(side) }
}
