//! Each assignment with the loops around it, measured in the ways that goals ask about.

use crate::Name;
use crate::kernel::{Expr, Kernel, Role, Statement, Tag};
use crate::schedule::{Node, Scheduled, group_var, local_var};
use crate::sets::{Aff, Constraint, Set, Solved};

/// Strides are measured at sizes of at least this, so that a row is not mistaken for an element.
pub const LARGE: i64 = 64;

pub struct Nest<'a> {
    kernel: &'a Kernel,
    pub statement: &'a Statement,
    /// Outermost first. A loop of one iteration is left out, since it would meet most goals emptily.
    pub loops: Vec<Level>,
    domain: Set,
}

/// A loop, or a hardware axis.
pub struct Level {
    var: Name,
    /// As the script knows it.
    pub iname: Name,
    pub tag: Tag,
    /// The most iterations, or `None` if that grows with the sizes.
    pub length: Option<i64>,
}

pub fn nests(scheduled: &Scheduled) -> Solved<Vec<Nest<'_>>> {
    let mut found = Vec::new();
    collect(scheduled, &scheduled.body, &[], &mut found)?;
    Ok(found)
}

fn collect<'a>(
    scheduled: &'a Scheduled,
    nodes: &[Node],
    around: &[(Name, Tag)],
    found: &mut Vec<Nest<'a>>,
) -> Solved<()> {
    for node in nodes {
        let mut inside = around.to_vec();
        match node {
            Node::Launch(launch) => {
                let (groups, items) = ((0..launch.groups.len()).rev(), (0..launch.local.len()).rev());
                inside.extend(groups.map(|axis| (group_var(axis), Tag::Group(axis as u8))));
                inside.extend(items.map(|axis| (local_var(axis), Tag::Local(axis as u8))));
            }
            Node::Loop(nest) => inside.push((nest.iname.clone(), nest.tag)),
            Node::Statement(at) if scheduled.kernel.statements[*at].value().is_some() => {
                found.push(Nest::new(scheduled, *at, around)?);
            }
            Node::Statement(_) | Node::Barrier { .. } => {}
        }
        collect(scheduled, node.body(), &inside, found)?;
    }
    Ok(())
}

impl<'a> Nest<'a> {
    fn new(scheduled: &'a Scheduled, at: usize, around: &[(Name, Tag)]) -> Solved<Self> {
        let (kernel, coordinates) = (&scheduled.kernel, &scheduled.coordinates[at]);
        let statement = &kernel.statements[at];
        let domain = statement.domain.and(&kernel.assumptions.clone().into());
        let mut loops = Vec::new();
        for (depth, (var, tag)) in around.iter().enumerate() {
            let Some((iname, _)) = coordinates.iter().find(|(_, value)| value.mentions(var)) else {
                continue;
            };
            // Two iterations that agree on the loops outside are at most the loop's length apart.
            let other = |name: &Name| Aff::var(Name::new(format!("{name}'")));
            let is_inside = |name: &Name| around[depth..].iter().any(|(inner, _)| inner == name);
            let pairs = domain.and(&domain.substitute(&|name| is_inside(name).then(|| other(name))));
            let length = pairs.max(&(other(var) - Aff::var(var)))?.map(|distance| distance + 1);
            if length != Some(1) {
                loops.push(Level { var: var.clone(), iname: iname.clone(), tag: *tag, length });
            }
        }
        Ok(Self { kernel, statement, loops, domain })
    }

    /// The id of the written statement that this one comes from.
    pub fn id(&self) -> &str {
        self.statement.origin.root.split('/').next().unwrap_or_default()
    }

    /// Whether it does the script's arithmetic. For a reduction that is the update, and not the final store.
    pub fn computes(&self) -> bool {
        let is_its_update = |other: &Statement| {
            let reduced = other.origin.root.split_once('/').map(|(id, _)| id);
            other.role == Role::Accumulate && reduced == Some(self.id())
        };
        match self.statement.role {
            Role::Accumulate => true,
            Role::Written => !self.kernel.statements.iter().any(is_its_update),
            Role::Staging | Role::Combine => false,
        }
    }

    pub fn tagged(&self, tag: Tag) -> Option<&Level> {
        self.loops.iter().find(|level| level.tag == tag)
    }

    /// The loops of the statement as written that advance when `level` does.
    pub fn direction(&self, level: &Level) -> Vec<&Name> {
        let advances = |value: &Expr| value.any(&|part| part.as_var() == Some(&level.var));
        self.statement
            .origin
            .point
            .iter()
            .filter(|(_, value)| advances(value))
            .map(|(name, _)| name)
            .collect()
    }

    /// Each subscripted access, with its array.
    pub fn elements(&self) -> Vec<(&'a Name, &'a [Expr])> {
        let mut elements = Vec::new();
        for expr in self.statement.exprs() {
            expr.walk(&mut |part| elements.extend(part.as_element()));
        }
        elements
    }

    /// How many elements apart an access lies in two consecutive iterations of `level`.
    /// `None` if that depends on data.
    pub fn stride(&self, array: &Name, indices: &[Expr], level: &Level) -> Solved<Option<i64>> {
        let next = |name: &Name| (*name == level.var).then(|| Aff::var(name) + 1);
        let mut pairs = self.domain.and(&self.domain.substitute(&next));
        for size in self.kernel.variables.iter().filter(|variable| variable.is_value()) {
            let large = pairs.clone().with(Constraint::ge(Aff::var(&size.name), LARGE));
            if !large.is_empty()? {
                pairs = large;
            }
        }
        let small: Vec<Name> = pairs.vars();
        let (Some(point), Some(layout)) =
            (pairs.sample(&small)?, self.kernel.variable(array).and_then(|variable| variable.strides()))
        else {
            return Ok(None);
        };
        let address = |step: i64| {
            let value = |name: &Name| Some(point.get(name)? + if *name == level.var { step } else { 0 });
            indices.iter().zip(&layout.strides).try_fold(0_i64, |sum, (index, stride)| {
                sum.checked_add(index.eval(&value)?.checked_mul(stride.eval(&value)?)?)
            })
        };
        Ok(address(1).zip(address(0)).and_then(|(second, first)| second.checked_sub(first)?.checked_abs()))
    }
}
