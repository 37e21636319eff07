//! Which statements share a launch, and which loops the host runs.
//!
//! This is Allen and Kennedy's recursion on the cycles of dependences, with a model of time to choose by.

use std::rc::Rc;

use base::sorting::Sorting;
use base::{Name, budget};

use super::launch::{Launch, can_expand, nests, open_links, own_loops};
use super::pivot::Pivots;
use super::snapshot::Snapshot;
use super::statements;
use super::wavefront::Wavefront;
use crate::draft::{Draft, Tried};
use crate::survey::{Level, Link, Survey, Task};

/// A plan with fewer steps may take this much longer.
const TIE: f64 = 1.1;

pub struct Plan<'a> {
    /// All its tasks as one launch, which is how they run unless `way` says otherwise.
    pub launch: Launch<'a>,
    pub way: Way<'a>,
    time: f64,
}

pub enum Way<'a> {
    Whole,
    /// The host runs this loop, which may lie inside parallel ones.
    Host(Level, Vec<Plan<'a>>),
    Waves(Wavefront<'a>),
    Cuts(Pivots),
    Copy(Snapshot<'a>),
}

pub struct Planner<'a, 'b> {
    pub draft: &'b Draft<'b>,
    pub survey: &'a Survey,
    pub progress: &'b Progress,
}

/// What earlier plans have come to.
pub struct Progress {
    /// The statements whose loops have been rearranged, or could not be.
    pub settled: Vec<Name>,
    /// The loops over waves.
    pub waves: Vec<Name>,
    /// Whether a nest may be taken apart. It may not, once that has failed.
    pub may_distribute: bool,
}

impl<'a> Planner<'a, '_> {
    /// The plans for tasks that follow one another inside the host's loops.
    pub fn sequence(&self, tasks: &[&'a Task], host: &[Name]) -> Tried<Vec<Plan<'a>>> {
        let mut plans = Vec::new();
        let mut all: Vec<Vec<&Task>> = Vec::new();
        for nest in nests(tasks, host) {
            // A reduction that no loop surrounds is several nests.
            match all
                .last_mut()
                .filter(|last| self.statement(last[last.len() - 1]) == self.statement(nest[0]))
            {
                Some(last) => last.extend(nest),
                None => all.push(nest.to_vec()),
            }
        }
        for nest in all {
            for plan in self.nest(nest, host)? {
                self.append(&mut plans, plan)?;
            }
        }
        Ok(plans)
    }

    fn statement(&self, task: &Task) -> Vec<Name> {
        statements(self.draft, self.survey, &[task])
    }

    /// A plan for each cycle of dependences, or one for all if that is about as fast.
    fn nest(&self, tasks: Vec<&'a Task>, host: &[Name]) -> Tried<Vec<Plan<'a>>> {
        if !self.progress.may_distribute {
            return Ok(vec![self.best(tasks, host)?]);
        }
        let mut links = open_links(self.survey, &tasks, host)?;
        links.retain(|link| !can_expand(self.survey, link, host));
        let owners: Vec<_> = tasks.iter().map(|task| self.statement(task)).collect();
        let mut parts = Vec::new();
        for cycle in components(&tasks, &links, &|a, b| owners[a] == owners[b]) {
            self.append(&mut parts, self.best(cycle, host)?)?;
        }
        if parts.len() > 1 && parts.iter().any(|part| !matches!(part.way, Way::Whole)) {
            let whole = self.best(tasks, host)?;
            if whole.is_parallel() && whole.time <= TIE * parts.iter().map(|part| part.time).sum::<f64>() {
                return Ok(vec![whole]);
            }
        }
        Ok(parts)
    }

    fn append(&self, plans: &mut Vec<Plan<'a>>, mut plan: Plan<'a>) -> Tried {
        while let Some(joined) = plans.last().map(|last| self.joined(last, &plan)).transpose()?.flatten() {
            plans.pop();
            plan = joined;
        }
        plans.push(plan);
        Ok(())
    }

    fn whole(&self, tasks: Vec<&'a Task>, host: &[Name]) -> Tried<Plan<'a>> {
        let launch = Launch::new(self.draft, self.survey, tasks, host)?;
        Ok(Plan { time: launch.time(), launch, way: Way::Whole })
    }

    fn best(&self, tasks: Vec<&'a Task>, host: &[Name]) -> Tried<Plan<'a>> {
        let mut plan = self.whole(tasks, host)?;
        let launch = &plan.launch;
        let is_shared = |level: &&Level| launch.tasks.iter().all(|task| task.is_in(level));
        let Some(&level) = launch.serial.first().filter(is_shared).filter(|it| !it.tag.is_lane()) else {
            return Ok(plan);
        };
        let is_free = !self.progress.settled.contains(&launch.main.id);
        let is_outermost = own_loops(launch.main, host).next().is_some_and(|it| it.entry == level.entry);
        let mut ways = Vec::new();
        if launch.serial.len() + launch.tasks.len() > 2 && !launch.is_sum && (is_outermost || is_free) {
            let body = self.sequence(&launch.tasks, &[host, &[level.iname]].concat())?;
            let time = level.trips * body.iter().map(|inner| inner.time).sum::<f64>();
            ways.extend(body.iter().any(Plan::is_parallel).then_some((time, Way::Host(level, body))));
        }
        if is_free && launch.is_serial() {
            ways.extend(Wavefront::find(launch).into_iter().map(|waves| (waves.time, Way::Waves(waves))));
        }
        if is_free {
            ways.extend(Pivots::find(launch).map(|pivots| (pivots.time, Way::Cuts(pivots))));
            ways.extend(Snapshot::find(launch).map(|snapshot| (snapshot.time, Way::Copy(snapshot))));
        }
        for (time, way) in ways {
            if time < plan.time {
                (plan.time, plan.way) = (time, way);
            }
        }
        Ok(plan)
    }

    /// One launch for two, if that is no slower.
    fn joined(&self, first: &Plan<'a>, second: &Plan<'a>) -> Tried<Option<Plan<'a>>> {
        let (Way::Whole, Way::Whole) = (&first.way, &second.way) else { return Ok(None) };
        let host = &first.launch.host;
        // Tasks that the plan has put in another order would have to be taken apart again.
        let places = |plan: &Plan| Vec::from_iter(plan.launch.tasks.iter().map(|task| self.place(task)));
        let is_in_order = places(first).iter().max() < places(second).iter().min();
        let mut tasks = [&first.launch.tasks[..], &second.launch.tasks].concat();
        tasks.order_by_key(|task| self.place(task));
        if !is_in_order && nests(&tasks, host).count() > 1 {
            return Ok(None);
        }
        let both = self.whole(tasks, host)?;
        let is_kept = match (first.is_parallel() || second.is_parallel(), both.is_parallel()) {
            (false, _) => true,
            // At the top of a kernel, sizes too small to pay for a launch are taken to be an example.
            (true, false) if host.is_empty() => false,
            (true, _) => both.time <= first.time + second.time,
        };
        Ok(is_kept.then_some(both))
    }

    fn place(&self, task: &Task) -> Option<usize> {
        self.survey.tasks.iter().position(|other| other.index == task.index)
    }
}

impl Plan<'_> {
    fn is_parallel(&self) -> bool {
        !matches!(self.way, Way::Whole) || !self.launch.is_serial()
    }
}

/// The strongly connected components of the dependences, sources first and otherwise as written.
fn components<'a>(
    tasks: &[&'a Task],
    links: &[Rc<Link>],
    are_tied: &dyn Fn(usize, usize) -> bool,
) -> Vec<Vec<&'a Task>> {
    let all = || 0..tasks.len();
    let mut reaches: Vec<Vec<bool>> = all().map(|a| all().map(|b| are_tied(a, b)).collect()).collect();
    for link in links {
        if let [Some(source), Some(sink)] = link.ends().map(|end| tasks.iter().position(|it| it.index == end))
        {
            reaches[source][sink] = true;
        }
    }
    for via in all() {
        let onward = reaches[via].clone();
        for row in reaches.iter_mut().filter(|row| row[via] && budget::affords(onward.len() / 8)) {
            row.iter_mut().zip(&onward).for_each(|(own, further)| *own |= further);
        }
    }
    let (mut left, mut found) = (Vec::from_iter(all()), Vec::new());
    while let Some(&next) =
        left.iter().find(|&&at| left.iter().all(|&it| !reaches[it][at] || reaches[at][it]))
    {
        let cycle: Vec<usize>;
        (cycle, left) = left.iter().partition(|&&it| reaches[it][next]);
        found.push(cycle.iter().map(|&at| tasks[at]).collect());
    }
    found
}
