//! The constructors of arguments and temporaries.

use base::{Diagnostic, Result};
use ir::build::declaration::{Arrangement, Declaration, Shape};
use ir::build::parse_dim_tags;
use ir::kernel::{Expr, Layout, Temporary, VariableKind};
use ir::notation::{Text, parse_exprs};

use crate::script::{Body, Call, Function, Value};
use crate::transform::reading::one_or_many;

const ARRAY_PARAMETERS: &str = "name, dtype=None, shape=None, dim_tags=None, offset=0, dim_names=None, strides=None, \
    order=None, for_atomic=False, alignment=None, tags=None, *, address_space=None, is_input=None, is_output=None, \
    target=None";

pub const GLOBAL_ARG: Function = Function {
    name: "lp.GlobalArg",
    parameters: ARRAY_PARAMETERS,
    help: "Declares an array argument. `name` may list several, with commas. `shape` is a tuple or a string of \
           lengths, `lp.auto` to infer it from the subscripts, or `None` to leave it to the data. `order` is \
           `\"C\"` or `\"F\"`; `dim_tags` or `strides` set the layout axis by axis.",
    example: r#"knl = lp.make_kernel(
    "{[i, j]: 0 <= i < m and 0 <= j < n}",
    "b[i, j] = 2*a[i, j]",
    [lp.GlobalArg("a, b", np.float32, shape=("m", "n"), order="F"), ...])"#,
    body: Body::Value(array_arg),
};

pub const ARRAY_ARG: Function = Function {
    name: "lp.ArrayArg",
    help: "Declares an array argument, as `GlobalArg` does. A callee's arrays live wherever its caller's do, so \
           `address_space` has no effect.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "a[i] = i",
    [lp.ArrayArg("a", np.int32, shape="n", address_space=lp.AddressSpace.GLOBAL), ...])"#,
    ..GLOBAL_ARG
};

pub const CONSTANT_ARG: Function = Function {
    name: "lp.ConstantArg",
    help: "Declares an array argument that the kernel only reads. It takes the parameters of `GlobalArg`, and lives in \
           global memory too.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = w[i % 4]*x[i]",
    [lp.ConstantArg("w", np.float32, shape=(4,)), ...])"#,
    ..GLOBAL_ARG
};

pub const VALUE_ARG: Function = Function {
    name: "lp.ValueArg",
    parameters: "name, dtype=None, approximately=1000, is_output=False, is_input=True, tags=None, *, target=None",
    help: "Declares a scalar that is passed by value, such as a size or a coefficient. `name` may list several, with \
           commas.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = alpha*x[i]",
    [lp.ValueArg("alpha", np.float32), lp.ValueArg("n", np.int32), ...])"#,
    body: Body::Value(value_arg),
};

pub const TEMPORARY_VARIABLE: Function = Function {
    name: "lp.TemporaryVariable",
    parameters: "name, dtype=None, shape=lp.auto, address_space=None, dim_tags=None, offset=0, dim_names=None, \
        strides=None, order=None, base_indices=None, storage_shape=None, base_storage=None, initializer=None, \
        read_only=False, *, for_atomic=False, alignment=None, tags=None, scope=None",
    help: "Declares a temporary, where `<>` does not say enough. With `initializer` it is a read-only table. \
           Temporaries with the same `base_storage` share memory. `base_indices` are the lowest subscripts.",
    example: r#"weights = np.array([1, 2, 1], dtype=np.float32)
knl = lp.make_kernel("{[i, k]: 0 <= i < n and 0 <= k < 3}", "y[i] = sum(k, w[k]*x[i + k])",
    [lp.TemporaryVariable("w", initializer=weights, read_only=True), ...])"#,
    body: Body::Value(temporary_variable),
};

fn array_arg(call: &mut Call) -> Result<Value> {
    let direction = |parameter| call.optional(parameter)?.map(|value| value.bool()).transpose();
    let kind = VariableKind::Array { is_input: direction("is_input")?, is_output: direction("is_output")? };
    declare(call, "GlobalArg", kind, &|declaration| read_array(call, declaration))
}

fn value_arg(call: &mut Call) -> Result<Value> {
    let approximately = call.optional("approximately")?.map(|value| value.int()).transpose()?;
    declare(call, "ValueArg", VariableKind::Value { approximately }, &|declaration| {
        declaration.shape = Shape::Given(Vec::new());
        Ok(())
    })
}

fn temporary_variable(call: &mut Call) -> Result<Value> {
    let space = call
        .optional("address_space")?
        .or(call.optional("scope")?)
        .map_or(Ok(None), |space| space.space())?;
    let storage = call.optional("base_storage")?.map(|name| name.name()).transpose()?.map(|named| named.name);
    let kind = VariableKind::Temporary(Temporary { space, storage, ..Temporary::default() });
    declare(call, "TemporaryVariable", kind, &|declaration| {
        read_array(call, declaration)?;
        if !matches!(declaration.shape, Shape::Given(_)) {
            declaration.shape = Shape::Inferred;
        }
        if let Some(bases) = stated(call, "base_indices")? {
            declaration.base_indices = Some(lengths(&bases)?.into_iter().flatten().collect());
        }
        call.optional("initializer")?.map_or(Ok(()), |table| read_initializer(&table, declaration))
    })
}

