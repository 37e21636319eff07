//! The sizes, seed and device of the next run.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use loopscope_web::jobs::{Job, Sizes};
use loopscope_web::runner::Choice;

use crate::answer::Answer;
use crate::state::State;

const CHOICES: [(Choice, &str); 3] =
    [(Choice::WebGpu, "WebGPU"), (Choice::Narrowed, "WebGPU, narrowed"), (Choice::Cpu, "CPU")];

pub fn settings(state: State) -> AnyView {
    settings_for(state, Answer::following(move || state.subject.get().map(Sizes)), move || state.start_run())
}

/// `defaults` are the sizes of fields that are left empty, and Enter in a field calls `start`.
pub fn settings_for<J: Job<Output = Vec<(String, i64)>>>(
    state: State,
    defaults: Answer<J>,
    start: impl Fn() + 'static,
) -> AnyView {
    let names = Memo::new(move |_| {
        let sizes = defaults.output().unwrap_or_default();
        let mut names: Vec<String> = sizes.iter().map(|(name, _)| name.clone()).collect();
        let set = state.effective_request().params.into_keys();
        names.extend(set.filter(|name| sizes.iter().all(|(size, _)| size != name)));
        names
    });
    let field = move |name: String| size_field(state, name, defaults);
    let seed = move |event| state.request.write().seed = event_target_value(&event).parse().unwrap_or(0);
    let option = move |(choice, name): (Choice, &'static str)| {
        view! { <option prop:selected=move || state.choice.get() == choice>{name}</option> }
    };
    let choose = move |event| {
        let chosen = CHOICES.iter().find(|(_, name)| *name == event_target_value(&event));
        state.choice.set(chosen.map(|(choice, _)| *choice).unwrap_or_default());
    };
    let enter = move |event: KeyboardEvent| {
        if event.key() == "Enter" && event_target::<web_sys::Element>(&event).tag_name() == "INPUT" {
            start();
        }
    };
    view! {
        <div class="settings" on:keydown=enter>
            <For each=move || names.get() key=String::clone children=field />
            <span class="grow"></span>
            <label class="field">
                "Seed"
                <input type="number" min="0" prop:value=move || state.request.read().seed.to_string() on:input=seed />
            </label>
            <label class="field">"Device" <select on:change=choose>{CHOICES.map(option)}</select></label>
        </div>
    }
    .into_any()
}

/// An empty field leaves the size to the script, and shows that size as its placeholder.
fn size_field<J: Job<Output = Vec<(String, i64)>>>(
    state: State,
    name: String,
    defaults: Answer<J>,
) -> AnyView {
    let key = StoredValue::new(name.clone());
    let default = move || {
        let sizes = defaults.output()?;
        sizes.iter().find(|(name, _)| *name == key.get_value()).map(|(_, size)| size.to_string())
    };
    let value = Memo::new(move |_| state.request.read().params.get(&key.get_value()).map(f64::to_string));
    let edit = move |event| {
        let params = &mut state.request.write().params;
        match event_target_value(&event).parse() {
            Ok(value) => params.insert(key.get_value(), value),
            Err(_) => params.remove(&key.get_value()),
        };
    };
    view! {
        <label class="field">
            <code>{name}</code>
            <input type="number" step="any" placeholder=default prop:value=move || value.get().unwrap_or_default() on:input=edit />
        </label>
    }
    .into_any()
}
