//! The runner that the page uses, on a native adapter.

use gpu::Gpu;
use loopscope_core::Target;
use loopscope_core::device::{Features, Plan, beyond_device};
use pollster::block_on;
use wgpu::DeviceType;

use super::{Driver, Result, Runnable, choose};

pub struct WebGpu(Gpu);

pub fn names() -> Result<Vec<String>> {
    Ok(adapters()?.iter().map(|adapter| name(&adapter.get_info())).collect())
}

/// The fastest kind comes first.
fn adapters() -> Result<Vec<wgpu::Adapter>> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // A debug build would otherwise load validation layers and check shaders more slowly than a release.
    descriptor.flags = wgpu::InstanceFlags::empty();
    let mut adapters = block_on(wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::PRIMARY));
    if adapters.is_empty() {
        return Err(beyond_device("there is no adapter for wgpu").hint(
            "install your GPU's Vulkan driver, or lavapipe for the CPU (`apt install mesa-vulkan-drivers`)",
        ));
    }
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::Cpu => 2,
        _ => 1,
    });
    Ok(adapters)
}

fn name(info: &wgpu::AdapterInfo) -> String {
    format!("{} ({})", info.name, info.backend)
}

impl WebGpu {
    pub fn open(wanted: Option<&str>) -> Result<Self> {
        let adapters = adapters()?;
        let names: Vec<_> = adapters.iter().map(|adapter| name(&adapter.get_info())).collect();
        let mut gpu = block_on(Gpu::open(&adapters[choose(&names, wanted)?]))?;
        gpu.create_module = without_second_guards;
        Ok(Self(gpu))
    }
}

/// wgpu's own guards would repeat the plan's, and its loop counters keep drivers from unrolling.
fn without_second_guards(device: &wgpu::Device, shader: wgpu::ShaderModuleDescriptor) -> wgpu::ShaderModule {
    let checks = wgpu::ShaderRuntimeChecks {
        bounds_checks: false,
        force_loop_bounding: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    // SAFETY: every index of a plan is proved in bounds or clamped, and its loops count up to a bound.
    unsafe { device.create_shader_module_trusted(shader, checks) }
}

impl Driver for WebGpu {
    fn name(&self) -> String {
        name(self.0.info())
    }

    fn target(&self) -> Target {
        Target::Wgsl
    }

    fn features(&self) -> Features {
        self.0.features()
    }

    fn load<'a>(&'a self, plan: &'a Plan, warnings: &mut Vec<String>) -> Result<Box<dyn Runnable + 'a>> {
        let mut loaded = block_on(self.0.load(plan))?;
        warnings.append(&mut loaded.warnings);
        Ok(Box::new(loaded))
    }
}

impl Runnable for gpu::LoadedPlan<'_> {
    fn run(&mut self, repeats: u32) -> Result<Option<f64>> {
        block_on(gpu::LoadedPlan::run(self, repeats))
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        block_on(gpu::LoadedPlan::read(self))
    }
}
