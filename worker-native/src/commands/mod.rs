//! The commands that fit in a file each.

pub mod bench;
pub mod check;
pub mod count;
pub mod devices;
pub mod equiv;
pub mod export;
pub mod generate;
pub mod import;
pub mod link;
pub mod optimize;
pub mod run;
pub mod tune;
