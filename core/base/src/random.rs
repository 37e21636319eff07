//! Seeded random choices for inputs and property tests.

/// A SplitMix64 generator.
pub struct Random {
    state: u64,
    pub seed: u64,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { state: seed, seed }
    }

    /// A generator for each case of a test. The variables `SEED` and `CASES` set the first seed and the count.
    #[allow(clippy::disallowed_methods, reason = "only tests read the environment")]
    pub fn cases(count: u64) -> impl Iterator<Item = Random> {
        let setting = |name| std::env::var(name).ok().and_then(|text| text.parse::<u64>().ok());
        let first = setting("SEED").unwrap_or(0);
        (first..first + setting("CASES").unwrap_or(count)).map(Random::new)
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        low + ((mixed ^ (mixed >> 31)) % (high - low + 1) as u64) as i64
    }

    pub fn one_in(&mut self, count: i64) -> bool {
        self.between(1, count) == 1
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.between(0, items.len() as i64 - 1) as usize]
    }
}
