//! Ever larger sizes at which the steps of a script, or several scripts, can all be run.

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result};
use interpret::sizes::{AxisLengths, SizeValues, choose, nearest_allowed, size_names};
use ir::kernel::Variable;
use ir::schedule::Scheduled;

use super::sizes::{Scales, Weighed, fits_any_device, settable};
use super::{Request, RunSizes};
use crate::Document;

/// No array has more elements than 2 to this power.
const LARGEST_POWER: u32 = 22;

#[derive(Default)]
pub struct Rung {
    pub sizes: RunSizes,
    pub cost: u64,
}

/// Powers of two, or the nearest sizes that every script's assumptions allow, for as long as the first sound script
/// takes at most `budget` operations and each fits any device. Sizes in `request` stay. A size that a step fixes
/// has that value in the steps before it too.
pub fn ladder(
    documents: impl Iterator<Item = Document> + Clone,
    request: &Request,
    budget: u64,
) -> Result<Vec<Rung>> {
    let (first, last, common) = in_common(documents.clone())?;
    let steps: Vec<_> = (0..=last).filter_map(|step| first.scheduled(step).ok()).collect();
    let names: Vec<Name> = steps.iter().flat_map(|step| size_names(&step.kernel)).collect();
    let scales = Scales { document: &first, step: last, scheduled: &*first.scheduled(last)? };
    let given = |name: &Name| Some((*name, *request.params.get(name.as_str())? as i64));
    let at = |power: u32| {
        let mut values: SizeValues = names.iter().filter_map(given).gather();
        choose(&common, &mut values, &AxisLengths::new(), &|_, _| 1 << power);
        for name in &names {
            if !values.contains_key(name) {
                let value = nearest_allowed(&common.kernel.assumptions, &values, name, 1 << power);
                values.insert(*name, value);
            }
        }
        scales.weigh(values)
    };
    let fits = |Weighed { values, cost }: &Weighed| {
        *cost <= budget && common.kernel.variables.iter().all(|it| elements(it, values) <= 1 << LARGEST_POWER)
    };
    let mut rungs: Vec<_> = [at(1)].into_iter().chain((2..=LARGEST_POWER).map(at).take_while(fits)).collect();
    rungs.dedup();
    let others = documents.skip(1).filter_map(|document| document.scheduled(document.last_step().ok()?).ok());
    for step in steps.iter().cloned().chain(others) {
        while rungs.len() > 1 && rungs.pop_if(|rung| !fits_any_device(&step, &rung.values)).is_some() {}
    }
    let shown: Vec<Name> = steps.iter().flat_map(|step| settable(step)).collect();
    let rung = |Weighed { values, cost }| {
        let sizes = shown.iter().filter_map(|name| Some((name.to_string(), *values.get(name)?)));
        Rung { sizes: sizes.collect(), cost }
    };
    Ok(rungs.into_iter().map(rung).collect())
}

/// The first sound script and its last step, whose kernel is also given the assumptions of the others.
fn in_common(documents: impl Iterator<Item = Document>) -> Result<(Document, usize, Scheduled)> {
    let (mut sound, mut failure) = (None::<(Document, usize, Scheduled)>, None);
    for document in documents {
        match (document.last_step().and_then(|last| Ok((last, document.scheduled(last)?))), &mut sound) {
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
    sound.ok_or_else(|| failure.unwrap_or_else(|| Diagnostic::internal("there is nothing to time")))
}

fn elements(variable: &Variable, values: &SizeValues) -> i64 {
    let value = |name: &Name| values.get(name).copied();
    variable.axes.iter().filter_map(|axis| axis.length.as_ref()?.eval(&value)).fold(1, i64::saturating_mul)
}
