//! The optimiser's two buttons, and the panel in which it answers.

use leptos::prelude::*;
use loopscope_core::optimizer::NextStep;
use loopscope_web::jobs::{Advise, Counsel};

use crate::answer::Answer;
use crate::problems::problem;
use crate::room::{Pane, Room};
use crate::state::State;
use crate::views::{TIMING, device_field, factor, sizes};
use crate::widgets::{Icon, button, focus_soon, icon_button, prose};

#[derive(Clone, Copy)]
pub struct Adviser {
    state: State,
    room: Room,
    answer: Answer<Advise>,
    /// While the panel is open, whether it is for a nudge.
    is_nudge: RwSignal<Option<bool>>,
    may_reassociate: RwSignal<bool>,
    /// The student knows that it may give this lesson's answer away.
    is_warned: RwSignal<bool>,
    shows_step: RwSignal<bool>,
    /// The script before and after it was last optimised.
    edit: RwSignal<Option<(String, String)>>,
}

impl Adviser {
    pub fn new(state: State, room: Room) -> Self {
        let (is_nudge, may_reassociate, is_warned, shows_step, edit) = Default::default();
        let adviser = Self {
            state,
            room,
            answer: Answer::new(),
            is_nudge,
            may_reassociate,
            is_warned,
            shows_step,
            edit,
        };
        Effect::new(move || {
            state.opened.track();
            adviser.close();
            may_reassociate.set(false);
            is_warned.set(false);
        });
        Effect::new(move || {
            if let Some(Counsel { script: Some(script), added, .. }) = adviser.answer.output().as_deref() {
                untrack(|| adviser.append(script.clone(), *added));
            }
        });
        // Once the user goes on from its steps, or takes them back, the panel has nothing more to say.
        Effect::new(move || {
            let is_left = edit.read().as_ref().is_some_and(|(_, after)| *after != *state.source.read());
            if is_left {
                edit.set(None);
                untrack(|| is_nudge.get().filter(|is_nudge| !is_nudge).map(|_| adviser.close()));
            }
        });
        adviser
    }

    /// Follows all that changes the height of the panel.
    pub fn track(self) {
        self.answer.latest();
        self.is_nudge.track();
        self.shows_step.track();
    }

    pub fn buttons(self) -> AnyView {
        let nudge =
            button("small quiet nudge", Some(Icon::BULB), "Suggest a next step", move || self.ask(true));
        (nudge, button("small optimise", Some(Icon::BOLT), "Optimise", move || self.ask(false))).into_any()
    }

    pub fn panel(self) -> AnyView {
        let close = move || {
            self.close();
            focus_soon(".steps-bar .nudge".to_owned());
        };
        let gain = Memo::new(move |_| self.gain());
        let regroup = move |event| self.may_reassociate.set(event_target_checked(&event));
        let options = move || {
            self.is_nudge.get().map(|_| view! {
                {device_field(self.state)}
                <label class="field" title="As --reassociate: a sum may use vectors or many work-items, which changes its rounding">
                    <input type="checkbox" prop:checked=move || self.may_reassociate.get() on:change=regroup />
                    "Regroup sums"
                </label>
            }.into_any())
        };
        view! {
            <div class="adviser" data-testid="adviser" hidden=move || self.is_nudge.get().is_none()>
                <div class="counsel" role="group" aria-label="The optimiser's answer" tabindex="0" aria-live="polite">{move || self.counsel()} {move || gain.get().map(|it| paragraph(&it))}</div>
                {icon_button(Icon::CROSS, "Close the optimiser", close)}
                <div class="buttons">{move || self.action()} {options}</div>
            </div>
        }
        .into_any()
    }

    fn close(self) {
        self.is_nudge.set(None);
        self.answer.clear();
    }

    fn needs_warning(self) -> bool {
        self.room.has_lesson.get() && !self.is_warned.get()
    }

    /// Steps that it has just added make way for new ones, so that another device does not get them too.
    fn job(self, is_nudge: bool) -> Advise {
        let source = self.state.source.get();
        let before = self.edit.get().filter(|(_, after)| *after == source && !is_nudge);
        Advise {
            source: before.map_or(source, |(before, _)| before),
            request: self.state.request.get(),
            choice: self.state.choice.get(),
            may_reassociate: self.may_reassociate.get(),
            is_nudge,
        }
    }

    fn ask(self, is_nudge: bool) {
        self.answer.clear();
        self.is_nudge.set(Some(is_nudge));
        self.shows_step.set(false);
        if !self.needs_warning() {
            // It shares a worker with the timing, whose steps are about to change.
            if !is_nudge {
                self.state.timing.stop();
            }
            self.answer.ask(self.job(is_nudge));
        }
    }

