//! An output array of a run: its first values, and how it differs from the reference.

use leptos::prelude::*;
use loopscope_core::host::{OutputComparison, Worst};

use crate::widgets::{Tone, badge};

/// How many values stand in a row when the array's own rows are longer than `WIDEST`.
const ROW: usize = 4;
const WIDEST: usize = 8;

pub fn output(output: &OutputComparison) -> AnyView {
    let count = |tone, count: usize, what: &str| {
        (count > 0).then(|| badge(tone, format!("{count} of {} {what}", output.elements)))
    };
    let shape: Vec<String> = output.got.shape.iter().map(usize::to_string).collect();
    view! {
        <section class="output">
            <h4>
                <code><b>{output.got.name.clone()}</b> {format!("[{}] ", shape.join(", "))}</code>
                <span class="muted">{output.got.dtype.clone()} " "</span>
                {count(Tone::BAD, output.mismatched, "wrong")}
                {count(Tone::UNSURE, output.inconclusive, "inconclusive")}
            </h4>
            {output.worst.as_ref().filter(|_| output.mismatched + output.inconclusive > 0).map(worst)}
            <div class="values" tabindex="0">{values(output)}</div>
        </section>
    }
    .into_any()
}

fn worst(worst: &Worst) -> AnyView {
    let facts = [
        ("Worst element", Some(worst.element.clone())),
        ("Got", Some(worst.got.clone())),
        ("Expected", Some(worst.expected.clone())),
        ("Distance", worst.ulps.map(|ulps| format!("{ulps:.0} ULP"))),
        (
            "Rounding explains",
            Some(if worst.bound > 0.0 { format!("{:.1e}", worst.bound) } else { "none".into() }),
        ),
    ];
    let fact = |(name, value): (&'static str, Option<String>)| {
        value.map(|value| view! { <div><dt>{name}</dt> <dd>{value}</dd></div> })
    };
    view! { <dl class="facts">{facts.map(fact)}</dl> }.into_any()
}

/// In an array that mismatches, a value that differs has the expected one below it.
fn values(output: &OutputComparison) -> AnyView {
    let shape = &output.got.shape;
    let width = match shape.as_slice() {
        [_, .., columns @ 1..=WIDEST] => *columns,
        _ => ROW,
    };
    let cell = |index: usize, got: &String| {
        let expected =
            output.expected.get(index).filter(|&expected| output.mismatched > 0 && expected != got);
        view! {
            <td class:wrong=expected.is_some()>
                {got.clone()} {expected.map(|expected| view! { <small>{format!("≠ {expected}")}</small> })}
            </td>
        }
    };
    let row = |(row, values): (usize, &[String])| {
        let cells = values.iter().enumerate().map(|(column, got)| cell(row * width + column, got));
        view! { <tr><th scope="row">{subscript(row * width, shape)}</th> {cells.collect_view()}</tr> }
    };
    view! { <table><tbody>{output.got.values.chunks(width).enumerate().map(row).collect_view()}</tbody></table> }
        .into_any()
}

fn subscript(mut position: usize, shape: &[usize]) -> String {
    let mut indices = Vec::new();
    for &length in shape.iter().rev() {
        indices.insert(0, (position % length).to_string());
        position /= length;
    }
    format!("[{}]", indices.join(", "))
}
