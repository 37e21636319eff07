//! Where a loop's counter starts and ends. What data give is stored before the loop.

use base::{Diagnostic, Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::CReader;
use super::counters::{Induction, Repetition};
use super::memory::factors_of;
use super::operators::operator;
use super::places::{CPlace, Operand};
use super::value::{CValue, cast};
use crate::import::builder::not_affine;
use crate::import::c::syntax::{Kind, Node, Target};

/// No counter gets this far, so a bound beyond it can be cut to it.
const FARTHEST: i64 = 1 << 30;
/// A counter with a longer step might get there after all.
const LONGEST_STEP: i64 = 64;

/// A part of a loop's test, with those of its two sides that were evaluated before the loop.
pub struct Conjunct<'n> {
    node: &'n Node,
    sides: [Option<Operand>; 2],
}

impl CReader<'_> {
    fn is_unsigned(&self, counter: &Induction) -> bool {
        self.builder.dtype(counter.id).is_some_and(Scalar::is_unsigned)
    }

    /// The first value of a counter, as a formula that can stand in a domain.
    pub(super) fn first_value(&mut self, counter: &Induction, repetition: &Repetition) -> Result<Expr> {
        let span = if repetition.start.is_empty() { repetition.test.span } else { repetition.start.span };
        if let Some(start) = counter.start.clone().filter(|it| self.builder.is_affine(it))
            && (self.probes > 0 || !self.is_unsigned(counter) || self.is_unwrapped(&start, span))
        {
            return Ok(start.at(span));
        }
        // If the counter itself were read, every assignment to it would have to stay.
        let last = repetition
            .start
            .operands(",")
            .pop()
            .map(|it| if matches!(it.kind, Kind::Group) { &it.parts[it.parts.len() - 1] } else { it });
        let given = last.filter(|it| match &it.kind {
            Kind::Declare(declared) => declared.name == counter.name,
            kind => matches!(kind, Kind::Assign("")) && it.parts[0].name() == Some(counter.name),
        });
        let is_plain = |it: &&Node| !self.has_effects(it) && !it.any(&|it| it.name() == Some(counter.name));
        let dtype = self.narrow_type(counter.object).or(self.builder.dtype(counter.id));
        let value = match (&counter.start, given.and_then(|it| it.parts.last()).filter(is_plain)) {
            (Some(start), _) => self.convert(CValue::of_index(start.clone(), Scalar::I32), dtype),
            (_, Some(given)) if self.object_named(counter.name) == Some(counter.object) => {
                self.number(given).map(|it| self.convert(it, dtype))?
            }
            _ => self.read(&CPlace::whole(counter.object), span)?,
        };
        if !value.expr.any(&|it| it.variable().is_some()) {
            return Err(not_affine(span, "a counter must stay within the range of an `int`"));
        }
        // A run reports a float that no `int` holds, where it would silently cut an integer.
        let whole = if dtype.is_some_and(|it| it.bytes() == 8 || it.is_unsigned() && counter.start.is_some())
        {
            cast(Scalar::F64, value.expr)
        } else {
            value.expr
        };
        self.held(&format!("{}_first", counter.name), whole, self.is_unsigned(counter), span)
    }

    /// Whether an index is not negative. For a script, and not for a comparison, that may become an assumption.
    fn is_unwrapped(&mut self, index: &Expr, span: Span) -> bool {
        if self.builder.is_natural(index) {
            return true;
        } else if !self.program.reading.defines_sizes || !self.builder.assume_natural(index) {
            return false;
        }
        self.warn(Diagnostic::warning(span, "this unsigned value is assumed not to wrap around below zero"));
        true
    }

    fn held(&mut self, name: &str, value: Expr, is_natural: bool, span: Span) -> Result<Expr> {
        let held = self.builder.hold(name, value, span)?;
        if is_natural {
            self.builder.suppose(&Expr::binary(BinaryOp::Ge, held.clone(), Expr::int(0)), true);
        }
        Ok(held)
    }

    /// The factors of the count of a loop such as `for (i = 0; i < n*m; i++)`.
    pub(super) fn product_of_sizes(
        &mut self,
        counter: &Induction,
        repetition: &Repetition,
    ) -> Result<Option<Vec<Expr>>> {
        let (Kind::Infix("<"), [left, right]) = (&repetition.test.kind, &repetition.test.parts[..]) else {
            return Ok(None);
        };
        let is_plain = (counter.start.as_ref().and_then(Expr::as_int), counter.step.as_int())
            == (Some(0), Some(1))
            && left.name() == Some(counter.name)
            && self.narrow_type(counter.object).is_none()
            && !repetition.tests_last
            && !repetition
                .body
                .any(&|it| matches!(it.kind, Kind::Jump(target) if target != Target::Continue));
        if !is_plain || !self.is_invariant(right, repetition) {
            return Ok(None);
        }
        let Operand::Number(CValue { index: Some(count), .. }) = self.value(right)? else { return Ok(None) };
        let factors = factors_of(&count);
        let are_sizes = factors.len() > 1
            && factors.iter().all(|it| it.to_aff().is_some() && self.builder.is_natural(it));
        Ok(are_sizes.then_some(factors))
    }

    /// Evaluates the bounds that a counter is compared with. `data` gets those that are stored.
    pub(super) fn conjuncts<'n>(
        &mut self,
        counter: &Induction,
        repetition: &Repetition<'n>,
        data: &mut Vec<Expr>,
    ) -> Result<Vec<Conjunct<'n>>> {
        let test = repetition.test;
        let mut conjuncts = Vec::new();
        for node in if self.has_effects(test) { vec![test] } else { test.operands("&&") } {
            let mut sides = [None, None];
            if let Kind::Infix(symbol) = node.kind
                && operator(symbol).is_some_and(BinaryOp::is_comparison)
            {
                for (at, side) in node.parts.iter().enumerate() {
                    let other = &node.parts[1 - at];
                    let reads_data =
                        other.any(&|it| matches!(it.kind, Kind::Index | Kind::Prefix("*") | Kind::Member(_)));
                    if other.any(&|it| it.name() == Some(counter.name))
                        && !reads_data
                        && self.is_invariant(side, repetition)
                    {
                        sides[at] = Some(self.bound(side, counter, data)?);
                    }
                }
            }
            conjuncts.push(Conjunct { node, sides });
        }
        Ok(conjuncts)
    }

    fn bound(&mut self, side: &Node, counter: &Induction, data: &mut Vec<Expr>) -> Result<Operand> {
        let (name, span) = (format!("{}_end", counter.name), side.span);
        let value = match self.value(side)? {
            Operand::Number(value) if value.is_integer() => value,
            Operand::Pointer(mut place) => {
                if let Some(last) = place
                    .indices
                    .last_mut()
                    .filter(|it| !(self.builder.is_index(it) && self.builder.is_affine(it)))
                {
                    data.push(last.clone());
                    *last = self.held(&name, last.clone(), false, span)?;
                }
                return Ok(Operand::Pointer(place));
            }
            other => return Ok(other),
        };
        let own = CValue::data(Expr::var(counter.name), self.builder.dtype(counter.id));
        let dtype = own.meet(&value).0.unwrap_or(Scalar::I32);
        let value = self.convert(value, Some(dtype));
        if let Some(index) = value.index.as_ref().filter(|it| self.builder.is_affine(it))
            && (dtype.is_signed() || self.is_unwrapped(index, span))
        {
            return Ok(Operand::Number(value));
        }
        let is_far = counter.step.as_int().is_none_or(|step| step.abs() > LONGEST_STEP)
            || !value.expr.any(&|it| it.variable().is_some());
        if dtype != Scalar::I32 && is_far {
            return Err(not_affine(span, "a counter must stay within the range of an `int`"));
        }
        let mut cut = value.expr.clone();
        if dtype != Scalar::I32 {
            cut = Expr::call("minimum", vec![value.cast(dtype), cast(dtype, Expr::int(FARTHEST))]);
        }
        if dtype == Scalar::I64 {
            cut = Expr::call("maximum", vec![cut, Expr::int(-FARTHEST)]);
        }
        data.push(value.expr);
        let held = self.held(&name, cut, dtype.is_unsigned(), span)?;
        Ok(Operand::Number(CValue::integer(cast(dtype, held.clone()), dtype, Some(held))))
    }

    /// A part of the test in this iteration.
    pub(super) fn holds(&mut self, conjunct: Conjunct) -> Result<CValue> {
        let Conjunct { node, sides } = conjunct;
        let (Kind::Infix(symbol), true) = (&node.kind, sides.iter().any(Option::is_some)) else {
            return self.test(node);
        };
        let [left, right] = sides;
        let left = left.map_or_else(|| self.value(&node.parts[0]), Ok)?;
        let right = right.map_or_else(|| self.value(&node.parts[1]), Ok)?;
        self.combine(symbol, left, right, node.span).and_then(|it| self.as_number(it, node.span))
    }

    /// The test was read as if the counter had not wrapped. This proves that it cannot have.
    pub(super) fn check_range(&mut self, counter: &Induction, next: &Expr, span: Span) -> Result<()> {
        match self.narrow_type(counter.object) {
            Some(narrow) if !self.builder.is_within(next, narrow) => Err(not_affine(
                span,
                &format!("the counter may pass the range of its type, {}", narrow.name()),
            )
            .hint("count with `int`")),
            None if self.probes == 0 && self.is_unsigned(counter) && !self.builder.is_natural(next) => {
                Err(wraps(span))
            }
            _ => Ok(()),
        }
    }
}

fn wraps(span: Span) -> Diagnostic {
    not_affine(span, "an unsigned value here may wrap around")
        .hint("count with `int`, or subtract nothing, as in `i + 1 < n`")
}
