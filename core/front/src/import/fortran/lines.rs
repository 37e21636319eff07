//! From the rows of a file, in free or fixed form, to its statements.
//!
//! A statement keeps no blanks outside its strings. They mean nothing in fixed form, and free form needs none to be read.

use base::{Diagnostic, Span};
use ir::notation::{Text, TextBuilder};

/// The columns of fixed form that hold a statement: 7 to 72.
const WIDTH: usize = 66;
/// After the character that starts a comment, these start a directive.
const SENTINELS: [&str; 3] = ["$omp", "$acc", "$pragma"];

/// A statement, or a directive, which starts with `$`.
pub struct Line {
    pub label: Option<u32>,
    pub text: Text,
}

#[derive(Default)]
pub struct Listing {
    pub lines: Vec<Line>,
    pub is_fixed: bool,
    pub warnings: Vec<Diagnostic>,
    statement: TextBuilder,
    /// The mark that will close the string which is open.
    quote: Option<char>,
}

/// The rows without their ends, and without what a web page or a notebook puts around code.
pub fn rows(text: &Text) -> Vec<Text> {
    let all = text.as_str().trim_start_matches('\u{feff}').lines().flat_map(|row| row.split('\r'));
    let is_wrapping = |row: &str| ["```", "~~~", "%%"].iter().any(|mark| row.trim_start().starts_with(mark));
    all.filter(|row| !is_wrapping(row)).map(|row| text.part(row)).collect()
}

/// In the sixth column, `#` marks a continuation.
pub fn is_for_preprocessor(row: &str) -> bool {
    row.trim_start().starts_with('#') && !row.starts_with("     #")
}

impl Listing {
    /// The text tells its form, unless `is_fixed` does.
    pub fn new(text: &Text, is_fixed: Option<bool>) -> Self {
        let mut rows = rows(text);
        rows.retain(|row| !is_for_preprocessor(row.as_str()));
        let margin = match is_fixed {
            Some(false) => None,
            Some(true) => fixed_margin(&rows).or(Some(0)),
            None => fixed_margin(&rows),
        };
        let (mut listing, mut goes_on) = (Self { is_fixed: margin.is_some(), ..Self::default() }, false);
        for row in &rows {
            match margin {
                Some(margin) => listing.fixed_row(&row.part(split(row.as_str(), margin).1)),
                None => goes_on = listing.free_row(&row.trim(), goes_on),
            }
        }
        listing.end_statement();
        listing
    }

    /// An error in a statement that has lost its end is about that.
    pub fn explained(&self, error: Diagnostic) -> Diagnostic {
        match self.warnings.iter().find(|cut| cut.span.start.abs_diff(error.span.end) <= 2 * WIDTH as u32) {
            Some(cut) => error.label(cut.span, "this is past column 72, where a line of fixed form ends"),
            None => error,
        }
    }

    /// Says whether its statement goes on in the next row.
    fn free_row(&mut self, row: &Text, is_continued: bool) -> bool {
        let code = match row.as_str().strip_prefix('!').map(|comment| (comment, directive(comment))) {
            Some((whole, Some(rest))) => match is_continued {
                true => rest.trim_start(),
                false => whole,
            },
            None if !row.as_str().is_empty() => row.as_str(),
            _ => return is_continued,
        };
        if !is_continued {
            self.end_statement();
        }
        self.add(&row.part(code.strip_prefix('&').filter(|_| is_continued).unwrap_or(code)))
    }

    fn fixed_row(&mut self, row: &Text) {
        let (label, mark, rest) = fields(row.as_str());
        let (code, cut) = split(rest, WIDTH);
        let comment =
            row.as_str().strip_prefix(['c', 'C', '*']).or(row.as_str().trim_start().strip_prefix('!'));
        match comment.filter(|_| mark != Some('!') || !label.trim().is_empty()) {
            Some(comment) if directive(comment).is_some() => {
                let is_continued = mark.is_some() && label.get(1..2) == Some("$");
                self.free_row(&row.part(if is_continued { code } else { comment }), is_continued);
            }
            None if !row.as_str().trim().is_empty() => {
                if mark.is_none() {
                    self.end_statement();
                }
                self.add(&row.part(label));
                self.add(&row.part(code));
                let is_apart = code.ends_with(' ');
                let cut = cut.split('!').next().unwrap_or(cut).trim();
                if !(code.contains('!') || ["", "&"].contains(&cut) || is_apart && is_sequence_number(cut)) {
                    let message = "this is past column 72, so it is passed over, as gfortran does";
                    let warning = Diagnostic::warning(row.part(cut).span(), message);
                    self.warnings.push(warning.hint("move it to a continuation line"));
                }
            }
            _ => {}
        }
    }

