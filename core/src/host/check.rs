//! What a match means, for the page and every command: this kernel, on this data, at these sizes.
//! `docs/comparison.md` gives the rules.

use std::sync::Arc;

use base::{Cause, Diagnostic, Result};
use interpret::{Comparison, Outcome};
use ir::Target;
use ir::data::Arrays;
use ir::typed::{Term, TermKind};
use serde::{Deserialize, Serialize};

use super::Run;

/// The most operations that the interpreter takes on unasked, where nothing else can check a run.
const PATIENT: u64 = 5 * Run::QUICK;
/// The most operations of a baseline that is compiled for the CPU, and the most numbers in its arguments.
const COMPILED_COST: u64 = if cfg!(target_pointer_width = "32") { 5_000_000_000 } else { 40_000_000_000 };
const COMPILED_NUMBERS: u64 = if cfg!(target_pointer_width = "32") { 1 << 24 } else { 1 << 26 };
const WHOLE: &str = "On inputs that are small whole numbers";

/// A back end whose outputs are to be checked.
pub trait Executor {
    /// `None` for the interpreter.
    fn target(&self) -> Option<Target>;
    /// The greatest [`Run::cost`] at which it is quick.
    fn budget(&self) -> u64 {
        Run::QUICK
    }
    fn outputs(&self, run: &Run) -> impl Future<Output = Result<Arrays>>;
    /// Runs on the compiled back end that stands in where the interpreter is too slow.
    fn on_cpu(&self, run: &Run) -> impl Future<Output = Result<Arrays>>;
    /// Whether it is that very back end.
    fn is_cpu(&self) -> bool;
}

/// How long a check may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// About a second. A larger run is unchecked.
    Brief,
    Usual,
    /// As long as the interpreter needs.
    Full,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// Its outputs are always those of the run itself.
    pub comparison: Comparison,
    pub basis: Basis,
    /// A run on seeded inputs that the interpreter checked, where the run itself was too large for it.
    pub smaller: Option<Smaller>,
    /// What shows the kernel to be wrong, whatever its outputs were.
    pub faults: Vec<Diagnostic>,
    /// A verdict is open, and the interpreter settled it for these inputs.
    pub watched: bool,
}

/// What the run's own outputs were compared with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Interpreter,
    Compiled,
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Smaller {
    pub sizes: Vec<(String, i64)>,
    pub outcome: Outcome,
}

impl Checked {
    /// The outcome in a word or three.
    pub fn headline(&self) -> &'static str {
        match self.comparison.outcome {
            Outcome::Match if self.is_lucky() => "Match, by luck",
            Outcome::Match => "Match",
            Outcome::Mismatch => "Mismatch",
            Outcome::Inconclusive if self.basis == Basis::Nothing => "Unchecked",
            Outcome::Inconclusive => "Inconclusive",
        }
    }

    /// The outputs match, though the kernel is known to be wrong.
    pub fn is_lucky(&self) -> bool {
        self.comparison.outcome == Outcome::Match && !self.faults.is_empty()
    }

    /// Whether the run was too large to check, and a smaller one matched.
    pub fn matches_when_smaller(&self) -> bool {
        self.basis == Basis::Nothing && self.smaller.as_ref().is_some_and(|it| it.outcome == Outcome::Match)
    }
}

/// A smaller run and its comparison.
type Sample = Option<(Run, Comparison)>;

impl Run {
    /// Judges the `outputs` that `device` gave for this run.
    pub async fn check(&self, outputs: &Arrays, device: &impl Executor, effort: Effort) -> Result<Checked> {
        if effort == Effort::Full {
            return self.conclude(self.interpreted(outputs, device).await?, Basis::Interpreter, None);
        }
        let cost = self.cost();
        if let Some(comparison) = self.interpreted_within(Run::QUICK, outputs, device).await? {
            return self.conclude(comparison, Basis::Interpreter, None);
        }
        if effort == Effort::Brief {
            return self.conclude(
                unchecked(outputs, "it is too large for a quick check", &None),
                Basis::Nothing,
                None,
            );
        }
        let sample = self.sample(device).await?;
        let (mut comparison, mut basis) = (None, Basis::Compiled);
        if cost <= COMPILED_COST
            && self.setup.numbers() <= COMPILED_NUMBERS
            && self.has_compiled_reference(device)?
        {
            comparison = unless_beyond(self.compiled(outputs, device, &sample).await)?;
        }
        let is_open = comparison.as_ref().is_none_or(|it| it.outcome == Outcome::Inconclusive);
        let patience = if comparison.is_some() || sample.is_none() { Run::SLOW } else { PATIENT };
        if is_open && let Some(decided) = self.interpreted_within(patience, outputs, device).await? {
            (comparison, basis) = (Some(decided), Basis::Interpreter);
        }
        match comparison {
            Some(comparison) => self.conclude(comparison, basis, sample),
            None => {
                let comparison = unchecked(outputs, "its reference would take too long", &sample);
                self.conclude(comparison, Basis::Nothing, sample)
            }
        }
    }

    /// What can be said of a run that `device` is too slow to make.
    pub async fn check_smaller(&self, device: &impl Executor) -> Result<Checked> {
        let sample = self.sample(device).await?;
        let comparison = unchecked(&Arrays::new(), "it would take this device too long", &sample);
        self.conclude(comparison, Basis::Nothing, sample)
    }

