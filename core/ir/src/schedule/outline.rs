//! A kernel as far as loopy takes it before it counts.

use base::{Name, Result};

use super::barriers::{self, Conflict};
use super::tree::{Launch, Node};
use super::{arrange, axes, made_plain, storage};
use crate::kernel::Kernel;

/// As [`super::Scheduled`], but the statements keep their hardware inames, so the launches have no axes and a
/// work-group need not have a constant size. The barriers are those that loopy would insert.
pub struct Outline {
    pub kernel: Kernel,
    pub body: Vec<Node>,
}

impl Outline {
    pub fn new(kernel: &Kernel) -> Result<Self> {
        let mut kernel = made_plain(kernel, &mut Vec::new())?;
        let mut body = arrange(&mut kernel, &mut Vec::new())?;
        storage::name_unknown_lengths(&mut kernel);
        barriers::insert(&kernel, &mut body, Conflict::SameVariable)?;
        Ok(Self { kernel, body })
    }

    /// The axes of a launch inside the `host` loops, as a launch with no body.
    pub fn axes(&self, host: &[Name], launch: &Launch) -> Result<Launch> {
        let axes = axes::measure(&self.kernel, host, launch)?;
        Ok(Launch {
            name: launch.name,
            grid: axes::grid(&axes),
            groups: axes.groups,
            local: axes.local,
            body: Vec::new(),
        })
    }
}
