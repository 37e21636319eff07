//! A run as any device takes it.

mod batches;
mod buffers;
mod dispatches;
mod faults;
mod limits;
mod loop_watch;

use std::ops::Range;

use base::sorting::Gathering;
use base::{Cause, Diagnostic, Name, Result, Severity, Span};
use ir::Target;
use ir::data::{Array, Arrays, Placement};
use ir::kernel::{Dtype, Space};
use ir::schedule::Scheduled;

pub use limits::Limits;
pub use loop_watch::LoopWatch;

use crate::Features;
use crate::emit::{Code, emit};
use crate::layout::Bulk;
use crate::lower::lower_for_run;
use crate::program::{Allocation, Contents, FaultLog, Program, Routine};

/// A kernel with its arguments, as a plan is made from it.
pub trait Workload {
    fn scheduled(&self) -> &Scheduled;
    /// The value of an integer argument.
    fn value(&self, name: &Name) -> Option<i64>;
    fn inputs(&self) -> &Arrays;
    fn output_names(&self) -> Vec<String>;
    /// For each statement, the variables to which it has an access that is not proved in bounds.
    fn unproved_accesses(&self) -> Vec<Vec<Name>>;
}

/// Everything that a back end needs. It compiles `code`, uploads `buffers`, makes `dispatches` in order, and
/// hands the buffers of [`Plan::written`] to [`Plan::unpack`].
///
/// Every access in the code is proved to be in bounds, or else is checked and clamped. So no run leaves its arrays,
/// but only [`Plan::unpack`] tells whether it tried to.
pub struct Plan {
    pub code: Code,
    pub buffers: Vec<DeviceBuffer>,
    pub launches: Vec<EntryPoint>,
    pub dispatches: Vec<Dispatch>,
    pub outputs: Vec<WrittenArray>,
    pub(crate) program: Program,
}

/// An array in the device's layout, as the run begins.
pub struct DeviceBuffer {
    pub name: String,
    pub dtype: Dtype,
    pub bytes: Vec<u8>,
}

/// A function of the code. It takes `bindings`, then `scalars`.
pub struct EntryPoint {
    pub entry: String,
    /// The size of a group. All ones on a target without groups.
    pub local: [u32; 3],
    pub bindings: Vec<BufferUse>,
    /// Where each scalar lies in [`Dispatch::scalars`], which is laid out as a struct of them.
    pub scalars: Vec<Range<usize>>,
    pub scalar_dtypes: Vec<Dtype>,
    pub scalar_bytes: usize,
    /// The local memory that a dispatch must give each group, as CUDA's dynamic shared memory.
    pub pool_bytes: usize,
    local_bytes: u64,
    /// The most statements that one work-item runs.
    steps: u64,
}

pub struct BufferUse {
    /// An index into [`Plan::buffers`].
    pub buffer: usize,
    pub written: bool,
}

pub struct Dispatch {
    /// An index into [`Plan::launches`].
    pub launch: usize,
    /// None is zero. All ones on a target without groups.
    pub groups: [u32; 3],
    pub scalars: Vec<u8>,
}

/// An argument that the run writes.
pub struct WrittenArray {
    /// An index into [`Plan::buffers`].
    pub buffer: usize,
    pub placement: Placement,
}

impl Plan {
    /// The plan that suits every device of a target.
    pub fn new(run: &dyn Workload, target: Target) -> Result<Self> {
        Self::for_device(run, target, Features::default())
    }

    pub fn for_device(run: &dyn Workload, target: Target, features: Features) -> Result<Self> {
        let program = lower_for_run(run.scheduled(), target, features, &|name| run.value(name), &|| {
            run.unproved_accesses()
        })?;
        let code = emit(&program)?;
        let (buffers, outputs) = buffers::fill(run, &program)?;
        let launches =
            program.routines.iter().zip(&code.entries).map(|(it, entry)| entry_point(&program, it, entry));
        let mut launches = launches.collect::<Result<Vec<_>>>()?;
        let dispatches = dispatches::list(run, &program, &mut launches)?;
        Ok(Self { code, buffers, launches, dispatches, outputs, program })
    }

    pub fn target(&self) -> Target {
        self.program.target
    }

    /// The buffer of int32 words in which the code notes its faults, if it tests for any, and the word that counts them.
    pub fn fault_counter(&self) -> Option<(usize, usize)> {
        let buffer = self.program.globals.iter().position(|global| global.contents == Contents::Faults)?;
        Some((buffer, FaultLog::COUNT))
    }

