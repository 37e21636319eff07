//! Reading C: its syntax, its types, and what its names mean where.

mod calls;
mod declarations;
mod expr;
mod loops;
mod macros;
mod operators;
mod parse;
mod statement;
mod survey;
mod tokens;
mod value;

use std::collections::BTreeMap;

use base::{Diagnostic, Name, Result, Span, budget, quoted};
use ir::kernel::Scalar;
use ir::notation::Text;

use self::calls::sole_result;
use self::expr::CPlace;
use self::macros::Expanded;
use self::parse::{CPair, Rule, part, parts};
use self::survey::{NameUses, spelling};
use self::value::CValue;
use super::builder::{Life, NestBuilder, SymbolId};
use super::nest::SourceNest;
use super::reading::Reading;

/// How many of the first `#define`d numbers may become sizes. Each takes another reading of the C.
const MAX_DEFINED_SIZES: usize = 16;

/// Whether a text is C rather than a script: outside comments it has a semicolon, and nothing of loopy's.
pub fn is_c(source: &str) -> bool {
    let (mut has_semicolon, mut before) = (false, "");
    for token in tokens::tokens(source).flatten() {
        if token.text == "loopy" || (before, token.text) == ("lp", ".") {
            return false;
        }
        (has_semicolon, before) = (has_semicolon || token.text == ";", token.text);
    }
    has_semicolon
}

/// Takes a function or bare statements.
pub fn read(source: &str, reading: Reading) -> Result<SourceNest> {
    budget::stage("importing this C", || {
        let expanded = macros::expand(source, &[])?;
        let (mut nest, mut sizes) = (read_expanded(&expanded, &[], reading)?, Vec::new());
        for (name, _) in expanded.numbers.iter().take(MAX_DEFINED_SIZES).filter(|_| reading.defines_sizes) {
            sizes.push(name.text);
            match macros::expand(source, &sizes).and_then(|it| read_expanded(&it, &sizes, reading)) {
                Ok(freer) => nest = freer,
                Err(_) => _ = sizes.pop(),
            }
        }
        Ok(nest)
    })
}

fn read_expanded(expanded: &Expanded, sizes: &[&str], reading: Reading) -> Result<SourceNest> {
    let items: Vec<CPair> = parse::file(&expanded.text)?.collect();
    let mut reader = CReader {
        text: &expanded.text,
        types: reading.types,
        survey: NameUses::default(),
        builder: NestBuilder::default(),
        scope: Vec::new(),
        undeclared: BTreeMap::new(),
        functions: BTreeMap::new(),
        globals: 0,
        calls: 0,
        result: None,
        result_type: None,
    };
    for (name, value) in expanded.numbers.iter().filter(|(name, _)| sizes.contains(&name.text)) {
        let id = reader.builder.declare_size(name.text, (*value).into(), name.span);
        reader.scope.push((name.text.to_owned(), Meaning::Variable(id)));
    }
    reader.globals = reader.scope.len();
    reader.file(&items, reading.function)?;
    Ok(SourceNest { warnings: expanded.warnings.clone(), ..reader.builder.finish()? })
}

struct CReader<'t> {
    text: &'t Text,
    types: &'t [(Name, Scalar)],
    survey: NameUses,
    builder: NestBuilder,
    /// What the declared names mean here, innermost last.
    scope: Vec<(String, Meaning)>,
    undeclared: BTreeMap<String, SymbolId>,
    /// How much of `scope` every function shares.
    globals: usize,
    /// Those that the nest may call.
    functions: BTreeMap<&'t str, CPair<'t>>,
    /// How many of them this point is inside.
    calls: usize,
    /// What `return` writes.
    result: Option<SymbolId>,
    result_type: Option<Scalar>,
}

#[derive(Clone)]
enum Meaning {
    Variable(SymbolId),
    Pointer(CPlace),
    /// An argument of a function that is being called.
    Value(CValue),
}

