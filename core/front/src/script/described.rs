//! The functions that the evaluator has itself, as the reference lists them beside the steps.

use super::{choose, foreign, statistics};

pub struct Described {
    /// With its module.
    pub name: &'static str,
    /// The heading that it stands under.
    pub group: &'static str,
    /// As Python lists them.
    pub parameters: &'static str,
    pub help: &'static str,
    /// A whole script.
    pub example: &'static str,
}

/// Those of one group follow one another.
pub fn described() -> impl Iterator<Item = &'static Described> {
    foreign::FUNCTIONS.iter().chain(statistics::FUNCTIONS).chain([&choose::FUNCTION])
}

impl Described {
    /// Whether `module.name` calls it. `ls.` reaches loopy's functions too.
    pub(super) fn is(&self, module: &str, name: &str) -> bool {
        self.name.split_once('.').is_some_and(|(own, bare)| bare == name && (own == module || own == "lp"))
    }
}
