//! Where in a script the lines go that follow a step.

use super::{Call, Edit};
use crate::diagnostic::Result;
use crate::sorting::Sorting;
use crate::syntax::python::ast::{Block, ExprKind, Stmt, StmtKind};
use crate::syntax::python::parse;
use crate::{Diagnostic, Document, Name, Span};

/// The most places that are tried for new lines. Each try evaluates the script.
const MAX_TRIES: usize = 24;

pub struct Place<'a> {
    source: &'a str,
    /// The end of the line that the new lines follow.
    offset: usize,
    /// The indentation, with the prompt of a pasted session.
    margin: &'a str,
    variable: Name,
    module: Name,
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
    pub fn after(source: &'a str, document: &Document, step: usize) -> Result<Self> {
        let (script, _) = parse(source);
        let call = document.script.steps[step].span;
        let module = name_of_loopy(&script).unwrap_or_else(|| Name::new("lp"));
        let mut candidates = candidates_in(&script);
        candidates.order_by_key(|candidate| candidate.assignment.end < call.end);
        let place = |candidate: &Candidate| {
            let lines = candidate.after.span.join(last_in(candidate.after).span).whole_lines(source);
            let first = source[lines.start..].trim_start_matches('\u{feff}');
            let margin = &first[..first.len() - first.trim_start_matches([' ', '\t', '>', '.']).len()];
            Self {
                source,
                offset: lines.end,
                margin,
                variable: candidate.variable.clone(),
                module: module.clone(),
            }
        };
        candidates.iter().take(MAX_TRIES).map(place).find(|place| place.follows(step)).ok_or_else(|| {
            Diagnostic::error(call, "no line can go directly after this step")
                .hint("choose a later step, or give this one a line of its own: `knl = lp.…`")
        })
    }

    /// Whether a line here runs once, on the kernel that `step` makes.
    fn follows(&self, step: usize) -> bool {
        let probe = self.write(&[("remove_unused_inames", "[]".to_owned())]);
        let document = Document::new(&probe.source);
        matches!(probe.steps_in(&document)[..], [made] if document.script.steps[made].parents == [step])
    }

    pub fn write(&self, calls: &[Call]) -> Edit {
        let Self { source, offset, margin, variable, module } = self;
        let line = |(function, arguments): &Call| {
            format!("{variable} = {module}.{function}({variable}, {arguments})")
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
        names
            .iter()
            .find(|(name, path)| path == "loopy" && name.as_str() != "*")
            .map(|(name, _)| name.clone())
    })
}
