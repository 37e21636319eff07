//! What a script may ask of a kernel's statistics, and what it is told. `check` does the counting.

use base::Name;
use base::sets::{Formula, QuasiPolynomial, Set};

use crate::kernel::{BinaryOp, Dtype, Expr, ExprKind, Space, UnaryOp};
use crate::notation::Match;

pub struct Question {
    pub topic: Topic,
    /// A statement counts at every position of a hardware axis that it does not use.
    pub is_redundant: bool,
    pub within_subscripts: bool,
    pub subgroup_size: u32,
    pub within: Option<Match>,
    /// An access with no exact footprint is passed over, and is no error.
    pub ignores_uncountable: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Operations,
    Accesses,
    Synchronization,
    Footprints,
    FootprintBytes,
}

/// How often one kind of thing happens. No two tallies of an answer are of one kind and kernel.
pub struct Tally {
    pub kind: Counted,
    /// The kernel or callee whose statements do it.
    pub kernel: Name,
    pub count: Formula,
}

#[derive(Clone, PartialEq)]
pub enum Counted {
    Operation(Dtype, Name),
    Access(AccessKind),
    /// `kernel_launch`, `barrier_local` or `barrier_global`.
    Synchronization(&'static str),
    /// The count is of bytes, if they were asked for.
    Footprint {
        variable: Name,
        is_write: bool,
        axes: Vec<Name>,
        elements: Set,
    },
}

#[derive(Clone, PartialEq)]
pub struct AccessKind {
    pub variable: Name,
    pub tag: Option<Name>,
    pub space: Space,
    pub dtype: Dtype,
    pub is_write: bool,
    pub local_strides: AxisStrides,
    pub group_strides: AxisStrides,
    /// Otherwise it counts once for each subgroup.
    pub is_per_item: bool,
}

/// The hardware axes that a subscript uses, in order, each with its stride in elements if it has just one.
pub type AxisStrides = Vec<(u8, Option<QuasiPolynomial>)>;

impl Expr {
    /// The expression multiplied out, as strides and lengths can be. Every bare name counts as an integer.
    pub fn to_polynomial(&self) -> Option<QuasiPolynomial> {
        if let Some(aff) = self.to_aff() {
            return QuasiPolynomial::affine(&aff).ok();
        }
        match self.kind() {
            ExprKind::Unary(UnaryOp::Neg, operand) => {
                QuasiPolynomial::from(0).plus(&operand.to_polynomial()?, -1)
            }
            ExprKind::Binary(BinaryOp::Add, a, b) => a.to_polynomial()?.plus(&b.to_polynomial()?, 1),
            ExprKind::Binary(BinaryOp::Sub, a, b) => a.to_polynomial()?.plus(&b.to_polynomial()?, -1),
            ExprKind::Binary(BinaryOp::Mul, a, b) => a.to_polynomial()?.times(&b.to_polynomial()?),
            _ => return self.as_exact()?.1.to_polynomial(),
        }
        .ok()
    }
}
