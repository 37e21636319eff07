//! The functions of OpenCL, C and CUDA.

use std::collections::BTreeSet;

use base::{Name, Result};
use ir::Target;
use ir::kernel::{Dtype, Space};

use super::Printer;
use crate::emit::prepare::visit_reads;
use crate::lower::{Host, Launch, Memory, Stmt};

impl Printer<'_> {
    pub(super) fn c_launch(&mut self, number: usize, launch: &Launch, read: &BTreeSet<Name>) -> Result<()> {
        let [x, y, z] = [0, 1, 2].map(|axis| launch.local.get(axis).copied().unwrap_or(1));
        match self.target {
            Target::OpenCl => {
                self.grid_comment(launch);
                self.out.line(format!("__kernel __attribute__((reqd_work_group_size({x}, {y}, {z})))"));
            }
            Target::Cuda => {
                self.grid_comment(launch);
                let threads = x.saturating_mul(y).saturating_mul(z);
                self.out.line(format!("extern \"C\" __global__ __launch_bounds__({threads})"));
            }
            _ => {}
        }
        let name = self.entries[number].clone();
        let mut shared = false;
        Stmt::walk(&launch.body, &mut |stmt| shared |= matches!(stmt, Stmt::Barrier { global: true, .. }));
        self.open_function(&name, &launch.bindings, &launch.scalars, shared);
        if self.target == Target::C {
            self.mention_unused(launch, read);
        } else {
            self.hardware_ids(read);
        }
        launch.temporaries.iter().for_each(|memory| self.temporary(memory));
        self.out.blank();
        self.block(&launch.body)?;
        self.out.close("}");
        Ok(())
    }

    /// The function that runs the launches in order.
    pub(super) fn c_driver(&mut self) {
        let program = self.program;
        let mut used: BTreeSet<_> =
            program.launches.iter().flat_map(|it| &it.scalars).map(|it| &it.0).collect();
        bounds_read(&program.host, &mut used);
        let scalars: Vec<_> =
            program.scalars.iter().filter(|(name, _)| used.contains(name)).cloned().collect();
        let uses =
            |name| program.launches.iter().flat_map(|it| &it.bindings).filter(move |it| it.name == name);
        let widest = program.buffers.iter().filter_map(|it| uses(it.name).max_by_key(|it| it.written));
        let buffers: Vec<_> = widest.cloned().collect();
        let name = self.names.fresh(&format!("run_{}", program.name), true);
        self.out.line("// Runs the whole kernel.");
        self.open_function(&name, &buffers, &scalars, false);
        self.host_steps(&program.host);
        self.out.close("}");
    }

    /// With `shared`, work-items see each other's stores to buffers. `restrict` would let the compiler carry
    /// a value across the barrier between them.
    fn open_function(&mut self, name: &str, buffers: &[Memory], scalars: &[(Name, Dtype)], shared: bool) {
        let mut parameters = Vec::new();
        for memory in buffers {
            let restrict = match self.target {
                _ if shared && memory.written => "",
                Target::Cuda => "__restrict__ ",
                _ => "restrict ",
            };
            let pointer = self.pointer_to(memory, &memory.dtype);
            parameters.push(format!("{pointer}{restrict}{}", self.names.variable(&memory.name)));
        }
        for (name, dtype) in scalars {
            parameters.push(format!("{} {}", self.stored_type(dtype), self.names.variable(name)));
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        self.out.open(format!("void {name}({parameters}) {{"));
    }

    /// The type of a pointer to a `dtype` within a memory.
    pub(super) fn pointer_to(&mut self, memory: &Memory, dtype: &Dtype) -> String {
        let space = match (self.target, memory.space) {
            (Target::OpenCl, Space::Global) if memory.length.is_some() => "__constant ",
            (Target::OpenCl, Space::Global) => "__global ",
            (Target::OpenCl, Space::Local) => "__local ",
            _ => "",
        };
        format!("{space}{}{} *", if memory.written { "" } else { "const " }, self.stored_type(dtype))
    }

    /// Declares the ids that the launch reads, as signed numbers.
    pub(super) fn hardware_ids(&mut self, read: &BTreeSet<Name>) {
        for name in ["g.0", "g.1", "g.2", "l.0", "l.1", "l.2"].into_iter().filter_map(|name| read.get(name)) {
            let axis = usize::from(name.as_bytes()[2] - b'0');
            let (is_group, letter) = (name.starts_with('g'), ["x", "y", "z"][axis]);
            let value = match (self.target, is_group) {
                (Target::Cuda, true) => format!("blockIdx.{letter}"),
                (Target::Cuda, false) => format!("threadIdx.{letter}"),
                (Target::Wgsl, _) => format!("i32({}.{letter})", self.wgsl_id(is_group)),
                (_, true) => format!("get_group_id({axis})"),
                (_, false) => format!("get_local_id({axis})"),
            };
            self.bind(name, &Dtype::I32, &value);
        }
    }

    /// Folding can leave a parameter without a use, of which a C compiler would warn.
    fn mention_unused(&mut self, launch: &Launch, read: &BTreeSet<Name>) {
        let mut stored = BTreeSet::new();
        Stmt::walk(&launch.body, &mut |stmt| {
            if let Stmt::Store { place, .. } = stmt {
                stored.insert(&place.variable);
            }
        });
        let parameters =
            launch.bindings.iter().map(|it| &it.name).chain(launch.scalars.iter().map(|it| &it.0));
        for name in parameters.filter(|name| !read.contains(*name) && !stored.contains(name)) {
            let name = self.names.variable(name);
            self.out.line(format!("(void){name};"));
        }
    }
}

fn bounds_read<'a>(steps: &'a [Host], names: &mut BTreeSet<&'a Name>) {
    for step in steps {
        if let Host::Loop { start, end, body, .. } = step {
            for bound in [start, end] {
                visit_reads(bound, &mut |name| names.extend([name]));
            }
            bounds_read(body, names);
        }
    }
}
