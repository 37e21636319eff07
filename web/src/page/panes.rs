//! Where each pane stands, in the layout that `room` has chosen.

use leptos::prelude::*;

use crate::code::CodePane;
use crate::editor::EditorPane;
use crate::lesson::LessonPane;
use crate::room::{Layout, Pane, Room};
use crate::split::Split;
use crate::state::State;
use crate::steps::StepsPane;
use crate::views::{Inspector, needs_room};
use crate::widgets::{Icon, Tone, badge};

#[component]
pub fn Panes() -> impl IntoView {
    let (room, tight) = (Room::get(), needs_room(State::get()));
    let is_stacked = Signal::derive(move || room.layout.get() == Layout::Stacked);
    let takes_turns = Memo::new(move |_| room.takes_turns());
    let input = move || {
        let stacked = Signal::derive(move || !is_stacked.get());
        let share = if is_stacked.get_untracked() { 56.0 } else { 64.0 };
        view! { <Split name="script and steps" share stacked first=EditorPane second=StepsPane /> }
    };
    let output = move || {
        view! {
            <div class="output-panes">
                {move || takes_turns.get().then(|| view! { <FoldingLesson /> })}
                <Split name="code and inspector" share=46.0 tight=(tight, 41.0) stacked=true first=CodePane second=Inspector />
            </div>
        }
    };
    view! {
        <main hidden=State::get().is_comparing>
            {move || (!takes_turns.get()).then(|| view! { <LessonPane /> })}
            <Split name="input and output" share=46.0 stacked=is_stacked first=input second=output />
        </main>
    }
}

/// A lesson that takes turns with the code and the inspector. Folded, it still shows whether it is solved.
#[component]
fn FoldingLesson() -> impl IntoView {
    let room = Room::get();
    view! {
        <div class="folding-lesson" class:folded=move || room.is_folded(Pane::Lesson) hidden=move || !room.has_lesson.get()>
            <button class="bar" on:click=move |_| room.asked.set(Pane::Lesson)>
                <b class="grow">"Back to the lesson"</b>
                {badge(Tone::GOOD, "solved")}
                {Icon::DOWN.view()}
            </button>
            <LessonPane />
        </div>
    }
}
