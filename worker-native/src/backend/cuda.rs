//! CUDA, through NVRTC and the driver, which are both loaded at run time.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute, CUevent_flags, CUresult};
use cudarc::driver::{CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, DriverError, result};
use cudarc::nvrtc::Ptx;
use loopscope_core::device::{Dispatch, EntryPoint, Limits, Plan, beyond_device, device_fault};
use loopscope_core::{Diagnostic, Target};

pub use super::nvrtc::compile;
use super::{Driver, DriverStatus, Result, Runnable, choose, nvrtc};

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
    nvrtc::is_present()?;
    let name = |ordinal| result::device::get(ordinal).and_then(result::device::get_name);
    (0..count).map(|ordinal| name(ordinal).or_unusable("list the CUDA devices")).collect()
}

fn unloaded(error: DriverError) -> Diagnostic {
    match error.0 {
        CUresult::CUDA_ERROR_INVALID_IMAGE | CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU => {
            beyond_device(format!("the CUDA driver cannot load what NVRTC made: {error}"))
                .hint("update the driver, or install the NVRTC of the CUDA version that `nvidia-smi` shows")
        }
        _ => device_fault(format!("could not load the CUDA module: {error}")),
    }
}

impl Cuda {
    pub(super) fn open(wanted: Option<&str>) -> Result<Self> {
        let mut names = names()?;
        let index = choose(&names, wanted)?;
        Ok(Self {
            name: names.swap_remove(index),
            context: CudaContext::new(index).or_unusable("open the CUDA device")?,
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
            local_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            buffer_bytes: u64::MAX,
            bindings: u64::MAX,
        })
    }
}

impl Driver for Cuda {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn target(&self) -> Target {
        Target::Cuda
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Runnable + 'a>> {
        plan.fits(&self.limits().or_fault("read the CUDA device's limits")?)?;
        let capability = self.context.compute_capability().or_fault("read the CUDA device's capability")?;
        let image = Ptx::from_binary(compile(&plan.code.text, capability, warnings)?);
        let module = self.context.load_module(image).map_err(unloaded)?;
        let function = |launch: &EntryPoint| {
            let function = module.load_function(&launch.entry).or_fault("find the CUDA kernel")?;
            if launch.pool_bytes > 0 {
                let most = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                function
                    .set_attribute(most, launch.pool_bytes as i32)
                    .or_fault("reserve CUDA's shared memory")?;
            }
            Ok(function)
        };
        let functions = plan.launches.iter().map(function).collect::<Result<_>>()?;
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
                launch.pool_bytes as u32,
                stream,
                &mut arguments,
            )
        }
        .or_fault("launch the CUDA kernel")
    }
}

impl Runnable for Module<'_> {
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
