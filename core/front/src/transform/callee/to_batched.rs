//! `to_batched`.

use base::sets::{Aff, Constraint, Set};
use base::{Diagnostic, Name, Result};
use ir::kernel::{Axis, Dtype, Expr, ExprKind, Iname, Kernel, Layout, Space, Tag, Variable, VariableKind};
use ir::notation::Named;

use crate::script::{Body, Call, Function, Value};
use crate::transform::reading;

pub const TO_BATCHED: Function = Function {
    name: "lp.to_batched",
    parameters: "kernel, nbatches, batch_varying_args, batch_iname_prefix=\"ibatch\", sequential=False",
    help: "Repeats the kernel in a new outer loop, `ibatch`. Each of `batch_varying_args` gets a first axis for the \
           batch. `nbatches` is a number, or the name of a new size. Array temporaries get such an axis too, unless \
           the loop is `sequential`.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i, j < n}", "y[i] = sum(j, a[i, j]*x[j])")
knl = lp.to_batched(knl, "nvectors", ["x", "y"])"#,
    body: Body::Step(to_batched),
};

fn to_batched(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let listed = reading::distinct(&call.get("batch_varying_args")?)?;
    listed.iter().try_for_each(|named| check_varying(&kernel, named))?;
    let count = count(&mut kernel, &call.get("nbatches")?)?;
    let prefix = call.optional("batch_iname_prefix")?.map(|prefix| prefix.name()).transpose()?;
    let batch = kernel.fresh_name(prefix.as_ref().map_or("ibatch", |prefix| &prefix.name));
    let is_sequential = call.flag("sequential", false)?;

    let mut strides = Vec::new();
    for variable in &mut kernel.variables {
        variable.former.clear();
        if listed.iter().any(|named| named.name == variable.name) || !is_sequential && needs_copies(variable)
        {
            strides.push((variable.name, variable.strides().map(|strides| strides.size)));
            add_axis(variable, &count);
        }
    }
    let range = Set::from(Constraint::ge(Aff::var(batch), 0)).with(Constraint::lt(Aff::var(batch), &count));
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
    kernel
        .inames
        .insert(0, Iname::new(batch, if is_sequential { Tag::Sequential } else { Tag::None }, call.span));
    call.defines();
    Ok(kernel)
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

/// The number of batches. A name that is new becomes the first argument.
fn count(kernel: &mut Kernel, value: &Value) -> Result<Aff> {
    if value.text().is_err() {
        return Ok(reading::positive(value)?.into());
    }
    let named = value.name()?;
    if !kernel.variable(&named.name).is_some_and(Variable::is_value) {
        let size = Variable::new(
            reading::unused(kernel, &named)?,
            VariableKind::Value { approximately: None },
            named.span,
        );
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
