//! The JavaScript API. `docs/command-line.md` is its manual.

#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroUsize};

use js_sys::JSON;
use loopscope_core::host::Request;
use loopscope_core::optimizer::{Aim, Machine, Processor, processor_named};
use loopscope_core::{Diagnostic, Document, SourceText, Target, compare_sources, link};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = include_str!("types.d.ts");

type Result<T> = std::result::Result<T, JsValue>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct JsLink {
    script: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<NonZeroUsize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Target>,
    #[serde(default)]
    params: BTreeMap<String, f64>,
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    release: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsAim {
    r#for: String,
    cpu: Option<String>,
    threads: Option<NonZeroU16>,
    #[serde(default)]
    params: BTreeMap<String, f64>,
    #[serde(default)]
    reassociate: bool,
}

/// The code for a step, counted from 1, or else for the last. Throws at an error in the script.
#[wasm_bindgen]
pub fn generate(
    script: &str,
    #[wasm_bindgen(unchecked_param_type = "Target")] target: &str,
    step: Option<usize>,
) -> Result<String> {
    let target = serde_json::from_value(target.into()).ok().filter(|&target| Target::is_text(target));
    let target = target.ok_or_else(|| thrown("the target must be opencl, c, wgsl or cuda"))?;
    let document = Document::of(&script.to_owned().into());
    let step = match step {
        Some(0) => return Err(thrown("steps count from 1")),
        Some(number) if number <= document.steps().len() => Ok(number - 1),
        _ => document.last_step().map(|last| step.map_or(last, |number| number - 1)),
    };
    let code = step.and_then(|step| document.generate(step, target));
    Ok(code.map_err(|error| placed(script, &error))?.text)
}

/// A verdict for each step, and all diagnostics, as `loopscope check --json` prints them.
#[wasm_bindgen(unchecked_return_type = "Report")]
pub fn check(script: &str) -> Result<JsValue> {
    let document = Document::of(&script.to_owned().into());
    JSON::parse(&document.json().to_string())
}

/// Whether two kernels, each a script, C or Fortran, compute the same, as `loopscope equiv --json` prints it. A file with several
/// functions needs the name of one, and that of the second source is by default the first's.
#[wasm_bindgen(unchecked_return_type = "Equivalence")]
pub fn equiv(
    a: String,
    b: String,
    function_a: Option<String>,
    function_b: Option<String>,
) -> Result<JsValue> {
    let second = SourceText::from(b).with_function(function_b.or(function_a.clone()));
    let sources = [SourceText::from(a).with_function(function_a), second];
    JSON::parse(&compare_sources(&sources).json(&sources).to_string())
}

/// The script with the optimiser's steps, as `loopscope optimize --json` prints it. Throws at an error in the script.
#[wasm_bindgen(unchecked_return_type = "Optimized")]
pub fn optimize(script: &str, #[wasm_bindgen(unchecked_param_type = "Aim")] aim: JsValue) -> Result<JsValue> {
    let JsAim { r#for, cpu, threads, params, reassociate } = parsed(&aim)?;
    let processor = cpu.map_or(Some(Processor::AVX2), |name| processor_named(&name));
    let processor = processor.ok_or_else(|| thrown("`cpu` must be avx512, avx2, neon, sse2 or wasm"))?;
    let machine = match r#for.as_str() {
        "cpu" => Machine::Cpu(Processor { threads: threads.map_or(1, |it| it.get().into()), ..processor }),
        "gpu" => Machine::Gpu,
        _ => return Err(thrown("`for` must be cpu or gpu")),
    };
    let aim = Aim { machine, request: Request { params, seed: 0 }, may_reassociate: reassociate };
    let source = SourceText::from(script.to_owned());
    Document::of(&source).last_sound_step().map_err(|error| placed(script, &error))?;
    let script = source.script();
    let optimized = Document::new(&script).optimized(&aim).map_err(|error| placed(&script, &error))?;
    JSON::parse(&serde_json::to_string(&optimized).map_err(thrown)?)
}

/// The address that opens a script in the playground at `base`.
#[wasm_bindgen(js_name = makeLink)]
pub fn make_link(base: &str, #[wasm_bindgen(unchecked_param_type = "Link")] link: JsValue) -> Result<String> {
    let JsLink { script, step, target, params, seed, .. } = parsed(&link)?;
    let step = step.map(|number| number.get() - 1);
    Ok(link::url(
        base,
        &link::Link {
            source: SourceText::from(script).script(),
            step,
            target,
            params,
            seed,
            ..Default::default()
        },
    ))
}

/// What a link holds. Throws if it is cut short, damaged or of a newer format.
#[wasm_bindgen(js_name = readLink, unchecked_return_type = "Link")]
pub fn read_link(address: &str) -> Result<JsValue> {
    let link::Link { source, step, target, params, seed, release, .. } =
        link::decode(address).map_err(|error| placed("", &error))?;
    let step = step.and_then(|index| NonZeroUsize::MIN.checked_add(index));
    let link = JsLink { script: source, step, target, params, seed, release };
    JSON::parse(&serde_json::to_string(&link).map_err(thrown)?)
}

fn parsed<T: DeserializeOwned>(value: &JsValue) -> Result<T> {
    serde_json::from_str(&JSON::stringify(value)?.as_string().unwrap_or_default()).map_err(thrown)
}

fn placed(script: &str, error: &Diagnostic) -> JsValue {
    let line = (!error.span.is_none()).then(|| format!("line {}: ", error.span.line(script)));
    let hint = error.hint.as_ref().map(|hint| format!(" (hint: {hint})"));
    thrown(format!("{}{}{}", line.unwrap_or_default(), error.message, hint.unwrap_or_default()))
}

fn thrown(message: impl ToString) -> JsValue {
    JsError::new(&message.to_string()).into()
}
