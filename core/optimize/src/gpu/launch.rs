//! Statements that are to run as one launch, and which of their loops work-items can share.

use std::rc::Rc;

use base::sets::Aff;
use base::sorting::Sorting;
use base::{Name, budget};
use ir::kernel::{DependenceKind, Role, Scalar, Space, Tag, Variable};
use ir::schedule::{launches_in, statements_in};
use ir::typed::{Math, Term, TermKind};

use super::{BUSY_ITEMS, GROUP, MAX_GROUPS, WARP, statements};
use crate::draft::{Draft, Stop, Tried};
use crate::survey::{Distance, Level, Link, Survey, Task, Touch};

/// The most bytes that the copies of a temporary may take, which is the largest buffer that WebGPU promises.
const MAX_COPIES: f64 = (128 << 20) as f64;
/// A temporary of up to this many bytes fits in a work-item's own memory.
const MAX_PRIVATE: f64 = 1024.0;
/// A sum of fewer terms is not worth a tree.
const LONG_SUM: f64 = 128.0;
/// Nanoseconds to start a launch, for one iteration of a work-item's loop, and for a statement when all are busy.
pub const START: f64 = 3000.0;
const LATENCY: f64 = 30.0;
const THROUGHPUT: f64 = 0.002;

pub struct Launch<'a> {
    pub survey: &'a Survey,
    pub tasks: Vec<&'a Task>,
    /// The loops that the host runs around it.
    pub host: Vec<Name>,
    /// The task that runs most often. The loops below are as it has them, outermost first.
    pub main: &'a Task,
    pub parallel: Vec<Level>,
    pub serial: Vec<Level>,
    /// The dependences within one launch.
    pub links: Vec<Rc<Link>>,
    /// The first of the serial loops that a dependence holds, and that dependence.
    pub obstacle: Option<(Name, Rc<Link>)>,
    /// The serial loops hold only a long sum, or the like, whose terms may be regrouped.
    pub is_sum: bool,
}

/// The tasks of each launch that has no hardware axes yet, with the host's loops around it.
pub fn unplaced(survey: &Survey) -> Vec<(Vec<Name>, Vec<&Task>)> {
    let mut found = Vec::new();
    for (host, launch) in launches_in(&survey.scheduled.body) {
        let inside = statements_in(&launch.body);
        let tasks = survey.tasks.iter().filter(|task| !task.is_placed && inside.contains(&task.index));
        found.extend(Some((host, Vec::from_iter(tasks))).filter(|(_, tasks)| !tasks.is_empty()));
    }
    found
}

/// A task's loops, but for the host's.
pub fn own_loops<'a>(task: &'a Task, host: &'a [Name]) -> impl Iterator<Item = &'a Level> {
    task.loops.iter().filter(|level| !host.contains(&level.iname))
}

pub fn iterations<'a>(levels: impl IntoIterator<Item = &'a Level>) -> f64 {
    levels.into_iter().map(|level| level.trips.max(1.0)).product()
}

/// The dependences among tasks that the host's loops do not carry. Those between two nests are left out.
pub fn open_links(survey: &Survey, tasks: &[&Task], host: &[Name]) -> Tried<Vec<Rc<Link>>> {
    let mut links = Vec::new();
    for nest in nests(tasks, host).filter(|nest| own_loops(nest[0], host).next().is_some()) {
        links.extend(survey.links(nest)?);
    }
    links.retain(|link| link.carrier.is_none_or(|carrier| !host.contains(&carrier)));
    Ok(links)
}

/// The runs of tasks that share a loop inside the host's.
pub fn nests<'a, 'b>(tasks: &'b [&'a Task], host: &'b [Name]) -> impl Iterator<Item = &'b [&'a Task]> {
    tasks.chunk_by(|a, b| own_loops(a, host).next().is_some_and(|level| b.is_in(level)))
}

/// How many iterations of innermost loops one work-item runs, inside the loops `around` these tasks.
pub fn chain(tasks: &[&Task], around: &[Name]) -> f64 {
    let of_nest = |nest: &[&Task]| {
        let level = own_loops(nest[0], around).next()?;
        let trips =
            nest.iter().filter_map(|task| task.level(level.iname)).map(|it| it.trips).fold(1.0, f64::max);
        Some(trips * chain(nest, &[around, &[level.iname]].concat()))
    };
    nests(tasks, around).filter_map(of_nest).sum::<f64>().max(1.0)
}

/// The bytes of the temporary that a link is on, if copies of it would lift the link.
fn reused_bytes(survey: &Survey, link: &Link) -> Option<f64> {
    let variable = survey.scheduled.kernel.variable(&link.variable).filter(|_| link.is_reuse)?;
    Some(survey.sizes.eval(&variable.strides()?.size)? as f64 * variable.dtype.as_ref()?.bytes() as f64)
}

/// Whether there is room to lift a link, with a copy of its temporary for each iteration down to its carrier.
pub fn can_expand(survey: &Survey, link: &Link, host: &[Name]) -> bool {
    let source = survey.tasks.iter().find(|task| task.index == link.source.statement);
    let around = source.iter().flat_map(|task| task.loops.iter().take(link.depth() + 1));
    let copies = iterations(around.filter(|level| !host.contains(&level.iname)));
    reused_bytes(survey, link).is_some_and(|bytes| bytes * copies <= MAX_COPIES)
}

