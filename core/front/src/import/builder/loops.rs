//! Counted loops. Each gets a counter of its own, which counts up.

use std::collections::BTreeMap;

use base::sets::{Aff, Basic, Constraint, Set};
use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::facts::within;
use super::{Life, NestBuilder, SymbolId, no_sum, not_affine};
use crate::import::nest::ConstructKind;

/// A loop between [`NestBuilder::open_loop`] and [`NestBuilder::close_loop`].
pub struct OpenLoop {
    /// The value of the source's counter, in terms of this loop's.
    pub value: Expr,
    /// The number of iterations before this one.
    pub trips: Expr,
    counter: Name,
    first: Expr,
    stride: i64,
    /// The values that the counter would take if nothing ended the loop.
    unlimited: Set,
    /// Those of them that it takes.
    limits: Set,
    test: Span,
    has_break: bool,
    known_outside: Basic,
    values_outside: BTreeMap<SymbolId, Expr>,
}

impl NestBuilder {
    /// Starts a loop whose counter changes by `step`, which is not zero. One that counts down gets a counter of its steps.
    /// What the loop assigns to must have been forgotten.
    pub fn open_loop(&mut self, spelling: &str, start: &Expr, step: i64) -> Result<OpenLoop> {
        let counter =
            self.make_name(&if step > 0 { spelling.to_owned() } else { format!("{spelling}_down") });
        self.indices.insert(counter, false);
        let count = Expr::var(counter);
        let (value, first, stride) = match step {
            1.. => (count.clone(), start.clone(), step),
            _ => ((start.clone() - Expr::int(-step) * count.clone()).simplified(), Expr::int(0), 1),
        };
        let [trips, offset] = [BinaryOp::FloorDiv, BinaryOp::Mod]
            .map(|op| Expr::binary(op, count.clone() - first.clone(), Expr::int(stride)).simplified());
        let mut unlimited = Set::universe();
        for test in [
            Expr::binary(BinaryOp::Le, first.clone(), count),
            Expr::binary(BinaryOp::Eq, offset, Expr::int(0)),
        ] {
            let set = self.exactly(&self.context(), &test, true).filter(|_| self.is_affine(start));
            unlimited = unlimited.and(&simplest(&set.ok_or_else(|| no_sum(start.span))?, &self.context())?);
        }
        let inside = within(&self.known, &unlimited);
        let known_outside = std::mem::replace(&mut self.known, inside);
        self.open_block();
        self.loops += 1;
        Ok(OpenLoop {
            value,
            trips,
            counter,
            first,
            stride,
            unlimited,
            limits: Set::universe(),
            test: Span::NONE,
            has_break: false,
            known_outside,
            values_outside: self.values.clone(),
        })
    }

    /// The loop ends before the first iteration in which `test` fails.
    pub fn limit_loop(&mut self, open: &mut OpenLoop, test: &Expr) -> Result<()> {
        // A counter meets the size that it must not equal only if that is not negative.
        if matches!(test.kind(), ExprKind::Binary(BinaryOp::Ne, ..)) {
            self.assumed = self.with_sizes_of(test);
        }
        let holds = self.exactly(&self.context(), test, true).ok_or_else(|| no_sum(test.span))?;
        (open.limits, open.test) = (self.until_failure(open, &holds)?, test.span);
        self.known = within(&self.known, &open.limits);
        Ok(())
    }

    /// The loop ends after the first iteration in which `condition` holds.
    pub fn break_loop(&mut self, open: &mut OpenLoop, condition: &Expr) -> Result<()> {
        if *condition.kind() == ExprKind::Bool(false) {
            return Ok(());
        }
        let mut place = condition.span;
        condition.walk(&mut |part| {
            place = if part.as_var().is_some() && !self.is_index(part) { part.span.or(place) } else { place };
        });
        let refusal = || not_affine(place, "only counters and sizes can decide where a loop ends");
        let breaks = self.exactly(&self.context(), condition, true).ok_or_else(refusal)?;
        let is_past = open.moved(&open.unlimited.and(&open.limits).and(&breaks));
        (open.limits, open.has_break) = (self.until_failure(open, &open.limits.subtract(&is_past)?)?, true);
        Ok(())
    }

