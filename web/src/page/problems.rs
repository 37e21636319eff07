//! Errors, warnings and notes, each with a way to its place in the script.

use leptos::prelude::*;
use loopscope_core::{Diagnostic, Severity, Span};

use crate::state::State;
use crate::widgets::{Tone, callout, prose};

pub fn problem(diagnostic: &Diagnostic) -> AnyView {
    problem_with(diagnostic, ().into_any())
}

/// `actions` stand below the message.
pub fn problem_with(diagnostic: &Diagnostic, actions: AnyView) -> AnyView {
    let (tone, severity) = match diagnostic.severity {
        Severity::Error => (Tone::BAD, "Error: "),
        Severity::Warning => (Tone::WARNING, "Warning: "),
        Severity::Note => (Tone::INFO, "Note: "),
    };
    let related =
        diagnostic.related.iter().map(|label| view! { <p>{place(label.span)} {prose(&label.message)}</p> });
    let content = view! {
        <p><span class="visually-hidden">{severity}</span> {place(diagnostic.span)} {prose(&diagnostic.message)}</p>
        {related.collect_view()}
        {diagnostic.hint.as_deref().map(|hint| view! { <p class="hint">"Hint: " {prose(hint)}</p> })}
        {actions}
    };
    callout(tone, content)
}

/// A line number that selects the span in the editor.
fn place(span: Span) -> Option<AnyView> {
    let state = State::get();
    let line = state.source.with_untracked(|source| span.line(source));
    let button = view! {
        <button
            class="place"
            on:click=move |_| state.revealed.set(Some(span))
            on:mouseenter=move |_| state.point_at(&[span])
            on:mouseleave=move |_| state.point_at(&[])
        >
            {format!("Line {line}")}
        </button>
    };
    (!span.is_none()).then(|| button.into_any())
}
