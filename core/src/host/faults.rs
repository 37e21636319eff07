//! What shows a kernel to be wrong even where a device gave the right outputs.

use std::sync::Arc;

use base::{Diagnostic, Result, Span};
use check::{Fault, Judgement, Verdict, Witness};
use interpret::{FlowWatch, ItemOrder, Outcome, Plain, RaceWatch, ReferenceValues, Setup};
use ir::data::Arrays;
use ir::kernel::Action;
use ir::schedule::Scheduled;

use super::check::unless_beyond;
use super::{Basis, Checked, Request, Run};
use crate::Document;

/// How many sets of inputs are tried at a witness's sizes. Some hide the fault, as equal values do.
const SEEDS: u64 = 12;
const ORDERS: [(ItemOrder, &str); 5] = [
    (ItemOrder::Forwards, "in the step's order"),
    (ItemOrder::Backwards, "last work-item first"),
    (ItemOrder::AtOnce, "all work-items at once"),
    (ItemOrder::LanesAtOnce, "all lanes at once"),
    (ItemOrder::LanesBackwards, "last lane first"),
];

/// A run in an order that the kernel allows, and that shows its fault if any does.
pub struct Exposure {
    pub run: Run,
    pub outputs: Arrays,
    /// In words: "last work-item first".
    pub order: &'static str,
    pub checked: Checked,
}

