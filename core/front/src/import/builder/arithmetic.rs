//! The operations that the script spells otherwise than compiled languages do.

use base::sets::{Aff, Constraint};
use base::{Cause, Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, UnaryOp};

use super::NestBuilder;

/// The most terms in an expression once its divisions are spelt out, which repeats their operands.
const MAX_TERMS: usize = 2000;

impl NestBuilder {
    /// `/` and `%` on integers round towards zero, and the script's round down.
    pub fn binary(&self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        if !matches!(op, BinaryOp::Div | BinaryOp::Mod) || !self.is_integer(&left) || !self.is_integer(&right)
        {
            return Ok(Expr::binary(op, left, right).at(span));
        }
        let op = if op == BinaryOp::Div { BinaryOp::FloorDiv } else { op };
        if self.is_natural(&left) && self.is_natural(&right) {
            return Ok(Expr::binary(op, left, right).at(span));
        }
        let mut terms = 0;
        [&left, &right].iter().for_each(|operand| operand.walk(&mut |_| terms += 3));
        if terms > MAX_TERMS {
            let message = format!("the code to import may have at most {MAX_TERMS} terms in an expression");
            return Err(Diagnostic::error(span, message).because(Cause::Limit));
        }
        let is_negative = |operand: &Expr| Expr::binary(BinaryOp::Lt, operand.clone(), Expr::int(0));
        let (flips, divisor) = match self.is_natural(&right) {
            true => (is_negative(&left), right),
            false if op == BinaryOp::Mod => (is_negative(&left), Expr::call("abs", vec![right])),
            false => (Expr::binary(BinaryOp::Ne, is_negative(&left), is_negative(&right)), right),
        };
        let mirrored = Expr::unary(
            UnaryOp::Neg,
            Expr::binary(op, Expr::unary(UnaryOp::Neg, left.clone()), divisor.clone()),
        );
        Ok(Expr::select(flips, mirrored, Expr::binary(op, left, divisor)).at(span))
    }

    pub fn is_integer(&self, expr: &Expr) -> bool {
        match expr.kind() {
            ExprKind::Real { .. } => false,
            ExprKind::Binary(op, ..) if op.is_comparison() => true,
            ExprKind::If { then, otherwise, .. } => self.is_integer(then) && self.is_integer(otherwise),
            ExprKind::Call { function, .. }
                if !matches!(function.as_str(), "minimum" | "maximum" | "abs") =>
            {
                function.contains("int") && function != "rint"
            }
            ExprKind::Var(name) | ExprKind::Index { array: name, .. } => self.holds_integers(name),
            _ => expr.children().into_iter().all(|child| self.is_integer(child)),
        }
    }

    /// Whether the expression is never negative here, given that sizes are not.
    fn is_natural(&self, expr: &Expr) -> bool {
        let known = self
            .sizes()
            .fold(self.known.clone(), |known, size| known.with(Constraint::ge(Aff::var(size), 0)));
        expr.to_aff().is_some_and(|aff| known.implies(&Constraint::ge(aff, 0)) == Ok(true))
    }
}