    /// Why a compiler may refuse the code with good reason: it is past what the target promises.
    pub fn excess(&self) -> Option<Diagnostic> {
        let warning = self.program.notes.iter().find(|note| note.cause == Cause::Target)?;
        Some(warning.clone().with(|it| it.severity = Severity::Error))
    }

    /// The buffers to read back.
    pub fn written(&self) -> impl Iterator<Item = usize> + '_ {
        self.outputs.iter().map(|output| output.buffer).chain(self.fault_counter().map(|(buffer, _)| buffer))
    }

    /// The outputs, from the final contents of each of [`Plan::written`], or the error for the run's first fault.
    pub fn unpack(&self, contents: &[impl AsRef<[u8]>]) -> Result<Arrays> {
        let whole = |(index, buffer): (usize, usize)| {
            let DeviceBuffer { name, bytes, .. } = &self.buffers[buffer];
            let device = contents.get(index).map(AsRef::as_ref).filter(|it| it.len() == bytes.len());
            device.ok_or_else(|| device_fault(format!("`{name}` was not read back whole")))
        };
        let contents: Vec<&[u8]> = self.written().enumerate().map(whole).collect::<Result<_>>()?;
        if let Some(fault) = self.program.faults.as_ref().and_then(|log| faults::first(log, contents.last()?))
        {
            return Err(fault);
        }
        let unpack = |(WrittenArray { buffer, placement }, device): (&WrittenArray, &[u8])| {
            let DeviceBuffer { name, dtype, .. } = &self.buffers[*buffer];
            let mut array = Array::zeros(dtype.clone(), placement.shape.clone());
            self.program.element(dtype).unpack_array(device, placement, &mut array);
            (name.clone(), array)
        };
        Ok(self.outputs.iter().zip(contents).map(unpack).gather())
    }
}

fn entry_point(program: &Program, routine: &Routine, entry: &str) -> Result<EntryPoint> {
    let target = program.target;
    let binding = |binding: &Allocation| {
        let buffer = program.globals.iter().position(|global| global.name == binding.name);
        Ok(BufferUse { buffer: buffer.ok_or_else(|| missing(&binding.name))?, written: binding.written })
    };
    let scalar_dtypes: Vec<Dtype> = routine.scalars.iter().map(|(_, dtype)| dtype.clone()).collect();
    let mut whole = Bulk::EMPTY;
    let scalars =
        scalar_dtypes.iter().map(|dtype| whole.append(Bulk::of(dtype, target))..whole.bytes).collect();
    let local = routine.temporaries.iter().filter(|temporary| temporary.space == Space::Local);
    let rounded = |array: &Allocation| {
        let bytes = program.element(&array.dtype).device_bytes as u64 * u64::from(array.length.unwrap_or(1));
        bytes.next_multiple_of(target.abilities().local_granule)
    };
    let pool_bytes = routine.pool_bytes(target);
    Ok(EntryPoint {
        entry: entry.to_owned(),
        local: std::array::from_fn(|axis| routine.local.get(axis).copied().unwrap_or(1)),
        bindings: routine.bindings.iter().map(binding).collect::<Result<_>>()?,
        scalars,
        scalar_dtypes,
        scalar_bytes: whole.bytes,
        pool_bytes,
        local_bytes: local.map(rounded).sum::<u64>().max(pool_bytes as u64) + shuffle_bytes(routine, target),
        steps: 0,
    })
}

/// The most local memory that a routine's shuffles take where they must go through it.
fn shuffle_bytes(routine: &Routine, target: Target) -> u64 {
    let granule = target.abilities().local_granule;
    let cells = |scalar| {
        (u64::from(routine.items()) * target.held_as(scalar).bytes() as u64).next_multiple_of(granule)
    };
    match routine.shuffles().0.into_iter().map(cells).sum() {
        bytes @ 1.. if target != Target::Cuda => bytes + 2 * granule,
        _ => 0,
    }
}

fn input<'a>(run: &'a dyn Workload, name: &Name) -> Result<&'a Array> {
    run.inputs().get(name.as_str()).ok_or_else(|| missing(name))
}

fn missing(name: &Name) -> Diagnostic {
    Diagnostic::internal(format!("the run has no `{name}`"))
}

/// The error for a back end that is absent, or that cannot express or hold the kernel.
pub fn beyond_device(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::NONE, message).because(Cause::Target)
}

/// The error for a compiler or driver that fails on a sound kernel. The fault is its own or loopscope's.
pub fn device_fault(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::NONE, message).because(Cause::Internal)
}
