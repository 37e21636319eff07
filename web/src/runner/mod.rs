//! Where a kernel runs in a browser: on WebGPU, or else on the CPU.

mod cpu;
mod webgpu;

use gpu::Gpu;
use loopscope_core::device::Plan;
use loopscope_core::host::{Arrays, Engine, Execution, Executor, Run, Timing, steady_seconds, time_batches};
use loopscope_core::{Document, Result, Target};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::wasm_bindgen;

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
        Self::for_step(run.document(), run.step(), choice).await
    }

    pub async fn for_step(document: &Document, step: usize, choice: Choice) -> Result<Self> {
        if choice == Choice::Cpu {
            return Ok(Self::cpu(None));
        }
        let (gpu, name) = match webgpu::open().await {
            Ok(opened) => opened,
            Err(reason) => return Ok(Self::cpu(Some(Caveat::NoWebGpu(reason)))),
        };
        let narrowed = document.generate(step, Target::Wgsl)?.narrowed;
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

    /// As [`Executor::execute`], with a time that is fit to show: the browser optimises code as it runs.
    pub async fn execute_steadily(&self, run: &Run) -> Result<(Arrays, f64)> {
        let steady = async |first, loaded: &Loaded| {
            steady_seconds(first, async |repeats| loaded.seconds(repeats).await).await
        };
        self.run_then(run, steady).await
    }

    fn language(&self) -> Target {
        if self.gpu.is_some() { Target::Wgsl } else { Target::Wasm }
    }

    /// Runs once and reads the outputs, which repeats would overwrite. `then` gets the seconds that this took.
    async fn run_then<T>(
        &self,
        run: &Run,
        then: impl AsyncFn(f64, &Loaded) -> Result<T>,
    ) -> Result<(Arrays, T)> {
        let plan =
            Plan::for_device(run, self.language(), self.gpu.as_ref().map(Gpu::features).unwrap_or_default())?;
        let loaded = match &self.gpu {
            Some(gpu) => Loaded::Gpu(Box::new(gpu.load(&plan).await?)),
            None => Loaded::Cpu(cpu::Loaded::new(&plan)?),
        };
        let first = loaded.seconds(1).await?;
        let outputs = plan.unpack(&loaded.read().await?)?;
        Ok((outputs, then(first, &loaded).await?))
    }
}

impl Executor for Runner {
    fn name(&self) -> String {
        self.adapter.name.clone()
    }
    fn target(&self) -> Option<Target> {
        Some(self.language())
    }
    fn engine(&self) -> Engine {
        if self.gpu.is_some() { Engine::Driver } else { Engine::Processor }
    }
    async fn execute(&self, run: &Run) -> Result<Execution> {
        let (outputs, seconds) = self.run_then(run, async |first, _| Ok(first)).await?;
        Ok(Execution { outputs, seconds, warnings: Vec::new() })
    }
    async fn time(&self, run: &Run, samples: usize) -> Result<Timing> {
        let time = async |_, loaded: &Loaded| {
            time_batches(samples, async |repeats| loaded.seconds(repeats).await).await
        };
        Ok(self.run_then(run, time).await?.1)
    }
    async fn on_cpu(&self, run: &Run) -> Result<Arrays> {
        Ok(Self::cpu(None).execute(run).await?.outputs)
    }
    fn is_cpu(&self) -> bool {
        self.gpu.is_none()
    }
}

enum Loaded<'a> {
    Gpu(Box<gpu::LoadedPlan<'a>>),
    Cpu(cpu::Loaded<'a>),
}

impl Loaded<'_> {
    /// Repeats the kernel, and gives the seconds that this took, by the device's timer if it has one.
    async fn seconds(&self, repeats: u32) -> Result<f64> {
        let start = now();
        let timed = match self {
            Self::Gpu(loaded) => loaded.run(repeats).await?,
            Self::Cpu(loaded) => loaded.run(repeats).map(|()| None)?,
        };
        Ok(timed.unwrap_or_else(|| (now() - start) / 1000.0))
    }

    async fn read(&self) -> Result<Vec<Vec<u8>>> {
        match self {
            Self::Gpu(loaded) => loaded.read().await,
            Self::Cpu(loaded) => Ok(loaded.read()),
        }
    }
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}
