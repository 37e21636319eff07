//! Where signed arithmetic must be done in unsigned.
//!
//! C compilers assume that signed arithmetic never overflows. That does no harm to the low bits of a sum or a
//! product, so one that is only stored keeps its plain form. Indices and loop bounds do not overflow.

use std::collections::BTreeSet;

use crate::Name;
use crate::emit::fold::{binary, cast, int_of, literal};
use crate::kernel::{BinaryOp, Scalar, UnaryOp};
use crate::lower::Stmt;
use crate::typed::{Place, Term, TermKind};

/// Whether overflow in a term's operands would show in no more than the low bits of its own value.
pub(super) fn keeps_low_bits(term: &Term) -> bool {
    is_arithmetic(term) || matches!(term.kind(), TermKind::If { .. })
}

fn is_arithmetic(term: &Term) -> bool {
    use BinaryOp::{Add, Mul, Sub};
    matches!(term.kind(), TermKind::Binary(Add | Sub | Mul, ..) | TermKind::Unary(UnaryOp::Neg, _))
}

/// `shows` says that the result is compared, divided, shifted or converted. A large constant is a sign of hashing,
/// whose overflow a compiler could take as proof that a loop ends early.
pub(super) fn must_wrap(term: &Term, shows: bool) -> bool {
    let is_product = matches!(term.kind(), TermKind::Binary(BinaryOp::Mul, ..));
    let large = if is_product { 1 << 14 } else { 1 << 24 };
    let is_large = |part: &Term| int_of(part).is_some_and(|value| value.abs() >= large);
    let is_data = |part: &Term| matches!(part.kind(), TermKind::Load(_));
    is_arithmetic(term)
        && term.dtype.as_scalar().is_some_and(Scalar::is_signed)
        && (shows && term.any(&is_data) || term.children().into_iter().any(is_large))
}

/// A nest of sums and products, computed in the unsigned type `twin`.
pub(super) fn in_unsigned(term: &Term, twin: Scalar) -> Term {
    match term.kind() {
        _ if !is_arithmetic(term) => cast(term.clone(), twin),
        TermKind::Binary(op, left, right) => binary(*op, in_unsigned(left, twin), in_unsigned(right, twin)),
        _ => binary(BinaryOp::Sub, literal(0, twin), in_unsigned(term.children()[0], twin)),
    }
}

/// The variables whose values go on to be used where overflow would show.
pub(super) fn watched(body: &[Stmt]) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    loop {
        let before = names.len();
        Stmt::walk(body, &mut |stmt| match stmt {
            Stmt::Store { place: Place { variable: name, .. }, value, .. }
            | Stmt::Let { name, value, .. } => {
                watch(value, names.contains(name), &mut names);
            }
            Stmt::If { condition: value, .. } | Stmt::Atomic { value, .. } => watch(value, false, &mut names),
            _ => {}
        });
        if names.len() == before {
            return names;
        }
    }
}

fn watch(term: &Term, shows: bool, names: &mut BTreeSet<Name>) {
    match term.kind() {
        TermKind::Var(name) | TermKind::Load(Place { variable: name, .. }) => {
            names.extend(shows.then(|| name.clone()))
        }
        _ => {
            term.children().into_iter().for_each(|child| watch(child, shows || !keeps_low_bits(term), names))
        }
    }
}
