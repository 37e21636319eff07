//! From an affine C loop nest to the loopy script that runs the same statements in the same order.

mod expr;
mod nest;
mod parse;
mod script;

use base::sets::Basic;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Expr, Scalar};

/// Takes a function or bare statements. Spans in an error are bytes of `source`.
pub fn script_from_c(source: &str) -> Result<String> {
    let text = parse::without_comments(source)?;
    let mut importer = Importer::default();
    for item in parse::file(&text)? {
        importer.statement(item)?;
    }
    if importer.domains.is_empty() {
        return Err(Diagnostic::error(Span::NONE, "there is no `for` loop here"));
    }
    let script = importer.script();
    match crate::script::evaluate(&script).diagnostics.into_iter().find(Diagnostic::is_error) {
        None => Ok(script),
        Some(error) => Err(error.at(Span::NONE).with(|it| it.related.clear())),
    }
}

#[derive(Default)]
struct Importer {
    function: Option<Name>,
    variables: Vec<Variable>,
    /// What the names of C mean here, innermost last.
    scope: Vec<(String, Meaning)>,
    inames: Vec<Name>,
    /// The constraints of the loops around this point.
    known: Basic,
    depth: usize,
    /// The sizes that `#define` gives.
    defined: Vec<(Name, i64)>,
    domains: Vec<String>,
    lines: Vec<String>,
}

#[derive(Clone)]
enum Meaning {
    /// An index into the variables.
    Variable(usize),
    /// A loop's counter in terms of its iname, or a real constant.
    Value(Expr),
    /// A counter whose loop has ended.
    Spent,
}

struct Variable {
    name: Name,
    dtype: Option<Scalar>,
    /// `None` until a declaration or a use tells the number of axes.
    shape: Option<Vec<Option<Expr>>>,
    /// For a flat array that is indexed as `row*pitch + column`.
    pitch: Option<Name>,
    life: Life,
    /// It is a scalar that a loop sets before anything reads it.
    is_set_first: bool,
    is_declared: bool,
    /// Where it is first read, first written, and first used in a bound or a subscript.
    read: Option<Span>,
    written: Option<Span>,
    size: Option<Span>,
}

/// Where a variable is declared.
#[derive(Clone, Copy, PartialEq)]
enum Life {
    /// Outside the function and the loops, or nowhere.
    Outer,
    Parameter,
    Local,
}

/// Words that mean something in a domain or a statement.
const RESERVED: &str = "all and any argmax argmin ceil elif else end exists False floor for if infty max maximum min minimum mod \
                        not or product reduce sum True with";

impl Importer {
    fn fresh(&self, wanted: &str) -> Name {
        let wanted = if RESERVED.split(' ').any(|word| word == wanted) {
            format!("{wanted}_")
        } else {
            wanted.to_owned()
        };
        let taken = self.inames.iter().chain(self.variables.iter().map(|variable| &variable.name));
        Name::fresh(&wanted, move |name| taken.clone().any(|other| other == name))
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.scope.iter().rev().find(|(other, _)| other == name).map(|(_, meaning)| meaning)
    }

    /// An undeclared variable is in scope everywhere.
    fn add_variable(&mut self, spelt: &str, dtype: Option<Scalar>, is_declared: bool) -> usize {
        let (at, name) = (self.variables.len(), self.fresh(spelt));
        let (shape, pitch, read, written, size) = Default::default();
        self.variables.push(Variable {
            name,
            dtype,
            shape,
            pitch,
            life: Life::Outer,
            is_set_first: false,
            is_declared,
            read,
            written,
            size,
        });
        self.scope.push((spelt.to_owned(), Meaning::Variable(at)));
        at
    }

    /// Ends the names that were bound since the scope had `length` of them.
    fn leave(&mut self, length: usize) {
        let inner = self.scope.split_off(length);
        let stays = |(_, meaning): &(String, Meaning)| match meaning {
            Meaning::Variable(at) => !self.variables[*at].is_declared,
            Meaning::Value(_) => false,
            Meaning::Spent => true,
        };
        let staying: Vec<_> = inner.into_iter().filter(stays).collect();
        self.scope.extend(staying);
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        self.lines.push(format!("{}{text}", "    ".repeat(self.depth + 1)));
    }
}
