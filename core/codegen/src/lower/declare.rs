//! What a program and each of its launches declare.

use std::collections::{BTreeMap, BTreeSet};

use base::sets::Set;
use base::sorting::Sorting;
use base::{Cause, Diagnostic, Name, Result};
use ir::kernel::{Action, Dtype, Expr, Kernel, Role, Space, Statement, Variable};
use ir::typed::{self, TermKind};

use super::program::{Buffer, Memory, Stmt, Table};

/// The most private and local memory that one launch may declare. On a CPU it lies on the stack.
const MAX_TEMPORARY_BYTES: usize = 2 << 20;

fn dtype(variable: &Variable) -> Dtype {
    variable.dtype.clone().unwrap_or(Dtype::F32)
}

pub fn buffers(kernel: &Kernel) -> Vec<Buffer> {
    let global = kernel
        .variables
        .iter()
        .filter(|variable| variable.space() == Space::Global && variable.table().is_none());
    let mut buffers: Vec<Buffer> = global
        .map(|variable| Buffer {
            name: variable.name,
            dtype: dtype(variable),
            is_argument: variable.temporary().is_none(),
        })
        .collect();
    buffers.order_by_key(|buffer| !buffer.is_argument);
    buffers
}

pub fn scalars(kernel: &Kernel) -> Vec<(Name, Dtype)> {
    kernel
        .variables
        .iter()
        .filter(|variable| variable.is_value())
        .map(|variable| (variable.name, dtype(variable)))
        .collect()
}

/// The tables that some body reads.
pub fn tables<'a>(kernel: &Kernel, bodies: impl Iterator<Item = &'a [Stmt]> + Clone) -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for variable in &kernel.variables {
        let (Some(literals), Some(shape), Some(layout)) =
            (variable.table(), variable.constant_shape(), variable.strides())
        else {
            continue;
        };
        let mut is_read = false;
        bodies.clone().for_each(|body| {
            Stmt::walk_places(body, &mut |place, _, _| is_read |= place.variable == variable.name)
        });
        let typed = |literal: &Expr| -> Result<typed::Term> {
            let action = Action::assign(
                Expr::element(variable.name, vec![Expr::int(0); shape.len()]),
                literal.clone(),
            );
            let statement = Statement::new(
                variable.name,
                action,
                Vec::new(),
                Set::universe(),
                Role::Written,
                variable.span,
            );
            Ok(typed::effect(kernel, &statement, &mut Vec::new())?.stores.remove(0).1)
        };
        let constant =
            |expr: &Expr| expr.eval(&|_| None).and_then(|value| usize::try_from(value).ok()).unwrap_or(0);
        let size = constant(&layout.size);
        if !is_read {
            continue;
        } else if size > 16 * literals.len() {
            return Err(Diagnostic::error(variable.span, "the strides of this table leave most of it empty")
                .because(Cause::Limit));
        }
        let mut values = vec![typed(&Expr::int(0))?; size.max(1)];
        for (mut at, literal) in literals.iter().enumerate() {
            let mut offset = variable.offset.as_ref().map_or(0, constant);
            for (&length, stride) in shape.iter().zip(&layout.strides).rev() {
                offset += at % length.max(1) as usize * constant(stride);
                at /= length.max(1) as usize;
            }
            if let Some(value) = values.get_mut(offset) {
                *value = typed(literal)?;
            }
        }
        tables.push(Table { name: variable.name, dtype: dtype(variable), values: values.into() });
    }
    Ok(tables)
}

/// The buffers and the temporaries that a launch's body uses.
pub fn memories(kernel: &Kernel, body: &[Stmt]) -> (Vec<Memory>, Vec<Memory>) {
    let (mut written, mut atomic) = (BTreeMap::new(), BTreeSet::<&Name>::new());
    Stmt::walk_places(body, &mut |place, _, is_store| {
        *written.entry(&place.variable).or_default() |= is_store
    });
    Stmt::walk(body, &mut |stmt| {
        atomic.extend(if let Stmt::Atomic { place, .. } = stmt { Some(&place.variable) } else { None })
    });

    let memory = |variable: &Variable| {
        let (name, space) = (variable.name, variable.space());
        let (&written, atomic) =
            (written.get(&name).filter(|_| variable.table().is_none())?, atomic.contains(&name));
        let is_array = space == Space::Local || space == Space::Private && !variable.axes.is_empty();
        let length = variable
            .strides()
            .and_then(|layout| layout.size.eval(&|_| None))
            .map(|size| u32::try_from(size.max(1)).unwrap_or(u32::MAX));
        Some(Memory {
            name,
            space,
            dtype: dtype(variable),
            length: length.filter(|_| is_array),
            written,
            atomic,
        })
    };
    let (arguments, temporaries): (Vec<&Variable>, Vec<&Variable>) =
        kernel.variables.iter().partition(|variable| variable.temporary().is_none());
    arguments
        .into_iter()
        .chain(temporaries)
        .filter_map(memory)
        .partition(|memory| memory.space == Space::Global)
}

pub fn refuse_large(kernel: &Kernel, temporaries: &[Memory]) -> Result<()> {
    let bytes = |memory: &Memory| memory.dtype.bytes().saturating_mul(memory.length.unwrap_or(1) as usize);
    let total = temporaries.iter().map(bytes).fold(0, usize::saturating_add);
    let largest = temporaries
        .iter()
        .max_by_key(|memory| bytes(memory))
        .and_then(|memory| kernel.variable(&memory.name));
    let Some(largest) = largest.filter(|_| total > MAX_TEMPORARY_BYTES) else { return Ok(()) };
    let message = format!(
        "with `{}`, the private and local temporaries of one launch take over {} MiB",
        largest.name,
        MAX_TEMPORARY_BYTES >> 20
    );
    Err(Diagnostic::error(largest.span, message)
        .because(Cause::Limit)
        .hint("put it in global memory with `lp.set_temporary_address_space`"))
}

/// The value arguments and host loop variables that a launch's body uses.
pub fn used_scalars(kernel: &Kernel, host: &[Name], body: &[Stmt]) -> Vec<(Name, Dtype)> {
    let mut used = BTreeSet::<&Name>::new();
    Stmt::walk_terms(body, &mut |term| {
        used.extend(if let TermKind::Var(name) = term.kind() { Some(name) } else { None })
    });
    let all = scalars(kernel).into_iter().chain(host.iter().map(|name| (*name, Dtype::I32)));
    all.filter(|(name, _)| used.contains(name)).collect()
}
