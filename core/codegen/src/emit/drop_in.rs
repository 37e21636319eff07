//! The function that replaces an imported one. It has that one's heading, and calls the launches.

use base::{Name, Result, budget};
use ir::kernel::{Dialect, Dtype, Supplier};

use super::names::Namer;
use super::spelt::Tightness;
use super::{Code, Emitter, WRITING};
use crate::program::{Allocation, DropIn, Program};

/// A line of a cache, and the widest vector.
const ALIGNMENT: usize = 64;

pub fn emit_drop_in(program: &Program, drop_in: &DropIn) -> Result<Code> {
    budget::stage(WRITING, || {
        let mut names = Namer::new(Dialect::C);
        let function = names.make_way(drop_in.heading, program.name);
        let mut emitter = Emitter::new(program, Dialect::C, names, true);
        emitter.routines();
        emitter.out.blank();
        emitter.drop_in(drop_in, &function);
        Ok(emitter.finish())
    })
}

impl Emitter<'_> {
    fn drop_in(&mut self, drop_in: &DropIn, function: &str) {
        let (heading, (buffers, scalars)) = (drop_in.heading, self.used_arguments());
        heading.headers.iter().for_each(|header| self.include(header));
        self.names.restart();
        heading.globals.iter().for_each(|(_, declaration)| self.out.line(format!("extern {declaration};")));
        self.out.blank();
        let size_of =
            |it: &Allocation| Some((it.clone(), &drop_in.own.iter().find(|own| own.0 == it.name)?.1));
        let own: Vec<_> = buffers.iter().filter_map(size_of).collect();
        let allocate = (!own.is_empty()).then(|| self.allocator(function));

        let parameters: Vec<_> = heading.parameters.iter().map(|it| it.1.as_str()).collect();
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        self.out.line("// Call this as the original. Its arrays must not overlap.");
        self.out.open(format!("{} {function}({parameters}) {{", heading.returns));
        let result = self.supply(drop_in, &buffers, &scalars);
        self.assertions(drop_in);
        let blocks = self.names.fresh("blocks", false);
        if let Some(allocate) = allocate {
            self.out.line(format!("void *{blocks}[{}];", own.len()));
            for (at, (array, size)) in own.iter().enumerate() {
                let (element, name) = (self.stored_type(&array.dtype), self.names.variable(&array.name));
                let size = self.index(size);
                self.out.line(format!(
                    "{element} *{name} = {allocate}({size}, sizeof *{name}, &{blocks}[{at}]);"
                ));
            }
        }
        self.host_steps(&self.program.host);
        (0..own.len()).for_each(|at| self.out.line(format!("free({blocks}[{at}]);")));
        if heading.returns != "void" {
            self.out.line(format!("return {};", result.as_deref().unwrap_or("0")));
        }
        self.out.close("}");
    }

    /// Says how each of the kernel's arguments is spelt in this function. Gives the variable for the result.
    fn supply(
        &mut self,
        drop_in: &DropIn,
        buffers: &[Allocation],
        scalars: &[(Name, Dtype)],
    ) -> Option<String> {
        let (mut result, mut unused) =
            (None, Vec::from_iter(drop_in.heading.parameters.iter().map(|it| it.0)));
        for supplied in &drop_in.heading.arguments {
            let buffer = buffers.iter().find(|it| it.name == supplied.name);
            let scalar = scalars.iter().find(|it| it.0 == supplied.name);
            let spelling = match (&supplied.by, buffer) {
                (Supplier::Macro(value), _) => value.to_string(),
                (Supplier::Result, Some(buffer)) => {
                    let (element, name) =
                        (self.stored_type(&buffer.dtype), self.names.fresh("result", false));
                    self.out.line(format!("{element} {name} = 0;"));
                    format!("&{}", result.insert(name))
                }
                (Supplier::Variable { name, is_scalar, is_exact }, _) => {
                    unused.retain(|it| it != name || buffer.is_none() && scalar.is_none());
                    let cast = match buffer {
                        _ if *is_exact => String::new(),
                        Some(buffer) => format!("({})", self.pointer_to(buffer, &buffer.dtype)),
                        None => format!("({})", self.stored_type(scalar.map_or(&Dtype::I32, |it| &it.1))),
                    };
                    format!("{cast}{}{name}", if *is_scalar && buffer.is_some() { "&" } else { "" })
                }
                (Supplier::Result | Supplier::Local, _) => continue,
            };
            self.names.spell(supplied.name, &spelling);
        }
        unused.iter().for_each(|name| self.out.line(format!("(void){name};")));
        result
    }

    /// The proofs hold under the kernel's assumptions, and the code computes its indices as `int`.
    fn assertions(&mut self, drop_in: &DropIn) {
        let mut conditions = drop_in.heading.conditions.clone();
        conditions.extend(drop_in.conditions.iter().map(|it| self.index(it).text));
        for lengths in &drop_in.products {
            self.include("limits.h");
            let factors: Vec<_> = lengths.iter().map(|it| self.index(it).at(Tightness::Unary)).collect();
            conditions.push(format!("(double){} <= INT_MAX", factors.join(" * ")));
        }
        for condition in conditions {
            self.include("assert.h");
            self.out.line(format!("assert({condition});"));
        }
    }

    /// Defines the function that gives a temporary its memory. C99 has none that aligns.
    fn allocator(&mut self, function: &str) -> String {
        ["stdint.h", "stdio.h", "stdlib.h"].into_iter().for_each(|header| self.include(header));
        let name = self.names.fresh(&format!("{function}_allocate"), true);
        self.out.verbatim(&format!(
            "// An array that starts at a multiple of {ALIGNMENT} bytes. `block` takes what is to be freed.\n\
             static void *{name}(int count, size_t size, void **block) {{\n  \
               *block = malloc((count > 0 ? (size_t)count * size : 0) + {ALIGNMENT});\n  \
               if (!*block) {{\n    perror(\"{function}\");\n    abort();\n  }}\n  \
               return (char *)*block + ({ALIGNMENT} - (uintptr_t)*block % {ALIGNMENT});\n}}"
        ));
        self.out.blank();
        name
    }
}
