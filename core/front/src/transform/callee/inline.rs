//! Inlining callees.

use base::Result;
use ir::kernel::Kernel;
use ir::rewrite::inline::{in_every_kernel, inline_calls, refuse_recursion};

use super::find_callee;
use crate::script::{Body, Call, Function};

pub const INLINE_CALLABLE_KERNEL: Function = Function {
    name: "lp.inline_callable_kernel",
    parameters: "translation_unit, function_name",
    help: "Replaces each call of a merged kernel by that kernel's statements, so that later steps can transform \
           them. Their inames, temporaries and ids get the first four letters of its name as a prefix. Generated \
           code has every callee inlined anyway.",
    example: r#"twice = lp.make_function("{[j]: 0 <= j < 4}", "y[j] = 2*x[j]", name="twice")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 4}", "[p]: b[i, p] = twice([q]: a[i, q])")
knl = lp.merge([knl, twice])
knl = lp.inline_callable_kernel(knl, "twice")
knl = lp.tag_inames(knl, {"twic_j": "unr"})"#,
    body: Body::Step(inline_callable_kernel),
};

fn inline_callable_kernel(call: &mut Call) -> Result<Kernel> {
    let mut kernel = call.kernel()?;
    let callee = find_callee(&kernel, &call.get("function_name")?)?.clone();
    refuse_recursion(&kernel)?;
    in_every_kernel(&mut kernel, &|caller| inline_calls(caller, &callee))?;
    Ok(kernel)
}
