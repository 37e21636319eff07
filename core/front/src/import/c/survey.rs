//! What must be known of a name before its first use is read. Scopes are not told apart, nor fields from variables.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use base::budget;
use base::sorting::Gathering;

use super::standard::{Effect, effect};
use super::syntax::{CType, Function, Kind, Length, Node, Unit};
use super::tokens::{Word, word};
use crate::import::builder::IntegerUse;

/// How deep the user's functions may call one another.
pub const MAX_CALLS: usize = 16;

/// What some code does with a name.
#[derive(Clone, Copy, Default)]
pub struct Use {
    /// Its first mention gives it a value.
    pub is_set_first: bool,
    pub is_declared: bool,
    pub assignments: usize,
    /// What it holds or points to may be written.
    pub is_stored: bool,
    pub is_addressed: bool,
    /// The code itself mentions it, and not only a function that it calls.
    pub is_mentioned_here: bool,
    /// The same for changing it.
    pub is_changed_here: bool,
    pub is_subscripted: bool,
    /// How many of the assignments add to it or take from it.
    pub steps: usize,
    /// A use that shows it to be an integer.
    pub usage: Option<IntegerUse>,
    /// The same through a cast, a call or another variable, which a float could pass too.
    pub feeds: Option<IntegerUse>,
    /// The value of a macro that stands for a whole number. It is 0 if there are several.
    pub number: Option<i64>,
    /// It stands elsewhere than in the lengths of arrays.
    pub is_computed_with: bool,
}

/// What some code does, with the functions that it calls.
#[derive(Clone, Default)]
pub struct Uses {
    pub names: BTreeMap<Word, Use>,
    /// The user's functions.
    pub calls: BTreeSet<Word>,
    /// How deep its loops nest.
    pub depth: usize,
    pub nodes: usize,
    pub calls_unknown: bool,
    pub prints: bool,
    pub reads_clock: bool,
}

pub struct Surveyor<'u> {
    unit: &'u Unit,
    globals: BTreeSet<Word>,
    functions: RefCell<BTreeMap<Word, Rc<Uses>>>,
    calls: Cell<usize>,
}

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
struct Position {
    usage: Option<IntegerUse>,
    feeds: Option<IntegerUse>,
    is_length: bool,
    loops: usize,
}

struct Visit<'a, 'n> {
    surveyor: &'a Surveyor<'a>,
    uses: Uses,
    /// Each value that is given to a variable.
    flows: Vec<(Word, &'n Node)>,
}

impl Use {
    pub fn is_assigned(&self) -> bool {
        self.assignments > 0 || self.is_addressed
    }

    pub fn is_changed(&self) -> bool {
        self.is_assigned() || self.is_stored || self.is_declared
    }
}

impl Uses {
    pub fn of(&self, name: &str) -> Use {
        self.names.get(name).copied().unwrap_or_default()
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    pub fn is_foreign(&self) -> bool {
        self.calls_unknown || self.prints || self.reads_clock
    }
}

impl<'u> Surveyor<'u> {
    pub fn new(unit: &'u Unit) -> Self {
        let globals = unit.items.iter().filter_map(Node::declared).map(|it| it.name).gather();
        Self { unit, globals, functions: RefCell::default(), calls: Cell::new(0) }
    }

    pub fn uses(&self, nodes: &[&Node]) -> Uses {
        let mut visit = Visit { surveyor: self, uses: Uses::default(), flows: Vec::new() };
        nodes.iter().for_each(|node| visit.node(node, Position::default()));
        for (target, value) in std::mem::take(&mut visit.flows).into_iter().rev() {
            let target = visit.uses.of(target);
            visit.feed(value, target.usage.max(target.feeds).filter(|it| *it > IntegerUse::Operand));
        }
        visit.uses
    }

