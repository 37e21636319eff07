//! The transformations of a loop.

use base::Name;
use base::sets::Aff;
use ir::kernel::{Action, Expr, ExprKind, Statement, Tag};
use ir::notation::Match;
use ir::step::{
    DuplicateInames, JoinInames, PrioritizeLoops, RealizeReduction, RenameIname, SplitIname, Step,
};

use super::at_loop::{AtLoop, is_plain};
use super::outline::{Branch, length};
use super::parallel::{TILE, parallelise};
use super::{Move, Moves, Textbook, or_else};

const LANES: i64 = 4;
/// The longest loop that is unrolled whole.
const SHORT: i64 = 32;

pub fn textbook<'a>() -> [Textbook<AtLoop<'a>>; 15] {
    [
        ("Strip-mine", strip_mine, "Cuts a loop into strips. The order of its iterations stays."),
        ("Tile", tile, "Runs a nest block by block, so that data is used again while it is in the cache."),
        ("Interchange", interchange, "Swaps two loops, most often to walk along the rows of an array."),
        ("Skew", skew, "Slants one loop by another, so that interchange or tiling may become legal."),
        ("Shift", shift, "Renumbers the iterations, to line them up with those of a loop to be fused."),
        ("Reverse", reverse, "Runs the iterations from the last to the first."),
        ("Fuse", fuse, "Makes one loop of two, so that a value is used soon after it is made."),
        ("Distribute", distribute, "Makes two loops of one, each of which can be transformed by itself."),
        ("Collapse", collapse, "Makes one loop of a nest, which can then be shared out evenly."),
        ("Peel", peel, "Takes an iteration out of the loop, which can free the rest of their guards."),
        ("Unroll", unroll, "Repeats the body, so that there is less counting and branching."),
        ("Unroll and jam", jam, "Unrolls an outer loop and fuses the copies inside, which then share loads."),
        ("Vectorise", vectorise, "Runs iterations at the same time, as the lanes of a vector."),
        ("Parallelise", parallelise, "Runs iterations at the same time, on the work-items of a GPU."),
        (
            "Scan",
            scan,
            "Carries a growing sum on from one iteration to the next, and does not start it anew.",
        ),
    ]
}

fn strip_mine(at: &AtLoop) -> Moves {
    let size = at.knobs.size_or(TILE);
    Ok(vec![Move::new(format!("by {size}"), at.strips(at.untagged()?, size).step)])
}

fn tile(at: &AtLoop) -> Moves {
    let size = at.knobs.size_or(TILE);
    let tiling = |inames: &[Name]| {
        let strips: Vec<_> = inames.iter().map(|iname| at.strips(*iname, size)).collect();
        let order: Vec<Name> =
            strips.iter().map(|it| it.outer).chain(strips.iter().map(|it| it.inner)).collect();
        let splits = strips.into_iter().map(|strips| Step::from(strips.step));
        let steps = splits.chain([PrioritizeLoops::new(order).into()]).collect();
        Move { manner: format!("`{}` by {size}", inames.join(", ")), steps }
    };
    let (pairs, band) = (at.pairs(is_plain)?, at.band());
    Ok([&pairs[0][..]].into_iter().chain(band.get(..3)).map(tiling).collect())
}

fn interchange(at: &AtLoop) -> Moves {
    let swap = |pair @ [outer, inner]: [Name; 2]| {
        Move::new(at.with_other(pair), PrioritizeLoops::new([inner, outer]))
    };
    // Hardware axes are always outermost, and a vector's lanes innermost.
    Ok(at.pairs(|tag| !tag.is_hardware() && tag != Tag::Vec)?.into_iter().map(swap).collect())
}

/// Skewing the inner loop keeps the order. Skewing the outer one changes it, and so can mend an interchange.
fn skew(at: &AtLoop) -> Moves {
    let skewing = |[by, skewed]: [Name; 2]| {
        let slant = Aff::var(by) * at.knobs.size_or(1);
        at.remap(format!("`{skewed}` by `{slant}`"), skewed, "skewed", &(Aff::var(skewed) + slant))
    };
    let both = at.pairs(is_plain)?.into_iter().flat_map(|[outer, inner]| [[outer, inner], [inner, outer]]);
    let in_scope = both.filter(|&[by, skewed]| !at.is_reduction(by) || at.is_reduction(skewed));
    or_else(in_scope.map(skewing), format!("No loop around `{}` can slant it.", at.iname))
}

fn shift(at: &AtLoop) -> Moves {
    let (iname, by) = (at.untagged()?, at.knobs.size_or(1));
    Ok(vec![at.remap(format!("by {by}"), iname, "shifted", &(Aff::var(iname) + by))])
}

fn reverse(at: &AtLoop) -> Moves {
    let iname = at.untagged()?;
    Ok(vec![at.remap(String::new(), iname, "reversed", &(Aff::var(iname) * -1))])
}

fn fuse(at: &AtLoop) -> Moves {
    let fusion = |pair: &[&Branch]| {
        let (first, second) = (pair[0].iname?, pair[1].iname?);
        let keeps_second = at.is_needed_later(second) && !at.is_needed_later(first);
        let (old, new) = if keeps_second { (first, second) } else { (second, first) };
        let step = RenameIname { existing_ok: true, ..RenameIname::new(old, new) };
        (old != new).then(|| Move::new(at.with_other([first, second]), step))
    };
    let loops: Vec<&Branch> = at.parent.children.iter().filter(|branch| branch.iname.is_some()).collect();
    let pairs = loops.windows(2).filter(|pair| pair.iter().any(|branch| std::ptr::eq(*branch, at.own)));
    or_else(pairs.filter_map(fusion), format!("No other loop stands beside `{}`.", at.iname))
}

