//! The optional features of devices.

/// What a device may offer beyond its target's abilities. Results do not depend on it. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// WebGPU's `shader-f16`.
    pub f16: bool,
}

impl Features {
    /// What the code for people to read takes for granted.
    pub const ALL: Features = Features { f16: true };
}
