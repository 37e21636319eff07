//! `with_kernel` and `with_entrypoints`. As methods of kernels they are in no list, since no module has them.

use base::{Diagnostic, Result};

use super::find_callee;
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
    pub struct WithEntrypoints {
        unit: Kernel,
        entrypoints: Named,
    }
}

impl Declared for WithEntrypoints {
    const NAME: &str = "with_entrypoints";
    const HELP: &str = "Makes another of the merged kernels the one that is launched.";
    const EXAMPLE: &str = r#"first = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]", name="first")
second = lp.make_kernel("{[i]: 0 <= i < n}", "c[i] = 3*a[i]", name="second")
knl = lp.merge([first, second]).with_entrypoints("second")"#;
}

impl Transform for WithEntrypoints {
    fn transform(&self, mut unit: Kernel, call: &mut Call) -> Result<Kernel> {
        let entry = find_callee(&unit, &self.entrypoints)?.clone();
        let mut callees = std::mem::take(&mut unit.callees);
        callees.retain(|callee| callee.name != entry.name);
        callees.push(unit);
        call.intends(Intent::Defines);
        Ok(Kernel { callees, is_function: false, ..entry })
    }
}
