//! From a loop nest in another language to the loopy script that runs the same statements in the same order.
//!
//! A reader, such as `c`, knows one language's syntax and scopes. It tells a `builder` what it finds, and that makes
//! a `nest`, which knows no language. `script` writes the nest out.

mod builder;
mod c;
mod call;
mod fortran;
mod language;
mod nest;
mod reading;
mod script;
mod words;

use base::Result;

pub use self::call::Import;
pub use self::fortran::transformations;
pub use self::language::Language;
pub use self::reading::{Header, Include, Reading};
pub use self::script::Translation;

/// Spans in an error are bytes of `source`.
pub fn translate(language: Language, source: &str, reading: Reading) -> Result<Translation> {
    match language {
        Language::C => from_c(source, reading),
        Language::Fortran => fortran::translate(source, reading),
    }
}

fn from_c(source: &str, reading: Reading) -> Result<Translation> {
    let mut nest = c::read(source, reading)?;
    for (name, shape) in reading.shapes {
        nest.variables.iter_mut().filter(|it| it.name == *name).for_each(|it| it.shape = shape.clone());
    }
    Ok(script::write(&nest))
}
