//! A source in another language as a script: one call, which holds the source as a string.

use std::cell::RefCell;

use base::{Diagnostic, Result, Span};
use ir::notation::{Text, TextBuilder};
use serde::{Deserialize, Serialize};

use super::{Header, Include, Language, Reading, Translation, fortran, translate};
use crate::print::string;

/// All that it takes to read a source, but its text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub language: Language,
    /// The function or subroutine that is meant, among several.
    pub function: Option<String>,
    /// The form of Fortran, if its text is not to tell.
    pub is_fixed_form: Option<bool>,
    /// Macros with their replacements.
    pub defines: Vec<(String, String)>,
    /// The text of each file that may be included, by the name that includes it.
    pub headers: Vec<(String, String)>,
}

impl From<Language> for Import {
    fn from(language: Language) -> Self {
        Self { language, function: None, is_fixed_form: None, defines: Vec::new(), headers: Vec::new() }
    }
}

impl Import {
    /// As [`Language::of_file`]. The name of a Fortran file may tell its form too, as it tells gfortran.
    pub fn of_file(name: &str, text: &str) -> Option<Self> {
        let is_fixed_form =
            match name.rsplit_once('.').map_or("", |(_, ending)| ending).to_ascii_lowercase().as_str() {
                "f" | "for" | "ftn" | "f77" | "fpp" => Some(true),
                "f90" | "f95" | "f03" | "f08" | "f18" => Some(false),
                _ => None,
            };
        Language::of_file(name, text).map(|language| Self { is_fixed_form, ..language.into() })
    }

    /// With named numbers as sizes that the user can change.
    pub fn translate(&self, source: &str) -> Result<Translation> {
        self.translate_as(source, Reading { defines_sizes: true, ..Reading::default() })
    }

    /// `reading` supplies what this does not hold.
    pub fn translate_as(&self, source: &str, reading: Reading) -> Result<Translation> {
        let (function, headers) = (self.function.as_deref(), |include: Include| self.header(include.name));
        translate(
            self.language,
            source,
            Reading {
                function,
                defines: &self.defines,
                headers: Some(&headers),
                is_fixed_form: self.is_fixed_form,
                ..reading
            },
        )
    }

    /// Fortran with its macros replaced. Each of `more` is what would follow `#define`.
    pub fn preprocess(&self, source: &Text, more: &[Text]) -> Result<Text> {
        let headers = |include: Include| self.header(include.name);
        let reading = Reading { defines: &self.defines, headers: Some(&headers), ..Reading::default() };
        fortran::preprocess(source, more, reading)
    }

    /// Takes in the headers that `source` includes, as far as it can be read and `find` has them.
    pub fn gather_headers(&mut self, source: &str, find: &dyn Fn(Include) -> Option<Header>) -> Result<()> {
        let found = RefCell::new(Vec::new());
        let headers = |include: Include| {
            find(include).inspect(|header| found.borrow_mut().push((include.name.to_owned(), header.clone())))
        };
        let (function, defines) = (self.function.as_deref(), &self.defines[..]);
        // What is wrong with the source is told when it is used.
        translate(
            self.language,
            source,
            Reading { function, defines, headers: Some(&headers), ..Reading::default() },
        )
        .ok();
        for (name, Header { text, .. }) in found.into_inner() {
            match self.headers.iter().find(|(other, _)| *other == name) {
                None => self.headers.push((name, text)),
                Some((_, other)) if *other == text => {}
                Some(_) => {
                    let message = format!("two different headers are included as `{name}`");
                    return Err(Diagnostic::error(Span::NONE, message).hint("include one by a longer path"));
                }
            }
        }
        Ok(())
    }

    /// A file that was dropped on the page has lost its folder.
    fn header(&self, name: &str) -> Option<Header> {
        let find = |name: &str| self.headers.iter().find(|(other, _)| other == name);
        let (path, text) = find(name).or_else(|| find(name.rsplit('/').next()?))?.clone();
        Some(Header { path, text })
    }

    /// The script whose kernel is that of `source`. Its bytes point at their places in `source`, where they have one.
    pub fn script(&self, source: &str) -> Text {
        let call = match self.language {
            Language::C => "ls.parse_c",
            Language::Fortran if fortran::has_transformations(source) => "lp.parse_transformed_fortran",
            Language::Fortran => "lp.parse_fortran",
        };
        let mut script = TextBuilder::default();
        script.push_synthetic(&format!("knl = {call}("), Span::NONE);
        script.push(&literal(source));
        let mut rest = String::new();
        rest.extend(self.function.iter().map(|name| format!(", function={}", string(name))));
        let is_free = |is_fixed| if is_fixed { "False" } else { "True" };
        rest.extend(self.is_fixed_form.map(|is_fixed| format!(", free_form={}", is_free(is_fixed))));
        let dict = |pairs: &[(String, String)], spell: fn(&str) -> String| {
            Vec::from_iter(pairs.iter().map(|(name, text)| format!("{}: {}", string(name), spell(text))))
                .join(", ")
        };
        if !self.defines.is_empty() {
            rest += &format!(", defines={{{}}}", dict(&self.defines, string));
        }
        if !self.headers.is_empty() {
            rest +=
                &format!(", headers={{{}}}", dict(&self.headers, |text| literal(text).as_str().to_owned()));
        }
        script.push_synthetic(&format!("{rest})\n"), Span::NONE);
        script.finish(Span::NONE)
    }
}

/// A string of Python that holds the lines of `source`, as they are written if that can be.
fn literal(source: &str) -> Text {
    let raw = [r#"""""#, "'''"].into_iter().find(|quotes| !source.contains(quotes));
    let (body, mut literal) = (source.trim_start_matches('\u{feff}'), TextBuilder::default());
    let (opening, closing) =
        raw.map_or((r#"""""#.to_owned(), r#"""""#), |quotes| (format!("r{quotes}"), quotes));
    literal.push_synthetic(&format!("{opening}\n"), Span::NONE);
    let mut offset = source.len() - body.len();
    for part in body.split_inclusive(['"', '\\']) {
        literal.push_verbatim(
            &part[..part.len() - usize::from(raw.is_none() && part.ends_with(['"', '\\']))],
            offset,
        );
        offset += part.len();
        if let Some(special) =
            part.chars().next_back().filter(|last| raw.is_none() && matches!(last, '"' | '\\'))
        {
            literal.push_synthetic(&format!("\\{special}"), Span::new(offset - 1, offset));
        }
    }
    let end = Span::new(source.len(), source.len());
    literal.push_synthetic(&format!("{}{closing}", if body.ends_with('\n') { "" } else { "\n" }), end);
    literal.finish(Span::NONE)
}
