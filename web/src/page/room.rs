//! How the panes share the window. Room is measured in the size of the type, so large type makes less of it.

use leptos::prelude::*;
use loopscope_core::lesson::Lesson;

use crate::session::stored;
use crate::split::media;
use crate::state::State;
use crate::views::LOOPS;

/// How much `hall.css` enlarges the type.
const LARGE: f64 = 1.375;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Every pane is open, in two columns beside the lesson.
    Open,
    /// The script and its steps stand beside the other panes, of which one is open at a time.
    Folded,
    /// As `Folded`, but the script and its steps stand above.
    Stacked,
    /// One pane below another, on a page that scrolls.
    Column,
}

/// The panes that take turns where they cannot all be open.
#[derive(Clone, Copy, PartialEq)]
pub enum Pane {
    Lesson,
    Code,
    Inspector,
}

#[derive(Clone, Copy)]
pub struct Room {
    pub large: RwSignal<bool>,
    pub layout: Memo<Layout>,
    /// The pane that was last asked for.
    pub asked: RwSignal<Pane>,
    front: Memo<Pane>,
    pub has_lesson: Memo<bool>,
}

impl Room {
    pub fn new(state: State) -> Self {
        let (large, asked) = (stored("large".into(), false), RwSignal::new(Pane::Lesson));
        let has_lesson = Memo::new(move |_| state.source.with(|source| Lesson::read(source).is_some()));
        let front = Memo::new(move |_| match asked.get() {
            Pane::Lesson if has_lesson.get() => Pane::Lesson,
            Pane::Lesson | Pane::Inspector if state.view.get().is_some() => Pane::Inspector,
            _ => Pane::Code,
        });
        Effect::new(move |before: Option<(u32, Option<&str>)>| {
            let (opened, view) = (state.opened.get(), state.view.get());
            match before.filter(|(earlier, _)| *earlier == opened) {
                // A document starts at its lesson, or else at its view, or else at its code.
                None => asked.set(match view {
                    _ if has_lesson.get_untracked() => Pane::Lesson,
                    Some(_) => Pane::Inspector,
                    None => Pane::Code,
                }),
                // Choosing a step opens Loops if no view is open, which must not fold what is being read.
                Some((_, None)) if view == Some(LOOPS) => {}
                Some(_) => asked.set(if view.is_some() { Pane::Inspector } else { Pane::Code }),
            }
            (opened, view)
        });
        Effect::watch(move || state.opened.get(), |_, _, _| window().scroll_to_with_x_and_y(0.0, 0.0), false);
        Self { large, layout: layout(large, has_lesson), asked, front, has_lesson }
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Whether only the pane's bar is in view, because another has its turn.
    pub fn is_folded(self, pane: Pane) -> bool {
        self.takes_turns() && self.front.get() != pane
    }

    pub fn takes_turns(self) -> bool {
        matches!(self.layout.get(), Layout::Folded | Layout::Stacked)
    }
}

impl Layout {
    /// Its name in `layout.css`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Folded => "folded",
            Self::Stacked => "stacked",
            Self::Column => "column",
        }
    }
}

fn layout(large: RwSignal<bool>, has_lesson: Memo<bool>) -> Memo<Layout> {
    let at_least = move |side: &str, rem: f64| {
        let [normal, enlarged] = [rem, rem * LARGE].map(|rem| media(&format!("(min-{side}: {rem}rem)")));
        move || if large.get() { enlarged } else { normal }.get()
    };
    let [two_columns, wide, three_columns] = [40.0, 60.0, 75.0].map(|rem| at_least("width", rem));
    let [two_rows, tall] = [38.0, 52.0].map(|rem| at_least("height", rem));
    Memo::new(move |_| match has_lesson.get() {
        _ if !two_columns() => Layout::Column,
        true if three_columns() && two_rows() => Layout::Open,
        false if wide() && two_rows() => Layout::Open,
        false if tall() => Layout::Stacked,
        _ => Layout::Folded,
    })
}
