//! The values of expressions, and Fortran's conversions.
//!
//! An array is the expression of one element, in which [`position`]s stand for where that element is. So elemental
//! operations, sections and transposes cost nothing until an assignment puts loops around them.

use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use crate::import::builder::SymbolId;
use crate::import::words::refuse;

/// Fortran has no unsigned integers, so this type can mean one character.
pub const CHARACTER: Scalar = Scalar::U8;

#[derive(Clone)]
pub struct Value {
    /// It has the type `dtype` in the script, unless it is a literal.
    pub expr: Expr,
    pub dtype: Scalar,
    /// The same as a function of counters and sizes, if it is one.
    pub index: Option<Expr>,
    pub axes: Vec<Axis>,
    /// The variable that it is part of, until it is read. Of `expr`, only the subscripts then count.
    pub place: Option<SymbolId>,
}

#[derive(Clone)]
pub struct Axis {
    pub lower: Expr,
    /// It may be negative, for no elements. The last axis of `a(n, *)` has none.
    pub extent: Option<Expr>,
}

/// Counts from 0 along an axis.
pub fn position(axis: usize) -> Expr {
    Expr::var(Name::new(format!("#{axis}")))
}

fn axis_of(name: &Name) -> Option<usize> {
    name.strip_prefix('#')?.parse().ok()
}

pub fn has_positions(expr: &Expr) -> bool {
    expr.any(&|part| part.as_var().and_then(axis_of).is_some())
}

/// `expr` with these in place of its positions. Those that are left over become 0.
pub fn moved(expr: &Expr, positions: &[Expr]) -> Expr {
    expr.rewrite(&mut |node| match node.kind() {
        ExprKind::Var(name) => Some(positions.get(axis_of(name)?).cloned().unwrap_or_else(|| Expr::int(0))),
        ExprKind::Index { array, indices, .. } => {
            Some(Expr::element(*array, indices.iter().map(Expr::simplified).collect()))
        }
        _ => None,
    })
}

/// A sum of integers, as plain as it can be.
pub fn plus(left: &Expr, right: &Expr) -> Expr {
    let sum = left.clone() + right.clone();
    match (left.kind(), right.as_int()) {
        _ if sum.to_aff().is_some() => sum.simplified(),
        (ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), rest, last), Some(_))
            if last.as_int().is_some() =>
        {
            plus(rest, &Expr::binary(*op, right.clone(), last.clone()).simplified())
        }
        (_, Some(0)) => left.clone(),
        (_, Some(negative @ ..0)) => left.clone() - Expr::int(negative.unsigned_abs()),
        _ if left.as_int().is_some() => plus(right, left),
        _ => sum,
    }
}

pub fn minus(left: &Expr, right: &Expr) -> Expr {
    match right.as_int() {
        Some(constant) => plus(left, &Expr::int(-i128::from(constant))),
        None => (left.clone() - right.clone()).simplified(),
    }
}

pub fn times(left: &Expr, right: &Expr) -> Expr {
    match (left.as_int(), right.as_int()) {
        (Some(1), _) => right.clone(),
        (_, Some(1)) => left.clone(),
        _ => (left.clone() * right.clone()).simplified(),
    }
}

/// `left - right`, if that is a constant.
pub fn difference(left: &Expr, right: &Expr) -> Option<i64> {
    if left == right { Some(0) } else { minus(left, right).as_int() }
}

/// A name or a number, which is the same in 32 bits as in 64.
pub fn is_leaf(index: &Expr) -> bool {
    index.as_var().is_some() || index.as_int().is_some()
}

pub fn cast(to: Scalar, expr: Expr) -> Expr {
    Expr::call(to.name(), vec![expr])
}

impl Axis {
    pub fn of(extent: Expr) -> Self {
        Self { lower: Expr::int(1), extent: Some(extent) }
    }

