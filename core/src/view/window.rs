//! The part of a run that is drawn when the whole is too large, and a kernel that runs only that part.

use std::collections::BTreeMap;

use base::Name;
use base::sets::{Aff, Constraint, Point, Set};
use ir::data::Placement;
use ir::kernel::{Dtype, Expr, ExprKind, Kernel, Layout, Statement, Temporary, VariableKind};
use ir::schedule::{Node, Scheduled, group_var, local_var, statements_in};

use super::trace::{group_sizes, is_work};

/// The most values of one loop in a window on the iteration space.
const SIDE: i64 = 32;
/// A plane of points can be read up to this length and breadth.
const LEGIBLE: (i64, i64) = (100, 48);
/// A part of a run does not hold the values of an array with more elements than this.
const MAX_HELD: usize = 1 << 16;

/// The first and last value of some loops.
pub type LoopRanges = BTreeMap<Name, (i64, i64)>;
/// The loops that a window cuts, outermost first, with their first and last value in it.
pub type Cuts = Vec<(String, i64, i64)>;

/// A box in each statement's iterations. Loops of one name have one side, so statements are cut alike.
pub struct Window {
    shape: WindowShape,
    sides: BTreeMap<Name, i64>,
    /// For each statement, how many values each of its loops takes in the whole run.
    extents: Vec<Vec<(Name, i64)>>,
}

enum WindowShape {
    /// Near a cube in the loops as they were written, which every step shares. It holds these ranges.
    Around(LoopRanges),
    /// The start of the run: the step's own loops are cut from the outside in, and work-groups stay whole.
    Start,
}

/// A kernel that runs only a window.
pub struct Cut {
    pub scheduled: Scheduled,
    pub cuts: Cuts,
    /// The true placement of each variable whose elements all lie in one cell of `scheduled`.
    pub folded: Vec<Option<Placement>>,
}

impl Window {
    pub fn around(scheduled: &Scheduled, sizes: &Point, focus: LoopRanges) -> Self {
        Self::new(WindowShape::Around(focus), scheduled, sizes)
    }

    pub fn at_start(scheduled: &Scheduled, sizes: &Point) -> Self {
        Self::new(WindowShape::Start, scheduled, sizes)
    }

    fn new(shape: WindowShape, scheduled: &Scheduled, sizes: &Point) -> Self {
        let extents = |(statement, domain): (&Statement, Set)| {
            let extent = |(name, value)| range(&domain, &value).map(|range| (name, length(range)));
            shape.loops(statement, sizes).into_iter().filter_map(extent).collect()
        };
        let extents =
            scheduled.kernel.statements.iter().zip(domains(scheduled, sizes)).map(extents).collect();
        Self { shape, sides: BTreeMap::new(), extents }
    }

    /// Whether the points of the kernel that this was made for can be told apart without it.
    pub fn is_needless(&self, kernel: &Kernel) -> bool {
        let work = kernel.statements.iter().zip(&self.extents).filter(|(statement, _)| is_work(statement));
        work.map(|(_, loops)| loops).all(|loops| {
            let longer_than = |most: i64| loops.iter().filter(|(_, extent)| *extent > most).count();
            longer_than(LEGIBLE.0) == 0 && longer_than(LEGIBLE.1) < 2
        })
    }

    /// Halves sides until the boxes hold at most this many iterations, or nothing is left to halve.
    pub fn shrink_to(&mut self, iterations: usize) {
        loop {
            let boxes: Vec<Vec<(&Name, i64)>> = self.extents.iter().map(|loops| self.fitted(loops)).collect();
            let volume = |sides: &[(&Name, i64)]| sides.iter().map(|(_, side)| *side as f64).product::<f64>();
            let cuttable =
                boxes.iter().filter_map(|sides| Some((volume(sides), self.shape.next_cut(sides)?)));
            let Some((_, (name, side))) = cuttable.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            if boxes.iter().map(|sides| volume(sides)).sum::<f64>() <= iterations as f64 {
                return;
            }
            self.sides.insert(name, side - side / 2);
        }
    }

    fn fitted<'a>(&self, loops: &'a [(Name, i64)]) -> Vec<(&'a Name, i64)> {
        loops.iter().map(|(name, extent)| (name, self.side(name).min(*extent))).collect()
    }

    fn side(&self, name: &Name) -> i64 {
        let longest = if matches!(self.shape, WindowShape::Start) { i64::MAX } else { SIDE };
        self.sides.get(name).copied().unwrap_or(longest)
    }

    /// The values in the window of a loop that has these in all.
    fn place(&self, name: &Name, (first, last): (i64, i64)) -> (i64, i64) {
        let focus =
            if let WindowShape::Around(focus) = &self.shape { focus.get(name).copied() } else { None };
        let (low, high) = focus.filter(|&(low, high)| first <= high && low <= last).unwrap_or((first, first));
        let side = self.side(name).max(length((low, high))).min(length((first, last)));
        let centred = low.saturating_sub((side - length((low, high))) / 2);
        // A window that holds its focus from the loop's start stays there.
        let start = if length((first, high)) <= side - side / 4 { first } else { centred };
        let start = start.min(last - (side - 1)).max(first);
        (start, start + (side - 1))
    }

    /// Any step of the script can be cut, and not only the one that the window was made for.
    pub fn cut(&self, whole: &Scheduled, sizes: &Point) -> Cut {
        let (mut scheduled, mut cuts) = (whole.clone(), [Cuts::new(), Cuts::new()]);
        for (statement, mut domain) in scheduled.kernel.statements.iter_mut().zip(domains(whole, sizes)) {
            if let WindowShape::Around(_) = self.shape {
                // Every work-item along an axis that a statement leaves free would repeat the same points.
                let is_free =
                    |axis: &Name| statement.inames.contains(axis) && !statement.domain.mentions(axis);
                let first = |axis: Name| Constraint::eq(Aff::var(axis), 0);
                domain = (0..3).map(local_var).filter(is_free).map(first).fold(domain, Set::with);
            }
            // Each loop is placed within what those before it leave, so that a skewed box is not empty.
            for (name, value) in self.shape.loops(statement, sizes) {
                let Some(all) = range(&domain, &value) else { continue };
                let (first, last) = self.place(&name, all);
                if (first, last) == all {
                    continue;
                }
                domain = domain.with(Constraint::ge(&value, first)).with(Constraint::le(&value, last));
                let told = &mut cuts[usize::from(!is_work(statement))];
                match told.iter_mut().find(|(other, ..)| other == name.as_str()) {
                    Some((_, low, high)) => (*low, *high) = (first.min(*low), last.max(*high)),
                    None => told.push((name.to_string(), first, last)),
                }
            }
            statement.domain = domain;
        }
        drop_idle_groups(&mut scheduled.body, &scheduled.kernel);
        let folded = forget_values(&mut scheduled.kernel, sizes);
        // The loops of copies are named only if no others are cut.
        Cut { scheduled, cuts: cuts.into_iter().find(|cuts| !cuts.is_empty()).unwrap_or_default(), folded }
    }
}

