//! The buffers of a run, as it begins.

use base::{Cause, Diagnostic, Result};
use ir::data::{Array, Placement};
use ir::kernel::Dtype;
use ir::typed::{Term, TermKind};

use super::{DeviceBuffer, Workload, WrittenArray, faults, input, missing};
use crate::layout::Element;
use crate::program::{Contents, Global, Program};

/// The most bytes in all the buffers of one run.
const MAX_BYTES: u64 = if cfg!(target_pointer_width = "32") { 1 << 30 } else { 16 << 30 };
/// Buffers are padded to a multiple of this, which makes none empty and each a whole number of WGSL vectors.
const GRANULE: usize = 16;

/// One buffer for each of the program's globals, and those of them that are outputs.
pub fn fill(run: &dyn Workload, program: &Program) -> Result<(Vec<DeviceBuffer>, Vec<WrittenArray>)> {
    let (mut buffers, mut outputs, mut total) = (Vec::new(), Vec::new(), 0);
    let written = run.output_names();
    for Global { name, dtype, contents } in &program.globals {
        let zeros = |bytes: usize| {
            let bytes = vec![0; bytes.next_multiple_of(GRANULE)];
            DeviceBuffer { name: name.to_string(), dtype: dtype.clone(), bytes }
        };
        if let (Contents::Faults, Some(log)) = (contents, &program.faults) {
            buffers.push(zeros(faults::bytes(log)));
            continue;
        }
        if *contents == Contents::Counter {
            buffers.push(zeros(1));
            continue;
        }
        let variable = run.scheduled().kernel.variable(name).ok_or_else(|| missing(name))?;
        let placement = Placement::of(variable, &|name| run.value(name))?;
        let element = program.element(dtype);
        // A clamped access to an empty array reaches its first element, which may be a vector of 16 lanes.
        let size = placement.size.max(16) as u64 * element.device_bytes as u64;
        total += size;
        if total > MAX_BYTES {
            let message = format!("at these sizes, the arrays take more than {} GiB", MAX_BYTES >> 30);
            return Err(Diagnostic::error(variable.span, message)
                .because(Cause::Limit)
                .hint("choose smaller sizes"));
        }
        let mut buffer = zeros(size as usize);
        match contents {
            Contents::Argument => element.pack_array(input(run, name)?, &placement, &mut buffer.bytes),
            Contents::Table(values) => pack_table(values, dtype, &element, &mut buffer.bytes),
            Contents::Temporary | Contents::Counter | Contents::Faults => {}
        }
        if written.contains(&buffer.name) {
            outputs.push(WrittenArray { buffer: buffers.len(), placement });
        }
        buffers.push(buffer);
    }
    Ok((buffers, outputs))
}

/// The literals are in the order of the buffer already.
fn pack_table(values: &[Term], dtype: &Dtype, element: &Element, device: &mut [u8]) {
    let parts = |value: &Term| match *value.kind() {
        TermKind::Float(value) => vec![value.to_bits()],
        TermKind::Complex(re, im) => vec![re.to_bits(), im.to_bits()],
        TermKind::Int(value) => vec![value as u64],
        _ => Vec::new(),
    };
    let table = Array::from_scalars(dtype.clone(), vec![values.len()], values.iter().flat_map(parts));
    for (host, device) in table.bytes.chunks(dtype.bytes()).zip(device.chunks_mut(element.device_bytes)) {
        element.pack(host, device);
    }
}
