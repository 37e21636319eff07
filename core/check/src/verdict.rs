//! The verdict on a step, given those on the steps before it.

use std::sync::Arc;

use base::budget::{self, Cost};
use base::sets::{Solved, TooHard, with_budget};
use base::sorting::Sorting;
use base::{Cause, Diagnostic, Name, Shift, Span};
use ir::kernel::Kernel;
use ir::step::Intent;

use crate::compare::{Conclusion, Contrast, settled};
use crate::explain::{self, Story};
use crate::form::{Form, MAX_STEP_WORK};
use crate::overlap::{Overlap, overlaps};
use crate::race::{Race, races};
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
    /// The steps up to this one whose changes are not repaired.
    pub broken: Vec<usize>,
    /// The latest step up to this one that is not known to differ from the baseline.
    sound: Option<Earlier>,
    /// The latest step up to this one that could be scheduled.
    complete: Option<Earlier>,
    /// The variables that may race in that step, and whether they surely do.
    racing: Vec<(Name, bool)>,
    /// The variables whose elements surely share addresses in that step.
    overlapping: Vec<Name>,
    /// The kernels, as they were created, that this one descends from.
    roots: Vec<Earlier>,
    /// The work of this verdict alone.
    pub work: i64,
    /// What scheduling and judging have cost up to here.
    spent: Cost,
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
    pub form: &'a Arc<Form>,
}

impl Unjudged<'_> {
    fn itself(&self) -> Option<Earlier> {
        Some(Earlier { number: self.number, form: self.form.clone(), is_cleared: false })
    }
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

pub fn judge(step: &Unjudged) -> Judged {
    let mut state = inherited(step);
    if !state.spent.leaves_room() {
        let reason = "The steps before this one have used up the script's budget.";
        state.record(step, Finding::Unknown(reason.into(), Span::NONE));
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
    let (found, cost) =
        budget::kept_stage("judging this step", || Ok(with_budget(MAX_STEP_WORK, || examined.examine(step))));
    // What was found out on an overspent budget is worth nothing.
    if found.is_ok() {
        state = examined;
    }
    state.work = cost.work;
    state.spent += cost;
    let spent = || {
        Finding::Unknown(
            "The sets here are too intricate to decide within the work budget.".into(),
            Span::NONE,
        )
    };
    state.record(step, found.ok().and_then(Result::ok).unwrap_or_else(spent));
    state
}

/// The state in which a step starts.
fn inherited(step: &Unjudged) -> Judged {
    let parents = || step.parents.iter();
    let previous = parents().next().filter(|_| step.intent != Intent::Defines);
    let mut broken: Vec<usize> = parents().flat_map(|parent| parent.broken.iter().copied()).collect();
    broken.order_by(Ord::cmp);
    broken.dedup();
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
        inherits: broken.first().map(|&step| Inheritance { step, flaw: Flaw::Change }),
        witness: None,
        hints: Vec::new(),
        baseline: previous.map_or(step.number, |previous| previous.judgement.baseline),
    };
    Judged {
        judgement,
        diagnostic: None,
        remedies: Vec::new(),
        broken,
        sound: previous.and_then(|previous| previous.sound.clone()),
        complete: previous.and_then(|previous| previous.complete.clone()),
        racing: parents().flat_map(|parent| parent.racing.iter().cloned()).collect(),
        overlapping: parents().flat_map(|parent| parent.overlapping.iter().cloned()).collect(),
        roots,
        work: 0,
        spent: parents().map(|parent| parent.spent).max_by_key(|spent| spent.work).unwrap_or_default(),
    }
}

impl Judged {
    /// The same after an edit that has only moved the script's kernels. `form` gives each step's anew.
    pub fn shifted(&self, shift: Shift, form: &dyn Fn(usize) -> Arc<Form>) -> Option<Judged> {
        let mut state = self.clone();
        for earlier in state.sound.iter_mut().chain(&mut state.complete).chain(&mut state.roots) {
            earlier.form = form(earlier.number);
        }
        let witness = state.judgement.witness.iter_mut();
        let events = witness.flat_map(|witness| witness.second.iter_mut().chain([&mut witness.first]));
        shift.apply(events.map(|event| &mut event.span))?;
        shift.apply(state.diagnostic.iter_mut().flat_map(Diagnostic::spans_mut))?;
        Some(state)
    }

