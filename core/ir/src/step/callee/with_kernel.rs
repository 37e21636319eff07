//! `with_kernel`. As a method of kernels it is in no list, since no module has it.

use base::{Diagnostic, Result};

use crate::kernel::Kernel;
use crate::step::{Call, Declared, Intent, Make, Parents};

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
