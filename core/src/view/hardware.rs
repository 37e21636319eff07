//! Models of a cache, of global memory's sectors and of local memory's banks. Addresses count bytes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The work-items that run in lockstep.
pub const WARP: usize = 32;
/// One transaction moves an aligned sector of this many bytes.
pub const SECTOR: u64 = 32;
pub const BANKS: usize = 32;
/// Each bank serves one word of this many bytes in a pass.
const WORD: u64 = 4;

/// The largest cache, line and set that are simulated.
const MAX_CACHE: CacheShape = CacheShape { bytes: 1 << 20, line: 256, ways: 256 };

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CacheShape {
    pub bytes: u64,
    pub line: u64,
    pub ways: u64,
}

/// A set-associative cache that evicts the least recently used line. Writes allocate as reads do.
pub struct Cache {
    pub shape: CacheShape,
    /// The lines of each set, the most recently used last.
    sets: Vec<Vec<u64>>,
}

/// A line that was brought in, and the line that left for it.
#[derive(Debug, PartialEq)]
pub struct Fill(pub u64, pub Option<u64>);

impl Cache {
    /// A shape that no cache can have gives the nearest that one can.
    pub fn new(shape: CacheShape) -> Self {
        let line = shape.line.clamp(WORD, MAX_CACHE.line);
        let lines = shape.bytes.clamp(line, MAX_CACHE.bytes) / line;
        let ways = shape.ways.clamp(1, lines.min(MAX_CACHE.ways));
        let sets = lines / ways;
        Self {
            shape: CacheShape { bytes: sets * ways * line, line, ways },
            sets: vec![Vec::new(); sets as usize],
        }
    }

    /// No fills is a hit.
    pub fn access(&mut self, bytes: &Range<u64>) -> Vec<Fill> {
        blocks(bytes, self.shape.line).filter_map(|line| self.touch(line)).collect()
    }

    fn touch(&mut self, line: u64) -> Option<Fill> {
        let count = self.sets.len() as u64;
        let set = &mut self.sets[(line % count) as usize];
        let found = set.iter().rposition(|&held| held == line).map(|at| set.remove(at));
        set.push(line);
        let evicted = (set.len() as u64 > self.shape.ways).then(|| set.remove(0));
        found.is_none().then_some(Fill(line, evicted))
    }
}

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

fn blocks(bytes: &Range<u64>, size: u64) -> Range<u64> {
    bytes.start / size..bytes.end.div_ceil(size)
}
