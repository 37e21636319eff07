//! The library of functions, listed for completion, hover help and the reference page.

#[cfg(test)]
mod tests;

use front::transform::GROUPS;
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
    let mut entries = Vec::new();
    for (group, functions) in GROUPS {
        for function in *functions {
            let (module, name) = function.name.split_once('.').unwrap_or_default();
            entries.push(Entry {
                module: module.to_owned(),
                name: name.to_owned(),
                parameters: function.parameters.to_owned(),
                help: function.help.to_owned(),
                example: function.example.trim().to_owned(),
                group: (*group).to_owned(),
            });
        }
    }
    entries
}
