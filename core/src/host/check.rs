//! What a match means, for the page and every command: this kernel, on this data, at these sizes.
//! `docs/comparison.md` gives the rules.

use std::sync::Arc;

use base::{Cause, Diagnostic, Result};
use interpret::{Outcome, RunComparison};
use ir::data::Arrays;
use ir::typed::{Term, TermKind};

use super::{Basis, Checked, Execution, Executor, Run, Smaller, Verified};

/// The most operations that the interpreter takes on unasked, where nothing else can check a run.
const PATIENT: u64 = 5 * Run::QUICK;
/// The most operations of a baseline that is compiled for the CPU, and the most numbers in its arguments.
const COMPILED_COST: u64 = if cfg!(target_pointer_width = "32") { 5_000_000_000 } else { 40_000_000_000 };
const COMPILED_NUMBERS: u64 = if cfg!(target_pointer_width = "32") { 1 << 24 } else { 1 << 26 };
const WHOLE: &str = "On inputs that are small whole numbers";

/// How long a check may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// About a second. A larger run is unchecked.
    Brief,
    Usual,
    /// As long as the interpreter needs.
    Full,
}

/// A smaller run that stands in for one that is too large.
struct Sample {
    run: Run,
    comparison: RunComparison,
    seconds: f64,
    warnings: Vec<String>,
}

impl Run {
    /// Has `device` make this run, and checks it.
    pub async fn verify(&self, device: &impl Executor, effort: Effort) -> Result<Verified> {
        let Execution { outputs, seconds, warnings } = device.execute(self).await?;
        let checked = self.check(&outputs, device, effort).await?;
        let (device, sizes) = (device.name(), self.sizes());
        Ok(Verified { device, sizes, reduced: false, seconds: Some(seconds), warnings, checked })
    }

    /// As [`Run::verify`], for one run of many. Sizes that nobody asked for shrink to suit the device. If others would
    /// take it too long, only a smaller run is made, which is no match.
    pub async fn verify_in_time(&self, device: &impl Executor) -> Result<Verified> {
        let (quick, patience) = (device.engine().quick(), device.engine().patience());
        let shrunk = (self.is_free && self.cost() > quick).then(|| self.smaller(quick)).flatten();
        let run = shrunk.as_ref().unwrap_or(self);
        let Some(smaller) = (run.cost() > patience).then(|| run.smaller(quick)).flatten() else {
            return run.verify(device, Effort::Usual).await;
        };
        let sample = smaller.into_sample(device).await?;
        let comparison = unchecked(&Arrays::new(), "it would take this device too long", sample.as_ref());
        let checked = run.conclude(comparison, Basis::Nothing, sample.as_ref())?;
        let (sizes, seconds, warnings) = match sample {
            Some(sample) => (sample.run.sizes(), Some(sample.seconds), sample.warnings),
            None => (run.sizes(), None, Vec::new()),
        };
        Ok(Verified { device: device.name(), sizes, reduced: true, seconds, warnings, checked })
    }

    /// Judges the `outputs` that `device` gave for this run.
    pub async fn check(&self, outputs: &Arrays, device: &impl Executor, effort: Effort) -> Result<Checked> {
        if effort == Effort::Full {
            return self.conclude(self.interpreted(outputs, device).await?, Basis::Interpreter, None);
        }
        if let Some(comparison) = self.interpreted_within(Run::QUICK, outputs, device).await? {
            return self.conclude(comparison, Basis::Interpreter, None);
        }
        if effort == Effort::Brief {
            let comparison = unchecked(outputs, "it is too large for a quick check", None);
            return self.conclude(comparison, Basis::Nothing, None);
        }
        let sample = match self.smaller(device.engine().quick()) {
            Some(smaller) => smaller.into_sample(device).await?,
            None => None,
        };
        let (sample, mut comparison, mut basis) = (sample.as_ref(), None, Basis::Compiled);
        if self.has_compiled_reference(device)? {
            comparison = unless_beyond(self.compiled(outputs, device, sample).await)?;
        }
        let is_open = comparison.as_ref().is_none_or(|it| it.outcome == Outcome::Inconclusive);
        let patience = if comparison.is_some() || sample.is_none() { Run::SLOW } else { PATIENT };
        if is_open && let Some(decided) = self.interpreted_within(patience, outputs, device).await? {
            (comparison, basis) = (Some(decided), Basis::Interpreter);
        }
        match comparison {
            Some(comparison) => self.conclude(comparison, basis, sample),
            None => {
                let comparison = unchecked(outputs, "its reference would take too long", sample);
                self.conclude(comparison, Basis::Nothing, sample)
            }
        }
    }

