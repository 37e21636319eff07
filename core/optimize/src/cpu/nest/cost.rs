//! The cycles that a plan takes. The model is rough: it has only to rank plans, and to tell when none is worth its steps.

use ir::kernel::Tag;

use super::body::{Body, Loop, Loops, Reference};
use super::operations::{Operation, Unit};
use super::plan::{Ordered, Part, Plan};
use super::traffic;
use crate::goal::Processor;

/// Compilers use no wider vectors by themselves.
const AUTO_VECTOR_BYTES: i64 = 32;
/// The instructions that a core keeps in flight, and so the reach over which it overlaps chains.
const WINDOW: f64 = 160.0;
/// The cycles to enter and leave a loop, and one that a compiler has vectorised.
const ENTRY: [f64; 2] = [6.0, 16.0];
/// The cycles to start threads and wait for them.
const LAUNCH: f64 = 15_000.0;
/// How much slower an iteration is in a tile that is not full.
const EDGE: f64 = 2.5;
/// The cycles for a lane of a vector to reach memory by itself.
const SCATTER: f64 = 8.0;
/// A compiler unrolls this many iterations of the innermost loops whole.
const UNROLLED: i64 = 32;
/// The registers that can hold the address of a row.
const POINTERS: f64 = 11.0;

pub struct Model<'a> {
    pub body: &'a Body,
    pub processor: Processor,
    /// The cycles of the body as written, on one thread.
    written: f64,
}

/// What one iteration of the innermost sequential loop asks of a core.
#[derive(Default)]
struct Demand {
    loads: f64,
    stores: f64,
    arithmetic: f64,
    /// In cycles.
    slow: f64,
    registers: f64,
    pointers: f64,
}

impl<'a> Model<'a> {
    pub fn new(body: &'a Body, processor: Processor) -> Self {
        let (mut model, plan) = (Self { body, processor, written: 0.0 }, Plan::as_written(body));
        model.written = model.on_one_thread(&plan, &plan.ordered(body));
        model
    }

    pub fn as_written(&self) -> f64 {
        let plans = [Some(Plan::as_written(self.body)), self.as_compiled()].into_iter().flatten();
        let cycles = |plan: Plan| {
            Some(self.cycles(&plan, Some(&plan.ordered(self.body)).filter(|it| it.broken.is_none())?))
        };
        plans.filter_map(cycles).reduce(f64::min).unwrap_or(self.written)
    }

    /// Whether a compiler would vectorise the body as it is written.
    pub fn is_vectorised(&self) -> bool {
        self.is_plain(&Plan::as_written(self.body))
            || self.as_compiled().is_some_and(|plan| plan.ordered(self.body).broken.is_none())
    }

    /// Whether a compiler would vectorise the innermost loop of a plan.
    pub fn is_plain(&self, plan: &Plan) -> bool {
        let inner = plan.parts.last().filter(|part| part.tag == Tag::None);
        inner.and_then(|part| self.plain_width(part.of)).is_some() && !plan.ordered(self.body).is_serial
    }

    /// What a compiler makes of short innermost loops: it unrolls them, and vectorises the loop around.
    fn as_compiled(&self) -> Option<Plan> {
        let (body, mut plan, mut copies) = (self.body, Plan::as_written(self.body), 1_i64);
        let is_short = |own: &&Loop| {
            copies = copies.saturating_mul(own.length.unwrap_or(i64::MAX));
            copies <= UNROLLED
        };
        let of = body.loops.len().checked_sub(body.loops.iter().rev().take_while(is_short).count() + 1)?;
        let width = self.plain_width(of).filter(|_| of + 1 < body.loops.len())?;
        plan.parts[of + 1..].iter_mut().for_each(|part| part.tag = Tag::Ilp);
        plan.parts[of] = Part { step: width as i64, count: body.loops[of].trips / width, ..plan.parts[of] };
        plan.parts.push(Part { of, step: 1, count: width, tag: Tag::Vec });
        Some(plan)
    }

