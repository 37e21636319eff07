//! Variables that a loop's body steps: the counter of a `do while`, and those such as `k` in `k = k + 2`.

use base::{Diagnostic, Result};
use ir::kernel::{BinaryOp, Expr, Scalar};

use super::FortranReader;
use super::control::Jumps;
use super::loops::Count;
use super::scope::Entity;
use super::survey::Survey;
use super::syntax::{Action, Form, Node, Statement, Word};
use super::value::{Value, plus, times};

/// An integer that grows by a constant in each iteration. With any other step, its formula would not be affine.
pub struct Induction {
    pub word: Word,
    pub variable: Value,
    /// Its value before the loop, if that is known.
    pub first: Option<Expr>,
    pub step: Expr,
}

impl Induction {
    pub fn after(&self, trips: &Expr) -> Option<Value> {
        Some(Value::of_index(plus(&times(&self.step, trips), self.first.as_ref()?)))
    }
}

impl FortranReader<'_> {
    /// Those that one statement of the body steps, which nothing passes over. All that the body writes is forgotten.
    pub(super) fn inductions(&mut self, body: &[Statement], survey: &Survey) -> Result<Vec<Induction>> {
        let mut candidates = Vec::new();
        for (word, op, step) in body.iter().filter_map(|statement| update(statement, survey)) {
            let variable = self.variable(word)?;
            if variable.is_integer() && variable.subscripts().is_empty() {
                let first = self.read(&variable, word.span)?.index.filter(|_| variable.dtype == Scalar::I32);
                candidates.push((Induction { word, variable, first, step: Expr::int(1) }, op, step));
            }
        }
        let (written, mut found) = (self.forget(survey), Vec::new());
        let surveyed = body.iter().filter(|_| !candidates.is_empty());
        let surveys: Vec<Survey> = surveyed.map(|it| self.file.survey(std::slice::from_ref(it))).collect();
        for (induction, op, step) in candidates {
            base::budget::spend(surveys.len() + written.len());
            // A variable that is forgotten twice has another name too.
            let is_regular = surveys.iter().filter(|it| it.written.contains(&induction.word.key)).count()
                == 1
                && surveys.iter().all(|it| it.jumps.is_subset(&survey.jumps))
                && written.iter().filter(|id| induction.variable.place == Some(**id)).count() == 1;
            let step = self.value(step)?.index.filter(|step| is_regular && step.as_int().is_some());
            let sign = Expr::int(if op == BinaryOp::Add { 1 } else { -1 });
            found.extend(step.map(|step| Induction { step: times(&sign, &step), ..induction }));
        }
        Ok(found)
    }

    /// It must compare a counter with a bound, and step that counter by a constant in each iteration.
    pub(super) fn while_loop(&mut self, statement: &Statement) -> Result<Jumps> {
        use BinaryOp::{Ge, Gt, Le, Lt};
        let (body, survey) = (&statement.blocks[0], self.file.survey(&statement.blocks[0]));
        let irregular = || {
            let message = "the number of iterations of this loop is not known when it starts";
            Diagnostic::error(statement.span, message)
                .hint("count with `do i = 1, most`, and leave early with `exit`")
        };
        let [Node { form: Form::Binary(op @ (Lt | Le | Gt | Ge)), parts, .. }] = &statement.nodes[..] else {
            return Err(irregular());
        };
        let side = |side: usize| Some((side, compared(&parts[side], &parts[1 - side], &survey)?));
        let (side, (word, limit)) = side(0).or_else(|| side(1)).ok_or_else(irregular)?;
        if !self.variable(word)?.is_integer() {
            return Err(irregular());
        }
        let first = self.steady(&word.into(), &format!("{}_first", word.spelling))?;
        let mut others = self.inductions(body, &survey)?;
        let own = others.iter().position(|it| it.word.key == word.key).ok_or_else(irregular)?;
        let (Induction { variable, step, .. }, bound) = (others.remove(own), self.integer(&limit)?);
        let sign = if matches!(op, Lt | Le) == (side == 0) { 1 } else { -1 };
        let mut is_steady = !changes(&limit, &survey) && survey.callees.is_empty();
        let written = self.forget(&survey);
        // A function may read what no name here tells of.
        limit.walk(&mut |part| {
            let found = part.word().and_then(|word| self.find(word).ok().flatten());
            is_steady &= !matches!(found, Some(Entity::Routine(_) | Entity::Formula(_) | Entity::External));
            is_steady &= part.word().is_none_or(|word| self.file.routines(word.key).next().is_none());
        });
        limit.walk(&mut |part| is_steady &= self.place_of(part).is_none_or(|id| !written.contains(&id)));
        if step.as_int().map(i64::signum) != Some(sign) || !is_steady && !self.builder.is_index(&bound) {
            return Err(irregular());
        }
        let last = plus(&bound, &Expr::int(if matches!(op, Lt | Gt) { -sign } else { 0 }));
        let last = self.steadied(last, &format!("{}_last", word.spelling), limit.span)?;
        let count = Count { word, variable: Some(variable), first, last, step, is_stepped: true, others };
        self.counted(count, statement, &survey)
    }
}

fn changes(node: &Node, survey: &Survey) -> bool {
    node.word().is_some_and(|word| survey.written.contains(&word.key))
        || node.parts.iter().any(|part| changes(part, survey))
}

/// The variable, the operator and the step of `k = k + step`, where the step is made of names that keep their values.
fn update<'s>(statement: &'s Statement, survey: &Survey) -> Option<(Word, BinaryOp, &'s Node)> {
    let (Action::Assign, [Node { form: Form::Name(word), .. }, sum]) =
        (&statement.action, &statement.nodes[..])
    else {
        return None;
    };
    let (op, step) = match (sum.form, &sum.parts[..]) {
        (Form::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), [own, step]) if own.is_name(word.key) => {
            (op, step)
        }
        (Form::Binary(op @ BinaryOp::Add), [step, own]) if own.is_name(word.key) => (op, step),
        _ => return None,
    };
    let mut is_plain = !changes(step, survey);
    step.walk(&mut |part| is_plain &= !matches!(part.form, Form::Apply(_) | Form::List));
    is_plain.then_some((*word, op, step))
}

/// The variable that one side of a comparison steps, and its limit once all else is moved to the `other` side.
fn compared(side: &Node, other: &Node, survey: &Survey) -> Option<(Word, Node)> {
    match (side.form, &side.parts[..]) {
        (Form::Name(word), _) => survey.written.contains(&word.key).then(|| (word, other.clone())),
        (Form::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), [rest, term]) => {
            let inverse = if op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::Add };
            compared(rest, &Node::binary(inverse, other.clone(), term.clone()), survey)
        }
        _ => None,
    }
}
