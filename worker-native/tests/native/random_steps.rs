//! Random transformations of random kernels. Up to the first fault that `check` finds, the transformed kernel must
//! compute what its baseline does in the interpreter, on every back end. `SEED` and `CASES` set the first seed and the
//! count.

use base::random::Random;
use loopscope::backend::{Backend, Runner};
use loopscope_core::check::Verdict;
use loopscope_core::host::{Executor, Outcome, Request, Run};
use loopscope_core::{Cause, Diagnostic, Document, Target};
use random_scripts::random_script;

use crate::{announce, has};

/// Values for a kernel's first size and for its others. The first pair divides no tile evenly.
const SIZES: [(f64, f64); 4] = [(13.0, 7.0), (1.0, 1.0), (0.0, 5.0), (5.0, 0.0)];

#[test]
fn checked_steps_keep_the_result_in_webassembly() {
    run_scripts(Backend::Wasm, 0, 60);
}

#[test]
fn checked_steps_keep_the_result_in_c() {
    run_scripts(Backend::C, 1, 24);
}

#[test]
fn checked_steps_keep_the_result_in_opencl() {
    run_scripts(Backend::Opencl, 2, 16);
}

#[test]
fn checked_steps_keep_the_result_in_wgpu() {
    run_scripts(Backend::Wgpu, 3, 36);
}

/// Each back end has a `series` of scripts of its own.
fn run_scripts(backend: Backend, series: u64, count: u64) {
    if !has(backend) {
        return;
    }
    let runner = Runner::open(backend, None, false).unwrap();
    let (mut made, mut matched, mut failures) = (0, 0, Vec::new());
    for Random { seed, .. } in Random::cases(count) {
        let script = random_script(&mut Random::new(4 * seed + series));
        // Each size is compiled anew, so the back ends that need a compiler take one more than the first in turn.
        let sizes =
            if backend == Backend::Wasm { &SIZES[..] } else { &[SIZES[0], SIZES[1 + seed as usize % 3]] };
        made += 1;
        match compare(&script, &runner, sizes) {
            Ok(is_matched) => matched += usize::from(is_matched),
            Err(error) => failures.push(format!("SEED={seed}: {}\n{script}", error.message)),
        }
    }
    announce(&format!("{matched} of {made} random scripts ran on {backend} and matched"));
    assert!(failures.is_empty(), "{} of {made} fail:\n\n{}", failures.len(), failures.join("\n"));
    assert!(3 * matched >= made - 1, "too few scripts could be run");
}

/// Whether some run matched. A target may lack a type, and a kernel may have no result on the seeded inputs.
fn compare(script: &str, runner: &Runner, sizes: &[(f64, f64)]) -> Result<bool, Diagnostic> {
    let (document, mut is_matched) = (Document::new(script), false);
    let Some(step) = last_sound_step(&document)? else { return Ok(false) };
    for &sizes in sizes {
        let Some(run) = at_sizes(&document, step, sizes)? else { continue };
        let Some(reference) = unless_refused(run.reference(runner.target()))? else { continue };
        let outputs = match runner.execute(&run) {
            Err(error) if error.cause == Cause::Target => continue,
            executed => executed?.outputs,
        };
        let comparison = reference.compare(&outputs);
        if comparison.outcome == Outcome::Mismatch {
            let message = format!("step {step} at {:?}: {}", run.sizes(), comparison.summary);
            return Err(Diagnostic::error(Default::default(), message));
        }
        is_matched |= comparison.outcome == Outcome::Match;
    }
    Ok(is_matched)
}

/// The latest step that has code, and is said to compute what its baseline does.
fn last_sound_step(document: &Document) -> Result<Option<usize>, Diagnostic> {
    for (step, judgement) in document.verdicts().steps.iter().enumerate().rev() {
        let is_sound = matches!(judgement.verdict, Verdict::Preserves | Verdict::Defines)
            && judgement.inherits.is_none();
        if is_sound && unless_refused(document.generate(step, Target::C))?.is_some() {
            return Ok(Some(step));
        }
    }
    Ok(None)
}

/// `None` if the assumptions forbid these sizes, or the kernel is proved to leave an array.
fn at_sizes(
    document: &Document,
    step: usize,
    (first, others): (f64, f64),
) -> Result<Option<Run>, Diagnostic> {
    let run = |request: &Request| unless_refused(Run::new(document, Some(step), request, Default::default()));
    let Some(free) = run(&Request::default())? else { return Ok(None) };
    let value = |(rank, name): (usize, String)| (name, if rank == 0 { first } else { others });
    run(&Request { params: free.sizes().keys().cloned().enumerate().map(value).collect(), seed: 1 })
}

/// Only an internal error is the compiler's fault.
pub fn unless_refused<T>(result: Result<T, Diagnostic>) -> Result<Option<T>, Diagnostic> {
    match result {
        Err(error) if error.cause != Cause::Internal => Ok(None),
        result => result.map(Some),
    }
}