/// The nanoseconds of a launch that runs so many statements, with a chain of so many in one work-item.
pub fn launch_time(runs: f64, chain: f64) -> f64 {
    START + (runs * THROUGHPUT).max(chain * LATENCY)
}

impl<'a> Launch<'a> {
    pub fn new(draft: &Draft, survey: &'a Survey, tasks: Vec<&'a Task>, host: &[Name]) -> Tried<Self> {
        let runs = |task: &Task| iterations(own_loops(task, host));
        let by_weight =
            |a: &&Task, b: &&Task| runs(a).total_cmp(&runs(b)).then(a.touches.len().cmp(&b.touches.len()));
        let main = tasks.iter().copied().max_by(by_weight).ok_or(Stop)?;
        let links = open_links(survey, &tasks, host)?;
        // Plans weigh many launches, mostly from dependences that are known already and so cost nothing.
        budget::spend((tasks.len() + links.len()) * (main.loops.len() + 1) * 8);
        budget::check()?;
        let binds = |link: &&Rc<Link>| {
            !can_expand(survey, link, host) && reused_bytes(survey, link).is_none_or(|it| it > MAX_PRIVATE)
        };
        let (mut parallel, mut serial, mut obstacle) = (Vec::new(), Vec::new(), None);
        for level in own_loops(main, host) {
            let crosses =
                |link: &&Rc<Link>| link.distance(level.iname).is_some_and(|it| it != Distance::ZERO);
            let holding = links.iter().filter(binds).filter(crosses);
            let telling =
                holding.min_by_key(|it| (it.carrier != Some(level.iname), it.kind != DependenceKind::Flow));
            if telling.is_none() && can_spread(draft, &tasks, level) {
                parallel.push(*level);
            } else {
                serial.push(*level);
                obstacle = obstacle.or(telling.map(|link| (level.iname, link.clone())));
            }
        }
        let host = host.to_vec();
        let mut launch = Self { survey, tasks, host, main, parallel, serial, links, obstacle, is_sum: false };
        launch.is_sum = (draft.goal.may_reassociate || !launch.rounds())
            && launch.has_sum()
            && launch.has_one_statement(draft);
        Ok(launch)
    }

    /// Whether the main task is a long sum, or the like, over all its serial loops.
    pub fn has_sum(&self) -> bool {
        let main = self.main;
        let mut own =
            self.links.iter().filter(|link| link.ends() == [main.index; 2] && link.carrier.is_some());
        let stays = |touch: &Touch| self.serial.iter().all(|level| !touch.varies_with(level.iname));
        let is_choice = !main.effect.predicates.is_empty() && !self.rounds();
        iterations(&self.serial) >= LONG_SUM
            && main.writes().all(stays)
            && self.serial.iter().all(|level| level.tag == Tag::None)
            && (main.role == Role::Accumulate || is_choice || own.all(|link| link.is_update))
    }

    /// Whether its work-items run one statement in their loops. With no parallel loop, it must have no other at all.
    fn has_one_statement(&self, draft: &Draft) -> bool {
        let counts = |task: &&Task| self.parallel.is_empty() || self.own_serial(task).next().is_some();
        statements(draft, self.survey, &Vec::from_iter(self.tasks.iter().copied().filter(counts))).len() == 1
    }

    /// Whether the order of the main task's updates may show in its result.
    pub fn rounds(&self) -> bool {
        let is_exact = |scalar: Scalar| !scalar.is_float() && !scalar.is_complex();
        let picks = |value: &Term| {
            self.main.role == Role::Accumulate
                && matches!(value.kind(), TermKind::Math(Math::Min | Math::Max, _) | TermKind::If { .. })
        };
        !self
            .main
            .effect
            .stores
            .iter()
            .all(|(_, value)| value.dtype.element().is_some_and(is_exact) || picks(value))
    }

    /// The loops that a work-item runs around a task.
    fn own_serial<'b>(&'b self, task: &'b Task) -> impl Iterator<Item = &'b Level> {
        own_loops(task, &self.host).filter(|level| self.parallel.iter().all(|it| it.entry != level.entry))
    }

    pub fn is_serial(&self) -> bool {
        self.parallel.is_empty() && !self.is_sum
    }

    /// How many work-items its parallel loops have work for.
    pub fn items(&self) -> f64 {
        iterations(&self.parallel)
    }

    /// The loops that no work-item runs itself.
    pub fn around(&self) -> Vec<Name> {
        self.host.iter().copied().chain(self.parallel.iter().map(|level| level.iname)).collect()
    }

    /// How many iterations of a loop a group must take, for the groups to fit on one axis.
    pub fn least_share(&self, level: &Level) -> i64 {
        (level.trips.max(self.last(level).unwrap_or(0) as f64 + 1.0) / MAX_GROUPS as f64).ceil() as i64
    }

