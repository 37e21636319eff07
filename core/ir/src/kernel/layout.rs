//! Where an array's elements lie in memory.

use base::Name;
use base::sorting::Sorting;

use super::{BinaryOp, Expr, ExprKind, Layout, UnaryOp, Variable};

/// Strides and size in elements of the variable's type. The lanes of a vec axis count one each.
#[derive(Clone, Debug)]
pub struct Strides {
    pub strides: Vec<Expr>,
    /// How many elements the buffer needs, the offset included, provided that no axis is empty.
    pub size: Expr,
}

fn times(a: Expr, b: Expr) -> Expr {
    match (a.as_int(), b.as_int()) {
        (Some(1), _) => b,
        (_, Some(1)) => a,
        (Some(_), Some(_)) => (a * b).simplified(),
        (_, Some(_)) => b * a,
        _ => a * b,
    }
}

impl Variable {
    /// `None` if the length of an axis is unknown. Axes tagged sep lie outermost.
    pub fn strides(&self) -> Option<Strides> {
        let lengths: Vec<Expr> = self.axes.iter().map(|axis| axis.length.clone()).collect::<Option<_>>()?;
        let vector = self.axes.iter().position(|axis| axis.layout == Layout::Vec);
        let lanes = vector.and_then(|axis| u8::try_from(lengths[axis].as_int()?).ok());
        let unit = Expr::int(u32::from(lanes.unwrap_or(1)).next_power_of_two());

        let mut order: Vec<usize> = (0..lengths.len()).collect();
        order.order_by_key(|&axis| match self.axes[axis].layout {
            Layout::Vec => (0, 0),
            Layout::Nested { level, .. } => (1, i64::from(level)),
            Layout::Stride(_) => (2, 0),
            Layout::Sep => (3, -(axis as i64)),
        });
        let mut strides = vec![Expr::int(1); lengths.len()];
        let mut size = Expr::int(1);
        for axis in order {
            let length = lengths[axis].clone();
            match &self.axes[axis].layout {
                Layout::Vec => {}
                Layout::Stride(stride) => {
                    strides[axis] = times(stride.clone(), unit.clone());
                    size = (size + times(stride.clone(), length - Expr::int(1))).simplified();
                }
                layout => {
                    if let Layout::Nested { pad_to: pad @ 2.., .. } = *layout {
                        let blocks =
                            Expr::binary(BinaryOp::FloorDiv, size + Expr::int(pad - 1), Expr::int(pad));
                        size = (Expr::int(pad) * blocks).simplified();
                    }
                    strides[axis] = times(size.clone(), unit.clone());
                    size = times(size, length);
                }
            }
        }
        let size = self.offset.iter().fold(times(size, unit), |size, offset| size + offset.clone());
        Some(Strides { strides, size })
    }

    /// Where an element lies in its memory. `None` if the length of an axis is unknown.
    pub fn offset_of(&self, indices: &[Expr]) -> Option<Expr> {
        let steps =
            self.strides()?.strides.into_iter().zip(indices).map(|(stride, index)| stride * index.clone());
        Some(steps.chain(self.offset.clone()).fold(Expr::int(0), |sum, step| sum + step).simplified())
    }

    /// Its shape, if every length is a constant.
    pub fn constant_shape(&self) -> Option<Vec<i64>> {
        self.axes.iter().map(|axis| axis.length.as_ref()?.eval(&|_| None)).collect()
    }
}

impl Expr {
    /// The value of a length, stride or other integer formula. `None` if it is no such formula, a name
    /// has no value, or the arithmetic overflows.
    pub fn eval(&self, value: &dyn Fn(&Name) -> Option<i64>) -> Option<i64> {
        match self.kind() {
            ExprKind::Int(_) => self.as_int(),
            ExprKind::Var(name) => value(name),
            ExprKind::Unary(UnaryOp::Neg, operand) => operand.eval(value)?.checked_neg(),
            ExprKind::If { condition, then, otherwise } => {
                if condition.eval(value)? != 0 { then } else { otherwise }.eval(value)
            }
            ExprKind::Call { function, args, .. } => match (function.as_str(), args.as_slice()) {
                ("minimum" | "min", [a, b]) => Some(a.eval(value)?.min(b.eval(value)?)),
                ("maximum" | "max", [a, b]) => Some(a.eval(value)?.max(b.eval(value)?)),
                _ => None,
            },
            ExprKind::Binary(op, left, right) => op.on_integers(left.eval(value)?, right.eval(value)?),
            _ => None,
        }
    }
}

impl BinaryOp {
    /// The exact result, with truth as 0 and 1. `None` for `/`, division by zero and overflow.
    pub fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        let floor = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
        let count = || u32::try_from(b).ok();
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::Div => None,
            Self::FloorDiv => floor(),
            Self::Mod => a.checked_sub(floor()?.checked_mul(b)?),
            Self::Pow => a.checked_pow(count()?),
            Self::Shl => a.checked_mul(2i64.checked_pow(count()?)?),
            Self::Shr => a.checked_shr(count()?),
            Self::BitAnd => Some(a & b),
            Self::BitOr => Some(a | b),
            Self::BitXor => Some(a ^ b),
            Self::And => Some((a != 0 && b != 0).into()),
            Self::Or => Some((a != 0 || b != 0).into()),
            Self::Eq => Some((a == b).into()),
            Self::Ne => Some((a != b).into()),
            Self::Lt => Some((a < b).into()),
            Self::Le => Some((a <= b).into()),
            Self::Gt => Some((a > b).into()),
            Self::Ge => Some((a >= b).into()),
        }
    }
}