    pub fn cycles(&self, plan: &Plan, ordered: &Ordered) -> f64 {
        let whole = self.on_one_thread(plan, ordered);
        let (threads, mut launches, mut best) = (f64::from(self.processor.threads), 1.0, whole);
        let panels = plan.packed.iter().filter_map(|at| plan.panel_depth(self.body.references[*at].varies));
        for (place, part) in plan.sequential().iter().enumerate().take(panels.min().unwrap_or(usize::MAX)) {
            if !ordered.carries(place) && !self.body.loops[part.of].is_held {
                let rounds = (part.count / threads).ceil();
                best = best.min(whole * (rounds / part.count).min(1.0) + launches * LAUNCH);
            }
            launches *= part.count;
        }
        best
    }

    fn on_one_thread(&self, plan: &Plan, ordered: &Ordered) -> f64 {
        let iterations: f64 = plan.sequential().iter().map(|part| part.count).product();
        let core = iterations * self.iteration(plan, ordered) * self.edges(plan);
        let memory = traffic::cycles(self.body, plan, self.processor);
        let scattering = plan.vector().map_or(0.0, |it| SCATTER * self.body.loops[it.of].scattered);
        scattering
            + core.max(memory)
            + 0.5 * core.min(memory)
            + traffic::packing(self.body, plan)
            + self.peeled(plan)
    }

    /// The lanes that a compiler would give a loop, if no dependence were in its way.
    fn plain_width(&self, of: usize) -> Option<f64> {
        let body = self.body;
        let has_vectors =
            |it: &Operation| matches!(it.unit, Unit::Adder | Unit::Divider) || !it.varies.has(of);
        let is_plain = body.references.iter().all(|it| it.strides[of].abs() <= 1)
            && body.operations.iter().all(has_vectors);
        let width = AUTO_VECTOR_BYTES.min(self.processor.vector_bytes.into()) / body.width();
        (self.processor.has_compiler && body.suits_vectors && !body.is_conditional && is_plain)
            .then_some(width as f64)
    }

    /// The cycles for one iteration of the innermost sequential loop.
    fn iteration(&self, plan: &Plan, ordered: &Ordered) -> f64 {
        let Some(inner) = plan.sequential().last() else { return f64::INFINITY };
        let is_free = |width: &f64| plan.lanes().is_empty() && !ordered.is_serial && inner.count >= *width;
        let auto = self.plain_width(inner.of).filter(is_free);
        let vector = plan.vector().or(auto.map(|count| Part { count, ..*inner }));
        let mut demand = Demand::default();
        for (at, reference) in self.body.references.iter().enumerate() {
            self.access(plan, reference, plan.packed.contains(&at), vector, &mut demand);
        }
        for operation in
            self.body.operations.iter().filter(|it| it.only.is_none_or(|at| !plan.packed.contains(&at)))
        {
            let times = copies(plan, operation.varies) / repeats(plan, operation.varies);
            let lanes = vector.filter(|it| operation.varies.has(it.of)).map_or(1.0, |it| it.count);
            let divider = (lanes * self.body.width() as f64 / 4.0).max(4.0);
            match operation.unit {
                // A scalar that vectors use must be spread over their lanes.
                Unit::Adder if lanes == 1.0 && vector.is_some() => demand.arithmetic += 2.0 * times,
                Unit::Adder => demand.arithmetic += times,
                Unit::Divider => demand.slow += times * divider,
                Unit::Root => demand.slow += times * lanes * 6.0,
                Unit::Library => demand.slow += times * lanes * 25.0,
            }
        }
        let spilt = (demand.registers + 2.0 - f64::from(self.processor.registers)).max(0.0);
        demand.loads += spilt + (demand.pointers - POINTERS).max(0.0);
        demand.stores += spilt;

        let instructions = demand.loads + demand.stores + demand.arithmetic + 2.0;
        let chained = ordered.chained.map(|at| repeats(plan, self.body.references[at].varies));
        let overlap = (WINDOW / (instructions * chained.unwrap_or(0.0).max(inner.count))).max(1.0);
        let chain = (ordered.chain / overlap).max(ordered.path / (WINDOW / 2.0 / instructions).max(1.0));
        let bounds = [demand.arithmetic / 2.0, demand.loads / 2.0, demand.stores, demand.slow, chain];
        let cycles = bounds.into_iter().fold(instructions / 4.0, f64::max) + instructions / 20.0;
        match auto {
            Some(width) => cycles / width + (ENTRY[1] + cycles * width / 4.0) / inner.count,
            None => cycles + ENTRY[0] / inner.count,
        }
    }

