//! The optional features of devices.

/// What a device may offer beyond its target's abilities. Results do not depend on it. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// WebGPU's `shader-f16`.
    pub f16: bool,
    pub subgroups: Subgroups,
    /// See [`ir::Abilities::has_fair_groups`].
    pub has_fair_groups: bool,
}

/// How code reaches a device's subgroups. CUDA always has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subgroups {
    /// Values stay in local memory.
    #[default]
    Absent,
    /// After `enable subgroups`, as in a browser.
    Enabled,
    /// With no directive, as in OpenCL and in wgpu's own compiler, which refuses that one.
    BuiltIn,
}

impl Features {
    /// What the code for people to read takes for granted.
    pub const ALL: Features = Features { f16: true, subgroups: Subgroups::Enabled, has_fair_groups: false };
}
