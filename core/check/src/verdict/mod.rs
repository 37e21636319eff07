//! The verdict on a step, given those on the steps before it.

mod wording;

use std::sync::Arc;

use base::budget::{self, Cost};
use base::sets::{Solved, TooHard, with_budget};
use base::sorting::Sorting;
use base::{Cause, Diagnostic, Name, Shift, Span};
use ir::step::Intent;

use crate::decide::{Decision, Effort, Question, Unproved};
use crate::equivalence;
use crate::explain::{self, Story};
use crate::form::{Form, MAX_STEP_WORK};
use crate::hazard::{Hazard, Hazards, Past, hazards};
use crate::prove::{Licence, Rounding};
use crate::remedy::Remedy;
use crate::report::{Flaw, Hint, Inheritance, Judgement, Verdict};
use crate::revision::{Revision, Whole};

/// A step's verdict, and what later steps need to know of it.
#[derive(Clone)]
pub struct Judged {
    pub judgement: Judgement,
    /// The error for `changes`, or the warning for `unknown`.
    pub diagnostic: Option<Diagnostic>,
    pub remedies: Vec<Remedy>,
    /// The steps up to this one that are `changes` or `unknown`, and that nothing has made good since.
    pub flaws: Vec<OpenFlaw>,
    /// The steps up to this one whose changes `ls.define` has accepted.
    pub accepted: Vec<usize>,
    /// The latest step up to this one that is not known to differ from the baseline.
    sound: Option<Earlier>,
    /// The latest step up to this one that could be scheduled.
    complete: Option<Earlier>,
    /// Those of that step.
    hazards: Vec<Hazard>,
    /// A run has shown that `complete` gives other values than `sound`.
    is_astray: bool,
    /// What the steps since `sound` have named: regrouping, the distributive law, or rescaling.
    licence: Licence,
    /// The kernels, as they were created, that this one descends from.
    roots: Vec<Earlier>,
    /// The work of this verdict alone.
    pub work: i64,
    /// What scheduling and judging have cost up to here.
    spent: Cost,
}

#[derive(Clone, Copy)]
pub struct OpenFlaw {
    pub inheritance: Inheritance,
    /// A later step that is proved equal to `sound` makes it good.
    is_mendable: bool,
}

/// A step that later ones are compared with.
#[derive(Clone)]
struct Earlier {
    number: usize,
    form: Arc<Form>,
    /// It is proved to have no race and no overlap, so a later step can have one only in what it changes.
    is_cleared: bool,
}

impl PartialEq for Earlier {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

/// A step to be judged.
pub struct Unjudged<'a> {
    pub number: usize,
    pub span: Span,
    pub intent: Intent,
    pub parents: Vec<&'a Judged>,
    /// That of its last parent.
    pub other: Option<&'a Form>,
    pub form: &'a Arc<Form>,
    pub effort: Effort,
}

impl Unjudged<'_> {
    fn itself(&self) -> Option<Earlier> {
        Some(Earlier { number: self.number, form: self.form.clone(), is_cleared: false })
    }
}

enum Finding {
    Preserves(Option<Rounding>),
    Defines(&'static str),
    /// With the order that was open.
    Settles(String),
    Changes(Box<Story>),
    Unknown(Unproved),
    /// Nothing changes, but nothing leaves the kernel either.
    Vacuous,
}

impl From<Decision> for Finding {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Same(rounding) => Finding::Preserves(rounding),
            Decision::Settles(open) => Finding::Settles(open),
            Decision::Differs(story) => Finding::Changes(story),
            Decision::Unknown(unproved) => Finding::Unknown(unproved),
        }
    }
}

