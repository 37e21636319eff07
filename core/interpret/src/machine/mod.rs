//! Running a resolved kernel. The work-items of a group take turns from one barrier to the next.

mod observer;
mod order;
mod statement;

use base::{Cause, Diagnostic, Result, Span};
use ir::kernel::Space;

pub use self::observer::{ObservedAccess, ObservedInstance, Observer, listed};
pub use self::order::ItemOrder;
use self::order::Snapshot;
use crate::arithmetic::Arithmetic;
use crate::resolved::{
    AXES, LoadedBound, Resolved, ResolvedLaunch, ResolvedLoop, ResolvedNode, ResolvedSet, ResolvedVariable,
    hull,
};

/// The most operations in one run.
const MAX_OPERATIONS: u64 = 4_000_000_000;
/// The most bytes of memory in one run.
const MAX_MEMORY_BYTES: u64 = 1 << 30;

pub struct Machine<'a, A: Arithmetic> {
    resolved: &'a Resolved<'a>,
    arithmetic: A,
    observer: Option<&'a mut dyn Observer>,
    counters: Vec<i64>,
    registers: Vec<A::Cell>,
    memories: Vec<MemoryCells<A::Cell>>,
    /// Which copy of the private variables is in use.
    copy: usize,
    /// For each address space, a number that changes whenever its temporaries lose their values.
    lifetimes: [u32; 3],
    fuel: u64,
    /// A device may have run other iterations, so nothing is known of its results.
    lost: bool,
    order: ItemOrder,
    /// What has been overwritten by the one that is running, of several that run at once.
    journal: Option<Vec<Snapshot<A::Cell>>>,
}

struct MemoryCells<Cell> {
    cells: Vec<Cell>,
    /// The lifetime in which each cell was last written. Empty if all cells start with values.
    written: Vec<u32>,
    /// A device may have written other elements.
    lost: bool,
}

impl<'a, A: Arithmetic> Machine<'a, A> {
    /// Memory starts as zeros. It gives up after `fuel` operations, if that is sooner than its limit.
    pub fn new(resolved: &'a Resolved<'a>, arithmetic: A, fuel: u64) -> Result<Self> {
        // A run that would go on for long is refused before it starts.
        if fuel >= MAX_OPERATIONS && resolved.cost() > MAX_OPERATIONS {
            return Err(too_large(format!("{MAX_OPERATIONS} operations")));
        }
        let copies = private_copies(&resolved.body) as u64;
        let cells = |memory: &ResolvedVariable| {
            let one_copy = memory.placement.size as u64 * memory.width as u64;
            one_copy.saturating_mul(if memory.space == Space::Private { copies } else { 1 })
        };
        let total = resolved.memories.iter().map(cells).fold(0, u64::saturating_add);
        if total > MAX_MEMORY_BYTES / size_of::<A::Cell>() as u64 {
            return Err(too_large(format!("{} MiB", MAX_MEMORY_BYTES >> 20)));
        }
        let memories = resolved.memories.iter().map(|memory| MemoryCells {
            cells: vec![A::exactly(0); cells(memory) as usize],
            written: vec![0; if memory.starts_unwritten { cells(memory) as usize } else { 0 }],
            lost: false,
        });
        Ok(Self {
            resolved,
            arithmetic,
            observer: None,
            counters: vec![0; resolved.counters.len()],
            registers: resolved.registers.iter().map(|&bits| A::exactly(bits)).collect(),
            memories: memories.collect(),
            copy: 0,
            lifetimes: [1; 3],
            fuel: fuel.min(MAX_OPERATIONS),
            lost: false,
            order: ItemOrder::default(),
            journal: None,
        })
    }

    pub fn in_order(self, order: ItemOrder) -> Self {
        Self { order, ..self }
    }

    /// Sets a variable from its scalars, in row-major order.
    pub fn write(&mut self, variable: usize, scalars: impl Iterator<Item = u64>) {
        for (position, (cell, bits)) in self.resolved.cells_of(variable).zip(scalars).enumerate() {
            self.memories[variable].cells[cell] = self.arithmetic.given(variable, position, bits);
        }
    }

    /// A variable's scalars, in row-major order.
    pub fn read(&self, variable: usize) -> impl Iterator<Item = A::Cell> {
        let storage = &self.memories[variable];
        let cells = self.resolved.cells_of(variable).map(|cell| storage.cells[cell]);
        cells.map(|cell| if self.lost || storage.lost { A::doubted(cell) } else { cell })
    }

    pub fn run(&mut self, observer: Option<&'a mut dyn Observer>) -> Result<()> {
        self.observer = observer;
        self.nodes(&self.resolved.body)
    }

