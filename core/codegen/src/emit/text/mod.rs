//! The printer for OpenCL C, C99, CUDA and WGSL.

mod atomic;
mod c_family;
mod constant;
mod hoist;
mod library;
mod lines;
mod names;
mod overflow;
mod scopes;
mod statements;
mod terms;
mod types;
mod vectors;
mod wgsl;
mod wgsl_limits;

use std::collections::{BTreeMap, BTreeSet};

use base::{Diagnostic, Name, Result, Span};
use ir::Target;
use lines::Lines;
use names::Namer;
use scopes::Scopes;

use super::prepare::{memories, names_read, prepare};
use crate::Code;
use crate::lower::{Host, Launch, Memory, Program};

struct Printer<'a> {
    program: &'a Program,
    target: Target,
    names: Namer,
    entries: Vec<String>,
    preamble: Preamble,
    out: Lines,
    /// What the launch at hand can load and store, and its identifier there.
    memories: BTreeMap<Name, (Memory, String)>,
    scopes: Scopes,
    /// The variable for the content of the place that is being updated atomically.
    old: Option<Name>,
    /// The term at hand is an index or a loop bound, where lowering has settled what wraps.
    in_index: bool,
    /// What the variables of the function at hand take so far.
    function_bytes: usize,
    notes: Vec<Diagnostic>,
}

/// What the code printed so far needs before it.
#[derive(Clone, Default)]
struct Preamble {
    directives: BTreeSet<&'static str>,
    /// The types that need a definition, each after those that it uses.
    types: Vec<types::Defined>,
    /// Each helper follows those that it calls.
    helpers: Vec<String>,
    helper_names: BTreeSet<String>,
    /// The types that WebGPU lacks.
    narrowed: BTreeSet<&'static str>,
}

pub(super) fn print(program: &Program) -> Result<Code> {
    let target = program.target;
    let mut names = Namer::new(target);
    let entries = program.launches.iter().map(|launch| names.fresh(&launch.name, true)).collect();
    let mut printer = Printer {
        program,
        target,
        names,
        entries,
        preamble: Preamble::default(),
        out: Lines::default(),
        memories: BTreeMap::new(),
        scopes: Scopes::default(),
        old: None,
        in_index: false,
        function_bytes: 0,
        notes: Vec::new(),
    };
    let mut launches: Vec<_> = program.launches.iter().map(|launch| prepare(program, launch)).collect();
    if target == Target::Wgsl {
        launches.iter_mut().for_each(hoist::hoist);
    }
    let read: Vec<_> = launches.iter().map(|launch| names_read(&launch.body)).collect();
    base::budget::check()?;
    let tables = printer.tables(&read);
    let mut declared = wgsl::Declared::new();
    for (number, (launch, read)) in launches.iter().zip(&read).enumerate() {
        printer.enter(launch, &tables);
        match target {
            Target::Wgsl => printer.wgsl_launch(number, launch, read, &mut declared)?,
            _ => printer.c_launch(number, launch, read)?,
        }
    }
    if !matches!(program.host[..], [] | [Host::Launch(_)]) {
        printer.host();
    }
    Ok(printer.finish())
}

/// The word for a target in the data files.
fn tag(target: Target) -> &'static str {
    match target {
        Target::OpenCl => "opencl",
        Target::C => "c",
        Target::Wgsl => "wgsl",
        Target::Cuda => "cuda",
        Target::Wasm => "wasm",
    }
}

