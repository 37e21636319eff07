//! The iteration space of a step: a point for each iteration, when it runs, and the arrows between points.

use std::collections::BTreeMap;

use base::sorting::Gathering;
use base::{Name, Result, Span};
use check::{Values, Witness};
use ir::schedule::Scheduled;
use serde::Serialize;

use super::arrows::{self, DotArrow, Shown};
use super::tiles::{self, tile_loops};
use super::trace::{Sizing, Trace, Visit, Whereabouts, Wishes, as_written, is_work, unless_too_large};
use super::window::{Cuts, LoopRanges, Window};
use crate::Document;

/// The most iterations in a picture of the iteration space, and about how many a window on a larger one holds.
const MAX_POINTS: usize = 20_000;
const WINDOW_POINTS: usize = 10_000;
/// A size that no tile cuts is the first of these at which the kernel takes at most `USUAL_COST` operations.
const USUAL_SIZES: [i64; 5] = [12, 8, 6, 4, 3];
const USUAL_COST: u64 = 6_000;
/// The kernel may take this many operations to show a second tile along each loop.
const TILED_COST: u64 = 60_000;
/// Two whole tiles are shown if each is at most this long.
const SHORT_TILE: i64 = 16;

#[derive(Serialize)]
pub struct IterationSpace {
    pub(super) sizes: Values,
    /// Empty if the whole space is drawn.
    pub(super) cuts: Cuts,
    pub(super) statements: Vec<DotStatement>,
    /// In the interpreter's order.
    pub(super) points: Vec<Dot>,
    pub(super) arrows: Vec<DotArrow>,
    pub(super) witness: Option<Shown>,
}

/// A statement, and its loops in each frame.
#[derive(Serialize)]
pub(super) struct DotStatement {
    /// With a point's first coordinates, this names an iteration at every step.
    pub root: Name,
    /// The written statement that it is, or whose reduction it is part of.
    #[serde(skip)]
    pub owner: Name,
    pub text: String,
    /// Its text in the loops of `Frames::whole`.
    pub whole_text: Option<String>,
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
pub(super) struct Dot {
    pub statement: usize,
    pub at: Frames<i64>,
    /// When it would run if all work-items started together.
    pub time: usize,
    pub tile: usize,
    pub group: usize,
}

/// An iteration of a statement as it was first made.
pub(super) type Provenance = (Name, Vec<i64>);

impl IterationSpace {
    pub fn new(document: &Document, step: usize, wishes: &Wishes) -> Result<Self> {
        document.about_step(step, "drawing this picture", || Self::of(document, step, wishes))
    }

