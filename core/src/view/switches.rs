//! Switching a step off by making a comment of its lines, and on again.

use base::Span;
use front::python::ast::{Block, ExprKind, Stmt, StmtKind};
use front::python::parse;
use serde::{Deserialize, Serialize};

use crate::lesson::Lesson;

/// What starts the first line of a statement that is switched off, and each of its other lines.
const OFF: &str = "# off: ";
const MORE: &str = "#  ... ";

/// Whole lines that hold one statement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    pub span: Span,
    pub is_on: bool,
}

/// The statements that the script can do without, and then those that are switched off. The steps that a
/// lesson gives are not the student's to switch.
pub fn switches(source: &str) -> Vec<Switch> {
    let mut found = Vec::new();
    add_optional(source, &parse(source).0, &mut found);
    let mut start = 0;
    for line in source.split_inclusive('\n') {
        let span = Span::new(start, start + line.trim_end_matches(['\r', '\n']).len());
        if line.trim_start().starts_with(OFF) {
            found.push(Switch { span, is_on: false });
        } else if line.trim_start().starts_with(MORE)
            && let Some(last) = found.last_mut().filter(|last| !last.is_on)
            && source[last.span.end as usize..start].trim().is_empty()
        {
            last.span.end = span.end;
        }
        start += line.len();
    }
    if let Some(divider) = Lesson::read(source).and_then(|lesson| lesson.divider(source)) {
        found.retain(|switch| switch.span.start > divider.start);
    }
    found
}

/// A block cannot lose its only statement, and a line cannot lose one of several.
fn add_optional(source: &str, block: &Block, found: &mut Vec<Switch>) {
    for statement in block {
        if block.len() > 1 && updates_a_variable(statement) {
            let lines = statement.span.whole_lines(source);
            let before = source[lines.start..statement.span.start as usize].trim();
            let after = source[statement.span.end as usize..lines.end].trim();
            if before.is_empty() && (after.is_empty() || after.starts_with('#')) {
                found.push(Switch { span: Span::new(lines.start, lines.end), is_on: true });
            }
        }
        statement.blocks().into_iter().for_each(|inner| add_optional(source, inner, found));
    }
}

/// Whether it has the form `x = f(x, …)`, so that `x` has a value without it.
fn updates_a_variable(statement: &Stmt) -> bool {
    let StmtKind::Assign { targets, value } = &statement.kind else { return false };
    let ([target], ExprKind::Call(_, arguments)) = (&targets[..], &*value.kind) else { return false };
    let first = arguments.first().map(|argument| &*argument.value.kind);
    matches!((&*target.kind, first), (ExprKind::Name(new), Some(ExprKind::Name(old))) if new == old)
}

impl Switch {
    /// The script with this switch the other way.
    pub fn flipped(self, source: &str) -> String {
        let (start, end) = (self.span.start as usize, self.span.end as usize);
        let indent = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
        let margin = indent(&source[start..end]);
        let flip = |(index, line): (usize, &str)| {
            let mark = if index == 0 { OFF } else { MORE };
            let (before, after) = line.split_at(indent(line).min(margin));
            if self.is_on { [before, mark, after].concat() } else { line.replacen(mark, "", 1) }
        };
        let lines: String = source[start..end].split_inclusive('\n').enumerate().map(flip).collect();
        [&source[..start], &lines, &source[end..]].concat()
    }

    /// The call that is switched off, on one line.
    pub fn title(self, source: &str) -> String {
        let text = source[self.span.start as usize..self.span.end as usize].replace(MORE, "");
        let call = text.split_once('=').map_or(text.as_str(), |(_, call)| call);
        call.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    #[test]
    fn a_step_of_several_lines_goes_off_and_comes_back() {
        let source = "if True:\n  k = lp.make_kernel('{[i]: 0 <= i < n}', 'a[i] = i')\n  \
                      k = lp.split_iname(k,\n\n      'i', 4)  # é\n  knl = lp.assume(k, 'n > 1')\n";
        let [on] = switches(source)[..] else { panic!("only the split can be left out") };
        let without = on.flipped(source);
        assert_eq!(Document::new(&without).last_step(), Ok(1));
        let [off] = switches(&without)[..] else { panic!("the split is off") };
        assert_eq!(off.title(&without), "lp.split_iname(k, 'i', 4) # é");
        assert_eq!(off.flipped(&without), source);
    }

    #[test]
    fn only_the_students_steps_in_a_lesson_have_switches() {
        let source = "# Lesson: One\nk = f()\nk = g(k)\n# Your steps\nk = h(k)\n";
        let [own] = switches(source)[..] else { panic!("the given step has none") };
        assert_eq!(own.span.line(source), 5);
    }

    #[test]
    fn a_statement_that_shares_its_line_or_fills_its_block_has_no_switch() {
        assert_eq!(switches("k = f(k); k = g(k)\nfor i in x:\n  k = f(k)\n"), []);
    }
}
