//! Assignments to whole arrays and sections, `where` and `forall`. The right side is evaluated before anything is stored.

use base::{Result, Span};
use ir::kernel::{BinaryOp, Expr, ExprKind};

use super::FortranReader;
use super::operators::{connect, not};
use super::scope::Entity;
use super::syntax::{Action, Form, Node, Statement};
use super::value::{Axis, Value, conforming, difference, has_positions};
use crate::import::builder::SymbolId;
use crate::import::words::refuse;

impl FortranReader<'_> {
    pub(super) fn assignment(
        &mut self,
        statement: &Statement,
        mask: Option<&Value>,
        is_atomic: bool,
    ) -> Result<()> {
        let (node, span) = (&statement.nodes[0], statement.span);
        let (value, target) = (self.value(&statement.nodes[1])?, self.target(node)?);
        let is_unlike = |(a, b): (&Axis, &Axis)| {
            a.extent.as_ref().zip(b.extent.as_ref()).and_then(|(a, b)| difference(a, b)) != Some(0)
        };
        if target.place.is_some_and(|id| self.allocatables.contains(&id))
            && node.parts.is_empty()
            && target.axes.iter().zip(&value.axes).any(is_unlike)
        {
            return refuse(span, "this may give the array another shape; assign to a section such as `a(:)`");
        }
        self.assign(&target, value, mask, span)?;
        if is_atomic {
            self.make_atomic(&target);
        }
        Ok(())
    }

    fn target(&mut self, node: &Node) -> Result<Value> {
        let target = self.named(node)?;
        match target.place {
            Some(_) if node.word().is_some() => Ok(target),
            _ => refuse(node.span, "this is no variable, so it cannot be set"),
        }
    }

    pub(super) fn assign(
        &mut self,
        target: &Value,
        mut value: Value,
        mask: Option<&Value>,
        span: Span,
    ) -> Result<()> {
        let axes = conforming(&[target, &value, mask.unwrap_or(target)], span)?;
        if target.axes.is_empty() {
            return if axes.is_empty() {
                self.store(target, &value, span)
            } else {
                refuse(span, "a scalar cannot take an array")
            };
        }
        let snapshot = self.snapshot.take();
        let written = self.read(target, span)?.expr;
        self.snapshot = snapshot;
        let mut mask = mask.cloned();
        if written
            .children()
            .iter()
            .any(|subscript| subscript.any(&|part| part.variable() == written.variable()))
        {
            return refuse(span, "this changes its own subscripts");
        }
        if let Some(early) =
            mask.as_ref().filter(|mask| mask.expr.any(&|part| is_overwritten(part, &written)))
        {
            let copy = self.copy("mask", early, None, span)?;
            mask = Some(self.read(&copy, span)?);
        }
        value.expr = self.with_elements_kept(&value.expr, &written, target, span)?;
        if value.expr.any(&|part| is_overwritten(part, &written)) {
            let copy = self.copy("new", &value.with_axes(axes.clone()), mask.as_ref(), span)?;
            value = self.read(&copy, span)?;
        }
        self.fill(&target.clone().with_axes(axes), &value, mask.as_ref(), span)
    }

    /// The single elements that the assignment may overwrite are read before it.
    fn with_elements_kept(
        &mut self,
        expr: &Expr,
        written: &Expr,
        target: &Value,
        span: Span,
    ) -> Result<Expr> {
        if has_positions(expr) || !is_overwritten(expr, written) {
            return expr.try_map(&mut |part| self.with_elements_kept(part, written, target, span));
        }
        let copy = self.copy("old", &Value::data(expr.clone(), target.dtype), None, expr.span.or(span))?;
        Ok(self.read(&copy, span)?.expr)
    }

    /// A new variable with this value, where the mask holds.
    pub(super) fn copy(
        &mut self,
        spelling: &str,
        value: &Value,
        mask: Option<&Value>,
        span: Span,
    ) -> Result<Value> {
        let copy = self.temporary(spelling, value.dtype, &value.axes, span)?;
        self.fill(&copy, value, mask, span).map(|()| copy)
    }

    fn fill(&mut self, target: &Value, value: &Value, mask: Option<&Value>, span: Span) -> Result<()> {
        self.sweep(&target.axes, span, &mut |this, at| {
            this.when(mask.map(|mask| mask.at(at)), span, &mut |this| {
                this.store(&target.at(at), &value.at(at), span)
            })
        })
    }

    /// `outer` is the mask of the `where` around this one.
    pub(super) fn masked(&mut self, statement: &Statement, outer: Option<&Value>) -> Result<()> {
        let (mut pending, is_alone) =
            (outer.cloned(), matches!(&statement.blocks[..], [only] if only.len() == 1));
        for (at, block) in statement.blocks.iter().enumerate() {
            let mut mask = pending.clone();
            if let Some(node) = statement.nodes.get(at) {
                let mut test = self.logical(node)?;
                let axes = conforming(&[&test, pending.as_ref().unwrap_or(&test)], node.span)?;
                let within = |test: &Value| {
                    pending
                        .iter()
                        .fold(test.clone(), |test, it| connect(BinaryOp::And, it, &test))
                        .with_axes(axes.clone())
                };
                if !is_alone || !matches!(block[0].action, Action::Assign) {
                    let copy = self.copy("mask", &within(&test), None, node.span)?;
                    test = self.read(&copy, node.span)?;
                    mask = Some(test.clone());
                } else {
                    mask = Some(within(&test));
                }
                pending = Some(within(&not(&test)));
            }
            for inner in block {
                match &inner.action {
                    Action::Assign => self.assignment(inner, mask.as_ref(), false)?,
                    Action::Where => self.masked(inner, mask.as_ref())?,
                    Action::Nothing => {}
                    Action::Refused(error) => return Err(error.clone()),
                    _ => return refuse(inner.span, "only assignments can stand in `where`"),
                }
            }
        }
        Ok(())
    }

    /// If an iteration may read what another stores, all read from a copy.
    pub(super) fn forall(&mut self, statement: &Statement) -> Result<()> {
        let (target, nest) = (&statement.nodes[0], &statement.blocks[0]);
        let mut reads = Vec::new();
        nest[0]
            .walk(&mut |inner| inner.nodes.iter().for_each(|node| node.walk(&mut |part| reads.push(part))));
        let (id, mut is_read) = (self.place_of(target), !self.file.survey(nest).callees.is_empty());
        let mut is_upset = false;
        for item in &statement.nodes[1..] {
            item.walk(&mut |part| {
                let found = part.word().and_then(|word| self.find(word).ok().flatten());
                is_upset |= matches!(found, Some(Entity::Routine(_) | Entity::Formula(_)))
                    || id.is_some() && self.place_of(part) == id
                    || target.word().is_some_and(|word| part.mentions(word.key));
            });
        }
        if is_upset {
            return refuse(target.span, "this may change what the `forall` around it depends on");
        }
        for read in reads {
            let is_own =
                is_like(read, target) && target.parts.iter().all(|it| !matches!(it.form, Form::Range));
            is_read |=
                read.word().is_some_and(|word| matches!(self.find(word), Ok(Some(Entity::Formula(_)))));
            let is_named = read.word().zip(target.word()).is_some_and(|(a, b)| a.key == b.key);
            is_read |= !is_own
                && read.span != target.span
                && (is_named || id.is_some() && self.place_of(read) == id);
        }
        if is_read && id.is_none() {
            return refuse(
                target.span,
                "this `forall` reads what it sets, so the array must be declared with its shape",
            );
        }
        if let Some(id) = id.filter(|_| is_read) {
            let whole = self.read(&self.wholes[&id].clone(), target.span)?;
            self.snapshot = self.copy("old", &whole, None, target.span)?.place.map(|copy| (id, copy));
        }
        self.sequence(nest)?;
        self.snapshot = None;
        Ok(())
    }

    /// The variable that a name or an element belongs to, if it has one so far.
    pub(super) fn place_of(&mut self, node: &Node) -> Option<SymbolId> {
        if let Ok(Some(Entity::Data(value))) = self.find(node.word()?) { value.place } else { None }
    }
}

/// Whether an element that is read may be one that an earlier iteration has `written`.
fn is_overwritten(read: &Expr, written: &Expr) -> bool {
    let ExprKind::Index { array, indices, .. } = read.kind() else { return false };
    let pairs = || written.children().into_iter().zip(indices);
    let is_apart = pairs().any(|(a, b)| !has_positions(a) && difference(a, b).is_some_and(|it| it != 0));
    let is_in_step = pairs().all(|(a, b)| !has_positions(a) || difference(a, b) == Some(0));
    Some(array) == written.variable() && !is_apart && !is_in_step
}

/// Whether the two are spelt alike, with names, numbers and operators alone.
fn is_like(a: &Node, b: &Node) -> bool {
    let is_same = match (a.form, b.form) {
        (Form::Name(a), Form::Name(b)) | (Form::Apply(a), Form::Apply(b)) => a.key == b.key,
        (Form::Number(a), Form::Number(b)) => a == b,
        (Form::Binary(a), Form::Binary(b)) => a == b,
        _ => false,
    };
    is_same && a.parts.len() == b.parts.len() && a.parts.iter().zip(&b.parts).all(|(a, b)| is_like(a, b))
}
