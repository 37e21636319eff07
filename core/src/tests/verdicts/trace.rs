//! What a kernel does at given sizes, read off a run in the interpreter.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use base::Name;
use check::{Event, Values};
use interpret::{Machine, ObservedAccess, ObservedInstance, Observer, Plain, Resolved};
use ir::kernel::{Kernel, Role, Space, Tag};
use ir::schedule::statements_in;

use crate::Document;

/// A statement's iteration, or an array's element.
type Point = (Name, Vec<i64>);

type Binding = (Name, Option<i64>);

pub struct RecordedAccess {
    iteration: Point,
    role: Role,
    element: Point,
    /// How many of the element's indices the script has. Scheduling may add others.
    own_axes: usize,
    /// The variable, the scalar, and the launch, group and work-item as far as they have a copy each.
    pub cell: (usize, usize, Option<usize>, [i64; 3], [i64; 3]),
    is_write: bool,
    is_accumulator: bool,
    /// Scheduling made this accumulator.
    is_hidden: bool,
    is_argument: bool,
    atomic: bool,
    launch: usize,
    position: ([i64; 3], [i64; 3]),
    /// The barriers so far that order this variable.
    epoch: usize,
    /// How many iterations of statements have begun.
    time: usize,
    /// The statement's place in the text.
    rank: usize,
    /// If the statement is in vec loops, the values of its other variables.
    vector: Option<Vec<Binding>>,
}

impl RecordedAccess {
    /// Whether its iteration is the first `depth` coordinates of the event's.
    fn is_in(&self, event: &Event, depth: usize) -> bool {
        let (root, point) = &self.iteration;
        root.split('/').next() == Some(&event.statement)
            && point.iter().eq(event.iteration[..depth].iter().map(|(_, value)| value))
    }

    /// Whether a reduction makes it to its own accumulator.
    fn is_update(&self) -> bool {
        self.is_accumulator && matches!(self.role, Role::Accumulate | Role::Combine)
    }

    /// Whether the two are in different work-items with nothing to order them.
    pub fn is_unordered(&self, other: &RecordedAccess) -> bool {
        let ((group, item), (other_group, other_item)) = (self.position, other.position);
        let in_parallel = group != other_group || (item != other_item && self.epoch == other.epoch);
        self.launch == other.launch && in_parallel && !(self.atomic && other.atomic)
    }

    /// Whether this is in a lower lane of the same vector, and would not come first if all lanes ran at once.
    pub fn crosses(&self, other: &RecordedAccess) -> bool {
        let (Some(rest), Some(other_rest)) = (&self.vector, &other.vector) else {
            return false;
        };
        let agrees =
            |(name, value): &(Name, _)| other_rest.iter().all(|(own, it)| own != name || it == value);
        (self.launch, self.position) == (other.launch, other.position)
            && !(self.is_update() && self.rank == other.rank)
            && self.time < other.time
            && rest.iter().all(agrees)
            && (self.rank, self.is_write) >= (other.rank, other.is_write)
    }
}

struct Scribe<'a> {
    /// The kernel before scheduling, which adds accumulators of its own.
    written: &'a Kernel,
    kernel: &'a Kernel,
    order: Vec<usize>,
    touches: Vec<RecordedAccess>,
    time: usize,
    launch: usize,
    barriers: [usize; 2],
}

