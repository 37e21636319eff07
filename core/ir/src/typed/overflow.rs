//! Signed overflow. In a value it wraps, and in a subscript it is a fault.

use super::{Complex, Math, Term, TermKind};
use crate::kernel::{BinaryOp, Dtype, Scalar, UnaryOp};

pub const OVERFLOW_HINT: &str =
    "an index must fit an int32; to make a hash wrap, compute it in uint32 or mask it with `&`";

impl Term {
    /// Whether this is a signed sum, product or whole power, whose bits are the same in unsigned arithmetic.
    pub fn is_signed_arithmetic(&self) -> bool {
        self.dtype.element().is_some_and(Scalar::is_signed) && self.is_arithmetic()
    }

    fn is_arithmetic(&self) -> bool {
        use BinaryOp::{Add, Mul, Pow, Sub};
        match self.kind() {
            TermKind::Binary(Add | Sub | Mul, ..) | TermKind::Unary(UnaryOp::Neg, _) => true,
            TermKind::Binary(Pow, _, exponent) => exponent.as_int().is_some_and(|count| count >= 0),
            _ => false,
        }
    }

    /// Whether `test` holds for some operation in the nest of signed arithmetic that starts here.
    pub fn any_in_nest(&self, test: &dyn Fn(&Term) -> bool) -> bool {
        self.is_signed_arithmetic()
            && (test(self) || self.children().into_iter().any(|child| child.any_in_nest(test)))
    }

    /// The nest of signed arithmetic that starts here, computed in the unsigned type, where C defines overflow.
    pub fn wrapping(&self) -> Term {
        let twin = self.dtype.element().map_or(Scalar::U32, |signed| signed.widened().unsigned());
        self.in_unsigned(&self.dtype.with_element(twin)).cast(&self.dtype)
    }

    fn in_unsigned(&self, twin: &Dtype) -> Term {
        let kind = match self.kind() {
            TermKind::Cast(operand) if operand.dtype == *twin => return operand.clone(),
            _ if !self.is_signed_arithmetic() => return self.cast(twin),
            TermKind::Unary(_, operand) => {
                let zero = Term::whole(0, twin.element().unwrap_or(Scalar::U32), self.span);
                let zero = match twin {
                    Dtype::Vector(..) => Term::new(TermKind::Vector(vec![zero]), twin.clone(), self.span),
                    _ => zero,
                };
                TermKind::Binary(BinaryOp::Sub, zero, operand.in_unsigned(twin))
            }
            TermKind::Binary(BinaryOp::Pow, base, exponent) => {
                TermKind::Binary(BinaryOp::Pow, base.in_unsigned(twin), exponent.clone())
            }
            _ => self.map(&mut |operand| operand.in_unsigned(twin)).kind().clone(),
        };
        Term::new(kind, twin.clone(), self.span)
    }

    /// Undoes [`Term::wrapping`], for a target whose signed arithmetic wraps anyway.
    pub fn without_wrapping(&self) -> Option<Term> {
        let TermKind::Cast(nest) = self.kind() else { return None };
        let (signed, twin) = (self.dtype.as_scalar()?, nest.dtype.as_scalar()?);
        let is_twin = signed.is_signed() && twin.is_unsigned() && signed.bytes() == twin.bytes();
        (is_twin && nest.is_arithmetic()).then(|| nest.in_signed(&self.dtype))?
    }

    fn in_signed(&self, signed: &Dtype) -> Option<Term> {
        match self.kind() {
            TermKind::Int(_) => Some(self.cast(signed)),
            TermKind::Cast(operand) if operand.dtype.as_scalar()?.is_integer() => Some(operand.cast(signed)),
            TermKind::Binary(op, left, right) if self.is_arithmetic() => {
                let kind = TermKind::Binary(*op, left.in_signed(signed)?, right.in_signed(signed)?);
                Some(Term::new(kind, signed.clone(), self.span))
            }
            _ => None,
        }
    }

    /// Whether this part of a subscript asks for wrapping, as a hash does: it keeps only low bits, is a
    /// remainder of an array's elements, or is no signed integer. No proof rests on the exact value of any of these.
    pub fn wraps_in_index(&self) -> bool {
        match self.kind() {
            _ if !self.dtype.as_scalar().is_some_and(Scalar::is_signed) => true,
            TermKind::Binary(BinaryOp::BitAnd, ..) => true,
            TermKind::Binary(BinaryOp::Mod, dividend, divisor) => {
                dividend
                    .any(&|part| matches!(part.kind(), TermKind::Load(it) if !it.index.terms().is_empty()))
                    || divisor.as_int().is_some_and(|by| by > 0 && by.count_ones() == 1)
            }
            _ => false,
        }
    }

