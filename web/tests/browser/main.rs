//! Tests that run in Chromium. They are one crate, since each crate is a long link.

mod cases;
mod documents;
mod listing;
mod numbers;
#[path = "../../../tests/targets/scripts.rs"]
mod scripts;
mod shaders;

use gpu::Gpu;
use loopscope_core::device::Plan;
use loopscope_core::host::{Arrays, Run};
use loopscope_core::{Diagnostic, Span, Target};
use loopscope_web::jobs::Result;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

/// Any message from the shader compiler is a fault. Gives the outputs, and whether types were narrowed.
async fn on_webgpu(gpu: &Gpu, run: &Run) -> Result<(Arrays, bool)> {
    let plan = Plan::for_device(run, Target::Wgsl, gpu.features())?;
    let loaded = gpu.load(&plan).await?;
    if !loaded.warnings.is_empty() {
        return Err(fault(loaded.warnings.join("\n")));
    }
    loaded.run(1).await?;
    Ok((plan.unpack(&loaded.read().await?)?, plan.code.narrowed))
}

fn names_other_widths(script: &str) -> bool {
    ["float64", "complex128", "int64", "int16", "int8"].iter().any(|name| script.contains(name))
}

fn fault(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::default(), message)
}
