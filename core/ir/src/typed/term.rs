//! Typed expressions, in which every conversion is explicit.

use std::sync::Arc;

use base::budget::{self, Held, MAX_TERM, Size};
use base::{Name, Span};
use smallvec::{SmallVec, smallvec};

use super::Math;
use crate::kernel::{BinaryOp, Dtype, Expr, UnaryOp};

#[derive(Clone, Debug)]
pub struct Term {
    node: Arc<TermNode>,
    pub dtype: Dtype,
    pub span: Span,
}

/// A few terms, as most nodes and statements have, listed without allocating.
pub type Terms<'a> = SmallVec<[&'a Term; 4]>;

#[derive(Debug)]
struct TermNode {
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
    /// is allowed but not the reverse), or lane by lane between vectors of one length. For 16-bit
    /// floats, see [`Dtype::converts_directly`].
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
    /// The element as its statement has it. What lowering makes has none.
    pub written: Option<Expr>,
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
    pub fn terms(&self) -> Terms<'_> {
        match self {
            Index::Axes(terms) => terms.iter().collect(),
            Index::Flat(term) => smallvec![term],
            Index::Lane { vector, lane } => smallvec![vector, lane],
        }
    }

    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let (first, last) = match self {
            Index::Axes(terms) => (terms.as_mut_slice(), None),
            Index::Flat(term) => (std::slice::from_mut(term), None),
            Index::Lane { vector, lane } => (std::slice::from_mut(vector), Some(lane)),
        };
        first.iter_mut().chain(last)
    }
}

impl Place {
    /// The whole of one element, at no place in the script.
    pub fn new(variable: Name, index: Index) -> Self {
        Self { variable, index, path: Vec::new(), written: None, span: Span::NONE }
    }

    pub fn map(&self, change: &mut dyn FnMut(&Term) -> Term) -> Place {
        let index = match &self.index {
            Index::Axes(terms) => Index::Axes(terms.iter().map(change).collect()),
            Index::Flat(term) => Index::Flat(change(term)),
            Index::Lane { vector, lane } => Index::Lane { vector: change(vector), lane: change(lane) },
        };
        Place { variable: self.variable, index, path: self.path.clone(), written: None, span: self.span }
    }
}

impl TermKind {
    fn each_child<'a>(&'a self, mut visit: impl FnMut(&'a Term)) {
        use TermKind::*;
        match self {
            Int(_) | Float(_) | Complex(..) | Var(_) => {}
            Load(Place { index: Index::Flat(only), .. }) => visit(only),
            Load(Place { index: Index::Axes(items), .. }) => items.iter().for_each(visit),
            Load(Place { index: Index::Lane { vector, lane }, .. }) => {
                [vector, lane].into_iter().for_each(visit)
            }
            Unary(_, only) | Cast(only) | Field(only, _) => visit(only),
            Binary(_, left, right) => [left, right].into_iter().for_each(visit),
            If { condition, then, otherwise } => [condition, then, otherwise].into_iter().for_each(visit),
            Math(_, items) | Vector(items) => items.iter().for_each(visit),
        }
    }

    fn child_mut(&mut self, at: usize) -> Option<&mut Term> {
        use TermKind::*;
        match self {
            Int(_) | Float(_) | Complex(..) | Var(_) => None,
            Load(place) => place.index.terms_mut().nth(at),
            Unary(_, only) | Cast(only) | Field(only, _) => Some(only),
            Binary(_, left, right) => Some(if at == 0 { left } else { right }),
            If { condition, then, otherwise } => [condition, then, otherwise].into_iter().nth(at),
            Math(_, items) | Vector(items) => items.get_mut(at),
        }
    }
}

impl Term {
    pub fn new(kind: TermKind, dtype: Dtype, span: Span) -> Self {
        let (mut size, mut children) = (Size::LEAF, 0);
        kind.each_child(|child| (size, children) = (size.with(child.node.size), children + 1));
        Self { node: Arc::new(TermNode { kind, size, _held: size.charge(MAX_TERM, children) }), dtype, span }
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

    /// Its terms and levels as a tree.
    pub fn size(&self) -> Size {
        self.node.size
    }

    pub fn children(&self) -> Terms<'_> {
        let mut children = Terms::new();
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

    /// The same node with the children that `change` gives anew. `None` if it gives none, and then nothing is copied.
    pub fn revised(&self, change: &mut dyn FnMut(&Term) -> Option<Term>) -> Option<Term> {
        let (mut kind, mut at) = (None, 0);
        self.each_child(|child| {
            if let Some(new) = change(child) {
                self.replace_child(&mut kind, at, new);
            }
            at += 1;
        });
        Some(Term::new(kind?, self.dtype.clone(), self.span))
    }

    /// It stands apart so that its copies take no room in the frames of a recursion through [`Term::revised`].
    #[inline(never)]
    fn replace_child(&self, kind: &mut Option<TermKind>, at: usize, new: Term) {
        if let Some(child) = kind.get_or_insert_with(|| self.kind().clone()).child_mut(at) {
            *child = new;
        }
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
