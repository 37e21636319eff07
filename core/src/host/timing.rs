//! Sizes at which the steps of a script, or its candidates for tuning, can be timed against each other.

use std::borrow::Borrow;

use base::{Diagnostic, Name, Result};
use interpret::sizes::{self, Lengths, Values, is_synthetic, nearest_allowed, size_names};
use ir::data::Arrays;
use ir::kernel::Variable;
use ir::schedule::Scheduled;

use super::run::{cost_at, fits_any_device};
use super::{Request, Run};
use crate::Document;

/// No array has more elements than 2 to this power.
const LARGEST_POWER: u32 = 22;
/// A run of fewer operations than this is quick on any device.
const FEW_OPERATIONS: u64 = 100_000;
/// A system resets a GPU that is busy for two seconds. A run that takes longer than this is not made larger.
const LONG_ENOUGH_SECONDS: f64 = 0.06;

type Sizes = Vec<(String, i64)>;

/// [`common_timing_sizes`] for one script, with no size given.
pub fn timing_sizes(document: &Document, budget: u64) -> Result<Sizes> {
    Ok(ladder([document].into_iter(), &Request::default(), budget)?.pop().unwrap_or_default().1)
}

/// The largest powers of two, or the nearest sizes that every script's assumptions allow, at which the first script
/// takes at most `budget` operations, and each fits any device. Sizes in `request` stay. A size that a step fixes
/// has that value in the steps before it too.
pub fn common_timing_sizes(sources: &[&str], request: &Request, budget: u64) -> Result<Sizes> {
    Ok(ladder(sources.iter().map(|source| Document::new(source)), request, budget)?
        .pop()
        .unwrap_or_default()
        .1)
}

/// As [`common_timing_sizes`], but grown from small runs for as long as `seconds` finds those short. It is asked about
/// the given steps of the first script that it can run.
pub async fn safe_timing_sizes(
    sources: &[&str],
    steps: &[Option<usize>],
    request: &Request,
    budget: u64,
    seconds: impl AsyncFn(&Run) -> Result<f64>,
) -> Result<Sizes> {
    let mut ladder = ladder(sources.iter().map(|source| Document::new(source)), request, budget)?;
    let (_, largest) = ladder.pop().unwrap_or_default();
    for (_, sizes) in ladder.into_iter().filter(|(cost, _)| *cost >= FEW_OPERATIONS) {
        let mut request = request.clone();
        request.params.extend(sizes.iter().map(|(name, size)| (name.clone(), *size as f64)));
        for &step in steps {
            for run in
                sources.iter().filter_map(|source| Run::new(source, step, &request, Arrays::new()).ok())
            {
                match seconds(&run).await {
                    Ok(taken) if taken > LONG_ENOUGH_SECONDS => return Ok(sizes),
                    Ok(_) => break,
                    Err(_) => {}
                }
            }
        }
    }
    Ok(largest)
}

