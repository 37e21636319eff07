//! A kernel's lists of things that have names.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use base::{Name, budget};
use rustc_hash::FxHashMap;

/// A shorter roster is only ever scanned.
const SHORT: usize = 24;
/// An index costs about as much as this many scans, so a roster that changes more often than that gets none.
const SCANS: u32 = 16;

pub trait Keyed: Clone {
    fn key(&self) -> Name;
}

/// A list in which a row is found by its name. Copies share the rows until one of them is changed, so a
/// kernel is cheap to copy, and a step pays only for the rosters that it touches.
#[derive(Clone)]
pub struct Roster<T>(Arc<Rows<T>>);

struct Rows<T> {
    rows: Vec<T>,
    scans: AtomicU32,
    index: OnceLock<FxHashMap<usize, usize>>,
}

impl<T: Keyed> Roster<T> {
    /// Where the first row of this name stands.
    pub fn place(&self, name: &Name) -> Option<usize> {
        let Rows { rows, scans, index } = &*self.0;
        // The charge is the same with an index or without, since who has built it is a matter of chance.
        budget::spend(1 + rows.len() / 128);
        if rows.len() < SHORT || index.get().is_none() && scans.fetch_add(1, Ordering::Relaxed) < SCANS {
            return rows.iter().position(|row| row.key() == *name);
        }
        let build = || rows.iter().enumerate().rev().map(|(at, row)| (row.key().id(), at)).collect();
        index.get_or_init(build).get(&name.id()).copied()
    }

    pub fn named(&self, name: &Name) -> Option<&T> {
        self.place(name).map(|at| &self[at])
    }

    pub fn named_mut(&mut self, name: &Name) -> Option<&mut T> {
        self.place(name).map(|at| &mut self[at])
    }
}

impl<T> Rows<T> {
    fn new(rows: Vec<T>) -> Self {
        Self { rows, scans: AtomicU32::new(0), index: OnceLock::new() }
    }
}

impl<T: Clone> Clone for Rows<T> {
    fn clone(&self) -> Self {
        Self::new(self.rows.clone())
    }
}

impl<T> Deref for Roster<T> {
    type Target = Vec<T>;
    fn deref(&self) -> &Vec<T> {
        &self.0.rows
    }
}

impl<T: Clone> DerefMut for Roster<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        let own = Arc::make_mut(&mut self.0);
        own.index.take();
        *own.scans.get_mut() = 0;
        &mut own.rows
    }
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Roster<T> {
    fn from(rows: Vec<T>) -> Self {
        Self(Arc::new(Rows::new(rows)))
    }
}

impl<T> FromIterator<T> for Roster<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        Vec::from_iter(rows).into()
    }
}

impl<T: Clone> IntoIterator for Roster<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;
    fn into_iter(self) -> Self::IntoIter {
        Arc::unwrap_or_clone(self.0).rows.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Roster<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Clone> IntoIterator for &'a mut Roster<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: PartialEq> PartialEq for Roster<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for Roster<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Keyed for Name {
        fn key(&self) -> Name {
            *self
        }
    }

    #[test]
    fn a_change_reaches_neither_a_copy_nor_an_old_index() {
        let name = |at: usize| Name::new(format!("x{at}"));
        let first: Roster<Name> = (0..100).map(name).collect();
        let mut second = first.clone();
        assert!((0..100).all(|at| first.place(&name(at)) == Some(at)));
        for removed in 1..4 {
            second.remove(0);
            assert!((0..100).all(|at| second.place(&name(at)) == at.checked_sub(removed)));
        }
        assert_eq!((first.len(), first.place(&name(1))), (100, Some(1)));
    }
}
