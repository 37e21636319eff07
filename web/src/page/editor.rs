//! The CodeMirror of `web/js/editor.ts`, and the script's pane around one.

use leptos::html::Div;
use leptos::prelude::*;
use loopscope_core::{Diagnostic, Span};
use loopscope_web::jobs::Library;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::answer::Answer;
use crate::arrivals::open_pasted;
use crate::export::ExportButton;
use crate::foreign::ForeignButton;
use crate::session::Session;
use crate::state::{Pointer, State};
use crate::widgets::{Icon, button};

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    #[derive(Clone)]
    pub type Editor;

    #[wasm_bindgen(constructor)]
    fn new(
        parent: &web_sys::Element,
        label: &str,
        on_edit: JsValue,
        on_history: JsValue,
        on_point: JsValue,
        on_choose: JsValue,
    ) -> Editor;
    #[wasm_bindgen(static_method_of = Editor)]
    fn undo();
    #[wasm_bindgen(static_method_of = Editor)]
    fn redo();
    #[wasm_bindgen(method)]
    pub fn show(this: &Editor, turn: u32, id: &str, text: &str, language: Option<&str>);
    #[wasm_bindgen(method, js_name = offerPastes)]
    fn offer_pastes(this: &Editor, take: JsValue);
    #[wasm_bindgen(static_method_of = Editor, js_name = setLibrary)]
    fn set_library(library: JsValue);
    #[wasm_bindgen(method)]
    fn annotate(this: &Editor, source: &str, annotations: JsValue);
    #[wasm_bindgen(method)]
    fn link(this: &Editor, spans: JsValue);
    #[wasm_bindgen(method)]
    fn reveal(this: &Editor, span: JsValue);
}

#[derive(Default, Serialize)]
pub struct Annotations<'a> {
    pub problems: Vec<Diagnostic>,
    pub passed_over: &'a [Span],
    pub steps: Vec<Span>,
    pub chosen: Option<usize>,
    /// The statement at which the text parts from the one that it is compared with.
    pub parting: Option<Span>,
}

/// The undo history of the editor that was last in use, for buttons outside it.
#[derive(Clone, Copy, Default)]
pub struct UndoHistory {
    can_undo: RwSignal<bool>,
    can_redo: RwSignal<bool>,
}

#[component]
pub fn HistoryButtons() -> impl IntoView {
    let UndoHistory { can_undo, can_redo } = expect_context();
    let button = move |icon: Icon, label: &'static str, keys: &str, can: RwSignal<bool>, go: fn()| {
        view! {
            <button
                class="button small quiet"
                aria-label=label
                title=format!("{label} ({keys})")
                disabled=move || !can.get()
                on:click=move |_| go()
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
    let (state, session, parent) = (State::get(), Session::get(), NodeRef::<Div>::new());
    let edit = move |text| state.source.set(text);
    Effect::new(move |_| {
        parent
            .get()
            .map(|parent| connect(state, session, Editor::create(&parent, "Script", state.revealed, edit)))
    });
    view! {
        <section class="pane" aria-label="Script">
            <div class="bar script-bar">
                <h2>"Script"</h2>
                <span class="muted grow">"Python with loopy"</span>
                <StartAgainButton />
                <ForeignButton />
                <ExportButton />
            </div>
            <div class="editor" data-testid="editor" node_ref=parent></div>
        </section>
    }
}

#[component]
pub fn StartAgainButton() -> impl IntoView {
    let session = Session::get();
    let can_start_again = Memo::new(move |_| session.can_start_again());
    let again =
        move || button("small quiet again", Some(Icon::AGAIN), "Start again", move || session.start_again());
    move || can_start_again.get().then(again)
}

impl Editor {
    /// `edit` gets each text that the user makes. Setting `revealed` selects a span.
    pub fn create(
        parent: &web_sys::Element,
        label: &str,
        revealed: RwSignal<Option<Span>>,
        edit: impl Fn(String) + 'static,
    ) -> Self {
        let (state, session, history) = (State::get(), Session::get(), expect_context::<UndoHistory>());
        let edit = Closure::<dyn Fn(String, bool)>::new(move |text, is_whole| match is_whole {
            true => untrack(|| session.replace_text(|| edit(text))),
            false => edit(text),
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
            label,
            edit.into_js_value(),
            depths.into_js_value(),
            point.into_js_value(),
            choose.into_js_value(),
        );
        editor.follow(move |editor| revealed.get().iter().for_each(|span| editor.reveal(js(span))));
        editor
    }

    /// Calls `update` again whenever a signal that it reads has changed.
    pub fn follow(&self, update: impl Fn(&Editor) + 'static) {
        let (editor, update) = (self.clone(), Box::new(update) as Box<dyn Fn(&Editor)>);
        Effect::new(move || update(&editor));
    }

    /// They are dropped unless the editor holds `source`.
    pub fn mark(&self, source: &str, annotations: &Annotations) {
        self.annotate(source, js(annotations));
    }
}

/// Keeps the script's editor in step with the state.
fn connect(state: State, session: Session, editor: Editor) {
    let take = Closure::<dyn Fn(String) -> bool>::new(move |text| open_pasted(session, text));
    editor.offer_pastes(take.into_js_value());
    let library = Answer::following(|| Some(Library));
    Effect::new(move || library.output().iter().for_each(|all| Editor::set_library(js(&**all))));
    editor.follow(move |editor| {
        if !state.is_comparing.get() {
            let (turn, id) = session.document();
            editor.show(turn, &id, &state.source.get(), None);
        }
    });
    editor.follow(move |editor| annotate(state, editor));
    editor.follow(move |editor| match state.pointer.get() {
        Pointer::Spans(spans) => editor.link(js(&spans)),
        Pointer::Line(_) => editor.link(js(&Vec::<Span>::new())),
    });
}

fn annotate(state: State, editor: &Editor) {
    let Some(answered) = state.compiled.latest() else { return };
    let Ok(compiled) = &answered.result else { return };
    let annotations = Annotations {
        problems: state.problems.get(),
        passed_over: &compiled.passed_over,
        steps: compiled.steps.iter().map(|step| step.span).collect(),
        chosen: compiled.step,
        parting: None,
    };
    editor.mark(&answered.job.source, &annotations);
}

fn js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_throw()
}
