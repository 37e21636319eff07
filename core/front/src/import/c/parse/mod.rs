//! From tokens to a tree, by recursive descent. An error spoils only the function or the declaration that holds it.

mod declarations;
mod expr;
mod statement;

use std::collections::BTreeMap;

use base::{Diagnostic, Result, Span, budget};

use super::syntax::{CType, Function, Kind, Node, Unit};
use super::tokens::{CToken, DOUBT, END_OF_PRAGMA, PRAGMA, Word, is_name, too_much};

/// The most levels in the tree. Each term of a long sum is a level.
const MAX_DEPTH: usize = 256;

struct CParser<'t> {
    tokens: &'t [CToken],
    at: usize,
    depth: usize,
    /// What the names and tags mean here, since the syntax depends on it.
    names: BTreeMap<Word, Binding>,
    /// What each declaration in the open blocks has hidden.
    hidden: Vec<(Word, Option<Binding>)>,
    unit: Unit,
}

#[derive(Clone)]
enum Binding {
    Variable,
    Type(CType, Word),
    Enumerator(i32),
}

pub fn file(tokens: &[CToken]) -> Result<Unit> {
    let mut parser = CParser::new(tokens);
    while parser.at < tokens.len() {
        budget::check()?;
        let start = parser.at;
        if !parser.starts_declaration() && !parser.starts_untyped_function() {
            let mut items = Vec::new();
            parser.item(&mut items)?;
            parser.unit.items.extend(items.into_iter().filter(|it| !it.is_empty()));
        } else if let Err(error) = parser.outer_declaration() {
            parser.recover(start, error);
        }
    }
    Ok(parser.unit)
}

/// Takes tokens that are one expression.
pub fn expression(tokens: &[CToken]) -> Result<Node> {
    let mut parser = CParser::new(tokens);
    let node = parser.expr()?;
    if parser.at < tokens.len() { Err(parser.unexpected()) } else { Ok(node) }
}

impl<'t> CParser<'t> {
    fn new(tokens: &'t [CToken]) -> Self {
        Self { tokens, at: 0, depth: 0, names: BTreeMap::new(), hidden: Vec::new(), unit: Unit::default() }
    }

    /// As in `main() {`.
    fn starts_untyped_function(&self) -> bool {
        self.is_identifier(0) && self.ahead(1) == "(" && self.text_at(self.after_brackets(self.at + 1)) == "{"
    }

    fn outer_declaration(&mut self) -> Result<()> {
        let mut items = Vec::new();
        let Some(((name, CType::Function(returns, parameters)), base)) = self.declaration(&mut items)? else {
            self.unit.items.extend(items);
            return Ok(());
        };
        let (end, outer) = (self.after_brackets(self.at), self.hidden.len());
        parameters.iter().filter_map(Node::declared).for_each(|it| self.bind(it.name, Binding::Variable));
        let body = self.statement();
        self.close_scope(outer);
        self.at = end;
        let (span, is_included, returns) = (name.span, name.is_included, (*returns).clone());
        self.define(Function { name: name.text, span, is_included, returns, base, parameters, body });
        Ok(())
    }

    fn define(&mut self, mut function: Function) {
        if self.unit.functions.contains_key(function.name) {
            function.body =
                Err(Diagnostic::error(function.span, format!("`{}` is defined twice", function.name)));
        }
        self.unit.functions.insert(function.name, function);
    }

    /// Goes on after the declaration or the function that starts at `start`.
    fn recover(&mut self, start: usize, error: Diagnostic) {
        let mut called = None;
        self.at = start;
        while !self.eat(";") && self.at < self.tokens.len() {
            if self.is_identifier(0) && self.ahead(1) == "(" {
                called = called.or(Some(self.tokens[self.at]));
            }
            let is_body = self.peek() == "{" && self.at > start && self.text_at(self.at - 1) == ")";
            self.at = self.after_brackets(self.at);
            if let Some(CToken { text: name, span, is_included, .. }) = called.filter(|_| is_body) {
                let (returns, parameters, body) = (CType::Void, Vec::new().into(), Err(error));
                return self.define(Function {
                    name,
                    span,
                    is_included,
                    returns,
                    base: "void",
                    parameters,
                    body,
                });
            }
        }
        let names = self.tokens[start..self.at].iter().map(|it| it.text).filter(|it| is_name(it));
        self.unit.broken.push((error, names.collect()));
    }

    /// The place after a token, or after the bracket that closes it.
    fn after_brackets(&self, start: usize) -> usize {
        let opening = self.text_at(start);
        let Some((_, closing)) = [("(", ")"), ("[", "]"), ("{", "}")].into_iter().find(|it| it.0 == opening)
        else {
            return start + 1;
        };
        let mut open = 0;
        let length = self.tokens[start..].iter().position(|token| {
            open += i32::from(token.text == opening) - i32::from(token.text == closing);
            open == 0
        });
        let end = length.map_or(self.tokens.len(), |length| start + length + 1);
        budget::spend(end - start);
        end
    }

    fn text_at(&self, at: usize) -> Word {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn ahead(&self, count: usize) -> Word {
        self.text_at(self.at + count)
    }

    fn peek(&self) -> Word {
        self.ahead(0)
    }

    fn next(&mut self) -> Word {
        let text = self.peek();
        self.at = self.tokens.len().min(self.at + 1);
        text
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected().hint(format!("`{text}` would fit here"))) }
    }

    fn identifier(&mut self) -> Result<Word> {
        if self.is_identifier(0) { Ok(self.next()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Diagnostic {
        let message = match self.peek() {
            "" => "the C ends too early".to_owned(),
            PRAGMA | END_OF_PRAGMA => "a pragma cannot stand here".to_owned(),
            text => text.strip_prefix(DOUBT).map_or(format!("`{text}` is unexpected here"), str::to_owned),
        };
        Diagnostic::error(self.here(), message)
    }

    fn here(&self) -> Span {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(Span::NONE, |token| token.span)
    }

    /// What was read from `start` up to here.
    fn node(&self, kind: Kind, parts: Vec<Node>, start: Span) -> Result<Node> {
        let last = self.tokens.get(self.at.wrapping_sub(1)).map_or(start, |token| token.span);
        let span = parts.iter().fold(start.join(last), |span, part| span.join(part.span));
        let inner = parts.iter().map(|part| part.depth).chain(kind.named_type().map(CType::depth));
        let depth = 1 + inner.max().unwrap_or(0);
        if depth > MAX_DEPTH { Err(too_deep(span)) } else { Ok(Node { kind, parts, span, depth }) }
    }

    /// Every cycle of the descent passes through this.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.here()));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn bind(&mut self, name: Word, binding: Binding) {
        self.hidden.push((name, self.names.insert(name, binding)));
    }

    fn close_scope(&mut self, outer: usize) {
        for (name, before) in self.hidden.drain(outer..).rev() {
            match before {
                Some(binding) => self.names.insert(name, binding),
                None => self.names.remove(name),
            };
        }
    }
}

fn too_deep(span: Span) -> Diagnostic {
    too_much(span, MAX_DEPTH, "levels of blocks, brackets and operators")
}