pub fn judge(step: &Unjudged) -> Judged {
    let mut state = inherited(step);
    if !state.spent.leaves_room() {
        let reason = "The steps before this one have used up the script's budget.";
        state.record(step, Finding::Unknown(Unproved::new((reason.into(), Span::NONE))));
        return state;
    }
    let scheduled = step.form.scheduled_after(state.complete.as_ref().map(|earlier| &*earlier.form));
    state.spent += step.form.cost();
    if let Err(error) = scheduled {
        if error.cause == Cause::Limit && state.complete.is_none() {
            // The next step that is within its budget becomes the baseline, so this one is never compared.
            state.diagnostic = Some(error.clone().or_at(step.span).softened());
        }
        let (message, hint) = (error.message.clone(), error.hint.clone());
        state.judgement.verdict = Verdict::Pending;
        state.judgement.explanation = format!("This kernel is not complete yet: {message}.");
        state.judgement.hints.extend(hint.map(|text| Hint { text, fix: None }));
        return state;
    }
    let mut examined = state.clone();
    let (found, cost) = budget::kept_stage("judging this step", || Ok(examined.examine(step)));
    // What was found out on an overspent budget is worth nothing.
    if found.is_ok() {
        state = examined;
    }
    state.work = cost.work;
    state.spent += cost;
    state.record(
        step,
        found.ok().and_then(Result::ok).unwrap_or_else(|| Finding::Unknown(Unproved::too_hard())),
    );
    state
}

/// The state in which a step starts.
fn inherited(step: &Unjudged) -> Judged {
    let parents = || step.parents.iter();
    let previous = parents().next().filter(|_| step.intent != Intent::Defines);
    // A step is compared only with those that it continues, so it cannot make good what others have done.
    let of_parent = |(at, parent): (usize, &&Judged)| {
        let is_continued = at == 0 && previous.is_some();
        parent
            .flaws
            .iter()
            .map(|it| OpenFlaw { is_mendable: it.is_mendable && is_continued, ..*it })
            .collect::<Vec<_>>()
    };
    let mut flaws: Vec<OpenFlaw> = parents().enumerate().flat_map(of_parent).collect();
    flaws.order_by_key(|it| it.inheritance.step);
    flaws.dedup_by_key(|it| it.inheritance.step);
    let mut roots = Vec::from_iter(step.itself().filter(|_| step.parents.is_empty()));
    for root in parents().flat_map(|parent| &parent.roots) {
        if !roots.contains(root) {
            roots.push(root.clone());
        }
    }
    let judgement = Judgement {
        verdict: Verdict::Unknown,
        explanation: String::new(),
        repaired: false,
        accepted: false,
        rounding: false,
        inherits: gravest(&flaws),
        witness: None,
        hints: Vec::new(),
        baseline: previous.map_or(step.number, |previous| previous.judgement.baseline),
    };
    Judged {
        judgement,
        diagnostic: None,
        remedies: Vec::new(),
        flaws,
        accepted: parents().flat_map(|parent| parent.accepted.iter().copied()).collect(),
        sound: previous.and_then(|previous| previous.sound.clone()),
        complete: previous.and_then(|previous| previous.complete.clone()),
        hazards: previous
            .map_or_else(|| parents().flat_map(|it| it.hazards.clone()).collect(), |it| it.hazards.clone()),
        is_astray: previous.is_some_and(|it| it.is_astray),
        licence: match (step.intent, previous.map_or(Licence::Declared, |it| it.licence)) {
            (Intent::Distributes, _) => Licence::Factors,
            (Intent::Rescales, _) => Licence::Rescaling,
            (Intent::Regroups, Licence::Declared) => Licence::Any,
            (_, licence) => licence,
        },
        roots,
        work: 0,
        spent: parents().map(|parent| parent.spent).max_by_key(|spent| spent.work).unwrap_or_default(),
    }
}

/// The first change or race, or else the first doubt.
fn gravest(flaws: &[OpenFlaw]) -> Option<Inheritance> {
    flaws.iter().map(|it| it.inheritance).min_by_key(|it| it.flaw == Flaw::Doubt)
}

