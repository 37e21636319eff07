//! The scripts that a script's calls of `ls.choose` stand for. A [`Contest`](crate::host::Contest) times them.

use base::{Cause, Diagnostic, Result, Span};
use serde::{Deserialize, Serialize};

use crate::Document;

const MAX_CANDIDATES: usize = 256;

/// One value for each call of `ls.choose`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// As the script spells them, in its order.
    pub values: Vec<String>,
    /// The script with those values moved to the front of their calls.
    pub source: String,
}

impl Candidate {
    pub fn document(&self) -> Document {
        Document::new(&self.source)
    }

    pub fn title(&self) -> String {
        self.values.join(" · ")
    }
}

/// Every combination. The first is the script as it stands.
pub fn candidates(source: &str) -> Result<Vec<Candidate>> {
    let document = Document::new(source);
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
    let count = choices.iter().fold(1, |count: usize, (_, values)| count.saturating_mul(values.len()));
    if count > MAX_CANDIDATES {
        return Err(Diagnostic::error(
            last,
            format!("these choices make more than {MAX_CANDIDATES} candidates"),
        )
        .because(Cause::Limit)
        .hint("tune a few values at a time"));
    }
    let text = |span: Span| &source[span.start as usize..span.end as usize];
    let candidate = |mut number: usize| {
        let mut made = Candidate { values: Vec::new(), source: source.to_owned() };
        // Editing from the end keeps the earlier spans true.
        for (_, values) in choices.iter().rev() {
            let (first, chosen) = (values[0], values[number % values.len()]);
            number /= values.len();
            made.values.insert(0, text(chosen).split_whitespace().collect::<Vec<_>>().join(" "));
            for (place, value) in [(chosen, first), (first, chosen)] {
                made.source.replace_range(place.start as usize..place.end as usize, text(value));
            }
        }
        made
    };
    Ok((0..count).map(candidate).collect())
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
        let all = candidates(&script("4, 2*8, 128", "('i', 'j'), 'j'")).unwrap();
        assert_eq!(all.len(), 6);
        assert_eq!(all[0].source, script("4, 2*8, 128", "('i', 'j'), 'j'"));
        assert_eq!(all[5].title(), "128 · 'j'");
        assert_eq!(all[5].source, script("128, 2*8, 4", "'j', ('i', 'j')"));
        assert_eq!(Document::new(&all[3].source).steps()[1].title, "split_iname(\"j\", 16)");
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
            let message = candidates(&format!("{MAKE}{line}")).unwrap_err().message.clone();
            assert!(message.contains(words), "{line}: {message}");
        }
    }
}
