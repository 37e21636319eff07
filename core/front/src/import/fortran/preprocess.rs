//! The C preprocessor as it is used on Fortran, row by row, and Fortran's own `include`.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Result, budget};
use ir::kernel::{BinaryOp, UnaryOp};
use ir::notation::{Text, TextBuilder};

use super::lines::{Listing, is_for_preprocessor, rows};
use super::parse::{Cursor, is_word_letter, too_much};
use super::syntax::{Form, Node};
use crate::import::reading::{Headers, Include, Reading};
use crate::import::words::refuse;

/// How deep macros may stand in macros, and files in files.
const MAX_LEVELS: usize = 32;

struct Macro {
    parameters: Option<Vec<String>>,
    body: String,
}

/// An `#if` that has not ended.
struct Choice {
    is_read: bool,
    /// One of its arms has been read, or none will be.
    is_settled: bool,
    row: Text,
}

pub struct Preprocessor<'a> {
    macros: BTreeMap<Name, Macro>,
    find: Option<Headers<'a>>,
    /// The paths of the files around this point.
    includers: Vec<String>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(reading: Reading<'a>) -> Result<Self> {
        let (macros, includers) = Default::default();
        let mut this = Self { macros, find: reading.headers, includers };
        this.define(&"__GFORTRAN__ 1".into())?;
        for (name, value) in reading.defines {
            this.define(&format!("{name} {value}").as_str().into())?;
        }
        Ok(this)
    }

    /// Takes what follows `#define`.
    pub fn define(&mut self, definition: &Text) -> Result<()> {
        let (name, rest) = first_word(definition.as_str().trim());
        let (parameters, body) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            Some((list, body)) => (Some(list.split(',').map(|it| it.trim().to_owned()).collect()), body),
            None => (None, rest),
        };
        if name.is_empty() {
            return refuse(definition.span(), "a macro starts with its name");
        }
        self.macros.insert(Name::new(name), Macro { parameters, body: body.trim().to_owned() });
        Ok(())
    }

    pub fn run(&mut self, source: &Text) -> Result<Text> {
        let mut out = TextBuilder::default();
        self.file(source, &mut out)?;
        Ok(out.finish(source.span()))
    }

    fn file(&mut self, source: &Text, out: &mut TextBuilder) -> Result<()> {
        let (mut rows, mut choices) = (rows(source).into_iter(), Vec::<Choice>::new());
        while let Some(row) = rows.next() {
            let (text, is_read) = (row.as_str(), choices.last().is_none_or(|choice| choice.is_read));
            if is_for_preprocessor(text) || text.trim_start().starts_with("/*") && !text.starts_with("     /")
            {
                let whole = without_comments(&row, &mut rows);
                let whole = Text::synthetic(&whole, row.span());
                match whole.as_str().trim().strip_prefix('#') {
                    Some(directive) => self.directive(&whole.part(directive.trim()), &mut choices, out)?,
                    None if is_read => self.expand(&whole, &mut Vec::new(), out)?,
                    None => {}
                }
            } else if is_read
                && !included(text).map_or(Ok(false), |name| self.include(name, true, &row, out))?
            {
                self.expand(&row, &mut Vec::new(), out)?;
            }
            out.push_synthetic("\n", row.span_of(text.len()..text.len()));
        }
        choices.pop().map_or(Ok(()), |open| refuse(open.row.span(), "this has no `#endif`"))
    }

    fn directive(&mut self, row: &Text, choices: &mut Vec<Choice>, out: &mut TextBuilder) -> Result<()> {
        let ((name, rest), span) = (first_word(row.as_str()), row.span());
        let (rest, is_read) = (row.part(rest.trim()), choices.last().is_none_or(|choice| choice.is_read));
        if name.starts_with("if") {
            choices.push(Choice { is_read: false, is_settled: !is_read, row: row.clone() });
        }
        match (name, choices.last_mut()) {
            ("if" | "ifdef" | "ifndef" | "elif" | "else", Some(choice)) => {
                choice.is_read = match name {
                    _ if choice.is_settled => false,
                    "else" => true,
                    "if" | "elif" => self.holds(&rest)?,
                    _ => {
                        self.macros.contains_key(&Name::new(first_word(rest.as_str()).0)) == (name == "ifdef")
                    }
                };
                choice.is_settled |= choice.is_read;
            }
            ("endif", Some(_)) => drop(choices.pop()),
            ("elif" | "else" | "endif", None) => return refuse(span, "this has no `#if`"),
            _ if !is_read => {}
            ("define", _) => self.define(&rest)?,
            ("undef", _) => drop(self.macros.remove(&Name::new(rest.as_str()))),
            ("include", _) => {
                let file = rest.as_str().trim_matches(['"', '<', '>']);
                if !self.include(file, rest.as_str().starts_with('"'), row, out)? {
                    return Err(not_found(file, row));
                }
            }
            ("pragma", _) if rest.as_str() == "scop" => out.push_synthetic("!$pragma scop", span),
            ("pragma" | "line" | "warning" | "", _) => {}
            _ if name.starts_with(|first: char| first.is_ascii_digit()) => {}
            ("error", _) => return refuse(span, "the source stops here with `#error`"),
            _ => return refuse(span, format!("`#{name}` is not understood")),
        }
        Ok(())
    }

    /// Says whether the file was found. All of it stands at the place of `row`.
    fn include(&mut self, name: &str, is_quoted: bool, row: &Text, out: &mut TextBuilder) -> Result<bool> {
        let request = Include { name, is_quoted, includer: self.includers.last().map(String::as_str) };
        let Some(header) = self.find.and_then(|find| find(request)) else { return Ok(false) };
        if self.includers.len() == MAX_LEVELS {
            return Err(too_much(row.span(), MAX_LEVELS, "levels of included files"));
        }
        budget::hold(64 * header.text.len());
        budget::check()?;
        let text = Text::synthetic(&header.text, row.span());
        self.includers.push(header.path);
        self.file(&text, out)?;
        self.includers.pop();
        Ok(true)
    }

    /// `active` are the macros that this text has come of.
    fn expand(&self, text: &Text, active: &mut Vec<Name>, out: &mut TextBuilder) -> Result<()> {
        let (whole, mut copied, mut at) = (text.as_str(), 0, 0);
        if active.len() > MAX_LEVELS {
            return Err(too_much(text.span(), MAX_LEVELS, "levels of macros"));
        }
        while let Some(word) = token(&whole[at..]).filter(|word| *word != "!") {
            let start = at;
            at += word.len();
            let Some((name, found)) =
                self.macros.get_key_value(word).filter(|(name, _)| !active.contains(name))
            else {
                continue;
            };
            let mut body = found.body.clone();
            if let Some(parameters) = &found.parameters {
                let Some((arguments, length)) = arguments(&whole[at..]) else { continue };
                at += length;
                if arguments.len() != parameters.len() {
                    return refuse(
                        text.span_of(start..at),
                        format!("`{name}` takes another number of arguments"),
                    );
                }
                let expanded = |argument| self.expanded(&text.part(argument), active);
                body = filled(
                    &body,
                    parameters,
                    &arguments.into_iter().map(expanded).collect::<Result<Vec<_>>>()?,
                );
            }
            budget::hold(64 * (1 + body.len()));
            budget::check()?;
            out.push(&text.slice(copied..start));
            active.push(*name);
            self.expand(&Text::synthetic(&body, text.span_of(start..at)), active, out)?;
            active.pop();
            copied = at;
        }
        out.push(&text.slice(copied..whole.len()));
        Ok(())
    }

    fn expanded(&self, text: &Text, active: &mut Vec<Name>) -> Result<String> {
        let mut out = TextBuilder::default();
        active.push(Name::new(""));
        self.expand(text, active, &mut out)?;
        active.pop();
        Ok(out.finish(text.span()).as_str().to_owned())
    }

    /// The test of an `#if` is respelt as Fortran, and parsed as that.
    fn holds(&self, test: &Text) -> Result<bool> {
        let respelt = |text: &str| {
            text.replace("!=", "/=").replace('!', " .not. ").replace("&&", " .and. ").replace("||", " .or. ")
        };
        let (spelt, mut known) = (respelt(test.as_str()), String::new());
        let (mut rest, mut is_asked) = (spelt.as_str(), false);
        while let Some(word) = token(rest) {
            rest = &rest[word.len()..];
            match word {
                "defined" => is_asked = true,
                _ if word.starts_with(is_word_letter) && std::mem::take(&mut is_asked) => {
                    known.push(if self.macros.contains_key(word) { '1' } else { '0' })
                }
                _ => known += word,
            }
        }
        let expanded = respelt(&self.expanded(&Text::synthetic(&known, test.span()), &mut Vec::new())?);
        let listing = Listing::new(&Text::synthetic(&format!("={expanded}"), test.span()), Some(false));
        let value = listing.lines.first().and_then(|line| {
            let mut cursor = Cursor::new(&line.text, false);
            cursor.eat("=");
            integer(&cursor.expr().ok()?).filter(|_| cursor.end().is_ok())
        });
        value.map_or_else(|| refuse(test.span(), "this test is not understood"), |value| Ok(value != 0))
    }
}

