//! Spelling a finished program in OpenCL C, C99, CUDA or WGSL.

mod atomic;
mod c_family;
mod constant;
mod copies;
mod drop_in;
mod functions;
mod halves;
mod lines;
mod messages;
mod names;
mod openmp;
mod places;
mod shuffles;
mod spelt;
mod statements;
mod terms;
mod types;
mod units;
mod vectors;
mod wgsl;

use std::collections::{BTreeMap, BTreeSet};

use base::sorting::Gathering;
use base::{Diagnostic, Name, Result, Span, budget};
use ir::Target;
use ir::kernel::Dialect;
use serde::{Deserialize, Serialize};

pub use self::drop_in::emit_drop_in;
use self::lines::Lines;
use self::names::{Identifier, Namer};
use crate::Subgroups;
use crate::program::{Allocation, HostStep, LiteralTable, Program, Routine, Stmt};

const WRITING: &str = "writing this kernel's code";

/// In WGSL a launch's bindings are `@group(0) @binding(0…)` in order, and its scalars, if it has any, are one
/// uniform struct at the next binding. Launches reuse binding numbers under different names. A buffer that is not
/// written is `read`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Code {
    /// The whole program, for people to read. It compiles as it stands.
    pub text: String,
    /// For each line of `text`, the place in the script that it came from, if any.
    pub lines: Vec<Span>,
    /// For each launch, the name of its function in `text`.
    pub entries: Vec<String>,
    /// The functions, tables and types that `text` declares at file scope, but for its helpers.
    pub globals: Vec<String>,
    /// For each launch, the types of its scalars as `text` spells them.
    pub scalar_types: Vec<Vec<String>>,
    /// Those of OpenCL's extensions that `text` enables.
    pub extensions: Vec<String>,
    /// Whether some function has a loop, be it a launch's or a helper.
    pub has_loops: bool,
    /// Types that the target lacks have been narrowed to 32 bits, and the text says so.
    pub narrowed: bool,
    pub notes: Vec<Diagnostic>,
}

struct Emitter<'a> {
    program: &'a Program,
    is_inner: bool,
    target: Target,
    dialect: Dialect,
    names: Namer,
    entries: Vec<String>,
    preamble: Preamble,
    out: Lines,
    /// What the routine at hand can load and store, and its identifier there.
    allocations: BTreeMap<Name, (Allocation, Identifier)>,
    /// The term at hand is an index or a loop bound, which never overflows.
    in_index: bool,
    /// The work-items in a group of the routine at hand.
    items: u32,
}

/// What the code printed so far needs before it.
#[derive(Clone, Default)]
struct Preamble {
    headers: BTreeSet<&'static str>,
    extensions: BTreeSet<&'static str>,
    /// The types that need a definition, each after those that it uses.
    types: Vec<types::Defined>,
    /// Each helper follows those that it calls.
    helpers: Vec<String>,
    helper_names: BTreeSet<String>,
    /// The types that the target lacks.
    narrowed: BTreeSet<&'static str>,
    /// Some array is declared in WGSL's `f16`.
    has_f16: bool,
    has_loops: bool,
    uses_subgroups: bool,
}

/// The code of a target that has no text is empty but for its entries: see [`crate::WasmModule`].
pub fn emit(program: &Program) -> Result<Code> {
    let Some(dialect) = program.target.abilities().dialect else {
        let entries = program.routines.iter().map(|routine| routine.name.to_string()).collect();
        return Ok(Code { entries, ..Code::default() });
    };
    budget::stage(WRITING, || Ok(Emitter::new(program, dialect, Namer::new(dialect), false).print()))
}

impl<'a> Emitter<'a> {
    /// With `is_inner` the launches are not for callers, and leave the kernel's name to the function that is.
    fn new(program: &'a Program, dialect: Dialect, mut names: Namer, is_inner: bool) -> Self {
        let entry = |routine: &Routine| {
            let suffix = if is_inner && routine.name == program.name { "_loops" } else { "" };
            names.fresh(&format!("{}{suffix}", routine.name), true)
        };
        let entries = program.routines.iter().map(entry).collect();
        Self {
            program,
            is_inner,
            target: program.target,
            dialect,
            names,
            entries,
            preamble: Preamble::default(),
            out: Lines::default(),
            allocations: BTreeMap::new(),
            in_index: false,
            items: 1,
        }
    }

    fn print(mut self) -> Code {
        self.routines();
        if !matches!(self.program.host[..], [] | [HostStep::Launch(_)]) {
            self.host();
        }
        self.finish()
    }

    fn routines(&mut self) {
        let program = self.program;
        let tables: Vec<_> =
            program.tables.iter().map(|table| (table.allocation(), self.table(table))).collect();
        let mut declared = wgsl::ModuleVariables::new();
        for (number, routine) in program.routines.iter().enumerate() {
            let own = routine.allocations().map(|it| (it.clone(), self.names.variable(&it.name)));
            self.allocations = own.chain(tables.iter().cloned()).map(|entry| (entry.0.name, entry)).gather();
            self.out.span = Span::NONE;
            self.out.blank();
            let read = Stmt::names_read(&routine.body);
            match self.dialect {
                Dialect::C | Dialect::OpenCl | Dialect::Cuda => self.c_routine(number, routine, &read),
                Dialect::Wgsl => self.wgsl_routine(number, routine, &read, &mut declared),
            }
        }
        self.out.span = Span::NONE;
    }

