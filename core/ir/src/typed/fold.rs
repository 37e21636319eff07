//! Building terms with operations on constants worked out, since targets reject or warn about a
//! constant that overflows or divides by zero.

use base::Span;

use super::{Complex, Math, Term, TermKind};
use crate::kernel::{BinaryOp, Dtype, Scalar, UnaryOp};

impl Dtype {
    /// A 16-bit float is widened only to float32, and rounded only from a wider float. Any other conversion of one
    /// goes by way of float32.
    pub fn converts_directly(&self, to: &Dtype) -> bool {
        match (self.element(), to.element()) {
            (Some(from), Some(to)) if from.is_half() => to == from || to == Scalar::F32,
            (Some(from), Some(to)) if to.is_half() => from.is_float(),
            _ => true,
        }
    }
}

impl Term {
    /// The node, or the simpler term that it comes to. Its children are folded already.
    pub fn folded(kind: TermKind, dtype: Dtype, span: Span) -> Term {
        let term = Term::new(kind, dtype, span);
        term.simpler().unwrap_or(term)
    }

    /// The simpler term that this one comes to, if there is one. Its children are folded already.
    pub fn simpler(&self) -> Option<Term> {
        self.constant_value().or_else(|| self.shortcut())
    }

    /// This term converted to another type.
    pub fn cast(&self, dtype: &Dtype) -> Term {
        if self.dtype == *dtype {
            return self.clone();
        }
        let operand = if self.dtype.converts_directly(dtype) { self.clone() } else { self.cast(&Dtype::F32) };
        Term::folded(TermKind::Cast(operand), dtype.clone(), self.span)
    }

    /// A whole number as a constant of any scalar type, wrapped or rounded to fit.
    pub fn whole(value: i128, scalar: Scalar, span: Span) -> Term {
        let kind = match scalar {
            _ if scalar.is_complex() => TermKind::Complex(scalar.round_integer(value), 0.0),
            _ if scalar.is_float() => TermKind::Float(scalar.round_integer(value)),
            _ => TermKind::Int(scalar.exact(scalar.wrap(value as i64))),
        };
        Term::new(kind, scalar.into(), span)
    }

    /// A number as a constant of any scalar type. An integer type takes the nearest value towards zero.
    pub fn number(value: Complex, scalar: Scalar, span: Span) -> Term {
        let (least, greatest) = scalar.range();
        let kind = match scalar {
            Scalar::Bool => TermKind::Int(i128::from(value != Complex::default())),
            _ if scalar.is_complex() => TermKind::Complex(scalar.round(value.re), scalar.round(value.im)),
            _ if scalar.is_float() => TermKind::Float(scalar.round(value.re)),
            _ => TermKind::Int((value.re as i128).clamp(least, greatest)),
        };
        Term::new(kind, scalar.into(), span)
    }

    pub fn as_number(&self) -> Option<Complex> {
        match *self.kind() {
            TermKind::Int(value) => Some(Complex::new(value as f64, 0.0)),
            TermKind::Float(value) => Some(Complex::new(value, 0.0)),
            TermKind::Complex(re, im) => Some(Complex::new(re, im)),
            _ => None,
        }
    }

