//! A scheduled kernel at given sizes, with every name resolved.

mod code;
mod cost;
mod formula;

use base::sets::{Aff, Atom, Basic, Constraint, Set};
use base::{Diagnostic, Name, Result, Span};
use ir::data::Placement;
use ir::kernel::{Space, Tag, Variable};
use ir::schedule::{GroupAxis, Loop, Node, Scheduled, group_var, local_var, statements_in};

pub use self::code::{RegisterOp, ResolvedIndex, ResolvedPlace, ResolvedStatement, updates_half};
use self::formula::{Conjunction, CounterRange, ResolvedAff};
pub use self::formula::{LoadedBound, ResolvedSet, hull};

type SizeLookup<'a> = &'a dyn Fn(&Name) -> Option<i64>;

/// The counters of the three group axes come first, and then those of the three local axes.
pub const AXES: usize = 3;

pub struct Resolved<'a> {
    pub(crate) scheduled: &'a Scheduled,
    pub(crate) sizes: SizeLookup<'a>,
    /// For each of the kernel's variables.
    pub(crate) memories: Vec<ResolvedVariable>,
    /// For each of the kernel's statements.
    pub(crate) statements: Vec<ResolvedStatement>,
    pub(crate) body: Vec<ResolvedNode>,
    pub(crate) counters: Vec<Name>,
    /// What each register holds at the start. Those of constants are never written.
    pub(crate) registers: Vec<u64>,
}

pub struct ResolvedVariable {
    pub placement: Placement,
    /// The scalars in one element.
    pub width: usize,
    pub space: Space,
    /// Whether it holds nothing until a statement writes it.
    pub starts_unwritten: bool,
}

pub enum ResolvedNode {
    Launch(ResolvedLaunch),
    Loop(ResolvedLoop),
    Statement(usize),
    Barrier { global: bool },
}

pub struct ResolvedLaunch {
    /// The number of groups along each axis: the largest of the least of each list.
    pub groups: Vec<Vec<Vec<ResolvedAff>>>,
    pub local: Vec<u32>,
    pub grid: ResolvedSet,
    pub body: Vec<ResolvedNode>,
    pub has_barrier: bool,
}

pub struct ResolvedLoop {
    pub counter: usize,
    pub reaches: Vec<CounterRange>,
    pub is_vector: bool,
    pub body: Vec<ResolvedNode>,
    pub has_barrier: bool,
}

impl<'a> Resolved<'a> {
    /// `sizes` gives the integer value arguments.
    pub fn new(scheduled: &'a Scheduled, sizes: SizeLookup<'a>) -> Result<Self> {
        let memory = |variable: &Variable| {
            let width = variable.dtype.as_ref().map_or(1, |dtype| dtype.parts().len());
            // A value or a table has one copy, whatever its address space.
            let is_constant = variable.is_value() || variable.table().is_some();
            Ok(ResolvedVariable {
                placement: Placement::of(variable, sizes)?,
                width,
                space: if is_constant { Space::Global } else { variable.space() },
                starts_unwritten: variable.temporary().is_some() && !is_constant,
            })
        };
        let memories = scheduled.kernel.variables.iter().map(memory).collect::<Result<_>>()?;
        let counters = (0..AXES).map(group_var).chain((0..AXES).map(local_var)).collect();
        let (statements, body) = Default::default();
        let mut resolved =
            Self { scheduled, sizes, memories, statements, body, counters, registers: vec![0] };
        resolved.statements =
            (0..scheduled.effects.len()).map(|at| resolved.code(at)).collect::<Result<_>>()?;
        resolved.body = resolved.nodes(&scheduled.body, &[])?;
        Ok(resolved)
    }

    /// `around` holds the names that have a value at these nodes.
    fn nodes(&mut self, nodes: &[Node], around: &[Name]) -> Result<Vec<ResolvedNode>> {
        let mut resolved = Vec::new();
        for node in nodes {
            let has_barrier = node.has_barrier();
            resolved.push(match node {
                Node::Statement(at) => ResolvedNode::Statement(*at),
                Node::Barrier { written, .. } => ResolvedNode::Barrier { global: written.is_some() },
                Node::Loop(inner) => ResolvedNode::Loop(ResolvedLoop {
                    counter: self.counter(&inner.iname),
                    reaches: self.reaches(inner, around)?,
                    is_vector: inner.tag == Tag::Vec,
                    body: self.nodes(&inner.body, &[around, std::slice::from_ref(&inner.iname)].concat())?,
                    has_barrier,
                }),
                Node::Launch(launch) => {
                    let around = [around, &self.counters[..2 * AXES]].concat();
                    let mut extent =
                        |axis: &GroupAxis| axis.extent.iter().map(|list| self.formulas(list)).collect();
                    ResolvedNode::Launch(ResolvedLaunch {
                        groups: launch.groups.iter().map(&mut extent).collect(),
                        local: launch.local.clone(),
                        grid: self.domain(&launch.grid),
                        body: self.nodes(&launch.body, &around)?,
                        has_barrier,
                    })
                }
            });
        }
        Ok(resolved)
    }

