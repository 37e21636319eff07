//! Sums, and other reductions, as trees of shuffles and in local memory.

use base::Name;
use ir::kernel::{Role, Space, Tag};
use ir::notation::Match;
use ir::step::{
    AddBarrier, AsReduction, Mention, Precompute, ReductionArgToSubstRule, SplitReductionOutward, TagInames,
    UseSubgroups,
};

use super::grid::{along_one, over_groups};
use super::launch::{Launch, iterations};
use super::{BUSY_ITEMS, GROUP, WARP, only_if, power_of_two, split, statements};
use crate::draft::{Draft, Stop, Tried};
use crate::rewrite::listed;
use crate::survey::Level;

/// The terms that one group adds up, where many groups share a sum.
const BLOCK: f64 = 16_384.0;
/// The side of a group whose rows share sums along the columns of an array.
const SIDE: i64 = 16;

pub fn in_trees(draft: &mut Draft, launch: &Launch) -> Tried {
    let k = *launch.by_traffic(&launch.serial).first().filter(|_| launch.is_sum).ok_or(Stop)?;
    let results = launch.by_traffic(&launch.parallel);
    let across = results.first().filter(|x| launch.traffic(x) < launch.traffic(&k));
    only_if(across.is_none() || launch.items() < BUSY_ITEMS)?;
    only_if(results.is_empty() || draft.choose(2) == 0)?;
    let ids = statements(draft, launch.survey, &[launch.main]);
    if launch.main.role != Role::Accumulate {
        let inames: Vec<Name> = launch.serial.iter().map(|level| level.iname).collect();
        let reason =
            format!("Write the loop over {} as a reduction, whose terms may be regrouped.", listed(&inames));
        draft.take(AsReduction { within: Some(Match::ids(&ids)), ..AsReduction::new(inames) }, reason)?;
    }
    if let Some(x) = across {
        along_one(draft, launch, x, SIDE, 1)?;
        over_groups(draft, launch, &results[1..], 1)?;
        return tree(draft, k.iname, GROUP / SIDE, 1, Tag::None);
    }
    let is_long = results.is_empty() && iterations(&launch.serial) >= 4.0 * BLOCK;
    if is_long && draft.attempt(|draft| in_two_launches(draft, launch, &k, &ids)).is_ok() {
        return Ok(());
    }
    over_groups(draft, launch, &results, 0)?;
    tree(draft, k.iname, power_of_two(k.trips / 4.0, WARP, GROUP), 0, Tag::None)
}

/// Shares the terms along a loop among `count` work-items of a local axis.
fn tree(draft: &mut Draft, iname: Name, count: i64, axis: u8, turns: Tag) -> Tried {
    let reason = format!("{count} work-items take `{iname}` in turns, and a tree combines their results.");
    if axis == 0 && draft.attempt(|draft| by_shuffles(draft, iname, count, turns, reason.clone())).is_ok() {
        return Ok(());
    }
    split(draft, iname, count, [turns, Tag::Local(axis)], reason).map(drop)
}

/// The same on `l.0`, with a tree for each subgroup and, if there are several, one over their results on `l.1`.
fn by_shuffles(draft: &mut Draft, iname: Name, count: i64, turns: Tag, reason: String) -> Tried {
    if count <= WARP {
        split(draft, iname, count, [turns, Tag::Local(0)], reason)?;
    } else {
        let [_, items] = split(draft, iname, count, [turns, Tag::None], reason)?;
        let reason = format!("They make {} subgroups of {WARP}.", count / WARP);
        let [subgroups, _] = split(draft, items, WARP, [Tag::Local(1), Tag::Local(0)], reason)?;
        draft.take(SplitReductionOutward::new(subgroups), "Each subgroup has a tree of its own.")?;
    }
    if draft.kernel().uses_subgroups {
        return Ok(());
    }
    draft.take(UseSubgroups::new(), "Within a subgroup, shuffles need no local memory and no barrier.")
}

/// Each group reduces a block of the terms, and then one group reduces the results. `k` is the loop for `l.0`.
fn in_two_launches(draft: &mut Draft, launch: &Launch, k: &Level, ids: &[Name]) -> Tried {
    let (first, inner) = launch.serial.split_first().ok_or(Stop)?;
    let size = power_of_two(BLOCK / iterations(inner), 1, BLOCK as i64).max(launch.least_share(first));
    let reason = format!("Cut `{}` into blocks of {size}, one for each group.", first.iname);
    let [blocks, within] = split(draft, first.iname, size, [Tag::None; 2], reason)?;
    draft.take(
        SplitReductionOutward::new(blocks),
        "Reduce each block by itself, and then the blocks' results.",
    )?;
    let fresh = |stem: &str| draft.kernel().fresh_name(stem);
    let (rule, partial, block) = (fresh("of_block"), fresh("partial"), fresh("block"));
    let step = ReductionArgToSubstRule {
        insn_match: Some(Match::ids(ids)),
        subst_rule_name: Some(rule.into()),
        ..ReductionArgToSubstRule::new(blocks)
    };
    draft.take(step, "Name the result of one block, so that it can be computed ahead.")?;

    let step = Precompute {
        sweep_inames: Some(blocks.into()),
        temporary_name: Some(partial.into()),
        precompute_inames: Some(block.into()),
        precompute_outer_inames: (!launch.host.is_empty()).then(|| launch.host.clone().into()),
        temporary_address_space: Some(Space::Global),
        ..Precompute::new(vec![Mention::from(rule)])
    };
    draft.insist(
        step,
        format!("Groups cannot wait for each other, so an earlier launch fills `{partial}`."),
    )?;
    if !launch.host.is_empty() {
        let filler = draft.kernel().statements.iter().find(|it| it.writes(&partial)).ok_or(Stop)?.id;
        let step = AddBarrier {
            insn_before: Some(Match::ids(&[filler])),
            insn_after: Some(Match::ids(ids)),
            ..AddBarrier::new()
        };
        draft.take(step, format!("That launch ends before `{partial}` is read."))?;
    }
    tree(draft, blocks, GROUP, 0, Tag::None)?;
    draft.take(TagInames::new((block, Tag::Group(0))), "Each block gets a group.")?;
    let (iname, terms) = if k.entry == first.entry { (within, size as f64) } else { (k.iname, k.trips) };
    let turns = if inner.is_empty() { Tag::UnrollHint(None) } else { Tag::None };
    tree(draft, iname, power_of_two(terms, WARP, GROUP), 0, turns)
}
