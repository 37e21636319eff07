//! A record of one run in the interpreter at small sizes. Every picture is worked out from one.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use base::sets::{Aff, Point, Set};
use base::sorting::Gathering;
use base::{Cause, Diagnostic, Name, Result, Span};
use check::Values;
use interpret::sizes::choose as choose_sizes;
use interpret::{ObservedAccess, ObservedInstance, Observer, Plain, Resolved, Setup};
use ir::data::{Arrays, Placement};
use ir::kernel::{Expr, Kernel, Role, Statement, Tag};
use ir::schedule::{Node, Scheduled, statements_in};

use super::window::{Cut, Cuts, Window};
use crate::Document;

/// The work that a run may take for each iteration that it may record. Idle work-items and array cells count.
const WORK_PER_VISIT: u64 = 40;
/// The same for a part of a run, in all. Its estimate is far too high, as most work-items have nothing to do.
const MAX_PART_WORK: u64 = 50_000_000;
/// The accesses that a run may record for each iteration that it may record.
const TOUCHES_PER_VISIT: usize = 6;
/// A size is taken to be at most this, which is far past what can be drawn.
const MAX_SIZE: i64 = 1 << 20;

/// Sizes by name, as the user has set them.
pub type Wishes = BTreeMap<String, i64>;

pub struct Trace {
    pub setup: Setup,
    pub visits: Vec<Visit>,
    pub touches: Vec<Touch>,
    /// Each meeting of each work-group counts once.
    pub barriers: usize,
    /// Empty if the whole run is recorded.
    pub cuts: Cuts,
}

/// One iteration of one statement, by one work-item.
pub struct Visit {
    pub statement: usize,
    /// The values of the statement's inames.
    pub loops: Vec<i64>,
    /// How often each loop has gone round. The lanes of a vector, and work-items in lockstep, agree on this.
    pub trips: Vec<u32>,
    pub place: Whereabouts,
    pub touches: Range<usize>,
}

/// Where a visit runs. All but `item` count upwards through the whole run.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Whereabouts {
    pub launch: usize,
    pub group: usize,
    /// The barriers passed so far.
    pub phase: usize,
    /// Within a stretch, each work-item of a group has one turn.
    pub stretch: usize,
    /// The work-item's number in its group, with axis 0 fastest.
    pub item: usize,
}

pub struct Touch {
    pub variable: usize,
    pub cells: Range<usize>,
    pub is_write: bool,
    pub span: Span,
}

/// Sizes for a step, near those wished for.
pub struct Sizing {
    pub scheduled: Arc<Scheduled>,
    pub values: Point,
    /// The sizes that follow from no others.
    pub free: Values,
}

impl Sizing {
    /// A size that has no wish is `usual`. Each moves to the nearest that the assumptions allow.
    pub fn new(scheduled: Arc<Scheduled>, wishes: &Wishes, usual: i64) -> Self {
        let (mut values, asked) = (BTreeMap::new(), RefCell::new(Vec::new()));
        choose_sizes(&scheduled, &mut values, &Vec::new(), &|name, _| {
            asked.borrow_mut().push(*name);
            wishes.get(name.as_str()).copied().unwrap_or(usual).clamp(-MAX_SIZE, MAX_SIZE)
        });
        let sized = |name: Name| Some((name.to_string(), *values.get(&name)?));
        let free = asked.into_inner().into_iter().filter_map(sized).collect();
        Self { scheduled, values, free }
    }

    /// The first of `candidates` at which the script's kernel, untransformed, costs at most `budget`.
    /// It is the same for every step, so that their pictures can be compared.
    pub fn usual(document: &Document, candidates: &[i64], budget: u64) -> i64 {
        let fits = |size: &i64| Self::is_within(document, &Wishes::new(), *size, budget);
        candidates.iter().copied().find(fits).unwrap_or(2)
    }

    /// Whether the script's kernel, untransformed, costs at most `budget` at these sizes.
    pub fn is_within(document: &Document, wishes: &Wishes, usual: i64, budget: u64) -> bool {
        let baseline = document.baseline(document.script.steps.len().saturating_sub(1));
        let mut plain = (baseline..document.script.steps.len()).chain(0..baseline);
        plain.find_map(|step| document.scheduled(step).ok()).is_some_and(|scheduled| {
            let sizing = Self::new(scheduled, wishes, usual);
            sizing.cost(&sizing.scheduled).is_ok_and(|cost| cost <= budget)
        })
    }

    /// An earlier step at the same sizes. One that has since been fixed lives on in the assumptions.
    pub fn earlier(&self, scheduled: Arc<Scheduled>, usual: i64) -> Self {
        let assumed = Set::from(self.scheduled.kernel.assumptions.clone());
        let fixed = |name: Name| Some((name.to_string(), assumed.min(&Aff::var(name)).ok()??));
        let known = self.values.iter().map(|(name, size)| (name.to_string(), *size));
        Self::new(scheduled, &assumed.vars().into_iter().filter_map(fixed).chain(known).gather(), usual)
    }