    /// The iterations do nothing after the first at whose end `reason` is not 0. The result is that reason.
    pub fn stop_loop(&mut self, open: &mut OpenLoop, reason: Expr, span: Span) -> Result<Expr> {
        let id = self.declare("stopped", Life::Local, Some(Scalar::I32), Vec::new(), span);
        let body = self.close_block();
        self.store(id, Vec::new(), Expr::int(0), None, span)?;
        self.open_block();
        self.block = body;
        self.store(id, Vec::new(), reason, None, span)?;
        let (flag, then) = (self.load(id, Vec::new(), span)?, std::mem::take(&mut self.block));
        let condition = Expr::binary(BinaryOp::Eq, flag.clone(), Expr::int(0));
        self.add(ConstructKind::Branch { condition, then, otherwise: Vec::new() }, span);
        open.has_break = true;
        Ok(flag)
    }

    /// Whether an iteration leaves a variable with another value than it was taken to have in all.
    pub fn changes_a_constant(&self, open: &OpenLoop) -> bool {
        open.values_outside.iter().any(|(id, value)| self.values.get(id) != Some(value))
    }

    /// Gives the number of iterations, if it has a formula.
    pub fn close_loop(&mut self, open: OpenLoop, span: Span) -> Result<Option<Expr>> {
        let (body, counter) = (self.close_block(), open.counter);
        let trips = open.all_trips().filter(|_| !open.has_break);
        (self.known, self.values, self.loops) = (open.known_outside, open.values_outside, self.loops - 1);
        let domain = open.unlimited.and(&open.limits).pruned()?;
        if domain.pieces().iter().any(|piece| !is_bounded(piece, counter)) {
            return Err(not_affine(
                open.test,
                "the counter need not reach this bound, so the loop never ends",
            ));
        }
        self.add(ConstructKind::Loop { counter, domain, body }, span);
        Ok(trips)
    }

    /// The iterations up to which `holds` has never failed.
    fn until_failure(&self, open: &OpenLoop, holds: &Set) -> Result<Set> {
        let outside = open.known_outside.and(&self.assumed);
        let (context, all) = (within(&outside, &open.unlimited), open.unlimited.and(&outside.into()));
        let holds = simplest(holds, &context)?;
        let fails = all.subtract(&holds)?;
        if open.moved(&fails).and(&holds).is_empty()? {
            return Ok(holds);
        }
        let earlier = Name::new("earlier.");
        let failed = fails.renamed(&|name| if *name == open.counter { earlier } else { *name });
        let failed =
            failed.with(Constraint::le(Aff::var(earlier), Aff::var(open.counter))).project_out(&[earlier])?;
        simplest(&all.subtract(&failed)?, &context)
    }
}

impl OpenLoop {
    pub fn counter(&self) -> Name {
        self.counter
    }

    /// Whether this iteration is the last, if that has a formula.
    pub fn is_last(&self) -> Option<Expr> {
        Some(Expr::binary(BinaryOp::Eq, (self.trips.clone() + Expr::int(1)).simplified(), self.all_trips()?))
    }

    /// The iterations that follow those in `set`.
    fn moved(&self, set: &Set) -> Set {
        set.substitute(&|name| (*name == self.counter).then(|| Aff::var(name) - self.stride))
    }

    /// There is a formula if every limit is an upper bound of the counter.
    fn all_trips(&self) -> Option<Expr> {
        let [limits] = self.limits.pieces() else { return None };
        let bounds = limits.bounds(&self.counter);
        let trips = bounds.upper.iter().map(|last| {
            let span = Expr::from(last) - self.first.clone() + Expr::int(self.stride);
            Expr::binary(BinaryOp::FloorDiv, span, Expr::int(self.stride)).simplified()
        });
        let fewest = trips.reduce(|a, b| Expr::call("minimum", vec![a, b]))?;
        (bounds.lower.is_empty() && bounds.upper.len() == limits.constraints().len())
            .then(|| Expr::call("maximum", vec![Expr::int(0), fewest]))
    }
}

/// The shadow also finds a bound on a counter that stands under a quotient.
fn is_bounded(piece: &Basic, counter: Name) -> bool {
    let (later, own) = (Name::new("later."), Aff::var(counter));
    let below = piece
        .renamed(&|name| if *name == counter { later } else { *name })
        .with(Constraint::le(own, Aff::var(later)));
    below
        .shadow(&[later])
        .is_ok_and(|shadow| shadow.is_empty() == Ok(true) || !shadow.bounds(&counter).upper.is_empty())
}

/// The same set where `context` holds. The cases of a minimum come together again as one conjunction.
fn simplest(set: &Set, context: &Basic) -> Result<Set> {
    let hull = Set::from(set.hull(context)?);
    let is_convex = hull.and(&context.clone().into()).is_subset(set)?;
    Ok(if is_convex { &hull } else { set }.gist(context)?)
}
