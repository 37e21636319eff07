//! What a name means: in its unit, in the modules that this uses, or in its host.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Result, Span, budget};
use ir::kernel::Scalar;

use super::FortranReader;
use super::parse::too_much;
use super::passing::Actual;
use super::syntax::{Class, Declared, Form, Type, Unit, UnitKind, Word};
use super::value::Value;
use crate::import::words::refuse;

/// How deep modules may use one another.
const MAX_USES: usize = 32;
/// The modules that come with the compiler.
const INTRINSIC_MODULES: &str = "iso_fortran_env iso_c_binding ieee_arithmetic omp_lib openacc";
/// The kinds that they name, as on a 64-bit machine.
const KINDS: [(&str, i64); 5] = [
    ("int8 c_int8_t c_signed_char c_bool c_char", 1),
    ("int16 c_int16_t c_short", 2),
    ("int32 real32 c_int32_t c_int c_float c_float_complex", 4),
    (
        "int64 real64 c_int64_t c_long c_long_long c_size_t c_ptrdiff_t c_intptr_t c_double c_double_complex",
        8,
    ),
    ("real128", 16),
];

#[derive(Clone)]
pub enum Entity {
    Data(Value),
    Routine(Routine),
    /// A statement function, and the scope that declares it.
    Formula(usize),
    /// A routine that is looked for among the file's own.
    External,
    Intrinsic,
}

#[derive(Clone, Copy)]
pub struct Routine {
    pub unit: usize,
    /// The scope of the unit that contains it.
    pub host: Option<usize>,
}

/// A module, or one call of a routine.
pub struct Scope {
    pub routine: Routine,
    pub entities: BTreeMap<Name, Result<Entity>>,
    /// What the caller passes. The routine that becomes the kernel has no caller.
    pub actuals: Option<BTreeMap<Name, Actual>>,
    /// Its statements do not run, so its variables are arguments of the kernel.
    pub is_outer: bool,
}

