//! The sizes, seed and device of the next run.

use leptos::ev::{Event, KeyboardEvent};
use leptos::html::Input;
use leptos::prelude::*;
use loopscope_core::host::RunSizes;
use loopscope_web::jobs::{Job, Sizes};
use loopscope_web::runner::Choice;

use crate::answer::Answer;
use crate::state::State;
use crate::widgets::{Tone, callout, prose};

const CHOICES: [(Choice, &str); 3] =
    [(Choice::WebGpu, "WebGPU"), (Choice::Narrowed, "WebGPU, narrowed"), (Choice::Cpu, "CPU")];

pub fn settings(state: State) -> AnyView {
    let sizes = move || Some(Sizes(state.subject.get()?, state.effective_request(), state.inputs.get()));
    settings_for(state, Answer::following(sizes), Signal::stored(""), move || state.start_run())
}

/// `defaults` are the sizes of fields that are left empty, which show them after `lead`. Enter in a field calls `start`.
pub fn settings_for<J: Job<Output = RunSizes>>(
    state: State,
    defaults: Answer<J>,
    lead: Signal<&'static str>,
    start: impl Fn() + 'static,
) -> AnyView {
    let names = Memo::new(move |_| {
        let sizes = defaults.output().unwrap_or_default();
        let mut names: Vec<String> = sizes.keys().cloned().collect();
        let set = state.effective_request().params.into_keys();
        names.extend(set.filter(|name| !sizes.contains_key(name)));
        names
    });
    let size = move |name: String| {
        let key = StoredValue::new(name.clone());
        let default = Signal::derive(move || {
            defaults.output()?.get(&key.get_value()).map(|size| format!("{}{size}", lead.get()))
        });
        let value = Signal::derive(move || state.request.read().params.get(&key.get_value()).copied());
        let set = move |value: Option<f64>| {
            let params = &mut state.request.write().params;
            params.remove(&key.get_value());
            params.extend(value.map(|value| (key.get_value(), value)));
        };
        let rule = format!("`{name}` must be a number");
        let field = number_field(
            state,
            rule,
            value,
            default,
            |text| text.parse().ok().filter(|it: &f64| it.is_finite()),
            set,
        );
        view! { <label class="field"><code>{name}</code> {field}</label> }
    };
    let seed = Signal::derive(move || Some(state.request.read().seed).filter(|&seed| seed != 0));
    let set_seed = move |seed: Option<u64>| state.request.write().seed = seed.unwrap_or(0);
    let rule = "the seed must be a whole number, from 0 up".to_owned();
    let seed = number_field(state, rule, seed, Signal::stored(Some("0".to_owned())), whole_number, set_seed);
    let enter = move |event: KeyboardEvent| {
        if event.key() == "Enter" && event_target::<web_sys::Element>(&event).tag_name() == "INPUT" {
            start();
        }
    };
    view! {
        <div class="settings" on:keydown=enter>
            <For each=move || names.get() key=String::clone children=size />
            <span class="grow"></span>
            <label class="field">"Seed" {seed}</label>
            {device_field(state)}
        </div>
        {move || state.mistake().map(|mistake| view! { <div class="problems">{callout(Tone::BAD, prose(&mistake.message))}</div> })}
    }
    .into_any()
}

pub fn device_field(state: State) -> AnyView {
    let option = move |(choice, name): (Choice, &'static str)| {
        view! { <option prop:selected=move || state.choice.get() == choice>{name}</option> }
    };
    let choose = move |event| {
        let chosen = CHOICES.iter().find(|(_, name)| *name == event_target_value(&event));
        state.choice.set(chosen.map(|(choice, _)| *choice).unwrap_or_default());
    };
    view! { <label class="field">"Device" <select on:change=choose>{CHOICES.map(option)}</select></label> }
        .into_any()
}

fn whole_number(text: &str) -> Option<u64> {
    let exact =
        |number: f64| ((number as u64) as f64 == number && number < 2f64.powi(53)).then_some(number as u64);
    text.parse().ok().or_else(|| exact(text.parse().ok()?))
}

/// The text stays as it is typed, and is replaced only when something else changes the value. An empty field has no
/// value, and neither has one that breaks `rule`.
fn number_field<T: Copy + PartialEq + ToString + Send + Sync + 'static>(
    state: State,
    rule: String,
    value: Signal<Option<T>>,
    placeholder: Signal<Option<String>>,
    parse: fn(&str) -> Option<T>,
    set: impl Fn(Option<T>) + 'static,
) -> AnyView {
    let (input, rule) = (NodeRef::<Input>::new(), StoredValue::new(rule));
    let is_mistyped = RwSignal::new(false);
    // What the value was after the last keystroke.
    let typed = StoredValue::new(None);
    let edit = move |event: Event| {
        let (field, text) = (event_target::<web_sys::Element>(&event), event_target_value(&event));
        // A browser gives no text at all for a field that holds no number.
        is_mistyped
            .set(parse(&text).is_none() && (!text.is_empty() || field.matches(":invalid") == Ok(true)));
        set(parse(&text));
        typed.set_value(Some(value.get_untracked()));
    };
    Effect::new(move || {
        let (Some(input), value) = (input.get(), value.get()) else { return };
        if typed.get_value() != Some(value) {
            typed.set_value(Some(value));
            is_mistyped.set(false);
            input.set_value(&value.map_or(String::new(), |value| value.to_string()));
        }
    });
    Effect::new(move || {
        if is_mistyped.get() {
            let rule = rule.get_value();
            state.mistyped.write().insert(rule.clone());
            on_cleanup(move || _ = state.mistyped.write().remove(&rule));
        }
    });
    let invalid = move || is_mistyped.get().then_some("true");
    view! { <input node_ref=input type="number" step="any" placeholder=placeholder aria-invalid=invalid on:input=edit /> }
        .into_any()
}
