//! The generated code of the chosen step.

use leptos::prelude::*;
use loopscope_core::{Span, Target};
use loopscope_web::highlight::highlight;
use loopscope_web::jobs::{Change, Line, Listing, Result};

use crate::problems::problem;
use crate::room::{Pane, Room};
use crate::state::State;
use crate::widgets::{CopyButton, Icon, Tabs, Tone, callout, icon_button};

const TARGETS: [(Target, &str); 4] =
    [(Target::OpenCl, "OpenCL"), (Target::C, "C"), (Target::Wgsl, "WGSL"), (Target::Cuda, "CUDA")];

/// Lines past this many are drawn as one block of plain text, which keeps typing quick.
const LINKED_LINES: usize = 1500;

#[component]
pub fn CodePane() -> impl IntoView {
    let state = State::get();
    // Half-typed text often has no step at all, and the last code then stays, dimmed.
    let listing = Memo::new(move |last: Option<&Option<Result<Listing>>>| {
        state.compiled.output().and_then(|compiled| compiled.listing.clone()).or_else(|| last?.clone())
    });
    let lines =
        Memo::new(move |_| listing.get().and_then(Result::ok).map_or(Vec::new(), |listing| listing.lines));
    let lit = Memo::new(move |_| {
        lines
            .with(|lines| state.pointer.read().among(&lines.iter().map(|line| line.span).collect::<Vec<_>>()))
    });
    let banner = move || {
        listing.with(|listing| match listing.as_ref()? {
            Err(error) => Some(problem(error)),
            Ok(listing) => listing.narrowed.then(|| {
                callout(Tone::WARNING, "Narrowed to 32 bits: WebGPU lacks some of this kernel's types.")
            }),
        })
    };
    let content = move || {
        lines.with(|lines| {
            let (linked, rest) = lines.split_at(lines.len().min(LINKED_LINES));
            (linked.iter().map(|line| code_line(state, line, lit)).collect_view(), text_of(rest))
        })
    };
    let room = Room::get();
    let folded = move || room.is_folded(Pane::Code);
    view! {
        <section class="pane code-pane" class:closed=folded aria-label="Generated code">
            <CodeBar lines />
            <div class="body" id="code-panel" role="tabpanel" aria-label="Code" tabindex="0" hidden=folded>
                <div class="problems">{banner}</div>
                <pre
                    class="listing"
                    class:stale=move || state.compiled.is_pending() || state.subject.with(Option::is_none)
                    data-testid="code"
                    on:mouseleave=move |_| state.point_at(&[])
                >
                    {content}
                </pre>
            </div>
        </section>
    }
}

#[component]
fn CodeBar(lines: Memo<Vec<Line>>) -> impl IntoView {
    let (state, room) = (State::get(), Room::get());
    let unfold = move || room.asked.set(Pane::Code);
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
                names=TARGETS.map(|(_, name)| name).to_vec()
                chosen=Signal::derive(move || TARGETS.iter().position(|(target, _)| *target == state.target.get()))
                choose=move |index: usize| {
                    state.target.set(TARGETS[index].0);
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

fn code_line(state: State, line: &Line, lit: Memo<Vec<Span>>) -> impl IntoView + use<> {
    let span = line.span;
    let change = match line.change {
        Change::Kept => "",
        Change::Added => " added",
        Change::Removed => " removed",
    };
    let class = move || format!("line{change}{}", if lit.read().contains(&span) { " linked" } else { "" });
    let piece = |(class, text): (&'static str, &str)| view! { <span class=class>{text.to_owned()}</span> };
    let pieces = highlight(&line.text).into_iter().map(piece).collect_view();
    view! { <span class=class on:mouseenter=move |_| state.point_at(&[span])>{pieces} "\n"</span> }
}

fn text_of(lines: &[Line]) -> String {
    let kept = lines.iter().filter(|line| line.change != Change::Removed);
    kept.flat_map(|line| [line.text.as_str(), "\n"]).collect()
}
