//! Carrying a run's arguments to the baseline and its outputs back, across changes of name and shape.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use base::sorting::Gathering;
use base::{Name, Result};
use ir::data::{Array, Arrays, Placement, indices_at};
use ir::kernel::{Former, Kernel, Variable};
use ir::schedule::Scheduled;

use super::Expected;
use crate::inputs::sizes::{self, AxisLengths, SizeValues, lengths_of};
use crate::setup::{Setup, arguments, dtype_of, is_output};

/// An element of an argument of the kernel as first made.
type Original = (Name, Vec<i64>);

/// The baseline's sizes, given those of a later step.
pub fn baseline_sizes(baseline: &Scheduled, later: &Kernel, values: &SizeValues) -> SizeValues {
    let (kernel, value) = (&baseline.kernel, |name: &Name| values.get(name).copied());
    let (mut found, mut lengths) = (SizeValues::new(), AxisLengths::new());
    for variable in arguments(kernel) {
        for relative in relatives(later, variable) {
            found.extend(value(&relative.name).map(|value| (variable.name, value)));
            let shape = match relative.former.iter().find(|former| former.name == variable.name) {
                Some(former) if variable.former.is_empty() => former.shape.clone(),
                _ if relative.former.len() == variable.former.len()
                    && relative.axes.len() == variable.axes.len() =>
                {
                    relative.axes.iter().map(|axis| axis.length.clone()).collect()
                }
                _ => continue,
            };
            // Where the former length is unknown, the present array has at least as many elements.
            let count = Placement::of(relative, &value).map_or(0, |placement| placement.size as i64);
            lengths.extend(lengths_of(
                variable,
                shape
                    .iter()
                    .map(|length| length.as_ref().and_then(|length| length.eval(&value)).unwrap_or(count)),
            ));
        }
    }
    // A parameter that was fixed on the way lives on in the assumptions.
    for name in later.assumptions.vars() {
        if kernel.variable(&name).is_some() && !found.contains_key(&name) {
            let fixed = || sizes::nearest_allowed(&later.assumptions, values, &name, 0);
            found.insert(name, value(&name).unwrap_or_else(fixed));
        }
    }
    sizes::choose(baseline, &mut found, &lengths, &|_, rank| sizes::prime_from(2, rank));
    found
}

/// For each argument that the baseline writes, its scalars and how far from each a right answer may be.
pub type BaselineResults = BTreeMap<Name, Vec<(u64, f64)>>;

impl Setup {
    /// The baseline with this run's arguments.
    pub fn on_baseline(&self, baseline: Arc<Scheduled>, seed: u64) -> Result<Setup> {
        if Arc::ptr_eq(&baseline, &self.scheduled) {
            return Ok(self.clone());
        }
        let (kernel, later) = (&baseline.kernel, &self.scheduled.kernel);
        let values = baseline_sizes(&baseline, later, &self.values);
        let mut given = Arrays::new();
        for variable in arguments(kernel).filter(|variable| !values.contains_key(&variable.name)) {
            let (dtype, sources) = (dtype_of(variable), relatives(later, variable));
            if sources.is_empty() {
                continue;
            }
            let shape = Placement::of(variable, &|name| values.get(name).copied())?.shape;
            if let [source] = sources[..]
                && let Some(input) = self.inputs.get(source.name.as_str())
                && (&source.former, &input.shape, &input.dtype) == (&variable.former, &shape, &dtype)
            {
                given.insert(variable.name.to_string(), input.clone());
                continue;
            }
            let parts = dtype.parts();
            let mut scalars = vec![0; shape.iter().product::<usize>() * parts.len()];
            for source in sources {
                let Some(input) = self.inputs.get(source.name.as_str()) else { continue };
                let (held, from): (Vec<u64>, _) = (input.scalars().collect(), input.dtype.parts());
                for (to, at) in pairs((variable, &shape, &values), (source, &input.shape, &self.values)) {
                    for (part, (new, old)) in parts.iter().zip(&from).enumerate() {
                        scalars[to * parts.len() + part] = new.converted(old, held[at * from.len() + part]);
                    }
                }
            }
            given.insert(variable.name.to_string(), Array::from_scalars(dtype, shape, scalars.into_iter()));
        }
        Ok(Setup { fuel: self.fuel, ..Setup::new(baseline, values, given, seed)? })
    }