fn distribute(at: &AtLoop) -> Moves {
    let written = |&index: &usize| {
        let statement = at.kernel.statement(&at.scheduled.kernel.statements[index].id)?;
        (statement.inames.contains(&at.iname) && !matches!(statement.action, Action::Barrier(_)))
            .then_some(statement)
    };
    let parts =
        at.own.children.iter().map(|child| Vec::from_iter(child.statements.iter().filter_map(written)));
    let parts: Vec<Vec<&Statement>> = parts.filter(|part| !part.is_empty()).collect();
    let cutting = |cut: usize| {
        let moved: Vec<Name> = parts[cut..].iter().flatten().map(|statement| statement.id).collect();
        let first = parts[cut][0];
        let shown = first.targets().first().map_or(first.id.to_string(), |target| format!("{target} = …"));
        let step = DuplicateInames { within: Some(Match::ids(&moved)), ..DuplicateInames::new(at.iname) };
        Move::new(format!("before `{shown}`"), step)
    };
    or_else((1..parts.len()).map(cutting), format!("The body of `{}` has only one part.", at.iname))
}

fn collapse(at: &AtLoop) -> Moves {
    let joining = |pair: [Name; 2]| {
        let new = at.derived(pair[0], "flat");
        let step = JoinInames { new_iname: Some(new.into()), ..JoinInames::new(pair) };
        at.keeping(&pair, new, Move::new(at.with_other(pair), step))
    };
    let suits = |&[outer, inner]: &[Name; 2]| {
        at.is_reduction(outer) == at.is_reduction(inner) && length(at.kernel, inner).is_some()
    };
    or_else(
        at.pairs(is_plain)?.into_iter().filter(suits).map(joining),
        "The inner loop must have a constant length, and both or neither must be a reduction's.".into(),
    )
}

/// Only a split takes `slabs`. A strip of one that is unrolled leaves no loop, and the loop keeps its name.
fn peel(at: &AtLoop) -> Moves {
    let iname = at.untagged()?;
    let (before, after) = at.kernel.iname(&iname).map_or((0, 0), |iname| iname.slabs);
    let peeling = |(end, slabs): (&str, (u32, u32))| {
        let step = SplitIname {
            outer_iname: Some(iname.into()),
            inner_iname: Some(at.derived(iname, "once").into()),
            inner_tag: Tag::Unroll,
            slabs,
            ..SplitIname::new(iname, 1)
        };
        Move::new(format!("the {end} iteration"), step)
    };
    let ends = [("first", (before.saturating_add(1), after)), ("last", (before, after.saturating_add(1)))];
    Ok(ends.map(peeling).into())
}

fn unroll(at: &AtLoop) -> Moves {
    let interleaved = (!at.holds_a_loop()).then_some((Tag::Ilp, ", interleaved"));
    let tags =
        [(Tag::Unroll, "")].into_iter().chain(interleaved).chain([(Tag::UnrollHint(None), ", as a hint")]);
    in_lanes(at, tags, |length| length <= SHORT)
}

fn jam(at: &AtLoop) -> Moves {
    if !at.holds_a_loop() {
        return Err(format!("There is no loop inside `{}` to jam.", at.iname));
    }
    in_lanes(at, [(Tag::Ilp, ""), (Tag::IlpSeq, ", kept as a loop")], |length| length <= 2 * LANES)
}

fn vectorise(at: &AtLoop) -> Moves {
    in_lanes(at, [(Tag::Vec, "")], |length| matches!(length, 2 | 4 | 8 | 16))
}

/// For each tag with its remark, a move that tags strips of the loop, or all of it if the set size covers it.
/// With no size set, all of it is tagged if its length `fits`.
fn in_lanes(
    at: &AtLoop,
    tags: impl IntoIterator<Item = (Tag, &'static str)>,
    fits: fn(i64) -> bool,
) -> Moves {
    let size = at.knobs.size_or(LANES);
    let is_whole = |length: &i64| if at.knobs.size.is_some() { *length <= size } else { fits(*length) };
    let whole = length(at.kernel, at.untagged()?).filter(is_whole);
    let tagging = |(tag, remark)| match whole {
        Some(length) => at.tagging(format!("all {length} iterations{remark}"), tag),
        None => at.splitting(format!("by {size}{remark}"), size, Tag::None, tag),
    };
    Ok(tags.into_iter().map(tagging).collect())
}

/// A scan needs a loop that moves one end of the reduction, and on which its terms do not depend.
fn scan(at: &AtLoop) -> Moves {
    let scanning = |statement: &Statement| {
        let grows_with = |outer: &Name, part: &Expr| {
            let ExprKind::Reduce(reduction) = part.kind() else { return false };
            let bounds = reduction.domain.pieces().iter().flat_map(|piece| piece.constraints());
            let moving = bounds.filter(|bound| bound.aff.mentions(&at.iname) && bound.aff.mentions(outer));
            reduction.inames.contains(&at.iname)
                && moving.count() == 1
                && !reduction.args.iter().any(|term| at.kernel.free_names(term).contains(outer))
        };
        let sweeps = |outer: &&Name| statement.exprs().any(|expr| expr.any(&|part| grows_with(outer, part)));
        let outer = statement.inames.iter().rfind(sweeps)?;
        let step = RealizeReduction {
            insn_id_filter: Some(statement.id.into()),
            force_scan: true,
            ..RealizeReduction::new()
        };
        Some(Move::new(format!("along `{outer}`"), step))
    };
    let reason = format!("`{}` is not the loop of a reduction that grows with a loop around it.", at.iname);
    or_else(at.statements().filter_map(scanning), reason)
}
