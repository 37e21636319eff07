//! A text that stands for a kernel: a script, C or Fortran.

use base::{Diagnostic, Result, Span};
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
    /// Text that is known to be no script. What looks like neither language is taken for C.
    pub fn foreign(text: String) -> Self {
        Self { import: Some(Language::of(&text).unwrap_or(Language::C).into()), text }
    }

    /// The one source among some files, each a name and a text, with its name. The others are its headers.
    pub fn of_files(files: Vec<(String, String)>) -> Result<(String, Self)> {
        let is_header = |name: &str| {
            [".h", ".inc", ".fi", ".fh"].iter().any(|end| name.to_ascii_lowercase().ends_with(end))
        };
        let has_others = files.len() > 1;
        let (headers, sources): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(name, _)| has_others && is_header(name));
        let several = |_| Diagnostic::error(Span::NONE, "these files are not one source with its headers");
        let [(name, text)] = sources.try_into().map_err(several)?;
        let import = Import::of_file(&name, &text).map(|import| Import { headers, ..import });
        Ok((name, Self { text, import }))
    }

    /// As [`SourceText::script`]. The script for C or Fortran starts with the title, as a comment.
    pub fn titled_script(&self, title: &str) -> String {
        let comment = self.import.as_ref().map(|_| format!("# {}\n", title.replace(char::is_control, " ")));
        comment.unwrap_or_default() + &self.script()
    }

    /// The text itself if it says all that this does, and otherwise the script.
    pub fn alone(self) -> String {
        if self == Self::from(self.text.clone()) { self.text } else { self.script() }
    }

    /// The script that the user goes on with, in which named numbers are sizes. What is no C or Fortran is told what
    /// is wrong with it as C.
    pub fn translated(&self) -> Result<Translation> {
        let (c, reading) = (Language::C.into(), Reading { defines_sizes: true, ..Reading::default() });
        translate(self.import.as_ref().unwrap_or(&c), &self.text, reading)
    }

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
pub(super) fn translate(import: &Import, source: &str, reading: Reading) -> Result<Translation> {
    let written = import.translate_as(source, reading)?;
    match front::script::evaluate(&written.text).diagnostics.into_iter().find(Diagnostic::is_error) {
        None => Ok(written),
        Some(error) => Err(written.placed(error)),
    }
}

/// [`SourceText::translated`], for a source with one nest and no headers.
pub fn script_from(language: Language, source: &str) -> Result<String> {
    Ok(SourceText { text: source.to_owned(), import: Some(language.into()) }.translated()?.text)
}
