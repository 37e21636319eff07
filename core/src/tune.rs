//! The scripts that a script's calls of `ls.choose` stand for. A [`Contest`](crate::host::Contest) times them.

use base::{Cause, Diagnostic, Result, Span};
use front::edit::Edit;
use front::script::choose::Pick;
use optimize::search::combinations;
use serde::{Deserialize, Serialize};

use crate::Document;

const MAX_CANDIDATES: usize = 256;

/// One value for each call of `ls.choose`. Its methods take the script that it is a candidate of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// As the script spells them, in its order.
    pub values: Vec<String>,
    picks: Vec<Pick>,
}

impl Candidate {
    /// The script as it runs with these values. Its text stays as it is, and so do the places of its errors.
    pub fn document(&self, script: &Document) -> Document {
        script.picking(&self.picks)
    }

    /// Makes the script use these values, by moving them to the front of their calls.
    pub fn edit(&self, source: &str) -> Edit {
        Edit::picking(source, &self.picks)
    }

    pub fn title(&self) -> String {
        self.values.join(" · ")
    }
}

/// Every combination. The first is the script as it stands.
pub fn candidates(document: &Document) -> Result<Vec<Candidate>> {
    let choices: Vec<_> = document.script.choices.iter().filter(|(_, values)| !values.is_empty()).collect();
    let Some(&(&last, _)) = choices.last() else {
        document.last_step()?;
        return Err(Diagnostic::error(Span::NONE, "this script leaves nothing to tune")
            .hint("write `ls.choose(8, 16, 32)` in place of a value, such as the size of a tile"));
    };
    if let Some(pair) = choices.windows(2).find(|pair| pair[1].0.start < pair[0].0.end) {
        return Err(Diagnostic::error(*pair[1].0, "one `ls.choose` cannot be inside another")
            .hint("list all the values in one call"));
    }
    let picks = |values: &[Span]| values.iter().map(|&chosen| Pick { first: values[0], chosen }).collect();
    let picks: Vec<Vec<Pick>> = choices.iter().map(|(_, values)| picks(values)).collect();
    let all = combinations(&picks, MAX_CANDIDATES).ok_or_else(|| {
        Diagnostic::error(last, format!("these choices make more than {MAX_CANDIDATES} candidates"))
            .because(Cause::Limit)
            .hint("tune a few values at a time")
    })?;
    let spelt = |&Pick { chosen, .. }: &Pick| {
        let text = &document.source()[chosen.start as usize..chosen.end as usize];
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    Ok(all.into_iter().map(|picks| Candidate { values: picks.iter().map(spelt).collect(), picks }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAKE: &str = "knl = lp.make_kernel('{[i, j]: 1 <= i, j < n}', 'a[i, j] = a[i - 1, j] + 1')\n";

    #[test]
    fn every_combination_moves_its_values_to_the_front() {
        let script = |size, names| {
            format!(
                "{MAKE}é = ls.choose({size})\nfor x in ls.choose({names}):\n  knl = lp.split_iname(knl, x, é)"
            )
        };
        let source = script("4, 2*8, 128", "('i', 'j'), 'j'");
        let document = Document::new(&source);
        let all = candidates(&document).unwrap();
        let written = |candidate: &Candidate| candidate.edit(&source).apply(&source);
        assert_eq!(all.len(), 6);
        assert_eq!(written(&all[0]), source);
        assert_eq!(all[5].title(), "128 · 'j'");
        assert_eq!(written(&all[5]), script("128, 2*8, 4", "'j', ('i', 'j')"));
        assert_eq!(all[3].document(&document).steps()[1].title, "split_iname(\"j\", 16)");
        let steps =
            |document: Document| Vec::from_iter(document.script.steps.iter().map(|it| it.step.clone()));
        for candidate in &all {
            assert_eq!(steps(candidate.document(&document)), steps(Document::new(&written(candidate))));
        }
    }

    #[test]
    fn what_cannot_be_tuned_is_refused_with_the_reason() {
        for (line, words) in [
            ("", "nothing to tune"),
            ("knl = lp.split_iname(knl, 'i', ls.choose())", "nothing to choose"),
            ("knl = lp.split_iname(knl, 'i', ls.choose(*[1, 2]))", "written out"),
            ("x = ls.choose(1, ls.choose(2, 3))", "inside another"),
            (&"x = ls.choose(1, 2)\n".repeat(9), "more than 256"),
        ] {
            let message = candidates(&Document::new(&format!("{MAKE}{line}"))).unwrap_err().message.clone();
            assert!(message.contains(words), "{line}: {message}");
        }
    }
}
