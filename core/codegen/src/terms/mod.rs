//! Building terms for lowered programs.

pub mod fold;
pub mod integer;
