//! Reading C: its syntax, and what its names mean where.

mod expr;
mod parse;
mod statement;

use std::collections::BTreeMap;

use base::{Diagnostic, Result, Span};
use ir::kernel::Expr;

use self::parse::{CPair, Rule, part, parts, span};
use super::builder::{Life, NestBuilder, SymbolId};
use super::nest::SourceNest;

/// Whether a text is C rather than a script: outside comments it has a semicolon, and nothing of loopy's.
pub fn is_c(source: &str) -> bool {
    let text = parse::without_comments(source).unwrap_or_else(|_| source.to_owned());
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'));
    text.contains(';') && !words.any(|word| word == "loopy" || word.starts_with("lp."))
}

/// Takes a function or bare statements.
pub fn read(source: &str, function: Option<&str>) -> Result<SourceNest> {
    let text = parse::without_comments(source)?;
    let items = parse::file(&text)?;
    let last_assigned = items.clone().flatten().filter_map(assigned).collect();
    let has_loop = items.clone().flatten().any(|pair| pair.as_rule() == Rule::for_loop);
    let name = |item: &CPair| part(item, Rule::name).ok().map(|name| name.as_str().to_owned());
    if let Some(wanted) = function.filter(|_| !items.clone().any(|item| name(&item).as_deref() == function)) {
        return Err(Diagnostic::error(Span::NONE, format!("there is no function `{wanted}` here")));
    }
    let mut items = items.filter(|item| {
        item.as_rule() != Rule::function || function.is_none() || name(item).as_deref() == function
    });
    let mut reader = CReader { builder: NestBuilder::default(), scope: Vec::new(), last_assigned };
    items.try_for_each(|item| reader.statement(item))?;
    if !has_loop {
        return Err(Diagnostic::error(Span::NONE, "there is no `for` loop here"));
    }
    Ok(reader.builder.finish())
}

struct CReader<'t> {
    builder: NestBuilder,
    /// What the names of C mean here, innermost last.
    scope: Vec<(String, Meaning)>,
    /// The last place at which anything with this name is given a value.
    last_assigned: BTreeMap<&'t str, Span>,
}

#[derive(Clone)]
enum Meaning {
    Variable(SymbolId),
    /// A loop's counter, a real constant, or a name for an affine function of counters and sizes.
    Value(Expr),
    /// A counter whose loop has ended.
    Spent,
}

impl CReader<'_> {
    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.scope.iter().rev().find(|(other, _)| other == name).map(|(_, meaning)| meaning)
    }

    fn bind(&mut self, name: &str, meaning: Meaning) {
        self.scope.push((name.to_owned(), meaning));
    }

    /// A name that means nothing yet is an undeclared variable.
    fn resolve(&mut self, name: &CPair) -> Result<Meaning> {
        // PolyBench's `_PB_N` is the parameter `n`.
        let spelt =
            name.as_str().strip_prefix("_PB_").map_or(name.as_str().to_owned(), str::to_ascii_lowercase);
        match self.meaning(&spelt) {
            Some(Meaning::Spent) => {
                Err(Diagnostic::error(span(name), format!("`{spelt}` is used after its loop has ended")))
            }
            Some(meaning) => Ok(meaning.clone()),
            None if spelt.is_empty() || spelt.starts_with(|c: char| c.is_ascii_digit()) => {
                Err(Diagnostic::error(span(name), "this names no size"))
            }
            None => {
                let id = self.builder.declare(&spelt, Life::Undeclared, None, Vec::new(), span(name));
                self.bind(&spelt, Meaning::Variable(id));
                Ok(Meaning::Variable(id))
            }
        }
    }

    /// Ends the names that were bound since the scope had `length` of them. An undeclared variable is in scope everywhere.
    fn leave(&mut self, length: usize) {
        let mut inner = self.scope.split_off(length);
        inner.retain(|(_, meaning)| match meaning {
            Meaning::Variable(id) => self.builder.life(*id) == Life::Undeclared,
            Meaning::Value(_) => false,
            Meaning::Spent => true,
        });
        self.scope.extend(inner);
    }
}

/// The name that this part of the C gives a value, if it does.
fn assigned(pair: CPair<'_>) -> Option<(&str, Span)> {
    let owner = match pair.as_rule() {
        Rule::update => {
            part(&pair, Rule::place).ok().filter(|place| parts(place, Rule::expr).next().is_none())?
        }
        Rule::declarator | Rule::for_loop if parts(&pair, Rule::expr).next().is_some() => pair,
        _ => return None,
    };
    part(&owner, Rule::name).ok().map(|name| (name.as_str(), span(&name)))
}
