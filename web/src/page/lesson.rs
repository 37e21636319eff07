//! The pane that a script gets if it is a lesson: its text, its challenge and the marks of the answer.

use leptos::prelude::*;
use loopscope_core::lesson::{Block, Lesson, Mark};
use loopscope_web::jobs::Marks;

use crate::answer::Answer;
use crate::course::Course;
use crate::state::State;
use crate::widgets::{Icon, Tone, badge, button, prose};

#[component]
pub fn LessonPane() -> impl IntoView {
    let state = State::get();
    let lesson = Memo::new(move |_| state.source.with(|source| Lesson::read(source)));
    move || lesson.get().map(|lesson| untrack(|| pane(state, &lesson)))
}

fn pane(state: State, lesson: &Lesson) -> AnyView {
    let course = Course::get();
    // Marking waits for the verdicts, which it shares, so that it never holds them up.
    let marks = Answer::following(move || {
        let source = state.checked.latest()?.job.0.clone();
        (source == *state.source.read()).then_some(Marks(source))
    });
    let is_current = move || marks.latest().is_some_and(|it| it.job.0 == *state.source.read());
    let solved = Memo::new(move |_| {
        marks.output().is_some_and(|marks| marks.len() > 1 && marks.iter().all(|mark| mark.met))
    });
    let title = lesson.title.clone();
    Effect::new(move || {
        if solved.get() {
            course.record_solved(title.clone());
        }
    });

    let number = Course::entries().find(|entry| entry.lesson.title == lesson.title).map(|entry| entry.number);
    let next = Course::entries().find(|entry| Some(entry.number - 1) == number).map(|entry| entry.source);
    let next_button = move || {
        let next = next.filter(|_| solved.get())?;
        Some(button("small primary", None, "Next lesson", move || course.open(next)))
    };
    let status = move || match (is_current(), solved.get()) {
        (false, _) => "checking",
        (true, true) => "solved",
        (true, false) => "unsolved",
    };
    let hints = lesson.hints.iter().zip(1..).map(|(hint, number): (_, usize)| {
        view! { <details><summary>{format!("Hint {number}")}</summary> {blocks(hint)}</details> }
    });
    let goals = marks
        .show(|marks| view! { <ul class="goals">{marks.iter().map(goal).collect_view()}</ul> }.into_any());
    view! {
        <section class="pane lesson" aria-label="Lesson" data-testid="lesson" data-status=status>
            <div class="lesson-text" tabindex="0" role="group" aria-label="Text of the lesson">
                <p class="muted">{number.map_or("Exercise".to_owned(), |number| format!("Lesson {number}"))}</p>
                <h2>{lesson.title.clone()}</h2>
                {blocks(&lesson.text)}
            </div>
            <div class="challenge" tabindex="0" role="group" aria-label="Challenge">
                <div class="challenge-title">
                    <h3>"Challenge"</h3>
                    <span class="grow" role="status">{move || solved.get().then(|| badge(Tone::GOOD, "solved"))}</span>
                    {next_button}
                </div>
                {blocks(&lesson.challenge)}
                {goals}
                {hints.collect_view()}
            </div>
        </section>
    }
    .into_any()
}

fn goal(mark: &Mark) -> AnyView {
    let (tone, said) =
        if mark.met { (Tone::GOOD, "Met: ") } else { (Tone("plain", Icon::CIRCLE), "Not met: ") };
    view! {
        <li class=tone.0>
            {tone.1.view()}
            <p><span class="visually-hidden">{said}</span> {prose(&mark.goal)}</p>
            <p class="muted">{prose(&mark.reason)}</p>
        </li>
    }
    .into_any()
}

fn blocks(blocks: &[Block]) -> AnyView {
    let block = |block: &Block| match block {
        Block::Paragraph(text) => view! { <p>{inline(text)}</p> }.into_any(),
        Block::Code(code) => view! { <pre>{code.clone()}</pre> }.into_any(),
        Block::List(items) => {
            let items = items.iter().map(|item| view! { <li>{inline(item)}</li> });
            view! { <ul class="points">{items.collect_view()}</ul> }.into_any()
        }
    };
    blocks.iter().map(block).collect_view().into_any()
}

/// Backquotes mark code, and outside them `**` starts and ends bold type.
fn inline(text: &str) -> AnyView {
    let mut in_code = false;
    let mut runs = vec![String::new()];
    for (at, part) in text.split("**").enumerate() {
        match runs.last_mut() {
            Some(run) if at == 0 => run.push_str(part),
            Some(run) if in_code => run.extend(["**", part]),
            _ => runs.push(part.to_owned()),
        }
        in_code ^= part.matches('`').count() % 2 == 1;
    }
    let run = |(at, run): (usize, &String)| match at % 2 {
        0 => prose(run),
        _ => view! { <b>{prose(run)}</b> }.into_any(),
    };
    runs.iter().enumerate().map(run).collect_view().into_any()
}
