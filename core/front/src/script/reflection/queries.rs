//! The questions that loopy answers about barriers, launches and the nesting of loops.

use base::sets::Aff;
use base::sorting::Sorting;
use base::{Diagnostic, Name, Result, Span};
use ir::kernel::{Action, BarrierKind, Expr, Kernel, Statement, Tag};
use ir::notation::Match;
use ir::rewrite::extent::extent;
use ir::schedule::{launches_in, schedule, statements_in};

use super::{by_name, kernel, name_set};
use crate::script::arguments::Arguments;
use crate::script::value::Kind;
use crate::script::{Value, pymbolic};

/// The most ways in which the statements in one loop are divided for `get_iname_duplication_options`.
const MAX_DIVISIONS: usize = 62;

pub fn call(name: &str, arguments: &Arguments) -> Result<Value> {
    let (kernel, span) = (arguments.required(0, "kernel")?.kernel()?.kernel(), arguments.span);
    let strings =
        |names: Vec<Name>| Value::tuple(names.iter().map(|name| Value::string(name, span)).collect(), span);
    Ok(match name {
        "get_global_barrier_order" => strings(global_barriers(kernel)?),
        "find_most_recent_global_barrier" => {
            let later = statement(kernel, arguments.required(1, "insn_id")?)?;
            let latest =
                global_barriers(kernel)?.into_iter().rfind(|barrier| kernel.depends_on(later, barrier));
            latest.map_or(Kind::None.at(span), |id| Value::string(&id, span))
        }
        "get_subkernels" => strings(launches(kernel)?.into_iter().map(|(name, _)| name).collect()),
        "get_subkernel_to_insn_id_map" => {
            by_name(launches(kernel)?.into_iter().map(|(name, ids)| (name, name_set(ids, span))), span)
        }
        "find_unused_axis_tag" => kernel::tag(unused_axis(kernel, arguments)?, span),
        "has_schedulable_iname_nesting" => Value::boolean(tangle(nests(kernel)).is_empty(), span),
        _ => Value::list(duplications(kernel, span), span),
    })
}

pub fn statement<'k>(kernel: &'k Kernel, id: &Value) -> Result<&'k Statement> {
    let (name, known) = (id.name()?.name, kernel.statements.iter().map(|statement| &statement.id));
    kernel.statement(&name).ok_or_else(|| Diagnostic::unknown(id.span, "statement with the id", &name, known))
}

/// In the order that their dependencies give them.
fn global_barriers(kernel: &Kernel) -> Result<Vec<Name>> {
    let all = Vec::from_iter(
        kernel.statements.iter().filter(|it| it.action == Action::Barrier(BarrierKind::Global)),
    );
    let rank = |barrier: &Statement| all.iter().filter(|other| kernel.depends_on(barrier, &other.id)).count();
    let mut ranked = Vec::from_iter(all.iter().map(|barrier| (rank(barrier), barrier.id)));
    ranked.order_by_key(|(rank, _)| *rank);
    match ranked.iter().enumerate().find(|(at, (rank, _))| at != rank) {
        Some((at, (_, id))) => {
            let message =
                format!("no dependency orders the barriers `{}` and `{id}`", ranked[at.saturating_sub(1)].1);
            Err(Diagnostic::error(Span::NONE, message))
        }
        None => Ok(ranked.into_iter().map(|(_, id)| id).collect()),
    }
}

/// Each launch's name, and the ids of its statements.
fn launches(kernel: &Kernel) -> Result<Vec<(Name, Vec<Name>)>> {
    let scheduled = schedule(kernel, None)?;
    let ids = |body| statements_in(body).into_iter().map(|at| scheduled.kernel.statements[at].id).collect();
    Ok(launches_in(&scheduled.body).into_iter().map(|(_, launch)| (launch.name, ids(&launch.body))).collect())
}

/// The number of groups and of work-items along each axis, in the launch that has most.
pub fn grid_size(kernel: &Kernel, span: Span) -> Result<Value> {
    let scheduled = schedule(kernel, None)?;
    let least =
        |bounds: &Vec<Aff>| bounds.iter().map(Expr::from).reduce(|a, b| Expr::call("minimum", vec![a, b]));
    let mut sizes: [Vec<Expr>; 2] = Default::default();
    for (_, launch) in launches_in(&scheduled.body) {
        let groups =
            launch.groups.iter().map(|axis| axis.extent.iter().filter_map(least).reduce(Expr::longer));
        let groups = Vec::from_iter(groups.map(|count| count.unwrap_or(Expr::int(0))));
        for (known, own) in
            sizes.iter_mut().zip([groups, launch.local.iter().map(|size| Expr::int(*size)).collect()])
        {
            for (axis, size) in own.into_iter().enumerate() {
                match known.get_mut(axis) {
                    Some(known) => *known = known.clone().longer(size),
                    None => known.push(size),
                }
            }
        }
    }
    let tuple =
        |sizes: &Vec<Expr>| Value::tuple(sizes.iter().map(|size| pymbolic::of(size, span)).collect(), span);
    Ok(Value::tuple(sizes.iter().map(tuple).collect(), span))
}

