//! The generated code of the chosen step.

use std::collections::HashMap;

use leptos::prelude::*;
use loopscope_core::{Span, Target};
use loopscope_web::highlight::highlight;
use loopscope_web::jobs::{Change, Line, Listing, Result};
use web_sys::Element;

use crate::problems::problem;
use crate::room::{Pane, Room};
use crate::state::State;
use crate::widgets::{CopyButton, Icon, Tabs, Tone, callout, icon_button};

/// Lines past this many are drawn as one block of plain text, which keeps typing quick.
const LINKED_LINES: usize = 1500;
/// With more lines than this, the browser lays out only those near the view.
const SCREENFUL: usize = 64;

#[component]
pub fn CodePane() -> impl IntoView {
    let state = State::get();
    // Half-typed text often has no step at all, and the last code then stays, dimmed.
    let listing = Memo::new(move |last: Option<&Option<Result<Listing>>>| {
        state.compiled.output().and_then(|compiled| compiled.listing.clone()).or_else(|| last?.clone())
    });
    let lines =
        Memo::new(move |_| listing.get().and_then(Result::ok).map_or(Vec::new(), |listing| listing.lines));
    let banner = move || {
        listing.with(|listing| match listing.as_ref()? {
            Err(error) => Some(problem(error)),
            Ok(listing) => listing.narrowed.then(|| {
                callout(Tone::WARNING, "Narrowed to 32 bits: WebGPU lacks some of this kernel's types.")
            }),
        })
    };
    let (room, is_shifted) = (Room::get(), RwSignal::new(false));
    let folded = move || room.is_folded(Pane::Code);
    view! {
        <section class="pane code-pane" class:closed=folded aria-label="Generated code">
            <CodeBar lines />
            <div
                class="body"
                id="code-panel"
                role="tabpanel"
                aria-label="Code"
                tabindex="0"
                hidden=folded
                on:scroll=move |event| is_shifted.set(event_target::<Element>(&event).scroll_left() > 0)
            >
                <div class="problems">{banner}</div>
                <pre
                    class="listing"
                    class:long=move || { lines.read().len() > SCREENFUL }
                    class:shifted=is_shifted
                    class:stale=move || state.compiled.is_pending() || state.subject.with(Option::is_none)
                    data-testid="code"
                    on:mouseleave=move |_| state.point_at(&[])
                >
                    <Lines lines />
                </pre>
            </div>
        </section>
    }
}

#[component]
fn CodeBar(lines: Memo<Vec<Line>>) -> impl IntoView {
    let (state, room) = (State::get(), Room::get());
    let unfold = move || room.asked.set(Pane::Code);
    let targets = || Target::ALL.into_iter().filter(|target| target.is_text());
    let caption = move || {
        let (step, count) = (state.subject.get()?.step + 1, state.compiled.output()?.steps.len());
        let changed = |change| lines.read().iter().filter(|line| line.change == change).count();
        let counts = format!(": {} added, {} removed", changed(Change::Added), changed(Change::Removed));
        Some(format!("step {step} of {count}{}", if state.diff.get() { &counts } else { "" }))
    };
    view! {
        <div class="bar">
            <Tabs
                label="Target"
                panel="code-panel"
                names=targets().map(|target| target.abilities().title).collect()
                chosen=Signal::derive(move || targets().position(|target| target == state.target.get()))
                choose=move |index: usize| {
                    targets().nth(index).into_iter().for_each(|target| state.target.set(target));
                    unfold();
                }
            />
            <span class="muted grow caption">{caption}</span>
            <button
                class="button small quiet"
                title="Mark what changed since the step before"
                aria-pressed=move || state.diff.get().to_string()
                on:click=move |_| {
                    state.diff.set(!state.diff.get());
                    unfold();
                }
            >
                {Icon::DIFF.view()} <span class="label">"Diff"</span>
            </button>
            <CopyButton text=Signal::derive(move || text_of(&lines.read())) />
            {move || room.is_folded(Pane::Code).then(|| icon_button(Icon::DOWN, "Open the code", unfold))}
        </div>
    }
}

/// A line as it is drawn, which keeps its element for as long as the code has it, wherever it moves.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Row {
    text: String,
    change: Change,
    /// How many lines above it have the same text.
    repeat: usize,
}

#[component]
fn Lines(lines: Memo<Vec<Line>>) -> impl IntoView {
    let state = State::get();
    let rows = Memo::new(move |_| lines.with(|lines| rows(lines)));
    let lit = Memo::new(move |_| {
        let rows = rows.read();
        let pointed = state.pointer.read().among(&rows.iter().map(|(_, span)| *span).collect::<Vec<_>>());
        rows.iter().filter(|(_, span)| pointed.contains(span)).map(|(row, _)| row.clone()).collect::<Vec<_>>()
    });
    let draw = move |(row, _): (Row, Span)| {
        let change = match row.change {
            Change::Kept => "",
            Change::Added => " added",
            Change::Removed => " removed",
        };
        let (html, own) = (highlight(&row.text) + "\n", row.clone());
        let class = move || format!("line{change}{}", if lit.read().contains(&own) { " linked" } else { "" });
        let point = move |_| {
            let span = rows.read().iter().find(|(other, _)| *other == row).map(|(_, span)| *span);
            state.point_at(span.as_slice());
        };
        view! { <span class=class inner_html=html on:mouseenter=point></span> }
    };
    view! {
        <For each=move || rows.get() key=|(row, _)| row.clone() children=draw />
        {move || text_of(lines.read().get(LINKED_LINES..).unwrap_or_default())}
    }
}

fn rows(lines: &[Line]) -> Vec<(Row, Span)> {
    let mut counts = HashMap::new();
    let mut rows = Vec::new();
    for Line { text, span, change } in lines.iter().take(LINKED_LINES) {
        let repeat = *counts.entry(text).and_modify(|count| *count += 1).or_default();
        rows.push((Row { text: text.clone(), change: *change, repeat }, *span));
    }
    rows
}

fn text_of(lines: &[Line]) -> String {
    let kept = lines.iter().filter(|line| line.change != Change::Removed);
    kept.flat_map(|line| [line.text.as_str(), "\n"]).collect()
}
