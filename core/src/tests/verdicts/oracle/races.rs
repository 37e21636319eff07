//! Finding what leaves a run with no one result: accesses that nothing orders, and elements that share an address.

use std::collections::{BTreeMap, BTreeSet};

use base::Name;
use check::Version;
use interpret::{
    Arithmetic, ItemOrder, ObservedAccess, ObservedInstance, Observer, Plain, RaceWatch, ScalarOp, Setup,
    relatives,
};
use ir::data::{Placement, element_name};
use ir::kernel::{Expr, Kernel, Role, Statement, Tag, Variable};
use ir::schedule::{Scheduled, launches_in};

use super::kernel_of;

/// The orders other than the plain one in which a device may run the kernel. Lanes are never taken backwards: a
/// vector is read whole before it is written, so `a[i] = a[i + 1]` may be one.
pub fn other_orders(kernel: &Scheduled) -> Vec<ItemOrder> {
    let has_items =
        launches_in(&kernel.body).iter().any(|(_, it)| !it.groups.is_empty() || !it.local.is_empty());
    let has_lanes = kernel.kernel.inames.iter().any(|iname| iname.tag == Tag::Vec);
    let orders = [
        (has_items, ItemOrder::Backwards),
        (has_items, ItemOrder::AtOnce),
        (has_lanes, ItemOrder::LanesAtOnce),
    ];
    orders.into_iter().filter_map(|(applies, order)| applies.then_some(order)).collect()
}

/// Tells of a variable that is written, and has two elements at one address.
pub fn overlap(setup: &Setup) -> Option<String> {
    let kernel = &setup.scheduled.kernel;
    let found = overlapping(setup).find(|it| kernel.statements.iter().any(|own| own.writes(&it.name)));
    found.map(|variable| format!("elements of `{}` share an address", variable.name))
}

pub fn overlapping(setup: &Setup) -> impl Iterator<Item = &Variable> {
    let overlaps =
        |it: &&Variable| Placement::of(it, &|name| setup.value(name)).is_ok_and(|it| it.overlaps());
    setup.scheduled.kernel.variables.iter().filter(overlaps)
}

/// Whether a run has a race on this element. It goes on past reads of what is unwritten, which a race often causes, and
/// past conversions that have no value.
pub fn races_on(setup: &Setup, element: &str) -> bool {
    let mut scheduled = Scheduled::clone(&setup.scheduled);
    for temporary in scheduled.kernel.variables.iter_mut().filter_map(Variable::temporary_mut) {
        temporary.initializer.get_or_insert_default();
    }
    let setup = Setup { scheduled: scheduled.into(), ..setup.clone() };
    let mut conflicts = Conflicts::new(&setup.scheduled, Some(element));
    // A run that leaves an array has shown its race if it came to that first.
    let _ = setup.run(Forgiving, Some(&mut conflicts));
    conflicts.found().is_some()
}

/// Plain arithmetic, in which a conversion that has no value gives 0.
pub struct Forgiving;

impl Arithmetic for Forgiving {
    type Cell = u64;

    fn exactly(bits: u64) -> u64 {
        bits
    }
    fn bits(cell: u64) -> u64 {
        cell
    }
    fn apply(&self, operation: ScalarOp, operands: [&u64; 4]) -> Option<u64> {
        Some(Plain.apply(operation, operands).unwrap_or(0))
    }
}

/// The variables that race in either of two steps, and all that their values can reach. None of these has one value.
pub fn tainted(versions: [&Version; 2]) -> BTreeSet<Name> {
    let kernels = versions.map(|it| &kernel_of(it).kernel);
    let mut tainted: BTreeSet<Name> = versions.iter().flat_map(|it| it.races()).copied().collect();
    let mut pending = Vec::from_iter(tainted.clone());
    while let Some(name) = pending.pop() {
        let readers =
            kernels.iter().flat_map(|it| it.statements.iter().filter(|own| it.reads(own).contains(&name)));
        let written = readers.flat_map(Statement::targets).filter_map(Expr::variable).copied();
        let holds = |it: &&Variable| it.name == name || it.former.iter().any(|former| former.name == name);
        let renamed = kernels.iter().flat_map(|it| it.variables.iter().filter(holds));
        let renamed = renamed.flat_map(|variable| kernels.map(|it| relatives(it, variable)).concat());
        pending.extend(written.chain(renamed.map(|it| it.name)).filter(|it| tainted.insert(*it)));
    }
    tainted
}

/// Watches for races between work-items, and between the lanes of a vector.
pub struct Conflicts<'a> {
    kernel: &'a Kernel,
    /// The only element that counts, if not all do.
    element: Option<&'a str>,
    items: RaceWatch,
    /// The vector that is being computed: its statement, and the values of that statement's other loops.
    vector: (usize, Vec<Option<i64>>),
    /// The cells that its lanes have written so far, each with the iteration, as first made, that wrote it.
    written: BTreeMap<(usize, usize), Vec<Option<i64>>>,
    between_lanes: Option<String>,
}

impl<'a> Conflicts<'a> {
    pub fn new(kernel: &'a Scheduled, element: Option<&'a str>) -> Self {
        let (items, vector, written, between_lanes) = Default::default();
        Self { kernel: &kernel.kernel, element, items, vector, written, between_lanes }
    }

    pub fn found(self) -> Option<String> {
        self.items.found.map(|(race, _)| race.message.clone()).or(self.between_lanes)
    }

    /// Scheduling may give a temporary further axes, which a witness leaves out.
    fn counts(&self, name: &Name, indices: &[i64]) -> bool {
        self.element
            .is_none_or(|it| (0..=indices.len()).any(|rank| element_name(name, &indices[..rank]) == it))
    }
}

impl Observer for Conflicts<'_> {
    fn access(&mut self, instance: &ObservedInstance, access: &ObservedAccess) {
        let (statement, variable) = (instance.source(), instance.variable(access));
        if !self.counts(&variable.name, access.indices) {
            return;
        }
        self.items.access(instance, access);
        // Vec loops are innermost, and hold one statement.
        let outer = statement.inames.iter().filter(|iname| self.kernel.tag(iname) != Tag::Vec);
        let vector = (instance.statement, outer.map(|iname| instance.value(iname)).collect::<Vec<_>>());
        if vector.1.len() == statement.inames.len() {
            return;
        }
        if std::mem::replace(&mut self.vector, vector) != self.vector {
            self.written.clear();
        }
        let is_term = variable.is_accumulator() && matches!(statement.role, Role::Accumulate | Role::Combine);
        if is_term || instance.is_atomic(access) {
            return;
        }
        let point = statement.origin.point.iter().map(|(_, value)| value.eval(&|name| instance.value(name)));
        let (cell, point) = ((access.variable, access.cells.start), point.collect::<Vec<_>>());
        // Lanes that all run one iteration store the same value.
        if self.written.get(&cell).is_some_and(|writer| !access.is_write || *writer != point) {
            let element = element_name(&variable.name, access.indices);
            self.between_lanes.get_or_insert(format!("a lane touches {element}, which another has written"));
        }
        if access.is_write {
            self.written.insert(cell, point);
        }
    }

    fn launch(&mut self) {
        self.items.launch();
        self.written.clear();
    }

    fn barrier(&mut self, global: bool) {
        self.items.barrier(global);
    }
}
