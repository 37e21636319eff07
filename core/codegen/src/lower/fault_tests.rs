//! What a run tests for itself: the indices that are not proved in bounds, and overflow in computing them.
//!
//! Tests go before a statement and note the first fault. The access then happens at a clamped index, which keeps
//! memory safe, and the host turns the note into an error.

use base::sets::Basic;
use base::{Cause, Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Dtype, UnaryOp};
use ir::typed::{Effect, OVERFLOW_HINT, Place, Term, TermKind};

use super::Lowering;
use super::flatten::{Flattener, Wrap};
use crate::program::{FaultLog, FaultTest, Stmt};
use crate::terms::integer::{int, load, test};

const GUARD_IT: &str = "check the index and the data that it comes from, or guard the access with `if`";

/// Makes the tests of one statement.
pub struct Tester<'a> {
    lowering: &'a Lowering<'a>,
    flattener: &'a Flattener<'a>,
    statement: usize,
}

impl<'a> Tester<'a> {
    /// `None` unless the code is for a run.
    pub(super) fn new(lowering: &'a Lowering, flattener: &'a Flattener, statement: usize) -> Option<Self> {
        lowering.run.as_ref().map(|_| Self { lowering, flattener, statement })
    }

    /// Values come before the places that they go to, as in the interpreter.
    pub fn stores(&self, effect: &Effect) -> Result<Vec<Stmt>> {
        let values = effect.stores.iter().map(|(_, value)| self.term(value));
        let tests: Result<Vec<_>> =
            values.chain(effect.stores.iter().map(|(it, _)| self.place(it))).collect();
        Ok(tests?.concat())
    }

    /// Tests the accesses in a term, each under the conditions on which it is evaluated.
    pub fn term(&self, term: &Term) -> Result<Vec<Stmt>> {
        let (condition, then, otherwise) = match term.kind() {
            TermKind::Load(place) => return self.place(place),
            TermKind::If { condition, then, otherwise } => {
                (condition, self.term(then)?, self.term(otherwise)?)
            }
            TermKind::Binary(BinaryOp::And, left, right) => (left, self.term(right)?, Vec::new()),
            TermKind::Binary(BinaryOp::Or, left, right) => (left, Vec::new(), self.term(right)?),
            _ => return self.terms(&term.children()),
        };
        let mut tests = self.term(condition)?;
        if !then.is_empty() || !otherwise.is_empty() {
            let condition = self.flattener.term(condition, Wrap::Formulas)?;
            tests.push(Stmt::If { condition, then, otherwise, span: self.span(term.span) });
        }
        Ok(tests)
    }

