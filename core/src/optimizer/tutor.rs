//! The optimiser's steps one at a time, for a learner.

use std::sync::Arc;

use base::Result;
use check::Version;
use optimize::{Advice, Entry, optimize};
use serde::{Deserialize, Serialize};

use super::legend::Legend;
use super::plain::as_first_written;
use super::{Aim, Optimizer, Reasoned, text};
use crate::Document;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    pub next: Option<NextStep>,
    /// Why there is none, as far as that is known.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextStep {
    /// That of its tactic. It is the nudge, which does not give the step away.
    pub purpose: String,
    /// How many steps of the tactic the script has taken, and how many there are.
    pub progress: (usize, usize),
    pub step: Reasoned,
    /// The script with the step.
    pub script: String,
}

/// Half a tactic does not pay, so the optimiser would not go on from there as it had meant to. A tutor keeps to its
/// plan for as long as the script makes one of the plan's kernels, whoever wrote the lines and in whatever words.
#[derive(Default)]
pub struct Tutor(Option<Plan>);

struct Plan {
    aim: Aim,
    advice: Advice,
    /// The kernel before each step, and then the last.
    versions: Vec<Arc<Version>>,
}

impl Tutor {
    pub fn suggest(&mut self, document: &Document, aim: &Aim) -> Result<Suggestion> {
        let optimizer = Optimizer::new(document, aim)?;
        let present = document.version(optimizer.step)?;
        let plan_from = |start: &Arc<Version>| -> Result<Plan> {
            let advice = optimize(start, &optimizer.goal, &[]).map_err(|error| error.or_at(start.span))?;
            Ok(Plan { aim: aim.clone(), versions: super::lineage(&advice, start), advice })
        };
        let known = self.0.take().filter(|plan| plan.aim == *aim && plan.place_of(present).is_some());
        let (mut plan, mut other_way) = (known.map_or_else(|| plan_from(present), Ok)?, None);
        // The steps so far may be those of a plan that this tutor has not seen, or may be in the optimiser's way.
        let first = as_first_written(document, present)?;
        if plan.versions.len() == 1
            && first.number != present.number
            && let Ok(earlier) = plan_from(&first)
        {
            match earlier.place_of(present) {
                Some(_) => plan = earlier,
                None => {
                    other_way = earlier.step_at(0).map(|(tactic, _)| {
                        let (step, purpose) = (first.number + 1, &tactic.purpose);
                        format!("From step {step} the optimiser would go its own way. {purpose}")
                    })
                }
            }
        }
        let plan = self.0.insert(plan);
        let next = plan.place_of(present).and_then(|place| plan.next(place, &optimizer)).transpose()?;
        let notes = plan.advice.entries.iter().filter_map(|entry| match entry {
            Entry::Note(note) if next.is_none() => Some(note.clone()),
            _ => None,
        });
        Ok(Suggestion { notes: notes.chain(other_way).collect(), next })
    }
}

impl Plan {
    /// How many of its steps lead to this kernel.
    fn place_of(&self, present: &Version) -> Option<usize> {
        // A script's version also lists the types of the temporaries that the plan's steps make.
        let is_it = |planned: &Arc<Version>| {
            let agrees = |(name, dtype): &(_, _)| {
                present.form.types().iter().all(|it| it.0 != *name || it.1 == *dtype)
            };
            present.form.written().is_same_as(planned.form.written())
                && planned.form.types().iter().all(agrees)
        };
        self.versions.iter().rposition(is_it)
    }

    /// The tactic of the step that follows `place` others, and its place in that.
    fn step_at(&self, place: usize) -> Option<(&optimize::Tactic, usize)> {
        let tactics = self.advice.entries.iter().filter_map(|entry| match entry {
            Entry::Tactic(tactic) => Some(tactic),
            Entry::Note(_) => None,
        });
        tactics.flat_map(|tactic| (0..tactic.steps.len()).map(move |at| (tactic, at))).nth(place)
    }

    fn next(&self, place: usize, optimizer: &Optimizer) -> Option<Result<NextStep>> {
        let ((tactic, at), after) = (self.step_at(place)?, self.versions.get(place + 1)?);
        let present = optimizer.document.version(optimizer.step).ok()?;
        let step = optimizer.spelt(&tactic.steps[at], present, &mut Legend::new(optimizer.document.source()));
        let heading =
            std::iter::once(String::new()).chain(text::purpose(&tactic.purpose)).filter(|_| at == 0);
        let script = optimizer.with_lines(heading.chain(step.lines()).collect(), after);
        let (purpose, progress) = (tactic.purpose.clone(), (at, tactic.steps.len()));
        Some(script.map(|script| NextStep { purpose, progress, step, script }))
    }
}