    fn access(
        &self,
        plan: &Plan,
        reference: &Reference,
        is_packed: bool,
        vector: Option<Part>,
        demand: &mut Demand,
    ) {
        let (copies, repeats) = (copies(plan, reference.varies), repeats(plan, reference.varies));
        let is_scalar = reference.strides.iter().all(|stride| *stride == 0);
        if is_scalar
            && repeats == 1.0
            && plan.sequential().last().is_some_and(|it| it.of + 1 == self.body.loops.len())
        {
            // It lives and dies within one iteration.
            return;
        }
        let mut slots = 1.0;
        let along = vector.filter(|it| reference.varies.has(it.of));
        if let Some(vector) = along.filter(|_| !is_packed) {
            if reference.strides[vector.of].abs() > 1 {
                slots = vector.count;
                demand.arithmetic += 2.0 * vector.count * copies / repeats;
            } else {
                // A vector that is not aligned may lie in two lines of the cache.
                slots += vector.count * reference.bytes as f64 / 64.0;
            }
        }
        demand.loads += if reference.is_read { slots * copies / repeats } else { 0.0 };
        demand.stores += if reference.is_written { slots * copies / repeats } else { 0.0 };

        let last = plan.lanes().last().map(|it| it.of);
        let is_shared = plan.lanes().iter().any(|it| !reference.varies.has(it.of));
        if repeats > 1.0 || (is_shared && last.is_some_and(|of| reference.varies.has(of))) {
            demand.registers += copies;
        }
        if repeats == 1.0 && reference.spread.is_some() {
            let rows = plan.lanes().iter().filter(|it| !is_packed && reference.strides[it.of].abs() > 1);
            demand.pointers += rows.map(|it| it.count).product::<f64>();
        }
    }

    /// How much longer the body takes for the tiles that are not full.
    fn edges(&self, plan: &Plan) -> f64 {
        let factor = |(of, own): (usize, &Loop)| {
            let tile = plan.tile(of);
            let left = if own.is_counted { own.trips % tile } else { (tile - 1.0) / 2.0 };
            let slants = self.body.loops.iter().enumerate().filter(|(_, other)| other.leans_on.has(of));
            let diagonal: f64 = slants.map(|(other, _)| plan.tile(other).min(tile) - 1.0).sum();
            1.0 + (EDGE - 1.0) * ((left + diagonal) / own.trips).min(1.0)
        };
        let ramp = plan.lanes().first().zip(plan.sequential().last());
        let ramp = ramp.map_or(0.0, |(jam, inner)| plan.skew as f64 * jam.count * EDGE / inner.count);
        self.body.loops.iter().enumerate().map(factor).product::<f64>() + ramp
    }

    /// The cycles of what is peeled off a loop whose range differs within a tile, and so runs as it was written.
    fn peeled(&self, plan: &Plan) -> f64 {
        let share = |(of, own): (usize, &Loop)| {
            let place = plan.parts.iter().position(|part| part.of == of).unwrap_or(0);
            let inside = &plan.parts[place..];
            let crossed = |outer: usize| match own.ties[outer].is_some() {
                true => inside.iter().filter(|it| it.of == outer).map(|it| it.count).product(),
                _ if inside[0].step == 1 => plan.tile(outer),
                _ => 1.0,
            };
            let lengths =
                (0..of).filter(|outer| own.leans_on.has(*outer)).map(crossed).filter(|it| *it > 1.0);
            lengths.map(|length| (length + inside[0].step as f64) / 2.0 - 1.0).sum::<f64>() / own.trips
        };
        self.written * self.body.loops.iter().enumerate().map(share).sum::<f64>().min(1.0)
    }
}

/// How many unrolled copies there are of something that changes in these loops.
fn copies(plan: &Plan, varies: Loops) -> f64 {
    plan.lanes().iter().filter(|it| it.tag == Tag::Ilp && varies.has(it.of)).map(|it| it.count).product()
}

/// For how many iterations of the innermost sequential loops it stays the same.
fn repeats(plan: &Plan, varies: Loops) -> f64 {
    plan.sequential().iter().rev().take_while(|it| !varies.has(it.of)).map(|it| it.count).product()
}
