//! Whether a script's last kernel meets a goal, and if not, why.

mod effort;
mod loops;
mod memory;

use base::{Diagnostic, Name, Result, Span};
use check::{Dependence, Parallelism};
use front::script::StepRecord;
use ir::kernel::{DependenceKind, Layout, Space, Variable};
use ir::schedule::Scheduled;
use ir::step::{AddDtypes, Intent};
use optimize::nest::{Nest, NestLevel, iterations, nests};

use super::goal::{Demand, End, Goal};
use crate::Document;

const MEASURING: &str = "measuring this kernel";

/// Why a goal is not met, or `None` if it is.
type Shortfall = Option<String>;

pub struct Submission<'a> {
    document: &'a Document,
    given: Option<usize>,
    step: usize,
    scheduled: &'a Scheduled,
    nests: Vec<Nest<'a>>,
}

impl<'a> Submission<'a> {
    pub fn new(
        document: &'a Document,
        given: Option<usize>,
        step: usize,
        scheduled: &'a Scheduled,
    ) -> Result<Self> {
        let nests = document.about_step(step, MEASURING, || Ok(nests(scheduled)?))?;
        Ok(Self { document, given, step, scheduled, nests })
    }

    pub fn fault(&self, goal: &Goal) -> Result<Shortfall> {
        self.document.about_step(self.step, MEASURING, || self.measure(goal))
    }

    fn measure(&self, goal: &Goal) -> Result<Shortfall> {
        let is_meant = |nest: &&Nest| goal.statement.is_none_or(|id| nest.id() == *id);
        let all: Vec<&Nest> = self.nests.iter().filter(is_meant).collect();
        let computing: Vec<&Nest> =
            all.iter().copied().filter(|nest| nest.computes() && !renames(nest)).collect();
        if computing.is_empty() {
            let message = goal.statement.map(|id| format!("there is no statement `{id}`"));
            return Err(Diagnostic::error(Span::NONE, message.unwrap_or("nothing is computed".into())));
        }
        let each = |fault: &dyn Fn(&Nest) -> Shortfall| computing.iter().find_map(|nest| fault(nest));
        let memory = memory::Traffic { kernel: &self.scheduled.kernel, all: &all, computing: &computing };
        Ok(match &goal.demand {
            Demand::Order(inames) => each(&|nest| loops::order(nest, inames)),
            Demand::Nests(wanted) => loops::nests(&self.scheduled.body, *wanted),
            Demand::Parallel(end) => self.parallel(&computing, *end)?,
            Demand::Tag(wanted, length) => each(&|nest| loops::tag(nest, *wanted, *length)),
            Demand::Tile(sides) => each(&|nest| loops::tile(nest, sides)),
            Demand::TileAlong(sides) => each(&|nest| loops::tile_along(nest, sides)),
            Demand::Unrolled(times) => each(&|nest| loops::unrolled(nest, *times)),
            Demand::Group(sides) => each(&|nest| loops::group(nest, sides)),
            Demand::PerGroup(inames, _) if inames.is_empty() => each(&loops::any_per_group),
            Demand::PerGroup(inames, count) => {
                each(&|nest| inames.iter().find_map(|iname| loops::per_group(nest, iname, *count)))
            }
            Demand::Barriers(most) => loops::barriers(&self.scheduled.body, *most),
            Demand::Contiguous(arrays, run) => of_each(arrays, |array| memory.contiguous(array, *run))?,
            Demand::Coalesced(arrays) => of_each(arrays, |array| memory.coalesced(array))?,
            Demand::ConflictFree => memory.conflict_free()?,
            Demand::Staged(array, space) => memory.staged(array, *space),
            Demand::Reuse(arrays, least) => of_each(arrays, |array| memory.reuse(array, *least))?,
            Demand::RegisterReuse(arrays, least) => {
                of_each(arrays, |array| memory.register_reuse(array, *least))?
            }
            Demand::Vectors(arrays, width) => of_each(arrays, |array| memory.vectors(array, *width))?,
            Demand::LocalMemory(most) => memory.local_bytes(*most),
            Demand::Soon(arrays, most) => of_each(arrays, |array| self.soon(array, *most))?,
            Demand::Accumulators(least) => self.accumulators(&computing, *least),
            Demand::Loads(arrays, most) => of_each(arrays, |array| self.loads(array, *most))?,
            Demand::Atomics(least) => self.atomics(&computing, *least)?,
            Demand::LessWork(factor) => self.less_work(*factor)?,
            Demand::NoScratch => self.no_scratch(),
            Demand::Ahead(arrays, least) => {
                of_each(arrays, |array| self.ahead(array, &memory.with_copies(array), *least))?
            }
            Demand::NoMeetings => self.no_meetings(),
            Demand::MatrixUnit => self.matrix_unit(&computing),
            Demand::SameLayout => self.same_layout(),
            Demand::Uses(function) => self.uses(function),
            Demand::ByHand => self.by_hand(),
        })
    }

