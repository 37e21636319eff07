//! Contractions: nests in which one load serves a row of results and another a column.

use base::Name;
use base::sorting::Sorting;
use ir::kernel::Tag;
use ir::step::SplitIname;

use super::grid::over_groups;
use super::launch::{Launch, iterations};
use super::stage::{Fetch, Layout, Operand, operands, overlap};
use super::tiles::{around, in_stretches, others};
use super::{BUSY_GROUPS, LOCAL_BYTES, hold_results, only_if, split_as};
use crate::draft::{Draft, Stop, Tried};
use crate::moves::length;
use crate::survey::{Level, Touch};

/// Neighbouring results of one work-item, whose operands are one wide load from local memory.
const LANES: i64 = 4;
/// Where a fetch turns its tile, a work-item copies so many neighbours. More would spread a warp's load over too many
/// lines, and fewer would crowd its store into too few banks.
const RUN: i64 = 2;
/// The most bytes of results in the registers of a work-item.
const RESULT_BYTES: i64 = 512;
/// The most iterations of the short loops inside the summed one, such as a convolution's.
const WINDOW: i64 = 64;
/// The results of a group, and its work-items, along `l.0` and `l.1`.
const SHAPES: [([i64; 2], [i64; 2]); 9] = [
    ([128, 128], [16, 8]),
    ([128, 64], [16, 8]),
    ([64, 64], [8, 8]),
    ([64, 64], [16, 16]),
    ([128, 32], [16, 8]),
    ([64, 32], [16, 8]),
    ([32, 32], [8, 8]),
    ([64, 16], [16, 4]),
    ([16, 64], [4, 16]),
];

pub struct Contraction<'a> {
    /// The loops of the results, for `l.0` and `l.1`.
    pub sides: [Level; 2],
    /// The summed loop that is cut into stretches, the loops around it, and the short ones inside it.
    pub summed: Level,
    pub outer: Vec<Level>,
    pub window: Vec<(Name, i64)>,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Clone, Copy)]
struct Shape {
    results: [i64; 2],
    items: [i64; 2],
    depth: i64,
}

pub fn tile(draft: &mut Draft, launch: &Launch) -> Tried {
    let product = Contraction::find(draft, launch).ok_or(Stop)?;
    let mut shapes = product.shapes(launch);
    shapes.truncate(4);
    only_if(!shapes.is_empty())?;
    let shape = shapes[draft.choose(shapes.len())];

    let (mut swept, mut outer) = (Vec::new(), launch.host.clone());
    for axis in [1, 0] {
        outer.push(in_registers(draft, product.sides[axis].iname, axis, shape, &mut swept)?);
    }
    let rest = others(launch, &product.sides.each_ref());
    over_groups(draft, launch, &rest, 2)?;
    hold_results(draft, launch)?;
    let mut outer = around(draft, outer, &[&rest[..], &product.outer].concat());
    let [stretch, within] = match shape.depth {
        1 => [product.summed.iname; 2],
        depth => in_stretches(draft, product.summed.iname, depth, 2)?,
    };
    outer.push(stretch);
    swept.extend((within != stretch).then_some(within));
    swept.extend(product.window.iter().map(|(iname, _)| iname));

    let (block, mut tiles) = (product.block(shape), Vec::new());
    let fetch = Fetch { block: &block, swept: &swept, outer: &outer, group: shape.items, run: 1 };
    let has_room = 2 * product.bytes(shape) * 5 / 4 <= LOCAL_BYTES;
    for operand in &product.operands {
        let axis = usize::from(!operand.first().varies_with(product.sides[0].iname));
        let why = format!("where each serves {} results", shape.results[1 - axis]);

        let along = product.sides[axis].iname;
        // The fetch of a tile that is turned stores down its columns.
        let is_turned = operand.first().stride(along).is_none_or(|stride| stride.abs() > LANES);
        let run = if is_turned { RUN } else { 1 };
        let tile = operand.fetch(draft, launch, &Fetch { run, ..fetch }, &why)?;
        let row: fn(i64) -> i64 =
            if is_turned && has_room { |length| length + LANES } else { |length| length };
        let reason =
            format!("Store `{tile}` along `{along}`, so that one wide load brings {LANES} of its elements.");
        operand.lay_out(draft, tile, &block, Layout { along, row }, reason)?;
        tiles.push(tile);
    }
    if product.summed.trips > shape.depth as f64 {
        overlap(draft, &tiles, stretch);
    }
    Ok(())
}

/// Splits a loop among groups, work-items and their registers. Gives the loop of groups, and adds the others to `parts`.
fn in_registers(
    draft: &mut Draft,
    iname: Name,
    axis: usize,
    shape: Shape,
    parts: &mut Vec<Name>,
) -> Tried<Name> {
    let (size, items) = (shape.results[axis], shape.items[axis]);
    let [group, mut rest] = ["outer", "inner"].map(|ending| draft.name(iname, ending));
    // A second copy of the code pays only where the arithmetic is near its peak.
    let (slabs, remark) = if shape.results == SHAPES[0].0 {
        ((0, 1), " Only the last tests for the edge.")
    } else {
        ((0, 0), "")
    };
    let step = SplitIname { outer_tag: Tag::Group(axis as u8), slabs, ..SplitIname::new(iname, size) };
    draft.take(step, format!("Each group computes {size} results along `{iname}`.{remark}"))?;
    if size > LANES * items {
        let (block, inner) = (draft.name(iname, "block"), draft.name(iname, "rest"));
        let reason = format!(
            "Each work-item keeps results from {} blocks of those in registers.",
            size / (LANES * items)
        );
        split_as(draft, rest, LANES * items, [(block, Tag::Ilp), (inner, Tag::None)], reason)?;
        parts.push(block);
        rest = inner;
    }
    let (item, lane) = (draft.name(iname, "item"), draft.name(iname, "lane"));
    let reason =
        format!("{items} work-items take {LANES} neighbouring results each, which share their loads.");
    split_as(draft, rest, LANES, [(item, Tag::Local(axis as u8)), (lane, Tag::Ilp)], reason)?;
    parts.extend([item, lane]);
    Ok(group)
}

