//! Which statements of a function are the nest.
//!
//! It is all of them, unless `#pragma scop` marks some, or the function is a driver: `main`, or one that reads a clock.
//! What is passed over is never guessed at. All that it may set is an input, and all that it may see is an output.

use std::collections::BTreeSet;
use std::ops::Range;

use base::{Diagnostic, Result, Span};

use super::standard::{Effect, effect};
use super::survey::{Surveyor, Use, Uses};
use super::syntax::{Function, Kind, Node, Target};
use super::tokens::Word;
use crate::import::words::refuse;

#[derive(Default)]
pub struct Extent<'u> {
    /// What is read before the nest. A declaration that is marked is that of an input, whatever its initialiser.
    pub setup: Vec<(&'u Node, bool)>,
    pub nest: &'u [Node],
    /// The variables that statements which are passed over may set before the nest.
    pub inputs: BTreeSet<Word>,
    /// Those whose values are seen after it.
    pub observed: BTreeSet<Word>,
    /// The arrays that statements which are passed over may write before the nest.
    pub filled: BTreeSet<Word>,
    /// Some statement that is not read may do something.
    pub omits_code: bool,
    pub warnings: Vec<Diagnostic>,
}

/// A run of statements, and what is around it.
#[derive(Clone, Default)]
struct Run<'u> {
    before: Vec<&'u Node>,
    nest: &'u [Node],
    after: Vec<&'u Node>,
    /// The loops of which it is a part.
    within: Vec<&'u Node>,
    /// It is in a branch.
    is_conditional: bool,
}

/// Unless it `may_choose`, a driver is refused if a part of it would be passed over.
pub fn of<'u>(
    function: &Function,
    body: &'u Node,
    surveyor: &Surveyor,
    may_choose: bool,
) -> Result<Extent<'u>> {
    let is_driver = function.name == "main" || surveyor.function(function).reads_clock;
    let scop = marked(body.statements(), Run::default())?;
    let is_meant = may_choose || scop.is_some();
    let run = match scop {
        Some(run) => Some(run),
        None if is_driver => {
            let parameters =
                function.parameters.iter().filter_map(Node::declared).filter(|_| function.name == "main");
            let mut search = Search { surveyor, foreign: parameters.map(|it| it.name).collect(), best: None };
            search.block(body.statements(), &Run::default(), [false; 2]);
            // If every loop holds something foreign, the first is read, so that the error is about that.
            let first = body.statements().iter().position(|it| matches!(it.kind, Kind::Loop { .. }));
            search
                .best
                .map(|(_, run)| run)
                .or(first.map(|at| Run::default().part(body.statements(), at..at + 1)))
        }
        None => None,
    };
    let Some(run) = run else { return Ok(Extent { nest: body.statements(), ..Extent::default() }) };
    let extent = run.extent(surveyor)?;
    match extent.warnings.first().filter(|_| !is_meant) {
        Some(part) => Err(Diagnostic::error(
            part.span,
            "this is only a part of its function, and the rest cannot be compared",
        )
        .hint("mark what is to be compared with `#pragma scop` and `#pragma endscop`")),
        None => Ok(extent),
    }
}

/// The statements from the first `#pragma scop` of a block to its last `#pragma endscop`.
fn marked<'u>(block: &'u [Node], around: Run<'u>) -> Result<Option<Run<'u>>> {
    let is_mark = |it: &Node| matches!(it.kind, Kind::Scop { .. });
    let Some(first) = block.iter().position(|it| it.any(&is_mark)) else { return Ok(None) };
    let last = block.iter().rposition(|it| it.any(&is_mark)).unwrap_or(first);
    let holder = &block[first];
    let inner = match holder.kind {
        Kind::Scop { opens: false } => {
            return Err(Diagnostic::error(holder.span, "this follows no `#pragma scop`"));
        }
        Kind::Scop { .. } if first == last => return Ok(Some(around.part(block, first..block.len()))),
        Kind::Block if first == last => holder,
        Kind::Loop { .. } | Kind::If if first == last => {
            holder.parts.iter().find(|it| it.any(&is_mark)).unwrap_or(holder)
        }
        _ => return Ok(Some(around.part(block, first..last + 1))),
    };
    marked(inner.statements(), around.inside(block, first))
}

