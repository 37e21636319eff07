//! Candidates for what would make an illegal step legal, the likeliest first. An amendment may be a guess, since it is
//! tried before it is shown. A fact is shown as it is, so it must have been proved.

use base::Name;
use base::sets::{Aff, Point, Solved};
use base::sorting::Sorting;
use ir::kernel::{BarrierKind, Space, Statement};
use ir::notation::Match;
use ir::step::{
    AddBarrier, AffineMapInames, Condition, PrioritizeLoops, PrivatizeTemporariesWithInames, RenameIname,
    SetTemporaryAddressSpace, Step,
};

use super::Difference;
use super::skew::{permutable, wavefront};
use crate::compare::{Contrast, Flip};
use crate::dependences::{is_reuse, loop_summaries};
use crate::flow::Conditional;
use crate::model::{Instance, Model};
use crate::race::{Between, Race};
use crate::remedy::Amendment::{After, Atomic, Before, Instead};
use crate::remedy::{Remedy, Variation};
use crate::report::Parallelism;

/// Keeps what `propose` has found even if the sets then get too hard.
fn gathered(propose: impl FnOnce(&mut Vec<Remedy>) -> Solved<()>) -> Vec<Remedy> {
    let mut found = Vec::new();
    propose(&mut found).ok();
    found
}

pub fn for_flip(comparison: &Contrast, flip: &Flip, point: &Point) -> Vec<Remedy> {
    gathered(|found| {
        let Some(depth) = flip.carrier else { return shift(comparison, flip, found) };
        let write = if flip.first.access.is_write { flip.first } else { flip.second };
        let (name, carrier) = (write.access.variable, flip.first.site.place.loops[depth].iname);
        if write.access.space == Space::Private
            && is_reuse(comparison.before, write.access, &carrier, Conditional::Followed)?
        {
            let only_var_names = Some(name.into());
            let step = PrivatizeTemporariesWithInames {
                only_var_names,
                ..PrivatizeTemporariesWithInames::new(carrier)
            };
            let reason = format!("each iteration of `{carrier}` needs its own `{name}`");
            found.push(Remedy::new(reason, Before(vec![step.into()])));
            return Ok(());
        }
        found.extend(atomic(&flip.first, &flip.second));
        skews(comparison.before, flip, point, found)?;
        found.push(in_order(flip, depth));
        Ok(())
    })
}

/// For a dependence that a loop carries: the skews that may turn it forwards.
fn skews(before: &Model, flip: &Flip, point: &Point, found: &mut Vec<Remedy>) -> Solved<()> {
    let (first, second) = (&flip.first, &flip.second);
    let distance = |(name, own): &(Name, Aff)| {
        Some((*name, second.eval(second.site.coordinate(name)?, point)? - first.eval(own, point)?))
    };
    let distances: Vec<(Name, i64)> = first.site.point.iter().filter_map(distance).collect();
    let find = |sign: i64| distances.iter().find(|(_, it)| it.signum() == sign).map(|(name, _)| *name);
    if let (Some(outer), Some(inner)) = (find(1), find(-1)) {
        let (pair, nest) = (vec![outer, inner], Vec::from_iter(distances.iter().map(|(name, _)| *name)));
        for band in [&pair].into_iter().chain(Some(&nest).filter(|nest| nest.len() > 2)) {
            let Some(values) = permutable(before, band)? else { continue };
            let loops = base::quoted(values.iter().map(|(name, _)| name));
            let reason = format!("after a skew no dependence runs backwards along {loops}");
            let steps = values.iter().flat_map(|(name, value)| renumbering(before, *name, "skewed", value));
            found.push(Remedy::new(reason, Before(steps.collect())));
        }
    }
    Ok(())
}

/// For a dependence that the loop at `depth` carried before the step.
fn in_order(Flip { first, second, twins: [a, b], .. }: &Flip, depth: usize) -> Remedy {
    let is_split =
        a.site.place.shared(&b.site.place).len() <= depth && first.site.root() != second.site.root();
    let together = if is_split { ", with both statements in one loop" } else { "" };
    let carrier = first.site.place.loops[depth].iname;
    Remedy::fact(format!(
        "`{carrier}` carries this dependence, so its iterations must stay in order{together}"
    ))
}

