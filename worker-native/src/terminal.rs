//! What reaches the terminal. Text from a script, a file name or a driver is shown, and never obeyed.

use std::io::{self, IsTerminal, Write};

use codespan_reporting::diagnostic as drawn;
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::{self, termcolor};
use indicatif::{ProgressBar, ProgressStyle};
use loopscope_core::host::RunSizes;
use loopscope_core::{Cause, Diagnostic, Severity, Span};
use serde::Serialize;

/// A command's failure, which has been reported already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The script or a result is at fault.
    Fault = 1,
    Usage = 2,
    /// The back end is absent or cannot express the kernel.
    Unsupported = 3,
}

pub type Done<T = ()> = Result<T, Exit>;

impl Exit {
    pub fn of(error: &Diagnostic) -> Self {
        if error.cause == Cause::Target { Self::Unsupported } else { Self::Fault }
    }

    /// Reports a failure that has no place in a script.
    pub fn saying(self, message: impl Into<String>) -> Self {
        draw("", "", &Diagnostic::error(Span::default(), message));
        self
    }
}

/// Replaces each character that a terminal would act on by one of the same length, so that spans still hold.
pub fn harmless(text: &str) -> String {
    let replace = |(at, character): (usize, char)| match character {
        '\n' | '\t' => character,
        '\r' if text[at..].starts_with("\r\n") => character,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if character.is_ascii_control() => '?',
        _ if character.is_control() => '¿',
        _ => character,
    };
    text.char_indices().map(replace).collect()
}

/// Prints whole lines. A reader that has gone away, as `head` does, is no failure.
pub fn say(text: &str) -> Done {
    match writeln!(io::stdout(), "{}", harmless(text).trim_end_matches('\n')) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Exit::Usage.saying(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn say_json(value: &impl Serialize) -> Done {
    say(&serde_json::to_string_pretty(value).map_err(|error| Exit::Fault.saying(error.to_string()))?)
}

/// Draws a diagnostic on the standard error stream, with the lines of `source` that it points at.
pub fn draw(name: &str, source: &str, diagnostic: &Diagnostic) {
    let severity = match diagnostic.severity {
        Severity::Error => drawn::Severity::Error,
        Severity::Warning => drawn::Severity::Warning,
        Severity::Note => drawn::Severity::Note,
    };
    let label = |style, span: Span| {
        let range = span.start as usize..span.end as usize;
        (!span.is_none() && source.get(range.clone()).is_some()).then(|| drawn::Label::new(style, (), range))
    };
    let related = diagnostic.related.iter().filter_map(|other| {
        Some(label(drawn::LabelStyle::Secondary, other.span)?.with_message(harmless(&other.message)))
    });
    let drawing = drawn::Diagnostic::new(severity)
        .with_message(harmless(&diagnostic.message))
        .with_labels_iter(label(drawn::LabelStyle::Primary, diagnostic.span).into_iter().chain(related))
        .with_notes_iter(diagnostic.hint.iter().map(|hint| format!("hint: {}", harmless(hint))));
    let colors =
        if io::stderr().is_terminal() { termcolor::ColorChoice::Auto } else { termcolor::ColorChoice::Never };
    let (stream, file) =
        (termcolor::StandardStream::stderr(colors), SimpleFile::new(harmless(name), harmless(source)));
    // There is nowhere left to report a failure to write here.
    let _ = term::emit_to_write_style(&mut stream.lock(), &term::Config::default(), &file, &drawing);
}

/// It shows only on a terminal, and goes when the work is done.
pub fn progress(count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {wide_msg}");
    ProgressBar::new(count as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Rows with their columns lined up.
pub fn table(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

/// Sizes as a phrase that follows a verb: " with m = 3, n = 5".
pub fn with_sizes(sizes: &RunSizes) -> String {
    if sizes.is_empty() { String::new() } else { format!(" with {sizes}") }
}
