//! Models of global memory's sectors and of local memory's banks. Addresses count bytes.

use std::ops::Range;

/// The work-items that run in lockstep.
pub const WARP: usize = 32;
/// One transaction moves an aligned sector of this many bytes.
pub const SECTOR: u64 = 32;
pub const BANKS: usize = 32;
/// Each bank serves one word of this many bytes in a pass.
pub const WORD: u64 = 4;

/// The transactions for one access of a warp to global memory, and the fewest that could move as many bytes.
pub fn transactions(lanes: &[Range<u64>]) -> (usize, usize) {
    (distinct(lanes, SECTOR).len(), distinct(lanes, 1).len().div_ceil(SECTOR as usize))
}

/// The passes for one access of a warp to local memory, and the fewest that could serve as many words.
/// Lanes that want one word share it.
pub fn passes(lanes: &[Range<u64>]) -> (usize, usize) {
    let (words, mut banks) = (distinct(lanes, WORD), [0; BANKS]);
    words.iter().for_each(|&word| banks[(word % BANKS as u64) as usize] += 1);
    (banks.into_iter().fold(0, usize::max), words.len().div_ceil(BANKS))
}

fn distinct(lanes: &[Range<u64>], size: u64) -> Vec<u64> {
    let mut all: Vec<u64> = lanes.iter().flat_map(|bytes| blocks(bytes, size)).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The aligned blocks of this size in which the bytes lie.
pub fn blocks(bytes: &Range<u64>, size: u64) -> Range<u64> {
    bytes.start / size..bytes.end.div_ceil(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strides_cost_sectors_and_passes() {
        let warp = |first: u64, stride: u64| -> Vec<_> {
            (0..32).map(|lane| first + lane * stride).map(|word| 4 * word..4 * word + 4).collect()
        };
        let warps = [warp(0, 1), warp(1, 1), warp(0, 2), warp(0, 32), warp(0, 33), warp(5, 0)];
        assert_eq!(
            warps.each_ref().map(|it| transactions(it)),
            [(4, 4), (5, 4), (8, 4), (32, 4), (32, 4), (1, 1)]
        );
        assert_eq!(warps.each_ref().map(|it| passes(it).0), [1, 1, 2, 32, 1, 1]);
    }
}
