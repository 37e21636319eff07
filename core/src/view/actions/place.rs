//! Where in a script the lines go that follow a step.

use std::cell::RefCell;
use std::collections::BTreeMap;

use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};
use front::python::ast::{Block, ExprKind, Stmt, StmtKind};
use front::python::parse;
use front::script;
use ir::kernel::Kernel;

use super::{Call, Edit};
use crate::Document;
use crate::lesson::end_of_given_code;

/// The most places that are tried for new lines. Each try evaluates the script.
const MAX_TRIES: usize = 24;

pub struct Place<'a> {
    source: &'a str,
    pub document: &'a Document,
    pub step: usize,
    /// The end of the line that the new lines follow.
    offset: usize,
    /// The indentation, with the prompt of a pasted session.
    margin: &'a str,
    variable: Name,
    module: Name,
    /// For each iname that was asked about, whether a later line names it.
    needed: RefCell<BTreeMap<Name, bool>>,
}

/// An assignment of a call's result, and a statement that is it or holds it.
struct Candidate<'a> {
    variable: &'a Name,
    assignment: Span,
    after: &'a Stmt,
}

impl<'a> Place<'a> {
    /// A step may be made in a loop, in a function or inside another call, so its text does not tell
    /// which variable holds its kernel, or where. A line that changes nothing is tried in each likely place.
    /// In a lesson that is never above the end of the given code.
    pub fn after(source: &'a str, document: &'a Document, step: usize) -> Result<Self> {
        let (script, _) = parse(source);
        let call = document.script.steps[step].span;
        let module = name_of_loopy(&script).unwrap_or_else(|| Name::new("lp"));
        let divider = end_of_given_code(source);
        let mut candidates = candidates_in(&script);
        candidates.order_by_key(|candidate| candidate.assignment.end < call.end);
        let place = |candidate: &Candidate| {
            let mut lines = candidate.after.span.join(last_in(candidate.after).span).whole_lines(source);
            if let Some(divider) = divider.filter(|divider| lines.end < divider.end as usize) {
                lines = with_next_comments(source, divider).whole_lines(source);
            }
            let first = source[lines.start..].trim_start_matches('\u{feff}');
            let margin = &first[..first.len() - first.trim_start_matches([' ', '\t', '>', '.']).len()];
            let (variable, module) = (*candidate.variable, module);
            Self {
                source,
                document,
                step,
                offset: lines.end,
                margin,
                variable,
                module,
                needed: RefCell::default(),
            }
        };
        candidates.iter().take(MAX_TRIES).map(place).find(Self::follows_the_step).ok_or_else(|| match divider
            .filter(|divider| call.start < divider.start)
        {
            Some(_) => {
                Diagnostic::error(call, "the lesson gives this step, and no line can go directly after it")
                    .hint("choose a later step")
            }
            None => Diagnostic::error(call, "no line can go directly after this step")
                .hint("choose a later step, or give this one a line of its own: `knl = lp.…`"),
        })
    }

    /// The kernel that the new lines are given.
    pub fn kernel(&self) -> &'a Kernel {
        &self.document.script.steps[self.step].kernel
    }

    /// Whether a line here runs once, on the kernel that the step makes.
    fn follows_the_step(&self) -> bool {
        let probe = self.write(&[("remove_unused_inames", "[]".to_owned())]);
        let document = Document::new(&probe.source);
        matches!(probe.steps_in(&document)[..], [made] if document.script.steps[made].parents == [self.step])
    }

    /// Whether a later line fails without this iname. A script may compute the name, so renaming it is tried.
    pub fn is_needed_later(&self, iname: &str) -> bool {
        let steps = self.document.script.steps.len();
        let fails_without = || {
            let other = self.kernel().fresh_name(&format!("former_{iname}"));
            let probe = self.write(&[("rename_iname", format!(r#""{iname}", "{other}""#))]);
            script::evaluate(&probe.source).steps.len() <= steps
        };
        self.step + 1 < steps && *self.needed.borrow_mut().entry(iname.into()).or_insert_with(fails_without)
    }

    pub fn write(&self, calls: &[Call]) -> Edit {
        let Self { source, offset, margin, variable, module, .. } = self;
        let line = |(function, arguments): &Call| match function.contains('.') {
            true => format!("{variable} = {function}({variable}, {arguments})"),
            false => format!("{variable} = {module}.{function}({variable}, {arguments})"),
        };
        let lines: Vec<String> = calls.iter().map(line).collect();
        let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
        let added: String = lines.iter().flat_map(|line| [newline, *margin, line.as_str()]).collect();
        let (before, after) = source.split_at(*offset);
        Edit {
            lines,
            source: [before, &added, after].concat(),
            span: Span::new(*offset, offset + added.len()),
        }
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
fn candidates_in(block: &Block) -> Vec<Candidate<'_>> {
    let mut found = Vec::new();
    for statement in block {
        if let StmtKind::Assign { targets, value } = &statement.kind
            && let (Some(ExprKind::Name(variable)), ExprKind::Call(..)) =
                (targets.first().map(|target| &*target.kind), &*value.kind)
        {
            found.push(Candidate { variable, assignment: statement.span, after: statement });
        }
        let inside: Vec<Candidate> = statement.blocks().into_iter().flat_map(candidates_in).collect();
        let behind = inside.last().map(|last| Candidate { after: statement, ..*last });
        found.extend(inside.into_iter().chain(behind));
    }
    found
}

fn last_in(statement: &Stmt) -> &Stmt {
    statement.blocks().into_iter().flatten().next_back().map_or(statement, last_in)
}

fn name_of_loopy(script: &Block) -> Option<Name> {
    script.iter().find_map(|statement| {
        let StmtKind::Import(names) = &statement.kind else { return None };
        names.iter().find(|(name, path)| path == "loopy" && name.as_str() != "*").map(|(name, _)| *name)
    })
}
