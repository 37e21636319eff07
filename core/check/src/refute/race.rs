//! Finding inputs on which a race that depends on data does happen.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::sets::Point;
use base::sorting::Gathering;
use base::{Name, budget};
use interpret::{ItemOrder, ObservedAccess, ObservedInstance, Observer, PROBES, Plain, Setup};
use ir::data::{element_name, indices_at};
use ir::schedule::Scheduled;

use super::{Runs, differ};
use crate::model::{Instance, Model};
use crate::prove::Licence;
use crate::race::Race;
use crate::report::Values;

/// The most accesses to one cell that are tried against one another.
const MAX_TOUCHES: usize = 64;

/// Two iterations of a race that a run has seen touch one element.
pub struct Collision {
    pub point: Point,
    pub sizes: Values,
    pub element: String,
    pub probe: u64,
    /// The inputs that the two statements have read to get there.
    pub inputs: Vec<(String, String)>,
}

/// `Err` if the kernel is too large to run.
pub fn collision(
    scheduled: &Arc<Scheduled>,
    model: &Model,
    race: &Race,
) -> Result<Option<Collision>, TooLarge> {
    let context = scheduled.kernel.assumptions.clone();
    let runs = Runs::new([scheduled.clone(), scheduled.clone()], context, Licence::Declared, false);
    let search = || {
        for sizes in runs.leads([&race.pairs].into_iter()).into_iter().chain(runs.smallest()) {
            let on = runs.setups(&sizes);
            // Inputs that repeat come first.
            for probe in (0..2 * PROBES).rev() {
                let Some([_, setup]) = on(probe) else { break };
                let swayed = race.is_atomic().then(|| swayed_by_order(&setup));
                if swayed.as_ref().is_some_and(Vec::is_empty) {
                    continue;
                }
                // An old value carries the order elsewhere, though the element itself may end the same.
                let swayed =
                    swayed.filter(|_| ![race.write, race.other].iter().any(|it| it.site.effect.fetches()));
                let mut watch = Watch {
                    model,
                    race,
                    swayed,
                    setup: &setup,
                    touches: BTreeMap::new(),
                    read: Vec::new(),
                    found: None,
                };
                // What the run has seen before a fault still counts.
                setup.run(Plain, Some(&mut watch)).ok();
                if let Some(((point, inputs), element)) = watch.found {
                    return Some(Collision {
                        point,
                        sizes: runs.shown(&[setup.clone(), setup]),
                        element,
                        probe,
                        inputs,
                    });
                }
            }
        }
        None
    };
    match budget::stage("looking for a race", || Ok(search())) {
        Ok(None) if runs.has_skipped() => Err(TooLarge),
        found => found.map_err(|_| TooLarge),
    }
}

pub struct TooLarge;

/// The elements of the outputs that get other values if the work-items are taken backwards.
fn swayed_by_order(setup: &Setup) -> Vec<String> {
    let [Ok(forwards), Ok(backwards)] =
        [ItemOrder::Forwards, ItemOrder::Backwards].map(|it| setup.interpret(it))
    else {
        return Vec::new();
    };
    let mut elements = Vec::new();
    for ((name, ours), theirs) in forwards.iter().zip(backwards.values()) {
        let parts = ours.dtype.parts();
        let ends = parts.iter().cycle().zip(ours.scalars().zip(theirs.scalars())).enumerate();
        let differing =
            ends.filter(|(_, (part, (x, y)))| differ(&[*x, *y].map(|bits| ((*part).clone(), bits))));
        elements
            .extend(differing.map(|(at, _)| element_name(name, &indices_at(&ours.shape, at / parts.len()))));
    }
    elements
}

/// An iteration of one of the race's ends, with the inputs that it has read in its subscripts and conditions.
type Touch = (Point, Vec<(String, String)>);

struct Watch<'w> {
    model: &'w Model,
    race: &'w Race<'w>,
    setup: &'w Setup,
    /// For a race between atomic updates, the only elements of an argument that count.
    swayed: Option<Vec<String>>,
    /// By the cell, for the write and for the other access.
    touches: BTreeMap<usize, [Vec<Touch>; 2]>,
    /// What the iteration at hand has read of the inputs that steer it.
    read: Vec<(String, String)>,
    found: Option<(Touch, String)>,
}

impl Observer for Watch<'_> {
    fn instance(&mut self, _: &ObservedInstance) {
        self.read.clear();
    }

    fn access(&mut self, instance: &ObservedInstance, access: &ObservedAccess) {
        let ends = [self.race.write, self.race.other];
        if self.found.is_some() || ends.iter().all(|end| end.site.index != Some(instance.statement)) {
            return;
        }
        let name = instance.variable(access).name;
        let element = element_name(&name, access.indices);
        let steers = self.steering_input(&name, access).map(|value| (element.clone(), value));
        self.read.extend(steers.filter(|it| !self.read.contains(it)));
        let is_argument = instance.variable(access).temporary().is_none();
        if is_argument && self.swayed.as_ref().is_some_and(|it| !it.contains(&element)) {
            return;
        }
        for (side, end) in ends.iter().enumerate() {
            let is_end = end.site.index == Some(instance.statement)
                && end.access.expr.variable() == Some(&name)
                && end.access.is_write == access.is_write
                && (end.access.expr.span == access.span || access.span.is_none());
            if !is_end {
                continue;
            }
            let own = iteration(end, instance);
            let touches = self.touches.entry(access.cells.start).or_default();
            for (theirs, read) in &touches[1 - side] {
                let point: Point = self
                    .setup
                    .values
                    .iter()
                    .chain(&own)
                    .chain(theirs)
                    .map(|(name, value)| (*name, *value))
                    .gather();
                let at_point = self.race.pairs.substitute(&|name| point.get(name).map(|&it| it.into()));
                if let Ok(Some(rest)) = at_point.sample(&[]) {
                    let inputs = read
                        .iter()
                        .chain(self.read.iter().filter(|it| !read.contains(it)))
                        .cloned()
                        .collect();
                    self.found = Some(((point.into_iter().chain(rest).gather(), inputs), element));
                    return;
                }
            }
            if touches[side].len() < MAX_TOUCHES {
                touches[side].push((own, self.read.clone()));
            }
        }
    }
}

impl Watch<'_> {
    /// The value of an element, if it is an input that is read in a subscript or a predicate of the race.
    fn steering_input(&self, name: &Name, access: &ObservedAccess) -> Option<String> {
        let ends = [self.race.write, self.race.other].into_iter();
        let mut steering =
            ends.flat_map(|end| end.site.statement.predicates.iter().chain(end.access.expr.children()));
        let steers = steering.any(|expr| expr.any(&|node| node.variable() == Some(name)));
        let array =
            self.setup.inputs.get(name.as_str()).filter(|_| steers && !self.model.is_written(name))?;
        let position = array
            .shape
            .iter()
            .zip(access.indices)
            .fold(0, |at, (length, index)| at * length + *index as usize);
        let [part] = &array.dtype.parts()[..] else { return None };
        Some(
            part.text(
                part.read(array.bytes.get(position * array.dtype.bytes()..).filter(|it| !it.is_empty())?),
            ),
        )
    }
}

fn iteration(end: &Instance, instance: &ObservedInstance) -> Point {
    instance
        .source()
        .inames
        .iter()
        .filter_map(|name| Some((name.primed(end.prime), instance.value(name)?)))
        .gather()
}