    /// The value of an operation whose operands are all scalar constants.
    fn constant_value(&self) -> Option<Term> {
        let scalar = self.dtype.as_scalar()?;
        let operands = self.children();
        let operand_type = operands.first()?.dtype.as_scalar()?;
        let (mut held, mut numbers) = ([0; 3], [Complex::default(); 3]);
        for (at, operand) in operands.iter().enumerate().take(3) {
            numbers[at] = operand.as_number()?;
            if let TermKind::Int(value) = operand.kind() {
                held[at] = *value as i64;
            }
        }
        if !operand_type.real().is_float() {
            let value = match self.kind() {
                TermKind::Cast(_) => operand_type.exact(held[0]),
                TermKind::Unary(UnaryOp::Neg, _) => -i128::from(held[0]),
                TermKind::Unary(UnaryOp::Not, _) => i128::from(held[0] == 0),
                TermKind::Unary(UnaryOp::BitNot, _) => i128::from(!held[0]),
                TermKind::Binary(op, ..) => op.wrapping(operand_type, held[0], held[1]).into(),
                TermKind::Math(function, _) => function.on_integers(scalar, held).into(),
                _ => return None,
            };
            return Some(Term::whole(value, scalar, self.span));
        }
        let [a, b, _] = numbers;
        let real = |value: f64| Complex::new(value, 0.0);
        let value = match self.kind() {
            TermKind::Cast(_) => a,
            TermKind::Unary(..) => -a,
            TermKind::Binary(op, ..) if op.is_comparison() => {
                real(op.holds(a.re.partial_cmp(&b.re).filter(|_| a.im == b.im)).into())
            }
            TermKind::Binary(op, ..) if scalar.is_complex() => a.binary(*op, b),
            TermKind::Binary(op, ..) => real(op.on_floats(a.re, b.re)),
            TermKind::Math(function, _) if operand_type.is_complex() => a.apply(*function),
            TermKind::Math(function, _) => real(function.on_floats(numbers.map(|number| number.re))),
            _ => return None,
        };
        Some(Term::number(value, scalar, self.span))
    }

    /// What an operation comes to when some of its operands are constants.
    fn shortcut(&self) -> Option<Term> {
        let node = |kind| Term::folded(kind, self.dtype.clone(), self.span);
        match self.kind() {
            TermKind::If { condition, then, otherwise } => {
                Some(if condition.as_int()? != 0 { then } else { otherwise }.clone())
            }
            TermKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (constant, other) = if left.as_int().is_some() { (left, right) } else { (right, left) };
                let decides = (constant.as_int()? != 0) == (*op == BinaryOp::Or);
                Some(if decides { constant } else { other }.clone())
            }
            TermKind::Binary(BinaryOp::FloorDiv | BinaryOp::Mod, _, divisor) => {
                (divisor.as_int()? == 0).then(|| divisor.clone())
            }
            TermKind::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr), value, count) => {
                let width = 8 * self.dtype.element()?.bytes() as i64;
                let excessive = count.as_int().filter(|&count| count >= width)?;
                let count = Term::whole((excessive % width).into(), Scalar::U32, count.span);
                Some(node(TermKind::Binary(*op, value.clone(), count)))
            }
            // WGSL rejects constant limits that cross, and the upper one wins anyway.
            TermKind::Math(Math::Clamp, args) => {
                (args[1].as_number()?.re > args[2].as_number()?.re).then(|| args[2].clone())
            }
            TermKind::Field(vector, lane) => match vector.kind() {
                TermKind::Vector(lanes) => lanes.get(*lane).or(lanes.first()).cloned(),
                _ => None,
            },
            TermKind::Cast(operand) => self.shorter_cast(operand),
            _ => None,
        }
    }

    fn shorter_cast(&self, operand: &Term) -> Option<Term> {
        let to = self.dtype.element()?;
        let node = |kind| Term::new(kind, self.dtype.clone(), self.span);
        match operand.kind() {
            TermKind::Vector(lanes) => {
                Some(node(TermKind::Vector(lanes.iter().map(|lane| lane.cast(&to.into())).collect())))
            }
            TermKind::If { condition, then, otherwise } => {
                then.as_number().and(otherwise.as_number())?;
                let (then, otherwise) = (then.cast(&self.dtype), otherwise.cast(&self.dtype));
                Some(node(TermKind::If { condition: condition.clone(), then, otherwise }))
            }
            // A conversion that keeps every value can be left out.
            TermKind::Cast(inner) => {
                let (from, through) = (inner.dtype.element()?, operand.dtype.element()?);
                let (least, greatest) = from.range();
                let keeps = from.is_integer() && through.is_integer();
                (keeps && through.holds(least) && through.holds(greatest)).then(|| inner.cast(&self.dtype))
            }
            _ => None,
        }
    }
}
