//! Rewrites the operations that some target lacks, or that its compiler warns about, in terms of others.
//!
//! Compilers refuse or warn about a constant expression that overflows or divides by zero, and a comparison with
//! a foregone result. Unrolling and fixed parameters make them, so none may be left.

use std::f64::consts::FRAC_1_PI;

use base::Span;
use ir::kernel::{BinaryOp, Dtype, NumberClass, Scalar, UnaryOp};
use ir::typed::{Complex, Index, Math, Term, TermKind};

/// Simplifies one node whose children are folded already.
pub fn fold(term: Term) -> Term {
    simpler(&term).unwrap_or(term)
}

/// The same, but `None` if the node stays as it is.
pub fn simpler(term: &Term) -> Option<Term> {
    let constant = term.simpler();
    let term = constant.as_ref().unwrap_or(term);
    let folded = match term.kind() {
        TermKind::Unary(op, operand) => fold_unary(*op, operand),
        TermKind::Binary(op, left, right) => fold_binary(*op, left, right),
        TermKind::Cast(operand) => fold_cast(operand, &term.dtype),
        TermKind::Math(function, args) => fold_math(*function, args, &term.dtype),
        TermKind::Field(inner, at) if matches!(inner.dtype, Dtype::Vector(..)) => Some(lane(inner, *at)),
        _ => None,
    };
    folded.or(constant)
}

/// One lane of a vector, as a term of scalars. A scalar is each of its own lanes.
pub fn lane(term: &Term, at: usize) -> Term {
    let Dtype::Vector(scalar, _) = term.dtype else { return term.clone() };
    let kind = match term.kind() {
        TermKind::Vector(lanes) => return lanes[at % lanes.len()].clone(),
        TermKind::Load(place) => {
            let mut place = place.clone();
            place.path.push(at);
            TermKind::Load(place)
        }
        TermKind::Var(_) | TermKind::Field(..) => TermKind::Field(term.clone(), at),
        _ => return fold(made(term.map(&mut |child| lane(child, at)).kind().clone(), scalar)),
    };
    made(kind, scalar)
}

/// The type of a condition on each lane of a vector, which has all its bits set where it holds.
pub fn mask_type(vector: &Dtype) -> Dtype {
    vector.with_element(if vector.member_type(0).bytes() == 8 { Scalar::I64 } else { Scalar::I32 })
}

pub fn made(kind: TermKind, dtype: impl Into<Dtype>) -> Term {
    Term::new(kind, dtype.into(), Span::NONE)
}

pub fn literal(value: i128, scalar: Scalar) -> Term {
    Term::whole(value, scalar, Span::NONE)
}

pub fn binary(op: BinaryOp, left: Term, right: Term) -> Term {
    let dtype = if op.is_comparison() { Dtype::BOOL } else { left.dtype.clone() };
    fold(made(TermKind::Binary(op, left, right), dtype))
}

pub fn cast(operand: Term, scalar: Scalar) -> Term {
    fold(operand.cast(&scalar.into()))
}

fn call(function: Math, args: Vec<Term>, dtype: impl Into<Dtype>) -> Term {
    fold(made(TermKind::Math(function, args), dtype))
}

pub fn int_of(term: &Term) -> Option<i128> {
    if let TermKind::Int(value) = term.kind() { Some(*value) } else { None }
}

fn is_whole(scalar: Scalar) -> bool {
    scalar.is_integer() || scalar == Scalar::Bool
}

fn fold_unary(op: UnaryOp, operand: &Term) -> Option<Term> {
    let scalar = operand.dtype.as_scalar()?;
    Some(match (op, operand.kind()) {
        (UnaryOp::BitNot, _) if scalar == Scalar::Bool => {
            fold(made(TermKind::Unary(UnaryOp::Not, operand.clone()), scalar))
        }
        (_, TermKind::Unary(inner, twice)) if *inner == op => twice.clone(),
        (UnaryOp::Neg, _) if scalar.is_unsigned() => {
            binary(BinaryOp::Sub, literal(0, scalar), operand.clone())
        }
        _ => return None,
    })
}

