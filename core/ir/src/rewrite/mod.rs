//! Rewrites of a kernel that steps and the scheduler share.

pub mod auto_axes;
pub mod axis_range;
pub mod extent;
pub mod inline;
pub mod privatize;
pub mod realize;
pub mod renaming;
pub mod shadow;
pub mod sites;
pub mod split;
