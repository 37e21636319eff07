//! The outcome of the last run.

use leptos::prelude::*;
use loopscope_core::host::{Basis, Outcome, RunSizes, Standing};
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
    let changed = Memo::new(move |_| state.changed_since_run());
    let report = move || state.run.output().filter(|_| changed.get().is_none());
    let status = move || match report().map(|report| report.checked.comparison.outcome) {
        _ if state.is_running() => Some("running"),
        _ if changed.get().is_some() => Some("stale"),
        Some(Outcome::Match) => Some("match"),
        Some(Outcome::Mismatch) => Some("mismatch"),
        Some(Outcome::Inconclusive) => Some("inconclusive"),
        None => state.run.error().or(state.refusal.get()).map(|_| "error"),
    };
    let content = move || {
        if state.is_running() {
            return heading(Tone("plain", Icon::BUSY), "Running…", ().into_any());
        }
        if let Some(changed) = changed.get() {
            return outdated(state, changed);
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
        <div
            class="result"
            data-testid="run-result"
            data-status=status
            data-backend=move || report().map(|report| report.adapter.backend.clone())
        >
            {content}
        </div>
        {files(state, changed)}
        {machine(changed)}
        <p class="visually-hidden" role="status">{status}</p>
    }
    .into_any()
}

fn outdated(state: State, changed: &str) -> AnyView {
    let again = button("small", Some(Icon::PLAY), "Run again", move || state.start_run());
    let reason = view! { <p class="muted">{format!("{changed} changed since the last run.")}</p> };
    (heading(Tone("plain", Icon::CLOCK), "Out of date", again), reason).into_any()
}

fn heading(tone: Tone, title: impl ToString, facts: AnyView) -> AnyView {
    view! { <div class=format!("outcome {}", tone.0)><h3>{tone.1.view()} {title.to_string()}</h3> {facts}</div> }
        .into_any()
}

fn failed(state: State, error: &Diagnostic) -> AnyView {
    let on_gpu =
        state.run.latest().is_some_and(|answered| answered.job.choice.is_some_and(|it| it != Choice::Cpu));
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
    let checked = &report.checked;
    let facts = [
        ("Step", Some((job.subject.step + 1).to_string())),
        (if job.choice.is_some() { "Sizes" } else { "The witness's sizes" }, Some(sizes(&report.sizes))),
        ("Seed", (report.seed != job.request.seed).then(|| report.seed.to_string())),
        ("Time", report.seconds.map(|seconds| duration(seconds) + &rate(report).unwrap_or_default())),
        ("Adapter", Some(report.adapter.name.clone())),
    ];
    let facts =
        facts.map(|(name, value)| value.map(|value| view! { <div><dt>{name}</dt> <dd>{value}</dd></div> }));
    let basis = (checked.basis == Basis::Compiled).then(|| {
        callout(Tone::INFO, "The interpreter is too slow at these sizes, so the reference is the baseline, compiled for the CPU.")
    });
    let watched = (checked.watched && checked.faults.is_empty())
        .then(|| callout(Tone::GOOD, "On these inputs the interpreter saw no race and no reordered access."));
    view! {
        {heading(tone(checked.standing()), checked.standing(), view! { <dl class="facts">{facts}</dl> }.into_any())}
        <p>{prose(&checked.comparison.summary)}</p>
        {checked.faults.iter().map(problem).collect_view()}
        {report.adapter.caveat.as_ref().map(|found| caveat(state, found))}
        {basis}
        {watched}
        {checked.comparison.outputs.iter().map(output).collect_view()}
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

pub fn tone(standing: Standing) -> Tone {
    match standing {
        Standing::Match => Tone::GOOD,
        Standing::Lucky => Tone::WARNING,
        Standing::Mismatch => Tone::BAD,
        Standing::Inconclusive | Standing::Unchecked => Tone::UNSURE,
    }
}

pub fn sizes(sizes: &RunSizes) -> String {
    if sizes.is_empty() { "fixed".into() } else { sizes.to_string() }
}

fn rate(report: &Report) -> Option<String> {
    let giga = report.flops? / report.seconds? / 1e9;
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
