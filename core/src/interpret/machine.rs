//! Running a program. The work-items of a group take turns from one barrier to the next.

use super::code::{Instruction, Site, Subscript};
use super::formula::{Datum, Domain, hull};
use super::operation::{Arithmetic, Operation};
use super::program::{AXES, Launch, Loop, Node, Program};
use crate::diagnostic::Result;
use crate::kernel::{Role, Scalar, Space, Statement};
use crate::{Cause, Diagnostic, Name, Span};

/// The most operations in one run.
const MAX_OPERATIONS: u64 = 4_000_000_000;
/// The most bytes of memory in one run.
const MAX_MEMORY_BYTES: u64 = 1 << 30;

/// Is told what a run does, in order.
pub trait Observer {
    /// A statement's domain holds, and its predicates are about to be evaluated.
    fn instance(&mut self, _: &Instance) {}
    fn access(&mut self, instance: &Instance, access: &Access);
    fn launch(&mut self) {}
    /// The work-items of a group meet. They order their accesses to local memory, and to global if `global`.
    fn barrier(&mut self, _global: bool) {}
}

/// One iteration of one statement.
pub struct Instance<'a> {
    program: &'a Program<'a>,
    counters: &'a [i64],
    /// An index into the scheduled kernel's statements.
    pub statement: usize,
}

pub struct Access<'a> {
    /// An index into the scheduled kernel's variables.
    pub variable: usize,
    pub indices: &'a [i64],
    /// The scalars touched. Those of a private or local variable are reused by later work-items or groups.
    pub cells: std::ops::Range<usize>,
    pub is_write: bool,
    pub span: Span,
}

pub struct Machine<'a, A: Arithmetic> {
    program: &'a Program<'a>,
    arithmetic: A,
    observer: Option<&'a mut dyn Observer>,
    counters: Vec<i64>,
    registers: Vec<A::Cell>,
    memories: Vec<Storage<A::Cell>>,
    /// Which copy of the private variables is in use.
    copy: usize,
    /// For each address space, a number that changes whenever its temporaries lose their values.
    lifetimes: [u32; 3],
    fuel: u64,
    /// A device may have run other iterations, so nothing is known of its results.
    lost: bool,
}

struct Storage<Cell> {
    cells: Vec<Cell>,
    /// The lifetime in which each cell was last written. Empty if all cells start with values.
    written: Vec<u32>,
    /// A device may have written other elements.
    lost: bool,
}

