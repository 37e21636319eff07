//! The plans that are worth weighing: first register tiles and orders of loops, then blocks for the caches.

use std::rc::Rc;

use base::sorting::Sorting;
use ir::kernel::{DependenceKind, Tag};

use super::body::{Body, Order};
use super::cost::Model;
use super::plan::{Part, Plan};
use super::traffic::panel_bytes;
use crate::survey::Link;

const JAMS: [i64; 5] = [2, 3, 4, 6, 8];
const SKEWS: [i64; 3] = [1, 2, 3];
/// The lengths of a block, in iterations of the loop as written.
const BLOCKS: [i64; 6] = [16, 64, 128, 256, 512, 2048];
/// Of plans with one outline, this many go on to be blocked, and this many outlines.
const KEPT: [usize; 2] = [2, 40];
/// What each part or panel must gain, so that the simpler of two like plans wins.
const PRICE: f64 = 0.015;

#[derive(Clone)]
pub struct Weighed {
    pub plan: Plan,
    pub cycles: f64,
    pub outline: u64,
    rank: f64,
}

#[derive(Default)]
pub struct Options {
    /// The best first.
    pub plans: Vec<Weighed>,
    /// The best of those that a dependence forbids: its cycles, that dependence and the part that would break it.
    pub forbidden: Option<(f64, Rc<Link>, Part)>,
}

pub fn options(model: &Model) -> Options {
    let (body, mut options) = (model.body, Options::default());
    for lanes in register_tiles(model) {
        for plan in orders(body, &lanes) {
            for plan in skews(body, &plan).chain(packings(body, &plan)) {
                options.weigh(model, plan);
            }
        }
    }
    options.plans.order_by(|a, b| a.rank.total_cmp(&b.rank));
    options.plans.truncate(KEPT[0] * KEPT[1]);
    for Weighed { plan, .. } in options.plans.clone() {
        blockings(body, &plan).into_iter().for_each(|plan| options.weigh(model, plan));
    }
    let room = f64::from(model.processor.caches[1]);
    let fits = |plan: &Plan| {
        plan.packed.iter().all(|at| panel_bytes(&body.references[*at], plan).is_some_and(|it| it <= room))
    };
    options.plans.retain(|it| fits(&it.plan));
    options.plans.order_by(|a, b| a.rank.total_cmp(&b.rank));
    options
}

impl Options {
    fn weigh(&mut self, model: &Model, plan: Plan) {
        let body = model.body;
        if !plan.loops().into_iter().take(body.fixed).eq(0..body.fixed) || !can_expand(body, &plan) {
            return;
        }
        let ordered = plan.ordered(body);
        if ordered.broken.is_some() && !plan.packed.is_empty() {
            return;
        }
        let cycles = model.cycles(&plan, &ordered);
        if let Some((link, part)) = ordered.broken {
            if self.forbidden.as_ref().is_none_or(|(best, ..)| cycles < *best) {
                self.forbidden = Some((cycles, link, part));
            }
            return;
        }
        let moved = plan.loops().into_iter().enumerate().filter(|(place, of)| place != of).count();
        let steps = plan.parts.len() - body.loops.len() + 2 * plan.packed.len() + moved;
        let new = Weighed {
            rank: cycles * (1.0 + PRICE * (steps as f64 + copies(&plan) / 8.0)),
            cycles,
            outline: plan.outline(),
            plan,
        };
        let alike: Vec<usize> =
            (0..self.plans.len()).filter(|at| self.plans[*at].outline == new.outline).collect();
        let worst = alike.iter().copied().max_by(|a, b| self.plans[*a].rank.total_cmp(&self.plans[*b].rank));
        match worst.filter(|_| alike.len() >= KEPT[0]) {
            Some(worst) if new.rank < self.plans[worst].rank => self.plans[worst] = new,
            Some(_) => {}
            None => self.plans.push(new),
        }
    }
}

fn copies(plan: &Plan) -> f64 {
    plan.lanes().iter().filter(|it| it.tag == Tag::Ilp).map(|it| it.count).product()
}

/// Whether each temporary needs copies along only one loop, or only for the lanes.
fn can_expand(body: &Body, plan: &Plan) -> bool {
    body.references.iter().filter(|it| !it.expanded.is_empty()).all(|reference| {
        let alive = plan.sequential().iter().skip_while(|part| reference.varies.has(part.of));
        let copied = alive.filter(|part| reference.expanded.has(part.of)).count();
        copied + usize::from(plan.lanes().iter().any(|part| reference.expanded.has(part.of))) < 2
    })
}