impl Observer for Scribe<'_> {
    fn instance(&mut self, _: &ObservedInstance) {
        self.time += 1;
    }

    fn access(&mut self, instance: &ObservedInstance, access: &ObservedAccess) {
        let (statement, variable) = (instance.source(), &self.kernel.variables[access.variable]);
        if variable.is_value() {
            return;
        }
        let point =
            statement.origin.point.iter().filter_map(|(_, value)| value.eval(&|name| instance.value(name)));
        let position @ (group, item) = instance.work_item();
        let (launch, group, item) = match variable.space() {
            Space::Global => (None, [0; 3], [0; 3]),
            Space::Local => (Some(self.launch), group, [0; 3]),
            Space::Private => (Some(self.launch), group, item),
        };
        let (lanes, others): (Vec<_>, Vec<_>) =
            statement.inames.iter().partition(|iname| self.kernel.tag(iname) == Tag::Vec);
        let binding = |iname: &Name| (*iname, instance.value(iname));
        let vector = (!lanes.is_empty()).then(|| others.into_iter().map(binding).collect());
        self.touches.push(RecordedAccess {
            iteration: (statement.origin.root, point.collect()),
            role: statement.role,
            element: (variable.name, access.indices.to_vec()),
            own_axes: self.written.variable(&variable.name).map_or(usize::MAX, |it| it.axes.len()),
            cell: (access.variable, access.cells.start, launch, group, item),
            is_write: access.is_write,
            is_accumulator: variable.is_accumulator(),
            is_hidden: variable.is_accumulator() && self.written.variable(&variable.name).is_none(),
            is_argument: variable.temporary().is_none(),
            atomic: statement.is_atomic(),
            launch: self.launch,
            position,
            epoch: self.barriers[usize::from(variable.space() == Space::Global)],
            time: self.time,
            rank: self.order.iter().position(|at| *at == instance.statement).unwrap(),
            vector,
        });
    }

    fn launch(&mut self) {
        self.launch += 1;
    }

    fn barrier(&mut self, global: bool) {
        self.barriers[0] += 1;
        self.barriers[1] += usize::from(global);
    }
}

/// A bag of iterations and input elements, as the sum of their hashes. A term that is lost or repeated shows.
type Sources = u64;

fn source(point: &Point) -> Sources {
    let mut hasher = DefaultHasher::new();
    point.hash(&mut hasher);
    hasher.finish()
}

pub struct Recording {
    pub touches: Vec<RecordedAccess>,
    /// The run stopped early, at a read of something unwritten or out of bounds.
    pub faulted: bool,
    pub has_race: bool,
    /// What each iteration draws on, with copies and accumulators looked through. It may run several times.
    reads: BTreeMap<Sources, BTreeSet<Sources>>,
    /// What each element of an argument ends up with, unless that is its initial value.
    results: BTreeMap<Sources, Sources>,
}

impl Recording {
    pub fn new(document: &Document, step: usize, sizes: &Values) -> Option<Self> {
        let scheduled = document.scheduled(step).ok()?;
        let kernel = &scheduled.kernel;
        let size = |name: &Name| {
            let given = sizes.iter().find(|(own, _)| **name == *own).map(|(_, size)| *size);
            kernel.variable(name).filter(|variable| variable.is_value()).map(|_| given.unwrap_or(1))
        };
        let (written, order) = (&document.script.steps[step].kernel, statements_in(&scheduled.body));
        let mut recorder =
            Scribe { written, kernel, order, touches: Vec::new(), time: 0, launch: 0, barriers: [0; 2] };
        let program = Resolved::new(&scheduled, &size).ok()?;
        let mut machine = Machine::new(&program, Plain, u64::MAX).ok()?;
        for (at, variable) in kernel.variables.iter().enumerate().filter(|(_, variable)| variable.is_value())
        {
            machine.write(at, size(&variable.name).map(|size| size as u64).into_iter());
        }
        let faulted = machine.run(Some(&mut recorder)).is_err();
        let (touches, (reads, results)) = (recorder.touches, Default::default());
        let mut trace = Self { has_race: has_race(&touches), touches, faulted, reads, results };
        trace.follow_values();
        Some(trace)
    }

    fn follow_values(&mut self) {
        let (mut memory, mut read, mut time) = (BTreeMap::new(), 0_u64, 0);
        for touch in &self.touches {
            // A copy of something unwritten ends before its write.
            if std::mem::replace(&mut time, touch.time) != touch.time {
                read = 0;
            }
            if !touch.is_write {
                read = read
                    .wrapping_add(memory.get(&touch.cell).map_or_else(|| source(&touch.element), |it| *it));
                continue;
            }
            let mut value = std::mem::take(&mut read);
            if touch.role == Role::Written {
                let iteration = source(&touch.iteration);
                self.reads.entry(iteration).or_default().insert(value);
                value = iteration;
            }
            if touch.is_argument {
                self.results.insert(source(&touch.element), value);
            }
            memory.insert(touch.cell, value);
        }
        self.results.retain(|element, value| element != value);
    }

