//! Local memory for loads that neighbouring work-items make far apart, or all alike.

use base::Name;
use base::sets::Constraint;
use ir::kernel::Tag;
use ir::step::SplitIname;

use super::grid::{along_one, group_size, over_groups};
use super::launch::Launch;
use super::stage::{Block, Fetch, Layout, Operand, operands, overlap};
use super::{BUSY_ITEMS, GROUP, LOCAL_BYTES, WARP, hold_results, only_if, split};
use crate::draft::{Draft, Stop, Tried};
use crate::survey::{Level, Touch};

/// Whether work-items that are neighbours along a loop each need a sector of their own.
fn is_scattered(touch: &Touch, iname: Name) -> bool {
    let sector = crate::hardware::SECTOR as i64;
    touch.stride(iname).is_some_and(|stride| stride.saturating_abs().saturating_mul(touch.bytes) >= sector)
}

fn is_contiguous(touch: &Touch, iname: Name) -> bool {
    touch.stride(iname).is_some_and(|stride| stride.abs() == 1)
}

/// The bytes of these tiles, with room for a pad after each of `rows` rows.
fn room(operands: &[Operand], block: &Block, rows: i64) -> i64 {
    operands
        .iter()
        .map(|it| it.bytes(block).saturating_add(2 * rows * it.first().bytes))
        .fold(0, i64::saturating_add)
}

/// Pads a tile whose rows run along `iname`, and whose columns a warp reads.
fn pad(draft: &mut Draft, operand: &Operand, tile: Name, block: &Block, iname: Name) -> Tried {
    let reason = format!("With rows of an odd length, a column of `{tile}` lies in all the banks.");
    operand.lay_out(draft, tile, block, Layout { along: iname, row: |length| length | 1 }, reason)
}

/// For a nest that reads along one loop and writes along another.
pub fn transpose(draft: &mut Draft, launch: &Launch) -> Tried {
    let is_long = |level: &&Level| level.trips >= WARP as f64 && launch.least_share(level) <= WARP / 2;
    let written = |level: &&Level| launch.main.writes().all(|touch| is_contiguous(touch, level.iname));
    let x = launch
        .parallel
        .iter()
        .filter(is_long)
        .find(written)
        .filter(|_| launch.serial.is_empty())
        .ok_or(Stop)?;
    let turned = |y: &Level| operands(launch, &|it| is_scattered(it, x.iname) && is_contiguous(it, y.iname));
    let y = launch.parallel.iter().filter(is_long).max_by_key(|y| turned(y).len()).ok_or(Stop)?;
    let operands = turned(y);
    let mut blocks = vec![[2 * WARP, WARP], [WARP, 2 * WARP], [WARP, WARP], [WARP, WARP / 2]];
    blocks.retain(|&[width, height]| {
        room(&operands, &[(x.iname, width), (y.iname, height)], width) <= LOCAL_BYTES
    });
    only_if(!operands.is_empty() && !blocks.is_empty())?;
    let sizes = blocks[draft.choose(blocks.len())];

    let (group, mut swept, mut outer) = ([WARP, GROUP / WARP], Vec::new(), launch.host.clone());
    for (axis, iname) in [x.iname, y.iname].into_iter().enumerate() {
        let (size, items, tags) =
            (sizes[axis], group[axis], [Tag::Group(axis as u8), Tag::Local(axis as u8)]);
        let reason = format!("Each group takes {size} iterations of `{iname}`.");
        let [tile, inner] =
            split(draft, iname, size, [tags[0], if size == items { tags[1] } else { Tag::None }], reason)?;
        outer.push(tile);
        if size == items {
            swept.push(inner);
        } else {
            let reason = format!("{items} work-items share them, and each takes {} at once.", size / items);
            swept.extend(split(draft, inner, items, [Tag::Ilp, tags[1]], reason)?);
        }
    }
    let rest = others(launch, &[x, y]);
    over_groups(draft, launch, &rest, 2)?;
    let block = [(x.iname, sizes[0]), (y.iname, sizes[1])];
    let fetch = Fetch { block: &block, swept: &swept, outer: &around(draft, outer, &rest), group, run: 1 };
    for operand in &operands {
        let tile = operand.fetch(draft, launch, &fetch, "to read it by rows and use it by columns")?;
        pad(draft, operand, tile, &block, y.iname)?;
    }
    Ok(())
}

/// The launch's parallel loops, but for these.
pub fn others(launch: &Launch, taken: &[&Level]) -> Vec<Level> {
    launch.parallel.iter().filter(|level| taken.iter().all(|it| it.entry != level.entry)).copied().collect()
}

