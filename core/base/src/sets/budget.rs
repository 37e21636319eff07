//! The limit on the work of one set query.

use super::set::MAX_PIECES;
use crate::budget::{self, with_budget};
use crate::{Cause, Diagnostic, Span};

/// The most work that one query may do. A unit is about one visit to one constraint.
const MAX_QUERY_WORK: u64 = 4_000_000;

/// A query ran out of its work budget, or a coefficient overflowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooHard;

pub type Solved<T> = Result<T, TooHard>;

impl From<TooHard> for Diagnostic {
    fn from(_: TooHard) -> Self {
        budget::check().err().unwrap_or_else(|| {
            let message = format!(
                "the loop bounds and indices here are too intricate to analyse in {MAX_QUERY_WORK} units of work, \
                 {MAX_PIECES} cases and 64-bit numbers"
            );
            Diagnostic::error(Span::NONE, message)
                .because(Cause::Limit)
                .hint("use smaller constants, or fewer divisions and remainders, in domains and indices")
        })
    }
}

pub(super) fn query<T>(job: impl FnOnce() -> T) -> T {
    with_budget(MAX_QUERY_WORK, job)
}

pub(super) fn spend(work: usize) -> Solved<()> {
    if budget::affords_solving(work) { Ok(()) } else { Err(TooHard) }
}