    pub fn function(&self, function: &Function) -> Rc<Uses> {
        if let Some(known) = self.functions.borrow().get(function.name) {
            return known.clone();
        } else if self.calls.get() > MAX_CALLS {
            return Rc::default();
        }
        // A function that calls itself finds this, and is refused when it is read.
        self.functions.borrow_mut().insert(function.name, Rc::default());
        self.calls.set(self.calls.get() + 1);
        let mut uses = self.uses(&Vec::from_iter(function.parameters.iter().chain(&function.body)));
        self.calls.set(self.calls.get() - 1);
        uses.calls_unknown |= function.body.is_err();
        let uses = Rc::new(uses);
        self.functions.borrow_mut().insert(function.name, uses.clone());
        uses
    }
}

impl<'n> Visit<'_, 'n> {
    fn entry(&mut self, name: Word) -> &mut Use {
        self.uses.names.entry(spelling(name)).or_default()
    }

    fn mention(&mut self, name: Word, at: Position) -> &mut Use {
        let it = self.entry(name);
        (it.usage, it.feeds) = (it.usage.max(at.usage), it.feeds.max(at.feeds));
        it.is_computed_with |= !at.is_length;
        it.is_mentioned_here = true;
        it
    }

    fn all(&mut self, nodes: &'n [Node], at: Position) {
        nodes.iter().for_each(|node| self.node(node, at));
    }

    fn node(&mut self, node: &'n Node, at: Position) {
        if !budget::affords(40) {
            return;
        }
        self.uses.nodes += 1;
        let plain = Position { usage: None, feeds: None, ..at };
        let integer = |usage| Position { usage: Some(usage), ..plain };
        match (&node.kind, &node.parts[..]) {
            (Kind::Name(name), _) => drop(self.mention(name, at)),
            (Kind::Number(digits, Some(name)), _) => {
                let (it, value) = (self.mention(name, at), digits.parse().ok());
                it.number = if it.number.is_none() || it.number == value { value } else { Some(0) };
            }
            (Kind::Member(field), parts) => {
                self.mention(field, at);
                self.all(parts, plain);
            }
            (Kind::Index, [array, index]) => {
                let element = at.usage.filter(|it| *it == IntegerUse::Size).map(|_| IntegerUse::Operand);
                self.node(array, Position { usage: element, ..plain });
                array.array().into_iter().for_each(|name| self.entry(name).is_subscripted = true);
                self.node(index, integer(IntegerUse::Index));
            }
            (_, [target, value @ ..]) if node.is_update() => self.update(node, target, value, at),
            (Kind::Prefix("&"), [place]) => {
                self.node(place, plain);
                place.name().into_iter().for_each(|name| self.change(name).is_addressed = true);
            }
            (Kind::Infix(operator) | Kind::Prefix(operator), parts) if takes_integers(operator) => self.all(
                parts,
                if at.usage == Some(IntegerUse::Size) { at } else { integer(IntegerUse::Operand) },
            ),
            (Kind::Prefix("*" | "sizeof"), parts) => self.all(parts, plain),
            (Kind::Infix(_) | Kind::Prefix(_) | Kind::Choice, parts) => self.all(parts, at),
            (Kind::Cast(ty) | Kind::SizeOf(ty), parts) => {
                self.lengths(ty, plain);
                self.all(parts, Position { feeds: at.usage.max(at.feeds), ..plain });
            }
            (Kind::Call(name), parts) => self.call(name, parts, at),
            (Kind::Declare(declared), parts) => {
                self.lengths(&declared.ty, plain);
                self.all(parts, plain);
                let is_new = !self.uses.mentions(declared.name);
                let it = self.entry(declared.name);
                (it.is_declared, it.is_set_first) = (true, it.is_set_first || is_new);
                self.flows.extend(parts.iter().map(|value| (declared.name, value)));
            }
            (Kind::Loop { tests_last }, parts)
                if !(*tests_last && parts[1].constant() == Some((0, false))) =>
            {
                self.repetition(parts, Position { loops: at.loops + 1, ..plain })
            }
            (Kind::Switch, [value, body]) => {
                self.node(value, integer(IntegerUse::Operand));
                self.node(body, plain);
            }
            (_, parts) => self.all(parts, plain),
        }
    }

    fn lengths(&mut self, ty: &'n CType, at: Position) {
        for layer in ty.layers() {
            if let CType::Array(_, Length::Written(length)) = layer {
                self.node(length, Position { usage: Some(IntegerUse::Size), is_length: true, ..at });
            }
        }
    }

    fn change(&mut self, name: Word) -> &mut Use {
        let it = self.entry(name);
        it.is_changed_here = true;
        it
    }

