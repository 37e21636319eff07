//! Starting and stopping a run.

use leptos::ev;
use leptos::prelude::*;
use loopscope_web::jobs::Execute;

use crate::state::State;
use crate::views::RESULT;
use crate::widgets::{Icon, button};

#[component]
pub fn RunButton() -> impl IntoView {
    let state = State::get();
    // A run that is asked for just after a keystroke waits for the steps of the new text,
    // and for their verdicts, which decide whether the run is watched.
    let is_judged = move || state.verdicts.read().is_some() || state.checked.error().is_some();
    Effect::new(move || {
        if state.run_wanted.get() && state.is_compiled() && is_judged() {
            untrack(|| begin(state));
        }
    });
    window_event_listener(ev::keydown, move |event| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            state.start_run();
        }
    });
    let stop = move || button("", Some(Icon::STOP), "Stop", move || state.stop_run());
    view! {
        {move || state.is_running().then(stop)}
        <button
            class="button primary"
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

    pub fn stop_run(self) {
        self.run_wanted.set(false);
        self.refusal.set(None);
        self.run.clear();
    }

    pub fn is_running(self) -> bool {
        self.run_wanted.get() || self.run.is_pending()
    }
}

fn begin(state: State) {
    state.run_wanted.set(false);
    // The steps before a failure can run, but only if one was chosen; they are not the script's kernel.
    let failure = state.failure();
    match state.subject.get().filter(|_| failure.is_none() || state.chosen.get().is_some()) {
        Some(subject) => state.run.ask(Execute {
            watch: state.is_unproved(subject.step),
            subject,
            request: state.effective_request(),
            inputs: state.inputs.get(),
            choice: state.choice.get(),
        }),
        None => state.refusal.set(failure),
    }
}
