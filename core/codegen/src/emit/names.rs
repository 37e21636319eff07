//! Gives everything in a program an identifier of its own that the target allows.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::LazyLock;

use base::Name;
use ir::kernel::{Dialect, Heading, Supplier};
use ir::schedule::{group_var, local_var};
use rustc_hash::FxHashSet;

use crate::library::Helper;

const MAX_LENGTH: usize = 48;

/// Each reserved word, with the heading that it stands under.
static RESERVED: LazyLock<FxHashSet<(&str, &str)>> = LazyLock::new(|| {
    let sections = include_str!("reserved.txt").split('[').filter_map(|section| section.split_once(']'));
    sections
        .flat_map(|(heading, words)| words.split_ascii_whitespace().map(move |word| (heading, word)))
        .collect()
});

/// The variables of the hardware axes, and what they are called in code.
static AXES: LazyLock<Vec<(Name, String)>> = LazyLock::new(|| {
    let both = |axis| [(group_var(axis), format!("gid{axis}")), (local_var(axis), format!("lid{axis}"))];
    (0..3).flat_map(both).collect()
});

pub(super) type Identifier = Rc<str>;

pub(super) struct Namer {
    dialect: Dialect,
    variables: BTreeMap<Name, Identifier>,
    taken: FxHashSet<String>,
    /// Those that the user's C declares, which nothing at file scope may take.
    foreign: Vec<Name>,
    /// The identifiers at file scope.
    pub globals: Vec<String>,
}

impl Namer {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            variables: BTreeMap::new(),
            taken: FxHashSet::default(),
            foreign: Vec::new(),
            globals: Vec::new(),
        }
    }

    /// Keeps clear of the names of an imported function, so that the code can stand in its file. Gives the function's
    /// identifier, which is its own unless a step has renamed the `kernel`.
    pub fn make_way(&mut self, heading: &Heading, kernel: Name) -> String {
        self.foreign.extend(heading.parameters.iter().chain(&heading.globals).map(|it| it.0));
        for supplied in heading.arguments.iter().filter(|it| matches!(it.by, Supplier::Macro(_))) {
            self.taken.insert(supplied.name.to_string());
            let identifier = self.fresh(&format!("{}_", supplied.name), false);
            self.spell(supplied.name, &identifier);
        }
        if kernel != heading.name {
            return self.fresh(&kernel, true);
        }
        self.taken.insert(kernel.to_string());
        self.globals.push(kernel.to_string());
        kernel.to_string()
    }

    /// Forgets all variables, for the function in which the user's names have their own meaning.
    pub fn restart(&mut self) {
        self.variables.clear();
        self.taken.clear();
        self.taken.extend(self.foreign.iter().map(Name::to_string).chain(self.globals.iter().cloned()));
    }

    /// From here on, this text stands for the variable.
    pub fn spell(&mut self, name: Name, text: &str) {
        self.variables.insert(name, text.into());
    }

    /// The identifier of a variable, which is the same throughout the program.
    pub fn variable(&mut self, name: &Name) -> Identifier {
        if let Some(known) = self.variables.get(name) {
            return known.clone();
        }
        let wanted = AXES.iter().find(|(axis, _)| axis == name).map_or(name.as_str(), |(_, wanted)| wanted);
        let identifier = Identifier::from(self.fresh(wanted, false));
        self.variables.insert(*name, identifier.clone());
        identifier
    }

    /// A new identifier like `wanted`. One at file scope must also avoid all the target's library.
    pub fn fresh(&mut self, wanted: &str, file_scope: bool) -> String {
        let mut stem = plain(wanted);
        if is_reserved(self.dialect, &stem, file_scope) {
            stem.push('_');
        }
        let (mut identifier, mut number) = (stem.clone(), 1);
        while file_scope && self.foreign.iter().any(|it| *it == *identifier)
            || !self.taken.insert(identifier.clone())
        {
            number += 1;
            identifier = format!("{}_{number}", stem.trim_end_matches('_'));
            if is_reserved(self.dialect, &identifier, file_scope) {
                identifier.push('_');
            }
        }
        self.globals.extend(file_scope.then(|| identifier.clone()));
        identifier
    }
}

/// An ASCII identifier that starts with a letter.
fn plain(name: &str) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        match letter {
            _ if letter.is_ascii_alphanumeric() => text.push(letter),
            _ if !letter.is_ascii() => text += &format!("u{:04x}", u32::from(letter)),
            _ if text.ends_with('_') => {}
            _ => text.push('_'),
        }
    }
    text.truncate(MAX_LENGTH);
    if name.ends_with('.') {
        text.pop();
    }
    if !text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        text.insert(0, 'v');
    }
    text
}

/// The rules err on the side of caution. No target defines a word that ends in `_`, so adding one frees a name.
fn is_reserved(dialect: Dialect, word: &str, file_scope: bool) -> bool {
    let under = |heading, word| RESERVED.contains(&(heading, word));
    let stem = word.trim_end_matches(|last: char| last.is_ascii_digit());
    if Helper::may_be_called(word) {
        return true;
    }
    let own = match dialect {
        Dialect::C => "c",
        Dialect::OpenCl => "opencl",
        Dialect::Cuda => "cuda",
        Dialect::Wgsl => {
            let shaped = word.split_once(['2', '3', '4']).is_some_and(|(kind, _)| under("wgsl types", kind));
            return shaped || under("wgsl", word);
        }
    };
    let prefix = word.split_once('_').map_or("", |(prefix, _)| prefix);
    // C's library has each function in several precisions, and for complex numbers.
    let in_library = |heading| {
        let real = word.strip_prefix('c').filter(|_| dialect == Dialect::C);
        let mut names = [Some(word), real].into_iter().flatten();
        names
            .any(|name| under(heading, name) || under(heading, name.strip_suffix(['f', 'l']).unwrap_or(name)))
    };
    under("c", word)
        || under(own, word)
        || under("types", stem)
        || stem
            .strip_suffix('x')
            .is_some_and(|lanes| under("types", lanes.trim_end_matches(char::is_numeric)))
        || under("prefixes", prefix.trim_end_matches(|last: char| last.is_ascii_digit()))
        || word.ends_with("_t") && under("typedefs", prefix.split(char::is_numeric).next().unwrap_or(prefix))
        || ["_MAX", "_MIN"].iter().any(|suffix| word.ends_with(suffix))
        || dialect == Dialect::Cuda && (word.starts_with("cuda") || word.starts_with("atomic"))
        || in_library("called")
        || file_scope && (in_library("library") || under("library", stem))
}
