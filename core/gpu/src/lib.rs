//! The wgpu runner, which serves the page and the native worker alike.
//!
//! WebGPU drops faulty work silently and leaves the old contents in its buffers, so every call here runs
//! inside error scopes, and data is trusted only once they have come back empty.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

use std::cell::Cell;
use std::num::NonZeroU64;
use std::sync::{Arc, OnceLock};

use base::Result;
use codegen::{EntryPoint, Features, Limits, LoopWatch, Plan, Subgroups, beyond_device, device_fault};
use futures_channel::oneshot;
use wgpu::BufferUsages;

/// After this many submissions the host waits for the device, so that commands do not pile up.
const BATCHES_IN_FLIGHT: usize = 32;

/// The vendor whose GPUs are known to keep every group going that has started. A browser does not give the number.
const NVIDIA: u32 = 0x10de;

/// An open WebGPU device, with all the limits that its adapter offers.
#[derive(Clone)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    /// Why the device can no longer be trusted.
    lost: Arc<OnceLock<String>>,
    /// How WGSL is compiled. The default has wgpu guard every access and loop.
    pub create_module: fn(&wgpu::Device, wgpu::ShaderModuleDescriptor) -> wgpu::ShaderModule,
}

/// A plan on the device, with its pipelines built and its buffers filled.
pub struct LoadedPlan<'a> {
    gpu: Gpu,
    plan: &'a Plan,
    buffers: Vec<wgpu::Buffer>,
    pipelines: Vec<(wgpu::ComputePipeline, wgpu::BindGroup)>,
    /// See [`LoopWatch`].
    watch: Option<wgpu::Buffer>,
    /// The distance between the scalars of successive dispatches in the uniform buffer.
    uniform_stride: usize,
    /// The seconds that one run took the last time, by the device's timer.
    pace: Cell<Option<f64>>,
    /// What the shader compiler had to say.
    pub warnings: Vec<String>,
}

