//! Loops that the source runs in parallel, and what their threads share.

use std::collections::BTreeSet;

use base::{Diagnostic, Name, Span};

use super::NestBuilder;
use crate::import::nest::{Construct, ConstructKind, ParallelLoop};

/// A launch has so many axes of work-groups.
const MAX_AXES: usize = 3;
/// The lanes of a `simd` loop that names no number.
const LANES: i64 = 16;
const MAX_LANES: i64 = 64;

#[derive(Default)]
struct Judgement {
    loops: Vec<ParallelLoop>,
    /// What is assigned to outside the loops that threads run.
    outside: BTreeSet<Name>,
    warnings: Vec<Diagnostic>,
}

impl NestBuilder {
    /// The counters are those of [`super::OpenLoop::counter`]. A temporary is shared if it is set outside such
    /// loops or is [kept](Self::keep), and else each thread has its own.
    pub fn run_in_parallel(&mut self, parallel: ParallelLoop) {
        self.parallel.extend((!parallel.counters.is_empty()).then_some(parallel));
    }

    /// Threads may make the assignment that was added last in any order.
    pub fn make_atomic(&mut self) {
        self.block.last_mut().into_iter().for_each(|last| last.is_atomic = true);
    }

    /// The parallel loops that can be steps, the temporaries that they share, and a warning for each other one.
    pub(super) fn judge_parallel_loops(
        &self,
        body: &[Construct],
    ) -> (Vec<ParallelLoop>, Vec<Name>, Vec<Diagnostic>) {
        let mut found = Judgement::default();
        if !self.parallel.is_empty() {
            self.judge(body, false, false, &mut found);
        }
        let is_temporary = |name: &Name| {
            let symbol = self.symbols.iter().find(|it| it.name == *name);
            symbol.is_none_or(|it| it.is_scratch(self.name.is_some()) && it.table.is_empty())
        };
        let kept = self.symbols.iter().filter(|it| it.is_kept).map(|it| it.name);
        found.outside.extend(kept);
        (found.loops, found.outside.into_iter().filter(is_temporary).collect(), found.warnings)
    }

    /// `is_ragged` says that data bound a loop around the block.
    fn judge(&self, block: &[Construct], is_threaded: bool, is_ragged: bool, found: &mut Judgement) {
        let parallel = |construct: &Construct| match &construct.kind {
            ConstructKind::Loop { counter, .. } => self.parallel.iter().find(|it| it.counters[0] == *counter),
            _ => None,
        };
        for (at, construct) in block.iter().enumerate() {
            let (mut is_threaded, is_ragged) = (is_threaded, is_ragged || self.is_bounded_by_data(construct));
            if let Some(own) = parallel(construct) {
                let mut is_launched = !is_ragged;
                construct.walk(&mut |it| {
                    let is_own = matches!(&it.kind, ConstructKind::Loop { counter, .. } if own.counters.contains(counter));
                    is_launched &= !(is_own && self.is_bounded_by_data(it));
                });
                let is_followed =
                    block.get(at + 1).and_then(parallel).is_some_and(|next| next.lanes.is_none());
                let why = match own.lanes {
                    Some(_) => None,
                    None if !is_launched => Some("data bound its loop, or one around it"),
                    None if own.counters.len() > MAX_AXES => Some("it takes more than three loops"),
                    None => (!own.waits && !is_followed).then_some("no shared loop follows its `nowait`"),
                };
                found.warnings.extend(why.map(|why| unjudged(own.span, why)));
                found.loops.extend(why.is_none().then(|| own.clone()));
                is_threaded |= why.is_none() && own.lanes.is_none();
            }
            if !is_threaded {
                found.outside.extend(construct.kind.targets());
            }
            construct
                .kind
                .blocks()
                .into_iter()
                .for_each(|inner| self.judge(inner, is_threaded, is_ragged, found));
        }
    }

    fn is_bounded_by_data(&self, construct: &Construct) -> bool {
        matches!(&construct.kind, ConstructKind::Loop { domain, .. } if self.held.iter().any(|it| domain.mentions(it)))
    }
}

/// The lanes that a `simd` loop is judged on. `simdlen` is only a wish, so it promises nothing.
pub fn lanes(safelen: Option<i64>) -> Option<i64> {
    Some(safelen.unwrap_or(LANES)).filter(|lanes| (1..=MAX_LANES).contains(lanes))
}

/// About a pragma that becomes no step.
pub fn unjudged(span: Span, why: &str) -> Diagnostic {
    Diagnostic::warning(span, format!("this pragma gets no verdict, since {why}"))
        .hint("its code is taken to run in order")
}