enum Fault<'a> {
    OutOfBounds(&'a Site),
    Unwritten(&'a Site),
    Conversion(f64, Operation, Span),
}

impl<'a, A: Arithmetic> Machine<'a, A> {
    /// Memory starts as zeros.
    pub fn new(program: &'a Program<'a>, arithmetic: A) -> Result<Self> {
        if program.cost() > MAX_OPERATIONS {
            return Err(too_large(format!("{MAX_OPERATIONS} operations")));
        }
        let copies = private_copies(&program.body) as u64;
        let cells = |memory: &super::program::Memory| {
            let one_copy = memory.placement.size as u64 * memory.width as u64;
            one_copy.saturating_mul(if memory.space == Space::Private { copies } else { 1 })
        };
        let total = program.memories.iter().map(cells).fold(0, u64::saturating_add);
        if total > MAX_MEMORY_BYTES / size_of::<A::Cell>() as u64 {
            return Err(too_large(format!("{} MiB", MAX_MEMORY_BYTES >> 20)));
        }
        let memories = program.memories.iter().map(|memory| Storage {
            cells: vec![A::exactly(0); cells(memory) as usize],
            written: vec![0; if memory.starts_unwritten { cells(memory) as usize } else { 0 }],
            lost: false,
        });
        Ok(Self {
            program,
            arithmetic,
            observer: None,
            counters: vec![0; program.counters.len()],
            registers: program.registers.iter().map(|&bits| A::exactly(bits)).collect(),
            memories: memories.collect(),
            copy: 0,
            lifetimes: [1; 3],
            fuel: MAX_OPERATIONS,
            lost: false,
        })
    }

    /// Sets a variable from its scalars, in row-major order.
    pub fn write(&mut self, variable: usize, scalars: impl Iterator<Item = u64>) {
        for (cell, bits) in self.program.cells_of(variable).zip(scalars) {
            self.memories[variable].cells[cell] = A::exactly(bits);
        }
    }

    /// A variable's scalars, in row-major order.
    pub fn read(&self, variable: usize) -> impl Iterator<Item = A::Cell> {
        let storage = &self.memories[variable];
        let cells = self.program.cells_of(variable).map(|cell| storage.cells[cell]);
        cells.map(|cell| if self.lost || storage.lost { A::doubted(cell) } else { cell })
    }

    pub fn run(&mut self, observer: Option<&'a mut dyn Observer>) -> Result<()> {
        self.observer = observer;
        self.nodes(&self.program.body)
    }

    /// Runs nodes on the host, or for one work-item.
    fn nodes(&mut self, nodes: &'a [Node]) -> Result<()> {
        for node in nodes {
            match node {
                Node::Statement(at) => self.statement(*at)?,
                Node::Launch(launch) => self.launch(launch)?,
                Node::Barrier { .. } => {}
                Node::Loop(inner) => {
                    let Some((first, last)) = self.range(inner) else { continue };
                    self.spend(last.abs_diff(first))?;
                    for value in first..=last {
                        self.counters[inner.counter] = value;
                        self.nodes(&inner.body)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn launch(&mut self, launch: &'a Launch) -> Result<()> {
        if let Some(observer) = &mut self.observer {
            observer.launch();
        }
        let [x, y, z] = launch.group_counts(&self.counters);
        let groups = x.saturating_mul(y).saturating_mul(z);
        self.spend((groups as u64).saturating_mul(launch.items() as u64))?;
        for group in 0..groups {
            self.counters[..AXES].copy_from_slice(&[group % x, group / x % y, group / x / y]);
            self.renew(Space::Local);
            self.renew(Space::Private);
            self.together(launch, &launch.body)?;
        }
        Ok(())
    }

    /// Runs nodes for all the work-items of a group.
    fn together(&mut self, launch: &'a Launch, nodes: &'a [Node]) -> Result<()> {
        for stretch in nodes.chunk_by(|a, b| !a.has_barrier() && !b.has_barrier()) {
            match stretch {
                [Node::Barrier { global }] => {
                    if let Some(observer) = &mut self.observer {
                        observer.barrier(*global);
                    }
                }
                [Node::Loop(inner)] if inner.has_barrier => {
                    let ranges = (0..launch.items())
                        .filter_map(|item| self.enter(launch, item).then(|| self.range(inner))?);
                    let Some((first, last)) = ranges.reduce(hull) else { continue };
                    self.spend(last.abs_diff(first).saturating_mul(launch.items() as u64))?;
                    for value in first..=last {
                        self.counters[inner.counter] = value;
                        self.together(launch, &inner.body)?;
                    }
                }
                _ => {
                    for item in 0..launch.items() {
                        if self.enter(launch, item) {
                            self.nodes(stretch)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Turns to a work-item of the group, and says whether it runs. With no barrier, all share one private copy.
    fn enter(&mut self, launch: &Launch, item: usize) -> bool {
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

    fn range(&mut self, inner: &Loop) -> Option<(i64, i64)> {
        let reaches = inner.reaches.iter();
        reaches.filter_map(|reach| self.fetch(&reach.data).then(|| reach.at(&self.counters))?).reduce(hull)
    }

    #[inline]
    fn holds(&mut self, domain: &Domain) -> bool {
        self.fetch(&domain.data) && domain.holds(&self.counters)
    }

    /// Reads loop bounds from memory. If one is not written, its writer has not run here, and nor does the loop.
    #[inline]
    fn fetch(&mut self, data: &[Datum]) -> bool {
        data.iter().all(|datum| {
            let cell = self.first_cell(datum.memory, self.program.memories[datum.memory].placement.offset);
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

    #[inline]
    fn statement(&mut self, at: usize) -> Result<()> {
        let code = &self.program.statements[at];
        if !self.holds(&code.domain) {
            return Ok(());
        }
        self.spend(code.instructions.len() as u64)?;
        if let Some(observer) = &mut self.observer {
            observer.instance(&Instance { program: self.program, counters: &self.counters, statement: at });
        }
        match self.execute(at, &code.instructions) {
            Ok(()) => Ok(()),
            // A copy may take along elements that nothing has written, provided that nothing uses them.
            Err(Fault::Unwritten(_))
                if self.program.scheduled.kernel.statements[at].role == Role::Staging =>
            {
                Ok(())
            }
            Err(fault) => Err(self.report(at, &fault)),
        }
    }

    /// Under a condition that is in doubt, a fault may be on the path not taken, so it only casts doubt.
    fn execute(&mut self, at: usize, instructions: &'a [Instruction]) -> Result<(), Fault<'a>> {
        let is_true = |cell| A::bits(cell) != 0;
        let (mut next, mut in_doubt) = (0, false);
        // `Some` if a predicate is in doubt, with whether they all hold for the reference.
        let mut runs: Option<bool> = None;
        while let Some(instruction) = instructions.get(next) {
            next += 1;
            match *instruction {
                Instruction::Apply { operation, result, operands: [a, b, c, d], span } => {
                    let held = &self.registers;
                    self.registers[result] = match self
                        .arithmetic
                        .apply(operation, [&held[a], &held[b], &held[c], &held[d]])
                    {
                        Some(value) => value,
                        None if in_doubt => A::doubted(A::exactly(0)),
                        None => {
                            return Err(Fault::Conversion(f64::from_bits(A::bits(held[a])), operation, span));
                        }
                    };
                }
                Instruction::Count { ref formula, result } => {
                    self.registers[result] = A::exactly(formula.at(&self.counters) as u64)
                }
                Instruction::Load { ref site, result } => match self.load(at, site, result) {
                    Err(_) if in_doubt || self.has_doubtful_index(site) => {
                        self.registers[result..][..site.count].fill(A::doubted(A::exactly(0)));
                    }
                    outcome => outcome?,
                },
                Instruction::Store { ref site, ref values } => {
                    let stored = self.store(at, site, values, runs);
                    if self.has_doubtful_index(site) || stored.is_err() && in_doubt {
                        self.memories[site.memory].lost = true;
                    } else {
                        stored?;
                    }
                }
                Instruction::Require(predicate) => {
                    let predicate = self.registers[predicate];
                    if A::is_doubtful(predicate) {
                        (in_doubt, runs) = (true, Some(runs != Some(false) && is_true(predicate)));
                    } else if !is_true(predicate) {
                        break;
                    }
                }
                Instruction::SkipIf { condition, value, to } => {
                    let condition = self.registers[condition];
                    if A::is_doubtful(condition) {
                        in_doubt = true;
                    } else if is_true(condition) == value {
                        next = to;
                    }
                }
                Instruction::Choose { condition, then, otherwise, scalar, result } => {
                    let held = &self.registers;
                    let (chosen, other) =
                        if is_true(held[condition]) { (then, otherwise) } else { (otherwise, then) };
                    self.registers[result] = if A::is_doubtful(held[condition]) {
                        A::either(held[chosen], held[other], scalar)
                    } else {
                        held[chosen]
                    };
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn load(&mut self, at: usize, site: &'a Site, result: usize) -> Result<(), Fault<'a>> {
        let first = self.locate(at, site, false)?;
        let is_doubtful = self.memories[site.memory].lost || self.has_doubtful_index(site);
        for part in 0..site.count {
            if !self.is_written(site.memory, first + part) {
                return Err(Fault::Unwritten(site));
            }
            let cell = self.memories[site.memory].cells[first + part];
            self.registers[result + part] = if is_doubtful { A::doubted(cell) } else { cell };
        }
        Ok(())
    }

    #[inline]
    fn store(
        &mut self,
        at: usize,
        site: &'a Site,
        values: &[(usize, Scalar)],
        runs: Option<bool>,
    ) -> Result<(), Fault<'a>> {
        let first = self.locate(at, site, true)?;
        let lifetime = self.lifetimes[self.program.memories[site.memory].space as usize];
        let storage = &mut self.memories[site.memory];
        for (cell, &(register, scalar)) in (first..).zip(values) {
            let (new, old) = (self.registers[register], storage.cells[cell]);
            storage.cells[cell] = match runs {
                None => new,
                Some(true) => A::either(new, old, scalar),
                Some(false) => A::either(old, new, scalar),
            };
            if let Some(written) = storage.written.get_mut(cell) {
                *written = lifetime;
            }
        }
        Ok(())
    }

    /// The first cell that an access touches.
    #[inline]
    fn locate(&mut self, at: usize, site: &'a Site, is_write: bool) -> Result<usize, Fault<'a>> {
        let mut position = self.program.memories[site.memory].placement.offset;
        for axis in site.axes.as_slice() {
            let index = self.index(&axis.index);
            if index < 0 || index >= axis.length {
                return Err(Fault::OutOfBounds(site));
            }
            position += index * axis.stride;
        }
        let first = self.first_cell(site.memory, position) + site.first;
        if self.observer.is_some() {
            self.observe(at, site, first, is_write);
        }
        Ok(first)
    }

    #[inline]
    fn index(&self, subscript: &Subscript) -> i64 {
        match subscript {
            Subscript::Affine(formula) => formula.at(&self.counters),
            Subscript::Computed(register) => A::bits(self.registers[*register]) as i64,
        }
    }

    #[inline]
    fn has_doubtful_index(&self, site: &Site) -> bool {
        site.axes.iter().any(
            |axis| matches!(axis.index, Subscript::Computed(held) if A::is_doubtful(self.registers[held])),
        )
    }

    #[inline]
    fn first_cell(&self, memory: usize, position: i64) -> usize {
        let memory = &self.program.memories[memory];
        let copy = if let Space::Private = memory.space { self.copy } else { 0 };
        (copy * memory.placement.size + position as usize) * memory.width
    }

    #[inline]
    fn is_written(&self, memory: usize, cell: usize) -> bool {
        let lifetime = self.lifetimes[self.program.memories[memory].space as usize];
        self.memories[memory].written.get(cell).is_none_or(|&written| written == lifetime)
    }

    fn indices(&self, site: &Site) -> Vec<i64> {
        site.axes.iter().map(|axis| self.index(&axis.index)).collect()
    }

    #[cold]
    fn observe(&mut self, at: usize, site: &Site, first: usize, is_write: bool) {
        let (indices, cells) = (&self.indices(site), first..first + site.count);
        let instance = Instance { program: self.program, counters: &self.counters, statement: at };
        if let Some(observer) = &mut self.observer {
            observer.access(
                &instance,
                &Access { variable: site.memory, indices, cells, is_write, span: site.span },
            );
        }
    }

    #[cold]
    fn report(&self, at: usize, fault: &Fault) -> Diagnostic {
        let instance = Instance { program: self.program, counters: &self.counters, statement: at };
        let name = |site: &Site| &self.program.scheduled.kernel.variables[site.memory].name;
        let element = |site: &Site| crate::host::element_name(name(site), &self.indices(site));
        let (span, what, hint) = match fault {
            Fault::OutOfBounds(site) => {
                let lengths: Vec<String> = site.axes.iter().map(|axis| axis.length.to_string()).collect();
                let what = format!(
                    "{} is out of bounds, as `{}` has shape ({})",
                    element(site),
                    name(site),
                    lengths.join(", ")
                );
                (
                    site.span,
                    what,
                    "check the index and the data that it comes from, or guard the access with `if`",
                )
            }
            Fault::Unwritten(site) => (
                site.span,
                format!("{} is read before anything has written it", element(site)),
                "write it first, on every path",
            ),
            Fault::Conversion(value, operation, span) => {
                let to = if let Operation::Cast { to, .. } = operation { to.name() } else { "its type" };
                (
                    *span,
                    format!("{value:?} does not fit {to}"),
                    "devices differ on such a conversion; limit the value with `clamp`",
                )
            }
        };
        let iteration = instance.iteration();
        let message = if iteration.is_empty() { what } else { format!("in iteration ({iteration}), {what}") };
        Diagnostic::error(span, message).or_at(instance.source().span).hint(hint)
    }
}

impl Instance<'_> {
    pub fn source(&self) -> &Statement {
        &self.program.scheduled.kernel.statements[self.statement]
    }

    /// The value of a size, or of a loop or hardware axis around the statement.
    pub fn value(&self, name: &Name) -> Option<i64> {
        let counter = self.program.counters.iter().position(|counter| counter == name);
        counter.map(|counter| self.counters[counter]).or_else(|| (self.program.sizes)(name))
    }

    /// The work-group's position and the work-item's within it.
    pub fn work_item(&self) -> ([i64; AXES], [i64; AXES]) {
        (
            std::array::from_fn(|axis| self.counters[axis]),
            std::array::from_fn(|axis| self.counters[AXES + axis]),
        )
    }

    /// Its inames as the script knows them, with their values.
    pub fn coordinates(&self) -> Vec<(Name, i64)> {
        let coordinates = self.program.scheduled.coordinates[self.statement].iter();
        coordinates
            .filter_map(|(name, aff)| Some((name.clone(), aff.eval(&|name| self.value(name))?)))
            .collect()
    }

    /// As messages give it: `i=2, j=0`.
    pub fn iteration(&self) -> String {
        self.coordinates()
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Program<'_> {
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
fn private_copies(nodes: &[Node]) -> usize {
    let copies = |node: &Node| match node {
        Node::Launch(launch) if launch.has_barrier => launch.items(),
        Node::Loop(host) => private_copies(&host.body),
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
