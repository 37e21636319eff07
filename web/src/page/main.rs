//! The playground page. `docs/playground.md` describes how its parts fit.

#![forbid(unsafe_code)]

mod actions;
mod adviser;
mod answer;
mod arrivals;
mod bug_report;
mod code;
mod comparison;
mod course;
mod divergence;
mod editor;
mod export;
mod foreign;
mod gallery;
mod hall;
mod header;
mod lane;
mod lesson;
mod native;
mod panes;
mod printed;
mod problems;
mod process;
mod room;
mod runs;
mod session;
mod share;
mod split;
mod state;
mod steps;
mod sweep;
mod switches;
mod views;
mod widgets;

use leptos::prelude::*;

use comparison::ComparisonPanes;
use course::Course;
use header::{Header, NoticeBar};
use panes::Panes;
use room::Room;
use session::Session;
use state::State;

fn main() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    if let Some(placeholder) = document().get_element_by_id("loading") {
        placeholder.remove();
    }
    mount_to_body(App);
}

#[component]
fn App() -> impl IntoView {
    let state = State::new();
    provide_context(state);
    provide_context(native::Machine::connect(state));
    let session = Session::start(state);
    provide_context(session);
    arrivals::take_drops(state, session);
    provide_context(editor::UndoHistory::default());
    provide_context(Course::new(session));
    let room = Room::new(state);
    provide_context(room);
    view! {
        <div class="app" data-layout=move || room.layout.get().name()>
            <Header />
            <NoticeBar />
            <Panes />
            <ComparisonPanes />
        </div>
    }
}
