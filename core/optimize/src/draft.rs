//! The steps so far. A strategy proposes, and only what the checker proves is kept.

use std::rc::Rc;
use std::sync::Arc;

use base::sets::TooHard;
use base::{Diagnostic, Name, Result, budget};
use check::{Verdict, Version};
use ir::kernel::Kernel;
use ir::step::Step;

use crate::advice::{Advice, Entry, Tactic};
use crate::goal::Goal;
use crate::survey::{Sizes, Survey};
use crate::trial::try_steps;

/// The work after which nothing more is tried.
const MAX_WORK: i64 = 120_000_000;

pub struct Draft<'a> {
    pub goal: &'a Goal,
    sizes: Sizes,
    state: State,
    entries: Vec<Entry>,
    /// The kernel after the last of the entries.
    last: Arc<Version>,
    /// The steps that are in no entry yet.
    steps: Vec<(Step, String)>,
    picks: &'a [usize],
    decisions: Vec<usize>,
    work: i64,
    /// An earlier phase was cut short.
    was_spent: bool,
}

#[derive(Clone)]
struct State {
    version: Arc<Version>,
    survey: Option<Rc<Survey>>,
    pinned: Vec<Name>,
}

/// What was tried cannot be done, or is not proved.
#[derive(Clone, Copy, Debug)]
pub struct Stop;

pub type Tried<T = ()> = std::result::Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(_: Diagnostic) -> Self {
        Stop
    }
}

impl From<TooHard> for Stop {
    fn from(_: TooHard) -> Self {
        Stop
    }
}

impl<'a> Draft<'a> {
    pub fn new(start: &Arc<Version>, goal: &'a Goal, picks: &'a [usize]) -> Result<Self> {
        let kernel = &start.form.scheduled()?.kernel;
        let sizes = budget::stage("choosing sizes", || Ok(Sizes::new(kernel, &goal.sizes)?))?;
        let state = State { version: start.clone(), survey: None, pinned: Vec::new() };
        let (entries, steps, decisions) = Default::default();
        Ok(Self {
            goal,
            sizes,
            state,
            entries,
            last: start.clone(),
            steps,
            picks,
            decisions,
            work: 0,
            was_spent: false,
        })
    }

    pub fn version(&self) -> &Version {
        &self.state.version
    }

    /// The kernel as a further step would find it.
    pub fn kernel(&self) -> &Arc<Kernel> {
        self.state.version.form.written()
    }

    /// An unused name for a loop or a variable that is made of `stem`.
    pub fn name(&self, stem: Name, ending: &str) -> Name {
        self.kernel().fresh_name(&format!("{stem}_{ending}"))
    }

    pub fn survey(&mut self) -> Tried<Rc<Survey>> {
        if self.state.survey.is_none() {
            let (version, sizes) = (self.state.version.clone(), self.sizes.clone());
            self.state.survey = Some(Rc::new(self.study(|_| Ok(Survey::new(version, sizes)?))?));
        }
        self.state.survey.clone().ok_or(Stop)
    }

    /// Runs an analysis on a budget of its own, and counts its work.
    pub fn study<T>(&mut self, job: impl FnOnce(&mut Self) -> Tried<T>) -> Tried<T> {
        if self.is_spent() {
            return Err(Stop);
        }
        let (found, cost) = budget::kept_stage("optimising this kernel", || Ok(job(self)));
        self.work += cost.work;
        found?
    }

    /// Takes a step if it is proved. Outside [`Self::tactic`] it only prepares, and is dropped unless a tactic follows.
    pub fn take(&mut self, step: impl Into<Step>, reason: impl Into<String>) -> Tried {
        self.propose(step.into(), reason.into(), false)
    }

    /// The same for a step that is known to be right, and so is worth all the checker's effort.
    pub fn insist(&mut self, step: impl Into<Step>, reason: impl Into<String>) -> Tried {
        self.propose(step.into(), reason.into(), true)
    }

    fn propose(&mut self, step: Step, reason: String, is_thorough: bool) -> Tried {
        if self.is_spent() {
            return Err(Stop);
        }
        let version = try_steps(&self.state.version, std::slice::from_ref(&step))?.pop().ok_or(Stop)?;
        if version.form.written().is_same_as(self.kernel()) {
            return Ok(());
        }
        let (is_proved, work) = version.is_plainly_proved();
        self.work += work + version.form.cost().work;
        let is_proved = is_proved || (is_thorough && version.judgement().verdict == Verdict::Preserves);
        if !is_proved || (version.judgement().rounding && !self.goal.may_reassociate) {
            return Err(Stop);
        }
        self.steps.push((step, reason));
        (self.state.version, self.state.survey) = (version, None);
        Ok(())
    }

    /// Keeps all the steps that `job` takes, or none.
    pub fn attempt<T>(&mut self, job: impl FnOnce(&mut Self) -> Tried<T>) -> Tried<T> {
        let (state, count) = (self.state.clone(), self.steps.len());
        self.study(job).inspect_err(|Stop| {
            self.state = state;
            self.steps.truncate(count);
        })
    }

    /// An [`Self::attempt`] whose steps become one entry of the advice.
    pub fn tactic<T>(
        &mut self,
        purpose: impl Into<String>,
        job: impl FnOnce(&mut Self) -> Tried<T>,
    ) -> Tried<T> {
        let prepared = self.steps.len();
        let result = self.attempt(job)?;
        if self.steps.len() > prepared {
            let steps = std::mem::take(&mut self.steps);
            self.entries.push(Entry::Tactic(Tactic { purpose: purpose.into(), steps }));
            self.last = self.state.version.clone();
        }
        Ok(result)
    }

    /// Asks later phases to leave a loop, and those around it, as they are.
    pub fn pin(&mut self, iname: Name) {
        self.state.pinned.push(iname);
    }

    pub fn is_pinned(&self, iname: Name) -> bool {
        self.state.pinned.contains(&iname)
    }

    /// Says why a step that one would expect is missing.
    pub fn note(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.entries.iter().any(|entry| matches!(entry, Entry::Note(old) if *old == text)) {
            self.entries.push(Entry::Note(text));
        }
    }

    /// Which of `count` options to take, where the model favours the first. A search times the others.
    pub fn choose(&mut self, count: usize) -> usize {
        let pick = self.picks.get(self.decisions.len()).copied().filter(|pick| *pick < count);
        self.decisions.push(count);
        pick.unwrap_or(0)
    }

    /// Makes sure of this much further work, for a phase that must not go without.
    pub fn reserve(&mut self, work: i64) {
        self.was_spent |= self.is_spent();
        self.work = self.work.min(MAX_WORK - work);
    }

    pub fn is_spent(&self) -> bool {
        self.work > MAX_WORK
    }

    pub fn into_advice(mut self) -> Advice {
        if self.was_spent || self.is_spent() {
            self.note(
                "The optimiser stopped here, at its limit of work. Run it again on this script to go on.",
            );
        }
        Advice { entries: self.entries, decisions: self.decisions, last: self.last }
    }
}