    fn update(&mut self, node: &'n Node, target: &'n Node, value: &'n [Node], at: Position) {
        let operator = if let Kind::Assign(operator) = node.kind { operator } else { "+" };
        let usage = takes_integers(operator).then_some(IntegerUse::Operand);
        self.all(value, Position { usage, feeds: None, ..at });
        let is_set_first = operator.is_empty() && target.name().is_some_and(|name| !self.uses.mentions(name));
        self.node(target, Position { usage: at.usage.max(usage), ..at });
        if let Kind::Name(name) | Kind::Member(name) = target.kind {
            let it = self.change(name);
            it.assignments += 1;
            it.is_set_first |= is_set_first;
            it.steps += usize::from(step_of(node).is_some());
            self.flows.extend(value.iter().map(|value| (name, value)));
        }
        if let Some(name) = target.root().filter(|_| target.name().is_none()) {
            self.change(name).is_stored = true;
        }
    }

    /// The parts of a test that speak of a counter are bounds, and so are the counter's start and step.
    fn repetition(&mut self, parts: &'n [Node], at: Position) {
        let [start, test, step, body] = parts else { return };
        let mut stepped = Vec::new();
        for part in if step.is_empty() { vec![test, body] } else { vec![step] } {
            part.walk(&mut |it| stepped.extend(step_of(it).map(|(name, ..)| name)));
        }
        let is_counter = |it: &Node| it.name().is_some_and(|name| stepped.contains(&name));
        let size = Position { usage: Some(IntegerUse::Size), ..at };
        self.uses.depth = self.uses.depth.max(at.loops);
        let mut starts = Vec::new();
        start.walk(&mut |it| match (&it.kind, &it.parts[..]) {
            (Kind::Assign(""), [target, value]) => starts.extend(target.name().map(|name| (name, value))),
            (Kind::Declare(declared), [value]) => starts.push((declared.name, value)),
            _ => {}
        });
        self.node(start, at);
        for conjunct in test.operands("&&") {
            let sides = || conjunct.parts.iter().filter(|it| !it.any(&|it| matches!(it.kind, Kind::Index)));
            let is_bound = is_counter(conjunct) || sides().any(|side| side.any(&is_counter));
            self.node(conjunct, if is_bound { size } else { at });
        }
        for (name, value) in starts {
            if stepped.contains(&name) && self.uses.of(name).usage == size.usage && self.is_arithmetic(value)
            {
                self.node(value, size);
            }
        }
        self.node(body, at);
        self.node(step, at);
        for (_, _, by) in step
            .operands(",")
            .into_iter()
            .filter_map(step_of)
            .filter(|it| test.any(&|n| n.name() == Some(it.0)))
        {
            by.filter(|by| self.is_arithmetic(by)).into_iter().for_each(|by| self.node(by, size));
        }
    }

    /// Whether it can be visited again, with no assignment counted twice.
    fn is_arithmetic(&self, node: &Node) -> bool {
        !node.any(&|it| it.is_update() || matches!(it.kind, Kind::Call(name) if effect(name) != Effect::Pure))
    }

    fn feed(&mut self, value: &Node, feeds: Option<IntegerUse>) {
        match value.kind {
            Kind::Name(name) | Kind::Member(name) | Kind::Number(_, Some(name)) => {
                let it = self.entry(name);
                it.feeds = it.feeds.max(feeds);
            }
            Kind::Infix("+" | "-" | "*" | "/") | Kind::Prefix("-") | Kind::Choice | Kind::Cast(_) => {
                value.parts.iter().for_each(|part| self.feed(part, feeds))
            }
            _ => {}
        }
    }

