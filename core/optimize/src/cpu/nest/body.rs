//! An innermost loop with the loops around it, reduced to the numbers that plans are weighed by.

use std::rc::Rc;

use base::Name;
use base::sets::Aff;
use ir::kernel::{DependenceKind, Expr};

use super::operations::{Operation, latency, operations};
use crate::draft::{Draft, Stop, Tried};
use crate::survey::{Distance, Link, Survey, Task, Touch};

/// The stride that stands for an index which comes from data.
const SCATTERED: i64 = 1 << 12;
/// Only this many of the innermost loops are moved.
const MAX_MOVED: usize = 7;

/// Some of a body's loops, as a bit for each depth.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Loops(u64);

pub struct Body {
    pub ids: Vec<Name>,
    /// Outermost first.
    pub loops: Vec<Loop>,
    /// This many of the outer loops keep their places.
    pub fixed: usize,
    /// This many are not even split.
    pub whole: usize,
    pub references: Vec<Reference>,
    pub operations: Vec<Operation>,
    pub orders: Vec<Order>,
    /// It has only types that vectors have.
    pub suits_vectors: bool,
    /// Some statement runs only under a condition on data.
    pub is_conditional: bool,
}

pub struct Loop {
    pub iname: Name,
    pub trips: f64,
    /// Its iterations at any sizes, if those are constant.
    pub length: Option<i64>,
    /// `trips` is the same in each entry, and no guess.
    pub is_counted: bool,
    /// It skips some values, as one with a step of 2 does.
    pub has_gaps: bool,
    /// The outer loops that its bounds mention.
    pub leans_on: Loops,
    /// Statements outside the body keep it from running on threads.
    pub is_held: bool,
    /// How many accesses of the statements around the body are far apart in neighbouring iterations.
    pub scattered: f64,
    /// For each outer loop, a dependence on a statement outside the body that keeps this loop inside that one.
    pub ties: Vec<Option<Rc<Link>>>,
}

/// One subscript, whether it is loaded, stored or both.
pub struct Reference {
    pub variable: Name,
    pub expr: Expr,
    pub bytes: i64,
    pub is_read: bool,
    pub is_written: bool,
    /// In elements, for each loop.
    pub strides: Vec<i64>,
    /// The loops in which it changes. For a temporary that a loop fills anew, that is once it has been expanded.
    pub varies: Loops,
    /// Those in which it changes only by such an expansion.
    pub expanded: Loops,
    /// The stride and the length of each axis along which it has neighbours at constant offsets. `None` if an earlier
    /// reference stands for it.
    pub spread: Option<Vec<(i64, i64)>>,
}

/// A dependence between two of its statements.
pub struct Order {
    pub link: Rc<Link>,
    /// For each loop.
    pub distances: Vec<Distance>,
    /// The cycles from its sink to its source, if the one feeds the other.
    pub latency: Option<f64>,
    /// The reference at its sink.
    pub sink: Option<usize>,
}

impl Loops {
    pub fn one(depth: usize) -> Self {
        Self(1 << depth)
    }

