//! The sizes of a run, what they cost, and the choice of those that nobody gives.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use base::sorting::Gathering;
use base::{Name, Result};
use interpret::sizes::{AxisLengths, SizeValues, choose, prime_from, size_names};
use interpret::{Resolved, baseline_sizes};
use ir::schedule::Scheduled;
use serde::{Deserialize, Serialize};

use super::standard::baseline_of;
use crate::Document;

/// Sizes that nobody gives start from the first of these at which the kernel is quick. Each is past a common tile size.
const DEFAULT_SIZES: [i64; 7] = [1031, 263, 67, 37, 19, 11, 5];
/// The most operations of a run whose sizes nobody gives.
const DEFAULT_COST: u64 = 1_000_000;
/// The work-groups that every device allows along an axis.
const PORTABLE_GROUPS: i64 = 65_535;

/// The integer arguments that bound loops or give shapes, with their values. They print as `m = 3, n = 5`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunSizes(BTreeMap<String, i64>);

impl Deref for RunSizes {
    type Target = BTreeMap<String, i64>;
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl FromIterator<(String, i64)> for RunSizes {
    fn from_iter<I: IntoIterator<Item = (String, i64)>>(sizes: I) -> Self {
        Self(sizes.into_iter().gather())
    }
}

impl fmt::Display for RunSizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each: Vec<String> = self.iter().map(|(name, size)| format!("{name} = {size}")).collect();
        f.write_str(&each.join(", "))
    }
}

/// The sizes that a user can set. The rest are lengths that only the data can tell.
pub(super) fn settable(scheduled: &Scheduled) -> impl Iterator<Item = Name> {
    size_names(&scheduled.kernel).into_iter().filter(|name| !scheduled.data_lengths.contains_key(name))
}

/// Prices sizes for one step.
pub(super) struct Scales<'a> {
    pub document: &'a Document,
    pub step: usize,
    pub scheduled: &'a Scheduled,
}

/// A value for every size, and the operations that the reference takes at them.
#[derive(Clone, PartialEq)]
pub(super) struct Weighed {
    pub values: SizeValues,
    pub cost: u64,
}

impl Scales<'_> {
    pub fn weigh(&self, values: SizeValues) -> Weighed {
        let cost = || {
            let baseline = self.document.scheduled(baseline_of(self.document, self.step))?;
            let values = baseline_sizes(&baseline, &self.scheduled.kernel, &values);
            Result::<u64>::Ok(Resolved::new(&baseline, &|name| values.get(name).copied())?.cost())
        };
        Weighed { cost: cost().unwrap_or(u64::MAX), values }
    }

    /// Adds the sizes that are not `settled`, such that the run is quick and fits any device.
    pub fn complete(&self, settled: &SizeValues, lengths: &AxisLengths) -> Weighed {
        let from = |start: i64| {
            let mut values = settled.clone();
            choose(self.scheduled, &mut values, lengths, &|_, rank| prime_from(start, rank));
            values
        };
        let mut chosen = self.weigh(from(DEFAULT_SIZES[0]));
        for &start in &DEFAULT_SIZES[1..] {
            if chosen.cost <= DEFAULT_COST && fits_any_device(self.scheduled, &chosen.values) {
                break;
            }
            let smaller = from(start);
            if smaller == chosen.values {
                break;
            }
            chosen = self.weigh(smaller);
        }
        chosen
    }

    /// Smaller sizes that cost at most `budget`, or else as little as the assumptions allow. `None` if none cost less.
    pub fn reduce(&self, full: &Weighed, budget: u64) -> Option<Weighed> {
        let value = |name: &Name| full.values.get(name).copied();
        let mut limit = size_names(&self.scheduled.kernel).iter().filter_map(value).max()?;
        let mut cheapest: Option<Weighed> = None;
        while limit > 1 && cheapest.as_ref().is_none_or(|it| it.cost > budget) {
            limit = limit * 3 / 4;
            let wished = |name: &Name, rank| value(name).unwrap_or(limit).min(prime_from(limit, rank));
            let mut values = SizeValues::new();
            choose(self.scheduled, &mut values, &AxisLengths::new(), &wished);
            let reduced = self.weigh(values);
            if reduced.cost < cheapest.as_ref().unwrap_or(full).cost {
                cheapest = Some(reduced);
            }
        }
        cheapest
    }
}

/// Whether no launch has more groups along an axis than some device allows.
pub(super) fn fits_any_device(scheduled: &Scheduled, values: &SizeValues) -> bool {
    Resolved::new(scheduled, &|name| values.get(name).copied())
        .map_or(true, |it| it.most_groups() <= PORTABLE_GROUPS)
}
