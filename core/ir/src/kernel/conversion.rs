//! The conversions with which a step keeps a variable's type when it puts an expression in its place.
//!
//! Two of them are calls that no script can spell. `exact.(int64(i + 1))` is a conversion that is known to
//! keep the value, so a formula stays affine under it. `inferred.(x)` converts to the type that `<> t = x`
//! would have, which may be settled only by a later step.

use base::Name;

use super::BinaryOp::{Add, FloorDiv, Mod, Mul, Sub};
use super::{Dtype, Expr, ExprKind, Kernel, UnaryOp};

impl Expr {
    pub const EXACT: &str = "exact.";
    pub const INFERRED: &str = "inferred.";

    pub fn cast(self, dtype: Dtype) -> Expr {
        let span = self.span;
        Expr::new(ExprKind::Cast(dtype, self), span)
    }

    /// This integer in a type that holds it.
    pub fn exact(self, dtype: Dtype) -> Expr {
        let span = self.span;
        Expr::call(Self::EXACT, vec![self.cast(dtype)]).at(span)
    }

    /// This value as a temporary of open type would hold it.
    pub fn inferred(self) -> Expr {
        let span = self.span;
        Expr::call(Self::INFERRED, vec![self]).at(span)
    }

    /// The type and the operand of an exact conversion.
    pub fn as_exact(&self) -> Option<(&Dtype, &Expr)> {
        match self.operand_of(Self::EXACT)?.kind() {
            ExprKind::Cast(dtype, operand) => Some((dtype, operand)),
            _ => None,
        }
    }

    pub fn as_inferred(&self) -> Option<&Expr> {
        self.operand_of(Self::INFERRED)
    }

    fn operand_of(&self, conversion: &str) -> Option<&Expr> {
        match self.kind() {
            ExprKind::Call { function, args, .. } if function == conversion => args.first(),
            _ => None,
        }
    }

    /// The expression without its exact conversions, for a place in which integers have no types.
    pub fn untyped(&self) -> Expr {
        let operand = |node: &Expr| Some(node.as_exact()?.1.clone());
        if self.any(&|node| operand(node).is_some()) { self.rewrite(&mut { operand }) } else { self.clone() }
    }

    /// A subscript becomes an int32 anyway, and an affine one is computed so throughout.
    pub(super) fn into_subscript(self) -> Expr {
        if let Some((_, index)) = self.as_exact().filter(|(dtype, _)| **dtype == Dtype::I32) {
            return index.clone();
        }
        let converts = |to_int32: bool| {
            self.any(&|node| node.as_exact().is_some_and(|(dtype, _)| (*dtype == Dtype::I32) == to_int32))
        };
        if converts(true) && !converts(false) && self.to_aff().is_some() { self.untyped() } else { self }
    }
}

impl Kernel {
    /// A subscript or a formula of inames and sizes, made fit to stand for an iname. An iname is an int32 in
    /// whatever company, while a literal follows its neighbours and a size may be wider.
    pub fn as_iname(&self, value: Expr) -> Expr {
        let has_name = value.any(&|node| node.as_var().is_some());
        if has_name && self.is_int32_formula(&value) { value } else { value.exact(Dtype::I32) }
    }

    /// Whether the expression is made of int32 names, int32 literals and the operators that keep that type.
    pub fn is_int32_formula(&self, expr: &Expr) -> bool {
        let is_int32 = |name: &Name| self.variable(name).is_none_or(|it| it.dtype == Some(Dtype::I32));
        let of_operands = || expr.children().into_iter().all(|child| self.is_int32_formula(child));
        match expr.kind() {
            _ if let Some((dtype, _)) = expr.as_exact() => *dtype == Dtype::I32,
            ExprKind::Int(value) => i32::try_from(*value).is_ok(),
            ExprKind::Var(name) => is_int32(name),
            ExprKind::Unary(UnaryOp::Neg, _) | ExprKind::Binary(Add | Sub | Mul | FloorDiv | Mod, ..) => {
                of_operands()
            }
            ExprKind::Call { function, .. } => {
                matches!(function.as_str(), "minimum" | "maximum") && of_operands()
            }
            _ => false,
        }
    }
}
