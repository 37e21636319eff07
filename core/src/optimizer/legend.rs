//! What the names in new steps stand for, where a reader cannot find them in the script. Most statements have ids that
//! nobody wrote, and the second loop over `j` in C is `j_0`.

use std::collections::BTreeSet;

use base::Name;
use base::sorting::Gathering;
use check::Version;
use ir::kernel::Kernel;

/// The characters of a statement that are shown.
const SHOWN: usize = 80;

pub struct Legend<'a> {
    source: &'a str,
    /// From the script's own kernel to that after the last new step.
    kernels: Vec<&'a Kernel>,
    /// How many of the new steps have been seen.
    seen: usize,
    known: BTreeSet<String>,
}

impl<'a> Legend<'a> {
    /// The new steps lead from the script's `step` to `last`.
    pub fn new(source: &'a str, last: &'a Version, step: usize) -> Self {
        let ancestry = std::iter::successors(Some(last), |it| it.parents.first().map(|it| &**it));
        let mut kernels: Vec<&Kernel> =
            ancestry.take(last.number - step + 1).map(|it| &**it.form.written()).collect();
        kernels.reverse();
        Self { source, kernels, seen: 0, known: words(source).map(str::to_owned).gather() }
    }

    pub fn of_next_step(&mut self, line: &str) -> Vec<(String, String)> {
        self.seen += 1;
        let mut names = Vec::new();
        for word in line.split('"').skip(1).step_by(2).flat_map(words) {
            if self.known.insert(word.to_owned()) {
                names.extend(self.meaning(&Name::new(word)).map(|meaning| (word.to_owned(), meaning)));
            }
        }
        names
    }

    /// A statement is shown as it first was, which is nearest to what the reader has seen.
    fn meaning(&self, name: &Name) -> Option<String> {
        if let Some(iname) = self.kernels[0].iname(name) {
            return (!iname.span.is_none())
                .then(|| format!("the loop on line {}", iname.span.line(self.source)));
        }
        let text = self.kernels.iter().take(self.seen).find_map(|kernel| kernel.statement(name))?.to_string();
        Some(text.char_indices().nth(SHOWN).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end])))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