    async fn sample(&self, device: &impl Executor) -> Result<Sample> {
        let budget = device.budget().min(Run::QUICK);
        let Some(smaller) = self.smaller(budget) else { return Ok(None) };
        let (most, target) = (budget.saturating_mul(Run::SLOW / Run::QUICK), device.target());
        let smaller = smaller.expected_within(smaller.cost().clamp(budget, most));
        let Some(reference) = (smaller.cost() <= most).then(|| smaller.reference(target).ok()).flatten()
        else {
            return Ok(None);
        };
        let comparison = reference.compare(&device.outputs(&smaller).await?);
        let comparison = smaller.and_on_whole_numbers(comparison, device).await?;
        Ok(Some((smaller, comparison)))
    }

    /// `None` if the interpreter would need over about `cost` operations.
    async fn interpreted_within(
        &self,
        cost: u64,
        outputs: &Arrays,
        device: &impl Executor,
    ) -> Result<Option<Comparison>> {
        if self.cost() > cost {
            return Ok(None);
        }
        unless_beyond(self.expected_within(cost).interpreted(outputs, device).await)
    }

    async fn interpreted(&self, outputs: &Arrays, device: &impl Executor) -> Result<Comparison> {
        self.and_on_whole_numbers(self.reference(device.target())?.compare(outputs), device).await
    }

    /// Inputs that loopscope makes up may not suit a kernel. If the baseline fails on them, they tell nothing.
    async fn and_on_whole_numbers(
        &self,
        comparison: Comparison,
        device: &impl Executor,
    ) -> Result<Comparison> {
        let whole = (comparison.outcome != Outcome::Mismatch).then(|| self.on_whole_numbers()).flatten();
        let Some((Ok(reference), whole)) = whole.map(|whole| (whole.reference(device.target()), whole))
        else {
            return Ok(comparison);
        };
        Ok(comparison.and(WHOLE, &reference.compare(&device.outputs(&whole).await?)))
    }

    /// With no error bounds, floats that differ are called wrong only on other evidence.
    async fn compiled(
        &self,
        outputs: &Arrays,
        device: &impl Executor,
        sample: &Sample,
    ) -> Result<Comparison> {
        let mut comparison = self.compiled_reference(device, false).await?.compare(outputs);
        let is_known_wrong = self.known_change().is_some()
            || sample.as_ref().is_some_and(|(_, comparison)| comparison.outcome == Outcome::Mismatch);
        if comparison.outcome == Outcome::Mismatch {
            if is_known_wrong || !self.has_term(&is_float) {
                return Ok(comparison);
            }
            comparison = comparison.undecided();
        }
        let is_equal = comparison.outputs.iter().all(|output| output.worst.is_none());
        let Some(whole) = (!is_equal).then(|| self.on_whole_numbers()).flatten() else {
            return Ok(comparison);
        };
        let Ok(reference) = whole.compiled_reference(device, true).await else { return Ok(comparison) };
        let on_whole = reference.compare(&device.outputs(&whole).await?);
        let is_exact =
            on_whole.outputs.iter().flat_map(|output| &output.worst).all(|worst| worst.bound == 0.0);
        Ok(if is_exact { comparison.and(WHOLE, &on_whole) } else { comparison })
    }

    /// To compare a kernel with itself on one back end would be a check that cannot fail. And only the interpreter
    /// notices a float that does not fit the integer that it is converted to.
    fn has_compiled_reference(&self, device: &impl Executor) -> Result<bool> {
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

    fn conclude(&self, mut comparison: Comparison, basis: Basis, sample: Sample) -> Result<Checked> {
        let (mut faults, mut watched) = (Vec::from_iter(self.known_change()), false);
        if faults.is_empty() && self.is_unproved() {
            if let Some(found) = self.watch_briefly()? {
                (faults, watched) = (found, true);
            } else if let Some((smaller, _)) = &sample {
                let opening = on_seeded_inputs(smaller).replacen("On", "on", 1);
                let told =
                    |fault: Diagnostic| fault.with(|it| it.message = format!("{opening}: {}", it.message));
                faults = smaller.watch_briefly()?.into_iter().flatten().map(told).collect();
            }
        }
        if let Some((smaller, found)) = &sample {
            comparison = comparison.and(&on_seeded_inputs(smaller), found);
        }
        let smaller =
            sample.map(|(run, comparison)| Smaller { sizes: run.sizes(), outcome: comparison.outcome });
        Ok(Checked { comparison, basis, smaller, faults, watched })
    }
}

fn is_float(term: &Term) -> bool {
    term.dtype.parts().iter().any(|part| part.scalar.is_float())
}

fn unchecked(outputs: &Arrays, reason: &str, sample: &Sample) -> Comparison {
    let mut summary = format!("This run was not checked, since {reason}.");
    if let Some((smaller, _)) = sample.as_ref().filter(|(_, found)| found.outcome == Outcome::Match) {
        summary += &format!(" {}, the kernel matches.", on_seeded_inputs(smaller));
    }
    Comparison::not_made(outputs, summary)
}

fn on_seeded_inputs(run: &Run) -> String {
    let sizes: Vec<String> = run.sizes().iter().map(|(name, size)| format!("{name} = {size}")).collect();
    format!("On seeded inputs with {}", sizes.join(", "))
}

/// `None` if this way to a reference is closed, through no fault of the script.
pub(super) fn unless_beyond<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.cause, Cause::Limit | Cause::Target) => Ok(None),
        other => other.map(Some),
    }
}
