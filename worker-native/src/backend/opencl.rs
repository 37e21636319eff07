//! OpenCL devices, through the ICD loader, which is loaded at run time.

use std::ptr;
use std::sync::Mutex;
use std::time::Instant;

use loopscope_core::Target;
use loopscope_core::device::{Dispatch, Features, Limits, Plan, Subgroups, beyond_device};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::{
    CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED,
};
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{Driver, DriverStatus, Result, Runnable, Survey, choose, rejected, remarks, timer};

const NVIDIA: u32 = 0x10de;

pub struct OpenCl {
    name: String,
    device: opencl3::device::Device,
    queue: CommandQueue,
    context: Context,
    /// For the OpenCL compiler.
    pub options: &'static str,
}

struct Built<'a> {
    plan: &'a Plan,
    queue: &'a CommandQueue,
    kernels: Vec<Kernel>,
    buffers: Vec<Buffer<u8>>,
}

pub fn survey() -> Survey<String> {
    devices().map(|(name, _)| name)
}

/// GPUs come first. A platform or device that fails hides no other.
fn devices() -> Survey<(String, opencl3::device::Device)> {
    // PoCL sets itself up on the first listing, and crashes if another thread lists meanwhile.
    static LISTING: Mutex<()> = Mutex::new(());
    let _alone = LISTING.lock();
    let Survey { devices: platforms, mut problems } =
        or_none(get_platforms()).or_unusable("list the OpenCL platforms").into();
    let mut found = Vec::new();
    for platform in platforms {
        let name = platform.name().map_or("with no name".to_owned(), |name| name.trim().to_owned());
        for device in devices_of(platform) {
            match device.or_unusable(&format!("list the devices of the OpenCL platform {name}")) {
                Ok((is_gpu, model, device)) => {
                    found.push((is_gpu, format!("{} ({name})", model.trim()), device))
                }
                Err(why) => problems.push(why.hint("check that driver, and that you may open its GPU")),
            }
        }
    }
    if found.is_empty() && problems.is_empty() {
        problems.push(
            beyond_device("there is no OpenCL device").hint(
                "install your GPU's OpenCL driver, or PoCL for the CPU (`apt install pocl-opencl-icd`)",
            ),
        );
    }
    found.sort_by_key(|(is_gpu, ..)| !is_gpu);
    Survey { devices: found.into_iter().map(|(_, name, device)| (name, device)).collect(), problems }
}

/// Each with whether it is a GPU, and its name.
fn devices_of(platform: Platform) -> Vec<opencl3::Result<(bool, String, opencl3::device::Device)>> {
    let describe = |id| {
        let device = opencl3::device::Device::new(id);
        Ok((device.dev_type()? & CL_DEVICE_TYPE_GPU != 0, device.name()?, device))
    };
    or_none(platform.get_devices(CL_DEVICE_TYPE_ALL))
        .map_or_else(|error| vec![Err(error)], |ids| ids.into_iter().map(describe).collect())
}

fn is_cpu(kind: u64) -> bool {
    kind & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU) == CL_DEVICE_TYPE_CPU
}

fn or_none<T>(listed: opencl3::Result<Vec<T>>) -> opencl3::Result<Vec<T>> {
    match listed {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED | CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND)) => {
            Ok(Vec::new())
        }
        other => other,
    }
}

impl OpenCl {
    pub fn open(wanted: Option<&str>) -> Result<Self> {
        let survey = devices();
        // The device that is wanted may be one that a broken platform hides.
        let hidden: String = survey.problems.iter().map(|why| format!("\n{}", why.message)).collect();
        let (mut names, devices): (Vec<_>, Vec<_>) = survey.found()?.into_iter().unzip();
        let index = choose(&names, wanted).map_err(|error| {
            beyond_device(format!("{}{hidden}", error.message)).hint(error.hint.clone().unwrap_or_default())
        })?;
        let context = Context::from_device(&devices[index]).or_unusable("open the OpenCL device")?;
        #[allow(deprecated, reason = "its successor needs OpenCL 2.0")]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .or_unusable("make an OpenCL queue")?;
        Ok(Self { name: names.swap_remove(index), device: devices[index], queue, context, options: "" })
    }

    fn limits(&self) -> opencl3::Result<Limits> {
        let local = self.device.max_work_item_sizes()?;
        Ok(Limits {
            local: std::array::from_fn(|axis| local.get(axis).map_or(1, |&length| length as u64)),
            work_items: self.device.max_work_group_size()? as u64,
            groups: [u64::MAX; 3],
            local_bytes: self.device.local_mem_size()?,
            buffer_bytes: self.device.max_mem_alloc_size()?,
            bindings: u64::MAX,
        })
    }

    /// The generated code asks for each extension that it needs.
    fn has_extensions(&self, needed: &[String]) -> Result<()> {
        let offered = self.device.extensions().or_fault("list the OpenCL device's extensions")?;
        needed
            .iter()
            .find(|&extension| !offered.split(' ').any(|other| other == extension))
            .map_or(Ok(()), |lacking| {
                Err(beyond_device(format!("the kernel needs {lacking}, which this device lacks")))
            })
    }

