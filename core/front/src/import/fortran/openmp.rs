//! OpenMP. The kernel means what the routine does on one thread, and each loop that is shared out becomes a step.

use std::collections::BTreeSet;

use base::{Name, Result, Span};
use ir::kernel::BinaryOp;
use ir::notation::Text;

use super::FortranReader;
use super::control::Jumps;
use super::parse::Cursor;
use super::scope::Entity;
use super::syntax::{Action, Form, Node, Statement, Word};
use super::value::Value;
use crate::import::builder::{SymbolId, lanes, unjudged};
use crate::import::nest::ParallelLoop;
use crate::import::words::is_listed;

/// The words that are read below, or have no bearing on whether iterations may run together. None starts with an
/// earlier one, since the blanks between them are gone.
const WORDS: &str = "private firstprivate lastprivate shared reduction collapse nowait schedule default num_threads if \
    proc_bind safelen simdlen aligned map device num_teams thread_limit grainsize num_tasks update \
    target teams distribute parallel do simd loop taskloop atomic critical single";

const UNSET: &str = "a `private` variable is used, but never set";

/// Each word of a directive, with what is in its brackets.
#[derive(Clone, Default)]
struct Clauses(Vec<(&'static str, String)>);

/// What the directives around this point say.
#[derive(Default)]
pub struct Team {
    /// The clauses of the `parallel` region, and the place of its last statement.
    region: Option<(Clauses, Span)>,
    /// The loops that are being shared out, innermost last.
    works: Vec<Work>,
}

struct Work {
    clauses: Clauses,
    is_simd: bool,
    /// The last variable and the last scope that existed before it. Threads have their own of what later scopes declare.
    latest: (Option<SymbolId>, usize),
    /// The variables of earlier scopes that it is the first to use.
    newcomers: Vec<SymbolId>,
    /// How many more loops it takes in, and the counters of those that it has.
    wanted: usize,
    counters: Vec<Name>,
    /// Why it gets no verdict.
    objection: Option<&'static str>,
}

impl Clauses {
    /// `None` if a word is not understood.
    fn of(directive: &str) -> Option<Self> {
        let text = Text::from(directive.strip_prefix("$omp")?);
        let (mut cursor, mut clauses) = (Cursor::new(&text, true), Vec::new());
        while !cursor.rest().is_empty() {
            let (word, start) = (cursor.eat_any(WORDS)?, cursor.at);
            cursor.skip_brackets();
            clauses.push((word, text.as_str()[start..cursor.at].trim_matches(['(', ')']).to_owned()));
            cursor.eat(",");
        }
        Some(Self(clauses))
    }

    fn has(&self, words: &str) -> bool {
        self.0.iter().any(|(word, _)| is_listed(words, word))
    }

    /// What the first of these clauses that lists a name has before its colon.
    fn listing(&self, words: &str, key: Name) -> Option<&str> {
        let lists = self.0.iter().filter(|(word, _)| is_listed(words, word));
        let mut parts = lists.map(|(_, list)| list.split_once(':').unwrap_or(("", list)));
        parts.find(|(_, names)| names.split(',').any(|name| key == *name)).map(|(operator, _)| operator)
    }

    /// What the clause has in its brackets.
    fn inside(&self, clause: &str) -> Option<&str> {
        self.0.iter().find(|(word, _)| *word == clause).map(|(_, inside)| inside.as_str())
    }

    /// It is 0 unless it is a plain number.
    fn number(&self, clause: &str) -> Option<i64> {
        self.inside(clause).map(|inside| inside.parse().unwrap_or(0))
    }

    /// Whether a block uses a `private` variable that is not among the `written`.
    fn leaves_unset(&self, block: &[Statement], written: &BTreeSet<Name>) -> bool {
        let is_unset =
            |word: Word| !written.contains(&word.key) && self.listing("private", word.key).is_some();
        let mut found = false;
        for node in flattened(block).iter().flat_map(|statement| &statement.nodes) {
            node.walk(&mut |part: &Node| found |= part.word().is_some_and(is_unset));
        }
        found
    }

    /// Whether the statement combines a variable with the operator that reduces it.
    fn reduces(&self, Statement { action, nodes, .. }: &Statement) -> bool {
        let (Action::Assign, [target, value]) = (action, &nodes[..]) else { return false };
        let operator = match value.form {
            Form::Binary(BinaryOp::Add | BinaryOp::Sub) => "+ -",
            Form::Binary(BinaryOp::Mul) => "*",
            Form::Binary(BinaryOp::And) => ".and.",
            Form::Binary(BinaryOp::Or) => ".or.",
            Form::Apply(function) => function.key.as_str().trim_matches(['a', 'd', '0', '1']),
            _ => "",
        };
        let listed = target
            .word()
            .filter(|word| value.mentions(word.key))
            .and_then(|it| self.listing("reduction", it.key));
        listed.is_some_and(|listed| is_listed(operator, listed))
    }
}

impl Team {
    pub fn is_at_work(&self) -> bool {
        !self.works.is_empty()
    }

    /// Notes the counter of a loop that begins, if it is shared out.
    pub fn begin_loop(&mut self, counter: Name) {
        if let Some(work) = self.works.last_mut().filter(|work| work.wanted > 0) {
            work.wanted -= 1;
            work.counters.push(counter);
        }
    }

    pub fn note_variable(&mut self, id: SymbolId, scope: usize) {
        self.works.iter_mut().filter(|work| scope <= work.latest.1).for_each(|work| work.newcomers.push(id));
    }

    pub fn shares(&self, id: SymbolId) -> bool {
        self.works
            .iter()
            .any(|work| !work.is_simd && (Some(id) <= work.latest.0 || work.newcomers.contains(&id)))
    }

    pub fn reduces(&self, statement: &Statement) -> bool {
        self.works.iter().any(|work| work.clauses.reduces(statement))
    }

    fn object(&mut self, why: &'static str) {
        self.works.iter_mut().for_each(|work| work.objection = work.objection.or(Some(why)));
    }
}

impl FortranReader<'_> {
    pub(super) fn directive(&mut self, text: &str, statement: &Statement) -> Result<Jumps> {
        let (body, span) = (statement.blocks.first().map_or(&[][..], Vec::as_slice), statement.span);
        let why = match (Clauses::of(text).filter(|_| !body.is_empty()), &working(body)[..]) {
            _ if text.starts_with("$pragma") => return Ok(Jumps::new()),
            // Sections of different names do not keep one another out.
            (Some(it), [update])
                if (it.has("atomic") || it.inside("critical") == Some(""))
                    && matches!(update.action, Action::Assign) =>
            {
                return self.assignment(update, None, true).map(|()| Jumps::new());
            }
            (Some(it), _) if it.has("do simd loop taskloop distribute") => {
                return self.share_out(it, body, span);
            }
            (Some(it), _) if it.has("single") && !it.has("nowait") && !self.team.is_at_work() => {
                return self.sequence(body);
            }
            (Some(it), [.., last])
                if it.has("parallel") && self.team.region.is_none() && !self.team.is_at_work() =>
            {
                let why = (!only_shares_out(body, &it)).then_some("its threads do more than share out loops");
                if let Some(why) =
                    why.or(it.leaves_unset(body, &self.file.survey(body).written).then_some(UNSET))
                {
                    self.warn_of(unjudged(span, why));
                    return self.sequence(body);
                }
                self.team.region = Some((it, last.span));
                return self.sequence(body).inspect(|_| self.team.region = None);
            }
            _ => "it is not understood",
        };
        self.team.object("it holds a directive that is not understood");
        self.warn_of(unjudged(span, why));
        self.sequence(body)
    }

    fn share_out(&mut self, mut clauses: Clauses, body: &[Statement], span: Span) -> Result<Jumps> {
        let is_simd = !clauses.has("do loop taskloop distribute");
        let is_bound = !is_simd && !clauses.has("parallel teams taskloop");
        let (wanted, survey) =
            (clauses.number("collapse").unwrap_or(1).clamp(1, 8) as usize, self.file.survey(body));
        let region = self.team.region.clone().filter(|_| is_bound);
        let waits = !clauses.has("nowait") || region.as_ref().is_none_or(|(_, last)| *last == span);
        let (lanes, is_unset) =
            (lanes(clauses.number("safelen")), clauses.leaves_unset(body, &survey.written));
        let is_static = clauses.inside("schedule").is_none_or(|it| it.starts_with("static"));
        clauses.0.extend(region.iter().flat_map(|(outer, _)| outer.0.clone()));
        let private = match self.team.works.last() {
            _ if is_bound && region.is_none() => Err("it is in no plain `parallel` region"),
            _ if clauses.number("collapse") == Some(0) || is_simd && lanes.is_none() => {
                Err("a number in it is no plain and small one")
            }
            _ if !waits && !is_static => Err("its `nowait` leaves open which thread runs what"),
            _ if is_unset => Err(UNSET),
            _ if depth(body) < wanted || !survey.jumps.is_empty() => {
                Err("it lacks as many plain loops as it takes")
            }
            Some(outer) if outer.is_simd || !is_simd => Err("it is inside another"),
            None if self.team.region.is_some() && !is_bound && !is_simd => Err("it is inside another"),
            _ => private_names(body, &self.unit().body, &clauses, &Vec::from_iter(survey.written)),
        };
        let private = match private {
            Ok(private) => private,
            Err(why) => {
                self.warn_of(unjudged(span, why));
                return self.sequence(body);
            }
        };
        let (latest, mut copies) = (
            (self.wholes.keys().next_back().copied(), self.scopes.len() - 1),
            Vec::<(Option<Word>, Value)>::new(),
        );
        for word in private.into_iter().filter(|_| !is_simd) {
            if let Entity::Data(outer) = self.look_up(word)? {
                copies.push((Some(word), self.temporary(&word.spelling, outer.dtype, &outer.axes, span)?));
            }
        }
        self.team.works.push(Work {
            clauses,
            is_simd,
            latest,
            newcomers: Vec::new(),
            wanted,
            counters: Vec::new(),
            objection: None,
        });
        self.naming(copies, &mut |this| this.sequence(body).map(drop))?;
        match self.team.works.pop() {
            Some(Work { objection: Some(why), .. }) => self.warn_of(unjudged(span, why)),
            Some(Work { counters, .. }) => self.builder.run_in_parallel(ParallelLoop {
                counters,
                lanes: lanes.filter(|_| is_simd),
                waits,
                span,
            }),
            None => {}
        }
        Ok(Jumps::new())
    }

    /// The assignment that was added last is an update that threads may make in any order.
    pub(super) fn make_atomic(&mut self, target: &Value) {
        match target.axes.is_empty() {
            true => self.builder.make_atomic(),
            false => self.team.object("it updates a whole array at once"),
        }
    }
}

fn working(block: &[Statement]) -> Vec<&Statement> {
    block.iter().filter(|statement| !matches!(statement.action, Action::Nothing)).collect()
}

/// How many `do` loops are each all of the one around them.
fn depth(block: &[Statement]) -> usize {
    match working(block)[..] {
        [Statement { action: Action::Do { .. }, blocks, .. }] => 1 + depth(&blocks[0]),
        _ => 0,
    }
}

fn flattened(block: &[Statement]) -> Vec<&Statement> {
    let mut statements = Vec::new();
    block.iter().for_each(|outer| outer.walk(&mut |statement| statements.push(statement)));
    statements
}

/// Whether a statement that mentions a variable needs the value that it has.
fn reads(Statement { action, nodes, .. }: &Statement, key: Name) -> bool {
    match action {
        Action::Call => false,
        Action::Assign | Action::Do { .. } => nodes[1..].iter().any(|node| node.mentions(key)),
        _ => true,
    }
}

/// Those of the `written` of which each iteration of `body` has its own, or why the loop can get no verdict.
fn private_names(
    body: &[Statement],
    routine: &[Statement],
    clauses: &Clauses,
    written: &[Name],
) -> Result<Vec<Word>, &'static str> {
    let (statements, mut later) = (flattened(body), flattened(routine));
    let end = later.iter().position(|it| statements.last().is_some_and(|last| std::ptr::eq(*it, *last)));
    later.drain(..end.map_or(later.len(), |at| at + 1));
    let mut private = Vec::new();
    for key in written.iter().copied().filter(|_| base::budget::affords(statements.len() + later.len())) {
        let mentions = |it: &&&Statement| it.nodes.iter().any(|node| node.mentions(key));
        let mut uses = statements.iter().filter(mentions).peekable();
        let Some(&&first) = uses.peek() else { continue };
        let Statement { action, nodes, .. } = first;
        let is_counter = matches!(action, Action::Do { .. }) && nodes[0].is_name(key);
        if clauses.listing("reduction", key).is_some() && !uses.all(|it| clauses.reduces(it)) {
            return Err("it does more with the variable of a reduction than update it");
        } else if is_counter || clauses.listing("private firstprivate lastprivate", key).is_some() {
            let is_read = [first].iter().chain(later.iter().find(mentions)).any(|it| reads(it, key));
            if is_read || clauses.listing("firstprivate lastprivate", key).is_some() {
                return Err("a private variable takes a value into its iterations, or out of them");
            }
            nodes.iter().for_each(|node| {
                node.walk(&mut |part: &Node| private.extend(part.word().filter(|it| it.key == key)))
            });
        }
    }
    private.dedup_by_key(|word| word.key);
    Ok(private)
}

/// Whether all that the threads of a region do outside its shared loops is the same for each, and is their own.
fn only_shares_out(block: &[Statement], clauses: &Clauses) -> bool {
    block.iter().all(|Statement { action, nodes, blocks, .. }| match action {
        Action::Directive(text) => ["$ompdo", "$ompsingle"].iter().any(|start| text.starts_with(start)),
        Action::Assign => matches!(nodes[0].form, Form::Name(word) if clauses.listing("private firstprivate", word.key).is_some()),
        Action::If | Action::Do { .. } | Action::Nothing => blocks.iter().all(|inner| only_shares_out(inner, clauses)),
        _ => false,
    })
}
