//! The goals about the shape of loops. They find a loop by the iterations that it runs, whatever it is called.

use base::quoted;
use base::sorting::Sorting;
use ir::kernel::Tag;
use ir::schedule::Node;
use optimize::nest::{Nest, NestLevel, iterations};

use super::Shortfall;
use crate::lesson::goal::{End, as_part, crossed};

/// The depths of the loops that move the loop `written` of the statement as it was made.
fn moving(nest: &Nest, written: &str) -> Vec<usize> {
    let moves = |at: &usize| nest.direction(&nest.loops[*at]).iter().any(|name| *name == written);
    (0..nest.loops.len()).filter(moves).collect()
}

/// The loops that `written` has become, from the longest steps to the shortest. A loop by which it is only
/// skewed is not among them.
fn parts(nest: &Nest, written: &str) -> Vec<usize> {
    let all = moving(nest, written);
    let others = nest.statement.origin.point.iter().map(|(name, _)| moving(nest, name));
    let skews = others.filter(|other| other.len() < all.len() && other.iter().all(|at| all.contains(at)));
    let skews: Vec<usize> = skews.flatten().collect();
    let mut own: Vec<usize> = all.into_iter().filter(|at| !skews.contains(at)).collect();
    own.order_by_key(|&at| std::cmp::Reverse(nest.pace(written, &nest.loops[at])));
    own
}

/// The least and the greatest depth that a goal's word stands for: a loop as written, or a part of one.
fn depths(nest: &Nest, name: &str) -> Option<(usize, usize)> {
    if let Some(&last) = moving(nest, name).last() {
        return Some((parts(nest, name).into_iter().min()?, last));
    }
    let (written, end) = as_part(name)?;
    let parts = parts(nest, written);
    let (&outer, inner) = parts.split_first()?;
    let inner = (*inner.iter().min()?, *inner.iter().max()?);
    Some(if end == End::Outermost { (outer, outer) } else { inner })
}

pub fn order(nest: &Nest, wanted: &[&str]) -> Shortfall {
    let named = |name: &&str| nest.loops.iter().position(|level| level.iname == **name).map(|at| (at, at));
    // A goal may also name a loop that the answer has to make, such as a skewed one.
    let as_written: Option<Vec<_>> = wanted.iter().map(|name| depths(nest, name)).collect();
    let found =
        as_written.or_else(|| wanted.iter().map(|it| named(it).or_else(|| depths(nest, it))).collect());
    let is_met = found.is_some_and(|found| found.windows(2).all(|pair| pair[0].1 < pair[1].0));
    // A reader needs no remark on a loop whose name shows which way it runs.
    let told = |level: &NestLevel| match nest.direction(level) {
        along if along.iter().all(|name| level.iname.starts_with(name.as_str())) => {
            format!("`{}`", level.iname)
        }
        along => format!("`{}` (along {})", level.iname, quoted(along)),
    };
    let loops: Vec<String> = nest.loops.iter().map(told).collect();
    (!is_met).then(|| format!("From the outside in, they are {}.", loops.join(", ")))
}

pub fn nests(body: &[Node], wanted: i64) -> Shortfall {
    match count_nests(body) {
        count if count == wanted => None,
        1 => Some("There is only one.".into()),
        count => Some(format!("There are {count}.")),
    }
}

/// A launch with hardware axes is one nest, and one without has a nest for each of its outermost loops.
fn count_nests(nodes: &[Node]) -> i64 {
    let count = |node: &Node| match node {
        Node::Launch(launch) if launch.groups.is_empty() && launch.local.is_empty() => {
            count_nests(&launch.body)
        }
        Node::Launch(_) | Node::Loop(_) => 1,
        Node::Statement(_) | Node::Barrier { .. } => 0,
    };
    nodes.iter().map(count).sum()
}

pub fn tag(nest: &Nest, tag: Tag, length: Option<i64>) -> Shortfall {
    let Some(first) = nest.tagged(tag) else { return Some("No loop has that tag yet.".into()) };
    let fits = |level: &NestLevel| level.tag == tag && (length.is_none() || level.length == length);
    (!nest.loops.iter().any(fits)).then(|| format!("{}.", told_length(first)))
}

pub fn tile(nest: &Nest, sides: &[i64]) -> Shortfall {
    let inner = &nest.loops[nest.loops.len().saturating_sub(sides.len())..];
    if inner.len() < sides.len() {
        return Some("There are too few loops.".into());
    }
    if let Some((level, _)) = inner.iter().zip(sides).find(|(level, side)| level.length != Some(**side)) {
        let inames = quoted(inner.iter().map(|level| &level.iname));
        return Some(format!("They are {inames}, and {}.", told_length(level)));
    }
    inner.iter().enumerate().find_map(|(at, level)| {
        let twin = inner[..at].iter().find(|other| nest.direction(other) == nest.direction(level))?;
        Some(format!("`{}` and `{}` run in the same direction.", twin.iname, level.iname))
    })
}

