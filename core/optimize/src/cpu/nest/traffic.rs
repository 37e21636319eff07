//! The cycles that a plan waits for its caches. A cache keeps what one iteration of a loop touches, if that fits.

use base::sorting::Sorting;

use super::body::{Body, Reference};
use super::plan::{Part, Plan};
use crate::goal::Processor;

const LINE: f64 = 64.0;
/// The share of a cache that can be counted on.
const USABLE: f64 = 0.75;
const WAYS: i64 = 8;
/// The most runs through memory that the prefetcher follows at a time.
const STREAMS: f64 = 32.0;

/// For a miss in the first and in the second cache, the cycles for each line and those to start a new run of lines.
const MISSES: [(f64, f64); 2] = [(1.5, 2.0), (11.0, 30.0)];
/// The cycles to copy an element into a panel, along its rows and across them.
const COPY: [f64; 2] = [0.4, 1.5];

/// The elements that a reference touches: `rows` runs of `run` bytes each, which start `gap` bytes apart.
struct Footprint {
    run: f64,
    rows: f64,
    gap: i64,
}

impl Footprint {
    fn of(reference: &Reference, parts: &[Part]) -> Self {
        let along = |part: &Part| (reference.strides[part.of].abs().saturating_mul(part.step), part.count);
        let spread = reference.spread.iter().flatten().map(|(stride, length)| (stride.abs(), *length as f64));
        let mut axes: Vec<(i64, f64)> = parts.iter().map(along).chain(spread).collect();
        axes.retain(|(stride, count)| *stride != 0 && *count > 1.0);
        axes.order_by_key(|(stride, _)| *stride);

        let mut found = Self { run: reference.bytes as f64, rows: 1.0, gap: 0 };
        // The stride and the length of the outermost axis so far, which a later one may only lengthen.
        let mut last: Option<(f64, f64)> = None;
        for (stride, count) in axes {
            let gap = stride.saturating_mul(reference.bytes);
            let bytes = gap as f64;
            match &mut last {
                None if bytes <= found.run.max(LINE) => found.run += bytes * (count - 1.0),
                Some((own, length)) if bytes <= *own * *length => {
                    let longer = *length + bytes / *own * (count - 1.0);
                    found.rows *= longer / std::mem::replace(length, longer);
                }
                _ => {
                    found.gap = if last.is_none() { gap } else { found.gap };
                    found.rows *= count;
                    last = Some((bytes, count));
                }
            }
        }
        found
    }

    fn lines(&self, bytes: i64) -> f64 {
        self.rows * (self.run + LINE - bytes as f64) / LINE
    }

    /// The bytes of a cache that it takes. Rows that lie a large power of two apart compete for a few sets.
    fn room(&self, bytes: i64, cache: u32) -> f64 {
        let period =
            if self.gap == 0 { 0 } else { (1 << self.gap.trailing_zeros()).min(i64::from(cache) / WAYS) };
        (self.lines(bytes) * LINE).max(self.rows * period as f64)
    }
}

/// The bytes that a reference reads in sequence, as the prefetcher sees it.
fn run(reference: &Reference, parts: &[Part]) -> f64 {
    let (mut run, mut streams) = (reference.bytes as f64, 1.0);
    for part in parts.iter().rev().filter(|part| reference.strides[part.of] != 0) {
        let bytes = reference.strides[part.of].abs() as f64 * part.step as f64 * reference.bytes as f64;
        if bytes <= run.max(LINE) {
            run += bytes * (part.count - 1.0);
        } else {
            streams *= part.count;
        }
        if streams > STREAMS {
            break;
        }
    }
    run
}

pub fn panel_bytes(reference: &Reference, plan: &Plan) -> Option<f64> {
    let inside = &plan.parts[plan.panel_depth(reference.varies)?..];
    let elements: f64 = inside.iter().filter(|it| reference.varies.has(it.of)).map(|it| it.count).product();
    Some(elements * reference.bytes as f64)
}

/// What a reference touches in the parts from `depth` inward.
fn footprint(body: &Body, plan: &Plan, at: usize, depth: usize) -> Footprint {
    let reference = &body.references[at];
    match plan.panel_depth(reference.varies).filter(|_| plan.packed.contains(&at)) {
        Some(outside) => {
            let swept = plan.parts[depth.max(outside)..].iter().filter(|it| reference.varies.has(it.of));
            Footprint {
                run: swept.map(|it| it.count).product::<f64>() * reference.bytes as f64,
                rows: 1.0,
                gap: 0,
            }
        }
        None => Footprint::of(reference, &plan.parts[depth..]),
    }
}

pub fn cycles(body: &Body, plan: &Plan, processor: Processor) -> f64 {
    let arrays = || body.references.iter().enumerate().filter(|(_, it)| it.spread.is_some());
    let (mut depth, mut total) = (plan.sequential().len(), 0.0);
    for (cache, (per_line, per_run)) in processor.caches.into_iter().zip(MISSES) {
        let room = |depth: usize| {
            arrays().map(|(at, it)| footprint(body, plan, at, depth).room(it.bytes, cache)).sum::<f64>()
        };
        while depth > 0 && room(depth) <= USABLE * f64::from(cache) {
            depth -= 1;
        }
        let times: f64 = plan.parts[..depth].iter().map(|part| part.count).product();
        for (at, reference) in arrays() {
            let lines = footprint(body, plan, at, depth).lines(reference.bytes);
            let starts =
                if plan.packed.contains(&at) { 0.0 } else { LINE / run(reference, &plan.parts).max(LINE) };
            let ways = if reference.is_written { 1.5 } else { 1.0 };
            total += times * lines * (ways * per_line + starts * per_run);
        }
    }
    total
}

/// The cycles to fill the panels.
pub fn packing(body: &Body, plan: &Plan) -> f64 {
    let cycles = |reference: &Reference| {
        let (outside, inside) = plan.parts.split_at(plan.panel_depth(reference.varies)?);
        let swept: Vec<Part> = inside.iter().filter(|it| reference.varies.has(it.of)).copied().collect();
        let is_across = reference.strides[swept.last()?.of].abs() > 1;
        let copying = COPY[usize::from(is_across)] * swept.iter().map(|it| it.count).product::<f64>();
        let (per_line, per_run) = MISSES[1];
        let source = Footprint::of(reference, &swept);
        let waiting = source.lines(reference.bytes) * per_line + source.rows * per_run;
        Some(outside.iter().map(|it| it.count).product::<f64>() * (copying + waiting))
    };
    plan.packed.iter().filter_map(|at| cycles(&body.references[*at])).sum()
}
