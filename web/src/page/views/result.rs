//! The outcome of the last run.

use leptos::prelude::*;
use loopscope_core::host::Outcome;
use loopscope_core::{Cause, Diagnostic};
use loopscope_web::jobs::{Execute, Report};
use loopscope_web::runner::{Caveat, Choice};

use super::files::files;
use super::machine::machine;
use super::outputs::output;
use super::settings::settings;
use crate::problems::{problem, problem_with};
use crate::state::State;
use crate::widgets::{Icon, Tone, button, callout, prose};

pub fn view(state: State) -> AnyView {
    let status = move || match state.run.output().map(|report| report.checked.comparison.outcome) {
        _ if state.is_running() => Some("running"),
        Some(Outcome::Match) => Some("match"),
        Some(Outcome::Mismatch) => Some("mismatch"),
        Some(Outcome::Inconclusive) => Some("inconclusive"),
        None => state.run.error().or(state.refusal.get()).map(|_| "error"),
    };
    let content = move || {
        if state.is_running() {
            return heading(Tone("plain", Icon::BUSY), "Running…", ().into_any());
        }
        match (state.run.latest(), state.refusal.get()) {
            (Some(answered), _) => match &answered.result {
                Ok(report) => finished(state, &answered.job, report),
                Err(error) => failed(state, error),
            },
            (None, Some(error)) => failed(state, &error),
            (None, None) => view! {
                <p class="muted">
                    "Run executes the chosen step on seeded inputs, and compares its outputs with those of the kernel as it was defined."
                </p>
            }
            .into_any(),
        }
    };
    view! {
        {settings(state)}
        {files(state)}
        <div
            class="result"
            data-testid="run-result"
            data-status=status
            data-backend=move || state.run.output().map(|report| report.adapter.backend.clone())
        >
            {content}
        </div>
        {machine()}
        <p class="visually-hidden" role="status">{status}</p>
    }
    .into_any()
}

fn heading(tone: Tone, title: &'static str, facts: AnyView) -> AnyView {
    view! { <div class=format!("outcome {}", tone.0)><h3>{tone.1.view()} {title}</h3> {facts}</div> }
        .into_any()
}

fn failed(state: State, error: &Diagnostic) -> AnyView {
    let on_gpu = state.run.latest().is_some_and(|answered| answered.job.choice != Choice::Cpu);
    let offer = (on_gpu && matches!(error.cause, Cause::Target | Cause::Internal))
        .then(|| retry(state, "Try the CPU", Choice::Cpu));
    (heading(Tone::BAD, "No result", ().into_any()), problem_with(error, offer.into_any())).into_any()
}

fn retry(state: State, label: &str, choice: Choice) -> AnyView {
    let again = move || {
        state.choice.set(choice);
        state.start_run();
    };
    view! { <div class="buttons">{button("small", None, label, again)}</div> }.into_any()
}

fn finished(state: State, job: &Execute, report: &Report) -> AnyView {
    let is_faulty = report.checked.watched.as_ref().is_some_and(|found| !found.is_empty());
    let (tone, title) = match report.checked.comparison.outcome {
        // A device that takes work-items in turn, as the CPU does, can hide a race.
        Outcome::Match if is_faulty => (Tone::WARNING, "Match, by luck"),
        Outcome::Match => (Tone::GOOD, "Match"),
        Outcome::Mismatch => (Tone::BAD, "Mismatch"),
        Outcome::Inconclusive => (Tone::UNSURE, "Inconclusive"),
    };
    let facts = [
        ("Step", (job.subject.step + 1).to_string()),
        ("Sizes", sizes(&report.sizes)),
        ("Time", duration(report.seconds) + &rate(report).unwrap_or_default()),
        ("Adapter", report.adapter.name.clone()),
    ];
    let facts = facts.map(|(name, value)| view! { <div><dt>{name}</dt> <dd>{value}</dd></div> });
    let ran = job.subject.source.clone();
    let edited = move || {
        (*state.source.read() != ran)
            .then(|| callout(Tone::WARNING, "The script has changed since this run."))
    };
    let smaller = report.checked.at.as_deref().map(|checked| {
        let text = "The interpreter would take too long at these sizes, so the outputs were checked at";
        callout(Tone::INFO, format!("{text} {}.", sizes(checked)))
    });
    let watched = report.checked.watched.as_deref().map(|found| match found {
        [] => callout(Tone::GOOD, "On these inputs the interpreter saw no race and no reordered access."),
        found => found.iter().map(problem).collect_view().into_any(),
    });
    view! {
        {heading(tone, title, view! { <dl class="facts">{facts}</dl> }.into_any())}
        {edited}
        <p>{prose(&report.checked.comparison.summary)}</p>
        {report.adapter.caveat.as_ref().map(|found| caveat(state, found))}
        {smaller}
        {watched}
        {report.checked.comparison.outputs.iter().map(output).collect_view()}
    }
    .into_any()
}

fn caveat(state: State, caveat: &Caveat) -> AnyView {
    let offer = match caveat {
        Caveat::WideTypes => Some(retry(state, "Narrow to 32 bits on WebGPU", Choice::Narrowed)),
        Caveat::Narrowed => Some(retry(state, "Keep the types, on the CPU", Choice::WebGpu)),
        Caveat::NoWebGpu(_) | Caveat::Software => None,
    };
    note(caveat, offer.into_any())
}

/// `actions` stand below the text.
pub fn note(caveat: &Caveat, actions: AnyView) -> AnyView {
    let text: &str = match caveat {
        Caveat::NoWebGpu(reason) => &format!("This ran on the CPU, because {reason}."),
        Caveat::WideTypes => "This ran on the CPU, because WebGPU lacks some of the kernel's types.",
        Caveat::Narrowed => "This ran with the types that WebGPU lacks narrowed to 32 bits.",
        Caveat::Software => "This adapter is software, so its time says nothing about a real GPU.",
    };
    callout(if *caveat == Caveat::Narrowed { Tone::WARNING } else { Tone::INFO }, (text.to_owned(), actions))
}

pub fn sizes(sizes: &[(String, i64)]) -> String {
    let each: Vec<String> = sizes.iter().map(|(name, size)| format!("{name} = {size}")).collect();
    if each.is_empty() { "fixed".into() } else { each.join(", ") }
}

fn rate(report: &Report) -> Option<String> {
    let giga = report.flops? / report.seconds / 1e9;
    (giga.is_finite() && giga >= 0.01)
        .then(|| format!(", {giga:.*} GFLOP/s", if giga < 10.0 { 2 } else { 0 }))
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        1e-3.. => format!("{:.1} ms", seconds * 1e3),
        1e-7.. => format!("{:.1} µs", seconds * 1e6),
        _ => "too short to time".into(),
    }
}