impl Gpu {
    /// Opens the fastest adapter.
    pub async fn request() -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = instance.request_adapter(&options).await;
        Self::open(&adapter.map_err(|_| beyond_device("there is no WebGPU adapter"))?).await
    }

    pub async fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features()
                & (wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SHADER_F16 | wgpu::Features::SUBGROUP),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let opened = adapter.request_device(&descriptor).await;
        let (device, queue) =
            opened.map_err(|error| beyond_device(format!("the WebGPU adapter gave no device: {error}")))?;
        let lost = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (lost.clone(), lost.clone());
        device.set_device_lost_callback(move |_, message| drop(on_loss.set(message)));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(on_error.set(error.to_string()))));
        Ok(Self {
            device,
            queue,
            info: adapter.get_info(),
            lost,
            create_module: wgpu::Device::create_shader_module,
        })
    }

    /// Browsers leave the name empty.
    pub fn info(&self) -> &wgpu::AdapterInfo {
        &self.info
    }

    /// A lost device stays lost; request another.
    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    pub fn features(&self) -> Features {
        let subgroups = match self.device.features().contains(wgpu::Features::SUBGROUP) {
            true if self.info.backend == wgpu::Backend::BrowserWebGpu => Subgroups::Enabled,
            true => Subgroups::BuiltIn,
            false => Subgroups::Absent,
        };
        Features {
            f16: self.device.features().contains(wgpu::Features::SHADER_F16),
            subgroups,
            has_fair_groups: self.info.vendor == NVIDIA,
        }
    }

    pub fn limits(&self) -> Limits {
        let limits = self.device.limits();
        let local = [
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ];
        Limits {
            local: local.map(u64::from),
            work_items: limits.max_compute_invocations_per_workgroup.into(),
            groups: [limits.max_compute_workgroups_per_dimension.into(); 3],
            local_bytes: limits.max_compute_workgroup_storage_size.into(),
            buffer_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            bindings: limits.max_storage_buffers_per_shader_stage.into(),
        }
    }

    /// Compiles a plan whose code is WGSL, and uploads its inputs.
    pub async fn load<'a>(&self, plan: &'a Plan) -> Result<LoadedPlan<'a>> {
        let watch = if self.may_cut_loops(plan) { LoopWatch::of(plan)? } else { None };
        let (limits, is_watched) = (self.limits(), watch.is_some());
        plan.fits(&Limits { bindings: limits.bindings - u64::from(is_watched), ..limits })?;
        let text = watch.as_ref().map_or(&plan.code.text, |watch| &watch.code);
        let explained = |error| plan.excess().unwrap_or(error);
        let (module, warnings) = self.compile(text).await.map_err(explained)?;
        let alignment = self.device.limits().min_uniform_buffer_offset_alignment as usize;
        let widest = plan.launches.iter().map(|launch| launch.scalar_bytes).max().unwrap_or(0);
        let uniform_stride = widest.max(1).next_multiple_of(alignment);
        let mut scalars = vec![0; uniform_stride * plan.dispatches.len().max(1)];
        for (slot, dispatch) in scalars.chunks_mut(uniform_stride).zip(&plan.dispatches) {
            slot[..dispatch.scalars.len()].copy_from_slice(&dispatch.scalars);
        }
        let allocate = || {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
            let buffers: Vec<_> =
                plan.buffers.iter().map(|buffer| self.upload(&buffer.bytes, usage)).collect();
            let watch = is_watched.then(|| self.upload(&LoopWatch::START, usage));
            (buffers, watch, self.upload(&scalars, BufferUsages::UNIFORM))
        };
        let (buffers, watch, uniforms) = self.checked("allocate the arrays", allocate).await?;
        let pipeline = |launch| self.pipeline(&module, launch, &buffers, watch.as_ref(), &uniforms);
        let build = || plan.launches.iter().map(pipeline).collect();
        let pipelines = self.checked("build the pipelines", build).await.map_err(explained)?;
        Ok(LoadedPlan {
            gpu: self.clone(),
            plan,
            buffers,
            pipelines,
            watch,
            uniform_stride,
            pace: Cell::default(),
            warnings,
        })
    }

    /// A browser does not name its adapter, so there any that runs on the CPU may be lavapipe.
    fn may_cut_loops(&self, plan: &Plan) -> bool {
        let most = self.limits().bindings;
        let has_room = plan.launches.iter().all(|launch| (launch.bindings.len() as u64) < most);
        let is_suspect = self.info.device_type == wgpu::DeviceType::Cpu && has_room;
        is_suspect || self.info.name.contains("llvmpipe")
    }

    /// Gives the module, and what the shader compiler had to say.
    pub async fn compile(&self, text: &str) -> Result<(wgpu::ShaderModule, Vec<String>)> {
        let descriptor =
            wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(text.into()) };
        let module =
            self.checked("compile the shader", || (self.create_module)(&self.device, descriptor)).await?;
        let describe = |message: wgpu::CompilationMessage| match message.location {
            Some(location) => format!("line {}: {}", location.line_number, message.message),
            None => message.message,
        };
        let warnings = module.get_compilation_info().await.messages.into_iter().map(describe).collect();
        Ok((module, warnings))
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    fn upload(&self, bytes: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        let buffer = self.buffer(bytes.len() as u64, usage | BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    /// The device's timer if it has one, and a buffer for its two timestamps, which stay zero otherwise.
    fn timer(&self) -> (Option<wgpu::QuerySet>, wgpu::Buffer) {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let has_timer = self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let ticks = self.buffer(16, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        (has_timer.then(|| self.device.create_query_set(&descriptor)), ticks)
    }

    /// The layout is explicit, since an automatic one drops the bindings that a shader compiler finds unused.
    fn pipeline(
        &self,
        module: &wgpu::ShaderModule,
        launch: &EntryPoint,
        buffers: &[wgpu::Buffer],
        watch: Option<&wgpu::Buffer>,
        uniforms: &wgpu::Buffer,
    ) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
        let arrays = launch.bindings.iter().map(|binding| {
            let ty = wgpu::BufferBindingType::Storage { read_only: !binding.written };
            (ty, buffers[binding.buffer].as_entire_buffer_binding())
        });
        let watch = watch.map(|buffer| {
            (wgpu::BufferBindingType::Storage { read_only: false }, buffer.as_entire_buffer_binding())
        });
        let scalars = NonZeroU64::new(launch.scalar_bytes.next_multiple_of(16) as u64).map(|size| {
            (
                wgpu::BufferBindingType::Uniform,
                wgpu::BufferBinding { buffer: uniforms, offset: 0, size: Some(size) },
            )
        });
        let (mut slots, mut entries) = (Vec::new(), Vec::new());
        for (binding, (ty, buffer)) in (0..).zip(arrays.chain(watch).chain(scalars)) {
            let has_dynamic_offset = ty == wgpu::BufferBindingType::Uniform;
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
            let visibility = wgpu::ShaderStages::COMPUTE;
            slots.push(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
            entries.push(wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) });
        }
        let (device, label) = (&self.device, Some(launch.entry.as_str()));
        let group =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &slots });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&group)],
            immediate_size: 0,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module,
            entry_point: label,
            compilation_options: Default::default(),
            cache: None,
        });
        (
            pipeline,
            device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout: &group, entries: &entries }),
        )
    }

    /// Does `work`, and fails if the device objects to any of it.
    async fn checked<T>(&self, task: &str, work: impl FnOnce() -> T) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let value = work();
        // Running out of memory makes later calls invalid, so it is the first to be reported.
        let popped: Vec<_> = scopes.into_iter().rev().map(|scope| scope.pop()).collect();
        for scope in popped {
            match scope.await {
                Some(wgpu::Error::OutOfMemory { .. }) => {
                    return Err(beyond_device(format!("the WebGPU device has too little memory to {task}")));
                }
                Some(error) => return Err(device_fault(format!("WebGPU could not {task}\n{error}"))),
                None => {}
            }
        }
        self.still_there().map(|()| value)
    }

    fn still_there(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |reason| {
            Err(device_fault(format!("the WebGPU device was lost: {reason}"))
                .hint("a driver stops a kernel that runs for too long; try smaller sizes"))
        })
    }

    /// Waits for all submitted work, and returns the contents of `source`.
    async fn download(&self, source: &wgpu::Buffer) -> Result<Vec<u8>> {
        let copy = || {
            let staging = self.buffer(source.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(source, 0, &staging, 0, source.size());
            self.queue.submit([encoder.finish()]);
            staging
        };
        let staging = self.checked("read the results", copy).await?;
        let unread = |error: &dyn std::fmt::Display| device_fault(format!("WebGPU gave no results: {error}"));
        let (sender, receiver) = oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |mapped| drop(sender.send(mapped)));
        // A browser polls by itself, and refuses to block.
        if cfg!(not(target_family = "wasm")) {
            self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| unread(&error))?;
        }
        let mapped = receiver.await;
        self.still_there()?;
        mapped.map_err(|error| unread(&error))?.map_err(|error| unread(&error))?;
        let bytes = staging.get_mapped_range(..).map_err(|error| unread(&error))?.to_vec();
        staging.destroy();
        Ok(bytes)
    }
}

