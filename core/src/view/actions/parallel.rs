//! Putting a loop on the hardware, and choosing its axis.

use std::cmp::Reverse;

use base::Name;
use check::Parallelism;
use ir::kernel::{Expr, Kernel, Statement, Tag};
use ir::rewrite::axis_range::local_range;

use super::Ways;
use super::loops::TILE;
use super::site::{Site, is_plain};

/// The size of a work-group that has one axis.
const GROUP: i64 = 64;
/// The most work-items that every WebGPU device has in a group.
pub const LARGEST_GROUP: i64 = 256;
/// What a size counts as when strides are compared.
const TYPICAL_SIZE: i64 = 1000;

pub fn parallelise(site: &Site) -> Ways {
    let is_reduction = site.is_reduction(site.untagged()?);
    let taken: Vec<Tag> =
        site.statements().flat_map(|it| site.kernel.all_inames(it)).map(|it| site.kernel.tag(&it)).collect();
    let rivals = rivals(site);
    let axis = |kinds: &[fn(u8) -> Tag]| {
        let is_free = |axis: &u8| *axis < 3 && kinds.iter().all(|kind| !taken.contains(&kind(*axis)));
        let competes =
            |tag: &Tag| is_plain(*tag) || (0..3).any(|axis| kinds.iter().any(|kind| kind(axis) == *tag));
        let faster = rivals.iter().filter(|rival| rival.is_faster && rival.tags.iter().any(competes));
        match site.choices.axis {
            Some(axis) => Some(axis).filter(is_free),
            None => [faster.take(2).count() as u8, 0, 1, 2].into_iter().find(is_free),
        }
    };
    let is_alone = rivals.is_empty() && !taken.iter().any(|tag| matches!(tag, Tag::Local(_)));
    let size = site.choices.size_or(if is_alone { GROUP } else { TILE });

    let mut ways = Vec::new();
    if items(site).is_some_and(|items| items <= site.choices.size_or(LARGEST_GROUP)) {
        ways.extend(axis(&[Tag::Local]).map(|axis| site.tagging("over work-items", &format!("l.{axis}"))));
    } else {
        ways.extend(axis(&[Tag::Group, Tag::Local]).filter(|_| !is_reduction).map(|axis| {
            let tags = format!(r#", outer_tag="g.{axis}", inner_tag="l.{axis}""#);
            site.splitting(format!("in groups of {size}"), size, &tags)
        }));
        ways.extend(axis(&[Tag::Local]).map(|axis| {
            let how = if is_reduction { "as a tree" } else { "in turns" };
            site.splitting(format!("{how} of {size} work-items"), size, &format!(r#", inner_tag="l.{axis}""#))
        }));
    }
    // Work-groups cannot wait for each other, so they cannot share a reduction.
    let on_groups = axis(&[Tag::Group]).filter(|_| !is_reduction);
    ways.extend(on_groups.map(|axis| site.tagging("over work-groups", &format!("g.{axis}"))));
    let reason = site.choices.axis.map(|axis| format!("Axis {axis} is in use."));
    super::or_else(ways, reason.unwrap_or("All three hardware axes are in use.".into()))
}

/// The work-items that the whole loop would take, if a constant bounds them within each work-group.
fn items(site: &Site) -> Option<i64> {
    let (kernel, iname) = (site.kernel, Name::new(site.iname));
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
fn rivals(site: &Site) -> Vec<Rival> {
    let (kernel, iname) = (site.kernel, Name::new(site.iname));
    let own = site.statements().filter(|statement| statement.inames.contains(&iname));
    let has_result = |statement: &Statement| statement.targets().iter().any(|it| it.as_element().is_some());
    let Some(statement) = own.max_by_key(|it| (has_result(it), it.inames.len())) else { return Vec::new() };
    let summaries = site.place.document.dependences(site.place.step).map(|it| it.loops).unwrap_or_default();
    let can_spread = |iname: &Name| {
        let is_serial =
            summaries.iter().any(|it| it.iname == **iname && it.parallelism != Parallelism::Parallel);
        kernel.tag(iname).is_hardware() || (is_plain(kernel.tag(iname)) && !is_serial)
    };
    let parts = |value: &Expr| -> Vec<Name> {
        kernel.free_names(value).into_iter().filter(|name| statement.inames.contains(name)).collect()
    };
    let written: Vec<Vec<Name>> = statement.origin.point.iter().map(|(_, value)| parts(value)).collect();
    let rank = |at: usize| {
        let stride = written[at].iter().filter_map(|part| stride(kernel, statement, part)).min();
        (stride.unwrap_or(u64::MAX), Reverse(at))
    };
    let Some(own) = (0..written.len()).find(|&at| written[at].contains(&iname)) else { return Vec::new() };
    let rival = |at: usize| {
        let free = written[at].iter().filter(|part| !written[own].contains(part) && can_spread(part));
        Rival { is_faster: rank(at) < rank(own), tags: free.map(|part| kernel.tag(part)).collect() }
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
