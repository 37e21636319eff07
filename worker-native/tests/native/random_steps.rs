//! Random transformations of random kernels. Wherever `check` finds no fault, the transformed kernel must
//! compute what its baseline does, on every back end. `SEED` and `CASES` set the first seed and the count.

use base::random::Random;
use loopscope::backend::{Backend, Runner};
use loopscope_core::check::Verdict;
use loopscope_core::host::{Executor, Outcome, Request, Run};
use loopscope_core::{Cause, Diagnostic, Document};

use crate::has;
use crate::targets::scripts::random_script;

const CASES: u64 = 16;
/// The values of `n` and `m`. The first divide no tile evenly.
const SIZES: [(f64, f64); 4] = [(13.0, 7.0), (1.0, 1.0), (0.0, 5.0), (5.0, 0.0)];
/// The back ends that need a compiler take turns, with one script in this many.
const TURNS: u64 = 16;

#[test]
fn checked_steps_keep_the_result() {
    let open = |backend| has(backend).then(|| Runner::open(backend, None, false).unwrap());
    let quick = [Backend::Interp, Backend::Wasm].map(open);
    let slow = [Backend::C, Backend::Opencl, Backend::Wgpu].map(open);
    let (mut made, mut compared, mut failures) = (0, 0, Vec::new());
    for mut random in Random::cases(CASES) {
        let script = random_script(&mut random);
        let runners = quick.iter().chain(slow.get((random.seed % TURNS) as usize)).flatten();
        made += 1;
        match judge(&script, &runners.collect::<Vec<_>>()) {
            Ok(is_legal) => compared += usize::from(is_legal),
            Err(error) => failures.push(format!("SEED={}: {}\n{script}", random.seed, error.message)),
        }
    }
    assert!(failures.is_empty(), "{} of {made} fail:\n\n{}", failures.len(), failures.join("\n"));
    assert!(2 * compared >= made - 1, "only {compared} of {made} scripts were legal");
}

/// Whether the script passes `check`, and so was run.
fn judge(script: &str, runners: &[&Runner]) -> Result<bool, Diagnostic> {
    let report = Document::new(script).check();
    if let Some(fault) = report.diagnostics.iter().find(|error| error.cause == Cause::Internal) {
        return Err(fault.clone());
    }
    let is_unknown = report.steps.iter().any(|step| step.verdict == Verdict::Unknown);
    if is_unknown || report.diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(false);
    }
    for (n, m) in SIZES {
        let request = Request { params: [("n".to_owned(), n), ("m".to_owned(), m)].into(), seed: 1 };
        let run = Run::new(&Document::new(script), None, &request, Default::default())?;
        for runner in runners {
            let outputs = match runner.execute(&run) {
                Err(error) if error.cause == Cause::Target => continue,
                executed => executed?.outputs,
            };
            let comparison = run.reference(runner.target())?.compare(&outputs);
            if comparison.outcome != Outcome::Match && comparison.outputs.iter().any(|it| it.elements > 0) {
                let message = format!("{} with n = {n}, m = {m}: {}", runner.name(), comparison.summary);
                return Err(Diagnostic::error(Default::default(), message));
            }
        }
    }
    Ok(true)
}
