//! The back ends, behind one seam.

mod c;
pub mod compiler;
pub mod cuda;
mod nvrtc;
mod oclgrind;
mod opencl;
pub mod timer;
mod wasm;
mod webgpu;

use std::fmt;
use std::time::Instant;

use clap::ValueEnum;
use loopscope_core::device::{Features, Plan, beyond_device, device_fault};
use loopscope_core::host::{Arrays, Engine, Execution, Executor, Run, Timing, time_batches};
use loopscope_core::{Diagnostic, Target};
use serde::{Deserialize, Serialize};

use timer::Stopwatch;

type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The reference interpreter
    #[default]
    Interp,
    /// The system's C compiler
    C,
    /// An OpenCL device
    Opencl,
    /// WGSL on Vulkan, Metal or Direct3D 12
    Wgpu,
    /// The playground's CPU back end, in a WebAssembly interpreter
    Wasm,
    /// NVRTC and an NVIDIA GPU
    Cuda,
}

/// A device that is present.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub backend: Backend,
    /// What `--device` takes to choose it.
    pub device: String,
    pub name: String,
}

/// What a back end has, and why it has no more.
#[derive(Serialize, Deserialize)]
pub struct Survey<T> {
    pub devices: Vec<T>,
    /// Each says what is absent or broken, and what to install.
    pub problems: Vec<Diagnostic>,
}

/// Something that compiles and runs plans.
trait Driver {
    fn name(&self) -> String;
    fn target(&self) -> Target;
    fn engine(&self) -> Engine {
        Engine::Driver
    }
    fn features(&self) -> Features {
        Features::default()
    }
    /// Compiles the code and uploads the buffers. Adds what the compiler had to say to `warnings`.
    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Runnable + 'a>>;
}

trait Runnable {
    /// Makes all the dispatches `repeats` times and waits for them. Returns the seconds that they took
    /// by the device's own timer, if it has one.
    fn run(&mut self, repeats: u32) -> Result<Option<f64>>;
    /// The contents of each of [`Plan::written`].
    fn read(&mut self) -> Result<Vec<Vec<u8>>>;
}

/// An open back end.
pub struct Runner {
    /// `None` is the interpreter.
    device: Option<Box<dyn Driver>>,
    /// Whether to run WGSL whose types were narrowed to 32 bits.
    narrow: bool,
}

const INTERPRETER: &str = "the reference interpreter";

impl Backend {
    /// Its devices, or the error that says what to install.
    pub fn devices(self) -> Result<Vec<Listed>> {
        self.survey().found()
    }

    pub fn survey(self) -> Survey<Listed> {
        let numbered = |names: Survey<String>| {
            let mut numbers = 0u32..;
            names.map(|name| (numbers.next().unwrap_or_default().to_string(), name))
        };
        let only = |name: &str| numbered(Ok(vec![name.to_owned()]).into());
        let survey = match self {
            Self::Interp => only(INTERPRETER),
            Self::C => compiler::survey(),
            Self::Opencl => {
                let mut survey = numbered(opencl::survey());
                survey.devices.extend(oclgrind::listed());
                survey
            }
            Self::Wgpu => numbered(webgpu::names().into()),
            Self::Wasm => only(wasm::NAME),
            Self::Cuda => numbered(cuda::names().into()),
        };
        survey.map(|(device, name)| Listed { backend: self, device, name })
    }
}

impl<T> Survey<T> {
    fn map<U>(self, change: impl FnMut(T) -> U) -> Survey<U> {
        Survey { devices: self.devices.into_iter().map(change).collect(), problems: self.problems }
    }

    /// The devices, or why there are none.
    fn found(self) -> Result<Vec<T>> {
        self.problems.into_iter().next().filter(|_| self.devices.is_empty()).map_or(Ok(self.devices), Err)
    }
}

