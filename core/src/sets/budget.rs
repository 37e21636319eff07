//! Limits on the work of set queries. Work is counted, not timed, so every machine gives up alike.

use std::cell::Cell;

use crate::{Cause, Diagnostic, Span};

/// The most work that one query may do. A unit is about one visit to one constraint.
const MAX_QUERY_WORK: u64 = 4_000_000;

thread_local! {
    static REMAINING: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// A query ran out of its work budget, or a coefficient overflowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooHard;

pub type Solved<T> = Result<T, TooHard>;

impl From<TooHard> for Diagnostic {
    fn from(_: TooHard) -> Self {
        Diagnostic::error(Span::NONE, "the loop bounds and indices here are too intricate to analyse")
            .because(Cause::Limit)
            .hint("use smaller constants, or fewer divisions and remainders, in domains and indices")
    }
}

/// Runs `job` with `work` units for all its queries together. Calls nest. Each query also has a cap of its own.
pub fn with_budget<T>(work: u64, job: impl FnOnce() -> T) -> T {
    let before = REMAINING.get();
    let granted = work.min(before);
    REMAINING.set(granted);
    let result = job();
    REMAINING.set(before - (granted - REMAINING.get()));
    result
}

pub(super) fn query<T>(job: impl FnOnce() -> T) -> T {
    with_budget(MAX_QUERY_WORK, job)
}

pub(super) fn spend(work: usize) -> Solved<()> {
    let left = REMAINING.get().checked_sub(work as u64);
    REMAINING.set(left.unwrap_or(0));
    left.map(drop).ok_or(TooHard)
}
