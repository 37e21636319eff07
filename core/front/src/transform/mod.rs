//! The functions under `lp.` and `ls.`, a file to each.

pub mod arrays;
pub mod callee;
pub mod create;
pub mod data;
pub mod loops;
pub mod parallel;
mod reading;
pub mod statements;

use base::{Diagnostic, Name, Result};
use ir::kernel::Kernel;
use ir::notation::parse_match;

use crate::script::{Call, Function, Value};

/// Every function, under the headings of the reference page.
pub const GROUPS: &[(&str, &[Function])] = &[
    ("Making kernels", create::FUNCTIONS),
    ("Loops", loops::FUNCTIONS),
    ("Statements", statements::FUNCTIONS),
    ("Data", data::FUNCTIONS),
    ("Arrays and arguments", arrays::FUNCTIONS),
    ("Parallel patterns", parallel::FUNCTIONS),
    ("Callee kernels", callee::FUNCTIONS),
];

pub fn functions() -> impl Iterator<Item = &'static Function> {
    GROUPS.iter().flat_map(|(_, functions)| *functions)
}

/// The ids of the statements that a match expression accepts. Accepting none is an error.
pub fn matching(kernel: &Kernel, pattern: &Value) -> Result<Vec<Name>> {
    let text = pattern.text()?;
    let parsed = parse_match(&text)?;
    let accepted = kernel.statements.iter().filter(|statement| parsed.accepts(kernel, statement));
    let ids: Vec<Name> = accepted.map(|statement| statement.id).collect();
    if ids.is_empty() {
        let known = base::quoted(kernel.statements.iter().take(24).map(|statement| &statement.id));
        return Err(
            Diagnostic::error(text.span(), "this matches no statement").hint(format!("the ids are {known}"))
        );
    }
    Ok(ids)
}

/// The ids that an optional match argument accepts: all of them if it is not given.
pub fn within(call: &Call, parameter: &str, kernel: &Kernel) -> Result<Vec<Name>> {
    match call.optional(parameter)? {
        Some(pattern) => matching(kernel, &pattern),
        None => Ok(kernel.statements.iter().map(|statement| statement.id).collect()),
    }
}
