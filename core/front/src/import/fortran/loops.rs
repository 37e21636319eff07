//! Loops. As in loopy, an iname counts the iterations from 0, and the second loop over `i` is `i_1`.

use base::{Name, Result, Span};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::FortranReader;
use super::control::{Jump, Jumps, any};
use super::intrinsics::extreme;
use super::operators::not;
use super::scope::Entity;
use super::stepping::Induction;
use super::survey::Survey;
use super::syntax::{Statement, Word};
use super::value::{Axis, Value, minus, plus, times};
use crate::import::builder::{OpenLoop, SymbolId};
use crate::import::words::refuse;

/// The name of the variables that say that a jump has left a loop.
pub const FLAG: &str = "left";

/// What a loop was known to write when it was opened.
pub struct Foresight {
    /// The last variable that existed then.
    pub latest: Option<SymbolId>,
    pub written: Vec<SymbolId>,
}

/// The values of a counter.
pub struct Count {
    pub word: Word,
    /// It has none if it exists only in the loop.
    pub variable: Option<Value>,
    pub first: Expr,
    pub last: Expr,
    pub step: Expr,
    /// The body steps the variable itself.
    pub is_stepped: bool,
    pub others: Vec<Induction>,
}

type Visit<'v, 'f> = &'v mut dyn FnMut(&mut FortranReader<'f>, &[Expr]) -> Result<()>;

impl<'f> FortranReader<'f> {
    /// Puts loops around `visit`, which gets the position of each element in turn.
    pub(super) fn sweep(&mut self, axes: &[Axis], span: Span, visit: Visit<'_, 'f>) -> Result<()> {
        let (mut loops, mut at) = (Vec::new(), Vec::new());
        let bound = |this: &mut Self, axis: &Axis| this.bound(axis.length(span)?, "extent", span);
        let extents = axes.iter().map(|axis| bound(self, axis)).collect::<Result<Vec<_>>>()?;
        for (axis, extent) in extents.into_iter().enumerate().rev() {
            let name = self.iname(Name::new(format!("e{}", axis + 1)));
            let open = self.open(
                &name,
                &Expr::int(0),
                &|count| Expr::binary(BinaryOp::Lt, count, extent.clone()),
                span,
            )?;
            at.insert(0, open.value.clone());
            loops.push(open);
        }
        visit(self, &at)?;
        loops.into_iter().rev().try_for_each(|open| self.builder.close_loop(open, span).map(drop))
    }

    /// The same integer in a form that can bound a loop.
    fn bound(&mut self, integer: Expr, spelling: &str, span: Span) -> Result<Expr> {
        match self.builder.is_index(&integer) && self.builder.is_affine(&integer) {
            true => Ok(integer),
            false => self.hold(integer, spelling, span),
        }
    }

    fn iname(&mut self, spelling: Name) -> String {
        let earlier = self.inames.entry(spelling).and_modify(|count| *count += 1).or_default();
        if *earlier == 0 { spelling.to_string() } else { format!("{spelling}_{earlier}") }
    }

    fn open(
        &mut self,
        name: &str,
        start: &Expr,
        goes_on: &dyn Fn(Expr) -> Expr,
        span: Span,
    ) -> Result<OpenLoop> {
        self.may_compute(span)?;
        self.blocks += 1;
        let mut open = self.builder.open_loop(name, &start.clone().at(span), 1)?;
        let test = goes_on(open.value.clone()).at(span);
        self.builder.limit_loop(&mut open, &test)?;
        Ok(open)
    }

    pub(super) fn do_loop(&mut self, statement: &Statement, is_own: bool) -> Result<Jumps> {
        let [counter, first, last, step] = &statement.nodes[..] else {
            return refuse(statement.span, "this has no counter");
        };
        let word = counter.word().map_or_else(|| refuse(counter.span, "this is no name"), Ok)?;
        let variable = if is_own { None } else { Some(self.counter(word)?) };
        let first = self.steady(first, &format!("{}_first", word.spelling))?;
        let last = self.steady(last, &format!("{}_last", word.spelling))?;
        let step = step
            .given()
            .map_or(Ok(Expr::int(1)), |step| self.steady(step, &format!("{}_step", word.spelling)))?;
        let survey = self.file.survey(&statement.blocks[0]);
        let others = self.inductions(&statement.blocks[0], &survey)?;
        self.counted(
            Count { word, variable, first, last, step, is_stepped: false, others },
            statement,
            &survey,
        )
    }

    fn counter(&mut self, word: Word) -> Result<Value> {
        match self.variable(word)? {
            it if it.is_integer() && it.place.is_some() && it.subscripts().is_empty() => Ok(it),
            _ => refuse(word.span, "a loop's counter must be a scalar integer variable"),
        }
    }

    /// From here on, the variables that these statements may write hold data. Gives those.
    pub(super) fn forget(&mut self, survey: &Survey) -> Vec<SymbolId> {
        let mut written = if survey.callees.is_empty() { Vec::new() } else { self.globals.clone() };
        for key in &survey.written {
            if let Ok(Some(Entity::Data(value))) =
                self.find(Word { key: *key, spelling: *key, span: Span::NONE })
            {
                written.extend(value.place);
            }
        }
        written.iter().for_each(|id| self.builder.forget(*id));
        written
    }