fn fold_binary(op: BinaryOp, left: &Term, right: &Term) -> Option<Term> {
    use BinaryOp::*;
    let scalar = left.dtype.as_scalar()?;
    let instead = |op| Some(binary(op, left.clone(), right.clone()));
    match (op, int_of(right)) {
        (BitAnd, _) if scalar == Scalar::Bool => instead(And),
        (BitOr, _) if scalar == Scalar::Bool => instead(Or),
        (BitXor, _) if scalar == Scalar::Bool => instead(Ne),
        (Lt | Le | Gt | Ge, _) if scalar == Scalar::Bool => {
            Some(binary(op, cast(left.clone(), Scalar::I32), cast(right.clone(), Scalar::I32)))
        }
        _ if op.is_comparison() && is_whole(scalar) => {
            foregone(op, left, right).map(|result| literal(result.into(), Scalar::Bool))
        }

        (FloorDiv, Some(1)) => Some(left.clone()),
        (FloorDiv, Some(_)) if scalar.is_unsigned() => {
            Some(call(Math::Quotient, vec![left.clone(), right.clone()], scalar))
        }
        (Mod, Some(_)) if scalar.is_unsigned() => {
            Some(call(Math::Remainder, vec![left.clone(), right.clone()], scalar))
        }
        (Pow, _) => fold_power(left, right, scalar),
        _ => None,
    }
}

/// The result of a comparison of integers, if it is the same whatever their variables hold.
fn foregone(op: BinaryOp, left: &Term, right: &Term) -> Option<bool> {
    let ((a, b), (c, d)) =
        if left == right { ((0, 0), (0, 0)) } else { (left.range(&|_| None)?, right.range(&|_| None)?) };
    // These stand for each sign that the difference can have.
    let differences = [a - d, b - c, 0.clamp(a - d, b - c)];
    let results = differences.map(|difference| op.holds(Some(difference.cmp(&0))));
    results.iter().all(|result| *result == results[0]).then_some(results[0])
}

/// A whole exponent becomes an int32, and a small power of a plain operand becomes a product.
fn fold_power(base: &Term, exponent: &Term, scalar: Scalar) -> Option<Term> {
    let count = match exponent.kind() {
        TermKind::Int(count) => *count,
        TermKind::Float(count) | TermKind::Complex(count, 0.0)
            if count.fract() == 0.0 && count.abs() <= 8.0 =>
        {
            return Some(binary(BinaryOp::Pow, base.clone(), literal(*count as i128, Scalar::I32)));
        }
        _ => return None,
    };
    let plain = match base.kind() {
        TermKind::Var(_) | TermKind::Float(_) => true,
        TermKind::Load(place) => match &place.index {
            Index::Flat(index) => count == 2 || index.children().is_empty(),
            other => other.terms().is_empty(),
        },
        _ => false,
    };
    match count {
        0 => Some(literal(1, scalar)),
        1 => Some(base.clone()),
        2..=4 if plain => {
            Some((1..count).fold(base.clone(), |product, _| binary(BinaryOp::Mul, product, base.clone())))
        }
        _ => None,
    }
}

fn fold_cast(operand: &Term, dtype: &Dtype) -> Option<Term> {
    let (from, to) = (operand.dtype.as_scalar()?, dtype.as_scalar()?);
    match to.class() {
        _ if from == to => Some(operand.clone()),
        NumberClass::Truth => Some(binary(BinaryOp::Ne, operand.clone(), literal(0, from))),
        NumberClass::Complex(_) => {
            (!from.is_complex() && from != to.real()).then(|| cast(cast(operand.clone(), to.real()), to))
        }
        NumberClass::Signed | NumberClass::Unsigned | NumberClass::Float(_) => None,
    }
}

fn fold_math(function: Math, args: &[Term], dtype: &Dtype) -> Option<Term> {
    use Math::*;
    if let (Clamp, [value, low, high]) = (function, args) {
        let raised = call(Max, vec![value.clone(), low.clone()], dtype.clone());
        return Some(call(Min, vec![raised, high.clone()], dtype.clone()));
    }
    let scalar = dtype.as_scalar()?;
    let half_turns = |of| {
        Some(binary(
            BinaryOp::Mul,
            call(of, args.to_vec(), scalar),
            Term::number(Complex::new(FRAC_1_PI, 0.0), scalar, Span::NONE),
        ))
    };
    match function {
        Quotient | Remainder if int_of(&args[1]) == Some(0) => Some(literal(0, scalar)),
        Abs if scalar.is_unsigned() => args.first().cloned(),
        Abs | Min | Max if is_whole(scalar) && scalar.bytes() < 4 => {
            let widened = args.iter().map(|arg| cast(arg.clone(), Scalar::I32)).collect();
            Some(cast(call(function, widened, Scalar::I32), scalar))
        }
        Asinpi => half_turns(Asin),
        Acospi => half_turns(Acos),
        Atanpi => half_turns(Atan),
        Atan2pi => half_turns(Atan2),
        _ => None,
    }
}
