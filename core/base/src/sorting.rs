//! Stable sorting that is compiled once. Each use of the standard sorts adds about 10 kB to the page's download.

use std::cmp::Ordering;

pub trait Sorting<T> {
    /// Each key is computed once.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);
}

impl<T> Sorting<T> for [T] {
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        if self.len() > 1 {
            let keys: Vec<K> = self.iter().map(key).collect();
            apply(self, swaps(keys.len(), &|a, b| keys[a].cmp(&keys[b])));
        }
    }

    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        apply(self, swaps(self.len(), &|a, b| compare(&self[a], &self[b])));
    }
}

pub trait Gathering: Iterator + Sized {
    /// `collect` for a `BTreeMap` or a `BTreeSet`, which would bring a sort of its own.
    fn gather<C: Default + Extend<Self::Item> + FromIterator<Self::Item>>(self) -> C {
        let mut all = C::default();
        all.extend(self);
        all
    }
}

impl<I: Iterator> Gathering for I {}

fn apply<T>(items: &mut [T], swaps: Vec<usize>) {
    for (at, other) in swaps.into_iter().enumerate() {
        items.swap(at, other);
    }
}

/// For each place in turn, the place to swap it with.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    for at in 0..count {
        // An item that stood at an earlier place has been swapped onward since.
        while sources[at] < at {
            sources[at] = sources[sources[at]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for mut random in Random::cases(200) {
            let mut ours: Vec<_> = (0..random.between(0, 40)).map(|at| (random.between(0, 9), at)).collect();
            let mut theirs = ours.clone();
            ours.order_by_key(|item| item.0);
            theirs.sort_by_key(|item| item.0);
            assert_eq!(ours, theirs);
        }
    }
}
