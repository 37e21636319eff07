//! What a shell supplies: a device, and the clock that times it.

use base::Result;
use ir::Target;
use ir::data::Arrays;

use super::{Run, Timing};

/// A back end whose runs are to be checked and timed.
pub trait Executor {
    fn name(&self) -> String;
    /// `None` for the interpreter.
    fn target(&self) -> Option<Target>;
    fn engine(&self) -> Engine;
    /// Makes the run once.
    fn execute(&self, run: &Run) -> impl Future<Output = Result<Execution>>;
    /// Times repeats of the run with [`time_batches`](super::time_batches). Compiling and copying are left out.
    fn time(&self, run: &Run, samples: usize) -> impl Future<Output = Result<Timing>>;
    /// Runs on the compiled back end that stands in where the interpreter is too slow.
    fn on_cpu(&self, run: &Run) -> impl Future<Output = Result<Arrays>>;
    /// Whether it is that very back end.
    fn is_cpu(&self) -> bool;
}

/// What executes a back end's code, which decides how large a run it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    /// Machine code that this process calls.
    Processor,
    /// Machine code behind a driver. The device may be a GPU, which its system resets if a run takes long.
    Driver,
    /// An interpreter, about as fast as the reference.
    Interpreter,
    /// An interpreter that examines every access, and so is a hundred times slower.
    Simulator,
}

pub struct Execution {
    pub outputs: Arrays,
    pub seconds: f64,
    /// From the device's compiler, mostly.
    pub warnings: Vec<String>,
}

impl Engine {
    /// The greatest [`Run::cost`] that is both quick to run and quick to check.
    pub(super) fn quick(self) -> u64 {
        match self {
            Self::Processor | Self::Driver | Self::Interpreter => Run::QUICK,
            Self::Simulator => Run::QUICK / 100,
        }
    }

    /// The greatest cost that is waited for where a run is one of many.
    pub(super) fn patience(self) -> u64 {
        match self {
            Self::Processor | Self::Driver => 200 * self.quick(),
            Self::Interpreter | Self::Simulator => 5 * self.quick(),
        }
    }
}
