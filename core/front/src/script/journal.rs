//! The steps that an evaluation applied, for the one after an edit to take over.
//!
//! Evaluation is deterministic and goes from the top down. So as long as two scripts have the same statements
//! in the same places, they apply the same steps to the same kernels, in the same order.

use std::any::Any;
use std::sync::Arc;

use base::Result;
use base::budget::{self, Cost};

use crate::python::ast::{PyStmt, Suite};

#[derive(Clone, Debug, Default)]
pub struct Journal {
    source: String,
    module: Arc<Suite>,
    entries: Vec<Entry>,
}

/// One attempt to apply a step or to translate a source.
#[derive(Clone, Debug)]
struct Entry {
    /// How many of the module's statements had ended before it.
    after: usize,
    /// A failure is not kept, since it may have left the budget in any state.
    applied: Option<(Arc<dyn Any + Send + Sync>, Cost)>,
}

/// A journal that is being written.
#[derive(Default)]
pub struct Recorder<'a> {
    /// The entries of an earlier journal that still hold.
    known: &'a [Entry],
    entries: Vec<Entry>,
    ended: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(earlier: &'a Journal, source: &str, module: &Suite) -> Self {
        let unchanged =
            earlier.source.bytes().zip(source.bytes()).take_while(|(old, new)| old == new).count();
        // What follows a statement bears on how it is read, as when it shows the script to be pasted from a prompt.
        let is_same =
            |(old, new): &(&PyStmt, &PyStmt)| new.last().span.end as usize <= unchanged && old == new;
        let same = earlier.module.iter().zip(module).take_while(is_same).count();
        let known = &earlier.entries[..earlier.entries.partition_point(|entry| entry.after < same)];
        Self { known, ..Self::default() }
    }

    pub fn end_statement(&mut self) {
        self.ended += 1;
    }

    /// What `apply` gives, at the cost that it has, though it may not be called.
    pub fn apply<T: Any + Clone + Send + Sync>(&mut self, apply: impl FnOnce() -> Result<T>) -> Result<T> {
        let known = self.known.get(self.entries.len()).and_then(|it| it.applied.as_ref());
        let (applied, cost) =
            match known.and_then(|(it, cost)| Some((it.downcast_ref::<T>()?.clone(), *cost))) {
                Some((applied, cost)) => {
                    budget::charge(cost);
                    (Ok(applied), cost)
                }
                None => budget::metered(apply),
            };
        let kept = applied.clone().ok().map(|it| (Arc::new(it) as _, cost));
        self.entries.push(Entry { after: self.ended, applied: kept });
        applied
    }

    pub fn close(self, source: &str, module: Arc<Suite>) -> Journal {
        Journal { source: source.into(), module, entries: self.entries }
    }
}