    /// The row-major positions, in an argument of this run and in one of `other`, of the elements that they share.
    pub fn shared(&self, own: &Variable, other: &Setup, theirs: &Variable) -> Vec<(usize, usize)> {
        let (Some(a), Some(b)) = (self.inputs.get(own.name.as_str()), other.inputs.get(theirs.name.as_str()))
        else {
            return Vec::new();
        };
        pairs((own, &a.shape, &self.values), (theirs, &b.shape, &other.values))
    }

    /// What this run's outputs should be, given those of the baseline.
    pub fn expectations(&self, baseline: &Setup, results: &BaselineResults) -> Vec<Expected> {
        let kernel = &self.scheduled.kernel;
        let expectation = |variable: &Variable| {
            let start = self.inputs.get(variable.name.as_str())?;
            let parts = start.dtype.parts();
            let mut scalars = vec![None; start.count() * parts.len()];
            for source in relatives(&baseline.scheduled.kernel, variable) {
                let input = baseline.inputs.get(source.name.as_str())?;
                let from = input.dtype.parts();
                let unwritten = || Cow::Owned(input.scalars().map(|bits| (bits, 0.0)).collect());
                let held = results.get(&source.name).map_or_else(unwritten, Cow::Borrowed);
                for (to, at) in
                    pairs((variable, &start.shape, &self.values), (source, &input.shape, &baseline.values))
                {
                    for (part, (new, old)) in parts.iter().zip(&from).enumerate() {
                        let (bits, error) = held[at * from.len() + part];
                        scalars[to * parts.len() + part] = Some((new.converted(old, bits), error));
                    }
                }
            }
            Some(Expected {
                name: variable.name.to_string(),
                dtype: start.dtype.clone(),
                shape: start.shape.clone(),
                scalars,
            })
        };
        arguments(kernel).filter(|variable| is_output(kernel, variable)).filter_map(expectation).collect()
    }
}

/// The arguments of another step's kernel that hold some of the same elements.
pub fn relatives<'a>(other: &'a Kernel, variable: &Variable) -> Vec<&'a Variable> {
    let formers = variable.formers();
    let is_related = |other: &&Variable| {
        other.formers().iter().any(|theirs| formers.iter().any(|ours| ours.name == theirs.name))
    };
    arguments(other).filter(is_related).collect()
}

/// A variable with its shape, and the sizes of its run.
type Shaped<'a> = (&'a Variable, &'a [usize], &'a SizeValues);

/// The row-major positions, in each of two arrays, of the elements that they share.
fn pairs(a: Shaped, b: Shaped) -> Vec<(usize, usize)> {
    if a.0.former == b.0.former && a.1 == b.1 {
        return (0..a.1.iter().product()).map(|at| (at, at)).collect();
    }
    let in_b: BTreeMap<Original, usize> = originals(b).into_iter().gather();
    originals(a).into_iter().filter_map(|(original, at)| Some((at, *in_b.get(&original)?))).collect()
}

fn originals((variable, shape, values): Shaped) -> Vec<(Original, usize)> {
    let axes: Vec<Name> = (0..shape.len()).map(Former::axis).collect();
    let formers = variable.formers();
    let original = |at: usize| {
        let present = indices_at(shape, at);
        let value = |name: &Name| {
            axes.iter()
                .position(|axis| axis == name)
                .map(|axis| present[axis])
                .or_else(|| values.get(name).copied())
        };
        let claim = |former: &Former| {
            let indices: Vec<i64> =
                former.indices.iter().map(|index| index.eval(&value)).collect::<Option<_>>()?;
            let lengths =
                former.shape.iter().map(|length| length.as_ref().and_then(|length| length.eval(&value)));
            let is_inside = indices
                .iter()
                .zip(lengths)
                .all(|(index, length)| (0..length.unwrap_or(i64::MAX)).contains(index));
            let was_inside =
                former.interim.iter().all(|limit| match limit.each_ref().map(|it| it.eval(&value)) {
                    [Some(index), Some(length)] => (0..length).contains(&index),
                    _ => true,
                });
            (is_inside && was_inside).then_some((former.name, indices))
        };
        Some((formers.iter().find_map(claim)?, at))
    };
    (0..shape.iter().product()).filter_map(original).collect()
}