struct Search<'a, 'u> {
    surveyor: &'a Surveyor<'a>,
    /// The parameters of `main`.
    foreign: Vec<Word>,
    /// With whether it lies between two readings of a clock, how deep it is, and how long.
    best: Option<((bool, usize, usize), Run<'u>)>,
}

impl<'u> Search<'_, 'u> {
    /// Weighs each run of statements that holds a loop and nothing foreign. `clocks` says whether one is read before the
    /// block, and after it.
    fn block(&mut self, block: &'u [Node], around: &Run<'u>, clocks: [bool; 2]) {
        let uses: Vec<Uses> = block.iter().map(|it| self.surveyor.uses(&[it])).collect();
        let clocked = [uses.iter().position(|it| it.reads_clock), uses.iter().rposition(|it| it.reads_clock)];
        let clocks = |at: usize| {
            [
                clocks[0] || clocked[0].is_some_and(|it| it < at),
                clocks[1] || clocked[1].is_some_and(|it| it > at),
            ]
        };
        let mut start = 0;
        for end in 0..=block.len() {
            if block.get(end).is_some_and(|it| !self.is_foreign(it, &uses[end])) {
                continue;
            }
            start += block[start..end].iter().take_while(|it| it.declared().is_some()).count();
            let depth = uses[start..end].iter().map(|it| it.depth).max().unwrap_or(0);
            let weight =
                (clocks(start) == [true; 2], depth, uses[start..end].iter().map(|it| it.nodes).sum());
            if depth > 0 && self.best.as_ref().is_none_or(|(best, _)| weight > *best) {
                self.best = Some((weight, around.part(block, start..end)));
            }
            if let Some(inner) = block.get(end).and_then(|it| repeated(it).filter(|_| uses[end].depth > 0)) {
                self.block(inner.statements(), &around.inside(block, end), clocks(end));
            }
            start = end + 1;
        }
    }

    /// A plain `printf` changes nothing, so the nest goes on past it.
    fn is_foreign(&self, statement: &Node, uses: &Uses) -> bool {
        match statement.kind {
            Kind::Jump(Target::Return) => true,
            Kind::Call(name) if effect(name) == Effect::Prints => uses.calls_unknown || uses.reads_clock,
            _ => uses.is_foreign() || self.foreign.iter().any(|name| uses.mentions(name)),
        }
    }
}

/// A variable, one into which it may point, and the place that says so.
type Alias = (Word, Word, Span);

fn aliases(statements: &[&Node]) -> Vec<Alias> {
    fn sources(value: &Node) -> Vec<Word> {
        match value.kind {
            Kind::Call(name) if effect(name) != Effect::Unknown => Vec::new(),
            Kind::List | Kind::Choice | Kind::Call(_) => value.parts.iter().flat_map(sources).collect(),
            Kind::Cast(_) | Kind::Designated(_) => sources(&value.parts[0]),
            _ => Vec::from_iter(value.root()),
        }
    }
    let mut found = Vec::new();
    for statement in statements {
        statement.walk(&mut |it| {
            let (target, value) = match (&it.kind, &it.parts[..]) {
                (Kind::Declare(declared), [value]) => (Some(declared.name), value),
                (Kind::Assign(""), [target, value]) => (target.root(), value),
                _ => return,
            };
            found.extend(sources(value).into_iter().filter_map(|source| Some((target?, source, it.span))));
        });
    }
    found
}