    /// The condition that computing one of these subscripts overflows, in arithmetic that wraps. `None` if none can.
    /// `fits` tells the operations that are known not to. Nested subscripts are left to their own accesses.
    pub fn overflow_in<'a>(
        indices: impl IntoIterator<Item = &'a Term>,
        fits: &dyn Fn(&Term) -> bool,
    ) -> Option<Term> {
        let each = indices.into_iter().filter_map(|index| index.overflow_within(true, fits));
        each.reduce(|a, b| apply(BinaryOp::Or, &a, &b))
    }

    /// `is_whole` says that only sums and products lie between here and the subscript.
    fn overflow_within(&self, is_whole: bool, fits: &dyn Fn(&Term) -> bool) -> Option<Term> {
        match self.kind() {
            TermKind::Load(_) => None,
            _ if self.wraps_in_index() => None,
            TermKind::If { condition, then, otherwise } => {
                let branches = [then, otherwise].map(|branch| branch.overflow_within(is_whole, fits));
                branches.iter().flatten().next()?;
                let [then, otherwise] =
                    branches.map(|branch| branch.unwrap_or_else(|| Term::whole(0, Scalar::Bool, self.span)));
                let kind = TermKind::If { condition: condition.clone(), then, otherwise };
                Some(Term::new(kind, Dtype::BOOL, self.span))
            }
            _ => {
                let is_nest = is_whole && self.is_signed_arithmetic();
                let inside = self.children().into_iter().filter_map(|it| it.overflow_within(is_nest, fits));
                let own = self.own_overflow(is_whole).filter(|_| !fits(self));
                inside.chain(own).reduce(|a, b| apply(BinaryOp::Or, &a, &b))
            }
        }
    }

    fn own_overflow(&self, is_whole: bool) -> Option<Term> {
        use BinaryOp::*;
        let scalar = self.dtype.as_scalar()?;
        let (least, greatest) = scalar.range();
        let number = |value| Term::whole(value, scalar, self.span);
        let is = |term: &Term, value| apply(Eq, term, &number(value));
        let is_too_large = |real: &Term, share: f64| {
            let scalar = real.dtype.as_scalar()?;
            let size = Term::new(TermKind::Math(Math::Abs, vec![real.clone()]), scalar.into(), self.span);
            let limit = Term::number(Complex::new(share * (greatest + 1) as f64, 0.0), scalar, self.span);
            let is_small = apply(Lt, &size, &limit);
            Some(Term::new(TermKind::Unary(UnaryOp::Not, is_small), Dtype::BOOL, self.span))
        };
        Some(match self.kind() {
            TermKind::Unary(UnaryOp::Neg, operand) => is(operand, least),
            TermKind::Math(Math::Abs, args) => is(&args[0], least),
            TermKind::Binary(Add, a, b) => apply(Ne, &apply(Lt, self, a), &apply(Lt, b, &number(0))),
            TermKind::Binary(Sub, a, b) => apply(Ne, &apply(Gt, self, a), &apply(Lt, b, &number(0))),
            TermKind::Binary(Mul, a, b) => {
                let (a, b) = if b.as_int().is_some() { (b, a) } else { (a, b) };
                let is_undone = apply(Ne, &apply(FloorDiv, self, a), b);
                let is_lost = apply(And, &apply(Ne, a, &number(0)), &is_undone);
                apply(Or, &is_lost, &apply(And, &is(a, -1), &is(b, least)))
            }
            TermKind::Binary(FloorDiv, a, b) => apply(And, &is(a, least), &is(b, -1)),
            TermKind::Binary(Shl, a, count) => apply(Ne, &apply(Shr, self, count), a),
            // No power that fits lies within rounding of the limit.
            TermKind::Binary(Pow, a, b) => {
                let count = b.cast(&Dtype::I32);
                let grows = apply(Gt, &count, &Term::whole(1, Scalar::I32, self.span));
                apply(And, &grows, &is_too_large(&apply(Pow, &a.cast(&Dtype::F32), &count), 1.0 - 1e-5)?)
            }
            TermKind::Cast(operand) => match operand.dtype.as_scalar()? {
                from if from.is_float() => is_too_large(operand, 1.0)?,
                from if is_whole && scalar == Scalar::I32 && from.is_integer() => {
                    let (low, high) = from.range();
                    let beyond = |op, limit| apply(op, operand, &Term::whole(limit, from, self.span));
                    let sides = [(low < least, beyond(Lt, least)), (high > greatest, beyond(Gt, greatest))];
                    let possible = sides.into_iter().filter_map(|(can, side)| can.then_some(side));
                    possible.reduce(|a, b| apply(Or, &a, &b))?
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

fn apply(op: BinaryOp, left: &Term, right: &Term) -> Term {
    let dtype = if op.is_comparison() { Dtype::BOOL } else { left.dtype.clone() };
    Term::folded(TermKind::Binary(op, left.clone(), right.clone()), dtype, left.span)
}