    pub fn length(&self, span: Span) -> Result<Expr> {
        self.extent
            .clone()
            .map_or_else(|| refuse(span, "the last extent of this array is `*`, so give a range"), Ok)
    }
}

impl Value {
    pub fn data(expr: Expr, dtype: Scalar) -> Self {
        Self { expr, dtype, index: None, axes: Vec::new(), place: None }
    }

    /// An integer or a truth value whose `index` may be known.
    pub fn known(expr: Expr, dtype: Scalar, index: Option<Expr>) -> Self {
        let index = index.map(|index| index.simplified());
        if let Some(constant) = index.as_ref().and_then(Expr::as_int).filter(|_| dtype != Scalar::Bool) {
            return Self::whole(dtype.wrap(constant), dtype);
        }
        // Sums and products wrap alike in 32 bits and in 64, but no other operation does.
        let is_large = |part: &Expr| match part.kind() {
            ExprKind::Int(value) => !Scalar::I32.holds(*value),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) | ExprKind::Unary(..) => {
                false
            }
            _ => dtype == Scalar::I64 && !part.children().into_iter().all(is_leaf),
        };
        let index =
            index.filter(|index| (dtype.bytes() >= 4 || dtype == Scalar::Bool) && !index.any(&is_large));
        let expr = index.clone().filter(|_| dtype != Scalar::I64).unwrap_or(expr);
        Self { index, ..Self::data(expr, dtype) }
    }

    pub fn of_index(index: Expr) -> Self {
        Self::known(index.clone(), Scalar::I32, Some(index))
    }

    pub fn whole(value: i64, dtype: Scalar) -> Self {
        let index = Scalar::I32.holds(value.into()).then(|| Expr::int(value));
        Self { index, ..Self::data(Expr::int(value), dtype) }
    }

    pub fn truth(value: bool) -> Self {
        let literal = Expr::from(ExprKind::Bool(value));
        Self { index: Some(literal.clone()), ..Self::data(literal, Scalar::Bool) }
    }

    /// `value` must be finite in that type.
    pub fn real(value: f64, dtype: Scalar) -> Self {
        let (exact, single) = (dtype.round(value), dtype == Scalar::F32);
        // The script rounds the shortest decimal that names a float to that float again.
        let short =
            (exact as f32).to_string().parse().ok().filter(|short| single && dtype.round(*short) == exact);
        Self::data(ExprKind::Real { value: short.unwrap_or(exact), single }.into(), dtype)
    }

    pub fn complex(real: &Value, imaginary: &Value, dtype: Scalar) -> Self {
        let [real, imaginary] = [real, imaginary].map(|part| part.to(dtype.real()));
        let imaginary = match imaginary.as_real() {
            Some(literal) => ExprKind::Imaginary(literal).into(),
            None => imaginary.expr * ExprKind::Imaginary(1.0).into(),
        };
        Self::data(cast(dtype, real.expr + imaginary), dtype)
    }

    pub fn with_axes(self, axes: Vec<Axis>) -> Self {
        Self { axes, ..self }
    }

    /// The element at these positions. They may hold positions themselves.
    pub fn at(&self, positions: &[Expr]) -> Self {
        Self { expr: moved(&self.expr, positions), axes: Vec::new(), ..self.clone() }
    }

    /// Those of its element in its variable.
    pub fn subscripts(&self) -> &[Expr] {
        self.expr.as_element().map_or(&[], |(_, subscripts)| subscripts)
    }

    pub fn is_integer(&self) -> bool {
        self.dtype.is_signed()
    }

    pub fn is_number(&self) -> bool {
        !matches!(self.dtype, Scalar::Bool | CHARACTER)
    }

    pub fn as_truth(&self) -> Option<bool> {
        if let ExprKind::Bool(truth) = self.expr.kind() { Some(*truth) } else { None }
    }

    pub fn as_real(&self) -> Option<f64> {
        if let ExprKind::Real { value, .. } = self.expr.kind() {
            Some(self.dtype.round(*value))
        } else {
            None
        }
    }

    pub fn is_literal(&self) -> bool {
        self.expr.as_int().is_some() || self.as_real().is_some() || self.as_truth().is_some()
    }

    /// Whether the script gives it the type of what stands beside it.
    pub fn is_free(&self) -> bool {
        self.is_literal() && !matches!(self.dtype, Scalar::F32 | Scalar::I32 | Scalar::Bool)
    }

    /// It has its type in the script, whatever stands beside it.
    pub fn fixed(&self) -> Expr {
        if self.is_free() { cast(self.dtype, self.expr.clone()) } else { self.expr.clone() }
    }

    /// As an assignment converts it.
    pub fn to(&self, dtype: Scalar) -> Self {
        let literal = self.as_real().or(self.expr.as_int().map(|it| dtype.round_integer(it.into())));
        let converted = match (self.expr.as_int(), literal) {
            _ if self.dtype == dtype => return self.clone(),
            _ if self.dtype.is_complex() && !dtype.is_complex() => {
                Self::data(Expr::call("real", vec![self.expr.clone()]), self.dtype.real()).to(dtype)
            }
            (Some(whole), _) if dtype.is_integer() => Self::whole(dtype.wrap(whole), dtype),
            (_, Some(real)) if dtype.is_float() && dtype.round(real).is_finite() => Self::real(real, dtype),
            (_, Some(real)) if dtype.is_integer() && dtype.holds(real as i128) => {
                Self::whole(real as i64, dtype)
            }
            // The script would divide two converted integers exactly, and not as reals.
            _ if dtype.is_signed() && matches!(self.expr.kind(), ExprKind::Binary(BinaryOp::Div, ..)) => {
                Self::data(cast(dtype, Expr::call("trunc", vec![self.expr.clone()])), dtype)
            }
            _ if dtype.is_signed() => Self::known(cast(dtype, self.fixed()), dtype, self.index.clone()),
            _ => Self::data(cast(dtype, self.fixed()), dtype),
        };
        converted.with_axes(self.axes.clone())
    }

    /// The type in which Fortran combines two numbers, and each as an operand that makes the script do so too.
    pub fn meet(&self, other: &Value) -> (Scalar, Expr, Expr) {
        let dtype = match (self.is_integer(), other.is_integer()) {
            (true, false) => other.dtype,
            (false, true) => self.dtype,
            _ => self.dtype.promote(other.dtype),
        };
        let is_anchor = |value: &Value| value.dtype == dtype && !value.is_free();
        let operand = |value: &Value, beside: &Value| match value.dtype {
            Scalar::I32 | Scalar::F32 | Scalar::F64
                if is_anchor(beside) && dtype != Scalar::I64 && value.as_real().is_none() =>
            {
                value.expr.clone()
            }
            _ => value.to(dtype).expr,
        };
        let (left, right) = (operand(self, other), operand(other, self));
        let are_free = self.to(dtype).is_free() && other.to(dtype).is_free();
        (dtype, if are_free { cast(dtype, left) } else { left }, right)
    }
}

/// The axes of an elemental operation on these values.
pub fn conforming(values: &[&Value], span: Span) -> Result<Vec<Axis>> {
    let mut arrays = values.iter().map(|value| &value.axes).filter(|axes| !axes.is_empty());
    let Some(first) = arrays.next() else { return Ok(Vec::new()) };
    let extents = first.iter().map(|axis| axis.length(span)).collect::<Result<Vec<_>>>()?;
    for other in arrays {
        let mut differs = other.len() != first.len();
        for (axis, extent) in other.iter().zip(&extents) {
            let is_empty = extent.as_int().is_some_and(|it| it <= 0);
            differs |= difference(&axis.length(span)?, extent).is_some_and(|it| it != 0 && !is_empty);
        }
        if differs {
            return refuse(span, "the arrays here have different shapes");
        }
    }
    Ok(extents.into_iter().map(Axis::of).collect())
}
