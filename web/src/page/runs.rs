//! Starting and stopping a run, and whether its result still holds.

use leptos::ev;
use leptos::prelude::*;
use loopscope_core::host::Request;
use loopscope_core::{Diagnostic, Span};
use loopscope_web::jobs::{Execute, Subject};

use crate::answer::Answered;
use crate::state::State;
use crate::sweep::Sweep;
use crate::views::RESULT;
use crate::widgets::{Icon, button};

#[component]
pub fn RunButton() -> impl IntoView {
    let state = State::get();
    // A run that is asked for just after a keystroke waits for the steps of the new text.
    Effect::new(move || {
        if state.run_wanted.get() && state.is_compiled() {
            untrack(|| begin(state));
        }
    });
    Effect::watch(
        move || state.opened.track(),
        move |_, _, _| {
            state.stop_run();
            [state.timing, state.tuning].into_iter().for_each(Sweep::clear);
        },
        false,
    );
    window_event_listener(ev::keydown, move |event| {
        if event.key() == "Enter"
            && (event.ctrl_key() || event.meta_key())
            && !state.is_comparing.get_untracked()
        {
            event.prevent_default();
            state.start_run();
        }
    });
    let stop = move || button("", Some(Icon::STOP), "Stop", move || state.stop_run());
    view! {
        {move || state.is_running().then(stop)}
        <button
            class="button primary"
            hidden=state.is_comparing
            title="Run the chosen step and check its outputs (Ctrl+Enter)"
            aria-keyshortcuts="Control+Enter Meta+Enter"
            on:click=move |_| state.start_run()
        >
            {Icon::PLAY.view()} "Run"
        </button>
    }
}

impl State {
    pub fn start_run(self) {
        self.view.set(Some(RESULT));
        self.stop_run();
        self.run_wanted.set(true);
    }

    /// Runs a step at its witness's sizes. The user's own settings and files stay as they are.
    pub fn show_wrong_values(self, step: usize, sizes: Vec<(String, i64)>) {
        let Some(Subject { source, .. }) = self.subject.get() else { return };
        self.choose(step);
        self.view.set(Some(RESULT));
        self.stop_run();
        let params = sizes.into_iter().map(|(name, size)| (name, size as f64)).collect();
        let request = Request { params, seed: self.request.read().seed };
        self.run.ask(Execute {
            subject: Subject { source, step },
            request,
            inputs: Vec::new(),
            choice: None,
        });
    }

    pub fn stop_run(self) {
        self.run_wanted.set(false);
        self.refusal.set(None);
        self.run.clear();
    }

    pub fn is_running(self) -> bool {
        self.run_wanted.get() || self.run.is_pending()
    }

    /// What the last run depends on that has changed since.
    pub fn changed_since_run(self) -> Option<&'static str> {
        let answered = self.run.latest()?;
        let Execute { subject, request, inputs, choice } = &answered.job;
        let is_other_step = || self.subject.read().as_ref().is_none_or(|shown| shown.step != subject.step);
        let now = self.effective_request();
        Some(match choice {
            _ if *self.source.read() != subject.source => "The script has",
            _ if !self.is_compiled() => return None,
            _ if is_other_step() => "The step has",
            None => return None,
            _ if now.seed != request.seed => "The seed has",
            _ if now != *request || !self.mistyped.read().is_empty() => "The settings have",
            Some(choice) if *choice != self.choice.get() => "The device has",
            _ if *self.inputs.read() != *inputs => "The input files have",
            _ => return None,
        })
    }

    /// The error for a field of the settings whose text is no number.
    pub fn mistake(self) -> Option<Diagnostic> {
        self.mistyped.read().first().map(|why| Diagnostic::error(Span::default(), why))
    }
}

fn begin(state: State) {
    state.run_wanted.set(false);
    if let Some(mistake) = state.mistake() {
        return state.refusal.set(Some(mistake));
    }
    // The steps before a failure can run, but only if one was chosen; they are not the script's kernel.
    let failure = state.failure();
    match state.subject.get().filter(|_| failure.is_none() || state.chosen.get().is_some()) {
        Some(subject) => state.run.ask(Execute {
            subject,
            request: state.effective_request(),
            inputs: state.inputs.get(),
            choice: Some(state.choice.get()),
        }),
        None => state.refusal.set(failure),
    }
}

impl Answered<Execute> {
    /// The job with the sizes and the seed that its run took, so that it is the same run anywhere.
    pub fn as_made(&self) -> Execute {
        let mut job = self.job.clone();
        if let Ok(report) = &self.result {
            job.request = Request { seed: report.seed, ..job.request }.or_at(&report.sizes);
        }
        job
    }
}
