//! What `check --json`, `equiv --json` and the JavaScript API give. It is spelt out here, so that a change to the
//! compiler's own types cannot change the format.

use std::collections::BTreeMap;

use base::{Diagnostic, Span};
use check::{Counterexample, Divergence, Event, Judgement, Values, Witness};
use serde_json::{Value, json};

use super::{Compared, Document, Remark, SourceText, StepInfo};

impl Document {
    /// What [`Document::check`] gives.
    pub fn json(&self) -> Value {
        let (text, report) = (self.source(), self.check());
        let steps = (1..).zip(self.steps().into_iter().zip(&report.steps));
        let steps: Vec<_> =
            steps.map(|(number, (info, judgement))| step(text, number, &info, judgement)).collect();
        let diagnostics: Vec<_> = report.diagnostics.iter().map(|it| diagnostic(text, it)).collect();
        let printed =
            self.printed().into_iter().map(|it| json!({"line": it.span.line(text), "text": it.text}));
        json!({"steps": steps, "diagnostics": diagnostics, "printed": printed.collect::<Vec<_>>()})
    }
}

impl Compared {
    /// `sources` are those that were compared.
    pub fn json(&self, sources: &[SourceText; 2]) -> Value {
        let (texts, found) = (sources.each_ref().map(|it| it.text.as_str()), self.equivalence.as_ref());
        let remark = |remark: &Remark| {
            let mut json = diagnostic(remark.source.map_or("", |source| texts[source]), &remark.diagnostic);
            json["source"] = json!(remark.source.map(|source| source + 1));
            json
        };
        json!({
            "verdict": found.map(|it| it.verdict),
            "explanation": found.map(|it| &it.explanation),
            "witness": found.and_then(|it| it.witness.as_ref()).map(|it| counterexample(texts, it)),
            "agreed": found.iter().flat_map(|it| &it.agreed).map(values).collect::<Vec<_>>(),
            "diagnostics": self.remarks.iter().map(remark).collect::<Vec<_>>(),
        })
    }
}

fn step(text: &str, number: usize, info: &StepInfo, judgement: &Judgement) -> Value {
    json!({
        "step": number,
        "line": info.span.line(text),
        "function": info.function,
        "call": info.title,
        "verdict": judgement.verdict,
        "rounding": judgement.rounding,
        "repaired": judgement.repaired,
        "accepted": judgement.accepted,
        "inherits": judgement.inherits.map(|it| json!({"step": it.step + 1, "flaw": it.flaw})),
        "qualifier": judgement.qualifier(),
        "explanation": judgement.explanation,
        "witness": judgement.witness.as_ref().map(|it| witness(text, it)),
        "hint": judgement.advice(),
    })
}

fn witness(text: &str, witness: &Witness) -> Value {
    let access = |event: &Event| {
        let iteration = values(&event.iteration);
        json!({"line": line(text, event.span), "statement": event.statement, "iteration": iteration, "writes": event.writes})
    };
    let accesses: Vec<_> = [&witness.first].into_iter().chain(&witness.second).map(access).collect();
    json!({
        "kind": witness.fault,
        "sizes": values(&witness.sizes),
        "element": witness.element,
        "accesses": accesses,
        "inputs": BTreeMap::from_iter(witness.inputs.clone()),
        "divergence": witness.divergence.as_ref().map(|it| divergence([text; 2], it)),
    })
}

fn counterexample(texts: [&str; 2], found: &Counterexample) -> Value {
    let mut json = divergence(texts, &found.divergence);
    json["sizes"] = values(&found.sizes);
    json["inputs"] = json!(BTreeMap::from_iter(found.inputs.clone()));
    json
}

fn divergence(texts: [&str; 2], Divergence { element, sides }: &Divergence) -> Value {
    json!({
        "element": element,
        "formulas": sides.each_ref().map(|it| &it.formula),
        "values": sides.each_ref().map(|it| &it.value),
        "lines": ([0, 1].map(|side| line(texts[side], sides[side].span))),
    })
}

fn values(values: &Values) -> Value {
    json!(BTreeMap::from_iter(values.clone()))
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
