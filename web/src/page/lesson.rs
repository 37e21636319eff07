//! The pane that a script gets if it is a lesson: its text, its challenge and the marks of the answer.

use leptos::prelude::*;
use loopscope_core::lesson::{Lesson, Mark, Marking, Passage};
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
    let entry = Course::entries().find(|entry| entry.lesson.title == lesson.title);
    let (number, original) = entry.as_ref().map(|entry| (entry.number, entry.source)).unzip();
    // Marking waits for the verdicts, which it shares, so that it never holds them up.
    let marks = Answer::following(move || {
        state.is_checked().then(|| Marks { source: state.source.get(), original: original.map(String::from) })
    });
    let is_current = move || marks.latest().is_some_and(|it| it.job.source == *state.source.read());
    let solved = Memo::new(move |_| marks.output().is_some_and(|marking| marking.is_solved()));
    let counts = Memo::new(move |_| marks.output().is_some_and(|marking| marking.solves_original()));
    let title = lesson.title.clone();
    Effect::new(move || {
        if counts.get() {
            course.record_solved(title.clone());
        }
    });

    // A title alone does not make a script a lesson of the course.
    let has_its_seal = entry.is_some_and(|entry| entry.lesson.seal() == lesson.seal());
    let kind = move || {
        let has_its_kernel = marks.output().is_some_and(|marking| marking.by_original.is_some());
        number
            .filter(|_| has_its_seal || has_its_kernel)
            .map_or("Exercise".to_owned(), |it| format!("Lesson {it}"))
    };
    let next = Course::entries().find(|entry| Some(entry.number - 1) == number).map(|entry| entry.source);
    let next_button = move || {
        let next = next.filter(|_| counts.get())?;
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
    let is_sealed = lesson.seal().is_some();
    let identity = move || marks.output().map(|marking| identity(&marking, is_sealed));
    view! {
        <section class="pane lesson" aria-label="Lesson" data-testid="lesson" data-status=status>
            <div class="lesson-text" tabindex="0" role="group" aria-label="Text of the lesson">
                <p class="muted">{kind}</p>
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
                {marks.show(goals)}
                {hints.collect_view()}
                {identity}
            </div>
        </section>
    }
    .into_any()
}

/// The script's goals, and then those that the course would still ask for.
fn goals(marking: &Marking) -> AnyView {
    let list =
        |marks: Vec<&Mark>| view! { <ul class="goals">{marks.into_iter().map(goal).collect_view()}</ul> };
    let further = marking.by_original.iter().flatten().filter(|mark| !marking.marks.contains(mark));
    let further = Some(further.collect::<Vec<_>>()).filter(|marks| marks.iter().any(|mark| !mark.met));
    let further = further.map(|marks| {
        view! { <p class="aside">"To count in the course, it must also meet the lesson's own goals:"</p> {list(marks)} }
    });
    let none =
        (marking.marks.len() == 1).then(|| view! { <p class="aside">"This script lists no goals."</p> });
    (list(marking.marks.iter().collect()), none, further).into_any()
}

fn identity(marking: &Marking, is_sealed: bool) -> AnyView {
    let warning = (!is_sealed).then_some(" There is no seal, so only this shows a change to the given code.");
    view! {
        <p class="aside">
            "Fingerprint " <code data-testid="fingerprint">{marking.fingerprint.clone()}</code>
            ", the same in every answer to this exercise." {warning}
        </p>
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

fn blocks(blocks: &[Passage]) -> AnyView {
    let block = |block: &Passage| match block {
        Passage::Paragraph(text) => view! { <p>{inline(text)}</p> }.into_any(),
        Passage::Code(code) => view! { <pre>{code.clone()}</pre> }.into_any(),
        Passage::List(items) => {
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
