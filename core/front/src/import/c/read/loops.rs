//! C's loops. One that counts becomes a domain, and whatever else may end it becomes a flag.

use base::sorting::Sorting;
use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind, Scalar};

use super::CReader;
use super::bounds::Conjunct;
use super::counters::{Induction, Repetition, skips};
use super::jumps::{Jumps, constant};
use crate::import::builder::{OpenLoop, both, either, negation, not_affine};
use crate::import::c::syntax::{Kind, Node, Target};
use crate::import::words::refuse;

/// An integer that is doubled or halved so often no longer changes.
const MAX_ROUNDS: i64 = 64;

impl CReader<'_> {
    pub(super) fn repeat(&mut self, node: &Node, tests_last: bool) -> Result<Jumps> {
        let [start, test, step, body] = &node.parts[..] else { return Ok(Jumps::default()) };
        if tests_last && test.constant() == Some((0, false)) {
            let mut jumps = self.statement(body)?;
            jumps.take(Target::Break);
            jumps.take(Target::Continue);
            return Ok(jumps);
        }
        let is_shared_out = self.team.takes_loop();
        self.statement(start)?;
        let uses = self.program.surveyor.uses(&[test, body, step]);
        let repetition = Repetition { start, test, step, body, tests_last, uses };
        if self.is_geometric(&repetition) {
            self.inductions(&repetition)?;
            return self.within_loop(|reader| reader.rounds(&repetition, node.span));
        }
        let mut inductions = self.inductions(&repetition)?;
        let conjuncts = test.operands("&&");
        inductions.order_by_key(|it| {
            let mention = conjuncts.iter().position(|node| node.any(&|node| node.name() == Some(it.name)));
            (
                mention.unwrap_or(usize::MAX),
                it.step.as_int().is_none(),
                !step.any(&|node| node.name() == Some(it.name)),
            )
        });
        // Another counter must not hide that the threads share it, and a narrow one may wrap.
        let mut is_first = true;
        inductions.retain(|it| {
            std::mem::take(&mut is_first) || !is_shared_out && self.narrow_type(it.object).is_none()
        });
        for (at, it) in inductions.iter().enumerate() {
            if at == 0 || step.any(&|node| node.name() == Some(it.name)) {
                self.builder.mark_counter(it.id);
            }
        }
        self.within_loop(|reader| reader.shaped(&repetition, inductions, is_shared_out, node.span))
    }

    /// What is supposed of the loop's bounds ends with it.
    fn within_loop(&mut self, read: impl FnOnce(&mut Self) -> Result<Jumps>) -> Result<Jumps> {
        let (known, block) = (self.builder.suppose(&constant(true), true), (self.tick(), true));
        self.blocks.push(block);
        let jumps = read(self)?;
        self.blocks.pop();
        self.builder.restore(known);
        Ok(jumps)
    }

    /// A loop that doubles or halves its variable gets a counter of its own.
    fn rounds(&mut self, repetition: &Repetition, span: Span) -> Result<Jumps> {
        let mut open = self.builder.open_loop("round", &Expr::int(0), 1)?;
        let test = Expr::binary(BinaryOp::Lt, open.value.clone(), Expr::int(MAX_ROUNDS));
        self.builder.limit_loop(&mut open, &test)?;
        let condition = self.test(repetition.test)?.expr;
        let jumps = self.tested_iteration(repetition, condition)?;
        let (mut jumps, _) = self.close(open, jumps, false, span)?;
        jumps.take(Target::Break);
        Ok(jumps)
    }

    fn shaped(
        &mut self,
        repetition: &Repetition,
        mut inductions: Vec<Induction>,
        is_shared_out: bool,
        span: Span,
    ) -> Result<Jumps> {
        let Some(counter) = inductions.first().cloned() else {
            let place = [repetition.step, repetition.test].into_iter().find(|it| !it.is_empty());
            return Err(not_affine(
                place.map_or(span, |it| it.span),
                "no integer changes by a constant in each iteration",
            )
            .hint("a loop needs a counter and a bound; a test of data may end it earlier"));
        };
        if let Some(factors) = self.product_of_sizes(&counter, repetition)? {
            self.each(counter.name, &factors, span, &mut |reader, trips| {
                reader.enter_iteration(is_shared_out, None)?;
                inductions.iter().for_each(|it| reader.builder.know(it.id, it.after(trips.clone())));
                reader.tested_iteration(repetition, constant(true)).map(drop)
            })?;
            return Ok(Jumps::default());
        }
        inductions[0].start = Some(self.trusting(true, |it| it.first_value(&counter, repetition))?);
        self.counted_loop(repetition, &inductions, is_shared_out, span)
    }

    /// As in `for (s = n/2; s > 0; s >>= 1)`.
    fn is_geometric(&mut self, repetition: &Repetition) -> bool {
        let Repetition { test, step, uses, tests_last, .. } = repetition;
        let step = if step.is_empty() { repetition.body.statements().last().unwrap_or(step) } else { step };
        let (operator, target, by) = match (&step.kind, &step.parts[..]) {
            (Kind::Assign(""), [target, Node { kind: Kind::Infix(operator), parts, .. }]) => {
                let own = parts.iter().position(|it| it.name() == target.name() && it.name().is_some());
                let Some(own) = own.filter(|own| *own == 0 || *operator == "*") else { return false };
                (*operator, target, &parts[1 - own])
            }
            (Kind::Assign(operator), [target, by]) => (*operator, target, by),
            _ => return false,
        };
        let Some((name, (by, _))) = target.name().zip(by.constant()) else { return false };
        let symbol = self.object_named(name).and_then(|object| self.objects[object].symbol);
        let dtype = symbol.and_then(|id| self.builder.dtype(id)).filter(|it| it.is_integer());
        let start = symbol.and_then(|id| self.builder.value_of(id)).and_then(|it| it.as_int());
        let settles = match operator {
            _ if start == Some(0) && matches!(operator, "*" | "<<") => false,
            "*" => by > 1 && (by % 2 == 0 || dtype.is_some_and(|it| it.is_signed() && it.bytes() >= 4)),
            "/" => by > 1,
            _ => matches!(operator, "<<" | ">>") && by > 0,
        };
        let is_skipped = repetition.step.is_empty() && skips(repetition.body);
        // Once the variable has settled, only a jump could end the loop.
        let may_jump =
            repetition.body.any(&|it| matches!(it.kind, Kind::Jump(target) if target != Target::Continue));
        let is_strict = matches!(test.kind, Kind::Name(_))
            || matches!(test.kind, Kind::Infix("<" | "<=") if operator != "/" && operator != ">>")
                && start > Some(0);
        let has_other_change = may_jump && !is_strict
            || self
                .program
                .surveyor
                .uses(&[test])
                .names
                .keys()
                .any(|it| *it != name && uses.of(it).is_changed());
        let is_alone = uses.of(name).assignments == 1 && !self.frame.uses.of(name).is_addressed;
        settles
            && dtype.is_some()
            && is_alone
            && repetition.is_tested(name)
            && !(has_other_change || is_skipped || *tests_last || self.has_effects(test))
    }

    /// The first of `inductions` gives the loop its name and its direction.
    fn counted_loop(
        &mut self,
        repetition: &Repetition,
        inductions: &[Induction],
        is_shared_out: bool,
        span: Span,
    ) -> Result<Jumps> {
        let (counter, mut data) = (&inductions[0], Vec::new());
        let (stride, pace) = self.stride(counter, repetition)?;
        let conjuncts = self.trusting(true, |it| it.conjuncts(counter, repetition, &mut data))?;
        let start = counter.start.clone().unwrap_or(Expr::int(0));
        let mut open = self.builder.open_loop(counter.name, &start, stride)?;
        let paced = |op| pace.clone().map(|pace| Expr::binary(op, open.trips.clone(), pace));
        let trips = paced(BinaryOp::FloorDiv).unwrap_or(open.trips.clone());
        let is_visited = paced(BinaryOp::Mod)
            .map_or(constant(true), |rest| Expr::binary(BinaryOp::Eq, rest, Expr::int(0)));
        self.builder.know(counter.id, Some(open.value.clone()));
        inductions[1..].iter().for_each(|it| self.builder.know(it.id, it.after(trips.clone())));
        let next = open.value.clone() + Expr::int(stride);

        let mut jumps = Jumps::default();
        if repetition.tests_last {
            jumps = self.tested_iteration(repetition, constant(true))?;
            let goes_on = jumps.goes_on();
            let (affine, other) = self.guarded(goes_on.clone(), span, |it| {
                let (affine, other) = it.split_test(conjuncts, counter, &next)?;
                Ok((affine, it.builder.condition(other, span)))
            })?;
            self.builder.break_loop(&mut open, &negation(&affine))?;
            jumps.add(Target::Break, both(&goes_on, &negation(&other)));
            self.check_range(counter, &next, repetition.test.span)?;
        } else {
            let (affine, other) = self.split_test(conjuncts, counter, &open.value.clone())?;
            self.builder.limit_loop(&mut open, &affine.at(repetition.test.span))?;
            self.check_range(counter, &next, repetition.test.span)?;
            let inner = self.guarded(is_visited.clone(), span, |reader| {
                reader.enter_iteration(is_shared_out, Some(&open))?;
                let jumps = reader.tested_iteration(repetition, other)?;
                reader.leave_iteration(is_shared_out, &open).map(|()| jumps)
            })?;
            jumps.add_within(&is_visited, inner);
        }
        if data.iter().any(|bound| self.builder.is_changed_in_block(bound)) {
            return Err(not_affine(repetition.test.span, "the loop changes its own bound"));
        }
        let ends_in_test = !repetition.tests_last && self.has_effects(repetition.test);

        let (mut jumps, trips) =
            self.close(open, jumps, ends_in_test, span).map_err(|error| error.or_at(repetition.test.span))?;
        if let Some(trips) = trips.filter(|_| pace.is_none()) {
            for it in inductions {
                let trips = if it.step.as_int().is_some() {
                    trips.clone()
                } else {
                    self.builder.plainest(trips.clone())
                };
                self.builder.know(it.id, it.after(trips));
            }
        }
        if ends_in_test {
            // The test is made once more, and fails.
            self.guarded(jumps.goes_on(), span, |it| it.effect(repetition.test))?;
        }
        jumps.take(Target::Break);
        Ok(jumps)
    }

    /// The step of the domain. A counter whose step is a size passes every value, and the second says which count.
    fn stride(&mut self, counter: &Induction, repetition: &Repetition) -> Result<(i64, Option<Expr>)> {
        if let Some(step) = counter.step.as_int().filter(|step| step.unsigned_abs() < 1 << 30) {
            return Ok((step, None));
        }
        let is_inequality = |it: &&Node| matches!(it.kind, Kind::Infix("<" | "<=" | ">" | ">="));
        let is_monotone = repetition.test.operands("&&").iter().all(is_inequality)
            && !repetition.test.any(&|it| it.is_update() || matches!(it.kind, Kind::Infix("%" | "&")));
        if let Some(step) = counter
            .step
            .to_aff()
            .filter(|it| it.as_constant().is_none() && is_monotone && !repetition.tests_last)
        {
            let sign = if step.terms().iter().any(|(_, factor)| *factor > 0) { 1 } else { -1 };
            let (pace, rest) = (Expr::from(&(step.clone() * sign)), Expr::from(&(step * sign - 1)));
            let is_plain = self.narrow_type(counter.object).is_none()
                && (sign > 0 || self.builder.dtype(counter.id).is_some_and(Scalar::is_signed));
            if is_plain && self.builder.assume_natural(&rest) {
                return Ok((sign, Some(pace)));
            }
        }
        let place = if repetition.step.is_empty() { repetition.test } else { repetition.step };
        Err(not_affine(place.span, "a loop's counter must change by a constant, or by a size"))
    }

    /// The parts of the test that are affine, and the others. It is read as if the counter's `value` had not wrapped.
    fn split_test(
        &mut self,
        conjuncts: Vec<Conjunct>,
        counter: &Induction,
        value: &Expr,
    ) -> Result<(Expr, Expr)> {
        let is_unsigned = self.builder.dtype(counter.id).is_some_and(Scalar::is_unsigned);
        let natural = Expr::binary(BinaryOp::Ge, value.clone(), Expr::int(0));
        let outside = self.builder.suppose(&if is_unsigned { natural } else { constant(true) }, true);
        let (mut affine, mut other) = (constant(true), constant(true));
        for conjunct in conjuncts {
            let holds = self.trusting(true, |it| it.holds(conjunct))?.expr;
            let all = if self.builder.is_affine_condition(&holds) { &mut affine } else { &mut other };
            *all = both(all, &holds);
        }
        self.builder.restore(outside);
        Ok((affine, other))
    }

    /// The body and the step, which run where `condition` holds. Elsewhere the loop ends.
    fn tested_iteration(&mut self, repetition: &Repetition, condition: Expr) -> Result<Jumps> {
        let (span, mut jumps) = (repetition.body.span, Jumps::default());
        let condition = if condition == constant(true) {
            condition
        } else {
            self.builder.condition(condition, repetition.test.span)
        };
        let inner = self.guarded(condition.clone(), span, |reader| {
            let mut jumps = reader.statement(repetition.body)?;
            jumps.take(Target::Continue);
            reader.guarded(jumps.goes_on(), repetition.step.span, |it| it.statement(repetition.step))?;
            Ok(jumps)
        })?;
        jumps.add(Target::Break, negation(&condition));
        jumps.add_within(&condition, inner);
        Ok(jumps)
    }

    /// Gives the jumps that have left the loop, and the number of iterations if it has a formula. A `break` that only
    /// narrows the domain is among them only if it `tells_all`.
    fn close(
        &mut self,
        mut open: OpenLoop,
        jumps: Jumps,
        tells_all: bool,
        span: Span,
    ) -> Result<(Jumps, Option<Expr>)> {
        if self.builder.changes_a_constant(&open) {
            return refuse(span, "this loop changes an integer under another name than its own");
        }
        let (mut reason, mut further, mut affine) = (None, Vec::new(), constant(false));
        for (target, condition) in jumps.to {
            let (plain, other): (Vec<Expr>, Vec<Expr>) =
                disjuncts(&condition).into_iter().partition(|it| self.builder.is_affine_condition(it));
            affine = plain.iter().fold(affine, |all, it| either(&all, it));
            if tells_all || target != Target::Break || !other.is_empty() {
                further.push(target);
                let code = Expr::int(further.len() as u64);
                reason = Some(Expr::select(condition, code, reason.unwrap_or(Expr::int(0))));
            }
        }
        self.builder.break_loop(&mut open, &affine)?;
        let (mut jumps, flag) =
            (Jumps::default(), reason.map(|it| self.builder.stop_loop(&mut open, it, span)).transpose()?);
        for ((target, code), flag) in further.into_iter().zip(1..).zip(flag.iter().cycle()) {
            jumps.add(target, Expr::binary(BinaryOp::Eq, flag.clone(), Expr::int(code)));
        }
        let unbounded = |error: Diagnostic| {
            let error = if flag.is_some() {
                not_affine(error.span, "no bound that counters and sizes give ends this loop")
            } else {
                error
            };
            error.hint("a loop needs a counter and a bound; a test of data may end it earlier")
        };
        Ok((jumps, self.builder.close_loop(open, span).map_err(unbounded)?))
    }
}

fn disjuncts(condition: &Expr) -> Vec<Expr> {
    match condition.kind() {
        ExprKind::Binary(BinaryOp::Or, left, right) => [disjuncts(left), disjuncts(right)].concat(),
        _ => vec![condition.clone()],
    }
}
