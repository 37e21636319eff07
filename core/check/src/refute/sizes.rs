//! The sizes at which two kernels are run.

use std::collections::BTreeSet;

use base::Name;
use base::sets::{Aff, Atom, Constraint, Point, Set};
use base::sorting::{Gathering, Sorting};
use interpret::Setup;
use interpret::sizes::{SizeValues, choose, nearest_allowed, size_names, stride_names};

use super::Runs;
use crate::report::Values;

/// The most sets whose sizes are tried, and the greatest constant that is taken for the length of a tile.
const MAX_LEADS: usize = 12;
const MAX_TILE: i64 = 4_096;

impl Runs {
    /// The sizes that a caller is free to choose.
    fn free_sizes(&self) -> Vec<Name> {
        let mut names = Vec::new();
        for scheduled in &self.kernels {
            let own = size_names(&scheduled.kernel)
                .into_iter()
                .filter(|it| !scheduled.data_lengths.contains_key(it));
            let new: Vec<Name> = own.filter(|it| !names.contains(it)).collect();
            names.extend(new);
        }
        names
    }

    /// The value arguments of `point`, and each other size as near as may be to what is wished for its rank.
    pub(super) fn completed(&self, point: &Point, wish: &dyn Fn(usize) -> i64) -> SizeValues {
        let is_value = |name: &Name| {
            self.kernels.iter().any(|it| it.kernel.variable(name).is_some_and(|it| it.is_value()))
        };
        let is_given =
            |name: &Name| is_value(name) && self.kernels.iter().all(|it| !it.data_lengths.contains_key(name));
        let mut values: SizeValues =
            point.iter().filter(|(name, _)| is_given(name)).map(|(name, value)| (*name, *value)).gather();
        let strides = stride_names(&self.kernels[1].kernel);
        for (rank, name) in self.free_sizes().into_iter().filter(|it| !strides.contains(it)).enumerate() {
            if !values.contains_key(&name) {
                values.insert(name, nearest_allowed(&self.context, &values, &name, wish(rank)));
            }
        }
        choose(&self.kernels[1], &mut values, &Vec::new(), &|_, rank| wish(rank) + 1);
        values
    }

    /// The sizes of a pair of runs, as a witness gives them.
    pub(super) fn shown(&self, setups: &[Setup; 2]) -> Values {
        let mut shown = Values::new();
        for setup in setups {
            let kernel = &setup.scheduled.kernel;
            for name in kernel.variables.iter().map(|it| it.name).filter(|it| kernel.is_index(it)) {
                let value = setup.value(&name).filter(|_| shown.iter().all(|(own, _)| *name != *own));
                shown.extend(value.map(|value| (name.to_string(), value)));
            }
        }
        shown
    }

    /// The least sizes of each set, with no loop empty if that can be. A difference may need more to reach an output.
    pub(super) fn leads<'s>(&self, sets: impl Iterator<Item = &'s Set>) -> Vec<SizeValues> {
        let (names, sets) = (self.free_sizes(), sets.take(MAX_LEADS).collect::<Vec<_>>());
        let mut leads = Vec::new();
        for least in [Some(1), Some(3), None] {
            let sample = |set: &&Set| {
                let from = |set: Set, name| {
                    least.into_iter().fold(set, |set, it| set.with(Constraint::ge(Aff::var(name), it)))
                };
                let set = names.iter().fold(set.and(&self.context.clone().into()), from);
                Some(self.completed(&set.sample(&names).ok()??, &|_| 1))
            };
            let mut found: Vec<SizeValues> = sets.iter().filter_map(sample).collect();
            found.order_by_key(|sizes| {
                sizes.values().map(|it| it.unsigned_abs()).fold(0, u64::saturating_add)
            });
            leads.extend(found);
        }
        leads
    }

    pub(super) fn smallest(&self) -> Vec<SizeValues> {
        let wishes: [&dyn Fn(usize) -> i64; 6] =
            [&|_| 1, &|_| 2, &|_| 3, &|rank| 4 + rank as i64 % 3, &|rank| 7 - rank as i64 % 3, &|_| 0];
        let one_empty = (0..self.free_sizes().len().min(MAX_LEADS))
            .map(|empty| self.completed(&Point::new(), &|rank| if rank == empty { 0 } else { 2 }));
        wishes.into_iter().map(|wish| self.completed(&Point::new(), wish)).chain(one_empty).collect()
    }

    /// The sizes with one of them made less, but not 0.
    pub(super) fn below(&self, sizes: &Values) -> Vec<SizeValues> {
        let (names, strides) = (self.free_sizes(), stride_names(&self.kernels[1].kernel));
        let free = sizes.iter().map(|(name, value)| (Name::new(name), *value));
        let point: Point = free.filter(|(name, _)| !strides.contains(name)).gather();
        let mut found = Vec::new();
        for (name, &value) in point.iter().filter(|(name, _)| names.contains(name)) {
            for less in [1, value / 2, value - 1].into_iter().filter(|less| (1..value).contains(less)) {
                let point: Point = point.clone().into_iter().chain([(*name, less)]).gather();
                if self.context.contains(&|name| point.get(name).copied()) != Some(false) {
                    found.push(self.completed(&point, &|_| 1));
                }
            }
        }
        found
    }

    /// A tile of 32 hides its faults below 33. So each size in turn, and then all, go past one tile and past two.
    pub(super) fn about_constants(&self) -> Vec<SizeValues> {
        let mut constants = BTreeSet::new();
        constants.insert(4);
        for statement in self.kernels.iter().flat_map(|it| &it.kernel.statements) {
            let constraints = statement.domain.pieces().iter().flat_map(|piece| piece.constraints());
            constraints.for_each(|it| note_constants(&it.aff, &mut constants));
        }
        let (count, mut found) = (self.free_sizes().len(), Vec::new());
        for tile in constants.into_iter().filter(|it| (4..=MAX_TILE).contains(it)) {
            for large in [tile + 3, 2 * tile + 4] {
                let ranks = (0..count).map(Some).filter(|_| count > 1).chain([None]);
                let sizes = |one: Option<usize>| {
                    self.completed(&Point::new(), &|rank| {
                        if one.is_none_or(|one| one == rank) { large } else { 4 }
                    })
                };
                found.extend(ranks.map(sizes));
            }
        }
        found
    }
}

fn note_constants(aff: &Aff, constants: &mut BTreeSet<i64>) {
    // A tile's last index is one less than its length.
    constants.insert((aff.constant().saturating_abs() | 1).saturating_add(1));
    for (atom, coefficient) in aff.terms() {
        constants.insert(coefficient.abs());
        if let Atom::Floor(numerator, divisor) = atom {
            constants.insert(*divisor);
            note_constants(numerator, constants);
        }
    }
}
