//! Questions about a term.

use base::Name;

use super::{Math, Term, TermKind};
use crate::kernel::{BinaryOp, UnaryOp};

impl Term {
    /// The value of an integer formula that loads nothing.
    pub fn eval(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<i64> {
        match self.kind() {
            TermKind::Int(_) => self.as_int(),
            TermKind::Var(name) => value(name),
            TermKind::Cast(operand) => operand.eval(value),
            TermKind::Unary(UnaryOp::Neg, operand) => operand.eval(value)?.checked_neg(),
            TermKind::Binary(op, left, right) => op.on_integers(left.eval(value)?, right.eval(value)?),
            TermKind::If { condition, then, otherwise } => {
                if condition.eval(value)? != 0 { then } else { otherwise }.eval(value)
            }
            TermKind::Math(function, args) => {
                let (a, b) = (args.first()?.eval(value)?, args.get(1)?.eval(value)?);
                match function {
                    Math::Min => Some(a.min(b)),
                    Math::Max => Some(a.max(b)),
                    Math::Quotient => BinaryOp::FloorDiv.on_integers(a, b),
                    Math::Remainder => BinaryOp::Mod.on_integers(a, b),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The variable or the memory that this one node reads.
    pub fn name_read(&self) -> Option<Name> {
        match self.kind() {
            TermKind::Var(name) => Some(*name),
            TermKind::Load(place) => Some(place.variable),
            _ => None,
        }
    }

    pub fn mentions(&self, name: &Name) -> bool {
        self.any(&|node| matches!(node.kind(), TermKind::Var(other) if other == name))
    }

    /// Whether it reads any memory.
    pub fn has_load(&self) -> bool {
        self.any(&|node| matches!(node.kind(), TermKind::Load(_)))
    }

    pub fn loads(&self, variable: &Name) -> bool {
        self.any(&|node| matches!(node.kind(), TermKind::Load(place) if place.variable == *variable))
    }
}
