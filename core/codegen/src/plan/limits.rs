//! Whether a plan fits a device. Drivers enforce the same limits, but in words that name no remedy.

use base::Result;
use ir::kernel::Space;

use super::{Plan, beyond_device};
use crate::program::Allocation;

/// The most that the work-items of a group may keep on the stack of one thread. Linux gives it 2 MiB or more.
const STACK_BYTES: u64 = 3 << 19;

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
        let log = self.fault_counter().map(|(buffer, _)| buffer);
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
            let what = match launch.bindings.iter().any(|binding| Some(binding.buffer) == log) {
                true => "arrays in one launch, one of them to report bad indices",
                false => "arrays in one launch",
            };
            at_most(launch.bindings.len() as u64, limits.bindings, what, fewer)?;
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

    /// For a device that runs each group on one thread of a CPU, as PoCL does. It may keep the private arrays of all
    /// the group's work-items on that thread's stack, and crashes if they do not fit.
    pub fn fits_stack(&self) -> Result<()> {
        self.program.routines.iter().try_for_each(|launch| {
            let bytes = |array: &Allocation| array.bytes(self.target()) as u64;
            let private =
                launch.temporaries.iter().filter(|it| it.space == Space::Private && it.length.is_some());
            let Some(largest) = private.clone().max_by_key(|memory| bytes(memory)) else { return Ok(()) };
            let items: u64 = launch.local.iter().copied().map(u64::from).product();
            let what =
                format!("bytes for a group's copies of `{}` and its other private arrays", largest.name);
            let hint = "use smaller groups, or put it in global memory with `lp.set_temporary_address_space`";
            at_most(items * private.map(bytes).sum::<u64>(), STACK_BYTES, &what, hint)
                .map_err(|error| error.or_at(largest.span))
        })
    }
}

fn at_most(needed: u64, most: u64, what: &str, hint: &str) -> Result<()> {
    if needed <= most {
        return Ok(());
    }
    Err(beyond_device(format!("the kernel needs {needed} {what}, but this device allows {most}")).hint(hint))
}
