//! The values that an integer term can take, by interval arithmetic.

use base::Name;

use super::{Math, Term, TermKind};
use crate::kernel::{BinaryOp, Scalar, UnaryOp};

/// The least and the greatest value.
pub type Interval = (i128, i128);

/// What is known of variables beyond their types.
pub type Known<'a> = &'a dyn Fn(&Name) -> Option<Interval>;

impl Term {
    /// Holds every value of the term, or of its lanes. `None` unless it is an integer or a bool.
    pub fn range(&self, known: Known) -> Option<Interval> {
        let own = self.type_range()?;
        Some(self.exact_range(known).filter(|exact| holds(own, *exact)).unwrap_or(own))
    }

    /// Whether the result of this one operation may lie outside its type.
    pub fn may_overflow(&self, known: Known) -> bool {
        self.type_range().is_some_and(|own| !self.exact_range(known).is_some_and(|exact| holds(own, exact)))
    }

    fn type_range(&self) -> Option<Interval> {
        self.dtype
            .element()
            .filter(|scalar| scalar.is_integer() || *scalar == Scalar::Bool)
            .map(Scalar::range)
    }

    /// The range before the result is wrapped.
    fn exact_range(&self, known: Known) -> Option<Interval> {
        match self.kind() {
            TermKind::Int(value) => Some((*value, *value)),
            TermKind::Var(name) => known(name),
            TermKind::Cast(operand) => operand.range(known),
            TermKind::Unary(UnaryOp::Neg, operand) => operand.range(known).map(|(low, high)| (-high, -low)),
            TermKind::If { then, otherwise, .. } => {
                let (a, b) = (then.range(known)?, otherwise.range(known)?);
                Some((a.0.min(b.0), a.1.max(b.1)))
            }
            TermKind::Binary(op, left, right) => {
                of_operator(*op, left.range(known)?, right.range(known)?, 8 * left.dtype.element()?.bytes())
            }
            TermKind::Math(function, args) => {
                of_function(*function, &args.iter().map(|arg| arg.range(known)).collect::<Option<Vec<_>>>()?)
            }
            _ => None,
        }
    }
}

fn holds(outer: Interval, inner: Interval) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

fn of_operator(op: BinaryOp, a: Interval, b: Interval, bits: usize) -> Option<Interval> {
    let is_count = b.0 >= 0 && b.1 < bits as i128;
    match op {
        BinaryOp::Add => at_corners(a, b, i128::checked_add),
        BinaryOp::Sub => at_corners(a, b, i128::checked_sub),
        BinaryOp::Mul => at_corners(a, b, i128::checked_mul),
        BinaryOp::FloorDiv if b.0 > 0 => at_corners(a, b, i128::checked_div_euclid),
        BinaryOp::Mod if b.0 >= 0 => Some((0, (b.1 - 1).max(0))),
        BinaryOp::Shl if is_count => at_corners(a, b, |value, count| value.checked_mul(1 << count)),
        BinaryOp::Shr if is_count => at_corners(a, b, |value, count| Some(value >> count)),
        BinaryOp::BitAnd => [a, b].into_iter().filter(|side| side.0 >= 0).map(|side| (0, side.1)).min(),
        BinaryOp::Pow if b.0 == b.1 => {
            let most = a.1.max(-a.0).checked_pow(u32::try_from(b.0).ok()?)?;
            Some((if a.0 >= 0 || b.0 % 2 == 0 { 0 } else { -most }, most))
        }
        _ => None,
    }
}

fn of_function(function: Math, args: &[Interval]) -> Option<Interval> {
    match (function, args) {
        (Math::Min, &[a, b]) => Some((a.0.min(b.0), a.1.min(b.1))),
        (Math::Max, &[a, b]) => Some((a.0.max(b.0), a.1.max(b.1))),
        (Math::Clamp, &[a, low, high]) => Some((a.0.max(low.0).min(high.0), a.1.max(low.1).min(high.1))),
        (Math::Abs, &[a]) => Some((0, a.1.max(-a.0))),
        (Math::Quotient, &[a, b]) if b.0 > 0 => at_corners(a, b, i128::checked_div),
        (Math::Remainder, &[a, b]) if b.0 > 0 => Some((a.0.clamp(1 - b.1, 0), b.1 - 1)),
        _ => None,
    }
}

/// The range of an operation that is monotone in each operand.
fn at_corners(a: Interval, b: Interval, apply: fn(i128, i128) -> Option<i128>) -> Option<Interval> {
    let corners = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
    corners.into_iter().min().zip(corners.into_iter().max())
}
