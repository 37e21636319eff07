//! Writing steps into a script, directly after one of its own.

use base::sorting::Sorting;
use base::{Name, Span};
use ir::step::{RemoveUnusedInames, Step};
use serde::{Deserialize, Serialize};

use super::{Edit, lines};
use crate::print::Printer;
use crate::python::ast::{PyExprKind, PyStmt, PyStmtKind, Suite};
use crate::python::parse;
use crate::script::Script;

/// The most places that are tried for new lines. Each try evaluates the script.
const MAX_TRIES: usize = 24;

/// A place for new lines.
pub struct Opening<'a> {
    /// The end of the line that they follow.
    offset: usize,
    newline: &'static str,
    /// The indentation, with the prompt of a pasted session.
    margin: &'a str,
    /// What holds the kernel there.
    variable: Name,
    printer: Printer<'a>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Insertion {
    /// The new text, without indentation. Each new step has a line.
    pub lines: Vec<String>,
    pub edit: Edit,
}

/// An assignment of a call's result, and a statement that is it or holds it.
struct Holder<'a> {
    variable: Name,
    assignment: Span,
    after: &'a PyStmt,
}

impl<'a> Opening<'a> {
    /// The place at which a line runs once, on the kernel of a step of `script`. It is never above the comment
    /// `floor`.
    ///
    /// A step may be made in a loop, in a function or inside another call, so its text does not tell which
    /// variable holds its kernel, or where. A line that changes nothing is tried in each likely place.
    pub fn after(source: &'a str, script: &Script, step: usize, floor: Option<Span>) -> Option<Self> {
        let call = script.steps.get(step)?.span;
        let (module, _) = parse(source);
        let printer = printer_for(&module);
        let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
        let mut holders = holders_in(&module);
        holders.order_by_key(|holder| holder.assignment.end < call.end);
        let opening = |holder: &Holder| {
            let mut lines = holder.after.span.join(holder.after.last().span).whole_lines(source);
            if let Some(floor) = floor.filter(|floor| lines.end < floor.end as usize) {
                lines = with_next_comments(source, floor).whole_lines(source);
            }
            let first = source[lines.start..].trim_start_matches('\u{feff}');
            let margin = &first[..first.len() - first.trim_start_matches([' ', '\t', '>', '.']).len()];
            Self { offset: lines.end, newline, margin, variable: holder.variable, printer }
        };
        holders.iter().take(MAX_TRIES).map(opening).find(|opening| opening.follows(source, script, step))
    }

    /// The place for lines that go between `step` and its first parent. It is below the comments between the two if
    /// it can be, since one of them may end the code that a lesson gives.
    pub fn before(source: &'a str, script: &Script, step: usize) -> Option<Self> {
        let record = script.steps.get(step)?;
        let above = lines(source).take_while(|(_, line)| line.end < record.span.start);
        let comment = above.filter(|(text, _)| text.trim_start().starts_with('#')).last();
        let after_parent = |floor| Self::after(source, script, *record.parents.first()?, floor);
        comment.and_then(|(_, comment)| after_parent(Some(comment))).or_else(|| after_parent(None))
    }

    /// As [`Self::after`] the last step, but below any `ref = knl`, which is meant to keep the kernel as it was.
    pub fn at_end(source: &'a str, script: &Script, floor: Option<Span>) -> Option<Self> {
        let after = |floor| Self::after(source, script, script.steps.len().checked_sub(1)?, floor);
        let first = after(floor)?;
        let is_copy = |statement: &&PyStmt| {
            matches!(&statement.kind, PyStmtKind::Assign { value, .. }
                if matches!(*value.kind, PyExprKind::Name(name) if name == first.variable))
        };
        let (module, _) = parse(source);
        let later = module.iter().filter(|statement| statement.span.start as usize > first.offset);
        later.take_while(is_copy).last().and_then(|copy| after(Some(copy.span))).or(Some(first))
    }

    /// The end of the line that new lines follow.
    pub fn place(&self) -> Span {
        Span::new(self.offset, self.offset)
    }

    pub fn insert(&self, steps: &[Step]) -> Insertion {
        let lines: Vec<String> = steps.iter().map(|step| self.line(step)).collect();
        Insertion { edit: self.insert_lines(&lines), lines }
    }

    /// The line that takes a step here, without indentation.
    pub fn line(&self, step: &Step) -> String {
        self.printer.line(step, &self.variable)
    }

    /// Each is a [`Self::line`], a comment or empty.
    pub fn insert_lines(&self, lines: &[String]) -> Edit {
        let margin = |line: &str| if line.is_empty() { self.margin.trim_end() } else { self.margin };
        let added: String = lines.iter().flat_map(|line| [self.newline, margin(line), line]).collect();
        Edit::replace(self.place(), added)
    }

    /// Whether a line here makes one step, which takes all of the kernel of `step` and not one of its callees.
    fn follows(&self, source: &str, script: &Script, step: usize) -> bool {
        let idle = Step::from(RemoveUnusedInames { inames: Some(Vec::new().into()) });
        let probed = self.insert(std::slice::from_ref(&idle)).edit.apply(source);
        let (new, script) = (self.offset..self.offset + probed.len() - source.len(), script.edited(&probed));
        let made: Vec<_> = script.steps.iter().filter(|it| new.contains(&(it.span.start as usize))).collect();
        matches!(made[..], [only] if only.parents == [step] && only.step == idle)
    }
}

/// A comment may go on over several lines.
fn with_next_comments(source: &str, comment: Span) -> Span {
    let (start, end) = (comment.start as usize, comment.end as usize);
    let mut lines = source[end..].split_inclusive('\n');
    let own = lines.next().unwrap_or_default();
    let more: usize = lines.take_while(|line| line.trim_start().starts_with('#')).map(str::len).sum();
    Span::new(start, start + source[start..end + own.len() + more].trim_end().len())
}

/// In the order of the text, with the end of a block after what it holds.
fn holders_in(block: &Suite) -> Vec<Holder<'_>> {
    let mut found = Vec::new();
    for statement in block {
        if let PyStmtKind::Assign { targets, value } = &statement.kind
            && let (Some(PyExprKind::Name(variable)), PyExprKind::Call(..)) =
                (targets.first().map(|target| &*target.kind), &*value.kind)
        {
            found.push(Holder { variable: *variable, assignment: statement.span, after: statement });
        }
        let inside: Vec<Holder> = statement.blocks().into_iter().flat_map(holders_in).collect();
        let behind = inside.last().map(|last| Holder { after: statement, ..*last });
        found.extend(inside.into_iter().chain(behind));
    }
    found
}

/// The printer that calls loopy what the script calls it.
pub(super) fn printer_for(script: &Suite) -> Printer<'static> {
    let loopy = script.iter().find_map(|statement| {
        let PyStmtKind::Import(names) = &statement.kind else { return None };
        names.iter().find(|(name, path)| path == "loopy" && name.as_str() != "*").map(|(name, _)| *name)
    });
    Printer { loopy: loopy.map_or("lp", |name| name.as_str()) }
}