/// The steps that give a loop's variable this value. The loop keeps its name, so later steps need no change.
fn renumbering(model: &Model, iname: Name, ending: &str, value: &Aff) -> [Step; 2] {
    let new = model.written.fresh_name(&format!("{iname}_{ending}"));
    let equation = Condition::equation(&Aff::var(new), value);
    [AffineMapInames::new(iname, new, vec![equation]).into(), RenameIname::new(new, iname).into()]
}

/// For two loops that the step has fused: how far the second must lag.
fn shift(comparison: &Contrast, flip: &Flip, found: &mut Vec<Remedy>) -> Solved<()> {
    let depth = flip.first.site.place.shared(&flip.second.site.place).len();
    let fused = flip.twins[0].site.place.shared(&flip.twins[1].site.place).get(depth);
    let (Some(fused), Some(own)) = (fused, flip.second.site.place.loops.get(depth)) else { return Ok(()) };
    let (name, mut lag) = (own.iname, 0);
    for variable in comparison.before.variables() {
        for other in comparison.flips(variable, &|_| true, usize::MAX)? {
            let lead = other.twins[0].var(&fused.iname) - other.twins[1].var(&fused.iname);
            let Some(ahead) = other.pairs.max(&lead)? else {
                found.push(Remedy::fact(format!(
                    "no fixed lag of `{name}` is enough, so the loops must stay apart"
                )));
                return Ok(());
            };
            lag = lag.max(ahead);
        }
    }
    if lag > 0 {
        let steps = renumbering(comparison.before, name, "shifted", &(Aff::var(name) + lag));
        found.push(Remedy::new(
            format!("the loops may be fused if `{name}` lags by {lag}"),
            Before(steps.into()),
        ));
    }
    Ok(())
}

/// For two accesses of a statement that is a reduction written by hand.
fn atomic(a: &Instance, b: &Instance) -> Option<Remedy> {
    let is_update = a.access.site == b.access.site && a.access.update.is_some() && b.access.update.is_some();
    let reason = "if the order of these updates does not matter, mark them `{atomic}`";
    is_update.then(|| Remedy::new(reason, Atomic(a.site.statement.origin.owner)))
}

/// `previous` is the kernel before the step.
pub fn for_race(model: &Model, previous: Option<&Model>, race: &Race) -> Vec<Remedy> {
    gathered(|found| {
        let (write, other) = (&race.write, &race.other);
        found.extend(atomic(write, other));
        if race.between != Between::Lanes {
            barriers(race, found);
        }
        let place = &write.site.place;
        let shared = place.shared(&other.site.place).iter().map(|enclosing| &enclosing.iname);
        let axis = place.axes().chain(shared).find(|name| differs(race, name));
        axis.zip(previous).map_or(Ok(()), |(axis, previous)| other_loops(model, previous, race, axis, found))
    })
}

fn differs(Race { write, other, point, .. }: &Race, name: &Name) -> bool {
    write.eval(&Aff::var(name), point) != other.eval(&Aff::var(name), point)
}

/// A barrier between the two statements, one at the end of the loop that carries the race, and both.
fn barriers(race: &Race, found: &mut Vec<Remedy>) {
    let mut ends = [race.write.site, race.other.site];
    ends.order_by_key(|site| site.place.position);
    let ([a, b], [first, second]) = (ends.map(|it| &it.statement), ends.map(|it| it.statement.origin.owner));
    let excuses = |a: &Statement, b: &Statement| a.no_sync_with.contains(&b.id);
    if race.write.access.space == Space::Local && (excuses(a, b) || excuses(b, a)) {
        found.push(Remedy::fact(format!("`nosync` takes away a barrier that `{first}` and `{second}` need")));
        return;
    }
    let loops = Vec::from_iter(ends[0].place.shared(&ends[1].place).iter().map(|enclosing| enclosing.iname));
    let barrier = |before: Name, after: Option<Name>, within: &[Name]| {
        Step::from(AddBarrier {
            insn_before: Some(Match::ids(&[before])),
            insn_after: after.map(|id| Match::ids(&[id])),
            synchronization_kind: barrier_kind(race),
            within_inames: (!within.is_empty()).then(|| within.into()),
            ..AddBarrier::new()
        })
    };
    let between = (first != second).then(|| {
        (format!("`{second}` must wait for all of `{first}`"), barrier(first, Some(second), &loops))
    });
    let around = |carrier: usize| {
        let reason = format!("each iteration of `{}` must wait for the one before", loops[carrier]);
        (reason, barrier(second, None, &loops[..=carrier]))
    };
    let carrier = loops.iter().position(|name| differs(race, name));
    if let Some((reason, step)) = carrier.map(around).or(between.clone()) {
        found.extend(on_either_side(&reason, step));
    }
    // A witness shows one of the two races of a loop that passes values back and forth.
    if let Some(((one, between), (other, around))) =
        between.zip(carrier.or(loops.len().checked_sub(1)).map(around))
    {
        found.push(Remedy::new(format!("{one}, and {other}"), Before(vec![between, around])));
    }
}

