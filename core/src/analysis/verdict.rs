//! The verdict on a step, given those on the steps before it.

use super::compare::{Comparison, Outcome};
use super::model::Model;
use super::overlap::{Overlap, overlaps};
use super::race::{Race, races};
use super::witness::{self, Story};
use super::{Judgement, MAX_STEP_WORK, Verdict, hint, open};
use crate::sets::{Solved, TooHard, with_budget};
use crate::sorting::Sorting;
use crate::{Cause, Diagnostic, Document, Name, Span};

/// A step's verdict, and what later steps need to know of it.
#[derive(Clone)]
pub struct State {
    pub judgement: Judgement,
    /// The error for `changes`, or the warning for `unknown`.
    pub diagnostic: Option<Diagnostic>,
    /// The steps up to this one whose changes are not repaired.
    pub broken: Vec<usize>,
    /// The latest step up to this one that is not known to differ from the baseline.
    sound: Option<usize>,
    /// The latest step up to this one that could be scheduled.
    complete: Option<usize>,
    /// The variables that may race in that step, and whether they surely do.
    racing: Vec<(Name, bool)>,
    /// The variables whose elements surely share addresses in that step.
    overlapping: Vec<Name>,
}

enum Finding {
    /// With a remark, which may be empty.
    Preserves(String),
    Defines(String),
    /// With the order that was open.
    Settles(String),
    Changes(Box<Story>),
    Unknown(String, Span),
    /// Nothing changes, but nothing leaves the kernel either.
    Vacuous,
}

pub fn judge(document: &Document, step: usize) -> State {
    let mut state = inherited(document, step);
    if let Err(error) = document.scheduled(step) {
        if error.cause == Cause::Limit && state.complete.is_none() && step + 1 < document.findings.len() {
            // The next step that is within its budget becomes the baseline, so this one is never compared.
            state.diagnostic = Some(error.clone().softened());
        }
        let (message, hint) = (error.message.clone(), error.hint.clone());
        state.judgement.verdict = Verdict::Pending;
        state.judgement.explanation = format!("This kernel is not complete yet: {message}.");
        state.judgement.hint = hint.map(|text| super::Hint { text, line: None });
        return state;
    }
    // Models are built first, so that the verdict's budget does not limit what is cached.
    let model = document.model(step).map_err(|_| TooHard);
    let mut examined = state.clone();
    let found = document.for_step(step, "judging this step", || {
        Ok(with_budget(MAX_STEP_WORK, || examined.examine(document, step, model?)))
    });
    // What was found out on an overspent budget is worth nothing.
    if found.is_ok() {
        state = examined;
    }
    let spent = || {
        Finding::Unknown(
            "The sets here are too intricate to decide within the work budget.".into(),
            Span::NONE,
        )
    };
    state.record(document, step, found.ok().and_then(Result::ok).unwrap_or_else(spent));
    state
}

/// The state in which a step starts.
fn inherited(document: &Document, step: usize) -> State {
    let parents = || document.script.steps[step].parents.iter().map(|parent| document.state(*parent));
    let previous = document.continues(step).map(|parent| document.state(parent));
    let mut broken: Vec<usize> = parents().flat_map(|parent| parent.broken.iter().copied()).collect();
    broken.order_by(Ord::cmp);
    broken.dedup();
    let judgement = Judgement {
        verdict: Verdict::Unknown,
        explanation: String::new(),
        repaired: false,
        broken_by: broken.first().copied(),
        witness: None,
        hint: None,
        baseline: previous.map_or(step, |previous| previous.judgement.baseline),
    };
    State {
        judgement,
        diagnostic: None,
        broken,
        sound: previous.and_then(|previous| previous.sound),
        complete: previous.and_then(|previous| previous.complete),
        racing: parents().flat_map(|parent| parent.racing.iter().cloned()).collect(),
        overlapping: parents().flat_map(|parent| parent.overlapping.iter().cloned()).collect(),
    }
}

