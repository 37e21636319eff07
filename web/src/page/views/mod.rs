//! The inspector. A new view is a file, a stylesheet in `web/styles/views/`, and a line in `VIEWS`.

mod chart;
mod dependences;
mod files;
mod loops;
mod machine;
mod outputs;
mod pictures;
mod result;
mod settings;
mod timing;
mod tune;

use leptos::html::Div;
use leptos::prelude::*;

use crate::room::{Layout, Pane, Room};
use crate::state::State;
use crate::widgets::{Icon, Tabs, icon_button};

pub use chart::factor;
pub use pictures::show_witness;
pub use result::sizes;
pub use settings::device_field;

pub const ITERATIONS: &str = "iterations";
pub const MEMORY: &str = "memory";
const COUNTS: &str = "counts";
pub const LOOPS: &str = "loops";
pub const RESULT: &str = "result";
pub const TIMING: &str = "timing";

/// A view exists, and asks for its jobs, only while it is open.
struct View {
    /// Links hold this, so it is permanent.
    id: &'static str,
    tab: &'static str,
    draw: fn(State) -> AnyView,
}

const VIEWS: &[View] = &[
    View { id: LOOPS, tab: "Loops", draw: loops::view },
    View { id: "dependences", tab: "Dependences", draw: dependences::view },
    View { id: ITERATIONS, tab: "Iteration space", draw: pictures::iterations },
    View { id: MEMORY, tab: "Memory", draw: pictures::memory },
    View { id: COUNTS, tab: "Counts", draw: pictures::counts },
    View { id: RESULT, tab: "Result", draw: result::view },
    View { id: TIMING, tab: "Timing", draw: timing::view },
    View { id: "tune", tab: "Tune", draw: tune::view },
];

/// The id of the view that a link names, if this release has it.
pub fn find(id: &str) -> Option<&'static str> {
    VIEWS.iter().map(|view| view.id).find(|&other| other == id)
}

/// Whether the open view is a picture or a result, for which the code makes room.
pub fn needs_room(state: State) -> Signal<bool> {
    Signal::derive(move || matches!(state.view.get(), Some(ITERATIONS | MEMORY | COUNTS | RESULT)))
}

/// Only a page that is one column scrolls. Elsewhere, this would move the page around an embedded one.
fn scroll_to_inspector(room: Room) {
    if room.layout.get_untracked() == Layout::Column {
        request_animation_frame(|| {
            if let Ok(Some(pane)) = document().query_selector(".inspector") {
                pane.scroll_into_view();
            }
        });
    }
}

#[component]
pub fn Inspector() -> impl IntoView {
    let (state, room) = (State::get(), Room::get());
    let open = Memo::new(move |_| VIEWS.iter().position(|view| Some(view.id) == state.view.get()));
    let closed = move || open.get().is_none() || room.is_folded(Pane::Inspector);
    let show = move |id: &'static str| {
        state.view.set(Some(id));
        room.asked.set(Pane::Inspector);
    };
    let body = NodeRef::<Div>::new();
    let rewind = move || body.get_untracked().inspect(|body| body.set_scroll_top(0));
    Effect::watch(move || open.get(), move |_, _, _| drop(rewind()), false);
    // Every run sets the view, even to the one that is open.
    Effect::new(move || {
        let is_run = || state.is_running() || state.refusal.read().is_some();
        if state.view.get() == Some(RESULT) && untrack(is_run) {
            rewind();
            scroll_to_inspector(room);
        }
    });
    view! {
        <section class="pane inspector" class:closed=closed aria-label="Inspector">
            <div class="bar">
                <Tabs
                    label="Views of the step"
                    panel="inspector-panel"
                    names=VIEWS.iter().map(|view| view.tab).collect()
                    chosen=Signal::derive(move || open.get().filter(|_| !closed()))
                    choose=move |index: usize| show(VIEWS[index].id)
                />
                {move || match closed() {
                    true => icon_button(Icon::UP, "Open the inspector", move || show(state.view.get().unwrap_or(LOOPS))),
                    false => icon_button(Icon::DOWN, "Close the inspector", move || state.view.set(None)),
                }}
            </div>
            <div
                class="body"
                id="inspector-panel"
                node_ref=body
                role="tabpanel"
                aria-label=move || open.get().map(|index| VIEWS[index].tab)
                tabindex="0"
                hidden=closed
            >
                {move || open.get().map(|index| untrack(|| (VIEWS[index].draw)(state)))}
            </div>
        </section>
    }
}
