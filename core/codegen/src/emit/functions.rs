//! The functions that generated code calls: a dialect's own where they are sound, else helpers.

use ir::kernel::{Dialect, Precision, Scalar};

use super::Emitter;
use crate::library::Helper;

impl Emitter<'_> {
    /// What to call for the operation `name` on a type. A helper is defined when it is first asked for.
    pub(super) fn function(&mut self, name: &str, scalar: Scalar) -> String {
        let scalar = self.held_as(scalar);
        let Some(helper) = Helper::find(self.target, name, scalar) else { return self.builtin(name, scalar) };
        let identifier = format!("{name}_{}", scalar.short_name());
        if self.preamble.helper_names.insert(identifier.clone()) {
            let definition = self.instantiate(helper.body, &identifier, scalar);
            self.preamble.helpers.push(definition);
            self.preamble.has_loops |= helper.has_loop;
        }
        identifier
    }

    pub(super) fn has_helper(&self, name: &str, scalar: Scalar) -> bool {
        Helper::find(self.target, name, scalar).is_some()
    }

    fn builtin(&mut self, name: &str, scalar: Scalar) -> String {
        let in_c = match name {
            "abs" if scalar.is_float() => "fabs",
            "min" if scalar.is_float() => "fmin",
            "max" if scalar.is_float() => "fmax",
            _ => name,
        };
        self.include(if scalar.is_complex() { "complex.h" } else { "math.h" });
        match (self.dialect, name) {
            (Dialect::Wgsl, "rsqrt") => "inverseSqrt".into(),
            (Dialect::Wgsl, "rint") => "round".into(),
            (Dialect::Wgsl, _) => name.into(),
            (Dialect::OpenCl, _) => in_c.into(),
            // Only the tests are overloaded.
            (Dialect::C | Dialect::Cuda, _) if name.starts_with("is") => in_c.into(),
            (Dialect::C | Dialect::Cuda, _) => {
                let prefix = if scalar.is_complex() && name != "conj" { "c" } else { "" };
                format!("{prefix}{in_c}{}", suffix(scalar))
            }
        }
    }

    /// Only C has headers.
    pub(super) fn include(&mut self, header: &'static str) {
        if self.dialect == Dialect::C {
            self.preamble.headers.insert(header);
        }
    }

    fn instantiate(&mut self, body: &str, identifier: &str, scalar: Scalar) -> String {
        let (mut text, mut rest) = (String::new(), body);
        while let Some(at) = rest.find(['$', '`']) {
            text += &rest[..at];
            let tail = &rest[at + 1..];
            if rest[at..].starts_with('`') {
                let (name, after) = tail.split_once('`').unwrap_or((tail, ""));
                text += &match name.strip_prefix("real ") {
                    Some(name) => self.function(name, scalar.real()),
                    None => self.function(name, scalar),
                };
                rest = after;
            } else {
                text += &self.placeholder(&tail[..1], identifier, scalar);
                rest = &tail[1..];
            }
        }
        text + rest
    }

    fn placeholder(&mut self, letter: &str, identifier: &str, scalar: Scalar) -> String {
        match letter {
            "N" => identifier.into(),
            "Q" => match self.dialect {
                Dialect::C => "static ".into(),
                Dialect::Cuda => "__device__ ".into(),
                Dialect::OpenCl | Dialect::Wgsl => String::new(),
            },
            "G" if self.dialect == Dialect::OpenCl => "__global ".into(),
            "T" => self.scalar_type(scalar).into(),
            "R" => self.scalar_type(scalar.real()).into(),
            "U" => self.scalar_type(scalar.unsigned()).into(),
            "Z" => self.complex_constructor(scalar),
            "f" => suffix(scalar).into(),
            _ => String::new(),
        }
    }
}

/// What ends a literal of this type in C, and the name of a function on it.
pub(super) fn suffix(scalar: Scalar) -> &'static str {
    match scalar.precision() {
        Some(Precision::Half | Precision::Brain | Precision::Single) => "f",
        Some(Precision::Double) | None => "",
    }
}
