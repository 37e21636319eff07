//! One way to run a body: its loops cut into parts, in a new order.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ir::kernel::Tag;
use rustc_hash::FxHasher;

use super::body::{Body, Loops, Order};
use crate::survey::Link;

#[derive(Clone, PartialEq)]
pub struct Plan {
    /// Outermost first. Those with a tag come last, and make up the register tile.
    pub parts: Vec<Part>,
    /// The references that are copied into panels.
    pub packed: Vec<usize>,
    /// The innermost sequential loop is slanted by this multiple of the jammed one.
    pub skew: i64,
}

/// A loop, or one digit of it.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    /// The depth of that loop in the body.
    pub of: usize,
    /// How many of its iterations one iteration of this part covers.
    pub step: i64,
    pub count: f64,
    /// `ilp`, `vec` or none.
    pub tag: Tag,
}

/// What the dependences within a body make of a plan.
#[derive(Default)]
pub struct Ordered {
    /// The parts that may carry one, as a bit for each place.
    carriers: u64,
    /// The cycles of the longest chain from one iteration of the innermost sequential part to the next.
    pub chain: f64,
    /// The cycles of the longest chain through the lanes of one such iteration.
    pub path: f64,
    /// Those of its references whose loads are links of such a chain.
    pub chained: Option<usize>,
    /// Whether that part carries one that is no exact reduction.
    pub is_serial: bool,
    /// The first that the plan would break, with the part that does so.
    pub broken: Option<(Rc<Link>, Part)>,
}

/// A value that passes through memory arrives this much later.
const FORWARDING: f64 = 5.0;

impl Ordered {
    pub fn carries(&self, place: usize) -> bool {
        self.carriers >> place & 1 == 1
    }
}

impl Plan {
    pub fn as_written(body: &Body) -> Self {
        let whole =
            |(of, own): (usize, &super::body::Loop)| Part { of, step: 1, count: own.trips, tag: Tag::None };
        Self { parts: body.loops.iter().enumerate().map(whole).collect(), packed: Vec::new(), skew: 0 }
    }

    pub fn sequential(&self) -> &[Part] {
        &self.parts[..self.parts.iter().take_while(|part| part.tag == Tag::None).count()]
    }

    pub fn lanes(&self) -> &[Part] {
        &self.parts[self.sequential().len()..]
    }

    pub fn vector(&self) -> Option<Part> {
        self.parts.last().copied().filter(|part| part.tag == Tag::Vec)
    }

    /// How many iterations of a loop the register tile covers.
    pub fn tile(&self, of: usize) -> f64 {
        self.lanes().iter().filter(|part| part.of == of).map(|part| part.count).product()
    }

    /// The loops in the order of their outermost parts.
    pub fn loops(&self) -> Vec<usize> {
        let mut loops = Vec::new();
        for part in &self.parts {
            loops.extend((!loops.contains(&part.of)).then_some(part.of));
        }
        loops
    }

    /// The plan with a sequential part cut into blocks of `count`, whose loop goes at the place `to`.
    pub fn blocked(&self, place: usize, count: i64, to: usize) -> Self {
        let (mut plan, part) = (self.clone(), self.parts[place]);
        plan.parts[place].count = count as f64;
        plan.parts.insert(to, Part { step: part.step * count, count: part.count / count as f64, ..part });
        plan
    }

    /// How many parts lie outside the panel of a reference: all up to the innermost loop that reads it again.
    pub fn panel_depth(&self, varies: Loops) -> Option<usize> {
        let parts = self.sequential();
        let rereads = |part: &Part| !varies.has(part.of);
        let inner = parts.iter().rposition(|part| rereads(part) && part.count >= 4.0)?;
        Some(parts[..inner].iter().rposition(|part| !rereads(part))? + 1)
    }

    /// A digest that is the same for plans which take the same steps, but for their numbers.
    pub fn outline(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for run in self.parts.chunk_by(|a, b| a.of == b.of && a.tag != Tag::None) {
            (run[0].of, run[0].tag == Tag::None).hash(&mut hasher);
        }
        (&self.packed, self.vector().is_some(), self.skew).hash(&mut hasher);
        hasher.finish()
    }

    pub fn ordered(&self, body: &Body) -> Ordered {
        let mut found = Ordered::default();
        for order in &body.orders {
            if let Some(part) = self.follow(body, order, &mut found) {
                found.broken.get_or_insert_with(|| (order.link.clone(), part));
            }
        }
        found.broken = found.broken.take().or_else(|| self.broken_tie(body));
        found
    }

    /// A loop may pass one that it is tied to only within a tile, and only if its range can be peeled to clear the tile.
    fn broken_tie(&self, body: &Body) -> Option<(Rc<Link>, Part)> {
        self.parts.iter().enumerate().find_map(|(place, part)| {
            let (outside, inside) = self.parts.split_at(place);
            let breaks = |outer: usize| {
                let is_tiled = body.loops[outer].length.is_some() || outside.iter().any(|it| it.of == outer);
                let leans = body.loops[..=part.of].iter().any(|it| it.leans_on.has(outer));
                inside.iter().any(|it| it.of == outer) && !(is_tiled && leans)
            };
            let mut ties = body.loops[part.of].ties.iter().enumerate();
            ties.find_map(|(outer, tie)| Some((tie.as_ref().filter(|_| breaks(outer))?.clone(), *part)))
        })
    }

    /// Notes the parts that may carry a dependence, and gives the one that may break it.
    fn follow(&self, body: &Body, order: &Order, found: &mut Ordered) -> Option<Part> {
        let innermost = self.sequential().len().checked_sub(1);
        for (place, part) in self.parts.iter().enumerate() {
            let (mut min, mut max) = (order.distances[part.of].min, order.distances[part.of].max);
            if let Some(jam) = self.lanes().first().filter(|_| self.skew != 0 && Some(place) == innermost) {
                let rows = order.distances[jam.of];
                min = min.saturating_add(self.skew * rows.min.clamp(0, jam.count as i64));
                max = max.saturating_add(self.skew * rows.max.clamp(0, jam.count as i64));
            }
            if (min, max) == (0, 0) {
                continue;
            }
            if part.tag == Tag::Vec || (min < 0 && !order.link.may_swap) {
                return Some(*part);
            }
            found.carriers |= 1 << place;
            if Some(place) == innermost {
                found.is_serial |= !order.link.may_swap || order.latency.is_some_and(|it| it > 2.0);
                let is_held = order.sink.is_some_and(|it| !body.references[it].varies.has(part.of));
                let stays = is_held || self.lanes().is_empty();
                let cycles = order.latency.map_or(0.0, |it| it + if stays { 0.0 } else { FORWARDING });
                let chain = cycles * part.step as f64 / min.max(1) as f64;
                if chain > found.chain {
                    (found.chain, found.chained) = (chain, order.sink);
                }
            }
            if part.tag == Tag::Ilp {
                found.path = found.path.max(order.latency.unwrap_or(0.0) * part.count / min.max(1) as f64);
            }
            if min >= part.step {
                return None;
            }
        }
        None
    }
}
