//! Making a script smaller while it keeps some property, such as a failure on a device.

use std::collections::BTreeSet;

use base::Span;
use base::sorting::Gathering;
use front::edit::{Edit, line_cuts, numbers, unwrap_call};
use optimize::search::reduce;

use crate::Document;

pub use optimize::search::smaller;

/// Tries once to drop each step, line and statement, and to lower each number. `keeps` is offered each smaller
/// script, and the round goes on from those that it accepts. Says whether it accepted any.
pub fn round(source: &str, mut keeps: impl FnMut(&str) -> bool) -> bool {
    let mut best = Document::new(source);
    let mut attempt = |best: &Document, edit: Edit| {
        let source = edit.apply(best.source());
        keeps(&source).then(|| best.edited(&source))
    };
    let mut is_smaller =
        reduce(&mut best, calls, |best, call| without_call(best, call).find_map(|edit| attempt(best, edit)));
    for cuts in
        [idle_statements, |best: &Document| line_cuts(best.source()), kernel_statements, lower_numbers]
    {
        is_smaller |= reduce(&mut best, cuts, &mut attempt);
    }
    is_smaller
}

/// The calls that make steps. One in a loop makes several.
fn calls(document: &Document) -> Vec<Span> {
    BTreeSet::from_iter(document.script.steps.iter().map(|step| step.span)).into_iter().collect()
}

/// Drops a call together with the later ones that cannot do without it: their lines, or else all of each but the
/// kernel that it is given.
fn without_call(document: &Document, call: Span) -> impl Iterator<Item = Edit> {
    let (source, history) = (document.source(), document.history());
    let lost = history.lost_with(|version| version.span == call).into_iter().map(|version| version.span);
    let calls: BTreeSet<Span> = lost.chain([call]).gather();
    let lines = calls.iter().map(|&call| Edit::delete_lines(source, call)).collect();
    let unwrapped = calls.iter().map(|&call| unwrap_call(source, call)).collect::<Option<Edit>>();
    [lines].into_iter().chain(unwrapped)
}

/// Each drops a statement of the script that feeds no kernel.
fn idle_statements(document: &Document) -> Vec<Edit> {
    document.passed_over().iter().map(|&span| Edit::delete_lines(document.source(), span)).collect()
}

/// Each drops a statement of a kernel, which may share its line with other text.
fn kernel_statements(document: &Document) -> Vec<Edit> {
    let created = document.script.steps.iter().filter(|step| step.parents.is_empty());
    let spans: BTreeSet<Span> = created.flat_map(|step| &step.kernel.statements).map(|it| it.span).gather();
    spans.into_iter().map(Edit::delete).collect()
}

/// Each lowers a fixed bound or a tile's size, but not to 1, at which its loop would be gone.
fn lower_numbers(document: &Document) -> Vec<Edit> {
    let lowered = |(span, value)| {
        smaller(value).rev().filter(|&value| value > 1).map(move |value| Edit::set_number(span, value))
    };
    numbers(document.source()).flat_map(lowered).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_goes_together_with_those_that_need_it() {
        let make = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', ['a[i, j] = 1', 'b[i] = 1'])\n";
        let source = format!(
            "{make}knl = lp.split_iname(knl,\n  'j', 8)\nknl = lp.assume(lp.split_iname(knl, 'i', 64), 'n > 1')\n\
             knl = lp.tag_inames(knl, 'j_inner:unr')\n"
        );
        // Neither the split of `j` nor the tag may go alone.
        let mut best = source.clone();
        let mut keeps = |script: &str| {
            let document = Document::new(script);
            let Ok(last) = document.last_step() else { return false };
            let kernel = &document.script.steps[last].kernel;
            let is_kept = kernel.iname(&"i_inner".into()).is_some()
                && kernel.variable(&"a".into()).is_some()
                && script.contains("'j', ") == script.contains("unr");
            if is_kept {
                best = script.to_owned();
            }
            is_kept
        };
        assert!(round(&source, &mut keeps));
        assert_eq!(best, make.replace("b[i] = 1", "") + "knl = lp.split_iname(knl, 'i', 2)\n");
    }
}
