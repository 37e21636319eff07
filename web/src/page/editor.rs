//! The script's pane, around the CodeMirror of `web/js/editor.ts`.

use leptos::html::Div;
use leptos::prelude::*;
use loopscope_core::{Diagnostic, Span};
use loopscope_web::jobs::Library;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::answer::Answer;
use crate::export::ExportButton;
use crate::from_c::FromCButton;
use crate::state::{Pointer, State};

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    #[derive(Clone)]
    type Editor;

    #[wasm_bindgen(constructor)]
    fn new(parent: &web_sys::Element, on_edit: JsValue, on_point: JsValue, on_choose: JsValue) -> Editor;
    #[wasm_bindgen(method, js_name = setText)]
    fn set_text(this: &Editor, text: &str);
    #[wasm_bindgen(method, js_name = setLibrary)]
    fn set_library(this: &Editor, library: JsValue);
    #[wasm_bindgen(method)]
    fn annotate(this: &Editor, source: &str, annotations: JsValue);
    #[wasm_bindgen(method)]
    fn link(this: &Editor, spans: JsValue);
    #[wasm_bindgen(method)]
    fn reveal(this: &Editor, span: JsValue);
}

#[derive(Serialize)]
struct Annotations<'a> {
    problems: Vec<Diagnostic>,
    passed_over: &'a [Span],
    steps: Vec<Span>,
    chosen: Option<usize>,
}

#[component]
pub fn EditorPane() -> impl IntoView {
    let state = State::get();
    let parent = NodeRef::<Div>::new();
    Effect::new(move |_| parent.get().map(|parent| connect(state, create(state, &parent))));
    view! {
        <section class="pane" aria-label="Script">
            <div class="bar">
                <h2>"Script"</h2>
                <span class="muted grow">"Python with loopy"</span>
                <FromCButton />
                <ExportButton />
            </div>
            <div class="editor" data-testid="editor" node_ref=parent></div>
        </section>
    }
}

fn create(state: State, parent: &web_sys::Element) -> Editor {
    let edit = Closure::<dyn Fn(String)>::new(move |text| {
        if state.source.with_untracked(|source| *source != text) {
            state.source.set(text);
        }
    });
    let point = Closure::<dyn Fn(JsValue)>::new(move |line| {
        state.pointer.set(serde_wasm_bindgen::from_value(line).map_or(Pointer::default(), Pointer::Line));
    });
    let choose = Closure::<dyn Fn(usize)>::new(move |step| state.choose(step));
    Editor::new(parent, edit.into_js_value(), point.into_js_value(), choose.into_js_value())
}

/// Keeps the editor in step with the state.
fn connect(state: State, editor: Editor) {
    let follow = |update: Box<dyn Fn(&Editor)>| {
        let editor = editor.clone();
        Effect::new(move || update(&editor));
    };
    let library = Answer::following(|| Some(Library));
    follow(Box::new(move |editor| editor.set_text(&state.source.get())));
    follow(Box::new(move |editor| annotate(state, editor)));
    follow(Box::new(move |editor| library.output().iter().for_each(|all| editor.set_library(js(&**all)))));
    follow(Box::new(move |editor| state.revealed.get().iter().for_each(|span| editor.reveal(js(span)))));
    follow(Box::new(move |editor| match state.pointer.get() {
        Pointer::Spans(spans) => editor.link(js(&spans)),
        Pointer::Line(_) => editor.link(js(&Vec::<Span>::new())),
    }));
}

fn annotate(state: State, editor: &Editor) {
    let Some(answered) = state.compiled.latest() else { return };
    let Ok(compiled) = &answered.result else { return };
    let annotations = Annotations {
        problems: state.problems.get(),
        passed_over: &compiled.passed_over,
        steps: compiled.steps.iter().map(|step| step.span).collect(),
        chosen: compiled.step,
    };
    editor.annotate(&answered.job.source, js(&annotations));
}

fn js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_throw()
}
