//! Barriers between accesses to local memory that may come from different work-items.

use base::sets::{Aff, Constraint, Set};
use base::{Name, Result};

use super::tree::{Launch, Node, each_launch, group_var, local_var, statements_in};
use crate::kernel::{Access, Expr, Kernel, Space, Statement, Variable};

/// What two accesses must have in common for a barrier to stand between them.
#[derive(Clone, Copy)]
pub enum Conflict {
    SameElement,
    /// loopy's rule, for statements of which one depends on the other.
    SameVariable,
}

/// Shuffled temporaries get their barriers last, so that nothing else relies on one of theirs.
pub fn insert(kernel: &Kernel, body: &mut [Node], conflict: Conflict) -> Result<()> {
    let is_local = |name: &Name| kernel.variable(name).is_some_and(|it| it.space() == Space::Local);
    // Accesses that get no barrier of their own may be kept apart by any that happens to stand between them.
    let is_excused = |it: &Statement| {
        !it.no_sync_with.is_empty()
            || it.is_atomic() && it.targets().iter().filter_map(Expr::variable).any(is_local)
    };
    let may_narrow = !kernel.statements.iter().any(is_excused);
    [false, true].into_iter().try_for_each(|is_narrow| {
        let chosen = |variable: &Variable| {
            variable.space() == Space::Local
                && is_narrow == (may_narrow && variable.temporary().is_some_and(|it| it.is_shuffled))
        };
        insert_for(kernel, body, conflict, &chosen, is_narrow)
    })
}

fn insert_for(
    kernel: &Kernel,
    body: &mut [Node],
    conflict: Conflict,
    chosen: &dyn Fn(&Variable) -> bool,
    is_narrow: bool,
) -> Result<()> {
    if !kernel.variables.iter().any(chosen) {
        return Ok(());
    }
    let is_local = |access: &Access| kernel.variable(&access.variable).is_some_and(chosen);
    let local_accesses = |statement| Ok(kernel.accesses(statement)?.into_iter().filter(is_local).collect());
    let accesses: Vec<Vec<Access>> = kernel.statements.iter().map(local_accesses).collect::<Result<_>>()?;
    // Every work-item reads a bound, in order to learn whether it is in the domain at all.
    let bounds = |statement: &Statement| {
        let read = |variable: Name| Access {
            expr: Expr::var(variable),
            variable,
            is_write: false,
            inames: Vec::new(),
            domain: Set::universe(),
        };
        statement.domain.vars().into_iter().map(read).filter(is_local).collect()
    };
    let bounds: Vec<Vec<Access>> = kernel.statements.iter().map(bounds).collect();
    each_launch(body, &[], &mut |host, launch| {
        let Launch { groups, local, body, .. } = launch;
        let same: Vec<Name> = host.iter().cloned().chain((0..groups.len()).map(group_var)).collect();
        Inserter { kernel, accesses: &accesses, bounds: &bounds, local, conflict, is_narrow }
            .sequence(body, &same, None);
        Ok(())
    })
}

struct Inserter<'a> {
    kernel: &'a Kernel,
    /// Each statement's accesses to local memory.
    accesses: &'a [Vec<Access>],
    /// Each statement's reads of loop bounds in local memory.
    bounds: &'a [Vec<Access>],
    local: &'a [u32],
    conflict: Conflict,
    is_narrow: bool,
}

/// An access, and the statement that it is for.
type Use<'a> = (usize, &'a Access);

/// The accesses that may happen before a node's first barrier, and after its last.
#[derive(Default)]
struct Exposed<'a> {
    first: Vec<Use<'a>>,
    last: Vec<Use<'a>>,
}

impl<'a> Inserter<'a> {
    /// Places barriers in the body of a launch, or of the loop `repeats`. The variables `same` are those around it.
    fn sequence(&self, nodes: &mut Vec<Node>, same: &[Name], repeats: Option<&Name>) -> Exposed<'a> {
        let inside: Vec<Name> = same.iter().chain(repeats).cloned().collect();
        let mut parts: Vec<(Node, Exposed)> = Vec::new();
        let mut unsettled: Vec<Use> = Vec::new();
        for mut node in nodes.drain(..) {
            let exposed = match &mut node {
                Node::Statement(at) => {
                    let own = self.bounds[*at].iter().chain(&self.accesses[*at]).map(|access| (*at, access));
                    Exposed { first: own.clone().collect(), last: own.collect() }
                }
                Node::Loop(inner) => {
                    let (Exposed { first, last }, head) =
                        (self.sequence(&mut inner.body, &inside, Some(&inner.iname)), self.head(&inner.body));
                    Exposed { first: [&head[..], &first].concat(), last: [last, head].concat() }
                }
                _ => Exposed::default(),
            };
            let barrier = self.barrier(&unsettled, &exposed.first, &inside, None);
            // A barrier inside a loop settles nothing from before the loop, which may not run at all.
            if barrier.is_some() || matches!(node, Node::Barrier { .. }) {
                unsettled.clear();
            }
            unsettled.extend(&exposed.last);
            parts.extend(barrier.map(|barrier| (barrier, Exposed::default())));
            parts.push((node, exposed));
        }

