//! The methods of a kernel that are steps. They are in no list, since no module has them.

use base::{Diagnostic, Result};

use crate::kernel::Kernel;
use crate::notation::Named;
use crate::step::{Call, Declared, Intent, Make, Parents, Transform};

parameters! {
    pub struct WithKernel {
        unit: Kernel,
        kernel: Kernel,
    }
}

impl Declared for WithKernel {
    const NAME: &str = "with_kernel";
    const HELP: &str = "Puts a kernel in the place of the one that has its name, or else among the callees.";
    const EXAMPLE: &str = r#"twice = lp.make_function("{[j]: 0 <= j < 4}", "y[j] = 2*x[j]", name="twice")
knl = lp.make_kernel("{[i, p, q]: 0 <= i < n and 0 <= p, q < 4}", "[p]: b[i, p] = twice([q]: a[i, q])")
knl = knl.with_kernel(twice)"#;
}

impl Make for WithKernel {
    fn make(&self, parents: Parents, call: &mut Call) -> Result<Kernel> {
        let Ok([mut whole, part]) = <[_; 2]>::try_from(parents.value).map(|both| both.map(|it| it.value))
        else {
            return Err(Diagnostic::internal("`with_kernel` takes two kernels"));
        };
        call.intends(Intent::Defines);
        if part.name == whole.name {
            return Ok(Kernel { callees: whole.callees, ..part });
        }
        whole.callees.retain(|callee| callee.name != part.name);
        whole.callees.push(part);
        Ok(whole)
    }
}

parameters! {
    pub struct CopyKernel {
        kernel: Kernel,
        *,
        name: Named,
    }
}

impl Declared for CopyKernel {
    const NAME: &str = "copy";
    const HELP: &str = "Gives the kernel another name, and leaves the calls of it as they are.";
    const EXAMPLE: &str = r#"knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]")
knl = knl.copy(name="twice")"#;
}

impl Transform for CopyKernel {
    const TIDIES: bool = true;

    fn transform(&self, kernel: Kernel, _: &mut Call) -> Result<Kernel> {
        Ok(Kernel { name: self.name.name, ..kernel })
    }
}