impl Judged {
    /// The same after an edit that has only moved the script's kernels. `form` gives each step's anew.
    pub fn shifted(&self, shift: Shift, form: &dyn Fn(usize) -> Arc<Form>) -> Option<Judged> {
        let mut state = self.clone();
        for earlier in state.sound.iter_mut().chain(&mut state.complete).chain(&mut state.roots) {
            earlier.form = form(earlier.number);
        }
        if let Some(witness) = &mut state.judgement.witness {
            let events = witness.second.iter_mut().chain([&mut witness.first]).map(|event| &mut event.span);
            let sides = witness.divergence.iter_mut().flat_map(|it| &mut it.sides);
            shift.apply(events.chain(sides.map(|side| &mut side.span)))?;
        }
        shift.apply(state.diagnostic.iter_mut().flat_map(Diagnostic::spans_mut))?;
        Some(state)
    }

    fn examine(&mut self, step: &Unjudged) -> Solved<Finding> {
        if let Some(other) = step.other.filter(|_| step.intent == Intent::Equals) {
            let racing: Vec<&Name> = step.parents.iter().flat_map(|parent| parent.sure_races()).collect();
            return match equivalence::refuse_unlike(other, step.form) {
                Ok(()) => equivalence::compare(other, step.form, &racing).map(Finding::from),
                Err(error) => {
                    Ok(Finding::Unknown(Unproved::new((format!("{}.", error.message), Span::NONE))))
                }
            };
        }
        let (sound, previous, roots) = (self.sound.clone(), self.complete.clone(), self.roots.clone());
        let whole = Whole::new(step.form);
        let revision = sound.as_ref().map(|sound| Revision::new(&sound.form, &whole)).transpose()?;
        let (known, before) =
            (std::mem::take(&mut self.hazards), previous.as_ref().map(|it| Whole::new(&it.form)));
        let past = Past {
            cleared: revision.as_ref().filter(|_| sound.as_ref().is_some_and(|it| it.is_cleared)),
            previous: before.as_ref(),
            known: &known,
            roots: roots.iter().map(|root| &**root.form.written()).collect(),
        };
        let Hazards { all, story, doubt } = with_budget(MAX_STEP_WORK, || hazards(&whole, &past))?;
        self.hazards = all;
        let was_astray = std::mem::take(&mut self.is_astray) && known.is_empty() && self.hazards.is_empty();
        if let Some(story) = story {
            return Ok(Finding::Changes(Box::new(story)));
        }

        let is_flawed = self.hazards.iter().any(|it| it.is_sure);
        let licence = self.licence;
        let compare = |revision: &Revision, racing: &[&Name]| {
            let known = revision.region_before()?.real_lengths();
            Question { revision, racing, licence, is_step: true, known, effort: step.effort }
                .decide()
                .map(Finding::from)
        };
        // What changes nothing mends nothing, unless it assumes away the sizes at which the change shows.
        let assumes_alike = |it: &&Earlier| it.form.written().assumptions == step.form.written().assumptions;
        if let Some(previous) =
            previous.as_ref().filter(assumes_alike).filter(|_| was_astray && step.intent != Intent::Accepts)
            && let Ok(Finding::Preserves(None)) = compare(&Revision::new(&previous.form, &whole)?, &[])
        {
            self.is_astray = true;
            return Ok(Finding::Preserves(None));
        }
        let mut found = match &revision {
            _ if step.intent == Intent::Accepts && !is_flawed => {
                let changes =
                    self.flaws.drain(..).map(|it| it.inheritance).filter(|it| it.flaw != Flaw::Doubt);
                self.accepted.extend(changes.map(|it| it.step));
                Some(Finding::Defines(
                    "The script accepts the kernel as it now is. Later steps are compared with it.",
                ))
            }
            Some(revision) if !is_flawed => Some(compare(revision, &[])?),
            None if !is_flawed || previous.is_none() => Some(Finding::Defines(wording::reason(step, self))),
            _ => None,
        };
        if let Some(Finding::Changes(story)) = &found {
            self.is_astray = story.witness.divergence.as_ref().is_some_and(|it| !it.is_fault());
        }
        if let Some(Finding::Preserves(_) | Finding::Defines(_) | Finding::Settles(_)) = found {
            let since = sound.as_ref().map(|it| it.number);
            let is_made_good = |it: &OpenFlaw| it.is_mendable && Some(it.inheritance.step) > since;
            self.flaws.retain(|it| is_flawed || !is_made_good(it));
            self.sound = step
                .itself()
                .filter(|_| !is_flawed)
                .map(|it| Earlier { is_cleared: self.hazards.is_empty(), ..it });
            self.licence = Licence::Declared;
        } else if let Some(previous) = previous.as_ref().filter(|_| sound != previous) {
            // The fault is an earlier step's, unless this one makes a change of its own.
            // What raced before had no order there.
            let raced = known.iter().filter(|it| it.is_race && it.is_sure).map(|it| &it.variable);
            let racing: Vec<&Name> = self.sure_races().chain(raced).collect();
            found = match (compare(&Revision::new(&previous.form, &whole)?, &racing)?, found) {
                (Finding::Changes(_), Some(against_baseline @ Finding::Changes(_))) => Some(against_baseline),
                (own, _) => Some(own),
            };
        }
        // A hazard that is not sure is told of once, and inherited from then on.
        let is_told =
            self.hazards.iter().all(|it| it.is_sure || known.contains(it)) && !self.flaws.is_empty();
        Ok(match (found.ok_or(TooHard)?, doubt.filter(|_| !is_told)) {
            (Finding::Preserves(_) | Finding::Defines(_) | Finding::Settles(_), Some(doubt)) => {
                Finding::Unknown(doubt)
            }
            (Finding::Preserves(_), _) if !whole.scheduled()?.kernel.has_output() => Finding::Vacuous,
            (found, _) => found,
        })
    }

