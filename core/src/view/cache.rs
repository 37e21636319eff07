//! A model of a cache. Addresses count bytes.

use std::ops::Range;

use optimize::hardware::{WORD, blocks};
use serde::{Deserialize, Serialize};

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
