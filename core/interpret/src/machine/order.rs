//! The orders in which a device may take what runs in parallel. A kernel with no race gives one result in all.

use base::Result;

use super::Machine;
use crate::arithmetic::Arithmetic;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ItemOrder {
    /// Work-groups and work-items take turns, from the first.
    #[default]
    Forwards,
    Backwards,
    /// None sees what another writes until a barrier or the end of the launch, so updates are lost.
    AtOnce,
    /// The same two for the lanes of each vector, in work-items that take turns.
    LanesBackwards,
    LanesAtOnce,
}

impl ItemOrder {
    /// The order of a vector's lanes, as if they were work-items.
    pub(super) fn of_lanes(self) -> ItemOrder {
        match self {
            Self::LanesBackwards => Self::Backwards,
            Self::LanesAtOnce => Self::AtOnce,
            _ => Self::Forwards,
        }
    }
}

/// What a cell held at some time.
pub(super) struct Snapshot<Cell> {
    memory: usize,
    cell: usize,
    value: Cell,
    written: Option<u32>,
}

impl<A: Arithmetic> Machine<'_, A> {
    /// Runs `count` things that nothing orders. If they run at once, each sees memory as it was before them all.
    #[inline]
    pub(super) fn side_by_side(
        &mut self,
        count: u64,
        order: ItemOrder,
        mut run: impl FnMut(&mut Self, u64) -> Result<()>,
    ) -> Result<()> {
        if order != ItemOrder::AtOnce {
            let is_backwards = order == ItemOrder::Backwards;
            return (0..count)
                .try_for_each(|turn| run(self, if is_backwards { count - 1 - turn } else { turn }));
        }
        let mut writes = Vec::new();
        for turn in 0..count {
            let outer = self.journal.replace(Vec::new());
            run(self, turn)?;
            let overwritten = std::mem::replace(&mut self.journal, outer).unwrap_or_default();
            writes.extend(overwritten.iter().map(|old| self.held(old.memory, old.cell)));
            overwritten.into_iter().rev().for_each(|old| self.restore(old));
        }
        for write in writes {
            self.note(write.memory, write.cell);
            self.restore(write);
        }
        Ok(())
    }

    /// Notes a cell that a statement is about to write. An atomic update and a term of a reduction are never lost.
    #[cold]
    pub(super) fn note_store(&mut self, statement: usize, memory: usize, cells: std::ops::Range<usize>) {
        let kernel = &self.resolved.scheduled.kernel;
        if !kernel.statements[statement].is_atomic() && !kernel.variables[memory].is_accumulator() {
            cells.for_each(|cell| self.note(memory, cell));
        }
    }

    fn note(&mut self, memory: usize, cell: usize) {
        let held = self.held(memory, cell);
        if let Some(journal) = &mut self.journal {
            journal.push(held);
        }
    }

    fn held(&self, memory: usize, cell: usize) -> Snapshot<A::Cell> {
        let storage = &self.memories[memory];
        Snapshot { memory, cell, value: storage.cells[cell], written: storage.written.get(cell).copied() }
    }

    fn restore(&mut self, Snapshot { memory, cell, value, written }: Snapshot<A::Cell>) {
        let storage = &mut self.memories[memory];
        storage.cells[cell] = value;
        if let Some(written) = written {
            storage.written[cell] = written;
        }
    }
}
