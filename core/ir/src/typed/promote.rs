//! The type in which two operands meet, and the conversions that take them there.

use base::{Diagnostic, Result};

use super::{Term, TermKind};
use crate::kernel::NumberClass::{Complex, Float, Signed, Truth, Unsigned};
use crate::kernel::{BinaryOp, Dtype, Precision, Scalar, UnaryOp};

/// A term, and how freely its type may follow what stands beside it.
#[derive(Clone, Debug)]
pub struct Operand {
    pub term: Term,
    pub freedom: Freedom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    Fixed,
    /// Its value is an integer literal's. If it is `natural`, that is, not negative, it may become unsigned.
    Integer {
        natural: bool,
    },
    /// It is made of literals and integers, and is held in double precision until it meets a float.
    /// If it meets none, it stays so only if it is `wide`.
    Real {
        wide: bool,
    },
}

impl Freedom {
    pub const NATURAL: Freedom = Freedom::Integer { natural: true };
}

impl Scalar {
    /// numpy's promotion, except that int32 with float32 is float32, as in loopy.
    pub fn promote(self, other: Scalar) -> Scalar {
        let (low, high) = (self.min(other), self.max(other));
        match (low.class(), high.class()) {
            _ if high.is_half() && (low == high || low.bytes() == 1) => high,
            (_, Float(_) | Complex(_)) => {
                let needs_double = |scalar: Scalar| scalar.real().bytes() == 8 || scalar == Scalar::U32;
                high.with_precision(needs_double(low) || needs_double(high))
            }
            (Signed, Unsigned) => {
                Scalar::of(Signed, 2 * high.bytes()).map_or(Scalar::F64, |wider| wider.max(low))
            }
            (_, Truth | Signed | Unsigned) => high,
        }
    }

    /// The float of this precision, or the complex type if this is one.
    pub fn with_precision(self, double: bool) -> Scalar {
        match (self.is_complex(), double) {
            (false, false) => Scalar::F32,
            (false, true) => Scalar::F64,
            (true, false) => Scalar::C64,
            (true, true) => Scalar::C128,
        }
    }

    /// The type in which arithmetic on this one is done.
    pub fn widened(self) -> Scalar {
        match self.class() {
            _ if self.bytes() >= 4 => self,
            Truth | Signed | Unsigned => Scalar::I32,
            Float(_) | Complex(_) => self.with_precision(false),
        }
    }

    /// Whether arithmetic on it is in single precision.
    pub(super) fn is_single(self) -> bool {
        self.real().widened() == Scalar::F32
    }
}

impl Dtype {
    /// A scalar, or a vector of as many lanes as this type has.
    pub fn with_element(&self, scalar: Scalar) -> Dtype {
        match self {
            Dtype::Vector(_, lanes) => Dtype::Vector(scalar, *lanes),
            _ => scalar.into(),
        }
    }
}

impl From<Term> for Operand {
    fn from(term: Term) -> Self {
        Self { term, freedom: Freedom::Fixed }
    }
}

impl Operand {
    /// The type of its value or of its lanes.
    pub fn element(&self) -> Result<Scalar> {
        self.term.dtype.element().ok_or_else(|| {
            let message = format!("this is a `{}` struct, where a number is needed", self.term.dtype);
            Diagnostic::error(self.term.span, message).hint("choose a field, as in `a[i].x`")
        })
    }

    pub fn literal(&self) -> Option<i128> {
        match (self.freedom, self.term.kind()) {
            (Freedom::Integer { .. }, TermKind::Int(value)) => Some(*value),
            _ => None,
        }
    }

    pub fn is_free_real(&self) -> bool {
        matches!(self.freedom, Freedom::Real { .. })
    }

    /// The term, when no float stands beside it.
    pub fn settled(&self) -> Term {
        if self.freedom == (Freedom::Real { wide: false }) {
            in_single(&self.term)
        } else {
            self.term.clone()
        }
    }

    /// The type that it brings to a meeting with an operand of type `other`.
    fn element_beside(&self, other: Scalar) -> Result<Scalar> {
        let own = self.element()?;
        let fits = self.literal().map_or(own == Scalar::I32, |value| other.holds(value));
        Ok(match self.freedom {
            Freedom::Integer { natural: true } if matches!(other, Scalar::U32 | Scalar::U64) && fits => other,
            Freedom::Integer { .. } if other.real().is_float() => other,
            Freedom::Real { .. } if other.is_single() => own.with_precision(false),
            _ => own,
        })
    }

    /// The term as a value of type `dtype`, as an assignment converts it.
    pub fn convert(&self, dtype: &Dtype) -> Result<Term> {
        let (from, span) = (&self.term.dtype, self.term.span);
        if from == dtype {
            return Ok(self.term.clone());
        }
        let refusal = || Diagnostic::error(span, format!("a value of type {from} cannot become {dtype}"));
        let (Some(source), Some(to)) = (from.element(), dtype.element()) else { return Err(refusal()) };
        if source.is_complex() && !to.is_complex() && to != Scalar::Bool {
            return Err(refusal().hint("take `real(…)`, `imag(…)` or `abs(…)` of it"));
        }
        match (from, dtype) {
            (Dtype::Scalar(_), Dtype::Vector(..)) => {
                return Ok(Term::new(TermKind::Vector(vec![self.convert(&to.into())?]), dtype.clone(), span));
            }
            _ if from.with_element(to) != *dtype => return Err(refusal().hint("choose a lane, as in `v.x`")),
            _ => {}
        }
        let term = match to.class() {
            Float(Precision::Single) | Complex(Precision::Single) if self.is_free_real() => {
                in_single(&self.term)
            }
            // A literal is rounded once, as numpy rounds it.
            Float(_) if to.is_half() && self.is_free_real() && self.term.as_number().is_none() => {
                in_single(&self.term)
            }
            // Only literals are combined in double precision before it is known whether they are wanted in
            // single.
            Float(Precision::Double) if self.freedom == Freedom::Fixed && self.term.as_int().is_some() => {
                return Ok(Term::new(TermKind::Cast(self.term.clone()), dtype.clone(), span));
            }
            Float(_) | Complex(_) => self.term.clone(),
            Signed | Unsigned if to.bytes() == 4 && !needs_64_bits(&self.term) => low_bits(&self.term, dtype),
            Truth | Signed | Unsigned => self.settled(),
        };
        Ok(term.cast(dtype))
    }
}

