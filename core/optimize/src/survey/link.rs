//! A dependence, with its distances.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Deref;

use base::Name;
use base::sets::Aff;
use check::Ordering;
use ir::kernel::DependenceKind;

use super::Task;

pub struct Link {
    ordering: Ordering,
    /// The loops that the two ends share, outermost first.
    shared: Vec<(Name, OnceCell<Distance>)>,
}

/// The least and the greatest of a difference between two ends. An unbounded one is the extreme of its type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    pub min: i64,
    pub max: i64,
}

impl Distance {
    pub const ZERO: Self = Self { min: 0, max: 0 };
    pub const ANY: Self = Self { min: i64::MIN, max: i64::MAX };
}

impl Deref for Link {
    type Target = Ordering;

    fn deref(&self) -> &Ordering {
        &self.ordering
    }
}

impl Link {
    pub(super) fn new(ordering: Ordering, tasks: &[&Task]) -> Option<Self> {
        let task = |index: usize| tasks.iter().find(|task| task.index == index);
        let (source, sink) = (task(ordering.source.statement)?, task(ordering.sink.statement)?);
        let shared = source.loops.iter().take_while(|level| sink.is_in(level));
        Some(Self { shared: shared.map(|level| (level.iname, OnceCell::new())).collect(), ordering })
    }

    /// The [`Task::index`] of its source and of its sink.
    pub fn ends(&self) -> [usize; 2] {
        [self.source.statement, self.sink.statement]
    }

    /// How many loops lie outside its carrier. With no carrier, that is all that its ends share.
    pub fn depth(&self) -> usize {
        self.shared.iter().position(|(iname, _)| Some(*iname) == self.carrier).unwrap_or(self.shared.len())
    }

    /// How many iterations of a loop its sink lies after its source. `None` unless both are in that loop.
    pub fn distance(&self, iname: Name) -> Option<Distance> {
        let at = self.shared.iter().position(|(own, _)| *own == iname)?;
        let measure = || self.range(&(self.sink.var(iname) - self.source.var(iname)));
        Some(if at < self.depth() { Distance::ZERO } else { *self.shared[at].1.get_or_init(measure) })
    }

    /// The range of an expression in the variables of its ends.
    pub fn range(&self, value: &Aff) -> Distance {
        let (min, max) = (self.pairs.min(value).ok().flatten(), self.pairs.max(value).ok().flatten());
        Distance { min: min.unwrap_or(i64::MIN), max: max.unwrap_or(i64::MAX) }
    }
}

/// A clause for a note: "`a[i - 1]` reads what `a[i]` wrote in an earlier iteration of `i`".
impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (does, may_do, did) = match self.kind {
            DependenceKind::Flow => ("reads", "may read", "wrote"),
            DependenceKind::Anti => ("overwrites", "may overwrite", "read"),
            DependenceKind::Output => ("overwrites", "may overwrite", "wrote"),
        };
        let verb = if self.is_exact { does } else { may_do };
        write!(f, "`{}` {verb} what `{}` {did}", self.sink.expr, self.source.expr)?;
        self.carrier.map_or(Ok(()), |iname| write!(f, " in an earlier iteration of `{iname}`"))
    }
}
