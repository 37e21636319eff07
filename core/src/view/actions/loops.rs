//! The transformations of a loop.

use super::{Action, Call, Way, Ways, unnamed};
use crate::Name;
use crate::diagnostic::Result;
use crate::kernel::{Kernel, Tag};
use crate::sets::Aff;
use crate::view::{LoopTree, NodeKind, TreeNode};

const TILE: i64 = 16;
const LANES: i64 = 4;
/// The size of a work-group that has one axis.
const GROUP: i64 = 64;
/// The longest loop that is unrolled whole.
const SHORT: i64 = 32;
/// The most work-items that every WebGPU device has in a group.
pub const LARGEST_GROUP: i64 = 256;

pub fn actions<'a>() -> Vec<Action<Nest<'a>>> {
    let action = |name, ways: fn(&Nest<'a>) -> Ways, purpose| Action { name, purpose, ways };
    vec![
        action("Strip-mine", strip_mine, "Cuts a loop into strips. The order of its iterations stays."),
        action(
            "Tile",
            tile,
            "Runs a nest block by block, so that data is used again while it is in the cache.",
        ),
        action("Interchange", interchange, "Swaps two loops, most often to walk along the rows of an array."),
        action(
            "Skew",
            skew,
            "Slants the inner loop. The order stays, but interchange or tiling may become legal.",
        ),
        action("Shift", shift, "Renumbers the iterations, to line them up with those of a loop to be fused."),
        action("Reverse", reverse, "Runs the iterations from the last to the first."),
        action("Fuse", fuse, "Makes one loop of two, so that a value is used soon after it is made."),
        action(
            "Distribute",
            distribute,
            "Makes two loops of one, each of which can be transformed by itself.",
        ),
        action("Peel", peel, "Takes an iteration out of the loop, which can free the rest of their guards."),
        action("Unroll", unroll, "Repeats the body, so that there is less counting and branching."),
        action(
            "Unroll and jam",
            jam,
            "Unrolls an outer loop and fuses the copies inside, which then share loads.",
        ),
        action("Vectorise", vectorise, "Runs iterations at the same time, as the lanes of a vector."),
        action("Parallelise", parallelise, "Runs iterations at the same time, on the work-items of a GPU."),
    ]
}

/// A loop in its surroundings.
pub struct Nest<'a> {
    kernel: &'a Kernel,
    iname: &'a str,
    node: &'a TreeNode,
    /// The loops around it, outermost first.
    around: Vec<&'a TreeNode>,
    /// The nodes beside it, and itself.
    row: &'a [TreeNode],
}

impl<'a> Nest<'a> {
    pub fn find(kernel: &'a Kernel, tree: &'a LoopTree, iname: &'a str) -> Result<Self> {
        let found = kernel.iname(iname).and_then(|_| Self::search(kernel, &tree.body, iname));
        found.ok_or_else(|| unnamed(iname))
    }

    fn search(kernel: &'a Kernel, row: &'a [TreeNode], iname: &'a str) -> Option<Self> {
        row.iter().find_map(|node| {
            if iname_of(node) == Some(iname) {
                return Some(Self { kernel, iname, node, around: Vec::new(), row });
            }
            let mut nest = Self::search(kernel, &node.children, iname)?;
            if iname_of(node).is_some() {
                nest.around.insert(0, node);
            }
            Some(nest)
        })
    }

    /// The iname of a loop that has no tag to lose.
    fn plain(&self, node: &'a TreeNode) -> Option<&'a str> {
        let is_plain = |tag: Tag| matches!(tag, Tag::None | Tag::Sequential);
        iname_of(node).filter(|iname| self.kernel.iname(iname).is_some_and(|iname| is_plain(iname.tag)))
    }

    fn untagged(&self) -> Result<&'a str, String> {
        let tag = self.kernel.tag(self.iname);
        self.plain(self.node).ok_or_else(|| format!("`{}` is already tagged `{tag}`.", self.iname))
    }