    fn cost(&self, scheduled: &Scheduled) -> Result<u64> {
        Ok(Resolved::new(scheduled, &|name| self.values.get(name).copied())?.cost())
    }

    /// Records a whole run of at most `limit` iterations.
    pub fn trace(&self, limit: usize) -> Result<Trace> {
        let setup = self.setup(self.scheduled.clone(), limit as u64 * WORK_PER_VISIT, limit)?;
        Trace::of(setup, limit)?.ok_or_else(|| self.too_large(limit))
    }

    /// Records the part of a run that lies in a window, if that has at most `limit` iterations.
    pub fn trace_in(&self, window: &Window, limit: usize) -> Result<Trace> {
        let Cut { scheduled, cuts, folded } = window.cut(&self.scheduled, &self.values);
        let part = self.setup(Arc::new(scheduled), MAX_PART_WORK, limit)?;
        let trace = Trace::record(part, self.scheduled.clone(), &folded, limit)?;
        Ok(Trace { cuts, ..trace.ok_or_else(|| self.too_large(limit))? })
    }

    /// Shrinks a window to about `wanted` iterations, or further if it is past the limit, and records it.
    pub fn trace_part(&self, window: &mut Window, wanted: usize, limit: usize) -> Result<Trace> {
        for iterations in [wanted, wanted / 4, wanted / 32, 1] {
            window.shrink_to(iterations);
            if let Some(trace) = unless_too_large(self.trace_in(window, limit))? {
                return Ok(trace);
            }
        }
        Err(self.too_large(limit))
    }

    fn setup(&self, scheduled: Arc<Scheduled>, work: u64, limit: usize) -> Result<Setup> {
        if self.cost(&scheduled)? > work {
            return Err(self.too_large(limit));
        }
        Setup::new(scheduled, self.values.clone(), Arrays::new(), 0)
    }

    fn too_large(&self, limit: usize) -> Diagnostic {
        let message = format!("this is too large to draw: the limit is the work of {limit} iterations");
        let hint = match self.free.is_empty() {
            true => "bound the loops by a size such as `n`, or by smaller numbers",
            false => "choose smaller sizes",
        };
        Diagnostic::error(Span::NONE, message).because(Cause::Limit).hint(hint)
    }
}

/// `None` if only its size keeps a run from being recorded.
pub fn unless_too_large(trace: Result<Trace>) -> Result<Option<Trace>> {
    match trace {
        Err(error) if error.cause == Cause::Limit => Ok(None),
        trace => trace.map(Some),
    }
}

impl Trace {
    /// `None` if the run is past the limit.
    pub fn of(setup: Setup, limit: usize) -> Result<Option<Self>> {
        let scheduled = setup.scheduled.clone();
        Self::record(setup, scheduled, &[], limit)
    }

    /// Runs `setup`, which is `scheduled` or a cut of it, and tells the run in the terms of `scheduled`.
    fn record(
        mut setup: Setup,
        scheduled: Arc<Scheduled>,
        folded: &[Option<Placement>],
        limit: usize,
    ) -> Result<Option<Self>> {
        let statements = scheduled.kernel.statements.len();
        let mut recorder = Recorder {
            kernel: &scheduled.kernel,
            folded,
            group_sizes: group_sizes(&scheduled),
            limit,
            visits: Vec::new(),
            touches: Vec::new(),
            latest: vec![None; statements],
            place: Whereabouts::default(),
            group: None,
            is_full: false,
        };
        setup.run(Plain, Some(&mut recorder))?;
        let Recorder { visits, touches, place, is_full, .. } = recorder;
        setup.scheduled = scheduled;
        Ok((!is_full).then_some(Self { setup, visits, touches, barriers: place.phase, cuts: Cuts::new() }))
    }

    pub fn kernel(&self) -> &Kernel {
        &self.setup.scheduled.kernel
    }

    pub fn statement(&self, visit: &Visit) -> &Statement {
        &self.kernel().statements[visit.statement]
    }

    pub fn touches(&self, visit: &Visit) -> &[Touch] {
        &self.touches[visit.touches.clone()]
    }

    /// The value of a size, or of a loop or hardware axis around the visit.
    pub fn value(&self, visit: &Visit, name: &Name) -> Option<i64> {
        let at = self.statement(visit).inames.iter().position(|iname| iname == name);
        at.map(|at| visit.loops[at]).or_else(|| self.setup.value(name))
    }
}

