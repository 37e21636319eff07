//! Shifts and fused products, in terms of the operations that a target has.

use ir::Target;
use ir::kernel::{BinaryOp, Scalar};
use ir::typed::{Math, Term, TermKind};

use crate::program::Stmt;
use crate::terms::fold::{binary, cast, int_of, literal, made};

pub fn replace(body: &mut [Stmt], target: Target) {
    Stmt::revise_all(body, &mut |term| replaced(term, target));
}

fn replaced(term: &Term, target: Target) -> Option<Term> {
    let revised = term.revised(&mut |child| replaced(child, target));
    let node = revised.as_ref().unwrap_or(term);
    match (node.kind(), node.dtype.as_scalar()) {
        (TermKind::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr), value, count), Some(scalar)) => {
            Some(shift(*op, value, count, scalar, target))
        }
        (TermKind::Math(Math::Fma, args), _) if !target.abilities().has_fma => Some(product_and_sum(args)),
        _ => revised,
    }
}

/// The count is taken modulo the width. C leaves a signed shift to the left undefined where it overflows.
#[inline(never)]
fn shift(op: BinaryOp, value: &Term, count: &Term, scalar: Scalar, target: Target) -> Term {
    let can = target.abilities();
    if op == BinaryOp::Shl && scalar.is_signed() && !can.wraps {
        let unsigned = scalar.unsigned();
        return made(
            TermKind::Cast(shift(op, &cast(value.clone(), unsigned), count, unsigned, target)),
            scalar,
        );
    }
    let mut count = count.clone();
    if int_of(&count).is_some() || !can.masks_shifts {
        let mask = literal((target.held_as(scalar).bits() - 1).into(), Scalar::U32);
        count = binary(BinaryOp::BitAnd, cast(count, Scalar::U32), mask);
    }
    made(TermKind::Binary(op, value.clone(), count), scalar)
}

#[inline(never)]
fn product_and_sum(args: &[Term]) -> Term {
    binary(BinaryOp::Add, binary(BinaryOp::Mul, args[0].clone(), args[1].clone()), args[2].clone())
}
