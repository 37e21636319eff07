//! Which statements make up each launch, and which loops give it its groups.
//!
//! A nest can share out one or two of its loops. Or its outer loop can stay on the host, around launches of its own
//! parts. Or it can be distributed first, so that each piece does one of those.

use std::rc::Rc;

use base::{Name, budget};
use ir::kernel::Tag;

use super::share::{self, Axis, LAUNCH, UNEVEN_ROUNDS, busiest};
use crate::draft::Tried;
use crate::goal::Processor;
use crate::survey::{Distance, Level, Link, Survey, Task};

/// A nest looks no further once it is within this factor of a perfect share.
const GOOD: f64 = 1.35;
/// Threads must take less than this share of a nest's time on one, since the model is rough.
const GAIN: f64 = 0.6;
/// A simpler plan wins unless another is faster by this factor.
const SIMPLER: f64 = 1.08;
/// The most iterations by which a dependence may lead back across a diagonal.
const MAX_LAG: i64 = 4;

/// One launch.
#[derive(Clone)]
pub struct Job {
    pub ids: Vec<Name>,
    pub hottest: Name,
    /// How many loops stay around it, on the host.
    pub depth: usize,
    /// The depths at which it is cut off from the other statements of its loops, each with the statements on its side.
    pub cuts: Vec<(usize, Vec<Name>)>,
    /// If its two outer loops become diagonals first: how many iterations of the inner one the outer lags by.
    pub slope: Option<i64>,
    /// Outermost first.
    pub axes: Vec<Axis>,
    /// The temporaries that each group needs a copy of.
    pub private: Vec<Name>,
    /// In cycles.
    pub saving: f64,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub cycles: f64,
    pub jobs: Vec<Job>,
}

pub struct Planner<'a> {
    survey: &'a Survey,
    threads: f64,
    /// The cycles of each task, by its index.
    cycles: Vec<f64>,
    /// The first statement and the last axis of each launch whose steps have failed.
    pub refused: Vec<(Name, Name)>,
}

impl Plan {
    fn and(mut self, other: Plan) -> Self {
        self.cycles += other.cycles;
        self.jobs.extend(other.jobs);
        self
    }

    fn or(self, other: Plan) -> Self {
        if other.cycles * SIMPLER < self.cycles { other } else { self }
    }
}

impl<'a> Planner<'a> {
    pub fn new(survey: &'a Survey, processor: Processor) -> Self {
        let mut cycles = vec![0.0; survey.scheduled.kernel.statements.len()];
        survey.tasks.iter().for_each(|task| cycles[task.index] = share::cycles(task, processor));
        Self { survey, threads: processor.threads.into(), cycles, refused: Vec::new() }
    }

    pub fn work(&self, tasks: &[&Task]) -> f64 {
        tasks.iter().map(|task| self.cycles[task.index]).sum()
    }

    pub fn whole(&self) -> Tried<Plan> {
        self.sequence(&Vec::from_iter(&self.survey.tasks), 0)
    }

    /// For statements that share `depth` loops, which run on the host.
    fn sequence(&self, tasks: &[&Task], depth: usize) -> Tried<Plan> {
        let together = |a: &&Task, b: &&Task| a.loops.get(depth).is_some_and(|level| b.is_in(level));
        tasks.chunk_by(together).try_fold(Plan::default(), |plan, nest| Ok(plan.and(self.nest(nest, depth)?)))
    }

    fn nest(&self, tasks: &[&Task], depth: usize) -> Tried<Plan> {
        let whole = self.undivided(tasks, depth)?;
        if tasks.len() == 1 || self.is_settled(&whole, tasks, depth) {
            return Ok(whole);
        }
        let pieces = self.pieces(tasks, depth)?;
        if pieces.len() == 1 {
            return Ok(whole);
        }
        let mut divided = Plan::default();
        for (piece, mut plan) in pieces {
            let ids: Vec<Name> = piece.iter().map(|task| task.id).collect();
            plan.jobs.iter_mut().for_each(|job| job.cuts.insert(0, (depth, ids.clone())));
            divided = divided.and(plan);
        }
        // Pieces lose the data that they shared in the cache.
        Ok(if divided.cycles * GOOD < whole.cycles { divided } else { whole })
    }

