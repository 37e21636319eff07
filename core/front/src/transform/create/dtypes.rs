//! Giving and inferring types.

use base::{Cause, Diagnostic, Result};
use ir::kernel::{Dtype, Kernel};
use ir::notation::Named;
use ir::rewrite::inline::inline_all;
use ir::typed;

use crate::script::{Body, Call, Function};

pub const ADD_DTYPES: Function = Function {
    name: "lp.add_dtypes",
    parameters: "kernel, dtype_dict",
    help: "Gives types to arguments and temporaries. A key may list several names, with commas. Every step of the \
           script takes the types of the last, so this may come at any point.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "c[i] = a[i] + b[i]")
knl = lp.add_dtypes(knl, {"a, b": np.float32})"#,
    body: Body::Step(add_dtypes),
};

pub const ADD_AND_INFER_DTYPES: Function = Function {
    name: "lp.add_and_infer_dtypes",
    parameters: "prog, dtype_dict, expect_completion=False, kernel_name=None",
    help: "Gives types as `add_dtypes` does, then infers those that follow from them.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "c[i] = a[i]*k[i]")
knl = lp.add_and_infer_dtypes(knl, {"a": np.float32, "k": np.int32})"#,
    body: Body::Step(|call| add_dtypes(call).and_then(|kernel| infer(call, kernel))),
};

pub const INFER_UNKNOWN_TYPES: Function = Function {
    name: "lp.infer_unknown_types",
    parameters: "t_unit, expect_completion=False",
    help: "Gives each untyped variable the type of what is assigned to it, where that is known.",
    example: r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "squares[i] = i*i")
knl = lp.infer_unknown_types(knl)"#,
    body: Body::Step(|call| call.kernel_to_tidy().and_then(|kernel| infer(call, kernel))),
};

fn add_dtypes(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel_to_tidy()?;
    for (names, dtype) in call.get("dtype_dict")?.entries()? {
        if dtype.is_none() || dtype.is_auto() {
            continue;
        }
        for name in names.names()? {
            set_dtype(&mut kernel, &name, dtype.dtype()?)?;
        }
    }
    Ok(kernel)
}

fn set_dtype(kernel: &mut Kernel, Named { name, span }: &Named, dtype: Dtype) -> Result<()> {
    if kernel.variable(name).is_none()
        && let Some(callee) = kernel.callees.iter_mut().find(|callee| callee.variable(name).is_some())
    {
        return set_dtype(callee, &Named { name: *name, span: *span }, dtype);
    }
    kernel.find_variable(name, *span)?;
    let bounds_a_loop = kernel.statements.iter().any(|statement| statement.domain.mentions(name));
    if bounds_a_loop && !dtype.as_scalar().is_some_and(|scalar| scalar.is_integer()) {
        return Err(Diagnostic::error(
            *span,
            format!("`{name}` bounds a loop, so it must be an integer and not {dtype}"),
        ));
    }
    if let Some(variable) = kernel.variable_mut(name) {
        variable.dtype = Some(dtype);
    }
    Ok(())
}

/// Types pass through callees, so they are inferred on a copy that has them inlined.
fn infer(call: &mut Call, mut kernel: Kernel) -> Result<Kernel> {
    let (mut flat, mut notes) = (kernel.clone(), Vec::new());
    match inline_all(&mut flat).and_then(|()| typed::infer(&mut flat, false, &mut notes)) {
        Err(error) if error.cause != Cause::Incomplete => return Err(error),
        _ => notes.into_iter().for_each(|note| call.report(note)),
    }
    for variable in &mut kernel.variables {
        variable.dtype = variable.dtype.take().or_else(|| flat.variable(&variable.name)?.dtype.clone());
    }
    Ok(kernel)
}
