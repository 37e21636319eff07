//! The dependences of the chosen step, and which of its loops are parallel.

use leptos::prelude::*;
use loopscope_core::check::{Dependence, Dependences, LoopSummary, Parallelism};
use loopscope_web::jobs;

use crate::answer::Answer;
use crate::state::State;
use crate::widgets::{Icon, Tone, badge};

pub fn view(state: State) -> AnyView {
    Answer::following(move || state.subject.get().map(jobs::Dependences)).show(move |found: &Dependences| {
        view! {
            <div class="dependences" data-testid="dependences">
                <ul class="buttons" aria-label="Loops">{found.loops.iter().map(summary).collect_view()}</ul>
                {table(state, &found.dependences)}
            </div>
        }
        .into_any()
    })
}

fn summary(summary: &LoopSummary) -> AnyView {
    let (tone, text) = match summary.parallelism {
        Parallelism::Parallel => (Tone::GOOD, "is parallel"),
        Parallelism::Reduction => (Tone("info", Icon::DIAMOND), "is a reduction"),
        Parallelism::Unknown => (Tone::UNSURE, "may not be parallel"),
        Parallelism::Sequential => (Tone("plain", Icon::DOWN), "is sequential"),
    };
    view! { <li>{badge(tone, view! { <code>{summary.iname.clone()}</code> " " {text} })}</li> }.into_any()
}

fn table(state: State, dependences: &[Dependence]) -> AnyView {
    if dependences.is_empty() {
        return view! { <p class="muted">"There are no dependences: no element is both written and used again."</p> }
            .into_any();
    }
    let headings = ["Kind", "First", "Then", "Distance", "Carried by"];
    view! {
        <table on:mouseleave=move |_| state.point_at(&[])>
            <thead><tr>{headings.map(|heading| view! { <th scope="col">{heading}</th> })}</tr></thead>
            <tbody>{dependences.iter().map(|dependence| row(state, dependence)).collect_view()}</tbody>
        </table>
        <p class="hint legend">
            "Flow is a write and then a read, anti a read and then a write, output two writes. "
            "A distance that varies shows as a direction: < later, > earlier, * either."
        </p>
    }
    .into_any()
}

fn row(state: State, dependence: &Dependence) -> AnyView {
    let accesses = [dependence.source.span, dependence.sink.span];
    let remark = match (dependence.exact, dependence.reduction) {
        (false, _) => " (possible)",
        (_, true) => " (reduction)",
        _ => "",
    };
    let distances = dependence.vector.iter().map(|distance| {
        view! { <span class="distance"><span class="muted">{distance.iname.clone()} " "</span> <b>{distance.to_string()}</b></span> " " }
    });
    let carrier = match dependence.carrier.clone() {
        Some(iname) => view! { <code>{iname}</code> }.into_any(),
        None => view! { <span class="muted">"no loop"</span> }.into_any(),
    };
    view! {
        <tr on:mouseenter=move |_| state.point_at(&accesses)>
            <td>{dependence.kind.to_string()} <span class="muted">{remark}</span></td>
            <td><code>{dependence.source.text.clone()}</code></td>
            <td><code>{dependence.sink.text.clone()}</code></td>
            <td><code>{distances.collect_view()}</code></td>
            <td>{carrier}</td>
        </tr>
    }
    .into_any()
}