impl LoadedPlan<'_> {
    /// Runs the plan `repeats` times over the same buffers and waits for it. Returns the seconds that all
    /// of them took, if the device has a timer.
    pub async fn run(&self, repeats: u32) -> Result<Option<f64>> {
        let (timer, ticks) = self.gpu.checked("time the kernel", || self.gpu.timer()).await?;
        let (mut batches, mut is_first) = (self.plan.batches(repeats, self.pace.get()).peekable(), true);
        let ticks = loop {
            let submit = || {
                for _ in 0..BATCHES_IN_FLIGHT {
                    let Some(batch) = batches.next() else { break };
                    let ends = [std::mem::take(&mut is_first), batches.peek().is_none()];
                    self.submit(&batch, timer.as_ref().map(|timer| (timer, &ticks)), ends);
                }
            };
            self.gpu.checked("run the kernel", submit).await?;
            let ticks = self.gpu.download(&ticks).await?;
            if batches.peek().is_none() {
                break ticks;
            }
        };
        if let Some(watch) = &self.watch {
            LoopWatch::check(&self.gpu.download(watch).await?)?;
        }
        let ticks: Vec<u64> = ticks.as_chunks().0.iter().map(|tick| u64::from_le_bytes(*tick)).collect();
        // Browsers coarsen timestamps, and a short pass may even seem to end before it begins.
        let elapsed = ticks[1].checked_sub(ticks[0]).filter(|&elapsed| elapsed > 0);
        let seconds =
            elapsed.map(|elapsed| elapsed as f64 * f64::from(self.gpu.queue.get_timestamp_period()) * 1e-9);
        self.pace.set(seconds.map(|seconds| seconds / f64::from(repeats)));
        Ok(seconds)
    }

    /// The contents of each of [`Plan::written`], for [`Plan::unpack`].
    pub async fn read(&self) -> Result<Vec<Vec<u8>>> {
        let mut contents = Vec::new();
        for buffer in self.plan.written() {
            contents.push(self.gpu.download(&self.buffers[buffer]).await?);
        }
        Ok(contents)
    }

    /// The first batch of a run starts the timer, and the last stops it.
    fn submit(
        &self,
        batch: &[usize],
        timer: Option<(&wgpu::QuerySet, &wgpu::Buffer)>,
        [first, last]: [bool; 2],
    ) {
        let Gpu { device, queue, .. } = &self.gpu;
        let timestamp_writes =
            timer.filter(|_| first || last).map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: first.then_some(0),
                end_of_pass_write_index: last.then_some(1),
            });
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass =
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for &index in batch {
            let dispatch = &self.plan.dispatches[index];
            let (pipeline, group) = &self.pipelines[dispatch.launch];
            let offset = (!dispatch.scalars.is_empty()).then_some((index * self.uniform_stride) as u32);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, offset.as_slice());
            let [x, y, z] = dispatch.groups;
            pass.dispatch_workgroups(x, y, z);
        }
        drop(pass);
        if let Some((timer, ticks)) = timer.filter(|_| last) {
            encoder.resolve_query_set(timer, 0..2, ticks, 0);
        }
        queue.submit([encoder.finish()]);
    }
}

/// A browser would hold the memory until its next garbage collection.
impl Drop for LoadedPlan<'_> {
    fn drop(&mut self) {
        self.buffers.iter().for_each(wgpu::Buffer::destroy);
    }
}
