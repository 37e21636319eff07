//! Directives, headers and macros.
//!
//! A header that is missing stops nothing here. What it may have changed is marked with a doubt, which is an error
//! only where the nest meets it.

mod conditions;
mod macros;

use std::collections::{BTreeMap, BTreeSet};

use base::{Diagnostic, Result, Span};

use self::conditions::Conditional;
use self::macros::{Macros, spelt};
use super::standard;
use super::tokens::{CToken, END_OF_PRAGMA, PRAGMA, Word, is_name, tokens, too_much};
use crate::damage;
use crate::import::reading::{Header, Include, Reading};

/// The most bytes in the source and its headers, each as often as it is included.
const MAX_BYTES: usize = 2 << 20;
const MAX_INCLUDES: usize = 1000;
const MAX_INCLUDE_DEPTH: usize = 32;
const BUILT_IN: &str = include_str!("built_in.h");

/// C with no macro, and no directive but the pragmas that matter.
pub struct Expanded {
    pub code: Vec<CToken>,
    pub missing: Vec<String>,
    /// All that were asked for.
    pub included: Vec<String>,
    /// The macros whose values have decided something.
    pub consulted: Vec<Word>,
}

#[derive(Default)]
struct Preprocessor<'a> {
    reading: Reading<'a>,
    macros: Macros,
    conditionals: Vec<Conditional>,
    /// The names that no missing header has defined.
    undefined: BTreeSet<Word>,
    /// The macros that are defined in an arm which is in doubt, with that doubt.
    doubtful: BTreeMap<Word, Word>,
    /// The paths of the headers that are being read, innermost last.
    open: Vec<String>,
    /// The paths of those that say `#pragma once`.
    once: Vec<String>,
    bytes: usize,
    code: Vec<CToken>,
    missing: Vec<String>,
    included: Vec<String>,
}

pub fn expand(source: &str, reading: Reading) -> Result<Expanded> {
    let mut state = Preprocessor { reading, ..Preprocessor::default() };
    state.read(BUILT_IN, Some(Span::NONE))?;
    for (name, value) in reading.defines {
        let defined = state.define_text(name, value);
        defined
            .map_err(|error| Diagnostic::error(Span::NONE, format!("in `-D {name}`: {}", error.message)))?;
    }
    state.read(source, None)?;
    let Preprocessor { code, missing, included, macros, .. } = state;
    Ok(Expanded { code, missing, included, consulted: macros.consulted })
}

