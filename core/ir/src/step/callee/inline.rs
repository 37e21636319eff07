//! Inlining callees.

use base::Result;

use super::find_callee;
use crate::kernel::Kernel;
use crate::notation::Named;
use crate::rewrite::inline::{in_every_kernel, inline_calls, refuse_recursion};
use crate::step::{Call, Declared, Transform};

parameters! {
    pub struct InlineCallableKernel {
        translation_unit: Kernel,
        function_name: Named,
    }
}

impl Declared for InlineCallableKernel {
    const NAME: &str = "lp.inline_callable_kernel";
    const HELP: &str = "Replaces each call of a merged kernel by that kernel's statements, so that later \
        steps can transform them. Their inames, temporaries and ids get the first four letters of its name \
        as a prefix. Generated code has every callee inlined anyway.";
    const EXAMPLE: &str = r#"twice = lp.make_function("{[j]: 0 <= j < 4}", "y[j] = 2*x[j]", name="twice")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 4}", "[p]: b[i, p] = twice([q]: a[i, q])")
knl = lp.merge([knl, twice])
knl = lp.inline_callable_kernel(knl, "twice")
knl = lp.tag_inames(knl, {"twic_j": "unr"})"#;
}

impl Transform for InlineCallableKernel {
    fn transform(&self, mut kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        let callee = find_callee(&kernel, &self.function_name)?.clone();
        refuse_recursion(&kernel)?;
        in_every_kernel(&mut kernel, &|caller| inline_calls(caller, &callee))?;
        Ok(kernel)
    }
}