    fn build(&self, code: &str, warnings: &mut Vec<String>) -> Result<Program> {
        let mut program =
            Program::create_from_source(&self.context, code).or_fault("make an OpenCL program")?;
        let built = program.build(&[self.device.id()], self.options);
        let log = program.get_build_log(self.device.id()).or_fault("read the OpenCL build log")?;
        built.map_err(|status| rejected("the OpenCL compiler", &format!("{}\n{status}", log.trim_end())))?;
        // NVIDIA's driver says this of every kernel.
        let log: Vec<_> =
            log.lines().filter(|line| !line.contains("overriding noinline attribute")).collect();
        warnings.extend(remarks(&log.join("\n")));
        Ok(program)
    }

    fn upload(&self, bytes: &[u8]) -> Result<Buffer<u8>> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver only reads the bytes, and is done with them when the call returns.
        unsafe { Buffer::create(&self.context, flags, bytes.len(), bytes.as_ptr().cast_mut().cast()) }
            .or_fault("allocate an OpenCL buffer")
    }
}

impl Driver for OpenCl {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn target(&self) -> Target {
        Target::OpenCl
    }

    /// The threads of a CPU all go on, and so do the groups that an NVIDIA GPU has started.
    fn features(&self) -> Features {
        let is_nvidia = self.device.vendor_id().is_ok_and(|id| id == NVIDIA);
        let has_fair_groups = is_nvidia || self.device.dev_type().is_ok_and(is_cpu);
        let subgroups = if is_nvidia { Subgroups::BuiltIn } else { Subgroups::Absent };
        Features { has_fair_groups, subgroups, ..Features::default() }
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Runnable + 'a>> {
        plan.fits(&self.limits().or_fault("read the OpenCL device's limits")?)?;
        if is_cpu(self.device.dev_type().or_fault("read the OpenCL device's type")?) {
            plan.fits_stack()?;
        }
        self.has_extensions(&plan.code.extensions)?;
        let program = self.build(&plan.code.text, warnings)?;
        let kernels = plan.launches.iter().map(|launch| Kernel::create(&program, &launch.entry));
        let kernels = kernels.collect::<opencl3::Result<_>>().or_fault("find the OpenCL kernel")?;
        let buffers = plan.buffers.iter().map(|buffer| self.upload(&buffer.bytes)).collect::<Result<_>>()?;
        Ok(Box::new(Built { plan, queue: &self.queue, kernels, buffers }))
    }
}

impl Built<'_> {
    fn enqueue(&self, dispatch: &Dispatch) -> opencl3::Result<Event> {
        let (launch, kernel) = (&self.plan.launches[dispatch.launch], self.kernels[dispatch.launch].get());
        let handles: Vec<_> = launch
            .bindings
            .iter()
            .map(|it| self.buffers[it.buffer].get().expose_provenance().to_ne_bytes())
            .collect();
        let scalars = launch.scalars.iter().map(|place| &dispatch.scalars[place.clone()]);
        for (index, bytes) in (0..).zip(handles.iter().map(|handle| &handle[..]).chain(scalars)) {
            // SAFETY: the driver copies the bytes, which are those of the parameter's type.
            unsafe { set_kernel_arg(kernel, index, bytes.len(), bytes.as_ptr().cast()) }?;
        }
        let local = launch.local.map(|length| length as usize);
        let global: [usize; 3] = std::array::from_fn(|axis| dispatch.groups[axis] as usize * local[axis]);
        // SAFETY: every argument is set, and a plan's accesses stay within its buffers.
        unsafe {
            self.queue.enqueue_nd_range_kernel(kernel, 3, ptr::null(), global.as_ptr(), local.as_ptr(), &[])
        }
    }
}

/// The time from the first launch's start to the last one's end, if the timer can be believed. From the first
/// launch's queuing it spans what the wall clock does, so even a single short run tests it.
fn seconds(events: &[Event], wall: f64) -> Option<f64> {
    let (first, end) = (events.first()?, events.last()?.profiling_command_end().ok()?);
    let since = |time: opencl3::Result<u64>| Some(end.checked_sub(time.ok()?)? as f64 * 1e-9);
    since(first.profiling_command_queued()).filter(|&whole| timer::agree(whole, wall))?;
    since(first.profiling_command_start())
}

impl Runnable for Built<'_> {
    fn run(&mut self, repeats: u32) -> Result<Option<f64>> {
        let wall = Instant::now();
        let events = (0..repeats).flat_map(|_| &self.plan.dispatches).map(|dispatch| self.enqueue(dispatch));
        let events = events.collect::<opencl3::Result<Vec<_>>>().or_fault("launch the OpenCL kernel")?;
        self.queue.finish().or_fault("finish the OpenCL kernel")?;
        let wall = wall.elapsed().as_secs_f64();
        events.iter().try_for_each(Event::wait).or_fault("run the OpenCL kernel")?;
        Ok(seconds(&events, wall))
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        let read = |buffer: usize| {
            let mut bytes = vec![0; self.plan.buffers[buffer].bytes.len()];
            // SAFETY: the read blocks, so the bytes outlive it.
            unsafe { self.queue.enqueue_read_buffer(&self.buffers[buffer], CL_BLOCKING, 0, &mut bytes, &[]) }
                .or_fault("read an OpenCL buffer")?;
            Ok(bytes)
        };
        self.plan.written().map(read).collect()
    }
}