    /// Projects each domain inside a loop onto what is known as the loop begins.
    fn reaches(&mut self, inner: &Loop, around: &[Name]) -> Result<Vec<CounterRange>> {
        let kernel = &self.scheduled.kernel;
        let inside: Vec<_> =
            statements_in(&inner.body).into_iter().map(|at| &kernel.statements[at]).collect();
        let is_known = |name: &Name| match kernel.variable(name) {
            Some(_) => !inside.iter().any(|statement| statement.writes(name)),
            None => around.contains(name) || *name == inner.iname,
        };
        let (mut seen, mut reaches) = (Vec::new(), Vec::new());
        for piece in inside.iter().flat_map(|statement| statement.domain.pieces()) {
            if seen.contains(&piece) {
                continue;
            }
            seen.push(piece);
            let sized = piece.substitute(&|name| (self.sizes)(name).map(Aff::from));
            let mut unknown = sized.vars();
            unknown.retain(|name| !is_known(name));
            reaches.extend(self.reach(&sized, &unknown, &inner.iname, inner.span)?);
        }
        Ok(reaches)
    }

    fn reach(
        &mut self,
        piece: &Basic,
        unknown: &[Name],
        iname: &Name,
        span: Span,
    ) -> Result<Option<CounterRange>> {
        let shadow = piece.shadow(unknown)?;
        let mut bounds = shadow.bounds(iname);
        if bounds.lower.is_empty() || bounds.upper.is_empty() {
            if shadow.is_empty()? {
                return Ok(None);
            }
            // Bounds that stand inside a quotient come out on a copy of the variable.
            let copy = Name::new("loop.");
            let with_copy = shadow.clone().with(Constraint::eq(Aff::var(copy), Aff::var(iname)));
            bounds = with_copy.shadow(std::slice::from_ref(iname))?.bounds(&copy);
        }
        if bounds.lower.is_empty() || bounds.upper.is_empty() {
            let error = Diagnostic::error(span, format!("the loop over `{iname}` has no end"));
            return Err(error.hint(format!("bound it on both sides in its domain, as in `0 <= {iname} < n`")));
        }
        let guard = shadow.constraints().iter().filter(|constraint| !constraint.aff.mentions(iname));
        Ok(Some(CounterRange {
            data: self.data(shadow.vars()),
            guard: self.conjunction(guard),
            lower: self.formulas(&bounds.lower),
            upper: self.formulas(&bounds.upper),
        }))
    }

    fn domain(&mut self, set: &Set) -> ResolvedSet {
        let pieces = set.pieces().iter().map(|piece| self.conjunction(piece.constraints().iter())).collect();
        ResolvedSet { data: self.data(set.vars()), pieces }
    }

    fn data(&mut self, mut names: Vec<Name>) -> Vec<LoadedBound> {
        names.retain(|name| (self.sizes)(name).is_none());
        let mut datum = |name| Some(LoadedBound { memory: self.memory(name)?, counter: self.counter(name) });
        names.iter().filter_map(&mut datum).collect()
    }

    fn conjunction<'c>(&mut self, constraints: impl Iterator<Item = &'c Constraint>) -> Conjunction {
        Conjunction(
            constraints.map(|constraint| (self.formula(&constraint.aff), constraint.is_equality)).collect(),
        )
    }

    fn formulas(&mut self, affs: &[Aff]) -> Vec<ResolvedAff> {
        affs.iter().map(|aff| self.formula(aff)).collect()
    }

    fn formula(&mut self, aff: &Aff) -> ResolvedAff {
        let mut formula = ResolvedAff { constant: aff.constant(), ..ResolvedAff::default() };
        for (atom, coefficient) in aff.terms() {
            match atom {
                Atom::Floor(numerator, divisor) => {
                    formula.floors.push((self.formula(numerator), *divisor, *coefficient))
                }
                Atom::Var(name) => match (self.sizes)(name) {
                    Some(size) => {
                        formula.constant = formula.constant.saturating_add(size.saturating_mul(*coefficient))
                    }
                    None => formula.terms.push((self.counter(name), *coefficient)),
                },
            }
        }
        formula
    }

    fn counter(&mut self, name: &Name) -> usize {
        self.counters.iter().position(|counter| counter == name).unwrap_or_else(|| {
            self.counters.push(*name);
            self.counters.len() - 1
        })
    }

    fn memory(&self, name: &Name) -> Option<usize> {
        self.scheduled.kernel.variables.iter().position(|variable| variable.name == *name)
    }
}

impl ResolvedNode {
    pub fn has_barrier(&self) -> bool {
        matches!(
            self,
            ResolvedNode::Barrier { .. } | ResolvedNode::Loop(ResolvedLoop { has_barrier: true, .. })
        )
    }
}

impl ResolvedLaunch {
    pub fn group_counts(&self, counters: &[i64]) -> [i64; AXES] {
        let least = |list: &Vec<ResolvedAff>| list.iter().map(|formula| formula.at(counters)).min();
        let count = |lists: &Vec<Vec<ResolvedAff>>| lists.iter().filter_map(least).fold(0, i64::max);
        std::array::from_fn(|axis| self.groups.get(axis).map_or(1, count))
    }

    pub fn items(&self) -> usize {
        self.local.iter().fold(1, |items, &size| items.saturating_mul(size as usize))
    }
}
