//! Calls of the file's routines. A callee's statements are read in the place of the call.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Result, Span};
use ir::kernel::Scalar;

use super::FortranReader;
use super::control::{Jumps, jump};
use super::parse::too_much;
use super::passing::Actual;
use super::scope::{Entity, Routine};
use super::survey::{CLOCKS, MAX_CALLS};
use super::syntax::{Declared, Node, STOP, UnitKind, Word};
use super::value::{Value, conforming};
use crate::import::words::{is_listed, refuse};

pub type Actuals = BTreeMap<Name, Actual>;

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
                    format!(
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
            return if found.is_none() { self.doubt(word) } else { Ok(()) }.map(|()| value);
        } else if routine.is_err() && word.key == *"omp_get_wtime" {
            return Ok(self.time(node.span).to(Scalar::F64));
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

    /// What any clock says.
    fn time(&mut self, span: Span) -> Value {
        self.warn_of(Diagnostic::warning(span, "a kernel has no clock, so every time is 1"));
        Value::whole(1, Scalar::I32)
    }

    /// A module that is not in the source may have an array or a function of its own with an intrinsic's name.
    fn doubt(&mut self, word: Word) -> Result<()> {
        if self.unit().uses.iter().any(|it| it.names.iter().any(|(local, _)| *local == word.key)) {
            return self.look_up(word).map(drop);
        }
        if let Some(module) = self.missing_module(self.scopes[self.at].routine.unit, word.key, 0) {
            let message = format!(
                "`{}` is taken to be the intrinsic, though the module `{}` is not here",
                word.key, module.spelling
            );
            self.warn_of(Diagnostic::note(word.span, message));
        }
        Ok(())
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
        let value = |part| self.scalar(part).and_then(|value| self.short(&value, "argument", node.span));
        let values = node.parts.iter().map(value).collect::<Result<Vec<_>>>()?;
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
            actuals.insert(dummy.key, self.actual(value, &dummy.spelling)?);
        }
        let is_needed =
            |dummy: &&Word| !actuals.contains_key(&dummy.key) && !unit.declared[&dummy.key].is("optional");
        match unit.dummies.iter().find(is_needed) {
            Some(dummy) => refuse(node.span, format!("this call lacks the argument `{}`", dummy.spelling)),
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
            None if is_listed(CLOCKS, &word.key) && self.external(word).is_err() => {
                for argument in &node.parts {
                    let (target, time) = (self.named(argument.keyword().1)?, self.time(span));
                    self.store(&target, &time, span)?;
                }
                return Ok(Jumps::new());
            }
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
}
