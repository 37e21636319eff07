//! The library of functions, listed for completion, hover help and the reference page.

#[cfg(test)]
mod tests;

use front::print;
use front::script::described;
use ir::step::GROUPS;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// `lp` or `ls`.
    pub module: String,
    pub name: String,
    /// As Python lists them: `kernel, split_iname, inner_length, *, outer_iname=None`.
    pub parameters: String,
    /// Markdown, whose first sentence stands alone.
    pub help: String,
    /// A whole script.
    pub example: String,
    /// The heading that it stands under.
    pub group: String,
}

/// Every function, group by group.
pub fn entries() -> Vec<Entry> {
    let entry = |group: &str, name: &str, parameters: String, help: &str, example: &str| {
        let (module, name) = name.split_once('.').unwrap_or_default();
        Entry {
            module: module.to_owned(),
            name: name.to_owned(),
            parameters,
            help: help.to_owned(),
            example: example.trim().to_owned(),
            group: group.to_owned(),
        }
    };
    let declared = GROUPS.iter().flat_map(|(group, functions)| {
        functions.iter().map(move |it| entry(group, it.name, print::parameters(it), it.help, it.example))
    });
    let own = described().map(|it| entry(it.group, it.name, it.parameters.to_owned(), it.help, it.example));
    declared.chain(own).collect()
}