/// The innermost loops, however many and in whatever order, must visit a whole box of neighbouring iterations.
pub fn tile_along(nest: &Nest, sides: &[(&str, i64)]) -> Shortfall {
    let mut within = Vec::new();
    for &(written, side) in sides {
        let mut covered = 1;
        for at in parts(nest, written).into_iter().rev() {
            let level = &nest.loops[at];
            let is_next = covered < side && nest.pace(written, level) == covered.unsigned_abs();
            let Some(length) = level.length.filter(|_| is_next) else { break };
            covered = covered.saturating_mul(length);
            within.push(at);
        }
        match covered {
            _ if covered == side => {}
            1 => return Some(format!("No short loop runs through neighbouring values of `{written}`.")),
            _ => return Some(format!("It has {covered} along `{written}`.")),
        }
    }
    let first = within.iter().copied().min()?;
    let stranger = (first..nest.loops.len()).find(|at| !within.contains(at))?;
    let (stranger, first) = (&nest.loops[stranger].iname, &nest.loops[first].iname);
    Some(format!("`{stranger}` leads out of the tile, and it is inside `{first}`."))
}

pub fn unrolled(nest: &Nest, wanted: i64) -> Shortfall {
    let written_out = nest.loops.iter().rev().take_while(|level| matches!(level.tag, Tag::Unroll | Tag::Ilp));
    match iterations(written_out.clone()) {
        Some(times) if times == wanted => None,
        Some(1) => Some("The innermost loop is not unrolled.".into()),
        Some(times) => Some(format!("It is written out {times} times.")),
        None => written_out.clone().find(|it| it.length.is_none()).map(|it| format!("{}.", told_length(it))),
    }
}

/// One number is the size of a group of any shape. The statement must keep all of the group busy.
pub fn group(nest: &Nest, wanted: &[i64]) -> Shortfall {
    let mut shape: Vec<i64> = nest.group().iter().map(|&size| i64::from(size)).collect();
    let size: i64 = shape.iter().product();
    if size == 1 {
        return Some("It has only one.".into());
    }
    shape.resize(shape.len().max(wanted.len()), 1);
    if shape != wanted && wanted != [size] {
        return Some(format!("It has {}, counting from `l.0`.", crossed(&shape)));
    }
    let busy = iterations(nest.loops.iter().filter(|level| matches!(level.tag, Tag::Local(_))))?;
    (busy < size).then(|| format!("Only {busy} of them have work of their own."))
}

pub fn per_group(nest: &Nest, written: &str, wanted: Option<i64>) -> Shortfall {
    let levels = parts(nest, written).into_iter().map(|at| &nest.loops[at]);
    let (across, within): (Vec<&NestLevel>, _) = levels.partition(|level| matches!(level.tag, Tag::Group(_)));
    if across.is_empty() {
        return Some(format!("One work-group takes all of `{written}`."));
    }
    match (iterations(within), iterations(across)) {
        (None, Some(groups)) => Some(format!("Only {groups} work-groups share `{written}`, at any size.")),
        (None, None) => Some(format!("A work-group's share of `{written}` grows with the problem.")),
        (Some(share), _) if wanted.is_some_and(|wanted| wanted != share) => {
            Some(format!("A work-group takes {share} of `{written}`."))
        }
        (Some(_), _) => None,
    }
}

pub fn any_per_group(nest: &Nest) -> Shortfall {
    let on_groups = nest.loops.iter().filter(|level| matches!(level.tag, Tag::Group(_)));
    let faults =
        on_groups.flat_map(|level| nest.direction(level)).map(|written| per_group(nest, written, None));
    // No fault is the least.
    faults.min().unwrap_or_else(|| Some("There is only one work-group.".into()))
}

pub fn barriers(body: &[Node], most: i64) -> Shortfall {
    fn within(node: &Node) -> i64 {
        i64::from(matches!(node, Node::Barrier { .. })) + node.body().iter().map(within).sum::<i64>()
    }
    fn in_a_loop(nodes: &[Node]) -> i64 {
        let count =
            |node: &Node| if matches!(node, Node::Loop(_)) { within(node) } else { in_a_loop(node.body()) };
        nodes.iter().map(count).max().unwrap_or(0)
    }
    match in_a_loop(body) {
        0 => Some("No loop holds a barrier yet.".into()),
        count if count > most => Some(format!("It waits at {count}.")),
        _ => None,
    }
}

fn told_length(NestLevel { iname, length, .. }: &NestLevel) -> String {
    match length {
        Some(length) => format!("`{iname}` has {length} iterations"),
        None => format!("`{iname}` grows with the size of the problem"),
    }
}
