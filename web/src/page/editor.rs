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
use crate::session::Session;
use crate::state::{Pointer, State};
use crate::widgets::{Icon, button};

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    #[derive(Clone)]
    type Editor;

    #[wasm_bindgen(constructor)]
    fn new(
        parent: &web_sys::Element,
        on_edit: JsValue,
        on_history: JsValue,
        on_point: JsValue,
        on_choose: JsValue,
    ) -> Editor;
    #[wasm_bindgen(method)]
    fn show(this: &Editor, turn: u32, id: &str, text: &str);
    #[wasm_bindgen(method)]
    fn undo(this: &Editor);
    #[wasm_bindgen(method)]
    fn redo(this: &Editor);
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

/// The open document's undo history, for buttons outside the editor.
#[derive(Clone, Copy, Default)]
pub struct UndoHistory {
    can_undo: RwSignal<bool>,
    can_redo: RwSignal<bool>,
    editor: StoredValue<Option<Editor>, LocalStorage>,
}

#[component]
pub fn HistoryButtons() -> impl IntoView {
    let UndoHistory { can_undo, can_redo, editor } = expect_context();
    let button = move |icon: Icon, label: &'static str, keys: &str, can: RwSignal<bool>, go: fn(&Editor)| {
        view! {
            <button
                class="button small quiet"
                aria-label=label
                title=format!("{label} ({keys})")
                disabled=move || !can.get()
                on:click=move |_| editor.get_value().iter().for_each(go)
            >
                {icon.view()}
            </button>
        }
    };
    (
        button(Icon::UNDO, "Undo", "Ctrl+Z", can_undo, Editor::undo),
        button(Icon::REDO, "Redo", "Ctrl+Shift+Z", can_redo, Editor::redo),
    )
}

#[component]
pub fn EditorPane() -> impl IntoView {
    let (state, session, history) = (State::get(), Session::get(), expect_context::<UndoHistory>());
    let parent = NodeRef::<Div>::new();
    Effect::new(move |_| {
        parent.get().map(|parent| connect(state, session, create(state, session, history, &parent)))
    });
    let can_start_again = Memo::new(move |_| session.can_start_again());
    let start_again =
        move || button("small quiet again", Some(Icon::AGAIN), "Start again", move || session.start_again());
    view! {
        <section class="pane" aria-label="Script">
            <div class="bar script-bar">
                <h2>"Script"</h2>
                <span class="muted grow">"Python with loopy"</span>
                {move || can_start_again.get().then(start_again)}
                <FromCButton />
                <ExportButton />
            </div>
            <div class="editor" data-testid="editor" node_ref=parent></div>
        </section>
    }
}

fn create(state: State, session: Session, history: UndoHistory, parent: &web_sys::Element) -> Editor {
    let edit = Closure::<dyn Fn(String, bool)>::new(move |text, is_whole| match is_whole {
        _ if *state.source.read_untracked() == text => {}
        true => untrack(|| session.replace_script(text)),
        false => state.source.set(text),
    });
    let depths = Closure::<dyn Fn(bool, bool)>::new(move |can_undo, can_redo| {
        history.can_undo.set(can_undo);
        history.can_redo.set(can_redo);
    });
    let point = Closure::<dyn Fn(JsValue)>::new(move |line| {
        state.pointer.set(serde_wasm_bindgen::from_value(line).map_or(Pointer::default(), Pointer::Line));
    });
    let choose = Closure::<dyn Fn(usize)>::new(move |step| state.choose(step));
    let editor = Editor::new(
        parent,
        edit.into_js_value(),
        depths.into_js_value(),
        point.into_js_value(),
        choose.into_js_value(),
    );
    history.editor.set_value(Some(editor.clone()));
    editor
}

/// Keeps the editor in step with the state.
fn connect(state: State, session: Session, editor: Editor) {
    let follow = |update: Box<dyn Fn(&Editor)>| {
        let editor = editor.clone();
        Effect::new(move || update(&editor));
    };
    let library = Answer::following(|| Some(Library));
    follow(Box::new(move |editor| {
        let (turn, id) = session.document();
        editor.show(turn, &id, &state.source.get());
    }));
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
