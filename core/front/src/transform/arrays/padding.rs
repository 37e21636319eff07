//! Padded strides.

use base::{Diagnostic, Result};
use ir::kernel::{BinaryOp, Expr, ExprKind, Kernel, Layout};

use super::{axis_number, find_array};
use crate::script::{Body, Call, Function, Value};
use crate::transform::reading;

/// The most rows that `find_padding_multiple` tries to put in one block.
const MAX_PADDING_MULTIPLE: i64 = 1 << 16;

pub const ADD_PADDING: Function = Function {
    name: "lp.add_padding",
    parameters: "kernel, variable, axis, align_bytes",
    help: "Rounds the stride of an axis up to a multiple of `align_bytes`, to align rows or to avoid bank \
           conflicts. As in loopy, and despite its name, `align_bytes` counts elements.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 5}", "y[i] = sum(j, a[i, j])")
knl = lp.add_padding(knl, "a", 0, 8)
"#,
    body: Body::Step(add_padding),
};

pub const FIND_PADDING_MULTIPLE: Function = Function {
    name: "lp.find_padding_multiple",
    parameters: "kernel, variable, axis, align_bytes, allowed_waste=0.1",
    help: "Gives the fewest steps along an axis that can be padded together to a multiple of `align_bytes` \
           elements with no more than `allowed_waste`. Split the axis by that count, then pad the blocks.",
    example: r#"knl = lp.make_kernel("{[i, j]: 0 <= i < n and 0 <= j < 10}", "y[i] = sum(j, a[i, j])")
knl = lp.split_array_axis(knl, "a", 0, lp.find_padding_multiple(knl, "a", 0, 32))
knl = lp.add_padding(knl, "a", 0, 32)
"#,
    body: Body::Value(find_padding_multiple),
};

/// The kernel, and the array, axis and alignment that both functions take.
fn arguments(call: &mut Call) -> Result<(Kernel, usize, usize, i64)> {
    let kernel = call.kernel()?;
    let array = find_array(&kernel, &call.get("variable")?.name()?)?;
    let axis = axis_number(&kernel.variables[array], &call.get("axis")?)?;
    Ok((kernel, array, axis, reading::positive(&call.get("align_bytes")?)?))
}

fn add_padding(call: &mut Call) -> Result<Kernel> {
    let (mut kernel, array, axis, alignment) = arguments(call)?;
    match &mut kernel.variables[array].axes[axis].layout {
        Layout::Nested { pad_to, .. } => *pad_to = alignment as u32,
        Layout::Stride(stride) => {
            let blocks = Expr::binary(
                BinaryOp::FloorDiv,
                stride.clone() + Expr::int(alignment - 1),
                Expr::int(alignment),
            );
            *stride = (Expr::int(alignment) * blocks).simplified();
        }
        Layout::Vec | Layout::Sep => {
            return Err(Diagnostic::error(
                call.get("axis")?.span,
                "an axis that is tagged `vec` or `sep` has no stride to pad",
            ));
        }
    }
    Ok(kernel)
}

fn find_padding_multiple(call: &mut Call) -> Result<Value> {
    let (kernel, array, axis, alignment) = arguments(call)?;
    let allowed = call.optional("allowed_waste")?.map_or(Ok(0.1), |value| share(&value))?;
    let stride = kernel.variables[array].strides().and_then(|all| all.strides[axis].eval(&|_| None));
    let Some(stride) = stride.filter(|stride| (1..=i64::from(i32::MAX)).contains(stride)) else {
        return Err(Diagnostic::error(call.get("axis")?.span, "the stride of this axis is not a constant")
            .hint("fix the sizes first with `fix_parameters`"));
    };
    let fits =
        |count: &i64| (-count * stride).rem_euclid(alignment) as f64 <= allowed * (count * stride) as f64;
    let count = (1..=MAX_PADDING_MULTIPLE).find(fits).ok_or_else(|| {
        let message = format!("no block of up to {MAX_PADDING_MULTIPLE} steps wastes so little");
        Diagnostic::error(call.span, message).because(base::Cause::Limit)
    })?;
    Ok(Value::integer(count, call.span))
}

fn share(value: &Value) -> Result<f64> {
    match value.expr()?.kind() {
        ExprKind::Real { value, .. } => Ok(*value),
        ExprKind::Int(whole) => Ok(*whole as f64),
        _ => Err(value.expected("a share that is not negative, such as 0.1")),
    }
}
