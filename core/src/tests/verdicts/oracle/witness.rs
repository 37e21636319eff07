//! Replaying a witness at its own sizes, on its own inputs.

use std::sync::Arc;

use base::Name;
use check::{Divergence, Fault, Values, Witness};
use interpret::{ItemOrder, Setup, sizes};
use ir::data::{Placement, element_name, indices_at};
use ir::kernel::Variable;
use ir::schedule::Scheduled;

use super::races::races_on;
use super::{Allowance, Audit, Oracle};

impl Oracle {
    /// A change must show against one of the `earlier` kernels.
    pub(super) fn replay<'a>(
        &mut self,
        witness: &Witness,
        earlier: impl Iterator<Item = &'a Arc<Scheduled>>,
        kernel: &Arc<Scheduled>,
    ) -> Audit {
        let (setup, element) = (probe(kernel, &witness.sizes, witness.probe)?, witness.element.as_str());
        match (&witness.divergence, witness.fault) {
            (Some(divergence), _) if divergence.sides[0].value == Divergence::FAULT => {
                Err("the earlier kernel has no result on the witness".into())
            }
            (Some(divergence), _) => {
                let replays: Vec<Audit> =
                    earlier.map(|it| self.diverge(it, &setup, witness.probe, divergence)).collect();
                let shown = replays.iter().find(|replay| replay.is_ok()).or(replays.first());
                shown.ok_or("there is no earlier kernel to differ from")?.clone()
            }
            (None, Fault::Race) if races_on(&setup, element) => Ok(true),
            // Atomic updates are no race, but their order may decide the result.
            (None, Fault::Race) => {
                let Some(ran) = self.runs.run(setup) else { return Ok(false) };
                // A kernel that leaves an array at these sizes may stop before its race.
                let Ok(changes) = ran.changes_in(ItemOrder::Backwards, Allowance::Exact) else {
                    return Ok(false);
                };
                let name = element.split('[').next().unwrap_or(element);
                let is_temporary =
                    kernel.kernel.variable(&Name::new(name)).is_some_and(|it| it.temporary().is_some());
                let is_passed_on = is_temporary || kernel.effects.iter().any(|it| it.fetches());
                let is_shown = changes.iter().any(|it| is_passed_on || it.element.starts_with(element));
                is_shown.then_some(true).ok_or(format!("the witness shows no race on {element}"))
            }
            (None, Fault::Storage)
                if kernel.kernel.variables.iter().any(|it| names_overlap(&setup, it, element)) =>
            {
                Ok(true)
            }
            (None, _) if self.runs.run(setup).is_none() => Ok(false),
            (None, _) => Err("the witness shows no race, no shared address and no other value".into()),
        }
    }

    /// The two kernels must leave the element with the values that are stated, or just the one fault that is said to.
    pub(super) fn diverge(
        &mut self,
        earlier: &Arc<Scheduled>,
        setup: &Setup,
        probe: u64,
        stated: &Divergence,
    ) -> Audit {
        let Some([before, after]) = self.runs.both(earlier, setup.clone(), probe)? else { return Ok(false) };
        let values = stated.sides.each_ref().map(|side| side.value.clone());
        let faults = [&before, &after].map(|ran| ran.outputs.is_err());
        let truth = if faults.contains(&true) {
            if faults != [true; 2] && faults == values.each_ref().map(|value| value == Divergence::FAULT) {
                return Ok(true);
            }
            format!("whether they fault is {faults:?}")
        } else {
            let found = after.mismatches(&before, Allowance::Exact);
            if found
                .iter()
                .any(|it| it.element == stated.element && it.values.iter().zip(&values).all(is_written_alike))
            {
                return Ok(true);
            }
            let nearest = found.iter().find(|it| it.element == stated.element).or(found.first());
            nearest.map_or("nothing differs".into(), ToString::to_string)
        };
        Err(after.tells(&format!("the witness gives {} as {values:?}, but {truth}", stated.element)))
    }
}

/// A step may have changed the type of an output, and a witness gives each value in its own.
fn is_written_alike((found, stated): (&String, &String)) -> bool {
    let narrow = |text: &str| text.parse::<f32>().map(f64::from);
    found == stated || found.parse().is_ok_and(|it| stated.parse() == Ok(it) || narrow(stated) == Ok(it))
}

/// The inputs that a witness names. It may leave out the lengths that only the data gives.
pub fn probe(kernel: &Arc<Scheduled>, given: &Values, number: u64) -> Result<Setup, String> {
    let mut values = given.iter().map(|(name, size)| (Name::new(name), *size)).collect();
    sizes::choose(kernel, &mut values, &Vec::new(), &|_, _| 1);
    Setup::probe(kernel.clone(), values, number)
        .map_err(|error| format!("the witness has no run: {}", error.message))
}

/// Whether the text names two elements of the variable that are at one address.
fn names_overlap(setup: &Setup, variable: &Variable, text: &str) -> bool {
    let Ok(placement) = Placement::of(variable, &|name| setup.value(name)) else { return false };
    let name = |at: usize| element_name(&variable.name, &indices_at(&placement.shape, at));
    let all = placement.positions().enumerate().map(|(at, address)| (name(at), address));
    let named: Vec<(String, usize)> = all.filter(|(name, _)| text.contains(name)).collect();
    matches!(&named[..], [(_, one), (_, other)] if one == other)
}
