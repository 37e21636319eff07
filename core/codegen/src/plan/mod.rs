//! A run as any device takes it.

mod batches;
mod faults;
mod limits;
pub mod loop_watch;
mod tables;

use std::collections::BTreeMap;
use std::ops::Range;

use base::{Cause, Diagnostic, Name, Result, Span};
use ir::Target;
use ir::data::{Array, Arrays, Placement};
use ir::kernel::{Dtype, Space};
use ir::schedule::{Scheduled, group_var, local_var};
use ir::typed::{Interval, Term};

use crate::Code;
use crate::element::Element;
use crate::emit::emit;
use crate::lower::{self, FaultLog, Host, Program, lower_for_run};

pub use limits::Limits;

/// The most launches, and iterations of host loops, in one run.
const MAX_HOST_STEPS: usize = 200_000;
/// The most bytes in all the buffers of one run.
const MAX_BYTES: u64 = if cfg!(target_pointer_width = "32") { 1 << 30 } else { 16 << 30 };
/// Buffers are padded to a multiple of this, which makes none empty and each a whole number of WGSL vectors.
const GRANULE: usize = 16;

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
    pub buffers: Vec<Buffer>,
    pub launches: Vec<Launch>,
    pub dispatches: Vec<Dispatch>,
    pub program: Program,
    pub outputs: Vec<Output>,
}

/// An array in the device's layout, as the run begins.
pub struct Buffer {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// A function of the code. It takes `bindings`, then `scalars`.
pub struct Launch {
    pub entry: String,
    /// The size of a group. All ones on a CPU target.
    pub local: [u32; 3],
    pub bindings: Vec<Binding>,
    /// Where each scalar lies in [`Dispatch::scalars`], which is laid out as a struct of them.
    pub scalars: Vec<Range<usize>>,
    pub scalar_bytes: usize,
    pub local_bytes: u64,
    /// The most statements that one work-item runs.
    pub steps: u64,
}

pub struct Binding {
    /// An index into [`Plan::buffers`].
    pub buffer: usize,
    pub written: bool,
}

pub struct Dispatch {
    /// An index into [`Plan::launches`].
    pub launch: usize,
    /// None is zero. All ones on a CPU target.
    pub groups: [u32; 3],
    pub scalars: Vec<u8>,
}

/// A written argument.
pub struct Output {
    pub buffer: usize,
    pub dtype: Dtype,
    pub placement: Placement,
}

impl Plan {
    pub fn new(run: &dyn Workload, target: Target) -> Result<Self> {
        let mut program =
            lower_for_run(run.scheduled(), target, &|name| run.value(name), &|| run.unproved_accesses())?;
        let tables = tables::into_buffers(&mut program);
        let code = emit(&program)?;
        let (buffers, outputs) = buffers(run, &program, &tables)?;
        let launches =
            program.launches.iter().zip(&code.entries).map(|(it, entry)| launch(&program, it, entry));
        let mut launches = launches.collect::<Result<Vec<_>>>()?;
        let mut host = HostLoops {
            run,
            program: &program,
            launches: &launches,
            loops: Vec::new(),
            reached: BTreeMap::new(),
            steps: 0,
            dispatches: Vec::new(),
        };
        host.unroll(&program.host)?;
        let HostLoops { dispatches, reached, .. } = host;
        let known = |name: &Name| {
            reached.get(name).copied().or_else(|| run.value(name).map(|size| (size.into(), size.into())))
        };
        for (launch, lowered) in launches.iter_mut().zip(&program.launches) {
            let items =
                (0..).zip(launch.local).map(|(axis, size)| (local_var(axis), (0, i128::from(size) - 1)));
            launch.steps = batches::steps(&lowered.body, &known, &mut items.collect());
        }
        Ok(Self { code, buffers, launches, dispatches, program, outputs })
    }

    /// The buffers to read back.
    pub fn written(&self) -> impl Iterator<Item = usize> + '_ {
        let faults = self.program.faults.as_ref().map(|_| self.buffers.len() - 1);
        self.outputs.iter().map(|output| output.buffer).chain(faults)
    }

