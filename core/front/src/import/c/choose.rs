//! Which function of a file holds the nest, and what its caller passes to it.

use std::collections::BTreeSet;

use base::sorting::Sorting;
use base::{Diagnostic, Result, Span, quoted};

use super::survey::Surveyor;
use super::syntax::{Function, Kind, Node, Unit};
use super::tokens::Word;

/// How the names of functions start that prepare or inspect the data of a kernel.
const ATTENDANTS: &str = "init setup fill rand alloc print dump show check verify valid compare";
/// The most functions that a message lists.
const MAX_LISTED: usize = 12;

/// `None` for bare statements.
pub fn function<'u>(
    unit: &'u Unit,
    surveyor: &Surveyor,
    wanted: Option<&str>,
) -> Result<Option<&'u Function>> {
    if let Some(wanted) = wanted {
        let unknown = || {
            let others = Diagnostic::unknown(Span::NONE, "function", wanted, unit.functions.keys());
            others.with(|it| it.message = format!("there is no function `{wanted}` here"))
        };
        return unit.functions.get(wanted).map(Some).ok_or_else(unknown);
    }
    let acts = |it: &&Node| it.declared().is_none() && it.any(&|it| it.is_update() || is_loop(it));
    let is_bare = unit.items.iter().any(|it| acts(&it));
    let mut called = BTreeSet::new();
    called.extend(surveyor.uses(&Vec::from_iter(&unit.items)).calls);
    let is_free = |it: &&Function| !it.is_included && !called.contains(it.name);
    let mut found: Vec<&Function> = unit.functions.values().filter(is_free).collect();
    found.order_by_key(|it| it.span);
    if is_bare || found.is_empty() {
        let rival = found.iter().any(|it| surveyor.function(it).depth > 0);
        return match (unit.broken.first(), unit.items.iter().find(acts).filter(|_| rival)) {
            (Some((error, _)), _) => Err(error.clone()),
            (_, Some(stray)) => Err(Diagnostic::error(stray.span, "this is outside the function")),
            _ => Ok(None),
        };
    }
    narrow(&mut found, surveyor);
    let [_, second, ..] = &found[..] else { return Ok(found.pop()) };
    let more = if found.len() > MAX_LISTED {
        format!(" and {} more", found.len() - MAX_LISTED)
    } else {
        String::new()
    };
    let names = quoted(found.iter().take(MAX_LISTED).map(|it| it.name));
    Err(Diagnostic::error(second.span, "this is a second function that could be meant")
        .hint(format!("choose among {names}{more} with `--function NAME`, or with `function=` in a script")))
}

/// Each test keeps the functions that pass it, if any do.
fn narrow(found: &mut Vec<&Function>, surveyor: &Surveyor) {
    let has = |it: &Function, test: &dyn Fn(&Node) -> bool| it.body.as_ref().is_ok_and(|body| body.any(test));
    let is_attendant = |it: &Function| {
        let name = it.name.to_ascii_lowercase();
        name.split('_').any(|part| ATTENDANTS.split(' ').any(|start| part.starts_with(start)))
    };
    let keep = |found: &mut Vec<&Function>, test: &dyn Fn(&Function) -> bool| {
        if found.iter().any(|it| test(it)) {
            found.retain(|it| test(it));
        }
    };
    keep(found, &|it| has(it, &|it| matches!(it.kind, Kind::Scop { .. })));
    keep(found, &|it| it.name.starts_with("kernel"));
    keep(found, &|it| surveyor.function(it).depth > 0 || it.body.is_err());
    keep(found, &|it| !is_attendant(it));
    keep(found, &|it| !surveyor.function(it).is_foreign() || it.body.is_err() || own_depth(it) > 1);
    // `main` is meant only if its own loops nest deeper than those of the functions that it calls.
    let deepest = found
        .iter()
        .filter(|it| it.name != "main")
        .map(|it| surveyor.function(it))
        .filter(|it| !it.is_foreign() || it.depth != 1)
        .map(|it| it.depth)
        .max();
    keep(found, &|it| it.name != "main" || Some(own_depth(it)) > deepest);
    let mut called = BTreeSet::new();
    found.iter().for_each(|it| {
        called.extend(surveyor.function(it).calls.iter().filter(|name| **name != it.name).copied())
    });
    keep(found, &|it| !called.contains(it.name));
    keep(found, &|it| !surveyor.function(it).is_foreign() || it.body.is_err() || it.name == "main");
}

fn is_loop(node: &Node) -> bool {
    matches!(node.kind, Kind::Loop { .. })
}

fn own_depth(function: &Function) -> usize {
    fn depth(node: &Node) -> usize {
        usize::from(is_loop(node)) + node.parts.iter().map(depth).max().unwrap_or(0)
    }
    function.body.as_ref().map_or(0, depth)
}

/// A whole number that a caller passes.
#[derive(Clone, Copy)]
pub struct Passed {
    pub parameter: Word,
    pub value: i64,
    /// The macro that stands for it.
    pub named: Option<Word>,
}

/// What the file passes to a function, if it calls it in one place.
pub fn passed(unit: &Unit, surveyor: &Surveyor, function: &Function) -> Vec<Passed> {
    let mut calls = Vec::new();
    for caller in unit.functions.values() {
        let Ok(body) = &caller.body else { continue };
        body.walk(&mut |it| {
            calls.extend(
                matches!(it.kind, Kind::Call(name) if name == function.name).then_some((caller, body, it)),
            )
        });
    }
    let [(caller, body, call)] = calls[..] else { return Vec::new() };
    let uses = surveyor.function(caller);
    let number = |(parameter, argument): (&Node, &Node)| {
        let mut values = Vec::new();
        if let Some(name) = argument.name().filter(|name| !uses.of(name).is_assigned()) {
            body.walk(&mut |it| {
                values.extend(it.parts.first().filter(|_| it.declared().is_some_and(|it| it.name == name)))
            });
        }
        let Kind::Number(digits, named) = (if let [only] = values[..] { only } else { argument }).kind else {
            return None;
        };
        let value = digits.parse::<i32>().ok().filter(|_| !digits.starts_with('0'))?.into();
        Some(Passed { parameter: parameter.declared()?.name, value, named })
    };
    function.parameters.iter().zip(&call.parts).filter_map(number).collect()
}
