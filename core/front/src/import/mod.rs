//! From a loop nest in another language to the loopy script that runs the same statements in the same order.
//!
//! A reader, such as `c`, knows one language's syntax and scopes. It tells a `builder` what it finds, and that makes
//! a `nest`, which knows no language. `script` writes the nest out.

mod builder;
mod c;
mod nest;
mod script;

use base::{Diagnostic, Result};

pub use self::c::is_c;
pub use self::script::Translation;

/// Takes bare statements or a function, which must be named if there are several. Spans in an error are bytes of
/// `source`.
pub fn from_c(source: &str, function: Option<&str>) -> Result<Translation> {
    let written = script::write(&c::read(source, function)?);
    match crate::script::evaluate(&written.text).diagnostics.into_iter().find(Diagnostic::is_error) {
        None => Ok(written),
        Some(error) => Err(written.placed(error)),
    }
}

/// The text of [`from_c`], for C with one nest.
pub fn script_from_c(source: &str) -> Result<String> {
    Ok(from_c(source, None)?.text)
}