    fn launches(&self, tasks: &[&Task], depth: usize) -> f64 {
        self.hottest(tasks).loops.iter().take(depth).map(|level| level.trips).product()
    }

    fn hottest<'t>(&self, tasks: &[&'t Task]) -> &'t Task {
        tasks.iter().fold(tasks[0], |a, b| if self.cycles[b.index] > self.cycles[a.index] { b } else { a })
    }

    /// Whether no other plan could be much better, or there is too little work for any.
    fn is_settled(&self, plan: &Plan, tasks: &[&Task], depth: usize) -> bool {
        let (work, overhead) = (self.work(tasks), self.launches(tasks, depth) * LAUNCH);
        tasks[0].loops.len() <= depth
            || tasks.iter().any(|task| task.is_placed)
            || overhead > GAIN * work
            || plan.cycles < GOOD * (work / self.threads + overhead)
    }

    fn undivided(&self, tasks: &[&Task], depth: usize) -> Tried<Plan> {
        budget::spend(200 * tasks.len());
        budget::check()?;
        let mut best = Plan { cycles: self.work(tasks), jobs: Vec::new() };
        if !self.is_settled(&best, tasks, depth) {
            best = self.shared_out(tasks, depth)?.unwrap_or(best);
        }
        if !self.is_settled(&best, tasks, depth) && tasks[0].loops[depth].tag == Tag::None {
            best = best.or(self.sequence(tasks, depth + 1)?);
        }
        // Diagonals walk across the rows, so they must gain much.
        if !self.is_settled(&best, tasks, depth) {
            best =
                self.by_diagonals(tasks, depth)?.filter(|it| 2.0 * it.cycles < best.cycles).unwrap_or(best);
        }
        Ok(best)
    }

    /// The dependences that lie within one iteration of the host's loops.
    fn links(&self, tasks: &[&Task], depth: usize) -> Tried<Vec<Rc<Link>>> {
        let mut links = self.survey.links(tasks)?;
        links.retain(|link| link.depth() >= depth);
        Ok(links)
    }

    /// The best single launch of all these tasks, if one pays.
    fn shared_out(&self, tasks: &[&Task], depth: usize) -> Tried<Option<Plan>> {
        let (links, hottest) = (self.links(tasks, depth)?, self.hottest(tasks));
        let loops = hottest.loops[depth..].iter().filter(|level| level.tag == Tag::None && level.trips > 1.0);
        let mut best: Option<(Vec<Axis>, f64)> = None;
        let mut short: Vec<Axis> = Vec::new();
        for iname in loops.map(|level| level.iname) {
            if best.as_ref().is_some_and(|(_, share)| share * self.threads < SIMPLER) {
                break;
            } else if !tasks.iter().all(|task| task.level(iname).is_some()) || !is_parallel(&links, iname) {
                continue;
            }
            let axis = |wanted: f64| Axis::new(hottest, depth, iname, wanted);
            let under = |outer: &Axis| {
                Some(vec![*outer, axis((UNEVEN_ROUNDS * self.threads / outer.groups).ceil())?])
            };
            let alone = axis(self.threads);
            for axes in alone.map(|it| vec![it]).into_iter().chain(short.iter().filter_map(under)) {
                let share = busiest(&axes, self.threads);
                if best.as_ref().is_none_or(|(_, least)| share * SIMPLER < *least)
                    && !self.refused.contains(&(tasks[0].id, iname))
                {
                    best = Some((axes, share));
                }
            }
            short.extend(alone.filter(|it| it.groups < UNEVEN_ROUNDS * self.threads));
        }
        let launches = self.launches(tasks, depth);
        Ok(best.and_then(|(axes, _)| self.launched(tasks, &links, depth, launches, axes, None)))
    }

    /// A launch for each diagonal of the two outer loops, if all the tasks are in both and no dependence leads far back.
    fn by_diagonals(&self, tasks: &[&Task], depth: usize) -> Tried<Option<Plan>> {
        let [outer, inner, ..] = self.hottest(tasks).loops[depth..] else { return Ok(None) };
        let is_open = |level: &Level| level.tag == Tag::None && tasks.iter().all(|task| task.is_in(level));
        if !is_open(&outer) || !is_open(&inner) || self.refused.contains(&(tasks[0].id, inner.iname)) {
            return Ok(None);
        }
        let links = self.links(tasks, depth)?;
        let carried =
            links.iter().filter(|it| it.carrier == Some(outer.iname) && !is_private(&links, it, inner.iname));
        let back =
            carried.map(|link| link.distance(inner.iname).unwrap_or(Distance::ANY).min).fold(0, i64::min);
        if back < -MAX_LAG {
            return Ok(None);
        }
        let slope = 1 - back;
        let waves = slope as f64 * outer.trips + inner.trips;
        let groups = (outer.trips * inner.trips / waves).ceil();
        let axis = Axis {
            iname: inner.iname,
            depth: depth + 1,
            strip: 1,
            groups,
            is_hoisted: false,
            is_uneven: true,
            drag: 1.0,
        };
        Ok(self.launched(tasks, &links, depth, self.launches(tasks, depth) * waves, vec![axis], Some(slope)))
    }

    /// The plan of one job, if it pays.
    fn launched(
        &self,
        tasks: &[&Task],
        links: &[Rc<Link>],
        depth: usize,
        launches: f64,
        axes: Vec<Axis>,
        slope: Option<i64>,
    ) -> Option<Plan> {
        let (work, hottest) = (self.work(tasks), self.hottest(tasks));
        let cycles = work * busiest(&axes, self.threads) + launches * LAUNCH;
        let mut private: Vec<Name> = Vec::new();
        for link in links.iter().filter(|link| axes.iter().any(|axis| is_refilled(link, axis.iname))) {
            private.extend((!private.contains(&link.variable)).then_some(link.variable));
        }
        let ids = tasks.iter().map(|task| task.id).collect();
        let job = Job {
            ids,
            hottest: hottest.id,
            depth,
            cuts: Vec::new(),
            slope,
            axes,
            private,
            saving: work - cycles,
        };
        (cycles < GAIN * work).then(|| Plan { cycles, jobs: vec![job] })
    }

    /// The nest cut wherever no dependence leads backwards, but for the cuts that gain nothing.
    fn pieces<'t>(&self, tasks: &'t [&'t Task], depth: usize) -> Tried<Vec<(&'t [&'t Task], Plan)>> {
        let links = self.links(tasks, depth)?;
        let place = |index: usize| tasks.iter().position(|task| task.index == index);
        let is_free = |cut: &usize| {
            !links
                .iter()
                .map(|link| link.ends().map(place))
                .any(|[source, sink]| sink < Some(*cut) && Some(*cut) <= source)
        };
        let (mut pieces, mut start) = (Vec::<(&[&Task], Plan)>::new(), 0);
        for end in (1..=tasks.len()).filter(is_free) {
            if end - start == tasks.len() {
                return Ok(vec![(tasks, Plan::default())]);
            }
            let mut piece = (&tasks[start..end], self.undivided(&tasks[start..end], depth)?);
            if let Some((last, plan)) = pieces.last() {
                let both = &tasks[start - last.len()..end];
                let joined = self.undivided(both, depth)?;
                // A gain that is small for the whole nest is not worth a cut either.
                let slack = (SIMPLER - 1.0) * (plan.cycles + piece.1.cycles);
                if joined.cycles <= plan.cycles + piece.1.cycles + slack {
                    pieces.pop();
                    piece = (both, joined);
                }
            }
            pieces.push(piece);
            start = end;
        }
        Ok(pieces)
    }
}

fn is_refilled(link: &Link, iname: Name) -> bool {
    link.is_reuse && link.carrier == Some(iname)
}

/// Whether each iteration of a loop fills the variable of this dependence anew.
fn is_private(links: &[Rc<Link>], link: &Link, iname: Name) -> bool {
    links.iter().any(|it| it.variable == link.variable && is_refilled(it, iname))
}

/// Whether every dependence stays within one iteration of a loop, once each has its own temporaries.
fn is_parallel(links: &[Rc<Link>], iname: Name) -> bool {
    let distance = |link: &Link| {
        link.distance(iname).unwrap_or_else(|| link.range(&(link.sink.var(iname) - link.source.var(iname))))
    };
    links.iter().all(|link| link.carrier != Some(iname) || link.is_reuse)
        && links.iter().all(|link| is_private(links, link, iname) || distance(link) == Distance::ZERO)
}