    /// This loop and the plain loops that nest directly in it, outermost first.
    fn band(&self) -> Vec<&'a str> {
        let inner = |node: &&'a TreeNode| {
            let node: &'a TreeNode = node;
            node.children.iter().find(|child| self.plain(child).is_some())
        };
        std::iter::successors(Some(self.node), inner).filter_map(iname_of).collect()
    }

    /// The outer and inner loop of each pair that this one is in, with the loop inside it first.
    fn pairs(&self) -> Result<Vec<[&'a str; 2]>, String> {
        let own = self.untagged()?;
        let below = self.band().get(1).map(|inner| [own, *inner]);
        let above = self.around.last().and_then(|outer| self.plain(outer)).map(|outer| [outer, own]);
        let pairs: Vec<_> = below.into_iter().chain(above).collect();
        if pairs.is_empty() {
            return Err(format!("No untagged loop is directly inside or around `{own}`."));
        }
        Ok(pairs)
    }

    fn other(&self, [outer, inner]: [&'a str; 2]) -> &'a str {
        if outer == self.iname { inner } else { outer }
    }

    /// Replaces a loop by one whose variable has this value.
    fn remap(&self, manner: String, iname: &str, suffix: &str, value: &str) -> Way {
        let new = self.kernel.fresh_name(&format!("{iname}_{suffix}"));
        Way::new(manner, "affine_map_inames", format!(r#""{iname}", "{new}", "{new} = {value}""#))
    }

    /// Tags the whole loop if its length `fits`, and otherwise strips of it.
    fn in_lanes(&self, tag: &str, fits: fn(i64) -> bool) -> Ways {
        let iname = self.untagged()?;
        Ok(vec![match length(self.kernel, iname).filter(|length| fits(*length)) {
            Some(length) => tagging(format!("all {length} iterations"), iname, tag),
            None => splitting(format!("by {LANES}"), iname, LANES, &format!(r#", inner_tag="{tag}""#)),
        }])
    }

    /// A hardware axis that no loop around or inside has. Axis 0 is kept for the inner loop of a
    /// nest, since neighbouring work-items should touch neighbouring elements.
    fn free_axis(&self, kinds: &[&str]) -> Result<u8, String> {
        let mut related: Vec<&TreeNode> = self.around.iter().copied().chain(descendants(self.node)).collect();
        // The tree also shows the unused axes below a used one.
        related.retain(|node| iname_of(node).is_some_and(|iname| self.kernel.iname(iname).is_some()));
        let has =
            |node: &TreeNode, wanted: &str| matches!(&node.kind, NodeKind::Loop { tag, .. } if tag == wanted);
        let is_free = |axis: &u8| {
            kinds.iter().all(|kind| !related.iter().any(|node| has(node, &format!("{kind}.{axis}"))))
        };
        let order = if self.holds_a_statement_loop() { [1, 2, 0] } else { [0, 1, 2] };
        order.into_iter().find(is_free).ok_or_else(|| "All three hardware axes are in use.".to_owned())
    }

    /// Whether the loop directly inside is other than a reduction's.
    fn holds_a_statement_loop(&self) -> bool {
        let mut inames = self.kernel.statements.iter().flat_map(|statement| &statement.inames);
        self.band().get(1).is_some_and(|inner| inames.any(|iname| iname.as_str() == *inner))
    }
}

fn strip_mine(nest: &Nest) -> Ways {
    Ok(vec![splitting(format!("by {TILE}"), nest.untagged()?, TILE, "")])
}

fn tile(nest: &Nest) -> Ways {
    let way = |inames: &[&str]| {
        let part = |suffix: &str| {
            let names =
                inames.iter().map(|iname| nest.kernel.fresh_name(&format!("{iname}_{suffix}")).to_string());
            names.collect::<Vec<_>>().join(", ")
        };
        let splits = inames.iter().map(|iname| split(iname, TILE, ""));
        let order = ("prioritize_loops", format!(r#""{}, {}""#, part("outer"), part("inner")));
        Way { manner: format!("`{}` by {TILE}", inames.join(", ")), calls: splits.chain([order]).collect() }
    };
    let (pairs, band) = (nest.pairs()?, nest.band());
    Ok([&pairs[0][..]].into_iter().chain(band.get(..3)).map(way).collect())
}

fn interchange(nest: &Nest) -> Ways {
    let way = |pair @ [outer, inner]: [_; 2]| {
        Way::new(format!("with `{}`", nest.other(pair)), "prioritize_loops", format!(r#""{inner}, {outer}""#))
    };
    Ok(nest.pairs()?.into_iter().map(way).collect())
}

fn skew(nest: &Nest) -> Ways {
    let way = |[outer, inner]: [&str; 2]| {
        nest.remap(format!("`{inner}` by `{outer}`"), inner, "skewed", &format!("{inner} + {outer}"))
    };
    Ok(nest.pairs()?.into_iter().map(way).collect())
}

fn shift(nest: &Nest) -> Ways {
    let iname = nest.untagged()?;
    Ok(vec![nest.remap("by 1".to_owned(), iname, "shifted", &format!("{iname} + 1"))])
}

fn reverse(nest: &Nest) -> Ways {
    let iname = nest.untagged()?;
    Ok(vec![nest.remap(String::new(), iname, "reversed", &format!("-{iname}"))])
}

fn fuse(nest: &Nest) -> Ways {
    let loops: Vec<&str> = nest.row.iter().filter_map(iname_of).collect();
    let way = |pair: &[_]| {
        let (first, second) = (pair[0], pair[1]);
        let arguments = format!(r#""{second}", "{first}", existing_ok=True"#);
        Way::new(format!("with `{}`", nest.other([first, second])), "rename_iname", arguments)
    };
    let pairs = loops.windows(2).filter(|pair| pair.contains(&nest.iname) && pair[0] != pair[1]);
    or_else(pairs.map(way).collect(), format!("No other loop stands beside `{}`.", nest.iname))
}

fn distribute(nest: &Nest) -> Ways {
    let iname = nest.iname;
    let written = |node: &TreeNode| {
        let NodeKind::Statement { id, .. } = &node.kind else { return None };
        nest.kernel.statement(id).filter(|statement| statement.inames.contains(&Name::new(iname)))
    };
    let parts = nest.node.children.iter().map(|child| descendants(child).into_iter().filter_map(written));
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

fn peel(nest: &Nest) -> Ways {
    let iname = nest.untagged()?;
    let way = |(end, slabs)| splitting(format!("the {end} iteration"), iname, 1, &format!(", slabs={slabs}"));
    Ok([("first", "(1, 0)"), ("last", "(0, 1)")].map(way).into())
}

fn unroll(nest: &Nest) -> Ways {
    nest.in_lanes("unr", |length| length <= SHORT)
}

fn jam(nest: &Nest) -> Ways {
    if !nest.node.children.iter().any(|child| iname_of(child).is_some()) {
        return Err(format!("There is no loop inside `{}` to jam.", nest.iname));
    }
    nest.in_lanes("ilp", |length| length <= 2 * LANES)
}

fn vectorise(nest: &Nest) -> Ways {
    nest.in_lanes("vec", |length| matches!(length, 2 | 4 | 8 | 16))
}

fn parallelise(nest: &Nest) -> Ways {
    let iname = nest.untagged()?;
    let on_items = if length(nest.kernel, iname).is_some_and(|length| length <= LARGEST_GROUP) {
        nest.free_axis(&["l"]).map(|axis| tagging("over work-items".to_owned(), iname, &format!("l.{axis}")))
    } else {
        nest.free_axis(&["g", "l"]).map(|axis| {
            let size =
                if nest.around.is_empty() && axis == 0 && nest.band().len() == 1 { GROUP } else { TILE };
            let tags = format!(r#", outer_tag="g.{axis}", inner_tag="l.{axis}""#);
            splitting(format!("in groups of {size}"), iname, size, &tags)
        })
    };
    let on_groups = nest
        .free_axis(&["g"])
        .map(|axis| tagging("over work-groups".to_owned(), iname, &format!("g.{axis}")));
    match (on_items, on_groups) {
        (Err(reason), Err(_)) => Err(reason),
        (on_items, on_groups) => Ok(on_items.into_iter().chain(on_groups).collect()),
    }
}

fn split(iname: &str, size: i64, keywords: &str) -> Call {
    ("split_iname", format!(r#""{iname}", {size}{keywords}"#))
}

fn splitting(manner: String, iname: &str, size: i64, keywords: &str) -> Way {
    Way { manner, calls: vec![split(iname, size, keywords)] }
}

fn tagging(manner: String, iname: &str, tag: &str) -> Way {
    Way::new(manner, "tag_inames", format!(r#""{iname}:{tag}""#))
}

fn or_else(ways: Vec<Way>, reason: String) -> Ways {
    if ways.is_empty() { Err(reason) } else { Ok(ways) }
}

/// How many values an iname takes, if a constant bounds them.
pub fn length(kernel: &Kernel, iname: &str) -> Option<i64> {
    let range = kernel.range_of(&[Name::new(iname)], &[]).ok()??.and(&kernel.assumptions.clone().into());
    let value = Aff::var(iname);
    range.max(&value).ok()??.checked_sub(range.min(&value).ok()??)?.checked_add(1)
}

fn iname_of(node: &TreeNode) -> Option<&str> {
    match &node.kind {
        NodeKind::Loop { iname, .. } => Some(iname),
        _ => None,
    }
}

/// A node and all that it holds, in the order in which they run.
fn descendants(node: &TreeNode) -> Vec<&TreeNode> {
    [node].into_iter().chain(node.children.iter().flat_map(descendants)).collect()
}