    /// The greatest value of one of its loops, unless data decides that.
    pub fn last(&self, level: &Level) -> Option<i64> {
        self.survey.sizes.fix(&self.main.domain).max(&Aff::var(level.iname)).ok()?
    }

    /// How many statements it runs.
    pub fn runs(&self) -> f64 {
        self.tasks.iter().map(|task| iterations(own_loops(task, &self.host))).sum()
    }

    /// About how many nanoseconds it takes.
    pub fn time(&self) -> f64 {
        let sharers = if self.is_sum && self.items() < BUSY_ITEMS { GROUP as f64 } else { 1.0 };
        launch_time(self.runs(), chain(&self.tasks, &self.around()) / sharers)
    }

    /// What it is there to compute.
    pub fn result(&self) -> Name {
        let is_named = |touch: &&Touch| self.variable_is(touch, |it| !it.is_accumulator());
        let onward = self.tasks.iter().filter(|task| task.index >= self.main.index);
        let mut written = onward.flat_map(|task| task.writes()).filter(is_named);
        written.next().map_or(self.main.id, |touch| touch.variable)
    }

    fn variable_is(&self, touch: &Touch, test: fn(&Variable) -> bool) -> bool {
        self.survey.scheduled.kernel.variable(&touch.variable).is_some_and(test)
    }

    pub fn touches(&self) -> impl Iterator<Item = &'a Touch> {
        self.tasks.iter().flat_map(|task| &task.touches)
    }

    /// The main task, and those that are in just the same loops.
    pub fn innermost(&self) -> impl Iterator<Item = &'a Task> {
        let entry = |task: &Task| task.loops.last().map(|level| level.entry);
        self.tasks.iter().copied().filter(move |task| entry(task) == entry(self.main))
    }

    /// The loads of those that local memory could serve.
    pub fn operands(&self) -> impl Iterator<Item = &'a Touch> {
        self.innermost().flat_map(|task| &task.touches).filter(|touch| {
            !touch.axes.is_empty()
                && touch.axes.iter().all(|(index, _)| index.is_some())
                && self.variable_is(touch, |it| it.space() == Space::Global)
                && !self.touches().any(|other| other.is_write && other.variable == touch.variable)
        })
    }

    /// The arrays of which a work-item updates one element all through a loop, with the tasks that use them.
    pub fn accumulated(&self) -> Vec<(Name, Vec<&'a Task>)> {
        let mut found: Vec<(Name, Vec<&Task>)> = Vec::new();
        for task in self.tasks.iter().filter(|task| self.own_serial(task).next().is_some()) {
            for write in task.writes().filter(|it| self.variable_is(it, |it| it.space() == Space::Global)) {
                let is_same = |touch: &Touch| touch.variable == write.variable;
                if self.own_serial(task).all(|level| !write.varies_with(level.iname))
                    && write.axes.iter().all(|(index, _)| index.is_some())
                    && self.touches().all(|touch| !is_same(touch) || touch.expr == write.expr)
                    && found.iter().all(|(array, _)| *array != write.variable)
                {
                    let users = self.tasks.iter().filter(|user| user.touches.iter().any(is_same));
                    found.push((write.variable, users.copied().collect()));
                }
            }
        }
        found
    }

    /// The memory traffic if neighbouring work-items take neighbouring iterations of this loop.
    pub fn traffic(&self, level: &Level) -> f64 {
        let of_task = |task: &&Task| -> f64 {
            let of_touch = |touch: &Touch| {
                let moves = self.own_serial(task).any(|own| touch.varies_with(own.iname));
                let times = if moves { iterations(self.own_serial(task)) } else { 1.0 };
                let sectors = touch.stride(level.iname).map_or(8.0, |it| (it.abs() as f64).clamp(0.25, 8.0));
                times * sectors * if touch.is_write { 1.5 } else { 1.0 }
            };
            task.touches.iter().filter(|touch| !touch.axes.is_empty()).map(of_touch).sum()
        };
        let idle = (WARP as f64 / level.trips).max(1.0);
        idle * self.tasks.iter().map(of_task).sum::<f64>()
    }

    /// These loops, the one that suits `l.0` best first. Among equals that is the innermost.
    pub fn by_traffic(&self, levels: &[Level]) -> Vec<Level> {
        let mut sorted: Vec<Level> = levels.iter().rev().copied().collect();
        sorted.order_by(|a, b| self.traffic(a).total_cmp(&self.traffic(b)));
        sorted
    }
}

/// Whether a loop could be a group axis: all the tasks are in it, and its bounds are known before the launch.
fn can_spread(draft: &Draft, tasks: &[&Task], level: &Level) -> bool {
    let kernel = draft.kernel();
    let is_data = |name: &Name| kernel.variable(name).is_some_and(|variable| !variable.is_value());
    let is_known = |task: &&Task| {
        let mut bounds = task.domain.pieces().iter().flat_map(|piece| piece.constraints());
        bounds.all(|it| !it.aff.mentions(&level.iname) || !it.aff.vars().iter().any(is_data))
    };
    level.tag == Tag::None && level.trips > 1.0 && tasks.iter().all(|it| it.is_in(level) && is_known(it))
}
