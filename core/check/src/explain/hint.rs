//! What would make an illegal step legal. Each hint is checked against the kernel's dependences.

use base::Name;
use base::sets::{Aff, Constraint, Point, Solved};
use base::sorting::Sorting;
use ir::kernel::{BarrierKind, Space, Statement};
use ir::notation::Match;
use ir::step::{
    AddBarrier, AffineMapInames, Condition, PrivatizeTemporariesWithInames, SetTemporaryAddressSpace, Step,
    TagInames,
};

use crate::compare::{Contrast, Difference, Flip};
use crate::dependences::{is_reuse, loop_summaries};
use crate::model::{CellAccess, Instance, Model, conflicts, unequal};
use crate::race::{Between, Race};
use crate::report::{Hint, Parallelism};

/// The steepest skew that a hint proposes.
const MAX_SKEW: i64 = 8;

fn hint(text: String, step: Option<Step>) -> Option<Hint> {
    Some(Hint { text, step })
}

fn skewed(model: &Model, iname: &Name) -> Name {
    model.written.fresh_name(&format!("{iname}_skewed"))
}

/// The step that replaces `iname` by `new`, which has this value.
fn remap(iname: &Name, new: Name, value: &Aff) -> Step {
    AffineMapInames::new(*iname, new, vec![Condition::equation(&Aff::var(new), value)]).into()
}

pub fn for_flip(comparison: &Contrast, flip: &Flip, point: &Point) -> Solved<Option<Hint>> {
    let (before, write) =
        (comparison.before, if flip.first.access.is_write { flip.first } else { flip.second });
    let Some(depth) = flip.carrier else { return shift(comparison, flip) };
    let carrier = &flip.first.site.place.loops[depth].iname;
    if write.access.space == Space::Private && is_reuse(before, write.access, carrier)? {
        let name = &write.access.variable;
        let step = PrivatizeTemporariesWithInames {
            only_var_names: Some((*name).into()),
            ..PrivatizeTemporariesWithInames::new(*carrier)
        };
        return Ok(hint(
            format!("give each iteration of `{carrier}` its own `{name}` before this step"),
            Some(step.into()),
        ));
    }
    if let Some(text) = accumulation(before, &flip.first, &flip.second) {
        return Ok(hint(text, None));
    }
    let distance = |(name, own): &'_ (Name, Aff)| {
        Some((
            *name,
            flip.second.eval(flip.second.site.coordinate(name)?, point)? - flip.first.eval(own, point)?,
        ))
    };
    let distances: Vec<(Name, i64)> = flip.first.site.point.iter().filter_map(distance).collect();
    let find =
        |sign: i64| distances.iter().find(|(_, distance)| distance.signum() == sign).map(|(name, _)| name);
    let Some(outer) = find(1) else { return Ok(None) };
    let in_order = format!("`{outer}` carries this dependence, so its iterations must stay in order");
    let Some(inner) = find(-1) else {
        let is_split = flip.twins[0].site.place.shared(&flip.twins[1].site.place).len() <= depth
            && flip.first.site.root() != flip.second.site.root();
        let together = format!("{in_order}, with both statements in one loop");
        return Ok(hint(if is_split { together } else { in_order }, None));
    };
    let runs_upwards = |value: &Aff| value.terms().iter().any(|(_, factor)| *factor > 0);
    if !flip.twins[0].site.coordinate(outer).is_some_and(runs_upwards) {
        return Ok(hint(in_order, None));
    }
    Ok(skew(before, outer, inner, 0)?.and_then(|step| {
        let skewed = skewed(before, inner);
        let text = format!(
            "after a skew no dependence runs backwards along `{inner}`, so the loops may be interchanged or tiled. \
             Use `{skewed}` in place of `{inner}`, and before the steps that do, add"
        );
        hint(text, Some(step))
    }))
}

