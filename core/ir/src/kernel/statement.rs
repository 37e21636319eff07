//! Statements, and where their iterations came from.

use base::sets::Set;
use base::{Name, Span, budget};

use super::{Expr, Kernel};

#[derive(Clone, Debug)]
pub struct Statement {
    pub id: Name,
    pub action: Action,
    /// The loops that it runs in, outermost first as written. Reduction inames are not among them.
    pub inames: Vec<Name>,
    /// Its iterations: a condition on `inames`, on value arguments, and on any scalar temporaries
    /// that bound a loop. It does not repeat the kernel's assumptions.
    pub domain: Set,
    /// The conditions of the `if` blocks around it, outermost first.
    pub predicates: Vec<Expr>,
    /// It follows these statements within each iteration of the inames that it shares with them.
    pub depends_on: Vec<Name>,
    /// No barrier is inserted between it and these statements.
    pub no_sync_with: Vec<Name>,
    pub priority: i64,
    pub tags: Vec<Name>,
    pub role: Role,
    pub origin: Origin,
    /// Its text, or the call that added it.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// There are several targets only for a reduction, function or callee with several results.
    Assign {
        targets: Vec<Expr>,
        value: Expr,
        atomic: bool,
    },
    Barrier(BarrierKind),
    Nop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    /// The work-items of a group wait for each other.
    Local,
    /// One launch ends and the next begins.
    Global,
}

/// Why a statement exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The script says so.
    Written,
    /// A transformation added it to hold values in new storage: a fetch, a precomputation, a buffer's
    /// load or store, a save or a reload.
    Staging,
    /// It folds one term of a reduction or scan into an accumulator. Its origin is the reduction's.
    Accumulate,
    /// It starts an accumulator, or combines accumulators.
    Combine,
}

/// Provenance: which iteration of which statement, as that statement was first made, an iteration is.
///
/// Iterations of two steps' kernels correspond when their roots and points are equal. `point` is
/// rewritten along with the statement's other expressions, so it stays right under any change of
/// inames. Several iterations may have one point, and a coordinate that a step drops is removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// The id that the statement had when it was made. Reductions are numbered after it: `insn/0`.
    pub root: Name,
    /// The root of the statement that it is, or whose reduction it is part of.
    pub owner: Name,
    /// Each first iname, as an expression of today's.
    pub point: Vec<(Name, Expr)>,
}

impl Origin {
    pub fn new(root: Name, inames: &[Name]) -> Self {
        Self { root, owner: root, point: inames.iter().map(|iname| (*iname, Expr::var(iname))).collect() }
    }

    /// The origin of a part of this one's work, such as a reduction, which runs in `inames`.
    pub fn part(&self, label: impl std::fmt::Display, inames: &[Name]) -> Self {
        Self { owner: self.owner, ..Self::new(Name::new(format!("{}/{label}", self.root)), inames) }
    }

    /// The origin of the statement `id`, which takes over some of this one's iterations. Its root is `insn|1`.
    pub fn cut(&self, id: Name, kernel: &Kernel) -> Self {
        let mut roots = (1..).map(|number| Name::new(format!("{}|{number}", self.root)));
        let root = roots.find(|root| kernel.fresh_id(root) == *root).unwrap_or(id);
        let owner = if self.root.contains('/') { self.owner } else { id };
        Self { root, owner, point: self.point.clone() }
    }

    /// The root of the statement that the one with this root was cut from.
    pub fn cut_from(root: Name) -> Option<Name> {
        let (whole, number) = root.rsplit_once('|')?;
        number.bytes().all(|it| it.is_ascii_digit()).then(|| Name::new(whole))
    }

    /// The root that its iterations had before any cut.
    pub fn first_root(&self) -> Name {
        std::iter::successors(Some(self.root), |root| Self::cut_from(*root)).last().unwrap_or(self.root)
    }
}

impl Action {
    pub fn assign(target: Expr, value: Expr) -> Self {
        Self::Assign { targets: vec![target], value, atomic: false }
    }
}

impl Statement {
    /// A statement that is its own origin.
    pub fn new(id: Name, action: Action, inames: Vec<Name>, domain: Set, role: Role, span: Span) -> Self {
        let origin = Origin::new(id, &inames);
        let (predicates, depends_on, no_sync_with, tags) = Default::default();
        Self {
            id,
            action,
            inames,
            domain,
            predicates,
            depends_on,
            no_sync_with,
            priority: 0,
            tags,
            role,
            origin,
            span,
        }
    }

    pub fn targets(&self) -> &[Expr] {
        match &self.action {
            Action::Assign { targets, .. } => targets,
            _ => &[],
        }
    }

    pub fn value(&self) -> Option<&Expr> {
        match &self.action {
            Action::Assign { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Its predicates, targets and value.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.predicates.iter().chain(self.targets()).chain(self.value())
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let assignment = match &mut self.action {
            Action::Assign { targets, value, .. } => Some(targets.iter_mut().chain([value])),
            _ => None,
        };
        self.predicates.iter_mut().chain(assignment.into_iter().flatten())
    }

    pub fn writes(&self, variable: &Name) -> bool {
        budget::spend(1);
        self.targets().iter().any(|target| target.variable().is_some_and(|name| name == variable))
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.action, Action::Assign { atomic: true, .. })
    }

    pub fn depend_on(&mut self, id: &Name) {
        if *id != self.id && !self.depends_on.contains(id) {
            self.depends_on.push(*id);
        }
    }
}
