//! C's assignments, branches and jumps.

use base::{Diagnostic, Result, Span};
use ir::kernel::{Expr, ExprKind, Scalar};

use super::CReader;
use super::declarations::scalar;
use super::expr::CPlace;
use super::operators::operator;
use super::parse::{CPair, Rule, part, parts};
use super::value::CValue;
use crate::import::builder::{Life, both, either, negation};

/// The conditions under which a statement does not go on to the next.
pub struct Jumps {
    pub any: Expr,
    /// It leaves the loop around it.
    pub breaks: Expr,
}

impl Jumps {
    fn new(any: bool, breaks: bool, span: Span) -> Self {
        Self { any: ExprKind::Bool(any).into(), breaks: Expr::new(ExprKind::Bool(breaks), span) }
    }

    fn none() -> Self {
        Self::new(false, false, Span::NONE)
    }
}

impl CReader<'_> {
    /// What follows a jump becomes a branch that is taken where the jump is not.
    pub(super) fn sequence(&mut self, statements: &[CPair]) -> Result<Jumps> {
        for (at, statement) in statements.iter().enumerate() {
            let (first, rest) = (self.statement(statement)?, &statements[at + 1..]);
            match first.any.kind() {
                ExprKind::Bool(false) => continue,
                ExprKind::Bool(true) => return Ok(first),
                _ if rest.is_empty() => return Ok(first),
                _ => {}
            }
            let goes_on = negation(&first.any);
            let open = self.builder.open_branch(goes_on.clone());
            let later = self.sequence(rest)?;
            self.builder.close_branch(open, self.span(statement));
            let breaks = either(&first.breaks, &both(&goes_on, &later.breaks));
            return Ok(Jumps { any: either(&first.any, &later.any), breaks });
        }
        Ok(Jumps::none())
    }

    pub(super) fn statement(&mut self, pair: &CPair) -> Result<Jumps> {
        match pair.as_rule() {
            Rule::block | Rule::body => {
                let outer = self.scope.len();
                let jumps = self.sequence(&pair.clone().into_inner().collect::<Vec<_>>());
                self.scope.truncate(outer);
                return jumps;
            }
            Rule::branch => return self.branch(pair),
            Rule::jump => return self.jump(pair),
            Rule::declaration => {
                let is_local = self.builder.name.is_some() || self.builder.is_nested();
                self.declaration(pair, if is_local { Life::Local } else { Life::Outer })?;
            }
            Rule::for_loop => self.for_loop(pair)?,
            Rule::while_loop => self.while_loop(pair)?,
            Rule::updates => {
                pair.clone().into_inner().try_for_each(|update| self.update(&update).map(drop))?
            }
            Rule::call => drop(self.call(pair)?),
            _ => {}
        }
        Ok(Jumps::none())
    }

    /// Gives the place that it has written.
    fn update(&mut self, pair: &CPair) -> Result<CPlace> {
        let (place, value) = self.new_value(pair)?;
        self.write(&place, value, self.span(pair))?;
        Ok(place)
    }

    /// The place of an assignment, `++` or `--`, and the value that it stores there.
    pub(super) fn new_value(&mut self, update: &CPair) -> Result<(CPlace, CValue)> {
        let span = self.span(update);
        let (symbol, operand) = if let Some(step) = parts(update, Rule::step).next() {
            (&step.as_str()[1..], CValue::of_index(Expr::int(1), Scalar::I32))
        } else {
            let symbol = part(update, Rule::assign)?.as_str().trim_end_matches('=');
            match parts(update, Rule::update).next() {
                Some(inner) => (symbol, self.chained(&inner)?),
                None => (symbol, self.expr(part(update, Rule::expr)?)?),
            }
        };
        let target = part(update, Rule::place).or_else(|_| part(update, Rule::pointee))?;
        let place = self.place(&target)?;
        let Some(op) = operator(symbol) else { return Ok((place, operand)) };
        let old = self.read(&place, self.span(&target))?;
        Ok((place, self.binary(op, old, operand, span)?))
    }

    /// The value of `b = c` in `a = b = c` is read back from `b`, so the assignment must not move `b`.
    fn chained(&mut self, update: &CPair) -> Result<CValue> {
        let (place, span) = (self.update(update)?, self.span(update));
        if parts(update, Rule::step).next().is_some()
            || !place.indices.iter().all(|it| self.builder.is_index(it))
        {
            return Err(Diagnostic::error(span, "this needs a statement of its own"));
        }
        self.read(&place, span)
    }

    pub(super) fn write(&mut self, place: &CPlace, value: CValue, span: Span) -> Result<()> {
        let dtype = self.builder.dtype(place.id);
        let (stored, known) = (value.stored_as(dtype), self.convert(value, dtype).index);
        self.builder.store(place.id, place.indices.clone(), stored, known, span)
    }

    fn branch(&mut self, pair: &CPair) -> Result<Jumps> {
        let test = part(pair, Rule::expr)?;
        let (span, value) = (self.span(&test), self.expr(test)?);
        let condition = self.builder.condition(value.index.unwrap_or(value.expr), span);
        let mut open = self.builder.open_branch(condition.clone());
        let (then, mut otherwise) = (self.statement(&part(pair, Rule::body)?)?, Jumps::none());
        if let Some(body) = parts(pair, Rule::body).nth(1) {
            self.builder.turn_branch(&mut open);
            otherwise = self.statement(&body)?;
        }
        self.builder.close_branch(open, self.span(pair));
        let merged = |then: &Expr, otherwise: &Expr| match then == otherwise {
            true => then.clone(),
            false => either(&both(&condition, then), &both(&negation(&condition), otherwise)),
        };
        Ok(Jumps { any: merged(&then.any, &otherwise.any), breaks: merged(&then.breaks, &otherwise.breaks) })
    }

    fn jump(&mut self, pair: &CPair) -> Result<Jumps> {
        let (span, has) = (self.span(pair), |rule| parts(pair, rule).next().is_some());
        if has(Rule::r#return) == self.builder.is_in_loop() {
            let message =
                if has(Rule::r#return) { "`return` cannot leave a loop" } else { "this is in no loop" };
            return Err(Diagnostic::error(span, message));
        }
        if let Some(value) = parts(pair, Rule::expr).next() {
            let value = self.expr(value)?;
            // A function that only ends with `return 0` has no result.
            if value.expr.as_int() != Some(0) || self.result.is_some() || self.builder.is_nested() {
                let declared =
                    || self.builder.declare("result", Life::Result, self.result_type, Vec::new(), span);
                let id = *self.result.get_or_insert_with(declared);
                self.write(&scalar(id), value, span)?;
            }
        }
        Ok(Jumps::new(true, has(Rule::r#break), span))
    }
}
