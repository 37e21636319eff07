//! CUDA, through NVRTC and the driver, which are both loaded at run time.

use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute, CUevent_flags};
use cudarc::driver::{CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, DriverError, result};
use cudarc::nvrtc;
use loopscope_core::Target;
use loopscope_core::device::{Dispatch, Limits, Plan, beyond_device};

use super::{Checked, Device, Loaded, Result, choose, rejected, remarks};

pub struct Cuda {
    name: String,
    context: Arc<CudaContext>,
}

struct Module<'a> {
    plan: &'a Plan,
    stream: Arc<CudaStream>,
    functions: Vec<CudaFunction>,
    buffers: Vec<CudaSlice<u8>>,
}

pub(super) fn names() -> Result<Vec<String>> {
    let absent = |reason: &str| {
        beyond_device(format!("there is no CUDA device: {reason}"))
            .hint("CUDA needs an NVIDIA GPU and its driver")
    };
    // SAFETY: this only loads the driver's library. Any other call would panic without it.
    if !unsafe { sys::is_culib_present() } {
        return Err(absent("the driver is not installed"));
    }
    let count = CudaContext::device_count().map_err(|error| absent(&error.to_string()))?;
    if count == 0 {
        return Err(absent("the driver finds no GPU"));
    }
    nvrtc_is_present()?;
    let name = |ordinal| result::device::get(ordinal).and_then(result::device::get_name);
    (0..count).map(|ordinal| name(ordinal).or_fault("list the CUDA devices")).collect()
}

fn nvrtc_is_present() -> Result<()> {
    // SAFETY: this only loads NVRTC's library.
    if unsafe { nvrtc::sys::is_culib_present() } {
        return Ok(());
    }
    Err(beyond_device("NVRTC, the CUDA compiler library, is not installed").hint(
        "install the CUDA toolkit, or `pip install nvidia-cuda-nvrtc-cu12` and put its `lib` on `LD_LIBRARY_PATH`",
    ))
}

/// Machine code for a compute capability. It needs no GPU, and unlike PTX it loads on an older driver.
pub fn compile(code: &str, (major, minor): (i32, i32), warnings: &mut Vec<String>) -> Result<Vec<u8>> {
    nvrtc_is_present()?;
    let code = CString::new(code).or_fault("pass the code to NVRTC")?;
    let program = nvrtc::result::create_program(&code, Some(c"kernel.cu")).or_fault("start NVRTC")?;
    // SAFETY: the program is alive until it is destroyed, and each buffer has the size that NVRTC asks for.
    unsafe {
        let mut build = || {
            let built =
                nvrtc::result::compile_program(program, &[format!("--gpu-architecture=sm_{major}{minor}")]);
            let log = nvrtc::result::get_program_log(program).or_fault("read NVRTC's log")?;
            let log = CStr::from_ptr(log.as_ptr()).to_string_lossy();
            built.map_err(|status| rejected("NVRTC", &format!("{}\n{status}", log.trim_end())))?;
            warnings.extend(remarks(&log));
            let mut size = 0;
            nvrtc::sys::nvrtcGetCUBINSize(program, &mut size).result().or_fault("size NVRTC's output")?;
            let mut image = vec![0u8; size];
            nvrtc::sys::nvrtcGetCUBIN(program, image.as_mut_ptr().cast())
                .result()
                .or_fault("read NVRTC's output")?;
            Ok(image)
        };
        let image = build();
        nvrtc::result::destroy_program(program).or_fault("stop NVRTC")?;
        image
    }
}

impl Cuda {
    pub(super) fn open(wanted: Option<&str>) -> Result<Self> {
        let mut names = names()?;
        let index = choose(&names, wanted)?;
        Ok(Self {
            name: names.swap_remove(index),
            context: CudaContext::new(index).or_fault("open the CUDA device")?,
        })
    }

    fn limits(&self) -> std::result::Result<Limits, DriverError> {
        use CUdevice_attribute::*;
        let get = |attribute| self.context.attribute(attribute).map(|value| value as u64);
        Ok(Limits {
            local: [
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            work_items: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            groups: [
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            local_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
            buffer_bytes: u64::MAX,
            bindings: u64::MAX,
        })
    }
}

impl Device for Cuda {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn target(&self) -> Target {
        Target::Cuda
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Loaded + 'a>> {
        plan.fits(&self.limits().or_fault("read the CUDA device's limits")?)?;
        let capability = self.context.compute_capability().or_fault("read the CUDA device's capability")?;
        let image = nvrtc::Ptx::from_binary(compile(&plan.code.text, capability, warnings)?);
        let module = self.context.load_module(image).or_fault("load the CUDA module")?;
        let function = |entry: &str| module.load_function(entry).or_fault("find the CUDA kernel");
        let functions = plan.launches.iter().map(|launch| function(&launch.entry)).collect::<Result<_>>()?;
        let stream = self.context.default_stream();
        let upload = |bytes: &[u8]| stream.clone_htod(bytes).or_fault("allocate a CUDA buffer");
        let buffers = plan.buffers.iter().map(|buffer| upload(&buffer.bytes)).collect::<Result<_>>()?;
        Ok(Box::new(Module { plan, stream, functions, buffers }))
    }
}

impl Module<'_> {
    fn launch(&self, dispatch: &Dispatch, addresses: &[sys::CUdeviceptr]) -> Result<()> {
        let launch = &self.plan.launches[dispatch.launch];
        let arrays =
            launch.bindings.iter().map(|binding| (&raw const addresses[binding.buffer]).cast::<u8>());
        let scalars = launch.scalars.iter().map(|place| dispatch.scalars[place.clone()].as_ptr());
        let mut arguments: Vec<*mut c_void> = arrays.chain(scalars).map(|it| it.cast_mut().cast()).collect();
        let (function, stream) = (self.functions[dispatch.launch].cu_function(), self.stream.cu_stream());
        // SAFETY: the driver copies the arguments, which are the launch's, and a plan's accesses stay
        // within its buffers.
        unsafe {
            result::launch_kernel(
                function,
                dispatch.groups.into(),
                launch.local.into(),
                0,
                stream,
                &mut arguments,
            )
        }
        .or_fault("launch the CUDA kernel")
    }
}

impl Loaded for Module<'_> {
    fn run(&mut self, repeats: u32) -> Result<Option<f64>> {
        let addresses: Vec<_> = self.buffers.iter().map(|buffer| buffer.device_ptr(&self.stream).0).collect();
        let now =
            || self.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT)).or_fault("set the CUDA timer");
        let start = now()?;
        (0..repeats).flat_map(|_| &self.plan.dispatches).try_for_each(|it| self.launch(it, &addresses))?;
        let end = now()?;
        self.stream.synchronize().or_fault("run the CUDA kernel")?;
        Ok(Some(f64::from(start.elapsed_ms(&end).or_fault("read the CUDA timer")?) * 1e-3))
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        let read =
            |buffer: usize| self.stream.clone_dtoh(&self.buffers[buffer]).or_fault("read a CUDA buffer");
        let contents = self.plan.written().map(read).collect::<Result<_>>()?;
        self.stream.synchronize().or_fault("read a CUDA buffer")?;
        Ok(contents)
    }
}
