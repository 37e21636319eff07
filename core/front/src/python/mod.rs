//! The syntax of Python scripts.
//!
//! `paste` strips what is not Python, `scan` finds the logical lines, pest parses each of them, and
//! `statement` nests them by their indentation.

pub mod ast;
mod expression;
mod paste;
mod scan;
mod statement;
mod string;

use base::{Cause, Diagnostic, Name, Result, Span};
use ir::notation::Text;
use pest::Parser;
use pest::error::InputLocation;
use pest::iterators::{Pair, Pairs};

pub use string::{Template, template};

/// The most bytes in a script.
pub const MAX_SCRIPT_BYTES: usize = 256 * 1024;
/// The deepest nesting of brackets, and of blocks.
const MAX_NESTING: usize = 32;
/// The most operators, calls and subscripts that may be applied to one another's results in one expression.
const MAX_CHAIN: usize = 120;

#[derive(pest_derive::Parser)]
#[grammar = "python/python.pest"]
struct PythonGrammar;

/// The statements up to the first syntax error, and that error.
pub fn parse(source: &str) -> (ast::Suite, Option<Diagnostic>) {
    if source.len() > MAX_SCRIPT_BYTES { too_long() } else { parse_text(&paste::code_in(source)) }
}

/// As [`parse`], for code that a program has put together.
pub fn parse_text(code: &Text) -> (ast::Suite, Option<Diagnostic>) {
    if code.as_str().len() > MAX_SCRIPT_BYTES {
        return too_long();
    }
    let (lines, scan_error) = scan::lines(code);
    let (block, error) = statement::module(&lines, scan_error.is_some());
    (block, error.or(scan_error))
}

fn too_long() -> (ast::Suite, Option<Diagnostic>) {
    let message = format!("the script is longer than {} KiB", MAX_SCRIPT_BYTES / 1024);
    (Vec::new(), Some(Diagnostic::error(Span::NONE, message).because(Cause::Limit)))
}

/// A logical line.
struct LogicalLine {
    text: Text,
    /// ASCII of the same length as `text`, as the grammar expects it.
    masked: String,
    indent: usize,
}

type ParseNode<'a> = Pair<'a, Rule>;

impl LogicalLine {
    fn parse(&self, rule: Rule) -> Result<Pairs<'_, Rule>> {
        PythonGrammar::parse(rule, &self.masked).map_err(|error| {
            let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
            self.unexpected(at)
        })
    }

    fn unexpected(&self, at: usize) -> Diagnostic {
        let rest = self.masked[at..].trim_start();
        let start = self.masked.len() - rest.len();
        let before = self.masked[..start].trim_end();
        let Some(first) = rest.chars().next() else {
            let error = Diagnostic::error(
                self.text.span_of(
                    self.text.as_str().floor_char_boundary(before.len().saturating_sub(1))..before.len(),
                ),
                "this line ends too soon",
            );
            let is_header = ["if ", "elif ", "else", "for ", "while ", "def ", "with ", "try"]
                .iter()
                .any(|word| before.starts_with(word));
            return if is_header { error.hint("a line that opens a block ends with `:`") } else { error };
        };
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (length, what) = match first {
            '"' => (rest[1..].find('"').map_or(1, |end| end + 2), "string".to_owned()),
            _ if is_word(first) => {
                let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                (length, format!("`{}`", self.text.as_str().get(start..start + length).unwrap_or_default()))
            }
            _ => (1, format!("`{first}`")),
        };
        let error = Diagnostic::error(self.text.span_of(start..start + length), format!("unexpected {what}"));
        let follows_value = before.ends_with(|c| is_word(c) || "\")]}".contains(c));
        let in_brackets = before.matches(['(', '[', '{']).count() > before.matches([')', ']', '}']).count();
        if follows_value && in_brackets { error.hint("is a comma missing before it?") } else { error }
    }

    fn span(&self, node: &ParseNode) -> Span {
        let start = node.as_span().start();
        self.text.span_of(start..start + node.as_str().trim_end().len())
    }

    fn text(&self, node: &ParseNode) -> Text {
        self.text.slice(node.as_span().start()..node.as_span().end())
    }

    fn name(&self, node: &ParseNode) -> Name {
        Name::new(self.text(node).as_str())
    }
}

/// The next child, which the grammar guarantees.
fn child<'a>(children: &mut impl Iterator<Item = ParseNode<'a>>) -> Result<ParseNode<'a>> {
    children.next().ok_or_else(|| Diagnostic::internal("the Python grammar and its reader disagree"))
}

fn too_deep(span: Span, what: &str, limit: usize) -> Diagnostic {
    Diagnostic::error(span, format!("{what} more than {limit} deep"))
        .because(Cause::Limit)
        .hint("give some of the parts names of their own")
}