/// The lanes of each register tile: an unrolled loop, a vector loop, both or neither.
fn register_tiles(model: &Model) -> Vec<Vec<Part>> {
    let body = model.body;
    let lane = |of: usize, step: i64, count: i64, tag: Tag| Part { of, step, count: count as f64, tag };
    let fits = |of: usize, count: i64| match body.loops[of].length {
        // A short loop is taken whole, or in even parts.
        Some(length) if length <= 16 => length == count || (length > 8 && length % count == 0),
        _ => count as f64 <= body.loops[of].trips,
    };
    let open = (body.whole..body.loops.len()).filter(|of| !body.loops[*of].has_gaps);
    let mut jams: Vec<Part> = Vec::new();
    for of in open.clone() {
        let whole =
            body.loops[of].length.filter(|length| *length <= 8 && *length > 1 && !JAMS.contains(length));
        jams.extend(
            JAMS.into_iter().chain(whole).filter(|it| fits(of, *it)).map(|it| lane(of, 1, it, Tag::Ilp)),
        );
    }

    let mut rows: Vec<Vec<Part>> = Vec::new();
    let widest = (i64::from(model.processor.vector_bytes) / body.width()).min(16);
    for of in open.filter(|of| suits_a_vector(body, *of)) {
        let narrower = (body.loops[of].is_counted && body.loops[of].trips < 256.0).then_some(widest / 2);
        for width in [widest].into_iter().chain(narrower).filter(|width| *width > 1) {
            for count in [1].into_iter().chain(JAMS).chain([5]).filter(|count| fits(of, count * width)) {
                let several = (count > 1).then(|| lane(of, width, count, Tag::Ilp));
                rows.push(several.into_iter().chain([lane(of, 1, width, Tag::Vec)]).collect());
            }
        }
    }
    let mut tiles = vec![Vec::new()];
    for jam in &jams {
        let scalar =
            jams.iter().filter(|other| other.of > jam.of && other.count <= 4.0).map(std::slice::from_ref);
        let across = rows.iter().map(Vec::as_slice).filter(|row| row[0].of != jam.of).chain(scalar);
        tiles.extend(across.chain([&[][..]]).map(|row| [std::slice::from_ref(jam), row].concat()));
    }
    let size =
        |tile: &Vec<Part>| tile.iter().filter(|it| it.tag == Tag::Ilp).map(|it| it.count).product::<f64>();
    tiles.retain(|tile| size(tile) < f64::from(model.processor.registers));
    tiles.extend(rows);
    tiles
}

/// Whether neighbouring iterations of a loop store to neighbouring elements, and read some.
fn suits_a_vector(body: &Body, of: usize) -> bool {
    let stores_along =
        body.references.iter().filter(|it| it.is_written).all(|it| matches!(it.strides[of], 0 | 1));
    let moves = body
        .references
        .iter()
        .any(|it| it.strides[of] == 1 || (it.expanded.has(of) && !body.loops[of].is_held));
    body.suits_vectors && stores_along && moves
}

/// The tile under each choice of the innermost sequential loop, and of one loop that moves outward.
fn orders(body: &Body, lanes: &[Part]) -> Vec<Plan> {
    let mut written = Plan::as_written(body);
    written.parts.extend(lanes);
    let tiles: Vec<f64> = (0..body.loops.len()).map(|of| written.tile(of)).collect();
    let mut outer = written.sequential().to_vec();
    outer.retain(|part| tiles[part.of] == 1.0 || body.loops[part.of].length != Some(tiles[part.of] as i64));
    for part in &mut outer {
        (part.step, part.count) = (tiles[part.of] as i64, part.count / tiles[part.of]);
    }

    let (first, mut found) = (body.fixed.min(outer.len().saturating_sub(1)), Vec::new());
    let few = outer.len() - first <= 3;
    for inner in (first..outer.len()).rev() {
        if !may_stream(body, lanes, outer[inner].of) {
            continue;
        }
        let mut order = outer.clone();
        order[inner..].rotate_left(1);
        let leads = |at: &usize| few || lanes.last().is_some_and(|it| it.of == order[*at].of);
        let moves = (first..order.len() - 1).filter(leads).flat_map(|at| (first..at).map(move |to| (to, at)));
        for (to, at) in [(0, 0)].into_iter().chain(moves) {
            let mut parts = [&order, lanes].concat();
            parts[to..=at].rotate_right(1);
            found.push(Plan { parts, packed: Vec::new(), skew: 0 });
        }
    }
    found
}