/// Whether it does the script's work, and does not merely copy or combine.
pub fn is_work(statement: &Statement) -> bool {
    matches!(statement.role, Role::Written | Role::Accumulate) && statement.value().is_some()
}

/// For each statement, the size of its work-group along each axis.
pub fn group_sizes(scheduled: &Scheduled) -> Vec<Vec<u32>> {
    let mut sizes = vec![Vec::new(); scheduled.kernel.statements.len()];
    let mut pending: Vec<&Node> = scheduled.body.iter().collect();
    while let Some(node) = pending.pop() {
        match node {
            Node::Launch(launch) => {
                statements_in(&launch.body).into_iter().for_each(|at| sizes[at].clone_from(&launch.local));
            }
            _ => pending.extend(node.body()),
        }
    }
    sizes
}

/// A statement with the script's inames in place of hardware axes.
pub fn as_written(scheduled: &Scheduled, at: usize) -> Statement {
    let iname = |var: &Name| scheduled.coordinates[at].iter().find(|(_, value)| value.as_var() == Some(var));
    let mut statement = scheduled.kernel.statements[at].clone();
    for expr in statement.exprs_mut() {
        *expr = expr.rewrite(&mut |part| Some(Expr::var(iname(part.as_var()?)?.0)));
    }
    statement
}

struct Recorder<'a> {
    kernel: &'a Kernel,
    folded: &'a [Option<Placement>],
    group_sizes: Vec<Vec<u32>>,
    limit: usize,
    visits: Vec<Visit>,
    touches: Vec<Touch>,
    /// Each statement's latest visit.
    latest: Vec<Option<usize>>,
    place: Whereabouts,
    group: Option<[i64; 3]>,
    is_full: bool,
}

impl Recorder<'_> {
    fn move_to(&mut self, instance: &ObservedInstance) {
        let (group, position) = instance.work_item();
        let axes = self.group_sizes[instance.statement].iter().zip(position).rev();
        let item = axes.fold(0, |item, (&size, at)| item * size as usize + at as usize);
        let is_new_group = self.group.replace(group) != Some(group);
        self.place.group += usize::from(is_new_group);
        self.place.stretch += usize::from(is_new_group || item < self.place.item);
        self.place.item = item;
    }

    /// The cells that an access touches when no array is folded.
    fn cells(&self, access: &ObservedAccess) -> Range<usize> {
        let Some(Some(placement)) = self.folded.get(access.variable) else { return access.cells.clone() };
        let steps = access.indices.iter().zip(&placement.strides).map(|(index, stride)| index * stride);
        let width = self.kernel.variables[access.variable].dtype.as_ref().map_or(1, |it| it.parts().len());
        let first = ((placement.offset + steps.sum::<i64>()) as usize).saturating_mul(width);
        first.saturating_add(access.cells.start)..first.saturating_add(access.cells.end)
    }

    fn trips(&self, statement: usize, loops: &[i64]) -> Vec<u32> {
        let before = self.latest[statement].map(|at| &self.visits[at]);
        let Some(before) = before.filter(|before| before.place == self.place) else {
            return vec![0; loops.len()];
        };
        let mut trips = before.trips.clone();
        let moved = loops.iter().zip(&before.loops).position(|(now, then)| now != then);
        let inames = &self.kernel.statements[statement].inames;
        if let Some(depth) = moved.filter(|&depth| self.kernel.tag(&inames[depth]) != Tag::Vec) {
            trips[depth] += 1;
            trips[depth + 1..].fill(0);
        }
        trips
    }
}

impl Observer for Recorder<'_> {
    fn instance(&mut self, instance: &ObservedInstance) {
        self.is_full |=
            self.visits.len() >= self.limit || self.touches.len() > self.limit * TOUCHES_PER_VISIT;
        if self.is_full {
            return;
        }
        self.move_to(instance);
        let (statement, first) = (instance.statement, self.touches.len());
        let inames = instance.source().inames.iter();
        let loops: Vec<i64> = inames.map(|iname| instance.value(iname).unwrap_or(0)).collect();
        let trips = self.trips(statement, &loops);
        self.latest[statement] = Some(self.visits.len());
        self.visits.push(Visit { statement, loops, trips, place: self.place, touches: first..first });
    }

    fn access(&mut self, _: &ObservedInstance, access: &ObservedAccess) {
        let ObservedAccess { variable, is_write, span, .. } = *access;
        if self.is_full || self.kernel.variables[variable].is_value() {
            return;
        }
        self.touches.push(Touch { variable, cells: self.cells(access), is_write, span });
        if let Some(visit) = self.visits.last_mut() {
            visit.touches.end += 1;
        }
    }

    fn launch(&mut self) {
        self.place.launch += 1;
        self.group = None;
    }

    fn barrier(&mut self, _: bool) {
        self.place.phase += 1;
        self.place.stretch += 1;
    }
}
