//! The entry points of WGSL and the variables that they bind.

use std::collections::{BTreeMap, BTreeSet};

use base::{Name, Result};
use ir::kernel::{Dtype, Scalar, Space};

use super::Printer;
use super::atomic::is_shared_atomic;
use crate::emit::fold::lanes_of;
use crate::emit::prepare::part_type;
use crate::lower::{Launch, Memory};

/// For each variable, the identifier of each of its declarations so far. Launches share those that are alike.
pub(super) type Declared = BTreeMap<Name, BTreeMap<(String, String), String>>;

impl Printer<'_> {
    pub(super) fn wgsl_launch(
        &mut self,
        number: usize,
        launch: &Launch,
        read: &BTreeSet<Name>,
        declared: &mut Declared,
    ) -> Result<()> {
        let (scalars, uniform) = self.uniform(launch, declared);
        for (binding, memory) in launch.bindings.iter().enumerate() {
            let access = if memory.written { "read_write" } else { "read" };
            self.shared_memory(
                memory,
                format!("@group(0) @binding({binding}) var<storage, {access}>"),
                declared,
            );
        }
        uniform.into_iter().for_each(|line| self.out.line(line));
        let (local, private): (Vec<_>, _) =
            launch.temporaries.iter().partition(|it| it.space == Space::Local);
        local.into_iter().for_each(|memory| self.shared_memory(memory, "var<workgroup>".into(), declared));
        let outside = self.beyond_the_function(launch, &private);
        outside.iter().for_each(|memory| self.shared_memory(memory, "var<private>".into(), declared));
        self.out.blank();
        self.grid_comment(launch);
        let size: Vec<_> = launch.local.iter().map(u32::to_string).collect();
        let size = if size.is_empty() { "1".into() } else { size.join(", ") };
        self.out.line(format!("@compute @workgroup_size({size})"));
        let mut parameters = Vec::new();
        for (prefix, builtin) in [("g", "workgroup_id"), ("l", "local_invocation_id")] {
            if (0..3).any(|axis| read.contains(format!("{prefix}.{axis}").as_str())) {
                parameters.push(format!("@builtin({builtin}) {}: vec3u", self.wgsl_id(prefix == "g")));
            }
        }
        self.out.open(format!("fn {}({}) {{", self.entries[number], parameters.join(", ")));
        self.hardware_ids(read);
        for ((name, dtype), value) in
            launch.scalars.iter().zip(scalars).filter(|(it, _)| read.contains(&it.0))
        {
            self.bind(name, dtype, &if *dtype == Dtype::BOOL { format!("bool({value})") } else { value });
        }
        let inside: Vec<_> =
            private.into_iter().filter(|it| outside.iter().all(|other| other.name != it.name)).collect();
        inside.iter().for_each(|memory| self.temporary(memory));
        self.out.blank();
        self.block(&launch.body)?;
        self.out.close("}");
        self.check_function_bytes(&inside);
        Ok(())
    }

    pub(super) fn wgsl_id(&mut self, of_group: bool) -> String {
        self.names.variable(&if of_group { "group_id." } else { "local_id." }.into())
    }

    fn shared_memory(&mut self, memory: &Memory, qualifier: String, declared: &mut Declared) {
        let element = match memory.dtype.as_scalar() {
            Some(scalar) if is_shared_atomic(memory) => {
                format!("atomic<{}>", if self.held_as(scalar) == Scalar::I32 { "i32" } else { "u32" })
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
        self.memories.insert(memory.name, (memory.clone(), name));
    }

    /// The identifier of a variable that is declared in this form, and whether the form is new.
    fn declaration(
        &mut self,
        name: &Name,
        form: (String, String),
        declared: &mut Declared,
    ) -> (String, bool) {
        let forms = declared.entry(*name).or_default();
        if let Some(identifier) = forms.get(&form) {
            return (identifier.clone(), false);
        }
        let identifier =
            if forms.is_empty() { self.names.variable(name) } else { self.names.fresh(name, true) };
        forms.insert(form, identifier.clone());
        (identifier, true)
    }

    /// Defines the struct of a launch's scalars. Gives the expression that reads each, and the uniform's
    /// declaration if that is new.
    fn uniform(&mut self, launch: &Launch, declared: &mut Declared) -> (Vec<String>, Option<String>) {
        if launch.scalars.is_empty() {
            return (Vec::new(), None);
        }
        let form = (launch.bindings.len().to_string(), format!("{:?}", launch.scalars));
        let (variable, is_new) = self.declaration(&"args.".into(), form, declared);
        let mut members = Members { variable, lines: Vec::new(), alignment: 0 };
        let values =
            launch.scalars.iter().map(|(name, dtype)| self.flatten(name, dtype, &mut members)).collect();
        if !is_new {
            return (values, None);
        }
        let (name, binding) = (self.names.fresh("Args", true), launch.bindings.len());
        self.out.open(format!("struct {name} {{"));
        members.lines.iter().for_each(|line| self.out.line(line));
        self.out.close("}");
        self.out.blank();
        (values, Some(format!("@group(0) @binding({binding}) var<uniform> {}: {name};", members.variable)))
    }

    /// A uniform must align a struct or an array to 16 bytes, which the host does not, so each part of one
    /// becomes a member of its own.
    fn flatten(&mut self, name: &Name, dtype: &Dtype, members: &mut Members) -> String {
        let alignment = self.layout(dtype).1;
        let parts = match dtype {
            Dtype::Struct(record) => record.fields.len(),
            Dtype::Vector(_, 5..) => lanes_of(dtype),
            _ => {
                let (name, needed) = (self.names.variable(name), std::mem::take(&mut members.alignment));
                let attribute = if needed > alignment { format!("@align({needed}) ") } else { String::new() };
                members.lines.push(attribute + &self.wgsl_member(&name, dtype));
                return format!("{}.{name}", members.variable);
            }
        };
        members.alignment = members.alignment.max(alignment);
        let part = |at| self.flatten(&Name::new(format!("{name}.{at}")), &part_type(dtype, at), members);
        let parts: Vec<_> = (0..parts).map(part).collect();
        members.alignment = members.alignment.max(alignment);
        format!("{}({})", self.value_type(dtype), parts.join(", "))
    }
}

struct Members {
    variable: String,
    lines: Vec<String>,
    /// What the next member must be aligned to, as it starts or follows a struct.
    alignment: usize,
}
