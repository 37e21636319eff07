//! Each assignment with the loops around it, measured from its sets, so that no size is too large to measure.
//! Pads are picked by these measures, and lessons judge by them.

use std::ops::Range;

use base::Name;
use base::sets::{Aff, Constraint, Point, Set, Solved};
use ir::kernel::{Expr, Kernel, Role, Statement, Tag, Variable};
use ir::schedule::{Launch, Node, Scheduled, local_var};

use crate::hardware::WARP;

/// Strides are measured at sizes of at least this, so that a row is not mistaken for an element.
pub const LARGE: i64 = 64;
/// The most lanes of a vector that count in one access.
const MAX_LANES: i64 = 16;

pub struct Nest<'a> {
    kernel: &'a Kernel,
    launch: Option<&'a Launch>,
    pub statement: &'a Statement,
    /// Outermost first. A loop of one iteration is left out, since it would meet most goals emptily.
    pub loops: Vec<NestLevel>,
    /// The variables of all the loops and axes around it.
    around: Vec<Name>,
    domain: Set,
}

/// A loop, or a hardware axis.
pub struct NestLevel {
    var: Name,
    /// As the script knows it.
    pub iname: Name,
    pub tag: Tag,
    /// The most iterations, or `None` if that grows with the sizes.
    pub length: Option<i64>,
}

/// The work-items whose accesses are looked at together.
#[derive(Clone, Copy)]
pub enum Neighbours {
    Warp,
    /// Those of a warp that differ only along `l.0`.
    Row,
    /// The same, with only the first lane of a vector.
    RowOfScalars,
}

pub fn nests(scheduled: &Scheduled) -> Solved<Vec<Nest<'_>>> {
    let mut found = Vec::new();
    collect(scheduled, &scheduled.body, None, &[], &mut found)?;
    Ok(found)
}

fn collect<'a>(
    scheduled: &'a Scheduled,
    nodes: &'a [Node],
    launch: Option<&'a Launch>,
    around: &[(Name, Tag)],
    found: &mut Vec<Nest<'a>>,
) -> Solved<()> {
    for node in nodes {
        let (mut inside, mut launch) = (around.to_vec(), launch);
        match node {
            Node::Launch(new) => {
                inside.extend(new.axes());
                launch = Some(new);
            }
            Node::Loop(nest) => inside.push((nest.iname, nest.tag)),
            Node::Statement(at) if scheduled.kernel.statements[*at].value().is_some() => {
                found.push(Nest::new(scheduled, *at, launch, around)?);
            }
            Node::Statement(_) | Node::Barrier { .. } => {}
        }
        collect(scheduled, node.body(), launch, &inside, found)?;
    }
    Ok(())
}

/// The iterations of these loops together, or `None` if that grows with the sizes.
pub fn iterations<'a>(levels: impl IntoIterator<Item = &'a NestLevel>) -> Option<i64> {
    levels.into_iter().try_fold(1_i64, |count, level| Some(count.saturating_mul(level.length?)))
}

/// The part of `set` in which each size is at least `least`, as far as the assumptions allow.
pub fn at_large_sizes(kernel: &Kernel, mut set: Set, least: i64) -> Solved<Set> {
    for size in kernel.variables.iter().filter(|variable| variable.is_value()) {
        let large = set.clone().with(Constraint::ge(Aff::var(size.name), least));
        if !large.is_empty()? {
            set = large;
        }
    }
    Ok(set)
}

impl<'a> Nest<'a> {
    fn new(
        scheduled: &'a Scheduled,
        at: usize,
        launch: Option<&'a Launch>,
        levels: &[(Name, Tag)],
    ) -> Solved<Self> {
        let (kernel, coordinates) = (&scheduled.kernel, &scheduled.coordinates[at]);
        let statement = &kernel.statements[at];
        let domain = statement.domain.and(&kernel.assumptions.clone().into());
        let around: Vec<Name> = levels.iter().map(|(var, _)| *var).collect();
        let mut loops = Vec::new();
        for (depth, (var, tag)) in levels.iter().enumerate() {
            let Some((iname, _)) = coordinates.iter().find(|(_, value)| value.mentions(var)) else {
                continue;
            };
            let length = domain.span(&around[depth..])?;
            if length != Some(1) {
                loops.push(NestLevel { var: *var, iname: *iname, tag: *tag, length });
            }
        }
        Ok(Self { kernel, launch, statement, loops, around, domain })
    }

    /// The id of the written statement that this one comes from.
    pub fn id(&self) -> Name {
        self.statement.origin.owner
    }

    /// Whether it does the script's arithmetic. For a reduction that is the update, and not the final store.
    pub fn computes(&self) -> bool {
        let is_its_update =
            |other: &Statement| other.role == Role::Accumulate && other.origin.owner == self.id();
        match self.statement.role {
            Role::Accumulate => true,
            Role::Written => !self.kernel.statements.iter().any(is_its_update),
            Role::Staging | Role::Combine => false,
        }
    }

    pub fn tagged(&self, tag: Tag) -> Option<&NestLevel> {
        self.loops.iter().find(|level| level.tag == tag)
    }

    /// The size of its work-group along each axis.
    pub fn group(&self) -> &[u32] {
        self.launch.map_or(&[], |launch| &launch.local)
    }

    /// The loops of the statement as written that advance when `level` does.
    pub fn direction(&self, level: &NestLevel) -> Vec<&Name> {
        let advances = |value: &Expr| value.any(&|part| part.as_var() == Some(&level.var));
        let point = self.statement.origin.point.iter();
        point.filter(|(_, value)| advances(value)).map(|(name, _)| name).collect()
    }