    fn examine(&mut self, step: &Unjudged) -> Solved<Finding> {
        let (sound, previous) = (self.sound.clone(), self.complete.clone());
        let (kernel, whole) = (kernel_of(step.form)?, Whole::new(step.form));
        let revision = sound.as_ref().map(|sound| Revision::new(&sound.form, &whole)).transpose()?;
        let cleared = sound.as_ref().filter(|sound| sound.is_cleared);
        // A race that is found in the region is found again in the whole, whose sizes its witness needs.
        let mut races = match revision.as_ref().filter(|_| cleared.is_some()) {
            Some(revision) if races(revision.region_after()?)?.is_empty() => Vec::new(),
            _ => races(whole.model()?)?,
        };
        let key = |race: &Race| (race.write.access.variable, race.is_exact());
        let known = std::mem::replace(&mut self.racing, races.iter().map(key).collect());
        let surely_races = races.iter().any(Race::is_exact);
        races.retain(|race| !known.contains(&key(race)));
        if let Some(race) = races.iter().find(|race| race.is_exact()) {
            let previous = previous.as_ref().map(|previous| Whole::new(&previous.form));
            let previous = previous.as_ref().and_then(|previous| previous.model().ok());
            return Ok(Finding::Changes(Box::new(explain::of_race(whole.model()?, previous, race))));
        }
        let roots: Vec<&Kernel> = self.roots.iter().map(|root| &**root.form.written()).collect();
        let overlaps = overlaps(&roots, kernel, cleared.map(|it| kernel_of(&it.form)).transpose()?)?;
        let (sure, unsure): (Vec<&Overlap>, Vec<_>) = overlaps.iter().partition(|it| it.pair.is_some());
        let shared = sure.iter().map(|overlap| *overlap.first_name()).collect();
        let shared = std::mem::replace(&mut self.overlapping, shared);
        if let Some(Overlap { variable, pair: Some(pair) }) =
            sure.iter().find(|it| !shared.contains(it.first_name()))
        {
            return Ok(Finding::Changes(Box::new(explain::of_overlap(whole.model()?, variable, pair)?)));
        }

        let is_flawed = surely_races || !sure.is_empty();
        let is_broken = self.sound != self.complete;
        let mut found = match &revision {
            Some(revision) if !is_flawed => Some(compare(revision, &[])?),
            None if !is_flawed || previous.is_none() => Some(Finding::Defines(reason(step, self))),
            _ => None,
        };
        if let Some(Finding::Preserves(_) | Finding::Defines(_) | Finding::Settles(_)) = found {
            let baseline = self.judgement.baseline;
            self.broken.retain(|&earlier| earlier < baseline);
            let is_cleared = self.racing.is_empty() && overlaps.is_empty();
            self.sound = step.itself().filter(|_| !is_flawed).map(|it| Earlier { is_cleared, ..it });
        } else if let Some(previous) = previous.as_ref().filter(|_| is_broken) {
            // The fault is an earlier step's, unless this one makes a change of its own.
            let mut racing: Vec<&Name> = self.sure_races().collect();
            if !matches!(found, Some(Finding::Changes(_))) {
                // What raced before had no order there, so only the baseline could witness a change in it.
                racing.extend(known.iter().filter(|(_, is_sure)| *is_sure).map(|(variable, _)| variable));
            }
            found = match (compare(&Revision::new(&previous.form, &whole)?, &racing)?, found) {
                (Finding::Changes(_), Some(against_baseline @ Finding::Changes(_))) => Some(against_baseline),
                (own, _) => Some(own),
            };
        }
        Ok(match (found.ok_or(TooHard)?, races.first()) {
            (Finding::Preserves(_) | Finding::Defines(_) | Finding::Settles(_), Some(race)) => {
                explain::doubt(whole.model()?, race.write.access, Some(race.other.access)).into()
            }
            (Finding::Preserves(_), _) if let Some(Overlap { variable, .. }) = unsure.first() => {
                Finding::Unknown(
                    format!("The strides of `{}` are not proved to keep its elements apart.", variable.name),
                    variable.span,
                )
            }
            (Finding::Preserves(_), _) if !kernel.has_output() => Finding::Vacuous,
            (found, _) => found,
        })
    }

    pub fn sure_races(&self) -> impl Iterator<Item = &Name> {
        self.racing.iter().filter(|(_, is_sure)| *is_sure).map(|(variable, _)| variable)
    }

