//! The baseline's dependences between iterations, and which of them a step breaks.

use std::collections::BTreeMap;

use base::sorting::Gathering;
use check::{Event, Judgement, Values, Verdict, Witness};
use ir::kernel::Space;
use serde::Serialize;

use super::iterations::{IterationSpace, Provenance, identity};
use super::trace::Trace;
use crate::Document;

/// Joins two points, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct DotArrow {
    pub from: usize,
    pub to: usize,
    pub kind: ArrowKind,
    pub is_broken: bool,
}

/// Where two points are joined in several ways, the arrow has the first of these kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ArrowKind {
    Flow,
    Anti,
    Output,
    /// One term of a reduction, or one atomic update, and the next. Their order is free.
    Reduction,
}

/// The witness of a change of meaning.
#[derive(Serialize)]
pub(super) struct Shown {
    pub sizes: Values,
    pub element: String,
    /// It may be absent at other sizes than the witness's.
    pub arrow: Option<usize>,
}

/// The judgement of the step that broke the kernel, if it is broken at `step`, and otherwise of `step` itself.
pub(super) fn culprit(document: &Document, step: usize) -> Option<Judgement> {
    let steps = document.verdicts().steps;
    steps.get(steps.get(step)?.broken_by().unwrap_or(step)).cloned()
}

/// An arrow whose order a sound step has reversed is left out: new storage has done away with it.
pub(super) fn add(space: &mut IterationSpace, trace: &Trace, baseline: &Trace, culprit: Option<&Judgement>) {
    let is_suspect = culprit.is_some_and(|it| matches!(it.verdict, Verdict::Changes | Verdict::Unknown));
    let numbered = trace.visits.iter().enumerate().rev();
    let numbers: BTreeMap<Provenance, usize> =
        numbered.map(|(at, visit)| (identity(trace, visit), at)).gather();
    let here = |(at, visit)| match std::ptr::eq(trace, baseline) {
        true => Some(at),
        false => numbers.get(&identity(baseline, visit)).copied(),
    };
    let here: Vec<Option<usize>> = baseline.visits.iter().enumerate().map(here).collect();
    for ((from, to), kind) in dependences(baseline) {
        let (Some(from), Some(to)) = (here[from], here[to]) else { continue };
        let is_broken = !precedes(space, trace, from, to);
        if from != to && (!is_broken || is_suspect && kind != ArrowKind::Reduction) {
            space.arrows.push(DotArrow { from, to, kind, is_broken });
        }
    }
    if let Some(witness) = culprit.and_then(|it| it.witness.as_ref()) {
        let arrow = witness_arrow(space, witness);
        space.witness = Some(Shown { sizes: witness.sizes.clone(), element: witness.element.clone(), arrow });
    }
}

/// Each read is tied to the write before it and the write after it, and each write to the one before.
fn dependences(trace: &Trace) -> BTreeMap<(usize, usize), ArrowKind> {
    let mut cells: BTreeMap<_, (Option<usize>, Vec<usize>)> = BTreeMap::new();
    let mut found = BTreeMap::new();
    for (at, visit) in trace.visits.iter().enumerate() {
        for touch in trace.touches(visit) {
            let variable = &trace.kernel().variables[touch.variable];
            let owner = match variable.space() {
                Space::Global => (0, 0),
                Space::Local => (visit.place.group, 0),
                Space::Private => (visit.place.group, visit.place.item),
            };
            let mut join = |from: usize, kind: ArrowKind| {
                let both_atomic = [visit, &trace.visits[from]]
                    .iter()
                    .all(|it| trace.statement(it).is_atomic() && trace.statement(it).targets().len() == 1);
                // A private temporary that is merely used again ties no iterations together.
                if from != at && (kind == ArrowKind::Flow || variable.space() != Space::Private) {
                    let kind =
                        if variable.is_accumulator() || both_atomic { ArrowKind::Reduction } else { kind };
                    found
                        .entry((from, at))
                        .and_modify(|old: &mut ArrowKind| *old = kind.min(*old))
                        .or_insert(kind);
                }
            };
            for cell in touch.cells.clone() {
                let (writer, readers) = cells.entry((touch.variable, owner, cell)).or_default();
                if touch.is_write {
                    readers.drain(..).for_each(|reader| join(reader, ArrowKind::Anti));
                    writer.replace(at).into_iter().for_each(|writer| join(writer, ArrowKind::Output));
                } else {
                    writer.iter().for_each(|&writer| join(writer, ArrowKind::Flow));
                    readers.push(at);
                }
            }
        }
    }
    found
}

/// Whether one point surely runs before another, however work-items are interleaved.
fn precedes(space: &IterationSpace, trace: &Trace, from: usize, to: usize) -> bool {
    let (a, b) = (trace.visits[from].place, trace.visits[to].place);
    let is_earlier = a.item == b.item && space.points[from].time < space.points[to].time;
    a.launch < b.launch || a.group == b.group && (a.phase < b.phase || is_earlier)
}

/// At the witness's own sizes its two accesses get a broken arrow, even if other accesses come between them.
fn witness_arrow(space: &mut IterationSpace, witness: &Witness) -> Option<usize> {
    let is = |event: &Event, at: usize| {
        let (point, kind) = (&space.points[at], &space.statements[space.points[at].statement]);
        let own = kind.loops.first.iter().zip(&point.at.first);
        kind.owner == *event.statement && own.eq(event.iteration.iter().map(|(name, value)| (name, value)))
    };
    let (first, second) = (&witness.first, witness.second.as_ref()?);
    let joins = |arrow: &DotArrow| {
        is(first, arrow.from) && is(second, arrow.to) || is(second, arrow.from) && is(first, arrow.to)
    };
    if let Some(found) = space.arrows.iter().position(|arrow| arrow.is_broken && joins(arrow)) {
        return Some(found);
    }
    if space.sizes.iter().any(|(name, size)| witness.sizes.iter().any(|(it, own)| it == name && own != size))
    {
        return None;
    }
    let from = (0..space.points.len()).find(|&at| is(first, at))?;
    let to = (0..space.points.len()).find(|&at| at != from && is(second, at))?;
    let kind = match (first.writes, second.writes) {
        (true, true) => ArrowKind::Output,
        (true, false) => ArrowKind::Flow,
        (false, _) => ArrowKind::Anti,
    };
    space.arrows.retain(|arrow| (arrow.from, arrow.to) != (from, to));
    space.arrows.push(DotArrow { from, to, kind, is_broken: true });
    Some(space.arrows.len() - 1)
}