/// One declaration for each name.
fn declare(
    call: &Call,
    class: &'static str,
    kind: VariableKind,
    read: &dyn Fn(&mut Declaration) -> Result<()>,
) -> Result<Value> {
    let dtype = stated(call, "dtype")?.map(|dtype| dtype.dtype()).transpose()?;
    let mut declarations = Vec::new();
    for name in call.get("name")?.names()? {
        let mut declaration = Declaration::new(name, kind.clone());
        declaration.variable.dtype = dtype.clone();
        read(&mut declaration)?;
        declarations.push(declaration);
    }
    Ok(Value::object(class, declarations, call.span))
}

/// An argument that is neither `None` nor `lp.auto`.
fn stated(call: &Call, parameter: &str) -> Result<Option<Value>> {
    Ok(call.optional(parameter)?.filter(|value| !value.is_auto()))
}

fn read_array(call: &Call, declaration: &mut Declaration) -> Result<()> {
    declaration.shape = match call.optional("shape")? {
        Some(shape) if shape.is_auto() || shape.text().is_ok_and(|text| text.as_str() == "auto") => {
            Shape::Inferred
        }
        Some(shape) => Shape::Given(shape_of(&shape)?),
        None if call.has("shape") => Shape::Unknown,
        None => Shape::Omitted,
    };
    declaration.arrangement = arrangement(call)?;
    declaration.variable.atomic = call.flag("for_atomic", false)?;
    // Arrays come and go in their logical shape, so an offset that is left to the caller is always zero.
    let offset = stated(call, "offset")?.map(|offset| offset.expr()).transpose()?;
    declaration.variable.offset = offset.filter(|offset| offset.as_int() != Some(0));
    if let Some(names) = call.optional("dim_names")? {
        declaration.axis_names = names.names()?.into_iter().map(|named| named.name).collect();
    }
    Ok(())
}

fn arrangement(call: &Call) -> Result<Arrangement> {
    if let Some(tags) = stated(call, "dim_tags")? {
        let texts = one_or_many(&tags).iter().map(Value::text).collect::<Result<Vec<Text>>>()?;
        return Ok(Arrangement::ByAxis(parse_dim_tags(&texts)?, tags.span));
    }
    if let Some(strides) = stated(call, "strides")?
        && let Some(layouts) =
            lengths(&strides)?.into_iter().map(|stride| stride.map(Layout::Stride)).collect()
    {
        return Ok(Arrangement::ByAxis(layouts, strides.span));
    }
    call.optional("order")?
        .map_or(Ok(Arrangement::Default), |order| Ok(Arrangement::Packed { fortran: is_fortran(&order)? }))
}

pub fn is_fortran(order: &Value) -> Result<bool> {
    if order.is_auto() {
        return Ok(false);
    }
    match order.text()?.as_str() {
        "C" | "c" => Ok(false),
        "F" | "f" => Ok(true),
        _ => Err(Diagnostic::error(order.span, "an order is \"C\" (row-major) or \"F\" (column-major)")),
    }
}

fn shape_of(value: &Value) -> Result<Vec<Option<Expr>>> {
    let shape = lengths(value)?;
    if shape.iter().flatten().any(|length| length.eval(&|_| None).is_some_and(|length| length < 0)) {
        return Err(Diagnostic::error(value.span, "an axis cannot have a negative length"));
    }
    Ok(shape)
}

/// A shape or the like: `(n, 3)`, `("n", None)`, `"n, 3"` or one length alone.
fn lengths(value: &Value) -> Result<Vec<Option<Expr>>> {
    let mut lengths = Vec::new();
    for item in one_or_many(value) {
        match item.text() {
            _ if item.is_none() || item.is_auto() => lengths.push(None),
            Ok(text) => lengths.extend(parse_exprs(&text)?.into_iter().map(Some)),
            Err(_) => lengths.push(Some(item.expr()?.at(item.span))),
        }
    }
    lengths
        .into_iter()
        .map(|length| length.filter(|length| length.to_string() != "None").map(checked).transpose())
        .collect()
}

/// Passes a formula of integers and sizes.
fn checked(length: Expr) -> Result<Expr> {
    use ir::kernel::BinaryOp;
    use ir::kernel::ExprKind::*;
    let is_foreign = |node: &Expr| match node.kind() {
        Binary(op, ..) => *op == BinaryOp::Div,
        Call { function, args, .. } => {
            args.len() != 2 || !["min", "max", "minimum", "maximum"].contains(&function.as_str())
        }
        kind => !matches!(kind, Int(_) | Var(_) | Unary(..) | If { .. }),
    };
    if length.any(&is_foreign) {
        return Err(Diagnostic::error(length.span, format!("`{length}` is not a whole number"))
            .hint("lengths and strides are made of integers, value arguments, `+`, `-`, `*`, `//` and `%`"));
    }
    Ok(length)
}

fn read_initializer(table: &Value, declaration: &mut Declaration) -> Result<()> {
    let (dtype, shape, literals) = table.array()?;
    if let Shape::Given(lengths) = &declaration.shape
        && !lengths.iter().map(|length| length.as_ref()?.as_int()).eq(shape.iter().copied().map(Some))
    {
        return Err(Diagnostic::error(
            table.span,
            format!("this table has the shape {shape:?}, and `shape` gives another"),
        ));
    }
    declaration.shape = Shape::Given(shape.into_iter().map(|length| Some(Expr::int(length))).collect());
    declaration.arrangement = Arrangement::Packed { fortran: false };
    declaration.variable.dtype.get_or_insert(dtype);
    if let Some(temporary) = declaration.variable.temporary_mut() {
        temporary.initializer = Some(literals.into());
    }
    Ok(())
}
