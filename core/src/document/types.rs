//! The types that a script leaves open.

use std::collections::BTreeMap;

use base::{Diagnostic, Name, budget};
use front::script::Script;
use ir::kernel::{Dtype, Kernel};
use ir::rewrite::inline::inline_all;
use ir::typed;

/// The types of the last step's variables. Every step takes them, so that all compute in the same types
/// wherever the script says what they are.
#[derive(Default)]
pub struct Types(BTreeMap<Name, Dtype>);

impl Types {
    /// An argument with no type takes it from `inputs`, or else from the array that the script passes for it.
    pub fn of(script: &Script, inputs: &[(Name, Dtype)], notes: &mut Vec<Diagnostic>) -> Self {
        let Some(last) = script.steps.last() else { return Self::default() };
        let mut kernel = Kernel::clone(&last.kernel);
        let passed = script.given_arrays.iter().filter_map(|(name, dtype, _)| Some((*name, dtype.clone()?)));
        let mut given: Vec<_> = inputs.iter().cloned().chain(passed).collect();
        given.retain(|(name, _)| kernel.variable(name).is_some_and(|it| it.temporary().is_none()));
        kernel.give_types(&given);
        let declared = kernel.variables.clone();
        // A failure here recurs when the step is scheduled, and is reported then.
        let inferred = budget::stage("finding this kernel's types", || {
            inline_all(&mut kernel)?;
            typed::infer(&mut kernel, true, notes)
        });
        let variables = if inferred.is_ok() { &kernel.variables } else { &declared };
        Self(variables.iter().filter_map(|variable| Some((variable.name, variable.dtype.clone()?))).collect())
    }

    /// Those that this kernel lacks.
    pub fn for_kernel(&self, kernel: &Kernel) -> Vec<(Name, Dtype)> {
        let open = kernel.variables.iter().filter(|variable| variable.dtype.is_none());
        open.filter_map(|variable| Some((variable.name, self.0.get(&variable.name)?.clone()))).collect()
    }
}
