//! The time of every combination of the values that `ls.choose` marks.

use leptos::prelude::*;

use super::chart::Chart;
use super::result::sizes;
use crate::state::State;
use crate::sweep::{Entry, Sweep};
use crate::widgets::{Icon, Tone, badge, button, callout};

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
        let (entries, winners) = (sweep.entries.get(), sweep.winners());
        let is_whole = !sweep.is_running() && sweep.changed(state).is_none();
        let (&first, ties) = winners.split_first().filter(|_| is_whole)?;
        let Entry { title, source } = entries.get(first)?.clone();
        let tie = match ties {
            [] => ().into_any(),
            [other] => view! { ", but it ties with " <code>{entries.get(*other)?.title.clone()}</code> " within the noise" }.into_any(),
            _ => format!(", but it ties with {} others within the noise", ties.len()).into_any(),
        };
        let said = view! { "The fastest is " <code>{title}</code> {tie} ". " };
        let action = match source == *state.source.read() {
            true => "The script uses it.".into_any(),
            false => {
                button("small", None, "Write it into the script", move || state.source.set(source.clone()))
            }
        };
        Some(callout(Tone::GOOD, view! { <p>{said} {action}</p> }))
    };
    CANDIDATES.view(state, sweep, winner.into_any())
}

fn heading(_: State, sweep: Sweep, at: usize, entry: &Entry) -> AnyView {
    let smaller =
        sweep.results.read().get(at).and_then(|result| result.as_ref().ok()?.checked_only_at.clone());
    let smaller = smaller.map(|checked| badge(Tone::UNSURE, format!("checked only at {}", sizes(&checked))));
    let winners = sweep.winners();
    let tie = (winners.len() > 1 && winners.contains(&at)).then(|| badge(Tone("plain", Icon::DOTS), "tie"));
    view! { <code>{entry.title.clone()}</code> " " {smaller} {tie} }.into_any()
}