/// The body of a block, or of a loop that makes no use of its counter.
fn repeated(statement: &Node) -> Option<&Node> {
    match (&statement.kind, &statement.parts[..]) {
        (Kind::Block, _) => Some(statement),
        (Kind::Loop { .. }, [_, _, step, body]) => {
            let is_counter = |it: &Node| it.name().is_some() && it.name() == step.root();
            let is_subscript = |it: &Node| matches!(it.kind, Kind::Index) && it.any(&is_counter);
            (!body.any(&is_subscript)).then_some(body)
        }
        _ => None,
    }
}

impl<'u> Run<'u> {
    fn part(&self, block: &'u [Node], range: Range<usize>) -> Self {
        base::budget::spend(block.len() + self.before.len() + self.after.len());
        Self {
            before: self.before.iter().copied().chain(&block[..range.start]).collect(),
            after: block[range.end..].iter().chain(self.after.iter().copied()).collect(),
            nest: &block[range],
            within: self.within.clone(),
            is_conditional: self.is_conditional,
        }
    }

    /// What is around the statements in the one at `at`.
    fn inside(&self, block: &'u [Node], at: usize) -> Self {
        let mut run = self.part(block, at..at + 1);
        run.is_conditional |= matches!(block[at].kind, Kind::If);
        if let (Kind::Loop { .. }, [start, ..]) = (&block[at].kind, &block[at].parts[..]) {
            run.before.extend(start.parts.iter().filter(|it| it.declared().is_some()));
            run.within.push(&block[at]);
        }
        run
    }

    fn extent(self, surveyor: &Surveyor) -> Result<Extent<'u>> {
        let own = surveyor.uses(&Vec::from_iter(self.nest));
        let mut extent = Extent { nest: self.nest, ..Extent::default() };
        for later in [&self.after, &self.within] {
            let uses = surveyor.uses(later);
            extent
                .observed
                .extend(uses.names.iter().filter(|(_, it)| !it.is_set_first).map(|(name, _)| name));
        }
        // What one round of a loop leaves is an input of the next.
        let rounds = surveyor.uses(&self.within);
        let is_carried = |name: &&Word| rounds.of(name).is_assigned() && !rounds.of(name).is_set_first;
        extent.inputs.extend(rounds.names.keys().filter(is_carried));
        extent.inputs.extend(self.within.iter().filter_map(|it| it.parts[2].root()));
        let (aliases, setup) = (aliases(&self.before), surveyor.uses(&self.before));
        let mut is_whole = self.within.is_empty() && surveyor.uses(&self.after).depth == 0;
        let mut needed: BTreeSet<Word> = BTreeSet::new();
        needed.extend(own.names.keys());
        for statement in self.before.iter().rev().filter(|it| !it.is_empty()) {
            let uses = surveyor.uses(&[statement]);
            let target = statement
                .declared()
                .map(|it| it.name)
                .or_else(|| statement.is_update().then(|| statement.parts[0].name()).flatten());
            if target.is_some() && extent.keeps(statement, &uses, &own) {
                if uses.names.iter().any(|(name, it)| it.is_changed() && needed.contains(name)) {
                    extent.setup.push((statement, false));
                    needed.extend(uses.names.keys());
                }
                continue;
            }
            is_whole &= !uses.calls_unknown
                && !uses.names.iter().any(|(name, it)| it.is_changed() && needed.contains(name));
            extent.pass_over(statement, &uses, &mut needed);
            extent.fill_aliases(&aliases, &setup);
        }
        let is_array = |name: Word| own.of(name).is_subscripted || own.of(name).is_stored;
        let is_hidden = |(pointer, array, _): &&Alias| {
            pointer != array && extent.inputs.contains(pointer) && is_array(pointer) && is_array(array)
        };
        if let Some((pointer, array, span)) = aliases.iter().find(is_hidden) {
            return refuse(
                *span,
                format!("`{pointer}` may point into `{array}`, at a place that the nest cannot know"),
            );
        }
        extent.setup.reverse();
        let is_read =
            |it: &Node| extent.setup.iter().any(|(other, is_input)| std::ptr::eq(*other, it) && !is_input);
        let is_idle = |it: &Node| {
            let acts = |it: &Node| it.is_update() || matches!(it.kind, Kind::Call(_));
            it.is_empty() || it.declared().is_some() && !it.any(&acts)
        };
        let is_exit = |it: &Node| matches!(it.kind, Kind::Jump(Target::Return)) && it.parts.is_empty();
        extent.omits_code = !self.within.is_empty()
            || extent.setup.iter().any(|(it, is_input)| *is_input && !it.parts.is_empty())
            || !self.before.iter().all(|it| is_idle(it) || is_read(it))
            || !self.after.iter().all(|it| is_idle(it) || is_exit(it))
            || self.is_conditional;
        extent.warnings.extend((!is_whole).then(|| self.warning()));
        Ok(extent)
    }

    fn warning(&self) -> Diagnostic {
        let span = self.nest.iter().fold(Span::NONE, |span, it| span.join(it.span));
        let warning = Diagnostic::warning(
            span,
            "this is taken as the nest, and the rest of its function is passed over",
        )
        .hint(
            "what the rest may set is an input; mark another nest with `#pragma scop` and `#pragma endscop`",
        );
        self.within.iter().fold(warning, |warning, it| {
            warning.label(it.parts[1].span, "the nest is one round of this loop")
        })
    }
}

