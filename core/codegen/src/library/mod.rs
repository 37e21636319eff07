//! The functions that generated code defines for itself, where a dialect has none or none that is sound.
//!
//! A helper is a paragraph of `helpers.c`, `halves.c` or `helpers.wgsl`. The first explains the notation.

use std::sync::LazyLock;

use ir::Target;
use ir::kernel::{Dialect, NumberClass, Scalar};
use ir::typed::Math;

pub struct Helper {
    name: &'static str,
    kinds: Vec<&'static str>,
    /// Empty if it serves all the targets of its file.
    targets: Vec<&'static str>,
    pub has_loop: bool,
    pub body: &'static str,
}

static C_HELPERS: LazyLock<Vec<Helper>> =
    LazyLock::new(|| parse(concat!(include_str!("helpers.c"), include_str!("halves.c"))));
static WGSL_HELPERS: LazyLock<Vec<Helper>> = LazyLock::new(|| parse(include_str!("helpers.wgsl")));

fn parse(file: &'static str) -> Vec<Helper> {
    let helper = |paragraph: &'static str| {
        let (heading, body) = paragraph.split_once('\n')?;
        let (heading, has_loop) =
            heading.strip_suffix(", loops").map_or((heading, false), |rest| (rest, true));
        let (name, rest) = heading.split_once(':')?;
        let (kinds, targets) = rest.split_once(" on ").unwrap_or((rest, ""));
        let words = |text: &'static str| text.split_whitespace().collect();
        Some(Helper { name, kinds: words(kinds), targets: words(targets), has_loop, body: body.trim_end() })
    };
    file.split("\n//# ").skip(1).filter_map(helper).collect()
}

impl Helper {
    /// The helper for the operation `name` on a type, if the target needs one.
    pub fn find(target: Target, name: &str, scalar: Scalar) -> Option<&'static Helper> {
        let kind = match scalar.class() {
            NumberClass::Truth | NumberClass::Unsigned => "unsigned",
            NumberClass::Signed => "signed",
            NumberClass::Float(_) if scalar.is_half() => "half",
            NumberClass::Float(_) => "float",
            NumberClass::Complex(_) => "complex",
        };
        let helpers: &[Helper] = match target.abilities().dialect? {
            Dialect::C | Dialect::OpenCl | Dialect::Cuda => &C_HELPERS,
            Dialect::Wgsl => &WGSL_HELPERS,
        };
        helpers.iter().find(|helper| {
            helper.name == name
                && (helper.kinds.contains(&kind) || helper.kinds.contains(&scalar.short_name()))
                && (helper.targets.is_empty() || helper.targets.contains(&target.abilities().name))
        })
    }

    /// Whether some helper may go by this identifier.
    pub fn may_be_called(identifier: &str) -> bool {
        identifier.rsplit_once('_').is_some_and(|(name, suffix)| {
            Scalar::ALL.iter().any(|scalar| scalar.short_name() == suffix)
                && C_HELPERS.iter().chain(WGSL_HELPERS.iter()).any(|helper| helper.name == name)
        })
    }
}

/// The name by which the library knows a built-in function.
pub fn math_name(function: Math) -> String {
    match function {
        Math::FrexpFraction => "frexp_fraction".into(),
        Math::FrexpExponent => "frexp_exponent".into(),
        Math::ModfFraction => "modf_fraction".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_says_whether_its_helper_loops() {
        for helper in C_HELPERS.iter().chain(WGSL_HELPERS.iter()) {
            let loops = ["for (", "while (", "loop {"].iter().any(|opening| helper.body.contains(opening));
            assert_eq!(helper.has_loop, loops, "{}", helper.name);
        }
    }
}