    pub(super) fn counted(&mut self, count: Count, statement: &Statement, survey: &Survey) -> Result<Jumps> {
        let (Count { word, variable, first, last, step, .. }, span) = (&count, statement.span);
        let (name, mut trips) = (self.iname(word.spelling), self.trips(first, last, step, span)?);
        let is_affine =
            step.as_int().is_some() && self.builder.is_affine(first) && self.builder.is_affine(last);
        if !is_affine {
            trips = self.hold(trips, &format!("{name}_trips"), span)?;
        }
        let mut flags = Vec::new();
        for label in &survey.jumps {
            flags.push((*label, self.copy(FLAG, &Value::truth(false), None, span)?));
        }
        let id = variable.as_ref().and_then(|it| it.place);
        let inductions = if flags.is_empty() && !self.team.is_at_work() { &count.others[..] } else { &[] };
        let mut written = self.forget(survey);
        written.extend(id.inspect(|id| self.builder.forget(*id)));
        self.loops.push(Foresight { latest: self.wholes.keys().next_back().copied(), written });

        // A start with cases, such as `max(1, j - k)`, would put those cases in every subscript.
        let is_shifted = is_affine && step.as_int() == Some(1) && first.to_aff().is_none();
        let (start, base) = if is_shifted {
            (minus(first, &Expr::int(1)), Expr::int(1))
        } else {
            (Expr::int(0), first.clone())
        };
        let at = |count: &Expr| plus(&times(step, count), &base);
        let goes_on = |count| match step.as_int() {
            Some(step) if is_affine => {
                Expr::binary(if step > 0 { BinaryOp::Le } else { BinaryOp::Ge }, at(&count), last.clone())
            }
            _ => Expr::binary(BinaryOp::Lt, count, trips.clone()),
        };
        let open = self.open(&name, &start, &goes_on, span)?;
        self.team.begin_loop(open.counter());
        self.step_all(inductions, &minus(&open.value, &start), span)?;
        let jumps = self.iteration(&count, Value::of_index(at(&open.value)), &flags, statement)?;
        self.builder.close_loop(open, span)?;
        self.loops.pop();

        let done = extreme("maximum", &Value::whole(0, Scalar::I32), &Value::of_index(trips)).expr;
        self.step_all(inductions, &done, span)?;
        if let Some(variable) = variable {
            let end = Value::of_index(plus(&times(step, &done), first));
            self.when(staying(&jumps), span, &mut |this| this.store(variable, &end, span))?;
        }
        Ok(jumps)
    }

    /// Gives them the values that they have after so many iterations, which then need not come from the one before.
    fn step_all(&mut self, inductions: &[Induction], trips: &Expr, span: Span) -> Result<()> {
        let mut known = inductions.iter().filter_map(|it| Some((&it.variable, it.after(trips)?)));
        known.try_for_each(|(variable, value)| self.store(variable, &value, span))
    }

    /// A jump out of the loop sets a flag, which keeps the later iterations from doing anything.
    fn iteration(
        &mut self,
        count: &Count,
        value: Value,
        flags: &[(u32, Value)],
        statement: &Statement,
    ) -> Result<Jumps> {
        let (span, body, mut left) = (statement.span, &statement.blocks[0], Jumps::new());
        for (label, flag) in flags {
            left.push(Jump { label: *label, condition: self.read(flag, span)?.expr, span });
        }
        let (mut taken, counters) = (Jumps::new(), self.counters.len());
        self.when(staying(&left), span, &mut |this| {
            if let Some(variable) = &count.variable {
                if count.is_stepped || !flags.is_empty() {
                    this.store(variable, &value, span)?;
                }
                this.counters.extend(
                    variable.place.filter(|_| !count.is_stepped).map(|id| (id, value.to(variable.dtype))),
                );
            }
            let own = count.variable.is_none().then(|| (Some(count.word), value.clone()));
            this.naming(Vec::from_iter(own), &mut |this| this.sequence(body).map(|jumps| taken = jumps))?;
            this.counters.truncate(counters);
            taken.iter().try_for_each(|jump| match flags.iter().find(|(label, _)| *label == jump.label) {
                Some((_, flag)) => {
                    this.store(flag, &Value::data(jump.condition.clone(), Scalar::Bool), jump.span)
                }
                None => Err(jump.astray()),
            })
        })?;
        let placed =
            |flag: Jump| Some(Jump { span: taken.iter().find(|it| it.label == flag.label)?.span, ..flag });
        Ok(left.into_iter().filter_map(placed).collect())
    }
}

/// That none of the jumps is taken, if there are any.
fn staying(jumps: &[Jump]) -> Option<Value> {
    (!jumps.is_empty()).then(|| not(&Value::data(any(jumps), Scalar::Bool)))
}
