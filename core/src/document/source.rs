//! A text that stands for a kernel: a script, C or Fortran.

use base::{Diagnostic, Result};
use front::import::{Import, Language, Reading, Translation};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceText {
    pub text: String,
    /// How to read it, unless it is a script.
    pub import: Option<Import>,
}

/// In the language that it looks like.
impl From<String> for SourceText {
    fn from(text: String) -> Self {
        Self { import: Language::of(&text).map(Import::from), text }
    }
}

impl SourceText {
    /// Itself if it is a script, and otherwise the script that holds it.
    pub fn script(&self) -> String {
        self.import.as_ref().map_or_else(|| self.text.clone(), |it| it.script(&self.text).as_str().to_owned())
    }

    /// The same, with the function that is meant. A script has no use for one.
    pub fn with_function(mut self, function: Option<String>) -> Self {
        self.import.iter_mut().for_each(|import| import.function = function.clone());
        self
    }
}

/// The script that spells out the kernel of `source` in loopy's language. It is known to run.
pub fn translate(import: &Import, source: &str, reading: Reading) -> Result<Translation> {
    let written = import.translate_as(source, reading)?;
    match front::script::evaluate(&written.text).diagnostics.into_iter().find(Diagnostic::is_error) {
        None => Ok(written),
        Some(error) => Err(written.placed(error)),
    }
}

/// The script that the user goes on with, for a source with one nest.
pub fn script_from(language: Language, source: &str) -> Result<String> {
    Ok(translate(&language.into(), source, Reading { defines_sizes: true, ..Reading::default() })?.text)
}
