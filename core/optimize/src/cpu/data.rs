//! How much data a nest touches and how it walks through it, as the phases that work across nests need to know.

use std::cmp::Reverse;

use base::Name;
use base::sets::Aff;
use base::sorting::Sorting;
use ir::kernel::BinaryOp;
use ir::notation::Match;
use ir::typed::{Math, Term, TermKind};

use crate::draft::Tried;
use crate::survey::{Level, Survey, Task, Touch};

/// A loop of at most this many iterations runs over a window or over components, and not through an array.
pub const SHORT: f64 = 16.0;
/// The cost of an operation that compilers do not vectorise, in those that they do.
pub const CALL: f64 = 100.0;

/// How many elements an access reaches while the loops from `depth` inwards run.
pub fn reach(task: &Task, touch: &Touch, depth: usize) -> f64 {
    let loops = || task.loops.iter().skip(depth).filter(|level| touch.varies_with(level.iname));
    let length = |index: &Aff| {
        let moves =
            |level: &Level| (index.coefficient(&level.iname) as f64).abs().max(1.0) * (level.trips - 1.0);
        1.0 + loops().filter(|level| index.mentions(&level.iname)).map(moves).sum::<f64>()
    };
    let bounding_box: f64 =
        touch.axes.iter().map(|(index, _)| index.as_ref().map_or(f64::MAX, length)).product();
    bounding_box.min(loops().map(|level| level.trips).product())
}

/// The bytes of each variable that the tasks touch while the loops from `depth` inwards run.
fn footprints(tasks: &[&Task], depth: usize) -> Vec<(Name, f64)> {
    let mut found: Vec<(Name, f64)> = Vec::new();
    for (task, touch) in tasks.iter().flat_map(|task| task.touches.iter().map(move |touch| (task, touch))) {
        let bytes = reach(task, touch, depth) * touch.bytes as f64;
        match found.iter_mut().find(|(variable, _)| *variable == touch.variable) {
            Some((_, most)) => *most = most.max(bytes),
            None => found.push((touch.variable, bytes)),
        }
    }
    found
}

pub fn footprint(tasks: &[&Task], depth: usize) -> f64 {
    footprints(tasks, depth).iter().map(|(_, bytes)| bytes).sum()
}

/// The long loops from `depth` inwards that move an access, the one with the longest steps first.
pub fn walkers(task: &Task, touch: &Touch, depth: usize) -> Vec<Level> {
    let moves = |level: &&Level| level.trips > SHORT && touch.varies_with(level.iname);
    let mut levels: Vec<Level> = task.loops.iter().skip(depth).filter(moves).copied().collect();
    levels.order_by_key(|level| Reverse(touch.stride(level.iname).map_or(0, i64::unsigned_abs)));
    levels
}

/// The access that reaches the most data, and of several such the first, with its task.
pub fn widest<'a>(
    tasks: &[&'a Task],
    depth: usize,
    suits: fn(&Touch) -> bool,
) -> Option<(&'a Task, &'a Touch)> {
    let all = tasks.iter().flat_map(|&task| task.touches.iter().map(move |touch| (task, touch)));
    // Nests that differ only at their edges count as equally wide.
    let is_wider =
        |a: &(&Task, &Touch), b: &(&Task, &Touch)| reach(a.0, a.1, depth) > 1.5 * reach(b.0, b.1, depth);
    all.filter(|(_, touch)| suits(touch))
        .reduce(|best, next| if is_wider(&next, &best) { next } else { best })
}

/// Whether a variable is a scalar temporary that each of these nests sets before it reads it, so that it orders none of them.
pub fn is_scratch<'a>(variable: Name, mut nests: impl Iterator<Item = &'a [&'a Task]>) -> bool {
    nests.all(|nest| {
        let mut touches = nest.iter().flat_map(|task| task.touches.iter().map(move |touch| (task, touch)));
        touches.find(|(_, touch)| touch.variable == variable).is_none_or(|(task, touch)| {
            touch.is_write && touch.is_temporary && touch.axes.is_empty() && task.effect.predicates.is_empty()
        })
    })
}

/// Whether some loop around a task, among those at these depths, can run its iterations at the same time.
pub fn has_parallel_loop(survey: &Survey, task: &Task, depths: std::ops::Range<usize>) -> Tried<bool> {
    for level in task.loops[depths].iter().filter(|level| level.trips > SHORT) {
        if survey.obstacle(level)?.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What a task's value costs, in simple operations on vectors.
pub fn cost(task: &Task) -> f64 {
    fn of(term: &Term) -> f64 {
        let own = match term.kind() {
            TermKind::Load(place) => return if place.index.terms().is_empty() { 0.0 } else { 1.0 },
            TermKind::Binary(BinaryOp::Div, ..) => 8.0,
            TermKind::Math(Math::Abs | Math::Min | Math::Max | Math::Clamp, _) => 1.0,
            TermKind::Math(..) | TermKind::Binary(BinaryOp::Pow, ..) => CALL,
            _ if term.children().is_empty() => 0.0,
            _ => 1.0,
        };
        own + term.children().into_iter().map(of).sum::<f64>()
    }
    task.effect.stores.iter().map(|(_, value)| of(value)).sum()
}

pub fn matching(tasks: &[&Task]) -> Match {
    Match::ids(&Vec::from_iter(tasks.iter().map(|task| task.id)))
}

/// The greatest power of two that is no more than `limit`, or 1.
pub fn power_below(limit: f64) -> i64 {
    1 << (limit as i64).max(1).ilog2()
}

pub fn in_units(bytes: f64) -> String {
    match bytes / 1024.0 {
        kib if kib < 1000.0 => format!("{kib:.0} KiB"),
        kib => format!("{:.0} MiB", kib / 1024.0),
    }
}
