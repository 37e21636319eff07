//! The steps that leave the kernel as it is, and say what it is to be judged against.

use base::{Diagnostic, Result};

use super::{Call, Declared, Function, Intent, Make, Parents, Transform};
use crate::kernel::Kernel;

pub(super) const CLAIMS: &[Function] = &[Function::step::<Define>(), Function::step::<SameAs>()];

parameters! {
    pub struct Define {
        kernel: Kernel,
    }
}

impl Declared for Define {
    const NAME: &str = "ls.define";
    const HELP: &str = "Makes the kernel so far the baseline that later steps and runs are compared with. Use it \
        after a step that is meant to change the result, whose error it clears. It cannot clear a race.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i, j]: 1 <= i, j < n}", "a[i, j] = a[i - 1, j + 1] + 1")
knl = lp.prioritize_loops(knl, "j, i")
knl = ls.define(knl)"#;
}

impl Transform for Define {
    const TIDIES: bool = true;

    fn transform(&self, kernel: Kernel, call: &mut Call) -> Result<Kernel> {
        call.intends(Intent::Accepts);
        Ok(kernel)
    }
}

parameters! {
    pub struct SameAs {
        kernel: Kernel,
        other: Kernel,
    }
}

impl Declared for SameAs {
    const NAME: &str = "ls.same_as";
    const HELP: &str = "Returns `kernel`, with a verdict on whether it computes what `other` does. The two need \
        share no steps. Their arguments are matched by name, and one that has no type takes that of its match.";
    const EXAMPLE: &str = r#"plain = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")
knl = lp.make_kernel("{[k]: 1 <= k <= n}", "y[n - k] = 2*x[n - k]")
knl = ls.same_as(knl, plain)"#;
}

impl Make for SameAs {
    fn make(&self, parents: Parents, call: &mut Call) -> Result<Kernel> {
        let Ok([kernel, _]) = <[_; 2]>::try_from(parents.value) else {
            return Err(Diagnostic::internal("`same_as` takes two kernels"));
        };
        call.intends(Intent::Equals);
        Ok(kernel.value)
    }
}
