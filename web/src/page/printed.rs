//! What the script prints, below its steps.

use std::sync::Arc;

use leptos::prelude::*;
use loopscope_core::Printed;
use loopscope_web::jobs::Output;

use crate::answer::Answer;
use crate::problems::script_place;
use crate::state::State;

pub fn output(state: State) -> Memo<Arc<Vec<Printed>>> {
    // It waits for the verdicts, which share its worker and matter more.
    let answer = Answer::following(move || Some(Output(state.checked.latest()?.job.0.clone())));
    Memo::new(move |_| answer.output().unwrap_or_default())
}

pub fn printed(all: Memo<Arc<Vec<Printed>>>) -> AnyView {
    let entry =
        |it: &Printed| view! { <div>{script_place(it.span)} <pre>{it.text.clone()}</pre></div> }.into_any();
    view! {
        <details class="printed" data-testid="printed" open hidden=move || all.read().is_empty()>
            <summary>"Printed"</summary>
            {move || all.read().iter().map(entry).collect_view()}
        </details>
    }
    .into_any()
}
