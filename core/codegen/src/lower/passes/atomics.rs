//! Atomic updates: the target's own instruction where there is one, and a refusal where it cannot even retry.

use base::{Cause, Diagnostic, Result};
use ir::kernel::BinaryOp;
use ir::typed::{Math, Term, TermKind};
use ir::{Abilities, AtomicOp};

use crate::program::{Routine, Stmt};

pub fn choose(routine: &mut Routine, can: &Abilities) -> Result<()> {
    let Routine { bindings, temporaries, body, .. } = routine;
    if !can.has_groups {
        choose_for_threads(body, can);
        return Ok(());
    }
    let mut refusal = None;
    Stmt::walk_mut(body, &mut |stmt| {
        let Stmt::Atomic { place, value, result, span } = stmt else { return };
        let declared = bindings.iter().chain(&*temporaries).find(|it| it.name == place.variable);
        let is_whole = declared.is_some_and(|declared| declared.dtype.as_scalar().is_some());
        let is_possible =
            |scalar: &_| can.atomic_types.contains(scalar) && (is_whole || can.has_atomic_parts);
        let Some(scalar) = value.dtype.as_scalar().filter(is_possible) else {
            let message =
                format!("this target cannot update the {} in `{}` atomically", value.dtype, place.variable);
            refusal.get_or_insert(Diagnostic::error(*span, message));
            return;
        };
        if let Some((operation, operand)) = as_instruction(value).filter(|it| can.has_atomic(it.0, scalar)) {
            *stmt = Stmt::Fetch { place: place.clone(), operation, operand, result: *result, span: *span };
        }
    });
    let hint = "use a plain array of 32-bit integers or floats";
    refusal.map_or(Ok(()), |error| Err(error.because(Cause::Target).hint(hint)))
}

/// Threads can make any update under a lock. That keeps out no instruction, so each array has only one of the two.
fn choose_for_threads(body: &mut [Stmt], can: &Abilities) {
    let instruction = |value: &Term| {
        as_instruction(value)
            .filter(|it| value.dtype.as_scalar().is_some_and(|scalar| can.has_atomic(it.0, scalar)))
    };
    let mut locked = Vec::new();
    Stmt::walk(body, &mut |stmt| {
        if let Stmt::Atomic { place, value, .. } = stmt {
            locked.extend(instruction(value).is_none().then_some(place.variable));
        }
    });
    Stmt::walk_mut(body, &mut |stmt| {
        if let Stmt::Atomic { place, value, result, span } = stmt
            && let Some((operation, operand)) =
                instruction(value).filter(|_| !locked.contains(&place.variable))
        {
            *stmt = Stmt::Fetch { place: place.clone(), operation, operand, result: *result, span: *span };
        }
    });
}

/// The operation and the operand, if the value is one operation on the old content.
fn as_instruction(value: &Term) -> Option<(AtomicOp, Term)> {
    let operation = match value.kind() {
        TermKind::Binary(BinaryOp::Add, ..) => AtomicOp::Add,
        TermKind::Binary(BinaryOp::Sub, ..) => AtomicOp::Sub,
        TermKind::Binary(BinaryOp::BitAnd, ..) => AtomicOp::And,
        TermKind::Binary(BinaryOp::BitOr, ..) => AtomicOp::Or,
        TermKind::Binary(BinaryOp::BitXor, ..) => AtomicOp::Xor,
        TermKind::Math(Math::Min, _) => AtomicOp::Min,
        TermKind::Math(Math::Max, _) => AtomicOp::Max,
        _ => return None,
    };
    let old = Stmt::old();
    let is_old = |term: &Term| *term.kind() == TermKind::Var(old);
    let operand = match value.children()[..] {
        [left, right] if is_old(left) => right,
        [left, right] if is_old(right) && operation != AtomicOp::Sub => left,
        _ => return None,
    };
    (!operand.mentions(&old)).then(|| (operation, operand.clone()))
}