    fn of(document: &Document, step: usize, wishes: &Wishes) -> Result<Self> {
        let usual = Sizing::usual(document, &USUAL_SIZES, USUAL_COST);
        let mut sizes = tiled_sizes(document, usual);
        sizes.extend(wishes.clone());
        let sizing = Sizing::new(document.scheduled(step)?, &sizes, usual);
        let culprit = arrows::culprit(document, step);
        let witness = culprit.as_ref().and_then(|judged| judged.witness.as_ref());
        let (trace, window) = record(&sizing, wishes, witness, tiles::borders(document, &sizes, usual))?;
        let earlier = |at: usize| {
            let scheduled = document.scheduled(at).ok().filter(|_| at != step)?;
            match &window {
                Some(window) => sizing.earlier(scheduled, usual).trace_in(window, MAX_POINTS).ok(),
                None => Trace::of(trace.setup.on_baseline(scheduled, 0).ok()?, MAX_POINTS).ok()?,
            }
        };
        let baseline = document.baseline(step);
        let (before, unsplit) = (earlier(baseline), last_unsplit(document, step, baseline));
        let between = unsplit.filter(|&at| at != baseline).and_then(earlier);
        let whole = if unsplit == Some(baseline) { &before } else { &between }.as_ref().unwrap_or(&trace);
        let mut space = Self {
            sizes: sizing.free.clone(),
            cuts: trace.cuts.clone(),
            statements: (0..trace.kernel().statements.len()).map(|at| kind(&trace, whole, at)).collect(),
            points: points(&trace, whole),
            arrows: Vec::new(),
            witness: None,
        };
        arrows::add(&mut space, &trace, before.as_ref().unwrap_or(&trace), culprit.as_ref());
        Ok(space)
    }
}

/// Sizes at which a second tile or work-group shows: all of it, or as much as keeps the points few.
/// If even a little is too much, a window will show where the tiles meet.
fn tiled_sizes(document: &Document, usual: i64) -> Wishes {
    let lengths = tiles::lengths(document);
    let with = |quarters: i64| -> Wishes {
        let size = |length: i64| length * if length > SHORT_TILE { quarters.min(6) } else { quarters } / 4;
        lengths.iter().map(|(name, length)| (name.clone(), size(*length).max(length + 1).max(usual))).gather()
    };
    let fits = |sizes: &Wishes| Sizing::is_within(document, sizes, usual, TILED_COST);
    [8, 6, 5].into_iter().map(with).find(fits).unwrap_or_else(|| with(8))
}

/// The whole run if it can be read, or was asked for and can be held. Otherwise a window: on the witness, or else
/// on the `borders` of tiles.
fn record(
    sizing: &Sizing,
    wishes: &Wishes,
    witness: Option<&Witness>,
    borders: LoopRanges,
) -> Result<(Trace, Option<Window>)> {
    let around = |focus| Window::around(&sizing.scheduled, &sizing.values, focus);
    let mut window = around(borders);
    if (!wishes.is_empty() || window.is_needless(&sizing.scheduled.kernel))
        && let Some(trace) = unless_too_large(sizing.trace(MAX_POINTS))?
    {
        return Ok((trace, None));
    }
    if let Some(mut window) = witness.map(|witness| around(ends(witness)))
        && let Some(trace) = unless_too_large(sizing.trace_part(&mut window, WINDOW_POINTS, MAX_POINTS))?
    {
        return Ok((trace, Some(window)));
    }
    Ok((sizing.trace_part(&mut window, WINDOW_POINTS, MAX_POINTS)?, Some(window)))
}

/// The ranges of loops that hold both iterations of a witness.
fn ends(witness: &Witness) -> LoopRanges {
    let mut ranges = LoopRanges::new();
    for (name, value) in [&witness.first].into_iter().chain(&witness.second).flat_map(|it| &it.iteration) {
        let (low, high) = ranges.entry(Name::new(name.as_str())).or_insert((*value, *value));
        (*low, *high) = (*value.min(low), *value.max(high));
    }
    ranges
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

fn kind(trace: &Trace, whole: &Trace, at: usize) -> DotStatement {
    let statement = &trace.kernel().statements[at];
    let names = |trace: &Trace, at: usize| {
        trace.setup.scheduled.coordinates[at].iter().map(|(name, _)| name.to_string()).collect()
    };
    let root = statement.origin.first_root();
    let roots = || whole.kernel().statements.iter().map(|it| &it.origin);
    let relative = roots()
        .position(|it| it.root == statement.origin.root)
        .or_else(|| roots().position(|it| it.first_root() == root));
    DotStatement {
        root,
        owner: statement.origin.owner,
        text: as_written(&trace.setup.scheduled, at).to_string(),
        whole_text: relative.map(|at| as_written(&whole.setup.scheduled, at).to_string()),
        span: statement.span,
        is_work: is_work(statement),
        loops: Frames {
            first: statement.origin.point.iter().map(|(name, _)| name.to_string()).collect(),
            whole: relative.map(|at| names(whole, at)),
            now: names(trace, at),
        },
    }
}

fn points(trace: &Trace, whole: &Trace) -> Vec<Dot> {
    let unsplit: BTreeMap<Provenance, &Visit> =
        whole.visits.iter().map(|visit| (identity(whole, visit), visit)).gather();
    let tile_loops: Vec<Vec<usize>> = trace.kernel().statements.iter().map(tile_loops).collect();
    let (mut tiles, mut clock) = (BTreeMap::new(), Clock::default());
    let point = |visit: &Visit| {
        let identity = identity(trace, visit);
        let tile: Vec<i64> = tile_loops[visit.statement].iter().map(|&depth| visit.loops[depth]).collect();
        let next = tiles.len();
        Dot {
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

pub(super) fn identity(trace: &Trace, visit: &Visit) -> Provenance {
    let origin = &trace.statement(visit).origin;
    let values =
        origin.point.iter().map(|(_, expr)| expr.eval(&|name| trace.value(visit, name)).unwrap_or(0));
    (origin.first_root(), values.collect())
}

fn coordinates(trace: &Trace, visit: &Visit) -> Vec<i64> {
    let own = trace.setup.scheduled.coordinates[visit.statement].iter();
    own.map(|(_, value)| value.eval(&|name| trace.value(visit, name)).unwrap_or(0)).collect()
}

/// Time on a machine with a processor for every work-item, on which each iteration takes one tick.
#[derive(Default)]
struct Clock {
    /// The visit before: its place, statement and trips.
    before: (Whereabouts, usize, Vec<u32>),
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