impl Run {
    /// All that is wrong with the script up to this step. None of it keeps the step from running, not even a change of
    /// meaning. What a verdict leaves open is settled for this run's inputs, if that is quick.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>> {
        let later = &self.document.script.steps[self.step + 1..];
        let mut found = self.document.check().diagnostics;
        found
            .retain(|it| !later.iter().any(|step| (step.span.start..step.span.end).contains(&it.span.start)));
        if self.is_unproved() {
            found.extend(self.watch_briefly()?.into_iter().flatten());
        }
        Ok(found.into_iter().map(Diagnostic::softened).collect())
    }

    /// Whether a match would be luck.
    pub(crate) fn is_known_wrong(&self) -> Result<bool> {
        Ok(self.known_change().is_some()
            || self.is_unproved() && self.watch_briefly()?.is_some_and(|found| !found.is_empty()))
    }

    /// The change of meaning that this step makes or inherits, with its witness.
    pub(super) fn known_change(&self) -> Option<Diagnostic> {
        let step = self.changing_step()?;
        let Judgement { explanation, witness, .. } = self.document.judgement(step);
        let is_race = witness.as_ref().is_some_and(|witness| witness.fault == Fault::Race);
        let message = format!(
            "step {} {}. {explanation}",
            step + 1,
            if is_race { "makes a race" } else { "changes the result" }
        );
        Some(Diagnostic::error(self.document.script.steps[step].span, message))
    }

    fn changing_step(&self) -> Option<usize> {
        let judged = self.document.judgement(self.step);
        judged.broken_by().or((judged.verdict == Verdict::Changes).then_some(self.step))
    }

    fn witness(&self) -> Option<&Witness> {
        self.document.judgement(self.changing_step()?).witness.as_ref()
    }

    /// Whether it differs from its baseline only in order or in operations, and so has one result all the same.
    pub(super) fn has_another_result(&self) -> bool {
        let fault = self.witness().map(|witness| witness.fault);
        matches!(fault, Some(Fault::Reordered | Fault::Value))
            && self.document.version(self.step).is_ok_and(|version| version.races().next().is_none())
    }

    pub(super) fn is_unproved(&self) -> bool {
        (0..=self.step).any(|step| self.document.judgement(step).verdict == Verdict::Unknown)
    }

    /// [`Run::watch`], unless that would take long.
    pub(super) fn watch_briefly(&self) -> Result<Option<Vec<Diagnostic>>> {
        if self.cost() > Run::QUICK {
            return Ok(None);
        }
        self.watched.get_or_init(|| unless_beyond(self.expected_within(Run::QUICK).watch())).clone()
    }

    /// Runs this step in the interpreter. Reports races, reads that see another write than on the baseline, and
    /// outputs that depend on the order of atomic statements.
    pub(super) fn watch(&self) -> Result<Vec<Diagnostic>> {
        let mut races = RaceWatch::default();
        self.setup.run(Plain, Some(&mut races))?;
        let (baseline, mut flow) = (self.baseline()?.setup, FlowWatch::default());
        if !Arc::ptr_eq(&baseline.scheduled, self.scheduled()) {
            baseline.run(Plain, Some(&mut flow))?;
            flow.start_comparing();
            self.setup.run(Plain, Some(&mut flow))?;
        }
        let unordered = match races.found {
            Some((race, statement)) => Some(race.hint(match self.is_mended_by_atomic(statement) {
                true => "make the update `{atomic}`, or keep this loop sequential",
                false => "keep this loop sequential",
            })),
            None if self.scheduled().effects.iter().any(|effect| effect.atomic) => self.order_of_atomics()?,
            None => None,
        };
        Ok(unordered.into_iter().chain(flow.found).collect())
    }

    fn order_of_atomics(&self) -> Result<Option<Diagnostic>> {
        let reference = self.reference(None)?;
        let [forwards, backwards] =
            [ItemOrder::Forwards, ItemOrder::Backwards].map(|order| self.setup.interpret(order));
        let (forwards, backwards) = (reference.compare(&forwards?), reference.compare(&backwards?));
        let statement = self.scheduled().kernel.statements.iter().find(|statement| statement.is_atomic());
        Ok((backwards.outcome == Outcome::Mismatch && forwards.outcome != Outcome::Mismatch).then(|| {
            let message = format!(
                "on these inputs the order of the atomic statements matters. If the last work-item runs first, {}",
                backwards.summary
            );
            Diagnostic::error(statement.map_or(Span::NONE, |it| it.span), message).hint("keep this loop sequential")
        }))
    }

    /// Whether the kernel with that statement atomic has no race, and is right in either order.
    fn is_mended_by_atomic(&self, statement: usize) -> bool {
        let mut mended = Scheduled::clone(self.scheduled());
        Arc::make_mut(&mut mended.effects[statement]).atomic = true;
        if let Action::Assign { atomic, .. } = &mut mended.kernel.statements[statement].action {
            *atomic = true;
        }
        let (setup, mut races) =
            (Setup { scheduled: Arc::new(mended), ..self.setup.clone() }, RaceWatch::default());
        let is_right = |reference: ReferenceValues| {
            [ItemOrder::Forwards, ItemOrder::Backwards].into_iter().all(|order| {
                setup
                    .interpret(order)
                    .is_ok_and(|outputs| reference.compare(&outputs).outcome == Outcome::Match)
            })
        };
        setup.run(Plain, Some(&mut races)).is_ok()
            && races.found.is_none()
            && self.reference(None).is_ok_and(is_right)
    }

    /// Runs a step at its witness's sizes, in the interpreter, since a device may happen to keep the old order.
    pub fn expose(document: &Document, step: usize, request: &Request) -> Result<Exposure> {
        let first = Run::new(document, Some(step), request, Arrays::new())?;
        let (mut hidden, mut failure) = (None, None);
        // A change that rounding could explain is shown only if there is no plainer one.
        let references: [fn(&Run) -> Result<ReferenceValues>; 2] =
            [|run| run.reference(None), Run::exact_reference];
        let mut runs = Vec::from_iter(first.on_probe());
        runs.push(first.clone());
        for turn in 1..SEEDS {
            runs.push(first.reseeded(request.seed.wrapping_add(turn))?);
        }
        for (reference, run) in references.into_iter().flat_map(|it| runs.iter().map(move |run| (it, run))) {
            let reference = reference(run)?;
            for (order, words) in ORDERS {
                match run.setup.interpret(order) {
                    Ok(outputs) => {
                        let exposed = run.exposed(&reference, outputs, words);
                        if exposed.checked.comparison.outcome == Outcome::Mismatch {
                            return Ok(exposed);
                        }
                        hidden.get_or_insert(exposed);
                    }
                    Err(error) => _ = failure.get_or_insert(error),
                }
            }
        }
        match (failure, hidden) {
            (None, Some(hidden)) => Ok(hidden),
            (failure, _) => Err(failure.unwrap_or_else(|| Diagnostic::internal("no order was run"))),
        }
    }

    fn exposed(&self, reference: &ReferenceValues, outputs: Arrays, order: &'static str) -> Exposure {
        let (comparison, faults) = (reference.compare(&outputs), Vec::from_iter(self.known_change()));
        let checked =
            Checked { comparison, basis: Basis::Interpreter, smaller: None, faults, watched: false };
        Exposure { run: self.clone(), outputs, order, checked }
    }

    /// The same run on the inputs with which the witness was found, if the baseline can take them at these sizes.
    fn on_probe(&self) -> Option<Run> {
        let witness = self.witness()?;
        let setup = Setup::probe(self.scheduled().clone(), self.setup.values.clone(), witness.probe).ok()?;
        Some(self.with(setup)).filter(|run| witness.divergence.is_some() && run.reference(None).is_ok())
    }

    fn reseeded(&self, seed: u64) -> Result<Run> {
        let mut run =
            self.with(Setup::new(self.scheduled().clone(), self.setup.values.clone(), Arrays::new(), seed)?);
        run.seed = seed;
        Ok(run)
    }
}
