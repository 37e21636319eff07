//! One step of a script, with sizes and inputs.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Arrays, Placement, Reference};
use crate::diagnostic::Result;
use crate::kernel::Variable;
use crate::schedule::Scheduled;
use crate::{Diagnostic, Document, Name, Target};

/// What the user chooses for a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Values of sizes and other scalar arguments.
    pub params: BTreeMap<String, f64>,
    pub seed: u64,
}

pub struct Run {}

impl Run {
    /// About as many operations as the reference does in a second.
    pub const QUICK: u64 = 20_000_000;

    /// Prepares a step, by default the last. Arguments that are not `given` are made from the seed.
    pub fn new(source: &str, step: Option<usize>, request: &Request, given: Arrays) -> Result<Run> {
        todo!()
    }

    /// The script, with the types that it leaves open taken from the given inputs.
    pub fn document(&self) -> &Document {
        todo!()
    }

    pub fn step(&self) -> usize {
        todo!()
    }

    /// The integer arguments that bound loops or give shapes, with their values.
    pub fn sizes(&self) -> Vec<(String, i64)> {
        todo!()
    }

    /// Every argument of the scheduled kernel as the run begins: arrays, outputs too, and scalars, `a.len0` too.
    pub fn inputs(&self) -> &Arrays {
        todo!()
    }

    /// The arguments that the kernel writes.
    pub fn output_names(&self) -> Vec<String> {
        todo!()
    }

    pub(crate) fn scheduled(&self) -> &Rc<Scheduled> {
        todo!()
    }

    /// The value of an integer argument.
    pub(crate) fn value(&self, name: &Name) -> Option<i64> {
        todo!()
    }

    pub(crate) fn placement(&self, variable: &Variable) -> Result<Placement> {
        Placement::of(variable, &|name| self.value(name))
    }

    /// Runs this step in the interpreter, in its declared types, and gives the arguments that it writes.
    pub fn interpret(&self) -> Result<Arrays> {
        todo!()
    }

    /// Runs this step in the interpreter and reports races, and reads that see another write than on the baseline.
    pub fn watch(&self) -> Result<Vec<Diagnostic>> {
        todo!()
    }

    /// Runs the baseline with error bounds for a target's accuracy. `None` is the interpreter's accuracy.
    pub fn reference(&self, target: Option<Target>) -> Result<Reference> {
        todo!()
    }

    /// An estimate of the operations that the reference takes.
    pub fn cost(&self) -> u64 {
        todo!()
    }

    /// The same run at smaller sizes, with seeded inputs and a cost of at most `budget`, if there are such sizes.
    pub fn smaller(&self, budget: u64) -> Option<Run> {
        todo!()
    }

    /// The same run on small whole numbers, whose sums are exact in any order, so that a dropped term shows.
    /// `None` if it would tell nothing new. Join its comparison to this run's with [`super::Comparison::and`].
    pub fn on_whole_numbers(&self) -> Option<Run> {
        todo!()
    }
}
