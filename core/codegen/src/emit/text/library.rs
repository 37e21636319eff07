//! The functions that generated code calls: a target's own where they are sound, else helpers.
//!
//! A helper is a paragraph of `helpers.c` or `helpers.wgsl`, whose opening comment explains the notation.

use std::sync::LazyLock;

use ir::Target;
use ir::kernel::Scalar;
use ir::typed::Math;

use super::Printer;

struct Helper {
    name: &'static str,
    kinds: Vec<&'static str>,
    /// Empty if it serves all the targets of its file.
    targets: Vec<&'static str>,
    body: &'static str,
}

static C_HELPERS: LazyLock<Vec<Helper>> = LazyLock::new(|| parse(include_str!("helpers.c")));
static WGSL_HELPERS: LazyLock<Vec<Helper>> = LazyLock::new(|| parse(include_str!("helpers.wgsl")));

fn parse(file: &'static str) -> Vec<Helper> {
    let helper = |paragraph: &'static str| {
        let (heading, body) = paragraph.split_once('\n')?;
        let (name, rest) = heading.split_once(':')?;
        let (kinds, targets) = rest.split_once(" on ").unwrap_or((rest, ""));
        let words = |text: &'static str| text.split_whitespace().collect();
        Some(Helper { name, kinds: words(kinds), targets: words(targets), body: body.trim_end() })
    };
    file.split("\n//# ").skip(1).filter_map(helper).collect()
}

/// Whether a helper may go by this identifier.
pub(super) fn is_helper(identifier: &str) -> bool {
    identifier.rsplit_once('_').is_some_and(|(name, suffix)| {
        Scalar::ALL.iter().any(|scalar| short_name(*scalar) == suffix)
            && C_HELPERS.iter().chain(WGSL_HELPERS.iter()).any(|helper| helper.name == name)
    })
}

pub(super) fn short_name(scalar: Scalar) -> &'static str {
    ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "c64", "c128"]
        [scalar as usize]
}

/// The name by which [`Printer::function`] knows a built-in function.
pub(super) fn math_name(function: Math) -> String {
    match function {
        Math::FrexpFraction => "frexp_fraction".into(),
        Math::FrexpExponent => "frexp_exponent".into(),
        Math::ModfFraction => "modf_fraction".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}

impl Printer<'_> {
    /// What to call for the operation `name` on a type. A helper is defined when it is first asked for.
    pub(super) fn function(&mut self, name: &str, scalar: Scalar) -> String {
        let scalar = self.held_as(scalar);
        let Some(helper) = self.helper(name, scalar) else { return self.builtin(name, scalar) };
        let identifier = format!("{name}_{}", short_name(scalar));
        if self.preamble.helper_names.insert(identifier.clone()) {
            let definition = self.instantiate(helper.body, &identifier, scalar);
            self.preamble.helpers.push(definition);
        }
        identifier
    }

    pub(super) fn has_helper(&self, name: &str, scalar: Scalar) -> bool {
        self.helper(name, scalar).is_some()
    }

    fn helper(&self, name: &str, scalar: Scalar) -> Option<&'static Helper> {
        let kind = match scalar {
            _ if scalar.is_complex() => "complex",
            _ if scalar.is_float() => "float",
            _ if scalar.is_signed() => "signed",
            _ => "unsigned",
        };
        let helpers: &[Helper] = if self.target == Target::Wgsl { &WGSL_HELPERS } else { &C_HELPERS };
        helpers.iter().find(|helper| {
            helper.name == name
                && helper.kinds.contains(&kind)
                && (helper.targets.is_empty() || helper.targets.contains(&super::tag(self.target)))
        })
    }

    fn builtin(&mut self, name: &str, scalar: Scalar) -> String {
        let name = match (self.target, name) {
            (Target::Wgsl, "rsqrt") => "inverseSqrt",
            (Target::Wgsl, "rint") => "round",
            (Target::Wgsl, _) => name,
            (_, "abs") if scalar.is_float() => "fabs",
            (_, "min") if scalar.is_float() => "fmin",
            (_, "max") if scalar.is_float() => "fmax",
            _ => name,
        };
        if self.target == Target::C {
            self.preamble.directives.insert(if scalar.is_complex() { COMPLEX_H } else { MATH_H });
        }
        let overloaded = matches!(self.target, Target::OpenCl | Target::Wgsl) || name.starts_with("is");
        let prefix = if scalar.is_complex() && name != "conj" { "c" } else { "" };
        let suffix = if scalar.real() == Scalar::F32 { "f" } else { "" };
        if overloaded { name.to_owned() } else { format!("{prefix}{name}{suffix}") }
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
        match (letter, self.target) {
            ("N", _) => identifier.into(),
            ("Q", Target::C) => "static ".into(),
            ("Q", Target::Cuda) => "__device__ ".into(),
            ("T", _) => self.scalar_type(scalar).into(),
            ("R", _) => self.scalar_type(scalar.real()).into(),
            ("U", _) => self.scalar_type(super::types::unsigned(scalar)).into(),
            ("Z", _) => self.complex_constructor(scalar),
            ("f", _) if scalar.real() == Scalar::F32 => "f".into(),
            _ => String::new(),
        }
    }
}

pub(super) const MATH_H: &str = "#include <math.h>";
pub(super) const COMPLEX_H: &str = "#include <complex.h>";
