//! The types that a script leaves open.

use std::collections::BTreeMap;
use std::rc::Rc;

use base::{Diagnostic, Name, budget};
use front::script::{Script, StepRecord};
use ir::kernel::{Dtype, Kernel};
use ir::rewrite::inline::inline_all;
use ir::step::Intent;
use ir::typed;

type Table = BTreeMap<Name, Dtype>;

/// For each step, the types of the last kernel that it leads to, so that all compute in the same types wherever
/// the script says what they are. That kernel is the script's own, or one that `ls.same_as` compares it with.
pub struct Types(Vec<Rc<Table>>);

impl Types {
    /// An argument with no type takes it from `inputs`, or else from the array that the script passes for it, or
    /// else from a kernel that it is compared with.
    pub fn of(script: &Script, inputs: &[(Name, Dtype)], notes: &mut Vec<Diagnostic>) -> Self {
        let (steps, ends) = (&script.steps, ends_of_lines(&script.steps));
        let lasts = || (0..steps.len()).rev().filter(|&step| ends[step] == step);
        let passed = script.given_arrays.iter().filter_map(|(name, dtype, _)| Some((*name, dtype.clone()?)));
        let arguments = lasts().flat_map(|last| &steps[last].kernel.variables);
        let declared = arguments
            .filter(|it| it.temporary().is_none())
            .filter_map(|it| Some((it.name, it.dtype.clone()?)));
        let given: Vec<_> = inputs.iter().cloned().chain(passed).chain(declared).collect();
        let tables: BTreeMap<usize, Rc<Table>> = lasts()
            .map(|last| (last, Rc::new(inferred(&steps[last].kernel, given.clone(), notes))))
            .collect();
        Self(ends.iter().map(|end| tables[end].clone()).collect())
    }

    /// Those that the kernel of a step lacks.
    pub fn for_step(&self, step: usize, kernel: &Kernel) -> Vec<(Name, Dtype)> {
        let open = kernel.variables.iter().filter(|variable| variable.dtype.is_none());
        open.filter_map(|variable| Some((variable.name, self.0[step].get(&variable.name)?.clone()))).collect()
    }
}

/// For each step, the last one that its kernel goes into. A kernel that is only compared goes into nothing.
fn ends_of_lines(steps: &[StepRecord]) -> Vec<usize> {
    let mut ends: Vec<usize> = (0..steps.len()).collect();
    for (number, step) in steps.iter().enumerate().rev() {
        let taken = if step.intent == Intent::Equals { 1 } else { step.parents.len() };
        for &parent in &step.parents[..taken] {
            ends[parent] = ends[parent].max(ends[number]);
        }
    }
    ends
}

fn inferred(kernel: &Kernel, mut given: Vec<(Name, Dtype)>, notes: &mut Vec<Diagnostic>) -> Table {
    let mut kernel = kernel.clone();
    given.retain(|(name, _)| kernel.variable(name).is_some_and(|it| it.temporary().is_none()));
    kernel.give_types(&given);
    let declared = kernel.variables.clone();
    // A failure here recurs when the step is scheduled, and is reported then.
    let inferred = budget::stage("finding this kernel's types", || {
        inline_all(&mut kernel)?;
        typed::infer(&mut kernel, true, notes)
    });
    let variables = if inferred.is_ok() { &kernel.variables } else { &declared };
    variables.iter().filter_map(|variable| Some((variable.name, variable.dtype.clone()?))).collect()
}
