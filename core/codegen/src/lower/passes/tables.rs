//! Long tables as buffers. As constants of a shader they are indexed through a copy, which compiles very slowly.

use std::collections::BTreeSet;

use base::Name;

use crate::program::{Allocation, Contents, Global, LiteralTable, Program, Routine};

/// Takes out of a program the tables that its target cannot write as one literal, and gives each a buffer.
pub fn into_buffers(program: &mut Program) -> Vec<LiteralTable> {
    let Some(longest) = program.target.abilities().longest_table else { return Vec::new() };
    let is_long =
        |table: &mut LiteralTable| table.values.len() > longest && table.dtype.as_scalar().is_some();
    let tables: Vec<LiteralTable> = program.tables.extract_if(.., is_long).collect();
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