impl WindowShape {
    fn loops(&self, statement: &Statement, sizes: &Point) -> Vec<(Name, Aff)> {
        let sized = |value: Aff| value.substitute(&|name| sizes.get(name).copied().map(Aff::from));
        let first = statement.origin.point.iter();
        match self {
            Self::Around(_) => {
                first.filter_map(|(name, value)| Some((*name, sized(value.to_aff()?)))).collect()
            }
            Self::Start => statement.inames.iter().map(|name| (*name, Aff::var(name))).collect(),
        }
    }

    /// The loop to halve next, with its present side.
    fn next_cut(&self, sides: &[(&Name, i64)]) -> Option<(Name, i64)> {
        let open = sides.iter().filter(|(_, side)| *side > 1);
        let (name, side) = match self {
            Self::Around(_) => open.max_by_key(|(_, side)| *side),
            Self::Start => open.min_by_key(|(name, _)| (0..3).any(|axis| **name == local_var(axis))),
        }?;
        Some((*(*name), *side))
    }
}

/// Each statement's iterations at these sizes, within the bounds of its work-group.
pub fn domains(scheduled: &Scheduled, sizes: &Point) -> Vec<Set> {
    let sized = |(statement, local): (&Statement, Vec<u32>)| {
        let domain = statement.domain.substitute(&|name| sizes.get(name).copied().map(Aff::from));
        local.into_iter().enumerate().fold(domain, |domain, (axis, size)| {
            let item = Aff::var(local_var(axis));
            domain.with(Constraint::ge(&item, 0)).with(Constraint::lt(&item, i64::from(size)))
        })
    };
    scheduled.kernel.statements.iter().zip(group_sizes(scheduled)).map(sized).collect()
}

/// `None` if the data sets a bound.
fn range(domain: &Set, value: &Aff) -> Option<(i64, i64)> {
    Some((domain.min(value).ok()??, domain.max(value).ok()??))
}

fn length((first, last): (i64, i64)) -> i64 {
    last.saturating_sub(first).saturating_add(1)
}

/// Ends each launch at the last work-group that has something to do.
fn drop_idle_groups(nodes: &mut [Node], kernel: &Kernel) {
    for node in nodes {
        match node {
            Node::Loop(host) => drop_idle_groups(&mut host.body, kernel),
            Node::Launch(launch) => {
                let inside = statements_in(&launch.body);
                for (axis, groups) in launch.groups.iter_mut().enumerate() {
                    let group = Aff::var(group_var(axis));
                    let last = |&at: &usize| kernel.statements[at].domain.max(&group).ok().flatten();
                    let count = inside.iter().filter_map(last).max().unwrap_or(0).saturating_add(1);
                    groups.extent.iter_mut().for_each(|least| least.push(count.into()));
                }
            }
            _ => {}
        }
    }
}

/// A picture needs the places that are touched, and hardly ever their values. So temporaries start as zeros,
/// since what fills them may lie outside the window, and a large array is folded into one cell that holds 1.
/// The interpreter treats both as tables. A scalar that bounds a loop stays as it is.
fn forget_values(kernel: &mut Kernel, sizes: &Point) -> Vec<Option<Placement>> {
    let Kernel { variables, statements, .. } = kernel;
    let mut folded = Vec::new();
    for variable in variables {
        let name = &variable.name;
        let is_flat = |expr: &Expr| matches!(expr.kind(), ExprKind::Linear { array, .. } if array == name);
        let is_bound = statements.iter().any(|statement| statement.domain.mentions(name));
        let has_flat_index = statements.iter().flat_map(Statement::exprs).any(|expr| expr.any(&is_flat));
        let large = Placement::of(variable, &|name| sizes.get(name).copied())
            .ok()
            .filter(|placement| placement.size > MAX_HELD && !has_flat_index);
        if large.is_some() {
            variable.axes.iter_mut().for_each(|axis| axis.layout = Layout::Stride(Expr::int(0)));
            variable.offset = None;
        }
        if large.is_some() || variable.temporary().is_some() && variable.table().is_none() && !is_bound {
            let is_number = variable.dtype.as_ref().and_then(Dtype::as_scalar).is_some();
            let first = (large.is_some() && is_number).then(|| Expr::int(1));
            let initializer = Some(first.into_iter().collect());
            variable.kind = VariableKind::Temporary(Temporary { initializer, ..Temporary::default() });
        }
        folded.push(large);
    }
    folded
}
