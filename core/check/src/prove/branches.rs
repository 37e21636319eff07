//! Conditions. One on counters divides the iterations, and one on data is taken both ways.

use base::sets::Solved;
use ir::kernel::{BinaryOp, Dtype, Scalar, UnaryOp};
use ir::typed::{Math, Term, TermKind};

use super::value::{Regrouping, Scope, Value};
use super::{Doubts, Gap, Prover, doubt};
use crate::model::foregone;

impl<'a> Prover<'_, 'a> {
    pub(super) fn by_branches(
        &mut self,
        a: &Value<'a>,
        b: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Doubts<'a>>> {
        for (choice, other) in [(a, b), (b, a)] {
            if let Some(cases) = self.choices(choice, scope)? {
                return self.unequal_cases(&cases, other).map(Some);
            }
        }
        Ok(None)
    }

    /// What a conditional comes to, case by case.
    pub(super) fn choices(
        &mut self,
        value: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Vec<(Value<'a>, Scope<'a>)>>> {
        let Some(TermKind::If { condition, then, otherwise }) = value.kind() else {
            return self.known_extreme(value, scope);
        };
        let cases = self.truths(&value.with(condition), scope)?.into_iter();
        Ok(Some(
            cases.map(|(holds, scope)| (value.with(if holds { then } else { otherwise }), scope)).collect(),
        ))
    }

    /// The lesser or the greater of two integers, if it is known which that is.
    fn known_extreme(
        &mut self,
        value: &Value<'a>,
        scope: &Scope<'a>,
    ) -> Solved<Option<Vec<(Value<'a>, Scope<'a>)>>> {
        let Some(TermKind::Math(function @ (Math::Min | Math::Max), args)) = value.kind() else {
            return Ok(None);
        };
        if scope.facts.is_empty() || !value.dtype.as_scalar().is_some_and(Scalar::is_integer) {
            return Ok(None);
        }
        for (left, right) in [(&args[0], &args[1]), (&args[1], &args[0])] {
            let greater = Term::new(
                TermKind::Binary(BinaryOp::Gt, left.clone(), right.clone()),
                Dtype::BOOL,
                left.span,
            );
            if let [(holds, scope)] = &self.truths(&value.with(&greater), scope)?[..] {
                return Ok(Some(vec![(
                    value.with(if *holds == (*function == Math::Max) { left } else { right }),
                    scope.clone(),
                )]));
            }
        }
        Ok(None)
    }

    /// Two writes happen together, at one element, with one value.
    pub(super) fn unequal_effects(
        &mut self,
        [a, b]: &[Value<'a>; 2],
        scope: &Scope<'a>,
    ) -> Solved<Doubts<'a>> {
        let mut doubts = Vec::new();
        let [(ours, x), (theirs, y)] = [a, b].map(|it| self.model(it.side).store(it.at.access));
        // Where reads are followed to their writes, the two may keep a value in different cells.
        let is_followed = [a, b].iter().map(|it| it.at.access).all(|write| {
            write.has_known_cell()
                && self.approach.open.contains(&write.variable)
                && !self.is_unfollowed(&write.variable)
        });
        for (runs, scope) in self.runs(a, scope)? {
            for (runs_too, scope) in self.runs(b, &scope)? {
                if runs != runs_too || ours.path != theirs.path {
                    doubts.extend(doubt(a, b, &scope, Gap::Operations));
                } else if runs {
                    // Where a reduction keeps its partial results is the scheduler's affair.
                    if !is_followed && !scope.has_hole([(a, ours), (b, theirs)]) {
                        doubts.extend(self.unequal_indices([(a, ours), (b, theirs)], &scope)?);
                    }
                    doubts.extend(self.unequal(&a.with(x), &b.with(y), &scope)?);
                }
            }
        }
        Ok(doubts)
    }

    fn runs(&mut self, write: &Value<'a>, scope: &Scope<'a>) -> Solved<Vec<(bool, Scope<'a>)>> {
        match write.condition() {
            Some(condition) => self.truths(&write.with(&condition), scope),
            None => Ok(vec![(true, scope.clone())]),
        }
    }

    /// The scope in parts, in each of which the condition has one truth value.
    fn truths(&mut self, condition: &Value<'a>, scope: &Scope<'a>) -> Solved<Vec<(bool, Scope<'a>)>> {
        let mut cases = Vec::new();
        if let Some(sets) = self.affine_truths(condition) {
            for (holds, set) in [true, false].into_iter().zip(&sets) {
                cases.extend(scope.within(set)?.map(|scope| (holds, scope)));
            }
            return Ok(cases);
        }
        if let Some(holds) = condition.term().and_then(foregone) {
            return Ok(vec![(holds, scope.clone())]);
        }
        // A flag stands for the condition that it holds.
        if condition.load().is_some() {
            let held = self.opened(condition, scope)?;
            if held.iter().all(|(held, _)| held.term().is_some() && held.load().is_none()) {
                for (held, scope) in held {
                    cases.extend(self.truths(&held, &scope)?);
                }
                return Ok(cases);
            }
        }
        if let Some(opposite) = condition.term().and_then(opposite) {
            let cases = self.truths(&condition.with(&opposite), scope)?;
            return Ok(cases.into_iter().map(|(holds, scope)| (!holds, scope)).collect());
        }
        if let Some(TermKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)) = condition.kind() {
            for (holds, scope) in self.truths(&condition.with(left), scope)? {
                match holds == (*op == BinaryOp::Or) {
                    true => cases.push((holds, scope)),
                    false => cases.extend(self.truths(&condition.with(right), &scope)?),
                }
            }
            return Ok(cases);
        }
        for (at, (fact, holds)) in scope.facts.iter().enumerate().rev() {
            // A condition is compared given those before it, so that this comes to an end.
            if self.is_equal(
                fact,
                condition,
                &Scope {
                    facts: scope.facts[..at].to_vec(),
                    regrouping: Regrouping::Nothing,
                    ..scope.clone()
                },
            )? {
                return Ok(vec![(*holds, scope.clone())]);
            }
        }
        let supposing = |holds| {
            let mut scope = scope.of_operands(false).into_owned();
            scope.facts.push((condition.clone(), holds));
            (holds, scope)
        };
        Ok([true, false].map(supposing).into())
    }

    /// A comparison that is only a try, and leaves no mark if it fails.
    pub(super) fn is_equal(&mut self, a: &Value<'a>, b: &Value<'a>, scope: &Scope<'a>) -> Solved<bool> {
        let rounding = self.rounding;
        let is_equal = self.unequal(a, b, &scope.of_operands(false))?.is_empty();
        if !is_equal {
            self.rounding = rounding;
        }
        Ok(is_equal)
    }
}

/// The plainer condition of which this one is the negation. A NaN fails both `<=` and `>`.
fn opposite(condition: &Term) -> Option<Term> {
    let (op, left, right) = match condition.kind() {
        TermKind::Unary(UnaryOp::Not, operand) => return Some(operand.clone()),
        TermKind::Binary(op, left, right) => (*op, left, right),
        _ => return None,
    };
    let is_whole = left.dtype.as_scalar().is_some_and(Scalar::is_integer);
    let op = match op {
        BinaryOp::Ne => BinaryOp::Eq,
        BinaryOp::Le if is_whole => BinaryOp::Gt,
        BinaryOp::Ge if is_whole => BinaryOp::Lt,
        _ => return None,
    };
    Some(Term::new(TermKind::Binary(op, left.clone(), right.clone()), Dtype::BOOL, condition.span))
}
