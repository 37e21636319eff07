//! The time of every step, as a chart of speed-up.

use leptos::prelude::*;
use loopscope_core::analysis::Verdict;
use loopscope_core::device::Timing;
use loopscope_web::jobs::{Timed, TimingSizes};

use super::result::{duration, note, sizes};
use super::settings::settings_for;
use crate::answer::Answer;
use crate::problems::problem;
use crate::state::State;
use crate::steps::verdict_badge;
use crate::sweep::Sweep;
use crate::widgets::{Icon, Tone, button, callout, prose};

pub fn view(state: State) -> AnyView {
    let sweep: Sweep = expect_context();
    let defaults =
        Answer::following(move || Some(TimingSizes(state.subject.get()?.source, state.choice.get())));
    let toggle = move |_| if sweep.is_running() { sweep.stop() } else { sweep.start(state) };
    let label = move || match sweep.is_running() {
        true => (Icon::STOP.view(), "Stop"),
        false => (Icon::CLOCK.view(), "Time every step"),
    };
    let (done, count) = (move || sweep.results.read().len(), move || sweep.titles.read().len());
    let progress = move || {
        sweep
            .is_running()
            .then(|| view! { <progress aria-label="Steps timed" max=count().max(1) value=done()></progress> })
    };
    let is_outdated = move || count() > 0 && *sweep.source.read() != *state.source.read();
    view! {
        {settings_for(state, defaults, move || sweep.start(state))}
        <div class="timing" data-testid="timing">
            <div class="timing-bar">
                <button class="button small" on:click=toggle>{label}</button>
                {progress}
                <span class="muted" role="status">{move || status(sweep)}</span>
            </div>
            {move || sweep.refusal.read().as_ref().map(problem)}
            {move || is_outdated().then(|| callout(Tone::WARNING, "The script has changed since it was timed."))}
            {move || first(sweep).and_then(|(_, timed)| timed.adapter.caveat).map(|caveat| note(&caveat, ().into_any()))}
            {move || (count() > 0).then(|| chart(state, sweep))}
        </div>
    }
    .into_any()
}

/// The step that the others are measured against.
fn first(sweep: Sweep) -> Option<(usize, Timed)> {
    sweep.results.read().iter().enumerate().find_map(|(step, result)| Some((step, result.clone().ok()?)))
}

fn status(sweep: Sweep) -> String {
    let (done, count) = (sweep.results.read().len(), sweep.titles.read().len());
    let place =
        first(sweep).map(|(_, timed)| format!("{}. Sizes: {}.", timed.adapter.name, sizes(&timed.sizes)));
    let place = place.unwrap_or_default();
    match (sweep.is_running(), count) {
        (true, 0) => "Starting…".to_owned(),
        (true, _) => format!("Timing step {} of {count}…", count.min(done + 1)),
        (false, 0) => "Each step is warmed up, then timed in batches. Outputs are not checked.".to_owned(),
        (false, _) if done < count => format!("Stopped after {done} of {count} steps. {place}"),
        (false, _) => place,
    }
}

fn chart(state: State, sweep: Sweep) -> AnyView {
    let (base, seconds) = first(sweep).map_or((0, 0.0), |(step, timed)| (step, timed.timing.median));
    let results = sweep.results.get();
    let speed_up = move |time: f64| seconds / time.max(f64::MIN_POSITIVE);
    let widest = results.iter().flatten().map(|timed| speed_up(timed.timing.min)).fold(1.0, f64::max);
    let row = |(step, title): (usize, String)| {
        let cells = match results.get(step) {
            Some(Ok(timed)) => measures(&timed.timing, &speed_up, widest),
            Some(Err(error)) => {
                view! { <td colspan="4" class="muted">{prose(&error.message)}</td> }.into_any()
            }
            None => view! { <td colspan="4"></td> }.into_any(),
        };
        let name = button("small quiet", None, &format!("{} {title}", step + 1), move || state.choose(step));
        view! { <tr><th scope="row" title=title>{name} {move || doubt(state, sweep, step)}</th> {cells}</tr> }
    };
    view! {
        <table class="chart">
            <thead>
                <tr>
                    <th scope="col">"Step"</th>
                    <th scope="col" colspan="2">{format!("Speed-up over step {}", base + 1)}</th>
                    <th scope="col">"Median"</th>
                    <th scope="col" title="The distance between the quartiles, as a share of the median">"Spread"</th>
                </tr>
            </thead>
            <tbody>{sweep.titles.get().into_iter().enumerate().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

/// The bar reaches to the median, and its whisker from the slowest sample to the fastest.
fn measures(timing: &Timing, speed_up: &dyn Fn(f64) -> f64, widest: f64) -> AnyView {
    let share = |time: f64| 100.0 * speed_up(time) / widest;
    let bar = format!("width: {:.1}%", share(timing.median));
    let whisker = format!("left: {:.1}%; right: {:.1}%", share(timing.max), 100.0 - share(timing.min));
    let samples = format!("{} samples of {} runs each", timing.samples, timing.repeats);
    let factor = speed_up(timing.median);
    let digits = if factor < 10.0 { 2 } else { usize::from(factor < 100.0) };
    view! {
        <td class="factor">{format!("{factor:.digits$}×")}</td>
        <td class="plot"><div><span class="length" style=bar></span><span class="whisker" style=whisker></span></div></td>
        <td>{duration(timing.median)}</td>
        <td title=samples>{format!("{:.0}%", 100.0 * timing.spread)}</td>
    }
    .into_any()
}

/// A step's speed means little if it computes something else than the step before.
fn doubt(state: State, sweep: Sweep, step: usize) -> Option<AnyView> {
    let report = state.verdicts.get().filter(|_| step > 0 && *sweep.source.read() == *state.source.read())?;
    report.steps.get(step).filter(|judged| judged.verdict != Verdict::Preserves).map(verdict_badge)
}