    pub fn has(self, depth: usize) -> bool {
        self.0 >> depth & 1 == 1
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn chosen(count: usize, test: impl Fn(usize) -> bool) -> Self {
        (0..count).filter(|depth| test(*depth)).map(Self::one).fold(Self::default(), Self::or)
    }
}

impl Body {
    /// `tasks` are all of one innermost loop.
    pub fn new(draft: &Draft, survey: &Survey, tasks: &[&Task], threads: u32) -> Tried<Self> {
        let first = *tasks.first().ok_or(Stop)?;
        let links = survey.links(&survey.inside(first.loops.first().ok_or(Stop)?))?;
        let is_own = |link: &Link| link.ends().iter().all(|end| tasks.iter().any(|task| task.index == *end));
        let is_around = |link: &Link, depth: usize| {
            let inside = survey.inside(&first.loops[depth]);
            link.carrier == Some(first.loops[depth].iname)
                && inside.iter().any(|it| it.index == link.ends()[0])
        };
        let mut loops = Vec::new();
        for depth in 0..first.loops.len() {
            let is_held = links.iter().any(|link| !link.is_reuse && !is_own(link) && is_around(link, depth));
            let foreign: Vec<&Rc<Link>> =
                links.iter().filter(|link| !link.is_reuse && !is_own(link)).collect();
            let ties = (0..depth).map(|outer| tie(survey, &foreign, first, [outer, depth])).collect();
            loops.push(Loop { is_held, ties, ..Loop::new(survey, first, depth)? });
        }

        let refills = |variable: Name| {
            let reuses =
                |depth| links.iter().any(|it| it.is_reuse && it.variable == variable && is_around(it, depth));
            Loops::chosen(loops.len(), reuses)
        };
        let references = references(tasks, &loops, &refills);
        let order = |link: &Rc<Link>| Order {
            distances: loops.iter().map(|it| link.distance(it.iname).unwrap_or(Distance::ANY)).collect(),
            latency: (link.kind == DependenceKind::Flow).then(|| latency(link, tasks)).flatten(),
            sink: references.iter().position(|it| is_same_element(&it.expr, &link.sink.expr)),
            link: link.clone(),
        };
        let orders =
            links.iter().filter(|it| is_own(it) && it.carrier.is_some() && !it.is_reuse).map(order).collect();

        let is_shared = |depth: &usize| {
            let may_stay =
                || threads == 1 || survey.obstacle(&first.loops[*depth]).is_ok_and(|it| it.is_none());
            loops[*depth].length.is_none() && shares_a_stream(survey, tasks, *depth) && may_stay()
        };
        let shared = (0..loops.len()).rfind(is_shared).map_or(0, |depth| depth + 1);
        let pinned = loops.iter().rposition(|it| draft.is_pinned(it.iname)).map_or(0, |depth| depth + 1);
        let whole = pinned.max(loops.len().saturating_sub(MAX_MOVED));
        let is_scalar = |task: &&Task| {
            let mut types = task.effect.stores.iter().map(|(_, value)| value.dtype.as_scalar());
            types.all(|it| it.is_some_and(|it| !it.is_complex()))
        };
        Ok(Self {
            ids: tasks.iter().map(|task| task.id).collect(),
            fixed: whole.max(shared),
            whole: whole.max(shared.saturating_sub(1)),
            operations: operations(tasks, &loops, &references),
            is_conditional: tasks.iter().any(|task| task.is_conditional()),
            suits_vectors: tasks.iter().all(is_scalar),
            loops,
            references,
            orders,
        })
    }