    fn call(&mut self, name: Word, arguments: &'n [Node], at: Position) {
        let passed = Position { usage: None, feeds: at.usage.max(at.feeds), ..at };
        let Some(function) = self.surveyor.unit.functions.get(name) else {
            let effect = effect(name);
            let is_choice = name.eq_ignore_ascii_case("min") || name.eq_ignore_ascii_case("max");
            match effect {
                Effect::None => return,
                Effect::Allocates | Effect::Fills => {
                    let size = arguments.len().min(if effect == Effect::Fills { 2 } else { 0 });
                    self.all(&arguments[..size], passed);
                    self.all(&arguments[size..], Position { feeds: Some(IntegerUse::Size), ..passed });
                }
                _ => self.all(arguments, if is_choice { at } else { passed }),
            }
            let written = match effect {
                Effect::Unknown => arguments,
                Effect::Fills => &arguments[..arguments.len().min(1)],
                _ => &[],
            };
            written.iter().filter_map(Node::root).for_each(|name| self.change(name).is_stored = true);
            self.uses.calls_unknown |= effect == Effect::Unknown;
            self.uses.prints |= effect == Effect::Prints;
            self.uses.reads_clock |= effect == Effect::ReadsClock;
            return;
        };
        let called = self.surveyor.function(function);
        for (place, argument) in arguments.iter().enumerate() {
            let parameter = function.parameters.get(place).and_then(Node::declared);
            let inside = parameter.map(|it| called.of(it.name)).unwrap_or_default();
            self.node(
                argument,
                Position { feeds: passed.feeds.max(inside.usage).max(inside.feeds), ..passed },
            );
            if let Some(name) = argument.root() {
                let it = if inside.is_stored { self.change(name) } else { self.entry(name) };
                it.is_stored |= inside.is_stored;
            }
            argument
                .array()
                .into_iter()
                .for_each(|name| self.entry(name).is_subscripted |= inside.is_subscripted);
        }
        self.take_over(name, &called, at.loops);
    }

    /// Adds what a function does outside its own variables.
    fn take_over(&mut self, name: Word, called: &Uses, loops: usize) {
        budget::spend(called.names.len() + called.calls.len());
        let globals = &self.surveyor.globals;
        for (name, theirs) in
            called.names.iter().filter(|(name, it)| it.number.is_some() || globals.contains(*name))
        {
            let it = self.entry(name);
            it.assignments = it.assignments.saturating_add(theirs.assignments).min(1 << 20);
            it.is_stored |= theirs.is_stored;
            it.is_addressed |= theirs.is_addressed;
            it.is_subscripted |= theirs.is_subscripted;
            it.is_computed_with |= theirs.is_computed_with;
            (it.usage, it.feeds) = (it.usage.max(theirs.usage), it.feeds.max(theirs.feeds));
            it.number =
                if it.number.is_none() || it.number == theirs.number { theirs.number } else { Some(0) };
        }
        let uses = &mut self.uses;
        uses.calls.extend(called.calls.iter().chain([&name]));
        (uses.depth, uses.nodes) =
            (uses.depth.max(loops + called.depth), (uses.nodes + called.nodes).min(1 << 24));
        uses.calls_unknown |= called.calls_unknown;
        uses.prints |= called.prints;
        uses.reads_clock |= called.reads_clock;
    }
}

/// For `i++`, `i -= k` or `i = i + k`: the variable, whether it is added to, and by what if not by 1.
pub fn step_of(update: &Node) -> Option<(Word, bool, Option<&Node>)> {
    let name = update.parts.first()?.name()?;
    let (operator, by) = match (&update.kind, &update.parts[1..]) {
        (Kind::Prefix(operator @ ("++" | "--")) | Kind::Postfix(operator), _) => (*operator, None),
        (Kind::Assign(operator @ ("+" | "-")), [by]) => (*operator, Some(by)),
        (Kind::Assign(""), [Node { kind: Kind::Infix(operator @ ("+" | "-")), parts, .. }]) => {
            let own = parts
                .iter()
                .position(|it| it.name() == Some(name))
                .filter(|at| *at == 0 || *operator == "+")?;
            (*operator, Some(&parts[1 - own]))
        }
        _ => return None,
    };
    Some((name, operator.starts_with('+'), by))
}

/// PolyBench's `_PB_N` is the parameter `n`, if no header says so.
pub fn spelling(name: Word) -> Word {
    let size = name.strip_prefix("_PB_").filter(|size| size.starts_with(char::is_alphabetic));
    size.map_or(name, |size| word(&size.to_ascii_lowercase()))
}

fn takes_integers(operator: &str) -> bool {
    matches!(operator, "%" | "&" | "|" | "^" | "<<" | ">>" | "~")
}
