//! The time of every step.

use leptos::prelude::*;
use loopscope_core::check::Verdict;

use super::chart::Chart;
use crate::state::State;
use crate::steps::verdict_badge;
use crate::sweep::{Entry, Sweep};
use crate::widgets::{Icon, Tone, badge, button};

const STEPS: Chart = Chart {
    id: "timing",
    noun: "Step",
    start: "Time every step",
    method: "Each step is warmed up, then timed in batches. Outputs are not checked.",
    base: |step, _| format!("step {}", step + 1),
    heading,
};

pub fn view(state: State) -> AnyView {
    STEPS.view(state, state.timing, ().into_any())
}

fn heading(state: State, sweep: Sweep, step: usize, entry: &Entry) -> AnyView {
    let name =
        button("small quiet", None, &format!("{} {}", step + 1, entry.title), move || state.choose(step));
    (name, move || doubt(state, sweep, step), move || tie(sweep, step)).into_any()
}

/// A step's speed means little if it computes something else than the step before.
fn doubt(state: State, sweep: Sweep, step: usize) -> Option<AnyView> {
    let report =
        state.verdicts.get().filter(|_| step > 0 && sweep.setting.read().source == *state.source.read())?;
    let judged = report.steps.get(step)?;
    (judged.verdict != Verdict::Preserves || judged.qualifier().is_some()).then(|| verdict_badge(judged))
}

fn tie(sweep: Sweep, step: usize) -> Option<AnyView> {
    let (before, after) = (sweep.lap(step.checked_sub(1)?)?, sweep.lap(step)?);
    after
        .timed
        .timing
        .ties_with(&before.timed.timing)
        .then(|| badge(Tone("plain", Icon::DOTS), format!("ties with step {step}")))
}
