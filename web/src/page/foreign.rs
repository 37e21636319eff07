//! The dialog that opens C or Fortran as it is, or translated.

use leptos::html::Textarea;
use leptos::prelude::*;
use loopscope_core::{Diagnostic, SourceText};
use loopscope_web::jobs::Translate;
use web_sys::HtmlInputElement;

use crate::answer::Answer;
use crate::arrivals::open_files;
use crate::session::{Session, stored_in_tab};
use crate::state::State;
use crate::widgets::{CopyButton, Dialog, Icon, Tone, button, callout, prose};

const SAMPLE: &str = "\
for (int i = 1; i < n; i++)
  for (int j = 1; j < n; j++)
    a[i][j] = a[i - 1][j] + a[i][j - 1];
";

#[component]
pub fn ForeignButton() -> impl IntoView {
    let (open, code) = (RwSignal::new(false), stored_in_tab("c", SAMPLE));
    view! {
        {button("small quiet", Some(Icon::BRACES), "C or Fortran", move || open.set(true))}
        <Dialog title="Start from C or Fortran" open>{form(open, code)}</Dialog>
    }
}

fn form(open: RwSignal<bool>, code: RwSignal<String>) -> AnyView {
    let (state, session, field) = (State::get(), Session::get(), NodeRef::<Textarea>::new());
    let source = move || SourceText::foreign(code.get());
    let script = Answer::following(move || Some(Translate(source())));
    // The sample is selected, so that a paste replaces it.
    Effect::new(move |_| {
        field.get().map(|field| request_animation_frame(move || select(&field, 0, u32::MAX)))
    });
    let outcome = move || {
        script.latest().map(|answered| match &answered.result {
            Ok(text) => view! { <pre tabindex="0">{String::clone(text)}</pre> }.into_any(),
            Err(error) => refusal(&answered.job.0.text, error, field),
        })
    };
    let text = Signal::derive(move || script.output().map(|text| String::clone(&text)).unwrap_or_default());
    let start = move |script: String| {
        session.open_draft(&script);
        open.set(false);
    };
    let choose = move |event| {
        let field = event_target::<HtmlInputElement>(&event);
        open_files(state, session, (0..).map_while(|index| field.files()?.get(index)).collect(), None);
        open.set(false);
    };
    view! {
        <div class="foreign">
            <label for="c-code" class="muted">
                "Paste a whole file, a function or bare loops. Below is the same in loopy's language."
            </label>
            <textarea
                id="c-code"
                class="mono"
                rows="8"
                wrap="off"
                spellcheck="false"
                node_ref=field
                prop:value=move || code.get()
                on:input=move |event| code.set(event_target_value(&event))
            ></textarea>
            <div data-testid="translation" class:stale=move || script.is_pending()>{outcome}</div>
            <div class="buttons">
                <button class="button primary" title="Code and verdicts will point at your own lines" on:click=move |_| start(source().script())>
                    "Open the source"
                </button>
                <button class="button" disabled=move || script.is_pending() || text.read().is_empty() on:click=move |_| start(text.get())>
                    "Open the translation"
                </button>
                {move || script.output().map(|_| view! { <CopyButton text /> })}
                <label class="button small quiet" title="A source with its headers. You can also drop them anywhere on the page">
                    {Icon::FOLDER.view()} "Open files"
                    <input class="visually-hidden" type="file" multiple on:change=choose />
                </label>
            </div>
        </div>
    }
    .into_any()
}

/// The error, with the lines of the source that it is about.
fn refusal(code: &str, error: &Diagnostic, field: NodeRef<Textarea>) -> AnyView {
    let lines = error.span.whole_lines(code);
    let [start, end] =
        [error.span.start, error.span.end].map(|offset| code.floor_char_boundary(offset as usize));
    let [from, to] = [start, end].map(|offset| code[..offset].encode_utf16().count() as u32);
    let show = move |_| field.get().iter().for_each(|field| select(field, from, to));
    let parts = [lines.start..start, start..end, end..lines.end].map(|part| code[part].to_owned());
    let [before, fault, after] = parts;
    let is_placed = !error.span.is_none();
    let line = format!("Line {}", error.span.line(code));
    let content = view! {
        <p>{is_placed.then(|| view! { <button class="place" on:click=show>{line}</button> })} {prose(&error.message)}</p>
        {is_placed.then(|| view! { <pre>{before}<mark>{fault}</mark>{after}</pre> })}
        {error.hint.as_deref().map(|hint| view! { <p class="hint">"Hint: " {prose(hint)}</p> })}
    };
    callout(Tone::BAD, content)
}

fn select(field: &web_sys::HtmlTextAreaElement, from: u32, to: u32) {
    field.focus().ok();
    field.set_selection_range(from, to).ok();
}