        // The end of one iteration meets the start of the next.
        let mut first = Vec::new();
        let mut open = true;
        for (node, exposed) in parts {
            let carried = repeats
                .filter(|_| open)
                .and_then(|_| self.barrier(&unsettled, &exposed.first, same, repeats));
            open &= carried.is_none() && !matches!(node, Node::Barrier { .. });
            first.extend(exposed.first.iter().filter(|_| open));
            nodes.extend(carried.into_iter().chain([node]));
        }
        Exposed { first, last: unsettled }
    }

    /// The bounds that a loop may read before its first iteration and after its last, whatever barriers it holds.
    fn head(&self, body: &[Node]) -> Vec<Use<'a>> {
        let (inside, bounds) = (statements_in(body), self.bounds);
        let reads = inside.iter().flat_map(|&at| bounds[at].iter().map(move |read| (at, read)));
        reads
            .filter(|(_, read)| inside.iter().all(|&at| !self.kernel.statements[at].writes(&read.variable)))
            .collect()
    }

    /// A barrier, if one of `later` conflicts with one of `earlier`.
    fn barrier(&self, earlier: &[Use], later: &[Use], same: &[Name], carried: Option<&Name>) -> Option<Node> {
        let is_excused = |first: usize, second: usize| {
            let (a, b) = (&self.kernel.statements[first], &self.kernel.statements[second]);
            a.no_sync_with.contains(&b.id) || b.no_sync_with.contains(&a.id)
        };
        let is_atomic = |&(at, access): &Use| {
            let statement = &self.kernel.statements[at];
            statement.is_atomic()
                && statement.writes(&access.variable)
                && self.bounds[at].iter().all(|it| it.variable != access.variable)
        };
        // Updates may come in any order, but one that sets the first value must come before them, and one that gives the
        // old value must see those that it follows.
        let is_update = |&(at, access): &Use| {
            self.kernel.statements[at].targets().len() == 1
                && self.accesses[at].iter().any(|it| it.variable == access.variable && !it.is_write)
        };
        let may_interleave = |first: &Use, second: &Use| {
            is_atomic(first)
                && is_atomic(second)
                && (first.0 == second.0 || is_update(first) && is_update(second))
        };
        let follows = |later: usize, earlier: usize| {
            self.kernel.depends_on(&self.kernel.statements[later], &self.kernel.statements[earlier].id)
        };
        let conflicts = |first @ &(_, a): &Use, second @ &(_, b): &Use| {
            a.variable == b.variable
                && (a.is_write || b.is_write)
                && !is_excused(first.0, second.0)
                && !may_interleave(first, second)
                && match self.conflict {
                    Conflict::SameElement => self.may_meet(a, b, same, carried),
                    Conflict::SameVariable => follows(first.0, second.0) || follows(second.0, first.0),
                }
        };
        let mut later = later.iter().take_while(|_| base::budget::affords(earlier.len()));
        let &(needs, _) = later.find(|second| earlier.iter().any(|first| conflicts(first, second)))?;
        Some(Node::Barrier {
            written: None,
            is_narrow: self.is_narrow,
            span: self.kernel.statements[needs].span,
        })
    }

    /// Whether two work-items of a group may touch one element. In doubt, they may.
    fn may_meet(&self, first: &Access, second: &Access, same: &[Name], carried: Option<&Name>) -> bool {
        let other = |name: &Name| other_item(self.kernel, name, same);
        let mut meet = meetings(self.kernel, first, second, same);
        if let Some(iname) = carried {
            meet = meet.with(Constraint::lt(Aff::var(iname), Aff::var(iname).substitute(&other)));
        }
        self.local.iter().enumerate().any(|(axis, &size)| {
            let mine = Aff::var(local_var(axis));
            let theirs = mine.substitute(&other);
            [(&mine, &theirs), (&theirs, &mine)].into_iter().any(|(low, high)| {
                let apart = meet
                    .clone()
                    .with(Constraint::ge(low, 0))
                    .with(Constraint::lt(low, high))
                    .with(Constraint::lt(high, i64::from(size)));
                apart.is_empty() != Ok(true)
            })
        })
    }
}

/// What stands for a variable in a second work-item, unless it is a value argument or among those that are the `same`.
pub(super) fn other_item(kernel: &Kernel, name: &Name, same: &[Name]) -> Option<Aff> {
    let is_fixed = same.contains(name) || kernel.variable(name).is_some_and(|variable| variable.is_value());
    (!is_fixed).then(|| Aff::var(Name::new(format!("{name}'"))))
}

/// The iterations at which two accesses may touch one element. Those of the second are [`other_item`]'s.
pub(super) fn meetings(kernel: &Kernel, first: &Access, second: &Access, same: &[Name]) -> Set {
    let other = |name: &Name| other_item(kernel, name, same);
    let mut meet =
        first.domain.and(&second.domain.substitute(&other)).and(&kernel.assumptions.clone().into());
    if let (Some((_, a)), Some((_, b))) = (first.expr.as_element(), second.expr.as_element()) {
        let affine =
            |index: &Expr| index.to_aff().filter(|aff| aff.vars().iter().all(|name| kernel.is_index(name)));
        for (a, b) in a.iter().zip(b).filter_map(|(a, b)| Some((affine(a)?, affine(b)?))) {
            meet = meet.with(Constraint::eq(a, b.substitute(&other)));
        }
    }
    meet
}
