//! Calls of the file's routines. A callee's statements are read in the place of the call.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, ExprKind, Scalar};

use super::FortranReader;
use super::control::{Jumps, jump};
use super::parse::{refuse, too_much};
use super::passing::{Actual, settled};
use super::scope::{Entity, Routine};
use super::survey::MAX_CALLS;
use super::syntax::{Declared, Node, STOP, UnitKind, Word};
use super::value::{Value, conforming, difference, has_positions, moved, position};
use crate::import::nest::{SourceNest, Visibility};

type Actuals = BTreeMap<Name, Actual>;

impl FortranReader<'_> {
    /// `name(…)` in an expression.
    pub(super) fn apply(&mut self, word: Word, node: &Node) -> Result<Value> {
        let found = self.find(word)?;
        let is_dummy = self.unit().declared.get(&word.key).is_some_and(|it| it.is("dummy"));
        let routine = match &found {
            Some(Entity::Data(array)) if !array.axes.is_empty() => return self.select(array, node),
            Some(Entity::Data(_)) if is_dummy => {
                return refuse(
                    word.span,
                    &format!(
                        "`{}` is no array, and a function that the caller supplies is unknown",
                        word.spelling
                    ),
                );
            }
            Some(Entity::Formula(scope)) => return self.formula(*scope, word, node),
            Some(Entity::Routine(routine)) => Ok(*routine),
            _ => self.external(word),
        };
        let is_own = routine.is_ok() && matches!(found, Some(Entity::Routine(_) | Entity::External));
        let is_shadowed = matches!(found, Some(Entity::External)) && word.key != *"lsame";
        if !is_own
            && !is_shadowed
            && let Some(value) = self.intrinsic(word, node)?
        {
            return Ok(value);
        }
        if routine.is_err()
            && found.is_none()
            && self.unit().kind == UnitKind::Bare
            && (1..16).contains(&node.parts.len())
        {
            let array = self.undeclared_array(word, node.parts.len())?;
            return self.select(&array, node);
        }
        let routine = routine?;
        let actuals = self.actuals(routine, UnitKind::Function, node)?;
        self.function(routine, actuals, node.span)
    }

    pub(super) fn external(&self, word: Word) -> Result<Routine> {
        let unit = self.file.routines(word.key).find(|unit| self.file.units[*unit].host.is_none());
        unit.map(|unit| Routine { unit, host: None }).ok_or_else(|| {
            let message = format!(
                "`{}` is no array, no routine of this file and no intrinsic that is understood",
                word.spelling
            );
            Diagnostic::error(word.span, message).hint("declare it, or add its text to the source")
        })
    }

    fn formula(&mut self, scope: usize, word: Word, node: &Node) -> Result<Value> {
        let values = node.parts.iter().map(|part| self.scalar(part)).collect::<Result<Vec<_>>>()?;
        let caller = std::mem::replace(&mut self.at, scope);
        let declared = self.unit().declared.get(&word.key);
        let Some(declared @ Declared { parameters: Some(parameters), value: Some(body), .. }) = declared
        else {
            return refuse(word.span, "this is no statement function");
        };
        let (mut names, mut result) = (Vec::new(), Value::truth(false));
        for (parameter, value) in parameters.iter().filter_map(Node::word).zip(&values) {
            let dtype =
                self.type_of(self.unit().declared.get(&parameter.key).unwrap_or(&Declared::new(parameter)))?;
            names.extend((dtype == value.dtype).then(|| (Some(parameter), value.clone())));
        }
        if names.len() != parameters.len().max(values.len()) {
            return refuse(node.span, "this function takes another number of arguments, or other types");
        }
        self.naming(names, &mut |this| this.scalar(body).map(|value| result = value))?;
        let dtype = self.type_of(declared)?;
        self.at = caller;
        Ok(result.to(dtype))
    }

    fn actuals(&mut self, routine: Routine, kind: UnitKind, node: &Node) -> Result<Actuals> {
        let (unit, mut actuals) = (&self.file.units[routine.unit], Actuals::new());
        if unit.kind != kind {
            return refuse(node.span, "`call` takes a subroutine, and an expression takes a function");
        }
        unit.fault.clone().map_or(Ok(()), Err)?;
        for (at, argument) in node.parts.iter().enumerate() {
            let (keyword, value) = argument.keyword();
            let dummy = keyword
                .map_or(unit.dummies.get(at), |word| unit.dummies.iter().find(|it| it.key == word.key));
            let Some(dummy) = dummy else { return refuse(argument.span, "the routine has no such argument") };
            actuals.insert(dummy.key, self.actual(value)?);
        }
        let is_needed =
            |dummy: &&Word| !actuals.contains_key(&dummy.key) && !unit.declared[&dummy.key].is("optional");
        match unit.dummies.iter().find(is_needed) {
            Some(dummy) => refuse(node.span, &format!("this call lacks the argument `{}`", dummy.spelling)),
            None => Ok(actuals),
        }
    }

    /// An elemental function of arrays is called for each element.
    fn function(&mut self, routine: Routine, actuals: Actuals, span: Span) -> Result<Value> {
        let unit = &self.file.units[routine.unit];
        let is_elemental = unit.attributes.contains(&"elemental") && !unit.attributes.contains(&"impure");
        let data = actuals
            .values()
            .filter_map(|it| if let Entity::Data(value) = &it.entity { Some(value) } else { None });
        let axes = if is_elemental { conforming(&data.collect::<Vec<_>>(), span)? } else { Vec::new() };
        let mut whole = None;
        self.sweep(&axes, span, &mut |this, at| {
            let mut actuals = actuals.clone();
            for actual in actuals.values_mut().filter(|_| !at.is_empty()) {
                if let Entity::Data(value) = &mut actual.entity {
                    *value = value.at(at);
                }
            }
            let (jumps, scope) = this.inline(routine, actuals, span)?;
            let (caller, Some(word), []) = (std::mem::replace(&mut this.at, scope), unit.result, &jumps[..])
            else {
                return refuse(span, "a function that may stop the program is not understood");
            };
            let result = this.variable(word)?;
            this.at = caller;
            let result = this.read(&result, span)?;
            if at.is_empty() {
                whole = Some(result);
                return Ok(());
            }
            let target = whole.insert(this.temporary(&word.spelling, result.dtype, &axes, span)?).at(at);
            this.store(&target, &result, span)
        })?;
        whole.map_or_else(|| refuse(span, "this has no value"), |whole| self.read(&whole, span))
    }

    pub(super) fn call(&mut self, node: &Node, span: Span) -> Result<Jumps> {
        let Some(word) = node.word() else { return refuse(span, "`call` takes a subroutine") };
        let routine = match self.find(word)? {
            Some(Entity::Routine(routine)) => routine,
            // BLAS and LAPACK report a bad argument so, and stop.
            _ if word.key == *"xerbla" => return Ok(jump(STOP, span)),
            Some(Entity::Data(_)) => {
                return refuse(word.span, "a routine that the caller supplies is unknown");
            }
            _ => self.external(word)?,
        };
        let actuals = self.actuals(routine, UnitKind::Subroutine, node)?;
        if self.link(routine, &actuals, span)? {
            Ok(Vec::new())
        } else {
            Ok(self.inline(routine, actuals, span)?.0)
        }
    }

    /// Gives the jumps that stop the program, and the callee's scope.
    fn inline(&mut self, routine: Routine, actuals: Actuals, span: Span) -> Result<(Jumps, usize)> {
        self.may_compute(span)?;
        if self.active.contains(&routine.unit) {
            return refuse(span, "a kernel has no recursion");
        } else if self.active.len() > MAX_CALLS {
            return Err(too_much(span, MAX_CALLS, "levels of calls"));
        }
        let scope = self.add_scope(routine, Some(actuals), false);
        let caller = std::mem::replace(&mut self.at, scope);
        self.active.push(routine.unit);
        self.blocks += 1;
        let jumps = self.run()?;
        self.active.pop();
        self.at = caller;
        Ok((jumps, scope))
    }

    /// In loopy, the callee is a kernel of its own. So it is here, if it takes just the arrays that are passed.
    fn link(&mut self, routine: Routine, actuals: &Actuals, span: Span) -> Result<bool> {
        let unit = &self.file.units[routine.unit];
        let is_plain = routine.host.is_none() && self.file.surveys[routine.unit].jumps.is_empty();
        let Some(name) = unit.name.filter(|_| self.links && is_plain && !self.active.contains(&routine.unit))
        else {
            return Ok(false);
        };
        let mut new = Vec::new();
        if self.callees.iter().all(|nest| nest.name != Some(name.spelling)) && self.active.len() < MAX_CALLS {
            new = Self::kernels(self.file, routine.unit, self.reading, &self.active).unwrap_or_default();
        }
        let nest = new.iter().chain(&self.callees).find(|nest| nest.name == Some(name.spelling));
        let Some(values) = nest.and_then(|nest| matched(nest, &unit.dummies, actuals)) else {
            return Ok(false);
        };
        let (mut targets, mut inputs) = (Vec::new(), Vec::new());
        for (dummy, value) in unit.dummies.iter().zip(&values) {
            let is_written = self.file.surveys[routine.unit].written.contains(&dummy.key);
            let is_aliased = values.iter().filter(|other| other.place == value.place).count() > 1;
            let read = self.read(value, span)?;
            let passed = match (value.place, value.axes.len()) {
                (_, 0) => {
                    Some(read.fixed()).filter(|it| !is_written && (!read.is_integer() || self.is_size(it)))
                }
                (Some(_), _) => self.sliced(&read).filter(|_| !(is_written && is_aliased)),
                _ => None,
            };
            match (passed, value.place.filter(|_| is_written)) {
                (Some(passed), Some(id)) => targets.push((id, passed)),
                (Some(passed), None) => inputs.push(passed),
                (None, _) => return Ok(false),
            }
        }
        if targets.is_empty() {
            return Ok(false);
        }
        new.retain(|nest| self.callees.iter().all(|other| other.name != nest.name));
        self.callees.extend(new);
        self.builder.call(targets, Expr::call(&name.spelling, inputs), span).map(|()| true)
    }

    /// Whether it is affine in counters and sizes alone.
    fn is_size(&self, integer: &Expr) -> bool {
        self.builder.is_index(integer)
            && integer.to_aff().is_some_and(|it| !self.held.iter().any(|name| it.mentions(name)))
    }

    /// A section as `a[i, 0:n]`.
    fn sliced(&self, section: &Value) -> Option<Expr> {
        let (mut axes, mut slices) = (section.axes.iter().enumerate(), Vec::new());
        for subscript in settled(&self.builder, section.subscripts()) {
            let start = Some(moved(&subscript, &[]).simplified()).filter(|it| self.is_size(it))?;
            if !has_positions(&subscript) {
                slices.push(start);
                continue;
            }
            let (at, axis) = axes.next()?;
            let extent =
                axis.extent.clone().filter(|it| self.is_size(it) && it.as_int().is_none_or(|it| it > 0))?;
            (difference(&(subscript - position(at)), &start) == Some(0)).then_some(())?;
            let stop = Some((start.clone() + extent).simplified());
            slices.push(ExprKind::Slice { start: Some(start), stop, step: None }.into());
        }
        axes.next().is_none().then_some(Expr::element(*section.expr.variable()?, slices))
    }
}

/// The values in the order of the dummies, if the callee has no other arguments, and each has its very shape.
fn matched(callee: &SourceNest, dummies: &[Word], actuals: &Actuals) -> Option<Vec<Value>> {
    let value = |dummy: &Word| {
        if let Entity::Data(value) = &actuals.get(&dummy.key)?.entity { Some(value.clone()) } else { None }
    };
    let values: Vec<Value> = dummies.iter().map(value).collect::<Option<_>>()?;
    let parameters: Vec<_> =
        callee.variables.iter().filter(|it| it.visibility != Visibility::Scratch).collect();
    let is_alike = |(parameter, value): (&&crate::import::nest::NestVariable, &Value)| {
        parameter.dtype == Some(value.dtype)
            && parameter.shape.len() == value.axes.len()
            && value.dtype != Scalar::I64
    };
    (parameters.len() == values.len() && parameters.iter().zip(&values).all(is_alike)).then_some(values)
}