    /// Defines a table, and gives its identifier.
    fn table(&mut self, table: &LiteralTable) -> Identifier {
        let name = self.names.fresh(&table.name, true);
        let (element, length) = (self.stored_type(&table.dtype), table.values.len());
        let values: Vec<_> = table.values.iter().map(|value| self.initializer(value)).collect();
        self.out.blank();
        let in_c = |qualifier| format!("{qualifier} {element} {name}[{length}] = {{{}}};", values.join(", "));
        match self.dialect {
            Dialect::C => self.out.line(in_c("static const")),
            Dialect::OpenCl => self.out.line(in_c("__constant")),
            Dialect::Cuda => self.out.line(in_c("__device__ const")),
            Dialect::Wgsl => self.wgsl_table(table, &name, &element, &values),
        }
        name.into()
    }

    /// Prints something for a comment, which needs no definitions.
    fn aside<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> T {
        let preamble = self.preamble.clone();
        let result = print(self);
        self.preamble = preamble;
        result
    }

    /// The comment that says how to launch a device function.
    fn grid_comment(&mut self, routine: &Routine) {
        let (group, item) = match self.dialect {
            Dialect::C | Dialect::OpenCl => ("work-group", "work-item"),
            Dialect::Cuda => ("block", "thread"),
            Dialect::Wgsl => ("workgroup", "invocation"),
        };
        let counted = |counts: Vec<String>, what: &str| match counts.as_slice() {
            _ if counts.iter().all(|count| count == "1") => format!("1 {what}"),
            [count] => format!("{count} {what}s"),
            _ => format!("({}) {what}s", counts.join(", ")),
        };
        let groups = self.aside(|this| routine.groups.iter().map(|count| this.index(count).text).collect());
        let items = routine.local.iter().map(u32::to_string).collect();
        self.out.line(format!("// Runs as {} of {}.", counted(groups, group), counted(items, item)));
        if let bytes @ 1.. = routine.pool_bytes(self.target) {
            self.out.line(format!("// Launch it with {bytes} bytes of dynamic shared memory, after"));
            self.out.line(format!(
                "// cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, {bytes})."
            ));
        }
    }

    /// The order of the launches: a comment for a device, and otherwise a function.
    fn host(&mut self) {
        self.out.blank();
        if !self.target.abilities().has_groups {
            return self.c_driver();
        }
        self.out.line("// The host launches these in order:");
        self.out.prefix = "//   ";
        self.aside(|this| this.host_steps(&this.program.host));
        self.out.prefix = "";
    }

    fn host_steps(&mut self, steps: &[HostStep]) {
        for step in steps {
            match step {
                HostStep::Launch(number) => {
                    self.call_routine(&self.entries[*number].clone(), &self.program.routines[*number])
                }
                HostStep::Loop { var, start, end, body } => {
                    self.open_loop(var, start, end, 1);
                    self.host_steps(body);
                    self.out.close("}");
                }
            }
        }
    }

    /// Calls a function that takes a routine's buffers and scalars.
    fn call_routine(&mut self, function: &str, routine: &Routine) {
        let names = routine.bindings.iter().map(|binding| &binding.name);
        let names = names.chain(routine.scalars.iter().map(|(name, _)| name));
        let arguments: Vec<_> = names.map(|name| self.names.variable(name)).collect();
        self.out.line(format!("{function}({});", arguments.join(", ")));
    }

    fn finish(mut self) -> Code {
        let program = self.program;
        let spell =
            |routine: &Routine| routine.scalars.iter().map(|(_, dtype)| self.stored_type(dtype)).collect();
        let scalar_types = program.routines.iter().map(spell).collect();
        let Preamble {
            headers,
            extensions,
            types,
            helpers,
            narrowed,
            has_f16,
            has_loops,
            uses_subgroups,
            ..
        } = self.preamble;
        let (mut all, mut notes) = (Lines::default(), program.notes.clone());
        let is_narrowed = !narrowed.is_empty();
        if is_narrowed {
            let lacking = Vec::from_iter(narrowed).join(", ");
            all.line(format!("// Narrowed to 32 bits, as WebGPU has no {lacking}."));
            let message = format!("WebGPU has no {lacking}, so the WGSL is narrowed to 32 bits");
            notes.push(Diagnostic::note(Span::NONE, message));
        }
        if has_f16 {
            all.line("enable f16;");
        }
        if uses_subgroups && program.features.subgroups == Subgroups::Enabled {
            all.line("enable subgroups;");
        }
        headers.iter().for_each(|header| all.line(format!("#include <{header}>")));
        extensions
            .iter()
            .for_each(|extension| all.line(format!("#pragma OPENCL EXTENSION {extension} : enable")));
        for definition in types.iter().map(|defined| &defined.definition).chain(&helpers) {
            all.blank();
            all.verbatim(definition);
        }
        all.append(self.out);
        let (text, lines) = all.finish();
        Code {
            text,
            lines,
            entries: self.entries,
            globals: self.names.globals,
            scalar_types,
            extensions: extensions.into_iter().map(str::to_owned).collect(),
            has_loops,
            narrowed: is_narrowed,
            notes,
        }
    }
}
