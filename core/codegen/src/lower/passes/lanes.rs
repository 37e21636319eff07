//! Vectors stay whole where the target has the operation. Elsewhere each lane gets a term of its own.

use ir::Target;
use ir::kernel::{BinaryOp, Dtype, UnaryOp};
use ir::typed::{Math, Term, TermKind};

use crate::library::{Helper, math_name};
use crate::program::Stmt;
use crate::terms::fold::{binary, lane, made};

pub fn split(body: &mut [Stmt], target: Target) {
    Stmt::revise_all(body, &mut |term| in_lanes(term, target));
}

fn in_lanes(term: &Term, target: Target) -> Option<Term> {
    let Some(apart) = taken_apart(term, target) else {
        return term.revised(&mut |child| in_lanes(child, target));
    };
    in_lanes(&apart, target).or(Some(apart))
}

/// This one operation lane by lane, if the target cannot do it at once.
#[inline(never)]
fn taken_apart(term: &Term, target: Target) -> Option<Term> {
    match (term.kind(), &term.dtype) {
        (_, Dtype::Vector(..)) if !stays_whole(term, target) => {
            let lanes = (0..term.dtype.lanes()).map(|at| lane(term, at));
            Some(made(TermKind::Vector(lanes.collect()), term.dtype.clone()))
        }
        (TermKind::Math(Math::Dot, args), _) => {
            let (left, right, lanes) = (&args[0], &args[1], args[0].dtype.lanes());
            let product = |at| binary(BinaryOp::Mul, lane(left, at), lane(right, at));
            (lanes > target.abilities().dot_lanes || !stays_whole(left, target))
                .then(|| (1..lanes).fold(product(0), |sum, at| binary(BinaryOp::Add, sum, product(at))))
        }
        _ => None,
    }
}

fn stays_whole(term: &Term, target: Target) -> bool {
    use BinaryOp::*;
    let Some(scalar) = term.dtype.element() else { return false };
    let is_wide = |term: &Term| term.dtype.element().is_some_and(|lane| lane.bytes() >= 4);
    match term.kind() {
        TermKind::Var(_)
        | TermKind::Load(_)
        | TermKind::Field(..)
        | TermKind::Vector(_)
        | TermKind::If { .. } => true,
        _ if term.dtype.lanes() > target.abilities().operator_lanes || !is_wide(term) => false,
        // Constant lanes are worked out here, lest a compiler find that one has no finite value.
        _ if !term.any(&|part| part.name_read().is_some()) => false,
        TermKind::Unary(op, _) => *op != UnaryOp::Neg || !scalar.is_unsigned(),
        TermKind::Binary(op, ..) => matches!(op, Add | Sub | Mul | Div | BitAnd | BitOr | BitXor),
        TermKind::Cast(operand) => is_wide(operand) && operand.dtype.lanes() > 1,
        TermKind::Math(Math::Quotient | Math::Remainder, _) => false,
        TermKind::Math(Math::Asinpi | Math::Acospi | Math::Atanpi | Math::Atan2pi, _) => false,
        // A helper takes scalars only.
        TermKind::Math(function, args) => {
            args.iter().all(|arg| arg.dtype == term.dtype)
                && (*function != Math::Abs || scalar.is_float())
                && Helper::find(target, &math_name(*function), scalar).is_none()
        }
        TermKind::Int(_) | TermKind::Float(_) | TermKind::Complex(..) => false,
    }
}