pub fn constant_length(kernel: &Kernel, iname: &Value) -> Result<Value> {
    let name = kernel.find_iname(&iname.name()?.name, iname.span)?.name;
    let extent =
        kernel.range_of(&[name], &[])?.map(|range| extent(kernel, &range, &name, &[])).transpose()?;
    let length = extent.flatten().and_then(|extent| extent.length.as_constant());
    let length = length
        .ok_or_else(|| Diagnostic::error(iname.span, format!("no constant bounds the length of `{name}`")))?;
    Ok(Value::integer(length, iname.span))
}

fn unused_axis(kernel: &Kernel, arguments: &Arguments) -> Result<Tag> {
    let kind = arguments.required(1, "kind")?;
    let of_groups = match kind.name()?.name.as_str() {
        "g" | "GroupInameTag" => true,
        "l" | "LocalInameTag" => false,
        other => return Err(Diagnostic::unknown(kind.span, "kind of axis", other, ["g", "l"])),
    };
    let pattern = arguments.optional(2, "insn_match").map(Value::read::<Match>).transpose()?;
    let chosen = kernel
        .statements
        .iter()
        .filter(|it| pattern.as_ref().is_none_or(|pattern| pattern.accepts(kernel, it)));
    let used = Vec::from_iter(chosen.flat_map(|it| kernel.all_inames(it)).map(|iname| kernel.tag(&iname)));
    Tag::first_unused(of_groups, &used, arguments.span)
}

/// Sequential loops, and the ids of the statements that run in just those.
type Nest = (Vec<Name>, Vec<Name>);

fn nests(kernel: &Kernel) -> Vec<Nest> {
    let mut nests: Vec<Nest> = Vec::new();
    for statement in &kernel.statements {
        let is_sequential = |iname: &Name| !kernel.tag(iname).is_hardware() && !kernel.tag(iname).is_lane();
        let mut inames = Vec::from_iter(statement.inames.iter().copied().filter(is_sequential));
        inames.order_by(Ord::cmp);
        match nests.iter_mut().find(|(known, _)| *known == inames) {
            Some((_, ids)) => ids.push(statement.id),
            None => nests.push((inames, vec![statement.id])),
        }
    }
    nests
}

/// Nests that share loops in such a way that some loop must be entered twice, without the loops around them all.
/// There are none if the loops form a tree.
fn tangle(mut nests: Vec<Nest>) -> Vec<Nest> {
    while let Some(seed) = nests.pop() {
        let mut tied = vec![seed];
        let meets = |tied: &[Nest], nest: &Nest| {
            tied.iter().any(|(inames, _)| inames.iter().any(|it| nest.0.contains(it)))
        };
        while let Some(at) =
            nests.iter().position(|nest| base::budget::affords(tied.len()) && meets(&tied, nest))
        {
            tied.push(nests.remove(at));
        }
        let common = Vec::from_iter(
            tied[0].0.iter().copied().filter(|it| tied.iter().all(|nest| nest.0.contains(it))),
        );
        if tied.len() > 1 && common.is_empty() {
            return tied;
        }
        tied.iter_mut().for_each(|(inames, _)| inames.retain(|iname| !common.contains(iname)));
        nests.extend(tied.into_iter().filter(|(inames, _)| !inames.is_empty()));
    }
    Vec::new()
}

/// Pairs of an iname in a tangle and a match for some, but not all, of the statements in it.
fn duplications(kernel: &Kernel, span: Span) -> Vec<Value> {
    let (tangle, mut options) = (tangle(nests(kernel)), Vec::new());
    for iname in &kernel.inames {
        let inside = Vec::from_iter(tangle.iter().filter(|(inames, _)| inames.contains(&iname.name)));
        let all = 1_usize.checked_shl(inside.len() as u32).unwrap_or(usize::MAX) - 1;
        for chosen in (1..all).take(MAX_DIVISIONS) {
            let nests = inside.iter().zip(0..usize::BITS).filter(|(_, bit)| chosen >> bit & 1 == 1);
            let within = Match::ids(&Vec::from_iter(nests.flat_map(|((_, ids), _)| ids.iter().copied())));
            let pair = vec![Value::string(&iname.name, span), Value::string(within.text().as_str(), span)];
            options.push(Value::tuple(pair, span));
        }
    }
    options
}