    fn terms(&self, terms: &[&Term]) -> Result<Vec<Stmt>> {
        Ok(terms.iter().map(|term| self.term(term)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn place(&self, place: &Place) -> Result<Vec<Stmt>> {
        let (indices, name, extents) = (place.index.terms(), &place.variable, &self.flattener.extents);
        let mut tests = self.terms(&indices)?;
        let Some(lengths) = self.flattener.unproved(place)? else { return Ok(tests) };
        let either = |a, b| test(BinaryOp::Or, a, b);

        if let Some(overflow) = Term::overflow_in(indices.clone(), &|it| extents.fits(it)) {
            let (condition, what) =
                (self.flattener.term(&overflow, Wrap::All)?, format!("an index of `{name}` overflows"));
            tests.extend(self.note(condition, place.span, &what, OVERFLOW_HINT, Vec::new())?);
        }
        let lowered: Vec<Term> =
            indices.iter().map(|it| self.flattener.term(it, Wrap::All)).collect::<Result<_>>()?;
        let axes = indices.iter().zip(&lowered).zip(&lengths);
        let outside = axes.filter(|((index, _), length)| !extents.is_within(index, **length)).map(
            |((_, index), length)| {
                either(
                    test(BinaryOp::Lt, index.clone(), int(0)),
                    test(BinaryOp::Ge, index.clone(), int(*length)),
                )
            },
        );
        if let Some(outside) = outside.reduce(either) {
            let shape: Vec<_> = lengths.iter().map(i64::to_string).collect();
            let (element, shape) = (vec!["{}"; lengths.len()].join(", "), shape.join(", "));
            let what = format!("{name}[{element}] is out of bounds, as `{name}` has shape ({shape})");
            tests.extend(self.note(outside, place.span, &what, GUARD_IT, lowered)?);
        }
        Ok(tests)
    }

    fn note(
        &self,
        fault: Term,
        span: Span,
        what: &str,
        hint: &'static str,
        indices: Vec<Term>,
    ) -> Result<Vec<Stmt>> {
        let coordinates = &self.lowering.scheduled.coordinates[self.statement];
        let iteration: Vec<_> = coordinates.iter().map(|(name, _)| format!("{name}={{}}")).collect();
        let message = match iteration.join(", ") {
            iteration if iteration.is_empty() => what.to_owned(),
            iteration => format!("in iteration ({iteration}), {what}"),
        };
        let values = coordinates.iter().map(|(_, value)| self.flattener.facts.aff(value));
        let values = values.chain(indices.into_iter().map(Ok)).collect::<Result<_>>()?;
        Ok(self.lowering.note(fault, FaultTest { span: self.span(span), message, hint }, values))
    }

    fn span(&self, span: Span) -> Span {
        span.or(self.lowering.scheduled.kernel.statements[self.statement].span)
    }
}

impl Lowering<'_> {
    /// In a run, refuses sizes at which a bound or a guard overflows, since no proof would then hold.
    pub(super) fn fitting(&self, term: Term, known: &Basic, span: Span) -> Result<Term> {
        if self.run.is_none() || !self.extents(known).overflows(&term) {
            return Ok(term);
        }
        let error =
            Diagnostic::error(span, "at these sizes, computing the bounds of a loop overflows an int32");
        Err(error.because(Cause::Limit).hint("choose smaller sizes"))
    }

    /// In a run, tests the arithmetic on data in these bounds or guards. If it overflows, no proof holds for
    /// `body`, so that is a fault and `body` is skipped.
    pub(super) fn unless_overflowing(
        &self,
        terms: &[&Term],
        known: &Basic,
        span: Span,
        body: Vec<Stmt>,
    ) -> Vec<Stmt> {
        if self.run.is_none() || body.is_empty() {
            return body;
        }
        let flattener = self.flattener(None, known);
        let fits = |part: &Term| !flattener.extents.is_from_data(part) || flattener.extents.fits(part);
        let Some(overflow) = Term::overflow_in(terms.iter().flat_map(|term| integers_in(term)), &fits) else {
            return body;
        };
        let (overflow, message) =
            (flattener.all_wrapped(&overflow), "computing the bounds of a loop overflows an int32");
        let check =
            FaultTest { span, message: message.to_owned(), hint: "check the data that they come from" };
        let all_fit = Term::new(TermKind::Unary(UnaryOp::Not, overflow.clone()), Dtype::BOOL, span);
        [self.note(overflow, check, Vec::new()), Stmt::when(all_fit, body, span)].concat()
    }

    /// `body`, under a guard that is held to the same tests as a bound.
    pub(super) fn guarded(
        &self,
        guard: Term,
        known: &Basic,
        span: Span,
        body: Vec<Stmt>,
    ) -> Result<Vec<Stmt>> {
        let guard = self.fitting(guard, known, span)?;
        Ok(self.unless_overflowing(&[&guard], known, span, Stmt::when(guard.clone(), body, span)))
    }

    /// Notes a fault and its values, unless there has been one before.
    fn note(&self, fault: Term, error: FaultTest, values: Vec<Term>) -> Vec<Stmt> {
        let (mut tests, span) = (self.tests.borrow_mut(), error.span);
        tests.push(error);
        let noted = |at| FaultLog::noted(self.target, at);
        let words = (FaultLog::TEST..).zip([int(tests.len() as i64)].into_iter().chain(values));
        let mut stores: Vec<_> =
            words.map(|(at, value)| Stmt::Store { place: noted(at), value, span }).collect();
        if !self.target.abilities().has_groups {
            stores.push(Stmt::Store {
                place: FaultLog::word(int(FaultLog::COUNT as i64)),
                value: int(1),
                span,
            });
        }
        let is_first = test(BinaryOp::Eq, load(noted(FaultLog::TEST)), int(0));
        Stmt::when(test(BinaryOp::And, fault, is_first), stores, span)
    }

    /// The log for the tests that have been made, if there are any.
    pub(super) fn fault_log(&self) -> Option<FaultLog> {
        let tests = Some(self.tests.take()).filter(|tests| !tests.is_empty())?;
        let depth = self.scheduled.coordinates.iter().map(Vec::len).max().unwrap_or(0);
        let rank = self.scheduled.kernel.variables.iter().map(|it| it.axes.len()).fold(1, usize::max);
        Some(FaultLog { width: FaultLog::TEST + 1 + depth + rank, tests })
    }
}

/// The term itself, or what it compares if it is a condition.
fn integers_in(term: &Term) -> Vec<&Term> {
    if term.dtype == Dtype::BOOL {
        term.children().into_iter().flat_map(integers_in).collect()
    } else {
        vec![term]
    }
}
