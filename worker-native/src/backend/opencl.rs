//! OpenCL devices, through the ICD loader, which is loaded at run time.

use std::ptr;
use std::sync::Mutex;

use loopscope_core::Target;
use loopscope_core::device::{Dispatch, Limits, Plan, beyond_device};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::{
    CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED,
};
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{Checked, Device, Loaded, Result, choose, rejected, remarks};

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

pub fn names() -> Result<Vec<String>> {
    Ok(devices()?.into_iter().map(|(name, _)| name).collect())
}

/// GPUs come first.
fn devices() -> Result<Vec<(String, opencl3::device::Device)>> {
    // PoCL sets itself up on the first listing, and crashes if another thread lists meanwhile.
    static LISTING: Mutex<()> = Mutex::new(());
    let _alone = LISTING.lock();
    let list = || -> opencl3::Result<Vec<_>> {
        let mut found = Vec::new();
        for platform in or_none(opencl3::platform::get_platforms())? {
            for device in or_none(platform.get_devices(CL_DEVICE_TYPE_ALL))?
                .into_iter()
                .map(opencl3::device::Device::new)
            {
                let name = format!("{} ({})", device.name()?.trim(), platform.name()?.trim());
                found.push((device.dev_type()? & CL_DEVICE_TYPE_GPU == 0, name, device));
            }
        }
        Ok(found)
    };
    let mut found = list().or_fault("list the OpenCL devices")?;
    if found.is_empty() {
        return Err(beyond_device("there is no OpenCL device")
            .hint("install your GPU's OpenCL driver, or PoCL for the CPU (`apt install pocl-opencl-icd`)"));
    }
    found.sort_by_key(|(is_other, ..)| *is_other);
    Ok(found.into_iter().map(|(_, name, device)| (name, device)).collect())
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
        let (mut names, devices): (Vec<_>, Vec<_>) = devices()?.into_iter().unzip();
        let index = choose(&names, wanted)?;
        let context = Context::from_device(&devices[index]).or_fault("open the OpenCL device")?;
        #[allow(deprecated, reason = "its successor needs OpenCL 2.0")]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .or_fault("make an OpenCL queue")?;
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
    fn has_extensions(&self, code: &str) -> Result<()> {
        let offered = self.device.extensions().or_fault("list the OpenCL device's extensions")?;
        let mut needed = code
            .lines()
            .filter_map(|line| line.strip_prefix("#pragma OPENCL EXTENSION ")?.split([' ', ':']).next());
        needed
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

impl Device for OpenCl {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn target(&self) -> Target {
        Target::OpenCl
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Loaded + 'a>> {
        plan.fits(&self.limits().or_fault("read the OpenCL device's limits")?)?;
        self.has_extensions(&plan.code.text)?;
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

impl Loaded for Built<'_> {
    fn run(&mut self, repeats: u32) -> Result<Option<f64>> {
        let events = (0..repeats).flat_map(|_| &self.plan.dispatches).map(|dispatch| self.enqueue(dispatch));
        let events = events.collect::<opencl3::Result<Vec<_>>>().or_fault("launch the OpenCL kernel")?;
        self.queue.finish().or_fault("finish the OpenCL kernel")?;
        events.iter().try_for_each(Event::wait).or_fault("run the OpenCL kernel")?;
        let Some((first, last)) = events.first().zip(events.last()) else { return Ok(None) };
        let start = first.profiling_command_start().or_fault("read the OpenCL timer")?;
        let end = last.profiling_command_end().or_fault("read the OpenCL timer")?;
        Ok(end.checked_sub(start).map(|nanoseconds| nanoseconds as f64 * 1e-9))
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
