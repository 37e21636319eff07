//! What each kind of reduction starts from, and how it takes in one more value.

use crate::kernel::{Action, BinaryOp, Expr, ExprKind, ReduceOp};

/// The calls that stand for the extreme values of their argument's type; see [`crate::typed::effect`].
pub const EXTREMES: [&str; 2] = ["smallest.", "largest."];

/// What is added to the name of each accumulator.
pub fn suffixes(op: ReduceOp) -> &'static [&'static str] {
    match op {
        ReduceOp::ArgMin | ReduceOp::ArgMax => &["", "_index"],
        ReduceOp::SegmentedSum | ReduceOp::SegmentedProduct => &["", "_flag"],
        _ => &[""],
    }
}

/// Whether the values may be combined in any order.
pub fn commutes(op: ReduceOp) -> bool {
    !matches!(op, ReduceOp::SegmentedSum | ReduceOp::SegmentedProduct)
}

pub fn neutral(op: ReduceOp) -> Vec<Expr> {
    let [smallest, largest] = EXTREMES.map(|name| Expr::call(name, vec![Expr::int(0)]));
    match op {
        ReduceOp::Sum => vec![Expr::int(0)],
        ReduceOp::Product => vec![Expr::int(1)],
        ReduceOp::Min => vec![largest],
        ReduceOp::Max => vec![smallest],
        ReduceOp::Any => vec![ExprKind::Bool(false).into()],
        ReduceOp::All => vec![ExprKind::Bool(true).into()],
        ReduceOp::ArgMin => vec![largest, Expr::int(-1)],
        ReduceOp::ArgMax => vec![smallest, Expr::int(-1)],
        ReduceOp::SegmentedSum => vec![Expr::int(0), Expr::int(0)],
        ReduceOp::SegmentedProduct => vec![Expr::int(1), Expr::int(0)],
    }
}

/// The result of `left` followed by `right`, each with a value for every accumulator.
///
/// A tie in argmin or argmax goes to the later value. Between `partial` results, which have lost their
/// order, it goes to the larger index.
pub fn combine(op: ReduceOp, left: &[Expr], right: &[Expr], partial: bool) -> Vec<Expr> {
    let apply = |op, at: usize| Expr::binary(op, left[at].clone(), right[at].clone());
    let call = |function| Expr::call(function, vec![left[0].clone(), right[0].clone()]);
    let best = |or_equal, strictly| {
        let tie = Expr::binary(BinaryOp::And, apply(BinaryOp::Eq, 0), apply(BinaryOp::Lt, 1));
        let wins =
            if partial { Expr::binary(BinaryOp::Or, apply(strictly, 0), tie) } else { apply(or_equal, 0) };
        left.iter()
            .zip(right)
            .map(|(left, right)| Expr::select(wins.clone(), right.clone(), left.clone()))
            .collect()
    };
    let segmented = |op| {
        vec![
            Expr::select(right[1].clone(), right[0].clone(), apply(op, 0)),
            Expr::select(right[1].clone(), right[1].clone(), left[1].clone()),
        ]
    };
    match op {
        ReduceOp::Sum => vec![apply(BinaryOp::Add, 0)],
        ReduceOp::Product => vec![apply(BinaryOp::Mul, 0)],
        ReduceOp::Min => vec![call("minimum")],
        ReduceOp::Max => vec![call("maximum")],
        ReduceOp::Any => vec![apply(BinaryOp::Or, 0)],
        ReduceOp::All => vec![apply(BinaryOp::And, 0)],
        ReduceOp::ArgMin => best(BinaryOp::Ge, BinaryOp::Gt),
        ReduceOp::ArgMax => best(BinaryOp::Le, BinaryOp::Lt),
        ReduceOp::SegmentedSum => segmented(BinaryOp::Add),
        ReduceOp::SegmentedProduct => segmented(BinaryOp::Mul),
    }
}

/// One value, or a tuple of several.
pub fn tuple(values: Vec<Expr>) -> Expr {
    match <[Expr; 1]>::try_from(values) {
        Ok([only]) => only,
        Err(values) => Expr::call("make_tuple", values),
    }
}

pub fn assign(targets: Vec<Expr>, values: Vec<Expr>) -> Action {
    Action::Assign { targets, value: tuple(values), atomic: false }
}