    /// The outputs, from the final contents of each of [`Plan::written`], or the error for the run's first fault.
    pub fn unpack(&self, contents: &[impl AsRef<[u8]>]) -> Result<Arrays> {
        let whole = |(index, buffer): (usize, usize)| {
            let Buffer { name, bytes } = &self.buffers[buffer];
            let device = contents.get(index).map(AsRef::as_ref).filter(|it| it.len() == bytes.len());
            device.ok_or_else(|| device_fault(format!("`{name}` was not read back whole")))
        };
        let contents: Vec<&[u8]> = self.written().enumerate().map(whole).collect::<Result<_>>()?;
        if let Some(fault) = self.program.faults.as_ref().and_then(|log| log.first(contents.last()?)) {
            return Err(fault);
        }
        let unpack = |(output, device): (&Output, &[u8])| {
            (self.buffers[output.buffer].name.clone(), unpack(device, output, self.program.target))
        };
        Ok(self.outputs.iter().zip(contents).map(unpack).collect())
    }
}

fn buffers(
    run: &dyn Workload,
    program: &Program,
    tables: &[lower::Table],
) -> Result<(Vec<Buffer>, Vec<Output>)> {
    let (mut buffers, mut outputs, mut total) = (Vec::new(), Vec::new(), 0);
    let written = run.output_names();
    for buffer in &program.buffers {
        if let Some(log) = program.faults.as_ref().filter(|_| buffer.name == *FaultLog::BUFFER) {
            let bytes = vec![0; log.bytes().next_multiple_of(GRANULE)];
            buffers.push(Buffer { name: buffer.name.to_string(), bytes });
            continue;
        }
        let variable = run.scheduled().kernel.variable(&buffer.name).ok_or_else(|| missing(&buffer.name))?;
        let placement = Placement::of(variable, &|name| run.value(name))?;
        let dtype = variable.dtype.clone().unwrap_or_else(|| buffer.dtype.clone());
        let element = Element::new(&dtype, program.target);
        // A clamped access to an empty array reaches its first element, which may be a vector of 16 lanes.
        let size = placement.size.max(16) as u64 * element.device_bytes as u64;
        total += size;
        if total > MAX_BYTES {
            let message = format!("at these sizes, the arrays take more than {} GiB", MAX_BYTES >> 30);
            return Err(Diagnostic::error(variable.span, message)
                .because(Cause::Limit)
                .hint("choose smaller sizes"));
        }
        let mut bytes = vec![0; (size as usize).next_multiple_of(GRANULE)];
        if buffer.is_argument {
            pack(input(run, &buffer.name)?, &element, &placement, &mut bytes);
        } else if let Some(table) = tables.iter().find(|table| table.name == buffer.name) {
            tables::pack(table, &element, &mut bytes);
        }
        let name = buffer.name.to_string();
        if written.contains(&name) {
            outputs.push(Output { buffer: buffers.len(), dtype, placement });
        }
        buffers.push(Buffer { name, bytes });
    }
    Ok((buffers, outputs))
}

pub fn pack(array: &Array, element: &Element, placement: &Placement, device: &mut [u8]) {
    if element.is_plain() && is_row_major(placement) {
        return device[..array.bytes.len()].copy_from_slice(&array.bytes);
    }
    for (host, position) in array.bytes.chunks(element.host_bytes).zip(placement.positions()) {
        element.pack(host, &mut device[position * element.device_bytes..]);
    }
}

fn unpack(device: &[u8], Output { dtype, placement, .. }: &Output, target: Target) -> Array {
    let element = Element::new(dtype, target);
    let mut array = Array::zeros(dtype.clone(), placement.shape.clone());
    let length = array.bytes.len();
    if element.is_plain() && is_row_major(placement) {
        array.bytes.copy_from_slice(&device[..length]);
        return array;
    }
    for (host, position) in array.bytes.chunks_mut(element.host_bytes).zip(placement.positions()) {
        element.unpack(&device[position * element.device_bytes..], host);
    }
    array
}

fn is_row_major(placement: &Placement) -> bool {
    let mut axes = placement.shape.iter().zip(&placement.strides).rev();
    let packed = axes.try_fold(1, |size, (&length, &stride)| (stride == size).then(|| size * length as i64));
    placement.offset == 0 && packed.is_some()
}