    /// A brief [`Run::check`] of outputs that are to be kept. A step that changes the result runs as it is written, so
    /// the device must still compute that, and nothing that befalls the baseline is an error.
    pub async fn check_as_written(&self, outputs: &Arrays, device: &impl Executor) -> Result<Checked> {
        if !self.has_another_result() {
            return self.check(outputs, device, Effort::Brief).await;
        }
        let own = self.against_itself().check(outputs, device, Effort::Brief).await;
        if let Some(wrong) = own.ok().filter(|own| own.comparison.outcome == Outcome::Mismatch) {
            return Ok(Checked { faults: Vec::new(), ..wrong });
        }
        self.check(outputs, device, Effort::Brief).await.or_else(|error| {
            let reason = format!("its baseline fails on these inputs: {}", error.message);
            self.conclude(unchecked(outputs, &reason, None), Basis::Nothing, None)
        })
    }

    /// Makes and checks a smaller run. `None` if it is still too large, or if the baseline fails on its inputs.
    async fn into_sample(self, device: &impl Executor) -> Result<Option<Sample>> {
        let quick = device.engine().quick();
        if self.cost() > quick * (Run::SLOW / Run::QUICK) {
            return Ok(None);
        }
        let run = self.expected_within(self.cost().max(quick));
        let Ok(reference) = run.reference(device.target()) else { return Ok(None) };
        let Execution { outputs, seconds, warnings } = device.execute(&run).await?;
        let comparison = run.and_on_whole_numbers(reference.compare(&outputs), device).await?;
        Ok(Some(Sample { run, comparison, seconds, warnings }))
    }

    /// `None` if the interpreter would need over about `cost` operations.
    async fn interpreted_within(
        &self,
        cost: u64,
        outputs: &Arrays,
        device: &impl Executor,
    ) -> Result<Option<RunComparison>> {
        if self.cost() > cost {
            return Ok(None);
        }
        unless_beyond(self.expected_within(cost).interpreted(outputs, device).await)
    }

    async fn interpreted(&self, outputs: &Arrays, device: &impl Executor) -> Result<RunComparison> {
        self.and_on_whole_numbers(self.reference(device.target())?.compare(outputs), device).await
    }

    /// Inputs that loopscope makes up may not suit a kernel. If the baseline fails on them, they tell nothing.
    async fn and_on_whole_numbers(
        &self,
        comparison: RunComparison,
        device: &impl Executor,
    ) -> Result<RunComparison> {
        let whole = (comparison.outcome != Outcome::Mismatch).then(|| self.on_whole_numbers()).flatten();
        let Some((Ok(reference), whole)) = whole.map(|whole| (whole.reference(device.target()), whole))
        else {
            return Ok(comparison);
        };
        Ok(comparison.and(WHOLE, &reference.compare(&device.execute(&whole).await?.outputs)))
    }