impl State {
    fn examine(&mut self, document: &Document, step: usize, model: &Model) -> Solved<Finding> {
        let model_of =
            |step: Option<usize>| step.map(|step| document.model(step).map_err(|_| TooHard)).transpose();
        let (sound, previous) = (model_of(self.sound)?, model_of(self.complete)?);
        let mut races = races(model)?;
        let key = |race: &Race| (race.write.access.variable.clone(), race.is_exact());
        let known = std::mem::replace(&mut self.racing, races.iter().map(key).collect());
        let surely_races = races.iter().any(Race::is_exact);
        races.retain(|race| !known.contains(&key(race)));
        if let Some(race) = races.iter().find(|race| race.is_exact()) {
            let hint = hint::for_race(model, previous, race).unwrap_or(None);
            return Ok(Finding::Changes(Box::new(Story { hint, ..witness::of_race(model, race) })));
        }
        let overlaps = overlaps(document, model)?;
        let (sure, unsure): (Vec<&Overlap>, Vec<_>) = overlaps.iter().partition(|it| it.pair.is_some());
        let shared = sure.iter().map(|overlap| overlap.first_name().clone()).collect();
        let shared = std::mem::replace(&mut self.overlapping, shared);
        if let Some(Overlap { variable, pair: Some(pair) }) =
            sure.iter().find(|it| !shared.contains(it.first_name()))
        {
            return Ok(Finding::Changes(Box::new(pair.story(model, variable)?)));
        }

        let is_flawed = surely_races || !sure.is_empty();
        let is_broken = self.sound != self.complete;
        let mut found = match sound {
            Some(sound) if !is_flawed => Some(compare(sound, model, &[])?),
            None if !is_flawed || previous.is_none() => Some(Finding::Defines(reason(document, step, self))),
            _ => None,
        };
        if let Some(Finding::Preserves(_) | Finding::Defines(_) | Finding::Settles(_)) = found {
            let baseline = self.judgement.baseline;
            self.broken.retain(|&earlier| earlier < baseline);
            self.sound = (!is_flawed).then_some(step);
        } else if let Some(previous) = previous.filter(|_| is_broken) {
            // The fault is an earlier step's, unless this one makes a change of its own.
            let mut racing: Vec<&Name> = self.sure_races().collect();
            if !matches!(found, Some(Finding::Changes(_))) {
                // What raced before had no order there, so only the baseline could witness a change in it.
                racing.extend(known.iter().filter(|(_, is_sure)| *is_sure).map(|(variable, _)| variable));
            }
            found = match (compare(previous, model, &racing)?, found) {
                (Finding::Changes(_), Some(against_baseline @ Finding::Changes(_))) => Some(against_baseline),
                (own, _) => Some(own),
            };
        }
        Ok(match (found.ok_or(TooHard)?, races.first()) {
            (Finding::Preserves(_) | Finding::Defines(_) | Finding::Settles(_), Some(race)) => {
                witness::doubt(model, race.write.access, Some(race.other.access)).into()
            }
            (Finding::Preserves(_), _) if let Some(Overlap { variable, .. }) = unsure.first() => {
                Finding::Unknown(
                    format!("The strides of `{}` are not proved to keep its elements apart.", variable.name),
                    variable.span,
                )
            }
            (Finding::Preserves(_), _) if !model.kernel().has_output() => Finding::Vacuous,
            (found, _) => found,
        })
    }

    pub fn sure_races(&self) -> impl Iterator<Item = &Name> {
        self.racing.iter().filter(|(_, is_sure)| *is_sure).map(|(variable, _)| variable)
    }

