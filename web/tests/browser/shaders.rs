//! Chromium compiles the WGSL that people read, and that of a run, with no message.

use base::random::Random;
use gpu::Gpu;
use include_dir::{Dir, File, include_dir};
use loopscope_core::device::Plan;
use loopscope_core::host::{Arrays, Request, Run};
use loopscope_core::{Cause, Document, Target};
use loopscope_web::jobs::Result;
use random_scripts::random_script;
use wasm_bindgen_test::{console_log, wasm_bindgen_test};

use crate::cases::CASES;
use crate::fault;
use crate::scripts::solved;

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../examples");
static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../lessons");
static TARGETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../tests/targets");

const SEEDS: u64 = 48;

/// `cases.rs` compiles the code of their runs.
#[wasm_bindgen_test]
async fn the_cases_compile() {
    compile_all(scripts_in(&CASES), false).await;
}

#[wasm_bindgen_test]
async fn the_examples_and_the_awkward_scripts_compile() {
    let mut scripts = [scripts_in(&EXAMPLES), scripts_in(&TARGETS)].concat();
    // These take more local memory than WebGPU has.
    scripts.retain(|(name, _)| !name.starts_with("fast/cuda/"));
    compile_all(scripts, true).await;
}

#[wasm_bindgen_test]
async fn the_answers_to_the_lessons_compile() {
    let answered = |answers: &'static File| {
        let lesson = LESSONS.get_file(answers.path().file_name().unwrap()).unwrap();
        let scripts = solved(lesson.contents_utf8().unwrap(), answers.contents_utf8().unwrap());
        scripts.into_iter().map(|script| (answers.path().display().to_string(), script))
    };
    compile_all(LESSONS.get_dir("answers").unwrap().files().flat_map(answered).collect(), true).await;
}

#[wasm_bindgen_test]
async fn random_scripts_compile() {
    let script = |mut random: Random| (format!("SEED={}", random.seed), random_script(&mut random));
    // Some use types that WebGPU lacks, or unroll a loop of no fixed length.
    let is_refused = |script: &str| {
        let document = Document::new(script);
        let code = document.last_step().and_then(|last| document.generate(last, Target::Wgsl));
        code.is_err_and(|error| error.cause != Cause::Internal)
    };
    compile_all(Random::cases(SEEDS).map(script).filter(|(_, script)| !is_refused(script)).collect(), true)
        .await;
}

fn scripts_in(folder: &Dir) -> Vec<(String, String)> {
    let scripts = folder.files().filter(|file| file.path().extension().is_some_and(|it| it == "py"));
    let named =
        scripts.map(|file| (file.path().display().to_string(), file.contents_utf8().unwrap().to_owned()));
    named.chain(folder.dirs().flat_map(scripts_in)).collect()
}

async fn compile_all(scripts: Vec<(String, String)>, runs_too: bool) {
    let (gpu, mut failures) = (Gpu::request().await.unwrap(), Vec::new());
    for (name, script) in &scripts {
        if let Err(error) = compile(&gpu, script, runs_too).await {
            failures.push(format!("{name}: {}", error.message));
        }
    }
    console_log!("the WGSL of {} scripts was compiled, and {} failed", scripts.len(), failures.len());
    assert!(failures.is_empty() && !scripts.is_empty(), "{}", failures.join("\n"));
}

async fn compile(gpu: &Gpu, script: &str, run_too: bool) -> Result<()> {
    let document = Document::new(script);
    let mut texts = vec![document.generate(document.last_step()?, Target::Wgsl)?.text];
    // A script with an access that is surely out of bounds has no run.
    if let Some(Ok(run)) =
        run_too.then(|| Run::new(&Document::new(script), None, &Request::default(), Arrays::new()))
    {
        texts.push(Plan::new(&run, Target::Wgsl)?.code.text);
    }
    texts.dedup();
    texts.retain(|text| gpu.features().subgroups != Default::default() || !text.contains("enable subgroups"));
    texts.retain(|text| gpu.features().f16 || !text.contains("enable f16;"));
    for text in texts {
        let (_, messages) = gpu.compile(&text).await?;
        if !messages.is_empty() {
            return Err(fault(messages.join("\n")));
        }
    }
    Ok(())
}
