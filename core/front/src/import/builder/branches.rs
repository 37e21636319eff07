//! Branches, and what is known of integers where their arms meet again.

use std::collections::BTreeMap;

use base::Span;
use base::sets::Basic;
use ir::kernel::{BinaryOp, Expr, ExprKind, UnaryOp};

use super::{NestBuilder, SymbolId, both, choice};
use crate::import::nest::{Construct, ConstructKind};

/// A branch between [`NestBuilder::open_branch`] and [`NestBuilder::close_branch`].
pub struct OpenBranch {
    condition: Expr,
    known_outside: Basic,
    /// The first arm, once the second has begun.
    then: Option<Vec<Construct>>,
    /// At the end of the arm that is not being read.
    other_values: BTreeMap<SymbolId, Expr>,
}

impl NestBuilder {
    /// Prepares the condition of a branch. One that reads data is evaluated once, since a branch may change that data.
    pub fn condition(&mut self, condition: Expr, span: Span) -> Expr {
        if self.is_index(&condition) {
            return condition.at(span);
        }
        let (name, guard) = (self.make_name("taken"), self.guard_in(&condition));
        let value = match condition.kind() {
            ExprKind::Binary(op, ..) if op.is_comparison() || matches!(op, BinaryOp::And | BinaryOp::Or) => {
                condition
            }
            ExprKind::Unary(UnaryOp::Not, _) => condition,
            _ => Expr::binary(BinaryOp::Ne, condition, Expr::int(0)),
        };
        self.add(ConstructKind::Keep { name, value }, span);
        both(&guard, &Expr::var(name)).at(span)
    }

    /// The parts of a conjunction that read no data. They stay in sight, since they keep subscripts in bounds.
    fn guard_in(&self, condition: &Expr) -> Expr {
        match condition.kind() {
            _ if self.is_index(condition) => condition.clone(),
            ExprKind::Binary(BinaryOp::And, left, right) => both(&self.guard_in(left), &self.guard_in(right)),
            _ => ExprKind::Bool(true).into(),
        }
    }

    /// `condition` is made of those that [`Self::condition`] gives.
    pub fn open_branch(&mut self, condition: Expr) -> OpenBranch {
        self.doubts += usize::from(self.is_index(&condition) && !self.is_affine_condition(&condition));
        let known_outside = self.suppose(&condition, true);
        self.open_block();
        OpenBranch { condition, known_outside, then: None, other_values: self.values.clone() }
    }

    /// Goes on to the arm in which the condition fails.
    pub fn turn_branch(&mut self, open: &mut OpenBranch) {
        open.then = Some(self.close_block());
        std::mem::swap(&mut self.values, &mut open.other_values);
        self.known = self.narrowed(&open.known_outside, &open.condition, false);
        self.open_block();
    }

    pub fn close_branch(&mut self, mut open: OpenBranch, span: Span) {
        if open.then.is_none() {
            self.turn_branch(&mut open);
        }
        let OpenBranch { condition, known_outside, then, other_values } = open;
        let (otherwise, is_index) = (self.close_block(), self.is_index(&condition));
        self.known = known_outside;
        let mut values = std::mem::take(&mut self.values);
        for (id, then) in other_values {
            match values.remove(&id) {
                Some(otherwise) if otherwise == then => self.know(id, Some(then)),
                otherwise => self
                    .know(id, otherwise.filter(|_| is_index).map(|it| choice(condition.clone(), then, it))),
            }
        }
        self.add(ConstructKind::Branch { condition, then: then.unwrap_or_default(), otherwise }, span);
    }
}
