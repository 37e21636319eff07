//! From a loop nest in another language to the loopy script that runs the same statements in the same order.
//!
//! A reader, such as `c`, knows one language's syntax and scopes. It tells a `builder` what it finds, and that makes
//! a `nest`, which knows no language. `script` writes the nest out.

mod builder;
mod c;
mod nest;
mod reading;
mod script;

use base::{Diagnostic, Result};

pub use self::c::is_c;
pub use self::reading::{Header, Include, Reading};
pub use self::script::Translation;

/// Takes bare statements or a function. Spans in an error are bytes of `source`.
pub fn from_c(source: &str, reading: Reading) -> Result<Translation> {
    let mut nest = c::read(source, reading)?;
    for (name, shape) in reading.shapes {
        nest.variables.iter_mut().filter(|it| it.name == *name).for_each(|it| it.shape = shape.clone());
    }
    let written = script::write(&nest);
    match crate::script::evaluate(&written.text).diagnostics.into_iter().find(Diagnostic::is_error) {
        None => Ok(written),
        Some(error) => Err(written.placed(error)),
    }
}

/// The script that the user goes on with, for C with one nest.
pub fn script_from_c(source: &str) -> Result<String> {
    Ok(from_c(source, Reading { defines_sizes: true, ..Reading::default() })?.text)
}
