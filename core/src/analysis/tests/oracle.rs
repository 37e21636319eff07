//! Brute force: what a kernel does at given sizes, read off a run in the interpreter.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::{Event, Fault, Judgement, Values, Verdict};
use crate::interpret::{Access, Instance, Machine, Observer, Plain, Program};
use crate::kernel::{Kernel, Role, Space, Tag};
use crate::{Document, Name};

/// A statement's iteration, or an array's element.
type Point = (String, Vec<i64>);

struct Touch {
    iteration: Point,
    role: Role,
    element: Point,
    /// The variable, the scalar, and the launch, group and work-item as far as they have a copy each.
    cell: (usize, usize, Vec<i64>),
    is_write: bool,
    is_shared: bool,
    is_accumulator: bool,
    is_argument: bool,
    atomic: bool,
    launch: usize,
    position: ([i64; 3], [i64; 3]),
    /// The barriers so far that order this variable.
    epoch: usize,
    /// The values of the statement's variables, but for its vec lane.
    vector: Option<Vec<Option<i64>>>,
}

struct Recorder<'a> {
    kernel: &'a Kernel,
    touches: Vec<Touch>,
    launch: usize,
    barriers: [usize; 2],
}

impl Observer for Recorder<'_> {
    fn access(&mut self, instance: &Instance, access: &Access) {
        let (statement, variable) = (instance.source(), &self.kernel.variables[access.variable]);
        let point =
            statement.origin.point.iter().filter_map(|(_, value)| value.eval(&|name| instance.value(name)));
        let position @ (group, item) = instance.work_item();
        let copy = match variable.space() {
            Space::Global => Vec::new(),
            Space::Local => [&[self.launch as i64][..], &group].concat(),
            Space::Private => [&[self.launch as i64][..], &group, &item].concat(),
        };
        let (lanes, others): (Vec<&Name>, Vec<&Name>) =
            statement.inames.iter().partition(|iname| self.kernel.tag(iname) == Tag::Vec);
        self.touches.extend((!variable.is_value()).then(|| Touch {
            iteration: (statement.origin.root.split('/').next().unwrap_or_default().into(), point.collect()),
            role: statement.role,
            element: (variable.name.to_string(), access.indices.to_vec()),
            cell: (access.variable, access.cells.start, copy),
            is_write: access.is_write,
            is_shared: variable.space() != Space::Private,
            is_accumulator: variable.is_accumulator(),
            is_argument: variable.temporary().is_none(),
            atomic: statement.is_atomic(),
            launch: self.launch,
            position,
            epoch: self.barriers[usize::from(variable.space() == Space::Global)],
            vector: (!lanes.is_empty()).then(|| others.iter().map(|iname| instance.value(iname)).collect()),
        }));
    }

    fn launch(&mut self) {
        self.launch += 1;
    }

    fn barrier(&mut self, global: bool) {
        self.barriers[0] += 1;
        self.barriers[1] += usize::from(global);
    }
}

struct Trace {
    touches: Vec<Touch>,
    /// The run stopped early, at a read of something unwritten.
    faulted: bool,
}

impl Trace {
    fn new(document: &Document, step: usize, sizes: &Values) -> Option<Self> {
        let scheduled = document.scheduled(step).ok()?;
        let kernel = &scheduled.kernel;
        let size = |name: &Name| {
            let given = sizes.iter().find(|(own, _)| **name == *own).map(|(_, size)| *size);
            kernel.variable(name).filter(|variable| variable.is_value()).map(|_| given.unwrap_or(1))
        };
        let mut recorder = Recorder { kernel, touches: Vec::new(), launch: 0, barriers: [0; 2] };
        let program = Program::new(&scheduled, &size).ok()?;
        let mut machine = Machine::new(&program, Plain).ok()?;
        for (at, variable) in kernel.variables.iter().enumerate().filter(|(_, variable)| variable.is_value())
        {
            machine.write(at, size(&variable.name).map(|size| size as u64).into_iter());
        }
        let faulted = machine.run(Some(&mut recorder)).is_err();
        Some(Self { touches: recorder.touches, faulted })
    }

    /// What each iteration and each output draws on, with copies and accumulators looked through.
    fn dataflow(&self) -> BTreeMap<Point, BTreeSet<Point>> {
        let mut flows: BTreeMap<Point, BTreeSet<Point>> = BTreeMap::new();
        let (mut memory, mut read) = (BTreeMap::new(), BTreeSet::new());
        for touch in &self.touches {
            if !touch.is_write {
                read.extend(
                    memory
                        .get(&touch.cell)
                        .cloned()
                        .unwrap_or_else(|| BTreeSet::from([touch.element.clone()])),
                );
                continue;
            }
            let mut value = std::mem::take(&mut read);
            if touch.role == Role::Written {
                flows.entry(touch.iteration.clone()).or_default().append(&mut value);
                value.insert(touch.iteration.clone());
            }
            if touch.is_argument {
                flows.insert(touch.element.clone(), value.clone());
            }
            memory.insert(&touch.cell, value);
        }
        flows.retain(|point, sources| !(sources.len() == 1 && sources.contains(point)));
        flows
    }