impl<T> From<Result<Vec<T>>> for Survey<T> {
    fn from(listed: Result<Vec<T>>) -> Self {
        match listed {
            Ok(devices) => Self { devices, problems: Vec::new() },
            Err(why) => Self { devices: Vec::new(), problems: vec![why] },
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

impl Listed {
    /// A short name that no other device of this machine has.
    pub fn label(&self) -> String {
        match self.backend {
            Backend::Interp | Backend::Wasm => self.backend.to_string(),
            backend => format!("{backend} {}", self.device),
        }
    }
}

impl Runner {
    /// `device` is a device's number or part of its name; for C, it is the compiler's command.
    pub fn open(backend: Backend, device: Option<&str>, narrow: bool) -> Result<Self> {
        let device: Option<Box<dyn Driver>> = match backend {
            Backend::Interp => None,
            Backend::C => Some(Box::new(compiler::Compiler::new(device)?)),
            Backend::Opencl if device == Some(oclgrind::NAME) => Some(Box::new(oclgrind::Oclgrind::open()?)),
            Backend::Opencl => Some(Box::new(opencl::OpenCl::open(device)?)),
            Backend::Wgpu => Some(Box::new(webgpu::WebGpu::open(device)?)),
            Backend::Wasm => Some(Box::new(wasm::Wasmi)),
            Backend::Cuda => Some(Box::new(cuda::Cuda::open(device)?)),
        };
        Ok(Self { device, narrow })
    }

    /// The C back end, with work-groups on this many threads.
    pub fn on_threads(compiler: Option<&str>, threads: u32) -> Result<Self> {
        let mut compiler = compiler::Compiler::new(compiler)?;
        compiler.threads = threads;
        Ok(Self { device: Some(Box::new(compiler)), narrow: false })
    }

    pub fn name(&self) -> String {
        self.device.as_ref().map_or(INTERPRETER.to_owned(), |device| device.name())
    }

    pub fn execute(&self, run: &Run) -> Result<Execution> {
        let mut warnings = Vec::new();
        let Some(device) = &self.device else {
            let start = Instant::now();
            return Ok(Execution {
                outputs: run.interpret()?,
                warnings,
                seconds: start.elapsed().as_secs_f64(),
            });
        };
        let plan = self.plan(run, &**device)?;
        let mut loaded = device.load(&plan, &mut warnings)?;
        let seconds = Stopwatch::trusting().time(|| loaded.run(1))?;
        Ok(Execution { outputs: plan.unpack(&loaded.read()?)?, warnings, seconds })
    }

    /// Times repeated runs. Compiling and copying are left out.
    pub fn time(&self, run: &Run, samples: usize) -> Result<Timing> {
        let Some(device) = &self.device else {
            return sample(samples, |repeats| {
                (0..repeats).try_fold(None, |_, _| run.interpret().map(|_| None))
            });
        };
        let plan = self.plan(run, &**device)?;
        let mut loaded = device.load(&plan, &mut Vec::new())?;
        // A run that leaves an array shows only in its outputs, and must not be timed as a good one.
        loaded.run(1)?;
        plan.unpack(&loaded.read()?)?;
        sample(samples, |repeats| loaded.run(repeats))
    }

    fn plan(&self, run: &Run, device: &dyn Driver) -> Result<Plan> {
        let plan = Plan::for_device(run, device.target(), device.features())?;
        if plan.code.narrowed && !self.narrow {
            return Err(beyond_device(
                "this kernel uses a type that WebGPU lacks, since WebGPU has only 32-bit numbers",
            )
            .hint("use float32, int32, uint32 and complex64, or pass `--narrow` to compute in those"));
        }
        Ok(plan)
    }
}

impl Executor for Runner {
    fn name(&self) -> String {
        self.name()
    }
    fn target(&self) -> Option<Target> {
        self.device.as_ref().map(|device| device.target())
    }
    fn engine(&self) -> Engine {
        self.device.as_ref().map_or(Engine::Interpreter, |device| device.engine())
    }
    async fn execute(&self, run: &Run) -> Result<Execution> {
        self.execute(run)
    }
    async fn time(&self, run: &Run, samples: usize) -> Result<Timing> {
        self.time(run, samples)
    }
    async fn on_cpu(&self, run: &Run) -> Result<Arrays> {
        Ok(Runner::open(Backend::C, None, false)?.execute(run)?.outputs)
    }
    fn is_cpu(&self) -> bool {
        self.target() == Some(Target::C)
            && Runner::open(Backend::C, None, false).is_ok_and(|it| it.name() == self.name())
    }
}

fn sample(samples: usize, mut run: impl FnMut(u32) -> Result<Option<f64>>) -> Result<Timing> {
    let mut stopwatch = Stopwatch::default();
    pollster::block_on(time_batches(samples, async |repeats| stopwatch.time(|| run(repeats))))
}

/// The index of the device that `wanted` gives by number or by part of its name. The first by default.
fn choose(names: &[String], wanted: Option<&str>) -> Result<usize> {
    let Some(wanted) = wanted else { return Ok(0) };
    let found = match wanted.parse::<usize>() {
        Ok(index) if index < names.len() => Some(index),
        Ok(..100) => None,
        _ => names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase())),
    };
    found.ok_or_else(|| {
        let listed: Vec<_> =
            names.iter().enumerate().map(|(index, name)| format!("{index} ({name})")).collect();
        beyond_device(format!("there is no device `{wanted}`"))
            .hint(format!("choose from {}", listed.join(", ")))
    })
}

/// Turns a driver's status into an error that names the task.
trait DriverStatus<T> {
    fn or_fault(self, task: &str) -> Result<T>;
    /// For a task that has nothing to do with the kernel, and so fails only by a fault of the machine.
    fn or_unusable(self, task: &str) -> Result<T>;
}

impl<T, E: fmt::Display> DriverStatus<T> for std::result::Result<T, E> {
    fn or_fault(self, task: &str) -> Result<T> {
        self.map_err(|error| device_fault(format!("could not {task}: {error}")))
    }

    fn or_unusable(self, task: &str) -> Result<T> {
        self.map_err(|error| beyond_device(format!("could not {task}: {error}")))
    }
}

/// A compiler's output, if it has any.
fn remarks(log: &str) -> Option<String> {
    let log = log.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    (!log.is_empty()).then(|| log.to_owned())
}

fn rejected(compiler: &str, log: &str) -> Diagnostic {
    device_fault(format!("{compiler} rejected the generated code\n{}", remarks(log).unwrap_or_default()))
        .hint("please report this, with the link that `loopscope link` prints")
}