    pub fn sure_races(&self) -> impl Iterator<Item = &Name> {
        self.hazards.iter().filter(|it| it.is_race && it.is_sure).map(|it| &it.variable)
    }

    fn record(&mut self, step: &Unjudged, found: Finding) {
        let faults =
            |state: &Judged| state.flaws.iter().filter(|it| it.inheritance.flaw != Flaw::Doubt).count();
        let repairs =
            step.intent != Intent::Equals && step.parents.first().is_some_and(|it| faults(self) < faults(it));
        self.judgement.inherits = gravest(&self.flaws);
        let is_mendable = step.intent != Intent::Equals;
        let flaw = |flaw| OpenFlaw { inheritance: Inheritance { step: step.number, flaw }, is_mendable };
        let (verdict, explanation) = match found {
            Finding::Preserves(rounding) => {
                self.judgement.rounding = rounding.is_some();
                (Verdict::Preserves, self.preservation(step, repairs, rounding))
            }
            Finding::Defines(reason) => {
                self.judgement.baseline = step.number;
                (Verdict::Defines, reason.into())
            }
            Finding::Settles(open) if self.sound == step.itself() => {
                self.judgement.baseline = step.number;
                (Verdict::Defines, open + " This step settles it, and later steps are compared with it.")
            }
            Finding::Settles(open) => (
                Verdict::Defines,
                open + " This step settles it, but an earlier step changed the kernel's meaning.",
            ),
            Finding::Changes(story) => {
                self.flaws.push(flaw(if story.is_race() { Flaw::Race } else { Flaw::Change }));
                self.diagnostic = Some(story.diagnostic(step.span));
                (self.judgement.witness, self.remedies) = (Some(story.witness), story.remedies);
                (Verdict::Changes, story.text)
            }
            Finding::Vacuous => {
                (Verdict::Unknown, "The kernel writes no argument, so it has no result to preserve.".into())
            }
            Finding::Unknown(Unproved { reason, place, agreed }) => {
                if self.sound == self.complete && is_mendable {
                    (self.sound, self.licence) = (step.itself(), Licence::Declared);
                }
                self.flaws.push(flaw(Flaw::Doubt));
                let reason = reason + &explain::of_agreement(&agreed);
                let warning =
                    Diagnostic::warning(step.span, format!("this step cannot be proved safe. {reason}"));
                self.diagnostic =
                    Some(warning.label(place, "here").hint("a run checks it for that run's inputs"));
                (Verdict::Unknown, reason)
            }
        };
        (self.judgement.verdict, self.judgement.explanation) = (verdict, explanation);
        // `ls.same_as` leaves the kernel as it was.
        if is_mendable {
            self.complete = step.itself();
        }
    }
}
