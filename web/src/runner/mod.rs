//! Where a kernel runs in a browser: on WebGPU, or else on the CPU.

mod cpu;
mod webgpu;

use loopscope_core::Target;
use loopscope_core::device::{Bench, Gpu, Plan, Timing, device_fault};
use loopscope_core::host::{Arrays, Run};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::jobs::Result;

/// A run that takes longer than this is timed by its first repeat, by when the browser has optimised it.
const SLOW_SECONDS: f64 = 0.25;
/// A run that takes longer than this is not repeated.
const LONG_SECONDS: f64 = 4.0;
const SAMPLES: usize = 3;
/// The samples of a step that is compared with others.
const BENCH_SAMPLES: usize = 9;

/// Where the user wants a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Choice {
    /// WebGPU, unless it is absent or lacks one of the kernel's types.
    #[default]
    WebGpu,
    /// WebGPU, with the types that it lacks narrowed to 32 bits.
    Narrowed,
    Cpu,
}

/// Where a run took place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Adapter {
    /// As the command line's `--backend`.
    pub backend: String,
    pub name: String,
    pub caveat: Option<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Caveat {
    /// The run fell back to the CPU, for this reason.
    NoWebGpu(String),
    /// The run fell back to the CPU, since WebGPU lacks one of the kernel's types.
    WideTypes,
    Narrowed,
    /// The adapter is a program that imitates a GPU.
    Software,
}

pub struct Runner {
    pub adapter: Adapter,
    gpu: Option<Gpu>,
}

impl Runner {
    pub async fn choose(run: &Run, choice: Choice) -> Result<Self> {
        if choice == Choice::Cpu {
            return Ok(Self::cpu(None));
        }
        let (gpu, name) = match webgpu::open().await {
            Ok(opened) => opened,
            Err(reason) => return Ok(Self::cpu(Some(Caveat::NoWebGpu(reason)))),
        };
        let narrowed = run.document().generate(run.step(), Target::Wgsl)?.narrowed;
        let caveat = match choice {
            Choice::Narrowed if narrowed => Some(Caveat::Narrowed),
            _ if narrowed => return Ok(Self::cpu(Some(Caveat::WideTypes))),
            _ => (gpu.info().device_type == wgpu::DeviceType::Cpu).then_some(Caveat::Software),
        };
        Ok(Self { adapter: Adapter { backend: "wgpu".into(), name, caveat }, gpu: Some(gpu) })
    }

    fn cpu(caveat: Option<Caveat>) -> Self {
        Self {
            adapter: Adapter { backend: "wasm".into(), name: "CPU, WebAssembly".into(), caveat },
            gpu: None,
        }
    }

    pub fn target(&self) -> Target {
        if self.gpu.is_some() { Target::Wgsl } else { Target::Wasm }
    }

    pub async fn outputs(&self, run: &Run) -> Result<Arrays> {
        Ok(self.execute(run, None).await?.0)
    }

    /// The outputs, and the seconds that one run takes.
    pub async fn time(&self, run: &Run) -> Result<(Arrays, f64)> {
        self.execute(run, Some(Bench::new(SAMPLES))).await
    }

    /// The times of many runs, after a warm-up.
    pub async fn bench(&self, run: &Run) -> Result<Timing> {
        let (plan, bench) = (Plan::new(run, self.target())?, Bench::new(BENCH_SAMPLES));
        match &self.gpu {
            Some(gpu) => {
                let loaded = gpu.load(&plan).await?;
                sample(&async |repeats| loaded.run(repeats).await, bench).await
            }
            None => {
                let loaded = cpu::Loaded::new(&plan)?;
                sample(&async |repeats| loaded.run(repeats).map(|()| None), bench).await
            }
        }
    }

    async fn execute(&self, run: &Run, bench: Option<Bench>) -> Result<(Arrays, f64)> {
        let plan = Plan::new(run, self.target())?;
        match &self.gpu {
            Some(gpu) => {
                let loaded = gpu.load(&plan).await?;
                let read = async || plan.unpack(&loaded.read().await?);
                measure(async |repeats| loaded.run(repeats).await, read, bench).await
            }
            None => {
                let loaded = cpu::Loaded::new(&plan)?;
                let read = async || plan.unpack(&loaded.read());
                measure(async |repeats| loaded.run(repeats).map(|()| None), read, bench).await
            }
        }
    }
}

/// `run` repeats the kernel, and gives the seconds that this took if the device has a timer.
async fn measure(
    run: impl AsyncFn(u32) -> Result<Option<f64>>,
    read: impl AsyncFn() -> Result<Arrays>,
    bench: Option<Bench>,
) -> Result<(Arrays, f64)> {
    let first = batch(&run, 1).await?;
    // Repeats overwrite the outputs, so they are read first.
    let outputs = read().await?;
    let Some(bench) = bench.filter(|_| first < LONG_SECONDS) else { return Ok((outputs, first)) };
    if first > SLOW_SECONDS {
        return Ok((outputs, batch(&run, 1).await?));
    }
    Ok((outputs, sample(&run, bench).await?.median))
}

async fn sample(run: &impl AsyncFn(u32) -> Result<Option<f64>>, mut bench: Bench) -> Result<Timing> {
    while let Some(repeats) = bench.next_batch() {
        bench.record(batch(run, repeats).await?);
    }
    bench.timing().ok_or_else(|| device_fault("no run was timed"))
}

async fn batch(run: &impl AsyncFn(u32) -> Result<Option<f64>>, repeats: u32) -> Result<f64> {
    let start = now();
    Ok(run(repeats).await?.unwrap_or_else(|| (now() - start) / 1000.0))
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}
