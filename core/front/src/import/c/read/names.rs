//! What a name means, and when one that nothing declares is an argument.

use std::collections::BTreeMap;

use base::sorting::Sorting;
use base::{Diagnostic, Result, Span, budget};

use super::CReader;
use super::places::{CPlace, Operand};
use crate::import::builder::{IntegerUse, Life};
use crate::import::c::survey::{Surveyor, spelling};
use crate::import::c::syntax::{CType, Node, Unit};
use crate::import::c::tokens::{CToken, Word, tokens};
use crate::import::c::{parse, standard};
use crate::import::words::{is_listed, refuse};

#[derive(Clone)]
pub enum Meaning {
    Object(usize),
    /// An argument that stays as it is, or a pointer to a struct that is alone.
    Value(Operand),
    /// A global whose declaration is not understood.
    Broken(Diagnostic),
}

/// The globals that this code mentions, and those that their declarations do. Of several declarations of one, the one
/// with an initialiser counts, or else the last that is not `extern`.
pub fn needed_globals<'u>(unit: &'u Unit, surveyor: &Surveyor, code: &[&Node]) -> Vec<&'u Node> {
    let (mut needed, mut chosen) = (surveyor.uses(code).names, BTreeMap::<Word, (usize, &Node)>::new());
    let rank = |node: &Node| (node.parts.len(), node.declared().is_some_and(|it| !it.is_extern));
    for (at, item) in unit.items.iter().enumerate().rev() {
        if let Some(declared) = item.declared().filter(|it| needed.contains_key(it.name)) {
            needed.extend(surveyor.uses(&[item]).names);
            if chosen.get(declared.name).is_none_or(|(_, other)| rank(item) > rank(other)) {
                chosen.insert(declared.name, (at, item));
            }
        }
    }
    let mut globals = Vec::from_iter(chosen.into_values());
    globals.order_by_key(|(at, _)| *at);
    globals.into_iter().map(|(_, item)| item).collect()
}

impl CReader<'_> {
    pub(super) fn meaning(&self, name: &str) -> Option<&Meaning> {
        let own = &self.scope[self.frame.start..];
        budget::spend(own.len() / 4);
        own.iter().rfind(|(other, _)| *other == name).map(|(_, meaning)| meaning).or(self.globals.get(name))
    }

    pub(super) fn object_named(&self, name: &str) -> Option<usize> {
        match self.meaning(name)? {
            Meaning::Object(object) => Some(*object),
            _ => None,
        }
    }

    pub(super) fn bind(&mut self, name: Word, meaning: Meaning) {
        self.scope.push((name, meaning));
    }

    /// Reads in a scope of its own.
    pub(super) fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = read(self);
        self.scope.truncate(outer);
        result
    }

    pub(super) fn resolve(&mut self, name: Word, span: Span) -> Result<Operand> {
        let name = spelling(name);
        match self.meaning(name) {
            Some(Meaning::Object(object)) => return Ok(Operand::Place(CPlace::whole(*object))),
            Some(Meaning::Value(value)) => return Ok(value.clone()),
            Some(Meaning::Broken(error)) => return Err(error.clone().label(span, "the nest needs it here")),
            None => {}
        }
        if let Some((error, _)) = self.program.unit.broken.iter().find(|(_, names)| names.contains(&name)) {
            return Err(error.clone().label(span, "the nest may need that declaration here"));
        }
        if let Some((_, text)) = standard::constants(None).find(|(known, _)| *known == name) {
            let placed: Vec<CToken> =
                tokens(text)?.into_iter().map(|token| CToken { span, ..token }).collect();
            return self.operand(&parse::expression(&placed)?);
        }
        self.admit(name, span)?;
        let object = self.add_object(name, CType::Undeclared, Life::Undeclared, span);
        self.globals.insert(name, Meaning::Object(object));
        Ok(Operand::Place(CPlace::whole(object)))
    }

    /// A name that nothing declares is an argument only in a fragment, and only where its use says what it is.
    fn admit(&mut self, name: Word, span: Span) -> Result<()> {
        let (program, used) = (self.program, self.program.uses.of(name));
        let is_told = used.is_subscripted
            || used.is_stored
            || used.is_assigned()
            || used.usage == Some(IntegerUse::Size);
        let is_like_a_macro = name.len() > 1 && !name.contains(char::is_lowercase);
        let is_admitted = match program.function {
            _ if self.frame.calls > 0 || !program.expanded.missing.is_empty() => false,
            // This is what is left of `&lt;`.
            _ if standard::is_like_a_constant(name) || is_listed("lt gt amp", name) && !is_told => false,
            Some(_) => is_told && program.expanded.included.is_empty(),
            None => is_told || !is_like_a_macro,
        };
        if program.unit.functions.contains_key(name) || program.unit.prototypes.contains(&name) {
            return refuse(span, format!("`{name}` is a function, and can only be called"));
        } else if !is_admitted {
            let hint = format!("declare it, or give it a value with `#define` or `-D {name}=…`");
            return Err(self.unknown(span, format!("`{name}` is not declared"), hint));
        } else if program.function.is_some() && !used.is_set_first {
            self.warn(Diagnostic::warning(
                span,
                format!("`{name}` is not declared, so it is taken as an argument"),
            ));
        }
        Ok(())
    }

    /// An error about a name, which blames the missing headers if there are any.
    pub(super) fn unknown(&self, span: Span, message: String, hint: String) -> Diagnostic {
        match &self.program.expanded.missing[..] {
            [] => Diagnostic::error(span, message).hint(hint),
            missing => Diagnostic::error(
                span,
                format!("{message}, and {} was not found", base::quoted(missing)),
            )
            .hint(
                "give its folder with `-I`, or its text with `headers=`; in the page, drop it with the file",
            ),
        }
    }

    /// A function that takes no array or gives no result has its own arrays as arguments. So has any that never sets one.
    pub(super) fn expose_arrays(&mut self) {
        let is_closed =
            !self.builder.has_interface() || self.builder.name.is_some_and(|name| name.as_str() == "main");
        for object in self.objects.iter().filter(|it| it.is_outermost && it.ty.inner().is_some()) {
            let id = object.symbol.filter(|id| is_closed || !self.builder.is_ever_set(*id));
            id.into_iter().for_each(|id| self.builder.expose(id));
        }
    }

    /// Code that is passed over uses this variable, so it is an argument.
    pub(super) fn observe(&mut self, name: &str, is_scalar_too: bool) {
        self.object_named(name).into_iter().for_each(|object| self.observe_object(object, is_scalar_too));
    }

    pub(super) fn observe_object(&mut self, object: usize, is_scalar_too: bool) {
        let (mut pending, mut seen) = (vec![object], Vec::new());
        while let Some(at) = pending.pop() {
            let object = &self.objects[at];
            if seen.contains(&at) || !is_scalar_too && matches!(object.ty, CType::Number(_)) {
                continue;
            }
            seen.push(at);
            pending.extend(object.fields.iter().map(|(_, field)| *field));
            pending.extend(object.aim.as_ref().and_then(|aim| aim.target));
            object.symbol.into_iter().for_each(|id| self.builder.expose(id));
            self.objects[at].is_observed = true;
        }
    }
}