    /// How far a loop of the statement as written moves in one iteration of `level`. 0 if that varies.
    pub fn pace(&self, written: &str, level: &NestLevel) -> u64 {
        let value = self.statement.origin.point.iter().find(|(name, _)| name == written);
        let value = value.and_then(|(_, value)| value.to_aff());
        value.map_or(0, |value| value.coefficient(&level.var).unsigned_abs())
    }

    /// Each subscripted access, with its array.
    pub fn elements(&self) -> Vec<(&'a Variable, &'a [Expr])> {
        let mut elements = Vec::new();
        for expr in self.statement.exprs() {
            expr.walk(&mut |part| elements.extend(part.as_element()));
        }
        elements
            .into_iter()
            .filter_map(|(name, indices)| Some((self.kernel.variable(name)?, indices)))
            .collect()
    }

    pub fn reads(&self, array: &str) -> bool {
        let is_array = |part: &Expr| part.variable().is_some_and(|name| name == array);
        self.statement.value().is_some_and(|value| value.any(&is_array))
    }

    /// How often it runs at these sizes if every loop takes its most iterations. `None` if data decides.
    pub fn runs(&self, sizes: &Point) -> Solved<Option<f64>> {
        Ok(Some(self.domain_at(sizes).most_points(&self.around)?).filter(|count| count.is_finite()))
    }

    /// How often it runs at these sizes, with ragged strips as they are.
    pub fn exact_runs(&self, sizes: &Point) -> Solved<Option<f64>> {
        Ok(self.domain_at(sizes).formula(&self.around)?.value(&|_| None).map(|count| count as f64))
    }

    fn domain_at(&self, sizes: &Point) -> Set {
        let grid = self.launch.map_or_else(Set::universe, |launch| launch.grid.clone());
        self.domain.and(&grid).substitute(&|name| sizes.get(name).copied().map(Aff::from))
    }

    /// The first iteration that has a next one along `level`, at large sizes.
    fn start(&self, level: &NestLevel) -> Solved<Option<Point>> {
        let next = |name: &Name| (*name == level.var).then(|| Aff::var(name) + 1);
        let pairs = at_large_sizes(self.kernel, self.domain.and(&self.domain.substitute(&next)), LARGE)?;
        pairs.sample(&pairs.vars())
    }

    /// How many elements apart an access lies in two consecutive iterations of `level`.
    /// `None` if that depends on data.
    pub fn stride(&self, array: &Variable, indices: &[Expr], level: &NestLevel) -> Solved<Option<i64>> {
        let Some(first) = self.start(level)? else { return Ok(None) };
        let mut second = first.clone();
        *second.entry(level.var).or_default() += 1;
        let places = positions(array, indices, &[first, second]);
        Ok(places.and_then(|places| places[1].checked_sub(places[0])?.checked_abs()))
    }

    /// The first iterations that run in lockstep. There are none unless a loop is tagged `l.0`.
    pub fn lockstep(&self, neighbours: Neighbours) -> Solved<Vec<Point>> {
        let Some(along) = self.tagged(Tag::Local(0)) else { return Ok(Vec::new()) };
        let Some(start) = self.start(along)? else { return Ok(Vec::new()) };
        let axes: Vec<(Name, i64)> =
            self.group().iter().enumerate().map(|(axis, size)| (local_var(axis), i64::from(*size))).collect();
        let width = match neighbours {
            Neighbours::Warp => WARP as i64,
            Neighbours::Row | Neighbours::RowOfScalars => axes[0].1.clamp(1, WARP as i64),
        };
        let vector = self.tagged(Tag::Vec).filter(|_| !matches!(neighbours, Neighbours::RowOfScalars));
        let lanes = vector.and_then(|level| level.length).unwrap_or(1).min(MAX_LANES);
        let own = axes.iter().rev().fold(0, |item, (var, size)| item * size + start.get(var).unwrap_or(&0));
        let first = own - own % width;
        let mut points = Vec::new();
        for item in first..(first + width).min(axes.iter().map(|(_, size)| size).product()) {
            let (mut point, mut rest) = (start.clone(), item);
            for (var, size) in &axes {
                point.insert(*var, rest % size);
                rest /= size;
            }
            for _ in 0..lanes {
                if self.domain.contains(&|name| point.get(name).copied()) != Some(false) {
                    points.push(point.clone());
                }
                if let Some(level) = vector {
                    *point.entry(level.var).or_default() += 1;
                }
            }
        }
        Ok(points)
    }
}

/// The place in memory of an element at each point, in elements.
fn positions(array: &Variable, indices: &[Expr], points: &[Point]) -> Option<Vec<i64>> {
    let strides = array.strides()?.strides;
    let position = |point: &Point| {
        let value = |name: &Name| point.get(name).copied();
        indices.iter().zip(&strides).try_fold(0_i64, |sum, (index, stride)| {
            sum.checked_add(index.eval(&value)?.checked_mul(stride.eval(&value)?)?)
        })
    };
    points.iter().map(position).collect()
}

/// The bytes that an access touches at each point. `None` if that depends on data.
pub fn addresses(array: &Variable, indices: &[Expr], points: &[Point]) -> Option<Vec<Range<u64>>> {
    let bytes = array.dtype.as_ref()?.bytes() as u64;
    let range = |position: i64| {
        let start = u64::try_from(position).ok()?.checked_mul(bytes)?;
        let start = array.swizzle().map_or(start, |swizzle| swizzle.moved(start));
        Some(start..start.checked_add(bytes)?)
    };
    positions(array, indices, points)?.into_iter().map(range).collect()
}
