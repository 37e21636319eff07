//! The transformations of a loop.

use base::Name;
use ir::kernel::{Expr, ExprKind, Statement, Tag};

use super::parallel::parallelise;
use super::site::{Site, descendants, iname_of, is_plain, length};
use super::{Action, Way, Ways, or_else};
use crate::view::{NodeKind, TreeNode};

pub const TILE: i64 = 16;
const LANES: i64 = 4;
/// The longest loop that is unrolled whole.
const SHORT: i64 = 32;

pub fn actions<'a>() -> Vec<Action<Site<'a>>> {
    let action = |name, ways: fn(&Site<'a>) -> Ways, purpose| Action { name, purpose, ways };
    vec![
        action("Strip-mine", strip_mine, "Cuts a loop into strips. The order of its iterations stays."),
        action(
            "Tile",
            tile,
            "Runs a nest block by block, so that data is used again while it is in the cache.",
        ),
        action("Interchange", interchange, "Swaps two loops, most often to walk along the rows of an array."),
        action("Skew", skew, "Slants one loop by another, so that interchange or tiling may become legal."),
        action("Shift", shift, "Renumbers the iterations, to line them up with those of a loop to be fused."),
        action("Reverse", reverse, "Runs the iterations from the last to the first."),
        action("Fuse", fuse, "Makes one loop of two, so that a value is used soon after it is made."),
        action(
            "Distribute",
            distribute,
            "Makes two loops of one, each of which can be transformed by itself.",
        ),
        action("Collapse", collapse, "Makes one loop of a nest, which can then be shared out evenly."),
        action("Peel", peel, "Takes an iteration out of the loop, which can free the rest of their guards."),
        action("Unroll", unroll, "Repeats the body, so that there is less counting and branching."),
        action(
            "Unroll and jam",
            jam,
            "Unrolls an outer loop and fuses the copies inside, which then share loads.",
        ),
        action("Vectorise", vectorise, "Runs iterations at the same time, as the lanes of a vector."),
        action("Parallelise", parallelise, "Runs iterations at the same time, on the work-items of a GPU."),
        action(
            "Scan",
            scan,
            "Carries a growing sum on from one iteration to the next, and does not start it anew.",
        ),
    ]
}

fn strip_mine(site: &Site) -> Ways {
    let size = site.choices.size_or(TILE);
    site.untagged().map(|_| vec![site.splitting(format!("by {size}"), size, "")])
}

fn tile(site: &Site) -> Ways {
    let size = site.choices.size_or(TILE);
    let way = |inames: &[&str]| {
        let splits: Vec<_> = inames.iter().map(|iname| site.split(iname, size, "")).collect();
        let order =
            splits.iter().map(|it| it.outer.as_str()).chain(splits.iter().map(|it| it.inner.as_str()));
        let order = ("prioritize_loops", format!(r#""{}""#, order.collect::<Vec<_>>().join(", ")));
        let calls = splits.into_iter().map(|split| split.call).chain([order]).collect();
        Way { manner: format!("`{}` by {size}", inames.join(", ")), calls }
    };
    let (pairs, band) = (site.pairs(is_plain)?, site.band());
    Ok([&pairs[0][..]].into_iter().chain(band.get(..3)).map(way).collect())
}

fn interchange(site: &Site) -> Ways {
    let way = |pair @ [outer, inner]: [_; 2]| {
        Way::new(format!("with `{}`", site.other(pair)), "prioritize_loops", format!(r#""{inner}, {outer}""#))
    };
    // Hardware axes are always outermost, and a vector's lanes innermost.
    Ok(site.pairs(|tag| !tag.is_hardware() && tag != Tag::Vec)?.into_iter().map(way).collect())
}

/// Skewing the inner loop keeps the order. Skewing the outer one changes it, and so can mend an interchange.
fn skew(site: &Site) -> Ways {
    let times = site.choices.size.map_or(String::new(), |size| format!("{size}*"));
    let way = |[by, skewed]: [&str; 2]| {
        site.remap(
            format!("`{skewed}` by `{times}{by}`"),
            skewed,
            "skewed",
            &format!("{skewed} + {times}{by}"),
        )
    };
    let both = site.pairs(is_plain)?.into_iter().flat_map(|[outer, inner]| [[outer, inner], [inner, outer]]);
    let in_scope = both.filter(|[by, skewed]| !site.is_reduction(by) || site.is_reduction(skewed));
    or_else(in_scope.map(way).collect(), format!("No loop around `{}` can slant it.", site.iname))
}

fn shift(site: &Site) -> Ways {
    let (iname, by) = (site.untagged()?, site.choices.size_or(1));
    Ok(vec![site.remap(format!("by {by}"), iname, "shifted", &format!("{iname} + {by}"))])
}

fn reverse(site: &Site) -> Ways {
    let iname = site.untagged()?;
    Ok(vec![site.remap(String::new(), iname, "reversed", &format!("-{iname}"))])
}

fn fuse(site: &Site) -> Ways {
    let way = |pair: &[&TreeNode]| {
        let (first, second) = (iname_of(pair[0])?, iname_of(pair[1])?);
        let keeps_second = site.place.is_needed_later(second) && !site.place.is_needed_later(first);
        let (old, new) = if keeps_second { (first, second) } else { (second, first) };
        let manner = format!("with `{}`", if first == site.iname { second } else { first });
        (old != new)
            .then(|| Way::new(manner, "rename_iname", format!(r#""{old}", "{new}", existing_ok=True"#)))
    };
    let loops: Vec<&TreeNode> = site.row.iter().filter(|node| iname_of(node).is_some()).collect();
    let pairs = loops.windows(2).filter(|pair| pair.iter().any(|node| std::ptr::eq(*node, site.node)));
    or_else(pairs.filter_map(way).collect(), format!("No other loop stands beside `{}`.", site.iname))
}

fn distribute(site: &Site) -> Ways {
    let iname = site.iname;
    let written = |node: &TreeNode| {
        let NodeKind::Statement { id, .. } = &node.kind else { return None };
        site.kernel
            .statement(&base::Name::new(id))
            .filter(|statement| statement.inames.contains(&Name::new(iname)))
    };
    let whole = site.node.children.iter().filter(|child| !matches!(child.kind, NodeKind::Peeled { .. }));
    let parts = whole.map(|child| descendants(child).into_iter().filter_map(written));
    let parts: Vec<Vec<_>> = parts.map(Vec::from_iter).filter(|part| !part.is_empty()).collect();
    let way = |cut: usize| {
        let ids: Vec<String> =
            parts[cut..].iter().flatten().map(|moved| format!("id:{}", moved.id)).collect();
        let first = parts[cut][0];
        let shown = first.targets().first().map_or(first.id.to_string(), |target| format!("{target} = …"));
        let arguments = format!(r#""{iname}", within="{}""#, ids.join(" or "));
        Way::new(format!("before `{shown}`"), "duplicate_inames", arguments)
    };
    or_else((1..parts.len()).map(way).collect(), format!("The body of `{iname}` has only one part."))
}

fn collapse(site: &Site) -> Ways {
    let way = |pair @ [outer, inner]: [_; 2]| {
        let new = site.kernel.fresh_name(&format!("{outer}_flat"));
        let arguments = format!(r#""{outer}, {inner}", "{new}""#);
        site.keeping(&pair, &new, Way::new(format!("with `{}`", site.other(pair)), "join_inames", arguments))
    };
    let suits = |[outer, inner]: &[&str; 2]| {
        site.is_reduction(outer) == site.is_reduction(inner) && length(site.kernel, inner).is_some()
    };
    let ways = site.pairs(is_plain)?.into_iter().filter(suits).map(way).collect();
    or_else(
        ways,
        "The inner loop must have a constant length, and both or neither must be a reduction's.".into(),
    )
}

/// Only a split takes `slabs`. A strip of one that is unrolled leaves no loop, and the loop keeps its name.
fn peel(site: &Site) -> Ways {
    let iname = site.untagged()?;
    let (before, after) = site.kernel.iname(&base::Name::new(iname)).map_or((0, 0), |iname| iname.slabs);
    let once = site.kernel.fresh_name(&format!("{iname}_once"));
    let way = |(end, slabs): (&str, (u32, u32))| {
        let names = format!(r#"outer_iname="{iname}", inner_iname="{once}""#);
        let arguments = format!(r#""{iname}", 1, {names}, inner_tag="unr", slabs={slabs:?}"#);
        Way::new(format!("the {end} iteration"), "split_iname", arguments)
    };
    Ok([("first", (before.saturating_add(1), after)), ("last", (before, after.saturating_add(1)))]
        .map(way)
        .into())
}

fn unroll(site: &Site) -> Ways {
    let interleaved = (!site.holds_a_loop()).then_some(("ilp", ", interleaved"));
    let tags = [("unr", "")].into_iter().chain(interleaved).chain([("unr_hint", ", as a hint")]);
    in_lanes(site, tags, |length| length <= SHORT)
}

fn jam(site: &Site) -> Ways {
    if !site.holds_a_loop() {
        return Err(format!("There is no loop inside `{}` to jam.", site.iname));
    }
    in_lanes(site, [("ilp", ""), ("ilp.seq", ", kept as a loop")], |length| length <= 2 * LANES)
}

fn vectorise(site: &Site) -> Ways {
    in_lanes(site, [("vec", "")], |length| matches!(length, 2 | 4 | 8 | 16))
}

/// For each tag with its remark, a way that tags strips of the loop, or all of it if the chosen size covers it.
/// With no size chosen, all of it is tagged if its length `fits`.
fn in_lanes<'t>(
    site: &Site,
    tags: impl IntoIterator<Item = (&'t str, &'t str)>,
    fits: fn(i64) -> bool,
) -> Ways {
    site.untagged()?;
    let size = site.choices.size_or(LANES);
    let is_whole = |length: &i64| if site.choices.size.is_some() { *length <= size } else { fits(*length) };
    let whole = length(site.kernel, site.iname).filter(is_whole);
    let way = |(tag, remark)| match whole {
        Some(length) => site.tagging(format!("all {length} iterations{remark}"), tag),
        None => site.splitting(format!("by {size}{remark}"), size, &format!(r#", inner_tag="{tag}""#)),
    };
    Ok(tags.into_iter().map(way).collect())
}

/// A scan needs a loop that moves one end of the reduction, and on which its terms do not depend.
fn scan(site: &Site) -> Ways {
    let way = |statement: &Statement| {
        let grows_with = |outer: &Name, part: &Expr| {
            let ExprKind::Reduce(reduction) = part.kind() else { return false };
            let bounds = reduction.domain.pieces().iter().flat_map(|piece| piece.constraints());
            let moving =
                bounds.filter(|bound| bound.aff.mentions(&site.iname.into()) && bound.aff.mentions(outer));
            reduction.inames.iter().any(|iname| iname == site.iname)
                && moving.count() == 1
                && !reduction.args.iter().any(|term| site.kernel.free_names(term).contains(outer))
        };
        let sweeps = |outer: &&Name| statement.exprs().any(|expr| expr.any(&|part| grows_with(outer, part)));
        let outer = statement.inames.iter().rfind(sweeps)?;
        let arguments = format!(r#""{}", force_scan=True"#, statement.id);
        Some(Way::new(format!("along `{outer}`"), "realize_reduction", arguments))
    };
    let reason = format!("`{}` is not the loop of a reduction that grows with a loop around it.", site.iname);
    or_else(site.statements().filter_map(way).collect(), reason)
}