    /// Says whether the code ends with `&`.
    fn add(&mut self, code: &Text) -> bool {
        let text = code.as_str();
        for (at, letter) in text.char_indices() {
            let rest = || text[at + 1..].trim_start();
            match (self.quote, letter) {
                (_, '&') if rest().is_empty() => return true,
                (None, '&') if rest().starts_with('!') => return true,
                (None, '!') => break,
                (None, ';') => self.end_statement(),
                (None, _) if letter.is_whitespace() => {}
                _ => {
                    self.statement.push(&code.slice(at..at + letter.len_utf8()));
                    if matches!(letter, '\'' | '"') && self.quote.is_none_or(|open| open == letter) {
                        self.quote = self.quote.xor(Some(letter));
                    }
                }
            }
        }
        false
    }

    fn end_statement(&mut self) {
        self.quote = None;
        let whole = std::mem::take(&mut self.statement).finish(Span::NONE);
        let rest = whole.as_str().trim_start_matches(|letter: char| letter.is_ascii_digit());
        let digits = &whole.as_str()[..whole.as_str().len() - rest.len()];
        match digits.parse().ok().filter(|label| (1..=super::syntax::LAST_LABEL).contains(label)) {
            Some(label) if !rest.is_empty() => {
                self.lines.push(Line { label: Some(label), text: whole.part(rest) })
            }
            _ if whole.as_str().is_empty() => {}
            _ => self.lines.push(Line { label: None, text: whole }),
        }
    }
}

/// What follows the sentinel, if a comment starts with one.
fn directive(comment: &str) -> Option<&str> {
    let starts =
        |sentinel: &&str| comment.get(..sentinel.len()).is_some_and(|it| it.eq_ignore_ascii_case(sentinel));
    SENTINELS.into_iter().find(starts).map(|sentinel| &comment[sentinel.len()..])
}

fn split(row: &str, columns: usize) -> (&str, &str) {
    row.split_at(row.char_indices().nth(columns).map_or(row.len(), |(at, _)| at))
}

/// The label, the mark of a continuation, and the rest. A tab stands for the columns up to the seventh.
fn fields(row: &str) -> (&str, Option<char>, &str) {
    let ((label, rest), is_mark): (_, fn(&char) -> bool) = match split(row, 6).0.find('\t') {
        Some(tab) => ((&row[..tab], &row[tab + 1..]), |mark| ('1'..='9').contains(mark)),
        None => (split(row, 5), |_| true),
    };
    let mark = rest.chars().next().filter(is_mark);
    let rest = &rest[mark.map_or(0, char::len_utf8)..];
    (label, mark.filter(|mark| !mark.is_whitespace() && *mark != '0'), rest)
}

fn is_sequence_number(text: &str) -> bool {
    text.len() <= 8
        && text.ends_with(|last: char| last.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == ' ')
}

/// How far the whole text is indented, if no row can only be in free form, and the rest speaks for fixed form.
fn fixed_margin(rows: &[Text]) -> Option<usize> {
    let written = rows.iter().map(Text::as_str).filter(|row| !row.trim().is_empty());
    let indents = written.clone().map(|row| row.chars().take_while(|letter| letter.is_whitespace()).count());
    let (first, least) = (indents.clone().next()?, indents.min()?);
    let is_in_capitals = first == 6
        && !written.clone().any(|row| row.contains(char::is_lowercase) || row.trim_end().len() > 72);
    [0, least, first.saturating_sub(6).min(least)].into_iter().find(|margin| {
        let mut signs = written.clone().filter_map(|row| is_fixed_row(split(row, *margin).1)).peekable();
        (signs.peek().is_some() || is_in_capitals) && signs.all(|is_fixed| is_fixed)
    })
}

/// `None` if it can be in either form.
fn is_fixed_row(row: &str) -> Option<bool> {
    if row.starts_with(['c', 'C', '*']) {
        return (!may_be_statement(&row.to_ascii_lowercase())).then_some(true);
    }
    let code = row.split('!').next().unwrap_or(row).trim_end();
    let (label, mark, rest) = fields(code);
    let is_label = label.chars().all(|letter| letter.is_ascii_digit() || letter.is_whitespace());
    if !is_label || split(rest, WIDTH).0.ends_with('&') {
        return Some(false);
    }
    let starts_word = |mark: char| {
        mark.is_ascii_alphabetic() && (!rest.starts_with(' ') || rest.trim_start().starts_with('='))
            || mark.is_ascii_digit() && rest.starts_with(|next: char| next.is_ascii_digit())
    };
    let (statement, cut) = split(rest, WIDTH);
    let is_numbered = statement.ends_with("  ") && is_sequence_number(cut);
    (mark.is_some_and(|mark| !starts_word(mark)) || is_numbered).then_some(true)
}

/// Whether a row that starts with `c` or `*` could be a statement of free form.
fn may_be_statement(row: &str) -> bool {
    let rest = row.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    let word = &row[..row.len() - rest.len()];
    let is_keyword =
        "call case character close common complex contains continue cycle".split(' ').any(|it| it == word);
    let rest = rest.trim_start();
    let assigns =
        rest.starts_with('=') && !rest.starts_with("==") || rest.starts_with('(') && rest.contains('=');
    is_keyword || assigns && !word.is_empty()
}
