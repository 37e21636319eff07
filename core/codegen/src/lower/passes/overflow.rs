//! Signed arithmetic on data is done in unsigned, where the target leaves its overflow undefined.
//!
//! Indices, bounds and arithmetic on loop variables and sizes were seen to as they were made, when their ranges were
//! known. Arithmetic on data waits until here, as it may have become a vector operation or an atomic update.

use base::Name;
use ir::typed::{Term, TermKind};

use crate::program::Stmt;

pub fn wrap(body: &mut [Stmt]) {
    let old = Stmt::old();
    Stmt::walk_mut(body, &mut |stmt| {
        if let Stmt::Store { value, .. }
        | Stmt::Atomic { value, .. }
        | Stmt::Fetch { operand: value, .. }
        | Stmt::Let { value, .. }
        | Stmt::If { condition: value, .. } = stmt
            && let Some(new) = wrapped(value, &old)
        {
            *value = new;
        }
    });
}

fn wrapped(term: &Term, old: &Name) -> Option<Term> {
    let is_nest = term.is_signed_arithmetic();
    if matches!(term.kind(), TermKind::Load(_)) || is_nest && !term.has_load() && !term.mentions(old) {
        return None;
    }
    if is_nest && term.any_in_nest(&|part| part.may_overflow(&|_| None)) {
        let unsigned = term.wrapping();
        return wrapped(&unsigned, old).or(Some(unsigned));
    }
    term.revised(&mut |child| wrapped(child, old))
}
