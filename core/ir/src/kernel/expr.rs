//! Expressions of the kernel language, before types are known.

use std::ops::{Add, Mul, Sub};
use std::sync::Arc;

use base::budget::{self, Held, MAX_EXPRESSION, Size};
use base::sets::Set;
use base::{Name, Span};

use super::{Dtype, Origin};

/// Cloning is cheap, and equality ignores where an expression was written.
#[derive(Clone, Debug)]
pub struct Expr {
    node: Arc<Node>,
    pub span: Span,
}

#[derive(Debug)]
struct Node {
    kind: ExprKind,
    size: Size,
    _held: Held,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Bool(bool),
    Int(i128),
    /// `single` is the `f` of `1.0f`.
    Real {
        value: f64,
        single: bool,
    },
    Imaginary(f64),
    /// An iname, a value argument, a 0-d array or temporary, or a rule's parameter.
    Var(Name),
    /// `a[i, j]`. The `tag` of `a$tag[i]` lets a transformation pick this use.
    Index {
        array: Name,
        tag: Option<Name>,
        indices: Vec<Expr>,
    },
    /// `a[[i]]`: an offset into the array's memory.
    Linear {
        array: Name,
        index: Expr,
    },
    /// `x.field`, or a lane of a vector.
    Field(Expr, Name),
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, Expr, Expr),
    /// Only the chosen branch is evaluated.
    If {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    Cast(Dtype, Expr),
    /// A built-in function, a substitution rule or a callee kernel.
    Call {
        function: Name,
        tag: Option<Name>,
        args: Vec<Expr>,
    },
    Reduce(Reduction),
    /// `[i, j]: a[i, k, j]`, a part of an array passed to a callee. `domain` bounds the swept inames.
    SubArray {
        swept: Vec<Name>,
        domain: Set,
        element: Expr,
    },
    /// `start:stop:step` as an index. `make_kernel` turns slices into sub-arrays.
    Slice {
        start: Option<Expr>,
        stop: Option<Expr>,
        step: Option<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
    BitNot,
}

/// These mean what they do in Python: `Div` is true division, `FloorDiv` and `Mod` round down, and
/// `And` and `Or` evaluate their right side only if they must.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pub op: ReduceOp,
    /// Outermost first.
    pub inames: Vec<Name>,
    /// The values of `inames`, given the loops around the reduction.
    pub domain: Set,
    /// One operand; or the value and the index, the value and the segment flag, or a score and its weights.
    pub args: Vec<Expr>,
    /// Written as `simul_reduce`.
    pub simultaneous: bool,
    /// `point` holds only this reduction's own coordinates; those of the loops around it go before them.
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceOp {
    Sum,
    Product,
    Min,
    Max,
    Any,
    All,
    ArgMin,
    ArgMax,
    SegmentedSum,
    SegmentedProduct,
    /// The greatest score, and for each weight the sum of `weight*exp(score - greatest)`.
    RescaledSum,
}

impl Reduction {
    /// How many values make up its state.
    pub fn results(&self) -> usize {
        match (self.op, self.args.first().map(Expr::kind)) {
            (ReduceOp::RescaledSum, Some(ExprKind::Reduce(inner))) if self.args.len() == 1 => inner.results(),
            (ReduceOp::RescaledSum, _) => self.args.len(),
            (
                ReduceOp::ArgMin | ReduceOp::ArgMax | ReduceOp::SegmentedSum | ReduceOp::SegmentedProduct,
                _,
            ) => 2,
            _ => 1,
        }
    }
}

impl ExprKind {
    /// Floats are compared by their bits, so that the two zeros differ and NaN equals itself.
    fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Real { value: a, single: p }, Self::Real { value: b, single: q }) => {
                a.to_bits() == b.to_bits() && p == q
            }
            (Self::Imaginary(a), Self::Imaginary(b)) => a.to_bits() == b.to_bits(),
            _ => self == other,
        }
    }

    fn each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        use ExprKind::*;
        match self {
            Bool(_) | Int(_) | Real { .. } | Imaginary(_) | Var(_) => {}
            Index { indices: items, .. }
            | Call { args: items, .. }
            | Reduce(Reduction { args: items, .. }) => items.iter().for_each(visit),
            Linear { index: only, .. }
            | Field(only, _)
            | Unary(_, only)
            | Cast(_, only)
            | SubArray { element: only, .. } => visit(only),
            Binary(_, left, right) => [left, right].into_iter().for_each(visit),
            If { condition, then, otherwise } => [condition, then, otherwise].into_iter().for_each(visit),
            Slice { start, stop, step } => [start, stop, step].into_iter().flatten().for_each(visit),
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.node, &other.node)
            || (self.size() == other.size() && budget::affords(1) && self.kind().is_same_as(other.kind()))
    }
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        let (mut size, mut children) = (Size::LEAF, 0);
        kind.each_child(|child| (size, children) = (size.with(child.size()), children + 1));
        Self { node: Arc::new(Node { kind, size, _held: size.charge(MAX_EXPRESSION, children) }), span }
    }
    pub fn kind(&self) -> &ExprKind {
        &self.node.kind
    }
    pub fn size(&self) -> Size {
        self.node.size
    }
    /// Whether the two are one node in one place, so that all their spans agree too.
    pub fn is_copy_of(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.node, &other.node) && self.span == other.span
    }
    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }
    pub fn int(value: impl Into<i128>) -> Self {
        ExprKind::Int(value.into()).into()
    }
    pub fn var(name: impl Into<Name>) -> Self {
        ExprKind::Var(name.into()).into()
    }

    /// An element of `array`, or the variable itself if there are no indices.
    pub fn element(array: impl Into<Name>, indices: Vec<Expr>) -> Self {
        let array = array.into();
        if indices.is_empty() {
            Self::var(array)
        } else {
            ExprKind::Index { array, tag: None, indices }.into()
        }
    }

    pub fn call(function: &str, args: Vec<Expr>) -> Self {
        ExprKind::Call { function: function.into(), tag: None, args }.into()
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Self {
        let span = operand.span;
        Self::new(ExprKind::Unary(op, operand), span)
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Self {
        ExprKind::Binary(op, left, right).into()
    }

    pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Self {
        ExprKind::If { condition, then, otherwise }.into()
    }

    /// The greater of two lengths.
    pub fn longer(self, other: Expr) -> Self {
        match self.as_int().zip(other.as_int()) {
            Some((a, b)) => Self::int(a.max(b)),
            None if self == other => self,
            None => Self::call("maximum", vec![self, other]),
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.kind() {
            ExprKind::Int(value) => i64::try_from(*value).ok(),
            ExprKind::Unary(UnaryOp::Neg, operand) => operand.as_int()?.checked_neg(),
            _ => None,
        }
    }

    pub fn as_var(&self) -> Option<&Name> {
        match self.kind() {
            ExprKind::Var(name) => Some(name),
            _ => None,
        }
    }

    /// The name and indices of `a[i, j]`, or of a bare `a`.
    pub fn as_element(&self) -> Option<(&Name, &[Expr])> {
        match self.kind() {
            ExprKind::Var(name) => Some((name, &[])),
            ExprKind::Index { array, indices, .. } => Some((array, indices)),
            _ => None,
        }
    }

    /// The element in `indexof(a[i, j])`, which is not read.
    pub fn as_indexof(&self) -> Option<&Expr> {
        match self.kind() {
            ExprKind::Call { function, args, .. } if function == "indexof" => args.first(),
            _ => None,
        }
    }

    /// The variable that an assignment to this expression would write.
    pub fn variable(&self) -> Option<&Name> {
        match self.kind() {
            ExprKind::Var(array) | ExprKind::Index { array, .. } | ExprKind::Linear { array, .. } => {
                Some(array)
            }
            ExprKind::Field(inner, _) | ExprKind::SubArray { element: inner, .. } => inner.variable(),
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        let mut children = Vec::new();
        self.each_child(|child| children.push(child));
        children
    }

    fn each_child<'a>(&'a self, visit: impl FnMut(&'a Expr)) {
        if budget::affords(1) {
            self.kind().each_child(visit);
        }
    }

    /// Visits this expression and everything in it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.each_child(|child| child.walk(visit));
    }

    pub fn any(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        let mut found = test(self);
        self.each_child(|child| found = found || child.any(test));
        found
    }

    /// The same node with each child replaced, in the order of [`Expr::children`].
    pub fn try_map<E>(&self, change: &mut dyn FnMut(&Expr) -> Result<Expr, E>) -> Result<Expr, E> {
        use ExprKind::*;
        let mut all = |items: &[Expr]| items.iter().map(&mut *change).collect::<Result<Vec<_>, E>>();
        let kind = match self.kind() {
            _ if !budget::affords(1) => return Ok(self.clone()),
            Bool(_) | Int(_) | Real { .. } | Imaginary(_) | Var(_) => return Ok(self.clone()),
            Index { array, tag, indices } => Index { array: *array, tag: *tag, indices: all(indices)? },
            Call { function, tag, args } => Call { function: *function, tag: *tag, args: all(args)? },
            Reduce(reduction) => Reduce(Reduction { args: all(&reduction.args)?, ..reduction.clone() }),
            Linear { array, index } => Linear { array: *array, index: change(index)? },
            Field(inner, name) => Field(change(inner)?, *name),
            Unary(op, operand) => Unary(*op, change(operand)?),
            Cast(dtype, operand) => Cast(dtype.clone(), change(operand)?),
            Binary(op, left, right) => Binary(*op, change(left)?, change(right)?),
            If { condition, then, otherwise } => {
                If { condition: change(condition)?, then: change(then)?, otherwise: change(otherwise)? }
            }
            SubArray { swept, domain, element } => {
                SubArray { swept: swept.clone(), domain: domain.clone(), element: change(element)? }
            }
            Slice { start, stop, step } => {
                let mut part = |part: &Option<Expr>| part.as_ref().map(&mut *change).transpose();
                Slice { start: part(start)?, stop: part(stop)?, step: part(step)? }
            }
        };
        Ok(Expr::new(kind, self.span))
    }

    pub fn map(&self, change: &mut dyn FnMut(&Expr) -> Expr) -> Expr {
        let Ok(mapped) = self.try_map::<std::convert::Infallible>(&mut |child| Ok(change(child)));
        mapped
    }

    /// Rewrites from the leaves up: `change` sees each node with its children already rewritten, and
    /// `None` keeps it. A replacement with no span takes that of the node that it replaces.
    pub fn rewrite(&self, change: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        let node = self.map(&mut |child| child.rewrite(change));
        match change(&node) {
            Some(new) => Expr { span: new.span.or(node.span), ..new },
            None => node,
        }
    }
}

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        Self::new(kind, Span::NONE)
    }
}

impl Add for Expr {
    type Output = Expr;
    fn add(self, other: Expr) -> Expr {
        Expr::binary(BinaryOp::Add, self, other)
    }
}
impl Sub for Expr {
    type Output = Expr;
    fn sub(self, other: Expr) -> Expr {
        Expr::binary(BinaryOp::Sub, self, other)
    }
}
impl Mul for Expr {
    type Output = Expr;
    fn mul(self, other: Expr) -> Expr {
        Expr::binary(BinaryOp::Mul, self, other)
    }
}
