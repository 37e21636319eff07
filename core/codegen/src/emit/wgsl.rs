//! The entry points of WGSL and the variables that they bind.

use std::collections::{BTreeMap, BTreeSet};

use base::Name;
use ir::kernel::{Dtype, Scalar, Space};
use ir::schedule::{group_var, local_var};

use super::Emitter;
use super::names::Identifier;
use crate::program::{Allocation, Home, LiteralTable, Routine, Sharing};

/// The entries in each row of a table that is too long for one literal.
const ROW: usize = 1024;

/// For each variable, the identifier of each of its declarations so far. Routines share those that are alike.
pub(super) type ModuleVariables = BTreeMap<Name, BTreeMap<(String, String), Identifier>>;

impl Emitter<'_> {
    pub(super) fn wgsl_routine(
        &mut self,
        number: usize,
        routine: &Routine,
        read: &BTreeSet<Name>,
        declared: &mut ModuleVariables,
    ) {
        let (scalars, uniform) = self.uniform(routine, declared);
        for (at, binding) in routine.bindings.iter().enumerate() {
            let access = if binding.written { "read_write" } else { "read" };
            self.shared_memory(binding, format!("@group(0) @binding({at}) var<storage, {access}>"), declared);
        }
        uniform.into_iter().for_each(|line| self.out.line(line));
        let (local, private): (Vec<_>, Vec<_>) =
            routine.temporaries.iter().partition(|it| it.space == Space::Local);
        let at_home = |home| private.iter().filter(move |temporary| temporary.home == home);
        local.into_iter().for_each(|array| self.shared_memory(array, "var<workgroup>".into(), declared));
        at_home(Home::Module).for_each(|array| self.shared_memory(array, "var<private>".into(), declared));
        self.out.blank();
        self.grid_comment(routine);
        let size: Vec<_> = routine.local.iter().map(u32::to_string).collect();
        let size = if size.is_empty() { "1".into() } else { size.join(", ") };
        self.out.line(format!("@compute @workgroup_size({size})"));
        let mut parameters = Vec::new();
        for (is_group, builtin) in [(true, "workgroup_id"), (false, "local_invocation_id")] {
            if (0..3).map(if is_group { group_var } else { local_var }).any(|axis| read.contains(&axis)) {
                parameters.push(format!("@builtin({builtin}) {}: vec3u", self.wgsl_id(is_group)));
            }
        }
        parameters.extend(self.shuffle_parameters(routine));
        self.out.open(format!("fn {}({}) {{", self.entries[number], parameters.join(", ")));
        self.hardware_ids(routine, read);
        for ((name, dtype), value) in
            routine.scalars.iter().zip(scalars).filter(|(it, _)| read.contains(&it.0))
        {
            self.bind(name, dtype, &self.as_value(value, dtype, true).text);
        }
        for Allocation { name, dtype, length, .. } in at_home(Home::Function) {
            let (name, element) = (self.names.variable(name), self.value_type(dtype));
            let whole =
                length.map_or(element.clone(), |length| format!("array<{element}, {}>", length.max(1)));
            self.out.line(format!("var {name}: {whole};"));
        }
        self.prepare_shuffles(routine);
        self.out.blank();
        self.block(&routine.body);
        self.out.close("}");
    }

    pub(super) fn wgsl_id(&mut self, of_group: bool) -> Identifier {
        self.names.variable(&if of_group { "group_id." } else { "local_id." }.into())
    }

    /// Whether this is a table that is too long for one literal. Its identifier is then the function that reads it.
    pub(super) fn is_in_rows(&self, array: &Allocation) -> bool {
        let lengths = array.length.zip(self.target.abilities().longest_table);
        array.space == Space::Global && lengths.is_some_and(|(length, longest)| length as usize > longest)
    }

    pub(super) fn wgsl_table(&mut self, table: &LiteralTable, name: &str, element: &str, values: &[String]) {
        if !self.is_in_rows(&table.allocation()) {
            return self.out.line(format!(
                "const {name} = array<{element}, {}>({});",
                values.len(),
                values.join(", ")
            ));
        }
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

    fn shared_memory(&mut self, memory: &Allocation, qualifier: String, declared: &mut ModuleVariables) {
        let element = match memory.dtype.as_scalar() {
            _ if memory.sharing == Sharing::Message => "atomic<u32>".into(),
            Some(scalar) if memory.sharing == Sharing::Atomic => {
                format!("atomic<{}>", if self.held_as(scalar) == Scalar::I32 { "i32" } else { "u32" })
            }
            _ if self.program.declares_f16(memory) => {
                self.preamble.has_f16 = true;
                "f16".into()
            }
            _ if memory.space == Space::Private => self.value_type(&memory.dtype),
            _ => self.stored_type(&memory.dtype),
        };
        let whole = match (memory.length, memory.space) {
            (Some(length), _) => format!("array<{element}, {}>", length.max(1)),
            (None, Space::Global) => format!("array<{element}>"),
            (None, _) => element,
        };
        let (name, is_new) = self.declaration(&memory.name, (qualifier.clone(), whole.clone()), declared);
        if is_new {
            self.out.line(format!("{qualifier} {name}: {whole};"));
        }
        self.allocations.insert(memory.name, (memory.clone(), name));
    }

    /// The identifier of a variable that is declared in this form, and whether the form is new.
    fn declaration(
        &mut self,
        name: &Name,
        form: (String, String),
        declared: &mut ModuleVariables,
    ) -> (Identifier, bool) {
        let forms = declared.entry(*name).or_default();
        if let Some(identifier) = forms.get(&form) {
            return (identifier.clone(), false);
        }
        let identifier =
            if forms.is_empty() { self.names.variable(name) } else { self.names.fresh(name, true).into() };
        forms.insert(form, identifier.clone());
        (identifier, true)
    }

    /// Defines the struct of a routine's scalars. Gives the expression that reads each, and the uniform's
    /// declaration if that is new.
    fn uniform(
        &mut self,
        routine: &Routine,
        declared: &mut ModuleVariables,
    ) -> (Vec<String>, Option<String>) {
        if routine.scalars.is_empty() {
            return (Vec::new(), None);
        }
        let form = (routine.bindings.len().to_string(), format!("{:?}", routine.scalars));
        let (variable, is_new) = self.declaration(&"args.".into(), form, declared);
        let mut members = UniformMembers { variable, lines: Vec::new(), alignment: 0 };
        let values =
            routine.scalars.iter().map(|(name, dtype)| self.flatten(name, dtype, &mut members)).collect();
        if !is_new {
            return (values, None);
        }
        let (name, binding) = (self.names.fresh("Args", true), routine.bindings.len());
        self.out.open(format!("struct {name} {{"));
        members.lines.iter().for_each(|line| self.out.line(line));
        self.out.close("}");
        self.out.blank();
        (values, Some(format!("@group(0) @binding({binding}) var<uniform> {}: {name};", members.variable)))
    }

    /// A uniform must align a struct or an array to 16 bytes, which the host does not, so each part of one
    /// becomes a member of its own.
    fn flatten(&mut self, name: &Name, dtype: &Dtype, members: &mut UniformMembers) -> String {
        let alignment = self.footprint(dtype).alignment;
        let parts = match dtype {
            Dtype::Struct(record) => record.fields.len(),
            Dtype::Vector(_, 5..) => dtype.lanes(),
            _ => {
                let (name, needed) = (self.names.variable(name), std::mem::take(&mut members.alignment));
                let attribute = if needed > alignment { format!("@align({needed}) ") } else { String::new() };
                members.lines.push(attribute + &self.wgsl_member(&name, dtype));
                return format!("{}.{name}", members.variable);
            }
        };
        members.alignment = members.alignment.max(alignment);
        let part = |at| self.flatten(&Name::new(format!("{name}/{at}")), &dtype.member_type(at), members);
        let parts: Vec<_> = (0..parts).map(part).collect();
        members.alignment = members.alignment.max(alignment);
        format!("{}({})", self.value_type(dtype), parts.join(", "))
    }
}

struct UniformMembers {
    variable: Identifier,
    lines: Vec<String>,
    /// What the next member must be aligned to, as it starts or follows a struct.
    alignment: usize,
}
