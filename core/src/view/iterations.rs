//! The iteration space of a step: a point for each iteration, when it runs, and the arrows between points.

use std::collections::BTreeMap;

use serde::Serialize;

use super::arrows::{self, Arrow, Shown};
use super::trace::{Place, Sizing, Trace, Visit, Wishes, as_written, group_sizes};
use crate::analysis::Values;
use crate::diagnostic::Result;
use crate::kernel::{Role, Statement};
use crate::schedule::Scheduled;
use crate::{Document, Name, Span};

/// The most iterations in a picture of the iteration space.
const MAX_POINTS: usize = 20_000;
/// Sizes that the user has not set are chosen so that the kernel takes about this many operations at most.
const USUAL_COST: u64 = 6_000;

#[derive(Serialize)]
pub struct IterationSpace {
    pub(super) sizes: Values,
    pub(super) statements: Vec<Kind>,
    /// In the interpreter's order.
    pub(super) points: Vec<Point>,
    pub(super) arrows: Vec<Arrow>,
    pub(super) witness: Option<Shown>,
}

/// A statement, and its loops in each frame.
#[derive(Serialize)]
pub(super) struct Kind {
    /// With a point's first coordinates, this names an iteration at every step.
    pub root: String,
    pub text: String,
    pub span: Span,
    /// Whether it does the script's work, and does not merely copy or combine.
    pub is_work: bool,
    pub loops: Frames<String>,
}

/// Three ways to give an iteration.
#[derive(Serialize)]
pub(super) struct Frames<T> {
    /// By the loops that its statement was made with.
    pub first: Vec<T>,
    /// By the loops of the last step that had split none, in which tiles lie side by side.
    pub whole: Option<Vec<T>>,
    pub now: Vec<T>,
}

#[derive(Serialize)]
pub(super) struct Point {
    pub statement: usize,
    pub at: Frames<i64>,
    /// When it would run if all work-items started together.
    pub time: usize,
    pub tile: usize,
    pub group: usize,
}

/// An iteration of a statement as it was first made.
pub(super) type Identity = (Name, Vec<i64>);

impl IterationSpace {
    pub fn new(document: &Document, step: usize, wishes: &Wishes) -> Result<Self> {
        let sizing = Sizing::new(document.scheduled(step)?, wishes, usual_size(document));
        let trace = sizing.trace(MAX_POINTS)?;
        let earlier = |at: usize| {
            let scheduled = document.scheduled(at).ok().filter(|_| at != step)?;
            Trace::of(trace.setup.on_baseline(scheduled, 0).ok()?, MAX_POINTS).ok()?
        };
        let baseline = document.baseline(step);
        let whole = last_unsplit(document, step, baseline).and_then(earlier);
        let whole = whole.as_ref().unwrap_or(&trace);
        let mut space = Self {
            sizes: sizing.free,
            statements: (0..trace.kernel().statements.len()).map(|at| kind(&trace, whole, at)).collect(),
            points: points(&trace, whole),
            arrows: Vec::new(),
            witness: None,
        };
        arrows::add(&mut space, &trace, earlier(baseline).as_ref().unwrap_or(&trace), document, step);
        Ok(space)
    }
}

/// Two work-groups along each axis, if that makes few enough points.
fn usual_size(document: &Document) -> i64 {
    let last = document.scheduled(document.script.steps.len().saturating_sub(1));
    let widest = last.ok().and_then(|last| group_sizes(&last).into_iter().flatten().max()).unwrap_or(0);
    Sizing::usual(document, &[(2 * i64::from(widest)).clamp(12, 64), 12, 8, 6, 4, 3], USUAL_COST)
}

fn last_unsplit(document: &Document, step: usize, baseline: usize) -> Option<usize> {
    let is_unsplit = |scheduled: &Scheduled| {
        let mut statements = scheduled.kernel.statements.iter().zip(&scheduled.coordinates);
        statements
            .all(|(statement, loops)| !is_work(statement) || loops.len() <= statement.origin.point.len())
    };
    std::iter::successors(Some(step), |&at| document.script.steps[at].parents.first().copied())
        .take_while(|&at| at >= baseline)
        .find(|&at| document.scheduled(at).is_ok_and(|scheduled| is_unsplit(&scheduled)))
}

