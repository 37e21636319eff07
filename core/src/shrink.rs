//! Making a script smaller while it keeps some property, such as a failure on a device.

use std::collections::BTreeSet;

use base::Span;
use front::edit::{Edit, line_cuts, numbers, unwrap_call};
use optimize::search::reduce;

use crate::Document;

pub use optimize::search::smaller;

/// The smallest script so far.
struct Specimen {
    source: String,
    document: Document,
}

/// Tries once to drop each step, line and statement, and to lower each number. `keeps` is offered each smaller
/// script, and the round goes on from those that it accepts. Says whether it accepted any.
pub fn round(source: &str, mut keeps: impl FnMut(&str) -> bool) -> bool {
    let mut best = Specimen { source: source.to_owned(), document: Document::new(source) };
    let mut attempt = |best: &Specimen, edit: Edit| {
        let source = edit.apply(&best.source);
        keeps(&source).then(|| Specimen { document: Document::new(&source), source })
    };
    let kinds: [fn(&Specimen) -> Vec<Edit>; 4] =
        [Specimen::steps, |best| line_cuts(&best.source), Specimen::statements, Specimen::numbers];
    kinds.into_iter().fold(false, |is_smaller, cuts| reduce(&mut best, cuts, &mut attempt) | is_smaller)
}

impl Specimen {
    /// Drops the lines of a step or of a statement that feeds no kernel, or puts a step's kernel in its place.
    fn steps(&self) -> Vec<Edit> {
        let Self { source, document } = self;
        let calls: BTreeSet<Span> = document.script.steps.iter().map(|step| step.span).collect();
        let of = |call| unwrap_call(source, call).into_iter().chain([Edit::delete_lines(source, call)]);
        let idle = document.passed_over().iter().map(|&span| Edit::delete_lines(source, span));
        calls.into_iter().flat_map(of).chain(idle).collect()
    }

    /// Drops a statement of a kernel, which may share its line with other text.
    fn statements(&self) -> Vec<Edit> {
        let created = self.document.script.steps.iter().filter(|step| step.parents.is_empty());
        let spans: BTreeSet<Span> =
            created.flat_map(|step| &step.kernel.statements).map(|it| it.span).collect();
        spans.into_iter().map(Edit::delete).collect()
    }

    /// Lowers a fixed bound or a tile's size, but not to 1, at which the loop would be gone.
    fn numbers(&self) -> Vec<Edit> {
        let lowered = |(span, value)| {
            smaller(value).rev().filter(|&value| value > 1).map(move |value| Edit::set_number(span, value))
        };
        numbers(&self.source).flat_map(lowered).collect()
    }
}
