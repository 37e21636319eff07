//! Whether a plan fits a device. Drivers enforce the same limits, but in words that name no remedy.

use super::{Plan, beyond_device};
use crate::diagnostic::Result;

/// The most that a device allows.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Work-items in a group along each axis, and in all.
    pub local: [u64; 3],
    pub work_items: u64,
    pub groups: [u64; 3],
    pub local_bytes: u64,
    pub buffer_bytes: u64,
    /// Buffers that one launch uses.
    pub bindings: u64,
}

impl Plan {
    pub fn fits(&self, limits: &Limits) -> Result<()> {
        for launch in &self.launches {
            let smaller = "split the loops that are tagged `l.*` by smaller factors";
            let local = launch.local.map(u64::from);
            let work_items = local.iter().fold(1, |product: u64, &length| product.saturating_mul(length));
            at_most(work_items, limits.work_items, "work-items in a group", smaller)?;
            for (axis, (length, most)) in local.into_iter().zip(limits.local).enumerate() {
                at_most(length, most, &format!("work-items along `l.{axis}`"), smaller)?;
            }
            at_most(launch.local_bytes, limits.local_bytes, "bytes of local memory", "use smaller tiles")?;
            let fewer = "join arrays with `lp.concatenate_arrays`, or use another back end";
            at_most(launch.bindings.len() as u64, limits.bindings, "arrays in one launch", fewer)?;
        }
        for (axis, most) in limits.groups.into_iter().enumerate() {
            let groups = self.dispatches.iter().map(|dispatch| dispatch.groups[axis]).max().unwrap_or(0);
            let hint = "use larger groups, or split that loop over a second group axis";
            at_most(groups.into(), most, &format!("groups along `g.{axis}`"), hint)?;
        }
        self.buffers.iter().try_for_each(|buffer| {
            let what = format!("bytes for `{}`", buffer.name);
            at_most(buffer.bytes.len() as u64, limits.buffer_bytes, &what, "use smaller sizes")
        })
    }
}

fn at_most(needed: u64, most: u64, what: &str, hint: &str) -> Result<()> {
    if needed <= most {
        return Ok(());
    }
    Err(beyond_device(format!("the kernel needs {needed} {what}, but this device allows {most}")).hint(hint))
}
