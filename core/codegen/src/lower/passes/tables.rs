//! Long tables as buffers. As constants of a shader they are indexed through a copy, which compiles very slowly.
//! Nor can such a constant be infinite or NaN.

use std::collections::BTreeSet;

use base::Name;
use ir::typed::Term;

use crate::program::{Allocation, Contents, Global, LiteralTable, Program, Routine};

/// Takes out of a program the tables that its target cannot write as one literal, and gives each a buffer.
pub fn into_buffers(program: &mut Program) -> Vec<LiteralTable> {
    let Some(longest) = program.target.abilities().longest_table else { return Vec::new() };
    let is_special =
        |value: &Term| value.as_number().is_some_and(|it| !it.re.is_finite() || !it.im.is_finite());
    let needs_buffer = |table: &mut LiteralTable| {
        table.dtype.as_scalar().is_some()
            && (table.values.len() > longest || table.values.iter().any(is_special))
    };
    let tables: Vec<LiteralTable> = program.tables.extract_if(.., needs_buffer).collect();
    let buffer =
        |LiteralTable { name, dtype, values }| Global { name, dtype, contents: Contents::Table(values) };
    program.globals.extend(tables.iter().cloned().map(buffer));
    tables
}

/// Binds the buffers of those tables that a routine reads.
pub fn bind(routine: &mut Routine, tables: &[LiteralTable], read: &BTreeSet<Name>) {
    let used = tables.iter().filter(|table| read.contains(&table.name));
    routine.bindings.extend(used.map(|table| Allocation { length: None, ..table.allocation() }));
}
