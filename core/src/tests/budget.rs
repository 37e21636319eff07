//! Running out of budget at any point gives a refusal, and the same one whatever was asked first.

#![allow(clippy::unwrap_used)]

use base::{Cause, Diagnostic, budget};
use check::Verdict;
use ir::Target;

use crate::Document;
use crate::reference::entries;

const TARGETS: [Target; 3] = [Target::OpenCl, Target::C, Target::Wgsl];

/// The code for each target and for loopy.
fn texts(document: &Document) -> Vec<Result<String, Diagnostic>> {
    let Ok(last) = document.last_step() else { return vec![document.last_step().map(|_| String::new())] };
    let code = TARGETS.map(|target| document.generate(last, target).map(|code| code.text));
    code.into_iter().chain([document.export_for_loopy(last)]).collect()
}

#[test]
fn a_stage_that_runs_out_gives_a_refusal_and_never_a_wrong_answer() {
    let mut refusals = 0;
    for (number, function) in entries().iter().enumerate() {
        budget::allow(None);
        let document = Document::new(&function.example);
        let (whole, verdicts) = (texts(&document), document.check().steps);
        // The kernel is made on a whole budget too, so that the later stages are reached.
        for (work, is_made_first) in
            (4..15).map(|power| ((1 << power) + (number << power) as i64 / 128, power % 2 == 1))
        {
            budget::allow((!is_made_first).then_some(work));
            let document = Document::new(&function.example);
            if is_made_first && let Ok(last) = document.last_step() {
                document.scheduled(last).ok();
            }
            budget::allow(Some(work));
            for (text, whole) in texts(&document).iter().zip(&whole) {
                let is_refused =
                    text.as_ref().is_err_and(|it| it.cause == Cause::Limit && !it.span.is_none());
                assert!(is_refused || text == whole, "{} with {work}: {text:?}", function.name);
                refusals += usize::from(is_refused);
            }
            for (step, whole) in document.check().steps.iter().zip(&verdicts) {
                let is_claim = matches!(step.verdict, Verdict::Changes | Verdict::Preserves);
                assert!(
                    !is_claim || step.verdict == whole.verdict,
                    "{} with {work}: {step:?}",
                    function.name
                );
            }
        }
    }
    assert!(refusals > 500, "{refusals}");
}

#[test]
fn the_order_of_questions_changes_no_answer() {
    let script = "knl = lp.make_kernel('{[i, j]: 1 <= i, j < n}', 'a[i, j] = a[i - 1, j] + a[i, j - 1]')\n\
                  knl = lp.split_iname(knl, 'i', 4)\nknl = lp.split_iname(knl, 'j', 4, slabs=(1, 1))\n";
    for work in (0..40).map(|step| (200.0 * 1.2f64.powi(step)) as i64) {
        budget::allow(None);
        let (one, other) = (Document::new(script), Document::new(script));
        budget::allow(Some(work));
        let first = (one.check(), one.dependences(2), texts(&one));
        let (texts, dependences) = (texts(&other), other.dependences(2));
        assert_eq!(first, (other.check(), dependences, texts), "{work}");
    }
}

#[test]
fn a_step_of_the_large_benchmark_needs_under_half_its_share() {
    let script = include_str!("../../../bench/large.py").replace("for k in nests:", "for k in [49]:");
    budget::allow(Some(2_500_000));
    let verdicts: Vec<Verdict> =
        Document::new(&script).check().steps.iter().map(|step| step.verdict).collect();
    assert_eq!(verdicts, [Verdict::Defines, Verdict::Preserves, Verdict::Preserves]);
}