impl<'u> Extent<'u> {
    /// Whether a declaration or the assignment of a variable is read, given what is passed over after it.
    fn keeps(&self, statement: &Node, uses: &Uses, nest: &Uses) -> bool {
        let makes_array = statement.any(&|it| match it.kind {
            Kind::Call(name) => effect(name) == Effect::Allocates,
            _ => matches!(it.kind, Kind::List),
        });
        let is_touched = |(name, it): (&Word, &Use)| {
            self.inputs.contains(name) || (makes_array || it.is_subscripted) && self.filled.contains(name)
        };
        // What is fetched through a pointer that the nest does not know gets the name of the variable that holds it.
        let is_fetched = |it: &Node| {
            matches!(it.kind, Kind::Prefix("*")) && it.root().is_some_and(|it| !nest.mentions(it))
        };
        let is_place = statement.parts.last().is_some_and(|it| matches!(it.kind, Kind::Prefix("&")));
        is_place && !uses.is_foreign() && !uses.names.keys().any(|name| self.inputs.contains(name))
            || !(uses.is_foreign() || uses.names.iter().any(is_touched) || statement.any(&is_fetched))
    }

    /// What is written under one name is written under all.
    fn fill_aliases(&mut self, aliases: &[Alias], setup: &Uses) {
        let mut before = 0;
        while before < self.filled.len() && base::budget::affords(aliases.len()) {
            before = self.filled.len();
            for (pointer, array, _) in aliases {
                if self.filled.contains(pointer) || self.filled.contains(array) {
                    self.filled.extend([pointer, array]);
                    self.inputs.extend(setup.of(array).is_addressed.then_some(array));
                }
            }
        }
    }

    fn pass_over(&mut self, statement: &'u Node, uses: &Uses, needed: &mut BTreeSet<Word>) {
        // A store through a pointer may reach any array that is in sight.
        let may_store = !uses.calls.is_empty() || uses.names.values().any(|it| it.is_stored);
        for (name, it) in &uses.names {
            self.inputs.extend(it.is_assigned().then_some(name));
            self.filled.extend((may_store && it.number.is_none()).then_some(name));
        }
        if statement.declared().is_some_and(|it| needed.contains(it.name)) {
            self.setup.push((statement, true));
            // The lengths of an array are needed too.
            needed.extend(uses.names.iter().filter(|(_, it)| !it.is_computed_with).map(|(name, _)| name));
        }
    }
}
