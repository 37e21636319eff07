//! Holding verdicts against runs in the interpreter.

use std::collections::BTreeMap;
use std::rc::Rc;

use check::{Fault, Judgement, Values, Verdict, Witness};

use super::trace::Recording;
use crate::Document;

pub struct Oracle<'a> {
    document: &'a Document,
    steps: &'a [Judgement],
    traces: BTreeMap<(usize, Values), Option<Rc<Recording>>>,
}

impl<'a> Oracle<'a> {
    pub fn new(document: &'a Document, steps: &'a [Judgement]) -> Self {
        Self { document, steps, traces: BTreeMap::new() }
    }

    /// Replays a step's witness, or else holds its verdict against runs at each of `sizes`. An error says what is wrong.
    pub fn audit(&mut self, step: usize, sizes: &[Values]) -> Result<(), String> {
        let judgement = &self.steps[step];
        if let Some(witness) = &judgement.witness {
            let is_real = self.replay(step, witness)?;
            return is_real.then_some(()).ok_or(format!("the witness is false: {}", judgement.explanation));
        }
        let Some(reference) = self.reference(step) else { return Ok(()) };
        for sizes in sizes {
            let (before, after) = (self.trace(reference, sizes)?, self.trace(step, sizes)?);
            // A race through an index that depends on data is never sure. An earlier step has been doubted or
            // refuted, and leaves no result to compare.
            if before.has_race && !self.is_sound(reference) {
                continue;
            }
            if after.has_race || (!before.faulted && after.differs_from(&before)) {
                return Err(format!(
                    "`{}` is false at {sizes:?}: {}",
                    judgement.verdict, judgement.explanation
                ));
            }
        }
        Ok(())
    }

    /// The step that this one is claimed to agree with.
    fn reference(&self, step: usize) -> Option<usize> {
        let Judgement { verdict, baseline, .. } = self.steps[step];
        let broken_by = self.steps[step].broken_by();
        let doubted = (baseline..step).rfind(|&at| self.steps[at].verdict == Verdict::Unknown);
        match verdict {
            Verdict::Preserves | Verdict::Defines if broken_by.is_none() => doubted.or(Some(baseline)),
            Verdict::Preserves if !self.inherits_race(step) => self.last_complete(step),
            _ => None,
        }
    }

    /// Whether the step, or the one before it, keeps an earlier step's race. There is then no result to compare.
    pub fn inherits_race(&self, step: usize) -> bool {
        let races = |at: usize| self.document.version(at).unwrap().races().next().is_some();
        self.steps[step].broken_by().is_some() && (races(step) || self.last_complete(step).is_some_and(races))
    }

    fn is_sound(&self, step: usize) -> bool {
        let Judgement { verdict, .. } = self.steps[step];
        let broken_by = self.steps[step].broken_by();
        matches!(verdict, Verdict::Preserves | Verdict::Defines) && broken_by.is_none()
    }

    fn last_complete(&self, before: usize) -> Option<usize> {
        (0..before).rfind(|&at| self.steps[at].verdict != Verdict::Pending)
    }

    fn replay(&mut self, step: usize, witness: &Witness) -> Result<bool, String> {
        let after = self.trace(step, &witness.sizes)?;
        let times = |trace: &Recording| {
            let second = witness.second.as_ref().unwrap_or(&witness.first);
            [&witness.first, second].map(|event| trace.times(event, &witness.element))
        };
        let [first, second] = times(&after);
        let mut pairs = first.iter().flat_map(|a| second.iter().map(move |b| (*a, *b)));
        let references = [(0..step).rfind(|&at| self.is_sound(at)), self.last_complete(step)];
        let mut earlier = references.into_iter().flatten().flat_map(|at| self.trace(at, &witness.sizes));
        let differs = |before: &Recording| {
            before.has_race
                || after.has_race
                || after.differs_from(before)
                || after.differs_in_accumulator(before, &witness.element)
        };
        Ok(match witness.fault {
            // A run that stops early may not reach the witness.
            _ if after.faulted => true,
            Fault::Race if after.skips(&witness.first) => true,
            Fault::Race => pairs
                .map(|(a, b)| (&after.touches[a], &after.touches[b]))
                .any(|(a, b)| a.cell == b.cell && (a.is_unordered(b) || a.crosses(b) || b.crosses(a))),
            Fault::Reordered => {
                let flipped = pairs.any(|(a, b)| b < a || after.touches[a].is_unordered(&after.touches[b]));
                earlier.any(|before| {
                    let [first, second] = times(&before);
                    flipped && first.first() < second.last() && differs(&before)
                })
            }
            Fault::Storage | Fault::Value => earlier.any(|before| differs(&before)),
        })
    }

    fn trace(&mut self, step: usize, sizes: &Values) -> Result<Rc<Recording>, String> {
        let run = || Recording::new(self.document, step, sizes).map(Rc::new);
        let trace = self.traces.entry((step, sizes.clone())).or_insert_with(run).clone();
        trace.ok_or_else(|| format!("step {step} does not run at {sizes:?}"))
    }
}
