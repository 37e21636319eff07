//! The edits that make a script smaller. None promises that the script still works, so the caller tries each.

use base::Span;

use super::{Edit, lines, span_in, text_at};
use crate::python::ast::{PyExprKind, PyStmtKind};
use crate::python::parse;

/// Leaves only the first argument of a call, which for a step is the kernel that it was given.
pub fn unwrap_call(source: &str, call: Span) -> Option<Edit> {
    let kept = first_argument(source, call)?;
    let around = [Span { end: kept.start, ..call }, Span { start: kept.end, ..call }];
    Some(around.map(Edit::delete).into_iter().collect())
}

pub(super) fn first_argument(source: &str, call: Span) -> Option<Span> {
    let (alone, _) = parse(text_at(source, call));
    let PyStmtKind::Assign { value, .. } = &alone.first()?.kind else { return None };
    let PyExprKind::Call(_, arguments) = &*value.kind else { return None };
    let Span { start, end } = arguments.first()?.value.span;
    Some(Span { start: call.start + start, end: call.start + end })
}

/// Each drops one line, or a kernel's `for` or `if` line with its `end`, or all from the one to the other.
pub fn line_cuts(source: &str) -> Vec<Edit> {
    let delete = |span| Edit::delete_lines(source, span);
    let (mut edits, mut open) = (Vec::new(), Vec::new());
    for (line, here) in lines(source) {
        match line.split_whitespace().next() {
            Some("for" | "if") if !line.trim_end().ends_with(':') => open.push(here),
            Some("end") => {
                edits.extend(open.pop().into_iter().flat_map(|head| {
                    [Edit::from_iter([delete(head), delete(here)]), delete(head.join(here))]
                }))
            }
            _ => {}
        }
        edits.push(delete(here));
    }
    edits
}

/// The whole numbers in a script, inside its strings too.
pub fn numbers(source: &str) -> impl Iterator<Item = (Span, i64)> {
    let words = source.split(|character: char| !character.is_alphanumeric() && !"_.".contains(character));
    words.filter_map(move |word| Some((span_in(source, word), word.parse().ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_calls_are_unwrapped_together() {
        let source = "k = f(g(d['),'],\n  1), 2)";
        let calls = [Span::new(4, source.len()), Span::new(6, source.len() - 4)];
        let both: Edit = calls.iter().filter_map(|call| unwrap_call(source, *call)).collect();
        assert_eq!(both.apply(source), "k = d['),']");
    }

    #[test]
    fn a_block_goes_with_or_without_its_body() {
        let source = "for i\n  a\nend\n";
        let left: Vec<String> = line_cuts(source).iter().map(|cut| cut.apply(source)).collect();
        assert_eq!(left, ["  a\nend\n", "for i\nend\n", "  a\n", "", "for i\n  a\n"]);
    }
}
