//! What a run checks for itself: the indices that are not proved in bounds, and overflow in computing them.
//!
//! Tests go before a statement and note the first fault. The access then happens at a clamped index, which keeps
//! memory safe, and the host turns the note into an error. On a CPU the note goes straight to a buffer. A GPU's
//! work-item keeps it to itself, and adds it to the buffer at its end unless an earlier work-item has.

use base::sets::Basic;
use base::{Cause, Diagnostic, Name, Result, Span};
use ir::kernel::{BinaryOp, Dtype, Space, UnaryOp};
use ir::schedule::{group_var, local_var};
use ir::typed::{Effect, Index, Math, OVERFLOW_HINT, Place, Term, TermKind};

use super::flatten::{Flattener, Wrap};
use super::integer::{add, index, int, math, test, times, var};
use super::program::{Buffer, Check, FaultLog, Launch, Memory, Stmt};
use super::{Lowering, Program};

const GUARD_IT: &str = "check the index and the data that it comes from, or guard the access with `if`";

/// Makes the tests of one statement.
pub struct Checker<'a> {
    lowering: &'a Lowering<'a>,
    flattener: &'a Flattener<'a>,
    statement: usize,
}

impl<'a> Checker<'a> {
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
            _ => return self.terms(term.children()),
        };
        let mut tests = self.term(condition)?;
        if !then.is_empty() || !otherwise.is_empty() {
            let condition = self.flattener.term(condition, Wrap::Formulas)?;
            tests.push(Stmt::If { condition, then, otherwise, span: self.span(term.span) });
        }
        Ok(tests)
    }

    fn terms(&self, terms: Vec<&Term>) -> Result<Vec<Stmt>> {
        Ok(terms.into_iter().map(|term| self.term(term)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn place(&self, place: &Place) -> Result<Vec<Stmt>> {
        let (indices, name, extents) = (place.index.terms(), &place.variable, &self.flattener.extents);
        let mut tests = self.terms(indices.clone())?;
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
        Ok(self.lowering.note(fault, Check { span: self.span(span), message, hint }, values))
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
        let check = Check { span, message: message.to_owned(), hint: "check the data that they come from" };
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
    fn note(&self, fault: Term, check: Check, values: Vec<Term>) -> Vec<Stmt> {
        let (mut checks, span) = (self.checks.borrow_mut(), check.span);
        checks.push(check);
        let words = (FaultLog::CHECK..).zip([int(checks.len() as i64)].into_iter().chain(values));
        let mut stores: Vec<_> =
            words.map(|(at, value)| Stmt::Store { place: self.noted(at), value, span }).collect();
        if self.target.is_cpu() {
            stores.push(Stmt::Store { place: word(int(FaultLog::COUNT as i64)), value: int(1), span });
        }
        let is_first = test(BinaryOp::Eq, load(self.noted(FaultLog::CHECK)), int(0));
        Stmt::when(test(BinaryOp::And, fault, is_first), stores, span)
    }

    /// Where a word of the note is kept while the code runs.
    fn noted(&self, at: usize) -> Place {
        if self.target.is_cpu() {
            return word(int((FaultLog::RECORDS + at) as i64));
        }
        let variable = Name::new(format!("fault.{at}"));
        Place { variable, index: Index::Axes(Vec::new()), path: Vec::new(), span: Span::NONE }
    }

    /// Gives a launch that has tests the buffer of faults, and on a GPU the code that writes to it.
    pub(super) fn report_faults(&self, launch: &mut Launch) {
        let width = self.record_width();
        let is_noted = |place: &Place| {
            let mut found = false;
            Stmt::walk_places(&launch.body, &mut |other, _, is_store| found |= is_store && other == place);
            found
        };
        if self.checks.borrow().is_empty() || !is_noted(&self.noted(FaultLog::CHECK)) {
            return;
        }
        let note: Vec<Place> =
            (FaultLog::CHECK..width).map(|at| self.noted(at)).take_while(is_noted).collect();
        let memory = |name: &Name, space, atomic| Memory {
            name: *name,
            space,
            dtype: Dtype::I32,
            length: None,
            written: true,
            atomic,
        };
        launch.bindings.push(memory(&FaultLog::BUFFER.into(), Space::Global, !self.target.is_cpu()));
        if self.target.is_cpu() {
            return;
        }
        launch.temporaries.extend(note.iter().map(|place| memory(&place.variable, Space::Private, false)));

        let span = Span::NONE;
        let [item, best, slot] = ["item", "best", "slot"].map(|stem| self.fresh(stem));
        let update = |at: usize, old: &Name, value| Stmt::Atomic {
            place: word(int(at as i64)),
            old: *old,
            value,
            keeps_old: true,
            span,
        };
        let start = add(&times(&int(width as i64), &var(&slot)), &int(FaultLog::RECORDS as i64));
        let words =
            [var(&FaultLog::DISPATCH.into()), var(&item)].into_iter().chain(note.iter().cloned().map(load));
        let record = (0..).zip(words).map(|(at, value)| Stmt::Store {
            place: word(add(&start, &int(at))),
            value,
            span,
        });
        let has_room = test(BinaryOp::Lt, var(&slot), int(FaultLog::CAPACITY as i64));
        let append = [
            vec![update(FaultLog::COUNT, &slot, add(&var(&slot), &int(1)))],
            Stmt::when(has_room, record.collect(), span),
        ];
        let rank = index(TermKind::Binary(BinaryOp::Sub, int(i32::MAX.into()), var(&item)));
        let claim = vec![
            Stmt::Comment("Report the fault, unless an earlier work-item has."),
            Stmt::Let { name: item, value: position(launch), span },
            update(FaultLog::BEST, &best, math(Math::Max, var(&best), rank.clone())),
        ];
        let report =
            [claim, Stmt::when(test(BinaryOp::Lt, var(&best), rank), append.concat(), span)].concat();
        let has_fault = test(BinaryOp::Ne, load(self.noted(FaultLog::CHECK)), int(0));
        launch.body.extend(Stmt::when(has_fault, report, span));
        launch.body.splice(..0, note.into_iter().map(|place| Stmt::Store { place, value: int(0), span }));
    }

    fn record_width(&self) -> usize {
        let depth = self.scheduled.coordinates.iter().map(Vec::len).max().unwrap_or(0);
        let rank = self.scheduled.kernel.variables.iter().map(|it| it.axes.len()).fold(1, usize::max);
        FaultLog::CHECK + 1 + depth + rank
    }

    /// Adds the buffer of faults to a program, if some launch uses it.
    pub(super) fn declare_faults(self, program: &mut Program) {
        let mut bindings = program.launches.iter().flat_map(|launch| &launch.bindings);
        if let Some(Memory { name, .. }) = bindings.find(|memory| memory.name == *FaultLog::BUFFER) {
            let width = self.record_width();
            program.buffers.push(Buffer { name: *name, dtype: Dtype::I32, is_argument: false });
            program.faults = Some(FaultLog { width, checks: self.checks.into_inner() });
        }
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

/// The work-item's place in the order in which a CPU would run them all, cut to 30 bits.
fn position(launch: &Launch) -> Term {
    let items = launch.local.iter().enumerate().map(|(axis, &size)| (local_var(axis), int(size.into())));
    let groups = launch.groups.iter().enumerate().map(|(axis, count)| (group_var(axis), count.clone()));
    let axes: Vec<_> = items.chain(groups).collect();
    let whole = axes.iter().rev().fold(int(0), |outer, (name, count)| add(&times(count, &outer), &var(name)));
    let whole = if whole.is_signed_arithmetic() { whole.wrapping() } else { whole };
    index(TermKind::Binary(BinaryOp::BitAnd, whole, int((1 << 30) - 1)))
}

fn word(at: Term) -> Place {
    Place { variable: FaultLog::BUFFER.into(), index: Index::Flat(at), path: Vec::new(), span: Span::NONE }
}

fn load(place: Place) -> Term {
    index(TermKind::Load(place))
}
