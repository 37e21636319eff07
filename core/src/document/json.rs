//! A report as `check --json` and the JavaScript API give it. It is spelt out here, so that a change to the
//! compiler's own types cannot change the format.

use std::collections::BTreeMap;

use base::{Diagnostic, Span};
use check::{Event, Judgement, Witness};
use serde_json::{Value, json};

use super::{Document, StepInfo};

impl Document {
    /// What [`Document::check`] gives.
    pub fn json(&self) -> Value {
        let (text, report) = (self.source(), self.check());
        let steps = (1..).zip(self.steps().into_iter().zip(&report.steps));
        let steps: Vec<_> =
            steps.map(|(number, (info, judgement))| step(text, number, &info, judgement)).collect();
        let diagnostics: Vec<_> = report.diagnostics.iter().map(|it| diagnostic(text, it)).collect();
        json!({"steps": steps, "diagnostics": diagnostics})
    }
}

fn step(text: &str, number: usize, info: &StepInfo, judgement: &Judgement<String>) -> Value {
    json!({
        "step": number,
        "line": info.span.line(text),
        "function": info.function,
        "call": info.title,
        "verdict": judgement.verdict,
        "repaired": judgement.repaired,
        "explanation": judgement.explanation,
        "witness": judgement.witness.as_ref().map(|it| witness(text, it)),
        "hint": judgement.hint.as_ref().map(|hint| &hint.text),
    })
}

fn witness(text: &str, witness: &Witness) -> Value {
    let access = |event: &Event| {
        let iteration = BTreeMap::from_iter(event.iteration.clone());
        json!({"line": line(text, event.span), "statement": event.statement, "iteration": iteration, "writes": event.writes})
    };
    let accesses: Vec<_> = [&witness.first].into_iter().chain(&witness.second).map(access).collect();
    let sizes = BTreeMap::from_iter(witness.sizes.clone());
    json!({"kind": witness.fault, "sizes": sizes, "element": witness.element, "accesses": accesses})
}

fn diagnostic(text: &str, diagnostic: &Diagnostic) -> Value {
    let related = diagnostic.related.iter();
    let related = related.map(|label| json!({"line": line(text, label.span), "message": label.message}));
    let before = text.get(..diagnostic.span.start as usize).filter(|_| !diagnostic.span.is_none());
    json!({
        "severity": diagnostic.severity,
        "line": line(text, diagnostic.span),
        "column": before.map(|before| 1 + before.chars().rev().take_while(|&it| it != '\n').count()),
        "message": diagnostic.message,
        "hint": diagnostic.hint,
        "cause": diagnostic.cause,
        "related": related.collect::<Vec<_>>(),
    })
}

fn line(text: &str, span: Span) -> Option<usize> {
    (!span.is_none()).then(|| span.line(text))
}
