//! An imported loop nest, whatever language it was written in.
//!
//! Every name in it is unique and can stand in a script. Expressions have the script's meaning.
//! Every span is a place in the user's source.

use std::collections::BTreeMap;

use base::sets::{Basic, Set};
use base::{Diagnostic, Name, Span};
use ir::kernel::{Expr, Heading, Scalar};

pub struct SourceNest {
    /// Bare statements have none.
    pub name: Option<Name>,
    /// The variables that the body uses.
    pub variables: Vec<NestVariable>,
    /// The body means what its source does only for these sizes.
    pub assumptions: Basic,
    pub body: Vec<Construct>,
    /// About what was passed over.
    pub warnings: Vec<Diagnostic>,
    /// How many of its subscripts, bounds and conditions are not affine.
    pub irregularities: usize,
    /// Each becomes a step.
    pub parallel: Vec<ParallelLoop>,
    /// The temporaries of which their threads have one copy together.
    pub shared: Vec<Name>,
    /// The first axis of each array is the one along which its elements are adjacent.
    pub is_column_major: bool,
    /// The first statement that is made of each of these places has that id.
    pub ids: BTreeMap<Span, Name>,
    /// Every statement within each of these places has that tag.
    pub tags: Vec<(Span, Name)>,
    /// As [`ir::kernel::Kernel::heading`].
    pub heading: Option<Result<Heading, String>>,
}

/// Loops within one another whose iterations the source runs at the same time.
#[derive(Clone)]
pub struct ParallelLoop {
    /// Outermost first.
    pub counters: Vec<Name>,
    /// The iterations are so many lanes of a vector, and not threads.
    pub lanes: Option<i64>,
    /// What follows waits for all its iterations.
    pub waits: bool,
    pub span: Span,
}

pub struct NestVariable {
    pub name: Name,
    /// What the builder called it.
    pub symbol: Name,
    pub visibility: Visibility,
    /// `None` leaves it to the inputs.
    pub dtype: Option<Scalar>,
    /// A length that is `None` is left to the subscripts, or to the data.
    pub shape: Vec<Option<Expr>>,
    /// The value that a size has unless the user sets it.
    pub default: Option<i64>,
    /// The literals of a constant array, which has one axis.
    pub table: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    /// A scalar that is only read.
    Value,
    /// An array, or a scalar whose last value the caller sees.
    Argument,
    /// Nothing sees what the nest leaves in it.
    Scratch,
}

/// Constructs run in their order.
#[derive(Clone, PartialEq)]
pub struct Construct {
    pub kind: ConstructKind,
    pub span: Span,
    /// It is an update that threads may make in any order.
    pub is_atomic: bool,
}

#[derive(Clone, PartialEq)]
pub enum ConstructKind {
    /// It counts up through the values that `domain` allows.
    Loop {
        counter: Name,
        domain: Set,
        body: Vec<Construct>,
    },
    /// Nothing in the branches changes the condition, but perhaps their last statement.
    Branch {
        condition: Expr,
        then: Vec<Construct>,
        otherwise: Vec<Construct>,
    },
    Assign {
        target: Expr,
        value: Expr,
    },
    /// `value` calls another kernel of the script, which writes `targets`.
    Call {
        targets: Vec<Expr>,
        value: Expr,
    },
    /// Gives a name to a value as it is at this point.
    Keep {
        name: Name,
        value: Expr,
    },
}

impl NestVariable {
    /// Whether it is an array whose whole shape is left to its subscripts. A temporary has all its lengths or none.
    pub fn is_open(&self) -> bool {
        let open = self.shape.iter().filter(|length| length.is_none()).count();
        open > 0 && (open == self.shape.len() || self.visibility == Visibility::Scratch)
    }
}

impl Construct {
    /// Visits it and all that is in it, in order.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Construct)) {
        visit(self);
        self.kind.blocks().into_iter().flatten().for_each(|inner| inner.walk(visit));
    }
}

impl ConstructKind {
    pub fn blocks(&self) -> [&[Construct]; 2] {
        match self {
            Self::Loop { body, .. } => [body, &[]],
            Self::Branch { then, otherwise, .. } => [then, otherwise],
            _ => [&[], &[]],
        }
    }

    /// The variables that it assigns to itself.
    pub fn targets(&self) -> Vec<Name> {
        match self {
            Self::Assign { target, .. } => target.variable().into_iter().copied().collect(),
            Self::Call { targets, .. } => targets.iter().filter_map(Expr::variable).copied().collect(),
            Self::Keep { name, .. } => vec![*name],
            Self::Loop { .. } | Self::Branch { .. } => Vec::new(),
        }
    }

    /// Every name in its own expressions or its domain, as often as it stands there.
    pub fn names(&self) -> Vec<Name> {
        let exprs = match self {
            Self::Loop { domain, .. } => return domain.vars(),
            Self::Branch { condition: only, .. } | Self::Keep { value: only, .. } => vec![only],
            Self::Assign { target, value } => vec![target, value],
            Self::Call { targets, value } => targets.iter().chain([value]).collect(),
        };
        let mut names = Vec::new();
        exprs.into_iter().for_each(|expr| expr.walk(&mut |part| names.extend(part.variable())));
        names
    }

    /// Its own, without those of the constructs in it.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Loop { .. } => Vec::new(),
            Self::Branch { condition: only, .. } | Self::Keep { value: only, .. } => vec![only],
            Self::Assign { target, value } => vec![target, value],
            Self::Call { targets, value } => targets.iter_mut().chain([value]).collect(),
        }
    }
}