impl<'f> FortranReader<'f> {
    pub(super) fn unit(&self) -> &'f Unit {
        &self.file.units[self.scopes[self.at].routine.unit]
    }

    /// Stays in the scope at hand.
    pub(super) fn add_scope(
        &mut self,
        routine: Routine,
        actuals: Option<BTreeMap<Name, Actual>>,
        is_outer: bool,
    ) -> usize {
        self.scopes.push(Scope { routine, entities: BTreeMap::new(), actuals, is_outer });
        self.scopes.len() - 1
    }

    /// That of a module, or of a unit around the kernel's.
    pub(super) fn outer_scope(&mut self, unit: usize) -> usize {
        self.scopes.iter().position(|scope| scope.is_outer && scope.routine.unit == unit).unwrap_or_else(
            || {
                let host = self.file.units[unit].host.map(|host| self.outer_scope(host));
                self.add_scope(Routine { unit, host }, None, true)
            },
        )
    }

    /// Bounds and initial values are those on entry, so everything that the unit declares is made now. A name that
    /// is not understood is refused where it is used.
    pub(super) fn enter(&mut self) -> Result<()> {
        let unit = self.unit();
        unit.fault.clone().map_or(Ok(()), Err)?;
        let mut words: Vec<Word> = unit.declared.values().map(|declared| declared.word).collect();
        base::sorting::Sorting::order_by_key(&mut words[..], |word| word.span);
        for word in words {
            let blocks = self.blocks;
            match self.look_up(word) {
                // It may have left a loop or a branch open.
                Err(error) if self.blocks != blocks => return Err(error),
                _ => budget::check()?,
            }
        }
        Ok(())
    }

    /// A name that means nothing yet is a variable of its implicit type.
    pub(super) fn look_up(&mut self, word: Word) -> Result<Entity> {
        if let Some(entity) = self.find(word)? {
            return Ok(entity);
        }
        if let Some(module) = self.missing_module(self.scopes[self.at].routine.unit, word.key, 0) {
            let message = format!(
                "`{}` may come from the module `{}`, which is not here",
                word.spelling, module.spelling
            );
            let error = Diagnostic::error(word.span, message).label(module.span, "it is used here");
            return Err(error.hint("put the module's text before this, or declare the name"));
        }
        self.make(self.at, &Declared::new(word))
    }

    pub(super) fn find(&mut self, word: Word) -> Result<Option<Entity>> {
        let mut scope = Some(self.at);
        while let Some(at) = scope {
            if let Some(entity) = self.find_in(at, word, 0)? {
                return Ok(Some(entity));
            }
            // A host's variable need not be declared.
            let unit = self.scopes[at].routine.unit;
            if at != self.at && self.file.surveys[unit].variables.contains(&word.key) {
                return self.make(at, &Declared::new(word)).map(Some);
            }
            scope = self.scopes[at].routine.host;
        }
        Ok(None)
    }

    /// `uses` counts the modules through which it is sought.
    fn find_in(&mut self, at: usize, word: Word, uses: usize) -> Result<Option<Entity>> {
        let (file, own) = (self.file, self.scopes[at].routine.unit);
        let (unit, declared) = (&file.units[own], file.units[own].declared.get(&word.key));
        let has = |access| declared.is_some_and(|it| it.is(access));
        if uses > 0 && (has("private") || unit.attributes.contains(&"private") && !has("public")) {
            return Ok(None);
        }
        if let Some(entity) = self.scopes[at].entities.get(&word.key) {
            let is_elsewhere = |error: &Diagnostic| error.span != word.span && error.related.is_empty();
            let placed = |error: Diagnostic| {
                if is_elsewhere(&error) { error.label(word.span, "it is needed here") } else { error }
            };
            return entity.clone().map(Some).map_err(placed);
        }
        if let Some(unit) = file.routines(word.key).find(|unit| file.units[*unit].host == Some(own)) {
            return Ok(Some(Entity::Routine(Routine { unit, host: Some(at) })));
        }
        // `public` may list a name that comes from another module.
        let is_own = |it: &&Declared| {
            it.of_type.is_some() || !it.axes.is_empty() || it.attributes.len() != 1 || !it.is("public")
        };
        if let Some(declared) = declared.filter(is_own) {
            return self.make(at, declared).map(Some);
        }
        if uses == MAX_USES {
            return Err(too_much(word.span, MAX_USES, "levels of modules"));
        }
        budget::spend(1 + unit.uses.len() * file.units.len());
        budget::check()?;
        for (module, key) in unit.uses.iter().filter_map(|it| Some((it.module, it.source_of(word.key)?))) {
            let found = match self.module(module) {
                Some(module) => {
                    let scope = self.outer_scope(module);
                    self.find_in(scope, Word { key, ..word }, uses + 1)?
                }
                None => {
                    let kind = KINDS.iter().find(|(names, _)| names.split(' ').any(|name| key == *name));
                    kind.filter(|_| module.key.starts_with("iso_"))
                        .map(|it| Entity::Data(Value::whole(it.1, Scalar::I32)))
                }
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn module(&self, name: Word) -> Option<usize> {
        self.file.units.iter().position(|unit| unit.kind == UnitKind::Module && unit.is_called(name.key))
    }

    /// One that is not in the file, and from which the name could come.
    pub(super) fn missing_module(&self, unit: usize, key: Name, uses: usize) -> Option<Word> {
        let unit = self
            .file
            .units
            .get(unit)
            .filter(|_| uses < MAX_USES && budget::affords(self.file.units.len()))?;
        let through = |(module, key): (Word, Name)| match self.module(module) {
            Some(module) => self.missing_module(module, key, uses + 1),
            None => (!INTRINSIC_MODULES.split(' ').any(|name| module.key == *name)).then_some(module),
        };
        let used = unit.uses.iter().filter_map(|it| Some((it.module, it.source_of(key)?))).find_map(through);
        used.or_else(|| self.missing_module(unit.host?, key, uses + 1))
    }

    /// Gives a name its meaning in a scope, once.
    pub(super) fn make(&mut self, scope: usize, declared: &Declared) -> Result<Entity> {
        let (word, around) = (declared.word, (self.at, self.depth, self.defining));
        self.descend(word.span)?;
        self.scopes[scope].entities.insert(word.key, refuse(word.span, "this is defined in terms of itself"));
        (self.at, self.defining) = (scope, word.spelling);
        let entity = self.entity(declared);
        (self.at, self.depth, self.defining) = around;
        self.scopes[scope].entities.insert(word.key, entity.clone());
        entity
    }

    /// Runs `job` with these meanings in place of the names' own.
    pub(super) fn naming(
        &mut self,
        names: Vec<(Option<Word>, Value)>,
        job: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (at, mut hidden) = (self.at, Vec::new());
        for (word, value) in names {
            let key = word.map_or(Name::new(""), |word| word.key);
            hidden.push((key, self.scopes[at].entities.insert(key, Ok(Entity::Data(value)))));
        }
        let result = job(self);
        for (key, entity) in hidden.into_iter().rev() {
            self.scopes[at].entities.remove(&key);
            self.scopes[at].entities.extend(entity.map(|entity| (key, entity)));
        }
        result
    }

    pub(super) fn type_of(&mut self, declared: &Declared) -> Result<Scalar> {
        let (Word { key, spelling, span }, first) = (declared.word, declared.word.key.as_bytes()[0]);
        let around = std::iter::successors(Some(self.unit()), |unit| Some(&self.file.units[unit.host?]));
        let rule =
            around.flat_map(|unit| &unit.implicit).find(|(low, high, _)| (*low..=*high).contains(&first));
        let usual = Type {
            class: if (b'i'..=b'n').contains(&first) { Class::Integer } else { Class::Real },
            bytes: None,
            kind: None,
        };
        let given = self
            .reading
            .types
            .iter()
            .find(|(name, _)| *name == spelling && self.unit().kind == UnitKind::Bare);
        let of_type = match (&declared.of_type, rule, given) {
            (Some(of_type), ..) | (_, Some((.., Some(of_type))), _) => of_type,
            (_, None, Some((_, dtype))) if !dtype.is_unsigned() => return Ok(*dtype),
            (_, None, _) => &usual,
            _ => {
                let known = self.unit().declared.keys().filter(|other| **other != key);
                return Err(Diagnostic::unknown(span, "variable", &spelling, known)
                    .hint("after `implicit none`, every name needs a type"));
            }
        };
        let kind = match (of_type.bytes, &of_type.kind) {
            (Some(bytes), _) => i64::from(bytes) / if of_type.class == Class::Complex { 2 } else { 1 },
            (_, Some(kind)) if matches!(kind.form, Form::Absent | Form::Range) => 0,
            (_, Some(kind)) => self.constant(kind)?,
            _ if of_type.class == Class::Character => 1,
            _ => 4,
        };
        self.of_kind(of_type.class, kind, span)
    }

    /// What belongs to an outer scope is made where it is first used, and so must need no statements.
    pub(super) fn may_compute(&self, span: Span) -> Result<()> {
        match self.scopes[self.at].is_outer {
            true => {
                refuse(span, "this cannot be computed outside the routine; make it a literal, or move it in")
            }
            false => Ok(()),
        }
    }
}
