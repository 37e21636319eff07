//! Whether a script's last kernel meets a goal, and if not, why.

use super::goal::{Demand, End, Goal, space_name};
use super::nest::{LARGE, Level, Nest, nests};
use crate::analysis::Parallelism;
use crate::diagnostic::{Result, quoted};
use crate::kernel::{Expr, Layout, Role, Space, Tag, Variable};
use crate::schedule::{Node, Scheduled};
use crate::sets::with_budget;
use crate::{Diagnostic, Document, Name, Span};

/// The most set work to measure the loops of a kernel, or one stride.
const MAX_MEASURING_WORK: u64 = 10_000_000;

/// Why a goal is not met, or `None` if it is.
type Fault = Option<String>;

pub struct Attempt<'a> {
    document: &'a Document,
    given: Option<usize>,
    step: usize,
    scheduled: &'a Scheduled,
    nests: Vec<Nest<'a>>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        document: &'a Document,
        given: Option<usize>,
        step: usize,
        scheduled: &'a Scheduled,
    ) -> Result<Self> {
        let nests = with_budget(MAX_MEASURING_WORK, || nests(scheduled))?;
        Ok(Self { document, given, step, scheduled, nests })
    }

    pub fn fault(&self, goal: &Goal) -> Result<Fault> {
        let is_meant = |nest: &&Nest| goal.statement.is_none_or(|id| nest.id() == id);
        let all: Vec<&Nest> = self.nests.iter().filter(is_meant).collect();
        let computing: Vec<&Nest> = all.iter().copied().filter(|nest| nest.computes()).collect();
        if computing.is_empty() {
            let message = goal.statement.map(|id| format!("there is no statement `{id}`"));
            return Err(Diagnostic::error(Span::NONE, message.unwrap_or("nothing is computed".into())));
        }
        let each = |fault: &dyn Fn(&Nest) -> Fault| computing.iter().find_map(|nest| fault(nest));
        Ok(match &goal.demand {
            Demand::Order(inames) => each(&|nest| order(nest, inames)),
            Demand::Nests(wanted) => match count_nests(&self.scheduled.body) {
                count if count == *wanted => None,
                1 => Some("There is only one.".into()),
                count => Some(format!("There are {count}.")),
            },
            Demand::Parallel(end) => self.parallel(&computing, *end)?,
            Demand::Tag(wanted, length) => each(&|nest| tag(nest, *wanted, *length)),
            Demand::Tile(sides) => each(&|nest| tile(nest, sides)),
            Demand::Contiguous(arrays) => contiguous(&computing, arrays)?,
            Demand::Coalesced(arrays) => coalesced(&all, arrays)?,
            Demand::ConflictFree => self.conflict_free(&all)?,
            Demand::Staged(array, space) => self.staged(&all, array, *space),
            Demand::Accumulators(least) => self.accumulators(&computing, *least),
            Demand::SameLayout => self.same_layout(),
            Demand::Uses(function) => self.uses(function),
        })
    }

    fn parallel(&self, computing: &[&Nest], end: End) -> Result<Fault> {
        let summaries = self.document.dependences(self.step)?.loops;
        Ok(computing.iter().find_map(|nest| {
            let level = match end {
                End::Outermost => nest.loops.first(),
                End::Innermost => nest.loops.last(),
            };
            let Some(Level { iname, .. }) = level else { return Some("The statement is in no loop.".into()) };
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

    /// With a stride of 0 the work-items share one element, and with an odd one they visit every bank.
    fn conflict_free(&self, all: &[&Nest]) -> Result<Fault> {
        let is_local = |array: &Name| self.space_of(array) == Some(Space::Local);
        let found = strides(all, &is_local, &|nest| nest.tagged(Tag::Local(0)))?;
        if found.is_empty() {
            return Ok(Some("The work-items along `l.0` use no local memory yet.".into()));
        }
        let conflict = found.iter().find(|it| it.elements.is_none_or(|gap| gap != 0 && gap % 2 == 0));
        Ok(conflict.map(|it| format!("Neighbours along `l.0` {}, so several share a bank.", it.told())))
    }

    fn staged(&self, all: &[&Nest], array: &str, wanted: Option<Space>) -> Fault {
        let reads = |nest: &&Nest| {
            let is_array = |part: &Expr| part.variable().is_some_and(|name| name == array);
            nest.statement.value().is_some_and(|value| value.any(&is_array))
        };
        let (copying, direct): (Vec<&Nest>, Vec<&Nest>) =
            all.iter().copied().filter(reads).partition(|nest| nest.statement.role == Role::Staging);
        let targets = copying.iter().flat_map(|nest| nest.statement.targets());
        let copies: Vec<&Name> = targets.filter_map(|target| target.variable()).collect();
        if !direct.is_empty() || copies.is_empty() {
            return Some(format!("The computation still reads `{array}` itself."));
        }
        copies.iter().find_map(|copy| {
            // A value may pass through one copy on its way to another, as in double buffering.
            if *copy != array && self.staged(all, copy, wanted).is_none() {
                return None;
            }
            let space = self.space_of(copy).filter(|&space| wanted.is_some_and(|wanted| wanted != space))?;
            Some(format!("The copy `{copy}` is in {} memory.", space_name(space)))
        })
    }

    fn accumulators(&self, computing: &[&Nest], least: i64) -> Fault {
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

    fn same_layout(&self) -> Fault {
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

    fn uses(&self, function: &str) -> Fault {
        let own = &self.document.script.steps[self.given.map_or(0, |given| given + 1)..];
        let bare = |name: &str| name.rsplit('.').next().map(str::to_owned);
        own.iter().all(|step| bare(step.function) != bare(function)).then(|| "None does yet.".into())
    }

    fn space_of(&self, variable: &str) -> Option<Space> {
        self.scheduled.kernel.variable(variable).map(Variable::space)
    }
}

fn order(nest: &Nest, wanted: &[&str]) -> Fault {
    let inames = || nest.loops.iter().map(|level| level.iname.as_str());
    let is_met = inames().filter(|iname| wanted.contains(iname)).eq(wanted.iter().copied());
    (!is_met).then(|| format!("From the outside in, they are {}.", quoted(inames())))
}

/// A launch with hardware axes is one nest, and one without has a nest for each of its outermost loops.
fn count_nests(nodes: &[Node]) -> i64 {
    let count = |node: &Node| match node {
        Node::Launch(launch) if launch.groups.is_empty() && launch.local.is_empty() => {
            count_nests(&launch.body)
        }
        Node::Launch(_) | Node::Loop(_) => 1,
        Node::Statement(_) | Node::Barrier { .. } => 0,
    };
    nodes.iter().map(count).sum()
}

fn tag(nest: &Nest, tag: Tag, length: Option<i64>) -> Fault {
    let Some(first) = nest.tagged(tag) else { return Some("No loop has that tag yet.".into()) };
    let fits = |level: &Level| level.tag == tag && (length.is_none() || level.length == length);
    (!nest.loops.iter().any(fits)).then(|| format!("{}.", told_length(first)))
}

fn tile(nest: &Nest, sides: &[i64]) -> Fault {
    let inner = &nest.loops[nest.loops.len().saturating_sub(sides.len())..];
    if inner.len() < sides.len() {
        return Some("There are too few loops.".into());
    }
    if let Some((level, _)) = inner.iter().zip(sides).find(|(level, side)| level.length != Some(**side)) {
        let inames = quoted(inner.iter().map(|level| &level.iname));
        return Some(format!("They are {inames}, and {}.", told_length(level)));
    }
    inner.iter().enumerate().find_map(|(at, level)| {
        let twin = inner[..at].iter().find(|other| nest.direction(other) == nest.direction(level))?;
        Some(format!("`{}` and `{}` run in the same direction.", twin.iname, level.iname))
    })
}

fn told_length(Level { iname, length, .. }: &Level) -> String {
    match length {
        Some(length) => format!("`{iname}` has {length} iterations"),
        None => format!("`{iname}` grows with the size of the problem"),
    }
}

fn contiguous(computing: &[&Nest], arrays: &[&str]) -> Result<Fault> {
    for array in arrays {
        let found = strides(computing, &|name| name == *array, &|nest| nest.loops.last())?;
        if found.is_empty() {
            return Ok(Some(format!("No loop of the computation touches `{array}`.")));
        }
        if let Some(gap) = found.iter().find(|it| !it.is_adjacent()) {
            return Ok(Some(format!("Consecutive iterations of `{}` {}.", gap.iname, gap.told())));
        }
    }
    Ok(None)
}

fn coalesced(all: &[&Nest], arrays: &[&str]) -> Result<Fault> {
    for array in arrays {
        let found = strides(all, &|name| name == *array, &|nest| nest.tagged(Tag::Local(0)))?;
        if found.is_empty() {
            return Ok(Some(format!("No loop that touches `{array}` is tagged `l.0`.")));
        }
        if let Some(gap) = found.iter().find(|it| !it.is_adjacent()) {
            return Ok(Some(format!("Neighbours along `l.0`, which is `{}`, {}.", gap.iname, gap.told())));
        }
    }
    Ok(None)
}

/// How far one access moves from one iteration of a loop to the next.
struct Stride {
    array: Name,
    iname: Name,
    elements: Option<i64>,
}

impl Stride {
    fn is_adjacent(&self) -> bool {
        matches!(self.elements, Some(0 | 1))
    }

    fn told(&self) -> String {
        match self.elements {
            Some(LARGE..) => format!("touch elements of `{}` that lie far apart", self.array),
            Some(gap) => format!("touch elements of `{}` that lie {gap} apart", self.array),
            None => format!("touch elements of `{}` that may lie anywhere", self.array),
        }
    }
}

/// The stride of every access to the `wanted` arrays along the loop that `along` picks, where it picks one.
fn strides<'a>(
    nests: &[&'a Nest<'a>],
    wanted: &dyn Fn(&Name) -> bool,
    along: &dyn Fn(&'a Nest<'a>) -> Option<&'a Level>,
) -> Result<Vec<Stride>> {
    let mut found = Vec::new();
    for &nest in nests {
        let Some(level) = along(nest) else { continue };
        for (array, indices) in nest.elements().into_iter().filter(|(array, _)| wanted(array)) {
            let elements = with_budget(MAX_MEASURING_WORK, || nest.stride(array, indices, level))?;
            found.push(Stride { array: array.clone(), iname: level.iname.clone(), elements });
        }
    }
    Ok(found)
}
