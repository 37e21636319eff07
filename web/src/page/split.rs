//! Two panes with a handle between them, which the pointer or the arrow keys can move.

use gloo_events::EventListener;
use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html::Div;
use leptos::prelude::*;

use crate::session::stored;

/// The least part of the room, in percent, that either pane keeps.
const LEAST: f64 = 12.0;
const KEY_STEP: f64 = 4.0;

/// `share` is the first pane's part in percent, until the user changes it. While the condition in `tight` holds,
/// its number is the share instead, and the user changes that.
#[component]
pub fn Split(
    name: &'static str,
    share: f64,
    #[prop(optional)] tight: Option<(Signal<bool>, f64)>,
    #[prop(into)] stacked: Signal<bool>,
    #[prop(into)] first: ViewFnOnce,
    #[prop(into)] second: ViewFnOnce,
) -> impl IntoView {
    let usual = (stored(format!("split.{name}"), share), share);
    let tight = tight.map(|(holds, share)| (holds, (stored(format!("split.{name}.tight"), share), share)));
    let active = move || tight.filter(|(holds, _)| holds.get()).map_or(usual, |(_, tight)| tight);
    let share = Signal::derive(move || active().0.get());
    let set = move |percent: f64| active().0.set(percent.clamp(LEAST, 100.0 - LEAST));
    let (frame, handle) = (NodeRef::<Div>::new(), NodeRef::<Div>::new());

    let grab = move |event: PointerEvent| {
        event.prevent_default();
        handle.get().map(|handle| handle.set_pointer_capture(event.pointer_id()));
    };
    let drag = move |event: PointerEvent| {
        let held = handle.get().is_some_and(|handle| handle.has_pointer_capture(event.pointer_id()));
        let Some(room) = frame.get().filter(|_| held).map(|frame| frame.get_bounding_client_rect()) else {
            return;
        };
        let across = (f64::from(event.client_x()) - room.left()) / room.width();
        let down = (f64::from(event.client_y()) - room.top()) / room.height();
        set(100.0 * if stacked.get() { down } else { across });
    };
    let nudge = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => set(share.get() - KEY_STEP),
        "ArrowRight" | "ArrowDown" => set(share.get() + KEY_STEP),
        _ => {}
    };
    view! {
        <div class="split" class:stacked=stacked node_ref=frame>
            <div class="side" style=move || format!("--share: {}", share.get())>{first.run()}</div>
            <div
                class="handle"
                node_ref=handle
                role="separator"
                tabindex="0"
                aria-label=format!("Resize {name}")
                aria-orientation=move || if stacked.get() { "horizontal" } else { "vertical" }
                aria-valuenow=move || share.get().round()
                on:pointerdown=grab
                on:pointermove=drag
                on:keydown=nudge
                on:dblclick=move |_| set(active().1)
            ></div>
            <div class="side" style=move || format!("--share: {}", 100.0 - share.get())>{second.run()}</div>
        </div>
    }
}

/// Whether a CSS media query holds.
pub fn media(query: &str) -> Signal<bool> {
    let holds = RwSignal::new(false);
    if let Ok(Some(list)) = window().match_media(query) {
        holds.set(list.matches());
        EventListener::new(&list.clone(), "change", move |_| holds.set(list.matches())).forget();
    }
    holds.into()
}
