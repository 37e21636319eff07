//! How much stack the compiler needs. The build script of the WebAssembly shells shares this file.

/// A thread with this much stack can take any input, since the limits bound the depth of every recursion. It also
/// has room for the private arrays of generated C, which runs on the caller's stack.
pub const STACK_BYTES: usize = 8 << 20;
