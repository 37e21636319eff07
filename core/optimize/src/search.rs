//! The orders in which shrinking and tuning go through their candidates.

use std::collections::BTreeSet;

/// Tries each of the `cuts` of `best` once, from the last to the first, and goes on from whatever `attempt` keeps.
/// A cut must leave those before it in their places. Says whether any was kept.
pub fn reduce<T, C>(
    best: &mut T,
    cuts: impl Fn(&T) -> Vec<C>,
    mut attempt: impl FnMut(&T, C) -> Option<T>,
) -> bool {
    let (mut untried, mut is_smaller) = (cuts(best), false);
    while let Some(cut) = untried.pop() {
        if let Some(smaller) = attempt(best, cut) {
            (*best, is_smaller) = (smaller, true);
            untried = cuts(best).into_iter().take(untried.len()).collect();
        }
    }
    is_smaller
}

/// The positive values below `value` that are worth a try, the boldest first.
pub fn smaller(value: i64) -> impl DoubleEndedIterator<Item = i64> {
    let values = BTreeSet::from([1, 2, value / 2, value.saturating_sub(1)]);
    values.into_iter().filter(move |other| (1..value).contains(other))
}

/// Every way to take one item of each list, starting with the first of each. The last list varies fastest.
/// `None` if there are more than `most`.
pub fn combinations<T: Clone>(lists: &[Vec<T>], most: usize) -> Option<Vec<Vec<T>>> {
    let count = lists.iter().try_fold(1_usize, |count, list| count.checked_mul(list.len()))?;
    let combination = |mut number: usize| {
        let take = |list: &Vec<T>| {
            let item = list[number % list.len()].clone();
            number /= list.len();
            item
        };
        let mut items: Vec<T> = lists.iter().rev().map(take).collect();
        items.reverse();
        items
    };
    (count <= most).then(|| (0..count).map(combination).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reduction_tries_each_cut_once_and_keeps_what_is_needed() {
        let (mut items, mut tries) = (vec![5, 3, 8, 1, 9, 2], 0);
        let attempt = |items: &Vec<i32>, at: usize| {
            tries += 1;
            let rest = [&items[..at], &items[at + 1..]].concat();
            (rest.contains(&3) && rest.contains(&9)).then_some(rest)
        };
        assert!(reduce(&mut items, |items| (0..items.len()).collect(), attempt));
        assert_eq!((items, tries), (vec![3, 9], 6));
    }

    #[test]
    fn combinations_count_like_digits_up_to_a_limit() {
        let lists = [vec!['a', 'b'], vec!['x', 'y']];
        assert_eq!(combinations(&lists, 4).unwrap(), [['a', 'x'], ['a', 'y'], ['b', 'x'], ['b', 'y']]);
        assert_eq!(combinations(&lists, 3), None);
        assert_eq!(combinations(&vec![vec![0, 1]; 70], usize::MAX), None);
    }
}