impl<'a> Contraction<'a> {
    pub fn find(draft: &Draft, launch: &Launch<'a>) -> Option<Self> {
        let (mut outer, mut window) = (launch.serial.clone(), Vec::new());
        let stays = |level: &Level| launch.main.writes().all(|touch| !touch.varies_with(level.iname));
        while let [_, .., last] = outer[..]
            && let Some(length) = length(draft.kernel(), last.iname)
            && window.iter().map(|(_, length)| length).product::<i64>().saturating_mul(length) <= WINDOW
        {
            window.insert(0, (last.iname, length));
            outer.pop();
        }
        let summed =
            outer.pop().filter(|_| launch.serial.iter().all(stays) && iterations(&launch.serial) >= 8.0)?;
        let moves = |touch: &Touch| launch.serial[outer.len()..].iter().any(|it| touch.varies_with(it.iname));
        let serves = |touch: &Touch, own: &Level, other: &Level| {
            moves(touch) && touch.varies_with(own.iname) && !touch.varies_with(other.iname)
        };
        let is_pair = |[x, y]: &[Level; 2]| {
            launch.operands().any(|it| serves(it, x, y)) && launch.operands().any(|it| serves(it, y, x))
        };
        let long =
            || launch.parallel.iter().filter(|it| it.trips >= 8.0 && launch.least_share(it) <= 16).copied();
        let mut pairs: Vec<[Level; 2]> =
            long().flat_map(|x| long().map(move |y| [x, y])).filter(is_pair).collect();
        // Stores are the accesses that local memory does not put in order.
        let stride = |x: &Level| {
            let stores = launch.touches().filter(|touch| touch.is_write && touch.varies_with(x.iname));
            stores.filter_map(|touch| touch.stride(x.iname)).map(i64::unsigned_abs).min()
        };
        pairs.order_by_key(|[x, y]| (x.trips.min(y.trips) < 16.0, stride(x), -y.trips as i64));
        let sides @ [x, y] = *pairs.first()?;
        let operands = operands(launch, &|touch| serves(touch, &x, &y) || serves(touch, &y, &x));
        Some(Self { sides, summed, outer, window, operands })
    }

    fn block(&self, shape: Shape) -> Vec<(Name, i64)> {
        let sides = self.sides.iter().map(|level| level.iname).zip(shape.results);
        sides.chain([(self.summed.iname, shape.depth)]).chain(self.window.iter().copied()).collect()
    }

    fn bytes(&self, shape: Shape) -> i64 {
        self.operands.iter().map(|it| it.bytes(&self.block(shape))).fold(0, i64::saturating_add)
    }

    /// Those that fit, with two copies of each tile, the fastest first.
    fn shapes(&self, launch: &Launch) -> Vec<Shape> {
        let written =
            launch.tasks.iter().filter(|task| task.is_in(&self.summed)).flat_map(|task| task.writes());
        let result: i64 = written.map(|touch| touch.bytes.max(4)).sum();
        let deepest = |&(results, items): &([i64; 2], [i64; 2])| {
            let each = results[0] * results[1] / (items[0] * items[1]);
            let terms = self.window.iter().map(|(_, length)| length).product::<i64>() * each;
            let depths = [16, 8, 4, 2, 1]
                .into_iter()
                .filter(|&it| it == 1 || it as f64 <= self.summed.trips && it * terms <= 1024);
            let mut shapes = depths.map(|depth| Shape { results, items, depth });
            shapes
                .find(|shape| self.bytes(*shape) <= LOCAL_BYTES / 2)
                .filter(|_| each * result <= RESULT_BYTES)
        };
        let mut shapes: Vec<Shape> = SHAPES.iter().filter_map(deepest).collect();
        shapes.order_by(|a, b| self.cost(launch, a).total_cmp(&self.cost(launch, b)));
        shapes
    }

    /// The multiply-adds of all groups, with the idle ones, and with loads and barriers counted as so many more.
    fn cost(&self, launch: &Launch, shape: &Shape) -> f64 {
        let (results, items) = (shape.results.map(|it| it as f64), shape.items.map(|it| it as f64));
        let tiles = |axis: usize| (self.sides[axis].trips / results[axis]).ceil();
        let groups = tiles(0) * tiles(1) * launch.items() / iterations(&self.sides);
        let busy = BUSY_GROUPS * (128.0 / (items[0] * items[1])).max(1.0);
        let loads = |axis: usize| (1.5 * items[axis] + 8.0) / results[axis];
        let terms = self.window.iter().map(|(_, length)| length).product::<i64>() * shape.depth;
        groups.max(busy) * results[0] * results[1] * (1.0 + loads(0) + loads(1) + 1.0 / terms as f64)
    }
}
