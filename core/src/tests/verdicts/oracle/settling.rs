//! The cases in which a step may become the baseline without asking to.

use check::Version;
use ir::kernel::{Action, Kernel, Statement};

use super::{Oracle, kernel_of};

impl Oracle {
    /// `before` is the latest complete kernel that the step was meant to keep.
    pub(super) fn may_define(&mut self, before: &Version, version: &Version) -> Result<(), String> {
        let [old, new] = [before, version].map(|it| &**it.form.written());
        let mut had_no_result = || self.runs.all(kernel_of(before)).iter().any(|ran| ran.failure().is_some());
        if has_unordered_statements(old) || spread_barriers(new) > spread_barriers(old) || had_no_result() {
            return Ok(());
        }
        Err("it orders no unordered statements and spreads no barrier, and the kernel had a result before"
            .into())
    }
}

/// Whether one statement writes what another touches, with no dependency between the two.
fn has_unordered_statements(kernel: &Kernel) -> bool {
    let is_open = |writer: &Statement, other: &Statement| {
        let mut written = writer.targets().iter().filter_map(|target| target.variable());
        writer.id != other.id
            && written.any(|name| other.writes(name) || kernel.reads(other).contains(name))
            && !kernel.depends_on(writer, &other.id)
            && !kernel.depends_on(other, &writer.id)
    };
    kernel.statements.iter().any(|writer| kernel.statements.iter().any(|other| is_open(writer, other)))
}

/// How many times a loop around a barrier is on a hardware axis.
fn spread_barriers(kernel: &Kernel) -> usize {
    let barriers = kernel.statements.iter().filter(|it| matches!(it.action, Action::Barrier(_)));
    barriers.flat_map(|barrier| &barrier.inames).filter(|iname| kernel.tag(iname).is_hardware()).count()
}