impl Printer<'_> {
    fn is_wgsl(&self) -> bool {
        self.target == Target::Wgsl
    }

    /// Defines the tables that some launch reads, and gives their identifiers.
    fn tables(&mut self, read: &[BTreeSet<Name>]) -> BTreeMap<Name, String> {
        let mut identifiers = BTreeMap::new();
        for table in self.program.tables.iter().filter(|it| read.iter().any(|read| read.contains(&it.name))) {
            let name = self.names.fresh(&table.name, true);
            let (element, length) = (self.stored_type(&table.dtype), table.values.len());
            let values: Vec<_> = table.values.iter().map(|value| self.initializer(value)).collect();
            self.out.blank();
            identifiers.insert(table.name, name.clone());
            if self.is_wgsl() && length > wgsl_limits::CONSTRUCTOR_ELEMENTS {
                self.table_of_rows(&name, &element, &values);
                continue;
            }
            let values = values.join(", ");
            let qualifier = match self.target {
                Target::OpenCl => "__constant",
                Target::Cuda => "__device__ const",
                _ => "static const",
            };
            self.out.line(match self.target {
                Target::Wgsl => format!("const {name} = array<{element}, {length}>({values});"),
                _ => format!("{qualifier} {element} {name}[{length}] = {{{values}}};"),
            });
        }
        identifiers
    }

    fn enter(&mut self, launch: &Launch, tables: &BTreeMap<Name, String>) {
        self.scopes = Scopes::of(launch);
        self.memories.clear();
        for memory in memories(self.program, launch) {
            let name = tables.get(&memory.name).cloned().unwrap_or_else(|| self.names.variable(&memory.name));
            self.memories.insert(memory.name, (memory, name));
        }
        self.out.span = Span::NONE;
        self.out.blank();
    }

    /// Prints something for a comment, which needs no definitions.
    fn aside<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> T {
        let preamble = self.preamble.clone();
        let result = print(self);
        self.preamble = preamble;
        result
    }

    /// The comment that says how to launch a device function.
    fn grid_comment(&mut self, launch: &Launch) {
        let (group, item) = match self.target {
            Target::Cuda => ("block", "thread"),
            Target::Wgsl => ("workgroup", "invocation"),
            _ => ("work-group", "work-item"),
        };
        let counted = |counts: Vec<String>, what: &str| match counts.as_slice() {
            _ if counts.iter().all(|count| count == "1") => format!("1 {what}"),
            [count] => format!("{count} {what}s"),
            _ => format!("({}) {what}s", counts.join(", ")),
        };
        let groups = self.aside(|this| launch.groups.iter().map(|count| this.index(count)).collect());
        let items = launch.local.iter().map(u32::to_string).collect();
        self.out.line(format!("// Runs as {} of {}.", counted(groups, group), counted(items, item)));
    }

    /// The order of the launches: a function in C, and a comment elsewhere.
    fn host(&mut self) {
        self.out.span = Span::NONE;
        self.out.blank();
        if self.target == Target::C {
            return self.c_driver();
        }
        self.out.line("// The host launches these in order:");
        self.out.prefix = "//   ";
        self.aside(|this| this.host_steps(&this.program.host));
        self.out.prefix = "";
    }

    fn host_steps(&mut self, steps: &[Host]) {
        for step in steps {
            match step {
                Host::Launch(number) => {
                    let launch = &self.program.launches[*number];
                    let names = launch.bindings.iter().map(|memory| &memory.name);
                    let names = names.chain(launch.scalars.iter().map(|(name, _)| name));
                    let arguments: Vec<_> = names.map(|name| self.names.variable(name)).collect();
                    self.out.line(format!("{}({});", self.entries[*number], arguments.join(", ")));
                }
                Host::Loop { var, start, end, body } => {
                    self.open_loop(var, start, end, 1);
                    self.host_steps(body);
                    self.out.close("}");
                }
            }
        }
    }

    fn finish(mut self) -> Code {
        let program = self.program;
        let spell =
            |launch: &Launch| launch.scalars.iter().map(|(_, dtype)| self.stored_type(dtype)).collect();
        let scalar_types = program.launches.iter().map(spell).collect();
        let Preamble { directives, types, helpers, narrowed, .. } = self.preamble;
        let (mut all, mut notes) = (Lines::default(), self.notes);
        let is_narrowed = !narrowed.is_empty();
        if is_narrowed {
            let lacking = Vec::from_iter(narrowed).join(", ");
            all.line(format!("// Narrowed to 32 bits, as WebGPU has no {lacking}."));
            let message = format!("WebGPU has no {lacking}, so the WGSL is narrowed to 32 bits");
            notes.push(Diagnostic::note(Span::NONE, message));
        }
        directives.into_iter().for_each(|directive| all.line(directive));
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
            narrowed: is_narrowed,
            notes,
        }
    }
}
