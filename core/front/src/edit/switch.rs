//! Switching a step off by making a comment of its lines, and on again.

use base::Span;
use serde::{Deserialize, Serialize};

use super::{Edit, lines, text_at};
use crate::script::Script;

/// What starts the first line of a statement that is switched off, and each of its other lines.
const OFF: &str = "# off: ";
const MORE: &str = "#  ... ";

/// Whole lines that hold one statement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    pub span: Span,
    pub is_on: bool,
}

/// The statements that the script can do without, and then those that are switched off.
pub fn switches(source: &str, script: &Script) -> Vec<Switch> {
    let on = script.updates.iter().filter_map(|&statement| own_lines(source, statement));
    let mut found: Vec<Switch> = on.map(|span| Switch { span, is_on: true }).collect();
    for (line, span) in lines(source) {
        if line.trim_start().starts_with(OFF) {
            found.push(Switch { span, is_on: false });
        } else if line.trim_start().starts_with(MORE)
            && let Some(last) = found.last_mut().filter(|last| !last.is_on)
            && text_at(source, Span { start: last.span.end, end: span.start }).trim().is_empty()
        {
            last.span.end = span.end;
        }
    }
    found
}

/// The lines of a statement, unless it shares them with another.
fn own_lines(source: &str, statement: Span) -> Option<Span> {
    let lines = statement.whole_lines(source);
    let before = source[lines.start..statement.start as usize].trim();
    let after = source[statement.end as usize..lines.end].trim();
    (before.is_empty() && (after.is_empty() || after.starts_with('#')))
        .then(|| Span::new(lines.start, lines.end))
}

impl Switch {
    /// Sets it the other way.
    pub fn flip(self, source: &str) -> Edit {
        let statement = text_at(source, self.span);
        let indent = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
        let margin = indent(statement);
        let flip = |(index, line): (usize, &str)| {
            let mark = if index == 0 { OFF } else { MORE };
            let (before, after) = line.split_at(indent(line).min(margin));
            if self.is_on { [before, mark, after].concat() } else { line.replacen(mark, "", 1) }
        };
        Edit::replace(self.span, statement.split_inclusive('\n').enumerate().map(flip).collect::<String>())
    }

    /// The call that is switched off, on one line.
    pub fn title(self, source: &str) -> String {
        let text = text_at(source, self.span).replace(MORE, "");
        let call = text.split_once('=').map_or(text.as_str(), |(_, call)| call);
        call.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::evaluate;

    fn switches(source: &str) -> Vec<Switch> {
        super::switches(source, &evaluate(source))
    }

    #[test]
    fn a_step_of_several_lines_goes_off_and_comes_back() {
        let source = "if True:\n  k = lp.make_kernel('{[i]: 0 <= i < n}', 'a[i] = i')\n  \
                      k = lp.split_iname(k,\n\n      'i', 4)  # é\n  knl = lp.assume(k, 'n > 1')\n";
        let [on] = switches(source)[..] else { panic!("only the split can be left out") };
        let without = on.flip(source).apply(source);
        assert_eq!(evaluate(&without).steps.len(), 2);
        let [off] = switches(&without)[..] else { panic!("the split is off") };
        assert_eq!(off.title(&without), "lp.split_iname(k, 'i', 4) # é");
        assert_eq!(off.flip(&without).apply(&without), source);
    }

    #[test]
    fn a_statement_that_shares_its_line_or_fills_its_block_has_no_switch() {
        assert_eq!(switches("k = f(k); k = g(k)\nfor i in x:\n  k = f(k)\n"), []);
    }
}
