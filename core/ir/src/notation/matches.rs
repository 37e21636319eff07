//! Match expressions, such as `id:load* and not writes:a`.

use base::{Diagnostic, Name, Result};
use pest::iterators::Pair;

use super::{Text, named, next, parse};
use crate::kernel::{Kernel, Statement};

#[derive(pest_derive::Parser)]
#[grammar = "notation/matches.pest"]
struct Grammar;

const KEYS: [(&str, Key); 6] = [
    ("id", Key::Id),
    ("tag", Key::Tag),
    ("writes", Key::Writes),
    ("reads", Key::Reads),
    ("iname", Key::Iname),
    ("in_kernel", Key::InKernel),
];

/// A match expression. A stack match, `id:x > ... > id:f` or `id:f < ... < id:x`, also names the rules
/// through which a statement reaches a use.
#[derive(Clone, Debug)]
pub struct Match {
    text: Text,
    /// Outermost first. `None` is `...`, which stands for any number of levels.
    levels: Vec<Option<Test>>,
}

#[derive(Clone, Debug)]
enum Test {
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
    Has(Key, Name),
}

#[derive(Clone, Copy, Debug)]
enum Key {
    Id,
    Tag,
    Writes,
    Reads,
    Iname,
    InKernel,
}

/// An empty text matches everything, and a bare word is an id.
pub fn parse_match(text: &Text) -> Result<Match> {
    let (mut levels, mut inner_first, mut anchored) = (Vec::new(), false, false);
    for pair in parse::<Grammar, _>(Rule::stack, text, "match expression", "id:load* and not writes:a")? {
        match pair.as_rule() {
            Rule::any => levels.push(Some(test(text, pair)?)),
            Rule::anything => levels.push(None),
            Rule::nesting => inner_first = pair.as_str() == "<",
            Rule::anchor => anchored = true,
            _ => {}
        }
    }
    if inner_first {
        levels.reverse();
    }
    levels.extend((!anchored).then_some(None));
    Ok(Match { text: text.clone(), levels })
}

fn test(text: &Text, pair: Pair<Rule>) -> Result<Test> {
    let rule = pair.as_rule();
    let mut parts = pair.into_inner().rev();
    match rule {
        Rule::any | Rule::all => {
            let tests = parts.step_by(2).map(|part| test(text, part)).collect::<Result<_>>()?;
            Ok(if rule == Rule::any { Test::Any(tests) } else { Test::All(tests) })
        }
        Rule::literal => {
            let inner = test(text, next(&mut parts)?)?;
            Ok(if parts.count().is_multiple_of(2) { inner } else { Test::Not(Box::new(inner)) })
        }
        _ => {
            let pattern = Name::new(next(&mut parts)?.as_str());
            let Some(key) = parts.next().map(|key| named(text, &key)) else {
                return Ok(Test::Has(Key::Id, pattern));
            };
            match KEYS.iter().find(|(name, _)| key.name == **name) {
                Some((_, key)) => Ok(Test::Has(*key, pattern)),
                None => {
                    Err(Diagnostic::unknown(key.span, "kind of match", &key.name, KEYS.map(|(name, _)| name)))
                }
            }
        }
    }
}

impl Match {
    /// The match of just these statements.
    pub fn ids(ids: &[Name]) -> Self {
        let text = ids.iter().map(|id| format!("id:{id}")).collect::<Vec<_>>().join(" or ");
        let text = if ids.is_empty() { "not id:*" } else { &text };
        let any = Test::Any(ids.iter().map(|id| Test::Has(Key::Id, *id)).collect());
        Self { text: text.into(), levels: vec![Some(any), None] }
    }

    /// The match of the statements that run in a loop.
    pub fn inside(iname: Name) -> Self {
        let test = Test::Has(Key::Iname, iname);
        Self { text: format!("iname:{iname}").as_str().into(), levels: vec![Some(test), None] }
    }

    /// The match of the statements that do not run in a loop.
    pub fn outside(iname: Name) -> Self {
        let test = Test::Not(Box::new(Test::Has(Key::Iname, iname)));
        Self { text: format!("not iname:{iname}").as_str().into(), levels: vec![Some(test), None] }
    }

    pub fn text(&self) -> &Text {
        &self.text
    }

    /// The ids of the statements that it accepts.
    pub fn accepted(&self, kernel: &Kernel) -> Vec<Name> {
        let accepted = kernel.statements.iter().filter(|statement| self.accepts(kernel, statement));
        accepted.map(|statement| statement.id).collect()
    }

    /// Whether the statement, or some use of a rule in it, can match.
    pub fn accepts(&self, kernel: &Kernel, statement: &Statement) -> bool {
        self.levels.first().and_then(Option::as_ref).is_none_or(|test| test.on_statement(kernel, statement))
    }
}

impl Test {
    fn holds(&self, has: &dyn Fn(Key, &str) -> bool) -> bool {
        match self {
            Test::Any(tests) => tests.iter().any(|test| test.holds(has)),
            Test::All(tests) => tests.iter().all(|test| test.holds(has)),
            Test::Not(test) => !test.holds(has),
            Test::Has(key, pattern) => has(*key, pattern),
        }
    }

    fn on_statement(&self, kernel: &Kernel, statement: &Statement) -> bool {
        self.holds(&|key, pattern| {
            let fits = |name: &Name| glob(pattern, name);
            match key {
                Key::Id => fits(&statement.id),
                Key::Tag => statement.tags.iter().any(fits),
                Key::Writes => statement.targets().iter().filter_map(|target| target.variable()).any(fits),
                Key::Reads => kernel.reads(statement).iter().any(fits),
                Key::Iname => statement.inames.iter().any(fits),
                Key::InKernel => fits(&kernel.name),
            }
        })
    }
}

/// Matches as a shell does: `*`, `?`, `[a-c]` and `[!a-c]`.
pub fn glob(pattern: &str, name: &str) -> bool {
    if !pattern.contains(['*', '?', '[']) {
        return pattern == name;
    }
    let (mut parts, mut rest) = (Vec::new(), pattern.as_bytes());
    while let Some(&first) = rest.first() {
        let class_end = rest.iter().position(|&byte| byte == b']').filter(|_| first == b'[');
        let (part, after) = rest.split_at(class_end.unwrap_or(0) + 1);
        parts.push((first != b'*').then_some(part));
        rest = after;
    }
    let in_class = |class: &[u8], byte: u8| {
        class.windows(3).any(|range| range[1] == b'-' && (range[0]..=range[2]).contains(&byte))
            || class.contains(&byte)
    };
    wildcard_match(&parts, name.len(), &|part: &&[u8], at| match (*part, name.as_bytes()[at]) {
        ([b'?'], _) => true,
        ([b'[', b'!', class @ .., b']'], byte) => !in_class(class, byte),
        ([b'[', class @ .., b']'], byte) => in_class(class, byte),
        (part, byte) => part == [byte],
    })
}

/// Whether `pattern` covers `length` items, where `None` takes any number of them and the rest take one each.
fn wildcard_match<T>(pattern: &[Option<T>], length: usize, fits: &dyn Fn(&T, usize) -> bool) -> bool {
    let mut covered: Vec<bool> = (0..=length).map(|count| count == 0).collect();
    for part in pattern {
        covered = (0..=length)
            .map(|count| match part {
                None => covered[..=count].contains(&true),
                Some(part) => count > 0 && covered[count - 1] && fits(part, count - 1),
            })
            .collect();
    }
    covered[length]
}
