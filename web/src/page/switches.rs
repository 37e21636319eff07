//! The switches in the list of steps. A step that is off is a comment in the script.

use leptos::prelude::*;
use loopscope_core::Switch;

use crate::state::State;
use crate::widgets::focus_soon;

/// The switch of a step, if the script can do without it.
pub fn switch_of(state: State, step: usize) -> AnyView {
    let switch = Memo::new(move |_| {
        let compiled = state.compiled.output()?;
        let call = compiled.steps.get(step)?.span;
        compiled
            .switches
            .iter()
            .copied()
            .find(|switch| (switch.span.start..switch.span.end).contains(&call.start))
    });
    (move || switch.get().map(|switch| toggle(state, switch, format!("Step {}", step + 1)))).into_any()
}

/// The steps that are switched off between this one and the next.
pub fn switched_off_after(state: State, step: usize) -> AnyView {
    let off = Memo::new(move |_| {
        let answered = state.compiled.latest()?;
        let compiled = answered.result.as_ref().ok()?;
        let follows = |switch: &&Switch| {
            let before = compiled.steps.iter().rposition(|info| info.span.start < switch.span.start);
            !switch.is_on && before.unwrap_or(0) == step
        };
        let titled = |switch: &Switch| (*switch, switch.title(&answered.job.source));
        Some(compiled.switches.iter().filter(follows).map(titled).collect::<Vec<_>>())
    });
    let row = move |(switch, title): (Switch, String)| {
        view! { <div class="step-off"><s class="step-title">{title.clone()}</s> {toggle(state, switch, title)}</div> }
    };
    (move || off.get().into_iter().flatten().map(row).collect_view()).into_any()
}

thread_local!(static FLIPPED: std::cell::Cell<Option<(u32, bool)>> = const { std::cell::Cell::new(None) });

fn toggle(state: State, switch: Switch, label: String) -> AnyView {
    let Switch { span, is_on } = switch;
    // A switch moves to another row when it is flipped, and the focus goes with it.
    if FLIPPED.get() == Some((span.start, is_on)) {
        FLIPPED.set(None);
        focus_soon(format!("[data-switch='{}']", span.start));
    }
    let flip = move |_| {
        if state.is_compiled() {
            FLIPPED.set(Some((span.start, !is_on)));
            state.chosen.set(None);
            state.source.update(|source| *source = switch.flip(source).apply(source));
        }
    };
    let title = if is_on { "Switch this step off" } else { "Switch this step on" };
    view! {
        <span class="switch">
            <button data-switch=span.start role="switch" aria-checked=is_on.to_string() aria-label=label title=title on:click=flip></button>
        </span>
    }
    .into_any()
}