/// The step that skews `inner` by `outer` just enough that each dependence moves at least `least` along it.
fn skew(model: &Model, outer: &Name, inner: &Name, least: i64) -> Solved<Option<Step>> {
    let mut factor = 1;
    for variable in model.variables() {
        let pairs = conflicts(model.sampled(model.uses(variable)));
        for (a, b) in pairs.filter(|(a, b)| a.space != Space::Private && !model.commute(a, b)) {
            let [first, second] = model.pair(a, b);
            let distance = |name| {
                Some(second.aff(second.site.coordinate(name)?) - first.aff(first.site.coordinate(name)?))
            };
            let (Some(across), Some(along)) = (distance(outer), distance(inner)) else { continue };
            let around = first
                .site
                .point
                .iter()
                .map(|(name, _)| name)
                .take_while(|name| *name != outer && *name != inner);
            let pairs = around
                .filter_map(distance)
                .fold(first.meets(&second), |pairs, d| pairs.with(Constraint::eq(d, 0)));
            let moves = unequal([(across.clone(), 0.into()), (along.clone(), 0.into())]);
            let pairs = pairs.and(&first.before(&second)).and(&moves);
            while !pairs.implies(&Constraint::ge(across.clone() * factor + &along, least))? {
                factor += 1;
                if factor > MAX_SKEW {
                    return Ok(None);
                }
            }
        }
    }
    Ok(Some(remap(inner, skewed(model, inner), &(Aff::var(outer) * factor + Aff::var(inner)))))
}

/// For two loops that the step has fused: how far the second must lag.
fn shift(comparison: &Contrast, flip: &Flip) -> Solved<Option<Hint>> {
    let depth = flip.first.site.place.shared(&flip.second.site.place).len();
    let fused = flip.twins[0].site.place.shared(&flip.twins[1].site.place).get(depth);
    let (Some(fused), Some(own)) = (fused, flip.second.site.place.loops.get(depth)) else { return Ok(None) };
    let mut lag = 0;
    for variable in comparison.before.variables() {
        for other in comparison.flips(variable, &|_| true, usize::MAX)? {
            let lead = other.twins[0].var(&fused.iname) - other.twins[1].var(&fused.iname);
            let Some(ahead) = other.pairs.max(&lead)? else {
                let text = format!("no fixed lag of `{}` is enough, so the loops must stay apart", own.iname);
                return Ok(hint(text, None));
            };
            lag = lag.max(ahead);
        }
    }
    let name = &own.iname;
    let shifted = comparison.before.written.fresh_name(&format!("{name}_shifted"));
    let text = format!(
        "the loops may be fused if `{name}` lags by {lag}. Fuse `{shifted}` in its place, and before this step add"
    );
    let step = remap(name, shifted, &(Aff::var(name) + lag));
    Ok(hint(text, Some(step)).filter(|_| lag > 0))
}

/// Advice for a statement that is a reduction written by hand. It is none if something sees the partial results.
fn accumulation(model: &Model, a: &Instance, b: &Instance) -> Option<String> {
    let operation =
        a.access.update.filter(|_| a.access.site == b.access.site && b.access.update.is_some())?;
    let is_alongside = |access: &&CellAccess| {
        let (place, other) = (&a.site.place, model.site(access));
        !other.is_output()
            && other.place.launch == place.launch
            && other.place.shared(place).len() == place.loops.len()
    };
    if model.uses(&a.access.variable).filter(is_alongside).any(|access| access.update != Some(operation)) {
        return None;
    }
    let reduction =
        if operation.len() > 1 { format!("write it as `{operation}(…)`, or ") } else { String::new() };
    Some(format!("if the order of these updates does not matter, {reduction}mark the statement `{{atomic}}`"))
}

