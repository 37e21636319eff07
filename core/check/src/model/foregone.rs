//! Comparisons that no data can turn.

use std::cmp::Ordering::{Equal, Greater, Less};

use ir::kernel::{BinaryOp, Scalar};
use ir::typed::{Term, TermKind};

/// The truth of a comparison of a value with itself, or of integers whose types decide it, as in `x < 0` for an unsigned `x`.
pub fn foregone(condition: &Term) -> Option<bool> {
    let TermKind::Binary(op, left, right) = condition.kind() else { return None };
    let accepted: &[_] = match op {
        BinaryOp::Lt => &[Less],
        BinaryOp::Le => &[Less, Equal],
        BinaryOp::Gt => &[Greater],
        BinaryOp::Ge => &[Greater, Equal],
        BinaryOp::Eq => &[Equal],
        BinaryOp::Ne => &[Less, Greater],
        _ => return None,
    };
    // A NaN is neither less nor greater than itself either.
    if left == right && matches!(op, BinaryOp::Lt | BinaryOp::Gt) {
        return Some(false);
    }
    let (ours, theirs) = (range(left)?, range(right)?);
    let possible = |order| match order {
        Less => ours.0 < theirs.1 && left != right,
        Equal => ours.0 <= theirs.1 && theirs.0 <= ours.1,
        Greater => ours.1 > theirs.0 && left != right,
    };
    let mut truths =
        [Less, Equal, Greater].into_iter().filter(|it| possible(*it)).map(|it| accepted.contains(&it));
    let first = truths.next()?;
    truths.all(|it| it == first).then_some(first)
}

fn range(term: &Term) -> Option<(i128, i128)> {
    let scalar = term.dtype.as_scalar().filter(|it| Scalar::is_integer(*it))?;
    let narrower = match term.kind() {
        TermKind::Int(value) => Some((*value, *value)),
        TermKind::Cast(operand) => range(operand).filter(|it| scalar.holds(it.0) && scalar.holds(it.1)),
        _ => None,
    };
    Some(narrower.unwrap_or(scalar.range()))
}