    /// With no error bounds, floats that differ are called wrong only on other evidence.
    async fn compiled(
        &self,
        outputs: &Arrays,
        device: &impl Executor,
        sample: Option<&Sample>,
    ) -> Result<RunComparison> {
        let mut comparison = self.compiled_reference(device, false).await?.compare(outputs);
        let has_evidence = self.known_change().is_some()
            || sample.is_some_and(|it| it.comparison.outcome == Outcome::Mismatch);
        if comparison.outcome == Outcome::Mismatch {
            if has_evidence || !self.has_term(&is_float) {
                return Ok(comparison);
            }
            comparison = comparison.undecided();
        }
        let is_equal = comparison.outputs.iter().all(|output| output.worst.is_none());
        let Some(whole) = (!is_equal).then(|| self.on_whole_numbers()).flatten() else {
            return Ok(comparison);
        };
        let Ok(reference) = whole.compiled_reference(device, true).await else { return Ok(comparison) };
        let on_whole = reference.compare(&device.execute(&whole).await?.outputs);
        let is_exact =
            on_whole.outputs.iter().flat_map(|output| &output.worst).all(|worst| worst.bound == 0.0);
        Ok(if is_exact { comparison.and(WHOLE, &on_whole) } else { comparison })
    }

    /// To compare a kernel with itself on one back end would be a check that cannot fail. And only the interpreter
    /// notices a float that does not fit the integer that it is converted to.
    fn has_compiled_reference(&self, device: &impl Executor) -> Result<bool> {
        if self.cost() > COMPILED_COST || self.setup.numbers() > COMPILED_NUMBERS {
            return Ok(false);
        }
        let is_itself = device.is_cpu() && Arc::ptr_eq(self.baseline()?.scheduled(), self.scheduled());
        let truncates =
            |term: &Term| matches!(term.kind(), TermKind::Cast(from) if is_float(from) && !is_float(term));
        Ok(!is_itself && !self.has_term(&truncates))
    }

    fn has_term(&self, test: &dyn Fn(&Term) -> bool) -> bool {
        self.scheduled().effects.iter().any(|effect| {
            let values = effect
                .stores
                .iter()
                .flat_map(|(place, value)| place.index.terms().into_iter().chain([value]));
            values.chain(&effect.predicates).any(|term| term.any(test))
        })
    }

    fn conclude(
        &self,
        mut comparison: RunComparison,
        basis: Basis,
        sample: Option<&Sample>,
    ) -> Result<Checked> {
        let (mut faults, mut watched) = (Vec::from_iter(self.known_change()), false);
        if faults.is_empty() && self.is_unproved() {
            if let Some(found) = self.watch_briefly()? {
                (faults, watched) = (found, true);
            } else if let Some(Sample { run, .. }) = sample {
                let opening = format!("on seeded inputs with {}", run.sizes());
                let told =
                    |fault: Diagnostic| fault.with(|it| it.message = format!("{opening}: {}", it.message));
                faults = run.watch_briefly()?.into_iter().flatten().map(told).collect();
            }
        }
        if let Some(sample) = sample {
            comparison = comparison.and(&sample.opening(), &sample.comparison);
        }
        let smaller = sample.map(|it| Smaller { sizes: it.run.sizes(), outcome: it.comparison.outcome });
        Ok(Checked { comparison, basis, smaller, faults, watched })
    }
}

impl Sample {
    /// The start of a sentence about it.
    fn opening(&self) -> String {
        format!("On seeded inputs with {}", self.run.sizes())
    }
}

fn is_float(term: &Term) -> bool {
    term.dtype.parts().iter().any(|part| part.scalar.is_float())
}

fn unchecked(outputs: &Arrays, reason: &str, sample: Option<&Sample>) -> RunComparison {
    let mut summary = format!("This run was not checked, since {reason}.");
    if let Some(sample) = sample.filter(|it| it.comparison.outcome == Outcome::Match) {
        summary += &format!(" {}, the kernel matches.", sample.opening());
    }
    RunComparison::not_made(outputs, summary)
}

/// `None` if this way to a reference is closed, through no fault of the script.
pub(super) fn unless_beyond<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.cause, Cause::Limit | Cause::Target) => Ok(None),
        other => other.map(Some),
    }
}
