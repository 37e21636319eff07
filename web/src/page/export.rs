//! The script rewritten so that loopy itself gives the same result.

use leptos::prelude::*;
use loopscope_web::jobs::Export;

use crate::answer::Answer;
use crate::state::State;
use crate::widgets::{CopyButton, Dialog, Icon, button};

#[component]
pub fn ExportButton() -> impl IntoView {
    let (state, open) = (State::get(), RwSignal::new(false));
    let script = |script: &String| {
        view! {
            <pre tabindex="0" data-testid="export">{script.clone()}</pre>
            <CopyButton text=script.clone() />
        }
        .into_any()
    };
    view! {
        {button("small quiet", Some(Icon::EXPORT), "Export for loopy", move || open.set(true))}
        <Dialog title="Export for loopy" open>
            <p class="muted">
                "Where loopy would make another choice than loopscope, this script spells the choice out."
            </p>
            {Answer::following(move || state.subject.get().map(Export)).show(script)}
        </Dialog>
    }
}