fn is_work(statement: &Statement) -> bool {
    matches!(statement.role, Role::Written | Role::Accumulate) && statement.value().is_some()
}

fn kind(trace: &Trace, whole: &Trace, at: usize) -> Kind {
    let statement = &trace.kernel().statements[at];
    let names = |trace: &Trace, at: usize| {
        trace.setup.scheduled.coordinates[at].iter().map(|(name, _)| name.to_string()).collect()
    };
    let relative = whole.kernel().statements.iter().position(|it| it.origin.root == statement.origin.root);
    Kind {
        root: statement.origin.root.to_string(),
        text: as_written(&trace.setup.scheduled, at).to_string(),
        span: statement.span,
        is_work: is_work(statement),
        loops: Frames {
            first: statement.origin.point.iter().map(|(name, _)| name.to_string()).collect(),
            whole: relative.map(|at| names(whole, at)),
            now: names(trace, at),
        },
    }
}

fn points(trace: &Trace, whole: &Trace) -> Vec<Point> {
    let unsplit: BTreeMap<Identity, &Visit> =
        whole.visits.iter().map(|visit| (identity(whole, visit), visit)).collect();
    let tile_loops: Vec<Vec<usize>> = trace.kernel().statements.iter().map(tile_loops).collect();
    let (mut tiles, mut clock) = (BTreeMap::new(), Clock::default());
    let point = |visit: &Visit| {
        let identity = identity(trace, visit);
        let tile: Vec<i64> = tile_loops[visit.statement].iter().map(|&depth| visit.loops[depth]).collect();
        let next = tiles.len();
        Point {
            statement: visit.statement,
            at: Frames {
                whole: unsplit.get(&identity).map(|visit| coordinates(whole, visit)),
                first: identity.1,
                now: coordinates(trace, visit),
            },
            time: clock.tick(visit),
            tile: *tiles.entry(tile).or_insert(next),
            group: visit.place.group,
        }
    };
    trace.visits.iter().map(point).collect()
}

pub(super) fn identity(trace: &Trace, visit: &Visit) -> Identity {
    let origin = &trace.statement(visit).origin;
    let values =
        origin.point.iter().map(|(_, expr)| expr.eval(&|name| trace.value(visit, name)).unwrap_or(0));
    (origin.root.clone(), values.collect())
}

fn coordinates(trace: &Trace, visit: &Visit) -> Vec<i64> {
    let own = trace.setup.scheduled.coordinates[visit.statement].iter();
    own.map(|(_, value)| value.eval(&|name| trace.value(visit, name)).unwrap_or(0)).collect()
}

/// The loops that count tiles. They move the first loops only by leaps.
fn tile_loops(statement: &Statement) -> Vec<usize> {
    let first: Vec<_> = statement.origin.point.iter().filter_map(|(_, expr)| expr.to_aff()).collect();
    let leaps = |&depth: &usize| {
        let steps = first.iter().map(|aff| aff.coefficient(&statement.inames[depth]).unsigned_abs());
        steps.filter(|&step| step > 0).min().is_some_and(|step| step > 1)
    };
    (0..statement.inames.len()).filter(leaps).collect()
}

/// Time on a machine with a processor for every work-item, on which each iteration takes one tick.
#[derive(Default)]
struct Clock {
    /// The visit before: its place, statement and trips.
    before: (Place, usize, Vec<u32>),
    launch_start: usize,
    phase_start: usize,
    /// When each work-item of the group is next free.
    free: BTreeMap<usize, usize>,
    end: usize,
}

impl Clock {
    fn tick(&mut self, visit: &Visit) -> usize {
        let (place, now) = (visit.place, (visit.place, visit.statement, visit.trips.clone()));
        let before = std::mem::replace(&mut self.before, now);
        if place.launch != before.0.launch {
            self.launch_start = self.end;
        }
        if place.group != before.0.group {
            self.phase_start = self.launch_start;
            self.free.clear();
        } else if place.phase != before.0.phase {
            self.phase_start =
                std::mem::take(&mut self.free).into_values().fold(self.phase_start, usize::max);
        }
        let is_next_lane = before == self.before && self.free.contains_key(&place.item);
        let free = self.free.entry(place.item).or_insert(self.phase_start);
        *free += usize::from(!is_next_lane);
        self.end = self.end.max(*free);
        *free - 1
    }
}
