//! Recipes for the steps on loops.

use base::Name;
use ir::kernel::{Statement, Tag};

use super::{Cook, Recipe, bare, quoted};

pub const RECIPES: &[Recipe] = &[
    Recipe("lp.split_iname", 50, split),
    Recipe("ls.choose", 1, choose),
    Recipe("lp.chunk_iname", 5, chunk),
    Recipe("ls.split_range", 20, split_range),
    Recipe("lp.join_inames", 8, join),
    Recipe("lp.tag_inames", 24, tag),
    Recipe("lp.untag_inames", 3, untag),
    Recipe("lp.prioritize_loops", 36, prioritize),
    Recipe("lp.affine_map_inames", 16, affine_map),
    Recipe("lp.map_domain", 4, map_domain),
    Recipe("lp.rename_iname", 14, rename),
    Recipe("lp.rename_inames", 3, rename_several),
    Recipe("lp.rename_inames_in_batch", 3, rename_in_batch),
    Recipe("lp.get_kennedy_unweighted_fusion_candidates", 3, fusion_candidates),
    Recipe("lp.duplicate_inames", 12, duplicate),
    Recipe("lp.add_inames_to_insn", 5, sink),
    Recipe("lp.add_inames_for_unused_hw_axes", 3, fill_axes),
    Recipe("lp.remove_inames_from_insn", 5, hoist),
    Recipe("lp.remove_unused_inames", 1, bare),
    Recipe("lp.make_reduction_inames_unique", 2, bare),
    Recipe("ls.as_reduction", 16, as_reduction),
    Recipe("lp.split_reduction_inward", 6, split_reduction),
    Recipe("lp.split_reduction_outward", 8, split_reduction),
    Recipe("ls.online_softmax", 30, online_softmax),
];

/// The tags that only a loop of constant length can take, but for a local axis.
const SHORT_TAGS: &[&str] = &["unr", "unr", "ilp", "ilp.seq", "vec", "vec", "l.auto"];

fn split(cook: &mut Cook) -> Option<String> {
    let ((statement, iname), length) = (cook.free_loop()?, cook.random.between(2, 4));
    let (group, item) = (cook.free_axis(statement, Tag::Group), cook.free_axis(statement, Tag::Local));
    let tags = match cook.random.between(0, 9) {
        0..=2 => format!(", outer_tag='{}', inner_tag='{}'", group?, item?),
        3 => format!(", inner_tag='{}'", item?),
        4 | 5 => format!(", inner_tag='{}'", cook.one_of(SHORT_TAGS)),
        _ => String::new(),
    };
    let (slabs, within) = (cook.maybe(6, "slabs", &["(0, 1)", "(1, 1)"]), cook.maybe_within(statement));
    Some(format!("knl, '{iname}', {length}{tags}{slabs}{within}"))
}

fn choose(cook: &mut Cook) -> Option<String> {
    cook.consumer = Some(format!("lp.split_iname(knl, '{}', found)", cook.free_loop()?.1));
    Some("3, 2, 4".into())
}

fn chunk(cook: &mut Cook) -> Option<String> {
    let ((_, iname), count) = (cook.free_loop()?, cook.random.between(2, 3));
    Some(format!("knl, '{iname}', {count}{}", cook.maybe(3, "outer_tag", &["'g.0'", "'l.0'", "'unr'"])))
}

fn split_range(cook: &mut Cook) -> Option<String> {
    let (statement, iname) = cook.free_loop()?;
    let outer = statement.inames.iter().take_while(|it| **it != iname).map(Name::as_str);
    let name = cook.among(outer.chain(["n", "2"]))?;
    let at = cook.one_of(&["_", "_", "_ + 1", "_ - 1", "_//2", "2*(_//2)"]).replace('_', name);
    let (side, within) = (
        cook.maybe(3, "rest_first", &["True"]),
        cook.maybe(4, "within", &[&format!("'id:{}'", statement.id)]),
    );
    Some(format!("knl, '{iname}', '{at}'{side}{within}"))
}

fn as_reduction(cook: &mut Cook) -> Option<String> {
    let kernel = cook.kernel;
    let updates = cook.assignments().filter(|it| kernel.reads(it).iter().any(|name| it.writes(name)));
    let statement = cook.among(updates)?;
    let count = *cook.random.pick(&[1, 1, 1, 2]);
    let mut inames = if cook.random.one_in(4) {
        cook.shuffled(statement.inames.clone())
    } else {
        statement.inames.clone()
    };
    let inner = inames.split_off(inames.len().checked_sub(count)?);
    Some(format!("knl, {}{}", quoted(&inner), cook.maybe_within(statement)))
}

