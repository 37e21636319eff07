//! What comments say to loopy, and what tells Fortran from other texts.

use base::{Name, Result, Span};
use ir::notation::{Text, TextBuilder};

use super::lines::rows;
use super::parse::is_word_letter;
use crate::import::words::refuse;

/// Whether it starts with the heading of a unit, or else has a loop or a declaration and nothing of a script or of C.
pub fn is_fortran(source: &str) -> bool {
    let is_code = |row: &&str| {
        !row.trim_start().starts_with(['#', '*', '`', '%']) && !row.starts_with("c ") && *row != "c"
    };
    let squeezed =
        |row: &str| row.chars().take_while(|it| *it != '!').filter(|it| it.is_ascii_graphic()).collect();
    let lower = source.to_ascii_lowercase();
    let statements: Vec<String> = lower
        .split(['\r', '\n'])
        .filter(is_code)
        .map(squeezed)
        .filter(|it: &String| !it.is_empty())
        .collect();
    let starts = |statement: &str, words: &str| words.split(' ').any(|word| statement.starts_with(word));
    let is_heading = |it: &str| {
        let is_unit = starts(it, "program module") && it.chars().all(is_word_letter);
        let has_prefix =
            starts(it, "subroutine function pure elemental recursive real integer double logical complex");
        is_unit
            || has_prefix
                && (it.contains("subroutine") || it.starts_with("function") && it.ends_with(')'))
                && !it.contains(['=', '{'])
    };
    let is_sign = |it: &String| {
        let is_loop = it.starts_with("do")
            && it.split_once('=').is_some_and(|(head, rest)| {
                head.chars().all(is_word_letter) && rest.contains(',') && !rest.contains(['(', '['])
            });
        let declares = starts(it, "real integer double logical complex")
            && (it.contains("::") || it.contains("function"));
        is_heading(it) || is_loop || declares || starts(it, "enddo endfunction implicit forall(")
    };
    let is_foreign = |it: &String| {
        it.contains('{')
            || ["lp.", "ls.", "\"\"\"", "'''", "for("]
                .iter()
                .any(|mark| it.starts_with(mark) || it.contains(&format!("={mark}")))
    };
    statements.first().is_some_and(|first| is_heading(first))
        || statements.iter().any(is_sign) && !statements.iter().any(is_foreign)
}

/// The text of a comment that takes a whole row.
fn comment(row: &str) -> Option<&str> {
    row.trim_start().strip_prefix('!').or(row.strip_prefix(['c', 'C', '*']))
}

/// Whether a row is `!$loopy begin` or else `!$loopy end`, and what follows that.
fn marker(row: &str) -> Option<(bool, &str)> {
    let (word, rest) = comment(row)?.trim_start().split_at_checked("$loopy".len())?;
    let rest = rest
        .trim_start()
        .split_at(rest.trim_start().find(|it| !is_word_letter(it)).unwrap_or(rest.trim_start().len()));
    let opens = rest.0.eq_ignore_ascii_case("begin");
    (word.eq_ignore_ascii_case("$loopy") && (opens || rest.0.eq_ignore_ascii_case("end")))
        .then(|| (opens, rest.1.trim()))
}

/// The regions between `!$loopy begin tagged: name` and its `end`.
pub fn tags(source: &Text) -> Result<Vec<(Span, Name)>> {
    let (mut open, mut regions) = (Vec::<(Span, Name)>::new(), Vec::new());
    for row in rows(source) {
        let Some((opens, tag)) = marker(row.as_str())
            .and_then(|(opens, rest)| Some((opens, rest.strip_prefix("tagged:")?.trim())))
        else {
            continue;
        };
        match open.iter().position(|(_, other)| other == tag) {
            _ if tag.is_empty() || !tag.chars().all(is_word_letter) => {
                return refuse(row.span(), "a tag is one name");
            }
            None if opens && open.len() + regions.len() < 256 => open.push((row.span(), Name::new(tag))),
            Some(at) if !opens => regions.push((open.remove(at).0.join(row.span()), Name::new(tag))),
            _ => {
                return refuse(
                    row.span(),
                    "a tagged region must begin once and then end, and there can be 256",
                );
            }
        }
    }
    open.first().map_or(Ok(regions), |(span, _)| refuse(*span, "this tagged region has no end"))
}

pub fn has_transformations(source: &str) -> bool {
    source.split(['\r', '\n']).any(|row| marker(row) == Some((true, "")))
}

/// The Fortran outside the `!$loopy` blocks, and the Python in them, after any `preamble`.
pub fn transformations(source: &Text, preamble: Option<Text>) -> Result<(Text, Text)> {
    let (mut fortran, mut code, mut open) = (TextBuilder::default(), Vec::new(), None);
    let end = |row: &Text| row.span_of(row.as_str().len()..row.as_str().len());
    for row in rows(source) {
        match (marker(row.as_str()), open, comment(row.as_str())) {
            (Some((true, "")), None, _) => open = Some(row.span()),
            (Some((false, "")), Some(_), _) => open = None,
            (Some((_, "")), ..) => {
                return refuse(row.span(), "`!$loopy begin` and `!$loopy end` must alternate");
            }
            // The block says how the loops run.
            (_, None, Some(text)) if text.to_ascii_lowercase().starts_with("$omp") => {}
            (_, None, _) => fortran.push(&row),
            (_, _, Some(text)) => code.push(row.part(text)),
            _ if row.as_str().trim().is_empty() => {}
            _ => return refuse(row.span(), "every line of a `!$loopy` block must be a comment"),
        }
        fortran.push_synthetic("\n", end(&row));
    }
    open.map_or(Ok(()), |span| refuse(span, "this has no `!$loopy end`"))?;
    let written = code.iter().map(Text::as_str).filter(|row| !row.trim().is_empty());
    let indent = written.map(|row| row.len() - row.trim_start_matches([' ', '\t']).len()).min();
    let Some(indent) = indent else {
        return refuse(source.span(), "there is no code between `!$loopy begin` and `!$loopy end`");
    };
    let mut python = TextBuilder::default();
    if let Some(preamble) = preamble {
        python.push(&preamble);
        python.push_synthetic("\n", end(&preamble));
    }
    for row in &code {
        python.push(&row.part(row.as_str().get(indent..).unwrap_or(row.as_str().trim())));
        python.push_synthetic("\n", end(row));
    }
    Ok((fortran.finish(source.span()), python.finish(source.span())))
}