pub fn not_found(file: &str, row: &Text) -> Diagnostic {
    Diagnostic::error(row.span(), format!("the file `{file}` is not found, so what it declares is unknown"))
        .hint("put its text here, or give its folder with `-I`")
}

fn integer(node: &Node) -> Option<i64> {
    use BinaryOp::{And, Div, Or};
    match (node.form, &node.parts[..]) {
        (Form::Number(digits), []) if digits.len() == 1 || !digits.starts_with('0') => digits.parse().ok(),
        (Form::Name(_), _) => Some(0),
        (Form::Group, [inner]) => integer(inner),
        (Form::Unary(UnaryOp::Neg), [operand]) => integer(operand)?.checked_neg(),
        // C's `!` binds more tightly than Fortran's.
        (Form::Unary(_), [operand]) if !matches!(operand.form, Form::Binary(_)) => {
            Some((integer(operand)? == 0).into())
        }
        (Form::Binary(op), [left, right]) => match (op, integer(left)?, integer(right)?) {
            (And | Or, a, b) => op.on_integers((a != 0).into(), (b != 0).into()),
            (Div, a, b) => a.checked_div(b),
            (_, a, b) => op.on_integers(a, b),
        },
        _ => None,
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter| !is_word_letter(letter)).unwrap_or(text.len()))
}

