//! `to_batched`.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result};

use crate::kernel::{Axis, Dtype, Expr, ExprKind, Iname, Kernel, Layout, Space, Tag, Variable, VariableKind};
use crate::notation::Named;
use crate::step::names::unused;
use crate::step::{Argument, Call, Datum, Declared, Intent, Names, Spanned, Transform};

parameters! {
    pub struct ToBatched {
        kernel: Kernel,
        nbatches: Batches,
        batch_varying_args: Names,
        batch_iname_prefix: Named = Name::new("ibatch").into(),
        sequential: bool = false,
    }
}

impl Declared for ToBatched {
    const NAME: &str = "lp.to_batched";
    const HELP: &str = "Repeats the kernel in a new outer loop, `ibatch`. Each of `batch_varying_args` gets \
        a first axis for the batch. `nbatches` is a number, or the name of a new size. Array temporaries \
        get such an axis too, unless the loop is `sequential`.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, a[i, j]*x[j])")
knl = lp.to_batched(knl, "nvectors", ["x", "y"])"#;
}

impl Transform for ToBatched {
    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let listed = self.batch_varying_args.distinct()?;
        listed.iter().try_for_each(|named| check_varying(&kernel, named))?;
        let count = count(&mut kernel, self.nbatches)?;
        let batch = kernel.fresh_name(&self.batch_iname_prefix.name);

        let mut strides = Vec::new();
        for variable in &mut kernel.variables {
            variable.former.clear();
            if listed.iter().any(|named| named.name == variable.name)
                || !self.sequential && needs_copies(variable)
            {
                strides.push((variable.name, variable.strides().map(|strides| strides.size)));
                add_axis(variable, &count);
            }
        }
        let range =
            Set::from(Constraint::ge(Aff::var(batch), 0)).with(Constraint::lt(Aff::var(batch), &count));
        for statement in &mut kernel.statements {
            for expr in statement.exprs_mut() {
                *expr = in_batch(expr, &batch, &strides, &[]);
            }
            statement.inames.insert(0, batch);
            statement.domain = range.and(&statement.domain);
            statement.origin.point.insert(0, (batch, Expr::var(batch)));
        }
        for rule in &mut kernel.rules {
            rule.body = in_batch(&rule.body, &batch, &strides, &rule.parameters);
        }
        kernel.inames.insert(
            0,
            Iname::new(batch, if self.sequential { Tag::Sequential } else { Tag::None }, call.span),
        );
        call.intends(Intent::Defines);
        Ok(kernel)
    }
}

fn check_varying(kernel: &Kernel, Named { name, span }: &Named) -> Result<()> {
    let variable = kernel.find_variable(name, *span)?;
    let shapes =
        kernel.variables.iter().flat_map(|variable| &variable.axes).filter_map(|axis| axis.length.as_ref());
    let is_size = shapes.flat_map(|length| kernel.free_names(length)).any(|size| size == *name)
        || kernel.statements.iter().any(|statement| statement.domain.mentions(name));
    if is_size || variable.table().is_some() {
        return Err(Diagnostic::error(
            *span,
            format!("`{name}` is a size or a constant table, so it cannot vary from batch to batch"),
        ));
    }
    Ok(())
}

/// How many batches there are.
#[derive(Clone, Copy, Debug)]
pub enum Batches {
    Count(Spanned<i64>),
    Size(Named),
}

impl Argument for Batches {
    fn read(datum: &Datum) -> Result<Self> {
        Ok(match datum.as_text() {
            Some(_) => Self::Size(Argument::read(datum)?),
            None => Self::Count(Argument::read(datum)?),
        })
    }

    fn write(&self) -> Datum {
        match self {
            Self::Count(count) => count.write(),
            Self::Size(size) => size.write(),
        }
    }
}

/// The number of batches. A name that is new becomes the first argument.
fn count(kernel: &mut Kernel, batches: Batches) -> Result<Aff> {
    let named = match batches {
        Batches::Count(count) => return Ok(count.positive()?.into()),
        Batches::Size(named) => named,
    };
    if !kernel.variable(&named.name).is_some_and(Variable::is_value) {
        let size =
            Variable::new(unused(kernel, &named)?, VariableKind::Value { approximately: None }, named.span);
        kernel.variables.insert(0, Variable { dtype: Some(Dtype::I32), ..size });
    }
    Ok(Aff::var(named.name))
}

/// Whether batches that run at once might share the temporary. Each work-item has a private one of its own.
fn needs_copies(variable: &Variable) -> bool {
    variable.temporary().is_some_and(|temporary| match temporary.space {
        _ if temporary.initializer.is_some() => false,
        None => !variable.axes.is_empty(),
        Some(space) => space != Space::Private,
    })
}

fn add_axis(variable: &mut Variable, count: &Aff) {
    let is_strided = variable.axes.iter().any(|axis| matches!(axis.layout, Layout::Stride(_)));
    let layout = match variable.strides().filter(|_| is_strided) {
        Some(strides) => Layout::Stride(strides.size),
        None => Layout::Nested { level: variable.axes.len() as u32, pad_to: 1 },
    };
    variable.axes.insert(0, Axis { length: Some(Expr::from(count)), layout, name: None });
    if variable.is_value() {
        variable.kind = VariableKind::Array { is_input: None, is_output: None };
    }
}

/// Subscripts the batched variables, each of which comes with the size of one batch of it.
fn in_batch(expr: &Expr, batch: &Name, batched: &[(Name, Option<Expr>)], parameters: &[Name]) -> Expr {
    let find = |name: &Name| batched.iter().find(|(known, _)| known == name && !parameters.contains(name));
    expr.rewrite(&mut |node| {
        let mut kind = node.kind().clone();
        match &mut kind {
            ExprKind::Var(name) => return Some(Expr::element(find(name)?.0, vec![Expr::var(batch)])),
            ExprKind::Index { array, indices, .. } if find(array).is_some() => {
                indices.insert(0, Expr::var(batch))
            }
            ExprKind::Linear { array, index } => match &find(array)?.1 {
                Some(size) => *index = size.clone() * Expr::var(batch) + index.clone(),
                None => return Some(Expr::element(*array, vec![Expr::var(batch), index.clone()])),
            },
            _ => return None,
        }
        Some(kind.into())
    })
}
