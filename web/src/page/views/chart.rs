//! A sweep's controls, and its times as a chart of speed-up.

use leptos::prelude::*;
use loopscope_core::host::Timing;
use loopscope_web::jobs::{LargestSizes, Setting};
use loopscope_web::runner::Choice;

use super::result::{duration, note, sizes};
use super::settings::settings_for;
use crate::answer::Answer;
use crate::problems::problem;
use crate::state::State;
use crate::sweep::{Entry, Sweep};
use crate::widgets::{Icon, Tone, callout, prose};

/// What sets the charts of steps and of candidates apart.
pub struct Chart {
    pub id: &'static str,
    /// What a row is, with a capital.
    pub noun: &'static str,
    pub start: &'static str,
    pub method: &'static str,
    /// What the speed-up is measured over, given that row's index and title.
    pub base: fn(usize, &str) -> String,
    pub heading: fn(State, Sweep, usize, &Entry) -> AnyView,
}

impl Chart {
    /// `more` stands between the controls and the chart.
    pub fn view(&'static self, state: State, sweep: Sweep, more: AnyView) -> AnyView {
        let defaults = Answer::following(move || {
            Some(LargestSizes(Setting { source: state.subject.get()?.source, ..sweep.present(state) }))
        });
        // A slow GPU gets smaller sizes, and sizes that suit all candidates may be a little larger.
        let lead = Signal::derive(move || match state.choice.get() {
            _ if sweep.is_tuning => "≈ ",
            Choice::Cpu => "",
            _ => "≤ ",
        });
        let toggle = move |_| if sweep.is_running() { sweep.stop() } else { sweep.start(state) };
        let label = move || match sweep.is_running() {
            true => (Icon::STOP.view(), "Stop"),
            false => (Icon::CLOCK.view(), self.start),
        };
        let (done, count) = (move || sweep.done(), move || sweep.entries.read().len());
        let progress = move || {
            sweep.is_running().then(
                || view! { <progress aria-label="Timed so far" max=count().max(1) value=done()></progress> },
            )
        };
        let changed = Memo::new(move |_| sweep.changed(state));
        let outdated = move || {
            changed
                .get()
                .map(|what| callout(Tone::WARNING, format!("{what} changed since these times were taken.")))
        };
        view! {
            {settings_for(state, defaults, lead, move || sweep.start(state))}
            <div class="timing" data-testid=self.id class:outdated=move || changed.get().is_some()>
                <div class="timing-bar">
                    <button class="button small" on:click=toggle>{label}</button>
                    {progress}
                    <span class="muted" role="status">{move || prose(&self.status(sweep))}</span>
                </div>
                {move || sweep.refusal.read().as_ref().map(problem)}
                {outdated}
                {move || sweep.first().and_then(|(_, timed)| timed.adapter.caveat).map(|caveat| note(&caveat, ().into_any()))}
                {more}
                {move || (count() > 0).then(|| self.table(state, sweep))}
            </div>
        }
        .into_any()
    }

    fn status(&self, sweep: Sweep) -> String {
        let (done, count) = (sweep.done(), sweep.entries.read().len());
        let place =
            sweep.first().map(|(_, it)| format!("{}. Sizes: {}.", it.adapter.name, sizes(&it.timed.sizes)));
        let (place, noun) = (place.unwrap_or_default(), self.noun.to_ascii_lowercase());
        match (sweep.is_running(), count) {
            (true, 0) => "Starting…".to_owned(),
            (true, _) => format!("Timed {done} of {count} {noun}s…"),
            (false, 0) => self.method.to_owned(),
            (false, _) if done < count => format!("Stopped after {done} of {count} {noun}s. {place}"),
            (false, _) => place,
        }
    }

    fn table(&self, state: State, sweep: Sweep) -> AnyView {
        let (base, seconds) = sweep.first().map_or((0, 0.0), |(at, lap)| (at, lap.timed.timing.median));
        let (entries, results) = (sweep.entries.get(), sweep.results.get());
        let speed_up = move |time: f64| seconds / time.max(f64::MIN_POSITIVE);
        let widest =
            results.iter().flatten().flatten().map(|lap| speed_up(lap.timed.timing.min)).fold(1.0, f64::max);
        let row = |(at, entry): (usize, &Entry)| {
            let cells = match results.get(at).and_then(Option::as_ref) {
                Some(Ok(lap)) => measures(&lap.timed.timing, &speed_up, widest),
                Some(Err(error)) => {
                    let lead = sweep.is_tuning.then_some("Left out: ");
                    view! { <td colspan="4" class="muted">{lead} {prose(&error.message)}</td> }.into_any()
                }
                None => view! { <td colspan="4"></td> }.into_any(),
            };
            let heading = (self.heading)(state, sweep, at, entry);
            view! { <tr><th scope="row" title=entry.title.clone()>{heading}</th> {cells}</tr> }
        };
        let base =
            entries.get(base).map(|entry| format!("Speed-up over {}", (self.base)(base, &entry.title)));
        view! {
            <table class="chart">
                <thead>
                    <tr>
                        <th scope="col">{self.noun}</th>
                        <th scope="col" colspan="2">{base}</th>
                        <th scope="col">"Median"</th>
                        <th scope="col" title="The distance between the quartiles, as a share of the median">"Spread"</th>
                    </tr>
                </thead>
                <tbody>{entries.iter().enumerate().map(row).collect_view()}</tbody>
            </table>
        }
        .into_any()
    }
}

/// The bar reaches to the median, and its whisker from the slowest sample to the fastest.
fn measures(timing: &Timing, speed_up: &dyn Fn(f64) -> f64, widest: f64) -> AnyView {
    let share = |time: f64| 100.0 * speed_up(time) / widest;
    let bar = format!("width: {:.1}%", share(timing.median));
    let whisker = format!("left: {:.1}%; right: {:.1}%", share(timing.max), 100.0 - share(timing.min));
    let samples = format!("{} samples of {} runs each", timing.samples, timing.repeats);
    view! {
        <td class="factor">{factor(speed_up(timing.median))}</td>
        <td class="plot"><div><span class="length" style=bar></span><span class="whisker" style=whisker></span></div></td>
        <td>{duration(timing.median)}</td>
        <td title=samples>{format!("{:.0}%", 100.0 * timing.spread)}</td>
    }
    .into_any()
}

pub fn factor(speed_up: f64) -> String {
    let digits = if speed_up < 10.0 { 2 } else { usize::from(speed_up < 100.0) };
    format!("{speed_up:.digits$}×")
}
