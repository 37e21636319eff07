//! Long tables as buffers. As constants of a shader they are indexed through a copy, which compiles very slowly.

use ir::Target;
use ir::kernel::Space;
use ir::typed::{Term, TermKind};

use crate::element::Element;
use crate::lower::{Buffer, Memory, Program, Stmt, Table};

/// The most elements of a table that stays in the code of a run.
const MAX_CONSTANT: usize = 2047;

/// Takes the long tables out of a WGSL program, and binds a buffer for each. These come first among its buffers.
pub fn into_buffers(program: &mut Program) -> Vec<Table> {
    let is_long = |table: &mut Table| {
        program.target == Target::Wgsl
            && table.values.len() > MAX_CONSTANT
            && table.dtype.as_scalar().is_some()
    };
    let tables: Vec<Table> = program.tables.extract_if(.., is_long).collect();
    for Table { name, dtype, .. } in &tables {
        program.buffers.insert(0, Buffer { name: *name, dtype: dtype.clone(), is_argument: false });
        for launch in &mut program.launches {
            let mut is_read = false;
            Stmt::walk_places(&launch.body, &mut |place, _, _| is_read |= place.variable == *name);
            let (name, dtype, space) = (*name, dtype.clone(), Space::Global);
            let memory = Memory { name, space, dtype, length: None, written: false, atomic: false };
            launch.bindings.extend(is_read.then_some(memory));
        }
    }
    tables
}

/// Writes a table in the device's layout.
pub fn pack(table: &Table, element: &Element, device: &mut [u8]) {
    let width = table.dtype.element().map_or(0, |scalar| scalar.real().bytes());
    let real = |value: f64| if width == 4 { (value as f32).to_bits().into() } else { value.to_bits() };
    let parts = |value: &Term| match *value.kind() {
        TermKind::Float(value) => vec![real(value)],
        TermKind::Complex(re, im) => vec![real(re), real(im)],
        TermKind::Int(value) => vec![value as u64],
        _ => Vec::new(),
    };
    let bytes =
        table.values.iter().flat_map(parts).flat_map(|bits| bits.to_le_bytes().into_iter().take(width));
    let bytes: Vec<u8> = bytes.collect();
    for (host, device) in bytes.chunks(element.host_bytes).zip(device.chunks_mut(element.device_bytes)) {
        element.pack(host, device);
    }
}