    /// Runs nodes on the host, or for one work-item.
    fn nodes(&mut self, nodes: &'a [ResolvedNode]) -> Result<()> {
        for node in nodes {
            match node {
                ResolvedNode::Statement(at) => self.statement(*at)?,
                ResolvedNode::Launch(launch) => self.launch(launch)?,
                ResolvedNode::Barrier { .. } => {}
                ResolvedNode::Loop(inner) => {
                    let Some((first, last)) = self.range(inner) else { continue };
                    self.spend(last.abs_diff(first))?;
                    if inner.is_vector && self.order.of_lanes() != ItemOrder::Forwards {
                        self.side_by_side(
                            last.abs_diff(first) + 1,
                            self.order.of_lanes(),
                            |machine, lane| {
                                machine.counters[inner.counter] = first + lane as i64;
                                machine.nodes(&inner.body)
                            },
                        )?;
                        continue;
                    }
                    for value in first..=last {
                        self.counters[inner.counter] = value;
                        self.nodes(&inner.body)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn launch(&mut self, launch: &'a ResolvedLaunch) -> Result<()> {
        if let Some(observer) = &mut self.observer {
            observer.launch();
        }
        let [x, y, z] = launch.group_counts(&self.counters);
        let groups = x.saturating_mul(y).saturating_mul(z);
        self.spend((groups as u64).saturating_mul(launch.items() as u64))?;
        self.side_by_side(groups as u64, self.order, |machine, group| {
            let group = group as i64;
            machine.counters[..AXES].copy_from_slice(&[group % x, group / x % y, group / x / y]);
            machine.renew(Space::Local);
            machine.renew(Space::Private);
            machine.together(launch, &launch.body)
        })
    }

    /// Runs nodes for all the work-items of a group.
    fn together(&mut self, launch: &'a ResolvedLaunch, nodes: &'a [ResolvedNode]) -> Result<()> {
        for stretch in nodes.chunk_by(|a, b| !a.has_barrier() && !b.has_barrier()) {
            match stretch {
                [ResolvedNode::Barrier { global }] => {
                    if let Some(observer) = &mut self.observer {
                        observer.barrier(*global);
                    }
                }
                [ResolvedNode::Loop(inner)] if inner.has_barrier => {
                    let ranges = (0..launch.items())
                        .filter_map(|item| self.enter(launch, item).then(|| self.range(inner))?);
                    let Some((first, last)) = ranges.reduce(hull) else { continue };
                    self.spend(last.abs_diff(first).saturating_mul(launch.items() as u64))?;
                    for value in first..=last {
                        self.counters[inner.counter] = value;
                        self.together(launch, &inner.body)?;
                    }
                }
                _ => self.side_by_side(launch.items() as u64, self.order, |machine, item| {
                    if machine.enter(launch, item as usize) { machine.nodes(stretch) } else { Ok(()) }
                })?,
            }
        }
        Ok(())
    }

    /// Turns to a work-item of the group, and says whether it runs. With no barrier, all share one private copy.
    fn enter(&mut self, launch: &ResolvedLaunch, item: usize) -> bool {
        let mut rest = item;
        for axis in 0..AXES {
            let size = launch.local.get(axis).map_or(1, |&size| size as usize);
            self.counters[AXES + axis] = (rest % size) as i64;
            rest /= size;
        }
        self.copy = if launch.has_barrier { item } else { 0 };
        if !launch.has_barrier {
            self.renew(Space::Private);
        }
        self.holds(&launch.grid)
    }

    fn renew(&mut self, space: Space) {
        self.lifetimes[space as usize] = self.lifetimes[space as usize].wrapping_add(1).max(1);
    }

    fn range(&mut self, inner: &ResolvedLoop) -> Option<(i64, i64)> {
        let reaches = inner.reaches.iter();
        reaches.filter_map(|reach| self.fetch(&reach.data).then(|| reach.at(&self.counters))?).reduce(hull)
    }

    #[inline]
    fn holds(&mut self, domain: &ResolvedSet) -> bool {
        self.fetch(&domain.data) && domain.holds(&self.counters)
    }

    /// Reads loop bounds from memory. If one is not written, its writer has not run here, and nor does the loop.
    #[inline]
    fn fetch(&mut self, data: &[LoadedBound]) -> bool {
        data.iter().all(|datum| {
            let cell = self.first_cell(datum.memory, self.resolved.memories[datum.memory].placement.offset);
            let Some(&value) = self.memories[datum.memory].cells.get(cell) else { return false };
            self.counters[datum.counter] = A::bits(value) as i64;
            self.lost |= A::is_doubtful(value);
            self.is_written(datum.memory, cell)
        })
    }

    #[inline]
    fn spend(&mut self, operations: u64) -> Result<()> {
        let left = self.fuel.checked_sub(operations);
        self.fuel = left.ok_or_else(|| too_large(format!("{MAX_OPERATIONS} operations")))?;
        Ok(())
    }
}

impl Resolved<'_> {
    /// The cells of a variable's scalars, in row-major order.
    fn cells_of(&self, variable: usize) -> impl Iterator<Item = usize> {
        let memory = &self.memories[variable];
        memory
            .placement
            .positions()
            .flat_map(|position| position * memory.width..(position + 1) * memory.width)
    }
}

/// Work-items that meet at a barrier are alive at the same time.
fn private_copies(nodes: &[ResolvedNode]) -> usize {
    let copies = |node: &ResolvedNode| match node {
        ResolvedNode::Launch(launch) if launch.has_barrier => launch.items(),
        ResolvedNode::Loop(host) => private_copies(&host.body),
        _ => 1,
    };
    nodes.iter().map(copies).fold(1, usize::max)
}

fn too_large(limit: String) -> Diagnostic {
    let message = format!("at these sizes the interpreter would need more than its limit of {limit}");
    Diagnostic::error(Span::NONE, message)
        .because(Cause::Limit)
        .hint("choose smaller sizes, or another back end")
}
