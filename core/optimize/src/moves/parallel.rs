//! Putting a loop on the hardware, and choosing its axis.

use std::cmp::Reverse;

use base::Name;
use check::Parallelism;
use ir::kernel::{Expr, Kernel, Statement, Tag};
use ir::rewrite::auto_axes::TYPICAL_SIZE;
use ir::rewrite::axis_range::local_range;
use ir::schedule::SUBGROUP;
use ir::step::{SplitIname, SplitReductionOutward, UseSubgroups};

use super::at_loop::{AtLoop, is_plain};
use super::{Move, Moves, or_else};

/// The side of a tile, or of a work-group that has several axes.
pub const TILE: i64 = 16;
/// The size of a work-group that has one axis.
const GROUP: i64 = 64;
/// The most work-items that every WebGPU device has in a group.
pub const LARGEST_GROUP: i64 = 256;

pub fn parallelise(at: &AtLoop) -> Moves {
    let is_reduction = at.is_reduction(at.untagged()?);
    let taken: Vec<Tag> =
        at.statements().flat_map(|it| at.kernel.all_inames(it)).map(|it| at.kernel.tag(&it)).collect();
    let rivals = rivals(at);
    let axis = |kinds: &[fn(u8) -> Tag]| {
        let is_free = |axis: &u8| *axis < 3 && kinds.iter().all(|kind| !taken.contains(&kind(*axis)));
        let competes =
            |tag: &Tag| is_plain(*tag) || (0..3).any(|axis| kinds.iter().any(|kind| kind(axis) == *tag));
        let faster = rivals.iter().filter(|rival| rival.is_faster && rival.tags.iter().any(competes));
        match at.knobs.axis {
            Some(axis) => Some(axis).filter(is_free),
            None => [faster.take(2).count() as u8, 0, 1, 2].into_iter().find(is_free),
        }
    };
    let is_alone = rivals.is_empty() && !taken.iter().any(|tag| matches!(tag, Tag::Local(_)));
    let size = at.knobs.size_or(if is_alone { GROUP } else { TILE });

    let mut moves = Vec::new();
    if items(at).is_some_and(|items| items <= at.knobs.size_or(LARGEST_GROUP)) {
        moves.extend(axis(&[Tag::Local]).map(|axis| at.tagging("over work-items", Tag::Local(axis))));
    } else {
        moves.extend(axis(&[Tag::Group, Tag::Local]).filter(|_| !is_reduction).map(|axis| {
            at.splitting(format!("in groups of {size}"), size, Tag::Group(axis), Tag::Local(axis))
        }));
        moves.extend(axis(&[Tag::Local]).map(|axis| {
            let how = if is_reduction { "as a tree" } else { "in turns" };
            at.splitting(format!("{how} of {size} work-items"), size, Tag::None, Tag::Local(axis))
        }));
    }
    if is_reduction && at.knobs.axis.is_none() && !taken.iter().any(|tag| matches!(tag, Tag::Local(_))) {
        moves.extend(by_shuffles(at));
    }
    // Work-groups cannot wait for each other, so they cannot share a reduction.
    let on_groups = axis(&[Tag::Group]).filter(|_| !is_reduction);
    moves.extend(on_groups.map(|axis| at.tagging("over work-groups", Tag::Group(axis))));
    let reason = at.knobs.axis.map(|axis| format!("Axis {axis} is in use."));
    or_else(moves, reason.unwrap_or("All three hardware axes are in use.".into()))
}

/// A tree for each subgroup, and one over their results.
fn by_shuffles(at: &AtLoop) -> Option<Move> {
    let (size, lanes) = (at.knobs.size_or(LARGEST_GROUP), i64::from(SUBGROUP));
    (size > lanes && size % lanes == 0).then_some(())?;
    let turns = at.strips(at.iname, size);
    let items = at.strips(turns.inner, lanes);
    let split = SplitIname { outer_tag: Tag::Local(1), inner_tag: Tag::Local(0), ..items.step };
    let mut steps = vec![turns.step.into(), split.into(), SplitReductionOutward::new(items.outer).into()];
    steps.extend((!at.kernel.uses_subgroups).then(|| UseSubgroups::new().into()));
    Some(Move { manner: format!("by shuffles among {size} work-items"), steps })
}

/// The work-items that the whole loop would take, if a constant bounds them within each work-group.
fn items(at: &AtLoop) -> Option<i64> {
    let (kernel, iname) = (at.kernel, at.iname);
    let on_groups = kernel.inames.iter().filter(|other| matches!(other.tag, Tag::Group(_)));
    let groups: Vec<Name> = on_groups.map(|other| other.name).collect();
    let range = kernel.range_of(std::slice::from_ref(&iname), &groups).ok()??;
    Some(local_range(kernel, &iname, &range, &groups).ok()?.1)
}

/// Another loop of the nest as it was written, which is on the hardware or could go there.
struct Rival {
    /// It takes shorter steps through the result. Neighbouring work-items should touch neighbouring elements,
    /// so it needs the lower axis.
    is_faster: bool,
    /// Those of its parts that carry no dependence.
    tags: Vec<Tag>,
}

/// The parts of one loop count as one, so they all get the same axis.
fn rivals(at: &AtLoop) -> Vec<Rival> {
    let (kernel, iname) = (at.kernel, at.iname);
    let own = at.statements().filter(|statement| statement.inames.contains(&iname));
    let has_result = |statement: &Statement| statement.targets().iter().any(|it| it.as_element().is_some());
    let Some(statement) = own.max_by_key(|it| (has_result(it), it.inames.len())) else { return Vec::new() };
    let summaries = at.version.form.dependences().map(|it| it.loops).unwrap_or_default();
    let can_spread = |iname: &Name| {
        let is_serial =
            summaries.iter().any(|it| it.iname == **iname && it.parallelism != Parallelism::Parallel);
        kernel.tag(iname).is_hardware() || (is_plain(kernel.tag(iname)) && !is_serial)
    };
    let parts = |value: &Expr| -> Vec<Name> {
        kernel.free_names(value).into_iter().filter(|name| statement.inames.contains(name)).collect()
    };
    let written: Vec<Vec<Name>> = statement.origin.point.iter().map(|(_, value)| parts(value)).collect();
    let rank = |index: usize| {
        let stride = written[index].iter().filter_map(|part| stride(kernel, statement, part)).min();
        (stride.unwrap_or(u64::MAX), Reverse(index))
    };
    let Some(own) = (0..written.len()).find(|&index| written[index].contains(&iname)) else {
        return Vec::new();
    };
    let rival = |index: usize| {
        let free = written[index].iter().filter(|part| !written[own].contains(part) && can_spread(part));
        Rival { is_faster: rank(index) < rank(own), tags: free.map(|part| kernel.tag(part)).collect() }
    };
    (0..written.len()).map(rival).filter(|rival| !rival.tags.is_empty()).collect()
}

/// The stride of the fastest axis of the statement's result that the iname indexes.
fn stride(kernel: &Kernel, statement: &Statement, iname: &Name) -> Option<u64> {
    let (array, indices) = statement.targets().iter().find_map(Expr::as_element)?;
    let axes = indices.iter().zip(kernel.variable(array)?.strides()?.strides);
    let indexed = axes.filter(|(index, _)| kernel.free_names(index).contains(iname));
    indexed.filter_map(|(_, stride)| Some(stride.eval(&|_| Some(TYPICAL_SIZE))?.unsigned_abs())).min()
}