/// Ever larger sizes, each with its cost. There may be hundreds of documents, so only the first sound one is kept.
fn ladder<D: Borrow<Document>>(
    documents: impl Iterator<Item = D> + Clone,
    request: &Request,
    budget: u64,
) -> Result<Vec<(u64, Sizes)>> {
    let last_of =
        |document: &Document| document.last_step().and_then(|last| Ok((last, document.scheduled(last)?)));
    let (mut sound, mut failure) = (None::<(D, usize, Scheduled)>, None);
    for document in documents.clone() {
        match (last_of(document.borrow()), &mut sound) {
            (Err(error), _) => _ = failure.get_or_insert(error),
            (Ok((last, scheduled)), None) => sound = Some((document, last, Scheduled::clone(&scheduled))),
            (Ok((_, other)), Some((.., common))) => {
                let both = common.kernel.assumptions.and(&other.kernel.assumptions);
                if both.is_empty() == Ok(false) {
                    common.kernel.assumptions = both;
                }
            }
        }
    }
    let none = || failure.unwrap_or_else(|| Diagnostic::internal("there is nothing to time"));
    let (first, last, common) = sound.ok_or_else(none)?;
    let steps: Vec<_> = (0..=last).filter_map(|step| first.borrow().scheduled(step).ok()).collect();
    let names: Vec<Name> = steps.iter().flat_map(|step| size_names(&step.kernel)).collect();
    let given = |name: &Name| Some((*name, *request.params.get(name.as_str())? as i64));
    let at = |power: u32| {
        let mut values: Values = names.iter().filter_map(given).collect();
        sizes::choose(&common, &mut values, &Lengths::new(), &|_, _| 1 << power);
        for name in &names {
            if !values.contains_key(name) {
                let value = nearest_allowed(&common.kernel.assumptions, &values, name, 1 << power);
                values.insert(*name, value);
            }
        }
        (cost_at(first.borrow(), last, &values), values)
    };
    let fits = |(cost, values): &(u64, Values)| {
        *cost <= budget && common.kernel.variables.iter().all(|it| elements(it, values) <= 1 << LARGEST_POWER)
    };
    let mut ladder: Vec<_> =
        [at(1)].into_iter().chain((2..=LARGEST_POWER).map(at).take_while(fits)).collect();
    ladder.dedup();
    let others = documents.skip(1).filter_map(|document| Some(last_of(document.borrow()).ok()?.1));
    for step in steps.iter().cloned().chain(others) {
        while ladder.len() > 1 && ladder.pop_if(|(_, values)| !fits_any_device(&step, values)).is_some() {}
    }
    let named = |values: Values| {
        values
            .into_iter()
            .filter(|(name, _)| !is_synthetic(name))
            .map(|(name, it)| (name.to_string(), it))
            .collect()
    };
    Ok(ladder.into_iter().map(|(cost, values)| (cost, named(values))).collect())
}

fn elements(variable: &Variable, values: &Values) -> i64 {
    let value = |name: &Name| values.get(name).copied();
    variable.axes.iter().filter_map(|axis| axis.length.as_ref()?.eval(&value)).fold(1, i64::saturating_mul)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::tests::now;

    const MAKE: &str = "knl = lp.make_kernel('{[i, j]: 0 <= i < m and 0 <= j < n}', 'b[i, j] = 2*a[i, j]')\n";

    fn sizes(endings: &[&str], budget: u64) -> Vec<i64> {
        let sources: Vec<_> = endings.iter().map(|more| format!("{MAKE}{more}")).collect();
        let sources: Vec<_> = sources.iter().map(String::as_str).collect();
        let found = common_timing_sizes(&sources, &Request::default(), budget).unwrap();
        found.into_iter().map(|(_, size)| size).collect()
    }

    #[test]
    fn sizes_grow_to_the_limits_and_keep_what_a_step_fixes() {
        assert_eq!(sizes(&[""], u64::MAX), [2048, 2048]);
        assert!(sizes(&[""], 10_000)[0] < 128);
        assert_eq!(sizes(&["knl = lp.fix_parameters(knl, m=3)"], u64::MAX), [3, 1 << 20]);
    }

    #[test]
    fn sizes_suit_every_candidate() {
        let assuming = [8, 12, 24].map(|tile| format!("knl = lp.assume(knl, 'n mod {tile} = 0')"));
        let found = sizes(&["knl = nonsense", &assuming[0], &assuming[1], &assuming[2]], u64::MAX);
        assert!(found[1] % 24 == 0 && found[1] > 1000, "{found:?}");
    }

    #[test]
    fn no_step_has_more_groups_than_webgpu_allows() {
        let grouped =
            "knl = lp.fix_parameters(knl, m=1)\nknl = lp.split_iname(knl, 'j', 64, outer_tag='g.0')";
        assert_eq!(sizes(&[grouped], u64::MAX), [1, 1 << 21]);
        assert_eq!(
            sizes(
                &[&format!("{grouped}\nknl = lp.tag_inames(knl, {{'j_outer': None}}, force=True)")],
                u64::MAX
            ),
            [1, 1 << 21]
        );
    }

    #[test]
    fn sizes_stop_growing_before_a_slow_device_is_busy_for_long() {
        for speed in [3e6, 1e8] {
            let longest = std::cell::Cell::new(0.0f64);
            let seconds = async |run: &Run| {
                longest.set(longest.get().max(run.cost() as f64 / speed));
                Ok(run.cost() as f64 / speed)
            };
            let found =
                now(safe_timing_sizes(&[MAKE], &[None], &Request::default(), u64::MAX, seconds)).unwrap();
            assert!(found[0].1 < 2048 && (0.06..0.5).contains(&longest.get()), "{found:?}, {longest:?}");
        }
    }
}
