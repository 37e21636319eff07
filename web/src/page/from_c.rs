//! The dialog that turns a loop nest in C into a script.

use leptos::html::Textarea;
use leptos::prelude::*;
use loopscope_core::Diagnostic;
use loopscope_web::jobs::FromC;

use crate::answer::Answer;
use crate::session::{Session, stored_in_tab};
use crate::widgets::{CopyButton, Dialog, Icon, Tone, button, callout, prose};

const SAMPLE: &str = "\
for (int i = 1; i < n; i++)
  for (int j = 1; j < n; j++)
    a[i][j] = a[i - 1][j] + a[i][j - 1];
";

#[component]
pub fn FromCButton() -> impl IntoView {
    let (open, code) = (RwSignal::new(false), stored_in_tab("c", SAMPLE));
    view! {
        {button("small quiet", Some(Icon::BRACES), "Start from C", move || open.set(true))}
        <Dialog title="Start from C" open>{form(open, code)}</Dialog>
    }
}

fn form(open: RwSignal<bool>, code: RwSignal<String>) -> AnyView {
    let (session, field) = (Session::get(), NodeRef::<Textarea>::new());
    let script = Answer::following(move || Some(FromC(code.get())));
    // The sample is selected, so that a paste replaces it.
    Effect::new(move |_| {
        field.get().map(|field| request_animation_frame(move || select(&field, 0, u32::MAX)))
    });
    let outcome = move || {
        script.latest().map(|answered| match &answered.result {
            Ok(text) => view! { <pre tabindex="0">{String::clone(text)}</pre> }.into_any(),
            Err(error) => refusal(&answered.job.0, error, field),
        })
    };
    let text = Signal::derive(move || script.output().map(|text| String::clone(&text)).unwrap_or_default());
    let start = move |_| {
        session.open_draft(&text.get());
        open.set(false);
    };
    view! {
        <div class="from-c">
            <label for="c-code" class="muted">
                "Paste a loop nest or a function whose bounds and subscripts are affine. The script keeps its order."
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
            <div data-testid="from-c" class:stale=move || script.is_pending()>{outcome}</div>
            <div class="buttons">
                <button class="button primary" disabled=move || script.is_pending() || text.read().is_empty() on:click=start>
                    "Open the script"
                </button>
                {move || script.output().map(|_| view! { <CopyButton text /> })}
            </div>
        </div>
    }
    .into_any()
}

/// The error, with the lines of C that it is about.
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
