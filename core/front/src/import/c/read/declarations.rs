//! Variables and parameters, and how long they live.

use base::{Diagnostic, Result};
use ir::kernel::Expr;

use super::CReader;
use super::names::Meaning;
use super::places::{CPlace, Operand};
use crate::import::builder::Life;
use crate::import::c::syntax::{CType, Declared, Function, Kind, Length, Node};

impl<'u> CReader<'u> {
    /// A type with the lengths that its arrays have here. One that data give is left to the subscripts.
    pub(super) fn resolved(&mut self, ty: &CType) -> CType {
        match ty {
            CType::Pointer(inner) => CType::Pointer(self.resolved(inner).into()),
            CType::Array(inner, Length::Written(written)) => {
                let is_plain = !self.has_effects(written);
                let value = is_plain.then(|| self.trusting(true, |it| it.number(written)).ok()).flatten();
                let length = value
                    .and_then(|it| it.index)
                    .map_or(Length::Open, |it| Length::Known(it.at(written.span)));
                CType::Array(self.resolved(inner).into(), length)
            }
            CType::Array(inner, length) => CType::Array(self.resolved(inner).into(), length.clone()),
            _ => ty.clone(),
        }
    }

    /// Reads with only the globals in sight.
    pub(super) fn at_file_scope<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let start = std::mem::replace(&mut self.frame.start, self.scope.len());
        let result = read(self);
        self.frame.start = start;
        result
    }

    fn object(&mut self, declared: &Declared, life: Life, has_value: bool) -> Result<usize> {
        let ty = self.resolved(&declared.ty);
        if let (Some(CType::Number(None)), [header, ..]) =
            (ty.layers().last(), &self.program.expanded.missing[..])
        {
            let message = format!("`{header}` was not found, so `DATA_TYPE` is a float of any precision");
            self.warn(Diagnostic::warning(base::Span::NONE, message));
        }
        let is_number = matches!(ty, CType::Number(_));
        let object = self.add_object(declared.name, ty, life, declared.span);
        self.objects[object].used.assignments += usize::from(has_value);
        // A copy that reads ahead must find the same symbol.
        if is_number {
            self.symbol(object, declared.span)?;
        }
        Ok(object)
    }

    /// A variable whose value comes from outside. If the nest moves a pointer, it has one of its own.
    pub(super) fn external(&mut self, declared: &Declared, life: Life) -> Result<Meaning> {
        let object = self.object(declared, life, false)?;
        let (used, own) = (self.objects[object].used, self.objects[object].ty.clone());
        let is_pointer = matches!(own, CType::Pointer(_)) || life == Life::Parameter;
        let Some(inner) = own.inner().filter(|_| is_pointer) else { return Ok(Meaning::Object(object)) };
        if used.is_assigned() {
            let pointer = self.add_object(
                declared.name,
                CType::Pointer(inner.clone().into()),
                Life::Local,
                declared.span,
            );
            self.objects[pointer].birth = 0;
            self.set_pointer(pointer, Some(CPlace::whole(object).at(Expr::int(0))), declared.span)?;
            return Ok(Meaning::Object(pointer));
        } else if matches!((&own, inner), (CType::Pointer(_), CType::Struct(_))) && !used.is_subscripted {
            self.objects[object].ty = inner.clone();
        } else if matches!(own, CType::Pointer(_)) {
            return Ok(Meaning::Object(object));
        } else {
            // `sizeof` takes a parameter for a pointer.
            return Ok(Meaning::Value(Operand::Pointer(
                CPlace::whole(object).at(Expr::int(0).at(declared.span)),
            )));
        }
        Ok(Meaning::Value(Operand::Pointer(CPlace::whole(object))))
    }

    pub(super) fn parameter(&mut self, node: &Node) -> Result<()> {
        let Some(declared) = node.declared() else { return Ok(()) };
        let (first, mut meaning) = (self.objects.len(), self.external(declared, Life::Parameter)?);
        self.keep_parameter(first);
        if let Meaning::Object(object) = meaning {
            let (program, used) = (self.program, self.objects[object].used);
            if let Some((passed, id)) = program
                .passed
                .iter()
                .find(|it| it.parameter == declared.name)
                .zip(self.objects[object].symbol)
            {
                self.builder.suggest(id, passed.value);
                self.sizes.extend(
                    passed.named.filter(|it| program.parameter_for(it).is_some()).map(|it| (it, object)),
                );
            }
            // The caller does not see what the function assigns to a parameter.
            let is_copied = match declared.ty {
                CType::Number(_) => used.is_assigned(),
                CType::Struct(_) => used.is_changed_here,
                _ => false,
            };
            if is_copied {
                let copy = self.object(declared, Life::Local, true)?;
                self.fill(CPlace::whole(copy), Some(CPlace::whole(object)), node.span)?;
                meaning = Meaning::Object(copy);
            }
        }
        self.bind(declared.name, meaning);
        Ok(())
    }

    /// A script takes a parameter that the nest does not use too, if its type and its lengths are known.
    fn keep_parameter(&mut self, object: usize) {
        let ty = &self.objects[object].ty;
        let is_known = ty.layers().all(|it| matches!(it, CType::Number(Some(_))) || it.length().is_some());
        let is_wanted = self.program.reading.defines_sizes
            && self.builder.name.is_some_and(|name| name.as_str() != "main");
        if is_known
            && is_wanted
            && let Ok(id) = self.symbol(object, self.objects[object].span)
        {
            self.builder.keep(id);
        }
    }

    /// An error in one is told only if the nest uses it.
    pub(super) fn declare_globals(&mut self) {
        for node in &self.program.globals {
            let Some(declared) = node.declared() else { continue };
            let before = (!node.parts.is_empty()).then(|| self.ahead());
            let meaning =
                self.at_file_scope(|reader| reader.global(node, declared)).unwrap_or_else(|error| {
                    before.into_iter().for_each(|before| *self = before);
                    Meaning::Broken(error)
                });
            self.globals.insert(declared.name, meaning);
        }
    }

    /// Its initialiser is its value only if nothing but the nest may change it.
    fn global(&mut self, node: &Node, declared: &Declared) -> Result<Meaning> {
        let is_null = |it: &Node| it.name() == Some("NULL") || it.uncast().constant().is_some();
        let value =
            node.parts.first().filter(|it| !(matches!(declared.ty, CType::Pointer(_)) && is_null(it)));
        let is_main = self.program.function.is_some_and(|it| it.name == "main");
        let is_set_elsewhere =
            (value.is_some() || is_main) && !declared.is_const && self.is_set_elsewhere(declared);
        match value {
            Some(_) if !is_set_elsewhere => return self.lasting(declared, value).map(Meaning::Object),
            Some(_) => {
                let message = format!(
                    "`{}` is an input, since other code may change it before the nest",
                    declared.name
                );
                self.warn(Diagnostic::warning(declared.span, message));
            }
            None if is_main && !is_set_elsewhere && declared.ty.inner().is_some() => {
                self.warn(starts_as_zeros(declared))
            }
            None => {}
        }
        self.external(declared, Life::Outer)
    }

    /// Any mention of an array may lead to a pointer to it.
    fn is_set_elsewhere(&self, declared: &Declared) -> bool {
        let (program, is_scalar) = (self.program, matches!(declared.ty, CType::Number(_)));
        let used_by =
            |name: &str| Some(program.surveyor.function(program.unit.functions.get(name)?).of(declared.name));
        let changes = |name: &str, is_own: bool| {
            used_by(name).is_some_and(|it| match is_scalar {
                true => it.is_assigned() && (it.is_changed_here || !is_own),
                false => it.is_mentioned_here || !is_own && (it.is_stored || it.is_subscripted),
            })
        };
        let is_shared = |it: &Node| matches!(it.kind, Kind::Call(name) if program.uses.calls.contains(name) && changes(name, false));
        let is_other = |it: &&Function| {
            program.function.is_some_and(|own| own.name != it.name) && !program.uses.calls.contains(it.name)
        };
        let mut others = program.unit.functions.values().filter(is_other);
        program.extent.inputs.contains(declared.name)
            || program.extent.filled.contains(declared.name) && !is_scalar
            || others
                .any(|it| changes(it.name, true) || it.body.as_ref().is_ok_and(|body| body.any(&is_shared)))
    }

    /// A variable that is initialised once, before the nest, and that outlives it.
    fn lasting(&mut self, declared: &Declared, value: Option<&Node>) -> Result<usize> {
        let life = if matches!(declared.ty, CType::Pointer(_)) { Life::Local } else { Life::Outer };
        let first = self.object(declared, life, true)?;
        match value {
            Some(value) => self.initialise(first, declared, value)?,
            None => self.fill(CPlace::whole(first), None, declared.span)?,
        }
        for object in &mut self.objects[first..] {
            object.birth = 0;
            object.symbol.into_iter().for_each(|id| self.builder.end_initialiser(id));
        }
        Ok(first)
    }

    /// The `static` variables of this code and of the functions that it calls. The nest is their first call.
    pub(super) fn declare_statics(&mut self, code: &[&'u Node]) -> Result<()> {
        let functions =
            self.program.uses.calls.iter().filter_map(|name| self.program.unit.functions.get(name));
        let mut found = Vec::new();
        let is_outer = |it: &&&Node| self.program.function.is_none() && it.declared().is_some();
        for node in code.iter().filter(|it| !is_outer(it)).copied().chain(functions.flat_map(|it| &it.body)) {
            node.walk(&mut |it| {
                found.extend(
                    it.declared().filter(|it| it.is_static && !it.is_const).map(|declared| (it, declared)),
                )
            });
        }
        for (node, declared) in found {
            // An array of `main` is its data, and so is one that nothing sets.
            let is_data = self.program.function.is_some_and(|it| {
                it.name == "main"
                    || !self.program.surveyor.function(it).of(declared.name).is_stored
                        && it.body.as_ref().is_ok_and(|body| body.any(&|it| std::ptr::eq(it, node)))
            });
            let object = self.at_file_scope(|reader| match (node.parts.first(), &declared.ty) {
                (None, CType::Array(..)) if is_data => {
                    reader.warn(starts_as_zeros(declared));
                    reader.object(declared, Life::Outer, false)
                }
                (value, _) => reader.lasting(declared, value),
            })?;
            // No loop can tell from its names alone that it changes this.
            self.objects[object].is_aliased = true;
            self.objects[object].symbol.into_iter().for_each(|id| self.builder.forget(id));
            self.statics.push((node, object));
        }
        Ok(())
    }

    /// A declaration among statements. It has no value if a jump passes over it.
    pub(super) fn declaration(&mut self, node: &Node, declared: &Declared, is_reached: bool) -> Result<()> {
        let is_outer = self.program.function.is_none() && self.depth <= 1 && self.frame.calls == 0;
        let value = node.parts.first().filter(|_| is_reached);
        if let Some((_, object)) = self.statics.iter().find(|(other, _)| std::ptr::eq(*other, node)) {
            self.bind(declared.name, Meaning::Object(*object));
        } else if is_outer {
            let meaning = match value {
                Some(_) => Meaning::Object(self.lasting(declared, value)?),
                None => self.external(declared, Life::Outer)?,
            };
            self.globals.insert(declared.name, meaning);
        } else if declared.is_extern {
            let meaning = self.globals.get(declared.name).cloned();
            let meaning = meaning.map_or_else(|| self.external(declared, Life::Outer), Ok)?;
            self.globals.insert(declared.name, meaning.clone());
            self.bind(declared.name, meaning);
        } else {
            let object = self.object(declared, Life::Local, false)?;
            self.bind(declared.name, Meaning::Object(object));
            if let Some(value) = value {
                self.initialise(object, declared, value).map_err(|error| error.or_at(node.span))?;
                self.objects[object].symbol.into_iter().for_each(|id| self.builder.end_initialiser(id));
            }
        }
        Ok(())
    }
}

fn starts_as_zeros(declared: &Declared) -> Diagnostic {
    Diagnostic::note(
        declared.span,
        format!("`{}` is an argument, so it starts with a run's input and not with C's zeros", declared.name),
    )
}
