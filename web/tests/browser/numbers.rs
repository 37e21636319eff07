//! The browser computes what the reference does: each math function over its domain, random expressions,
//! and the scripts of `tests/targets`.

#[path = "../../../tests/numbers/scripts.rs"]
mod scripts;

use gpu::Gpu;
use include_dir::{Dir, include_dir};
use loopscope_core::Document;
use loopscope_core::Target;
use loopscope_core::host::{Arrays, Executor, Outcome, Request, Run};
use loopscope_web::jobs::Result;
use loopscope_web::runner::{Choice, Runner};
use scripts::{NARROW, WIDE};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::{fault, names_other_widths, on_webgpu};

static TARGETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../tests/targets");

#[wasm_bindgen_test]
async fn math_functions_agree_over_their_domains() {
    agree(&scripts::sweeps(NARROW), &scripts::sweeps(WIDE)).await;
}

#[wasm_bindgen_test]
async fn random_expressions_agree() {
    let of = |types| (0..3).map(|seed| scripts::random_expressions(types, seed)).collect::<Vec<_>>();
    agree(&of(NARROW), &of(WIDE)).await;
}

#[wasm_bindgen_test]
async fn scripts_that_try_the_emitters_agree() {
    let scripts = TARGETS.files().filter(|file| file.path().extension().is_some_and(|it| it == "py"));
    let scripts = scripts.map(|file| file.contents_utf8().unwrap().to_owned());
    let (wide, narrow): (Vec<_>, Vec<_>) = scripts.partition(|script| names_other_widths(script));
    agree(&narrow, &wide).await;
}

/// The WGSL of a `wide` script has to compile and run, but narrowing may change its values.
async fn agree(narrow: &[String], wide: &[String]) {
    let gpu = Gpu::request().await.unwrap();
    let mut faults = Vec::new();
    for script in narrow.iter().chain(wide) {
        let run = Run::new(&Document::new(script), None, &Request::default(), Arrays::new()).unwrap();
        let on_cpu = Runner::choose(&run, Choice::Cpu).await.unwrap().execute(&run).await;
        let on_cpu = on_cpu.and_then(|made| compare(&run, Target::Wasm, &made.outputs));
        let on_gpu = on_webgpu(&gpu, &run).await.and_then(|(outputs, narrowed)| {
            if narrowed && wide.contains(script) { Ok(()) } else { compare(&run, Target::Wgsl, &outputs) }
        });
        faults.extend(on_cpu.err().map(|error| format!("{script}on the CPU: {}", error.message)));
        faults.extend(on_gpu.err().map(|error| format!("{script}on WebGPU: {}", error.message)));
    }
    assert!(faults.is_empty() && !narrow.is_empty(), "{}", faults.join("\n"));
}

fn compare(run: &Run, target: Target, outputs: &Arrays) -> Result<()> {
    let comparison = run.reference(Some(target))?.compare(outputs);
    let wrong = comparison.outputs.iter().filter(|output| output.mismatched > 0);
    let worst: Vec<_> = wrong.map(|output| &output.worst).collect();
    match comparison.outcome {
        Outcome::Mismatch => Err(fault(format!("{} {worst:?}", comparison.summary))),
        Outcome::Match | Outcome::Inconclusive => Ok(()),
    }
}
