//! C's statements and declarations.

use base::sets::Aff;
use base::{Diagnostic, Result};
use ir::kernel::{Expr, Scalar};

use super::expr::{dtype, number, operator};
use super::parse::{CPair, Rule, part, parts, span};
use super::{CReader, Meaning};
use crate::import::builder::{Life, not_affine};

impl CReader<'_> {
    pub(super) fn statement(&mut self, pair: CPair) -> Result<()> {
        match pair.as_rule() {
            Rule::define => self.define(&pair),
            Rule::function => self.function(&pair),
            Rule::block | Rule::body => {
                let outer = self.scope.len();
                pair.into_inner().try_for_each(|inner| self.statement(inner))?;
                self.leave(outer);
                Ok(())
            }
            Rule::declaration => {
                let is_local = self.builder.name.is_some() || self.builder.is_nested();
                self.declaration(&pair, if is_local { Life::Local } else { Life::Outer })
            }
            Rule::for_loop => self.for_loop(&pair),
            Rule::branch => self.branch(&pair),
            Rule::update => {
                let value = self.new_value(&pair)?;
                let target = self.place(&part(&pair, Rule::place)?, true)?;
                self.builder.assign(target, value, span(&pair));
                Ok(())
            }
            Rule::result => self.result(&pair),
            _ => Ok(()),
        }
    }

    /// A whole number stays a size that the user can change.
    fn define(&mut self, pair: &CPair) -> Result<()> {
        let (name, value) = (part(pair, Rule::name)?, number(&part(pair, Rule::number)?)?);
        let meaning = match value.as_int() {
            Some(size) => Meaning::Variable(self.builder.declare_size(name.as_str(), size, span(&name))),
            None => Meaning::Value(value),
        };
        self.bind(name.as_str(), meaning);
        Ok(())
    }

    fn function(&mut self, pair: &CPair) -> Result<()> {
        let name = part(pair, Rule::name)?;
        if self.builder.name.replace(name.as_str().into()).is_some() {
            return Err(Diagnostic::error(span(&name), "this is a second function")
                .hint("paste one function at a time"));
        }
        parts(pair, Rule::parameter)
            .try_for_each(|parameter| self.declaration(&parameter, Life::Parameter))?;
        let body = part(pair, Rule::block)?;
        let statements = body.clone().into_inner().filter(|inner| inner.as_rule() != Rule::directive);
        match statements.rev().skip(1).find(|inner| inner.as_rule() == Rule::result) {
            Some(early) => Err(early_return(&early)),
            None => self.statement(body),
        }
    }

    fn result(&mut self, pair: &CPair) -> Result<()> {
        if self.builder.is_nested() {
            return Err(early_return(pair));
        }
        for value in parts(pair, Rule::expr) {
            let value = self.expr(value)?;
            if value.as_int().is_none() {
                let id = self.builder.declare("result", Life::Outer, None, Vec::new(), span(pair));
                let target = self.builder.initialised(id);
                self.builder.assign(target, value, span(pair));
            }
        }
        Ok(())
    }

    fn declaration(&mut self, pair: &CPair, life: Life) -> Result<()> {
        let dtype = dtype(&part(pair, Rule::type_name)?);
        for declarator in parts(pair, Rule::declarator) {
            let (name, lengths) = name_and_lengths(&declarator)?;
            let shape = lengths.into_iter().map(|length| length.map(|length| self.index(length)).transpose());
            let shape = shape.collect::<Result<Vec<_>>>()?;
            let value = parts(&declarator, Rule::expr).next().map(|value| self.expr(value)).transpose()?;
            if value.is_some() && !shape.is_empty() {
                return Err(not_affine(span(&declarator), "a pointer hides which array is meant"));
            }
            let may_change =
                self.last_assigned.get(name.as_str()).is_some_and(|at| at.start >= span(pair).end);
            let meaning = match value {
                // A name for an affine function of the counters and sizes can stand in a subscript.
                Some(value)
                    if dtype.is_some_and(Scalar::is_signed)
                        && self.builder.is_fixed(&value)
                        && !may_change =>
                {
                    Meaning::Value(value)
                }
                _ => {
                    let id = self.builder.declare(name.as_str(), life, dtype, shape, span(&name));
                    if let Some(value) = value {
                        let target = self.builder.initialised(id);
                        self.builder.assign(target, value, span(&declarator));
                    }
                    Meaning::Variable(id)
                }
            };
            self.bind(name.as_str(), meaning);
        }
        Ok(())
    }

    /// The value that an assignment, `++` or `--` stores.
    fn new_value(&mut self, update: &CPair) -> Result<Expr> {
        let (symbol, operand) = match parts(update, Rule::step).next() {
            Some(step) => (&step.as_str()[1..], Expr::int(1)),
            None => (
                part(update, Rule::assign)?.as_str().trim_end_matches('='),
                self.expr(part(update, Rule::expr)?)?,
            ),
        };
        let Some(op) = operator(symbol) else { return Ok(operand) };
        let old = self.place(&part(update, Rule::place)?, false)?;
        self.builder.binary(op, old, operand, span(update))
    }

    fn for_loop(&mut self, pair: &CPair) -> Result<()> {
        let (name, update) = (part(pair, Rule::name)?, part(pair, Rule::update)?);
        let (counter, declares_it) = (name.as_str(), parts(pair, Rule::type_name).next().is_some());
        let [start, test] = <[CPair; 2]>::try_from(parts(pair, Rule::expr).collect::<Vec<_>>())
            .map_err(|_| Diagnostic::internal("a loop lacks a part"))?;
        match self.meaning(counter) {
            Some(Meaning::Value(_)) if !declares_it => {
                return Err(Diagnostic::error(
                    span(&name),
                    format!("`{counter}` already counts a loop around this one"),
                ));
            }
            Some(&Meaning::Variable(id)) => self.builder.give_way(id),
            _ => {}
        }
        let (start, outer) = (self.index(start)?, self.scope.len());
        let step = self.step(counter, &update)?;
        let mut open = self.builder.open_loop(counter, &start, step)?;
        self.bind(counter, Meaning::Value(open.value.clone()));
        let test = self.index(test)?;
        self.builder.limit_loop(&mut open, &test)?;
        self.statement(part(pair, Rule::body)?)?;
        self.builder.close_loop(open, span(pair));
        self.leave(outer);
        if !declares_it {
            self.bind(counter, Meaning::Spent);
        }
        Ok(())
    }

    /// What a loop's `update` adds to its counter. It is read with an unknown in the counter's place.
    fn step(&mut self, counter: &str, update: &CPair) -> Result<i64> {
        let before = Aff::var("counter.");
        self.bind(counter, Meaning::Value(Expr::from(&before)));
        let counts = part(update, Rule::place)?.as_str().trim() == counter;
        let step = self.new_value(update)?.to_aff().and_then(|after| (after - before).as_constant());
        step.filter(|step| counts && (1..1 << 31).contains(&step.unsigned_abs()))
            .ok_or_else(|| not_affine(span(update), "a loop's counter must change by a constant"))
    }

    fn branch(&mut self, pair: &CPair) -> Result<()> {
        let condition = self.expr(part(pair, Rule::expr)?)?;
        let condition = self.builder.condition(condition);
        let mut block = |body: CPair| {
            self.builder.open_block();
            self.statement(body).map(|()| self.builder.close_block())
        };
        let then = block(part(pair, Rule::body)?)?;
        let otherwise = parts(pair, Rule::body).nth(1).map(block).transpose()?;
        self.builder.branch(condition, then, otherwise, span(pair));
        Ok(())
    }
}

/// A pointer or an empty pair of brackets is an axis with no length.
fn name_and_lengths<'t>(declarator: &CPair<'t>) -> Result<(CPair<'t>, Vec<Option<CPair<'t>>>)> {
    if let Some(array) = parts(declarator, Rule::polybench).next() {
        // The macro lists the largest sizes first, then the actual ones.
        let sizes: Vec<CPair> = parts(&array, Rule::expr).collect();
        return Ok((part(&array, Rule::name)?, sizes[sizes.len() / 2..].iter().cloned().map(Some).collect()));
    }
    let lengths = parts(declarator, Rule::dimension).map(|axis| parts(&axis, Rule::expr).next());
    Ok((
        part(declarator, Rule::name)?,
        parts(declarator, Rule::pointer).map(|_| None).chain(lengths).collect(),
    ))
}

fn early_return(pair: &CPair) -> Diagnostic {
    Diagnostic::error(span(pair), "`return` can only end the function")
}
