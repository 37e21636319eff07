//! The syntax tree of a script.

use base::{Name, Span};
use ir::kernel::{BinaryOp, UnaryOp};
use ir::notation::Text;

pub type Block = Vec<Stmt>;

#[derive(Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    /// Of a compound statement, the header alone.
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub enum StmtKind {
    /// `a = b = value`. An expression statement has no targets.
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    Update {
        target: Expr,
        op: BinaryOp,
        value: Expr,
    },
    /// Each name with the dotted path that it stands for. The name `*` takes all of a module.
    Import(Vec<(Name, String)>),
    /// `if` and its `elif`s.
    If {
        branches: Vec<(Expr, Block)>,
        otherwise: Block,
    },
    /// With no target this is `while source:`.
    Loop {
        target: Option<Expr>,
        source: Expr,
        body: Block,
        otherwise: Block,
    },
    With {
        managers: Vec<(Expr, Option<Expr>)>,
        body: Block,
    },
    Try {
        body: Block,
        handlers: Vec<Block>,
        otherwise: Block,
        finally: Block,
    },
    Def {
        function: Def,
        decorators: Vec<Expr>,
    },
    Class(Name),
    /// `match` or `case`, of which we cannot tell whether the body runs.
    Match(Block),
    Return(Option<Expr>),
    Raise,
    Break,
    Continue,
    /// `global` or `nonlocal`.
    Outer(Vec<Name>),
    Delete(Expr),
    /// A statement with no effect on any value, such as `pass` or `assert`.
    Idle,
}

#[derive(Debug, PartialEq)]
pub struct Def {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Block,
}

#[derive(Debug, PartialEq)]
pub struct Parameter {
    /// Empty for a bare `*`.
    pub name: Name,
    pub stars: usize,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub enum ExprKind {
    None,
    Ellipsis,
    Number(Number),
    /// Adjacent string literals, of which some may be f-strings.
    String(Vec<Piece>),
    Name(Name),
    Collection(Class, Vec<Entry>),
    Comprehension(Class, Entry, Vec<Clause>),
    /// `*x` or `**x`, by the number of stars.
    Starred(usize, Expr),
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, Expr, Expr),
    Compare(Expr, Vec<(Comparison, Expr)>),
    If {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    Lambda(Def),
    Walrus(Expr, Expr),
    Call(Expr, Vec<Argument>),
    Attribute(Expr, Name),
    Subscript(Expr, Expr),
    Slice([Option<Expr>; 3]),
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
pub type Entry = (Expr, Option<Expr>);

#[derive(Debug, PartialEq)]
pub enum Clause {
    For(Expr, Expr),
    If(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Order(BinaryOp),
    In { negated: bool },
    Is { negated: bool },
}

#[derive(Debug, PartialEq)]
pub struct Argument {
    pub keyword: Option<(Name, Span)>,
    pub value: Expr,
}

#[derive(Debug, PartialEq)]
pub enum Piece {
    Literal(Text),
    /// `{value!r:spec}`.
    Field {
        value: Expr,
        repr: bool,
        spec: Vec<Piece>,
    },
}

impl Stmt {
    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StmtKind::If { branches, otherwise } => {
                branches.iter().map(|(_, body)| body).chain([otherwise]).collect()
            }
            StmtKind::Loop { body, otherwise, .. } => vec![body, otherwise],
            StmtKind::With { body, .. } | StmtKind::Match(body) => vec![body],
            StmtKind::Try { body, handlers, otherwise, finally } => {
                [body].into_iter().chain(handlers).chain([otherwise, finally]).collect()
            }
            StmtKind::Def { function, .. } => vec![&function.body],
            _ => Vec::new(),
        }
    }
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind: Box::new(kind), span }
    }
}