/// `previous` is the kernel before the step.
pub fn for_race(model: &Model, previous: Option<&Model>, race: &Race) -> Solved<Option<Hint>> {
    let (write, other) = (&race.write, &race.other);
    if let Some(text) = accumulation(model, write, other) {
        return Ok(hint(text, None));
    }
    let differs =
        |name: &&Name| write.eval(&Aff::var(*name), &race.point) != other.eval(&Aff::var(*name), &race.point);
    let place = &write.site.place;
    let shared = place.shared(&other.site.place).iter().map(|enclosing| &enclosing.iname);
    let Some(axis) = place.axes().chain(shared.clone()).find(differs) else { return Ok(None) };
    let iname = model.iname_on(write.site, axis);
    let carrier = shared.clone().find(differs).filter(|_| race.between != Between::Lanes);
    let (kind, barrier) = match race.between {
        Between::Groups => (BarrierKind::Global, "gbarrier"),
        Between::Items | Between::Lanes => (BarrierKind::Local, "lbarrier"),
    };
    let Some(previous) = previous else { return Ok(None) };
    let loops = loop_summaries(previous)?;
    let parallelism = |name: &Name| loops.iter().find(|own| own.iname == **name).map(|own| own.parallelism);
    // A step that splits a loop and tags its parts is told about the whole loop.
    let whole = write.site.point.iter().find(|(_, value)| value.mentions(axis)).map(|(name, _)| name);
    let tag = model.written.tag(&iname);
    let iname = *whole.filter(|_| parallelism(&iname).is_none()).unwrap_or(&iname);

    if race.between != Between::Lanes && parallelism(&iname).is_none_or(|own| own == Parallelism::Parallel) {
        let mut ends = [write.site, other.site];
        ends.order_by_key(|site| site.place.position);
        let [first, second] = ends.map(|site| site.statement.origin.owner);
        let [insn_before, insn_after] = [first, second].map(|id| Some(Match::ids(&[id])));
        let step =
            AddBarrier { insn_before, insn_after, synchronization_kind: kind, ..AddBarrier::new() }.into();
        let excuses = |[a, b]: [&Statement; 2]| a.no_sync_with.contains(&b.id);
        let [a, b] = ends.map(|site| &site.statement);
        return Ok(match carrier {
            _ if write.access.space == Space::Local && (excuses([a, b]) || excuses([b, a])) => {
                hint(format!("`nosync` takes away a barrier that `{first}` and `{second}` need"), None)
            }
            Some(carrier) => hint(
                format!(
                    "each iteration of `{carrier}` must wait for the one before: end its body with `... {barrier}`"
                ),
                None,
            ),
            None => hint(format!("`{second}` must wait for all of `{first}`"), Some(step))
                .filter(|_| first != second),
        });
    }
    let sequential: Vec<&Name> =
        place.loops.iter().map(|enclosing| &enclosing.iname).filter(|name| **name != iname).collect();
    for name in &sequential {
        if parallelism(name) == Some(Parallelism::Parallel) {
            let text =
                format!("`{iname}` carries a dependence but `{name}` does not, so tag that one instead");
            return Ok(hint(text, Some(TagInames::new((**name, tag)).into())));
        }
    }
    if let [(outer, _), (inner, _)] = &write.site.point[..]
        && loops.iter().all(|summary| summary.parallelism != Parallelism::Parallel)
        && let Some(step) = skew(previous, outer, inner, 1)?
    {
        let skewed = skewed(previous, inner);
        let text = format!(
            "both loops carry a dependence, but a wavefront does not. With `{skewed}` outermost and a barrier after \
             each of its iterations, `{outer}` may run in parallel. First add"
        );
        return Ok(hint(text, Some(step)));
    }
    Ok(hint(format!("`{iname}` carries a dependence, so it must stay sequential"), None))
}

/// For a value that was to pass between work-items through memory that they do not share.
pub fn for_storage(comparison: &Contrast, difference: &Difference) -> Option<Hint> {
    let ((old, _), (new, _)) = (difference.old.as_ref()?, difference.new.as_ref()?);
    if let Some(copy) = new.copy(comparison.after) {
        let (copy, read) = (&copy.variable, &new.reads[0].access.variable);
        let text = match copy == read {
            true => {
                format!("fill `{copy}` further in, after the writes that it needs, by sweeping fewer inames")
            }
            false => {
                format!("while `{copy}` stands in for `{read}`, every access must use it: widen `within`")
            }
        };
        return hint(text, None);
    }
    let (read, write) = (new.last_read(), old.write?);
    if let Some(text) = accumulation(comparison.before, &write, old.last_read()) {
        return hint(text, None);
    }
    let is_shared_array =
        read.access.space == Space::Private && read.access.rank > 0 && !read.site.place.items.is_empty();
    let name = &read.access.variable;
    let step = SetTemporaryAddressSpace::new(*name, Some(Space::Local)).into();
    hint(format!("work-items can share `{name}` only in local memory"), Some(step))
        .filter(|_| is_shared_array && new.is_unwritten(comparison.after))
}