    fn record(&mut self, step: &Unjudged, found: Finding) {
        let span = step.span;
        let was_broken = self.judgement.broken_by().is_some();
        let racing = self.sure_races().next().cloned();
        let judgement = &mut self.judgement;
        judgement.inherits = self.broken.first().map(|&step| Inheritance { step, flaw: Flaw::Change });
        (judgement.verdict, judgement.explanation) = match found {
            Finding::Preserves(_) if let Some(variable) = racing => (
                Verdict::Preserves,
                format!(
                    "An earlier step made a race on `{variable}`. What this step does to `{variable}` is \
                     judged once that is mended, and it changes nothing else."
                ),
            ),
            Finding::Preserves(remark) => {
                let claim = match (was_broken, judgement.broken_by()) {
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
                judgement.baseline = step.number;
                (Verdict::Defines, reason)
            }
            Finding::Settles(open) if self.sound == step.itself() => {
                judgement.baseline = step.number;
                (Verdict::Defines, open + " This step settles it, and later steps are compared with it.")
            }
            Finding::Settles(open) => (
                Verdict::Defines,
                open + " This step settles it, but an earlier step changed the kernel's meaning.",
            ),
            Finding::Changes(story) => {
                self.broken.push(step.number);
                self.diagnostic = Some(story.diagnostic(span));
                (judgement.witness, self.remedies) = (Some(story.witness), story.remedies);
                (Verdict::Changes, story.text)
            }
            Finding::Vacuous => {
                (Verdict::Unknown, "The kernel writes no argument, so it has no result to preserve.".into())
            }
            Finding::Unknown(reason, place) => {
                if self.sound == self.complete {
                    self.sound = step.itself();
                }
                let warning = Diagnostic::warning(span, format!("this step cannot be proved safe. {reason}"));
                self.diagnostic =
                    Some(warning.label(place, "this access").hint("a run checks it for that run's inputs"));
                (Verdict::Unknown, reason)
            }
        };
        self.complete = step.itself();
    }
}

impl From<(String, Span)> for Finding {
    fn from((reason, span): (String, Span)) -> Self {
        Finding::Unknown(reason, span)
    }
}

/// Why a step that has nothing sound to be compared with is the baseline.
fn reason(step: &Unjudged, state: &Judged) -> String {
    match step {
        made if made.parents.is_empty() => "This is the kernel as created. Later steps are compared with it.",
        made if made.intent == Intent::Defines => {
            "This step asks for another computation. Later steps are compared with it."
        }
        _ if state.complete.is_some() => {
            "This is the first kernel without a race or an overlap. Later steps are compared with it."
        }
        _ => "This step completes the kernel. Later steps are compared with it.",
    }
    .into()
}

fn kernel_of(form: &Form) -> Solved<&Kernel> {
    Ok(&form.scheduled().map_err(|_| TooHard)?.kernel)
}

fn compare(revision: &Revision, racing: &[&Name]) -> Solved<Finding> {
    let region = Contrast::new(revision.region_before()?, revision.region_after()?);
    let suspects = region.suspects(racing)?;
    let variables: Vec<&Name> = suspects.iter().map(|suspect| &suspect.variable).collect();
    if !(suspects.is_empty() || (revision.confines(&variables) && region.are_only_reused(&suspects))) {
        let whole = Contrast::new(revision.before.model()?, revision.after.model()?);
        let changes = |story| Ok(Finding::Changes(Box::new(story)));
        match whole.outcome(&suspects, racing)? {
            Conclusion::Same => {}
            Conclusion::Unknown(access) => {
                let is_old = whole.before.accesses.iter().any(|old| std::ptr::eq(old, access));
                return Ok(
                    explain::doubt(if is_old { whole.before } else { whole.after }, access, None).into()
                );
            }
            Conclusion::Flipped(flip) => return changes(explain::of_flip(&whole, &flip)?),
            Conclusion::Differs(differences) => {
                return match settled(&whole, &differences)? {
                    Some(reason) => Ok(Finding::Settles(reason)),
                    None => changes(explain::of_differences(&whole, &differences)?),
                };
            }
        }
    }
    let remark = region.reordered_sum()?.map(|sum| match sum.atomic {
        true => format!(" The atomic updates of `{}` may come in another order", sum.variable),
        false => " The terms of a reduction are combined in another order".into(),
    });
    Ok(Finding::Preserves(
        remark.map_or(String::new(), |it| it + ", which can change floating-point rounding."),
    ))
}
