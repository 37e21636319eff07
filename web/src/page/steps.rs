//! The list of steps with their verdicts, and the script's problems below it.

use leptos::ev::KeyboardEvent;
use leptos::html::Div;
use leptos::prelude::*;
use loopscope_core::check::{Fault, Fix, Flaw, Hint, Inheritance, Judgement, Verdict, Witness};
use loopscope_core::{Diagnostic, StepInfo};
use web_sys::Element;

use crate::adviser::Adviser;
use crate::divergence::{divergence, inputs};
use crate::printed::{output, printed};
use crate::problems::{problem, script_place};
use crate::room::Room;
use crate::state::State;
use crate::switches::{switch_of, switched_off_after};
use crate::views::show_witness;
use crate::widgets::{Icon, Tone, activate, badge, button, callout, focus_soon, prose};

#[component]
pub fn StepsPane() -> impl IntoView {
    let state = State::get();
    let count = Memo::new(move |_| state.compiled.output().map_or(0, |compiled| compiled.steps.len()));
    let problems = move || {
        let problems = state.problems.get();
        problems.iter().filter(|found| !is_told_by_a_step(state, found)).map(problem).collect_view()
    };
    let (body, output) = (NodeRef::<Div>::new(), output(state));
    let (room, has_view) = (Room::get(), Memo::new(move |_| state.view.get().is_some()));
    let adviser = Adviser::new(state, room);
    Effect::new(move || {
        // Each of these moves the rows, or changes the room for them.
        state.verdicts.track();
        has_view.track();
        output.track();
        adviser.track();
        room.layout.track();
        room.large.track();
        let is_chosen = state.chosen.get().is_some();
        if let Some(body) = body.get() {
            request_animation_frame(move || reveal(&body, is_chosen));
        }
    });
    view! {
        <section class="pane steps-pane" aria-label="Steps">
            <div class="bar steps-bar">
                <h2>"Steps"</h2>
                <span class="muted grow caption" role="status" data-testid="summary">{move || summary(state)}</span>
                {adviser.buttons()}
            </div>
            {adviser.panel()}
            <div class="body" node_ref=body>
                <ol class="steps" data-testid="steps" on:keydown=arrows on:mouseleave=move |_| state.point_at(&[])>
                    <For each=move || 0..count.get() key=|step| *step children=move |step| row(state, step) />
                </ol>
                <div class="problems" data-testid="problems">{problems}</div>
            </div>
            {printed(output)}
        </section>
    }
}

/// Scrolls the list, and nothing around it, to the step that the user chose, or else the first trouble, or else
/// the last step.
fn reveal(list: &Element, is_chosen: bool) {
    let find = |selector| list.query_selector(selector).ok().flatten();
    let trouble = find(".step:has(.callout.bad), .problems > .bad").filter(|_| !is_chosen);
    let Some(row) = trouble.or_else(|| find(".step:has([aria-current])")) else { return };
    let (row, room) = (row.get_bounding_client_rect(), list.get_bounding_client_rect());
    let down = (row.bottom() - room.bottom()).max(0.0).min(row.top() - room.top());
    list.scroll_by_with_x_and_y(0.0, down.ceil());
}

fn summary(state: State) -> String {
    let errors = state.problems.read().iter().filter(|found| found.is_error()).count();
    let Some(report) = state.verdicts.get().filter(|_| errors == 0) else {
        return match errors {
            0 => String::new(),
            1 => "1 error".into(),
            _ => format!("{errors} errors"),
        };
    };
    let any = |test: fn(&Judgement) -> bool| report.steps.iter().any(test);
    let said = if any(|judged| judged.verdict == Verdict::Unknown) {
        "not every step could be proved"
    } else if any(|judged| judged.accepted) {
        "a change of meaning is accepted"
    } else if any(|judged| judged.rounding) {
        "meaning kept, up to rounding"
    } else {
        "meaning kept, for all sizes"
    };
    said.into()
}

/// The witness beside a step already tells the error of that step.
fn is_told_by_a_step(state: State, found: &Diagnostic) -> bool {
    let (Some(compiled), Some(report)) = (state.compiled.output(), state.verdicts.get()) else {
        return false;
    };
    let mut steps = compiled.steps.iter().zip(&report.steps);
    steps.any(|(step, judged)| {
        judged.verdict == Verdict::Changes
            && step.span == found.span
            && found.message.contains(&judged.explanation)
    })
}

