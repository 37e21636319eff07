//! What the names in new steps stand for, where a reader cannot find them in the script. Most statements have ids that
//! nobody wrote, and the second loop over `j` in C is `j_0`.

use std::collections::BTreeSet;

use base::Name;
use base::sorting::Gathering;
use check::Version;

/// The characters of a statement that are shown.
const SHOWN: usize = 80;

pub struct Legend<'a> {
    source: &'a str,
    known: BTreeSet<String>,
}

impl<'a> Legend<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, known: words(source).map(str::to_owned).gather() }
    }

    /// The names that are new in the line of a step, which follows `before`.
    pub fn of_step(&mut self, line: &str, before: &Version) -> Vec<(String, String)> {
        let mut names = Vec::new();
        for word in line.split('"').skip(1).step_by(2).flat_map(words) {
            if self.known.insert(word.to_owned()) {
                names
                    .extend(self.meaning(&Name::new(word), before).map(|meaning| (word.to_owned(), meaning)));
            }
        }
        names
    }

    /// A statement is shown as it first was, which is nearest to what the reader has seen. A loop that a step has made
    /// is named after the one that it came from, so it needs no words.
    fn meaning(&self, name: &Name, before: &Version) -> Option<String> {
        let ancestry = || std::iter::successors(Some(before), |it| it.parents.first().map(|it| &**it));
        if let Some(iname) = ancestry().last()?.form.written().iname(name) {
            let line = (!iname.span.is_none()).then(|| iname.span.line(self.source))?;
            return Some(format!("the loop on line {line}"));
        }
        let text = ancestry().map_while(|it| it.form.written().statement(name)).last()?.to_string();
        let (shown, rest) = text.split_at(text.floor_char_boundary(SHOWN));
        Some(format!("`{shown}{}`", if rest.is_empty() { "" } else { "…" }))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
