//! An imported loop nest, whatever language it was written in.
//!
//! Every name in it is unique and can stand in a script. Expressions have the script's meaning, and their bounds and
//! subscripts are affine. Every span is a place in the user's source.

use base::{Name, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

pub struct SourceNest {
    /// Bare statements have none.
    pub name: Option<Name>,
    /// The variables that the body uses.
    pub variables: Vec<NestVariable>,
    pub body: Vec<Construct>,
}

pub struct NestVariable {
    pub name: Name,
    pub visibility: Visibility,
    /// `None` leaves it to the inputs.
    pub dtype: Option<Scalar>,
    /// A length that is `None` is as long as the subscripts need.
    pub shape: Vec<Option<Expr>>,
    /// The value that a size has unless the user sets it.
    pub default: Option<i64>,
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
pub struct Construct {
    pub kind: ConstructKind,
    pub span: Span,
}

pub enum ConstructKind {
    Loop {
        counter: LoopCounter,
        body: Vec<Construct>,
    },
    /// Nothing in the branches changes the condition.
    Branch {
        condition: Expr,
        then: Vec<Construct>,
        otherwise: Option<Vec<Construct>>,
    },
    Assign {
        target: Expr,
        value: Expr,
    },
    /// Gives a name to a value as it is at this point.
    Keep {
        name: Name,
        value: Expr,
    },
}

/// It counts up from the greatest of its `starts`, for as long as all its `limits` hold.
pub struct LoopCounter {
    pub name: Name,
    pub starts: Vec<Expr>,
    pub limits: Vec<Inequality>,
    /// Where it does not count by one: its distance from its start, and the step that divides this.
    pub stride: Option<(Expr, i64)>,
}

pub struct Inequality {
    pub small: Expr,
    /// `<` or `<=`.
    pub op: BinaryOp,
    pub large: Expr,
}
