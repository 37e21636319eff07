//! The types that a script leaves open.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, budget};
use front::script::{Script, StepRecord};
use ir::kernel::{Dtype, Kernel, Variable};
use ir::rewrite::inline::inline_all;
use ir::step::{CopyKernel, Intent};
use ir::typed;

/// The types of each step's variables.
///
/// A type that the script gives, or that an input takes, holds for all the steps before too, so that it may
/// be given at any point. A type that follows from the statements is inferred anew wherever a step may have
/// changed it, so that no step can hide such a change by passing it back to its baseline.
pub struct Types(Vec<Rc<Table>>);

#[derive(Default)]
struct Table {
    given: BTreeMap<Name, Dtype>,
    inferred: BTreeMap<Name, Dtype>,
}

impl Types {
    /// An argument with no type takes it from `inputs`, or else from the array that the script passes for it,
    /// or else from a kernel that it is compared with.
    pub fn of(script: &Script, inputs: &[(Name, Dtype)], notes: &mut Vec<Diagnostic>) -> Self {
        let (steps, heirs) = (&script.steps, heirs(&script.steps));
        let passed = script.given_arrays.iter().filter_map(|(name, dtype, _)| Some((*name, dtype.clone()?)));
        let lasts = steps.iter().zip(&heirs).rev().filter(|(_, heir)| heir.is_none());
        let arguments =
            lasts.flat_map(|(last, _)| &last.kernel.variables).filter(|it| it.temporary().is_none());
        let stated = arguments.filter_map(|it| Some((it.name, it.stated_type()?.clone())));
        let outside: Vec<_> = inputs.iter().cloned().chain(passed).chain(stated).collect();

        let mut tables = vec![Rc::<Table>::default(); steps.len()];
        // What is not inferred here is inferred when its step is scheduled, and a failure is reported then.
        let _ = budget::stage("finding this script's types", || {
            for (at, StepRecord { kernel, .. }) in steps.iter().enumerate().rev() {
                let heir = heirs[at].map(|heir| (&steps[heir], tables[heir].clone()));
                tables[at] = match heir {
                    Some((heir, table)) if has_same_types(kernel, heir) => table,
                    Some((heir, table)) => {
                        let read =
                            heir.kernel.statements.iter().flat_map(|it| heir.kernel.reads(it)).gather();
                        let given = |variable: &Variable| {
                            table
                                .passed_back(&heir.kernel, &read, variable)
                                .filter(|_| !retypes(heir, variable))
                        };
                        Rc::new(Table::new(kernel, &given, &outside, &mut Vec::new()))
                    }
                    None => Rc::new(Table::new(kernel, &|_| None, &outside, notes)),
                };
            }
            Ok(())
        });
        Self(tables)
    }

    /// Those that the kernel of a step lacks.
    pub fn for_step(&self, step: usize, kernel: &Kernel) -> Vec<(Name, Dtype)> {
        let lacking = |variable: &Variable| {
            let dtype =
                self.0[step].get(&variable.name).filter(|&dtype| variable.dtype.as_ref() != Some(dtype))?;
            variable.stated_type().is_none().then(|| (variable.name, dtype.clone()))
        };
        kernel.variables.iter().filter_map(lacking).collect()
    }
}

/// For each step, the one through which its kernel goes furthest. A kernel that is only compared has none.
fn heirs(steps: &[StepRecord]) -> Vec<Option<usize>> {
    let (mut heirs, mut ends) = (vec![None; steps.len()], Vec::from_iter(0..steps.len()));
    for (number, step) in steps.iter().enumerate().rev() {
        let taken = if step.intent == Intent::Equals { 1 } else { step.parents.len() };
        for &parent in &step.parents[..taken] {
            if ends[number] > ends[parent] {
                (heirs[parent], ends[parent]) = (Some(number), ends[number]);
            }
        }
    }
    heirs
}

/// Whether a step leaves the variables of its parent, and what is assigned to them.
fn has_same_types(parent: &Kernel, step: &StepRecord) -> bool {
    let names = |kernel: &Kernel| Vec::from_iter(kernel.variables.iter().map(|variable| variable.name));
    !matches!(step.intent, Intent::Defines | Intent::Distributes | Intent::Regroups | Intent::Rescales)
        && names(parent) == names(&step.kernel)
        && !parent.variables.iter().any(|variable| retypes(step, variable))
}

/// Whether a step edits the declaration of a temporary so that it has a type. That replaces the inferred one, and is judged.
fn retypes(step: &StepRecord, old: &Variable) -> bool {
    let is_inferred = old.temporary().is_some() && old.stated_type().is_none();
    let is_stated = || step.kernel.variable(&old.name).is_some_and(|new| new.stated_type().is_some());
    is_inferred && step.step.get::<CopyKernel>().is_some() && is_stated()
}

impl Table {
    fn new(
        kernel: &Kernel,
        later: &dyn Fn(&Variable) -> Option<Dtype>,
        outside: &[(Name, Dtype)],
        notes: &mut Vec<Diagnostic>,
    ) -> Self {
        let from_outside = |it: &Variable| {
            let is_open = it.temporary().is_none() && it.dtype.is_none();
            outside.iter().find(|(name, _)| is_open && *name == it.name).map(|(_, dtype)| dtype.clone())
        };
        let given =
            |it: &Variable| it.stated_type().cloned().or_else(|| later(it)).or_else(|| from_outside(it));
        let given: Vec<_> = kernel.variables.iter().filter_map(|it| Some((it.name, given(it)?))).collect();
        let inferred = inferred(kernel, &given, notes).unwrap_or_default();
        Self { given: given.into_iter().gather(), inferred }
    }

    fn get(&self, name: &Name) -> Option<&Dtype> {
        self.given.get(name).or_else(|| self.inferred.get(name))
    }

    /// The type that these, which are `kernel`'s, give to a variable of its parent. `read` is all that it
    /// reads.
    fn passed_back(&self, kernel: &Kernel, read: &BTreeSet<Name>, old: &Variable) -> Option<Dtype> {
        let was_old = |new: &&Variable| {
            new.former.iter().any(|former| old.formers().iter().any(|own| own.name == former.name))
        };
        let renamed = || kernel.variables.iter().filter(|new| new.temporary().is_none()).find(was_old);
        let new = kernel.variable(&old.name).or_else(renamed)?;
        let is_input = new.temporary().is_none() && read.contains(&new.name);
        self.given.get(&new.name).or_else(|| self.inferred.get(&new.name).filter(|_| is_input)).cloned()
    }
}

fn inferred(
    kernel: &Kernel,
    given: &[(Name, Dtype)],
    notes: &mut Vec<Diagnostic>,
) -> Result<BTreeMap<Name, Dtype>> {
    budget::check()?;
    let mut kernel = kernel.clone();
    kernel.give_types(given);
    inline_all(&mut kernel)?;
    typed::infer(&mut kernel, true, notes)?;
    budget::check()?;
    Ok(kernel.variables.iter().filter_map(|variable| Some((variable.name, variable.dtype.clone()?))).gather())
}
