//! The functions of OpenCL, C and CUDA.

use std::collections::BTreeSet;

use base::Name;
use base::sorting::Gathering;
use ir::kernel::{Dialect, Dtype, Scalar, Space, Swizzle};
use ir::schedule::{group_var, local_var};

use super::Emitter;
use crate::program::{Allocation, Home, HostStep, Routine, Sharing, Stmt};
use crate::terms::fold::literal;

impl Emitter<'_> {
    pub(super) fn c_routine(&mut self, number: usize, routine: &Routine, read: &BTreeSet<Name>) {
        let [x, y, z] = [0, 1, 2].map(|axis| routine.local.get(axis).copied().unwrap_or(1));
        let attributes = match self.dialect {
            Dialect::OpenCl => Some(format!("__kernel __attribute__((reqd_work_group_size({x}, {y}, {z})))")),
            Dialect::Cuda => {
                let threads = x.saturating_mul(y).saturating_mul(z);
                Some(format!("extern \"C\" __global__ __launch_bounds__({threads})"))
            }
            Dialect::C | Dialect::Wgsl => None,
        };
        if let Some(attributes) = attributes {
            self.grid_comment(routine);
            self.out.line(attributes);
        }
        let entry = self.entries[number].clone();
        let share = routine.dealing.map(|_| self.names.fresh(&format!("{}_share", routine.name), true));
        if share.is_some() {
            self.out.line("// One thread's share of the work-groups.");
        }
        let mut shared = false;
        Stmt::walk(&routine.body, &mut |stmt| shared |= matches!(stmt, Stmt::Barrier { global: true, .. }));
        self.allow_long_vectors(routine);
        let is_static = share.is_some() || self.is_inner;
        self.open_function(
            share.as_ref().unwrap_or(&entry),
            &routine.bindings,
            &routine.scalars,
            shared,
            is_static,
        );
        if self.target.abilities().has_groups {
            self.hardware_ids(routine, read);
        } else {
            self.mention_unused(routine, read);
        }
        self.pooled(routine);
        routine.temporaries.iter().filter(|it| it.home == Home::Function).for_each(|it| self.c_temporary(it));
        self.prepare_shuffles(routine);
        self.out.blank();
        routine.dealing.into_iter().for_each(|dealing| self.share_out(routine, dealing));
        self.block(&routine.body);
        self.out.close("}");
        if let Some(share) = share {
            self.out.blank();
            self.open_function(&entry, &routine.bindings, &routine.scalars, false, self.is_inner);
            self.start_threads(routine, &share);
            self.out.close("}");
        }
    }

    /// Compilers cannot always tell that a variable is set before it is read, so it starts at zero wherever they
    /// would warn.
    fn c_temporary(&mut self, temporary: &Allocation) {
        let (name, is_local) = (self.names.variable(&temporary.name), temporary.space == Space::Local);
        let element =
            if is_local { self.stored_type(&temporary.dtype) } else { self.value_type(&temporary.dtype) };
        let qualifier = match self.dialect {
            Dialect::OpenCl if is_local => "__local ",
            Dialect::Cuda if temporary.swizzle.is_some() => {
                &format!("__shared__ __align__({}) ", Swizzle::ALIGNMENT)
            }
            // Matrix units load 16 bytes at once.
            Dialect::Cuda if is_local && temporary.dtype.element().is_some_and(|it| it.is_half()) => {
                "__shared__ __align__(16) "
            }
            Dialect::Cuda if is_local => "__shared__ ",
            Dialect::C | Dialect::OpenCl | Dialect::Cuda | Dialect::Wgsl => "",
        };
        let suffix = match (temporary.length, temporary.dtype.as_scalar()) {
            // Without this, NVIDIA's OpenCL compiler will not join neighbouring loads into one.
            (Some(_), Some(_)) if is_local && self.dialect == Dialect::OpenCl => {
                " __attribute__((aligned(16)))".into()
            }
            _ if is_local => String::new(),
            // A vector that straddles two lines of the cache takes two loads.
            (Some(_), Some(_)) if self.program.extends_vectors && temporary.bytes(self.target) >= 64 => {
                " __attribute__((aligned(64))) = {0}".into()
            }
            (None, Some(scalar)) => format!(" = {}", self.term(&literal(0, scalar))),
            _ if self.dialect == Dialect::C => " = {0}".into(),
            _ => String::new(),
        };
        let length = temporary.length.map_or(String::new(), |length| format!("[{}]", length.max(1)));
        self.out.line(format!("{qualifier}{element} {name}{length}{suffix};"));
    }

    /// The function that runs the launches in order.
    pub(super) fn c_driver(&mut self) {
        let (program, (buffers, scalars)) = (self.program, self.used_arguments());
        let name = self.names.fresh(&format!("run_{}", program.name), true);
        self.out.line("// Runs the whole kernel.");
        self.open_function(&name, &buffers, &scalars, false, false);
        self.host_steps(&program.host);
        self.out.close("}");
    }

    /// The buffers and the scalars that the launches and the loops around them use.
    pub(super) fn used_arguments(&self) -> (Vec<Allocation>, Vec<(Name, Dtype)>) {
        let program = self.program;
        let mut used: BTreeSet<_> =
            program.routines.iter().flat_map(|it| &it.scalars).map(|it| it.0).gather();
        bounds_read(&program.host, &mut used);
        let scalars: Vec<_> =
            program.scalars.iter().filter(|(name, _)| used.contains(name)).cloned().collect();
        let uses =
            |name| program.routines.iter().flat_map(|it| &it.bindings).filter(move |it| it.name == name);
        let widest = program.globals.iter().filter_map(|it| uses(it.name).max_by_key(|it| it.written));
        (widest.cloned().collect(), scalars)
    }

    /// With `shared`, work-items see each other's stores to buffers. `restrict` would let the compiler carry
    /// a value across the barrier between them.
    fn open_function(
        &mut self,
        name: &str,
        buffers: &[Allocation],
        scalars: &[(Name, Dtype)],
        shared: bool,
        is_static: bool,
    ) {
        let mut parameters = Vec::new();
        for memory in buffers {
            let restrict = match self.dialect {
                _ if shared && memory.written => "",
                Dialect::Cuda => "__restrict__ ",
                Dialect::C | Dialect::OpenCl | Dialect::Wgsl => "restrict ",
            };
            let element =
                if memory.sharing == Sharing::Message { &Scalar::U32.into() } else { &memory.dtype };
            let pointer = self.pointer_to(memory, element);
            parameters.push(format!("{pointer}{restrict}{}", self.names.variable(&memory.name)));
        }
        for (name, dtype) in scalars {
            parameters.push(format!("{} {}", self.stored_type(dtype), self.names.variable(name)));
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let linkage = if is_static { "static " } else { "" };
        self.out.open(format!("{linkage}void {name}({parameters}) {{"));
    }

    /// The type of a pointer to a `dtype` within a memory.
    pub(super) fn pointer_to(&mut self, memory: &Allocation, dtype: &Dtype) -> String {
        let space = match memory.space {
            _ if self.dialect != Dialect::OpenCl => "",
            Space::Global if memory.length.is_some() => "__constant ",
            Space::Global => "__global ",
            Space::Local => "__local ",
            Space::Private => "",
        };
        format!("{space}{}{} *", if memory.written { "" } else { "const " }, self.stored_type(dtype))
    }

    /// Declares the ids that the routine reads, as signed numbers.
    pub(super) fn hardware_ids(&mut self, routine: &Routine, read: &BTreeSet<Name>) {
        let groups = (0..routine.groups.len()).map(|axis| (group_var(axis), axis, true));
        let items = (0..routine.local.len()).map(|axis| (local_var(axis), axis, false));
        for (name, axis, is_group) in groups.chain(items).filter(|(name, ..)| read.contains(name)) {
            let letter = ["x", "y", "z"][axis];
            let value = match (self.dialect, is_group) {
                (Dialect::C | Dialect::OpenCl, true) => format!("get_group_id({axis})"),
                (Dialect::C | Dialect::OpenCl, false) => format!("get_local_id({axis})"),
                (Dialect::Cuda, true) => format!("blockIdx.{letter}"),
                (Dialect::Cuda, false) => format!("threadIdx.{letter}"),
                (Dialect::Wgsl, _) => format!("i32({}.{letter})", self.wgsl_id(is_group)),
            };
            self.bind(&name, &Dtype::I32, &value);
        }
    }

    /// Folding can leave a parameter without a use, of which a C compiler would warn.
    fn mention_unused(&mut self, routine: &Routine, read: &BTreeSet<Name>) {
        let mut stored = BTreeSet::new();
        Stmt::walk(&routine.body, &mut |stmt| stored.extend(stmt.stored().map(|(place, _)| place.variable)));
        let parameters =
            routine.bindings.iter().map(|it| it.name).chain(routine.scalars.iter().map(|it| it.0));
        for name in parameters.filter(|name| !read.contains(name) && !stored.contains(name)) {
            let name = self.names.variable(&name);
            self.out.line(format!("(void){name};"));
        }
    }
}

fn bounds_read(steps: &[HostStep], names: &mut BTreeSet<Name>) {
    for step in steps {
        if let HostStep::Loop { start, end, body, .. } = step {
            [start, end].into_iter().for_each(|bound| bound.walk(&mut |part| names.extend(part.name_read())));
            bounds_read(body, names);
        }
    }
}
