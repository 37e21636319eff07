//! What statements may do, as far as their text tells. The reader must know that of a loop before it reads the body.
//!
//! It goes by spelling. Where that misses a write, the reader refuses the write.

use std::collections::BTreeSet;

use base::Name;

use super::syntax::{Action, Declared, Form, Node, STOP, Statement, Unit, Word};

/// How deep routines may call one another.
pub const MAX_CALLS: usize = 12;

/// The subroutines that set their arguments to times.
pub const CLOCKS: &str = "cpu_time system_clock";

#[derive(Clone, Default)]
pub struct Survey {
    /// Also by the routines that are called.
    pub written: BTreeSet<Name>,
    /// The names that stand without subscripts.
    pub variables: BTreeSet<Name>,
    /// The names in the headings of loops.
    pub bounding: BTreeSet<Name>,
    pub inputs: BTreeSet<Name>,
    pub printed: BTreeSet<Name>,
    /// The labels outside these statements to which they may jump.
    pub jumps: BTreeSet<u32>,
    /// The units that they call themselves.
    pub callees: BTreeSet<usize>,
}

/// The units of a source, with a survey of each.
pub struct File {
    pub units: Vec<Unit>,
    pub surveys: Vec<Survey>,
    /// The routines by their names.
    routines: BTreeSet<(Name, usize)>,
}

impl File {
    pub fn new(units: Vec<Unit>) -> Self {
        let mut file =
            Self { surveys: vec![Survey::default(); units.len()], units, routines: BTreeSet::new() };
        let routines = file.units.iter().enumerate().filter(|(_, unit)| unit.is_routine());
        file.routines.extend(routines.filter_map(|(at, unit)| Some((unit.name?.key, at))));
        // Each round carries what is written up one level of calls.
        for _ in 0..=MAX_CALLS {
            let mut has_grown = false;
            for at in 0..file.units.len() {
                let (new, old) = (file.survey(&file.units[at].body), &file.surveys[at]);
                has_grown |= new.written.len() + new.jumps.len() > old.written.len() + old.jumps.len();
                file.surveys[at] = new;
            }
            if !has_grown {
                break;
            }
        }
        file
    }

    pub fn routines(&self, key: Name) -> impl Iterator<Item = usize> {
        self.routines.range((key, 0)..=(key, usize::MAX)).map(|(_, at)| *at)
    }

    /// Whether a unit may write a variable, which in a common block may have any name.
    pub fn sets(&self, unit: usize, declared: &Declared) -> bool {
        let (written, members) = (&self.surveys[unit].written, &self.units[unit].commons);
        let is_same = |word: &&Word| {
            self.units[unit].declared.get(&word.key).is_some_and(|it| it.common == declared.common)
        };
        base::budget::spend(1 + members.len());
        written.contains(&declared.word.key)
            || members.iter().map(|(_, word)| word).filter(is_same).any(|it| written.contains(&it.key))
    }

    /// From its own unit, or in a common block from any.
    pub fn has_initial_value(&self, own: &Unit, declared: &Declared) -> bool {
        let is_given = |unit: &Unit| {
            let members = unit.commons.iter().filter_map(|(_, word)| unit.declared.get(&word.key));
            members.filter(|it| it.common == declared.common).any(|it| unit.initialises(it))
        };
        own.initialises(declared) || declared.common.is_some() && self.units.iter().any(is_given)
    }

    /// A unit, and all that it may call.
    pub fn reached(&self, root: usize) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(unit) = pending.pop() {
            pending.extend(self.surveys[unit].callees.iter().filter(|_| !reached.contains(&unit)));
            reached.insert(unit);
        }
        reached
    }

    pub fn survey(&self, block: &[Statement]) -> Survey {
        let (mut survey, mut labels) = (Survey::default(), Vec::new());
        for outer in block {
            outer.walk(&mut |statement| {
                labels.extend(statement.label);
                self.add(statement, &mut survey);
            });
        }
        labels.iter().for_each(|label| _ = survey.jumps.remove(label));
        survey
    }

    fn add(&self, Statement { action, nodes, .. }: &Statement, survey: &mut Survey) {
        let is_loop = matches!(action, Action::Do { .. } | Action::While);
        let written: &[Node] = match action {
            Action::Assign | Action::Do { is_own: false } => &nodes[..1],
            // The name may be written in its place.
            Action::Associate | Action::Allocate => nodes,
            Action::Call if key_of(&nodes[0]).is_some_and(|key| CLOCKS.split(' ').any(|it| key == *it)) => {
                &nodes[0].parts
            }
            _ => &[],
        };
        let is_selector = |node: &&Node| node.keyword().0.is_some_and(|word| word.key.ends_with('.'));
        survey.written.extend(written.iter().filter(|it| !is_selector(it)).filter_map(key_of));
        match action {
            Action::Output => return survey.printed.extend(nodes.iter().filter_map(key_of)),
            Action::Input => survey.inputs.extend(nodes.iter().filter_map(key_of)),
            Action::Jump(label) => _ = survey.jumps.insert(*label),
            Action::Call if key_of(&nodes[0]).is_some_and(|key| key == *"xerbla") => {
                _ = survey.jumps.insert(STOP)
            }
            _ => {}
        }
        for root in nodes {
            root.walk(&mut |node| {
                let Some(key) = node.word().map(|word| word.key) else { return };
                let is_call = matches!(action, Action::Call) && std::ptr::eq(node, root);
                survey.variables.extend((node.is_name(key) && !is_call).then_some(key));
                survey.bounding.extend(is_loop.then_some(key));
                if matches!(node.form, Form::Apply(_)) || is_call {
                    self.routines(key).for_each(|callee| self.add_call(callee, &node.parts, survey));
                }
            });
        }
    }

    fn add_call(&self, callee: usize, arguments: &[Node], survey: &mut Survey) {
        let (unit, inner) = (&self.units[callee], &self.surveys[callee]);
        if !base::budget::affords(8 * (1 + inner.written.len())) {
            return;
        }
        survey.callees.insert(callee);
        survey.jumps.extend(inner.jumps.get(&STOP));
        for (at, argument) in arguments.iter().enumerate() {
            let dummy = argument.keyword().0.or(unit.dummies.get(at).copied());
            let is_copy = |key: &Name| unit.declared.get(key).is_some_and(|it| it.is("value"));
            let is_written = dummy.is_some_and(|it| inner.written.contains(&it.key) && !is_copy(&it.key));
            survey.written.extend(key_of(argument).filter(|_| is_written));
        }
        let is_shared = |key: &&Name| match unit.declared.get(*key) {
            Some(declared) => declared.common.is_some(),
            None => unit.host.is_some() || !unit.uses.is_empty(),
        };
        survey.written.extend(inner.written.iter().filter(is_shared));
    }
}

fn key_of(node: &Node) -> Option<Name> {
    node.keyword().1.word().map(|word| word.key)
}