impl Preprocessor<'_> {
    /// The tokens of a header all have the `place` of its `#include`.
    fn read(&mut self, text: &str, place: Option<Span>) -> Result<()> {
        self.bytes += text.len();
        if self.bytes > MAX_BYTES {
            return Err(too_much(place.unwrap_or_default(), MAX_BYTES >> 20, "MiB with its headers"));
        }
        let placed = |error: Diagnostic| place.map_or(error.clone(), |place| error.at(place));
        let (mut all, mut code) = (tokens(text).map_err(placed)?, Vec::new());
        if let Some(span) = place {
            all.iter_mut().for_each(|token| *token = CToken { span, is_included: true, ..*token });
        }
        let (outer, mut lines) =
            (self.conditionals.len(), all.chunk_by(|_, next| !next.starts_line).peekable());
        while let Some(line) = lines.next() {
            let span = line[0].span.join(line[line.len() - 1].span);
            if line[0].text == "#" {
                self.emit(std::mem::take(&mut code))?;
                let is_guard = matches!((line, lines.peek()), ([_, _, tested], Some([_, define, name]))
                    if define.text == "define" && tested.text == name.text);
                self.directive(&line[1..], span, outer, is_guard)?;
            } else if self.is_live() {
                check_characters(line)?;
                // A doubt after its first token spoils the declaration that the line belongs to.
                let doubt =
                    self.conditionals.last().and_then(|it| it.doubt).map(|text| CToken { text, ..line[0] });
                code.extend(line[..1].iter().chain(&doubt).chain(&line[1..]));
            }
        }
        match self.conditionals.get(outer) {
            Some(open) => Err(Diagnostic::error(open.span, "this has no `#endif`")),
            None => self.emit(code),
        }
    }

    fn emit(&mut self, code: Vec<CToken>) -> Result<()> {
        let replaced = self.macros.replace(code, 0)?;
        let mut rest = &replaced[..];
        while let [first, after @ ..] = rest {
            rest = after;
            match after {
                [_, text, _, after @ ..] if first.text == "_Pragma" => {
                    let mut line = tokens(text.text.trim_matches('"')).map_err(|it| it.at(first.span))?;
                    line.iter_mut().for_each(|token| token.span = first.span);
                    self.pragma(&line, first.span)?;
                    rest = after;
                }
                _ => self.code.push(*first),
            }
        }
        Ok(())
    }

    /// The first `outer` conditionals belong to other files.
    fn directive(&mut self, line: &[CToken], span: Span, outer: usize, is_guard: bool) -> Result<()> {
        let [CToken { text: name, .. }, rest @ ..] = line else { return Ok(()) };
        let doubt = self.conditionals.last().and_then(|it| it.doubt);
        match (*name, rest, doubt) {
            ("if" | "ifdef" | "ifndef", ..) => {
                check_characters(if self.is_live() { line } else { &[] })?;
                self.open_conditional(line, span, is_guard)?
            }
            ("elif" | "elifdef" | "elifndef" | "else" | "endif", ..) => {
                let open = if self.conditionals.len() > outer { self.conditionals.pop() } else { None };
                let open = open.ok_or_else(|| Diagnostic::error(span, "this follows no `#if`"))?;
                if *name != "endif" {
                    self.open_arm(open, line, span)?;
                }
            }
            ("define" | "undef", [name, ..], Some(text)) => {
                self.doubtful.insert(name.text, text);
                self.macros.define(&[*name, CToken { text, ..*name }], span)?;
            }
            ("error", _, Some(_)) => {}
            _ if !self.is_live() => {}
            ("define" | "undef", [defined, ..], _) => {
                check_characters(rest)?;
                self.doubtful.remove(defined.text);
                self.undefined.insert(defined.text);
                if *name == "define" {
                    self.macros.define(rest, span)?
                } else {
                    self.macros.undefine(defined.text)
                }
            }
            ("include", ..) => self.include(rest, span)?,
            ("pragma", ..) => self.pragma(rest, span)?,
            ("error", ..) => return Err(Diagnostic::error(span, format!("#error {}", spelt(rest)))),
            ("line" | "warning" | "ident", ..) => {}
            // The output of a preprocessor marks its lines so.
            _ if name.starts_with(|c: char| c.is_ascii_digit()) => {}
            _ => {
                return check_characters(line)
                    .and(Err(Diagnostic::error(span, "this directive is not understood")));
            }
        }
        Ok(())
    }

    fn define_text(&mut self, name: &str, value: &str) -> Result<()> {
        self.bytes += name.len() + value.len();
        self.macros.define(&tokens(&format!("{name} {value}"))?, Span::NONE)
    }

    fn pragma(&mut self, line: &[CToken], span: Span) -> Result<()> {
        let words = match line.iter().take(2).map(|it| it.text).collect::<Vec<_>>()[..] {
            ["omp" | "acc" | "ivdep" | "scop" | "endscop", ..] | ["GCC", "ivdep"] => {
                self.macros.replace(line.to_vec(), 0)?
            }
            ["push_macro" | "pop_macro", ..] => {
                return Err(Diagnostic::error(span, "this pragma is not understood"));
            }
            ["once"] => {
                self.once.extend(self.open.last().cloned());
                return Ok(());
            }
            _ => return Ok(()),
        };
        let [first, last] = [PRAGMA, END_OF_PRAGMA].map(|text| CToken { text, span, ..CToken::default() });
        self.code.extend([first].into_iter().chain(words).chain([last]));
        Ok(())
    }

    fn include(&mut self, line: &[CToken], span: Span) -> Result<()> {
        let is_computed = line.first().is_some_and(|it| is_name(it.text));
        let line = if is_computed { self.macros.replace(line.to_vec(), 0)? } else { line.to_vec() };
        let (name, is_quoted) =
            header_name(&line).ok_or_else(|| Diagnostic::error(span, "this names no header"))?;
        if self.included.len() == MAX_INCLUDES {
            return Err(too_much(span, MAX_INCLUDES, "of `#include`"));
        } else if self.open.len() == MAX_INCLUDE_DEPTH {
            return Err(too_much(span, MAX_INCLUDE_DEPTH, "levels of headers"));
        }
        self.included.push(name.clone());
        let (is_standard, includer) = (standard::is_header(&name), self.open.last().map(String::as_str));
        let find = self.reading.headers.filter(|_| is_quoted || !is_standard);
        match find.and_then(|find| find(Include { name: &name, is_quoted, includer })) {
            Some(header) if self.once.contains(&header.path) => Ok(()),
            Some(header) => self.read_header(name, header, span),
            None if is_standard => {
                standard::constants(Some(&name)).try_for_each(|it| self.define_text(it.0, it.1))
            }
            None => {
                self.missing.extend((!name.ends_with("polybench.h")).then_some(name));
                Ok(())
            }
        }
    }

    fn read_header(&mut self, name: String, header: Header, span: Span) -> Result<()> {
        self.open.push(header.path);
        let read = self.read(&header.text, Some(span));
        self.open.pop();
        read.map_err(
            |error| if error.hint.is_some() { error } else { error.hint(format!("this is in `{name}`")) },
        )
    }
}

/// What stands between quotes or angle brackets, and whether they are quotes.
fn header_name(line: &[CToken]) -> Option<(String, bool)> {
    let text = spelt(line);
    let (inside, _) = text.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
    Some((inside.to_owned(), text.starts_with('"')))
}

/// Refuses a character that belongs to no token, such as an invisible one.
fn check_characters(line: &[CToken]) -> Result<()> {
    let is_stray = |it: &&CToken| it.text.starts_with(|c: char| !c.is_ascii_graphic() && !c.is_alphabetic());
    line.iter().find(is_stray).map_or(Ok(()), |CToken { text, span, .. }| {
        let error = Diagnostic::error(Span::new(1, 1 + text.len()), format!("`{text}` is no character of C"));
        Err(damage::explained(&format!(" {text}"), error, false).at(*span))
    })
}