fn barrier_kind(race: &Race) -> BarrierKind {
    if race.between == Between::Groups { BarrierKind::Global } else { BarrierKind::Local }
}

/// Before the step at fault, so that no kernel on the way is wrong, or else after it.
fn on_either_side(reason: &str, step: Step) -> [Remedy; 2] {
    [Before(vec![step.clone()]), After(step)].map(|amendment| Remedy::new(reason, amendment))
}

/// For a loop that carried a dependence before it was put on `axis`: a loop that does not, or a wavefront.
fn other_loops(
    model: &Model,
    previous: &Model,
    race: &Race,
    axis: &Name,
    found: &mut Vec<Remedy>,
) -> Solved<()> {
    let (site, loops) = (race.write.site, loop_summaries(previous)?);
    let parallelism = |name: &Name| loops.iter().find(|own| own.iname == **name).map(|own| own.parallelism);
    // A step that splits a loop and tags its parts is told about the whole loop.
    let whole = site.point.iter().find(|(_, value)| value.mentions(axis)).map(|(name, _)| *name);
    let tagged = model.iname_on(site, axis);
    let from = whole.filter(|_| parallelism(&tagged).is_none()).unwrap_or(tagged);
    if parallelism(&from) != Some(Parallelism::Sequential) {
        return Ok(());
    }
    let others = site.place.loops.iter().map(|enclosing| enclosing.iname);
    for to in others.filter(|name| parallelism(name) == Some(Parallelism::Parallel)) {
        let reason = format!("`{from}` carries a dependence but `{to}` does not, so tag that one instead");
        found.push(Remedy::new(reason, Instead(Variation::OnLoop { from, to })));
    }
    if let [.., (outer, _), (inner, _)] = site.point[..]
        && [outer, inner].contains(&from)
        && race.between != Between::Lanes
        && let Some(front) = wavefront(previous, [outer, inner])?
    {
        let wave = if from == outer { inner } else { outer };
        let around = site.point[..site.point.len() - 2].iter().map(|(name, _)| *name);
        let barrier = AddBarrier {
            insn_before: Some(Match::ids(&[site.statement.origin.owner])),
            synchronization_kind: barrier_kind(race),
            within_inames: Some(around.chain([wave]).collect()),
            ..AddBarrier::new()
        };
        let mut steps = Vec::from(renumbering(previous, wave, "skewed", &front));
        steps.extend([PrioritizeLoops::new([wave, from]).into(), barrier.into()]);
        let reason = format!(
            "`{from}` carries a dependence, but not within a wavefront. `{wave}` can count those, with a barrier \
             after each"
        );
        found.push(Remedy::new(reason, Before(steps)));
    }
    found.push(Remedy::fact(format!("`{from}` carries a dependence, so it must stay sequential")));
    Ok(())
}

/// For a value that comes by way of a stale copy, or was to pass between work-items through memory that they do not share.
pub fn for_storage(comparison: &Contrast, difference: &Difference) -> Vec<Remedy> {
    let Difference { old, new, .. } = difference;
    if let Some(copy) = new.copy(comparison.after) {
        let (copy, read) = (&copy.variable, &new.reads[0].access.variable);
        let early = format!("`{copy}` must be filled further in, after the writes that it needs");
        let partial = format!("while `{copy}` stands in for `{read}`, every access must use it");
        return vec![match copy == read {
            true => Remedy::new(early, Instead(Variation::SweepingLess)),
            false => Remedy::new(partial, Instead(Variation::Everywhere)),
        }];
    }
    let mut found = Vec::from_iter(old.write.and_then(|write| atomic(&write, old.last_read())));
    let Instance { access, site, .. } = new.last_read();
    let is_shared_array = access.space == Space::Private && access.rank > 0 && !site.place.items.is_empty();
    if is_shared_array && new.is_unwritten(comparison.after) {
        let step = SetTemporaryAddressSpace::new(access.variable, Some(Space::Local));
        let reason = format!("work-items can share `{}` only in local memory", access.variable);
        found.extend(on_either_side(&reason, step.into()));
    }
    found
}