fn launch(program: &Program, launch: &lower::Launch, entry: &str) -> Result<Launch> {
    let binding = |memory: &lower::Memory| {
        let buffer = program.buffers.iter().position(|buffer| buffer.name == memory.name);
        Ok(Binding { buffer: buffer.ok_or_else(|| missing(&memory.name))?, written: memory.written })
    };
    let bindings = launch.bindings.iter().map(binding).collect::<Result<_>>()?;
    let (mut scalars, mut scalar_bytes) = (Vec::new(), 0usize);
    for (_, dtype) in &launch.scalars {
        let element = Element::new(dtype, program.target);
        let start = scalar_bytes.next_multiple_of(element.alignment);
        scalar_bytes = start + element.device_bytes;
        scalars.push(start..scalar_bytes);
    }
    // WebGPU rounds each variable up.
    let granule = if program.target == Target::Wgsl { GRANULE as u64 } else { 1 };
    let bytes = |memory| bytes_of(memory, program.target).next_multiple_of(granule);
    let local_bytes =
        launch.temporaries.iter().filter(|memory| memory.space == Space::Local).map(bytes).sum();
    let local = std::array::from_fn(|axis| launch.local.get(axis).copied().unwrap_or(1));
    Ok(Launch { entry: entry.to_owned(), local, bindings, scalars, scalar_bytes, local_bytes, steps: 0 })
}

pub fn bytes_of(temporary: &lower::Memory, target: Target) -> u64 {
    u64::from(temporary.length.unwrap_or(1)) * Element::new(&temporary.dtype, target).device_bytes as u64
}

/// Runs the host's part of a program, and notes the dispatches that it makes.
struct HostLoops<'a> {
    run: &'a dyn Workload,
    program: &'a Program,
    launches: &'a [Launch],
    loops: Vec<(&'a Name, i32)>,
    /// The values that the host's loops and the group axes have taken.
    reached: BTreeMap<Name, Interval>,
    steps: usize,
    dispatches: Vec<Dispatch>,
}

impl<'a> HostLoops<'a> {
    fn unroll(&mut self, body: &'a [Host]) -> Result<()> {
        self.steps += body.len().max(1);
        if self.steps > MAX_HOST_STEPS {
            let message = format!("at these sizes, the kernel makes more than {MAX_HOST_STEPS} launches");
            let hint = "shorten the loop around the global barrier";
            return Err(Diagnostic::error(Span::NONE, message).because(Cause::Limit).hint(hint));
        }
        for step in body {
            match step {
                Host::Launch(launch) => self.dispatch(*launch)?,
                Host::Loop { var, start, end, body } => {
                    for value in self.eval(start)?..self.eval(end)? {
                        self.loops.push((var, value));
                        self.reach(*var, value.into());
                        self.unroll(body)?;
                        self.loops.pop();
                    }
                }
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, index: usize) -> Result<()> {
        let (lowered, launch) = (&self.program.launches[index], &self.launches[index]);
        let mut groups = [1; 3];
        for (count, term) in groups.iter_mut().zip(&lowered.groups) {
            *count = self.eval(term)?.max(0).unsigned_abs();
        }
        if groups.contains(&0) {
            return Ok(());
        }
        for (axis, count) in groups.into_iter().enumerate().take(lowered.groups.len()) {
            [0, count - 1].into_iter().for_each(|end| self.reach(group_var(axis), end.into()));
        }
        let mut scalars = vec![0; launch.scalar_bytes];
        for ((name, dtype), place) in lowered.scalars.iter().zip(&launch.scalars) {
            let host = match self.loop_value(name) {
                Some(value) => &value.to_le_bytes()[..],
                None => &input(self.run, name)?.bytes,
            };
            Element::new(dtype, self.program.target).pack(host, &mut scalars[place.clone()]);
        }
        self.dispatches.push(Dispatch { launch: index, groups, scalars });
        Ok(())
    }

    fn reach(&mut self, name: Name, value: i128) {
        let (low, high) = self.reached.entry(name).or_insert((value, value));
        (*low, *high) = (value.min(*low), value.max(*high));
    }

    fn loop_value(&self, name: &Name) -> Option<i64> {
        if *name == *FaultLog::DISPATCH {
            return Some(self.dispatches.len() as i64);
        }
        self.loops.iter().rfind(|(var, _)| *var == name).map(|&(_, value)| value.into())
    }

    fn eval(&self, term: &Term) -> Result<i32> {
        let value = term.eval(&|name| self.loop_value(name).or_else(|| self.run.value(name)));
        value.and_then(|value| i32::try_from(value).ok()).ok_or_else(|| {
            Diagnostic::error(Span::NONE, "at these sizes, a loop's bound does not fit an int32")
                .because(Cause::Limit)
                .hint("choose smaller sizes")
        })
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
