//! The least skews and shifts under which no dependence points backwards.

use std::rc::Rc;

use base::Name;
use base::sets::Aff;
use base::sorting::Sorting;

use super::sweep::{Sweep, Unit};
use crate::cpu::data::is_scratch;
use crate::draft::{Stop, Tried};
use crate::survey::{Link, Survey};

/// The steepest skews by time and by the dimension before.
const MAX_BY_TIME: i64 = 64;
const MAX_BY_OUTER: i64 = 8;

/// How one dimension leans. A task at `x` goes to `x + by_time*t + by_outer*(its place in the dimension before) + shift`.
pub struct Slant {
    pub by_time: i64,
    pub by_outer: i64,
    /// For each task of the sweep.
    pub shifts: Vec<i64>,
}

/// A dependence between two units, with its least distances.
struct Edge {
    ends: [usize; 2],
    /// In time, in the dimension before, and in this one.
    distances: [i64; 3],
}

/// The slants of as many dimensions as can be tiled, and the dependence that forbids the next.
pub fn slants(survey: &Survey, sweep: &Sweep) -> Tried<(Vec<Slant>, Option<Rc<Link>>)> {
    let mut links = survey.links(&survey.inside(&sweep.time))?;
    links.retain(|link| link.depth() >= sweep.depth);
    // The first obstacle is the one that is named, and one in the grid itself is the plainest.
    links.order_by_key(|link| sweep.main.writes().all(|write| write.variable != link.variable));
    let (mut slants, mut outer) = (Vec::new(), vec![0; links.len()]);
    while let Some(units) = sweep.units(slants.len() + 1) {
        let mut edges = Vec::new();
        for (link, outer) in links.iter().zip(&mut outer) {
            if is_scratch(link.variable, units.iter().map(|unit| &unit.tasks[..])) {
                continue;
            }
            let unit_of = |end| units.iter().position(|unit| unit.tasks.iter().any(|task| task.index == end));
            let [Some(source), Some(sink)] = link.ends().map(unit_of) else { return Err(Stop) };
            let steps = i64::from(link.carrier == Some(sweep.time.iname));
            // Within a time step, the units run one after another.
            let least = distance(link, &units[source], &units[sink]).filter(|_| steps > 0 || source <= sink);
            let Some(least) = least else { return Ok((slants, Some(link.clone()))) };
            edges.push(Edge { ends: [source, sink], distances: [steps, *outer, least] });
            *outer = least;
        }
        let Some(slant) = least_slant(&units, &edges) else { break };
        slants.push(slant);
    }
    Ok((slants, None))
}

/// The least distance of a dependence along the last dimension of its units, if it has one.
fn distance(link: &Link, source: &Unit, sink: &Unit) -> Option<i64> {
    let at = |unit: &Unit, end: &check::End| {
        let own = |name: &Name| unit.tasks[0].level(*name).map(|_| end.var(*name));
        Some(unit.place.last()?.value().substitute(&own))
    };
    let difference: Aff = at(sink, &link.sink)? - at(source, &link.source)?;
    link.pairs.min(&difference).ok()?.filter(|least| least.abs() <= MAX_BY_TIME * MAX_BY_TIME)
}

fn least_slant(units: &[Unit], edges: &[Edge]) -> Option<Slant> {
    let mut factors = (0..=MAX_BY_OUTER).flat_map(|outer| (0..=MAX_BY_TIME).map(move |time| (time, outer)));
    factors.find_map(|(by_time, by_outer)| {
        let shifts = shifts(units.len(), edges, by_time, by_outer)?;
        let each = units.iter().zip(shifts).flat_map(|(unit, shift)| vec![shift; unit.tasks.len()]);
        Some(Slant { by_time, by_outer, shifts: each.collect() })
    })
}

/// The least shifts that leave no distance negative, as longest paths by Bellman and Ford's method.
fn shifts(count: usize, edges: &[Edge], by_time: i64, by_outer: i64) -> Option<Vec<i64>> {
    let mut shifts = vec![0; count];
    for _ in 0..=count {
        let mut is_settled = true;
        for Edge { ends: [source, sink], distances: [steps, outer, own] } in edges {
            let needed = shifts[*source] - (own + by_time * steps + by_outer * outer);
            if shifts[*sink] < needed {
                (shifts[*sink], is_settled) = (needed, false);
            }
        }
        if is_settled {
            return Some(shifts);
        }
        base::budget::affords(edges.len()).then_some(())?;
    }
    None
}
