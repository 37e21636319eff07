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
        let (entries, ranking) = (sweep.entries.get(), sweep.ranking());
        let is_whole = !sweep.is_running() && sweep.changed(state).is_none();
        let Entry { title, edit } = entries.get(ranking.winner().filter(|_| is_whole)?)?.clone();
        let source = edit.apply(&sweep.setting.read().source);
        let tie = match ranking.ties[..] {
            [] => ().into_any(),
            [other] => view! { ", but it ties with " <code>{entries.get(other)?.title.clone()}</code> " within the noise" }.into_any(),
            _ => format!(", but it ties with {} others within the noise", ranking.ties.len()).into_any(),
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
    let smaller = sweep.lap(at).and_then(|lap| lap.timed.checked_only_at);
    let smaller = smaller.map(|checked| badge(Tone::UNSURE, format!("checked only at {}", sizes(&checked))));
    let tie = sweep.ranking().is_tied(at).then(|| badge(Tone("plain", Icon::DOTS), "tie"));
    view! { <code>{entry.title.clone()}</code> " " {smaller} {tie} }.into_any()
}
