//! From a loop nest in another language to the loopy script that runs the same statements in the same order.
//!
//! A reader, such as `c`, knows one language's syntax and scopes. It tells a `builder` what it finds, and that makes
//! a `nest`, which knows no language. `script` writes the nest out.

mod builder;
mod c;
mod nest;
mod script;

use base::{Diagnostic, Result};

/// Takes a function or bare statements. Spans in an error are bytes of `source`.
pub fn script_from_c(source: &str) -> Result<String> {
    let written = script::write(&c::read(source)?);
    match crate::script::evaluate(&written.text).diagnostics.into_iter().find(Diagnostic::is_error) {
        None => Ok(written.text),
        Some(error) => {
            let origin = written.origin(error.span);
            Err(error.at(origin).with(|it| it.related.clear()))
        }
    }
}
