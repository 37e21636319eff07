//! What a runner needs to run a program on a device.
