//! Verdicts on whole scripts. The oracle holds each of them against runs in the interpreter.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod growth;
mod halves;
mod hazards;
mod kernels;
mod layouts;
mod nests;
mod online;
mod oracle;
mod own_steps;
mod random_scripts;
mod rules;
mod scripts;
mod shortcuts;
mod teeth;

use std::fs;
use std::path::{Path, PathBuf};

use base::Diagnostic;
use check::{Report, Verdict};

use self::oracle::Oracle;
use crate::{Document, reference};

/// The script's report, once the oracle has found nothing false in it.
fn judged(source: &str) -> Report {
    let (document, mut oracle) = (Document::new(source), Oracle::new(0));
    let report = document.check();
    for (step, judgement) in report.steps.iter().enumerate() {
        if let Err(fault) = oracle.audit(document.version(step).unwrap(), judgement) {
            panic!(
                "step {step} is not `{}`: {fault}\n{}\n{source}",
                judgement.verdict, judgement.explanation
            );
        }
    }
    report
}

#[test]
fn every_example_of_the_reference_is_legal() {
    for entry in reference::entries() {
        let report = judged(&entry.example);
        let is_clean = report.steps.iter().all(|step| step.verdict != Verdict::Unknown)
            && !report.diagnostics.iter().any(Diagnostic::is_error);
        assert!(is_clean && !report.steps.is_empty(), "{}: {report:#?}", entry.name);
    }
}

#[test]
#[expect(clippy::disallowed_methods, reason = "the cases are files")]
fn every_case_is_judged_rightly() {
    let folders = |path: &Path| fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let cases: Vec<PathBuf> = folders(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases"))
        .flat_map(|group| folders(&group))
        .collect();
    assert!(!cases.is_empty());
    for case in cases {
        let source = fs::read_to_string(case.join("kernel.py")).unwrap();
        let expected = fs::read_to_string(case.join("verdict.json")).unwrap_or("{}".into());
        let expected: serde_json::Value = serde_json::from_str(&expected).unwrap();
        let report = judged(&source);
        let errors = report.diagnostics.iter().filter(|found| found.is_error());
        let lines: Vec<u64> = errors.map(|error| error.span.line(&source) as u64).collect();
        let is_right = match expected["line"].as_u64() {
            Some(line) => lines == [line],
            None => lines.len() == usize::from(expected["legal"] == false),
        };
        assert!(is_right, "{case:?}: {:#?}", report.diagnostics);
        let alarms = ["is never used", "is passed over", "has no effect", "did you mean"];
        let is_alarm = |message: &str| alarms.iter().any(|alarm| message.contains(alarm));
        assert!(!report.diagnostics.iter().any(|found| is_alarm(&found.message)), "{case:?}");
        assert!(report.steps.iter().all(|step| step.verdict != Verdict::Unknown), "{case:?}");
    }
}
