//! A run as any device takes it.

use std::ops::Range;

use super::device_fault;
use super::element::Element;
use crate::diagnostic::Result;
use crate::emit::emit;
use crate::host::{Array, Arrays, Placement, Run};
use crate::kernel::{Dtype, Space};
use crate::lower::{self, Host, Program, lower};
use crate::typed::Term;
use crate::{Cause, Code, Diagnostic, Name, Span, Target};

/// The most launches, and iterations of host loops, in one run.
const MAX_HOST_STEPS: usize = 200_000;
/// The most bytes in all the buffers of one run.
const MAX_BYTES: u64 = if cfg!(target_pointer_width = "32") { 1 << 30 } else { 16 << 30 };
/// Buffers are padded to a multiple of this, which makes none empty and each a whole number of WGSL vectors.
const GRANULE: usize = 16;

/// Everything that a back end needs. It compiles `code`, uploads `buffers`, makes `dispatches` in order, and
/// hands the buffers of [`Plan::written`] to [`Plan::unpack`].
///
/// Every access in the code is proved to be in bounds, or clamped.
pub struct Plan {
    pub code: Code,
    pub buffers: Vec<Buffer>,
    pub launches: Vec<Launch>,
    pub dispatches: Vec<Dispatch>,
    pub(crate) program: Program,
    pub(super) outputs: Vec<Output>,
}

/// An array in the device's layout, as the run begins.
pub struct Buffer {
    pub name: String,
    pub bytes: Vec<u8>,
    /// How many of the bytes are not padding.
    pub(crate) size: usize,
}

/// A function of the code. It takes `bindings`, then `scalars`.
pub struct Launch {
    pub entry: String,
    /// The size of a group. All ones on a CPU target.
    pub local: [u32; 3],
    pub bindings: Vec<Binding>,
    /// Where each scalar lies in [`Dispatch::scalars`], which is laid out as a struct of them.
    pub scalars: Vec<Range<usize>>,
    pub(super) scalar_bytes: usize,
    pub(super) local_bytes: u64,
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
pub(super) struct Output {
    pub buffer: usize,
    pub dtype: Dtype,
    pub placement: Placement,
}

impl Plan {
    pub fn new(run: &Run, target: Target) -> Result<Self> {
        // A wasm module checks each access itself.
        let program = lower(run.scheduled(), target, target != Target::Wasm)?;
        let code = emit(&program)?;
        let (buffers, outputs) = buffers(run, &program)?;
        let launches =
            program.launches.iter().zip(&code.entries).map(|(it, entry)| launch(&program, it, entry));
        let launches = launches.collect::<Result<Vec<_>>>()?;
        let mut host = HostLoops {
            run,
            program: &program,
            launches: &launches,
            loops: Vec::new(),
            steps: 0,
            dispatches: Vec::new(),
        };
        host.unroll(&program.host)?;
        let dispatches = host.dispatches;
        Ok(Self { code, buffers, launches, dispatches, program, outputs })
    }

    /// The buffers to read back.
    pub fn written(&self) -> impl Iterator<Item = usize> + '_ {
        self.outputs.iter().map(|output| output.buffer)
    }

    /// The outputs, from the final contents of each of [`Plan::written`].
    pub fn unpack(&self, contents: &[impl AsRef<[u8]>]) -> Result<Arrays> {
        let unpack = |(index, output): (usize, &Output)| {
            let buffer = &self.buffers[output.buffer];
            let device = contents.get(index).map(AsRef::as_ref).filter(|it| it.len() == buffer.bytes.len());
            let device =
                device.ok_or_else(|| device_fault(format!("`{}` was not read back whole", buffer.name)))?;
            Ok((buffer.name.clone(), unpack(device, output, self.program.target)))
        };
        self.outputs.iter().enumerate().map(unpack).collect()
    }
}

fn buffers(run: &Run, program: &Program) -> Result<(Vec<Buffer>, Vec<Output>)> {
    let (mut buffers, mut outputs, mut total) = (Vec::new(), Vec::new(), 0);
    let written = run.output_names();
    for buffer in &program.buffers {
        let variable = run.scheduled().kernel.variable(&buffer.name).ok_or_else(|| missing(&buffer.name))?;
        let placement = run.placement(variable)?;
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
        }
        let (name, size) = (buffer.name.to_string(), placement.size * element.device_bytes);
        if written.contains(&name) {
            outputs.push(Output { buffer: buffers.len(), dtype, placement });
        }
        buffers.push(Buffer { name, bytes, size });
    }
    Ok((buffers, outputs))
}

pub(super) fn pack(array: &Array, element: &Element, placement: &Placement, device: &mut [u8]) {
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
    let bytes = |memory: &lower::Memory| {
        u64::from(memory.length.unwrap_or(1))
            * Element::new(&memory.dtype, program.target).device_bytes as u64
    };
    let local_bytes =
        launch.temporaries.iter().filter(|memory| memory.space == Space::Local).map(bytes).sum();
    let local = std::array::from_fn(|axis| launch.local.get(axis).copied().unwrap_or(1));
    Ok(Launch { entry: entry.to_owned(), local, bindings, scalars, scalar_bytes, local_bytes })
}

/// Runs the host's part of a program, and notes the dispatches that it makes.
struct HostLoops<'a> {
    run: &'a Run,
    program: &'a Program,
    launches: &'a [Launch],
    loops: Vec<(&'a Name, i32)>,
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

    fn loop_value(&self, name: &Name) -> Option<i64> {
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

fn input<'a>(run: &'a Run, name: &Name) -> Result<&'a Array> {
    run.inputs().get(name.as_str()).ok_or_else(|| missing(name))
}

fn missing(name: &Name) -> Diagnostic {
    Diagnostic::internal(format!("the run has no `{name}`"))
}
