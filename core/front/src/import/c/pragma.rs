//! What a pragma of OpenMP says, and the forms of the statements that it may be about.

use super::survey::step_of;
use super::syntax::{Kind, Node};
use super::tokens::{Word, is_name};
use crate::import::words::is_listed;

/// Each word after `omp`, with what is in its brackets.
#[derive(Clone, Default)]
pub struct Pragma(pub Vec<(Word, Vec<Word>)>);

impl Pragma {
    pub fn of(words: &[Word]) -> Self {
        let (mut clauses, mut depth) = (Vec::<(Word, Vec<Word>)>::new(), 0);
        for word in &words[1..] {
            depth -= i32::from(matches!(*word, ")" | "]"));
            match clauses.last_mut() {
                Some((_, inside)) if depth == 1 => inside.push(word),
                _ if depth == 0 && is_name(word) => clauses.push((word, Vec::new())),
                _ => {}
            }
            depth += i32::from(matches!(*word, "(" | "["));
        }
        Self(clauses)
    }

    pub fn has(&self, names: &str) -> bool {
        self.0.iter().any(|(name, _)| is_listed(names, name))
    }

    pub fn lists(&self, names: &str, variable: Word) -> bool {
        self.0.iter().any(|(name, inside)| is_listed(names, name) && inside.contains(&variable))
    }

    pub fn number(&self, clause: &str) -> Option<i64> {
        self.0
            .iter()
            .find(|(name, _)| *name == clause)
            .map(|(_, inside)| inside.concat().parse().unwrap_or(0))
    }

    /// The operator with which a variable is reduced.
    pub fn reduction(&self, variable: Word) -> Option<Word> {
        self.0.iter().filter(|(name, _)| *name == "reduction").find_map(|(_, inside)| {
            let colon = inside.iter().position(|it| *it == ":")?;
            inside[colon..].contains(&variable).then(|| inside[..colon].last().copied())?
        })
    }
}

/// The operator with which an update combines its target.
pub fn operator_of(update: &Node) -> Word {
    match (&update.kind, update.parts.last().map(|it| &it.kind)) {
        (Kind::Assign(""), Some(Kind::Infix(operator))) | (Kind::Assign(operator), _) => operator,
        _ => "+",
    }
}

/// `min` or `max`, if this `if`, `?:` or call takes that of a variable and another value.
pub fn extreme_of(node: &Node, variable: Word) -> Option<Word> {
    let is_own = |it: &Node| it.root() == Some(variable) && !matches!(it.kind, Kind::Infix(_));
    let (test, replaces) = match (&node.kind, &node.parts[..]) {
        (Kind::Call(name), parts) if parts.iter().any(is_own) => {
            return ["min", "max"].into_iter().find(|it| name.to_ascii_lowercase().contains(it));
        }
        (Kind::If, [test, then, ..]) => (test, then.any(&|it| it.is_update() && is_own(&it.parts[0]))),
        (Kind::Choice, [test, then, _]) => (test, !is_own(then)),
        _ => return None,
    };
    let Kind::Infix(relation @ ("<" | "<=" | ">" | ">=")) = test.kind else { return None };
    let is_less = relation.starts_with('<') == (test.parts.iter().position(is_own)? == 0);
    Some(if is_less == replaces { "max" } else { "min" })
}

/// Whether it is one assignment, perhaps under one condition.
pub fn is_update(statement: &Node) -> bool {
    match statement.statements() {
        [Node { kind: Kind::If, parts, .. }] => {
            parts.len() == 2 && matches!(parts[1].statements(), [only] if only.is_update())
        }
        [only] => only.is_update(),
        _ => false,
    }
}

/// The counters of the `for` loops that are all of a statement, up to `most`.
pub fn counters_of(mut statement: &Node, most: usize) -> Vec<Word> {
    let mut counters = Vec::new();
    while let [Node { kind: Kind::Loop { .. }, parts, .. }] = statement.statements()
        && let Some((name, ..)) = step_of(&parts[2]).filter(|_| counters.len() < most)
    {
        counters.push(name);
        statement = &parts[3];
    }
    counters
}

/// Whether all that the threads of a region do outside its shared loops is the same for each, and is their own.
pub fn only_shares_out(node: &Node, is_private: &dyn Fn(Word) -> bool) -> bool {
    let is_own = |part: &Node| {
        !part.any(&|it| {
            matches!(it.kind, Kind::Call(_)) || it.is_update() && !it.parts[0].name().is_some_and(is_private)
        })
    };
    let inside = |parts: &[Node]| parts.iter().all(|part| only_shares_out(part, is_private));
    match (&node.kind, &node.parts[..]) {
        (Kind::Pragma(words, _), _) => matches!(words[..], ["omp", "for" | "loop" | "single", ..]),
        (Kind::Block | Kind::Group, parts) => inside(parts),
        (Kind::Loop { .. }, [head @ .., body]) => {
            head.iter().all(is_own) && only_shares_out(body, is_private)
        }
        (Kind::If, [test, arms @ ..]) => is_own(test) && inside(arms),
        (Kind::Declare(_), _) => is_own(node),
        _ => false,
    }
}
