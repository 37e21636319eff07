//! The syntax tree of a script.

use base::{Name, Span};
use ir::kernel::{BinaryOp, UnaryOp};
use ir::notation::Text;

pub type Suite = Vec<PyStmt>;

#[derive(Debug, PartialEq)]
pub struct PyStmt {
    pub kind: PyStmtKind,
    /// Of a compound statement, the header alone.
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub enum PyStmtKind {
    /// `a = b = value`. An expression statement has no targets.
    Assign {
        targets: Vec<PyExpr>,
        value: PyExpr,
    },
    Update {
        target: PyExpr,
        op: BinaryOp,
        value: PyExpr,
    },
    /// Each name with the dotted path that it stands for. The name `*` takes all of a module.
    Import(Vec<(Name, String)>),
    /// `if` and its `elif`s.
    If {
        branches: Vec<(PyExpr, Suite)>,
        otherwise: Suite,
    },
    /// With no target this is `while source:`.
    Loop {
        target: Option<PyExpr>,
        source: PyExpr,
        body: Suite,
        otherwise: Suite,
    },
    With {
        managers: Vec<(PyExpr, Option<PyExpr>)>,
        body: Suite,
    },
    Try {
        body: Suite,
        handlers: Vec<Suite>,
        otherwise: Suite,
        finally: Suite,
    },
    Def {
        function: Def,
        decorators: Vec<PyExpr>,
    },
    Class {
        name: Name,
        /// It derives from a class of tags, so its instances are mere labels.
        is_tag: bool,
    },
    /// `match` or `case`, of which we cannot tell whether the body runs.
    Match(Suite),
    Return(Option<PyExpr>),
    Raise,
    Break,
    Continue,
    /// `global` or `nonlocal`.
    Outer(Vec<Name>),
    Delete(PyExpr),
    /// A statement with no effect on any value, such as `pass` or `assert`.
    Idle,
}

#[derive(Debug, PartialEq)]
pub struct Def {
    pub name: Name,
    pub parameters: Vec<DefParameter>,
    pub body: Suite,
}

#[derive(Debug, PartialEq)]
pub struct DefParameter {
    /// Empty for a bare `*`.
    pub name: Name,
    pub stars: usize,
    pub default: Option<PyExpr>,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub struct PyExpr {
    pub kind: Box<PyExprKind>,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub enum PyExprKind {
    None,
    Ellipsis,
    Number(Number),
    /// Adjacent string literals, of which some may be f-strings.
    String(Vec<Piece>),
    Name(Name),
    Collection(Class, Vec<DisplayItem>),
    Comprehension(Class, DisplayItem, Vec<Clause>),
    /// `*x` or `**x`, by the number of stars.
    Starred(usize, PyExpr),
    Unary(UnaryOp, PyExpr),
    Binary(BinaryOp, PyExpr, PyExpr),
    Compare(PyExpr, Vec<(PyComparison, PyExpr)>),
    If {
        condition: PyExpr,
        then: PyExpr,
        otherwise: PyExpr,
    },
    Lambda(Def),
    Walrus(PyExpr, PyExpr),
    Call(PyExpr, Vec<CallArgument>),
    Attribute(PyExpr, Name),
    Subscript(PyExpr, PyExpr),
    Slice([Option<PyExpr>; 3]),
    /// Valid Python that we do not evaluate, as a message names it.
    Opaque(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Int(i128),
    Float(f64),
    Complex(f64, f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Tuple,
    List,
    Set,
    Dict,
}

/// An item, with its value if it is the key of a dict.
pub type DisplayItem = (PyExpr, Option<PyExpr>);

#[derive(Debug, PartialEq)]
pub enum Clause {
    For(PyExpr, PyExpr),
    If(PyExpr),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PyComparison {
    Order(BinaryOp),
    In { negated: bool },
    Is { negated: bool },
}

#[derive(Debug, PartialEq)]
pub struct CallArgument {
    pub keyword: Option<(Name, Span)>,
    pub value: PyExpr,
}

#[derive(Debug, PartialEq)]
pub enum Piece {
    Literal(Text),
    /// `{value!r:spec}`.
    Field {
        value: PyExpr,
        repr: bool,
        spec: Vec<Piece>,
    },
}

impl PyStmt {
    /// The statement with which it ends. The span of one that has blocks is only its header.
    pub fn last(&self) -> &PyStmt {
        self.blocks().into_iter().flatten().next_back().map_or(self, PyStmt::last)
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&Suite> {
        match &self.kind {
            PyStmtKind::If { branches, otherwise } => {
                branches.iter().map(|(_, body)| body).chain([otherwise]).collect()
            }
            PyStmtKind::Loop { body, otherwise, .. } => vec![body, otherwise],
            PyStmtKind::With { body, .. } | PyStmtKind::Match(body) => vec![body],
            PyStmtKind::Try { body, handlers, otherwise, finally } => {
                [body].into_iter().chain(handlers).chain([otherwise, finally]).collect()
            }
            PyStmtKind::Def { function, .. } => vec![&function.body],
            _ => Vec::new(),
        }
    }
}

impl PyExpr {
    pub fn new(kind: PyExprKind, span: Span) -> Self {
        Self { kind: Box::new(kind), span }
    }
}