/// The type that holds all the operands, and the freedom that is left to a result of that type.
pub fn common(operands: &[&Operand]) -> Result<(Dtype, Freedom)> {
    let mut joined = Operand::clone(operands[0]);
    for next in &operands[1..] {
        let (dtype, freedom) = meet(&joined, next)?;
        let term = Term::new(TermKind::Vector(Vec::new()), dtype, joined.term.span.join(next.term.span));
        joined = Operand { term, freedom };
    }
    Ok((joined.term.dtype, joined.freedom))
}

fn meet(a: &Operand, b: &Operand) -> Result<(Dtype, Freedom)> {
    let (left, right) = (&a.term.dtype, &b.term.dtype);
    if left == right && left.element().is_none() {
        return Ok((left.clone(), Freedom::Fixed));
    }
    let (x, y) = (a.element()?, b.element()?);
    let scalar = a.element_beside(y)?.promote(b.element_beside(x)?);
    let shape = if left.as_scalar().is_some() { right } else { left };
    let is_vector = shape.as_scalar().is_none();
    if is_vector && (scalar.is_complex() || right.as_scalar().is_none() && left.with_element(y) != *right) {
        let span = a.term.span.join(b.term.span);
        return Err(Diagnostic::error(
            span,
            format!("values of types {left} and {right} cannot be combined"),
        ));
    }
    let wide_beside =
        |scalar: Scalar| (!scalar.real().is_float()).then(|| scalar.promote(Scalar::F32) == Scalar::F64);
    let freedom = match (a.freedom, b.freedom) {
        _ if is_vector => None,
        (Freedom::Integer { natural: p }, Freedom::Integer { natural: q }) => {
            Some(Freedom::Integer { natural: p && q })
        }
        (Freedom::Real { wide: p }, Freedom::Real { wide: q }) => Some(Freedom::Real { wide: p || q }),
        (Freedom::Real { wide }, _) => wide_beside(y).map(|other| Freedom::Real { wide: wide || other }),
        (_, Freedom::Real { wide }) => wide_beside(x).map(|other| Freedom::Real { wide: wide || other }),
        _ => None,
    };
    Ok((shape.with_element(scalar), freedom.unwrap_or(Freedom::Fixed)))
}

/// A term of literals and integers, computed in single precision.
fn in_single(term: &Term) -> Term {
    let Some(scalar) = term.dtype.element().filter(|scalar| scalar.real() == Scalar::F64) else {
        return term.clone();
    };
    let single = scalar.with_precision(false);
    match term.as_number() {
        Some(value) => Term::number(value, single, term.span),
        None => {
            Term::new(term.map(&mut in_single).kind().clone(), term.dtype.with_element(single), term.span)
        }
    }
}

/// Whether the low bits of a term's value follow from those of its operands.
fn is_modular(term: &Term) -> bool {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Mul, Sub};
    matches!(term.dtype, Dtype::Scalar(Scalar::I64 | Scalar::U64))
        && matches!(
            term.kind(),
            TermKind::Binary(Add | Sub | Mul | BitAnd | BitOr | BitXor, ..)
                | TermKind::Unary(UnaryOp::Neg | UnaryOp::BitNot, _)
        )
}

/// False if a term has 64 bits only because signed and unsigned operands met in it.
fn needs_64_bits(term: &Term) -> bool {
    match term.kind() {
        _ if !term.dtype.element().is_some_and(Scalar::is_integer) => true,
        TermKind::Int(_) => false,
        TermKind::Cast(inner) => {
            !inner.dtype.element().is_some_and(|from| from.is_integer() && from.bytes() < 8)
        }
        _ => !is_modular(term) || term.children().into_iter().any(needs_64_bits),
    }
}

/// An integer term as an int32. One with a 64-bit operand is converted last, so that a run can tell whether it fits.
pub fn as_index(term: &Term) -> Term {
    let is_wide = |part: &Term| match part.kind() {
        TermKind::Int(value) => part.dtype.bytes() == 8 && !Scalar::I32.holds(*value),
        kind => part.dtype.bytes() == 8 && matches!(kind, TermKind::Load(_)),
    };
    if term.any(&is_wide) { term.cast(&Dtype::I32) } else { low_bits(term, &Dtype::I32) }
}

/// An integer term cut to a 32-bit type, with the conversions moved down to its operands.
pub fn low_bits(term: &Term, dtype: &Dtype) -> Term {
    if !is_modular(term) {
        return term.cast(dtype);
    }
    Term::new(term.map(&mut |operand| low_bits(operand, dtype)).kind().clone(), dtype.clone(), term.span)
}