fn online_softmax(cook: &mut Cook) -> Option<String> {
    cook.kernel.variable(&"tops".into())?;
    let inames = cook.reduction()?;
    let iname = cook.among(inames)?;
    Some(match cook.random.between(0, 2) {
        0 => "knl".into(),
        1 => format!("knl, '{iname}'"),
        _ => {
            cook.prepare(&format!("split_iname(knl, '{iname}', 2)"));
            format!("knl, '{iname}_{}'", cook.one_of(&["outer", "outer", "inner"]))
        }
    })
}

fn join(cook: &mut Cook) -> Option<String> {
    let statement = cook.statement()?;
    let (outer, inner) = cook.two_among(cook.free_loops(statement)).filter(|(_, it)| cook.is_short(it))?;
    Some(format!("knl, ['{outer}', '{inner}']{}", cook.maybe(4, "tag", &["'g.0'"])))
}

fn tag(cook: &mut Cook) -> Option<String> {
    let (statement, iname) = cook.free_loop()?;
    let tag = match cook.random.between(0, 7) {
        0 => cook.one_of(&["for", "unr_hint"]).into(),
        1..=3 if cook.is_short(&iname) => cook.free_axis(statement, Tag::Local)?.to_string(),
        4..=6 if cook.is_short(&iname) => cook.one_of(SHORT_TAGS).into(),
        _ => cook.free_axis(statement, Tag::Group)?.to_string(),
    };
    // Loops side by side often share an axis.
    let twin = counterpart(cook, statement).filter(|_| cook.random.one_in(3));
    let twin = twin.map_or(String::new(), |twin| format!(", {twin}:{tag}"));
    Some(format!("knl, '{iname}:{tag}{twin}'"))
}

fn untag(cook: &mut Cook) -> Option<String> {
    let class = |tag: Tag| match tag {
        Tag::Group(_) => Some("GroupInameTag"),
        Tag::Local(_) => Some("LocalInameTag"),
        Tag::Unroll => Some("UnrollTag"),
        Tag::Vec => Some("VectorizeTag"),
        _ => None,
    };
    let tagged = cook.among(cook.kernel.inames.iter().filter_map(|it| Some((it.name, class(it.tag)?))));
    let (iname, class) = tagged.or_else(|| {
        let (_, iname) = cook.free_loop()?;
        cook.prepare(&format!("tag_inames(knl, '{iname}:g.0')"));
        Some((iname, "GroupInameTag"))
    })?;
    Some(format!("knl, '{iname}', '{class}'"))
}

fn prioritize(cook: &mut Cook) -> Option<String> {
    let statement = cook.statement()?;
    let mut inames = cook.shuffled(cook.free_loops(statement));
    inames.truncate(*cook.random.pick(&[2, 3, 6]));
    (inames.len() > 1).then(|| format!("knl, {}", quoted(&inames)))
}

/// A reversal, a shift, a skew or a stretch.
fn affine_map(cook: &mut Cook) -> Option<String> {
    let ((statement, old), new) = (cook.free_loop()?, cook.kernel.fresh_name("u"));
    let other = cook.among(cook.kernel.all_inames(statement).into_iter().filter(|it| *it != old));
    let formula = match (cook.random.between(0, 7), other) {
        (0..=3, Some(other)) => format!("{old} {}{other}", cook.one_of(&["+ ", "+ ", "- ", "+ 2*"])),
        (4, _) => format!("{old} {} 1", cook.one_of(&["+", "-"])),
        (5, _) => format!("2*{old}"),
        _ => format!("{}-{old}", cook.one_of(&["", "3 ", "n "])),
    };
    Some(format!("knl, '{old}', '{new}', '{new} = {formula}'"))
}

