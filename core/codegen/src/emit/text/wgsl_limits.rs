//! Keeping WGSL within the limits that its specification promises. Safari enforces them.

use base::sorting::Sorting;
use base::{Cause, Diagnostic};

use super::Printer;
use crate::lower::{Launch, Memory, Stmt};

/// For all the variables of one function, and again for those of the module that an entry point uses.
const VARIABLE_BYTES: usize = 8192;
/// The most elements in the constructor of an array.
pub(super) const CONSTRUCTOR_ELEMENTS: usize = 2047;
const ROW: usize = 1024;

impl Printer<'_> {
    /// The private arrays that are declared in the module, as the function has no room for them.
    pub(super) fn beyond_the_function<'m>(&self, launch: &Launch, private: &[&'m Memory]) -> Vec<&'m Memory> {
        let mut in_function: usize = private.iter().map(|memory| self.bytes_of(memory)).sum();
        Stmt::walk(&launch.body, &mut |stmt| in_function += if let Stmt::For { .. } = stmt { 4 } else { 0 });
        let mut arrays: Vec<_> = private.iter().copied().filter(|memory| memory.length.is_some()).collect();
        arrays.order_by_key(|memory| std::cmp::Reverse(self.bytes_of(memory)));
        let mut room = VARIABLE_BYTES;
        arrays.retain(|memory| {
            let bytes = self.bytes_of(memory);
            let moves = in_function > VARIABLE_BYTES && bytes <= room;
            if moves {
                (in_function, room) = (in_function - bytes, room - bytes);
            }
            moves
        });
        arrays
    }

    pub(super) fn bytes_of(&self, memory: &Memory) -> usize {
        self.layout(&memory.dtype).0 * memory.length.unwrap_or(1) as usize
    }

    /// Warns if the function that has just been printed declares too much.
    pub(super) fn check_function_bytes(&mut self, private: &[&Memory]) {
        let bytes = std::mem::take(&mut self.function_bytes);
        let largest = private.iter().max_by_key(|memory| self.bytes_of(memory));
        let Some(Memory { name, .. }) = largest.filter(|_| bytes > VARIABLE_BYTES) else { return };
        let message = format!(
            "with `{name}`, a function's variables take {bytes} bytes; WGSL promises only {VARIABLE_BYTES}, and \
             Safari refuses more"
        );
        let span = self.program.declarations.get(name).copied().unwrap_or_default();
        let hint = "use smaller tiles, or put it in global memory with `lp.set_temporary_address_space`";
        self.notes.push(Diagnostic::warning(span, message).because(Cause::Target).hint(hint));
    }

    /// Defines a long table as rows, and `name` as the function that reads it.
    pub(super) fn table_of_rows(&mut self, name: &str, element: &str, values: &[String]) {
        let (rows, zero) = (self.names.fresh(&format!("{name}_rows"), true), format!("{element}()"));
        let at = self.names.variable(&"at.".into());
        self.out.open(format!("const {rows} = array("));
        for row in values.chunks(ROW) {
            let row: Vec<_> =
                row.iter().chain(std::iter::repeat(&zero)).take(ROW).map(String::as_str).collect();
            self.out.line(format!("array<{element}, {ROW}>({}),", row.join(", ")));
        }
        self.out.close(");");
        self.out.line(format!(
            "fn {name}({at}: i32) -> {element} {{ return {rows}[{at} / {ROW}][{at} % {ROW}]; }}"
        ));
    }
}
