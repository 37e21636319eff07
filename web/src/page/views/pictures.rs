//! The iteration space, memory and the counts. `web/js/pictures` draws them, and this carries its questions to a worker.

use leptos::html::Div;
use leptos::prelude::*;
use loopscope_core::Span;
use loopscope_web::jobs::{Part, Picture, Subject};
use wasm_bindgen::prelude::*;

use super::{COUNTS, ITERATIONS, MEMORY, scroll_to_inspector};
use crate::answer::Answer;
use crate::problems::problem;
use crate::room::Room;
use crate::state::State;

#[wasm_bindgen(raw_module = "./pictures.js")]
extern "C" {
    #[wasm_bindgen(js_name = belongTo)]
    fn belong_to(document: u32);
    fn mount(
        view: &str,
        parent: &web_sys::Element,
        on_settings: JsValue,
        on_point: JsValue,
        on_choose: JsValue,
    );
    #[wasm_bindgen(js_name = drawIterations)]
    fn draw_iterations(json: &str);
    #[wasm_bindgen(js_name = drawMemory)]
    fn draw_memory(json: &str, step: usize);
    #[wasm_bindgen(js_name = drawFigures)]
    fn draw_figures(json: &str);
    #[wasm_bindgen(js_name = drawCounts)]
    fn draw_counts(json: &str, step: usize);
    #[wasm_bindgen(js_name = seekWitness)]
    fn seek_witness();
}

pub fn iterations(state: State) -> AnyView {
    of_document(state, move || {
        let settings = RwSignal::new(None);
        frame(state, ITERATIONS, settings, follow(state, settings, Part::Iterations))
    })
}

pub fn memory(state: State) -> AnyView {
    of_document(state, move || {
        let settings = RwSignal::new(None);
        let answer = follow(state, settings, Part::Memory);
        // The totals take a run of every step, so they wait for the chosen step's picture.
        let totals = Answer::following(move || {
            answer.latest().map(|answered| Picture { part: Part::Figures, ..answered.job.clone() })
        });
        Effect::new(move || draw(totals));
        frame(state, MEMORY, settings, answer)
    })
}

pub fn counts(state: State) -> AnyView {
    of_document(state, move || {
        let settings = RwSignal::new(None);
        frame(state, COUNTS, settings, follow(state, settings, Part::Counts))
    })
}

/// A picture starts afresh with each document.
fn of_document(state: State, picture: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    (move || {
        belong_to(state.opened.get());
        untrack(&picture)
    })
    .into_any()
}

/// Opens the iteration space of a step at the arrow of its witness.
pub fn show_witness(state: State, room: Room, step: usize) {
    belong_to(state.opened.get_untracked());
    seek_witness();
    state.view.set(Some(ITERATIONS));
    state.choose(step);
    scroll_to_inspector(room);
}

fn follow(state: State, settings: RwSignal<Option<String>>, part: fn(usize) -> Part) -> Answer<Picture> {
    let answer = Answer::following(move || {
        // Making a picture and drawing it would take time from the code and the verdicts, so it waits for them.
        let is_settled = |subject: &Subject| subject.source == *state.source.read() && state.is_checked();
        let subject = state.subject.get().filter(is_settled)?;
        Some(Picture { source: subject.source, part: part(subject.step), settings: settings.get()? })
    });
    Effect::new(move || draw(answer));
    answer
}

fn draw(answer: Answer<Picture>) {
    let Some(answered) = answer.latest() else { return };
    let Ok(json) = &answered.result else { return };
    match answered.job.part {
        Part::Iterations(_) => draw_iterations(json),
        Part::Memory(step) => draw_memory(json, step),
        Part::Figures => draw_figures(json),
        Part::Counts(step) => draw_counts(json, step),
    }
}

fn frame(
    state: State,
    id: &'static str,
    settings: RwSignal<Option<String>>,
    answer: Answer<Picture>,
) -> AnyView {
    let parent = NodeRef::<Div>::new();
    Effect::new(move || {
        let Some(parent) = parent.get() else { return };
        let ask = Closure::<dyn Fn(String)>::new(move |json| drop(settings.try_set(Some(json))));
        let point = Closure::<dyn Fn(JsValue)>::new(move |spans| {
            state.point_at(&serde_wasm_bindgen::from_value::<Vec<Span>>(spans).unwrap_or_default());
        });
        let choose = Closure::<dyn Fn(usize)>::new(move |step| state.choose(step));
        mount(id, &parent, ask.into_js_value(), point.into_js_value(), choose.into_js_value());
    });
    let is_coming =
        Memo::new(move |_| answer.is_pending() || state.compiled.is_pending() || !state.is_checked());
    let message = move || match answer.latest().as_ref().map(|answered| &answered.result) {
        Some(Ok(_)) => None,
        Some(Err(error)) => Some(view! { <div class="problems">{problem(error)}</div> }.into_any()),
        None => {
            let text = if is_coming.get() { "Working…" } else { "There is no kernel yet." };
            Some(view! { <p class="empty">{text}</p> }.into_any())
        }
    };
    view! {
        <div
            class="picture"
            class:blank=move || answer.output().is_none()
            aria-busy=move || is_coming.get().to_string()
            data-testid=id
        >
            <div class="picture-parts" node_ref=parent></div>
            {message}
        </div>
    }
    .into_any()
}
