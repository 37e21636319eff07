//! Operations on integers and truth values, spelt as plainly as their operands allow.

use ir::kernel::{BinaryOp, Expr, ExprKind, UnaryOp};

/// `/` or `%` on integers, which round towards zero where the script's round down. `naturals` says of each operand
/// whether it is surely not negative.
pub fn truncating(op: BinaryOp, left: Expr, right: Expr, naturals: [bool; 2]) -> Expr {
    use BinaryOp::{And, Div, FloorDiv, Lt, Mod, Ne};
    let apply = |op, left: &Expr| Expr::binary(op, left.clone(), right.clone());
    let floored = |left: &Expr| apply(if op == Div { FloorDiv } else { Mod }, left);
    let is_negative = |operand: &Expr| Expr::binary(Lt, operand.clone(), Expr::int(0));
    let (rounds_up, rounded_up) = match naturals {
        [true, true] => return floored(&left),
        [false, true] => {
            let most = (right.clone() - Expr::int(1)).simplified();
            let raised = floored(&(left.clone() + most.clone()));
            (is_negative(&left), if op == Div { raised } else { raised - most })
        }
        [_, false] => {
            let signs_differ = Expr::binary(Ne, is_negative(&left), is_negative(&right));
            let is_inexact = Expr::binary(Ne, apply(Mod, &left), Expr::int(0));
            let rounded_up =
                if op == Div { floored(&left) + Expr::int(1) } else { floored(&left) - right.clone() };
            (Expr::binary(And, signs_differ, is_inexact), rounded_up)
        }
    };
    Expr::select(rounds_up, rounded_up, floored(&left))
}

/// A choice between two integers, as their minimum or maximum if it is one.
pub fn choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    use BinaryOp::{Ge, Gt, Le, Lt};
    let (small, large) = match condition.kind() {
        ExprKind::Binary(Lt | Le, small, large) | ExprKind::Binary(Gt | Ge, large, small) => (small, large),
        _ => return Expr::select(condition, then, otherwise),
    };
    match (&then, &otherwise) {
        arms if arms == (small, large) => Expr::call("minimum", vec![then, otherwise]),
        arms if arms == (large, small) => Expr::call("maximum", vec![then, otherwise]),
        _ => Expr::select(condition, then, otherwise),
    }
}

pub fn both(first: &Expr, second: &Expr) -> Expr {
    connected(BinaryOp::And, first, second)
}

pub fn either(first: &Expr, second: &Expr) -> Expr {
    connected(BinaryOp::Or, first, second)
}

fn connected(op: BinaryOp, first: &Expr, second: &Expr) -> Expr {
    let neutral = ExprKind::Bool(op == BinaryOp::And);
    match (first.kind(), second.kind()) {
        (_, kind) if *kind == neutral => first.clone(),
        (kind, _) if *kind == neutral => second.clone(),
        (ExprKind::Bool(_), _) => first.clone(),
        (_, ExprKind::Bool(_)) => second.clone(),
        _ => Expr::binary(op, first.clone(), second.clone()).at(first.span.or(second.span)),
    }
}

pub fn negation(condition: &Expr) -> Expr {
    match condition.kind() {
        ExprKind::Unary(UnaryOp::Not, operand) => operand.clone(),
        ExprKind::Bool(holds) => ExprKind::Bool(!holds).into(),
        _ => Expr::unary(UnaryOp::Not, condition.clone()),
    }
}