impl<'t> CReader<'t> {
    fn file(&mut self, items: &[CPair<'t>], wanted: Option<&str>) -> Result<()> {
        let (functions, outside): (Vec<CPair>, Vec<CPair>) =
            items.iter().cloned().partition(|item| item.as_rule() == Rule::function);
        let chosen = self.choose_function(&functions, &outside, wanted)?;
        outside.iter().chain(&chosen).for_each(|item| self.survey.add(item));
        let before =
            |item: &&CPair| chosen.as_ref().is_none_or(|it| item.as_span().start() < it.as_span().start());
        for function in functions.iter().filter(|it| Some(*it) != chosen.as_ref()) {
            self.functions.insert(function_name(function)?.as_str(), function.clone());
        }
        self.sequence(&outside.iter().filter(before).cloned().collect::<Vec<_>>())?;
        self.globals = self.scope.len();
        chosen.map_or(Ok(()), |function| self.function(&function))
    }

    /// The one that is wanted, or else the only one that is more than an expression. Bare statements have none.
    fn choose_function(
        &self,
        functions: &[CPair<'t>],
        outside: &[CPair],
        wanted: Option<&str>,
    ) -> Result<Option<CPair<'t>>> {
        let names = functions.iter().map(function_name).collect::<Result<Vec<_>>>()?;
        let is_meant = |(function, name): &(&CPair, &CPair)| {
            wanted.map_or_else(|| sole_result(function).is_none(), |wanted| name.as_str() == wanted)
        };
        let meant: Vec<_> = functions.iter().zip(&names).filter(is_meant).collect();
        let is_statement =
            |item: &&CPair| !matches!(item.as_rule(), Rule::declaration | Rule::heading | Rule::EOI);
        match (&meant[..], wanted, outside.iter().find(is_statement)) {
            ([], Some(wanted), _) => {
                Err(Diagnostic::error(Span::NONE, format!("there is no function `{wanted}` here")))
            }
            ([], None, _) => Ok(None),
            ([_], _, Some(stray)) => Err(Diagnostic::error(self.span(stray), "this is outside the function")),
            ([(only, _)], ..) => Ok(Some((*only).clone())),
            ([_, (_, second), ..], ..) => {
                Err(Diagnostic::error(self.span(second), "this is a second function").hint(format!(
                    "keep one of {}, or choose it with `--function`",
                    quoted(meant.iter().map(|(_, name)| name.as_str()))
                )))
            }
        }
    }

    fn function(&mut self, pair: &CPair) -> Result<()> {
        parts(pair, Rule::unread).try_for_each(|body| parse::check_body(&self.text.part(body.as_str())))?;
        let heading = part(pair, Rule::heading)?;
        (self.builder.name, self.result_type) =
            (Some(function_name(pair)?.as_str().into()), self.type_of(&heading)?);
        parts(&heading, Rule::parameter).try_for_each(|it| self.declaration(&it, Life::Parameter))?;
        self.statement(&part(pair, Rule::block)?).map(drop)
    }

    fn span(&self, pair: &CPair) -> Span {
        let start = pair.as_span().start();
        self.text.span_of(start..start + pair.as_str().trim_end().len())
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        let declared =
            self.scope.iter().rev().find(|(other, _)| other == name).map(|(_, meaning)| meaning.clone());
        declared.or_else(|| self.undeclared.get(name).copied().map(Meaning::Variable))
    }

    fn bind(&mut self, name: &CPair, meaning: Meaning) {
        self.scope.push((name.as_str().to_owned(), meaning));
    }

    /// A name that means nothing yet is an undeclared variable.
    fn resolve(&mut self, name: &CPair) -> Result<Meaning> {
        let spelt = spelling(name);
        if let Some(meaning) = self.meaning(&spelt) {
            return Ok(meaning);
        }
        if self.calls > 0 {
            let message =
                format!("`{spelt}` is no parameter of this function, and no variable outside all functions");
            return Err(Diagnostic::error(self.span(name), message));
        }
        if is_of_a_header(&spelt) {
            let message = format!("`{spelt}` is a constant of a header, and its value is not known");
            return Err(Diagnostic::error(self.span(name), message).hint("give it one with `#define`"));
        }
        let id = self.declare(name, Life::Undeclared, None, Vec::new(), false);
        self.undeclared.insert(spelt, id);
        Ok(Meaning::Variable(id))
    }
}

fn function_name<'t>(function: &CPair<'t>) -> Result<CPair<'t>> {
    part(&part(function, Rule::heading)?, Rule::name)
}

/// Whether it has the look of a standard header's constant.
fn is_of_a_header(name: &str) -> bool {
    let is_limit = name.strip_suffix("_MAX").or(name.strip_suffix("_MIN")).is_some_and(|kind| {
        ["INT", "LONG", "SHRT", "CHAR", "SIZE", "RAND", "PTRDIFF"].iter().any(|word| kind.contains(word))
    });
    is_limit
        || ["M_", "FLT_", "DBL_", "LDBL_", "HUGE_", "CHAR_", "__"].iter().any(|start| name.starts_with(start))
        || ["NAN", "NULL", "EOF"].contains(&name)
}
