//! The work of a statement, and how evenly a loop shares it among threads.

use base::Name;
use ir::kernel::{BinaryOp, Tag};
use ir::typed::TermKind;

use crate::goal::Processor;
use crate::survey::{Task, Touch};

/// The cycles to start threads and wait for them.
pub const LAUNCH: f64 = 15_000.0;
/// The bytes of a line of the cache. Two threads should not write to one.
const LINE: f64 = 64.0;
/// The cycles of a division or of a function.
const SLOW: f64 = 6.0;
/// The bytes that one core streams in a cycle from its second cache, and from beyond.
const CACHED: f64 = 24.0;
const STREAM: f64 = 6.0;
/// Groups that differ in their work are balanced if each thread has this many.
pub const UNEVEN_ROUNDS: f64 = 4.0;

/// A loop that is spread over work-groups.
#[derive(Clone, Copy)]
pub struct Axis {
    pub iname: Name,
    /// How many loops lie outside it around the hottest statement. That outlasts a new name.
    pub depth: usize,
    /// How many of its iterations one group takes.
    pub strip: i64,
    pub groups: f64,
    /// Its groups are taken out of sequential loops, which then need no barrier.
    pub is_hoisted: bool,
    /// Its iterations differ in their work, as the rows of a triangle do.
    pub is_uneven: bool,
    /// The factor by which narrow strips slow a sweep over rows.
    pub drag: f64,
}

/// About the cycles of all the iterations of a task, on one thread.
pub fn cycles(task: &Task, processor: Processor) -> f64 {
    let mut each = task.touches.len() as f64 / 2.0;
    for (_, value) in &task.effect.stores {
        value.walk(&mut |part| match part.kind() {
            TermKind::Binary(BinaryOp::Div, ..) => each += SLOW,
            TermKind::Math(_, operands) if operands.len() == 1 => each += SLOW,
            _ => {}
        });
    }
    let is_swept = |iname: Name| {
        task.writes().all(|it| it.stride(iname) == Some(1))
            && task.touches.iter().all(|it| matches!(it.stride(iname), Some(-1..=1)))
    };
    let widest = task.touches.iter().map(|it| it.bytes).max().unwrap_or(4);
    match task.loops.last() {
        Some(last) if last.tag == Tag::Vec || is_swept(last.iname) => {
            each /= (f64::from(processor.vector_bytes) / widest as f64).min(last.trips).max(1.0);
        }
        _ => each += 1.0,
    }
    // Without a register tile, each element that is written passes through the second cache with one that is read.
    if task.loops.iter().all(|level| level.tag != Tag::Ilp) {
        each += 2.0 * widest as f64 / CACHED;
    }
    let is_streamed = |touch: &&Touch| task.loops.iter().all(|it| touch.varies_with(it.iname));
    let streamed = task.touches.iter().filter(is_streamed).map(|it| it.bytes).max().unwrap_or(0);
    task.runs() * each.max(streamed as f64 / STREAM)
}

impl Axis {
    /// For the hottest task of a launch that lies in `depth` loops. `wanted` groups would keep all threads busy.
    pub fn new(hottest: &Task, depth: usize, iname: Name, wanted: f64) -> Option<Self> {
        let own = hottest.depth_of(iname)?;
        let (trips, is_innermost) = (hottest.loops[own].trips, own + 1 == hottest.loops.len());
        let (is_hoisted, is_uneven) = (own > depth, is_uneven(hottest, iname));
        let steps =
            hottest.touches.iter().filter_map(|it| Some((it.stride(iname)?.abs() * it.bytes, it.is_write)));
        let step = |of_write: bool| {
            let moving = steps.clone().filter(|(bytes, is_write)| *bytes > 0 && (*is_write || !of_write));
            moving.map(|(bytes, _)| bytes as f64).reduce(f64::min).unwrap_or(f64::INFINITY)
        };
        let per_line = (LINE / step(true)).ceil().max(1.0);
        let long = (trips / wanted / if is_uneven { UNEVEN_ROUNDS / 2.0 } else { 1.0 }).ceil();
        let strip = if (is_hoisted || is_innermost) && long > 2.0 {
            // Within a strip the loop stays where it is, and so keeps its vectors and its reuse.
            (long / per_line).ceil() * per_line
        } else if is_uneven && long >= per_line {
            // Uneven groups are dealt out one by one.
            per_line
        } else {
            1.0
        };
        let drag = if is_hoisted { 1.02 + LINE / (strip * step(false)).max(LINE / 4.0) / 2.0 } else { 1.0 };
        let groups = (trips / strip).ceil();
        Some(Self { iname, depth: own, strip: strip as i64, groups, is_hoisted, is_uneven, drag })
    }
}

/// The share of a launch's work that its busiest thread does.
pub fn busiest(axes: &[Axis], threads: f64) -> f64 {
    let groups = axes.iter().map(|axis| axis.groups).product::<f64>().max(1.0);
    let drag: f64 = axes.iter().map(|axis| axis.drag).product();
    let rounds = match axes.iter().any(|axis| axis.is_uneven) {
        true => (groups / threads).max(1.0) + 0.5,
        false => (groups / threads).ceil(),
    };
    drag * rounds / groups
}

/// Whether the loop bounds another of the task's loops, or the reverse. The edge of a tile has no opposite signs.
fn is_uneven(task: &Task, iname: Name) -> bool {
    let mut constraints = task.domain.pieces().iter().flat_map(|piece| piece.constraints());
    constraints.any(|it| {
        let own = it.aff.coefficient(&iname).signum();
        task.loops.iter().any(|other| own * it.aff.coefficient(&other.iname).signum() < 0)
    })
}
