//! Parallel loops as groups and work-items, with no local memory.

use base::Name;
use base::sorting::Sorting;
use ir::kernel::Tag;
use ir::step::{PrioritizeLoops, TagInames};

use super::launch::{Launch, iterations};
use super::{BUSY_GROUPS, BUSY_ITEMS, GROUP, MAX_GROUPS, WARP, hold_results, power_of_two, split};
use crate::draft::{Draft, Stop, Tried};
use crate::rewrite::listed;
use crate::survey::Level;

/// The most elements that one work-item takes at once, and the longest loop of its own that it may then have.
const EACH: i64 = 8;
const SHORT: f64 = 64.0;

pub fn spread(draft: &mut Draft, launch: &Launch) -> Tried {
    let loops = launch.by_traffic(&launch.parallel);
    let (across, others) = loops.split_first().ok_or(Stop)?;
    // A short loop stays within a work-item, where there are enough of those.
    let is_spare = |level: &Level| level.trips < EACH as f64 && launch.items() >= 64.0 * BUSY_ITEMS;
    let others = &Vec::from_iter(others.iter().filter(|level| !is_spare(level)).copied());
    let is_light = iterations(&launch.serial) <= SHORT
        && launch.serial.iter().all(|level| launch.last(level).is_some())
        && launch.touches().count() <= 64;
    let favourite = power_of_two(launch.items() / (4.0 * BUSY_ITEMS), 1, if is_light { EACH } else { 1 });
    let options = [favourite, if favourite > 1 { 1 } else { 4 }, if favourite == 2 { 4 } else { 2 }];
    let each = options[draft.choose(options.len())];
    let size = group_size(launch.items() / each as f64);
    let width = width(across, size);

    match others.iter().position(|level| level.trips >= EACH as f64) {
        None => along_one(draft, launch, across, width, each)
            .and_then(|()| over_groups(draft, launch, others, 1))?,
        Some(at) => {
            along_one(draft, launch, across, width, 1)?;
            let mut rest = others.to_vec();
            down(draft, launch, &rest.remove(at), size / width, each)?;
            over_groups(draft, launch, &rest, 2)?;
        }
    }
    _ = hold_results(draft, launch);
    Ok(())
}

/// The least that can be done, for a launch on which all else fails.
pub fn spread_outermost(draft: &mut Draft, launch: &Launch) -> Tried {
    let level = launch.parallel.first().ok_or(Stop)?;
    along_one(draft, launch, level, group_size(level.trips), 1)
}

/// Few work-items go in small groups, so that they reach all the GPU's cores.
pub fn group_size(items: f64) -> i64 {
    power_of_two(items / BUSY_GROUPS, WARP, GROUP)
}

/// The widest row of at most `most` work-items that leaves few of them idle.
fn width(level: &Level, most: i64) -> i64 {
    let mut widths = std::iter::successors(Some(most), |width| Some(width / 2).filter(|half| *half >= WARP));
    let fits = |width: &i64| (level.trips / *width as f64).ceil() * *width as f64 <= 1.15 * level.trips;
    widths.find(fits).unwrap_or_else(|| power_of_two(2.0 * level.trips - 1.0, 1, WARP))
}

/// Puts a loop on `g.0` and `l.0`, with `each` of its iterations for a work-item.
pub fn along_one(draft: &mut Draft, launch: &Launch, level: &Level, width: i64, each: i64) -> Tried {
    let (iname, [group, item]) = (level.iname, [Tag::Group(0), Tag::Local(0)]);
    let each = each.max((launch.least_share(level) + width - 1) / width);
    let side_by_side = format!("{width} work-items take neighbouring iterations of `{iname}`");
    if each == 1 {
        let reason = format!("Groups of {side_by_side}, which wastes the least of each load.");
        return split(draft, iname, width, [group, item], reason).map(drop);
    }
    let size = width * each;
    let reason = format!("Each group takes {size} iterations of `{iname}`.");
    let [_, inner] = split(draft, iname, size, [group, Tag::None], reason)?;
    let reason = format!("{side_by_side}, {each} times over, to have more loads in flight.");
    split(draft, inner, width, [lanes(each), item], reason).map(drop)
}

fn lanes(count: i64) -> Tag {
    if count <= 2 * EACH { Tag::Ilp } else { Tag::None }
}

/// Puts a loop on `g.1`, with `rows` of work-items in a group, each of which takes `each` iterations.
fn down(draft: &mut Draft, launch: &Launch, level: &Level, rows: i64, each: i64) -> Tried {
    let (iname, [group, item]) = (level.iname, [Tag::Group(1), Tag::Local(1)]);
    let rows = power_of_two(level.trips, 1, rows);
    let each =
        power_of_two(level.trips / rows as f64, 1, each).max((launch.least_share(level) + rows - 1) / rows);
    let several =
        format!("Each work-item takes {each} iterations of `{iname}`, to have more loads in flight.");
    let reason = format!("Each group takes {} iterations of `{iname}`.", rows * each);
    match (rows, each) {
        (1, 1) => on_axis(draft, launch, level, 1),
        (1, _) => split(draft, iname, each, [group, lanes(each)], several).map(drop),
        (_, 1) => split(draft, iname, rows, [group, item], reason).map(drop),
        _ => {
            let [_, inner] = split(draft, iname, rows * each, [group, Tag::None], reason)?;
            split(draft, inner, each, [item, lanes(each)], several).map(drop)
        }
    }
}

fn on_axis(draft: &mut Draft, launch: &Launch, level: &Level, axis: u8) -> Tried {
    let (iname, share) = (level.iname, launch.least_share(level));
    if share <= 1 {
        let reason = format!("The iterations of `{iname}` are independent, so each gets its own groups.");
        return draft.take(TagInames::new((iname, Tag::Group(axis))), reason);
    }
    let reason =
        format!("An axis has at most {MAX_GROUPS} groups, so each takes {share} iterations of `{iname}`.");
    split(draft, iname, share, [Tag::Group(axis), Tag::None], reason).map(drop)
}

/// Puts the longest of these loops on the group axes from `first` on. Each work-item runs the others.
pub fn over_groups(draft: &mut Draft, launch: &Launch, loops: &[Level], first: u8) -> Tried {
    let mut loops = loops.to_vec();
    loops.order_by(|a, b| b.trips.total_cmp(&a.trips));
    let mut left: Vec<Name> = Vec::new();
    for (level, axis) in loops.iter().zip(first..) {
        if axis > 2 {
            left.push(level.iname);
        } else {
            on_axis(draft, launch, level, axis)?;
        }
    }
    let Some(serial) = launch.serial.first() else { return Ok(()) };
    left.retain(|iname| launch.main.depth_of(*iname) > launch.main.depth_of(serial.iname));
    if left.is_empty() {
        return Ok(());
    }
    let reason = format!("No axis is left for {}, so it goes outside `{}`.", listed(&left), serial.iname);
    draft.take(PrioritizeLoops::new([&left[..], &[serial.iname]].concat()), reason)
}
