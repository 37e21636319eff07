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
    placed_problem(diagnostic, &script_place, actions)
}

/// `place` gives the way to a span.
pub fn placed_problem(
    diagnostic: &Diagnostic,
    place: &dyn Fn(Span) -> Option<AnyView>,
    actions: AnyView,
) -> AnyView {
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

/// A span of the script as a line number, which selects it in the editor and lights it while it is pointed at.
pub fn script_place(span: Span) -> Option<AnyView> {
    let state = State::get();
    let button = state.source.with_untracked(|source| place(source, span, state.revealed))?;
    let lit = view! {
        <span on:mouseenter=move |_| state.point_at(&[span]) on:mouseleave=move |_| state.point_at(&[])>{button}</span>
    };
    Some(lit.into_any())
}

/// A span of `source` as a line number, which has it `revealed`.
pub fn place(source: &str, span: Span, revealed: RwSignal<Option<Span>>) -> Option<AnyView> {
    let line = format!("Line {}", span.line(source));
    let button = view! { <button class="place" on:click=move |_| revealed.set(Some(span))>{line}</button> };
    (!span.is_none()).then(|| button.into_any())
}
