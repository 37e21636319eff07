//! A basis of the integer lattice that suits a polytope, by the reduction of Lenstra, Lenstra and Lovász (1982).
//!
//! Floating point only chooses the steps. Each is exact and unimodular, so rounding can make the basis a poor one,
//! but never one that misses a point.

use super::budget::spend;
use super::simplex::Band;
use super::{Solved, advance};

/// Wider bands count as this wide, which keeps all weights within the precision of a float.
const MAX_WIDTH: u64 = 1 << 22;

/// The length of a unit step that moves no band. It is far below that of any step that moves one.
const FREE_STEP: f64 = 1.0 / (1_u64 << 34) as f64;

/// Vectors that are short and nearly orthogonal, where a length is how far each band moves, as a share of its
/// width. The polytope is thinnest along the last of them.
pub(super) fn reduced_basis(unknowns: usize, bands: &[&Band], widths: &[u64]) -> Solved<Vec<Vec<i64>>> {
    let size = bands.len() + unknowns;
    let weights = widths.iter().map(|width| 1.0 / (0.5 + *width.min(&MAX_WIDTH) as f64));
    let weights: Vec<f64> = weights.chain(std::iter::repeat_n(FREE_STEP, unknowns)).collect();
    // Each vector is kept after what it adds to each band.
    let unit = |axis: usize| {
        let moves = bands.iter().map(|band| band.coefficients[axis]);
        moves.chain((0..unknowns).map(|other| i64::from(other == axis))).collect()
    };
    let mut vectors: Vec<Vec<i64>> = (0..unknowns).map(unit).collect();
    let mut orthogonal: Vec<Orthogonal> = Vec::new();
    while orthogonal.len() < unknowns {
        let at = orthogonal.len();
        spend(2 + (at + 2) * size / 8)?;
        let mut own = Orthogonal::new(&vectors[at], &weights, &orthogonal);
        let (earlier, rest) = vectors.split_at_mut(at);
        for (index, other) in orthogonal.iter().enumerate().rev() {
            // The margin keeps a tie from going to and fro.
            if own.shares[index].abs() > 0.51 {
                let times = own.shares[index].round();
                advance(&mut rest[0], (-times as i64).max(-i64::MAX), &earlier[index])?;
                let theirs = other.shares.iter().chain([&1.0]);
                own.shares.iter_mut().zip(theirs).for_each(|(own, theirs)| *own -= times * theirs);
            }
        }
        match orthogonal.last().zip(own.shares.last()) {
            Some((last, share)) if own.square < (0.75 - share * share) * last.square => {
                vectors.swap(at - 1, at);
                orthogonal.pop();
            }
            _ => orthogonal.push(own),
        }
    }
    Ok(vectors.into_iter().map(|vector| vector[bands.len()..].to_vec()).collect())
}

/// The part of a vector that is orthogonal to the earlier ones.
struct Orthogonal {
    rest: Vec<f64>,
    square: f64,
    /// How much of the rest of each earlier vector it held.
    shares: Vec<f64>,
}

impl Orthogonal {
    fn new(vector: &[i64], weights: &[f64], earlier: &[Orthogonal]) -> Self {
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let mut rest: Vec<f64> = vector.iter().zip(weights).map(|(it, weight)| *it as f64 * weight).collect();
        let remove = |other: &Orthogonal| {
            let share = product(&rest, &other.rest) / other.square;
            if share != 0.0 {
                rest.iter_mut().zip(&other.rest).for_each(|(own, theirs)| *own -= share * theirs);
            }
            share
        };
        let shares = earlier.iter().map(remove).collect();
        Self { square: product(&rest, &rest), rest, shares }
    }
}