    fn parallel(&self, computing: &[&Nest], end: End) -> Result<Shortfall> {
        let summaries = self.document.dependences(self.step)?.loops;
        Ok(computing.iter().find_map(|nest| {
            let level = match end {
                End::Outermost => nest.loops.first(),
                End::Innermost => nest.loops.last(),
            };
            let Some(NestLevel { iname, .. }) = level else {
                return Some("The statement is in no loop.".into());
            };
            let summary = summaries.iter().find(|summary| summary.iname == iname.as_str());
            let obstacle = match summary.map_or(Parallelism::Unknown, |summary| summary.parallelism) {
                Parallelism::Parallel => return None,
                Parallelism::Reduction => "carries a reduction",
                Parallelism::Unknown => "may carry a dependence",
                Parallelism::Sequential => "carries a dependence",
            };
            Some(format!("The {end} loop, `{iname}`, {obstacle}."))
        }))
    }

    fn soon(&self, array: &str, most: i64) -> Result<Shortfall> {
        self.scheduled.kernel.find_variable(&Name::new(array), Span::NONE)?;
        let all = self.document.dependences(self.step)?.dependences;
        let mut flows = all.iter().filter(|it| it.kind == DependenceKind::Flow && it.variable == array);
        Ok(flows.find_map(|flow| match self.wait(flow) {
            Some(wait) if wait <= most => None,
            Some(wait) => Some(format!("`{}` waits for about {wait}.", flow.source.text)),
            None => Some(format!("The larger the problem, the longer `{}` waits.", flow.source.text)),
        }))
    }

    /// The most iterations from a write to its read, if a constant bounds them.
    fn wait(&self, flow: &Dependence) -> Option<i64> {
        let writer = self.nests.iter().find(|nest| nest.statement.id == *flow.source.statement)?;
        let (mut wait, mut shared) = (0_i64, 0);
        for distance in &flow.vector {
            let Some(at) = writer.loops.iter().position(|level| level.iname == *distance.iname) else {
                continue;
            };
            shared = at + 1;
            if distance.max? != 0 {
                wait =
                    wait.saturating_add(distance.max?.saturating_mul(iterations(&writer.loops[shared..])?));
            }
        }
        Some(wait.saturating_add(iterations(&writer.loops[shared..])? - 1))
    }

    fn accumulators(&self, computing: &[&Nest], least: i64) -> Shortfall {
        let size = |variable: &Variable| {
            let is_register = variable.is_accumulator() && variable.space() == Space::Private;
            variable.constant_shape().filter(|_| is_register)?.into_iter().try_fold(1, i64::checked_mul)
        };
        let targets = computing.iter().flat_map(|nest| nest.statement.targets());
        let sizes = targets.filter_map(|target| size(self.scheduled.kernel.variable(target.variable()?)?));
        match sizes.max().unwrap_or(0) {
            most if most >= least => None,
            0 => Some("No sum is kept in registers.".into()),
            1 => Some("One sum is finished before the next is begun.".into()),
            most => Some(format!("There are {most}.")),
        }
    }

    fn same_layout(&self) -> Shortfall {
        let steps = &self.document.script.steps;
        let layout = |variable: &Variable| -> Vec<Layout> {
            variable.axes.iter().map(|axis| axis.layout.clone()).collect()
        };
        let Some(given) = self.given else { return Some(String::new()) };
        let mut arguments = steps[given].kernel.variables.iter().filter(|it| it.temporary().is_none());
        let now = &steps[self.step].kernel;
        let changed = arguments.find(|old| now.variable(&old.name).map(layout) != Some(layout(old)))?;
        Some(format!("`{}` has been rearranged, and its caller would have to follow.", changed.name))
    }

    fn uses(&self, function: &str) -> Shortfall {
        let steps = &self.document.script.steps;
        let bare = |name: &str| name.rsplit('.').next().map(str::to_owned);
        let own = steps[self.given.map_or(0, |given| given + 1)..].iter();
        let calls: Vec<&StepRecord> = own.filter(|step| bare(step.function) == bare(function)).collect();
        let is_idle =
            |step: &&StepRecord| step.parents.iter().any(|&it| steps[it].kernel.is_same_as(&step.kernel));
        let reason = if calls.is_empty() { "None does yet." } else { "That step has no effect." };
        calls.iter().all(is_idle).then(|| reason.into())
    }

    /// The last kernel must have the loops that the student's own call made it with.
    fn by_hand(&self) -> Shortfall {
        let steps = &self.document.script.steps;
        if steps[self.step].intent != Intent::Equals {
            return Some("The last step is not `ls.same_as(mine, knl)`.".into());
        }
        let parent = |step: &usize| steps[*step].parents.first().copied();
        std::iter::successors(parent(&self.step), parent).find_map(|at| match &steps[at] {
            _ if Some(at) <= self.given => Some("Your own kernel goes first in `ls.same_as`.".into()),
            own if own.parents.is_empty() || own.step.get::<AddDtypes>().is_some() => None,
            own => Some(format!("`{}` does some of the work.", own.function)),
        })
    }
}

/// Whether a statement only gives a scalar another name, as where a step has moved its reduction away.
fn renames(nest: &Nest) -> bool {
    nest.statement.exprs().all(|expr| expr.as_var().is_some())
}

/// The fault of the first array that has one.
fn of_each(arrays: &[&str], fault: impl Fn(&str) -> Result<Shortfall>) -> Result<Shortfall> {
    arrays.iter().find_map(|array| fault(array).transpose()).transpose()
}
