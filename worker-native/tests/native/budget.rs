//! The limits on work and memory, which hold for any script.
