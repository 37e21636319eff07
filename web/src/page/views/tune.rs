//! The time of every combination of the values that `ls.choose` marks.

use leptos::prelude::*;

use super::chart::Chart;
use crate::state::State;
use crate::sweep::{Entry, Sweep};
use crate::widgets::{Tone, badge, button, callout};

const CANDIDATES: Chart = Chart {
    id: "tune",
    noun: "Candidate",
    start: "Tune",
    method: "Write `ls.choose(8, 16, 32)` in place of a value. Each legal combination is checked, then timed.",
    base: |_, title| title.to_owned(),
    heading,
};

pub fn view(state: State) -> AnyView {
    let sweep = state.tuning;
    let winner = move || {
        let entries = sweep.entries.get();
        let Entry { title, source } = entries.get(sweep.fastest().filter(|_| !sweep.is_running())?)?.clone();
        let said = view! { "The fastest is " <code>{title}</code> ". " };
        // Writing over a script that has been edited since would lose the edits.
        let action = if source == *state.source.read() {
            "The script uses it.".into_any()
        } else if entries.iter().any(|entry| entry.source == *state.source.read()) {
            button("small", None, "Write it into the script", move || state.source.set(source.clone()))
        } else {
            return None;
        };
        Some(callout(Tone::GOOD, (said, action)))
    };
    CANDIDATES.view(state, sweep, winner.into_any())
}

fn heading(_: State, sweep: Sweep, at: usize, entry: &Entry) -> AnyView {
    let is_unchecked = matches!(sweep.results.read().get(at), Some(Ok(timed)) if !timed.is_checked);
    view! { <code>{entry.title.clone()}</code> " " {is_unchecked.then(|| badge(Tone::UNSURE, "inconclusive"))} }
        .into_any()
}
