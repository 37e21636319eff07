//! Giving and inferring types.

use base::{Cause, Diagnostic, Result};

use crate::kernel::{Dtype, Kernel};
use crate::notation::Named;
use crate::rewrite::inline::inline_all;
use crate::step::{Call, Declared, Dict, Names, Transform};
use crate::typed;

parameters! {
    pub struct AddDtypes {
        kernel: Kernel,
        dtype_dict: Dict<Names, Option<Dtype>>,
    }
}

impl Declared for AddDtypes {
    const NAME: &str = "lp.add_dtypes";
    const HELP: &str = "Gives types to arguments and temporaries. A key may list several names, with \
        commas. Every step of the script takes the types of the last, so this may come at any point. It \
        cannot replace a type that is given already.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "c[i] = a[i] + b[i]")
knl = lp.add_dtypes(knl, {"a, b": np.float32})"#;
}

impl Transform for AddDtypes {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        add_dtypes(&mut kernel, &self.dtype_dict)?;
        Ok(kernel)
    }
}

parameters! {
    pub struct AddAndInferDtypes {
        prog: Kernel,
        dtype_dict: Dict<Names, Option<Dtype>>,
        _ expect_completion = false,
        _ kernel_name,
    }
}

impl Declared for AddAndInferDtypes {
    const NAME: &str = "lp.add_and_infer_dtypes";
    const HELP: &str = "Gives types as `add_dtypes` does, then infers those that follow from them.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "c[i] = a[i]*k[i]")
knl = lp.add_and_infer_dtypes(knl, {"a": np.float32, "k": np.int32})"#;
}

impl Transform for AddAndInferDtypes {
    const TIDIES: bool = true;

    fn transform(&self, mut kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        add_dtypes(&mut kernel, &self.dtype_dict)?;
        InferUnknownTypes::new().transform(kernel, call)
    }
}

parameters! {
    pub struct InferUnknownTypes {
        t_unit: Kernel,
        _ expect_completion = false,
    }
}

impl Declared for InferUnknownTypes {
    const NAME: &str = "lp.infer_unknown_types";
    const HELP: &str = "Gives each untyped variable the type of what is assigned to it, where that is known.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "squares[i] = i*i")
knl = lp.infer_unknown_types(knl)"#;
}

impl Transform for InferUnknownTypes {
    const TIDIES: bool = true;

    fn transform(&self, kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        let mut notes = Vec::new();
        let kernel = with_inferred_types(kernel, false, &mut notes)?;
        notes.into_iter().for_each(|note| call.report(note));
        Ok(kernel)
    }
}

fn add_dtypes(kernel: &mut Kernel, Dict(dtypes): &Dict<Names, Option<Dtype>>) -> Result<()> {
    for (names, dtype) in dtypes {
        let Some(dtype) = dtype else { continue };
        names.items.iter().try_for_each(|named| set_dtype(kernel, named, dtype.clone()))?;
    }
    Ok(())
}

fn set_dtype(kernel: &mut Kernel, named: &Named, dtype: Dtype) -> Result<()> {
    let Named { name, span } = named;
    if kernel.variable(name).is_none()
        && let Some(callee) = kernel.callees.iter_mut().find(|callee| callee.variable(name).is_some())
    {
        return set_dtype(callee, named, dtype);
    }
    let variable = kernel.find_variable(name, *span)?;
    if let Some(stated) = variable.stated_type().filter(|stated| **stated != dtype) {
        return Err(Diagnostic::error(
            *span,
            format!("`{name}` is {stated} already, so it cannot become {dtype}"),
        )
        .label(variable.span, "it is made here")
        .hint("change its type where that is first given, or leave it open there"));
    }
    let bounds_a_loop = kernel.statements.iter().any(|statement| statement.domain.mentions(name));
    if bounds_a_loop && !dtype.as_scalar().is_some_and(|scalar| scalar.is_integer()) {
        return Err(Diagnostic::error(
            *span,
            format!("`{name}` bounds a loop, so it must be an integer and not {dtype}"),
        ));
    }
    if let Some(variable) = kernel.variable_mut(name) {
        (variable.dtype, variable.has_default_type) = (Some(dtype), false);
    }
    Ok(())
}

/// Types pass through callees, so they are inferred on a copy that has those inlined. `assume_float32` is as
/// for [`typed::infer`].
pub(in crate::step) fn with_inferred_types(
    mut kernel: Kernel,
    assume_float32: bool,
    notes: &mut Vec<Diagnostic>,
) -> Result<Kernel> {
    let mut flat = kernel.clone();
    match inline_all(&mut flat).and_then(|()| typed::infer(&mut flat, assume_float32, notes)) {
        Err(error) if error.cause != Cause::Incomplete => return Err(error),
        _ => {}
    }
    for variable in &mut kernel.variables {
        variable.dtype = variable.dtype.take().or_else(|| flat.variable(&variable.name)?.dtype.clone());
    }
    Ok(kernel)
}
