//! Typed expressions, in which every conversion is explicit.

use std::sync::Arc;

use base::budget::{self, Held, MAX_TERM, Size};
use base::{Name, Span};

use super::Math;
use crate::kernel::{BinaryOp, Dtype, UnaryOp};

#[derive(Clone, Debug)]
pub struct Term {
    node: Arc<Node>,
    pub dtype: Dtype,
    pub span: Span,
}

#[derive(Debug)]
struct Node {
    kind: TermKind,
    size: Size,
    _held: Held,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TermKind {
    /// An integer that its type can hold, or a bool as 0 or 1.
    Int(i128),
    /// Already rounded to its type. It may be infinite, as the start of a minimum is.
    Float(f64),
    Complex(f64, f64),
    /// A loop variable (int32), a value argument, or a name that lowering has bound.
    Var(Name),
    Load(Place),
    /// The operand has the result's type. `Not` takes a bool.
    Unary(UnaryOp, Term),
    /// Both operands have one type, which is the result's unless this is a comparison. The exceptions:
    /// the count of a shift is uint32, and the exponent of `Pow` may be int32 whatever the base.
    /// `And` and `Or` take bools and are lazy; `Div` takes no integers; arithmetic takes no bools and
    /// nothing narrower than 32 bits; comparisons take scalars. Integers wrap.
    Binary(BinaryOp, Term, Term),
    /// The condition is a scalar bool, and only the chosen branch is evaluated.
    If {
        condition: Term,
        then: Term,
        otherwise: Term,
    },
    /// Converts to this term's type as C does: scalar to scalar (to bool is `!= 0`, and real to complex
    /// is allowed but not the reverse), or lane by lane between vectors of one length.
    Cast(Term),
    Math(Math, Vec<Term>),
    /// A struct's field or a vector's lane, by position.
    Field(Term, usize),
    /// A vector from its lanes, or from one scalar for all of them.
    Vector(Vec<Term>),
}

/// A place in an array or temporary.
#[derive(Clone, Debug)]
pub struct Place {
    pub variable: Name,
    pub index: Index,
    /// The fields or lanes that are then selected, by position.
    pub path: Vec<usize>,
    pub span: Span,
}

/// Indices are int32.
#[derive(Clone, Debug, PartialEq)]
pub enum Index {
    /// One for each axis. In a lowered program only a private scalar has this form, with no axes.
    Axes(Vec<Term>),
    /// An offset into memory. In a lowered program it counts the elements of the memory as declared.
    Flat(Term),
    /// Lowered programs only: one lane of a memory that is declared as vectors.
    Lane { vector: Term, lane: Term },
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.dtype == other.dtype
            && self.node.size == other.node.size
            && budget::affords(1)
            && self.kind() == other.kind()
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.variable == other.variable && self.index == other.index && self.path == other.path
    }
}

impl Index {
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Index::Axes(terms) => terms.iter().collect(),
            Index::Flat(term) => vec![term],
            Index::Lane { vector, lane } => vec![vector, lane],
        }
    }
}

impl Place {
    pub fn map(&self, change: &mut dyn FnMut(&Term) -> Term) -> Place {
        let index = match &self.index {
            Index::Axes(terms) => Index::Axes(terms.iter().map(change).collect()),
            Index::Flat(term) => Index::Flat(change(term)),
            Index::Lane { vector, lane } => Index::Lane { vector: change(vector), lane: change(lane) },
        };
        Place { variable: self.variable, index, path: self.path.clone(), span: self.span }
    }
}

impl TermKind {
    fn each_child<'a>(&'a self, mut visit: impl FnMut(&'a Term)) {
        use TermKind::*;
        match self {
            Int(_) | Float(_) | Complex(..) | Var(_) => {}
            Load(place) => place.index.terms().into_iter().for_each(visit),
            Unary(_, only) | Cast(only) | Field(only, _) => visit(only),
            Binary(_, left, right) => [left, right].into_iter().for_each(visit),
            If { condition, then, otherwise } => [condition, then, otherwise].into_iter().for_each(visit),
            Math(_, items) | Vector(items) => items.iter().for_each(visit),
        }
    }
}

impl Term {
    pub fn new(kind: TermKind, dtype: Dtype, span: Span) -> Self {
        let (mut size, mut children) = (Size::LEAF, 0);
        kind.each_child(|child| (size, children) = (size.with(child.node.size), children + 1));
        Self { node: Arc::new(Node { kind, size, _held: size.charge(MAX_TERM, children) }), dtype, span }
    }
    pub fn kind(&self) -> &TermKind {
        &self.node.kind
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.kind() {
            TermKind::Int(value) => i64::try_from(*value).ok(),
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Term> {
        let mut children = Vec::new();
        budget::spend(2);
        self.kind().each_child(|child| children.push(child));
        children
    }

    fn each_child<'a>(&'a self, visit: impl FnMut(&'a Term)) {
        if budget::affords(1) {
            self.kind().each_child(visit);
        }
    }

    /// Visits this term and everything in it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Term)) {
        visit(self);
        self.each_child(|child| child.walk(visit));
    }

    pub fn any(&self, test: &dyn Fn(&Term) -> bool) -> bool {
        let mut found = test(self);
        self.each_child(|child| found = found || child.any(test));
        found
    }

    /// The same node with each child replaced.
    pub fn map(&self, change: &mut dyn FnMut(&Term) -> Term) -> Term {
        use TermKind::*;
        let kind = match self.kind() {
            _ if !budget::affords(1) => return self.clone(),
            Int(_) | Float(_) | Complex(..) | Var(_) => return self.clone(),
            Load(place) => Load(place.map(change)),
            Unary(op, operand) => Unary(*op, change(operand)),
            Cast(operand) => Cast(change(operand)),
            Field(inner, at) => Field(change(inner), *at),
            Binary(op, left, right) => Binary(*op, change(left), change(right)),
            If { condition, then, otherwise } => {
                If { condition: change(condition), then: change(then), otherwise: change(otherwise) }
            }
            Math(function, args) => Math(*function, args.iter().map(change).collect()),
            Vector(lanes) => Vector(lanes.iter().map(change).collect()),
        };
        Term::new(kind, self.dtype.clone(), self.span)
    }
}
