//! The playground page. `docs/playground.md` describes how its parts fit.

#![forbid(unsafe_code)]

mod actions;
mod answer;
mod bug_report;
mod code;
mod course;
mod editor;
mod export;
mod from_c;
mod gallery;
mod hall;
mod header;
mod lane;
mod lesson;
mod native;
mod problems;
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

use code::CodePane;
use course::Course;
use editor::EditorPane;
use header::{Header, NoticeBar};
use lesson::LessonPane;
use session::Session;
use split::{Split, narrower_than};
use state::State;
use steps::StepsPane;
use views::Inspector;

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
    provide_context(editor::History::default());
    provide_context(Course::new(session));

    let (tablet, phone) = (narrower_than(60), narrower_than(40));
    let script = move || {
        let stacked = Signal::derive(move || !tablet.get() || phone.get());
        let share = if tablet.get_untracked() { 56.0 } else { 64.0 };
        view! { <Split name="script and steps" share stacked first=EditorPane second=StepsPane /> }
    };
    let room = views::needs_room(state);
    let (code, input) = ((room, 14.0), (room, 36.0));
    let output = move || {
        view! { <Split name="code and inspector" share=52.0 tight=code stacked=true first=CodePane second=Inspector /> }
    };
    view! {
        <div class="app">
            <Header />
            <NoticeBar />
            <main>
                <LessonPane />
                <Split name="input and output" share=46.0 tight=input stacked=tablet first=script second=output />
            </main>
        </div>
    }
}
