//! Finds an integer point of a polyhedron, or shows that there is none.
//!
//! A few branches on the unknowns settle most. What is left is thin in a direction that is no axis, as the distance
//! between two tiles is, and goes by Lenstra's method (1983): in a basis whose last axes are the thin directions,
//! there are few slices to try.

use super::basis::reduced_basis;
use super::budget::spend;
use super::simplex::{Band, Optimum, Quantity, Tableau};
use super::{Solved, TooHard, advance, linear};

/// The most branches that are tried in the basis as given. It also bounds the stack.
const MAX_BRANCHES: usize = 24;

/// The most unknowns that are fixed one inside another, which bounds the stack.
const MAX_SLICED: usize = 256;

pub(super) fn integer_point(unknowns: usize, bands: &[Band]) -> Solved<Option<Vec<i64>>> {
    let mut tableau = Tableau::new(unknowns, bands);
    match probe(&mut tableau, true)? {
        Probed::Point(point) => return Ok(Some(point)),
        Probed::Empty => return Ok(None),
        Probed::Open => {}
    }
    let Extents { bounded, widths, rays } = extents(&mut tableau, bands)?;
    let basis = reduced_basis(unknowns, &bounded, &widths)?;
    let in_basis = |band: &Band| {
        let coefficients =
            basis.iter().map(|vector| dot(&band.coefficients, vector)).collect::<Solved<_>>()?;
        Ok(Band { coefficients, limits: band.limits })
    };
    let bounded = bounded.into_iter().map(in_basis).collect::<Solved<Vec<_>>>()?;
    let Some(coordinates) = slice(&mut Tableau::new(unknowns, &bounded), unknowns)? else { return Ok(None) };
    let mut point = vec![0; unknowns];
    for (vector, times) in basis.iter().zip(coordinates) {
        advance(&mut point, times, vector)?;
    }
    for ray in &rays {
        for band in bands {
            let rate = dot(&band.coefficients, ray)?;
            let Some(limit) = band.limits[usize::from(rate < 0)].filter(|_| rate != 0) else { continue };
            let room = linear(rate.signum(), dot(&band.coefficients, &point)?, -rate.signum(), limit);
            advance(&mut point, -room.ok_or(TooHard)?.div_euclid(rate.abs()).min(0), ray)?;
        }
    }
    Ok(Some(point))
}

pub(super) enum Probed {
    Point(Vec<i64>),
    Empty,
    Open,
}

/// What a few branches show, or rational arithmetic alone. The limits are left as they were.
pub(super) fn probe(tableau: &mut Tableau, may_branch: bool) -> Solved<Probed> {
    let mut branches = if may_branch { MAX_BRANCHES.min(2 * tableau.unknowns()) } else { 0 };
    branch(tableau, &mut branches)
}

fn branch(tableau: &mut Tableau, branches: &mut usize) -> Solved<Probed> {
    if !tableau.is_feasible()? {
        return Ok(Probed::Empty);
    }
    let Some(unknown) = fractional(tableau) else { return Ok(Probed::Point(point_of(tableau)?)) };
    if *branches == 0 {
        return Ok(Probed::Open);
    }
    *branches -= 1;
    let (value, limits @ [low, high]) = (tableau.value(unknown), tableau.limits(unknown));
    let halves = [[low, Some(value.floor()?)], [Some(value.ceil()?), high]];
    for is_upper in [value.rounds_up(), !value.rounds_up()] {
        tableau.limit(unknown, halves[usize::from(is_upper)])?;
        let found = branch(tableau, branches)?;
        tableau.limit(unknown, limits)?;
        if !matches!(found, Probed::Empty) {
            return Ok(found);
        }
    }
    Ok(Probed::Empty)
}

fn fractional(tableau: &Tableau) -> Option<Quantity> {
    (0..tableau.unknowns()).find(|&unknown| !tableau.value(unknown).is_whole())
}

fn point_of(tableau: &Tableau) -> Solved<Vec<i64>> {
    (0..tableau.unknowns()).map(|unknown| tableau.value(unknown).floor()).collect()
}

/// The bands whose sums are bounded decide whether there is a point. Any other is met by going far enough along
/// one of the rays, which harms no band.
struct Extents<'a> {
    bounded: Vec<&'a Band>,
    /// For each of those, at least the range of its sum.
    widths: Vec<u64>,
    rays: Vec<Vec<i64>>,
}

/// The tableau holds just `bands`, which have a rational point and a limit each.
fn extents<'a>(tableau: &mut Tableau, bands: &'a [Band]) -> Solved<Extents<'a>> {
    let mut extents = Extents { bounded: Vec::new(), widths: Vec::new(), rays: Vec::new() };
    tableau.is_feasible()?;
    for (sum, band) in (tableau.unknowns()..).zip(bands) {
        if extents.rays.iter().any(|ray| dot(&band.coefficients, ray).is_ok_and(|rate| rate != 0)) {
            continue;
        }
        let width = match band.limits {
            [Some(low), Some(high)] => high.abs_diff(low),
            [low, high] => match tableau.optimum(sum, if low.is_some() { 1 } else { -1 })? {
                Optimum::At(end) => end.floor()?.abs_diff(low.or(high).unwrap_or(0)),
                Optimum::Along(ray) => {
                    extents.rays.push(ray);
                    continue;
                }
            },
        };
        extents.bounded.push(band);
        extents.widths.push(width);
    }
    Ok(extents)
}

/// Tries each value of the last of the `free` unknowns, from the middle outwards, where there is most room.
fn slice(tableau: &mut Tableau, free: usize) -> Solved<Option<Vec<i64>>> {
    if !tableau.is_feasible()? {
        return Ok(None);
    }
    if fractional(tableau).is_none() {
        return point_of(tableau).map(Some);
    }
    let unknown = free - 1;
    let (Optimum::At(low), Optimum::At(high)) = (tableau.optimum(unknown, -1)?, tableau.optimum(unknown, 1)?)
    else {
        return Err(TooHard);
    };
    if tableau.unknowns() - unknown > MAX_SLICED {
        return Err(TooHard);
    }
    let (low, high) = (low.ceil()?, high.floor()?);
    let middle = low.midpoint(high).max(low);
    let (mut below, mut above) = ((low..middle).rev(), middle..=high);
    loop {
        let values = [above.next(), below.next()];
        if values == [None; 2] {
            tableau.limit(unknown, [None; 2])?;
            return Ok(None);
        }
        for value in values.into_iter().flatten() {
            tableau.limit(unknown, [Some(value); 2])?;
            if let Some(point) = slice(tableau, unknown)? {
                return Ok(Some(point));
            }
        }
    }
}

fn dot(a: &[i64], b: &[i64]) -> Solved<i64> {
    spend(1 + a.len() / 8)?;
    a.iter().zip(b).try_fold(0, |sum, (a, b)| linear(1, sum, *a, *b)).ok_or(TooHard)
}