    /// An iteration that only one run has shows in what reads its result, if anything does.
    pub fn differs_from(&self, other: &Recording) -> bool {
        let differs =
            |(iteration, sources)| other.reads.get(iteration).is_some_and(|theirs| theirs != sources);
        self.faulted != other.faulted || self.results != other.results || self.reads.iter().any(differs)
    }

    /// Whether a read of an accumulator that both scripts have realised, and that holds `element`, sees
    /// another write. Two sums of the same terms are otherwise alike here, whichever iteration made them.
    pub fn differs_in_accumulator(&self, other: &Recording, element: &str) -> bool {
        let name = element.split('[').next().unwrap_or(element);
        let (own, theirs) = (self.sums(name), other.sums(name));
        own.iter().any(|(iteration, sum)| theirs.get(iteration).is_some_and(|it| it != sum))
    }

    /// For each iteration that uses the finished accumulator `name`, the updates that it holds, in any order.
    fn sums(&self, name: &str) -> BTreeMap<Sources, Sources> {
        let (mut memory, mut sums, mut held) = (BTreeMap::new(), BTreeMap::new(), 0_u64);
        for touch in
            self.touches.iter().filter(|it| it.is_accumulator && !it.is_hidden && it.element.0 == *name)
        {
            let (iteration, value) = (source(&touch.iteration), memory.entry(touch.cell).or_insert(0_u64));
            match (touch.is_write, touch.role) {
                (true, _) => *value = std::mem::take(&mut held).wrapping_add(iteration),
                (false, Role::Written) => _ = sums.insert(iteration, *value),
                (false, _) => held = held.wrapping_add(*value),
            }
        }
        sums
    }

    /// The times at which `event` touches `element`.
    pub fn times(&self, event: &Event, element: &str) -> Vec<usize> {
        let mut parts = element.split(['[', ',', ']']).map(str::trim);
        let (array, given) = (parts.next(), parts.flat_map(str::parse).collect::<Vec<i64>>());
        let is_access = |touch: &RecordedAccess| {
            let (name, indices) = &touch.element;
            // Scheduling may give a temporary further axes in one kernel and not in the other.
            let agrees = indices.iter().zip(&given).take(touch.own_axes).all(|(a, b)| a == b);
            let is_element = Some(name.as_str()) == array && (indices.len() != given.len() || agrees);
            is_element && touch.is_write == event.writes
        };
        // A statement that is hoisted out of inner loops loses their coordinates.
        let at_depth = |depth: usize| {
            let is_event =
                |at: &usize| self.touches[*at].is_in(event, depth) && is_access(&self.touches[*at]);
            Some((0..self.touches.len()).filter(is_event).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        (0..=event.iteration.len()).rev().find_map(at_depth).unwrap_or_default()
    }

    /// Whether the event is the write of a copy that the interpreter left out, as what it read was unwritten.
    pub fn skips(&self, event: &Event) -> bool {
        let mut iterations =
            self.touches.chunk_by(|a, b| a.time == b.time).filter_map(<[RecordedAccess]>::last);
        event.writes && iterations.any(|last| !last.is_write && last.is_in(event, event.iteration.len()))
    }
}

fn has_race(touches: &[RecordedAccess]) -> bool {
    if touches.iter().all(|touch| touch.position == Default::default() && touch.vector.is_none()) {
        return false;
    }
    let mut shared: Vec<&RecordedAccess> = touches.iter().filter(|touch| !touch.is_hidden).collect();
    shared.sort_by_key(|touch| touch.cell);
    let races = |a: &RecordedAccess, b: &RecordedAccess| {
        (a.is_unordered(b) || a.crosses(b) || b.crosses(a)) && !(b.is_write && a.iteration == b.iteration)
    };
    shared.chunk_by(|a, b| a.cell == b.cell).any(|touches| {
        touches.iter().filter(|touch| touch.is_write).any(|a| touches.iter().any(|b| races(a, b)))
    })
}