/// The word, the string or the one other character that a text starts with.
fn token(text: &str) -> Option<&str> {
    let length = match text.chars().next()? {
        quote @ ('"' | '\'') => text[1..].find(quote).map_or(text.len(), |end| end + 2),
        first => first_word(text).0.len().max(first.len_utf8()),
    };
    Some(&text[..length])
}

/// The name in Fortran's `include 'name'`.
fn included(row: &str) -> Option<&str> {
    let (word, rest) = first_word(row.trim_start());
    let name = token(rest.trim_start()).filter(|_| word.eq_ignore_ascii_case("include"))?;
    name.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])
}

/// A row with the next ones that a backslash or a comment of C joins to it.
fn without_comments(first: &Text, rows: &mut impl Iterator<Item = Text>) -> String {
    let (mut kept, mut row, mut is_comment) = (String::new(), Some(first.clone()), false);
    while let Some(text) = row {
        let mut rest = text.as_str().trim_end();
        while let Some((before, after)) = rest.split_once(if is_comment { "*/" } else { "/*" }) {
            kept += if is_comment { "" } else { before };
            (rest, is_comment) = (after, !is_comment);
        }
        kept += if is_comment { "" } else { rest.trim_end_matches('\\') };
        row = if is_comment || rest.ends_with('\\') { rows.next() } else { None };
    }
    kept
}

/// The arguments in the brackets that a text starts with, and the length of all that.
fn arguments(text: &str) -> Option<(Vec<&str>, usize)> {
    let mut at = text.len() - text.trim_start().strip_prefix('(')?.len();
    let (mut found, mut start, mut depth) = (Vec::new(), at, 0);
    loop {
        let word = token(&text[at..]).filter(|_| budget::affords(1))?;
        at += word.len();
        match word {
            "," | ")" if depth == 0 => {
                found.push(text[std::mem::replace(&mut start, at)..at - 1].trim());
                if word == ")" {
                    return Some((found, at));
                }
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
    }
}

fn filled(mut body: &str, parameters: &[String], arguments: &[String]) -> String {
    let mut out = String::new();
    while let Some(word) = token(body).filter(|_| budget::affords(parameters.len() + out.len() / 1024)) {
        body = &body[word.len()..];
        out += parameters.iter().position(|it| it == word).map_or(word, |at| &arguments[at]);
    }
    out.split("##").map(str::trim).collect()
}