    fn differs_from(&self, other: &Trace) -> bool {
        self.faulted != other.faulted || self.dataflow() != other.dataflow()
    }

    fn has_race(&self) -> bool {
        let mut by_cell: BTreeMap<_, Vec<&Touch>> = BTreeMap::new();
        for touch in self.touches.iter().filter(|touch| touch.is_shared && !touch.is_accumulator) {
            by_cell.entry((&touch.cell, touch.launch)).or_default().push(touch);
        }
        let races = |a: &Touch, b: &Touch| {
            a.is_write && !(b.is_write && a.iteration == b.iteration) && is_unordered(a, b)
        };
        by_cell.values().any(|touches| touches.iter().any(|a| touches.iter().any(|b| races(a, b))))
    }

    /// The times at which `event` touches `element`.
    fn times(&self, event: &Event, element: &str) -> Vec<usize> {
        let iteration = (event.statement.clone(), event.iteration.iter().map(|(_, value)| *value).collect());
        let is_event = |touch: &Touch| {
            touch.iteration == iteration && touch.is_write == event.writes && {
                let (name, indices) = &touch.element;
                element == name || element == format!("{name}{indices:?}")
            }
        };
        (0..self.touches.len()).filter(|&at| is_event(&self.touches[at])).collect()
    }
}

fn is_unordered(a: &Touch, b: &Touch) -> bool {
    let in_parallel = a.position.0 != b.position.0 || (a.position.1 != b.position.1 && a.epoch == b.epoch);
    a.launch == b.launch && in_parallel && !(a.atomic && b.atomic)
}

/// Holds a step's verdict against runs at each of `sizes`, and replays its witness. The result says what is wrong.
pub fn audit(document: &Document, steps: &[Judgement], step: usize, sizes: &[Values]) -> Result<(), String> {
    let judgement = &steps[step];
    let is_sound = |at: &usize| {
        matches!(steps[*at].verdict, Verdict::Preserves | Verdict::Defines) && steps[*at].broken_by.is_none()
    };
    let is_complete = |at: &usize| steps[*at].verdict != Verdict::Pending;
    let references = [(0..step).rfind(is_sound), (0..step).rfind(is_complete)];
    let trace = |step, sizes| {
        Trace::new(document, step, sizes).ok_or(format!("step {step} does not run at {sizes:?}"))
    };
    if let Some(witness) = &judgement.witness {
        let after = trace(step, &witness.sizes)?;
        let times = |trace: &Trace| {
            let second = witness.second.as_ref().unwrap_or(&witness.first);
            [&witness.first, second].map(|event| trace.times(event, &witness.element))
        };
        let [first, second] = times(&after);
        let mut pairs = first.iter().flat_map(|a| second.iter().map(move |b| (*a, *b)));
        let mut earlier =
            references.into_iter().flatten().filter_map(|reference| trace(reference, &witness.sizes).ok());
        // Once a script has realised a reduction, the checker follows its accumulator, which dataflow here does not.
        let is_partial = after
            .touches
            .iter()
            .any(|touch| touch.is_accumulator && witness.element.starts_with(&touch.element.0));
        let differs = |before: &Trace| is_partial || before.has_race() || after.differs_from(before);
        let is_real = match witness.fault {
            Fault::Race => pairs.map(|(a, b)| (&after.touches[a], &after.touches[b])).any(|(a, b)| {
                a.cell == b.cell && (is_unordered(a, b) || (a.vector.is_some() && a.vector == b.vector))
            }),
            Fault::Reordered => {
                let flipped = pairs.any(|(a, b)| b < a || is_unordered(&after.touches[a], &after.touches[b]));
                earlier.any(|before| {
                    let [first, second] = times(&before);
                    flipped && first.first() < second.last() && (after.has_race() || differs(&before))
                })
            }
            Fault::Storage => earlier.any(|before| differs(&before)),
        };
        return if is_real || after.faulted {
            Ok(())
        } else {
            Err(format!("the witness is false: {}", judgement.explanation))
        };
    }
    let is_proved =
        is_sound(&step) && steps[..step].iter().all(|earlier| earlier.verdict != Verdict::Unknown);
    for sizes in sizes.iter().filter(|_| is_proved) {
        let (baseline, after) = (trace(judgement.baseline, sizes)?, trace(step, sizes)?);
        if after.has_race() || (!baseline.faulted && after.differs_from(&baseline)) {
            return Err(format!("`{}` is false at {sizes:?}", judgement.verdict));
        }
    }
    Ok(())
}
