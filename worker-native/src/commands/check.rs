//! `loopscope check`.

use clap::Args;
use loopscope_core::analysis::{Event, Judgement, Verdict, Witness};
use loopscope_core::{Diagnostic, Document, Span, StepInfo};
use serde_json::{Value, json};

use crate::job::Sizes;
use crate::options::SRC_HELP;
use crate::source::Source;
use crate::terminal::{Done, Exit, say, say_json, table};

#[derive(Args)]
pub struct Options {
    #[arg(help = SRC_HELP)]
    src: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(options: &Options) -> Done {
    let source = Source::read(&options.src)?;
    let document = Document::new(source.text());
    let (mut report, infos) = (document.check(), document.steps());
    if !report.diagnostics.iter().any(Diagnostic::is_error) {
        report.diagnostics.extend(document.last_step().err());
    }
    let (text, steps) = (source.text(), (1..).zip(infos.iter().zip(&report.steps)));
    if options.json {
        let steps: Vec<_> =
            steps.map(|(number, (info, judgement))| step(text, number, info, judgement)).collect();
        let diagnostics: Vec<_> = report.diagnostics.iter().map(|it| diagnostic(text, it)).collect();
        say_json(&json!({"steps": steps, "diagnostics": diagnostics}))?;
    } else {
        let rows: Vec<_> =
            steps.map(|(number, (info, judgement))| row(text, number, info, judgement)).collect();
        if !rows.is_empty() {
            let head = ["step", "line", "verdict", "call"].map(String::from).to_vec();
            say(&table(&[vec![head], rows].concat()))?;
        }
        report.diagnostics.iter().for_each(|diagnostic| source.show(diagnostic));
    }
    if report.diagnostics.iter().any(Diagnostic::is_error) { Err(Exit::Fault) } else { Ok(()) }
}

fn row(text: &str, number: usize, info: &StepInfo, judgement: &Judgement) -> Vec<String> {
    let verdict = format!("{}{}", judgement.verdict, if judgement.repaired { " (repaired)" } else { "" });
    let mut call = info.title.clone();
    if matches!(judgement.verdict, Verdict::Pending | Verdict::Unknown) {
        call += &format!(": {}", judgement.explanation);
    }
    vec![number.to_string(), info.span.line(text).to_string(), verdict, call]
}

// The JSON is spelt out here, so that a change to the compiler's own types cannot change the format.

fn step(text: &str, number: usize, info: &StepInfo, judgement: &Judgement) -> Value {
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
        let iteration = Sizes::from_iter(event.iteration.clone());
        json!({"line": line(text, event.span), "statement": event.statement, "iteration": iteration, "writes": event.writes})
    };
    let accesses: Vec<_> = [&witness.first].into_iter().chain(&witness.second).map(access).collect();
    let sizes = Sizes::from_iter(witness.sizes.clone());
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
