//! C's loops, of which only those that count are understood.

use base::sets::Aff;
use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::declarations::scalar;
use super::parse::{CPair, Rule, part, parts, within};
use super::survey::{assigned, first_name};
use super::value::CValue;
use super::{CReader, Meaning};
use crate::import::builder::{Life, OpenLoop, SymbolId, not_affine};

/// A variable that changes by a constant from each iteration to the next.
struct Induction {
    id: SymbolId,
    start: Expr,
    step: i64,
}

impl Induction {
    fn after(&self, trips: Expr) -> Expr {
        (self.start.clone() + Expr::int(self.step) * trips).simplified()
    }
}

impl CReader<'_> {
    pub(super) fn for_loop(&mut self, pair: &CPair) -> Result<()> {
        let (outer, start) = (self.scope.len(), part(pair, Rule::start)?);
        parts(&start, Rule::declaration).try_for_each(|it| self.declaration(&it, Life::Local))?;
        parts(&start, Rule::updates).try_for_each(|it| self.statement(&it).map(drop))?;
        let body = [part(pair, Rule::body)?];
        let steps = match parts(pair, Rule::updates).next() {
            Some(updates) => updates.into_inner().collect(),
            None => vec![part(pair, Rule::countdown)?],
        };
        self.counted_loop(pair, &steps, &body)?;
        self.scope.truncate(outer);
        Ok(())
    }

    /// One that ends by stepping its counter is a `for` loop, unless `continue` passes over that step.
    pub(super) fn while_loop(&mut self, pair: &CPair) -> Result<()> {
        let blocks = parts(&part(pair, Rule::body)?, Rule::block);
        let mut body: Vec<CPair> = blocks.flat_map(CPair::into_inner).collect();
        let steps = body.pop().filter(|last| last.as_rule() == Rule::updates);
        let declarators = body.iter().flat_map(|statement| parts(statement, Rule::declarator));
        let locals: Vec<String> = declarators.flat_map(first_name).collect();
        let steps = steps
            .filter(|steps| !within(steps, Rule::name).flat_map(first_name).any(|it| locals.contains(&it)));
        match steps.filter(|_| within(pair, Rule::r#continue).next().is_none()) {
            Some(steps) => self.counted_loop(pair, &steps.into_inner().collect::<Vec<_>>(), &body),
            None => Err(not_affine(
                self.span(&part(pair, Rule::r#while)?),
                "a `while` loop must end by adding a constant to its counter, and hold no `continue`",
            )),
        }
    }

    /// The first of `steps` gives the loop its name and its direction.
    fn counted_loop(&mut self, pair: &CPair, steps: &[CPair], body: &[CPair]) -> Result<()> {
        let span = self.span(pair);
        let starts = steps.iter().map(|step| self.start_of(step)).collect::<Result<Vec<_>>>()?;
        for name in steps.iter().chain(body).flat_map(assigned) {
            if let Some(Meaning::Variable(id)) = self.meaning(&name) {
                self.builder.forget(id);
            }
        }
        let mut inductions = Vec::new();
        for (update, (id, start)) in steps.iter().zip(starts) {
            inductions.push(Induction { id, start, step: self.step(id, update)? });
        }
        let first = &inductions[0];
        let mut open = self.builder.open_loop(&self.builder.spelling(first.id), &first.start, first.step)?;
        self.builder.count_with(first.id, open.value.clone(), span)?;
        for other in &inductions[1..] {
            self.builder.count_with(other.id, other.after(open.trips.clone()), span)?;
        }
        self.limit(pair, first, &mut open)?;

        let outer = self.scope.len();
        let jumps = self.sequence(body)?;
        self.scope.truncate(outer);
        self.builder.break_loop(&mut open, &jumps.breaks)?;
        let trips = self.builder.close_loop(open, span)?.filter(|_| steps[0].as_rule() != Rule::countdown);
        inductions.iter().try_for_each(|it| {
            let last = trips.clone().map(|trips| CValue::of_index(it.after(trips), Scalar::I32));
            self.builder.end_counting(it.id, last.is_some());
            last.map_or(Ok(()), |last| self.write(&scalar(it.id), last, span))
        })
    }

    /// The variable that a loop's `step` changes, and its value in the first iteration.
    fn start_of(&mut self, step: &CPair) -> Result<(SymbolId, Expr)> {
        let name = parts(step, Rule::place).next().ok_or_else(|| irregular(self.span(step)))?;
        let (place, span) = (self.place(&name)?, self.span(&name));
        if !place.indices.is_empty() || !self.builder.can_count(place.id) {
            return Err(not_affine(span, "a loop's counter must be a scalar `int`, or a wider integer"));
        }
        let value = self.read(&place, span)?;
        let start = value
            .index
            .ok_or_else(|| not_affine(span, "this counter starts from a value that depends on data"))?;
        if value.dtype.is_some_and(Scalar::is_unsigned) && !self.builder.is_natural(&start) {
            return Err(wraps(span));
        }
        let is_countdown = step.as_rule() == Rule::countdown;
        Ok((place.id, (start - Expr::int(i64::from(is_countdown))).simplified().at(span)))
    }

    /// What a loop's `update` adds to its counter. It is read with an unknown in the counter's place.
    fn step(&mut self, counter: SymbolId, update: &CPair) -> Result<i64> {
        if update.as_rule() == Rule::countdown {
            return Ok(-1);
        }
        let (before, span) = (Aff::var("counter."), self.span(update));
        if parts(update, Rule::update).next().is_some() {
            return Err(irregular(span));
        }
        self.builder.count_with(counter, Expr::from(&before), span)?;
        let (_, after) = self.new_value(update)?;
        self.builder.end_counting(counter, true);
        let step = after.index.and_then(|after| (after.to_aff()? - before).as_constant());
        step.filter(|step| (1..1 << 31).contains(&step.unsigned_abs())).ok_or_else(|| irregular(span))
    }

    fn limit(&mut self, pair: &CPair, counter: &Induction, open: &mut OpenLoop) -> Result<()> {
        let is_unsigned = self.builder.dtype(counter.id).is_some_and(Scalar::is_unsigned);
        let natural = Expr::binary(BinaryOp::Ge, open.value.clone(), Expr::int(0));
        let Some(test) = parts(pair, Rule::expr).next() else {
            return self.builder.limit_loop(open, &natural.at(self.span(&part(pair, Rule::countdown)?)));
        };
        let span = self.span(&test);
        // The test is read as if an unsigned counter had not wrapped, and then it is proved that it cannot have.
        let outside = is_unsigned.then(|| self.builder.suppose(&natural, true));
        let value = self.expr(test)?;
        outside.into_iter().for_each(|outside| self.builder.restore(outside));
        let Some(test) = value.index else {
            let is_data = value.expr.any(&|part| part.variable().is_some() && !self.builder.is_index(part));
            return Err(if is_data { not_affine(span, "it depends on data") } else { wraps(span) });
        };
        self.builder.limit_loop(open, &test.at(span))?;
        let next = open.value.clone() + Expr::int(counter.step);
        if is_unsigned && !self.builder.is_natural(&next) { Err(wraps(span)) } else { Ok(()) }
    }
}

fn irregular(span: Span) -> Diagnostic {
    not_affine(span, "a loop's counter must change by a constant")
}

fn wraps(span: Span) -> Diagnostic {
    not_affine(span, "an unsigned value here may wrap around")
        .hint("count with `int`, or subtract nothing, as in `i + 1 < n`")
}
