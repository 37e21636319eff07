//! Sizes at which the steps of a script can be timed against each other.

use super::run::cost_at;
use super::sizes::{self, Lengths, Values, is_synthetic, nearest_allowed, size_names};
use crate::diagnostic::Result;
use crate::kernel::Variable;
use crate::{Document, Name};

/// No array has more elements than 2 to this power.
const LARGEST_POWER: u32 = 22;

/// The largest powers of two, or the nearest sizes that the assumptions allow, at which the last step takes
/// at most `budget` operations. A size that a step fixes has that value in the steps before it too.
pub fn timing_sizes(document: &Document, budget: u64) -> Result<Vec<(String, i64)>> {
    let last = document.last_step()?;
    let scheduled = document.scheduled(last)?;
    let at = |power: u32| {
        let mut values = Values::new();
        sizes::choose(&scheduled, &mut values, &Lengths::new(), &|_, _| 1 << power);
        (1 << power, values)
    };
    let fits = |(_, values): &(i64, Values)| {
        scheduled.kernel.variables.iter().all(|variable| elements(variable, values) <= 1 << LARGEST_POWER)
            && cost_at(document, last, values) <= budget
    };
    let (wish, mut values) = (2..=LARGEST_POWER).map(at).take_while(fits).last().unwrap_or_else(|| at(1));
    for earlier in (0..last).filter_map(|step| document.scheduled(step).ok()) {
        for name in size_names(&earlier.kernel) {
            if !values.contains_key(&name) {
                let value = nearest_allowed(&scheduled.kernel.assumptions, &values, &name, wish);
                values.insert(name, value);
            }
        }
    }
    let named = values.into_iter().filter(|(name, _)| !is_synthetic(name));
    Ok(named.map(|(name, value)| (name.to_string(), value)).collect())
}

fn elements(variable: &Variable, values: &Values) -> i64 {
    let value = |name: &Name| values.get(name).copied();
    variable.axes.iter().filter_map(|axis| axis.length.as_ref()?.eval(&value)).fold(1, i64::saturating_mul)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_grow_to_the_limits_and_keep_what_a_step_fixes() {
        let make = "knl = lp.make_kernel('{[i, j]: 0 <= i < m and 0 <= j < n}', 'b[i, j] = 2*a[i, j]')\n";
        let sizes = |more: &str, budget| {
            let found = timing_sizes(&Document::new(&format!("{make}{more}")), budget).unwrap();
            found.into_iter().map(|(_, size)| size).collect::<Vec<_>>()
        };
        assert_eq!(sizes("", u64::MAX), [2048, 2048]);
        assert!(sizes("", 10_000)[0] < 128);
        assert_eq!(sizes("knl = lp.fix_parameters(knl, m=3)", u64::MAX), [3, 1 << 20]);
    }
}
