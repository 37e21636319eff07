//! The Share button, and the panel that shows its link.

use leptos::ev;
use leptos::prelude::*;

use crate::hall::iframe;
use crate::session::{Session, file_names};
use crate::widgets::{Icon, Tone, button, callout, copy, icon_button, prose};

/// The longest message that the strictest of the common chat services takes.
const PORTABLE_LENGTH: usize = 2000;

#[component]
pub fn ShareButton() -> impl IntoView {
    let session = Session::get();
    let shared = RwSignal::new(None::<(String, bool)>);
    let share = move || {
        let link = session.publish();
        wasm_bindgen_futures::spawn_local(async move {
            let copied = copy(&link).await;
            shared.set(Some((link, copied)));
        });
    };
    // Typing or clicking elsewhere may change what the link should hold.
    let dismiss = move |event: &web_sys::Event| {
        let inside = event_target::<web_sys::Element>(event).closest(".shared").ok().flatten().is_some();
        if !inside && shared.with(Option::is_some) {
            shared.set(None);
        }
    };
    window_event_listener(ev::pointerdown, move |event| dismiss(&event));
    window_event_listener(ev::keydown, move |event| match event.key().as_str() {
        "Escape" => shared.set(None),
        "Tab" | "Shift" => {}
        _ => dismiss(&event),
    });

    let panel = move |(link, copied): (String, bool)| {
        let select = |event: ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
        let warning = format!("At {} characters, some chat services will cut it.", link.len());
        let work = untrack(|| session.link());
        let contents = match work.other {
            Some(_) => "It holds both sources; nothing is uploaded.",
            None => {
                "It holds the script, step, target, view, sizes, seed and device; nothing is uploaded. \
                 `loopscope parity LINK` runs it on a machine's own devices."
            }
        };
        let left_out = file_names(&work).map(|names| {
            callout(
                Tone::WARNING,
                prose(&format!("It leaves out your inputs from {names}. Send them with it.")),
            )
        });
        view! {
            <div class="shared">
                <div class="sheet-title">
                    <b>{if copied { "Link copied" } else { "Copy this link" }}</b>
                    {icon_button(Icon::CROSS, "Close", move || shared.set(None))}
                </div>
                <input
                    readonly
                    aria-label="Link"
                    value=link.clone()
                    on:focus=select
                />
                {left_out}
                <p class="muted">{prose(contents)}</p>
                <details>
                    <summary>"Embed it in a page"</summary>
                    <input readonly aria-label="HTML to embed" value=iframe(&link) on:focus=select />
                </details>
                {(link.len() > PORTABLE_LENGTH).then(|| callout(Tone::WARNING, warning))}
            </div>
        }
    };
    view! {
        {button("", Some(Icon::LINK), "Share", share)}
        <div role="status">{move || shared.get().map(panel)}</div>
    }
}