fn row(state: State, step: usize) -> AnyView {
    let info = move || state.compiled.output()?.steps.get(step).cloned();
    let shown = Memo::new(move |_| state.subject.read().as_ref().map(|subject| subject.step));
    let judged = Memo::new(move |_| state.checked.output()?.steps.get(step).cloned());
    let stale = move || state.verdicts.read().is_none();
    let title = move || {
        info().map(|StepInfo { title, .. }| {
            let (function, arguments) = title.split_at(title.find('(').unwrap_or(title.len()));
            view! { <span class="step-title" title=title.clone()><b>{function.to_owned()}</b> <span class="muted">{arguments.to_owned()}</span></span> }
        })
    };
    // Trouble is always told. A sound step explains itself when the user picks it.
    let detail = move || {
        let picked = shown.get() == Some(step) && state.view.get().is_some();
        let told =
            |judged: &Judgement| picked || !matches!(judged.verdict, Verdict::Preserves | Verdict::Defines);
        judged.get().filter(told).map(|judged| {
            view! { <div class="step-detail" class:stale=stale>{explanation(state, step, &judged)}</div> }
        })
    };
    view! {
        <li
            class="step"
            class:ahead=move || shown.get().is_some_and(|shown| shown < step)
            data-verdict=move || judged.get().filter(|_| !stale()).map(|judged| judged.verdict.to_string())
        >
            <button
                aria-current=move || (shown.get() == Some(step)).then_some("step")
                tabindex=move || if shown.get() == Some(step) { "0" } else { "-1" }
                on:click=move |_| state.choose(step)
                on:mouseenter=move |_| state.point_at(info().map(|info| info.span).as_slice())
            >
                <span class="step-number">{step + 1}</span>
                {title}
                <span class="step-verdict" class:stale=stale>{move || judged.get().map(|judged| verdict_badge(&judged))}</span>
            </button>
            {switch_of(state, step)}
            {detail}
            {switched_off_after(state, step)}
        </li>
    }
    .into_any()
}

fn tone(judged: &Judgement) -> Tone {
    match (judged.verdict, judged.inherits) {
        (Verdict::Changes, _) if judged.accepted => Tone("info", Icon::DIAMOND),
        (Verdict::Changes, _) if judged.repaired => Tone::WARNING,
        (Verdict::Changes, _) => Tone::BAD,
        (Verdict::Pending, _) => Tone("plain", Icon::DOTS),
        (Verdict::Unknown, _) | (_, Some(Inheritance { flaw: Flaw::Doubt, .. })) => Tone::UNSURE,
        (_, Some(_)) => Tone::WARNING,
        (Verdict::Preserves, None) if judged.rounding => Tone::ROUNDED,
        (Verdict::Preserves, None) => Tone::GOOD,
        (Verdict::Defines, None) => Tone("info", Icon::DIAMOND),
    }
}

/// The verdict with its qualifier.
pub fn qualified(judged: &Judgement) -> String {
    let verdict = judged.verdict.to_string();
    judged.qualifier().map_or(verdict.clone(), |qualifier| format!("{verdict}, {qualifier}"))
}

pub fn verdict_badge(judged: &Judgement) -> AnyView {
    badge(tone(judged), qualified(judged))
}

fn explanation(state: State, step: usize, judged: &Judgement) -> AnyView {
    let text = view! { <p>{prose(&judged.explanation)}</p> };
    if matches!(judged.verdict, Verdict::Preserves | Verdict::Defines) {
        return view! { <div class="muted">{text}</div> }.into_any();
    }
    let hints = judged.hints.iter().map(|it| hint(state, it)).collect_view();
    callout(tone(judged), (text, judged.witness.clone().map(|found| witness(state, step, found)), hints))
}

fn hint(state: State, Hint { text, fix }: &Hint) -> AnyView {
    let Some(Fix { instruction, lines, script, accepts }) = fix.clone() else {
        return view! { <p class="hint">"Hint: " {prose(text)} "."</p> }.into_any();
    };
    // The fix is of the text that was checked, so it must not replace a newer one.
    let apply = move || {
        if state.is_checked() {
            state.chosen.set(None);
            state.source.set(script.clone());
            focus_soon(".step > [aria-current]".to_owned());
        }
    };
    let room = Room::get();
    view! {
        <div class="fix" hidden=move || accepts && room.has_lesson.get()>
            <p class="hint">"Hint: " {prose(text)} ". " {instruction} ":"</p>
            <pre class="suggestion">{lines.join("\n")}</pre>
            {button("small", Some(Icon::PENCIL), if accepts { "Accept the change" } else { "Apply the hint" }, apply)}
        </div>
    }
    .into_any()
}

fn witness(state: State, step: usize, witness: Witness) -> AnyView {
    let room = Room::get();
    // Another operation or type reverses no arrow.
    let arrow = (witness.second.is_some() && witness.fault != Fault::Value).then(|| {
        button("small", Some(Icon::GRID), "Show the arrow", move || show_witness(state, room, step))
    });
    let values = witness
        .divergence
        .as_ref()
        .map(|found| divergence(found, ["Before", "After"], &|_, span| script_place(span)));
    let given = inputs(&witness.inputs);
    let accesses: Vec<_> =
        [witness.first].into_iter().chain(witness.second).map(|event| event.span).collect();
    let show = move || state.show_wrong_values(step, witness.sizes.clone());
    view! {
        {values} {given}
        <div class="buttons" on:mouseenter=move |_| state.point_at(&accesses)>
            {button("small", Some(Icon::PLAY), "Show the wrong values", show)}
            {arrow}
        </div>
    }
    .into_any()
}

fn arrows(event: KeyboardEvent) {
    let Some(row) = event_target::<Element>(&event).parent_element() else { return };
    let next = match event.key().as_str() {
        "ArrowUp" => row.previous_element_sibling(),
        "ArrowDown" => row.next_element_sibling(),
        _ => None,
    };
    activate(&event, next.filter(|next| next.tag_name() == "LI").and_then(|next| next.first_element_child()));
}