    fn record(&mut self, document: &Document, step: usize, found: Finding) {
        let span = document.script.steps[step].span;
        let was_broken = self.judgement.broken_by.is_some();
        let racing = self.sure_races().next().cloned();
        let judgement = &mut self.judgement;
        judgement.broken_by = self.broken.first().copied();
        (judgement.verdict, judgement.explanation) = match found {
            Finding::Preserves(_) if let Some(variable) = racing => (
                Verdict::Preserves,
                format!(
                    "An earlier step made a race on `{variable}`. What this step does to `{variable}` is \
                     judged once that is mended, and it changes nothing else."
                ),
            ),
            Finding::Preserves(remark) => {
                let claim = match (was_broken, judgement.broken_by) {
                    (true, None) => {
                        "This restores the kernel's meaning: every read sees the write that it first saw."
                    }
                    (_, Some(_)) => {
                        "This step changes nothing further, but an earlier step changed the kernel's meaning."
                    }
                    _ => "Every read sees the same write, for all sizes.",
                };
                (Verdict::Preserves, format!("{claim}{remark}"))
            }
            Finding::Defines(reason) => {
                judgement.baseline = step;
                (Verdict::Defines, reason)
            }
            Finding::Settles(open) if self.sound == Some(step) => {
                judgement.baseline = step;
                (Verdict::Defines, open + " This step settles it, and later steps are compared with it.")
            }
            Finding::Settles(open) => (
                Verdict::Defines,
                open + " This step settles it, but an earlier step changed the kernel's meaning.",
            ),
            Finding::Changes(story) => {
                self.broken.push(step);
                self.diagnostic = Some(story.diagnostic(span));
                (judgement.witness, judgement.hint) = (Some(story.witness), story.hint);
                (Verdict::Changes, story.text)
            }
            Finding::Vacuous => {
                (Verdict::Unknown, "The kernel writes no argument, so it has no result to preserve.".into())
            }
            Finding::Unknown(reason, place) => {
                if self.sound == self.complete {
                    self.sound = Some(step);
                }
                let warning = Diagnostic::warning(span, format!("this step cannot be proved safe. {reason}"));
                self.diagnostic =
                    Some(warning.label(place, "this access").hint("a run checks it for that run's inputs"));
                (Verdict::Unknown, reason)
            }
        };
        self.complete = Some(step);
    }
}

impl From<(String, Span)> for Finding {
    fn from((reason, span): (String, Span)) -> Self {
        Finding::Unknown(reason, span)
    }
}

/// Why a step that has nothing sound to be compared with is the baseline.
fn reason(document: &Document, step: usize, state: &State) -> String {
    match &document.script.steps[step] {
        made if made.parents.is_empty() => "This is the kernel as created. Later steps are compared with it.",
        made if made.defines => "This step asks for another computation. Later steps are compared with it.",
        _ if state.complete.is_some() => {
            "This is the first kernel without a race or an overlap. Later steps are compared with it."
        }
        _ => "This step completes the kernel. Later steps are compared with it.",
    }
    .into()
}

fn compare(before: &Model, after: &Model, racing: &[&Name]) -> Solved<Finding> {
    let comparison = Comparison::new(before, after);
    let story = match comparison.outcome(racing)? {
        Outcome::Same => {
            let remark = comparison.reordered_sum()?.map(|sum| match sum.atomic {
                true => format!(" The atomic updates of `{}` may come in another order", sum.variable),
                false => " The terms of a reduction are combined in another order".into(),
            });
            return Ok(Finding::Preserves(
                remark.map_or(String::new(), |r| r + ", which can change floating-point rounding."),
            ));
        }
        Outcome::Unknown(access) => {
            let is_old = before.accesses.iter().any(|old| std::ptr::eq(old, access));
            return Ok(witness::doubt(if is_old { before } else { after }, access, None).into());
        }
        Outcome::Flipped(flip) => witness::of_flip(&comparison, &flip)?,
        Outcome::Differs(differences) => match open::settled(&comparison, &differences)? {
            Some(reason) => return Ok(Finding::Settles(reason)),
            None => witness::of_differences(&comparison, &differences)?,
        },
    };
    Ok(Finding::Changes(Box::new(story)))
}
