//! The baseline that runs are compared with, and the results that it gives.

use std::cell::RefCell;
use std::rc::Rc;

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result};
use interpret::{
    BaselineResults, Bounded, Estimate, Plain, ReferenceValues, Setup, arguments, is_output, relatives,
    updates_half,
};
use ir::Target;
use ir::data::{Array, Part};
use ir::kernel::Variable;
use ir::schedule::Scheduled;
use ir::typed::{Term, TermKind};

use super::{Executor, Run};
use crate::Document;

/// A sum of whole numbers below this is exact in float32, with room for its partial sums.
const EXACT_BELOW: f64 = (1 << 22) as f64;
/// A check takes results at full and at smaller sizes, each on two sets of inputs.
const REMEMBERED: usize = 4;

/// One baseline for the runs of several scripts. It keeps its latest results, since they all ask for the same.
pub struct Standard {
    document: Document,
    step: usize,
    known: RefCell<Vec<(Method, Setup, Rc<BaselineResults>)>>,
}

/// How results were computed, and for which target's accuracy.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    Interpreted(Option<Target>),
    Compiled(Option<Target>),
}

impl Standard {
    pub fn of(run: &Run) -> Rc<Self> {
        let step = baseline_of(&run.document, run.step);
        Rc::new(Self { document: run.document.clone(), step, known: RefCell::default() })
    }
}

/// A baseline that is incomplete cannot run, so the first step after it that can stands in.
pub(super) fn baseline_of(document: &Document, step: usize) -> usize {
    let baseline = document.baseline(step);
    let parent =
        |&at: &usize| document.script.steps[at].parents.first().copied().filter(|&it| it >= baseline);
    let lineage: Vec<usize> = std::iter::successors(Some(step), parent).collect();
    lineage.into_iter().rev().find(|&at| document.scheduled(at).is_ok()).unwrap_or(step)
}

impl Run {
    /// The same run, to be compared with another script's baseline.
    pub(super) fn against(&self, standard: &Rc<Standard>) -> Result<Run> {
        let (theirs, ours) = (standard.document.scheduled(standard.step)?, &self.scheduled().kernel);
        let is_lost = |variable: &&Variable| {
            is_output(&theirs.kernel, variable)
                && !relatives(ours, variable).iter().any(|it| is_output(ours, it))
        };
        if let Some(lost) = arguments(&theirs.kernel).find(is_lost) {
            return Err(Diagnostic::error(ours.span, format!("this kernel does not write `{}`", lost.name)));
        }
        let mut run = self.with(self.setup.clone());
        run.standard = Some(standard.clone());
        Ok(run)
    }

    /// The same run, to be compared with its own step.
    pub(super) fn against_itself(&self) -> Run {
        let own = Standard { document: self.document.clone(), step: self.step, known: RefCell::default() };
        let mut run = self.with(self.setup.clone());
        run.standard = Some(Rc::new(own));
        run
    }

    /// The baseline, with this run's arguments.
    pub(super) fn baseline(&self) -> Result<Run> {
        let Standard { document, step, .. } = &*self.standard.clone().unwrap_or_else(|| Standard::of(self));
        let setup = self.setup.on_baseline(document.scheduled(*step)?, self.seed)?;
        let mut run = self.with(setup);
        (run.document, run.step) = (document.clone(), *step);
        Ok(run)
    }

    /// Runs the baseline with error bounds for a target's accuracy. `None` is the interpreter's accuracy.
    pub fn reference(&self, target: Option<Target>) -> Result<ReferenceValues> {
        let (baseline, method) = (self.baseline()?, Method::Interpreted(target));
        let bounded = |(variable, estimates): (&Variable, Vec<Estimate>)| {
            (variable.name, estimates.iter().map(|estimate| (estimate.bits, estimate.error())).collect())
        };
        let results = match self.recall(method, &baseline) {
            Some(results) => results,
            None => {
                let results = baseline.setup.run(Bounded(target), None)?.into_iter().map(bounded).gather();
                self.remember(method, &baseline, results)
            }
        };
        Ok(self.expecting(&baseline, &results, target))
    }

    /// Runs the baseline in its declared types, and allows no rounding.
    pub(super) fn exact_reference(&self) -> Result<ReferenceValues> {
        let baseline = self.baseline()?;
        let exact = |(variable, bits): (&Variable, Vec<u64>)| {
            (variable.name, bits.into_iter().map(|bits| (bits, 0.0)).collect())
        };
        let results = baseline.setup.run(Plain, None)?.into_iter().map(exact).gather();
        Ok(self.expecting(&baseline, &results, None))
    }