/// Copies of an update that are jammed along its own sum form a chain. That pays only where one vector at a time
/// streams past them, so that the chains of many are under way together.
fn may_stream(body: &Body, lanes: &[Part], inner: usize) -> bool {
    let is_summed = |part: &Part| body.references.iter().all(|it| !it.is_written || !it.varies.has(part.of));
    match lanes {
        [jam, vector] if is_summed(jam) => vector.tag == Tag::Vec && vector.of == inner,
        _ => !lanes.iter().any(|it| it.tag == Tag::Ilp && is_summed(it)),
    }
}

/// The plan with its rows slanted, where they depend on one another.
fn skews<'a>(body: &Body, plan: &'a Plan) -> impl Iterator<Item = Plan> + use<'a> {
    let suits = match (plan.lanes(), plan.sequential().last()) {
        ([jam], Some(inner)) if jam.tag == Tag::Ilp && jam.of < inner.of => {
            let flows = |of: usize| {
                let is_carried =
                    move |it: &&Order| it.link.carrier == Some(body.loops[of].iname) && it.latency.is_some();
                body.orders.iter().filter(is_carried).map(|it| it.link.variable)
            };
            flows(jam.of).any(|variable| flows(inner.of).any(|other| other == variable))
        }
        _ => false,
    };
    SKEWS.into_iter().filter(move |_| suits).map(|skew| Plan { skew, ..plan.clone() })
}

/// The plan with no panels, with those of the operands that are vectors, and with those of all operands.
fn packings(body: &Body, plan: &Plan) -> Vec<Plan> {
    let mut found = vec![plan.clone()];
    let (Some(vector), Some(inner)) = (plan.vector(), plan.sequential().last()) else { return found };
    let is_operand = |at: &usize| {
        let it = &body.references[*at];
        let is_alone = it.spread.as_ref().is_some_and(|spread| spread.iter().all(|(_, length)| *length == 1));
        !it.is_written
            && is_alone
            && it.expanded.is_empty()
            && it.varies.has(inner.of)
            && inner.of != vector.of
    };
    let operands: Vec<usize> = (0..body.references.len()).filter(is_operand).collect();
    let vectors: Vec<usize> =
        operands.iter().copied().filter(|at| body.references[*at].varies.has(vector.of)).collect();
    for mut packed in [vectors, operands] {
        packed.retain(|at| !goes_stale(body, plan, *at));
        packed.retain(|at| plan.sequential().iter().any(|it| !body.references[*at].varies.has(it.of)));
        if found.iter().all(|it| it.packed != packed) {
            found.push(Plan { packed, ..plan.clone() });
        }
    }
    found
}

/// Whether the body would write an element of a panel before reading it. The loops outside the panel cannot prevent
/// that unless one of them moves between the write and the read.
fn goes_stale(body: &Body, plan: &Plan, at: usize) -> bool {
    let depth = plan.panel_depth(body.references[at].varies).unwrap_or(0);
    let mut flows =
        body.orders.iter().filter(|it| it.sink == Some(at) && it.link.kind == DependenceKind::Flow);
    flows.any(|order| plan.parts[..depth].iter().all(|part| order.distances[part.of].min <= 0))
}

/// The plan with its innermost sequential loop cut into blocks, or the one around that, or both.
fn blockings(body: &Body, plan: &Plan) -> Vec<Plan> {
    let cuts = |plan: &Plan, back: usize, places: &dyn Fn(usize) -> Vec<usize>| -> Vec<Plan> {
        let Some(place) = plan.sequential().len().checked_sub(back) else { return Vec::new() };
        let part = plan.parts[place];
        let counts = BLOCKS
            .into_iter()
            .map(|it| it / part.step)
            .filter(|it| *it > 1 && 2.0 * (*it as f64) <= part.count);
        let is_peeled = back == 1 && plan.lanes().iter().any(|it| body.loops[part.of].leans_on.has(it.of));
        let is_free = part.of >= body.fixed && plan.skew == 0 && !is_peeled;
        let each = |count| places(place).into_iter().map(move |to| plan.blocked(place, count, to));
        counts.filter(|_| is_free).flat_map(each).collect()
    };
    let outward = |place: usize| (body.fixed.max(place.saturating_sub(3))..place).collect();
    let mut found = cuts(plan, 1, &outward);
    for plan in [plan.clone()].iter().chain(&found.clone()) {
        found.extend(cuts(plan, 2, &outward));
    }
    found
}