    /// Whether the answer is about the script and the settings as they are now.
    fn is_current(self) -> bool {
        self.answer.latest().is_some_and(|answered| answered.job == self.job(answered.job.is_nudge))
    }

    /// What was typed while the optimiser worked must not be replaced.
    fn append(self, script: String, steps: usize) {
        let Some(answered) = self.answer.latest().filter(|_| self.is_current()) else { return };
        self.edit.set(Some((answered.job.source.clone(), script.clone())));
        self.write(script);
        self.state.view.set(Some(TIMING));
        self.room.asked.set(Pane::Inspector);
        self.state.timing.start_with_gain(self.state, steps);
    }

    fn write(self, script: String) {
        self.state.chosen.set(None);
        self.state.source.set(script);
    }

    fn counsel(self) -> AnyView {
        let answered = self.answer.latest();
        let said = match answered.as_ref().map(|answered| &answered.result) {
            None if self.needs_warning() => {
                "The optimiser may give away the answer to this lesson. It aims at speed, and not at the lesson's goals."
            }
            None => "Looking for steps…",
            Some(Ok(counsel)) if counsel.script.is_none() || self.is_in_script(counsel) => {
                return told(counsel, self.shows_step.get());
            }
            Some(Ok(_)) => "The script has changed since the optimiser began.",
            Some(Err(error)) => return problem(error),
        };
        paragraph(said)
    }

    /// What its steps have brought, once that is timed.
    fn gain(self) -> Option<String> {
        let (counsel, sweep) = (self.answer.output()?, self.state.timing);
        let last = sweep.entries.read().len().checked_sub(1)?;
        let (before, after) = (sweep.lap(last.checked_sub(counsel.added)?)?.timed, sweep.lap(last)?.timed);
        let speed = match after.timing.ties_with(&before.timing) {
            true => "about".to_owned(),
            false => factor(before.timing.median / after.timing.median.max(f64::MIN_POSITIVE)),
        };
        let is_of_these_steps = self.is_in_script(&counsel) && sweep.changed(self.state).is_none();
        is_of_these_steps
            .then(|| format!("It now runs {speed} as fast as before. Sizes: {}.", sizes(&after.sizes)))
    }

    fn is_in_script(self, counsel: &Counsel) -> bool {
        counsel.script.as_ref() == Some(&*self.state.source.read())
    }

    /// The one thing to do next. Its button goes when it is pressed, so the focus moves to the answer.
    fn action(self) -> Option<AnyView> {
        let is_nudge = self.is_nudge.get()?;
        let offer = |label: &str, action: Box<dyn Fn()>| {
            Some(button("small", None, label, move || {
                action();
                focus_soon(".counsel".to_owned());
            }))
        };
        if self.needs_warning() {
            let go_on = move || {
                self.is_warned.set(true);
                self.ask(is_nudge);
            };
            return offer(if is_nudge { "Suggest anyway" } else { "Optimise anyway" }, Box::new(go_on));
        }
        let counsel = self.answer.latest()?.result.clone().ok();
        if !self.is_current()
            || counsel.as_ref().is_some_and(|it| it.script.is_some() && !self.is_in_script(it))
        {
            return offer(
                if is_nudge { "Suggest again" } else { "Optimise again" },
                Box::new(move || self.ask(is_nudge)),
            );
        }
        let counsel = counsel?;
        let (label, script) = match &counsel.next {
            Some(_) if !self.shows_step.get() => {
                return offer("Show the step", Box::new(move || self.shows_step.set(true)));
            }
            Some(next) => ("Apply the step", next.script.clone()),
            None => ("Retry with the steps off", counsel.plain.clone()?),
        };
        let apply = move || {
            self.edit.set(None);
            self.write(script.clone());
            self.ask(is_nudge);
        };
        offer(label, Box::new(apply))
    }
}

fn told(counsel: &Counsel, shows_step: bool) -> AnyView {
    let Some(NextStep { purpose, progress: (taken, count), step, .. }) = &counsel.next else {
        return [&counsel.summary]
            .into_iter()
            .chain(&counsel.notes)
            .map(|it| paragraph(it))
            .collect_view()
            .into_any();
    };
    let progress =
        if *taken > 0 { format!(" You have taken {taken} of its {count} steps.") } else { String::new() };
    let mut parts = vec![
        view! { <p><b>{prose(purpose)}</b> <span class="muted">{format!("{progress} {}", counsel.summary)}</span></p> }.into_any(),
    ];
    if shows_step {
        parts.push(view! { <pre class="suggestion">{step.line.clone()}</pre> }.into_any());
        parts.push(paragraph(&step.reason));
        parts.extend(step.names.iter().map(|(name, meaning)| paragraph(&format!("`{name}` is {meaning}."))));
    }
    parts.into_any()
}

fn paragraph(text: &str) -> AnyView {
    view! { <p>{prose(text)}</p> }.into_any()
}
