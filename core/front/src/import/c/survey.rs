//! What must be known of a name before its first use is read. Scopes are not told apart.

use std::collections::{BTreeMap, BTreeSet};

use super::parse::{CPair, Rule, parts, within};
use crate::import::builder::IntegerUse;

#[derive(Default)]
pub struct NameUses {
    pub assigned: BTreeSet<String>,
    pub integers: BTreeMap<String, IntegerUse>,
}

impl NameUses {
    pub fn add(&mut self, item: &CPair) {
        self.assigned.extend(assigned(item));
        for place in within(item, Rule::place) {
            parts(&place, Rule::expr).for_each(|subscript| self.note(&subscript, IntegerUse::Index));
        }
        for lengths in within(item, Rule::dimension).chain(within(item, Rule::polybench)) {
            self.note(&lengths, IntegerUse::Size);
        }
        for counted in within(item, Rule::for_loop).chain(within(item, Rule::while_loop)) {
            let tests = parts(&counted, Rule::expr).chain(parts(&counted, Rule::countdown));
            tests.for_each(|test| self.note(&test, IntegerUse::Size));
            let steps = parts(&counted, Rule::updates).flat_map(|steps| assigned(&steps));
            let counters: Vec<String> =
                steps.chain(parts(&counted, Rule::countdown).flat_map(first_name)).collect();
            let starts = parts(&counted, Rule::start)
                .flat_map(|start| within(&start, Rule::update).chain(within(&start, Rule::declarator)));
            for start in
                starts.filter(|start| first_name(start.clone()).is_some_and(|it| counters.contains(&it)))
            {
                self.note(&start, IntegerUse::Size);
            }
        }
        for operation in within(item, Rule::expr).chain(within(item, Rule::update)) {
            let items: Vec<CPair> = operation.into_inner().collect();
            for pair in items.windows(2).filter(|pair| pair.iter().any(takes_integers)) {
                let places = pair.iter().filter(|item| item.as_rule() == Rule::place);
                places.cloned().flat_map(first_name).for_each(|name| self.raise(name, IntegerUse::Operand));
            }
        }
    }

    /// Notes the scalars in it, unless a cast lets them be floats.
    fn note(&mut self, pair: &CPair, usage: IntegerUse) {
        if within(pair, Rule::cast).next().is_none() {
            scalars(within(pair, Rule::place)).for_each(|name| self.raise(name, usage));
        }
    }

    fn raise(&mut self, name: String, usage: IntegerUse) {
        self.integers.entry(name).and_modify(|known| *known = usage.max(*known)).or_insert(usage);
    }
}

/// The scalars that this part of the C assigns to.
pub fn assigned(pair: &CPair) -> Vec<String> {
    let updates = within(pair, Rule::update).chain(within(pair, Rule::countdown));
    scalars(updates.flat_map(|update| parts(&update, Rule::place))).collect()
}

fn scalars<'t>(places: impl Iterator<Item = CPair<'t>>) -> impl Iterator<Item = String> {
    places.filter(|place| parts(place, Rule::expr).next().is_none()).flat_map(first_name)
}

/// PolyBench's `_PB_N` is the parameter `n`.
pub fn spelling(name: &CPair) -> String {
    let size = name.as_str().strip_prefix("_PB_").filter(|size| size.starts_with(char::is_alphabetic));
    size.map_or(name.as_str().to_owned(), str::to_ascii_lowercase)
}

pub fn first_name(pair: CPair) -> Option<String> {
    within(&pair, Rule::name).next().map(|name| spelling(&name))
}

fn takes_integers(operator: &CPair) -> bool {
    matches!(operator.as_str().trim_end_matches('='), "%" | "&" | "|" | "^" | "<<" | ">>" | "~")
}