/// The loops `outer`, and those of `rest` that no split has replaced.
pub fn around(draft: &Draft, mut outer: Vec<Name>, rest: &[Level]) -> Vec<Name> {
    outer.extend(rest.iter().map(|level| level.iname).filter(|iname| draft.kernel().iname(iname).is_some()));
    outer
}

/// Cuts a work-item's loop into stretches that one tile serves. The last may be short, so it is peeled off,
/// and with two `copies` of the tile so is the one that fetches it.
pub fn in_stretches(draft: &mut Draft, iname: Name, depth: i64, copies: i64) -> Tried<[Name; 2]> {
    let parts = ["outer", "inner"].map(|ending| draft.name(iname, ending));
    let tail = copies as u32;
    let step =
        SplitIname { inner_tag: Tag::UnrollHint(None), slabs: (0, tail), ..SplitIname::new(iname, depth) };
    let reason = format!("Take `{iname}` {depth} at a time, in order. Only the end of the loop needs tests.");
    draft.take(step, reason).map(|()| parts)
}

/// For work-items that each run a long loop, along a row of their own or over data that all of them need.
pub fn along_rows(draft: &mut Draft, launch: &Launch) -> Tried {
    let x = *launch.by_traffic(&launch.parallel).first().ok_or(Stop)?;
    let (k, around_k) = launch.serial.split_last().filter(|(k, _)| k.trips >= 64.0).ok_or(Stop)?;
    let is_row = |touch: &Touch| is_scattered(touch, x.iname) && is_contiguous(touch, k.iname);
    let is_common = |touch: &Touch| !touch.varies_with(x.iname) && touch.varies_with(k.iname);
    let operands = operands(launch, &|touch| is_row(touch) || is_common(touch));
    let has_rows = operands.iter().any(|it| is_row(it.first()));
    let is_all =
        launch.innermost().flat_map(|task| &task.touches).all(|it| !it.varies_with(k.iname) || is_common(it));
    let leans = |it: &Constraint| it.aff.mentions(&x.iname) && it.aff.mentions(&k.iname);
    let is_even = !launch.main.domain.pieces().iter().flat_map(|piece| piece.constraints()).any(leans);
    only_if(!operands.is_empty() && (has_rows || is_all && is_even) && x.trips >= WARP as f64)?;

    // With few rows, most of a warp only helps to fetch, so that there are groups for all the GPU's cores.
    let width = if has_rows { WARP } else { group_size(launch.items()) };
    let rows = if has_rows && launch.items() <= BUSY_ITEMS / 8.0 { WARP / 4 } else { width };
    let options = [rows, if rows == WARP { WARP / 4 } else { WARP }];
    let pick = draft.choose(options.len() + 1);
    let rows = *options.get(pick).filter(|rows| launch.least_share(&x) <= **rows).ok_or(Stop)?;
    // Beside a recurrence through an array, a second copy of the tiles is too dear to prove.
    let only_sums = launch.innermost().flat_map(|task| task.writes()).all(|it| !it.varies_with(k.iname));
    let (width, copies) = (width.max(rows), if rows < WARP && only_sums { 2 } else { 1 });
    let fits =
        |depth: &i64| copies * room(&operands, &[(x.iname, rows), (k.iname, *depth)], rows) <= LOCAL_BYTES;
    let most = if has_rows { 64 * WARP / rows } else { width };
    let depth = [256, 192, 128, 64, 32]
        .into_iter()
        .filter(|it| *it <= most && *it as f64 <= k.trips)
        .find(fits)
        .ok_or(Stop)?;

    let [tile, item] = ["outer", "inner"].map(|ending| draft.name(x.iname, ending));
    along_one(draft, launch, &x, rows, 1)?;
    let rest = others(launch, &[&x]);
    over_groups(draft, launch, &rest, 1)?;
    _ = hold_results(draft, launch);
    let [stretch, within] = in_stretches(draft, k.iname, depth, copies)?;
    let outer = around(draft, [&launch.host[..], &[tile]].concat(), &[&rest[..], around_k].concat());
    let block = [(x.iname, rows), (k.iname, depth)];
    let fetch = Fetch {
        block: &block,
        swept: &[item, within],
        outer: &[&outer[..], &[stretch]].concat(),
        group: [width, 1],
        run: 1,
    };
    let mut tiles = Vec::new();
    for operand in &operands {
        let why = if is_row(operand.first()) {
            "so that a warp reads along one row"
        } else {
            "once for the whole group"
        };
        let tile = operand.fetch(draft, launch, &fetch, why)?;
        if is_row(operand.first()) {
            pad(draft, operand, tile, &block, k.iname)?;
        }
        tiles.push(tile);
    }
    if copies == 2 {
        overlap(draft, &tiles, stretch);
    }
    Ok(())
}