    /// Has `device` compile and run the baseline, which gives no error bounds. With `is_whole`, the inputs are small
    /// whole numbers.
    pub(super) async fn compiled_reference(
        &self,
        device: &impl Executor,
        is_whole: bool,
    ) -> Result<ReferenceValues> {
        let (baseline, target) = (self.baseline()?, device.target());
        let results = match self.recall(Method::Compiled(target), &baseline) {
            Some(results) => results,
            None => {
                let outputs = device.on_cpu(&baseline).await?;
                let halves = Halves::of(baseline.scheduled());
                let allowed =
                    |(name, array)| (Name::new(name), half_the_digits(array, target, is_whole, halves));
                self.remember(Method::Compiled(target), &baseline, outputs.iter().map(allowed).gather())
            }
        };
        Ok(self.expecting(&baseline, &results, target))
    }

    fn expecting(
        &self,
        baseline: &Run,
        results: &BaselineResults,
        target: Option<Target>,
    ) -> ReferenceValues {
        ReferenceValues {
            outputs: self.setup.expectations(&baseline.setup, results),
            is_narrowed: target.is_some_and(Target::narrows),
        }
    }

    fn recall(&self, method: Method, baseline: &Run) -> Option<Rc<BaselineResults>> {
        let known = self.standard.as_ref()?.known.borrow();
        let found =
            known.iter().find(|(how, setup, _)| *how == method && **setup.inputs == *baseline.inputs());
        found.map(|(.., results)| results.clone())
    }

    fn remember(&self, method: Method, baseline: &Run, results: BaselineResults) -> Rc<BaselineResults> {
        let results = Rc::new(results);
        if let Some(standard) = &self.standard {
            let mut known = standard.known.borrow_mut();
            known.insert(0, (method, baseline.setup.clone(), results.clone()));
            known.truncate(REMEMBERED);
        }
        results
    }
}

/// The epsilon of the coarsest 16-bit type to which a kernel rounds, and of the coarsest in which it accumulates.
/// Each is zero if there is none.
#[derive(Clone, Copy, Default)]
struct Halves {
    rounded: f64,
    accumulated: f64,
}

impl Halves {
    fn of(scheduled: &Scheduled) -> Self {
        let epsilon = |term: &Term| match (term.kind(), term.dtype.as_scalar().filter(|it| it.is_half())) {
            (TermKind::Cast(_), Some(half)) => {
                half.precision().map_or(0.0, |precision| precision.limits()[0])
            }
            _ => 0.0,
        };
        let mut found = Self::default();
        for (place, value) in scheduled.effects.iter().flat_map(|effect| &effect.stores) {
            value.walk(&mut |term| found.rounded = found.rounded.max(epsilon(term)));
            if updates_half(place, value).is_some() {
                found.accumulated = found.accumulated.max(epsilon(value));
            }
        }
        found
    }
}

/// Each float may lose half its digits, or those of the median where it is nearer to zero than that. Such a loss may
/// also tip a rounding to 16 bits.
fn half_the_digits(array: &Array, target: Option<Target>, is_whole: bool, halves: Halves) -> Vec<(u64, f64)> {
    let parts = array.dtype.parts();
    let scalars = || array.scalars().zip(parts.iter().cycle());
    let floats = scalars().filter(|(_, part)| part.scalar.is_float());
    let mut sizes: Vec<f64> =
        floats.map(|(bits, part)| part.number(bits).abs()).filter(|it| it.is_finite()).collect();
    let is_exact = is_whole
        && halves.accumulated == 0.0
        && sizes.iter().all(|&size| size.fract() == 0.0 && size < EXACT_BELOW);
    let middle = sizes.len() / 2;
    let median = if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 };
    let allowed = |(bits, part): (u64, &Part)| {
        let (size, held) =
            (part.number(bits).abs(), target.map_or(part.scalar, |it| it.held_as(part.scalar)));
        let share = held.widened().precision().map_or(0.0, |precision| {
            precision.limits()[0].max(halves.accumulated).sqrt() + 2.0 * halves.rounded
        });
        let rounds = size.is_finite() && !is_exact;
        (bits, if rounds { share * size.max(median) } else { 0.0 })
    };
    scalars().map(allowed).collect()
}