/// Tiles, a cyclic distribution, or a wavefront.
fn map_domain(cook: &mut Cook) -> Option<String> {
    let ((statement, old), length) = (cook.free_loop()?, cook.random.between(2, 4));
    let [lap, lane] = ["lap", "lane"].map(|stem| cook.kernel.fresh_name(stem));
    let other = cook.among(cook.free_loops(statement).into_iter().filter(|it| *it != old));
    let tiles = format!("{old} = {length}*{lap} + {lane} and 0 <= {lane} < {length}");
    let map = match (cook.random.between(0, 2), other) {
        (0, Some(other)) => {
            format!("[{old}, {other}] -> [{lap}, {lane}]: {lap} = {old} + {other} and {lane} = {old}")
        }
        (1, _) => format!("[{old}] -> [{lane}, {lap}]: {tiles}"),
        _ => format!("[{old}] -> [{lap}, {lane}]: {tiles}"),
    };
    Some(format!("knl, '{{{map}}}'"))
}

/// A loop with no tag that is not around this statement.
fn counterpart(cook: &mut Cook, statement: &Statement) -> Option<Name> {
    let own = cook.kernel.all_inames(statement);
    let others = cook.assignments().flat_map(|other| cook.free_loops(other)).filter(|it| !own.contains(it));
    cook.among(others.collect::<Vec<_>>())
}

/// Two loops that could become one.
fn fusible(cook: &mut Cook) -> Option<[Name; 2]> {
    let (statement, iname) = cook.free_loop()?;
    Some([iname, counterpart(cook, statement)?])
}

fn rename(cook: &mut Cook) -> Option<String> {
    if cook.random.one_in(6) {
        let ((statement, old), new) = (cook.free_loop()?, cook.kernel.fresh_name("v"));
        return Some(format!(
            "knl, '{old}', '{new}'{}",
            cook.maybe(2, "within", &[&format!("'id:{}'", statement.id)])
        ));
    }
    fusible(cook).map(|[old, new]| format!("knl, '{old}', '{new}', existing_ok=True"))
}

fn rename_several(cook: &mut Cook) -> Option<String> {
    fusible(cook).map(|[a, b]| format!("knl, ['{a}', '{b}'], '{}'", cook.kernel.fresh_name("v")))
}

fn rename_in_batch(cook: &mut Cook) -> Option<String> {
    fusible(cook).map(|[a, b]| format!("knl, {{'{}': ['{a}', '{b}']}}", cook.kernel.fresh_name("v")))
}

fn fusion_candidates(cook: &mut Cook) -> Option<String> {
    cook.consumer = Some("lp.rename_inames_in_batch(knl, found)".into());
    fusible(cook).map(|[a, b]| format!("knl, ['{a}', '{b}']"))
}

fn duplicate(cook: &mut Cook) -> Option<String> {
    let (statement, iname) = cook.free_loop()?;
    let inames = if cook.random.one_in(2) { vec![iname] } else { cook.free_loops(statement) };
    let tags = cook.maybe(6, "tags", &[&format!("{{'{iname}': 'g.0'}}")]);
    Some(format!("knl, {}, within='id:{}'{tags}", quoted(&inames), statement.id))
}

fn sink(cook: &mut Cook) -> Option<String> {
    let statement = cook.statement()?;
    Some(format!("knl, '{}', 'id:{}'", counterpart(cook, statement)?, statement.id))
}

fn fill_axes(cook: &mut Cook) -> Option<String> {
    if !cook.kernel.inames.iter().any(|iname| iname.tag.is_hardware()) {
        let (_, iname) = cook.free_loop()?;
        cook.prepare(&format!("split_iname(knl, '{iname}', 2, inner_tag='l.0')"));
    }
    bare(cook)
}

fn hoist(cook: &mut Cook) -> Option<String> {
    let (kernel, statement) = (cook.kernel, cook.statement()?);
    let is_unused = |iname: &&Name| statement.exprs().all(|expr| !kernel.free_names(expr).contains(*iname));
    let iname = cook.among(statement.inames.iter().filter(is_unused))?;
    Some(format!("knl, frozenset(['{iname}']), 'id:{}'", statement.id))
}

fn split_reduction(cook: &mut Cook) -> Option<String> {
    let inames = cook.reduction()?;
    let iname = cook.among(inames)?;
    if inames.len() > 1 {
        return Some(format!("knl, '{iname}'"));
    }
    let (length, tag) =
        (cook.random.between(2, 4), cook.maybe(2, "inner_tag", &["'l.0'", "'l.0'", "'unr'", "'ilp'"]));
    cook.prepare(&format!("split_iname(knl, '{iname}', {length}{tag})"));
    Some(format!("knl, '{iname}_{}'", cook.one_of(&["inner", "inner", "outer"])))
}
