//! Exact counts, as formulas in the sizes. `docs/counting.md` says what is counted.
//!
//! There are two ways to count. [`tallies`] keeps loopy's rules, for scripts that call its functions, and
//! [`Totals`] counts what a run of the scheduled kernel does.

mod barriers;
mod events;
mod footprint;
mod tallies;
mod totals;

use base::Name;
use base::sets::{Formula, Set, Solved};
use ir::kernel::{Kernel, Variable};

pub use tallies::tallies;
pub use totals::{Amount, Doubt, Totals};

/// The most set work for one table of counts.
const MAX_WORK: u64 = 30_000_000;

/// Counts the points of sets. Most events of a kernel share a few domains, so it remembers them.
#[derive(Default)]
struct Points {
    known: Vec<(Set, Vec<Name>, Solved<Formula>)>,
}

impl Points {
    /// Over those of `vars` that the set mentions.
    fn count(&mut self, set: &Set, vars: &[Name]) -> Solved<Formula> {
        base::budget::spend(self.known.len());
        let vars: Vec<Name> = vars.iter().copied().filter(|var| set.mentions(var)).collect();
        if let Some((.., formula)) = self.known.iter().find(|(known, over, _)| known == set && *over == vars)
        {
            return formula.clone();
        }
        let formula = set.formula(&vars);
        self.known.push((set.clone(), vars, formula.clone()));
        formula
    }
}

/// A temporary that bounds the set, whose points therefore no formula in the sizes can count.
fn data_bound(kernel: &Kernel, set: &Set) -> Option<Name> {
    set.vars().into_iter().find(|name| kernel.variable(name).is_some_and(|it| !it.is_value()))
}

fn element_bytes(variable: &Variable) -> i128 {
    variable.dtype.as_ref().map_or(0, |dtype| dtype.bytes() as i128)
}

/// The value for `key`, which is `first` if it has none yet.
fn entry<K: PartialEq, V>(entries: &mut Vec<(K, V)>, key: K, first: V) -> &mut V {
    base::budget::spend(entries.len());
    let at = entries.iter().position(|(own, _)| *own == key).unwrap_or_else(|| {
        entries.push((key, first));
        entries.len() - 1
    });
    &mut entries[at].1
}
