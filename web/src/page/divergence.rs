//! An element that two kernels leave with different values: the formula and the value that each has for it.

use std::fmt::Display;

use leptos::prelude::*;
use loopscope_core::Span;
use loopscope_core::check::{Derivation, Divergence};

use crate::widgets::prose;

/// `place` gives the way to a span of the first kernel or of the second.
pub fn divergence(
    found @ Divergence { element, sides }: &Divergence,
    names: [&'static str; 2],
    place: &dyn Fn(usize, Span) -> Option<AnyView>,
) -> AnyView {
    let side = |at: usize| {
        let Derivation { formula, value, span } = &sides[at];
        let [same, own, rest] = parts(formula, &sides[1 - at].formula).map(str::to_owned);
        let told = match found.is_fault() {
            true => view! { <dd><b>{value.clone()}</b> ": " {prose(formula)}</dd> }.into_any(),
            false => view! {
                <dd class="mono">
                    <span class="muted">{format!("{element} = ")}</span> {same} <mark>{own}</mark> {rest}
                    <span class="muted">" = "</span> <b>{value.clone()}</b>
                </dd>
            }
            .into_any(),
        };
        let untouched = (span.is_none() && !found.is_fault())
            .then(|| view! { <span class="muted">"leaves it as it was"</span> });
        view! { <div><dt>{names[at]} {place(at, *span)} {untouched}</dt> {told}</div> }
    };
    view! { <dl class="divergence" data-testid="divergence">{side(0)} {side(1)}</dl> }.into_any()
}

/// The elements of the inputs that the values follow from.
pub fn inputs(inputs: &[(String, String)]) -> Option<AnyView> {
    fact("Inputs: ", listed(inputs))
}

/// A line that is left out if it has no value to give.
pub fn fact(name: &'static str, value: String) -> Option<AnyView> {
    (!value.is_empty()).then(|| view! { <p class="muted">{name} <code>{value}</code></p> }.into_any())
}

/// `n = 3, m = 2`.
pub fn listed(values: &[(String, impl Display)]) -> String {
    Vec::from_iter(values.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}

/// What `formula` shares with `other` at its start, what is its own, and what they share at the end. No name,
/// number or element is cut.
fn parts<'a>(formula: &'a str, other: &str) -> [&'a str; 3] {
    let [own, theirs] = [formula, other].map(words);
    let head = own.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let tail = own[head..].iter().rev().zip(theirs[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let [start, end] = [head, own.len() - tail].map(|count| own[..count].concat().len());
    let end = start + formula[start..end].trim_end().len();
    [&formula[..start], &formula[start..end], &formula[end..]]
}

/// Each with the character that ends it.
fn words(formula: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_end = |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth == 0 && " ()*".contains(character)
    };
    formula.split_inclusive(is_end).collect()
}
