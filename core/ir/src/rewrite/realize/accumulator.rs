//! What each kind of reduction starts from, and how it takes in one more value.

use crate::kernel::{Action, BinaryOp, Expr, ExprKind, ReduceOp};

/// The calls that stand for the extreme values of their argument's type; see [`crate::typed::effect`].
pub const EXTREMES: [&str; 3] = ["smallest.", "largest.", LOWEST];
const LOWEST: &str = "lowest.";

/// What is added to the name of the accumulator at this place in the state.
pub fn suffix(op: ReduceOp, at: usize) -> &'static str {
    match op {
        _ if at == 0 => "",
        ReduceOp::ArgMin | ReduceOp::ArgMax => "_index",
        ReduceOp::RescaledSum => "_sum",
        _ => "_flag",
    }
}

/// What is subtracted from scores while `top` is their maximum. It is finite, so that a score of `-inf` has the
/// weight 0 even before any other has come.
pub fn shift(top: &Expr) -> Expr {
    Expr::call("maximum", vec![top.clone(), Expr::call(LOWEST, vec![top.clone()])])
}

/// Whether the values may be combined in any order.
pub fn commutes(op: ReduceOp) -> bool {
    !matches!(op, ReduceOp::SegmentedSum | ReduceOp::SegmentedProduct)
}

/// The first state, which has `count` values.
pub fn neutral(op: ReduceOp, count: usize) -> Vec<Expr> {
    let [smallest, largest, _] = EXTREMES.map(|name| Expr::call(name, vec![Expr::int(0)]));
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
        ReduceOp::RescaledSum => [smallest].into_iter().chain((1..count).map(|_| Expr::int(0))).collect(),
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
        ReduceOp::RescaledSum => {
            let top = call("maximum");
            let scaled = |side: &[Expr], at: usize| {
                let scale = Expr::call("exp", vec![side[0].clone() - shift(&top)]);
                if side[at].as_int() == Some(1) { scale } else { side[at].clone() * scale }
            };
            [top.clone()]
                .into_iter()
                .chain((1..left.len()).map(|at| scaled(right, at) + scaled(left, at)))
                .collect()
        }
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
