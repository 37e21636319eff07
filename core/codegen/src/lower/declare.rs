//! What a program and each of its launches declare.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use base::sorting::{Gathering, Sorting};
use base::{Cause, Diagnostic, Name, Result};
use ir::kernel::{Dtype, Expr, Kernel, Roster, Space, Strides, Variable};
use ir::typed::term_of;

use crate::program::{Allocation, Contents, Global, Home, LiteralTable, Routine, Sharing, Stmt};

/// The most private and local memory that one launch may declare. On a CPU it lies on the stack.
const MAX_TEMPORARY_BYTES: usize = 2 << 20;

fn dtype(variable: &Variable) -> Dtype {
    variable.dtype.clone().unwrap_or(Dtype::F32)
}

/// A kernel's variables, each with its strides once they are asked for.
pub struct Variables<'a> {
    all: &'a Roster<Variable>,
    strides: Vec<OnceCell<Option<Strides>>>,
    /// The value arguments in their order.
    pub scalars: Vec<(Name, Dtype)>,
}

impl<'a> Variables<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let all = &kernel.variables;
        let scalars = all.iter().filter(|it| it.is_value()).map(|it| (it.name, dtype(it))).collect();
        Self { all, strides: vec![OnceCell::new(); all.len()], scalars }
    }

    /// `None` for a name that is no variable of the kernel's.
    pub fn space(&self, name: &Name) -> Option<Space> {
        self.all.named(name).map(Variable::space)
    }

    pub fn strides(&self, name: &Name) -> Result<&Strides> {
        let strides = self
            .all
            .place(name)
            .and_then(|at| self.strides[at].get_or_init(|| self.all[at].strides()).as_ref());
        strides.ok_or_else(|| Diagnostic::internal(format!("`{name}` has no shape")))
    }

    /// The buffers and the temporaries that a launch's body stores to, or that are among the names that it reads.
    pub fn allocations(&self, body: &[Stmt], mut used: BTreeSet<Name>) -> (Vec<Allocation>, Vec<Allocation>) {
        let (mut written, mut atomic) = (BTreeSet::new(), BTreeSet::new());
        Stmt::walk(body, &mut |stmt| {
            let target = stmt.stored().map(|(place, _)| place.variable);
            written.extend(target);
            atomic.extend(target.filter(|_| matches!(stmt, Stmt::Atomic { .. })));
        });
        used.extend(&written);
        let mut positions: Vec<usize> = used.iter().filter_map(|name| self.all.place(name)).collect();
        positions.order_by_key(|&at| (self.all[at].temporary().is_some(), at));

        let allocation = |variable: &Variable| {
            let (name, space) = (variable.name, variable.space());
            let is_array = space == Space::Local || space == Space::Private && !variable.axes.is_empty();
            let size = is_array.then(|| self.strides(&name).ok()?.size.eval(&|_| None)).flatten();
            // A swizzle moves elements within runs, so the last must be whole.
            let run = variable.swizzle().map_or(1, |it| it.bytes / dtype(variable).bytes().max(1) as u32);
            let length = |size: i64| u32::try_from(size.max(1)).ok()?.checked_next_multiple_of(run);
            Allocation {
                name,
                space,
                dtype: dtype(variable),
                length: size.map(|size| length(size).unwrap_or(u32::MAX)),
                written: written.contains(&name),
                sharing: if atomic.contains(&name) { Sharing::Atomic } else { Sharing::Plain },
                home: Home::Function,
                swizzle: variable.swizzle(),
                span: variable.span,
            }
        };
        let variables = positions.into_iter().map(|at| &self.all[at]);
        let in_memory = variables.filter(|variable| !variable.is_value() && variable.table().is_none());
        in_memory.map(allocation).partition(|allocation| allocation.space == Space::Global)
    }
}

pub fn globals(kernel: &Kernel) -> Vec<Global> {
    let global = |variable: &Variable| {
        let contents = if variable.temporary().is_none() { Contents::Argument } else { Contents::Temporary };
        Global { name: variable.name, dtype: dtype(variable), contents }
    };
    let buffered = kernel.variables.iter().filter(|it| it.space() == Space::Global && it.table().is_none());
    let mut globals: Vec<Global> = buffered.map(global).collect();
    globals.order_by_key(|global| global.contents != Contents::Argument);
    globals
}

/// The tables that some routine reads.
pub fn tables(kernel: &Kernel, routines: &[Routine]) -> Result<Vec<LiteralTable>> {
    let (mut tables, read) = (Vec::new(), OnceCell::new());
    let all_read =
        || routines.iter().flat_map(|routine| Stmt::names_read(&routine.body)).gather::<BTreeSet<_>>();
    for variable in &kernel.variables {
        let Some(literals) = variable.table().filter(|_| read.get_or_init(all_read).contains(&variable.name))
        else {
            continue;
        };
        let (Some(shape), Some(layout)) = (variable.constant_shape(), variable.strides()) else { continue };
        let typed =
            |literal: &Expr| term_of(kernel, literal, &dtype(variable)).map_err(|it| it.or_at(variable.span));
        let constant =
            |expr: &Expr| expr.eval(&|_| None).and_then(|value| usize::try_from(value).ok()).unwrap_or(0);
        let size = constant(&layout.size);
        if size > 16 * literals.len() {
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
        tables.push(LiteralTable { name: variable.name, dtype: dtype(variable), values: values.into() });
    }
    Ok(tables)
}

pub fn refuse_large(temporaries: &[Allocation]) -> Result<()> {
    let bytes = |it: &Allocation| it.dtype.bytes().saturating_mul(it.length.unwrap_or(1) as usize);
    let total = temporaries.iter().map(bytes).fold(0, usize::saturating_add);
    let largest = temporaries.iter().max_by_key(|temporary| bytes(temporary));
    let Some(Allocation { name, span, .. }) = largest.filter(|_| total > MAX_TEMPORARY_BYTES) else {
        return Ok(());
    };
    let most = MAX_TEMPORARY_BYTES >> 20;
    let message =
        format!("with `{name}`, the private and local temporaries of one launch take over {most} MiB");
    Err(Diagnostic::error(*span, message)
        .because(Cause::Limit)
        .hint("put it in global memory with `lp.set_temporary_address_space`"))
}
