//! A kernel with the steps that led to it.

use std::sync::{Arc, OnceLock};

use base::{Diagnostic, Name, Shift, Span};
use ir::step::Intent;

use crate::decide::Effort;
use crate::form::Form;
use crate::remedy::Remedy;
use crate::report::{Judgement, Verdict};
use crate::verdict::{Judged, Unjudged, judge};

/// The kernel after one step. It points only backwards, so its verdict cannot depend on the steps that follow,
/// and any number of steps can be tried on it.
pub struct Version {
    /// The step's place in its script, from 0.
    pub number: usize,
    /// The call that made it.
    pub span: Span,
    pub intent: Intent,
    /// A step with none creates a kernel.
    pub parents: Vec<Arc<Version>>,
    pub form: Arc<Form>,
    state: OnceLock<Judged>,
}

impl Version {
    pub fn new(
        number: usize,
        span: Span,
        intent: Intent,
        parents: Vec<Arc<Version>>,
        form: Arc<Form>,
    ) -> Self {
        Self { number, span, intent, parents, form, state: OnceLock::new() }
    }

    /// Takes over the verdict of `old`, if that has one. The two and their ancestors must differ only in that an
    /// edit has moved their spans. `earlier` holds the script's versions before this one.
    pub fn take_verdict(&self, old: &Version, shift: Shift, earlier: &[Arc<Version>]) {
        let form = |number: usize| earlier.get(number).map_or(&self.form, |version| &version.form).clone();
        if let Some(state) = old.state.get().and_then(|state| state.shifted(shift, &form)) {
            self.state.get_or_init(|| state);
        }
    }

    pub fn is_judged(&self) -> bool {
        self.state.get().is_some()
    }

    /// The verdict on its step. Only a whole script can tell whether a change is `repaired`.
    pub fn judgement(&self) -> &Judgement {
        &self.state().judgement
    }

    /// Whether its step is `preserves` by the first proof, and the work that it took to tell. A wrong step fails this
    /// far sooner than it is refuted.
    pub fn is_plainly_proved(&self) -> (bool, i64) {
        let state = self.judge(Effort::Proof);
        let found = (state.judgement.verdict == Verdict::Preserves, state.work);
        if found.0 {
            self.state.get_or_init(|| state);
        }
        found
    }

    /// The verdict on its step in a script that ends with `last`.
    pub fn judgement_before(&self, last: &Version) -> Judgement {
        let judgement = self.judgement();
        let is_open = last.state().flaws.iter().any(|it| it.inheritance.step == self.number);
        let repaired = judgement.verdict == Verdict::Changes && !is_open;
        let accepted = repaired && last.state().accepted.contains(&self.number);
        Judgement { repaired, accepted, ..judgement.clone() }
    }

    /// The error for `changes`, or the warning for `unknown`.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        self.state().diagnostic.as_ref()
    }

    /// What might mend a step that is `changes`, the likeliest first.
    pub fn remedies(&self) -> &[Remedy] {
        &self.state().remedies
    }

    /// The units of work that its verdict took, given the schedules.
    pub fn work(&self) -> i64 {
        self.state().work
    }

    /// The variables that surely race.
    pub fn races(&self) -> impl Iterator<Item = &Name> {
        self.state().sure_races()
    }

    /// The step that says what this one should compute.
    pub fn baseline(&self) -> usize {
        let ancestry = || std::iter::successors(Some(self), |version| version.continues());
        let declared = ancestry().last().unwrap_or(self);
        // Only an order that matters can be settled later, so a kernel with no dependences needs no verdicts.
        let accepts = ancestry().any(|version| version.intent == Intent::Accepts);
        if declared.number == self.number || (!accepts && declared.form.has_no_open_order()) {
            return declared.number;
        }
        self.judgement().baseline
    }

    /// The version whose meaning this one is meant to keep.
    fn continues(&self) -> Option<&Version> {
        self.parents.first().filter(|_| self.intent != Intent::Defines).map(Arc::as_ref)
    }

    fn state(&self) -> &Judged {
        // Judging the oldest first keeps the stack shallow, however long the script.
        let mut pending = vec![self];
        loop {
            let version = pending.last().copied().unwrap_or(self);
            match version.parents.iter().find(|parent| !parent.is_judged()) {
                Some(parent) => pending.push(parent),
                None if pending.len() == 1 => return version.judged(),
                None => {
                    version.judged();
                    pending.pop();
                }
            }
        }
    }

    /// Its parents have been judged.
    fn judged(&self) -> &Judged {
        self.state.get_or_init(|| self.judge(Effort::Full))
    }

    fn judge(&self, effort: Effort) -> Judged {
        judge(&Unjudged {
            number: self.number,
            span: self.span,
            intent: self.intent,
            parents: self.parents.iter().map(|parent| parent.state()).collect(),
            other: self.parents.last().map(|parent| &*parent.form),
            form: &self.form,
            effort,
        })
    }
}