    /// The bytes of its widest element.
    pub fn width(&self) -> i64 {
        self.references.iter().map(|it| it.bytes).fold(4, i64::max)
    }
}

impl Loop {
    fn new(survey: &Survey, task: &Task, depth: usize) -> Tried<Self> {
        let (level, var) = (task.loops[depth], Aff::var(task.loops[depth].iname));
        let is_outer = |name: &Name| task.depth_of(*name).is_none_or(|own| own <= depth);
        let bounds = task.domain.pieces().iter().flat_map(|piece| piece.constraints());
        let bounds = bounds.filter(|it| it.aff.mentions(&level.iname)).map(|it| it.aff.vars());
        let names: Vec<Name> = bounds.filter(|names| names.iter().all(is_outer)).flatten().collect();
        let leans_on = Loops::chosen(depth, |outer| names.contains(&task.loops[outer].iname));
        let length = task.domain.min(&var)?.zip(task.domain.max(&var)?);
        let length = length.and_then(|(first, last)| last.checked_sub(first)?.checked_add(1));
        let mut around = survey.inside(&level);
        around.retain(|other| {
            other.loops.len() < task.loops.len() && other.loops.iter().all(|it| task.is_in(it))
        });
        let apart = |other: &Task| {
            other.touches.iter().filter(|it| it.stride(level.iname).is_none_or(|it| it.abs() > 1)).count()
        };
        let scattered = around.iter().map(|other| other.runs() * apart(other) as f64).sum();
        let mut constraints = task.domain.pieces().iter().flat_map(|piece| piece.constraints());
        let has_gaps = constraints.any(|it| {
            (it.aff.clone() - var.clone() * it.aff.coefficient(&level.iname)).mentions(&level.iname)
        });
        let is_counted = length.is_some_and(|length| length as f64 == level.trips)
            || (leans_on.is_empty() && !names.iter().any(|name| survey.sizes.is_guessed(name)));
        Ok(Self {
            iname: level.iname,
            trips: level.trips.max(1.0),
            length,
            is_counted,
            leans_on,
            has_gaps,
            is_held: false,
            scattered,
            ties: Vec::new(),
        })
    }
}

/// One of `links` that would be broken if the inner of two loops around a task moved outside the outer.
fn tie(survey: &Survey, links: &[&Rc<Link>], task: &Task, [outer, inner]: [usize; 2]) -> Option<Rc<Link>> {
    let (around, moved) = (survey.inside(&task.loops[outer]), &task.loops[inner]);
    let first = around.iter().position(|it| it.is_in(moved))?;
    // The outer loop is distributed over what precedes the inner one, that loop, and what follows it.
    let side = |index: usize| {
        let at = around.iter().position(|it| it.index == index)?;
        Some(if around[at].is_in(moved) { 1 } else { 2 * usize::from(at > first) })
    };
    let breaks = |link: &&&Rc<Link>| match link.ends().map(side) {
        _ if link.carrier != Some(task.loops[outer].iname) => false,
        [Some(1), Some(1)] => link.distance(moved.iname).is_some_and(|it| it.min < 0),
        [Some(source), Some(sink)] => source > sink,
        _ => false,
    };
    links.iter().find(breaks).map(|link| Rc::clone(link))
}

fn references(tasks: &[&Task], loops: &[Loop], refills: &dyn Fn(Name) -> Loops) -> Vec<Reference> {
    let mut distinct: Vec<&Touch> = Vec::new();
    let touches = || tasks.iter().flat_map(|task| &task.touches);
    for touch in touches() {
        distinct.extend((!distinct.iter().any(|it| it.expr == touch.expr)).then_some(touch));
    }
    let reference = |(at, touch): (usize, &&Touch)| {
        let strides: Vec<i64> = loops.iter().map(|it| touch.stride(it.iname).unwrap_or(SCATTERED)).collect();
        let (moves, refilled) = (Loops::chosen(loops.len(), |it| strides[it] != 0), refills(touch.variable));
        let offsets: Vec<Vec<i64>> = distinct.iter().filter_map(|other| other.offsets_from(touch)).collect();
        let spread = |(axis, (_, stride)): (usize, &(Option<Aff>, i64))| {
            let along = || offsets.iter().map(|it| it[axis]);
            (*stride, along().max().unwrap_or(0).saturating_sub(along().min().unwrap_or(0)).saturating_add(1))
        };
        let is_first = distinct[..at].iter().all(|other| other.offsets_from(touch).is_none());
        Reference {
            variable: touch.variable,
            expr: touch.expr.clone(),
            bytes: touch.bytes,
            is_read: touches().any(|it| !it.is_write && it.expr == touch.expr),
            is_written: touches().any(|it| it.is_write && it.expr == touch.expr),
            varies: moves.or(refilled),
            expanded: Loops::chosen(loops.len(), |it| refilled.has(it) && !moves.has(it)),
            spread: is_first.then(|| touch.axes.iter().enumerate().map(spread).collect()),
            strides,
        }
    };
    distinct.iter().enumerate().map(reference).collect()
}

pub fn is_same_element(a: &Expr, b: &Expr) -> bool {
    let is_same = |(a, b): (&Expr, &Expr)| a == b || a.to_aff().is_some_and(|a| Some(a) == b.to_aff());
    a.variable() == b.variable() && a.children().into_iter().zip(b.children()).all(is_same)
}

/// Whether another nest in the loop at this depth passes once through the same part of an array as the tasks do, and
/// so finds it in the cache only while the loop stays around both.
fn shares_a_stream(survey: &Survey, tasks: &[&Task], depth: usize) -> bool {
    let streams = |task: &Task| -> Vec<Name> {
        let long = || task.loops.iter().skip(depth).filter(|level| level.trips > 16.0);
        let touches = task.touches.iter().filter(|it| long().all(|level| it.varies_with(level.iname)));
        touches.filter(|_| task.loops.len() > depth + 1).map(|touch| touch.variable).collect()
    };
    let own: Vec<Name> = tasks.iter().flat_map(|task| streams(task)).collect();
    let mut others = survey.inside(&tasks[0].loops[depth]);
    others
        .retain(|other| tasks.iter().all(|task| task.id != other.id) && other.runs() * 8.0 > tasks[0].runs());
    others.into_iter().flat_map(streams).any(|variable| own.contains(&variable))
}
