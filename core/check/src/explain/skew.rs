//! The skews that make a nest's dependences point forwards, as in Wolf and Lam's "A loop transformation theory and
//! an algorithm to maximize parallelism".

use base::Name;
use base::sets::{Aff, Constraint, Set, Solved};
use ir::kernel::Space;

use crate::model::{Model, conflicts, unequal};

/// The steepest skew that is looked for.
const MAX_SKEW: i64 = 8;

/// The pairs of iterations in which two accesses conflict, and their distance along each loop of a band.
struct Distances {
    pairs: Set,
    along: Vec<Aff>,
}

/// New values for loops of the band, after which no dependence runs backwards along any of them. They are to be
/// given in turn, outermost first, so each is in terms of the loops as the earlier ones have left them.
pub fn permutable(model: &Model, band: &[Name]) -> Solved<Option<Vec<(Name, Aff)>>> {
    let (mut all, mut skews) = (distances(model, band), Vec::new());
    for (inner, name) in band.iter().enumerate() {
        let mut value = Aff::var(name);
        // A loop can mend only the pairs that it carries, and harms no others. So the innermost go first.
        for outer in (0..inner).rev() {
            let is_forwards = |it: &Distances, factor| {
                let level = it.along[..outer].iter().map(|distance| Constraint::eq(distance.clone(), 0));
                let skewed = it.along[outer].clone() * factor + &it.along[inner];
                level.fold(it.pairs.clone(), Set::with).implies(&Constraint::ge(skewed, 0))
            };
            let Some(factor) = least_factor(&all, is_forwards)? else { return Ok(None) };
            for Distances { along, .. } in &mut all {
                along[inner] = along[outer].clone() * factor + &along[inner];
            }
            value = Aff::var(band[outer]) * factor + value;
        }
        skews.extend((value != Aff::var(name)).then_some((*name, value)));
    }
    Ok(Some(skews).filter(|skews| !skews.is_empty()))
}

/// The number of an iteration's wavefront: every dependence between the two loops leads to a later one.
pub fn wavefront(model: &Model, [outer, inner]: [Name; 2]) -> Solved<Option<Aff>> {
    let is_later = |it: &Distances, factor| {
        it.pairs.implies(&Constraint::ge(it.along[0].clone() * factor + &it.along[1], 1))
    };
    let factor = least_factor(&distances(model, &[outer, inner]), is_later)?;
    Ok(factor.map(|factor| Aff::var(outer) * factor + Aff::var(inner)))
}

/// A test that holds for some factor must hold for all greater ones.
fn least_factor(all: &[Distances], holds: impl Fn(&Distances, i64) -> Solved<bool>) -> Solved<Option<i64>> {
    let mut factor = 0;
    for distances in all {
        while !holds(distances, factor)? {
            factor += 1;
            if factor > MAX_SKEW {
                return Ok(None);
            }
        }
    }
    Ok(Some(factor))
}

/// Of the dependences that the band carries. Its loops are named as the statements were written.
fn distances(model: &Model, band: &[Name]) -> Vec<Distances> {
    let pairs = model.variables().flat_map(|variable| conflicts(model.sampled(model.uses(variable))));
    let ordered = pairs.filter(|(a, b)| a.space != Space::Private && !model.commute(a, b));
    let between = |(a, b)| {
        let [first, second] = model.pair(a, b);
        let distance =
            |name| Some(second.aff(second.site.coordinate(name)?) - first.aff(first.site.coordinate(name)?));
        let along: Vec<Aff> = band.iter().map(distance).collect::<Option<_>>()?;
        let around = first.site.point.iter().map(|(name, _)| name).take_while(|name| !band.contains(name));
        let level = around.filter_map(distance).map(|distance| Constraint::eq(distance, 0));
        let moves = unequal(along.iter().map(|distance| (distance.clone(), 0.into())));
        let pairs = level.fold(first.meets(&second), Set::with).and(&first.before(&second)).and(&moves);
        Some(Distances { pairs, along })
    };
    ordered.filter_map(between).collect()
}
